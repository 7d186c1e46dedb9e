import type { Address, Flat } from "../core/vector.js";
import { type Batch, narrowToMask, narrowToRows } from "../expr/batch.js";
import type { Evaluate } from "../expr/branching.js";
import type { Expr } from "../expr/expression.js";
import { without } from "../expr/masks.js";
import { type OrderKey, sortKeysAt } from "../expr/sort-keys.js";
import { typeCode } from "../expr/type-code.js";
import { concatenate, copyFlat, flatten, sequence } from "../expr/vectors.js";
import type { Sink, SinkSetting } from "./pipeline.js";
import { type Parting, parted } from "./spill/parting.js";

export interface CollectSpec {
  readonly kind: "collect";
  readonly exprs: readonly Expr[];
  /** No more than so many of a batch's rows can matter: its first, or with `order` its first in that order. */
  readonly keep?: number;
  readonly order?: readonly OrderKey[];
  /** With `order`: a row of its keys, after which no row can matter. */
  readonly last?: readonly Flat[];
  /** Makes each output a `PartedBatch`. */
  readonly parting?: Parting;
}

/** Some rows. Variants may be unboxed. */
export interface Columns {
  readonly length: number;
  readonly vectors: readonly Flat[];
}

/** A task's rows, in an arena of their own that the consumer frees. */
export interface StoredBatch extends Columns {
  readonly arena: Address;
}

/** A larger heap costs more than it saves. */
const MAX_TOP_ROWS = 1 << 15;

/** Copies out the values of some expressions. Those that are no sort key are computed only for rows that are kept. */
export class CollectSink implements Sink {
  readonly #evaluators: readonly Evaluate[];
  /** The best leading words so far, for each form that the first key has come in. */
  readonly #heaps = new Map<number, Address>();
  /** Whether the first key has shown itself to be text whose leading word rules out nothing, as that of dates does. */
  #beginsAlike = false;

  constructor(
    private readonly setting: SinkSetting,
    private readonly spec: CollectSpec,
  ) {
    this.#evaluators = spec.exprs.map((expr) => setting.evaluator.compile(expr));
  }

  consume(input: Batch): StoredBatch | undefined {
    const batch = this.#upToLast(this.#trim(input));
    if (batch.length === 0) return undefined;
    const { length } = batch;
    const vectors = this.#evaluators.map((_, index) => this.#valuesOf(batch, index));
    if (this.spec.parting) return parted(this.setting.shared, batch.arena, { length, vectors }, this.spec.parting);
    const arena = this.setting.shared.child();
    return { arena: arena.address, length, vectors: vectors.map((vector) => copyFlat(arena, vector)) };
  }

  hasEnough(outputs: readonly unknown[]): boolean {
    const { keep, order } = this.spec;
    return (
      keep !== undefined && !order && (outputs as StoredBatch[]).reduce((rows, { length }) => rows + length, 0) >= keep
    );
  }

  #valuesOf(batch: Batch, index: number): Flat {
    return flatten(batch.arena, this.#evaluators[index](batch));
  }

  #trim(batch: Batch): Batch {
    const { keep, order } = this.spec;
    if (keep === undefined) return batch;
    if (!order) return batch.length > keep ? narrowToRows(batch, sequence(batch.arena, 0, keep)) : batch;
    if (keep > MAX_TOP_ROWS) return batch;
    const { arena } = batch;
    const contenders = this.#beginsAlike ? batch : this.#contenders(batch, order[0], keep);
    if (contenders.length <= keep) return contenders;
    const keys = sortKeysAt(arena, order, (index) => this.#valuesOf(contenders, index));
    const mask = arena.allocateZeroed(contenders.length);
    arena.runtime.kernels.maskTopRows(keys, contenders.length, keep, arena.allocate(keep * 8), mask);
    return narrowToMask(contenders, mask, keep);
  }

  #upToLast(batch: Batch): Batch {
    const { order, last, exprs } = this.spec;
    const { arena, length } = batch;
    if (!order || !last || length === 0) return batch;
    // It goes after the batch's rows, so that those which tie with it come before it.
    const columns = order.map(({ index }, at) =>
      concatenate(arena, [this.#valuesOf(batch, index), last[at]], exprs[index].type),
    );
    const keys = sortKeysAt(
      arena,
      order.map((key, index) => ({ ...key, index })),
      (index) => columns[index],
    );
    const later = arena.allocate(length);
    arena.runtime.kernels.bucketRows(keys, sequence(arena, length, 1).address, 1, 0, length, later);
    return narrowToMask(batch, without(arena, 0, later, length));
  }

  #contenders(batch: Batch, key: OrderKey, keep: number): Batch {
    const { arena, length } = batch;
    const { kernels } = arena.runtime;
    const values = this.#valuesOf(batch, key.index);
    let heap = this.#heaps.get(typeCode(values.type));
    if (heap === undefined) {
      heap = this.setting.own.allocate(keep * 8);
      kernels.fillMemory(heap, 0xff, keep * 8);
      this.#heaps.set(typeCode(values.type), heap);
    }
    const mask = arena.allocate(length);
    kernels.maskContenders(
      sortKeysAt(arena, [key], () => values),
      length,
      keep,
      heap,
      mask,
    );
    const contenders = narrowToMask(batch, mask);
    this.#beginsAlike = values.type.kind === "VARCHAR" && contenders.length === length && length > 2 * keep;
    return contenders;
  }
}
