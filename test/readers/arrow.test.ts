import { gzipSync } from "node:zlib";
import * as arrow from "apache-arrow";
import { expect, test } from "vitest";
import { openForTest } from "../support/database.js";
import { EVERY_TYPE, read, TINY_PIECES } from "./support.js";

test.each(["stream", "file"] as const)(
  "gives back every type from an IPC %s, also in gzip and as a stream",
  async (format) => {
    const db = await openForTest(TINY_PIECES);
    const result = await db.query(EVERY_TYPE);
    const bytes = arrow.tableToIPC(result.toArrow(), format);
    const { rows, types } = await read("t.arrow", bytes, {}, db);
    expect(rows).toEqual(result.rows);
    expect(types).toEqual(result.columns.map(({ type }) => type));
    expect((await read("unnamed", gzipSync(bytes), {}, db)).rows).toEqual(result.rows);
    await db.load("t", new Blob([bytes.slice()]).stream());
    expect((await db.query("SELECT * FROM t ORDER BY n")).rows).toEqual(result.rows);
    expect((await db.query("SELECT v.a[1] AS x, s.x AS y FROM 't.arrow' WHERE n = 4")).rows).toEqual([
      { x: "z", y: 4 },
    ]);
  },
);

test("loads a table of the application's own apache-arrow, sliced and with dictionaries", async () => {
  const db = await openForTest(TINY_PIECES);
  const records = Array.from({ length: 40 }, (_, n) => ({ n, word: n % 7 ? `w${n % 3}` : null, list: [n, 1] }));
  const [first, second] = [records.slice(0, 20), records.slice(20)].map((part) => arrow.tableFromJSON(part));
  await db.load("t", first.slice(3));
  await db.load("t", second);
  expect((await db.query("SELECT * FROM t ORDER BY n")).rows).toEqual(records.slice(3));
  await db.load("every", (await db.query(EVERY_TYPE)).toArrow());
  expect((await db.query("SELECT * FROM every ORDER BY n")).rows).toEqual((await db.query(EVERY_TYPE)).rows);
});

test("follows a stream that replaces its dictionary", async () => {
  const type = new arrow.Dictionary(new arrow.Utf8(), new arrow.Int8());
  const tables = [
    ["a", "b", "a"],
    ["c", null],
  ].map((words) => new arrow.Table({ word: arrow.vectorFromArray(words, type) }));
  const { rows } = await read("d.arrows", arrow.tableToIPC(tables[0].concat(tables[1])));
  expect(rows.map(({ word }) => word)).toEqual(["a", "b", "a", "c", null]);
});

test("refuses what is cut short, a second stream and a type that it lacks", async () => {
  const table = arrow.tableFromArrays({ n: Int32Array.of(1, 2, 3) });
  const [stream, file] = [arrow.tableToIPC(table, "stream"), arrow.tableToIPC(table, "file")];
  for (const bytes of [stream.subarray(0, -12), file.subarray(0, -1), Buffer.concat([stream, stream])])
    await expect(read("t.arrow", bytes)).rejects.toMatchObject({ code: "BAD_ARROW", file: "t.arrow" });
  const intervals = new arrow.Table({
    span: arrow.vectorFromArray([Int32Array.of(1, 2)], new arrow.IntervalDayTime()),
  });
  await expect(read("t.arrow", arrow.tableToIPC(intervals))).rejects.toThrow("field span is not supported");
});

test.each(["stream", "file"] as const)("gathers the small batches of a %s, of every type", async (format) => {
  for (const db of [await openForTest({ threads: 1 }), await openForTest(TINY_PIECES)]) {
    const result = await db.query(EVERY_TYPE);
    const table = arrow.tableFromIPC(result.toIpc());
    const batches = Array.from({ length: 40 }, (_, n) => table.slice((n * 3) % 30, ((n * 3) % 30) + 3).batches).flat();
    const { rows } = await read("t.arrow", arrow.tableToIPC(new arrow.Table(batches), format), {}, db);
    expect(rows).toEqual(Array(4).fill(result.rows).flat());
  }
});

test("keeps a dictionary for as long as small batches use it", async () => {
  const type = new arrow.Dictionary(new arrow.Utf8(), new arrow.Int16());
  const words = Array.from({ length: 3000 }, (_, n) => `word ${n}`);
  const batches = [0, 1000, 2000].flatMap((first) => {
    const table = new arrow.Table({ word: arrow.vectorFromArray(words.slice(first, first + 1000), type) });
    return Array.from({ length: 500 }, (_, n) => table.slice(2 * n, 2 * n + 2).batches).flat();
  });
  const { rows } = await read("d.arrows", arrow.tableToIPC(new arrow.Table(batches)));
  expect(rows.map(({ word }) => word)).toEqual(words);
});
