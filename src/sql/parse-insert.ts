import type { Cursor } from "./cursor.js";
import { parseQuery, seesQuery } from "./parse-query.js";
import { parseColumnNames, parseTableName } from "./parse-table-parts.js";
import type { Insert } from "./table-syntax.js";

/** What follows INSERT. */
export function parseInsert(cursor: Cursor): Insert {
  const overwrites = cursor.accept("OVERWRITE");
  if (!cursor.accept("INTO") && !overwrites) cursor.expected("INTO or OVERWRITE");
  cursor.accept("TABLE");
  const parts = parseTableName(cursor);
  if (cursor.sees("PARTITION")) cursor.unsupported("INSERT into a PARTITION");
  const isQuery = ["SELECT", "WITH", "("].includes(cursor.peek(1).keyword) || cursor.sees("(", "VALUES", "(");
  const columns = isQuery ? undefined : parseColumnNames(cursor);
  const byName = !columns && cursor.accept("BY", "NAME");
  if (!seesQuery(cursor)) cursor.expected("VALUES or a query");
  const startsWithValues = cursor.sees("VALUES");
  const rows = parseQuery(cursor);
  const { body, orderBy, limit, offset, subqueries } = rows;
  const isPlain = startsWithValues && !byName && !limit && !offset && orderBy.length + subqueries.length === 0;
  const values = isPlain && body.from?.kind === "values" ? body.from.rows : undefined;
  return { kind: "insert", parts, overwrites, columns, byName, rows, values };
}
