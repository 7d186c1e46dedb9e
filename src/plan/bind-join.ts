// Joins two bound sources.

import { VarietalError } from "../core/errors.js";
import { BOOLEAN } from "../core/types.js";
import { choice } from "../expr/choice.js";
import { toBoolean, unify } from "../expr/coerce.js";
import { column, conjuncts, type Expr, summarize } from "../expr/expression.js";
import { compare, isPresent, not } from "../functions/comparison.js";
import type { Span } from "../sql/place.js";
import type { Expression, JoinSyntax, Subquery } from "../sql/syntax.js";
import { ExpressionBinder } from "./bind-expression.js";
import { SubqueryBinder } from "./bind-subquery.js";
import { Extensions } from "./extensions.js";
import { isNullWhenMissing } from "./join-keys.js";
import { joinWithSubqueries } from "./join-subqueries.js";
import type { Definition, Plan, PlanNode } from "./plan.js";
import { Scope, type ScopeColumn, type Source } from "./scope.js";
import type { StatementContext } from "./statement-context.js";

/** Makes columns of the expressions that `needsColumn`, so that they are computed here and not where they are used. */
export function computedHere<T extends { readonly expr: Expr }>(
  { ids }: StatementContext,
  input: PlanNode,
  columns: readonly T[],
  needsColumn: (expr: Expr) => boolean,
): { node: PlanNode; columns: T[] } {
  const definitions: Definition[] = [];
  const replaced = columns.map((each) => {
    if (!needsColumn(each.expr)) return each;
    const id = ids.next();
    definitions.push({ id, expr: each.expr });
    return { ...each, expr: column(id, each.expr.type) };
  });
  return { node: definitions.length > 0 ? { kind: "compute", input, definitions } : input, columns: replaced };
}

function nullable(statement: StatementContext, { node, scope }: Source): Source {
  const computed = computedHere(statement, node, scope.columns, (expr) => !isNullWhenMissing(expr));
  return { node: computed.node, scope: new Scope(computed.columns, scope.outer) };
}

/** ROLLUP and its like set keys to NULL one by one, so each column must be a value of its own. */
export function withSeparateColumns(statement: StatementContext, { node, scope }: Source): Source {
  const seen = new Set<string>();
  const computed = computedHere(statement, node, scope.columns, (expr) => {
    const { key } = summarize(expr);
    const isRepeated = seen.has(key);
    seen.add(key);
    return isRepeated || !isNullWhenMissing(expr);
  });
  return { node: computed.node, scope: new Scope(computed.columns, scope.outer) };
}

export async function bindJoin(
  statement: StatementContext,
  syntax: JoinSyntax & Span,
  first: Source,
  second: Source,
  bindSubqueries: (outer: Scope) => Promise<ReadonlyMap<Subquery, readonly Plan[]>>,
): Promise<Source> {
  const { type, keeps, on, using = [] } = syntax;
  const left = !keeps && (type === "right" || type === "full") ? nullable(statement, first) : first;
  const right = !keeps && (type === "left" || type === "full") ? nullable(statement, second) : second;
  const repeated = right.scope.columns.find(
    ({ qualifier }) => qualifier !== undefined && left.scope.qualifiedBy(qualifier),
  );
  if (repeated) {
    throw new VarietalError("AMBIGUOUS_NAME", `Two tables are named ${repeated.qualifier}`, {
      hint: "Give one an alias.",
    });
  }
  const both = new Scope([...left.scope.columns, ...right.scope.columns], left.scope.outer);
  const extensions = new Extensions();
  const binder = new SubqueryBinder(statement, await bindSubqueries(both), extensions);
  // Without `perRow`, since a pair of rows has no operator of its own.
  const subqueries = { bind: binder.bind.bind(binder), lookUp: binder.lookUp.bind(binder) };
  const bindIn = (scope: Scope, node: Expression, convert?: (expr: Expr) => Expr): Expr =>
    new ExpressionBinder(statement, { name: "ON", scope, subqueries }).bind(node, convert);
  const conditions = on ? [...conjuncts(bindIn(both, on, toBoolean))] : [];

  // A column of USING stands once, first, and each side's own is then reached only by its table's name.
  const hidden = new Set<ScopeColumn | undefined>();
  const shared = using.map((name): ScopeColumn => {
    const [ours, theirs] = [left, right].map(({ scope }) => {
      hidden.add(scope.column(name));
      return bindIn(new Scope(scope.columns), { kind: "name", parts: [name], start: syntax.start, end: syntax.end });
    });
    conditions.push(compare("=", ours, theirs, statement));
    if (type !== "full") return { name, expr: type === "right" ? theirs : ours };
    const [mine, other] = unify([ours, theirs], `The columns ${name}`);
    return { name, expr: choice(isPresent(ours), mine, other) };
  });

  const [outer, inner] = type === "right" ? [right, left] : [left, right];
  if (keeps) {
    const mark = { id: statement.ids.next(), isIn: false };
    const input = joinWithSubqueries(extensions, "mark", [outer.node, inner.node], conditions, mark);
    const isMatched = column(mark.id, BOOLEAN);
    return {
      node: { kind: "filter", input, predicate: keeps === "matched" ? isMatched : not(isMatched) },
      scope: outer.scope,
    };
  }
  const columns = [...shared, ...both.columns.map((each) => (hidden.has(each) ? { ...each, isHidden: true } : each))];
  return {
    node: joinWithSubqueries(extensions, type === "right" ? "left" : type, [outer.node, inner.node], conditions),
    scope: new Scope(columns, both.outer),
  };
}
