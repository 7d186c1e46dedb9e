// Joins whose pairs would not fit in memory together.
import { afterAll, describe, expect, it } from "vitest";
import { open, openForTest, tuples } from "../support/database.js";

const records = new TextEncoder().encode(Array.from({ length: 20_000 }, (_, i) => `{"i":${i}}\n`).join(""));
const PAIRS = "SELECT a.i FROM 'n.jsonl' a, 'n.jsonl' b";

describe.each([1, 2])("on %i threads", async (threads) => {
  const db = await open(undefined, { threads, memoryLimit: "32MB", testing: { parallelWork: 0 } });
  db.registerFile("n.jsonl", records);
  afterAll(() => db.close());

  it.each([
    `${PAIRS} LIMIT 3 OFFSET 10000000`,
    `${PAIRS} UNION ALL SELECT 1 LIMIT 3`,
    "SELECT a.i FROM 'n.jsonl' a FULL JOIN 'n.jsonl' b ON a.i < b.i LIMIT 3",
    "SELECT a.i FROM 'n.jsonl' a JOIN 'n.jsonl' b ON greatest(a.i, 10000) = greatest(b.i, 10000) UNION ALL SELECT 1 LIMIT 3",
  ])("%s", async (sql) => {
    expect((await db.query(sql)).rows).toHaveLength(3);
  });

  it("pairs rows that have many partners or none", async () => {
    const sql = `SELECT count(*), count(b.i), sum(CAST(b.i AS BIGINT))
      FROM 'n.jsonl' a LEFT JOIN 'n.jsonl' b ON a.i % 2000 = b.i % 1000`;
    expect(await tuples(db, sql)).toEqual([[210_000, 200_000, (10 * 19_999 * 20_000) / 2]]);
  });

  it.each([
    ["a.i BETWEEN b.i - 1 AND b.i + 1", 3 * 20_000 - 2],
    ["a.i > b.i + 19990", 45],
  ])("pairs the rows with %s", async (condition, count) => {
    const sql = `SELECT count(*) FROM 'n.jsonl' a JOIN 'n.jsonl' b ON ${condition}`;
    expect(await tuples(db, sql)).toEqual([[count]]);
  });

  it("streams pairs as they are asked for", async () => {
    let rowCount = 0;
    for await (const { rows } of db.stream(PAIRS)) {
      rowCount += rows.length;
      if (rowCount > 100_000) break;
    }
    expect(rowCount).toBeGreaterThan(100_000);
  });

  it("fails a value's subquery at its second row", async () => {
    await expect(db.query(`SELECT (${PAIRS})`)).rejects.toThrow("more than one row");
  });

  it("looks up an equality that every alternative has", async () => {
    const { rows } = await db.query(`EXPLAIN ${PAIRS} WHERE (a.i = b.i AND a.i < 2) OR (a.i = b.i AND b.i = 7)`);
    expect(JSON.stringify(rows)).toContain(" on (i = i) AND ");
  });

  it("stops at a timeout", async () => {
    const sql = `SELECT count(*) FROM (${PAIRS}) p, 'n.jsonl' c`;
    await expect(db.query(sql, [], { timeoutMs: 50 })).rejects.toMatchObject({ code: "CANCELLED" });
  });
});

describe("an inequality between the sides", async () => {
  const db = await open(undefined, { threads: 2, testing: { parallelWork: 0, chunkRows: 96 } });
  afterAll(() => db.close());
  const rowsOf = (count: number, step: number) =>
    Array.from({ length: count }, (_, i) => {
      const n = ((i * step) % 101) - 50;
      const d = i % 13 === 0 ? ["NaN", "-0", "0", "Infinity"][i % 4] : String(n / 4);
      return JSON.stringify({ i, k: i % 3, n: i % 11 ? n : null, w: i % 7 ? i % 9 : null, d, odd: i === 5 ? "x" : n });
    }).join("\n");
  db.registerFile("a.jsonl", new TextEncoder().encode(rowsOf(120, 37)));
  db.registerFile("b.jsonl", new TextEncoder().encode(rowsOf(100, 59)));

  it.each([
    "a.n < b.n",
    "b.n <= a.n",
    "a.n BETWEEN b.n AND b.n + b.w",
    "b.n BETWEEN a.n - a.w AND a.n",
    "a.k = b.k AND a.n >= b.n AND a.w < b.w",
    "CAST(a.d AS DOUBLE) <= CAST(b.d AS DOUBLE)",
    "CAST(a.d AS DOUBLE) >= CAST(b.d AS DOUBLE) AND a.n < b.n / 2",
    "CAST(a.n AS DECIMAL(9, 2)) > CAST(b.d AS DECIMAL(9, 1))",
    "CAST(a.n AS BIGINT) + 9007199254741992 < CAST(b.n AS BIGINT) + 9007199254741992",
    "a.odd > b.n AND a.n < b.odd + 9",
    "coalesce(a.n, 0) <= coalesce(b.n, 0) AND a.d < b.d",
    "a.i + b.i < 2 AND CAST(a.i AS BIGINT) * 9000000000000000000 <= CAST(b.i AS BIGINT) * 9000000000000000000",
  ])("finds every pair with %s", async (condition) => {
    const totals = "SELECT count(*), sum(CAST(a.i AS BIGINT)), sum(CAST(b.i AS BIGINT)) FROM 'a.jsonl' a";
    for (const query of [
      (on: string) => `${totals} JOIN 'b.jsonl' b ON ${on}`,
      (on: string) => `${totals} FULL JOIN 'b.jsonl' b ON ${on}`,
      (on: string) => `SELECT count(*) FROM 'a.jsonl' a WHERE EXISTS (SELECT 1 FROM 'b.jsonl' b WHERE ${on})`,
    ]) {
      const pairByPair = query(`CASE WHEN ${condition} THEN 1 ELSE 0 END = 1`);
      expect(await tuples(db, query(condition))).toEqual(await tuples(db, pairByPair));
    }
  });
});

it("refuses grouping sets that double the plan at every level", async () => {
  const sql = `${"SELECT a FROM (".repeat(40)}SELECT 1 AS a${") t GROUP BY ROLLUP (a)".repeat(40)}`;
  await expect((await openForTest()).query(sql)).rejects.toThrow("too large");
});
