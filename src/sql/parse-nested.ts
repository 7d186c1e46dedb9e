// Literals of arrays and maps, and lambdas.
import type { Cursor } from "./cursor.js";
import { parseExpression } from "./parse-expression.js";
import { parseType } from "./parse-type.js";
import type { Expression, ExpressionBody } from "./syntax.js";

/** Only in their arguments is `x -> y` a lambda. Elsewhere it follows a path. */
const MAPPING = ["array_map", "transform"];
const HIGHER_ORDER = new Set([
  ...MAPPING,
  ...["array_filter", "array_sortby", "any_match", "all_match", "map_filter", "transform_keys", "transform_values"],
]);

function seesTypeBefore(cursor: Cursor, opening: string): boolean {
  if (cursor.peek(1).keyword !== "<") return false;
  for (let ahead = 2, depth = 1; cursor.peek(ahead).kind !== "end"; ahead++) {
    const { keyword } = cursor.peek(ahead);
    depth += Number(keyword === "<") - Number(keyword === ">");
    if (depth === 0) return cursor.peek(ahead + 1).keyword === opening;
  }
  return false;
}

/** `[…]`, `ARRAY[…]`, `ARRAY<type>[…]`, and the same with MAP and `{key: value, …}`. */
export function parseContainer(cursor: Cursor): ExpressionBody | undefined {
  const { start, keyword } = cursor.peek();
  const isMap = keyword === "MAP" || keyword === "{";
  const [word, opening, closing] = isMap ? ["MAP", "{", "}"] : ["ARRAY", "[", "]"];
  const type = keyword === word && seesTypeBefore(cursor, opening) ? parseType(cursor) : undefined;
  if (!cursor.accept(opening) && !cursor.accept(word, opening)) return undefined;
  const parseEntry = (): Expression[] => {
    const parts = [parseExpression(cursor)];
    if (isMap) {
      cursor.expect(":");
      parts.push(parseExpression(cursor));
    }
    return parts;
  };
  const args = cursor.sees(closing) ? [] : cursor.commaSeparated(parseEntry).flat();
  cursor.expect(closing);
  const call = { kind: "call", name: word.toLowerCase(), args } as const;
  return type ? { kind: "cast", type, input: { ...call, ...cursor.spanFrom(start) } } : call;
}

/** As an argument of the function `name`, which is its first or not. */
export function parseLambda(cursor: Cursor, name: string, isFirst: boolean): Expression | undefined {
  if (!HIGHER_ORDER.has(name)) return undefined;
  const { start } = cursor.peek();
  let arrow = 1;
  const isListed = cursor.sees("(");
  if (isListed) {
    while (cursor.peek(arrow + 1).keyword === ",") arrow += 2;
    arrow += 2;
  }
  const isPath = !isListed && cursor.peek(2).kind === "string" && !(isFirst && MAPPING.includes(name));
  if (cursor.peek(arrow).keyword !== "->" || isPath) return undefined;
  const parseName = (): string => cursor.name("a parameter");
  const params = isListed ? cursor.list(parseName) : [parseName()];
  cursor.expect("->");
  return { kind: "lambda", params, body: parseExpression(cursor), ...cursor.spanFrom(start) };
}
