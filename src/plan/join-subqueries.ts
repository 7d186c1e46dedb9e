import { notSupported } from "../core/errors.js";
import { type Expr, summarize } from "../expr/expression.js";
import type { Extensions } from "./extensions.js";
import { definedIds, exprsOf, inputsOf, type JoinNode, join, mapInputs, ONE_ROW, type PlanNode } from "./plan.js";

function usedIds(node: PlanNode): number[] {
  return [...exprsOf(node).flatMap((expr) => summarize(expr).columns), ...inputsOf(node).flatMap(usedIds)];
}

/** The subqueries of a condition go on the side whose columns they use. If that is both, it filters an inner join's pairs. */
export function joinWithSubqueries(
  extensions: Extensions,
  type: JoinNode["type"],
  [left, right]: readonly PlanNode[],
  conditions: readonly Expr[],
  mark?: JoinNode["mark"],
): PlanNode {
  const hole = { ...ONE_ROW };
  const filled = (node: PlanNode, input: PlanNode): PlanNode =>
    node === hole ? input : mapInputs(node, (each) => filled(each, input));
  let above: PlanNode = hole;
  const kept = conditions.filter((condition) => {
    if (extensions.idsIn(condition).length === 0) return true;
    const chain = extensions.attach(hole, [condition]);
    const used = usedIds(chain);
    const [usesLeft, usesRight] = [left, right].map((side) => {
      const ids = definedIds(side);
      return used.some((id) => ids.has(id));
    });
    const aboveIds = definedIds(above);
    if (!(usesLeft && usesRight) && ![...used, ...summarize(condition).columns].some((id) => aboveIds.has(id))) {
      // One that uses neither goes where the rest of its condition is, which can then be a key or a filter there.
      const leftIds = definedIds(left);
      const isNearLeft = !usesRight && summarize(condition).columns.some((id) => leftIds.has(id));
      if (usesLeft || isNearLeft) left = filled(chain, left);
      else right = filled(chain, right);
      return true;
    }
    if (type !== "inner") throw notSupported("Except in an inner join, a subquery in ON that uses both sides");
    above = { kind: "filter", input: filled(chain, above), predicate: condition };
    return false;
  });
  return filled(above, { ...join(type, left, right, kept), mark });
}
