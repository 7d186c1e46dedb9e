// What the statements on tables share: names, paths and columns.

import type { Path, PathStep } from "../core/path.js";
import type { Cursor } from "./cursor.js";
import { parseAtom } from "./parse-atom.js";
import { parseExpression } from "./parse-expression.js";
import { parseType } from "./parse-type.js";
import type { Expression } from "./syntax.js";
import type { ColumnSyntax, OrderSyntax } from "./table-syntax.js";

/** What StarRocks lets follow a column's type, and would change the rows. */
const REFUSED_TRAITS = "DEFAULT AUTO_INCREMENT SUM MIN MAX REPLACE REPLACE_IF_NOT_NULL HLL_UNION BITMAP_UNION".split(
  " ",
);

export function parseTableName(cursor: Cursor, what = "a table"): string[] {
  const parts = [cursor.name(what)];
  while (cursor.accept(".")) parts.push(cursor.anyName("a name"));
  return parts;
}

/** `a.b[0]`. */
export function parseSteps(cursor: Cursor): Path {
  const steps: PathStep[] = [cursor.name("a column or a path")];
  for (;;) {
    if (cursor.accept(".")) steps.push(cursor.anyName("a name"));
    else if (cursor.accept("[")) {
      const { kind, text } = cursor.peek();
      if (kind !== "string" && !(kind === "number" && /^\d{1,9}$/.test(text))) cursor.expected("an index or a key");
      cursor.next();
      steps.push(kind === "string" ? text : Number(text));
      cursor.expect("]");
    } else return steps;
  }
}

/** What follows ORDER BY. */
export function parseSortOrder(cursor: Cursor): OrderSyntax[] {
  if (cursor.accept("(", ")")) return [];
  return cursor.list(() => {
    const steps = parseSteps(cursor);
    return { steps, descending: !cursor.accept("ASC") && cursor.accept("DESC") };
  });
}

export function parseComment(cursor: Cursor): string | undefined {
  if (!cursor.accept("COMMENT")) return undefined;
  cursor.accept("=");
  return cursor.text("a quoted comment");
}

/** `onKey` is told if it says PRIMARY KEY. */
export function parseColumn(cursor: Cursor, onKey?: (name: string) => void): ColumnSyntax {
  const name = cursor.name("a column");
  const isUntyped = onKey && (cursor.sees(",") || cursor.sees(")"));
  let column: ColumnSyntax = { name, type: isUntyped ? undefined : parseType(cursor), isNullable: true };
  for (;;) {
    if (cursor.accept("NOT", "NULL")) column = { ...column, isNullable: false };
    else if (cursor.sees("COMMENT")) column = { ...column, comment: parseComment(cursor) };
    else if (onKey && cursor.accept("PRIMARY", "KEY")) onKey(name);
    else if (cursor.accept("AS")) {
      column = { ...column, generatedFrom: parseStoredSql(cursor, () => parseExpression(cursor)) };
    } else if (!cursor.accept("NULL") && !cursor.accept("DEFAULT", "NULL")) break;
  }
  const { keyword } = cursor.peek();
  return REFUSED_TRAITS.includes(keyword) ? cursor.unsupported(`A column with ${keyword}`) : column;
}

/** The text of what `parse` takes, which is to be kept and parsed again. */
export function parseStoredSql(cursor: Cursor, parse: () => unknown): string {
  const { start } = cursor.peek();
  const tokens = [];
  for (let ahead = 0; cursor.peek(ahead).kind !== "end" && cursor.peek(ahead).keyword !== ";"; ahead++) {
    tokens.push(cursor.peek(ahead));
  }
  parse();
  const { end } = cursor.spanFrom(start);
  if (tokens.some((token) => token.kind === "parameter" && token.start < end)) {
    cursor.fail("INVALID_QUERY", "SQL that is stored cannot have parameters", "Write the values in their place.");
  }
  return cursor.sql.slice(start, end);
}

/** `("key" = value, …)`. */
export function parseProperties(cursor: Cursor): Map<string, Expression> {
  const parseProperty = (): [string, Expression] => {
    const key = cursor.nameOrText("a property name");
    cursor.expect("=");
    return [key, parseAtom(cursor)];
  };
  return new Map(cursor.list(parseProperty));
}

export function parseColumnNames(cursor: Cursor): string[] | undefined {
  if (!cursor.sees("(")) return undefined;
  return cursor.list(() => cursor.name("a column name"));
}
