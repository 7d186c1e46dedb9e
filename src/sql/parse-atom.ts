// The expressions that no operator makes: literals, names, CASE, CAST, INTERVAL and subqueries.

import type { Cursor } from "./cursor.js";
import { call, node } from "./nodes.js";
import { parseCall } from "./parse-call.js";
import { Binding, parseExpression, parseExpressionList } from "./parse-expression.js";
import { parseLookup } from "./parse-lookup.js";
import { parseContainer } from "./parse-nested.js";
import { parseQueryInParentheses } from "./parse-query.js";
import { parseType } from "./parse-type.js";
import { parseWordedCall } from "./parse-worded-call.js";
import type { Branch, Expression, ExpressionBody, Subquery } from "./syntax.js";

const CALLED_BARE = new Set(["CURRENT_DATE", "CURRENT_TIME", "CURRENT_TIMESTAMP"]);

const UNIT = /^((MICRO|MILLI)?SECOND|MINUTE|HOUR|DAY|WEEK|MONTH|QUARTER|YEAR)S?$/;
const TYPED_STRINGS = new Set(["DATE", "TIME", "DATETIME", "TIMESTAMP"]);

/** A literal, a name, a call or anything in parentheses. */
export function parseAtom(cursor: Cursor): Expression {
  const { start } = cursor.peek();
  if (cursor.sees("EXISTS", "(") && cursor.accept("EXISTS")) return parseSubquery(cursor, start, "exists");
  if (cursor.sees("LOOKUP", "(")) return parseLookup(cursor);
  if (cursor.seesParenthesizedQuery()) return parseSubquery(cursor, start, "value");
  if (cursor.sees("(")) {
    const parts = parseExpressionList(cursor);
    return parts.length > 1 ? node(cursor, start, { kind: "row", parts }) : parts[0];
  }
  const body =
    parseLiteral(cursor) ??
    parseSpecialForm(cursor) ??
    parseContainer(cursor) ??
    parseWordedCall(cursor) ??
    parseCall(cursor) ??
    parseName(cursor);
  return node(cursor, start, body);
}

export function parseSubquery(
  cursor: Cursor,
  start: number,
  use: Subquery["use"],
  operand?: Expression,
  comparison?: Subquery["comparison"],
): Expression {
  const query = parseQueryInParentheses(cursor);
  const subquery = { kind: "subquery", use, query, operand, comparison, ...cursor.spanFrom(start) } as const;
  cursor.subqueries.push(subquery);
  return subquery;
}

function parseLiteral(cursor: Cursor): ExpressionBody | undefined {
  const { kind, keyword, text } = cursor.peek();
  if (TYPED_STRINGS.has(keyword) && cursor.peek(1).kind === "string") {
    return { kind: "typedString", type: parseType(cursor), text: cursor.next().text };
  }
  let literal: ExpressionBody;
  if (kind === "number" || kind === "string") literal = { kind, text };
  else if (kind === "binary") literal = { kind, hex: text.toLowerCase() };
  else if (kind === "parameter") literal = { kind, key: text || cursor.positionalCount++ };
  else if (keyword === "NULL") literal = { kind: "null" };
  else if (keyword === "TRUE" || keyword === "FALSE") literal = { kind: "boolean", value: keyword === "TRUE" };
  else return undefined;
  cursor.next();
  return literal;
}

function parseSpecialForm(cursor: Cursor): ExpressionBody | undefined {
  if (cursor.accept("CASE")) return parseCase(cursor);
  if (cursor.accept("CAST", "(") || cursor.accept("TRY_CAST", "(")) {
    const input = parseExpression(cursor);
    cursor.expect("AS");
    const type = parseType(cursor);
    cursor.expect(")");
    return { kind: "cast", input, type };
  }
  return seesInterval(cursor) ? parseInterval(cursor) : undefined;
}

/** The word is a name too, so it takes an amount after it, and after a name or a sign also a unit. */
function seesInterval(cursor: Cursor): boolean {
  if (!cursor.sees("INTERVAL")) return false;
  const { kind, keyword } = cursor.peek(1);
  if (keyword === "(" || kind === "number" || kind === "string" || kind === "parameter") return true;
  let ahead = keyword === "-" ? 3 : 2;
  while (cursor.peek(ahead).keyword === ".") ahead += 2;
  return (keyword === "-" || cursor.seesName(1)) && UNIT.test(cursor.peek(ahead).keyword);
}

function parseInterval(cursor: Cursor): ExpressionBody {
  cursor.next();
  const quoted = cursor.peek().kind === "string" ? cursor.peek().text : "";
  const [, text, quotedUnit] = /^ *(-?\d+) *([a-z]+) *$/i.exec(quoted) ?? [];
  if (!quotedUnit && /\d\s*[a-z]{3}/i.test(quoted))
    cursor.unsupported("An INTERVAL of several units, or of a fraction", "Write INTERVAL 90 MINUTE.");
  const amount = quotedUnit
    ? node(cursor, cursor.next().start, { kind: "number", text })
    : parseExpression(cursor, Binding.Compare);
  const unit = quotedUnit ?? cursor.name("a unit such as DAY");
  return { kind: "interval", amount, unit: unit.toLowerCase().replace(/s$/, "") };
}

function parseCase(cursor: Cursor): ExpressionBody {
  const subject = cursor.sees("WHEN") ? undefined : parseExpression(cursor);
  const branches: Branch[] = [];
  do {
    cursor.expect("WHEN");
    const test = parseExpression(cursor);
    const when = subject ? call(cursor, test.start, "=", subject, test) : test;
    cursor.expect("THEN");
    branches.push({ when, result: parseExpression(cursor) });
  } while (cursor.sees("WHEN"));
  const otherwise = cursor.accept("ELSE") ? parseExpression(cursor) : undefined;
  cursor.expect("END");
  return { kind: "case", branches, otherwise };
}

function parseName(cursor: Cursor): ExpressionBody {
  if (CALLED_BARE.has(cursor.peek().keyword)) return { kind: "call", name: cursor.next().text.toLowerCase(), args: [] };
  const parts = [cursor.name("an expression")];
  for (; cursor.accept("."); cursor.enter()) parts.push(parseKey(cursor));
  return { kind: "name", parts };
}

export function parseKey(cursor: Cursor): string {
  const { kind } = cursor.peek();
  if (kind === "word" || kind === "quotedName") return cursor.next().text;
  return cursor.fail("SYNTAX_ERROR", "Expected a key after the dot", "Put a key with other characters in backticks.");
}
