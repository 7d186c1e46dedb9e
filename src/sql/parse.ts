import { Cursor } from "./cursor.js";
import type { Dialect } from "./lexer.js";
import { parseCatalogStatement } from "./parse-catalog.js";
import { parseCopy } from "./parse-copy.js";
import { parseExpression } from "./parse-expression.js";
import { parseTable } from "./parse-from.js";
import { parseIndexStatement } from "./parse-index.js";
import { parseQuery, seesQuery, selectAll } from "./parse-query.js";
import { parseTableStatement } from "./parse-table.js";
import type { Expression, Script, Statement } from "./syntax.js";

const STATEMENT_WORDS =
  "SELECT WITH DESC DESCRIBE EXPLAIN COPY INSERT CREATE DROP SHOW USE ALTER DELETE OPTIMIZE TRUNCATE".split(" ");
const UNSUPPORTED_STATEMENTS = new Set("ALTER BEGIN CREATE DELETE DROP MERGE SET UPDATE".split(" "));

/** Parses one statement, or several with semicolons between them. */
export function parseScript(sql: string, dialect?: Dialect): Script {
  const cursor = new Cursor(sql, dialect);
  const options = new Map<string, string>();
  const statements: Statement[] = [];
  do {
    if (cursor.accept(";")) continue;
    if (cursor.isPinot && cursor.peek(2).keyword === "=" && cursor.accept("SET")) parseOption(cursor, options);
    else statements.push(parseStatement(cursor));
    while (cursor.isPinot && cursor.accept("OPTION")) cursor.list(() => parseOption(cursor, options));
    if (cursor.peek().kind !== "end" && !cursor.accept(";")) cursor.expected("the end of the statement");
  } while (cursor.peek().kind !== "end");
  if (statements.length === 0) cursor.expected("a statement");
  return { statements, positionalCount: cursor.positionalCount, options };
}

export function parseExpressionText(sql: string, dialect: Dialect): Expression {
  const cursor = new Cursor(sql, dialect);
  const expression = parseExpression(cursor);
  return cursor.peek().kind === "end" ? expression : cursor.expected("the end of the expression");
}

/** One of Pinot's query options: `key = value`. */
function parseOption(cursor: Cursor, options: Map<string, string>): void {
  const key = cursor.nameOrText("the name of an option");
  cursor.expect("=");
  const sign = cursor.accept("-") ? "-" : "";
  if (["symbol", "parameter", "end"].includes(cursor.peek().kind)) cursor.expected("a value");
  options.set(key.toLowerCase(), sign + cursor.next().text);
}

function parseStatement(cursor: Cursor): Statement {
  if (seesQuery(cursor)) return parseQuery(cursor);
  if (cursor.accept("EXPLAIN", "PLAN", "FOR") || cursor.accept("EXPLAIN")) {
    const level = cursor.acceptAny("ANALYZE", "LOGICAL", "VERBOSE", "COSTS");
    return { kind: "explain", analyze: level === "ANALYZE", query: parseQuery(cursor) };
  }
  if (cursor.acceptAny("DESC", "DESCRIBE") || cursor.accept("SHOW", "COLUMNS", "FROM")) {
    const ofTable = !seesQuery(cursor);
    return { kind: "describe", ofTable, query: ofTable ? selectAll(parseTable(cursor)) : parseQuery(cursor) };
  }
  if (cursor.accept("COPY")) return parseCopy(cursor);
  const statement = parseIndexStatement(cursor) ?? parseTableStatement(cursor) ?? parseCatalogStatement(cursor);
  if (statement) return statement;
  const { keyword } = cursor.peek();
  return UNSUPPORTED_STATEMENTS.has(keyword)
    ? cursor.unsupported(keyword)
    : cursor.expected("a statement", STATEMENT_WORDS);
}
