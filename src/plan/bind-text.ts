// Binds one expression that stands outside any statement, such as an ingestion transform.

import type { Arena } from "../core/arena.js";
import type { Expr } from "../expr/expression.js";
import type { Dialect } from "../sql/lexer.js";
import { parseExpressionText } from "../sql/parse.js";
import { ExpressionBinder } from "./bind-expression.js";
import type { Clause } from "./clause.js";
import { constantFolder } from "./fold.js";
import { type NamedExpr, Scope } from "./scope.js";
import type { StatementContext } from "./statement-context.js";

export type Binding = Pick<StatementContext, "fold" | "now">;

export function bindingIn(arena: Arena): Binding {
  return { fold: constantFolder(arena), now: Date.now };
}

/** `resolve` gives what a name stands for. */
export function bindExpressionText(
  binding: Binding,
  sql: string,
  dialect: Dialect,
  resolve: (name: string) => Expr | undefined,
): Expr {
  return bindAlone(binding, sql, dialect, { aliases: { first: resolve } });
}

/** As the body of a function of `values`. It may hold aggregates. */
export function bindAggregateText(
  binding: Binding,
  sql: string,
  values: readonly NamedExpr[],
  aggregate: Clause["aggregate"],
): Expr {
  return bindAlone(binding, sql, "starrocks", { lambdaParameters: [values], aggregate, isExpansion: true });
}

function bindAlone({ fold, now }: Binding, sql: string, dialect: Dialect, clause: Partial<Clause>): Expr {
  const keys = { alternativesTo: () => undefined, assume() {} };
  const binder = new ExpressionBinder(
    { sql, dialect, parameters: undefined, now, keys, scanned: new Map(), fold },
    { name: "an expression of one row", scope: new Scope([]), ...clause },
  );
  return binder.bind(parseExpressionText(sql, dialect));
}
