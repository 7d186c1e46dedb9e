import { BOOLEAN } from "../core/types.js";
import { type ColumnId, call, type Expr, summarize } from "../expr/expression.js";
import { equalOrBothNull } from "../functions/comparison.js";
import { definedIds, type JoinNode } from "./plan.js";

export interface JoinKey {
  readonly left: Expr;
  readonly right: Expr;
  /** For `<=>`. */
  readonly matchesNulls?: boolean;
}

export function usesOnly(expr: Expr, isAllowed: (id: ColumnId) => boolean): boolean {
  return summarize(expr).columns.every(isAllowed);
}

/** A comparison's arguments, if one has some of the columns that `isRight` and the other some of the rest. */
function sidesOf(args: readonly Expr[], isRight: (id: ColumnId) => boolean): JoinKey | undefined {
  if (args.some((arg) => summarize(arg).columns.length === 0)) return undefined;
  const [left, right] = usesOnly(args[0], isRight) ? args.toReversed() : args;
  return usesOnly(right, isRight) && usesOnly(left, (id) => !isRight(id)) ? { left, right } : undefined;
}

/** The sides of an equality between some of the columns that `isRight` and some of the others. */
export function asJoinKey(condition: Expr, isRight: (id: ColumnId) => boolean): JoinKey | undefined {
  return condition.kind === "call" && condition.name === "=" ? sidesOf(condition.args, isRight) : undefined;
}

/** As `asJoinKey`, for `<`, `<=`, `>` and `>=`. */
export function asInequality(
  condition: Expr,
  isRight: (id: ColumnId) => boolean,
): (JoinKey & { readonly isRightGreater: boolean }) | undefined {
  if (condition.kind !== "call" || !/^[<>]=?$/.test(condition.name)) return undefined;
  const sides = sidesOf(condition.args, isRight);
  return sides && { ...sides, isRightGreater: sides.right === condition.args[condition.name[0] === "<" ? 1 : 0] };
}

/** `a <=> b` as it is bound, for two sides that need no conversion. */
export function notDistinct(a: Expr, b: Expr): Expr {
  return equalOrBothNull(call("=", BOOLEAN, [a, b]), a, b);
}

/** As `asJoinKey`, and for `<=>` too. */
export function asTableKey(condition: Expr, isRight: (id: ColumnId) => boolean): JoinKey | undefined {
  if (condition.kind !== "case") return asJoinKey(condition, isRight);
  const key = asJoinKey(condition.args[0], isRight);
  const isThis = (a: Expr, b: Expr): boolean => summarize(notDistinct(a, b)).key === summarize(condition).key;
  return key && (isThis(key.left, key.right) || isThis(key.right, key.left))
    ? { ...key, matchesNulls: true }
    : undefined;
}

/** The equalities that a table of the right side can look up, and the other conditions. */
export function splitJoinConditions(node: JoinNode): { keys: JoinKey[]; conditions: Expr[] } {
  if (node.mark?.isIn) return { keys: [{ left: node.conditions[0], right: node.conditions[1] }], conditions: [] };
  const rightIds = definedIds(node.right);
  const keys = node.conditions.map((condition) => asTableKey(condition, (id) => rightIds.has(id)));
  return {
    keys: keys.filter((key) => key !== undefined),
    conditions: node.conditions.filter((_, index) => !keys[index]),
  };
}

/** Whether an expression is NULL in a row that an outer join has filled with NULLs. */
export function isNullWhenMissing(expr: Expr): boolean {
  return expr.kind === "column" || ((expr.kind === "path" || expr.kind === "cast") && isNullWhenMissing(expr.args[0]));
}
