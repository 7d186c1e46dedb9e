// The standard's functions that have words between their arguments.
import type { Cursor } from "./cursor.js";
import { Binding, parseExpression } from "./parse-expression.js";
import type { Expression, ExpressionBody } from "./syntax.js";

const TRIMS = new Map([
  ["BOTH", "trim"],
  ["LEADING", "ltrim"],
  ["TRAILING", "rtrim"],
]);
const SEPARATORS = new Map([
  ["EXTRACT", "FROM"],
  ["SUBSTRING", "FROM"],
  ["TRIM", "FROM"],
  ["POSITION", "IN"],
]);

/** What EXTRACT takes besides the names of StarRocks' functions. */
const STANDARD_PARTS = ["epoch", "dow", "isodow", "doy", "isoyear"];

export function parseWordedCall(cursor: Cursor): ExpressionBody | undefined {
  const { keyword } = cursor.peek();
  const separator = SEPARATORS.get(keyword);
  if (!separator || !cursor.sees(keyword, "(") || !cursor.seesWithin(separator, 1)) return undefined;
  cursor.expect(keyword, "(");
  const args: Expression[] = [];
  let name = keyword === "POSITION" ? "locate" : keyword.toLowerCase();
  if (keyword === "EXTRACT") {
    const part = cursor.next();
    name = part.text.toLowerCase();
    if (!cursor.isPinot && STANDARD_PARTS.includes(name)) {
      name = "date_part";
      args.push({ kind: "string", text: part.text, start: part.start, end: part.end });
    }
  }
  if (keyword === "TRIM" && TRIMS.has(cursor.peek().keyword)) name = TRIMS.get(cursor.next().keyword) ?? name;
  if (!cursor.sees(separator)) args.push(parseExpression(cursor, Binding.Compare));
  cursor.expect(separator);
  args.push(parseExpression(cursor));
  if (keyword === "SUBSTRING" && cursor.accept("FOR")) args.push(parseExpression(cursor));
  cursor.expect(")");
  return { kind: "call", name, args: keyword === "TRIM" ? args.reverse() : args };
}
