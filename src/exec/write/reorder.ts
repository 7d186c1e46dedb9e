// Puts rows in order on their way to a writer, without holding them all if they come nearly in order.
//
// A window of rows is sorted, and all but its last part is passed on. Rows that come too late for that, and whole windows
// that are in no order, are set aside. They go through a sort that can spill, and follow as a second ordered run.
import type { Arena } from "../../core/arena.js";
import type { Flat } from "../../core/vector.js";
import { column, type Expr } from "../../expr/expression.js";
import type { Rows } from "../../expr/masks.js";
import { type OrderKey, sortKeysAt } from "../../expr/sort-keys.js";
import { copyFlat, takeFlat } from "../../expr/vectors.js";
import { bytesOf } from "../../formats/parquet-writer/index.js";
import type { PlanNode } from "../../plan/plan.js";
import type { MergedChunk, Parcel, Table } from "../../segment/segment.js";
import type { StoredBatch } from "../collect.js";
import type { Execution } from "../execution.js";
import { freeBatch, joinColumns } from "../flow.js";
import { collect } from "../operators.js";

export interface OrderedTarget {
  /** The next rows of a run. It has done with them when it resolves. */
  add(vectors: readonly Flat[]): Promise<void>;
  /** The order starts again. */
  endRun(): Promise<void>;
}

/** This share of a window waits for rows that may yet come before it. */
const KEPT_SHARE = 1 / 8;
const MAX_LATE_SHARE = 1 / 4;
const PROBES = 64;
/** What sorting and picking take for each value, besides the value. */
const WORKING_BYTES = 24;

/** Rows that tie keep their order within a run. */
export async function reorder(
  execution: Execution,
  input: PlanNode,
  exprs: readonly Expr[],
  keys: readonly OrderKey[],
  target: OrderedTarget,
): Promise<void> {
  const windows = new Windows(execution, exprs, keys, target);
  const carried = exprs.map(({ type }, id) => column(id, type));
  const setAside = { columns: [], parcels: () => windows.setAsideFrom(input) };
  const table = { name: "rows out of order", segments: async () => ({ kept: [setAside], prunedCount: 0 }) };
  const columns = carried.map(({ id, type }) => ({
    id,
    type,
    column: "",
    parsesJson: false,
    path: [],
    keepsNull: true,
  }));
  const sort: PlanNode = {
    kind: "sort",
    input: { kind: "scan", table: table as Partial<Table> as Table, columns },
    keys: keys.map((key) => ({ ...key, expr: carried[key.index] })),
    carried,
    offset: 0,
  };
  for await (const batch of collect(execution, sort, { exprs: carried }, 1)) {
    await target.add(batch.vectors);
    freeBatch(execution, batch);
  }
}

class Windows {
  /** Once rows have been passed on, the first row here is the last of those. It marks where late rows end. */
  #held: StoredBatch[] = [];
  #heldBytes = 0;
  #hasMark = false;
  #hasSetAside = false;
  readonly #canSpill: boolean;

  constructor(
    private readonly execution: Execution,
    private readonly exprs: readonly Expr[],
    private readonly keys: readonly OrderKey[],
    private readonly target: OrderedTarget,
  ) {
    this.#canSpill = execution.disk.exists;
  }

  async *setAsideFrom(input: PlanNode): AsyncGenerator<Parcel<MergedChunk>> {
    const { execution, exprs } = this;
    const { memoryLimit } = execution.engine.settings;
    const windowBytes = this.#canSpill ? Math.min(memoryLimit / 8, execution.tuning.chunkBytes * 4) : memoryLimit / 4;
    for await (const batch of collect(execution, input, { exprs }, "steady")) {
      if (this.#heldBytes >= windowBytes) yield* this.#drain(false);
      this.#hold(batch);
    }
    if (this.#held.length > 0) yield* this.#drain(true);
    await this.target.endRun();
  }

  #hold(batch: StoredBatch): void {
    this.#held.push(batch);
    this.#heldBytes +=
      bytesOf(this.execution.arena, batch.vectors) + batch.length * (this.exprs.length + 1) * WORKING_BYTES;
  }

  async *#drain(isLast: boolean): AsyncGenerator<Parcel<MergedChunk>> {
    const { execution, exprs, target } = this;
    const arena = execution.arena.child();
    const { runtime } = arena;
    const { length, vectors: columns } = joinColumns(
      arena,
      this.#held,
      exprs.map(({ type }) => type),
    );
    const order = arena.allocate(length * 4);
    const keys = sortKeysAt(arena, this.keys, (index) => columns[index]);
    arena.withScratch((scratch) => runtime.kernels.sortRows(scratch.address, keys, length, order));
    const sorted = runtime.u32.subarray(order >>> 2, (order >>> 2) + length);
    const pick = (into: Arena, start: number, end: number): Flat[] => {
      const rows: Rows = { address: order + start * 4, count: end - start };
      return columns.map((vector) => takeFlat(into, vector, rows));
    };
    const copy = (start: number, end: number): StoredBatch => {
      const own = execution.arena.child();
      const vectors = arena.withScratch((scratch) => pick(scratch, start, end).map((vector) => copyFlat(own, vector)));
      return { arena: own.address, length: end - start, vectors };
    };

    const lateCount = this.#hasMark ? sorted.indexOf(0) : 0;
    const rises = isLast ? this.#hasMark || !this.#hasSetAside : isNearlyInOrder(sorted);
    const isInOrder = rises && lateCount <= length * MAX_LATE_SHARE;
    const asideCount = isInOrder ? lateCount : length - Number(this.#hasMark);
    // The mark moves behind the rows that are set aside.
    if (this.#hasMark) sorted.copyWithin(lateCount, lateCount + 1, asideCount + 1).fill(0, asideCount, asideCount + 1);
    this.#hasSetAside ||= asideCount > 0;
    if (this.#canSpill) {
      const step = Math.min(execution.tuning.chunkRows, Math.ceil(length / 8));
      for (let start = 0; start < asideCount; start += step)
        yield this.#parcelOf(copy(start, Math.min(start + step, asideCount)));
    } else if (asideCount > 0) {
      await target.endRun();
      await target.add(pick(arena, 0, asideCount));
      await target.endRun();
    }

    const start = asideCount + Number(this.#hasMark);
    const end = isLast ? length : Math.max(start, length - Math.floor(length * KEPT_SHARE));
    if (start < end) await target.add(pick(arena, start, end));
    this.#hasMark ||= start < end;
    const kept = this.#hasMark && !isLast ? copy(end - 1, length) : undefined;
    for (const batch of this.#held.splice(0)) freeBatch(execution, batch);
    arena.free();
    this.#heldBytes = 0;
    if (kept) this.#hold(kept);
  }

  #parcelOf(batch: StoredBatch): Parcel<MergedChunk> {
    const { length: rowCount, vectors } = batch;
    const bytes = bytesOf(this.execution.arena, vectors);
    const release = (): void => freeBatch(this.execution, batch);
    return { tasks: [{ format: "merged", rowCount, vectors }], work: bytes, heldBytes: bytes, release };
  }
}

/** Whether nearly all rows sort to about where they came. */
function isNearlyInOrder(sorted: Uint32Array): boolean {
  const places = Array.from({ length: PROBES }, (_, probe) => Math.floor((sorted.length * probe) / PROBES));
  return (
    places.filter((place) => Math.abs(sorted[place] - place) > sorted.length * MAX_LATE_SHARE).length <= PROBES / 8
  );
}
