// The statements that define and change the database's own tables, views and databases.

import type { Cursor } from "./cursor.js";
import { parseExpression } from "./parse-expression.js";
import { type IndexSyntax, parseIndex } from "./parse-index.js";
import { parseInsert } from "./parse-insert.js";
import { parseQuery } from "./parse-query.js";
import {
  parseColumn,
  parseColumnNames,
  parseComment,
  parseProperties,
  parseSortOrder,
  parseSteps,
  parseStoredSql,
  parseTableName,
} from "./parse-table-parts.js";
import { parseType } from "./parse-type.js";
import type { AlterAction, ColumnSyntax, CreateTable, TableStatement } from "./table-syntax.js";

const ACTION_WORDS = ["ADD", "DROP", "RENAME", "SET", "COMMENT", "ORDER", "SHRED", "UNSHRED"];
/** What can follow the clauses that place a table's data in a cluster. */
const CLAUSE_WORDS = ["DISTRIBUTED", "ORDER", "PROPERTIES", "COMMENT", "PRIMARY", "ROLLUP", "AS", ";"];

/** Undefined, with nothing taken, if some other statement comes next. */
export function parseTableStatement(cursor: Cursor): TableStatement | undefined {
  const ifExists = (): boolean => cursor.accept("IF", "EXISTS");
  const name = (what?: string): string[] => parseTableName(cursor, what);
  const acceptDatabase = (verb: string): boolean => cursor.accept(verb, "DATABASE") || cursor.accept(verb, "SCHEMA");
  const forced = (statement: TableStatement): TableStatement => {
    cursor.acceptAny("FORCE", "CASCADE");
    return statement;
  };
  if (cursor.accept("INSERT")) return parseInsert(cursor);
  if (cursor.accept("CREATE", "TABLE")) return parseCreateTable(cursor);
  if (cursor.accept("CREATE", "VIEW")) return parseCreateView(cursor, false);
  if (cursor.accept("CREATE", "OR", "REPLACE", "VIEW")) return parseCreateView(cursor, true);
  if (cursor.accept("CREATE", "OR", "REPLACE", "TABLE")) cursor.unsupported("CREATE OR REPLACE TABLE");
  if (acceptDatabase("CREATE")) {
    return { kind: "createDatabase", ifNotExists: cursor.accept("IF", "NOT", "EXISTS"), parts: name("a database") };
  }
  if (acceptDatabase("DROP")) return forced({ kind: "dropDatabase", ifExists: ifExists(), parts: name("a database") });
  if (cursor.accept("DROP", "TABLE")) return forced({ kind: "dropTable", ifExists: ifExists(), parts: name() });
  if (cursor.accept("DROP", "VIEW")) return { kind: "dropView", ifExists: ifExists(), parts: name("a view") };
  if (cursor.accept("TRUNCATE", "TABLE") || cursor.accept("TRUNCATE")) return { kind: "delete", parts: name() };
  if (cursor.accept("OPTIMIZE", "TABLE") || cursor.accept("OPTIMIZE")) return { kind: "optimize", parts: name() };
  if (cursor.accept("DELETE", "FROM")) return parseDelete(cursor);
  if (cursor.accept("SHOW", "CREATE", "TABLE") || cursor.accept("SHOW", "CREATE", "VIEW")) {
    return { kind: "showCreate", parts: name() };
  }
  if (!cursor.accept("ALTER", "TABLE")) return undefined;
  return { kind: "alterTable", parts: name(), actions: cursor.commaSeparated(() => parseActions(cursor)).flat() };
}

function parseCreateTable(cursor: Cursor): CreateTable {
  const ifNotExists = cursor.accept("IF", "NOT", "EXISTS");
  const parts = parseTableName(cursor, "a name for the table");
  const columns: ColumnSyntax[] = [];
  const indexes: IndexSyntax[] = [];
  const primaryKey: string[] = [];
  const setKey = (...names: string[]): void => {
    if (primaryKey.length > 0) cursor.fail("INVALID_QUERY", "A table has one primary key");
    primaryKey.push(...names);
  };
  const acceptKey = (kind: string): boolean => {
    if (!cursor.accept(kind, "KEY")) return false;
    setKey(...cursor.list(() => cursor.name("a column")));
    return true;
  };
  if (cursor.sees("LIKE")) cursor.unsupported("CREATE TABLE … LIKE");
  if (cursor.sees("(")) {
    cursor.list(() => {
      if (cursor.sees("INDEX") && cursor.peek(2).keyword === "(" && cursor.peek(3).kind !== "number") {
        cursor.next();
        indexes.push(parseIndex(cursor, cursor.name("a name for the index")));
      } else if (!acceptKey("PRIMARY")) columns.push(parseColumn(cursor, setKey));
    });
  }
  let table: CreateTable = {
    kind: "createTable",
    parts,
    ifNotExists,
    columns,
    indexes,
    primaryKey,
    orderBy: [],
    properties: new Map(),
  };
  for (;;) {
    if (cursor.sees("AGGREGATE", "KEY")) cursor.unsupported("AGGREGATE KEY");
    else if (cursor.sees("COMMENT")) table = { ...table, comment: parseComment(cursor) };
    else if (cursor.accept("ORDER", "BY")) table = { ...table, orderBy: parseSortOrder(cursor) };
    else if (cursor.accept("PROPERTIES")) table = { ...table, properties: parseProperties(cursor) };
    else if (cursor.accept("DUPLICATE", "KEY")) parseColumnNames(cursor);
    else if (cursor.accept("PARTITION", "BY") || cursor.accept("DISTRIBUTED", "BY")) skipClause(cursor);
    else if (cursor.accept("ENGINE")) {
      cursor.accept("=");
      if (!cursor.accept("OLAP")) cursor.unsupported(`ENGINE = ${cursor.peek().text}`);
    } else if (!acceptKey("PRIMARY") && !acceptKey("UNIQUE")) break;
  }
  if (cursor.accept("AS")) return { ...table, asSelect: parseQuery(cursor) };
  const untyped = columns.find(({ type }) => !type);
  return untyped ? cursor.fail("SYNTAX_ERROR", `The column ${untyped.name} needs a type`) : table;
}

/** Where rows are placed does not change them. */
function skipClause(cursor: Cursor): void {
  for (let depth = 0; depth > 0 || (cursor.peek().kind !== "end" && !CLAUSE_WORDS.includes(cursor.peek().keyword)); ) {
    const { kind, keyword } = cursor.peek();
    if (kind === "end" || (keyword === ";" && depth > 0)) cursor.expected(")");
    if (depth === 0 && ["SELECT", "KEY"].includes(keyword)) cursor.expected("the next clause of the table");
    // A partition's range may be half open: [("a"), ("b")).
    depth += Number(keyword === "(" || keyword === "[") - Number(keyword === ")" || keyword === "]");
    cursor.next();
  }
}

function parseActions(cursor: Cursor): AlterAction | AlterAction[] {
  if (cursor.accept("ADD")) {
    cursor.accept("COLUMN");
    if (cursor.sees("(")) return cursor.list(() => ({ kind: "addColumn", column: parseColumn(cursor), first: false }));
    const column = parseColumn(cursor);
    const after = cursor.accept("AFTER") ? cursor.name("a column") : undefined;
    return { kind: "addColumn", column, after, first: after === undefined && cursor.accept("FIRST") };
  }
  if (cursor.accept("DROP", "COLUMN") || cursor.accept("DROP"))
    return { kind: "dropColumn", name: cursor.name("a column") };
  if (cursor.accept("RENAME", "COLUMN")) {
    const name = cursor.name("a column");
    cursor.accept("TO");
    return { kind: "renameColumn", name, to: cursor.name("a new name") };
  }
  if (cursor.sees("RENAME")) cursor.unsupported("Renaming a table");
  if (cursor.sees("MODIFY") || cursor.sees("ALTER")) cursor.unsupported("Changing the type of a column");
  if (cursor.accept("SET", "PROPERTIES") || cursor.accept("SET"))
    return { kind: "set", properties: parseProperties(cursor) };
  if (cursor.accept("ORDER", "BY")) return { kind: "orderBy", orderBy: parseSortOrder(cursor) };
  const comment = parseComment(cursor);
  if (comment !== undefined) return { kind: "comment", comment };
  const kind = cursor.accept("SHRED") ? "shred" : cursor.accept("UNSHRED") ? "unshred" : undefined;
  if (!kind) return cursor.expected(ACTION_WORDS.join(", "), ACTION_WORDS);
  const paths = cursor.list(() => ({
    steps: parseSteps(cursor),
    type: cursor.sees(",") || cursor.sees(")") ? undefined : parseType(cursor),
  }));
  return { kind, paths };
}

function parseCreateView(cursor: Cursor, replaces: boolean): TableStatement {
  const whenTaken = replaces ? "replace" : cursor.accept("IF", "NOT", "EXISTS") ? "keep" : "fail";
  const parts = parseTableName(cursor, "a name for the view");
  const [columns, comment] = [parseColumnNames(cursor), parseComment(cursor)];
  cursor.expect("AS");
  const sql = parseStoredSql(cursor, () => parseQuery(cursor));
  return { kind: "createView", parts, whenTaken, columns, comment, sql, dialect: cursor.isPinot ? "pinot" : undefined };
}

function parseDelete(cursor: Cursor): TableStatement {
  const parts = parseTableName(cursor);
  // A bare alias would let a misspelt WHERE pass, and delete every row.
  const isAliased = cursor.accept("AS") || (cursor.seesName() && cursor.peek(1).keyword === "WHERE");
  const alias = isAliased ? cursor.name("an alias") : undefined;
  if (cursor.sees("USING")) cursor.unsupported("DELETE … USING");
  const subqueries: Cursor["subqueries"] = [];
  const where = cursor.accept("WHERE") ? cursor.gathering(subqueries, () => parseExpression(cursor)) : undefined;
  return { kind: "delete", parts, alias, where, subqueries };
}
