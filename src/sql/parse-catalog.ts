// The statements that define, choose and list catalogs.

import { VarietalError } from "../core/errors.js";
import type { Cursor } from "./cursor.js";
import { parseTable } from "./parse-from.js";
import { selectAll } from "./parse-query.js";
import { parseProperties } from "./parse-table-parts.js";
import type { Statement } from "./syntax.js";

const SHOWN = ["CATALOGS", "DATABASES", "TABLES", "CREATE", "SEGMENTS", "PATHS", "SHREDDING"];
const SHOWN_OF_TABLE = [
  ["SEGMENTS", "showSegments"],
  ["PATHS", "showPaths"],
  ["SHREDDING", "showShredding"],
] as const;
/** Such SQL is kept out of messages and of the shell's history. */
export const MAY_HOLD_SECRETS = /\bPROPERTIES\s*\(|\bCREATE\s+(EXTERNAL|CATALOG)\b|\bhttps?:\/\/[^\s'"?@]{0,2000}[?@]/i;

/** Undefined, with nothing taken, if some other statement comes next. */
export function parseCatalogStatement(cursor: Cursor): Statement | undefined {
  if (cursor.accept("CREATE", "EXTERNAL", "CATALOG") || cursor.accept("CREATE", "CATALOG")) {
    const ifNotExists = cursor.accept("IF", "NOT", "EXISTS");
    const name = cursor.nameOrText("a name for the catalog");
    const comment = cursor.accept("COMMENT") ? cursor.text("a quoted comment") : undefined;
    cursor.expect("PROPERTIES");
    return { kind: "createCatalog", name, ifNotExists, comment, properties: parseProperties(cursor) };
  }
  if (cursor.accept("DROP", "CATALOG")) {
    return { kind: "dropCatalog", ifExists: cursor.accept("IF", "EXISTS"), name: cursor.nameOrText("a catalog") };
  }
  if (cursor.accept("SET", "CATALOG")) return { kind: "setCatalog", name: cursor.nameOrText("a catalog") };
  if (cursor.accept("USE")) return { kind: "use", parts: parseDatabase(cursor) };
  return cursor.accept("SHOW") ? parseShow(cursor) : undefined;
}

function parseShow(cursor: Cursor): Statement {
  const acceptFrom = () => cursor.acceptAny("FROM", "IN");
  const parseLike = (): string | undefined => (cursor.accept("LIKE") ? cursor.text("a quoted pattern") : undefined);
  if (cursor.accept("CATALOGS")) return { kind: "showCatalogs", like: parseLike() };
  if (cursor.acceptAny("DATABASES", "SCHEMAS")) {
    return {
      kind: "showDatabases",
      catalog: acceptFrom() ? cursor.nameOrText("a catalog") : undefined,
      like: parseLike(),
    };
  }
  if (cursor.accept("TABLES")) {
    return { kind: "showTables", parts: acceptFrom() ? parseDatabase(cursor) : [], like: parseLike() };
  }
  if (cursor.accept("CREATE")) {
    if (!cursor.accept("CATALOG")) cursor.unsupported("SHOW CREATE of anything but a TABLE, a VIEW or a CATALOG");
    return { kind: "showCreateCatalog", name: cursor.nameOrText("a catalog") };
  }
  const kind = SHOWN_OF_TABLE.find(([word]) => cursor.accept(word))?.[1];
  if (!kind) return cursor.expected("CATALOGS, DATABASES, TABLES, CREATE, SEGMENTS, PATHS or SHREDDING", SHOWN);
  cursor.expect("FROM");
  if (cursor.sees("(")) cursor.expected("a table or a quoted path");
  return { kind, query: selectAll(parseTable(cursor)) };
}

function parseDatabase(cursor: Cursor): string[] {
  const first = cursor.name("a database");
  return cursor.accept(".") ? [first, cursor.name("a database")] : [first];
}

/** SQL that may hold secrets is never quoted, even where it is misspelt: a catalog's definition, or a signed URL. */
export function withoutQuotedSql(error: VarietalError, sql: string): VarietalError {
  if (error.position === undefined || !MAY_HOLD_SECRETS.test(sql)) return error;
  const reason = error.code === "SYNTAX_ERROR" ? error.reason.replace(/ but found .*/s, "") : error.reason;
  return new VarietalError(error.code, reason, { ...error.details, excerpt: undefined });
}
