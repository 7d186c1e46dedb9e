// The SQL that would make a table, a view or a catalog again.

import { quoteName, quoteText, spellColumnType, spellSteps } from "../sql/quote.js";
import { stepsOf } from "./column-paths.js";
import type { CatalogDefinition } from "./definitions.js";
import { redactProperties } from "./secrets.js";
import { spellIndex } from "./spell-index.js";
import type { ColumnDefinition, ColumnPath, TableDefinition } from "./table-definition.js";
import { propertiesOf } from "./table-properties.js";
import type { ViewDefinition } from "./views.js";

function spellProperties(properties: readonly (readonly [string, string])[]): string {
  return `PROPERTIES (\n${properties.map(([key, text]) => `  ${quoteText(key)} = ${quoteText(text)}`).join(",\n")}\n)`;
}

function spellComment(comment: string | undefined): string | undefined {
  return comment === undefined ? undefined : `COMMENT ${quoteText(comment)}`;
}

function spellColumn({ name, type, isNullable, generatedFrom, comment }: ColumnDefinition): string {
  const traits = [!isNullable && "NOT NULL", generatedFrom && `AS ${generatedFrom}`, spellComment(comment)];
  return `  ${[quoteName(name), spellColumnType(type), ...traits].filter(Boolean).join(" ")}`;
}

export function spellTable(name: string, definition: TableDefinition): string {
  const { columns, primaryKey, orderBy, pins, comment, indexes = [] } = definition;
  const spellPath = (place: ColumnPath): string => spellSteps(stepsOf(definition, place));
  const listed = (head: string, items: readonly string[]) => items.length > 0 && `${head} (${items.join(", ")})`;
  const properties = propertiesOf(definition);
  const clauses = [
    `CREATE TABLE ${quoteName(name)} (\n${[...columns.map(spellColumn), ...indexes.map((index) => spellIndex(definition, index))].join(",\n")}\n)`,
    listed("PRIMARY KEY", primaryKey.map(quoteName)),
    spellComment(comment),
    listed(
      "ORDER BY",
      orderBy.map((item) => spellPath(item) + (item.descending ? " DESC" : "")),
    ),
    properties.length > 0 && spellProperties(properties),
  ];
  const shred = listed(
    `ALTER TABLE ${quoteName(name)} SHRED`,
    pins.map((pin) => spellPath(pin) + (pin.type ? ` ${spellColumnType(pin.type)}` : "")),
  );
  return [clauses.filter(Boolean).join("\n"), shred].filter(Boolean).join(";\n");
}

export function spellView({ name, columns, comment, sql }: ViewDefinition): string {
  const parts = [
    `CREATE VIEW ${quoteName(name)}`,
    columns && `(${columns.map(quoteName).join(", ")})`,
    spellComment(comment),
  ];
  return `${parts.filter(Boolean).join(" ")} AS ${sql}`;
}

/** Without its secrets. */
export function spellCatalog({ name, comment, properties }: CatalogDefinition): string {
  const shown = spellProperties(Object.entries(redactProperties(properties)));
  return [`CREATE EXTERNAL CATALOG ${quoteName(name)}`, spellComment(comment), shown].filter(Boolean).join("\n");
}
