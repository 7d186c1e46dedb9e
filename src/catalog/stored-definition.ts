// A table's definition as a Paimon schema. What Paimon has no place for is kept in `varietal.*` options.

import { sameType } from "../core/types.js";
import { badTable } from "../formats/paimon/failures.js";
import type { TableSchema } from "../formats/paimon/index.js";
import { parseSchema } from "../formats/paimon/schema.js";
import { parseType } from "../formats/paimon/types.js";
import { spellType } from "../formats/paimon-writer/schema.js";
import { FORMAT_VERSION, unknownFormat } from "./format-version.js";
import { type ColumnDefinition, newDefinition, type TableDefinition } from "./table-definition.js";

export const VERSION_OPTION = "varietal.format-version";
/** Tells a table from any other that has had its name. Each of its snapshots has it as a property too. */
export const TABLE_ID = "varietal.table-id";
/** Set if files of a dropped table, whose numbers must not be used again, were in the way. */
export const FIRST_SNAPSHOT = "varietal.first-snapshot";
/** Set if the table exists only from its first snapshot on. */
export const PENDING = "varietal.pending";
/** By field id, what a column has besides its Paimon field. */
const COLUMNS_OPTION = "varietal.columns";

/** Each holds JSON. These names are part of the stored format. */
const OPTION_NAMES: Readonly<Record<Exclude<keyof TableDefinition, "columns" | "comment">, string>> = {
  tableType: "varietal.table-type",
  primaryKey: "varietal.primary-key",
  upsert: "varietal.upsert",
  orderBy: "varietal.order-by",
  time: "varietal.time",
  segmentGranularity: "varietal.segment-granularity",
  retentionMs: "varietal.retention-ms",
  offlineRetentionMs: "varietal.offline-retention-ms",
  realtimeRetentionMs: "varietal.realtime-retention-ms",
  graceMs: "varietal.grace-ms",
  sealRows: "varietal.seal-rows",
  sealBytes: "varietal.seal-bytes",
  sealEntries: "varietal.seal-entries",
  sealAgeMs: "varietal.seal-age-ms",
  unknownKeys: "varietal.unknown-keys",
  pins: "varietal.pins",
  indexes: "varietal.indexes",
  ingestion: "varietal.ingestion",
  streams: "varietal.streams",
};

const PAIMON_OPTIONS = {
  bucket: "-1",
  "file.format": "parquet",
  "deletion-vectors.enabled": "true",
  // Keeps another engine, if it does write, from compacting and expiring.
  "write-only": "true",
  [VERSION_OPTION]: `${FORMAT_VERSION}`,
};

/** Another engine's table gets its columns and nothing else. */
export function definitionOf({ fields, options, comment }: TableSchema, file: string): TableDefinition {
  const version = options.get(VERSION_OPTION);
  if (version !== undefined && version !== `${FORMAT_VERSION}`) throw unknownFormat("table", version, file);
  const parse = (name: string) => {
    try {
      return version && options.has(name) ? JSON.parse(options.get(name) as string) : undefined;
    } catch {
      throw badTable(`its option ${name} is not valid JSON`, file);
    }
  };
  const extras: Record<number, Partial<ColumnDefinition>> = parse(COLUMNS_OPTION) ?? {};
  const columns = fields.map(({ id, name, type, declared, comment }) => ({
    ...{ id, name, type, isNullable: declared.nullable, comment },
    ...extras[id],
  }));
  const settings = Object.entries(OPTION_NAMES).map(([key, name]) => [key, parse(name)]);
  const given = Object.fromEntries(settings.filter(([, value]) => value !== undefined));
  return { ...newDefinition([]), ...given, columns, comment };
}

/** The text of schema `id`. Options of `previous` that this version does not know are kept. */
export function encodeSchema(
  id: number,
  definition: TableDefinition,
  previous: TableSchema | undefined,
  ownOptions: Readonly<Record<string, string>> = {},
): Uint8Array {
  let highestFieldId = Math.max(previous?.highestFieldId ?? -1, ...definition.columns.map((column) => column.id));
  const extras: Record<number, object> = {};
  const fields = definition.columns.map(({ id, name, type, isNullable, comment, ...others }) => {
    const earlier = previous?.fields.find((field) => field.id === id)?.declared;
    const spelled = spellType(type, isNullable, () => ++highestFieldId, earlier);
    const extra = { ...others, type: sameType(parseType(spelled).sql, type) ? undefined : type };
    if (Object.values(extra).some((value) => value !== undefined)) extras[id] = extra;
    return { id, name, type: spelled, description: comment };
  });
  const settings = Object.entries(OPTION_NAMES).map(([key, name]) => [
    name,
    JSON.stringify(definition[key as keyof TableDefinition]),
  ]);
  const options = {
    ...PAIMON_OPTIONS,
    ...Object.fromEntries([...(previous?.options ?? []), ...settings]),
    [COLUMNS_OPTION]: JSON.stringify(extras),
    ...ownOptions,
  };
  const { comment } = definition;
  const keys = { partitionKeys: [], primaryKeys: [] };
  const schema = { version: 3, id, fields, highestFieldId, ...keys, options, comment, timeMillis: Date.now() };
  return new TextEncoder().encode(JSON.stringify(schema, undefined, 2));
}

/** As it is read back, down to the order of its keys. */
export function asReadBack(definition: TableDefinition): TableDefinition {
  return definitionOf(decodeSchema(encodeSchema(0, definition, undefined)), "");
}

export function decodeSchema(bytes: Uint8Array): TableSchema {
  return parseSchema(JSON.parse(new TextDecoder().decode(bytes)));
}
