// Arrow's IPC formats (Message.fbs, File.fbs): a stream of messages, or a file whose footer lists them.
import type { Arena } from "../../core/arena.js";
import { littleEndian } from "../compression/zstd-frame.js";
import { rawText } from "../json/bytes.js";
import type { Span } from "../parquet/stored-values.js";
import { checkDeclaredSize, type Piece } from "../records.js";
import { StreamWindow, type WindowSource } from "../stream-window.js";
import { badArrow, FlatTable } from "./flatbuffer.js";
import { type ArrowField, readSchema } from "./schema.js";

export const enum MessageKind {
  Schema = 1,
  Dictionary,
  Batch,
}

/** Whole messages, end to end, in a block of their own. */
export interface MessageRun extends Omit<Piece, "line"> {
  readonly lengths: readonly number[];
}

export interface RandomAccess {
  readonly size: number;
  read(offset: number, length: number): Promise<Uint8Array>;
}

const MAGIC = "ARROW1";
const PREFIX_BYTES = 8;
const CONTINUATION = 0xffff_ffff;
const READ_STEP_BYTES = 4 << 20;
/** Small messages are read together, up to this size. */
const RUN_BYTES = 64 << 10;

export const isArrowFile = (head: Uint8Array): boolean => rawText(head.subarray(0, MAGIC.length)) === MAGIC;

/** Where a message's metadata starts and ends. Writers before version 0.15 put no marker before its length. */
function metadataRange(bytes: Uint8Array): [start: number, end: number] {
  const start = littleEndian(bytes.subarray(0, 4)) === CONTINUATION ? PREFIX_BYTES : 4;
  if (bytes.length < start) throw badArrow("it is cut short");
  return [start, start + littleEndian(bytes.subarray(start - 4, start))];
}

/** `bytes` reach at least to the end of the metadata. */
function parseMessage(bytes: Uint8Array) {
  const [start, bodyAt] = metadataRange(bytes);
  if (bodyAt > bytes.length) throw badArrow("it is cut short");
  const message = FlatTable.root(bytes.subarray(start, bodyAt));
  const [header, bodyLength] = [message.table(2), message.integer(3, 8)];
  if (!header || bodyLength < 0) throw badArrow("a message has no header");
  return { kind: message.integer(1, 1) as MessageKind, header, bodyAt, length: bodyAt + bodyLength };
}

export function messageAt({ runtime }: Arena, { address, length }: Span) {
  return parseMessage(runtime.u8.subarray(address, address + length));
}

export function streamSchema(head: Uint8Array): ArrowField[] {
  const { kind, header } = parseMessage(head);
  return readSchema(kind === MessageKind.Schema ? header : undefined);
}

/** The lengths of those that `bytes` start with, up to the stream's end mark. */
function wholeMessages(bytes: Uint8Array): number[] {
  const lengths: number[] = [];
  for (let rest = bytes; rest.length >= PREFIX_BYTES; ) {
    const [metadataAt, bodyAt] = metadataRange(rest);
    const length = bodyAt === metadataAt || bodyAt > rest.length ? Infinity : parseMessage(rest).length;
    if (length > rest.length) break;
    lengths.push(length);
    rest = rest.subarray(length);
  }
  return lengths;
}

export async function* streamMessages(arena: Arena, source: WindowSource): AsyncGenerator<MessageRun> {
  const window = new StreamWindow(arena, source);
  const start = async (length: number): Promise<Uint8Array> => {
    await window.fill(checkDeclaredSize(arena, "An Arrow batch", length));
    return arena.runtime.u8.subarray(window.address, window.address + window.length);
  };
  try {
    for (let prefix = await start(PREFIX_BYTES); prefix.length > 0; prefix = await start(PREFIX_BYTES)) {
      const [metadataAt, bodyAt] = metadataRange(prefix);
      if (bodyAt === metadataAt) {
        if ((await start(bodyAt + 1)).length > bodyAt) throw badArrow("bytes follow the end of its stream");
        return;
      }
      const first = parseMessage(await start(bodyAt)).length;
      const bytes = await start(Math.max(first, RUN_BYTES));
      if (bytes.length < first) throw badArrow("it is cut short");
      const lengths = wholeMessages(bytes);
      const length = lengths.reduce((total, each) => total + each);
      yield { offset: window.offset, length, lengths, address: window.take(length) };
    }
  } finally {
    await window.close();
  }
}

export async function readFooter(arena: Arena, file: RandomAccess) {
  const end = file.size - 4 - MAGIC.length;
  const tail = end < PREFIX_BYTES ? new Uint8Array() : await file.read(end, file.size - end);
  const length = littleEndian(tail.subarray(0, 4));
  if (!isArrowFile(tail.subarray(4)) || length > end) throw badArrow("it is cut short");
  const footer = FlatTable.root(await file.read(end - length, checkDeclaredSize(arena, "An Arrow footer", length)));
  // Every dictionary holds for every batch, wherever it lies.
  const blocks = [2, 3].flatMap((list) => footer.structs(list, 8, 4, 8));
  const places: { offset: number; length: number; lengths: number[] }[] = [];
  for (const [offset, metadata, body] of blocks) {
    const [last, length] = [places.at(-1), metadata + body];
    if (last && last.offset + last.length === offset && last.length + length <= RUN_BYTES) {
      last.length += length;
      last.lengths.push(length);
    } else places.push({ offset, length, lengths: [length] });
  }
  if (places.some(({ offset, length }) => offset + length > end)) throw badArrow("a batch lies outside the file");
  return { fields: readSchema(footer.table(1)), places };
}

export async function* fileMessages(
  arena: Arena,
  file: RandomAccess,
  places: readonly Omit<MessageRun, "address">[],
): AsyncGenerator<MessageRun> {
  for (const { offset, length, lengths } of places) {
    const address = arena.allocateBlock(checkDeclaredSize(arena, "An Arrow batch", length));
    for (let done = 0; done < length; done += READ_STEP_BYTES) {
      const bytes = await file.read(offset + done, Math.min(READ_STEP_BYTES, length - done));
      arena.runtime.u8.set(bytes, address + done);
    }
    yield { address, length, lengths, offset };
  }
}
