import type { Runtime } from "../../core/runtime.js";
import { crcOf } from "../checksum.js";
import { badTable } from "./failures.js";

/** The rows of a data file that are deleted, by their position in the whole file. */
export interface DeletedRows {
  /** A bit for each row of the file, lowest first; set if the row is deleted. Shared, so not to be changed. */
  readonly bits: Uint8Array;
  readonly count: number;
}

export const MAGIC_32 = 0x5e43f2d0;
const MAGIC_64 = 0xd1d33964;
/** The size before a vector and the checksum after it. */
export const FRAMING_BYTES = 8;

export const COOKIE_PLAIN = 12346;
const COOKIE_RUNS = 12347;
const MIN_CONTAINERS_WITH_OFFSETS = 4;
export const MAX_ARRAY_CARDINALITY = 4096;
export const CONTAINER_ROWS = 1 << 16;

const damaged = (problem: string) => badTable(`a deletion vector ${problem}`);

/** Decodes a vector of either width from `bytes`, which start at its size field and may go on past its end. */
export function decodeDeletionVector(bytes: Uint8Array, rowCount: number, runtime: Runtime): DeletedRows {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const size = bytes.length >= FRAMING_BYTES ? view.getUint32(0) : 0;
  if (size < 4 || size + FRAMING_BYTES > bytes.length) throw damaged("is cut short");
  const arena = runtime.createArena();
  try {
    if (crcOf(arena, bytes.subarray(4, 4 + size)) !== view.getUint32(4 + size)) throw damaged("fails its checksum");
  } finally {
    arena.free();
  }

  const reader = new RoaringReader(new DataView(bytes.buffer, bytes.byteOffset + 8, size - 4), rowCount);
  const magic = view.getUint32(4);
  if (magic === MAGIC_32) reader.readBitmap(0);
  else if (magic === MAGIC_64) {
    for (let left = reader.u32() + reader.u32() * 2 ** 32; left > 0; left--) reader.readBitmap(reader.u32() * 2 ** 32);
  } else throw damaged("is of an unknown kind");
  return { bits: reader.bits, count: reader.count };
}

/** Reads Roaring bitmaps in the portable format into plain bits. */
class RoaringReader {
  readonly bits: Uint8Array;
  count = 0;
  #at = 0;
  /** Rows come in ascending order, so none is counted twice. */
  #nextRow = 0;

  constructor(
    readonly view: DataView,
    readonly rowCount: number,
  ) {
    if (rowCount >= 2 ** 32) throw damaged("belongs to a file with too many rows");
    this.bits = new Uint8Array(Math.ceil(rowCount / 8));
  }

  u32(): number {
    return this.view.getUint32(this.#skip(4), true);
  }

  readBitmap(base: number): void {
    const cookie = this.u32();
    const hasRuns = (cookie & 0xffff) === COOKIE_RUNS;
    if (!hasRuns && cookie !== COOKIE_PLAIN) throw damaged("is not a Roaring bitmap");
    const containers = hasRuns ? (cookie >>> 16) + 1 : this.u32();
    const runFlags = this.#skip(hasRuns ? Math.ceil(containers / 8) : 0);
    const headers = this.#skip(4 * containers);
    if (!hasRuns || containers >= MIN_CONTAINERS_WITH_OFFSETS) this.#skip(4 * containers);

    for (let index = 0; index < containers; index++) {
      const first = base + this.view.getUint16(headers + 4 * index, true) * CONTAINER_ROWS;
      const cardinality = this.view.getUint16(headers + 4 * index + 2, true) + 1;
      const before = this.count;
      if (hasRuns && (this.view.getUint8(runFlags + (index >> 3)) >> (index & 7)) & 1) {
        for (let runs = this.#u16(); runs > 0; runs--) this.#add(first + this.#u16(), this.#u16() + 1);
      } else if (cardinality <= MAX_ARRAY_CARDINALITY) {
        for (let left = cardinality; left > 0; left--) this.#add(first + this.#u16(), 1);
      } else {
        for (let row = first; row < first + CONTAINER_ROWS; row += 32) {
          for (let word = this.u32(); word !== 0; word &= word - 1) this.#add(row + 31 - Math.clz32(word & -word), 1);
        }
      }
      if (this.count - before !== cardinality) throw damaged("miscounts its rows");
    }
  }

  #add(first: number, length: number): void {
    if (first < this.#nextRow) throw damaged("lists its rows out of order");
    this.#nextRow = first + length;
    if (this.#nextRow > this.rowCount) throw damaged("names a row past the end of its data file");
    this.count += length;
    for (let row = first; row < this.#nextRow; row++) {
      const wholeBytes = row & 7 ? 0 : (this.#nextRow - row) >>> 3;
      if (wholeBytes === 0) this.bits[row >>> 3] |= 1 << (row & 7);
      else {
        this.bits.fill(0xff, row >>> 3, (row >>> 3) + wholeBytes);
        row += wholeBytes * 8 - 1;
      }
    }
  }

  #u16(): number {
    return this.view.getUint16(this.#skip(2), true);
  }

  #skip(length: number): number {
    if (this.#at + length > this.view.byteLength) throw damaged("is cut short");
    this.#at += length;
    return this.#at - length;
  }
}
