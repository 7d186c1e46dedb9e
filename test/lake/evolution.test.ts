import { rmSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { tuples } from "../support/database.js";
import { filesystem, openLake } from "./support.js";
import { bigints, type Columns, texts, writtenTable } from "./written-table.js";

const field = (id: number, name: string, type: unknown) => ({ id, name, type });
const row = (...fields: object[]) => ({ type: "ROW", fields });
const unsupported = (message: RegExp) => ({ code: "UNSUPPORTED", message: expect.stringMatching(message) });

describe("a table whose schema changes", () => {
  it("follows swapped and reused names, whatever is cached", async () => {
    const table = writtenTable();
    await table.addSchema({ a: "BIGINT", b: "BIGINT", c: "BIGINT" });
    await table.commit([await table.file([bigints("a", [1]), bigints("b", [2]), bigints("c", [3])])]);
    const db = await openLake(filesystem(table.warehouse));
    const read = (rest = "") => tuples(db, `SELECT a, b, c FROM lake.demo.t ${rest} GROUP BY a, b, c`);
    expect(await read()).toEqual([[1, 2, 3]]);
    await table.addSchema({}, { fields: [field(0, "b", "BIGINT"), field(1, "a", "BIGINT"), field(3, "c", "BIGINT")] });
    expect(await read()).toEqual([[2, 1, null]]);
    expect(await read("WHERE a = 2 AND c IS NULL")).toEqual([[2, 1, null]]);
    expect(await read("VERSION AS OF 1")).toEqual([[1, 2, 3]]);
  });

  it("matches the fields of a ROW by id", async () => {
    const table = writtenTable();
    await table.addSchema({ r: row(field(1, "x", "INT"), field(2, "y", "INT"), field(3, "z", "INT")) });
    const schema = [
      { name: "root", num_children: 1 },
      { name: "r", num_children: 3, repetition_type: "OPTIONAL" },
      ...["x", "y", "z"].map((name) => ({ name, type: "INT32", repetition_type: "OPTIONAL" })),
    ];
    await table.commit([
      await table.file([{ name: "r", data: [{ x: 1, y: 2, z: 3 }, null] }] as Columns, {}, { schema } as object),
    ]);
    await table.addSchema({ r: row(field(2, "x", "BIGINT"), field(1, "y", "INT"), field(4, "z", "STRING")) });
    const db = await openLake(filesystem(table.warehouse));
    expect(await tuples(db, "SELECT r, r.x, r.y, r.z FROM lake.demo.t")).toEqual([
      [{ x: 2, y: 1, z: null }, 2, 1, null],
      [null, null, null, null],
    ]);
    const [[text]] = await tuples(db, "SELECT CAST(r AS VARCHAR) FROM lake.demo.t");
    expect(JSON.parse(text)).toEqual({ x: 2, y: 1, z: null });
    expect(await tuples(db, "SELECT count(*) FROM lake.demo.t WHERE r.x = 2 AND r.z IS NULL")).toEqual([[1]]);
  });

  it("casts where that is exact, and refuses the rest by name", async () => {
    const table = writtenTable();
    await table.addSchema({ d: "BIGINT", n: "BIGINT", s: "BIGINT", i: "BIGINT", blob: "BLOB" });
    await table.commit([
      await table.file([...[..."dnsi"].map((name) => bigints(name, [9, 10])), texts("blob", ["", ""])]),
    ]);
    await table.addSchema({ d: "DOUBLE", n: "DECIMAL(30, 1)", s: "STRING", i: "INT", blob: "BLOB" });
    const db = await openLake(filesystem(table.warehouse));
    expect(await tuples(db, "SELECT d / 4, n, s FROM lake.demo.t WHERE s < '5'")).toEqual([[2.5, "10.0", "10"]]);
    await expect(db.query("SELECT i FROM lake.demo.t")).rejects.toMatchObject(unsupported(/from BIGINT to INT/));
    await expect(db.query("SELECT `blob` FROM lake.demo.t")).rejects.toMatchObject(unsupported(/BLOB, of column blob/));
  });

  const cents = { type: "INT64", converted_type: "DECIMAL", precision: 10, scale: 2 };
  it.each([
    ["BOOLEAN", { type: "BOOLEAN" }, true, "INT", 1],
    ["BOOLEAN", { type: "BOOLEAN" }, true, "DECIMAL(3, 2)", "1.00"],
    ["BOOLEAN", { type: "BOOLEAN" }, false, "STRING", "false"],
    ["INT", { type: "INT32" }, 2 ** 24 + 1, "FLOAT", 2 ** 24],
    ["DECIMAL(10, 2)", cents, -50n, "STRING", "-0.50"],
    ["DECIMAL(10, 2)", cents, 1234567891n, "DOUBLE", 12345678.91],
    ["DATE", { type: "INT32", converted_type: "DATE" }, -1, "STRING", "1969-12-31"],
    ["TIMESTAMP(3)", { type: "INT64", converted_type: "TIMESTAMP_MILLIS" }, -1n, "DATE", "1969-12-31"],
    ["STRING", { type: "BYTE_ARRAY", converted_type: "UTF8" }, "é", "BYTES", Uint8Array.of(0xc3, 0xa9)],
    ["STRING", { type: "BYTE_ARRAY", converted_type: "UTF8" }, "é", "VARBINARY(1)", undefined],
    ["DECIMAL(10, 2)", cents, -50n, "VARCHAR(4)", undefined],
    ["DECIMAL(10, 2)", cents, -50n, "BIGINT", undefined],
  ])("changes %s (%#) as Java does, or refuses", async (old, element, stored, now, expected) => {
    const table = writtenTable();
    await table.addSchema({ c: old });
    const schema = [
      { name: "root", num_children: 1 },
      { name: "c", repetition_type: "OPTIONAL", ...element },
    ];
    await table.commit([await table.file([{ name: "c", data: [stored, null] }] as Columns, {}, { schema } as object)]);
    await table.addSchema({ c: now });
    const reading = tuples(
      await openLake(filesystem(table.warehouse), { timeZone: "+08:00" }),
      "SELECT c FROM lake.demo.t",
    );
    if (expected === undefined) await expect(reading).rejects.toMatchObject(unsupported(/change of type/));
    else expect(await reading).toEqual([[expected], [null]]);
  });
});

it("refuses a data file that lacks a partition column, which would read as NULL", async () => {
  const table = writtenTable();
  await table.addSchema({ n: "BIGINT", p: "BIGINT" }, { partitionKeys: ["p"] });
  await table.commit([await table.file([bigints("n", [1])], { partition: [7] }, {}, "p=7/")]);
  const db = await openLake(filesystem(table.warehouse));
  await expect(db.query("SELECT p FROM lake.demo.t")).rejects.toMatchObject(unsupported(/partition column p/));
});

it("finds each file of a partition that Java and PyPaimon name differently", async () => {
  const table = writtenTable();
  await table.addSchema({ n: "BIGINT", p: "DATE" }, { partitionKeys: ["p"] });
  const schema = [
    { name: "root", num_children: 2 },
    { name: "n", type: "INT64", repetition_type: "REQUIRED" },
    { name: "p", type: "INT32", converted_type: "DATE", repetition_type: "REQUIRED" },
  ];
  const add = async (n: number, directory: string) => {
    const columns = [
      { name: "n", data: [BigInt(n)] },
      { name: "p", data: [7] },
    ] as Columns;
    await table.commit([await table.file(columns, { partition: [7] }, { schema } as object, directory)]);
  };
  await add(1, "p=7/");
  await add(10, "p=1970-01-08/");
  const db = await openLake(filesystem(table.warehouse));
  const sql = "SELECT sum(n) FROM lake.demo.t WHERE p = '1970-01-08'";
  expect(await tuples(db, sql)).toEqual([[11]]);
  expect(await db.query(sql)).toMatchObject({ stats: { bytesRead: 0 } });
  await add(100, "p=neither/");
  await expect(db.query(sql)).rejects.toMatchObject({ code: "FILE_NOT_FOUND", file: expect.stringContaining("p=7/") });
});

describe("a table that is being written", () => {
  async function twoCommits(options = {}) {
    const table = writtenTable();
    await table.addSchema({ n: "BIGINT" });
    const db = await openLake(filesystem(table.warehouse), options);
    const sum = async (rest = "") => (await tuples(db, `SELECT sum(n) FROM lake.demo.t ${rest}`))[0][0];
    const sums = [await sum()];
    for (const n of [1, 10]) {
      await table.commit([await table.file([bigints("n", [n])])]);
      sums.push(await sum());
    }
    return { table, sum, sums };
  }

  it("shows each query its newest snapshot", async () => expect((await twoCommits()).sums).toEqual([null, 1, 11]));

  it("shows the rows of a new table at the same path, whose schemas and snapshots have the same names", async () => {
    const { table, sum } = await twoCommits();
    rmSync(`${table.warehouse}/demo.db/t`, { recursive: true });
    const again = writtenTable(table.warehouse, "again");
    await again.addSchema({ n: "BIGINT" });
    for (const n of [2, 20]) await again.commit([await again.file([bigints("n", [n])])]);
    expect([await sum(), await sum("VERSION AS OF 1")]).toEqual([22, 2]);
  });

  it("travels to a time in the database's zone", async () => {
    const { sum } = await twoCommits({ timeZone: "+08:00" });
    expect(await sum("TIMESTAMP AS OF '1970-01-01 08:00:01.999'")).toBe(1);
    expect(await sum("FOR TIMESTAMP AS OF TIMESTAMP '1970-01-01 08:00:02'")).toBe(11);
    await expect(sum("TIMESTAMP AS OF '1970-01-01 08:00:00'")).rejects.toMatchObject({ code: "UNKNOWN_VERSION" });
    for (const clause of [
      "TIMESTAMP AS OF 2000",
      "TIMESTAMP AS OF 'soon'",
      "VERSION AS OF NULL",
      "VERSION AS OF 1.5",
    ]) {
      await expect(sum(clause)).rejects.toMatchObject({ code: "INVALID_ARGUMENT" });
    }
  });

  it("fails on a data file that is missing, or is not the one that the manifest describes", async () => {
    const { table, sum } = await twoCommits();
    const entry = await table.file([bigints("n", [5])], { file: { _ROW_COUNT: 2 } });
    await table.commit([entry]);
    await expect(sum()).rejects.toMatchObject({ code: "BAD_TABLE" });
    await table.commit([{ ...entry, deleted: true }, { name: "gone" }]);
    await expect(sum()).rejects.toMatchObject({
      code: "FILE_NOT_FOUND",
      file: expect.stringContaining("gone.parquet"),
    });
    expect(await sum("VERSION AS OF 2")).toBe(11);
  });
});
