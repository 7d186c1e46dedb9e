import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { failure, tuples } from "../support/database.js";
import { lines } from "../tables/support.js";
import { build, buildSegments, pushSegments, shared, skipAhead } from "./support.js";

const dataFiles = (root: string, pattern: RegExp) => {
  const directory = join(root, "default.db/t/bucket-0");
  return readdirSync(directory).flatMap((name) => (pattern.test(name) ? join(directory, name) : []));
};

describe("builds", () => {
  it("show nothing until they are pushed, and then all in one snapshot", async () => {
    const { root, db, another } = await shared();
    const ids = [await build(db, "t", [{ n: 1 }]), await build(await another(), "t", [{ n: 2 }, { n: 3 }])];
    await build(db, "t", [{ n: "from an attempt that was given up" }]);
    expect(await tuples(db, "SHOW TABLES")).toEqual([]);
    expect(await pushSegments(db, "t", [...ids, ids[0]])).toEqual({ rowCount: 3, segmentCount: 2, repeatedCount: 0 });
    expect(await tuples(db, "SELECT n FROM t VERSION AS OF 1")).toEqual([[1], [2], [3]]);
    expect(dataFiles(root, /^build-/)).toHaveLength(1);
  });

  it("carry their indexes and statistics", async () => {
    const { root, db } = await shared();
    await db.query(
      "CREATE TABLE t (n BIGINT, x DOUBLE, s STRING, w STRING); CREATE INDEX by_w ON t (w) USING INVERTED",
    );
    const rows = (from: number) =>
      Array.from({ length: 2000 }, (_, i) => ({ n: from + i, x: from + 0.5, s: `é${from}`, w: `w${i}` }));
    const ids = [await build(db, "t", rows(0)), await build(db, "t", rows(5000))];
    const sidecars = dataFiles(root, /\.sidx$/);
    expect(sidecars).toHaveLength(2);
    await pushSegments(db, "t", ids);
    expect(dataFiles(root, /\.sidx$/)).toEqual(sidecars);
    expect((await db.query("SELECT n FROM t WHERE w = 'w7'")).stats.indexesUsed).toEqual(["by_w"]);
    for (const where of ["n >= 5000", "x = 5000.5", "s = 'é5000'"]) {
      const { rows, stats } = await db.query(`SELECT n FROM t WHERE ${where}`);
      expect([rows.length, stats.segmentsPruned]).toEqual([2000, 1]);
    }
  });

  it("count once, whether pushes race or come after the segments are gone", async () => {
    const { root, db, another } = await shared();
    await db.query('CREATE TABLE t (n INT) PROPERTIES ("snapshot_grace" = "1s")');
    const ids = [];
    for (const n of [1, 2, 3]) ids.push(await build(db, "t", [{ n }]));
    const rivals = await Promise.all([another(), another(), another()]);
    const lists = [ids.slice(0, 2), ids.slice(1), ids];
    const results = await Promise.all(rivals.map((each, index) => pushSegments(each, "t", lists[index])));
    expect(results.reduce((total, { rowCount }) => total + rowCount, 0)).toBe(3);
    await db.query("DELETE FROM t WHERE n = 2; OPTIMIZE TABLE t");
    skipAhead(60_000);
    await db.maintain();
    expect(dataFiles(root, /\.parquet$/)).toHaveLength(1);
    for (const mode of ["append", "overwrite"] as const)
      expect(await pushSegments(db, "t", ids, { mode })).toMatchObject({ rowCount: 0, repeatedCount: 3 });
    expect(await tuples(db, "SELECT n FROM t ORDER BY n")).toEqual([[1], [3]]);
  });

  it("are refused once the table may have forgotten them", async () => {
    const { db } = await shared();
    const old = await build(db, "t", [{ n: 1 }]);
    await pushSegments(db, "t", [old]);
    skipAhead(8 * 86_400_000);
    await pushSegments(db, "t", [await build(db, "t", [])]);
    await expect(pushSegments(db, "t", [old])).rejects.toThrow("too old");
  });

  it("overwrite sealed and unsealed rows", async () => {
    const { db, another } = await shared();
    const first = await build(db, "t", [{ n: 1 }]);
    await pushSegments(db, "t", [first]);
    await (await another()).insert("t", { n: 2 });
    const second = await build(db, "t", [{ n: 3 }]);
    const overwrite = (ids: string[]) => pushSegments(db, "t", ids, { mode: "overwrite" });
    await expect(overwrite([first, second])).rejects.toThrow("would be overwritten");
    await overwrite([second]);
    expect(await tuples(db, "SELECT n FROM t")).toEqual([[3]]);
    const garbage = buildSegments(db, "t", new TextEncoder().encode("{no\n"), { badRecords: "skip" });
    await expect(garbage).rejects.toThrow("No record is good");
    await overwrite([await build(db, "t", [])]);
    expect(await tuples(db, "SELECT * FROM t")).toEqual([]);
  });

  it("keep unknown keys, and follow a change of columns", async () => {
    const { db } = await shared();
    await db.query("CREATE TABLE t (n INT)");
    const ids = [await build(db, "t", [{ n: 1, extra: "a" }]), await build(db, "t", [{ n: 2, extra: "b" }])];
    const plain = await build(db, "t", [{ n: 3 }]);
    await pushSegments(db, "t", ids);
    await db.query("ALTER TABLE t RENAME COLUMN n TO m");
    await pushSegments(db, "t", [plain, await build(db, "t", [{ m: 4 }])]);
    expect(await tuples(db, "SELECT m, extra FROM t")).toEqual([
      [1, "a"],
      [2, "b"],
      [3, null],
      [4, null],
    ]);
  });

  it("are refused if a column that was added meanwhile would hide their keys", async () => {
    const { db } = await shared();
    await db.load("t", lines([{ n: 0 }]));
    const early = await build(db, "t", [{ n: 1, extra: "a" }]);
    await db.query("ALTER TABLE t ADD COLUMN extra STRING");
    const ids = [await build(db, "t", [{ n: 2 }]), early];
    await expect(pushSegments(db, "t", ids)).rejects.toMatchObject(failure("TABLE_CHANGED"));
  });

  it("leave one row a key, and go to the offline half of a hybrid table", async () => {
    const { db } = await shared();
    await db.query(`CREATE TABLE k (id INT, v INT) PRIMARY KEY (id);
      CREATE TABLE h (at DATETIME, v INT) PROPERTIES ("time_column" = "at", "table_type" = "hybrid")`);
    await db.insert("k", [
      { id: 1, v: 0 },
      { id: 3, v: 0 },
    ]);
    await pushSegments(db, "k", [
      await build(db, "k", [
        { id: 1, v: 1 },
        { id: 2, v: 1 },
      ]),
      await build(db, "k", [{ id: 2, v: 2 }]),
    ]);
    expect(await tuples(db, "SELECT id, v FROM k ORDER BY id")).toEqual([
      [1, 1],
      [2, 2],
      [3, 0],
    ]);
    await db.insert("h", [
      { at: "2026-01-01 01:00:00", v: 1 },
      { at: "2026-01-02 01:00:00", v: 2 },
    ]);
    await pushSegments(db, "h", [await build(db, "h", [{ at: "2026-01-01 02:00:00", v: 3 }])]);
    expect(await tuples(db, "SELECT v FROM h ORDER BY v")).toEqual([[2], [3]]);
  });

  it("are all left out, and kept, if one cannot be pushed", async () => {
    const { root, db, another } = await shared();
    await db.load("t", lines([{ n: 0 }]));
    const before = dataFiles(root, /\.parquet$/);
    const lost = await build(db, "t", [{ n: 1 }]);
    for (const file of dataFiles(root, /\.parquet$/)) if (!before.includes(file)) rmSync(file);
    const damaged = await build(db, "t", [{ n: 2 }]);
    const [file] = dataFiles(root, new RegExp(damaged));
    writeFileSync(file, readFileSync(file, "latin1").replace('"rowCount":1', '"rowCount":2'), "latin1");
    const good = await build(db, "t", [{ n: 3 }]);
    for (const [id, code] of [
      [lost, "FILE_NOT_FOUND"],
      [damaged, "BAD_TABLE"],
      [await build(db, "other", [{ n: 4 }]), "FILE_NOT_FOUND"],
      [await build(await another({ timeZone: "Asia/Tokyo" }), "t", [{ n: 5 }]), "INVALID_ARGUMENT"],
      ["../../x", "INVALID_ARGUMENT"],
    ] as const)
      await expect(pushSegments(db, "t", [good, id])).rejects.toMatchObject(failure(code));
    expect(await tuples(db, "SELECT n FROM t")).toEqual([[0]]);
    await pushSegments(db, "t", [good]);
    expect(await tuples(db, "SELECT n FROM t")).toEqual([[0], [3]]);
  });
});
