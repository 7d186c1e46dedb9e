import { type ColumnId, column, type Expr, mapArgs, summarize } from "../../expr/expression.js";
import { isOfElements } from "../../functions/pinot/arrays.js";
import { notDistinct } from "../join-keys.js";
import {
  type Aggregate,
  type ColumnIds,
  join,
  mapExprs,
  mapInputs,
  type Plan,
  type PlanNode,
  unfiltered,
  type WindowNode,
} from "../plan.js";

/**
 * Totals over whole partitions of a scan need no sort: the scan is grouped, and then read again to look the totals up.
 * Runs after filters have been pushed, and before scans get their conditions.
 */
export function windowsAsJoins(plan: Plan, ids: ColumnIds): Plan {
  const visit = (node: PlanNode): PlanNode => {
    const visited = mapInputs(node, visit);
    return (visited.kind === "window" && asJoin(visited, ids)) || visited;
  };
  return { ...plan, root: visit(plan.root) };
}

function asJoin({ input, partitionBy, orderBy, functions }: WindowNode, ids: ColumnIds): PlanNode | undefined {
  const scan = unfiltered(input);
  if (scan.kind !== "scan") return undefined;
  const totals: Aggregate[] = [];
  for (const { id, kind, type, input, frame, distinct = false } of functions) {
    const endsLast = frame.end === "afterLast" || (frame.end === "afterPeers" && orderBy.length === 0);
    const isTotal = kind === "count" || kind === "sum" || kind === "min" || kind === "max";
    if (frame.start !== "first" || !endsLast || !isTotal) return undefined;
    // A window refuses these, and the rule must not change that.
    if (input && isOfElements(input)) return undefined;
    totals.push({ id, kind, type, input, distinct });
  }

  const copies = new Map<ColumnId, ColumnId>(scan.columns.map(({ id }) => [id, ids.next()]));
  const copyOf = (id: ColumnId): ColumnId => copies.get(id) ?? id;
  const onCopy = (expr: Expr): Expr =>
    expr.kind === "column" ? column(copyOf(expr.id), expr.type) : mapArgs(expr, onCopy);
  const copied = (node: PlanNode): PlanNode =>
    node.kind === "scan"
      ? { ...node, columns: node.columns.map((each) => ({ ...each, id: copyOf(each.id) })) }
      : mapInputs(mapExprs(node, onCopy), copied);
  const keys = partitionBy
    .map((expr) => ({ id: ids.next(), expr }))
    .filter(({ expr }) => summarize(expr).columns.length > 0);
  const conditions = keys.map(({ id, expr }) => notDistinct(expr, column(id, expr.type)));
  return join("left", input, copied({ kind: "aggregate", input, keys, aggregates: totals }), conditions);
}
