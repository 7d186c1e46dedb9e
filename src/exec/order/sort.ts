// Puts all the rows of a flow in order: in memory, or else as sorted runs on disk.
import type { Arena } from "../../core/arena.js";
import type { Address, Coded, Flat } from "../../core/vector.js";
import type { Expr } from "../../expr/expression.js";
import type { Rows } from "../../expr/masks.js";
import type { OrderKey } from "../../expr/sort-keys.js";
import type { SortKey, SortNode } from "../../plan/plan.js";
import type { Parcel } from "../../segment/segment.js";
import type { CollectSpec } from "../collect.js";
import type { Execution } from "../execution.js";
import { collectFlow, joinColumns, parcelOf, parcelsOfBatches, placeIn } from "../flow.js";
import type { Task } from "../pipeline.js";
import type { Flow } from "../run-pipeline.js";
import { HeldRows } from "../spill/held-rows.js";
import { Runs, storeRows } from "./runs.js";
import { sortOnThreads } from "./sort-tasks.js";

export interface Sorted {
  /** Holds the rest. */
  readonly arena: Arena;
  /** In the order that the rows came in. */
  readonly columns: readonly Flat[];
  readonly rows: Rows;
  /** If they were asked for. See `countTies` in `assembly/exec/sort.ts`. */
  readonly ties: Address;
}

/** Two entries and a row number. See `assembly/exec/sort.ts`. */
export const SORT_ROW_BYTES = 36;
/** Rows that can no longer be among the first are let go once they outnumber the others so many times. */
const SURPLUS = 2;
/** A wave of a top-k has as many tasks as may keep this many rows between them. */
const MAX_WAVE_ROWS = 4096;

/** Adds to `exprs` the keys that it lacks. */
export function orderKeys(exprs: Expr[], by: readonly SortKey[]): OrderKey[] {
  return by.map(({ expr, descending, nullsFirst }) => ({ index: placeIn(exprs, expr), descending, nullsFirst }));
}

interface SortOptions extends Pick<CollectSpec, "last"> {
  /** Only so many of the first rows need be right. */
  readonly keep?: number;
  readonly workBytes?: number;
  readonly countsTies?: boolean;
}

/** Reads the flow once. Rows that tie keep their order. */
export async function sortFlow(
  execution: Execution,
  flow: Flow,
  exprs: readonly Expr[],
  keys: readonly OrderKey[],
  { keep = Number.POSITIVE_INFINITY, workBytes = SORT_ROW_BYTES, countsTies = false, last }: SortOptions,
): Promise<Sorted | Runs> {
  const arena = flow.arena.child();
  const types = exprs.map(({ type }) => type);
  const held = new HeldRows(execution, types, workBytes);
  const sortHeld = async (withTies = false): Promise<Sorted> => {
    const own = arena.child();
    const columns = joinColumns(own, held.batches, types).vectors;
    const ties = withTies ? own.allocate(held.length * 4) : 0;
    const rows = await sortOnThreads(execution, own, keys, columns, held.length, ties);
    return { arena: own, columns, ties, rows: { ...rows, count: Math.min(rows.count, keep) } };
  };
  let runs: Runs | undefined;
  const spillHeld = async (): Promise<Runs> => {
    const sorted = await sortHeld();
    runs ??= new Runs(execution, flow.arena, types, keys);
    await runs.add(sorted, held.rowBytes);
    sorted.arena.free();
    held.free();
    return runs;
  };

  const spec = Number.isFinite(keep) ? { exprs, keep, order: keys, last } : { exprs };
  const pace = Math.max(execution.engine.settings.threads * 2, Math.floor(MAX_WAVE_ROWS / keep));
  for await (const batch of collectFlow(execution, flow, spec, pace, arena)) {
    held.add(batch);
    if (held.length > Math.max(keep * SURPLUS, MAX_WAVE_ROWS)) {
      const sorted = await sortHeld();
      const best = storeRows(arena, sorted.columns, sorted.rows);
      sorted.arena.free();
      held.free();
      held.add(best);
    }
    if (held.isFull) await spillHeld();
  }
  if (!runs) return { ...(await sortHeld(countsTies)), arena };
  if (held.length > 0) await spillHeld();
  arena.free();
  return runs;
}

/** The order serves as codes, so rows are moved only as they are used. */
export function inOrder({ columns, rows }: Pick<Sorted, "columns" | "rows">, count: number): Coded[] {
  return columns
    .slice(0, count)
    .map((dictionary) => ({ form: "coded", length: rows.count, codes: rows.address, codeBytes: 4, dictionary }));
}

export async function* sortedParcels(
  execution: Execution,
  node: SortNode,
  input: Flow,
  last?: SortOptions["last"],
): AsyncGenerator<Parcel<Task>> {
  const keep = node.offset + (node.count ?? Number.POSITIVE_INFINITY);
  const exprs: Expr[] = [...node.carried];
  const sorted = await sortFlow(execution, input, exprs, orderKeys(exprs, node.keys), { keep, last });
  execution.finishedAtMs.set(node, performance.now());
  if (sorted instanceof Runs) {
    execution.disk.spilled.add(node);
    yield* parcelsOfBatches(execution, sorted.merged(), node.offset, keep);
    return;
  }
  const rows = { length: sorted.columns[0]?.length ?? 0, vectors: inOrder(sorted, node.carried.length) };
  yield parcelOf(execution, sorted.arena, rows, node.offset, sorted.rows.count);
}
