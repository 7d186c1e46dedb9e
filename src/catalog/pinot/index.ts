// Makes a table's definition of Pinot's schema and table configs.

import { invalid } from "../../core/errors.js";
import { nanosOf } from "../../functions/pinot/epoch.js";
import { storableProperties } from "../secrets.js";
import { joinStreams } from "../stream-properties.js";
import type { TableDefinition } from "../table-definition.js";
import { NANOS_PER_MS } from "../time-lengths.js";
import { sealingOf, streamsIn } from "./flush.js";
import { indexTypesOf, readIndexes } from "./indexes.js";
import { readIngestion } from "./ingestion.js";
import { Section } from "./lenient.js";
import { type PinotSchema, readSchema } from "./schema.js";
import { readUpsert } from "./upsert.js";

/** Each is the file's JSON text, or what that parses to. */
export interface PinotTable {
  readonly schema: object | string;
  /** An OFFLINE and a REALTIME one make a hybrid table: in an array, or as `{ OFFLINE, REALTIME }`. */
  readonly config?: object | string | readonly (object | string)[];
}

export function readPinotTable(table: PinotTable): { name: string; definition: TableDefinition; warnings: string[] } {
  const written = Section.parse(table.schema, "schema");
  const schema = readSchema(written);
  const { offline, realtime } = halvesOf(table.config);
  const configs = [offline, realtime].filter((each) => each !== undefined);
  const name =
    agreed(configs, "tableName", (each) => each.text("tableName")?.replace(/_(OFFLINE|REALTIME)$/, "")) ??
    written.required("schemaName");
  const warnings = new Set<string>();
  const warn = (warning: string): void => void warnings.add(warning);

  const timeName = agreed(
    configs,
    "timeColumnName",
    (each) => each.section("segmentsConfig").text("timeColumnName") || undefined,
  );
  const time = timeName ? schema.times.find(({ column }) => column === timeName) : schema.defaultTime;
  if (timeName && !time) throw invalid(`The timeColumnName ${timeName} is no time field of the schema`);
  const ingestion = mergedIngestion(configs, schema, warn);
  const primaryKeyColumns = written.texts("primaryKeyColumns");
  const upsert = readUpsert(configs, primaryKeyColumns, warn);
  const primaryKey = upsert ? primaryKeyColumns : [];
  for (const each of configs) {
    for (const task of Object.keys(each.section("task").section("taskTypeConfigsMap").json))
      warn(`The background task ${task} is not run.`);
  }
  const retentions = configs.map((each) => retentionOf(each, each === offline));
  if (retentions.some(Boolean) && !time) warn("Retention is ignored, since the table has no time column.");
  const [retentionMs, realtimeRetentionMs] = time ? retentions : [];

  const definition: TableDefinition = {
    columns: schema.columns.map((each) => ({
      ...each,
      isNullable: each.isNullable && !primaryKey.includes(each.name),
      role: each.name === time?.column ? "time" : each.role,
    })),
    tableType: offline ? (realtime ? "hybrid" : "offline") : "realtime",
    primaryKey,
    upsert,
    orderBy: configs
      .flatMap(sortedColumns)
      .slice(0, 1)
      .map((column) => ({ column, path: [] })),
    time,
    ...(offline && realtime ? { offlineRetentionMs: retentionMs, realtimeRetentionMs } : { retentionMs }),
    ...(realtime && sealingOf(realtime)),
    // Rows could hardly ever be merged if each kept the rest of its record.
    unknownKeys: ingestion.rollUp ? "drop" : "keep",
    pins: [],
    indexes: readIndexes(configs, schema.columns, warn),
    ingestion,
    streams: realtime && streamsOf(name, realtime, warn),
  };
  return { name, definition, warnings: [...warnings] };
}

function halvesOf(config: PinotTable["config"]): { offline?: Section; realtime?: Section } {
  const halves: { offline?: Section; realtime?: Section } = {};
  for (const outer of [config ?? []].flat().map((each) => Section.parse(each, "config"))) {
    const keys = Object.keys(outer.json).filter((key) => /^(offline|realtime)$/i.test(key));
    for (const each of keys.length > 0 ? keys.map((key) => outer.section(key)) : [outer]) {
      const type =
        each.word("tableType")?.toLowerCase() ??
        /(offline|realtime)$/i.exec(each.text("tableName") ?? each.name)?.[1].toLowerCase();
      if (type !== "offline" && type !== "realtime")
        throw invalid(`${each.name}.tableType must be OFFLINE or REALTIME`);
      if (halves[type]) throw invalid(`Two configs are ${type.toUpperCase()}`);
      halves[type] = each;
    }
  }
  return halves;
}

/** What the configs say, which must be the same if both say it. */
function agreed<T, Of>(configs: readonly Of[], what: string, read: (config: Of) => T | undefined): T | undefined {
  const [first, second = first] = configs.map(read).filter((value) => value !== undefined);
  if (JSON.stringify(first) !== JSON.stringify(second))
    throw invalid(`The OFFLINE and the REALTIME config differ in ${what}`);
  return first;
}

/** The halves of a hybrid table share one way of making rows. Only a transform may be in one and not the other. */
function mergedIngestion(
  configs: readonly Section[],
  schema: PinotSchema,
  warn: (warning: string) => void,
): TableDefinition["ingestion"] {
  const halves = (configs.length > 0 ? configs : [new Section({}, "config")]).map((each) =>
    readIngestion(each, schema, warn),
  );
  for (const key of ["flatten", "dropWhen", "rollUp"] as const) {
    const what = { flatten: "complexTypeConfig", dropWhen: "filterConfig", rollUp: "aggregationConfigs" }[key];
    agreed(halves, what, (half) => half[key] ?? null);
  }
  const targets = new Set(halves.flatMap(({ transforms = [] }) => transforms.map(({ column }) => column)));
  const transforms = [...targets].flatMap(
    (target) =>
      agreed(halves, `the transform of ${target}`, (half) =>
        half.transforms?.find(({ column }) => column === target),
      ) ?? [],
  );
  return { ...halves[0], transforms: transforms.length > 0 ? transforms : undefined };
}

function retentionOf(config: Section, isOffline: boolean): number | undefined {
  const segments = config.section("segmentsConfig");
  const push =
    config.section("ingestionConfig").section("batchIngestionConfig").word("segmentIngestionType") ??
    segments.word("segmentPushType");
  const [unit, count] = [segments.word("retentionTimeUnit"), segments.count("retentionTimeValue")];
  return unit && count && !(isOffline && push === "REFRESH")
    ? Math.ceil((count * Number(nanosOf(unit))) / NANOS_PER_MS)
    : undefined;
}

function sortedColumns(config: Section): string[] {
  const fields = config.sections("fieldConfigList").filter((field) => indexTypesOf(field).includes("sorted"));
  return [
    ...config.section("tableIndexConfig").texts("sortedColumn"),
    ...fields.map((field) => field.required("name")),
  ];
}

/** Secrets become references to environment variables. */
function streamsOf(table: string, config: Section, warn: (warning: string) => void): TableDefinition["streams"] {
  const maps = streamsIn(config).map((map) =>
    Object.fromEntries(Object.keys(map.json).map((name) => [name, map.text(name) ?? ""])),
  );
  const { properties, variables } = storableProperties(table, joinStreams(maps));
  for (const [name, variable] of variables) warn(`${name} is a secret, and is not stored. Set ${variable} to it.`);
  return Object.keys(properties).length > 0 ? properties : undefined;
}
