// Reads and spells the words and the names of columns in a table's properties.

import { invalid } from "../core/errors.js";
import { Cursor } from "../sql/cursor.js";
import { quoteName } from "../sql/quote.js";
import { columnNamed } from "./column-paths.js";
import type { ColumnDefinition, TableDefinition } from "./table-definition.js";

export interface Property {
  /** Empty text restores the default. */
  set(text: string, definition: TableDefinition): Partial<TableDefinition>;
  /** Undefined if it has its default. */
  show(definition: TableDefinition): string | undefined;
}

/** Each item starts with the name of a column. Undefined for empty text. */
export function listOf<T>(
  text: string,
  definition: TableDefinition,
  itemOf: (column: ColumnDefinition, cursor: Cursor) => T,
): T[] | undefined {
  if (!text) return undefined;
  const cursor = new Cursor(text);
  const items = cursor.commaSeparated(() => itemOf(columnNamed(definition, cursor.name("a column")), cursor));
  return cursor.peek().kind === "end" ? items : cursor.expected("a comma");
}

export function oneOf<Word extends string>(text: string, words: readonly Word[]): Word {
  const word = words.find((each) => each === text.toLowerCase());
  if (word) return word;
  throw invalid(`It must be one of ${words.join(", ")}`);
}

export function quoteIfOdd(name: string): string {
  return /^[a-z_]\w*$/i.test(name) && new Cursor(name).seesName() ? name : quoteName(name);
}
