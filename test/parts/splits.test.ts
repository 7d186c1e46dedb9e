import { describe, expect, it } from "vitest";
import { type Database, failure } from "../support/database.js";
import { lines } from "../tables/support.js";
import { planSplits, scanAll, shared, skipAhead } from "./support.js";

const plan = (db: Database, sql: string, options = {}) => planSplits(db, sql, { splitBytes: 1, ...options });

describe("splits", () => {
  it("read the table as it was planned, with its unsealed rows and without its deleted ones", async () => {
    const { db, another } = await shared();
    await db.query("CREATE TABLE t (n INT, p VARIANT)");
    for (const from of [0, 100, 200])
      await db.load("t", lines(Array.from({ length: 100 }, (_, i) => ({ n: from + i, p: { tags: [i, -i] } }))));
    await db.query("DELETE FROM t WHERE n % 7 = 0");
    await db.insert("t", { n: 1000, p: { tags: ["late"] } });
    const sql = "SELECT n, tag FROM t, unnest(p.tags) AS u(tag) WHERE n >= 150";
    const { rows } = await db.query(sql);
    const planner = await another();
    const splits = await plan(planner, sql);
    expect(splits).toHaveLength(3);
    expect(await plan(planner, sql, { splitBytes: 1e6 })).toHaveLength(1);
    await db.insert("t", { n: 1001, p: { tags: ["too late"] } });
    await db.query("DELETE FROM t WHERE n < 250; OPTIMIZE TABLE t; ALTER TABLE t RENAME COLUMN n TO m");
    expect(await scanAll(await another({ readOnly: true }), splits)).toEqual(rows);
    expect(await scanAll(db, await plan(db, "SELECT n FROM t VERSION AS OF 1"))).toHaveLength(100);
  });

  it("give names and the time the meaning that they have for the whole table", async () => {
    const { db } = await shared();
    await db.load("t", lines([{ n: 1 }]));
    await db.load("t", lines([{ n: 2, rare: "x" }]));
    const rows = await scanAll(db, await plan(db, "SELECT n + 1 AS m, rare FROM t WHERE m > 1"));
    expect(rows).toEqual([
      { m: 2, rare: null },
      { m: 3, rare: "x" },
    ]);
    await expect(plan(db, "SELECT rar FROM t")).rejects.toMatchObject(failure("UNKNOWN_COLUMN"));
    const timed = (await plan(db, "SELECT year(now()) AS y FROM t")).map((split) => ({ ...split, nowMs: 0 }));
    expect(await scanAll(db, timed)).toEqual([{ y: 1970 }, { y: 1970 }]);
  });

  it("hide replaced rows and covered ones", async () => {
    const { db } = await shared();
    await db.query(`CREATE TABLE k (id INT, v INT) PRIMARY KEY (id);
      CREATE TABLE h (at DATETIME, v INT) PROPERTIES ("time_column" = "at", "table_type" = "hybrid")`);
    await db.load(
      "k",
      lines([
        { id: 1, v: 1 },
        { id: 2, v: 2 },
      ]),
    );
    await db.insert("k", { id: 1, v: 3 });
    await db.insert("h", [
      { at: "2026-01-01 01:00:00", v: 1 },
      { at: "2026-01-02 01:00:00", v: 2 },
    ]);
    await db.load("h", lines([{ at: "2026-01-01 02:00:00", v: 3 }]));
    const values = async (table: string) =>
      (await scanAll(db, await plan(db, `SELECT v FROM ${table}`))).map(({ v }) => v).sort();
    expect(await values("k")).toEqual([2, 3]);
    expect(await values("h")).toEqual([2, 3]);
    expect(await values("h_REALTIME")).toEqual([1, 2]);
    expect(await values("h_OFFLINE")).toEqual([3]);
  });

  it("leave unsealed rows out only when asked to", async () => {
    const { db, another } = await shared();
    await db.query("CREATE TABLE t (n INT)");
    const reader = await another({ readOnly: true });
    expect(await plan(reader, "SELECT n FROM t")).toMatchObject([{ segments: [] }]);
    await db.insert("t", { n: 1 });
    await expect(plan(reader, "SELECT n FROM t")).rejects.toMatchObject(failure("READ_ONLY"));
    expect(await scanAll(reader, await plan(reader, "SELECT n FROM t", { sealedOnly: true }))).toEqual([]);
  });

  it("refuse a query whose parts would not add up", async () => {
    const { db } = await shared();
    await db.load("t", lines([{ n: 1 }]));
    db.registerFile("f.jsonl", lines([{ n: 1 }]));
    for (const sql of [
      "SELECT count(*) FROM t",
      "SELECT DISTINCT n FROM t",
      "SELECT n FROM t LIMIT 1",
      "SELECT n FROM t ORDER BY n",
      "SELECT row_number() OVER () FROM t",
      "SELECT a.n FROM t a JOIN t b ON a.n = b.n",
      "SELECT n FROM t WHERE n = (SELECT max(n) FROM t)",
      "SELECT n FROM 'f.jsonl'",
      "SELECT 1",
      "DELETE FROM t",
    ])
      await expect(plan(db, sql), sql).rejects.toMatchObject(failure("INVALID_QUERY"));
  });

  it("fail once their snapshot has expired, or their table has been replaced", async () => {
    const { db, another } = await shared();
    await db.query('CREATE TABLE t (n INT) PROPERTIES ("snapshot_grace" = "1s"); INSERT INTO t VALUES (1)');
    const splits = await plan(db, "SELECT n FROM t");
    await db.query("TRUNCATE TABLE t");
    skipAhead(60_000);
    await db.maintain();
    await expect(scanAll(await another(), splits)).rejects.toMatchObject(failure("TABLE_CHANGED"));
    await db.query("DROP TABLE t; CREATE TABLE t (n INT); INSERT INTO t VALUES (2)");
    await expect(scanAll(db, splits)).rejects.toMatchObject(failure("TABLE_CHANGED"));
  });
});
