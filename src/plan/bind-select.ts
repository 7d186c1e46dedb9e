// Binds the clauses of one SELECT, over a source that is bound already.

import { VarietalError } from "../core/errors.js";
import { toBoolean } from "../expr/coerce.js";
import type { Expr } from "../expr/expression.js";
import { summarize } from "../expr/expression.js";
import { integerOf } from "../expr/literals.js";
import { invalidQuery } from "../functions/definition.js";
import { placed } from "../sql/place.js";
import type { Expression, Query, Subquery } from "../sql/syntax.js";
import { constantBinder, ExpressionBinder } from "./bind-expression.js";
import { bindItems, findAlias, type Item, isBareName, itemAt, type Placed } from "./bind-items.js";
import { SubqueryBinder } from "./bind-subquery.js";
import { Windows } from "./bind-window.js";
import type { Aliases, Clause } from "./clause.js";
import { Extensions } from "./extensions.js";
import { Grouping } from "./grouping.js";
import { byElements } from "./multi-value.js";
import type { Plan, RowRange } from "./plan.js";
import type { Source } from "./scope.js";
import type { StatementContext } from "./statement-context.js";

const UNGROUPED = "must be in GROUP BY or inside an aggregate";
const UNSELECTED = "must be in the select list, since there is DISTINCT";

/** `subqueryPlans` holds those of the subqueries in its expressions. */
export function bindSelect(
  statement: StatementContext,
  query: Query,
  source: Source,
  subqueryPlans: ReadonlyMap<Subquery, readonly Plan[]>,
): Plan {
  const { body } = query;
  const { scope } = source;
  const grouping = new Grouping(statement);
  const extensions = new Extensions();
  const filters = body.where?.kind === "and" ? body.where.parts : body.where && [body.where];
  const onRows = { scope, subqueries: new SubqueryBinder(statement, subqueryPlans, extensions, filters) };
  const onGroups = {
    ...onRows,
    aggregate: grouping.aggregate,
    groupingMask: grouping.mask,
    windows: new Windows(statement, extensions, body.windows),
  };
  let items = bindItems(statement, body.items, { name: "the select list", ...onGroups });

  /** With `yields`, an alias gives way to a column of its name, or to a key that the query has used. */
  const aliasesAt = (rank: keyof Aliases, yields = false): Aliases => {
    const named = rank === "last" ? items.filter(({ isAliased }) => isAliased) : items;
    return { [rank]: (name: string) => (yields && scope.knows(name) ? undefined : findAlias(named, name, scope)) };
  };
  const bindIn = (clause: Clause, node: Expression, convert?: (expr: Expr) => Expr): Placed => {
    const binder = new ExpressionBinder(statement, clause);
    const checked = (bound: Expr): Expr => {
      const isPosition = !convert && node.kind === "number" && integerOf(bound) !== undefined;
      const expr = isPosition ? itemAt(items, Number(node.text)) : bound;
      if (!clause.aggregate && grouping.usesAggregate(expr)) {
        throw invalidQuery(`An aggregate cannot stand in ${clause.name}`);
      }
      return convert ? convert(expr) : expr;
    };
    return { expr: binder.bind(node, checked), span: node };
  };

  let root = source.node;
  let rewrite = (expr: Expr): Expr => expr;
  const provide = (exprs: readonly Expr[], clause?: string): void => {
    root = extensions.attach(root, exprs, clause, rewrite);
  };
  const keepWhere = ({ expr: predicate }: Placed, clause?: string): void => {
    provide([predicate], clause);
    root = { kind: "filter", input: root, predicate };
  };
  if (body.where)
    keepWhere(bindIn({ name: "WHERE", ...onRows, aliases: aliasesAt("last") }, body.where, toBoolean), "WHERE");
  const isPinot = statement.dialect === "pinot";
  const writtenKeys = body.groupBy.map((node) => {
    const aliases = aliasesAt(isPinot ? "first" : "second", !isBareName(node));
    return bindIn({ name: "GROUP BY", ...onRows, aliases }, node).expr;
  });
  if (body.groupsByAll) {
    const isKey = (expr: Expr): boolean =>
      summarize(expr).columns.length > 0 && !grouping.usesAggregate(expr) && !extensions.usesWindow(expr);
    writtenKeys.push(...items.map(({ expr }) => expr).filter(isKey));
  }
  const isDistinctRows = body.distinct && writtenKeys.length === 0 && !grouping.hasAggregates;
  const multiValueKeys = (isDistinctRows ? items.map(({ expr }) => expr) : writtenKeys).filter(
    ({ type }) => isPinot && type.kind === "ARRAY",
  );
  provide(multiValueKeys, "GROUP BY");
  const { root: repeated, rewrite: withElements } = byElements(statement.ids, root, multiValueKeys);
  root = repeated;
  items = items.map((item) => ({ ...item, expr: withElements(item.expr) }));
  const groupKeys = writtenKeys.map(withElements);
  for (const key of groupKeys) grouping.addKey(key);
  const groupingSets = body.groupingSets?.map((set) => set.map((node) => groupKeys[body.groupBy.indexOf(node)]));
  const isGrouped = (): boolean => groupKeys.length > 0 || groupingSets !== undefined || grouping.hasAggregates;
  // A name that stands alone means the select list's column. Within an expression it means the source's, if it can.
  const bindAfterGrouping = (name: string, node: Expression, convert?: (expr: Expr) => Expr): Placed => {
    const bindWith = (yields: boolean): Placed => {
      const { expr, span } = bindIn({ name, ...onGroups, aliases: aliasesAt("first", yields) }, node, convert);
      return { expr: withElements(expr), span };
    };
    if (isBareName(node)) return bindWith(false);
    try {
      const bound = bindWith(true);
      const by = isGrouped()
        ? grouping
        : body.distinct && name === "ORDER BY"
          ? distinctOver(statement, items)
          : undefined;
      by?.nodeOver(root);
      by?.regroup(bound.expr, UNGROUPED);
      return bound;
    } catch (error) {
      if (!(error instanceof VarietalError)) throw error;
      return bindWith(false);
    }
  };
  let having = body.having && bindAfterGrouping("HAVING", body.having, toBoolean);
  let qualify = body.qualify && bindAfterGrouping("QUALIFY", body.qualify, toBoolean);
  let order = query.orderBy.map((item) => ({ ...item, ...bindAfterGrouping("ORDER BY", item.expression) }));

  const regrouped = <T extends Placed>(item: T): T => {
    try {
      return { ...item, expr: rewrite(item.expr) };
    } catch (error) {
      throw placed(error, statement.sql, item.span);
    }
  };
  const groupBy = (by: Grouping, rule: string, sets?: readonly Expr[][]): void => {
    root = by.setsOver(root, sets);
    rewrite = (expr) => (sets && by.keyColumn(expr)) ?? by.regroup(expr, rule);
    items = items.map(regrouped);
    order = order.map(regrouped);
  };
  if (isGrouped()) {
    provide(grouping.exprs, "GROUP BY");
    groupBy(grouping, UNGROUPED, groupingSets);
    having &&= regrouped(having);
    qualify &&= regrouped(qualify);
  }
  if (having) keepWhere(having, "HAVING");
  provide([...items, ...order].map(({ expr }) => expr));
  if (qualify) keepWhere(qualify);
  if (body.distinct) groupBy(distinctOver(statement, items), UNSELECTED);

  const range = bindRange(statement, query);
  const keys = order
    .filter(({ expr }) => expr.kind !== "literal")
    .map(({ expr, descending, nullsFirst }) => ({ expr, descending, nullsFirst }));
  if (keys.length > 0) root = { kind: "sort", input: root, keys, carried: [], ...range };
  else if (range.offset > 0 || range.count !== undefined) root = { kind: "limit", input: root, carried: [], ...range };
  return { root, outputs: items.map(({ name, expr, spread }) => ({ name, expr, spread })) };
}

function distinctOver(statement: StatementContext, items: readonly Item[]): Grouping {
  const distinct = new Grouping(statement);
  for (const { expr } of items) distinct.addKey(expr);
  return distinct;
}

function bindRange(statement: StatementContext, { limit, offset }: Query): RowRange {
  const binder = constantBinder(statement, "LIMIT");
  const rowCount = (node: Expression): number => {
    const count = integerOf(binder.bind(node)) ?? -1n;
    if (count >= 0n) return Math.min(Number(count), Number.MAX_SAFE_INTEGER);
    throw placed(invalidQuery("LIMIT and OFFSET take a whole number, 0 or more"), statement.sql, node);
  };
  return { offset: offset ? rowCount(offset) : 0, count: limit && rowCount(limit) };
}
