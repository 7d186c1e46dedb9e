// Finds the columns and paths that a statement names in a table's definition.
import { VarietalError } from "../core/errors.js";
import { didYouMean } from "../core/nearest.js";
import type { Path } from "../core/path.js";
import type { Field, SqlType } from "../core/types.js";
import { DOCUMENT_COLUMN } from "../segment/segment.js";
import type { ColumnDefinition, ColumnPath, TableDefinition } from "./table-definition.js";

/** As in a query, case counts only where it decides. */
function findField<T extends Field>(fields: readonly T[], name: string): T | undefined {
  const alike = fields.filter((field) => field.name.toLowerCase() === name.toLowerCase());
  return alike.find((field) => field.name === name) ?? alike[0];
}

function fieldNamed<T extends Field>(fields: readonly T[], name: string, missing: string): T {
  const field = findField(fields, name);
  if (field) return field;
  const names = fields.map((each) => each.name);
  throw new VarietalError("UNKNOWN_COLUMN", `${missing} ${name}`, { hint: didYouMean(name, names) });
}

export function findColumn({ columns }: Pick<TableDefinition, "columns">, name: string): ColumnDefinition | undefined {
  return findField(columns, name);
}

export function columnNamed({ columns }: Pick<TableDefinition, "columns">, name: string): ColumnDefinition {
  return fieldNamed(columns, name, "The table has no column");
}

/** As in a query, a first step that is no column is a key of `_doc`. A STRUCT's fields come back as it spells them. */
export function resolvePath(definition: TableDefinition, steps: Path): ColumnPath {
  const first = `${steps[0]}`;
  const isKey = !findColumn(definition, first) && definition.columns.some(({ name }) => name === DOCUMENT_COLUMN);
  if (isKey) return { column: DOCUMENT_COLUMN, path: steps };
  const column = columnNamed(definition, first);
  let type: SqlType = column.type;
  const path = steps.slice(1).map((step) => {
    if (type.kind !== "STRUCT") {
      if (type.kind === "ARRAY") type = type.element;
      return step;
    }
    const field = fieldNamed(type.fields, `${step}`, `The column ${column.name} has no field`);
    type = field.type;
    return field.name;
  });
  return { column: column.name, path };
}

/** The shortest steps that `resolvePath` takes to the same place. */
export function stepsOf(definition: TableDefinition, { column, path }: ColumnPath): Path {
  const isBare = column === DOCUMENT_COLUMN && typeof path[0] === "string" && !findColumn(definition, path[0]);
  return isBare ? path : [column, ...path];
}
