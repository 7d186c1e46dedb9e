import type { Condition } from "../../core/scan-request.js";
import { mapConcurrently } from "../../storage/concurrency.js";
import { type DataFile, DataFiles } from "./data-file.js";
import { inFile } from "./failures.js";
import type { ManifestEntry } from "./manifest.js";
import { type ReadContext, readLiveEntries, readVectorIndexes } from "./manifest-reader.js";
import { groupByOverlap, isFinished } from "./merge-groups.js";
import { type MergeRules, mergeEngineOf, mergeRulesOf } from "./merge-rules.js";
import { Pruner, restrictCondition } from "./pruning.js";
import { checkScannable, isEnabled, type TableSchema } from "./schema.js";
import type { Snapshot } from "./snapshot.js";
import type { PaimonTable, TableVersion } from "./table.js";
import type { PaimonField } from "./types.js";

const POSTPONED_BUCKET = -2;

/** No two splits share a row. Deletion vectors apply first in both kinds. */
export type Split =
  /** Its rows are the table's rows, and any condition may skip parts of it. */
  | { readonly kind: "raw"; readonly file: DataFile }
  /** Their records must be merged by key. Only the plan's `mergeCondition` may skip parts of them. */
  | { readonly kind: "merge"; readonly files: readonly DataFile[] };

export interface ScanPlan {
  readonly fields: readonly PaimonField[];
  readonly splits: readonly Split[];
  /** Set if any split needs merging. */
  readonly merge?: MergeRules;
  /** What the condition says of the primary key. Skipping by any other column could bring an old record back. */
  readonly mergeCondition?: Condition;
  /** Data files that the condition ruled out, less those of the manifests that it ruled out unread. */
  readonly prunedFiles: number;
}

/**
 * The files that hold a version's rows. `condition` names columns as `version.schema` does. The splits may hold rows that
 * fail it, and even outdated ones that do, so the caller must filter what it reads.
 */
export function planScan(
  table: PaimonTable,
  { schema, snapshot }: TableVersion,
  condition: Condition | undefined,
  context: ReadContext,
): Promise<ScanPlan> {
  return inFile(table.name, () => {
    checkScannable(schema, table.name);
    if (snapshot) return planSnapshot(table, schema, snapshot, condition, context);
    return { fields: schema.fields, splits: [], prunedFiles: 0 };
  });
}

async function planSnapshot(
  table: PaimonTable,
  schema: TableSchema,
  snapshot: Snapshot,
  condition: Condition | undefined,
  context: ReadContext,
): Promise<ScanPlan> {
  const engine = schema.primaryKeys.length > 0 ? mergeEngineOf(schema) : undefined;
  const hasVectors = isEnabled(schema, "deletion-vectors.enabled");
  const levelsAreDisjoint = hasVectors || engine === "first-row";
  const hidesLevelZero =
    engine === "first-row" || (engine && hasVectors && !isEnabled(schema, "deletion-vectors.merge-on-read"));
  const pruner = new Pruner(schema, condition, context.runtime.setup.timeZone);

  const [live, indexes] = await Promise.all([
    readLiveEntries(table, snapshot, (manifest) => pruner.keepsManifest(manifest), context),
    hasVectors ? readVectorIndexes(table, snapshot, context) : [],
  ]);
  const files = new DataFiles(table, schema, indexes);
  const visible = [...live].filter(
    ({ bucket, level }) => bucket !== POSTPONED_BUCKET && !(hidesLevelZero && level === 0),
  );
  const inPartitions = visible.filter((entry) => pruner.keepsPartition(files.partitionOf(entry)));

  const ids = [...new Set(inPartitions.map((entry) => entry.schemaId))];
  const schemas = new Map(
    await mapConcurrently(ids, async (id) => [id, await table.schemaById(id, context.signal)] as const),
  );
  const schemaOf = (entry: ManifestEntry) => schemas.get(entry.schemaId) as TableSchema;
  const candidates = inPartitions.filter((entry) => pruner.keepsKeys(entry, schemaOf(entry), files.partitionOf(entry)));

  const keyTypesOf = (entry: ManifestEntry) => schemaOf(entry).trimmedKeys.map((key) => key.declared);
  const groups = engine
    ? byBucket(candidates).flatMap((bucket) => groupByOverlap(bucket, keyTypesOf, levelsAreDisjoint))
    : candidates.map((entry) => [entry]);
  // These engines pick one record whole, so a row can match only if some record does.
  const picksRecords = engine === "deduplicate" || engine === "first-row";
  const mayMatch = (entry: ManifestEntry) => pruner.keepsRecords(entry, schemaOf(entry), files.partitionOf(entry));

  const splits: Split[] = [];
  let prunedFiles = visible.length;
  for (const group of groups) {
    const isRaw = !engine || (group.length === 1 && isFinished(group[0]));
    if ((isRaw || picksRecords) && !group.some(mayMatch)) continue;
    const members = group.map((entry) => files.fileOf(entry, schemaOf(entry)));
    splits.push(isRaw ? { kind: "raw", file: members[0] } : { kind: "merge", files: members });
    prunedFiles -= group.length;
  }
  const plan = { fields: schema.fields, splits, prunedFiles };
  if (splits.every((split) => split.kind === "raw")) return plan;
  return { ...plan, merge: mergeRulesOf(schema), mergeCondition: restrictCondition(condition, schema.primaryKeys) };
}

function byBucket(entries: readonly ManifestEntry[]): ManifestEntry[][] {
  const buckets = new Map<string, ManifestEntry[]>();
  for (const entry of entries) {
    const key = `${entry.bucket}\0${entry.partitionKey}`;
    const bucket = buckets.get(key);
    if (bucket) bucket.push(entry);
    else buckets.set(key, [entry]);
  }
  return [...buckets.values()];
}
