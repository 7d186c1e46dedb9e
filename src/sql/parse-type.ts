import * as types from "../core/types.js";
import type { Cursor } from "./cursor.js";

/** Pinot's decimals have no fixed scale. */
export const PINOT_DECIMAL = types.decimal(types.MAX_DECIMAL_DIGITS, 18);

const PLAIN_TYPES: ReadonlyMap<string, types.SqlType> = new Map(
  Object.entries({
    BOOLEAN: types.BOOLEAN,
    BOOL: types.BOOLEAN,
    TINYINT: types.TINYINT,
    SMALLINT: types.SMALLINT,
    INT: types.INT,
    INTEGER: types.INT,
    BIGINT: types.BIGINT,
    LONG: types.BIGINT,
    SIGNED: types.BIGINT,
    LARGEINT: types.LARGEINT,
    FLOAT: types.FLOAT,
    REAL: types.FLOAT,
    DOUBLE: types.DOUBLE,
    DATE: types.DATE,
    TIME: types.TIME,
    DATETIME: types.DATETIME,
    TIMESTAMP: types.DATETIME,
    VARCHAR: types.VARCHAR,
    CHAR: types.VARCHAR,
    STRING: types.VARCHAR,
    TEXT: types.VARCHAR,
    VARBINARY: types.VARBINARY,
    BINARY: types.VARBINARY,
    BYTES: types.VARBINARY,
    BIG_DECIMAL: PINOT_DECIMAL,
    JSON: types.JSON_TYPE,
    VARIANT: types.VARIANT,
  }),
);

const DEFAULT_DECIMAL_PRECISION = 10;

export function parseType(cursor: Cursor): types.SqlType {
  const { keyword } = cursor.peek();
  if (cursor.acceptAny("DECIMAL", "NUMERIC", "DECIMAL32", "DECIMAL64", "DECIMAL128")) return parseDecimal(cursor);
  if (keyword === "ARRAY" || keyword === "MAP" || keyword === "STRUCT") return parseNested(cursor);
  const type =
    PLAIN_TYPES.get(keyword) ??
    cursor.expected("a type such as BIGINT, DOUBLE, VARCHAR, DATETIME or ARRAY<INT>", [
      ...PLAIN_TYPES.keys(),
      "DECIMAL",
    ]);
  cursor.next();
  if (keyword === "DOUBLE") cursor.accept("PRECISION");
  if (!cursor.sees("(")) return type;
  // A length is accepted and ignored: text is never cut.
  const size = cursor.parenthesized(() => parseSize(cursor, 0, Number.MAX_SAFE_INTEGER));
  return type.kind === "DATETIME" && size > 6 ? types.DATETIME_NANOS : type;
}

/** `ARRAY<type>`, `MAP<key, value>` or `STRUCT<name type, …>`. */
function parseNested(cursor: Cursor): types.SqlType {
  const depth = cursor.enter();
  const { keyword } = cursor.next();
  cursor.expect("<");
  let type: types.SqlType;
  if (keyword === "STRUCT") {
    const names = new Set<string>();
    const parseField = (): types.Field => {
      if (names.has(cursor.peek().text)) cursor.fail("INVALID_QUERY", `Two fields are named ${cursor.peek().text}`);
      const name = cursor.anyName("a field name");
      names.add(name);
      cursor.accept(":");
      return { name, type: parseType(cursor) };
    };
    type = { kind: keyword, fields: cursor.commaSeparated(parseField) };
  } else {
    const first = parseType(cursor);
    if (keyword === "MAP") cursor.expect(",");
    type =
      keyword === "MAP" ? { kind: keyword, key: first, value: parseType(cursor) } : { kind: "ARRAY", element: first };
  }
  cursor.expect(">");
  cursor.leave(depth);
  return type;
}

function parseDecimal(cursor: Cursor): types.SqlType {
  if (!cursor.sees("(")) return cursor.isPinot ? PINOT_DECIMAL : types.decimal(DEFAULT_DECIMAL_PRECISION, 0);
  return cursor.parenthesized(() => {
    const precision = parseSize(cursor, 1, types.MAX_DECIMAL_DIGITS);
    return types.decimal(precision, cursor.accept(",") ? parseSize(cursor, 0, precision) : 0);
  });
}

function parseSize(cursor: Cursor, least: number, most: number): number {
  const { kind, text } = cursor.peek();
  const size = Number(text);
  if (kind !== "number" || !Number.isInteger(size) || size < least || size > most) {
    cursor.expected(`a whole number from ${least} to ${most}`);
  }
  cursor.next();
  return size;
}
