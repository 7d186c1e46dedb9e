// JavaScript values as Variants. They are spelled on a tape at once, so their owner may go on changing them, and a
// kernel builds the Variants later.
import type { Arena } from "../../core/arena.js";
import { VarietalError } from "../../core/errors.js";
import { VARIANT } from "../../core/types.js";
import type { Flat } from "../../core/vector.js";
import { buildVariants } from "./builder.js";
import { MAX_DEPTH, TapeMark } from "./encoding.js";

/** Some whole values, which need nothing of another piece. */
export interface TapePiece {
  readonly bytes: Uint8Array;
  readonly rowCount: number;
}

const PIECE_BYTES = 512 << 10;
const MIN_SPARE_BYTES = 512;
const MAX_SPARE_BYTES = 8 << 20;
/** The most that a mark and a number take. */
const ITEM_BYTES = 17;
const NUMBER_BYTES = 9;
/** From this length, a call to the host's encoder costs less than a loop. */
const LONG_TEXT = 48;
const LONG_ARRAY = 16;
/** V8 keeps an object with so many keys as a hash table, in which for-in looks each up three times. */
const WIDE_OBJECT = 128;
const WIDE_LIMIT = 10n ** 38n;
const [FIRST_MS, LAST_MS] = [-62_167_219_200_000, 253_402_300_799_999];

const encoder = new TextEncoder();

/** The last tapes' buffers. New ones for each batch would make the host collect garbage three times as often. */
const spares: Uint8Array<ArrayBuffer>[] = [];
let spareBytes = 0;

function takeSpare(): Uint8Array<ArrayBuffer> {
  const taken = spares.pop();
  spareBytes -= taken?.length ?? 0;
  return taken ?? new Uint8Array(64);
}

function refuse(what: string, hint?: string): never {
  throw new VarietalError("BAD_RECORD", `The record holds ${what}`, { hint });
}

export class Tape {
  rowCount = 0;
  byteCount = 0;
  readonly #pieces: TapePiece[] = [];
  readonly #keys = new Map<string, number>();
  /** By their numbers. A key mostly follows the one that it first followed. */
  readonly #names: string[] = [];
  #lastKey = 0;
  /** Where the last wide object was, and so the next may be. */
  #wideDepth = -1;
  readonly #filled: Uint8Array<ArrayBuffer>[] = [];
  #bytes = takeSpare();
  #view = new DataView(this.#bytes.buffer);
  #at = 0;
  #pieceRows = 0;

  /** Adds a row, or throws and adds nothing. After that, only `finish` may be called. */
  add(value: unknown): void {
    const start = this.#at;
    try {
      this.#value(value, 0);
    } catch (error) {
      this.#at = start;
      throw error;
    }
    this.rowCount++;
    this.#pieceRows++;
    this.byteCount += this.#at - start;
    if (this.#at < PIECE_BYTES) return;
    this.#cut();
    this.#filled.push(this.#bytes);
    this.#writeTo(takeSpare());
  }

  finish(): readonly TapePiece[] {
    if (this.#at > 0) this.#cut();
    return this.#pieces;
  }

  /** Call it once nothing uses the tape or its pieces. */
  release(): void {
    for (const bytes of [this.#bytes, ...this.#filled.splice(0)]) {
      if (bytes.length < MIN_SPARE_BYTES || spareBytes + bytes.length > MAX_SPARE_BYTES) continue;
      spares.push(bytes);
      spareBytes += bytes.length;
    }
    this.#bytes = new Uint8Array();
  }

  #writeTo(bytes: Uint8Array<ArrayBuffer>): void {
    this.#bytes = bytes;
    this.#view = new DataView(bytes.buffer);
  }

  #cut(): void {
    this.#pieces.push({ bytes: this.#bytes.subarray(0, this.#at), rowCount: this.#pieceRows });
    this.#keys.clear();
    this.#names.length = 0;
    this.#at = this.#pieceRows = 0;
  }

  #value(value: unknown, depth: number): void {
    if (typeof value === "string") this.#text(TapeMark.Text, value);
    else if (typeof value === "number") this.#double(TapeMark.Number, value);
    else if (typeof value === "boolean") this.#mark(value ? TapeMark.True : TapeMark.False);
    else if (value === null || value === undefined) this.#mark(TapeMark.Null);
    else if (typeof value === "bigint") this.#wide(value);
    else if (typeof value !== "object") refuse(`a ${typeof value}`);
    else if (depth >= MAX_DEPTH) refuse(`itself, or is nested more than ${MAX_DEPTH} levels deep`);
    else if (Array.isArray(value)) this.#array(value, depth);
    else if (value.constructor === Object) this.#object(value, depth);
    else this.#instance(value, depth);
  }

  #array(array: readonly unknown[], depth: number): void {
    this.#mark(TapeMark.Array);
    const first = array.length >= LONG_ARRAY && typeof array.at(0) === "number" ? this.#leadingNumbers(array) : 0;
    for (let index = first; index < array.length; index++) this.#value(array[index], depth + 1);
    this.#mark(TapeMark.EndArray);
  }

  /** Returns how many it took. A loop of their own keeps the host from boxing each, and from converting their array. */
  #leadingNumbers(array: readonly unknown[]): number {
    const count = Math.min(array.length, PIECE_BYTES >> 3);
    this.#reserve(count * NUMBER_BYTES);
    const view = this.#view;
    let at = this.#at;
    let index = 0;
    for (; index < count; index++, at += NUMBER_BYTES) {
      const value = array[index];
      if (typeof value !== "number") break;
      view.setUint8(at, TapeMark.Number);
      view.setFloat64(at + 1, value, true);
    }
    this.#at = at;
    return index;
  }

  #object(object: object, depth: number): void {
    const fields = object as Record<string, unknown>;
    let count = 0;
    this.#mark(TapeMark.Object);
    if (depth === this.#wideDepth) {
      for (const key of Object.keys(object)) count += this.#field(key, fields[key], depth);
      if (count < WIDE_OBJECT) this.#wideDepth = -1;
    } else {
      for (const key in object) {
        // biome-ignore lint/suspicious/noPrototypeBuiltins: V8 makes this form free inside for-in
        if (Object.prototype.hasOwnProperty.call(object, key)) count += this.#field(key, fields[key], depth);
      }
      if (count >= WIDE_OBJECT) this.#wideDepth = depth;
    }
    this.#mark(TapeMark.EndObject);
  }

  /** Returns how many fields that has added. */
  #field(key: string, value: unknown, depth: number): number {
    if (value === undefined) return 0;
    const names = this.#names;
    const next = this.#lastKey + 1;
    const known = next < names.length && names[next] === key ? next : this.#keys.get(key);
    this.#lastKey = known ?? names.length;
    if (known === undefined) {
      this.#keys.set(key, names.push(key) - 1);
      this.#text(TapeMark.NewKey, key);
    } else {
      this.#mark(TapeMark.Key);
      this.#word(known);
    }
    this.#value(value, depth + 1);
    return 1;
  }

  /** Goes by the tag, since `instanceof` fails for a value from another realm. */
  #instance(value: object, depth: number): void {
    const kind = Object.prototype.toString.call(value).slice("[object ".length, -1);
    if (kind === "Date") {
      const ms = (value as Date).getTime();
      if (!(ms >= FIRST_MS && ms <= LAST_MS)) refuse("a Date that is invalid, or outside the years 0 to 9999");
      this.#double(TapeMark.Instant, ms);
    } else if (kind === "Uint8Array") {
      const { length } = value as Uint8Array;
      this.#mark(TapeMark.Binary, length);
      this.#word(length);
      this.#bytes.set(value as Uint8Array, this.#at);
      this.#at += length;
    } else if ("toJSON" in value && typeof value.toJSON === "function") this.#value(value.toJSON(), depth + 1);
    else if (kind === "Object") this.#object(value, depth);
    else refuse(`a value that has no form in JSON (${kind})`, "Make it an object, an array or a Uint8Array first.");
  }

  /** Leaves room for a number and `bytes` more. */
  #mark(mark: TapeMark, bytes = 0): void {
    this.#reserve(ITEM_BYTES + bytes);
    this.#bytes[this.#at++] = mark;
  }

  #reserve(bytes: number): void {
    const needed = this.#at + bytes;
    if (needed > this.#bytes.length) {
      const grown = new Uint8Array(needed + Math.min(needed * 3 + 512, PIECE_BYTES));
      grown.set(this.#bytes.subarray(0, this.#at));
      this.#writeTo(grown);
    }
  }

  #word(word: number): void {
    this.#view.setUint32(this.#at, word, true);
    this.#at += 4;
  }

  #double(mark: TapeMark, value: number): void {
    this.#mark(mark);
    this.#view.setFloat64(this.#at, value, true);
    this.#at += 8;
  }

  #wide(value: bigint): void {
    if (value >= WIDE_LIMIT || value <= -WIDE_LIMIT) refuse("a bigint of more than 38 digits");
    this.#mark(TapeMark.Wide);
    this.#view.setBigInt64(this.#at, value, true);
    this.#view.setBigInt64(this.#at + 8, value >> 64n, true);
    this.#at += 16;
  }

  #text(mark: TapeMark, text: string): void {
    const { length } = text;
    this.#mark(mark, length * 3);
    const bytes = this.#bytes;
    const start = this.#at + 4;
    let seen = length < LONG_TEXT ? 0 : 0x80;
    if (!seen) {
      for (let index = 0; index < length; index++) {
        const unit = text.charCodeAt(index);
        bytes[start + index] = unit;
        seen |= unit;
      }
    }
    const written = seen < 0x80 ? length : encoder.encodeInto(text, bytes.subarray(start)).written;
    this.#word(written);
    this.#at += written;
  }
}

/** One vector of the rows of all the pieces. */
export function variantsOf(arena: Arena, pieces: readonly TapePiece[]): Flat {
  return buildVariants(arena, VARIANT, (builder, scratch) => {
    for (const { bytes } of pieces) {
      const start = scratch.copyIn(bytes);
      arena.runtime.kernels.variantsFromTape(scratch.address, builder, start, start + bytes.length);
    }
  });
}
