// Whole documents are not cached, and cost far more to read than sort keys. So the first rows of an order of them are found
// by the keys alone, and then only the chunks that hold those rows read documents.
import type { Arena } from "../../core/arena.js";
import type { Flat } from "../../core/vector.js";
import { type ColumnId, type Expr, summarize } from "../../expr/expression.js";
import { copyFlat, takeFlat } from "../../expr/vectors.js";
import type { PlanNode, SortNode } from "../../plan/plan.js";
import type { Execution } from "../execution.js";
import type { Flow } from "../run-pipeline.js";
import { Runs } from "./runs.js";
import { orderKeys, sortFlow } from "./sort.js";

/** With more rows kept than one in so many, most chunks have some anyway. */
const ROWS_PER_KEPT_ROW = 1000;
const MAX_KEPT_ROWS = 4096;

/** A stored table's filtered scan less its whole documents; undefined if it has none, or if they are `needed`. */
function withoutDocuments(
  execution: Execution,
  node: PlanNode,
  needed: readonly ColumnId[],
  keep: number,
): PlanNode | undefined {
  if (node.kind === "filter") {
    const input = withoutDocuments(execution, node.input, [...needed, ...summarize(node.predicate).columns], keep);
    return input && { ...node, input };
  }
  // Only stored tables list their indexes. A loose file may have to be parsed, or its bad records counted, in each pass.
  if (node.kind !== "scan" || !node.table.indexes) return undefined;
  const whole = node.columns.filter((column) => !execution.ids.identify(column).cacheId);
  const pays = whole.length > 0 && node.table.estimatedRows >= keep * ROWS_PER_KEPT_ROW;
  if (!pays || whole.some(({ id }) => needed.includes(id))) return undefined;
  return { ...node, columns: node.columns.filter((column) => !whole.includes(column)) };
}

/** The keys of the last row that the sort keeps, in `arena`, if finding them first pays. */
export async function lastKeptKeys(
  execution: Execution,
  arena: Arena,
  { input, keys, offset, count = Number.POSITIVE_INFINITY }: SortNode,
  flowOf: (input: PlanNode, arena: Arena) => Promise<Flow>,
): Promise<Flat[] | undefined> {
  const keep = offset + count;
  const needed = keys.flatMap(({ expr }) => summarize(expr).columns);
  const narrow = keep <= MAX_KEPT_ROWS && withoutDocuments(execution, input, needed, keep);
  if (!narrow) return undefined;
  const scratch = arena.child();
  const exprs: Expr[] = [];
  const order = orderKeys(exprs, keys);
  const { segmentsScanned, segmentsPruned } = execution;
  const sorted = await sortFlow(execution, await flowOf(narrow, scratch), exprs, order, { keep });
  // The second pass counts the same segments.
  Object.assign(execution, { segmentsScanned, segmentsPruned });
  let last: Flat[] | undefined;
  if (!(sorted instanceof Runs) && sorted.rows.count === keep) {
    const row = { address: sorted.rows.address + (keep - 1) * 4, count: 1 };
    last = order.map(({ index }) => copyFlat(arena, takeFlat(scratch, sorted.columns[index], row)));
  }
  scratch.free();
  return last;
}
