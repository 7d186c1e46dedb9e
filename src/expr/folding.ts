// What a lambda makes of its body's results, one list of them for each row.

import type { Arena } from "../core/arena.js";
import { BIGINT, BOOLEAN, layoutOf, type SqlType, slotBytes } from "../core/types.js";
import { type Address, type Flat, flat, type Vector } from "../core/vector.js";
import { overflow } from "./cast.js";
import { asKeys, Dictionary } from "./dictionary.js";
import type { Fold } from "./expression.js";
import { type Lists, newOffsets, ownersOf } from "./lists.js";
import { both, either, type Rows, rowsOf, without } from "./masks.js";
import { ascending, sortedRows } from "./sort-keys.js";
import { flatten, take, takeFlat, trueMask, validityOf } from "./vectors.js";

const DIRECTIONS = { sum: 0, running_sum: 0, min: -1, max: 1 } as const;

export type Folded = Flat | Required<Lists>;

/** The items of `lists` are the body's results. */
export class ListFolder {
  constructor(
    private readonly arena: Arena,
    private readonly lists: Required<Lists>,
    private readonly length: number,
    private readonly type: SqlType,
  ) {}

  /** `elements` gives those of the first array. */
  apply(fold: Exclude<Fold, "length" | "at">, elements: () => Vector): Folded {
    const { arena, lists, length, type } = this;
    const { items, valid } = lists;
    switch (fold) {
      case "map":
        return this.#arrays(items);
      case "filter":
        return this.#kept(elements(), trueMask(arena, items));
      case "distinct":
        return this.#kept(elements(), this.#unique(false));
      case "repeated":
        return this.#kept(elements(), without(arena, 0, this.#unique(false), items.length));
      case "keyed":
        return this.#kept(elements(), this.#unique(true), without(arena, valid, this.#withNulls(), length));
      case "sort":
        return this.#arrays(takeFlat(arena, flatten(arena, elements()), this.#order()));
      case "position": {
        const [places] = this.#first(trueMask(arena, items));
        return this.#result(type, places, valid);
      }
      case "some":
      case "any": {
        const [, found] = this.#first(trueMask(arena, items));
        const isKnown =
          fold === "some" ? 0 : either(arena, found, without(arena, 0, this.#withNulls(), length), length);
        return flat(BOOLEAN, length, both(arena, found, valid, length), both(arena, valid, isKnown, length));
      }
      default:
        return this.#total(fold as keyof typeof DIRECTIONS);
    }
  }

  #arrays(items: Vector, { offsets, valid }: Lists = this.lists): Folded {
    return { offsets, valid, items };
  }

  #kept(elements: Vector, mask: Address, valid = this.lists.valid): Folded {
    const { arena, length } = this;
    const offsets = newOffsets(arena, length, (out) =>
      arena.runtime.kernels.maskedLists(this.lists.offsets, length, mask, out),
    );
    return this.#arrays(take(arena, elements, rowsOf(arena, mask, elements.length)), { offsets, valid });
  }

  #result(type: SqlType, data: Address, valid: Address): Flat {
    if (valid) this.arena.runtime.kernels.zeroNullSlots(slotBytes(type), data, valid, this.length);
    return flat(type, this.length, data, valid);
  }

  #first(mask: Address): [places: Address, found: Address] {
    const { arena, length } = this;
    const [places, found] = [arena.allocate(length * 8), arena.allocate(length)];
    arena.runtime.kernels.firstInLists(this.lists.offsets, length, mask, places, found);
    return [places, found];
  }

  /** The rows that have a NULL result. */
  #withNulls(): Address {
    const { items } = this.lists;
    return this.#first(without(this.arena, 0, validityOf(this.arena, items), items.length))[1];
  }

  #unique(keepsLast: boolean): Address {
    const { offsets, items } = this.lists;
    const mask = this.arena.allocate(items.length);
    this.arena.withScratch((scratch) => {
      const keys = asKeys(scratch, flatten(scratch, items));
      const dictionary = Dictionary.create(scratch.child(), keys.type);
      const ids = dictionary.intern(scratch, keys);
      const seen = scratch.allocateZeroed(dictionary.size * 4);
      scratch.runtime.kernels.maskUniqueInLists(offsets, this.length, ids, keepsLast, seen, mask);
    });
    return mask;
  }

  #order(): Rows {
    const { arena } = this;
    const { offsets, items } = this.lists;
    const owners = flat(BIGINT, items.length, ownersOf(arena, offsets, this.length, items.length, 8));
    return sortedRows(arena, [0, 1].map(ascending), [owners, flatten(arena, items)], items.length);
  }

  #total(fold: keyof typeof DIRECTIONS): Folded {
    const { arena, length } = this;
    const { kernels } = arena.runtime;
    const { type, data, valid, length: itemCount } = flatten(arena, this.lists.items);
    const isRunning = fold === "running_sum";
    const count = isRunning ? itemCount : length;
    const out = flat(type, count, arena.allocateZeroed(count * slotBytes(type)), arena.allocateZeroed(count));
    const direction = DIRECTIONS[fold];
    const lists = [data, valid, this.lists.offsets, length] as const;
    const fits =
      kernels.foldLists(layoutOf(type), direction, isRunning, ...lists, out.data, out.valid) &&
      (direction ||
        type.kind !== "DECIMAL" ||
        kernels.scaleIntegers(out.data, 16, 0, type.precision, count, 16, out.data));
    if (!fits) throw overflow(type);
    return isRunning ? this.#arrays(out) : out;
  }
}
