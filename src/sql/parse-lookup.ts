import type { Cursor } from "./cursor.js";
import { parseExpressionList } from "./parse-expression.js";
import { selectAll } from "./parse-query.js";
import type { Expression, SelectItem, Subquery } from "./syntax.js";

const HINT = "Write lookup('table', 'column', 'key', value [, 'key', value …]).";

/** Pinot's `lookup`, as a subquery of the wanted column and then the keys. */
export function parseLookup(cursor: Cursor): Expression {
  const { start } = cursor.next();
  const args = parseExpressionList(cursor);
  const isValue = (place: number): boolean => place > 1 && place % 2 === 1;
  const names = args.flatMap((arg, place) => (arg.kind === "string" && !isValue(place) ? arg : []));
  const keys = args.filter((_, place) => isValue(place));
  if (keys.length === 0 || names.length !== keys.length + 2 || args.length % 2)
    cursor.fail("INVALID_QUERY", "lookup takes quoted names, and a value for each key", HINT);
  const [table, ...columns] = names;
  const all = selectAll({ ...table, kind: "named", parts: table.text.split(".") });
  const items = columns.map(
    (name): SelectItem => ({ kind: "expression", expression: { ...name, kind: "name", parts: [name.text] } }),
  );
  const lookup: Subquery["lookup"] = { keys, names: JSON.stringify(names.map(({ text }) => text)) };
  const query = { ...all, body: { ...all.body, items } };
  const subquery = { kind: "subquery", use: "value", query, lookup, ...cursor.spanFrom(start) } as const;
  cursor.subqueries.push(subquery);
  return subquery;
}
