import { afterEach, expect, it, vi } from "vitest";
import { open } from "../support/database.js";

const bytes = (...records) => new TextEncoder().encode(records.map((record) => JSON.stringify(record)).join("\n"));

afterEach(() => vi.useRealTimers());

/** The rows of one query, asked twice after each step. */
async function answers(sql: string, steps: ((db) => unknown)[]) {
  const db = await open();
  const seen = [];
  for (const step of steps) {
    await step(db);
    const { rows } = await db.query(sql);
    expect((await db.query(sql)).rows).toEqual(rows);
    seen.push(rows);
  }
  await db.close();
  return seen;
}

it("follows a file that is replaced", async () => {
  const steps = [{ a: 1 }, { a: "x" }].map((record) => (db) => db.registerFile("f.jsonl", bytes(record)));
  expect(await answers("SELECT a FROM 'f.jsonl'", steps)).toEqual([[{ a: 1 }], [{ a: "x" }]]);
});

it("follows a table's rows, columns and name", async () => {
  const run = (sql) => (db) => db.query(sql);
  const seen = await answers("SELECT * FROM t", [
    run("CREATE TABLE t (a BIGINT)"),
    (db) => db.load("t", bytes({ a: 1 }), { format: "json" }),
    run("ALTER TABLE t ADD COLUMN b STRING"),
    run("DROP TABLE t; CREATE VIEW t AS SELECT 2 AS c"),
    run("CREATE OR REPLACE VIEW t AS SELECT 3 AS c"),
    run("CREATE DATABASE other; USE other; CREATE TABLE t (d BIGINT)"),
  ]);
  expect(seen).toEqual([[], [{ a: 1 }], [{ a: 1, b: null }], [{ c: 2 }], [{ c: 3 }], []]);
});

it("reads the clock each time", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  const steps = [1000, 2000].map((ms) => () => vi.setSystemTime(ms));
  expect(await answers("SELECT unix_timestamp() AS s", steps)).toEqual([[{ s: 1 }], [{ s: 2 }]]);
});

it("tells parameters apart, by type and by what an object holds now", async () => {
  const db = await open();
  const ask = async (value) => (await db.query("SELECT ? AS v", [value])).rows[0].v;
  for (const value of [1, "1", true, "true", null, "null", 1.5]) expect(await ask(value)).toBe(value);
  const binary = Uint8Array.of(1);
  expect(await ask(binary)).toEqual(Uint8Array.of(1));
  expect(await ask(binary.fill(2))).toEqual(Uint8Array.of(2));
  await db.close();
});

it("follows inserts, and a key that one of them brings", async () => {
  const insert = (table, record) => (db) => db.insert(table, record);
  const counts = await answers(
    "SELECT sum(a) AS s FROM t",
    [[{ a: 1 }, { a: 2 }], { a: 3 }, { a: "4" }].map((rows) => insert("t", rows)),
  );
  expect(counts).toEqual([[{ s: 3 }], [{ s: 6 }], [{ s: 10 }]]);
  const seen = await answers("SELECT (SELECT count(*) FROM t WHERE a = c) AS m FROM u", [
    (db) => db.query("CREATE TABLE u AS SELECT 1 AS c").then(() => db.insert("t", [{ a: 1 }, { a: 1 }])),
    insert("t", { a: 5, c: 5 }),
  ]);
  expect(seen).toEqual([[{ m: 2 }], [{ m: 1 }]]);
});
