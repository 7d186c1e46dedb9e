// Runs of small segments are cached as one chunk when they are read again, and replaced in one commit.
import { expect, test } from "vitest";
import { openForTest, tuples } from "../support/database.js";

const HOURS = 40;
const MIXED = [1, 2.5, "x", null, true, [1, 2], { k: 1 }, undefined];
const RECORDS = Array.from({ length: HOURS * 6 }, (_, id) => ({
  id,
  seen: new Date(Date.UTC(2024, 0, 1, Math.floor(id / 6))).toISOString(),
  s: id % 11 ? `s${id % 5}` : null,
  j: JSON.stringify({ a: id % 3, b: `b${id % 4}` }),
  v: { m: MIXED[(id + (id >> 4)) % MIXED.length], n: id < 100 ? id : `${id}`, items: [{ q: id % 4 }, { q: 1 }] },
}));
const QUERIES = [
  "SELECT count(*) FROM #",
  "SELECT s, count(*), sum(id) FROM # GROUP BY s ORDER BY s",
  "SELECT id, v.m, variant_typeof(v.m) IS NULL, v.n FROM # ORDER BY id",
  "SELECT sum(v.n) FROM # WHERE s = 's1'",
  "SELECT count(*), max(s) FROM # WHERE s = 's2' AND id >= 30",
  "SELECT sum(get_json_int(j, '$.a')), max(get_json_string(j, '$.b')) FROM #",
  "SELECT sum(item.q) FROM #, unnest(v.items) AS u(item)",
  "SELECT count(*) FROM # a JOIN # b ON a.id = b.id + 1 WHERE b.s = 's3'",
];

test("many small segments answer as one does", async () => {
  const db = await openForTest({ threads: 2, testing: { chunkRows: 120, parallelWork: 0 } });
  const table = (name, more) => `CREATE TABLE ${name} (id BIGINT, seen DATETIME, s STRING, j STRING, v VARIANT,
    INDEX by_s (s) USING INVERTED) PRIMARY KEY (id) PROPERTIES ("time_column" = "seen"${more})`;
  await db.query(`${table("one", "")}; ${table("many", `, "segment_granularity" = "hour"`)}`);
  const bytes = new TextEncoder().encode(RECORDS.map((record) => JSON.stringify(record)).join("\n"));
  const steps = [
    (name) => db.load(name, bytes),
    (name) => db.query(`DELETE FROM ${name} WHERE id % 7 = 0`),
    (name) => db.insert(name, { ...RECORDS[8], s: "new" }),
    (name) => db.insert(name, { ...RECORDS[9], s: "new" }),
    (name) => db.query(`ALTER TABLE ${name} DROP COLUMN j; ALTER TABLE ${name} ADD COLUMN j STRING`),
    (name) => db.query(`OPTIMIZE TABLE ${name}`),
  ];
  for (const step of steps) {
    for (const name of ["one", "many"]) await step(name);
    for (const sql of QUERIES) {
      const expected = await tuples(db, sql.replaceAll("#", "one"));
      const ofMany = sql.replaceAll("#", "many");
      for (let time = 0; time < 3; time++) expect(await tuples(db, ofMany), ofMany).toEqual(expected);
    }
  }
  // A pack is scanned whole, where the index would have found a few rows.
  const scanned = async () => (await db.query("SELECT max(seen) FROM many WHERE s = 's4'")).stats.rowsScanned;
  const [first, second] = [await scanned(), await scanned()];
  expect(second).toBeGreaterThan(first * 2);
}, 120_000);

test("OPTIMIZE replaces them all in one commit", async () => {
  const db = await openForTest();
  await db.query(`CREATE TABLE t (id BIGINT, seen DATETIME, _doc VARIANT)
    PROPERTIES ("time_column" = "seen", "segment_granularity" = "hour")`);
  await db.load("t", new TextEncoder().encode(JSON.stringify(RECORDS)));
  await db.query("DELETE FROM t WHERE id % 6 = 0; OPTIMIZE TABLE t");
  const { rows } = await db.query("SHOW SEGMENTS FROM t");
  expect(rows.map(({ Rows, Deleted }) => [Rows, Deleted])).toEqual(Array(HOURS).fill([5, 0]));
  await expect(db.query("SELECT count(*) FROM t VERSION AS OF 4")).rejects.toMatchObject({ code: "UNKNOWN_VERSION" });
});
