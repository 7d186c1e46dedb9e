// How a table with a primary key chooses and merges a key's versions, and the checks on what it declares of that.
import { invalid, VarietalError } from "../core/errors.js";
import { isDynamic, isNumeric, type SqlType, typeName } from "../core/types.js";
import { isNested } from "../expr/type-rules.js";
import { DOCUMENT_COLUMN } from "../segment/segment.js";
import { type ColumnDefinition, type MergeStrategy, type TableDefinition, timeKeyOf } from "./table-definition.js";

/** The key index says in one byte which of them a key has. */
const MAX_COMPARISONS = 8;

const isScalar = (type: SqlType): boolean => !isNested(type) && !isDynamic(type);
const isArray = ({ kind }: SqlType): boolean => kind === "ARRAY";

/** With the types that each can merge. */
export const MERGE_STRATEGIES: Readonly<Record<MergeStrategy, (type: SqlType) => boolean>> = {
  overwrite: () => true,
  force_overwrite: () => true,
  ignore: () => true,
  increment: isNumeric,
  max: isScalar,
  min: isScalar,
  append: isArray,
  union: isArray,
  merge: isDynamic,
};

export function isKeyed({ primaryKey }: TableDefinition): boolean {
  return primaryKey.length > 0;
}

/** Whether the time column decides between a key's versions. */
export function comparesTimes(definition: TableDefinition): boolean {
  const { upsert, time } = definition;
  return isKeyed(definition) && time !== undefined && upsert?.mode !== "dedup" && !upsert?.comparisons?.length;
}

/** Whether a stored row is made of its record and of the key's last row. */
export function mergesVersions({ upsert }: TableDefinition): boolean {
  return upsert?.mode === "partial" || (upsert?.comparisons?.length ?? 0) > 1;
}

/** Undefined for a column that always takes the value of the latest version. */
export function strategyOf(definition: TableDefinition, column: ColumnDefinition): MergeStrategy | undefined {
  const { primaryKey, time, upsert = {} } = definition;
  const { name, generatedFrom } = column;
  const compared = comparesTimes(definition) && time?.path.length === 0 ? [time] : (upsert.comparisons ?? []);
  const isFixed = primaryKey.includes(name) || [...compared, upsert.deletes].some((each) => each?.column === name);
  if (upsert.mode !== "partial" || isFixed || generatedFrom) return undefined;
  const declared = upsert.strategies?.find((each) => each.column === name)?.strategy;
  return declared ?? (name === DOCUMENT_COLUMN ? "merge" : (upsert.defaultStrategy ?? "overwrite"));
}

/** Equal only where the same rows give the same winners, whatever the columns are named. */
export function keyRulesOf(definition: TableDefinition): string {
  const { columns, upsert = {} } = definition;
  const idOf = (named?: { column: string }) => columns.find(({ name }) => name === named?.column)?.id;
  const compared = comparesTimes(definition) ? timeKeyOf(definition) : (upsert.comparisons ?? []).map(idOf);
  return JSON.stringify([upsert.mode === "dedup", compared, idOf(upsert.deletes)]);
}

export function checkKeyRules(definition: TableDefinition): void {
  const { columns, primaryKey, tableType, ingestion, time, upsert = {} } = definition;
  const { mode, comparisons = [], deletes, strategies = [], defaultStrategy } = upsert;
  const hasStrategies = strategies.length > 0 || defaultStrategy !== undefined;
  const hasVersions = comparisons.length > 0 || deletes !== undefined;
  if (hasStrategies && mode !== "partial") throw invalid('Strategies need "upsert_mode" = "partial"');
  if (!isKeyed(definition)) {
    if (mode || hasVersions) throw invalid("Only a table with a primary key can have settings for upserts");
    return;
  }
  if (tableType === "hybrid") throw invalid("A hybrid table cannot have a primary key", "Make it a realtime table.");
  if (ingestion.rollUp?.length) throw invalid("A table that aggregates its records cannot have a primary key");
  if (mode === "dedup" && hasVersions) throw invalid("A dedup table has no comparison or delete column");
  if (comparisons.length > MAX_COMPARISONS) throw invalid(`A table has at most ${MAX_COMPARISONS} comparison columns`);
  const check = (name: string, role: string, fits: (type: SqlType) => boolean): void => {
    const column = columns.find((each) => each.name === name);
    if (!column) throw new VarietalError("UNKNOWN_COLUMN", `The table has no column ${name}`);
    if (fits(column.type)) return;
    throw new VarietalError("TYPE_MISMATCH", `The column ${name} is ${typeName(column.type)}, and cannot be ${role}`);
  };
  for (const name of primaryKey) check(name, "in a primary key", isScalar);
  for (const { column } of comparisons) check(column, "a comparison column", isScalar);
  if (deletes)
    check(deletes.column, "the delete column", (type) => isNumeric(type) || ["BOOLEAN", "VARCHAR"].includes(type.kind));
  for (const { column, strategy } of strategies) check(column, `merged by ${strategy}`, MERGE_STRATEGIES[strategy]);
  for (const column of columns) {
    const strategy = strategyOf(definition, column);
    if (!strategy) continue;
    check(column.name, `merged by ${strategy}`, MERGE_STRATEGIES[strategy]);
    const holdsTime = comparesTimes(definition) && time?.column === column.name;
    if (holdsTime && !["merge", "overwrite", "force_overwrite"].includes(strategy))
      throw invalid(`The column ${column.name} holds the time, and cannot be merged by ${strategy}`);
  }
}
