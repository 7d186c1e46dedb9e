// Arrays taken apart, so that their elements are a vector like any other.
import type { Arena } from "../core/arena.js";
import type { Path } from "../core/path.js";
import { BIGINT, isDynamic, type SqlType, VARIANT } from "../core/types.js";
import { type Address, allNull, allocateFlat, type Flat, flat, type Vector } from "../core/vector.js";
import { unboxVariants } from "../formats/variant/box.js";
import { buildVariants } from "../formats/variant/builder.js";
import { Basic } from "../formats/variant/encoding.js";
import { queryVariants, variantElements } from "../formats/variant/query.js";
import type { Rows } from "./masks.js";
import { concatenate, flatten, gathered, take, takeFlat, valuesAs, withoutIdleValidity } from "./vectors.js";

/** See `assembly/functions/lists.ts`. */
export interface Lists {
  readonly offsets: Address;
  /** The rows that have a list. Any other has no items. */
  readonly valid: Address;
  /** Without it, an item is its own place in its list, from 1. */
  readonly items?: Vector;
}

export function itemCount({ runtime }: Arena, offsets: Address, rowCount: number): number {
  return runtime.u32[(offsets >>> 2) + rowCount];
}

/** Offsets for a kernel to fill. */
export function newOffsets(arena: Arena, rowCount: number, fill: (offsets: Address) => void): Address {
  const offsets = arena.allocate((rowCount + 1) * 4);
  fill(offsets);
  return offsets;
}

/** The row of each of `count` items, in `width` bytes. */
export function ownersOf(arena: Arena, offsets: Address, rowCount: number, count: number, width: 4 | 8): Address {
  const owners = arena.allocate(count * width);
  arena.runtime.kernels.itemOwners(offsets, rowCount, width, owners);
  return owners;
}

/** The rows that hold an array, or an object. */
export function maskOfContainers(arena: Arena, { data, length }: Flat, basic: Basic): Address {
  const mask = arena.allocate(length);
  arena.runtime.kernels.maskOfBasicType(data, length, basic, mask);
  return mask;
}

/** For each integer n, the list from 1 to n. */
export function countingLists(arena: Arena, counts: Vector): Lists {
  const { data, valid, length } = flatten(arena, counts);
  return {
    offsets: newOffsets(arena, length, (out) => arena.runtime.kernels.listsOfLengths(data, length, out)),
    valid,
  };
}

/** What lies at a path in each element of some arrays, which has the given type. */
export function listsOf(arena: Arena, arrays: Vector, type: SqlType, steps: Path = []): Required<Lists> {
  const boxed = flatten(arena, arrays, VARIANT);
  const { offsets, elements } = variantElements(arena, boxed);
  const found = steps.length > 0 ? queryVariants(arena, elements, steps) : elements;
  const items = isDynamic(type) ? unboxVariants(arena, found) : valuesAs(arena, found, type, false);
  return { offsets, valid: maskOfContainers(arena, boxed, Basic.Array), items };
}

/** The lists of some ascending rows. */
export function takeLists(arena: Arena, { offsets, valid, items }: Lists, rows: Rows): Lists {
  const pick = (out: Address, picked = 0): void =>
    arena.runtime.kernels.pickLists(offsets, rows.address, rows.count, out, picked);
  const taken = newOffsets(arena, rows.count, pick);
  const count = itemCount(arena, taken, rows.count);
  const address = arena.allocate(count * 4);
  pick(taken, address);
  return {
    offsets: taken,
    valid: valid && gathered(arena, 1, valid, rows),
    items: items && take(arena, items, { address, count }),
  };
}

export function lengthsOf(arena: Arena, { offsets, valid }: Lists, rowCount: number, type: SqlType): Flat {
  const lengths = arena.allocate(rowCount * 8);
  arena.runtime.kernels.listLengths(offsets, rowCount, lengths);
  return flat(type, rowCount, lengths, valid);
}

/** Each list's item at a place from 0, or NULL. */
export function itemsAt(
  arena: Arena,
  { offsets, items }: Required<Lists>,
  rowCount: number,
  place: number,
  type: SqlType,
): Flat {
  const address = arena.allocate(rowCount * 4);
  arena.runtime.kernels.itemsAtPlace(offsets, rowCount, place, items.length, address);
  return takeFlat(arena, thenNull(arena, flatten(arena, items, type)), { address, count: rowCount });
}

/** An array for each row. */
export function arraysOf(
  arena: Arena,
  { offsets, valid, items }: Required<Lists>,
  rowCount: number,
  type: SqlType,
): Flat {
  const { data } = flatten(arena, items, VARIANT);
  return buildVariants(arena, type, (builder) =>
    arena.runtime.kernels.arraysOfLists(builder, offsets, valid, rowCount, data),
  );
}

/** Several lists for each row, side by side. The shorter are filled up with NULLs. */
export class Zipped {
  readonly offsets: Address;
  readonly count: number;
  readonly #padded: Flat[] = [];

  constructor(
    private readonly arena: Arena,
    private readonly lists: readonly Lists[],
    private readonly rowCount: number,
  ) {
    const longer = (a: Address, b: Address): Address =>
      newOffsets(arena, rowCount, (out) => arena.runtime.kernels.longerLists(a, b, rowCount, out));
    this.offsets = lists.map(({ offsets }) => offsets).reduce(longer);
    this.count = itemCount(arena, this.offsets, rowCount);
  }

  /** All the items of one list, unless it has to be filled up. */
  whole(index: number): Vector | undefined {
    const { offsets, items } = this.lists[index];
    return itemCount(this.arena, offsets, this.rowCount) === this.count ? items : undefined;
  }

  /** Some ascending items of one list. `owners` are their rows. */
  pick(arena: Arena, index: number, owners: Rows, wanted: Rows): Vector {
    const whole = this.whole(index);
    if (whole) return take(arena, whole, wanted);
    const { offsets, items } = this.lists[index];
    const { count } = wanted;
    const [codes, places] = [arena.allocate(count * 4), allocateFlat(arena, BIGINT, count)];
    const chosen = [owners.address, wanted.address, count, items?.length ?? 0] as const;
    arena.runtime.kernels.alignItems(this.offsets, offsets, ...chosen, codes, places.data, places.valid);
    if (!items) return withoutIdleValidity(arena, places);
    this.#padded[index] ??= thenNull(this.arena, flatten(this.arena, items));
    return { form: "coded", length: count, codes, codeBytes: 4, dictionary: this.#padded[index] };
  }
}

function thenNull(arena: Arena, values: Flat): Flat {
  return concatenate(arena, [values, allNull(arena, values.type, 1).value], values.type);
}
