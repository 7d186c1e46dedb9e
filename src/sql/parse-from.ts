// The tables of a FROM clause, and how they are joined.

import type { Cursor } from "./cursor.js";
import { parseAtom } from "./parse-atom.js";
import { parseExpression, parseExpressionList } from "./parse-expression.js";
import { parseAliasName, parseQueryInParentheses } from "./parse-query.js";
import { parseColumnNames, parseProperties, parseTableName } from "./parse-table-parts.js";
import type { Alias, AsOf, JoinSyntax, TableBody, TableFunction, TableReference } from "./syntax.js";

const TRAVEL_WORDS = new Map<string, AsOf["by"]>([
  ["VERSION", "version"],
  ["SYSTEM_VERSION", "version"],
  ["TIMESTAMP", "time"],
  ["SYSTEM_TIME", "time"],
]);

export function parseFrom(cursor: Cursor): TableReference {
  const depth = cursor.enter();
  let left = parseJoins(cursor);
  // A comma binds less tightly than JOIN.
  while (cursor.accept(",")) {
    cursor.enter();
    skipLateral(cursor);
    const right = tableFunctionAt(cursor) ? parseTable(cursor) : parseJoins(cursor);
    left = parseJoins(cursor, { kind: "join", type: "inner", left, right, ...cursor.spanFrom(left.start) });
  }
  cursor.leave(depth);
  return left;
}

function parseJoins(cursor: Cursor, first: TableReference = parseTable(cursor)): TableReference {
  let left = first;
  for (;;) {
    if (cursor.sees("NATURAL")) cursor.unsupported("NATURAL JOIN", "Write JOIN … USING (columns).");
    for (const word of ["SEMI", "ANTI"])
      if (cursor.sees(word, "JOIN")) cursor.unsupported(`${word} JOIN without LEFT or RIGHT`);
    const isCross = cursor.accept("CROSS");
    const side = isCross ? "inner" : parseJoinSide(cursor);
    const filtering = side === "left" || side === "right" ? cursor.acceptAny("SEMI", "ANTI") : undefined;
    if (side === undefined && !cursor.sees("JOIN")) return left;
    cursor.expect("JOIN");
    // StarRocks' hints, such as [BROADCAST], say how a cluster moves rows.
    if (cursor.accept("[")) {
      cursor.commaSeparated(() => cursor.name("a hint"));
      cursor.expect("]");
    }
    cursor.enter();
    skipLateral(cursor);
    const right = parseTable(cursor);
    const subqueries: Cursor["subqueries"] = [];
    const on =
      !isCross && cursor.accept("ON") ? cursor.gathering(subqueries, () => parseExpression(cursor)) : undefined;
    const using =
      !isCross && !on && cursor.accept("USING") ? (parseColumnNames(cursor) ?? cursor.expected("(")) : undefined;
    if (!isCross && !on && !using && right.kind !== "unnest") cursor.expected("ON or USING");
    const keeps = filtering && (filtering === "SEMI" ? "matched" : "unmatched");
    left = {
      kind: "join",
      type: side ?? "inner",
      keeps: keeps || undefined,
      left,
      right,
      on,
      subqueries,
      using,
      ...cursor.spanFrom(left.start),
    };
  }
}

function skipLateral(cursor: Cursor): void {
  if (cursor.sees("LATERAL", "("))
    cursor.unsupported("A LATERAL subquery", "Write it in the select list, or join it and keep rows by QUALIFY.");
  cursor.accept("LATERAL");
}

function parseJoinSide(cursor: Cursor): JoinSyntax["type"] | undefined {
  const side = (["inner", "left", "right", "full"] as const).find((word) => cursor.accept(word.toUpperCase()));
  if (side !== undefined && side !== "inner") cursor.accept("OUTER");
  return side;
}

export function parseTable(cursor: Cursor): TableReference {
  if (cursor.sees("(") && !cursor.seesParenthesizedQuery()) return cursor.parenthesized(() => parseFrom(cursor));
  const { start } = cursor.peek();
  const body = parseTableBody(cursor);
  if (cursor.sees("WITH", "ORDINALITY"))
    cursor.unsupported("WITH ORDINALITY", "Write unnest(a, array_generate(array_length(a))).");
  const asOf = parseAsOf(cursor);
  const span = cursor.spanFrom(start);
  const name = parseAliasName(cursor);
  const alias: Alias | undefined = name === undefined ? undefined : { name, columns: parseColumnNames(cursor) };
  return { ...body, ...span, alias, asOf };
}

function parseAsOf(cursor: Cursor): AsOf | undefined {
  const skipped = cursor.sees("FOR") ? 1 : 0;
  const by = TRAVEL_WORDS.get(cursor.peek(skipped).keyword);
  if (!by || (!skipped && cursor.peek(1).keyword !== "AS")) return undefined;
  for (let count = 0; count <= skipped; count++) cursor.next();
  cursor.expect("AS", "OF");
  return { by, value: parseExpression(cursor) };
}

function tableFunctionAt(cursor: Cursor): TableFunction["name"] | undefined {
  return (["unnest", "json_each", "generate_series"] as const).find((name) => cursor.sees(name.toUpperCase(), "("));
}

function parseTableBody(cursor: Cursor): TableBody {
  const { kind } = cursor.peek();
  if (kind === "string" || kind === "parameter") {
    return { kind: "files", properties: new Map([["path", parseAtom(cursor)]]) };
  }
  if (cursor.sees("(")) return { kind: "subquery", query: parseQueryInParentheses(cursor) };
  if (cursor.accept("TABLE", "(")) {
    cursor.enter();
    const body = parseTableBody(cursor);
    cursor.expect(")");
    return body;
  }
  const name = tableFunctionAt(cursor);
  if (name) {
    cursor.next();
    return {
      kind: "unnest",
      name,
      args: parseExpressionList(cursor),
    };
  }
  if (cursor.sees("FILES", "(")) {
    cursor.next();
    return { kind: "files", properties: parseProperties(cursor) };
  }
  const parts = parseTableName(cursor, "a table, a quoted path or a subquery");
  if (cursor.sees("("))
    cursor.unsupported(
      `The table function ${parts.join(".")}`,
      "There are generate_series, unnest and json_each. For a file, write FROM 'path'.",
    );
  return { kind: "named", parts };
}
