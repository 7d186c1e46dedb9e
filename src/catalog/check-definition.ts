// The rules that a table's definition meets before it is stored.

import { invalid, VarietalError } from "../core/errors.js";
import { isDynamic, isNumeric, typeName } from "../core/types.js";
import { column } from "../expr/expression.js";
import { DOCUMENT_COLUMN } from "../segment/segment.js";
import { columnNamed } from "./column-paths.js";
import { checkKeyRules } from "./key-rules.js";
import type { TableDefinition, TimeColumn } from "./table-definition.js";
import { epochMsOf, valueAt } from "./time-column.js";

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
  if (time) checkTime(definition, time);
  if (!time && (definition.retentionMs !== undefined || definition.segmentGranularity)) {
    throw invalid("Retention and segment_granularity need a time column", 'Set "time_column" too.');
  }
  const isHybrid = definition.tableType === "hybrid";
  if (isHybrid && !time) throw invalid("A hybrid table needs a time column", 'Set "time_column" too.');
  if (!isHybrid && (definition.offlineRetentionMs ?? definition.realtimeRetentionMs) !== undefined)
    throw invalid("Only a hybrid table has a retention for each half", 'Set "retention".');
  checkKeyRules(definition);
}

/** A time that could not be read would keep the table from sealing the rows that it has acknowledged. */
function checkTime(definition: TableDefinition, time: TimeColumn): void {
  const whole = column(0, columnNamed(definition, time.column).type);
  if (time.unitNanos === 0) throw invalid("The unit of a time column cannot be 0");
  if (time.unitNanos === undefined && time.pattern === undefined && isNumeric(valueAt(whole, time.path).type)) {
    const hint = 'Say what it counts, as in "time_unit" = "ms", or give its "time_format".';
    throw new VarietalError("TYPE_MISMATCH", `The time column ${time.column} is a number`, { hint });
  }
  try {
    epochMsOf(time, whole, { timeZone: "UTC" });
  } catch (error) {
    if (!(error instanceof VarietalError)) throw error;
    throw new VarietalError(
      error.code,
      `The time column ${time.column} cannot be read. ${error.reason}`,
      error.details,
    );
  }
}
