// A plan's rows for a writer that must see the same ones twice.
import type { Arena } from "../../core/arena.js";
import { type Expr, RANDOM } from "../../expr/expression.js";
import { exprsOf, inputsOf, type PlanNode } from "../../plan/plan.js";
import type { Execution } from "../execution.js";
import { bytesOf, memoryFlow, parcelOf } from "../flow.js";
import { collect, flowOf } from "../operators.js";
import type { Flow } from "../run-pipeline.js";
import { HeldRows } from "../spill/held-rows.js";
import { SpilledRows, spilledColumn } from "../spill/spilled-rows.js";

export interface Rows {
  readonly exprs: readonly Expr[];
  flow(): Flow | Promise<Flow>;
}

/** Of the others, which rows come out may depend on the threads. */
const STEADY_KINDS: readonly PlanNode["kind"][] = ["scan", "values", "filter", "compute", "unnest", "union", "limit"];

function isSteady(node: PlanNode): boolean {
  const draws = exprsOf(node).some((expr) => expr.kind === "call" && expr.name === RANDOM.name);
  return !draws && STEADY_KINDS.includes(node.kind) && inputsOf(node).every(isSteady);
}

export function plannedRows(execution: Execution, root: PlanNode, exprs: readonly Expr[]): Rows {
  return { exprs, flow: () => flowOf(execution, root) };
}

/** A statement's tables do not change, so a scan is simply run again. Other rows are computed once, and kept in memory or on disk. */
export async function repeatableRows(
  execution: Execution,
  arena: Arena,
  root: PlanNode,
  exprs: readonly Expr[],
): Promise<Rows> {
  if (isSteady(root)) return plannedRows(execution, root, exprs);
  const columns = exprs.map(spilledColumn);
  const types = exprs.map(({ type }) => type);
  const held = new HeldRows(execution, types, 0);
  let spilled: SpilledRows | undefined;
  for await (const batch of collect(execution, root, { exprs }, "steady")) {
    held.add(batch);
    if (!spilled && !held.isFull) continue;
    spilled ??= new SpilledRows(execution, arena, execution.disk.createFile(), types);
    for (const each of held.batches) spilled.write(each);
    held.free();
  }
  // A parcel frees the arena that it is given.
  const parcels = () =>
    held.batches.map((batch) => parcelOf(execution, arena.child(), batch, 0, batch.length, bytesOf(execution, batch)));
  return { exprs: columns, flow: () => spilled?.flow(arena, columns) ?? memoryFlow(arena, columns, parcels) };
}
