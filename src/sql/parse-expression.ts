// A Pratt parser, with StarRocks' precedence.

import { BOOLEAN } from "../core/types.js";
import type { Cursor } from "./cursor.js";
import { call, node } from "./nodes.js";
import { parseAtom, parseKey, parseSubquery } from "./parse-atom.js";
import { parseType } from "./parse-type.js";
import type { Expression, Subquery } from "./syntax.js";

export const enum Binding {
  None,
  Or,
  And,
  Not,
  Compare,
  Concat,
  BitOr,
  BitAnd,
  Add,
  Multiply,
  BitXor,
  Sign,
}

const BINARY_OPERATORS: ReadonlyMap<string, readonly [Binding, string]> = new Map([
  ["=", [Binding.Compare, "="]],
  ["==", [Binding.Compare, "="]],
  ["!=", [Binding.Compare, "!="]],
  ["<>", [Binding.Compare, "!="]],
  ["<", [Binding.Compare, "<"]],
  ["<=", [Binding.Compare, "<="]],
  [">", [Binding.Compare, ">"]],
  [">=", [Binding.Compare, ">="]],
  ["<=>", [Binding.Compare, "<=>"]],
  ["||", [Binding.Concat, "||"]],
  ["|", [Binding.BitOr, "bitor"]],
  ["&", [Binding.BitAnd, "bitand"]],
  ["^", [Binding.BitXor, "bitxor"]],
  ["+", [Binding.Add, "+"]],
  ["-", [Binding.Add, "-"]],
  ["*", [Binding.Multiply, "*"]],
  ["/", [Binding.Multiply, "/"]],
  ["%", [Binding.Multiply, "mod"]],
  ["MOD", [Binding.Multiply, "mod"]],
  ["DIV", [Binding.Multiply, "div"]],
]);

const PREDICATES = new Set(["IN", "BETWEEN", "LIKE", "ILIKE", "REGEXP", "RLIKE"]);
const QUANTIFIERS = ["ANY", "SOME", "ALL"];
const OPPOSITES = new Map(Object.entries({ "=": "!=", "!=": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<" }));
/** Parses as far as operators bind tighter than `floor`. */
export function parseExpression(cursor: Cursor, floor: Binding = Binding.None): Expression {
  const depth = cursor.enter();
  const { start } = cursor.peek();
  let left = parsePrefix(cursor);
  for (let next = parseInfix(cursor, left, start, floor); next; next = parseInfix(cursor, left, start, floor)) {
    cursor.enter();
    left = next;
  }
  cursor.leave(depth);
  return left;
}

/** Parentheses nest a thousand deep, and `cursor.list` would take four more frames of the stack for each. */
export function parseExpressionList(cursor: Cursor): Expression[] {
  const items: Expression[] = [];
  cursor.expect("(");
  do items.push(parseExpression(cursor));
  while (cursor.accept(","));
  cursor.expect(")");
  return items;
}

function parseInfix(cursor: Cursor, left: Expression, start: number, floor: Binding): Expression | undefined {
  const { keyword } = cursor.peek();
  const operator = BINARY_OPERATORS.get(keyword);
  if (operator) {
    if (operator[0] <= floor) return undefined;
    cursor.next();
    if (OPPOSITES.has(operator[1]) && QUANTIFIERS.includes(cursor.peek().keyword) && cursor.seesParenthesizedQuery(1))
      return parseQuantified(cursor, left, start, operator[1]);
    return call(cursor, start, operator[1], left, parseExpression(cursor, operator[0]));
  }
  if (keyword === "AND" || keyword === "OR") {
    const binding = keyword === "AND" ? Binding.And : Binding.Or;
    if (binding <= floor) return undefined;
    const parts = [left];
    while (cursor.accept(keyword)) parts.push(parseExpression(cursor, binding));
    return node(cursor, start, { kind: keyword === "AND" ? "and" : "or", parts });
  }
  if (keyword === "IS" || PREDICATES.has(cursor.peek(keyword === "NOT" ? 1 : 0).keyword)) {
    if (Binding.Compare <= floor) return undefined;
    const isTest = cursor.accept("IS");
    const negated = cursor.accept("NOT");
    const predicate = isTest ? parseIs(cursor, left, start) : parsePredicate(cursor, left, start);
    return negated ? call(cursor, start, "not", predicate) : predicate;
  }

  return parsePostfix(cursor, left, start);
}

/** All values pass if not any fails. */
function parseQuantified(cursor: Cursor, operand: Expression, start: number, written: string): Expression {
  const isAll = cursor.next().keyword === "ALL";
  const comparison = isAll ? OPPOSITES.get(written) : written;
  const any = parseSubquery(
    cursor,
    start,
    "in",
    operand,
    comparison === "=" ? undefined : (comparison as Subquery["comparison"]),
  );
  return isAll ? call(cursor, start, "not", any) : any;
}

function parsePostfix(cursor: Cursor, input: Expression, start: number): Expression | undefined {
  if (cursor.accept(".")) return node(cursor, start, { kind: "member", input, key: parseKey(cursor) });
  if (cursor.accept("::")) return node(cursor, start, { kind: "cast", input, type: parseType(cursor) });
  if (cursor.accept("->")) return call(cursor, start, "->", input, parseAtom(cursor));
  if (cursor.accept("->>")) return call(cursor, start, "->>", input, parseAtom(cursor));
  if (!cursor.accept("[")) return undefined;
  const index = cursor.sees(":") ? undefined : parseExpression(cursor);
  if (!index || cursor.sees(":"))
    return cursor.unsupported("A slice in brackets", "Use array_slice(array, place, count).");
  cursor.expect("]");
  return node(cursor, start, { kind: "subscript", input, index });
}

function parseIs(cursor: Cursor, input: Expression, start: number): Expression {
  if (cursor.accept("NULL")) return call(cursor, start, "isnull", input);
  if (cursor.accept("DISTINCT", "FROM")) {
    return call(cursor, start, "not", call(cursor, start, "<=>", input, parseExpression(cursor, Binding.Compare)));
  }
  if (!cursor.sees("TRUE") && !cursor.sees("FALSE")) cursor.expected("NULL, TRUE, FALSE or DISTINCT FROM");
  const truth = parseAtom(cursor);
  return call(cursor, start, "<=>", node(cursor, start, { kind: "cast", input, type: BOOLEAN }), truth);
}

function parsePredicate(cursor: Cursor, input: Expression, start: number): Expression {
  const { keyword } = cursor.next();
  if (keyword === "IN") {
    if (cursor.seesParenthesizedQuery()) return parseSubquery(cursor, start, "in", input);
    if (cursor.peek().kind === "parameter")
      return node(cursor, start, { kind: "in", input, list: [parseAtom(cursor)] });
    const list = parseExpressionList(cursor);
    return node(cursor, start, { kind: "in", input, list });
  }
  const operands = [parseExpression(cursor, Binding.Compare)];
  if (keyword !== "BETWEEN") {
    if (cursor.accept("ESCAPE")) operands.push(parseAtom(cursor));
    return call(cursor, start, keyword === "RLIKE" ? "regexp" : keyword.toLowerCase(), input, ...operands);
  }
  cursor.expect("AND");
  const high = parseExpression(cursor, Binding.Compare);
  const parts = [call(cursor, start, ">=", input, operands[0]), call(cursor, start, "<=", input, high)];
  return node(cursor, start, { kind: "and", parts });
}

function parsePrefix(cursor: Cursor): Expression {
  const { start } = cursor.peek();
  if (cursor.accept("NOT")) return call(cursor, start, "not", parseExpression(cursor, Binding.Not));
  if (cursor.accept("!")) return call(cursor, start, "not", parseExpression(cursor, Binding.Sign));
  if (cursor.accept("~")) return call(cursor, start, "bitnot", parseExpression(cursor, Binding.Sign));
  if (cursor.accept("+")) return parseExpression(cursor, Binding.Sign);
  if (!cursor.accept("-")) return parseAtom(cursor);
  // The sign belongs to a number, or the lowest BIGINT could not be written.
  if (cursor.peek().kind === "number") return node(cursor, start, { kind: "number", text: `-${cursor.next().text}` });
  return call(cursor, start, "negative", parseExpression(cursor, Binding.Sign));
}
