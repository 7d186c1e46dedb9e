// The table functions. Each repeats the rows before it for the elements of some arrays.

import { isDynamic, VARIANT } from "../core/types.js";
import { cast } from "../expr/coerce.js";
import { column, type Expr } from "../expr/expression.js";
import { asMap, sidesOf } from "../expr/nested.js";
import { elementType } from "../expr/type-rules.js";
import { toArray } from "../functions/arguments.js";
import { invalidQuery } from "../functions/definition.js";
import { series } from "../functions/series.js";
import type { Expression, TableFunction, TableReference } from "../sql/syntax.js";
import { bindWithInterval } from "./bind-call.js";
import { ExpressionBinder } from "./bind-expression.js";
import type { Definition } from "./plan.js";
import { type NamedExpr, renamed, Scope, type Source } from "./scope.js";
import type { StatementContext } from "./statement-context.js";

/** Gives the column of an array's elements. An integer n stands for the array 1 to n. */
type ElementsOf = (array: Expr) => Expr;

const ARITIES = { unnest: [1, Number.POSITIVE_INFINITY], json_each: [1, 1], generate_series: [2, 3] } as const;

const JSON_ENTRIES = `coalesce(
  CAST(json AS MAP<VARCHAR, VARIANT>),
  map_from_arrays(array_map(i -> concat(i - 1), array_generate(1, array_length(json), 1)), json)
)`;

function entriesOf(input: Expr, elementsOf: ElementsOf): NamedExpr[] {
  const map = asMap(input);
  const [key, value] = sidesOf(elementsOf(map), map.type);
  return [
    { name: "key", expr: key },
    { name: "value", expr: value },
  ];
}

function seriesOf(binder: ExpressionBinder, args: readonly Expression[], elementsOf: ElementsOf): Expr {
  const { count, termAt } = series(bindWithInterval(binder, args), false, binder.context());
  return termAt(elementsOf(count));
}

export function bindUnnest(
  statement: StatementContext,
  { node, scope }: Source,
  { name, args, alias }: TableReference & TableFunction,
  keepsEmpty = false,
): Source {
  if (args.length < ARITIES[name][0] || args.length > ARITIES[name][1])
    throw invalidQuery(`${name} does not take ${args.length} arguments`);
  const binder = new ExpressionBinder(statement, { name: name.toUpperCase(), scope });
  const columns: Definition[] = [];
  const elementsOf: ElementsOf = (expr) => {
    const id = statement.ids.next();
    columns.push({ id, expr: statement.fold(expr) });
    return column(id, elementType(expr.type));
  };
  const own = (expr: Expr): NamedExpr[] => [{ name: alias?.name ?? name, expr }];
  let outputs: NamedExpr[];
  if (name === "generate_series") {
    outputs = [{ name, expr: statement.fold(seriesOf(binder, args, elementsOf)) }];
  } else if (name === "json_each") {
    const { expand } = binder.context();
    const json = binder.bind(args[0], (given) =>
      cast(isDynamic(given.type) ? given : expand("CAST(given AS JSON)", { given }), VARIANT),
    );
    outputs = entriesOf(expand(JSON_ENTRIES, { json }), elementsOf);
  } else {
    const arrays = args.map((arg) => binder.bind(arg, (given) => (given.type.kind === "MAP" ? given : toArray(given))));
    outputs = arrays.flatMap((array) =>
      array.type.kind === "MAP" ? entriesOf(array, elementsOf) : own(elementsOf(array)),
    );
  }
  // StarRocks calls the column `unnest`, whatever the alias.
  const otherName = outputs.length === 1 && !alias?.columns ? name : undefined;
  const named = renamed(outputs, alias?.columns).map((each) => ({ ...each, qualifier: alias?.name, otherName }));
  return {
    node: { kind: "unnest", input: node, columns, keepsEmpty },
    scope: new Scope([...scope.columns, ...named], scope.outer),
  };
}
