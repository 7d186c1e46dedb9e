// Turns the values of a key into dense ids, through a dictionary that all threads share.
import type { Arena } from "../../core/arena.js";
import { INTERN_SCRATCH_BYTES } from "../../core/operations.js";
import { BIGINT, isDynamic } from "../../core/types.js";
import { type Address, type Coded, codeBytesFor, type Flat, flat, type Vector } from "../../core/vector.js";
import type { Batch, Derivation } from "../../expr/batch.js";
import { bitsFor } from "../../expr/combinations.js";
import { asKeys, Dictionary } from "../../expr/dictionary.js";
import type { DictionaryMemo } from "../../expr/dictionary-memo.js";
import type { Expr } from "../../expr/expression.js";
import { flatten, gathered, isBoxed, narrowedCodes, wideCodes } from "../../expr/vectors.js";
import { NO_ENTRIES } from "../../segment/column-cache.js";
import type { SinkSetting } from "../pipeline.js";

export interface IdSource {
  readonly dictionary: Address;
  /** Set if the dictionary is the table's and outlives the query, so that each chunk's ids can be cached too. */
  readonly cached?: Omit<Derivation, "compute">;
  /** With `cached`: the first word of the dictionary's key. */
  readonly cacheId?: number;
}

export interface KeySpec extends IdSource {
  readonly expr: Expr;
}

/** An id for each row of a batch. */
export type Ids = Pick<Coded, "codes" | "codeBytes">;

export function wideIds({ arena, length }: Batch, { codes, codeBytes }: Ids): Address {
  return wideCodes(arena, { form: "coded", length, codes, codeBytes, dictionary: NO_ENTRIES });
}

/** Gives a batch's ids, as narrow as they come: from the cache if it can keep them, and otherwise by `compute`. */
function idsThroughCache(
  { cached }: IdSource,
  dictionary: Dictionary,
  compute: (batch: Batch) => Address,
): (batch: Batch) => Ids {
  const narrowIds = (batch: Batch): Coded => {
    const { arena, length } = batch;
    const ids = compute(batch);
    const codeBytes = codeBytesFor(dictionary.size);
    const codes = narrowedCodes(arena, ids, length, codeBytes);
    return { form: "coded", length, codes, codeBytes, dictionary: NO_ENTRIES };
  };
  const derivation = cached && { ...cached, compute: narrowIds };
  return (batch) =>
    (derivation && (batch.derived?.(derivation, false) as Coded | undefined)) ?? {
      codes: compute(batch),
      codeBytes: 4,
    };
}

/** Numbers the values of one key, or the combinations of several. */
export interface Encoder {
  readonly dictionary: Dictionary;
  codes(batch: Batch): Ids;
}

const ROWS_PER_VALUE_BITS = 2;
const MIN_VALUES = 256;

export class KeyEncoder implements Encoder {
  readonly dictionary: Dictionary;
  readonly codes: Encoder["codes"];
  readonly #entryIds: DictionaryMemo<Address>;
  #hasManyValues = false;

  /** With `find`, values are only looked up, by that. */
  constructor(
    { own, evaluator }: SinkSetting,
    spec: KeySpec,
    private readonly find?: (arena: Arena, keys: Flat) => Address,
  ) {
    const evaluate = evaluator.compile(spec.expr);
    this.dictionary = new Dictionary(own.runtime, spec.dictionary, spec.expr.type);
    this.codes = idsThroughCache(spec, this.dictionary, (batch) => this.#idsOf(batch.arena, evaluate(batch)));
    this.#entryIds = evaluator.createMemo();
  }

  /** A `u32` for each row. */
  ids(batch: Batch): Address {
    return wideIds(batch, this.codes(batch));
  }

  #idsOf(arena: Arena, vector: Vector): Address {
    const { length } = vector;
    if (vector.form === "constant") {
      const ids = arena.allocate(length * 4);
      arena.runtime.kernels.broadcast(4, this.#intern(arena, vector.value), length, ids);
      return ids;
    }
    if (vector.form === "patched") {
      const ids = this.#idsOf(arena, vector.base);
      arena.runtime.kernels.scatter(4, this.#intern(arena, vector.patches), 4, vector.rows, vector.patches.length, ids);
      return ids;
    }
    const few = vector.form === "flat" ? this.#fewUnboxed(arena, vector) : undefined;
    if (few) return gathered(arena, 4, this.#intern(arena, few.entries), { address: few.ids, count: length });
    const entryIds =
      vector.form === "coded" && this.#entryIds.get(vector, (own, entries) => this.#intern(own, entries));
    if (!entryIds) return this.#intern(arena, vector);
    return gathered(arena, 4, entryIds, { address: vector.codes, count: length }, vector.codeBytes);
  }

  /** Unboxed Variants are told apart far faster than boxed ones, so only their distinct values are boxed, while those are few. */
  #fewUnboxed(arena: Arena, values: Flat): { entries: Flat; ids: Address } | undefined {
    const limit = values.length >>> ROWS_PER_VALUE_BITS;
    if (this.#hasManyValues || limit < MIN_VALUES || isBoxed(values) || !isDynamic(this.dictionary.type))
      return undefined;
    const distinct = Dictionary.create(arena.child(), values.type);
    const ids = distinct.internWithin(arena, asKeys(arena, values), limit);
    this.#hasManyValues = !ids;
    return ids ? { entries: distinct.entries(), ids } : undefined;
  }

  #intern(arena: Arena, values: Flat | Coded): Address {
    const keys = asKeys(arena, flatten(arena, values, this.dictionary.type));
    return this.find ? this.find(arena, keys) : this.dictionary.intern(arena, keys);
  }
}

/** While two keys have so few combinations, a thread finds each pair's id in a plain array. */
const MAX_GRID_BITS = 16;

export function packedPairs(arena: Arena, first: Address, second: Address, length: number): Flat {
  const pairs = arena.allocate(length * 8);
  arena.runtime.kernels.packPairs(first, second, length, pairs);
  return flat(BIGINT, length, pairs);
}

/** Gives each pair of ids an id. */
export class PairEncoder implements Encoder {
  readonly dictionary: Dictionary;
  readonly codes: Encoder["codes"];
  #grid: Address = 0;
  #firstBits = 0;
  #secondBits = 0;

  constructor(
    private readonly own: Arena,
    source: IdSource,
    private readonly parts: readonly [Encoder, Encoder],
  ) {
    this.dictionary = new Dictionary(own.runtime, source.dictionary, BIGINT);
    this.codes = idsThroughCache(source, this.dictionary, (batch) => this.#ids(batch));
  }

  #ids(batch: Batch): Address {
    const { arena, length } = batch;
    const { kernels } = arena.runtime;
    const [first, second] = this.parts.map((part) => part.codes(batch));
    const [firstBits, secondBits] = this.parts.map(({ dictionary }) => bitsFor(dictionary.size));
    if (firstBits + secondBits > MAX_GRID_BITS)
      return this.dictionary.intern(arena, packedPairs(arena, wideIds(batch, first), wideIds(batch, second), length));
    if (!this.#grid || firstBits > this.#firstBits || secondBits > this.#secondBits) {
      this.#grid = this.own.allocateZeroed(4 << (firstBits + secondBits));
      [this.#firstBits, this.#secondBits] = [firstBits, secondBits];
    }
    const [ids, scratch] = [arena.allocate(length * 4), arena.allocate(2 * INTERN_SCRATCH_BYTES)];
    const cells = arena.allocate(length * 2);
    kernels.gridCells(first.codes, first.codeBytes, second.codes, second.codeBytes, secondBits, length, cells);
    kernels.internPairs(this.dictionary.address, this.#grid, secondBits, cells, length, scratch, ids);
    return ids;
  }
}
