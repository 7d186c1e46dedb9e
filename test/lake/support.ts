// Drives the built package, as a user would.

import { expect, onTestFinished } from "vitest";
import { FilesystemCatalog } from "../../src/catalog/index.js";
import type { SqlType } from "../../src/core/types.js";
import { MetadataCache } from "../../src/formats/paimon/index.js";
import { FileStorage } from "../../src/node/file-storage.js";
import { type Database, type OpenOptions, open, tuples } from "../support/database.js";
import { expectedVersions, REFUSALS, type Row } from "../support/paimon-samples.js";

export const filesystem = (warehouse: string, more = {}) => ({
  type: "paimon",
  "paimon.catalog.type": "filesystem",
  "paimon.catalog.warehouse": warehouse,
  ...more,
});

export function createCatalogSql(properties: Record<string, string>, name = "lake") {
  const pairs = Object.entries(properties).map((pair) => pair.map((text) => JSON.stringify(text)).join(" = "));
  return `CREATE EXTERNAL CATALOG ${name} PROPERTIES (${pairs.join(", ")})`;
}

/** Closed when the running test ends. */
export async function openDatabase(...args: Parameters<typeof open>) {
  const db = await open(...args);
  onTestFinished(() => db.close());
  return db;
}

export async function openLake(properties: Record<string, string>, options: OpenOptions = {}) {
  const db = await openDatabase(undefined, options);
  await db.query(createCatalogSql(properties));
  return db;
}

/** Integers too long for a double become bigints. */
export function parseExactly(text: string) {
  const marked = text.replace(/"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g, (token) =>
    /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `{"#":"${token}"}` : token,
  );
  return JSON.parse(marked, (_, value) => (value?.["#"] ? BigInt(value["#"]) : value));
}

/** A value of `expected.jsonl` as `result.rows` gives it. */
function asResult(value: unknown, type: SqlType): unknown {
  if (value === null) return null;
  switch (type.kind) {
    case "VARIANT":
      return parseExactly(value as string);
    case "VARBINARY":
      return Uint8Array.from(Buffer.from(value as string, "hex"));
    case "DATETIME":
      return (value as string).replace("Z", "");
    case "ARRAY":
      return (value as unknown[]).map((item) => asResult(item, type.element));
    case "MAP":
      return Object.fromEntries((value as unknown[][]).map(([key, item]) => [key, asResult(item, type.value)]));
    case "STRUCT":
      return Object.fromEntries(
        type.fields.map((field) => [field.name, asResult((value as Row)[field.name], field.type)]),
      );
    default:
      return value;
  }
}

/** Sorted text, with no zeros at the end of a time. */
function canonical(rows: readonly unknown[]) {
  const spell = (_: string, value: unknown) => {
    if (typeof value === "bigint") return `${value}n`;
    if (typeof value === "string")
      return /^[\d-]+T[\d:]+\.\d+$|^\d\d:\d\d:\d\d\.\d+$/.test(value) ? value.replace(/\.?0*$/, "") : value;
    const isObject = value && typeof value === "object" && !Array.isArray(value);
    return isObject ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
  };
  return rows.map((row) => JSON.stringify(row, spell)).sort();
}

const CAST_REFUSAL = { append_table_alter_table_with_cast: /change of type from \w+.* is not supported/ };

/** Every version of a sample table in `lake.demo` has the values that Java read from the copy in `warehouse`. */
export async function expectSample(db: Database, warehouse: string, table: string) {
  const refusal = { ...REFUSALS, ...CAST_REFUSAL }[table];
  if (refusal) {
    const failure = { code: "UNSUPPORTED", message: expect.stringMatching(refusal) };
    return expect(db.query(`SELECT * FROM lake.demo.${table}`)).rejects.toMatchObject(failure);
  }
  const local = new FilesystemCatalog({ storage: new FileStorage(), path: warehouse }, new MetadataCache());
  for (const { name, selector, rows } of expectedVersions(warehouse, table, parseExactly)) {
    const { schema } = await (await local.openTable("demo", name)).version(selector);
    const from = `lake.demo.${name} ${selector ? "VERSION AS OF ?" : ""}`;
    const parameters = Object.values(selector ?? {});
    const result = await db.query(`SELECT * FROM ${from}`, parameters);
    const expected = rows.map((row) => asResult(row, { kind: "STRUCT", fields: schema.fields }));
    expect(canonical(result.rows), `${from} ${parameters}`).toEqual(canonical(expected));
    expect(await tuples(db, `SELECT count(*) FROM ${from}`, parameters)).toEqual([[rows.length]]);
  }
}
