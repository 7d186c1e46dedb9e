// Settles what `a.b.c` means: which parts are a table, a column, an alias, a lambda's parameter or keys.

import type { VarietalError } from "../core/errors.js";
import type { Expr } from "../expr/expression.js";
import type { Table } from "../segment/segment.js";
import { member } from "./bind-access.js";
import type { Clause, ExpressionContext } from "./clause.js";
import { findNamed, isDocument, type NamedExpr, type Scope, unknownName } from "./scope.js";

export function resolveName(statement: ExpressionContext, clause: Clause, [first, ...rest]: readonly string[]): Expr {
  const { scope: own, aliases = {}, lambdaParameters = [] } = clause;
  const [parameter] = lambdaParameters.flatMap((each) => findNamed(each, first) ?? []);
  if (parameter) return rest.reduce(member, parameter.expr);

  const keyIn = (scope: Scope, key: string): Expr | undefined => {
    const value = documentKey(statement, scope, key);
    if (value) own.usedKeys.add(key);
    return value;
  };
  const scopes: Scope[] = [];
  for (let scope: Scope | undefined = own; scope; scope = scope.outer) scopes.push(scope);
  for (const scope of rest.length > 0 ? scopes : []) {
    const table = scope.qualifiedBy(first);
    const [name, ...keys] = rest;
    const isColumn = scope.column(first) !== undefined;
    const found = table && (table.column(name)?.expr ?? (isColumn ? undefined : keyIn(table, name)));
    if (found) return keys.reduce(member, found);
    if (isColumn) break;
    if (table) throw unknownIn(statement, table, name);
  }

  let found = aliases.first?.(first) ?? own.column(first)?.expr ?? aliases.second?.(first);
  // Between two documents a bare name is no key, and in a computed one a key cannot be looked for. There an alias gives
  // way only to a key that the query has used.
  const documents = own.columns.filter(isDocument);
  if (documents.length > 1 || (documents.length > 0 && !tableOf(statement, documents[0]) && !own.usedKeys.has(first)))
    found ??= aliases.last?.(first);
  found ??= keyIn(own, first) ?? aliases.last?.(first);
  for (const scope of scopes.slice(1)) found ??= scope.column(first)?.expr ?? keyIn(scope, first);
  if (!found) throw unknownIn(statement, own, first);
  return rest.reduce(member, found);
}

function tableOf({ scanned }: ExpressionContext, { expr }: NamedExpr): Table | undefined {
  return expr.kind === "column" ? scanned.get(expr.id)?.table : undefined;
}

/** A top-level key of `_doc`, unless it is known that no record has it. */
function documentKey(statement: ExpressionContext, scope: Scope, key: string): Expr | undefined {
  const document = scope.document(key);
  if (!document) return undefined;
  const table = tableOf(statement, document);
  if (table && statement.keys.alternativesTo(table, key)) return undefined;
  if (table) statement.keys.assume(table, key);
  return member(document.expr, key);
}

function unknownIn(statement: ExpressionContext, scope: Scope, name: string): VarietalError {
  const document = scope.document(name);
  const table = document && tableOf(statement, document);
  const keys = (table && statement.keys.alternativesTo(table, name)) ?? [];
  const columns = scope.columns.filter((column) => column !== document).map((column) => column.name);
  return unknownName(name, [...columns, ...keys], document !== undefined);
}
