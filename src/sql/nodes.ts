// Makes expressions of the syntax tree, which span from `start` to the last token taken.
import type { Cursor } from "./cursor.js";
import type { Expression, ExpressionBody } from "./syntax.js";

export function node(cursor: Cursor, start: number, body: ExpressionBody): Expression {
  return Object.assign(body, cursor.spanFrom(start));
}

export function call(cursor: Cursor, start: number, name: string, ...args: Expression[]): Expression {
  return node(cursor, start, { kind: "call", name, args });
}
