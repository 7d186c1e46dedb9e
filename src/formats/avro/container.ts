// Avro's object container file.
import type { Runtime } from "../../core/runtime.js";
import { avroCodec } from "./codecs.js";
import { badAvro, Cursor } from "./cursor.js";
import { type AvroValue, compileDecoder, readMap } from "./decoder.js";
import { parseAvroSchema } from "./schema.js";

const MAGIC = [0x4f, 0x62, 0x6a, 0x01];
export const SYNC_BYTES = 16;

export interface AvroHeader {
  readonly metadata: ReadonlyMap<string, Uint8Array>;
  readonly schema: string;
  readonly codec: string;
  readonly sync: Uint8Array;
  readonly length: number;
}

function isAvro(head: Uint8Array): boolean {
  return MAGIC.every((byte, index) => head[index] === byte);
}

export function readHeader(cursor: Cursor): AvroHeader {
  if (!isAvro(cursor.fixed(MAGIC.length))) throw badAvro("it does not start as one");
  const metadata = readMap(cursor, () => cursor.bytes());
  const text = (key: string) => new TextDecoder().decode(metadata.get(key));
  const sync = cursor.fixed(SYNC_BYTES);
  return { metadata, schema: text("avro.schema"), codec: text("avro.codec") || "null", sync, length: cursor.offset };
}

export function checkMarker(marker: Uint8Array, { sync }: AvroHeader): void {
  if (marker.some((byte, index) => byte !== sync[index])) throw badAvro("a block has no marker");
}

/** Every value of a file that is wholly in memory, through `convert`. Bytes in them are views, which keep their block alive. */
export async function readContainer<T>(
  file: Uint8Array,
  runtime: Runtime,
  convert: (value: AvroValue) => T,
): Promise<{ values: T[]; expandedBytes: number; metadata: ReadonlyMap<string, Uint8Array> }> {
  const blocks = new Cursor(file);
  const header = readHeader(blocks);
  const decode = compileDecoder(parseAvroSchema(header.schema));
  const values: T[] = [];
  let expandedBytes = 0;
  while (!blocks.atEnd) {
    const [count, packed] = [blocks.int(), blocks.bytes()];
    checkMarker(blocks.fixed(SYNC_BYTES), header);
    const bytes = expand(header.codec, packed, runtime);
    const cursor = new Cursor(bytes);
    cursor.spend(count);
    for (let index = 0; index < count; index++) values.push(convert(decode(cursor)));
    if (!cursor.atEnd) throw badAvro("a block is longer than its values");
    expandedBytes += bytes.length;
  }
  return { values, expandedBytes, metadata: header.metadata };
}

function expand(codec: string, packed: Uint8Array, runtime: Runtime): Uint8Array {
  const arena = runtime.createArena();
  try {
    const { address, length } = avroCodec(codec)(arena, { address: arena.copyIn(packed), length: packed.length });
    return runtime.copyOut(address, length);
  } finally {
    arena.free();
  }
}
