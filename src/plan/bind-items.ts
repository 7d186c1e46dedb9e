// Binds a select list, and finds its items by name and by position.

import { VarietalError } from "../core/errors.js";
import type { Expr } from "../expr/expression.js";
import { textLiteral } from "../expr/literals.js";
import { invalidQuery } from "../functions/definition.js";
import { placed, type Span } from "../sql/place.js";
import type { Expression, SelectItem } from "../sql/syntax.js";
import { ExpressionBinder } from "./bind-expression.js";
import type { Clause } from "./clause.js";
import { defaultName, type NameChoice, uniqueNames } from "./output-names.js";
import type { Output } from "./plan.js";
import { resolveName } from "./resolve-name.js";
import { findNamed, isDocument, Scope, type ScopeColumn } from "./scope.js";
import type { StatementContext } from "./statement-context.js";

/** An expression, with where it was written. */
export interface Placed {
  readonly expr: Expr;
  readonly span: Span;
}

export interface Item extends Output, Placed {
  readonly isAliased: boolean;
}

export function isBareName(node: Expression): boolean {
  return node.kind === "name" && node.parts.length === 1;
}

/** Keys keep their case, so beside a `_doc` an alias must too, or `Status` would take the place of `status`. */
export function findAlias(items: readonly Item[], name: string, scope: Scope): Expr | undefined {
  const item = findNamed(items, name);
  return item && (item.name === name || item.isAliased || !scope.columns.some(isDocument)) ? item.expr : undefined;
}

export function itemAt(items: readonly Item[], position: number): Expr {
  if (position >= 1 && position <= items.length) return items[position - 1].expr;
  throw invalidQuery(`The select list has no column ${position}`);
}

/** An item may use the aliases before it, where their names are no column's or key's. */
export function bindItems(statement: StatementContext, written: readonly SelectItem[], clause: Clause): Item[] {
  const items: (Item & NameChoice)[] = [];
  const aliased: Item[] = [];
  const last = (name: string): Expr | undefined => findAlias(aliased, name, clause.scope);
  const [plain, withAliases] = [clause, { ...clause, aliases: { last } }].map(
    (each) => new ExpressionBinder(statement, each),
  );
  for (const item of written) {
    if (item.kind === "star") {
      for (const column of starColumns(plain, item)) {
        const { name, qualifier } = column;
        const fullPath = qualifier && `${qualifier}.${name}`;
        items.push({ name, fullPath, expr: column.expr, span: item, spread: isDocument(column), isAliased: false });
      }
      continue;
    }
    const { expression: span, alias } = item;
    const choice = alias === undefined ? defaultName(span, statement) : { name: alias };
    // `a AS b, b AS a` swaps two keys, even where it cannot be known that `b` is one.
    const expr = (isBareName(span) ? plain : withAliases).bind(span);
    const bound = { ...choice, expr, span, spread: false, isAliased: alias !== undefined };
    items.push(bound);
    if (bound.isAliased) aliased.push(bound);
  }
  const names = uniqueNames(items);
  return items.map((item, index) => ({ ...item, name: names[index] }));
}

const WITHOUT_KEYS = "coalesce(CAST(map_filter((k, v) -> NOT array_contains(keys, k), record) AS VARIANT), record)";

function starColumns(binder: ExpressionBinder, star: SelectItem & { kind: "star" }): readonly ScopeColumn[] {
  const { statement, clause } = binder;
  const { qualifier, excluded = [] } = star;
  try {
    const scope = qualifier === undefined ? clause.scope : clause.scope.qualifiedBy(qualifier);
    if (!scope) throw new VarietalError("UNKNOWN_TABLE", `There is no table ${qualifier}`);
    const dropped = excluded.map((name) => scope.column(name));
    const keys = excluded.filter((_, index) => !dropped[index]);
    // This fails for a name that is no key either.
    for (const key of keys) resolveName(statement, { ...clause, scope: new Scope(scope.columns) }, [key]);
    const columns = scope.visible.filter((column) => !dropped.includes(column));
    if (columns.length === 0) throw invalidQuery("There are no columns for * to select");
    if (keys.length === 0) return columns;
    const list = binder.apply(
      "array",
      keys.map((key) => textLiteral(key)),
    );
    return columns.map((column) =>
      isDocument(column)
        ? { ...column, expr: binder.context().expand(WITHOUT_KEYS, { keys: list, record: column.expr }) }
        : column,
    );
  } catch (error) {
    throw placed(error, statement.sql, star);
  }
}
