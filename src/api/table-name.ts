import { invalid } from "../core/errors.js";
import { Cursor } from "../sql/cursor.js";
import { parseTableName } from "../sql/parse-table-parts.js";

/** A table's name as a call gives it: `table` or `database.table`. Only a part that holds a dot needs backticks. */
export function tableNameParts(name: string): string[] {
  if (typeof name !== "string") throw invalid("The table's name must be a string");
  if (!name.includes("`")) return name.split(".");
  const cursor = new Cursor(name);
  const parts = parseTableName(cursor);
  return cursor.peek().kind === "end" ? parts : cursor.expected("the end of the name");
}
