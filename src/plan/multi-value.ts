// Pinot's multi-value columns are our ARRAYs: a test of one is a test of any element, and as a key it is each element.

import { Layout } from "../core/abi.js";
import { BOOLEAN, layoutOf } from "../core/types.js";
import { column, type Expr, mapArgs, mapColumns, summarize } from "../expr/expression.js";
import { lambda } from "../expr/nested.js";
import { isComparison, not } from "../functions/comparison.js";
import { elementSource } from "../functions/pinot/arrays.js";
import type { ColumnIds, PlanNode } from "./plan.js";

/** These test their first argument. A comparison tests either. */
const OTHER_TESTS = ["in", "like", "ilike", "regexp"];

const isArray = ({ type }: Expr): boolean => type.kind === "ARRAY";
const isScalar = ({ type }: Expr): boolean => layoutOf(type) !== Layout.Variant && type.kind !== "NULL";

/** Undefined unless `args[place]` is an ARRAY and the others are scalars. `test` is given them with an element in its place. */
export function anyElement(args: readonly Expr[], place: number, test: (args: Expr[]) => Expr): Expr | undefined {
  if (!args[place] || !isArray(args[place])) return undefined;
  const others = args.filter((_, index) => index !== place);
  if (!others.some(isScalar) || others.some(({ type }) => layoutOf(type) === Layout.Variant)) return undefined;
  const body = (element: Expr): Expr => test(args.map((arg, index) => (index === place ? element : arg)));
  return lambda("some", [elementSource(args[place])], others, body, BOOLEAN);
}

/** Undefined unless the call tests an ARRAY against scalars. `!=` holds if no element is equal. */
export function testOfElements(
  name: string,
  args: readonly Expr[],
  apply: (name: string, args: readonly Expr[]) => Expr,
): Expr | undefined {
  const place = args.findIndex(isArray);
  if (place < 0 || !(isComparison(name) || (place === 0 && OTHER_TESTS.includes(name)))) return undefined;
  const any = anyElement(args, place, (scalars) => apply(name === "!=" ? "=" : name, scalars));
  return any && name === "!=" ? not(any) : any;
}

/**
 * Repeats each row for every element of those `keys` that are ARRAYs; without elements it stays, with a NULL. `rewrite` puts
 * the element in the place of such a key, where that is a whole expression or the subject of a test.
 */
export function byElements(
  ids: ColumnIds,
  rows: PlanNode,
  keys: readonly Expr[],
): { root: PlanNode; rewrite: (expr: Expr) => Expr } {
  let root = rows;
  const elements = new Map<string, Expr>();
  for (const key of keys) {
    const array = elementSource(key);
    if (key.type.kind !== "ARRAY" || elements.has(summarize(array).key)) continue;
    const element = column(ids.next(), key.type.element);
    elements.set(summarize(array).key, element);
    root = { kind: "unnest", input: root, columns: [{ id: element.id, expr: array }], keepsEmpty: true };
  }
  const inTests = (expr: Expr): Expr => {
    const element = expr.kind === "lambda" && expr.fold === "some" && elements.get(summarize(expr.args[1]).key);
    if (!element) return mapArgs(expr, inTests);
    return mapColumns(expr.args[0], (each) => (each.id === expr.params[0] ? element : each));
  };
  const rewrite = (expr: Expr): Expr => elements.get(summarize(elementSource(expr)).key) ?? inTests(expr);
  return { root, rewrite: root === rows ? (expr) => expr : rewrite };
}
