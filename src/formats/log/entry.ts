// The files of a table's log: a checksummed JSON header, and after it the parts that hold the rows.

import type { Arena } from "../../core/arena.js";
import { VarietalError } from "../../core/errors.js";
import { concatenate } from "../../storage/stored-file.js";
import { crcOf } from "../checksum.js";

/** "VLG1", as a little-endian word. */
const MAGIC = 0x31474c56;
/** The magic, the header's length and its CRC-32. */
const PREFIX_BYTES = 12;

/** Where a stream has been read to, by a name of the consumer's choosing for each partition. */
export type Offsets = Readonly<Record<string, string>>;

export interface PartHeader {
  /** The schema whose columns it has. */
  readonly schemaId: number;
  readonly rowCount: number;
  readonly size: number;
  readonly crc: number;
}

/** The rows of one or more whole batches. */
export interface EntryHeader {
  readonly number: number;
  /** With `number`, the id of this group of batches: no writer tries one number with two groups. */
  readonly writer: string;
  readonly timeMs: number;
  /** The batches' idempotency keys. */
  readonly keys?: readonly string[];
  /** Those that the batches moved. */
  readonly offsets?: Offsets;
  /** It is a barrier, with no rows: none may follow it until it is sealed, which is left to its writer for this long. */
  readonly barrierMs?: number;
  readonly parts: readonly PartHeader[];
}

export function damagedLog(file: string): VarietalError {
  return new VarietalError("BAD_TABLE", "A file of the table's log is damaged or missing", {
    file,
    hint: "It holds rows that were acknowledged, so it is not skipped. Restore it from a copy, or drop the table.",
  });
}

/** It may write the header into the bytes before a part, which spares copying that. */
export function encodeLogFile(arena: Arena, header: object, parts: readonly Uint8Array[] = []): Uint8Array {
  const text = new TextEncoder().encode(JSON.stringify(header));
  const prefix = Uint32Array.of(MAGIC, text.length, crcOf(arena, text));
  const head = concatenate([new Uint8Array(prefix.buffer), text]);
  const [only] = parts;
  if (parts.length !== 1 || only.byteOffset < head.length) return concatenate([head, ...parts]);
  const whole = new Uint8Array(only.buffer, only.byteOffset - head.length, head.length + only.length);
  whole.set(head);
  return whole;
}

/** `end` is the offset just after the header. */
export function decodeLogFile<Header>(arena: Arena, bytes: Uint8Array, file: string): { header: Header; end: number } {
  const [magic, length, crc] =
    bytes.length < PREFIX_BYTES ? [] : new Uint32Array(Uint8Array.from(bytes.subarray(0, PREFIX_BYTES)).buffer);
  const end = PREFIX_BYTES + length;
  const text = bytes.subarray(PREFIX_BYTES, end);
  if (magic !== MAGIC || length === 0 || end > bytes.length || crcOf(arena, text) !== crc) throw damagedLog(file);
  return { header: JSON.parse(new TextDecoder().decode(text)), end };
}
