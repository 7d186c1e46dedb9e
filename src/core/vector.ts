import type { Arena } from "./arena.js";
import { type SqlType, slotBytes } from "./types.js";

/** An unsigned byte offset into the shared memory. 0 means "none". */
export type Address = number;

/**
 * One slot a row, laid out as `layoutOf(type)` says. The slot of a NULL row is all zero bytes.
 *
 * Text is valid UTF-8. A Variant is valid and lists each object's fields in UTF-8 key order: readers check what they
 * take from outside, and every later kernel trusts it.
 *
 * A vector that stands for a VARIANT expression may be *unboxed*: its `type` is then BOOLEAN, an integer type, DOUBLE,
 * MIXED_NUMBER, DECIMAL or VARCHAR, and each value stands for the Variant of that type.
 */
export interface Flat {
  readonly form: "flat";
  readonly type: SqlType;
  readonly length: number;
  readonly data: Address;
  /** A byte a row, 1 for a value and 0 for NULL; or 0 if no row is NULL. */
  readonly valid: Address;
}

/** Row `i` is `dictionary[codes[i]]`. NULL is a dictionary entry like any other. Entries may repeat or go unused. */
export interface Coded {
  readonly form: "coded";
  readonly length: number;
  readonly codes: Address;
  readonly codeBytes: 1 | 2 | 4;
  /** Chunks that share a dictionary share this object, so that work on its entries is done once. */
  readonly dictionary: Flat;
}

/** Every row is the one row of `value`. */
export interface Constant {
  readonly form: "constant";
  readonly length: number;
  readonly value: Flat;
}

/** A VARIANT column that is mostly of one kind: `base`, except that row `rows[i]` is `patches[i]`. */
export interface Patched {
  readonly form: "patched";
  readonly length: number;
  /** Unboxed, and NULL in the patched rows. */
  readonly base: Flat | Coded | Constant;
  /** Ascending `u32` row numbers, `patches.length` of them. */
  readonly rows: Address;
  /** Boxed. */
  readonly patches: Flat;
}

export type Vector = Flat | Coded | Constant | Patched;

export function flat(type: SqlType, length: number, data: Address, valid: Address = 0): Flat {
  return { form: "flat", type, length, data, valid };
}

/** A vector for a kernel to fill: slots and validity are both uninitialised. */
export function allocateFlat(arena: Arena, type: SqlType, length: number): Flat {
  return flat(type, length, arena.allocate(length * slotBytes(type)), arena.allocate(length));
}

export function constant(value: Flat, length: number): Constant {
  return { form: "constant", length, value };
}

export function allNull(arena: Arena, type: SqlType, length: number): Constant {
  const zeros = arena.allocateZeroed(16);
  return constant(flat(type, 1, zeros, zeros), length);
}

/** The narrowest code that can tell `entryCount` entries apart. */
export function codeBytesFor(entryCount: number): 1 | 2 | 4 {
  if (entryCount <= 0x100) return 1;
  return entryCount <= 0x10000 ? 2 : 4;
}
