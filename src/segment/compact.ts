// Gives a vector that a reader produced the form in which it is cached and queried.
import { Layout } from "../core/abi.js";
import type { Arena } from "../core/arena.js";
import { INTERN_SCRATCH_BYTES } from "../core/operations.js";
import { isDynamic, isNumeric, layoutOf, type SqlType, VARIANT } from "../core/types.js";
import {
  type Address,
  allNull,
  type Coded,
  codeBytesFor,
  constant,
  type Flat,
  type Patched,
  type Vector,
} from "../core/vector.js";
import type { Dictionary } from "../expr/dictionary.js";
import type { DictionaryMemo } from "../expr/dictionary-memo.js";
import { countSet } from "../expr/masks.js";
import { copied, copyFlat, flatten, gathered, isBoxed, narrowedCodes } from "../expr/vectors.js";
import { unboxVariants } from "../formats/variant/box.js";
import { containsNumber } from "../formats/variant/convert.js";
import { dropVariantNulls } from "../formats/variant/query.js";
import type { CachedDictionary } from "./column-cache.js";
import type { ScanColumn } from "./segment.js";

/**
 * Text is worth coding while its codes fit two bytes; numbers, which are narrow already, while they fit one. The elements of
 * arrays count as text, since the cache keeps no group ids for them.
 */
const MAX_TEXT_ENTRIES = 0x10000;
const MAX_NUMBER_ENTRIES = 0x100;
const MIN_CODED_ROWS = 128;
/** With more patches than this share, the typed column is not where a shredded path's values are. */
const MAX_PATCH_SHARE = 1 / 8;

/** Turns Variant nulls into SQL NULL and unboxes, where the column allows it. */
export function specialize(arena: Arena, vector: Vector, { type, keepsNull }: ScanColumn): Vector {
  if (!isDynamic(type) || vector.form === "constant") return vector;
  if (keepsNull) {
    const isAbsent = vector.form === "flat" && vector.valid !== 0 && countSet(arena, vector.valid, vector.length) === 0;
    return isAbsent ? allNull(arena, type, vector.length) : vector;
  }
  if (
    vector.form === "patched" &&
    vector.patches.length <= vector.length * MAX_PATCH_SHARE &&
    !mixesNumbers(arena, vector)
  ) {
    return { ...vector, patches: dropVariantNulls(arena, vector.patches) };
  }
  if (vector.form !== "patched" && !isBoxed(vector.form === "flat" ? vector : vector.dictionary)) return vector;
  return unboxVariants(arena, flatten(arena, vector, VARIANT));
}

/** Whether the patches may fit into one vector with the rest. */
function mixesNumbers(arena: Arena, { base, patches }: Patched): boolean {
  const held = base.form === "flat" ? base : base.form === "coded" ? base.dictionary : base.value;
  return isNumeric(held.type) && containsNumber(arena, patches);
}

/** The ids that one dictionary gives the entries of a reader's own, or 0 if they do not all fit. */
export interface Recoding {
  readonly serial: number;
  readonly map: Address;
  readonly codeBytes: Coded["codeBytes"];
}

export interface Compaction {
  /** Where the copy goes. */
  readonly target: Arena;
  readonly scratch: Arena;
  readonly isOfElements: boolean;
  readonly recodings: DictionaryMemo<Recoding>;
  /** The dictionary that all chunks of this column of this file share. */
  dictionaryFor(type: SqlType): CachedDictionary;
}

export interface Compacted<V = Vector> {
  readonly vector: V;
  readonly shared?: CachedDictionary;
}

export function compact(vector: Vector, compaction: Compaction): Compacted {
  if (vector.form !== "patched") return compactBase(vector, compaction);
  const { target } = compaction;
  const { vector: base, shared } = compactBase(vector.base, compaction);
  const rows = copied(target, vector.rows, vector.patches.length * 4);
  return { vector: { ...vector, base, rows, patches: copyFlat(target, vector.patches) }, shared };
}

function compactBase(vector: Patched["base"], compaction: Compaction): Compacted<Patched["base"]> {
  const { target, scratch } = compaction;
  if (vector.form === "constant") return { vector: constant(copyFlat(target, vector.value), vector.length) };
  const limit =
    vector.length < MIN_CODED_ROWS
      ? 0
      : entryLimit((vector.form === "flat" ? vector : vector.dictionary).type, compaction);
  const recoded =
    vector.form === "coded" && vector.dictionary.length <= limit ? recode(vector, limit, compaction) : undefined;
  if (recoded) return recoded;
  const values = flatten(scratch, vector);
  return (limit > 0 ? encode(values, limit, compaction) : undefined) ?? { vector: copyFlat(target, values) };
}

function entryLimit(type: SqlType, { isOfElements }: Compaction): number {
  const layout = layoutOf(type);
  if (layout === Layout.Bool || layout === Layout.Variant) return 0;
  return layout === Layout.Bytes || isOfElements ? MAX_TEXT_ENTRIES : MAX_NUMBER_ENTRIES;
}

function coded(length: number, codes: Address, codeBytes: Coded["codeBytes"], dictionary: Dictionary): Coded {
  return { form: "coded", length, codes, codeBytes, dictionary: dictionary.entries() };
}

function recode(vector: Coded, limit: number, compaction: Compaction): Compacted<Coded> | undefined {
  const shared = compaction.dictionaryFor(vector.dictionary.type);
  const { serial, dictionary } = shared;
  const recoding = compaction.recodings.get(vector, (arena, entries) => {
    const ids = dictionary.internWithin(arena, entries, limit);
    const codeBytes = codeBytesFor(dictionary.size);
    return { serial, codeBytes, map: ids && narrowedCodes(arena, ids, entries.length, codeBytes) };
  });
  if (!recoding?.map || recoding.serial !== serial) return undefined;
  const { map, codeBytes } = recoding;
  const codes = gathered(
    compaction.target,
    codeBytes,
    map,
    { address: vector.codes, count: vector.length },
    vector.codeBytes,
  );
  return { vector: coded(vector.length, codes, codeBytes, dictionary), shared };
}

function encode(values: Flat, limit: number, compaction: Compaction): Compacted<Coded> | undefined {
  const { target, scratch } = compaction;
  const { type, data, valid, length } = values;
  const seen = scratch.allocateZeroed(INTERN_SCRATCH_BYTES);
  const estimate = scratch.runtime.kernels.estimateDistinct(layoutOf(type), data, valid, length, seen) >>> 0;
  if (estimate > limit) return undefined;
  const shared = compaction.dictionaryFor(type);
  const ids = shared.dictionary.internWithin(scratch, values, limit);
  if (!ids) return undefined;
  const codeBytes = codeBytesFor(shared.dictionary.size);
  return { vector: coded(length, narrowedCodes(target, ids, length, codeBytes), codeBytes, shared.dictionary), shared };
}
