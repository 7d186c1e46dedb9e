import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { failure, openForTest, tuples } from "../support/database.js";
import { idsOf, lines, openAt, openOnDisk, withIds } from "./support.js";

test("SHOW CREATE TABLE gives SQL that makes the same table, and DESC its columns", async () => {
  const db = await openForTest();
  await db.query(`CREATE TABLE t (id BIGINT NOT NULL COMMENT 'it''s "the" key', \`a b\` DECIMAL(18,2), tags ARRAY<STRING>, v VARIANT)
    COMMENT 'orders' DISTRIBUTED BY HASH(id) BUCKETS 4 ORDER BY (v.shop, id DESC)
    PROPERTIES ("replication_num" = "3", "time_column" = "v.meta.ts", "time_unit" = "s", "retention" = "999999999d")`);
  const [[, sql]] = await tuples(db, "SHOW CREATE TABLE t");
  expect(sql).toMatch(/"time_column" = "v.meta.ts".*"retention" = "999999999d"/s);
  await db.query(`DROP TABLE t; ${sql}`);
  expect(await tuples(db, "SHOW CREATE TABLE t")).toEqual([["t", sql]]);
  const { rows } = await db.query("DESC t");
  expect(rows.map(({ Field, Null }) => `${Field} ${Null}`)).toEqual(["id NO", "a b YES", "tags YES", "v YES"]);
  expect(rows[0].Comment).toBe(`it's "the" key`);
});

test.each([
  ["CREATE TABLE t (id INT)", "ALREADY_EXISTS"],
  ["CREATE TABLE u (id INT, ID INT)", "ALREADY_EXISTS"],
  [`CREATE TABLE u (at TIME) PROPERTIES ("time_column" = "at")`, "TYPE_MISMATCH"],
  ["CREATE OR REPLACE TABLE u (id INT)", "UNSUPPORTED"],
  ["CREATE TABLE nowhere.u (id INT)", "UNKNOWN_DATABASE"],
  [`CREATE TABLE u (id INT) PROPERTIES ("retension" = "1d")`, "INVALID_ARGUMENT"],
  [`CREATE TABLE u (id INT) PROPERTIES ("retention" = "1d")`, "INVALID_ARGUMENT"],
  [`CREATE TABLE u (id INT) PROPERTIES ("time_column" = "ts")`, "UNKNOWN_COLUMN"],
  [`CREATE TABLE u (id INT) PROPERTIES ("time_column" = "id")`, "TYPE_MISMATCH"],
  [`CREATE TABLE u (at DATE) PROPERTIES ("time_column" = "at", "retention" = "6M")`, "INVALID_ARGUMENT"],
  [`CREATE TABLE u (s STRUCT<at BIGINT>) PROPERTIES ("time_column" = "s.at")`, "TYPE_MISMATCH"],
  [`CREATE TABLE u (at DATETIME) PROPERTIES ("time_column" = "at", "time_unit" = "s")`, "TYPE_MISMATCH"],
  ["CREATE TABLE u (s STRUCT<a INT>) ORDER BY (s.b)", "UNKNOWN_COLUMN"],
  [`ALTER TABLE t SET ("time_column" = "id", "time_unit" = "0ms")`, "INVALID_ARGUMENT"],
  [`ALTER TABLE t SET ("time_column" = "extra", "time_format" = "qqq")`, "INVALID_ARGUMENT"],
  [`ALTER TABLE t SET ("ingestion" = '{"transforms": 5}')`, "INVALID_ARGUMENT"],
  [`ALTER TABLE t SET ("ingestion" = '{"dropWhen": 3}')`, "INVALID_ARGUMENT"],
  ["CREATE VIEW t AS SELECT 1", "ALREADY_EXISTS"],
  ["CREATE VIEW v AS SELECT nothing FROM t", "UNKNOWN_COLUMN"],
  ["ALTER TABLE t ADD COLUMN n INT NOT NULL", "INVALID_ARGUMENT"],
  ["ALTER TABLE t ADD COLUMN extra INT", "ALREADY_EXISTS"],
  ["ALTER TABLE t RENAME COLUMN id TO extra", "ALREADY_EXISTS"],
  ["ALTER TABLE t ADD COLUMN n INT, DROP COLUMN missing", "UNKNOWN_COLUMN"],
  ["DELETE FROM t WHERE idd = 1", "UNKNOWN_COLUMN"],
  ["DELETE FROM t WHER id = 1", "SYNTAX_ERROR"],
  ["DELETE FROM t WHERE count(*) > 0", "INVALID_QUERY"],
  ["DROP TABLE u", "UNKNOWN_TABLE"],
  ["DROP VIEW t", "UNKNOWN_TABLE"],
  ["DROP DATABASE `default`", "INVALID_ARGUMENT"],
  ["OPTIMIZE TABLE u", "UNKNOWN_TABLE"],
  ["SELECT * FROM t VERSION AS OF 7", "UNKNOWN_VERSION"],
] as const)("%s fails with %s and changes nothing", async (sql, code) => {
  const db = await openForTest({ threads: 1 });
  await db.query("CREATE TABLE t (id INT)");
  await db.load("t", lines([{ id: 1, extra: 2 }]));
  await expect(db.query(sql)).rejects.toMatchObject(failure(code));
  expect((await db.query("SELECT * FROM t")).rows).toEqual([{ id: 1, extra: 2 }]);
  expect(await tuples(db, "SHOW TABLES")).toEqual([["t"]]);
});

test("a definition finds a STRUCT's field in any case, as a query does", async () => {
  const db = await openForTest({ threads: 1 });
  await db.query("CREATE TABLE t (s STRUCT<a INT>) ORDER BY (s.A)");
  await db.load("t", lines([2, 3, 1].map((a) => ({ s: { a } }))));
  expect(await tuples(db, "SELECT s.A FROM t")).toEqual([[1], [2], [3]]);
});

test("NOT NULL refuses a whole load", async () => {
  const db = await openForTest();
  await db.query("CREATE TABLE t (id INT NOT NULL, n INT)");
  await expect(db.load("t", lines([{ id: 1 }, { n: 2 }]))).rejects.toThrow(/id/);
  expect(await idsOf(db)).toEqual([]);
});

test("a column keeps its values through renames, and a new one of an old name starts empty", async () => {
  const { db, home } = await openOnDisk();
  await db.query("CREATE TABLE t (id INT, a STRING, b STRING, c INT)");
  await db.load("t", lines([{ id: 1, a: "a", b: "b", c: 7 }]));
  await db.query("ALTER TABLE t RENAME COLUMN a TO x, RENAME COLUMN b TO a, RENAME COLUMN x TO b, DROP COLUMN c");
  await db.query("ALTER TABLE t ADD COLUMN c STRING AFTER id");
  await db.load("t", lines([{ id: 2, a: "A", c: "new" }]));
  const expected = [
    [1, null, "a", "b"],
    [2, "new", null, "A"],
  ];
  expect(await tuples(db, "SELECT * FROM t")).toEqual(expected);
  expect(await idsOf(db, "t WHERE a = 'b' AND c IS NULL")).toEqual([1]);
  await db.query("OPTIMIZE TABLE t");
  expect(await tuples(await openAt(home), "SELECT * FROM t")).toEqual(expected);
  expect((await db.query("SELECT * FROM t VERSION AS OF 1")).rows).toEqual([{ id: 1, a: "a", b: "b", c: 7 }]);
});

test("VERSION AS OF sees the rows from before DELETE and TRUNCATE", async () => {
  const { db } = await openOnDisk();
  await db.load("t", withIds(0, 3));
  await db.query("DELETE FROM t WHERE id = ?", [1]);
  await db.query("TRUNCATE TABLE t");
  expect(await Promise.all([1, 2, 3].map((id) => idsOf(db, `t VERSION AS OF ${id}`)))).toEqual([[0, 1, 2], [0, 2], []]);
});

test("a table that takes a dropped one's name has nothing of it, for a second database too", async () => {
  const { db, home } = await openOnDisk();
  const other = await openAt(home);
  await db.load("t", withIds(0, 2));
  expect(await idsOf(other)).toEqual([0, 1]);
  await db.query("DROP TABLE t; DROP TABLE IF EXISTS t");
  expect(readdirSync(join(home, "default.db"))).toEqual([]);
  await db.load("t", withIds(5, 7));
  expect(await idsOf(other)).toEqual([5, 6]);
});

test("a view is stored, follows its table, and keeps the database that it was made in", async () => {
  const { db, home } = await openOnDisk();
  await db.load("t", withIds(0, 3));
  await db.query("CREATE VIEW v (id) AS SELECT id + 10 FROM t WHERE id > 0; CREATE VIEW w AS SELECT * FROM v");
  await db.query("CREATE VIEW IF NOT EXISTS v AS SELECT 1; DELETE FROM t WHERE id = 2");
  const other = await openAt(home);
  await other.query("CREATE DATABASE shop; USE shop; CREATE TABLE t (id INT)");
  expect(await idsOf(other, "`default`.w")).toEqual([11]);
  expect(await tuples(db, "SHOW CREATE VIEW w")).toEqual([["w", "CREATE VIEW `w` AS SELECT * FROM v"]]);
  await expect(db.query("CREATE OR REPLACE VIEW v AS SELECT * FROM w")).rejects.toThrow(/defined by itself/);
  await expect(db.query("DELETE FROM v")).rejects.toThrow(/is a view/);
  await db.query("DROP TABLE t");
  await expect(db.query("SELECT * FROM v")).rejects.toThrow(/In the view v: There is no table t/);
});

test("DROP DATABASE takes its tables and views", async () => {
  const { db, home } = await openOnDisk();
  await db.query("CREATE DATABASE shop; CREATE DATABASE IF NOT EXISTS shop; CREATE VIEW shop.v AS SELECT 1");
  await db.load("shop.t", withIds(0, 1));
  expect(await tuples(db, "SHOW TABLES FROM shop")).toEqual([["t"], ["v"]]);
  await expect(db.query("CREATE DATABASE shop")).rejects.toMatchObject(failure("ALREADY_EXISTS"));
  await db.query("DROP DATABASE shop");
  expect(await tuples(db, "SHOW DATABASES")).toEqual([["default"]]);
  expect(readdirSync(home)).toEqual(["_varietal"]);
  expect(await tuples(db, "CREATE DATABASE shop; SHOW TABLES FROM shop")).toEqual([]);
});

test.each(["..", "../t", "a/b", "a\\b", "/etc", "t$branch_x", " t", "a\0b", "x".repeat(300)])(
  "the name %j reaches no file",
  async (name) => {
    const { db, home } = await openOnDisk();
    const quoted = `\`${name}\``;
    for (const sql of [
      "CREATE TABLE # (id INT)",
      "CREATE DATABASE #",
      "DROP TABLE #",
      "DROP DATABASE #",
      "DROP TABLE #.t",
    ]) {
      await expect(db.query(sql.replace("#", () => quoted))).rejects.toMatchObject(failure("INVALID_ARGUMENT"));
    }
    await expect(db.load(quoted, withIds(0, 1))).rejects.toMatchObject(failure("INVALID_ARGUMENT"));
    await expect(db.query(`SELECT * FROM ${quoted}`)).rejects.toMatchObject({ name: "VarietalError" });
    expect(readdirSync(home)).toEqual([]);
  },
);

test("a table of a newer format is refused by name, and left alone", async () => {
  const { db, home, root, files } = await openOnDisk();
  await db.load("t", withIds(0, 1));
  await db.close();
  const schema = join(root, "schema/schema-0");
  writeFileSync(schema, readFileSync(schema, "utf8").replace('format-version": "1"', 'format-version": "2"'));
  const later = await openAt(home);
  for (const sql of ["SELECT * FROM t", "TRUNCATE t", "DROP TABLE t", "OPTIMIZE TABLE t"]) {
    await expect(later.query(sql)).rejects.toThrow(/in format 2, and this version of Varietal reads 1/);
  }
  expect(files("bucket-0")).toHaveLength(1);
});

test("a read-only database changes nothing", async () => {
  const { db, home } = await openOnDisk();
  await db.load("t", withIds(0, 1));
  const reader = await openAt(home, { readOnly: true });
  const changes = "CREATE TABLE u (a INT);DROP TABLE t;TRUNCATE t;OPTIMIZE TABLE t;ALTER TABLE t ADD a INT";
  for (const sql of `${changes};CREATE VIEW v AS SELECT 1;CREATE DATABASE d`.split(";")) {
    await expect(reader.query(sql)).rejects.toMatchObject(failure("READ_ONLY"));
  }
  await expect(reader.maintain()).rejects.toMatchObject(failure("READ_ONLY"));
  expect(await idsOf(reader)).toEqual([0]);
});

test("SHOW SEGMENTS gives each segment's times, by the time column that the table has now", async () => {
  const db = await openForTest();
  await db.query(`CREATE TABLE t PROPERTIES ("time_column" = "at", "segment_granularity" = "day")`);
  await db.load("t", lines([{}, ...["01T10:00:00Z", "02T00:30:00+01:00"].map((time) => ({ at: `2024-01-${time}` }))]));
  const ranges = async () =>
    (await db.query("SHOW SEGMENTS FROM t")).rows.map(({ MinTime, MaxTime }) => `${MinTime} ${MaxTime}`).sort();
  expect(await ranges()).toEqual(["2024-01-01T10:00:00.000Z 2024-01-01T23:30:00.000Z", "null null"]);
  await db.query(`ALTER TABLE t SET ("time_column" = "other")`);
  expect(await ranges()).toEqual(["null null", "null null"]);
});

test("a column may be renamed or dropped unless a stored expression reads it", async () => {
  const db = await openForTest();
  await db.query("CREATE TABLE t (page VARIANT, url STRING, ms INT AS page.ms, link STRING AS page.url)");
  await db.query("ALTER TABLE t RENAME COLUMN ms TO took, DROP COLUMN url");
  await expect(db.query("ALTER TABLE t DROP COLUMN page")).rejects.toMatchObject(failure("INVALID_ARGUMENT"));
  await db.load("t", lines([{ page: { ms: 3, url: "/" } }]));
  expect(await tuples(db, "SELECT took, link FROM t")).toEqual([[3, "/"]]);
  await expect(db.query("DELETE FROM t WHERE nothing")).rejects.toMatchObject({ hint: "There are page, took, link." });
});
