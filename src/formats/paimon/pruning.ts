import type { Condition } from "../../core/scan-request.js";
import { sameType } from "../../core/types.js";
import type { Summary } from "../parquet/statistics.js";
import type { Datum } from "./binary-row.js";
import { bucketKeyOf, bucketTest } from "./bucket.js";
import type { ManifestEntry, ManifestSummary } from "./manifest.js";
import type { TableSchema } from "./schema.js";
import { ALL_NULL, keepsValues, summarizeField, summarizeValue, summaryMayPass } from "./statistics.js";
import type { PaimonField } from "./types.js";

/** What is known of a column of the table within some set of rows. */
type Summarize = (field: PaimonField) => Summary | undefined;

/** A condition on `fields` alone that `condition` implies, or undefined if it implies none. */
export function restrictCondition(
  condition: Condition | undefined,
  fields: readonly PaimonField[],
): Condition | undefined {
  if (!condition) return undefined;
  if ("target" in condition) return fields.some(({ name }) => name === condition.target.column) ? condition : undefined;
  const parts = condition.parts.map((part) => restrictCondition(part, fields)).filter((part) => part !== undefined);
  const isImplied = condition.kind === "and" ? parts.length > 0 : parts.length === condition.parts.length;
  return isImplied ? { kind: condition.kind, parts } : undefined;
}

/** Each test is false only where it is certain that no row meets the condition. */
export class Pruner {
  readonly #columns: ReadonlyMap<string, PaimonField>;
  readonly #onPartition: Condition | undefined;
  readonly #onKey: Condition | undefined;
  readonly #bucketTest: ReturnType<typeof bucketTest>;
  readonly #keptPartitions = new Map<readonly Datum[], boolean>();

  constructor(
    readonly schema: TableSchema,
    readonly condition: Condition | undefined,
    readonly timeZone: string,
  ) {
    this.#columns = new Map(schema.fields.map((field) => [field.name, field]));
    this.#onPartition = restrictCondition(condition, schema.partitionKeys);
    this.#onKey = restrictCondition(condition, schema.primaryKeys);
    this.#bucketTest = condition && bucketTest(schema, condition);
  }

  keepsManifest({ partitionStatistics }: ManifestSummary): boolean {
    const keys = this.schema.partitionKeys;
    return this.#mayMatch(this.#onPartition, (field) =>
      summarizeField(partitionStatistics, keys.indexOf(field), keys.length, field.declared),
    );
  }

  /** Files of one partition must pass the same array. */
  keepsPartition(partition: readonly Datum[]): boolean {
    let isKept = this.#keptPartitions.get(partition);
    isKept ??= this.#mayMatch(this.#onPartition, (field) => this.#ofPartition(field, partition));
    this.#keptPartitions.set(partition, isKept);
    return isKept;
  }

  /** Safe before merging: it drops a file only if none of its keys is wanted, whatever their records hold. */
  keepsKeys(entry: ManifestEntry, written: TableSchema, partition: readonly Datum[]): boolean {
    if (this.#bucketTest?.(entry.bucket, entry.totalBuckets) === false && this.#hashesAlike(written)) return false;
    return this.#mayMatch(this.#onKey, (field) => {
      const keys = written.trimmedKeys;
      const index = keys.findIndex((key) => key.id === field.id && keepsValues(key.declared, field.declared));
      if (index < 0) return this.#ofPartition(field, partition);
      return summarizeField(entry.keyStatistics, index, keys.length, keys[index].declared);
    });
  }

  /** Whether any record in the file, as it is stored, may match. */
  keepsRecords(entry: ManifestEntry, written: TableSchema, partition: readonly Datum[]): boolean {
    return this.#mayMatch(this.condition, (field) => {
      const stored = written.fields.find(({ id }) => id === field.id);
      if (!stored) return ALL_NULL;
      if (!keepsValues(stored.declared, field.declared)) return undefined;
      const names = entry.statisticsColumns ?? entry.writtenColumns;
      const index = names ? names.indexOf(stored.name) : written.fields.indexOf(stored);
      const count = (names ?? written.fields).length;
      return (
        this.#ofPartition(field, partition) ??
        summarizeField(entry.valueStatistics, index, count, stored.declared, entry.rowCount)
      );
    });
  }

  #ofPartition(field: PaimonField, partition: readonly Datum[]): Summary | undefined {
    const index = this.schema.partitionKeys.indexOf(field);
    return index < 0 ? undefined : summarizeValue(partition[index], field.declared);
  }

  /** A value hashes by its layout, so a file from before the key's type changed is in another bucket. */
  #hashesAlike(written: TableSchema): boolean {
    if (written === this.schema) return true;
    const [old, now] = [bucketKeyOf(written), bucketKeyOf(this.schema)];
    const isSame = (field: PaimonField, index: number) =>
      field.id === now[index].id &&
      sameType(field.type, now[index].type) &&
      keepsValues(field.declared, now[index].declared);
    return old.length === now.length && old.every(isSame);
  }

  #mayMatch(condition: Condition | undefined, summarize: Summarize): boolean {
    if (!condition) return true;
    // An IN list asks about one column many times over.
    let last: { field: PaimonField; summary: Summary | undefined } | undefined;
    const visit = (node: Condition): boolean => {
      if (!("target" in node)) return node.kind === "and" ? node.parts.every(visit) : node.parts.some(visit);
      const field = this.#columns.get(node.target.column);
      if (!field) return true;
      if (last?.field !== field) last = { field, summary: summarize(field) };
      if (!last.summary) return true;
      if (node.target.path.length > 0) return node.kind === "absent" || !last.summary.isAllNull;
      return summaryMayPass(field.declared, last.summary, node, this.timeZone);
    };
    return visit(condition);
  }
}
