import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { openDatabase } from "../lake/support.js";
import { temporaryDirectory } from "../support/temporary.js";
import { repeated } from "./support.js";

async function load(lines: readonly string[], options = {}) {
  const root = temporaryDirectory({ "in.jsonl": lines.join("\n") });
  const db = await openDatabase(join(root, "db"), options);
  await db.load("t", join(root, "in.jsonl"));
  const texts = async (source: string) =>
    (await db.query(`SELECT CAST(_doc AS VARCHAR) AS text FROM ${source}`)).rows.map(({ text }) => text);
  return { db, inTable: () => texts("t"), inFile: () => texts(`'${join(root, "in.jsonl")}'`) };
}

describe("a loaded table", () => {
  it("tells a key from the shredded one that differs only in case", async () => {
    const { db } = await load([...repeated(999, () => '{"Foo":1}'), '{"foo":2}']);
    expect((await db.query("SELECT foo, Foo AS upper FROM t WHERE foo = 2")).rows).toEqual([{ foo: 2, upper: null }]);
  });

  it("prints shredded objects and arrays as the plain ones, with the keys that were left over", async () => {
    const { inTable, inFile } = await load([
      ...repeated(999, () => '{"o":{"x":42},"l":[42],"id":1}'),
      '{"id":1,"name":"x"}',
    ]);
    expect(await inTable()).toEqual(await inFile());
  });

  it("is not pruned by statistics that miss a value of another kind", async () => {
    const { db } = await load([...repeated(999, () => '{"x":700}'), '{"x":700.5}']);
    expect((await db.query("SELECT x FROM t WHERE x != 700")).rows).toEqual([{ x: 700.5 }]);
  });

  it("answers for a key first seen on line 30,000", async () => {
    const { db } = await load([...repeated(29_999, (id) => `{"id":${id}}`), '{"late":true}'], { memoryLimit: "8MB" });
    expect((await db.query("SELECT count(late) AS n FROM t")).rows).toEqual([{ n: 1 }]);
  });

  it("knows its shredded keys from the footer, unless their rows are deleted", async () => {
    const { db } = await load(
      repeated(2000, (id) => (id % 2 ? `{"id":${id}}` : `{"o":{"l":[{"x":${id}}]},"id":${id}}`)),
    );
    const [first, second] = [
      await db.query("SELECT o.absent FROM t LIMIT 0"),
      await db.query("SELECT id FROM t LIMIT 0"),
    ];
    expect([first.stats.rowsScanned, second.stats.rowsScanned, second.stats.bytesRead]).toEqual([0, 0, 0]);
    await db.query("DELETE FROM t WHERE id % 2 = 0");
    await expect(db.query("SELECT o FROM t")).rejects.toMatchObject({ code: "UNKNOWN_COLUMN" });
  });

  it("gives columns to all the keys of many wide rows, but only to the commonest where rows have few of them", async () => {
    const leavesFor = async (rowCount: number, keysInRow: number) => {
      const line = (row: number) =>
        `{${repeated(keysInRow, (key) => `"k${(row * keysInRow + key) % 200}":"${"x".repeat(90)}"`)}}`;
      const { db } = await load(repeated(rowCount, line), { memoryLimit: "128MB" });
      const { rows } = await db.query("SHOW PATHS FROM t");
      return rows.filter(({ Path, Shredded }) => Path !== "$" && Shredded === "YES").length;
    };
    expect([await leavesFor(300, 200), await leavesFor(3000, 20), await leavesFor(10, 200)]).toEqual([200, 149, 149]);
  });

  it("has few segments although its rows keep changing shape", async () => {
    const padding = "x".repeat(200);
    const lines = repeated(60_000, (row) => `{"shape${Math.floor(row / 3000)}":"${padding}"}`);
    const { db, inTable } = await load(lines, { memoryLimit: "8MB" });
    expect((await db.query("SHOW SEGMENTS FROM t")).rows.length).toBeOneOf([2, 3, 4, 5]);
    expect((await inTable()).join("\n") === lines.join("\n")).toBe(true);
  });

  it("is read in little memory where keys never repeat, and where arrays are long", async () => {
    const keys = (row: number) => repeated(8, (key) => `"${row}-${key}-of-some-length":0`);
    const { db } = await load(
      repeated(40_000, (row) => `{"m":{${keys(row)}},"l":[${repeated(row % 20 ? 0 : 500, String)}]}`),
      { memoryLimit: "16MB", threads: 1 },
    );
    expect((await db.query("SHOW PATHS FROM t")).warnings).toHaveLength(1);
    expect((await db.query("SELECT sum(json_length(m)) AS n FROM t")).rows).toEqual([{ n: 320_000 }]);
    expect((await db.query("SELECT count(*) AS n, max(e) AS e FROM t, unnest(l) AS u(e)")).rows).toEqual([
      { n: 1_000_000, e: 499 },
    ]);
  });

  it("is compacted in little memory although some of its texts are very long", async () => {
    const text = (row: number) =>
      repeated(row % 40 ? 150 : 60_000, (word) => Math.imul(row + word, 0x9e3779b1).toString(36)).join(" ");
    const { db, inTable, inFile } = await load(
      repeated(1600, (row) => `{"id":${row},"text":"${text(row)}"}`),
      { memoryLimit: "32MB", threads: 2 },
    );
    await db.query("DELETE FROM t WHERE id = 1599");
    await db.query("OPTIMIZE TABLE t");
    expect((await inTable()).join("\n") === (await inFile()).slice(0, -1).join("\n")).toBe(true);
  });

  it.each<[string, number, (row: number) => string]>([
    ["5,000 keys each", 40, (row) => `{${repeated(5000, (key) => `"k${key}":${row * key}`)}}`],
    ["keys that never repeat", 20_000, (row) => `{"a${row}":1,"m":{"b${row}":"x"}}`],
    ["long strings", 12, (row) => `{"s":"${`${row} `.repeat(row % 4 ? 10 : 400_000)}"}`],
    ["deep nesting", 100, (row) => `${'{"a":['.repeat(400)}${row}${"]}".repeat(400)}`],
    ["long arrays", 10, () => `{"l":[${repeated(10_000, (x) => `{"x":${x},"k${x % 100}":1}`)}]}`],
  ])("holds documents with %s, in little memory", async (_, count, line) => {
    const { inTable, inFile } = await load(repeated(count, line), { memoryLimit: "32MB", threads: 2 });
    expect((await inTable()).join("\n") === (await inFile()).join("\n")).toBe(true);
  });
});
