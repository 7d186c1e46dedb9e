import { execFile } from "node:child_process";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { inspect, promisify } from "node:util";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { MemoryStorage } from "../../src/storage/memory-storage.js";
import { type Database, tuples } from "../support/database.js";
import { temporaryDirectory } from "../support/temporary.js";
import { createCatalogSql, filesystem, openDatabase, openLake } from "./support.js";
import { bigints, writtenTable } from "./written-table.js";

const SECRET = "hush-hush";
const command = (...args: string[]) => promisify(execFile)(process.execPath, ["dist/cli.js", ...args]);
const namesOf = async (db: Database, sql: string) => (await tuples(db, sql)).map(([name]) => name);
const failureOf = (db: Database, sql: string) =>
  db.query(sql).then(
    () => expect.unreachable(sql),
    (error) => error,
  );

async function warehouse() {
  const table = writtenTable();
  await table.addSchema({ n: "BIGINT", v: "VARIANT" });
  const v = {
    name: "v",
    type: "VARIANT" as const,
    data: [{ x: 1 }, { x: 2 }, { x: 3 }, { x: "many" }],
    shredding: { x: "INT32" },
  };
  await table.commit([await table.file([bigints("n", [1, 2, 3, 4]), v])]);
  return table.warehouse;
}

describe("catalog statements", () => {
  it("list catalogs, databases and tables", async () => {
    const db = await openDatabase();
    await db.query(
      `CREATE EXTERNAL CATALOG lake COMMENT 'events' PROPERTIES ("type" = "paimon", "paimon.catalog.type" = "filesystem", "paimon.catalog.warehouse" = ?)`,
      [await warehouse()],
    );
    expect((await db.query("SHOW CATALOGS")).rows).toEqual([
      { Catalog: "default_catalog", Type: "Internal", Comment: null },
      { Catalog: "lake", Type: "Paimon", Comment: "events" },
    ]);
    expect(await namesOf(db, "SHOW CATALOGS LIKE '%a_e'")).toEqual(["lake"]);
    expect(await namesOf(db, "SHOW CATALOGS LIKE 'default\\_%t%g'")).toEqual(["default_catalog"]);
    expect(await namesOf(db, "SHOW DATABASES")).toEqual(["default"]);
    expect(await namesOf(db, "SHOW TABLES")).toEqual([]);
    expect((await db.query("SHOW DATABASES FROM lake")).rows).toEqual([{ Database: "demo" }]);
    expect((await db.query("SHOW TABLES FROM lake.demo")).rows).toEqual([{ Tables_in_demo: "t" }]);
    const [[, sql]] = await tuples(db, "SHOW CREATE CATALOG lake");
    expect(await tuples(db, `DROP CATALOG lake; ${sql}; SELECT count(*) FROM lake.demo.t`)).toEqual([[4]]);
  });

  it("complete names from what is in use", async () => {
    const db = await openLake(filesystem(await warehouse()));
    expect((await db.query("SET CATALOG lake")).rows).toEqual([]);
    expect(await tuples(db, "SELECT max(t.n) FROM demo.t")).toEqual([[4]]);
    expect(await failureOf(db, "SELECT * FROM t")).toMatchObject({ code: "UNKNOWN_DATABASE" });
    expect(await tuples(db, "USE demo; SELECT max(n) FROM t")).toEqual([[4]]);
    expect(await tuples(db, "WITH t AS (SELECT 0 AS n) SELECT max(n) FROM t")).toEqual([[0]]);
    expect(await namesOf(db, "SET CATALOG default_catalog; USE lake.demo; SHOW TABLES")).toEqual(["t"]);
    expect(await namesOf(db, "DROP CATALOG lake; DROP CATALOG IF EXISTS lake; SHOW DATABASES")).toEqual(["default"]);
  });

  it.each([
    ["SELECT * FROM lkae.demo.t", "UNKNOWN_CATALOG", "Did you mean lake?"],
    ["SELECT * FROM lake.dmeo.t", "UNKNOWN_DATABASE", "Did you mean demo?"],
    ["SELECT * FROM lake.demo.tt", "UNKNOWN_TABLE", "Did you mean t?"],
    ["SELECT * FROM demo.t", "UNKNOWN_DATABASE", "SET CATALOG"],
    ["USE lake.dmeo", "UNKNOWN_DATABASE", "Did you mean demo?"],
    ["DROP CATALOG lak", "UNKNOWN_CATALOG", "Did you mean lake?"],
    ["SHOW TABELS", "SYNTAX_ERROR", "Did you mean TABLES?"],
    ["SELECT * FROM (SELECT 1) VERSION AS OF 1", "INVALID_QUERY", "Only a Paimon table"],
    ["SELECT * FROM 'a.json' VERSION AS OF 1", "INVALID_QUERY", "Only a Paimon table"],
    [createCatalogSql(filesystem("/w")), "ALREADY_EXISTS", "IF NOT EXISTS"],
    [createCatalogSql({ type: "hive" }, "other"), "UNSUPPORTED", "hive"],
  ])("%s fails with %s", async (sql, code, words) => {
    const db = await openLake(filesystem(await warehouse()));
    expect(await failureOf(db, sql)).toMatchObject({ code, message: expect.stringContaining(words) });
    await db.query(createCatalogSql({ type: "hive" }, "IF NOT EXISTS lake"));
    expect(await namesOf(db, "SHOW CATALOGS")).toEqual(["default_catalog", "lake"]);
  });
});

describe("a stored database", () => {
  it("creates nothing until it has a catalog, and keeps it for other processes in other directories", async () => {
    const home = join(temporaryDirectory(), "db");
    const db = await openDatabase(home);
    await db.query("SHOW CATALOGS; DROP CATALOG IF EXISTS lake");
    expect(existsSync(home)).toBe(false);
    const path = await warehouse();
    await db.query(createCatalogSql(filesystem(relative(".", path))));
    expect(readFileSync(join(home, "_varietal/catalogs/1.json"), "utf8")).toContain(JSON.stringify(path));
    const sql = "SELECT sum(n) AS n FROM lake.demo.t";
    expect((await command("query", sql, "--db", home, "--format", "jsonl")).stdout).toBe('{"n":10}\n');
    await command("query", "DROP CATALOG lake", "--db", home);
    expect(await failureOf(db, sql)).toMatchObject({ code: "UNKNOWN_CATALOG" });
  });

  it.each([
    ["a directory", temporaryDirectory],
    ["a Storage", () => new MemoryStorage()],
  ])("loses no definition to racing writers, in %s", async (_, make) => {
    const home = make();
    const dbs = await Promise.all([0, 1, 2, 3, 4].map(() => openDatabase(home, { threads: 1 })));
    const create = (db: Database, name: string) => db.query(createCatalogSql(filesystem("/w"), name));
    await Promise.all(dbs.map((db, index) => create(db, `c${index}`)));
    const outcomes = await Promise.allSettled(dbs.map((db) => create(db, "same")));
    expect(outcomes.filter(({ status }) => status === "fulfilled")).toHaveLength(1);
    expect(await namesOf(await openDatabase(home), "SHOW CATALOGS")).toHaveLength(7);
  });

  it("reports the failure of an application's own Storage", async () => {
    const storage = Object.assign(new MemoryStorage(), { create: () => Promise.reject(new Error("the disk is full")) });
    const failure = await failureOf(await openDatabase(storage), createCatalogSql(filesystem("/w")));
    expect(failure).toMatchObject({ code: "IO_ERROR", message: expect.stringContaining("the disk is full") });
  });

  it("honours readOnly and externalAccess", async () => {
    const home = temporaryDirectory();
    await (await openDatabase(home)).query(createCatalogSql(filesystem(await warehouse())));
    const [count, create] = ["SELECT count(*) FROM lake.demo.t", createCatalogSql(filesystem("/w"), "other")];
    const reader = await openDatabase(home, { readOnly: true });
    expect(await tuples(reader, count)).toEqual([[4]]);
    for (const sql of [create, "DROP CATALOG lake"])
      expect(await failureOf(reader, sql)).toMatchObject({ code: "READ_ONLY" });
    const confined = await openDatabase(home, { externalAccess: false });
    const directory = 'DESC files("path" = "/w", "format" = "paimon")';
    for (const sql of [count, create, directory, "SHOW DATABASES FROM lake", "USE lake.demo", "DROP CATALOG lake"]) {
      expect(await failureOf(confined, sql)).toMatchObject({ code: "ACCESS_DENIED" });
    }
    expect(readdirSync(join(home, "_varietal/catalogs"))).toEqual(["1.json"]);
  });

  it.each([
    ['{"formatVersion":2}', "UNSUPPORTED"],
    ['{"formatVersion":1,"catalogs":[null]}', "IO_ERROR"],
    ["{", "IO_ERROR"],
  ])("refuses the stored text %s", async (text, code) => {
    const db = await openDatabase(temporaryDirectory({ "_varietal/catalogs/1.json": text }));
    expect(await failureOf(db, "SHOW CATALOGS")).toMatchObject({ code, file: expect.stringContaining("1.json") });
    expect(await tuples(db, "SELECT 1")).toEqual([[1]]);
  });
});

describe("a secret", () => {
  const secretive = (path: string) => filesystem(path, { "aws.s3.access_key": SECRET, "aws.s3.secret_key": SECRET });

  it("is stored as the name of a variable, and shown nowhere", async () => {
    const home = temporaryDirectory();
    const db = await openDatabase(home);
    const { warnings } = await db.query(`${createCatalogSql(secretive(await warehouse()))}; SELECT * FROM lake.demo.t`);
    const variables = ["VARIETAL_LAKE_AWS_S3_ACCESS_KEY", "VARIETAL_LAKE_AWS_S3_SECRET_KEY"];
    expect(warnings).toEqual(variables.map((name) => expect.stringContaining(name)));
    const shown = [
      await tuples(db, "SHOW CREATE CATALOG lake"),
      await tuples(db, "EXPLAIN ANALYZE SELECT * FROM lake.demo.t"),
      readFileSync(join(home, "_varietal/catalogs/1.json"), "utf8"),
      db,
    ];
    expect(inspect([warnings, shown], { depth: 10, showHidden: true })).not.toContain(SECRET);

    const reopened = await openDatabase(home);
    expect(await failureOf(reopened, "USE lake.demo")).toMatchObject({
      message: expect.stringContaining(variables[0]),
    });
    onTestFinished(() => void vi.unstubAllEnvs());
    for (const name of variables) vi.stubEnv(name, SECRET);
    expect(await tuples(reopened, "SELECT count(*) FROM lake.demo.t")).toEqual([[4]]);
  });

  const start = 'CREATE EXTERNAL CATALOG c PROPERTIES ("token" =';
  it.each([
    `${start} "${SECRET}" "type" = "paimon")`,
    `${start} "${SECRET})`,
    `${start} ${SECRET.replace("-", "_")})`,
    `${start} "${SECRET}", "a" = NULL)`,
    `${start.slice(0, -1)} "${SECRET}")`,
    `${start} "${SECRET}"); SELEC`,
    `SELECT nope; ${start} "${SECRET}")`,
    `SELECT * FROM 'https://127.0.0.1/a.json?sig=${SECRET}' WHERE`,
    `CRAETE CATALOG c PROPERTIES ("token" = "${SECRET}")`,
    `CREATE EXTERNAL CATALOG c ("token" = "${SECRET}")`,
  ])("stays out of the error of %s", async (sql) => {
    const failure = await failureOf(await openDatabase(), sql);
    expect(failure.name).toBe("VarietalError");
    expect(inspect([failure, failure.details], { depth: 10, showHidden: true })).not.toContain("hush");
  });
});

describe("varietal inspect", () => {
  it("shows the layout of a file, a table's directory or a catalog's table", async () => {
    const [path, home] = [await warehouse(), temporaryDirectory()];
    await command("query", createCatalogSql(filesystem(path)), "--db", home);
    const file = `${path}/demo.db/t/bucket-0/data-0.parquet`;
    for (const target of [
      [file],
      [`${path}/demo.db/t`],
      [`${path}/demo.db/t/bucket-0`],
      ["lake.demo.t", "--db", home],
    ]) {
      const { stdout } = await command("inspect", ...target, "--format", "jsonl");
      const rows = stdout
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line));
      expect(rows[1]).toMatchObject({ Field: "v", Type: "VARIANT" });
      expect(rows[2]).toMatchObject({ File: file, Rows: 4, ShreddedPaths: 1 });
      expect(rows.at(-1)).toEqual({
        Column: "v",
        Path: "$.x",
        Type: "INT",
        Files: 1,
        Typed: 3,
        Fallback: 1,
        FallbackShare: 0.25,
      });
    }
    expect((await command("inspect", file)).stdout).toMatch(/^Columns\n┌.*\nFiles\n┌.*\nVariant paths\n┌/s);
  }, 20_000);

  it("names the elements of arrays", async () => {
    const table = writtenTable();
    await table.file([{ name: "v", type: "VARIANT", data: [{ "a b": ["x"] }], shredding: { "a b": ["STRING"] } }]);
    const { rows } = await (await openDatabase()).query("SHOW SHREDDING FROM ?", [`${table.warehouse}/**/*.parquet`]);
    expect(rows.map(({ Path }) => Path)).toEqual(["$", "$['a b']", "$['a b'][*]"]);
  });

  it("refuses JSON", async () => {
    const file = join(temporaryDirectory(), "a.json");
    writeFileSync(file, "{}");
    await expect(command("inspect", file)).rejects.toMatchObject({
      stdout: "",
      stderr: expect.stringMatching(/^UNSUPPORTED/),
    });
  });
});
