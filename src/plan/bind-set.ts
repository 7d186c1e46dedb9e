// UNION, INTERSECT, EXCEPT and VALUES.

import { BOOLEAN } from "../core/types.js";
import { unify } from "../expr/coerce.js";
import { column, type Expr, logical } from "../expr/expression.js";
import { FALSE, TRUE } from "../expr/literals.js";
import { not } from "../functions/comparison.js";
import { invalidQuery } from "../functions/definition.js";
import type { Expression, SetOperator } from "../sql/syntax.js";
import { constantBinder } from "./bind-expression.js";
import { Grouping } from "./grouping.js";
import type { Plan, PlanNode } from "./plan.js";
import type { Relation } from "./scope.js";
import type { StatementContext } from "./statement-context.js";

/** Gives the expressions at each place of the rows one type, and a new column of it. */
function aligned({ ids, fold }: StatementContext, rows: readonly (readonly Expr[])[], what: string) {
  const odd = rows.find((row) => row.length !== rows[0].length);
  if (odd) throw invalidQuery(`The parts of ${what} have ${rows[0].length} and ${odd.length} columns`);
  const byColumn = rows[0].map((_, place) =>
    unify(
      rows.map((row) => row[place]),
      `In column ${place + 1}, the parts of ${what}`,
    ).map(fold),
  );
  return {
    columns: byColumn.map(([{ type }]) => column(ids.next(), type)),
    rows: rows.map((_, index) => byColumn.map((exprs) => exprs[index])),
  };
}

export function bindValues(statement: StatementContext, written: readonly (readonly Expression[])[]): Relation {
  const binder = constantBinder(statement, "VALUES");
  const { columns, rows } = aligned(
    statement,
    written.map((row) => binder.bindAll(row)),
    "VALUES",
  );
  return {
    node: { kind: "values", columns, rows },
    columns: columns.map((expr, index) => ({ name: `column_${index}`, expr })),
  };
}

/** All but UNION ALL group the rows of every part together, each marked with the parts that it counts for. */
export function bindSetOperation(statement: StatementContext, operator: SetOperator, parts: readonly Plan[]): Relation {
  const names = parts[0].outputs.map(({ name }) => name);
  const markCount = operator === "INTERSECT" ? parts.length : operator === "EXCEPT" ? 1 : 0;
  const marksOf = (part: number): Expr[] =>
    Array.from({ length: markCount }, (_, mark) => ((operator === "EXCEPT" ? part > 0 : part === mark) ? TRUE : FALSE));
  const { columns, rows } = aligned(
    statement,
    parts.map(({ outputs }) => outputs.map(({ expr }) => expr)),
    operator,
  );
  const marks = marksOf(0).map(() => column(statement.ids.next(), BOOLEAN));
  const branches = parts.map(({ root }, index) => ({ input: root, exprs: [...rows[index], ...marksOf(index)] }));
  const union: PlanNode = { kind: "union", columns: [...columns, ...marks], branches };
  if (operator === "UNION ALL")
    return { node: union, columns: columns.map((expr, index) => ({ name: names[index], expr })) };

  const grouping = new Grouping(statement);
  for (const key of columns) grouping.addKey(key);
  const isMarked = marks.map((mark) => grouping.aggregate("max", BOOLEAN, mark));
  const input = grouping.nodeOver(union);
  const predicate = operator === "EXCEPT" ? not(isMarked[0]) : logical("and", isMarked);
  return {
    node: markCount > 0 ? { kind: "filter", input, predicate } : input,
    columns: input.keys.map(({ id, expr }, index) => ({ name: names[index], expr: column(id, expr.type) })),
  };
}
