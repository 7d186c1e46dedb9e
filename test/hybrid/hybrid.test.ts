import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createCatalogSql, filesystem } from "../lake/support.js";
import { openAt } from "../realtime/support.js";
import { dataPath, describeWithData } from "../support/data.js";
import { type Database, failure, openForTest, tuples } from "../support/database.js";
import { HOUR_MS, lines, openOnDisk, stopClock } from "../tables/support.js";

const create = (more = "") =>
  `CREATE TABLE t (at DATETIME, via STRING) PROPERTIES ("table_type" = "hybrid", "time_column" = "at"${more})`;
/** Each time is a day of January and an hour, as in "25 10". */
const records = (via: string, ...times: string[]) => times.map((time) => ({ at: `2024-01-${time}:00:00`, via }));
const shown = async (db: Database, from = "t") =>
  (await tuples(db, `SELECT concat(date_format(at, '%d %H '), via) FROM ${from} ORDER BY 1`)).flat();

/** The same files as another engine reads them, at lake.default.t. */
const asLake = (home: string) => createCatalogSql(filesystem(home));

test("the newest offline day is there while realtime is empty", async () => {
  const db = await openForTest();
  await db.query(create());
  await db.load("t", lines(records("load", "25 10", "26 10")));
  expect(await shown(db)).toEqual(["25 10 load", "26 10 load"]);
});

test("a load covers each day that it touches up to its latest time, however the rows are stored", async () => {
  const { db, home } = await openOnDisk({ testing: { chunkRows: 2 } });
  await db.query(create());
  await db.insert("t", records("live", "24 05", "24 10", "24 11"));
  await db.query("INSERT INTO t VALUES ('2024-01-25 01:00:00', 'sql'), ('2024-01-26 00:00:00', 'sql'), (NULL, 'sql')");
  await db.load("t", lines(records("load", "24 10", "26 03", "24 08")));
  const expected = [null, "24 08 load", "24 10 load", "24 11 live", "25 01 sql", "26 03 load"];
  expect(await shown(db)).toEqual(expected);
  await db.insert("t_REALTIME", records("live", "26 02", "26 04"));
  expected.push("26 04 live");
  for (const chore of ["SELECT 1", "DELETE FROM t WHERE via = ''", "OPTIMIZE TABLE t"]) {
    await db.query(chore);
    expect(await shown(db)).toEqual(expected);
    expect(await shown(await openAt(home))).toEqual(expected);
    expect([(await shown(db, "t_OFFLINE")).length, (await shown(db, "t_REALTIME")).length]).toEqual([3, 8]);
    const { rows } = await db.query<{ Half: string; Hidden: number }>("SHOW SEGMENTS FROM t");
    const hiddenIn = (half: string) => rows.reduce((sum, row) => sum + (row.Half === half ? row.Hidden : 0), 0);
    expect([hiddenIn("offline"), hiddenIn("realtime")]).toEqual([0, 4]);
  }
  expect(await shown(db, "t VERSION AS OF 2")).toEqual([null, "24 08 load", "24 10 load", "25 01 sql", "26 03 load"]);
});

test("coverage never shrinks, and an overwrite replaces the offline half alone", async () => {
  const db = await openForTest();
  await db.query(create());
  await db.insert("t", records("live", "24 05", "27 05"));
  await db.load("t", lines(records("old", "24 10", "25 10")));
  await db.load("t_OFFLINE", lines(records("new", "24 01")), { mode: "overwrite" });
  expect(await shown(db)).toEqual(["24 01 new", "27 05 live"]);
  await db.load("t", lines(records("newer", "24 02")), { replaceWhere: "at > '2024-01-01'" });
  expect(await shown(db)).toEqual(["24 02 newer", "27 05 live"]);
  await db.query("DELETE FROM t_OFFLINE");
  expect(await shown(db)).toEqual(["27 05 live"]);
  expect(await shown(db, "t_REALTIME")).toEqual(["24 05 live", "27 05 live"]);
  expect(await tuples(db, "SHOW TABLES")).toEqual([["t"]]);
});

test("DELETE reaches both halves, hidden rows too", async () => {
  const db = await openForTest();
  await db.query(create());
  await db.load("t", lines([...records("a", "24 10"), ...records("b", "24 10")]));
  await db.insert("t", [...records("a", "24 05", "25 05"), ...records("b", "24 05", "25 05")]);
  await db.query("DELETE FROM t WHERE via = 'a'");
  expect(await shown(db)).toEqual(["24 10 b", "25 05 b"]);
  expect(await shown(db, "t_REALTIME")).toEqual(["24 05 b", "25 05 b"]);
});

test("another engine sees the rows that a query does", async () => {
  const { db, home } = await openOnDisk();
  await db.query(create());
  await db.query(asLake(home));
  const steps: [step: () => Promise<unknown>, visible: number, realtime: number][] = [
    [() => db.insert("t", records("live", "24 05", "24 06", "24 12", "25 05", "25 06")), 5, 5],
    [() => db.load("t", lines(records("load", "24 10"))), 4, 5],
    [() => db.query("DELETE FROM t WHERE hour(at) = 6"), 3, 3],
    [() => db.insert("t", records("late", "24 01", "24 02")), 3, 5],
    [() => db.load("t", lines(records("load", "25 10"))), 3, 5],
    [() => db.query("DELETE FROM t_REALTIME WHERE hour(at) = 1"), 3, 4],
    [() => db.query("OPTIMIZE TABLE t"), 3, 4],
    [() => db.query("DELETE FROM t_REALTIME WHERE hour(at) = 12"), 2, 3],
    [() => db.query("TRUNCATE TABLE t_OFFLINE"), 0, 3],
  ];
  for (const [step, visible, realtime] of steps) {
    await step();
    await db.seal();
    const fresh = await openAt(home);
    const rows = await shown(fresh);
    expect([rows.length, (await shown(fresh, "t_REALTIME")).length]).toEqual([visible, realtime]);
    expect(await shown(fresh, "lake.`default`.t")).toEqual(rows);
  }
});

test("covered rows stay hidden once another engine has committed", async () => {
  const { db, home, root } = await openOnDisk();
  await db.query(`${create()}; INSERT INTO t VALUES ('2024-01-24 05:00:00', 'sql'), ('2024-01-25 05:00:00', 'sql')`);
  await db.load("t", lines(records("load", "24 10")));
  const fileOf = (id: number) => join(root, `snapshot/snapshot-${id}`);
  const id = Number(readFileSync(join(root, "snapshot/LATEST"), "utf8"));
  const { properties: _, ...snapshot } = JSON.parse(readFileSync(fileOf(id), "utf8"));
  writeFileSync(fileOf(id + 1), JSON.stringify({ ...snapshot, id: id + 1 }));
  expect(await shown(await openAt(home))).toEqual(["24 10 load", "25 05 sql"]);
});

test("loads from two processes at once both keep their coverage", async () => {
  const { db, home } = await openOnDisk();
  await db.query(create());
  await db.insert("t", records("live", "24 05", "25 05"));
  const other = await openAt(home);
  await Promise.all([
    db.load("t", lines(records("load", "24 10"))),
    other.load("t", lines(records("load", "25 10"))),
    db.seal(),
  ]);
  await db.query(asLake(home));
  for (const from of ["t", "lake.`default`.t"]) expect(await shown(db, from)).toEqual(["24 10 load", "25 10 load"]);
});

test("earlier versions keep their covered and deleted rows, and expiry leaves the newest whole", async () => {
  const pass = stopClock();
  const { db, home, root, files } = await openOnDisk();
  await db.query(`${create()}; ${asLake(home)}`);
  await db.load("t_REALTIME", lines(records("live", ...Array(9).fill("26 05"), "24 05", "24 06", "25 05")));
  const versions = new Map<string, unknown[]>();
  for (const step of [
    () => db.load("t", lines(records("load", "24 10"))),
    () => db.query("DELETE FROM t_REALTIME WHERE hour(at) = 6"),
    () => db.load("t", lines(records("load", "25 10"))),
  ]) {
    await step();
    versions.set(readFileSync(join(root, "snapshot/LATEST"), "utf8"), await shown(db));
  }
  for (const [id, rows] of versions) {
    for (const from of ["t", "lake.`default`.t"]) expect(await shown(db, `${from} VERSION AS OF ${id}`)).toEqual(rows);
  }
  pass(48 * HOUR_MS);
  await db.maintain();
  const fresh = await openAt(home);
  expect(files("index")).toHaveLength(1);
  expect(await shown(fresh, "t_REALTIME")).toHaveLength(11);
  expect(await shown(fresh, "lake.`default`.t")).toEqual([...versions.values()].at(-1));
});

test("each half has its retention", async () => {
  const pass = stopClock();
  const db = await openForTest();
  await db.query(create(', "retention" = "10h", "realtime_retention" = "1h"'));
  await db.load("t", lines(records("load", "24 10")));
  await db.load("t_REALTIME", lines(records("live", "25 10")));
  const after = async (hours: number) => {
    pass(hours * HOUR_MS);
    await db.maintain();
    return shown(db);
  };
  expect([await after(0), await after(2), await after(9)]).toEqual([["24 10 load", "25 10 live"], ["24 10 load"], []]);
});

test("a star-tree counts no covered row", async () => {
  const db = await openForTest();
  await db.query(`${create()}; CREATE INDEX tree ON t (via) USING STAR_TREE AGGREGATE (count(*))`);
  await db.insert("t", records("live", ...Array(3000).fill(["24 05", "24 20"]).flat()));
  await db.seal();
  await db.load("t", lines(records("load", ...Array(2000).fill("24 10"))));
  const { rows, stats } = await db.query("SELECT via, count(*) AS n FROM t GROUP BY 1 ORDER BY 1");
  expect([rows.map(({ n }) => n), stats.indexesUsed]).toEqual([[3000, 2000], ["tree"]]);
});

test("a realtime table can become hybrid, but a loaded one keeps its type and its time column", async () => {
  const db = await openForTest();
  await db.query(
    `CREATE TABLE t (at DATETIME, via STRING, other DATE); INSERT INTO t VALUES ('2024-01-24', 'sql', NULL)`,
  );
  await expect(db.query('ALTER TABLE t SET ("table_type" = "hybrid")')).rejects.toThrow(/needs a time column/);
  await db.query('ALTER TABLE t SET ("table_type" = "hybrid", "time_column" = "at")');
  await db.load("t", lines(records("load", "24 10")));
  expect(await shown(db)).toEqual(["24 10 load"]);
  for (const property of ['"table_type" = "realtime"', '"time_column" = "other"'])
    await expect(db.query(`ALTER TABLE t SET (${property})`)).rejects.toThrow(/has been loaded/);
  await expect(db.insert("t_OFFLINE", {})).rejects.toMatchObject(failure("INVALID_ARGUMENT"));
  await expect(db.query("INSERT OVERWRITE t SELECT * FROM t")).rejects.toThrow(/one half/);
});

describeWithData("airlineStats", () => {
  test.each([["offline"], ["realtime"], ["offline", "realtime"], ["realtime", "offline"]])(
    "%s %s",
    async (...halves) => {
      const db = await openForTest();
      const path = (name: string) => dataPath("pinot/airlineStats", name);
      const read = (name: string) => readFileSync(path(name), "utf8");
      const config = [
        read("batch/airlineStats_offline_table_config.json"),
        read("stream/airlineStats_realtime_table_config.json"),
      ];
      await db.createTable({ schema: read("batch/airlineStats_schema.json"), config });
      for (const half of halves) {
        if (half === "offline") await db.load("airlineStats", path("batch/rawdata/*.avro"));
        else await db.load("airlineStats_REALTIME", path("stream/airlineStats_data.jsonl.gz"));
      }
      expect(await tuples(db, "SELECT count(*), sum(ArrDelay) FROM airlineStats")).toEqual([[9746, 91924]]);
      const [[, sql]] = await tuples(db, "SHOW CREATE TABLE airlineStats");
      expect(sql.match(/"\w*retention" = "\w+"/g)).toEqual(['"realtime_retention" = "5d"']);
    },
  );
});
