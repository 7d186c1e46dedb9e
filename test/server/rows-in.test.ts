import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { open, openForTest, tuples } from "../support/database.js";
import { handlerClient } from "../support/serve.js";
import { temporaryDirectory } from "../support/temporary.js";

async function served(options = {}) {
  const db = await openForTest();
  return { db, ...handlerClient(db, options) };
}

test.each([
  ["lines", '{"a":1}\n{"a":2}\n'],
  ["an array", '[{"a":1},{"a":2}]'],
  ["indented records, saved on Windows", '\ufeff{\r\n "a": 1\r\n}\r\n{\r\n "a": 2\r\n}'],
  ["gzip", gzipSync('{"a":1}\n{"a":2}')],
])("an insert takes %s", async (_, body) => {
  const { db, answer } = await served();
  expect(await answer("/tables/t/insert", body)).toEqual({ status: 200, rowCount: 2 });
  expect((await db.query("SELECT * FROM t")).rows).toEqual([{ a: 1 }, { a: 2 }]);
});

test("an insert is all or nothing, and applied once for its key", async () => {
  const { db, answer } = await served();
  await db.query("CREATE TABLE t (a INT)");
  const insert = (body: string, headers = {}) => answer("/tables/t/insert", body, { headers });
  expect(await insert('{"a":1}\n{"a":')).toMatchObject({ status: 400, error: { code: "BAD_JSON", line: 2 } });
  expect(await insert('{"a":1}\n{"a":"x"}')).toMatchObject({ status: 400, error: { code: "BAD_RECORD", line: 2 } });
  expect(await insert("")).toEqual({ status: 200, rowCount: 0 });
  const keyed = async () => (await insert('{"a":3}', { "idempotency-key": "k" })).rowCount;
  expect([await keyed(), await keyed()]).toEqual([1, 0]);
  expect(await tuples(db, "SELECT * FROM t")).toEqual([[3]]);
});

test("of inserts that arrive together, only the bad one fails", async () => {
  const { db, answer } = await served();
  const bodies = Array.from({ length: 40 }, (_, n) => (n === 17 ? '{"n":' : `{"n":${n}}\n{"n":0}`));
  const answers = await Promise.all(bodies.map((body) => answer("/tables/t/insert", body)));
  expect(answers.map(({ rowCount }) => rowCount)).toEqual(bodies.map((_, n) => (n === 17 ? undefined : 2)));
  expect(await tuples(db, "SELECT count(*), sum(n) FROM t")).toEqual([[78, 763]]);
});

test("a load takes a file's bytes, and no path or SQL", async () => {
  const { db, answer } = await served();
  expect(await answer("/tables/t/load?name=a.csv", "a,b\n1,x\n")).toMatchObject({ status: 200, rowCount: 1 });
  expect(await answer("/tables/t/load?format=csv&mode=overwrite", "a,b\n2,y\n")).toMatchObject({ rowCount: 1 });
  expect(await answer("/tables/t/load?mode=overwrite", "")).toMatchObject({ error: { code: "BAD_REQUEST" } });
  expect(await tuples(db, "SELECT * FROM t")).toEqual([[2, "y"]]);
  expect(await answer("/tables/t/load?replaceWhere=true", "{}")).toMatchObject({ error: { code: "BAD_REQUEST" } });
  expect(await answer("/tables/d/load?name=a.csv&date_order=dmy", "day\n01/02/2024\n")).toMatchObject({ rowCount: 1 });
  expect(await tuples(db, "SELECT * FROM d")).toEqual([["2024-02-01"]]);
  const file = `${temporaryDirectory({ "a.txt": "secret" })}/a.txt`;
  await answer(`/tables/u/load?format=text&name=${encodeURIComponent(file)}`, file);
  expect(await tuples(db, "SELECT * FROM u")).toEqual([[file]]);
});

test("no write creates a database whose name is misspelt", async () => {
  const { answer, query } = await served();
  const unknown = { error: { code: "UNKNOWN_DATABASE" } };
  for (const verb of ["insert", "load"]) expect(await answer(`/tables/typo.t/${verb}`, "{}")).toMatchObject(unknown);
  expect(await query("CREATE TABLE typo.t AS SELECT 1 AS a")).toMatchObject(unknown);
  expect((await query("SHOW DATABASES")).rows).toEqual([{ Database: "default" }]);
});

test.each(["/query", "/query/sql", "/tables/t/insert", "/tables/t/load"])("%s refuses a large body", async (path) => {
  const { db, answer } = await served({ maxBodyBytes: 1000 });
  const refused = { status: 413, error: { code: "BODY_TOO_LARGE" } };
  const endless = new ReadableStream({ pull: (controller) => controller.enqueue(new TextEncoder().encode("{}\n")) });
  expect(await answer(path, endless)).toMatchObject(refused);
  expect(await answer(path, "{}", { headers: { "content-length": "1001" } })).toMatchObject(refused);
  expect(await tuples(db, "SHOW TABLES")).toEqual([]);
});

test("a read-only database takes nothing", async () => {
  const db = await open(temporaryDirectory(), { readOnly: true });
  const { answer, query } = handlerClient(db);
  const answers = [answer("/tables/t/insert", "{}"), answer("/tables/t/load", "{}"), query("CREATE TABLE t (a INT)")];
  expect((await Promise.all(answers)).map(({ status }) => status)).toEqual([403, 403, 403]);
  await db.close();
});
