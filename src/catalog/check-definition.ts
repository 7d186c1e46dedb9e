// The rules that a table's definition meets before it is stored.

import { invalid, VarietalError } from "../core/errors.js";
import { DATETIME, isDynamic, isNumeric, typeName } from "../core/types.js";
import { canCast } from "../expr/type-rules.js";
import { DOCUMENT_COLUMN } from "../segment/segment.js";
import { checkKeyRules } from "./key-rules.js";
import type { TableDefinition } from "./table-definition.js";
import { columnNamed } from "./table-properties.js";

/** Paimon keeps these names for its own columns. */
const SYSTEM_COLUMN = /^(_KEY_.*|_SEQUENCE_NUMBER|_VALUE_KIND|_LEVEL|_ROW_ID|rowkind)$/s;

export function checkDefinition(definition: TableDefinition): void {
  const { columns, primaryKey, time, orderBy, pins } = definition;
  if (columns.length === 0) throw invalid("A table needs at least one column");
  const names = new Set<string>();
  for (const { name, type } of columns) {
    if (/^\s*$|[\0\p{Cs}]/u.test(name) || SYSTEM_COLUMN.test(name)) {
      throw invalid(`${JSON.stringify(name)} cannot be the name of a column`);
    }
    // SQL finds a column whatever its case.
    if (names.has(name.toLowerCase())) throw new VarietalError("ALREADY_EXISTS", `There already is a column ${name}`);
    names.add(name.toLowerCase());
    if (name === DOCUMENT_COLUMN && type.kind !== "VARIANT") {
      throw invalid(`The column ${DOCUMENT_COLUMN} holds a record's other keys, so it must be a VARIANT`);
    }
  }
  const named = [...primaryKey.map((column) => ({ column, path: [] })), ...orderBy, ...pins, ...(time ? [time] : [])];
  for (const { column, path } of named) {
    const { type } = columnNamed(definition, column);
    if (path.length > 0 && !isDynamic(type) && type.kind !== "STRUCT") {
      throw new VarietalError("TYPE_MISMATCH", `The column ${column} is ${typeName(type)}, which has no paths`);
    }
  }
  const timeType = time?.path.length === 0 && columnNamed(definition, time.column).type;
  if (timeType && time.unitNanos === undefined && time.pattern === undefined && isNumeric(timeType)) {
    const hint = 'Say what it counts, as in "time_unit" = "ms", or give its "time_format".';
    throw new VarietalError("TYPE_MISMATCH", `The time column ${time.column} is a number`, { hint });
  }
  if (timeType && !canCast(timeType, DATETIME) && !isNumeric(timeType)) {
    throw new VarietalError(
      "TYPE_MISMATCH",
      `The time column ${time.column} is ${typeName(timeType)}, which holds no date`,
    );
  }
  if (!time && (definition.retentionMs !== undefined || definition.segmentGranularity)) {
    throw invalid("Retention and segment_granularity need a time column", 'Set "time_column" too.');
  }
  const isHybrid = definition.tableType === "hybrid";
  if (isHybrid && !time) throw invalid("A hybrid table needs a time column", 'Set "time_column" too.');
  if (!isHybrid && (definition.offlineRetentionMs ?? definition.realtimeRetentionMs) !== undefined)
    throw invalid("Only a hybrid table has a retention for each half", 'Set "retention".');
  checkKeyRules(definition);
}
