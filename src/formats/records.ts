// What the formats that are read from front to back have in common.
import type { Arena } from "../core/arena.js";
import { VarietalError } from "../core/errors.js";
import type { Address, Flat } from "../core/vector.js";

/** Whole records, possibly none. Plain data, so it can be sent to another thread. */
export interface Piece {
  /** A block of the cutter's arena. Whoever takes the piece gives it back with `releaseBlock`. */
  readonly address: Address;
  readonly length: number;
  /** Of its first byte, in the stream. */
  readonly offset: number;
  /** The line that it starts on, or for a binary format its first row. From 1. */
  readonly line: number;
}

/** Takes a bad record, which is then left out. Without one, readers throw the error. */
export type Reject = (error: VarietalError, text: Address, length: number) => void;

export const ENCODING_HINT = `Name its encoding, as in "encoding" = 'windows-1252' or 'utf-16le', or save it as UTF-8.`;

const MAX_RECORD_BYTES = 256 << 20;

/** How many bytes to try next, for the record at `line` that does not end within `size`. `cause` is a likely one. */
export function longerWindow({ runtime }: Arena, size: number, line: number, cause = ""): number {
  const limit = Math.min(MAX_RECORD_BYTES, Math.floor(runtime.setup.memoryLimit / 3));
  if (size < limit) return Math.min(2 * size, limit);
  const hint = `A record may take a third of memoryLimit, up to 256 MB. ${cause}`.trim();
  throw new VarietalError("MEMORY_LIMIT", `A record does not end within ${size} bytes`, { line, hint });
}

export interface DecodedColumns {
  readonly rowCount: number;
  /** By name. */
  readonly vectors: ReadonlyMap<string, Flat>;
}

/** Refuses, before anything is allocated for it, a part of a file that must be held whole and cannot be. */
export function checkDeclaredSize({ runtime }: Arena, part: string, size: number): number {
  if (size <= runtime.setup.memoryLimit / 2) return size;
  throw new VarietalError("MEMORY_LIMIT", `${part} takes ${size} bytes, which is more than half of memoryLimit`, {
    hint: "Raise memoryLimit, or write the file in smaller parts. A damaged file can also cause this.",
  });
}
