// A call of a function, with the clauses that it may have.

import type { Cursor } from "./cursor.js";
import { parseExpression } from "./parse-expression.js";
import { parseLambda } from "./parse-nested.js";
import { parseOrderBy, parseOrderItem } from "./parse-query.js";
import { parseWindow } from "./parse-window.js";
import type { Call, Expression, OrderItem } from "./syntax.js";

/** The functions that take a bare word, and at which place. */
const WORD_ARGUMENTS = new Map([
  ["timestampadd", 0],
  ["timestampdiff", 0],
  ["timestamp_add", 0],
  ["timestamp_diff", 0],
  ["time_slice", 2],
  ["date_slice", 2],
]);

/** Calls nest a thousand deep, so this takes little of the stack. */
export function parseCall(cursor: Cursor): Call | undefined {
  const call = parseOpening(cursor);
  if (!call) return undefined;
  if (!(call.name === "count" && !call.distinct && cursor.accept("*")) && !cursor.sees(")")) {
    do {
      call.args.push(parseLambda(cursor, call.name, call.args.length === 0) ?? parseExpression(cursor));
      if (!cursor.accept("RESPECT", "NULLS") && cursor.accept("IGNORE", "NULLS")) call.ignoresNulls = true;
    } while (cursor.accept(","));
  }
  return parseClosing(cursor, call);
}

function parseOpening(cursor: Cursor) {
  const canCall = cursor.seesName() || ["LEFT", "RIGHT", "LIKE", "DIV"].includes(cursor.peek().keyword);
  if (!canCall || cursor.peek(1).keyword !== "(") return undefined;
  // Pinot's function div is not the operator DIV.
  const name = cursor.accept("DIV") ? "divide" : cursor.next().text.toLowerCase();
  if (name === "unnest") cursor.unsupported("unnest outside FROM", "Write FROM t, unnest(array) AS u(element).");
  cursor.expect("(");
  const distinct = cursor.accept("DISTINCT");
  if (!distinct) cursor.accept("ALL");
  return { kind: "call" as const, name, distinct, args: [] as Expression[], ignoresNulls: false };
}

function parseClosing(cursor: Cursor, call: Call): Call {
  const { name } = call;
  const args = call.args.map((arg, place): Expression => {
    const isWord = WORD_ARGUMENTS.get(name) === place && arg.kind === "name" && arg.parts.length === 1;
    return isWord ? { kind: "string", text: arg.parts[0], start: arg.start, end: arg.end } : arg;
  });
  const parseOrder = (): OrderItem[] => parseOrderBy(cursor);
  let orderBy = cursor.sees("ORDER") ? parseOrder() : undefined;
  const separator = cursor.accept("SEPARATOR") ? parseExpression(cursor) : undefined;
  cursor.expect(")");
  const treatment = ["IGNORE", "RESPECT"].find(
    (word) => cursor.sees(word, "NULLS", "OVER") && cursor.accept(word, "NULLS"),
  );
  const ignoresNulls = call.ignoresNulls || treatment === "IGNORE";
  if (name === "listagg" && !orderBy && cursor.accept("WITHIN", "GROUP")) orderBy = cursor.parenthesized(parseOrder);
  if (name === "percentile_cont" && args.length === 1 && cursor.accept("WITHIN", "GROUP", "(", "ORDER", "BY")) {
    const { expression, descending } = parseOrderItem(cursor);
    if (descending) cursor.unsupported("WITHIN GROUP with DESC", "Take the fraction from 1.");
    cursor.expect(")");
    args.unshift(expression);
  }
  if (cursor.sees("WITHIN", "GROUP"))
    cursor.unsupported("WITHIN GROUP", "Write percentile_disc(a, p), or ORDER BY among the arguments.");
  const filter = cursor.accept("FILTER", "(", "WHERE") ? parseExpression(cursor) : undefined;
  if (filter) cursor.expect(")");
  return {
    ...call,
    args,
    orderBy,
    separator,
    ignoresNulls,
    filter,
    over: cursor.accept("OVER") ? parseWindow(cursor) : undefined,
  };
}
