import { expect, it } from "vitest";
import { printedQuery } from "./support.js";

const records = (...texts: string[]) =>
  `CREATE TABLE t; INSERT INTO t VALUES ${texts.map((text) => `(parse_json('${text}'))`)};`;
const DRIFTING = `${records('{"ms":5}', '{"tags":["a"],"ms":120}')} SELECT 1 AS id, *, 0 AS z FROM t`;

it("gives CSV a column for a key first seen in the last record", async () => {
  expect(await printedQuery("csv", DRIFTING)).toBe('"id","ms","tags","z"\r\n1,5,,0\r\n1,120,"[""a""]",0\r\n');
});

it("gives a table the same columns", async () => {
  expect((await printedQuery("table", DRIFTING)).split("\n").filter((line) => line.startsWith("│"))).toEqual([
    "│ id │  ms │ tags  │ z │",
    "│  1 │   5 │ NULL  │ 0 │",
    '│  1 │ 120 │ ["a"] │ 0 │',
  ]);
});

it("shows the column's own name for records that are no objects, and when there are no keys", async () => {
  expect(await printedQuery("csv", `${records("7", '{"a":1}')} SELECT * FROM t`)).toBe('"_doc","a"\r\n7,\r\n,1\r\n');
  expect(await printedQuery("csv", "CREATE TABLE t; SELECT * FROM t")).toBe('"_doc"\r\n');
});

it("keeps the digits of nested integers in jsonl", async () => {
  const record = '{"a":[{"id":1639054811930692679}]}';
  expect(await printedQuery("jsonl", `${records(record)} SELECT * FROM t`)).toBe(`${record}\n`);
});

it("prints only the last statement as CSV", async () => {
  const keys = JSON.stringify(Object.fromEntries(Array.from({ length: 17_000 }, (_, n) => [`k${n}`, n])));
  expect(await printedQuery("csv", `${records(keys)} SELECT * FROM t; SELECT 1 AS a`)).toBe('"a"\r\n1\r\n');
});
