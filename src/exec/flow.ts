// What the operators share: running a flow into memory, and reading memory as a flow.
import { Arena } from "../core/arena.js";
import type { SqlType } from "../core/types.js";
import type { Address } from "../core/vector.js";
import { type ColumnId, type Expr, summarize } from "../expr/expression.js";
import { concatenate, slice } from "../expr/vectors.js";
import type { Parcel } from "../segment/segment.js";
import type { CollectSpec, Columns, StoredBatch } from "./collect.js";
import type { Execution } from "./execution.js";
import type { MemoryTask, Task } from "./pipeline.js";
import { type Flow, type Pace, runPipeline } from "./run-pipeline.js";

/** Counts a row in memory as this many bytes of work. */
export const ROW_WORK = 16;

export type Collection = Omit<CollectSpec, "kind">;

/** The values of expressions over a flow's rows, in order. The consumer frees each batch's arena. */
export async function* collectFlow(
  execution: Execution,
  flow: Flow,
  spec: Collection,
  pace: Pace = "steady",
  arena = flow.arena,
): AsyncGenerator<StoredBatch> {
  const run = { arena, sink: { kind: "collect", ...spec } as const, pace };
  for await (const outputs of runPipeline(execution, flow, run)) yield* outputs as StoredBatch[];
}

/** Gives `make` an arena for the rows alone. */
export function storeBatch(parent: Arena, make: (arena: Arena) => Columns): StoredBatch {
  const arena = parent.child();
  return { ...make(arena), arena: arena.address };
}

/** The rows of each part in turn. They point into the parts. */
export function joinColumns(arena: Arena, parts: readonly Columns[], types: readonly SqlType[]): Columns {
  const filled = parts.filter(({ length }) => length > 0);
  const partsAt = (index: number) => filled.map(({ vectors }) => vectors[index]);
  return {
    length: parts.reduce((total, { length }) => total + length, 0),
    vectors: types.map((type, index) => concatenate(arena, partsAt(index), type)),
  };
}

export function sliced({ vectors }: Columns, start: number, end: number): Columns {
  return { length: end - start, vectors: vectors.map((vector) => slice(vector, start, end - start)) };
}

export function freeBatch({ arena }: Execution, batch: StoredBatch): void {
  new Arena(arena.runtime, batch.arena).free();
}

export function bytesOf({ arena }: Execution, batch: StoredBatch): number {
  return arena.runtime.kernels.arenaBytes(batch.arena) >>> 0;
}

/** The place of an expression in a list, to which it is added if it is not there. */
export function placeIn(exprs: Expr[], expr: Expr): number {
  const index = exprs.findIndex((known) => summarize(known).key === summarize(expr).key);
  return index >= 0 ? index : exprs.push(expr) - 1;
}

/** They are equal, since a short last task costs as much to schedule. */
export function equalRanges(start: number, end: number, maxCount: number): { first: number; count: number }[] {
  const ranges = [];
  const step = Math.ceil((end - start) / Math.ceil((end - start) / maxCount));
  for (let first = start; first < end; first += step) ranges.push({ first, count: Math.min(step, end - first) });
  return ranges;
}

/** Rows that lie in `arena`, cut into tasks as their size asks. The arena is freed after them. */
export function parcelOf(
  execution: Execution,
  arena: Arena,
  rows: Omit<MemoryTask, "format">,
  start = 0,
  end = rows.length,
  heldBytes = arena.runtime.kernels.arenaBytes(arena.address) >>> 0,
): Parcel<Task> {
  const tasks = equalRanges(start, end, execution.rowsPerBatch(heldBytes / rows.length)).map(
    ({ first, count }): MemoryTask => ({
      format: "memory",
      length: count,
      vectors: rows.vectors.map((vector) => slice(vector, first, count)),
    }),
  );
  return { tasks, work: Math.max(0, end - start) * ROW_WORK, heldBytes, release: () => arena.free() };
}

/** Some rows of a collected batch. */
export function parcelOfBatch(execution: Execution, batch: StoredBatch, start?: number, end?: number): Parcel<Task> {
  return parcelOf(execution, new Arena(execution.arena.runtime, batch.arena), batch, start, end);
}

export async function* parcelsOfBatches(
  execution: Execution,
  batches: AsyncIterable<StoredBatch>,
  first = 0,
  end = Number.POSITIVE_INFINITY,
): AsyncGenerator<Parcel<Task>> {
  let seen = 0;
  for await (const batch of batches) {
    yield parcelOfBatch(execution, batch, Math.max(0, first - seen), Math.min(batch.length, end - seen));
    seen += batch.length;
    if (seen >= end) return;
  }
}

type Identified = readonly { readonly id: ColumnId }[];

export function memoryFlow(
  arena: Arena,
  columns: Identified,
  parcels: Flow["parcels"],
  counter: Address = arena.allocateZeroed(8),
): Flow {
  return { arena, source: { kind: "memory", ids: columns.map(({ id }) => id), counter }, steps: [], parcels };
}

export function flowOfBatches(
  execution: Execution,
  arena: Arena,
  columns: Identified,
  batches: () => AsyncIterable<StoredBatch>,
  counter?: Address,
): Flow {
  return memoryFlow(arena, columns, () => parcelsOfBatches(execution, batches()), counter);
}
