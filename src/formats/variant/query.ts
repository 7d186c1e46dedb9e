// Reaching into boxed vectors. Results point into their input wherever they can.
import type { Arena } from "../../core/arena.js";
import { isDynamic, type SqlType, slotBytes, VARIANT } from "../../core/types.js";
import { type Address, type Flat, flat } from "../../core/vector.js";
import { SelectorKind } from "./abi.js";
import { buildVariants } from "./builder.js";
import { fillFlat } from "./columns.js";
import { isPath, type Selector } from "./path-syntax.js";

const MAX_INDEX = 0xffff_ffff;

/** What lies within JSON is JSON. */
function partType({ type }: Flat): SqlType {
  return isDynamic(type) ? type : VARIANT;
}

function selectorWords(arena: Arena, selector: Selector): number[] {
  if (typeof selector === "number") return [SelectorKind.Index, Math.min(selector, MAX_INDEX), 0];
  if (typeof selector === "object") {
    return [SelectorKind.Range, Math.min(selector.from, MAX_INDEX), Math.min(selector.to, MAX_INDEX)];
  }
  const { address, length } = arena.copyInText(selector);
  return [SelectorKind.Key, address, length];
}

/** `variant_query`. What is missing is NULL; a range gives an array of the matches, without the missing ones. */
export function queryVariants(arena: Arena, boxed: Flat, selectors: readonly Selector[]): Flat {
  const { kernels } = arena.runtime;
  const { data, length } = boxed;
  const words = selectors.flatMap((selector) => selectorWords(arena, selector));
  const start = arena.copyInWords(words);
  const end = start + words.length * 4;
  const type = partType(boxed);
  if (isPath(selectors)) {
    return fillFlat(arena, type, length, (out, valid) =>
      kernels.variantQueryRows(data, length, start, end, out, valid),
    );
  }
  return buildVariants(arena, type, (builder) => kernels.variantQueryRanges(builder, data, length, start, end));
}

/** Makes each Variant null a SQL NULL. */
export function dropVariantNulls(arena: Arena, { type, data, length }: Flat): Flat {
  return fillFlat(arena, type, length, (out, valid) =>
    arena.runtime.kernels.variantDropNullRows(data, length, out, valid),
  );
}

export interface VariantElements {
  /** `length + 1` `u32`s: row `i` has the elements from `offsets[i]` to before `offsets[i + 1]`. */
  readonly offsets: Address;
  readonly elements: Flat;
}

/** The elements of every array, Variant nulls included. A row that is no array has none. */
export function variantElements(arena: Arena, boxed: Flat): VariantElements {
  const { kernels } = arena.runtime;
  const { data, length } = boxed;
  const offsets = arena.allocate((length + 1) * 4);
  const count = kernels.variantElementOffsets(data, length, offsets) >>> 0;
  const elements = flat(partType(boxed), count, arena.allocate(count * slotBytes(VARIANT)));
  kernels.variantElementRows(data, length, elements.data);
  return { offsets, elements };
}
