import { type Cursor, QUERY_STARTS } from "./cursor.js";
import { parseExpression, parseExpressionList } from "./parse-expression.js";
import { parseFrom } from "./parse-from.js";
import { parseGroupBy } from "./parse-grouping.js";
import { parseColumnNames } from "./parse-table-parts.js";
import { parseNamedWindows } from "./parse-window.js";
import type {
  CommonTable,
  Expression,
  OrderItem,
  Query,
  Select,
  SelectItem,
  SetOperator,
  TableReference,
} from "./syntax.js";

/** They are not reserved, but may follow where an alias can. */
const NO_ALIASES = ["OFFSET", "SEMI", "ANTI", "ASOF", "WINDOW"];

export function seesQuery(cursor: Cursor): boolean {
  return QUERY_STARTS.includes(cursor.peek().keyword) || cursor.sees("(");
}

/** `SELECT * FROM table`. */
export function selectAll(from: TableReference): Query {
  const items: SelectItem[] = [{ kind: "star", start: from.start, end: from.end }];
  const body: Select = { kind: "select", distinct: false, items, from, groupBy: [] };
  return { kind: "query", commonTables: [], body, orderBy: [], subqueries: [] };
}

export function parseQuery(cursor: Cursor): Query {
  const depth = cursor.enter();
  if (cursor.sees("WITH", "RECURSIVE")) cursor.unsupported("WITH RECURSIVE");
  const commonTables = cursor.accept("WITH") ? cursor.commaSeparated(() => parseCommonTable(cursor)) : [];
  const query = parseSetOperations(cursor, false);
  const subqueries = [...query.subqueries];
  const ending = cursor.gathering(subqueries, () => parseOrderAndLimit(cursor));
  cursor.leave(depth);
  return { ...query, ...ending, commonTables, subqueries };
}

export function parseQueryInParentheses(cursor: Cursor): Query {
  cursor.expect("(");
  const query = parseQuery(cursor);
  cursor.expect(")");
  return query;
}

function parseOrderAndLimit(cursor: Cursor): Pick<Query, "orderBy" | "limit" | "offset"> {
  const orderBy = parseOrderBy(cursor);
  const limit = parseClause(cursor, "LIMIT");
  if (limit && cursor.accept(",")) return { orderBy, offset: limit, limit: parseExpression(cursor) };
  return { orderBy, limit, offset: parseClause(cursor, "OFFSET") };
}

function parseClause(cursor: Cursor, keyword: string): Expression | undefined {
  return cursor.accept(keyword) ? parseExpression(cursor) : undefined;
}

/** INTERSECT binds more tightly than UNION and EXCEPT. A run of one operator is one node. */
function parseSetOperations(cursor: Cursor, isIntersection: boolean): Query {
  const { start } = cursor.peek();
  const parsePart = (): Query => (isIntersection ? parseOperand(cursor) : parseSetOperations(cursor, true));
  let parts = [parsePart()];
  let operator: SetOperator | undefined;
  const joined = (): Query =>
    operator ? selectAll({ kind: "set", operator, parts, ...cursor.spanFrom(start) }) : parts[0];
  for (;;) {
    const written = isIntersection ? cursor.acceptAny("INTERSECT") : cursor.acceptAny("UNION", "EXCEPT", "MINUS");
    if (!written) return joined();
    const word = written === "MINUS" ? "EXCEPT" : written;
    if (word !== "UNION" && cursor.sees("ALL")) cursor.unsupported(`${word} ALL`);
    const next = cursor.accept("ALL") ? "UNION ALL" : word;
    if (next === word) cursor.accept("DISTINCT");
    if (next !== operator) {
      cursor.enter();
      parts = [joined()];
    }
    operator = next;
    parts.push(parsePart());
  }
}

function parseOperand(cursor: Cursor): Query {
  const { start } = cursor.peek();
  if (cursor.sees("(")) {
    const query = parseQueryInParentheses(cursor);
    return selectAll({ kind: "subquery", query, ...cursor.spanFrom(start) });
  }
  const subqueries: Cursor["subqueries"] = [];
  // Not through `cursor.gathering`, which would take more of the stack at every level.
  const outer = cursor.subqueries;
  cursor.subqueries = subqueries;
  const rows = cursor.accept("VALUES") ? cursor.commaSeparated(() => parseExpressionList(cursor)) : undefined;
  const body = rows ? selectAll({ kind: "values", rows, ...cursor.spanFrom(start) }).body : parseSelect(cursor);
  cursor.subqueries = outer;
  return { kind: "query", commonTables: [], body, orderBy: [], subqueries };
}

export function parseByClause<T>(cursor: Cursor, keyword: string, parseItem: () => T): T[] {
  if (!cursor.accept(keyword)) return [];
  cursor.expect("BY");
  return cursor.commaSeparated(parseItem);
}

function parseCommonTable(cursor: Cursor): CommonTable {
  const alias = { name: cursor.name("a name for the query"), columns: parseColumnNames(cursor) };
  cursor.expect("AS");
  return { ...alias, query: parseQueryInParentheses(cursor) };
}

function parseSelect(cursor: Cursor): Select {
  cursor.expect("SELECT");
  const distinct = cursor.accept("DISTINCT");
  if (!distinct) cursor.accept("ALL");
  const items = cursor.commaSeparated(() => parseSelectItem(cursor));
  const from = cursor.accept("FROM") ? parseFrom(cursor) : undefined;
  const where = parseClause(cursor, "WHERE");
  const grouping = parseGroupBy(cursor);
  const having = parseClause(cursor, "HAVING");
  const windows = parseNamedWindows(cursor);
  const qualify = parseClause(cursor, "QUALIFY");
  return {
    kind: "select",
    distinct,
    items,
    from,
    where,
    ...grouping,
    having,
    qualify,
    windows: windows ?? parseNamedWindows(cursor),
  };
}

function parseSelectItem(cursor: Cursor): SelectItem {
  const { start } = cursor.peek();
  const isQualified = cursor.seesName() && cursor.peek(1).keyword === "." && cursor.peek(2).keyword === "*";
  const qualifier = isQualified ? cursor.next().text : undefined;
  if (!(isQualified ? cursor.accept(".", "*") : cursor.accept("*")))
    return { kind: "expression", expression: parseExpression(cursor), alias: parseAliasName(cursor) };
  const excludes =
    cursor.peek(1).keyword === "(" && !cursor.seesParenthesizedQuery(1) && cursor.acceptAny("EXCLUDE", "EXCEPT");
  return {
    kind: "star",
    qualifier,
    excluded: excludes ? parseColumnNames(cursor) : undefined,
    ...cursor.spanFrom(start),
  };
}

export function parseAliasName(cursor: Cursor): string | undefined {
  if (cursor.accept("AS")) {
    const { kind, keyword } = cursor.peek();
    const isName = (kind === "word" && keyword !== "FROM") || kind === "quotedName" || kind === "string";
    return isName ? cursor.next().text : cursor.expected("an alias");
  }
  const isOperator = cursor.sees("MINUS") && ["SELECT", "(", "DISTINCT"].includes(cursor.peek(1).keyword);
  return cursor.seesName() && !isOperator && !NO_ALIASES.includes(cursor.peek().keyword)
    ? cursor.next().text
    : undefined;
}

export function parseOrderBy(cursor: Cursor): OrderItem[] {
  return parseByClause(cursor, "ORDER", () => parseOrderItem(cursor));
}

export function parseOrderItem(cursor: Cursor): OrderItem {
  const expression = parseExpression(cursor);
  const descending = cursor.accept("DESC");
  if (!descending) cursor.accept("ASC");
  // NULL is the lowest value, as in StarRocks, and as the default that Pinot stores for a missing number is.
  const nullsFirst = cursor.accept("NULLS", "FIRST") || (!cursor.accept("NULLS", "LAST") && !descending);
  return { expression, descending, nullsFirst };
}
