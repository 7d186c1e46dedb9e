import { Layout } from "../core/abi.js";
import type { Arena } from "../core/arena.js";
import { INTERN_SCRATCH_BYTES, WORD_MEMO_BITS } from "../core/operations.js";
import type { Runtime } from "../core/runtime.js";
import { isDynamic, isInteger, layoutOf, type SqlType } from "../core/types.js";
import { type Address, type Flat, flat } from "../core/vector.js";

const NO_LIMIT = 0xffff_ffff;
const MEMO_ROWS = 2048;

/** Whether its slots are 64-bit numbers. */
export function isWord(type: SqlType): boolean {
  return layoutOf(type) === Layout.Int64 || layoutOf(type) === Layout.Float64;
}

/**
 * Gives each distinct value a dense id; NULL is 0. It lives in the shared memory, and any number of threads may use it at
 * once, each through a handle of its own. Variants are told apart as SQL does, and doubles by their bits.
 */
export class Dictionary {
  #entries: Flat | undefined;

  /** `arena` is the dictionary's alone. `retired`, a child of it, may be reset whenever no `entries()` is in use. */
  static create(arena: Arena, type: SqlType, retired: Arena = arena.child()): Dictionary {
    const address = arena.runtime.kernels.dictionaryCreate(arena.address, retired.address, layoutOf(type)) >>> 0;
    return new Dictionary(arena.runtime, address, type);
  }

  constructor(
    readonly runtime: Runtime,
    readonly address: Address,
    readonly type: SqlType,
  ) {}

  /** One more than the highest id. */
  get size(): number {
    return this.runtime.kernels.dictionarySize(this.address) >>> 0;
  }

  /** The values by id. The same object for as long as the dictionary does not change. */
  entries(): Flat {
    const { kernels } = this.runtime;
    const { size } = this;
    const data = kernels.dictionaryValues(this.address) >>> 0;
    if (this.#entries?.length !== size || this.#entries.data !== data) {
      this.#entries = flat(this.type, size, data, kernels.dictionaryValidity(this.address) >>> 0);
    }
    return this.#entries;
  }

  /** The `u32` id of each row. */
  intern(arena: Arena, values: Flat): Address {
    return this.internWithin(arena, values, NO_LIMIT);
  }

  /** As `intern`, but adds nothing: a value that it lacks gets 0. */
  find(arena: Arena, values: Flat): Address {
    return this.internWithin(arena, values, 0);
  }

  /** As `intern`, but returns 0 if the dictionary would pass `limit` entries. */
  internWithin(arena: Arena, { data, valid, length }: Flat, limit: number): Address {
    const ids = arena.allocate(length * 4);
    const scratch = arena.allocate(INTERN_SCRATCH_BYTES);
    // Values that are only looked up may mostly be absent, and of those a memo knows nothing.
    const paysForMemo = limit > 0 && length >= MEMO_ROWS && isWord(this.type);
    const memo = paysForMemo ? arena.allocateZeroed(2 << WORD_MEMO_BITS) : 0;
    return this.runtime.kernels.dictionaryIntern(this.address, data, valid, length, limit, scratch, memo, ids)
      ? ids
      : 0;
  }
}

/** Gives doubles that SQL holds equal the same bits, as a dictionary needs. */
export function asKeys(arena: Arena, values: Flat): Flat {
  if (layoutOf(values.type) !== Layout.Float64) return values;
  const data = arena.allocate(values.length * 8);
  arena.runtime.kernels.canonicalizeDoubles(values.data, values.length, data);
  return flat(values.type, values.length, data, values.valid);
}

/** The type in which to hash values of the `declared` one. Integers and text hash and compare alike boxed and unboxed. */
export function keyTypeOf({ type }: Flat, declared: SqlType): SqlType {
  const isAlike = type.kind === "VARCHAR" || (isInteger(type) && layoutOf(type) === Layout.Int64);
  return isAlike && isDynamic(declared) ? type : declared;
}
