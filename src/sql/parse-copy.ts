import type { Cursor } from "./cursor.js";
import { parseAtom } from "./parse-atom.js";
import { parseQueryInParentheses, selectAll } from "./parse-query.js";
import { parseProperties } from "./parse-table-parts.js";
import type { Copy, Query } from "./syntax.js";

/** What follows the word COPY. */
export function parseCopy(cursor: Cursor): Copy {
  const query = parseSource(cursor);
  if (cursor.sees("FROM")) cursor.unsupported("COPY … FROM");
  cursor.expect("TO");
  if (!seesPath(cursor)) cursor.expected("a quoted path");
  const target = parseAtom(cursor);
  if (cursor.sees("(") || cursor.sees("WITH")) cursor.expected("PROPERTIES");
  return { kind: "copy", query, target, properties: cursor.accept("PROPERTIES") ? parseProperties(cursor) : new Map() };
}

function seesPath(cursor: Cursor): boolean {
  return ["string", "parameter"].includes(cursor.peek().kind);
}

function parseSource(cursor: Cursor): Query {
  if (cursor.sees("(")) return parseQueryInParentheses(cursor);
  if (!seesPath(cursor)) cursor.expected("a query in parentheses or a quoted path");
  const path = parseAtom(cursor);
  return selectAll({ kind: "files", properties: new Map([["path", path]]), start: path.start, end: path.end });
}
