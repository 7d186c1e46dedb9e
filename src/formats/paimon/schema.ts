import { badTable, unsupported } from "./failures.js";
import { Fields } from "./record.js";
import { type PaimonField, parseFields } from "./types.js";

export interface TableSchema {
  readonly id: number;
  readonly fields: readonly PaimonField[];
  readonly highestFieldId: number;
  readonly partitionKeys: readonly PaimonField[];
  /** Empty for an append table. */
  readonly primaryKeys: readonly PaimonField[];
  /** The primary key without the partition keys: what files are sorted by. */
  readonly trimmedKeys: readonly PaimonField[];
  readonly options: ReadonlyMap<string, string>;
  readonly comment?: string;
}

/** The option that marks the last schema of a table which Varietal is deleting. */
export const DROPPED = "varietal.dropped";

/** Switches under which reading the live files as usual would give wrong rows. */
const UNSUPPORTED_SWITCHES = [
  "data-evolution.enabled",
  "chain-table.enabled",
  "sequence.snapshot-ordering",
  "pk-clustering-override",
  "postpone.merge-on-read",
];

/** Stored in a table, these make its own readers take other snapshots or branches. */
const UNSUPPORTED_SETTINGS =
  /^(scan\.(fallback-branch|primary-branch|snapshot-id|tag-name|version|watermark|timestamp(-millis)?|(file-)?creation-time-millis)|incremental-(between.*|to-auto-tag))$/;

/** `id` is given for a schema from a REST catalog, which does not hold its own. */
export function parseSchema(json: unknown, id?: number): TableSchema {
  const schema = new Fields(json);
  const entries = Object.entries(schema.any("options") ?? {}).filter(([, value]) => value !== null);
  const options = new Map(entries.map(([key, value]) => [key, `${value}`]));
  const fields = parseFields(schema.list("fields")).map((field) => withLayoutChecked(field, options));
  if (new Set(fields.map((field) => field.id)).size < fields.length) throw badTable("two columns share an id");
  const [partitionKeys, primaryKeys] = ["partitionKeys", "primaryKeys"].map((key) =>
    fieldsNamed(fields, schema.optional("texts", key) ?? []),
  );
  return {
    id: id ?? schema.count("id"),
    fields,
    highestFieldId: schema.optional("count", "highestFieldId") ?? Math.max(...fields.map((field) => field.id)),
    partitionKeys,
    primaryKeys,
    trimmedKeys: primaryKeys.filter((field) => !partitionKeys.includes(field)),
    options,
    comment: schema.optional("text", "comment"),
  };
}

function withLayoutChecked(field: PaimonField, options: ReadonlyMap<string, string>): PaimonField {
  const key = `fields.${field.name}.map.storage-layout`;
  const layout = options.get(key) ?? "default";
  if (layout.toLowerCase() === "default") return field;
  return { ...field, declared: { ...field.declared, unsupported: `The option ${key}=${layout}` } };
}

function fieldsNamed(fields: readonly PaimonField[], names: readonly string[]): PaimonField[] {
  return names.map((name) => {
    const field = fields.find((each) => each.name === name);
    if (!field) throw badTable(`its schema refers to the unknown column ${name}`);
    return field;
  });
}

/** The columns that a comma-separated list names. */
export function listedFields({ fields }: TableSchema, list = ""): PaimonField[] {
  const names = list.split(",").map((name) => name.trim());
  return fieldsNamed(fields, names.filter(Boolean));
}

export function isEnabled({ options }: TableSchema, key: string, byDefault = false): boolean {
  return (options.get(key)?.trim().toLowerCase() ?? `${byDefault}`) === "true";
}

/** Refuses what is not a table of data files, or may not be read without the catalog's own filters. */
export function checkAccessible(schema: TableSchema, table: string): void {
  const type = schema.options.get("type")?.toLowerCase() ?? "table";
  if (type !== "table" && type !== "materialized-table") throw unsupported(`A Paimon table of type=${type}`, table);
  if (isEnabled(schema, "query-auth.enabled")) throw unsupported("The Paimon option query-auth.enabled", table);
}

/** Refuses options that change which rows the table has. */
export function checkScannable(schema: TableSchema, table: string): void {
  for (const [key, value] of schema.options) {
    const isRefused = UNSUPPORTED_SWITCHES.includes(key)
      ? isEnabled(schema, key)
      : (UNSUPPORTED_SETTINGS.test(key) && value.trim() !== "") || (key === "scan.mode" && /^compacted/i.test(value));
    if (isRefused) throw unsupported(`The Paimon option ${key}=${value}`, table);
  }
}
