// Binds a call by its kind: of an interval, rows or a lambda, or of an aggregate or a window function.

import { invalid, notSupported } from "../core/errors.js";
import { mismatch, toBoolean } from "../expr/coerce.js";
import { type Expr, logical } from "../expr/expression.js";
import { NULL_LITERAL, TRUE, textLiteral, textOf } from "../expr/literals.js";
import { isComparison } from "../functions/comparison.js";
import { type BindContext, invalidQuery } from "../functions/definition.js";
import { definitionOf } from "../functions/registry.js";
import type { Call, Expression } from "../sql/syntax.js";
import { ExpressionBinder } from "./bind-expression.js";

/** Which argument may be an INTERVAL. */
const INTERVAL_PLACES = new Map([
  ...["+", "-", "date_add", "date_sub", "adddate", "subdate", "time_slice", "date_slice"].map(
    (name) => [name, 1] as const,
  ),
  ["array_generate", 2],
]);

const MAX_MASK_BITS = 63;

/** Computes the parts of the aggregate `name` over a window's frames. */
function overFrames(name: string, over: BindContext["over"]): BindContext["aggregate"] {
  return (kind, type, input, distinct, options) => {
    if (distinct && kind !== "count" && !options) throw notSupported(`${name} with DISTINCT and OVER`);
    return over(kind, type, input, undefined, { distinct, options });
  };
}

export function notHere(): never {
  throw new TypeError("The function does not say that it is an aggregate or needs a window");
}

export function bindCall(binder: ExpressionBinder, call: Call): Expr {
  const { name, args, distinct, filter, over } = call;
  const { dialect } = binder.statement;
  const clauses = [
    call.orderBy && "ORDER BY",
    call.separator && "SEPARATOR",
    call.ignoresNulls && "IGNORE NULLS",
  ] as const;
  for (const clause of clauses) {
    if (clause && (name.startsWith("grouping") || !definitionOf(name, args.length, dialect).syntax.includes(clause)))
      throw invalidQuery(`${name} does not take ${clause}`);
  }
  const place = args.findIndex((arg) => arg.kind === "interval");
  if (place === INTERVAL_PLACES.get(name) || (name === "+" && place === 0)) {
    const shift = name === "+" ? "date_add" : name === "-" ? "date_sub" : name;
    return binder.apply(shift, bindWithInterval(binder, place === 0 ? args.toReversed() : args));
  }
  if (args.some((arg) => arg.kind === "row") && (isComparison(name) || name === "<=>"))
    return compareRows(binder, name, args[0], args[1]);
  const lambda = args.find((arg) => arg.kind === "lambda");
  if (lambda) {
    const others = binder.bindAll(args.filter((arg) => arg !== lambda));
    return binder.apply(name, others, { lambda: lambdaOf(binder, lambda.params, lambda.body) });
  }
  if (name === "grouping" || name === "grouping_id") return bindGrouping(binder, call);
  const { isAggregate, needsWindow } = definitionOf(name, args.length, dialect);
  const misplaced = (distinct && "DISTINCT") || (filter && "FILTER") || (over && !needsWindow && "OVER");
  if (misplaced && !isAggregate) throw invalidQuery(`${misplaced} belongs to aggregates, and ${name} is not one`);
  if (needsWindow && !over) throw invalidQuery(`${name} needs OVER (…)`);
  return isAggregate || over ? bindOverRows(binder, call) : binder.applyAsWritten(name, binder.bindAll(args));
}

/** The last INTERVAL among them gives two arguments: its amount, and its unit as text. */
export function bindWithInterval(binder: ExpressionBinder, args: readonly Expression[]): Expr[] {
  const interval = args.findLast((arg) => arg.kind === "interval");
  return args.flatMap((arg) =>
    arg === interval ? [binder.bind(interval.amount), textLiteral(interval.unit)] : binder.bind(arg),
  );
}

function lambdaOf(binder: ExpressionBinder, names: readonly string[], body: Expression): BindContext["lambda"] {
  const around = binder.clause.lambdaParameters ?? [];
  return {
    arity: names.length,
    captured: around.flat().map(({ expr }) => expr),
    bind: (values) => {
      const lambdaParameters = [names.map((name, index) => ({ name, expr: values[index] })), ...around];
      return new ExpressionBinder(binder.statement, { ...binder.clause, lambdaParameters }).bind(body);
    },
  };
}

function bindGrouping(binder: ExpressionBinder, { name, args, distinct, filter, over }: Call): Expr {
  const { name: place, groupingMask } = binder.clause;
  if (!groupingMask) throw invalidQuery(`${name} cannot stand in ${place}`);
  if (args.length === 0 || args.length > MAX_MASK_BITS || distinct || filter || over)
    throw invalidQuery(`${name} takes 1 to ${MAX_MASK_BITS} keys of GROUP BY, and nothing else`);
  return groupingMask(binder.bindAll(args));
}

/** An aggregate or a window function. */
function bindOverRows(
  binder: ExpressionBinder,
  { name, args, distinct = false, orderBy, separator, ignoresNulls, filter, over: window }: Call,
): Expr {
  const { name: place, scope, aliases, aggregate, groupingMask, windows, subqueries, isExpansion } = binder.clause;
  const lambdaParameters = isExpansion ? binder.clause.lambdaParameters : undefined;
  const inner = new ExpressionBinder(
    binder.statement,
    window
      ? { name: "a window function", scope, aliases, aggregate, groupingMask, subqueries }
      : { name: "an aggregate", scope, subqueries, lambdaParameters, isExpansion },
  );
  const over = window && windows?.over(window, (node) => inner.bind(node), binder.context());
  const compute = window ? over && overFrames(name, over) : aggregate;
  if (!compute) {
    const hint = place === "WHERE" ? `Use ${window ? "QUALIFY" : "HAVING"} to filter by it.` : undefined;
    throw invalidQuery(`The ${window ? "window function" : "aggregate"} ${name} cannot stand in ${place}`, hint);
  }
  const inputs = inner.bindAll(args);
  const filtered = (expr: Expr): Expr =>
    filter ? binder.apply("if", [inner.bind(filter, toBoolean), expr, NULL_LITERAL]) : expr;
  const order = orderBy?.map(({ expression, descending, nullsFirst }) => {
    const expr = expression.kind === "number" ? inputs[Number(expression.text) - 1] : inner.bind(expression);
    if (!expr) throw invalidQuery(`A number in ${name}'s ORDER BY is the place of an argument`);
    return { expr: filtered(expr), descending, nullsFirst };
  });
  const text = separator && textOf(inner.bind(separator));
  if (separator && text === undefined) throw invalid("A SEPARATOR is constant text");
  if (filter) inputs[0] = filtered(inputs[0] ?? TRUE);
  const written = { order, separator: text };
  return binder.applyAsWritten(name, inputs, {
    distinct,
    written,
    hasWindow: window !== undefined,
    ignoresNulls,
    filtered,
    aggregate: compute,
    over: over ?? notHere,
  });
}

/** Part by part. For an order, the first parts that differ decide. */
export function compareRows(binder: ExpressionBinder, operator: string, a: Expression, b: Expression): Expr {
  const [left, right] = [a, b].map((side) => binder.bindAll(side.kind === "row" ? side.parts : [side]));
  if (left.length !== right.length) throw mismatch(`A row of ${left.length} is compared with one of ${right.length}`);
  const test = (name: string, index: number): Expr => binder.apply(name, [left[index], right[index]]);
  const tests = left.map((_, index) =>
    test(index < left.length - 1 ? operator.replace(/^([<>])=$/, "$1") : operator, index),
  );
  if (!/^[<>]=?$/.test(operator)) return logical(operator === "!=" ? "or" : "and", tests);
  return tests.reduceRight((later, own, index) => logical("or", [own, logical("and", [test("=", index), later])]));
}
