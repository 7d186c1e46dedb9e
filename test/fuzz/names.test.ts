// Names are data: none reaches outside the warehouse, or into a prototype.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createHandler } from "../../dist/server.js";
import { open } from "../support/database.js";
import { temporaryDirectory } from "../support/temporary.js";

const FIT = ["__proto__", "constructor", "%2e%2e", "_varietal", "a.db"];
const UNFIT_FOR_FILES = ["..", "../../x", "a/b", "..\\..\\x", "x".repeat(5000)];

test.each([...FIT, ...UNFIT_FOR_FILES, "a\0b"])("name %#", async (name) => {
  const root = temporaryDirectory();
  const db = await open(join(root, "a/b"), { threads: 1 });
  onTestFinished(() => db.close());
  const inherited = Object.getOwnPropertyNames(Object.prototype);
  const quoted = `\`${name}\``;
  const record = JSON.parse(`{${JSON.stringify(name)}:{"polluted":1}}`);
  const entriesOf = async (sql: string) => (await db.query(sql)).rows.map(Object.entries);
  const refusal = { code: "INVALID_ARGUMENT" };

  await db.insert("keys", [record, record]);
  await db.seal();
  await db.query(`CREATE INDEX ${quoted} ON \`keys\` (_doc.${quoted}.polluted)`);
  expect(await entriesOf(`SELECT * FROM \`keys\` WHERE _doc.${quoted}.polluted = 1 LIMIT 1`)).toEqual([
    Object.entries(record),
  ]);

  const properties = `"type" = "paimon", "paimon.catalog.type" = "filesystem", "paimon.catalog.warehouse" = "${root}/a/b"`;
  await db.query(`CREATE EXTERNAL CATALOG ${quoted} PROPERTIES (${properties})`);
  expect(await entriesOf(`SHOW DATABASES FROM ${quoted}`)).toHaveLength(1);

  const column = db.query(`CREATE TABLE c (${quoted} VARIANT)`);
  if (name.includes("\0")) await expect(column).rejects.toMatchObject(refusal);
  else {
    await column.then(() => db.insert("c", record));
    expect(await entriesOf("SELECT * FROM c")).toEqual([Object.entries(record)]);
  }

  const url = `http://localhost/tables/${encodeURIComponent(quoted)}/load`;
  const uploaded = await createHandler(db)(new Request(url, { method: "POST", body: '{"a":1}' }));
  expect(uploaded.status).toBe(FIT.includes(name) ? 200 : 400);
  for (const work of [
    () => db.insert(quoted, { a: 1 }),
    () => db.query(`CREATE DATABASE ${quoted}; CREATE TABLE ${quoted}.t (a INT)`),
    () => db.query(`DROP TABLE IF EXISTS ${quoted}; CREATE VIEW ${quoted} AS SELECT 1 AS a; DROP VIEW ${quoted}`),
    () => db.createTable({ schema: { schemaName: name, dimensionFieldSpecs: [{ name: "a", dataType: "INT" }] } }),
  ]) {
    if (FIT.includes(name)) await work();
    else await expect(work()).rejects.toMatchObject(refusal);
  }

  expect([readdirSync(root), readdirSync(join(root, "a"))]).toEqual([["a"], ["b"]]);
  expect(Object.getOwnPropertyNames(Object.prototype)).toEqual(inherited);
});
