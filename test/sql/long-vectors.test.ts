// The shortcuts that kernels take over blocks of rows, against the same worked out here.
import { afterAll, expect, it } from "vitest";
import { open, tuples } from "../support/database.js";

const WORDS = ["", "a", "abcdefg", "abcdefgh", "abcdefgi", "b", "é"];
const records = Array.from({ length: 3001 }, (_, id) => {
  const mixed = (id * 7919) % 3001;
  return { id, whole: mixed - 1500, half: id % 17 ? mixed - 1500.5 : null, tie: id % 40 ? 1 : 2, word: WORDS[id % 7] };
});
type Row = (typeof records)[number];
const db = await open(undefined, { threads: 1 });
await db.insert("t", records);
afterAll(() => db.close());

const column = async (sql: string) => (await tuples(db, sql)).map(([value]) => value);
const idsWhere = (test: (row: Row) => boolean) => records.filter(test).map(({ id }) => id);
const NAN_IN_FIFTHS = "if(id % 5 = 0, 1e308 * 10 - 1e308 * 10, CAST(half AS DOUBLE))";

it.each<[string, (order: number) => boolean]>([
  ["<", (order) => order < 0],
  ["<=", (order) => order <= 0],
  ["=", (order) => order === 0],
  ["!=", (order) => order !== 0],
  [">=", (order) => order >= 0],
  [">", (order) => order > 0],
])("compares doubles and text with %s", async (operator, holds) => {
  expect(await column(`SELECT id FROM t WHERE ${NAN_IN_FIFTHS} ${operator} 7.5 ORDER BY id`)).toEqual(
    idsWhere(({ id, half }) => (id % 5 === 0 ? holds(1) : half !== null && holds(half - 7.5))),
  );
  expect(await column(`SELECT id FROM t WHERE concat(word, left(id, 0)) ${operator} 'abcdefgh' ORDER BY id`)).toEqual(
    idsWhere(({ word }) => holds(WORDS.indexOf(word) - 3)),
  );
});

it("takes remainders of doubles, whole or not", async () => {
  expect(await tuples(db, "SELECT whole % 7 + 0, half % -4 FROM t ORDER BY id")).toEqual(
    records.map(({ whole, half }) => [(whole % 7) + 0, half && half % -4]),
  );
});

it("finds extremes among NULLs and NaNs", async () => {
  const sql = `SELECT min(whole), max(whole), max(-abs(half)), min(${NAN_IN_FIFTHS}) < -1490, max(${NAN_IN_FIFTHS}) FROM t`;
  expect(await tuples(db, sql)).toEqual([[-1500, 1500, -0.5, true, Number.NaN]]);
});

it.each<[string, (row: Row) => number]>([
  ["tie DESC", ({ tie }) => -tie],
  ["tie", ({ tie }) => tie],
  ["word DESC", ({ word }) => -WORDS.indexOf(word)],
  ["if(word < 'abcdefgh', 'z', CAST(word AS VARCHAR))", ({ word }) => (word < "abcdefgh" ? 5.5 : WORDS.indexOf(word))],
  ["CAST(tie AS LARGEINT) * -9000000000000000000", ({ tie }) => -tie],
])("breaks the ties of %s in a top 100", async (key, rank) => {
  const sorted = [...records].sort((a, b) => rank(a) - rank(b) || b.whole - a.whole);
  expect(await column(`SELECT id FROM t ORDER BY ${key}, whole DESC LIMIT 100`)).toEqual(
    sorted.slice(0, 100).map(({ id }) => id),
  );
});

it("picks runs of rows, and rows that only look like one", async () => {
  expect(await column("SELECT whole FROM t WHERE id % 100 != 0")).toEqual(
    records.filter(({ id }) => id % 100).map(({ whole }) => whole),
  );
  const swapped = (id: number) => (id % 32 === 5 ? id + 1 : id % 32 === 6 ? id - 1 : id);
  expect(await column("SELECT id FROM t ORDER BY id + if(id % 32 = 5, 1.5, 0)")).toEqual(
    records.map(({ id }) => swapped(id)),
  );
});

it("matches a list, and chooses, among Variants of one kind or of several", async () => {
  expect(
    await column("SELECT id FROM t WHERE whole IN (1, 2.0, 3.5, -4, 5e0) OR half IN (1, 2.5, 3, 4) ORDER BY id"),
  ).toEqual(idsWhere(({ whole, half }) => [1, 2, -4, 5].includes(whole) || half === 2.5));
  const sql =
    "SELECT CASE WHEN tie = 2 THEN id WHEN id > 9 THEN whole END, if(tie = 2, word, whole) FROM t ORDER BY id";
  expect(await tuples(db, sql)).toEqual(
    records.map(({ id, tie, whole, word }) => (tie === 2 ? [id, word] : [id > 9 ? whole : null, whole])),
  );
});
