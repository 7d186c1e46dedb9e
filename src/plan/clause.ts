import type { Expr } from "../expr/expression.js";
import type { BindContext } from "../functions/definition.js";
import type { SubqueryBinder } from "./bind-subquery.js";
import type { Windows } from "./bind-window.js";
import type { NamedExpr, Scope } from "./scope.js";
import type { StatementContext } from "./statement-context.js";

/**
 * Finds the select list's names, by how they rank: before the source's columns, after those but before the keys of `_doc`, or
 * after both.
 */
export type Aliases = Partial<Record<"first" | "second" | "last", (name: string) => Expr | undefined>>;

/** Where in a query an expression stands. */
export interface Clause {
  readonly name: string;
  readonly scope: Scope;
  readonly aliases?: Aliases;
  /** Absent where aggregates are not allowed. */
  readonly aggregate?: BindContext["aggregate"];
  /** The same for `grouping()`, window functions and subqueries. */
  readonly groupingMask?: (args: readonly Expr[]) => Expr;
  readonly windows?: Windows;
  /** Those of the lambdas around it, the innermost first. */
  readonly lambdaParameters?: readonly (readonly NamedExpr[])[];
  /** Whether it is the body of a function, in which a failure has no place to show. */
  readonly isExpansion?: boolean;
  readonly subqueries?: Pick<SubqueryBinder, "bind" | "lookUp"> & Pick<BindContext, "perRow">;
}

/** All that binding an expression needs of its statement. */
export type ExpressionContext = Pick<
  StatementContext,
  "sql" | "dialect" | "parameters" | "now" | "keys" | "scanned" | "fold"
>;
