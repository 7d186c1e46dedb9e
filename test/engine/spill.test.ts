// Operators under a memory limit far below their input give the answers that they give without one.
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { type Database, failure, open, openForTest, tuples } from "../support/database.js";
import { retainedBytes } from "./events.js";

const ROW_COUNT = 24_000;
const directory = mkdtempSync(join(tmpdir(), "varietal-spill-"));
const file = join(directory, "rows.jsonl");

/** `skew` is one value in most rows. `odd` changes its kind from stretch to stretch, and has 1 both as 1 and as 1.0. */
function line(id: number): string {
  const mixed = (id * 7919) % ROW_COUNT;
  const odd = [mixed % 5000, `"${mixed}"`, `{"k${id % 3}":[${mixed}]}`, `${mixed % 5000}.0`][Math.floor(id / 2500) % 4];
  const text = `${mixed.toString(36)} ${"größe ".repeat(20 + (id % 9))}`;
  const key = id % 11 === 0 ? null : mixed % 17_000;
  return `{"id":${id},"key":${key},"skew":${id % 8 ? 0 : id},"few":${id % 3},"odd":${odd},"text":"${text}"}\n`;
}

writeFileSync(file, Array.from({ length: ROW_COUNT }, (_, id) => line(id)).join(""));
const unlimited = await open(undefined, { threads: 1 });
afterAll(async () => {
  await unlimited.close();
  rmSync(directory, { recursive: true });
});

const typed = ["id", "key", "skew", "few"].map(
  (name) => `CAST(\`${name}\` AS BIGINT) AS ${name === "key" ? "k" : name}`,
);
const over = (sql: string) => `WITH t AS (SELECT ${typed}, odd, CAST(text AS VARCHAR) AS text FROM '${file}') ${sql}`;
const pairs = "count(*), count(a.id), count(b.id), sum(a.id * b.id), sum(length(b.text)), max(a.text)";
/** Two rows on the left, that still go through a table of all those on the right. */
const SOME = "(SELECT * FROM t WHERE id % 9000 + 0 < 2 OR id < 0) a";

const ORDERED = {
  "a sort": "SELECT id, odd, text FROM t ORDER BY k DESC, odd, id",
  "a sort that keeps ties in order": "SELECT id, text FROM t ORDER BY few",
  "a distant page": "SELECT id, text FROM t ORDER BY text, id LIMIT 40 OFFSET 19000",
};

const FRAMES = [
  "2 PRECEDING AND 3 FOLLOWING",
  "UNBOUNDED PRECEDING AND 1 PRECEDING",
  "1 FOLLOWING AND UNBOUNDED FOLLOWING",
];
const windows = (by: string) => [
  ...["rank()", "dense_rank()", "cume_dist()", "sum(id)", "count(k)"].map((call) => `${call} OVER (${by})`),
  `sum(k) OVER (${by} RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING)`,
  ...["lead(k, 7)", "ntile(9)", "first_value(k)"].map((call) => `${call} OVER (${by}, id)`),
  ...FRAMES.flatMap((frame) =>
    ["min(odd)", "last_value(k)"].map((call) => `${call} OVER (${by}, id ROWS BETWEEN ${frame})`),
  ),
];

const UNORDERED = {
  groups:
    "SELECT left(text, 9), few, count(*), min(odd), max_by(text, id), array_agg(text ORDER BY id) FROM t GROUP BY 1, 2",
  "groups of Variants": "SELECT odd, max(text), min(text) FROM t GROUP BY odd",
  DISTINCT: "SELECT DISTINCT text, k FROM t",
  "distinct values": "SELECT count(DISTINCT text), count(DISTINCT odd), sum(DISTINCT k), count(*) FROM t",
  "distinct values of a large group": "SELECT skew, count(DISTINCT text), max(k) FROM t GROUP BY skew",
  "elements of arrays": "SELECT text, sumMV([id, few]), distinctCountMV([few, 1]), minMV([k, 9]) FROM t GROUP BY text",
  "percentiles of a large group": `SELECT percentile_cont(a.k + b.id, 0.3), percentile_disc(a.k * b.id, 0.7)
    FROM t a, (SELECT id FROM t WHERE id < 6) b`,
  "a set operation": "SELECT text FROM t EXCEPT SELECT text FROM t WHERE few = 1",
  ...Object.fromEntries(
    ["INNER", "LEFT", "RIGHT", "FULL"].map((type) => [
      `${type} JOIN`,
      `SELECT ${pairs}, max(b.text) FROM t a ${type} JOIN t b ON a.k = b.id AND a.few = b.few AND a.text != b.text`,
    ]),
  ),
  "a join on Variants": `SELECT ${pairs} FROM t a JOIN t b ON a.odd = b.odd AND a.text <= b.text`,
  "a join with one key in most rows": `SELECT ${pairs} FROM ${SOME} FULL JOIN t b ON a.skew = b.skew AND a.id > b.id`,
  "a join without keys": `SELECT ${pairs} FROM ${SOME} FULL JOIN t b ON a.id > b.id + 17990`,
  EXISTS: `SELECT id, EXISTS (SELECT 1 FROM t b WHERE b.skew = a.skew AND b.text < a.text AND b.id < a.id) FROM ${SOME}`,
  IN: "SELECT id, upper(text) IN (SELECT upper(text) FROM t WHERE few > 0) FROM t",
  "IN with a NULL": "SELECT id, text IN (SELECT if(id = 5, NULL, text) FROM t WHERE few > 0) FROM t",
  "a scalar subquery": `SELECT id, (SELECT text FROM t b WHERE b.skew = a.skew AND b.id + b.id = a.id + b.id) FROM ${SOME}`,
  "windows over one partition": `SELECT id, text, ${windows("ORDER BY skew")} FROM t`,
  "windows over many": `SELECT id, text, ${windows("PARTITION BY skew ORDER BY k")} FROM t`,
  "windows that need whole partitions": `SELECT id, text, sum(id) OVER (w RANGE 500 PRECEDING), count(DISTINCT odd) OVER w,
    round(stddev(id) OVER w), max_by(text, id) OVER (w ROWS 1 PRECEDING) FROM t WINDOW w AS (PARTITION BY id % 50 ORDER BY id)`,
  "a window without keys": "SELECT text, count(*) OVER (), avg(k) OVER (), first_value(id) OVER () FROM t",
};

const expected = new Map<string, string[]>();

async function answer(db: Database, sql: string, isOrdered: boolean): Promise<string[]> {
  const rows = (await tuples(db, over(sql))).map((row) => JSON.stringify(row));
  return isOrdered ? rows : rows.sort();
}

const openSmall = (threads = 1) => openForTest({ threads, memoryLimit: "4MB", testing: { parallelWork: 0 } });

/** Counts the database's temporary files. */
function watchFiles(db: Database) {
  const create = db.engine.host.createTemporaryFile;
  const files = { made: 0, open: 0 };
  const spy = vi.spyOn(db.engine.host, "createTemporaryFile").mockImplementation(() => {
    const made = create();
    files.made++;
    files.open++;
    return { ...made, close: () => [files.open--, made.close()] };
  });
  onTestFinished(() => spy.mockRestore());
  return files;
}

describe.each([1, 2])("on %i threads", (threads) => {
  it.each(Object.entries({ ...ORDERED, ...UNORDERED }))("spills %s", async (name, sql) => {
    const db = await openSmall(threads);
    const files = watchFiles(db);
    if (!expected.has(sql)) expected.set(sql, await answer(unlimited, sql, name in ORDERED));
    const [rows, wanted] = [await answer(db, sql, name in ORDERED), expected.get(sql)];
    const wrong = wanted.findIndex((row, index) => row !== rows[index]);
    expect([rows.length, rows[wrong]]).toEqual([wanted.length, wanted[wrong]]);
    expect(files.made).toBeGreaterThan(0);
    expect(files.open).toBe(0);
  });
});

it.each([2400, 2600])("joins %i long keys, which fit only if the table makes no copy of them", async (length) => {
  const path = join(directory, "keys.jsonl");
  writeFileSync(path, Array.from({ length }, (_, id) => `{"p":"${"p".repeat(600)}${id}"}\n`).join(""));
  const sql = `SELECT count(*) FROM '${path}' a JOIN '${path}' b ON a.p = b.p`;
  onTestFinished(() => rmSync(path));
  expect(await tuples(await openSmall(), sql)).toEqual([[length]]);
});

it("finds a scalar subquery's second row in another piece", async () => {
  const sql = `SELECT (SELECT text FROM t b WHERE b.skew = a.skew AND b.id % 23000 - a.id = 0) FROM ${SOME}`;
  await expect((await openSmall()).query(over(sql))).rejects.toThrow("more than one row");
});

it("keeps no file and no memory after an error, a cancellation or an early end", async () => {
  vi.stubEnv("TMPDIR", directory);
  onTestFinished(() => void vi.unstubAllEnvs());
  const db = await openSmall();
  const files = watchFiles(db);
  await db.query(over("SELECT count(*) FROM t"));
  const before = retainedBytes(db);
  for (const sql of [ORDERED["a sort"], UNORDERED.DISTINCT, UNORDERED.IN, UNORDERED["a window without keys"]]) {
    for await (const _ of db.stream(over(sql))) {
      expect([files.open > 0, readdirSync(directory)]).toEqual([true, ["rows.jsonl"]]);
      break;
    }
    const controller = new AbortController();
    const options = { signal: controller.signal, onProgress: () => files.open > 0 && controller.abort() };
    await expect(db.query(over(sql), [], options)).rejects.toMatchObject(failure("CANCELLED"));
  }
  const overflowing = "SELECT text, id * 500000000000000 AS n FROM t ORDER BY n";
  await expect(db.query(over(overflowing))).rejects.toMatchObject(failure("OVERFLOW"));
  expect([files.open, retainedBytes(db)]).toEqual([0, before]);
});

it("names the directory in which it cannot write", async () => {
  const missing = join(directory, "missing");
  vi.stubEnv("TMPDIR", missing);
  onTestFinished(() => void vi.unstubAllEnvs());
  const query = (await openSmall()).query(over(ORDERED["a sort"]));
  await expect(query).rejects.toMatchObject(
    failure("IO_ERROR", { file: missing, hint: expect.stringMatching(/TMPDIR/) }),
  );
});
