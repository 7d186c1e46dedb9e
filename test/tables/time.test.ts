import { expect, test } from "vitest";
import { openForTest } from "../support/database.js";
import { HOUR_MS, idsOf, lines, openAt, openOnDisk } from "./support.js";

const START_MS = Date.UTC(2024, 2, 1);
const msOf = (id: number) => START_MS + id * 6 * HOUR_MS;
const iso = (ms: number) => new Date(ms).toISOString();

test.each([
  ["ISO text", "", iso],
  ["seconds", "s", (ms: number) => ms / 1000],
  ["microseconds", "us", (ms: number) => ms * 1000],
  ["a unit that does not divide a millisecond", "300us", (ms: number) => (ms * 10) / 3],
])("a time path in %s prunes segments, and no rows", async (_, unit, spell) => {
  const db = await openForTest({ threads: 1 });
  await db.query(
    `CREATE TABLE t PROPERTIES ("time_column" = "meta.ts", "time_unit" = "${unit}", "segment_granularity" = "day")`,
  );
  const ids = Array.from({ length: 24 }, (_, id) => id);
  await db.load("t", lines([...ids.map((id) => ({ id, meta: { ts: spell(msOf(id)) } })), { id: 99 }]));
  for (const id of [0, 3, 4, 13, 23]) {
    const tests = { "<": id, "<=": id + 1, "=": 1, ">=": 24 - id, ">": 23 - id, "!=": 23 };
    for (const [operator, n] of Object.entries(tests)) {
      const { rows } = await db.query(
        `SELECT count(*) AS n FROM t WHERE meta.ts ${operator} ${JSON.stringify(spell(msOf(id)))}`,
      );
      expect(rows, `${operator} ${id}`).toEqual([{ n }]);
    }
  }
  const { stats } = await db.query(`SELECT id FROM t WHERE meta.ts = ${JSON.stringify(spell(msOf(13)))}`);
  expect(stats.segmentsPruned).toBeGreaterThanOrEqual(5);
  expect(await idsOf(db, "t WHERE meta.ts IS NULL")).toEqual([99]);
});

test("times that name no zone are found from any zone", async () => {
  const { db, home } = await openOnDisk({ timeZone: "Asia/Tokyo" });
  await db.query(`CREATE TABLE t PROPERTIES ("time_column" = "ts")`);
  await db.load("t", lines([{ id: 1, ts: "2024-03-01 03:00:00" }]));
  for (const timeZone of ["UTC", "America/Denver"]) {
    expect(await idsOf(await openAt(home, { timeZone }), "t WHERE ts = '2024-03-01 03:00:00'")).toEqual([1]);
  }
});

test("the range of an earlier time column prunes nothing", async () => {
  const db = await openForTest();
  await db.query(`CREATE TABLE t PROPERTIES ("time_column" = "a")`);
  await db.load("t", lines([{ id: 1, a: iso(START_MS), b: iso(msOf(100)) }]));
  await db.query(`ALTER TABLE t SET ("time_column" = "b")`);
  expect(await idsOf(db, `t WHERE b = '${iso(msOf(100))}'`)).toEqual([1]);
});
