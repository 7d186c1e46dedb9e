import type { Cursor } from "./cursor.js";
import { parseAtom } from "./parse-atom.js";
import { parseExpression } from "./parse-expression.js";
import { parseByClause, parseOrderBy } from "./parse-query.js";
import type { FrameBound, NamedWindow, WindowSyntax } from "./syntax.js";

const CLAUSES = ["PARTITION", "ROWS", "RANGE", "GROUPS"];

export function parseNamedWindows(cursor: Cursor): NamedWindow[] | undefined {
  if (!cursor.accept("WINDOW")) return undefined;
  const names = new Set<string>();
  return cursor.commaSeparated(() => {
    if (names.has(cursor.peek().text.toLowerCase())) cursor.fail("INVALID_QUERY", "Two windows have this name");
    const name = cursor.name("a name for the window");
    names.add(name.toLowerCase());
    cursor.expect("AS");
    return { name, ...parseWindow(cursor) };
  });
}

/** What follows OVER. */
export function parseWindow(cursor: Cursor): WindowSyntax {
  const parseBase = (): string => cursor.name("a window");
  if (!cursor.sees("(")) return { base: parseBase(), partitionBy: [], orderBy: [] };
  return cursor.parenthesized(() => {
    const base = cursor.seesName() && !CLAUSES.includes(cursor.peek().keyword) ? parseBase() : undefined;
    const partitionBy = parseByClause(cursor, "PARTITION", () => parseExpression(cursor));
    const orderBy = parseOrderBy(cursor);
    if (cursor.sees("GROUPS")) cursor.unsupported("A frame of GROUPS");
    const countsRows = cursor.accept("ROWS");
    if (!countsRows && !cursor.accept("RANGE")) return { base, partitionBy, orderBy };
    const hasEnd = cursor.accept("BETWEEN");
    const start = parseBound(cursor, "PRECEDING");
    if (hasEnd) cursor.expect("AND");
    const end: FrameBound = hasEnd ? parseBound(cursor, "FOLLOWING") : "current";
    if (cursor.sees("EXCLUDE")) cursor.unsupported("EXCLUDE");
    return { base, partitionBy, orderBy, frame: { countsRows, start, end } };
  });
}

function parseBound(cursor: Cursor, outward: string): FrameBound {
  if (cursor.accept("CURRENT", "ROW")) return "current";
  if (cursor.accept("UNBOUNDED")) {
    cursor.expect(outward);
    return "unbounded";
  }
  const offset = parseAtom(cursor);
  const follows = cursor.accept("FOLLOWING");
  if (!follows) cursor.expect("PRECEDING");
  return { offset, follows };
}
