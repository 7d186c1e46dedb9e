// Aggregations with too many groups for shared dictionaries, against their answers worked out here.
import { afterAll, expect, it, onTestFinished, vi } from "vitest";
import { retainedBytes } from "../engine/events.js";
import { open, tuples } from "../support/database.js";

const ROW_COUNT = 200_000;
const KEY_COUNT = 180_000;

/** The last rows repeat the first ones' keys. `mixed` has them in another form, and text in between. */
const records = Array.from({ length: ROW_COUNT }, (_, id) => {
  const key = ((id % KEY_COUNT) * 7919) % KEY_COUNT;
  const mixed = id >= KEY_COUNT ? `${key}.0` : id > 150_000 ? `"${key}"` : key;
  return { id, key, mixed, text: id % 1000 ? `t${key}` : null, few: id % 3 };
});
const line = ({ mixed, ...rest }: (typeof records)[number]) => `{"mixed":${mixed},${JSON.stringify(rest).slice(1)}\n`;
const db = await open(undefined, { threads: 2, memoryLimit: "40MB", testing: { parallelWork: 0 } });
await db.load("t", new TextEncoder().encode(records.map(line).join("")), { format: "json" });
afterAll(() => db.close());

/** An aggregation that turns to parts first discards the dictionaries that it has begun. */
function watchParts() {
  const { runtime } = db.engine;
  const { kernels } = runtime;
  const cacheDiscard = vi.fn(kernels.cacheDiscard);
  Object.assign(runtime, { kernels: { ...kernels, cacheDiscard } });
  onTestFinished(() => void Object.assign(runtime, { kernels }));
  return cacheDiscard;
}

function groupsBy(keyOf: (record: (typeof records)[number]) => unknown): number[][] {
  const groups = new Map<unknown, number[]>();
  for (const record of records) groups.get(keyOf(record))?.push(record.id) ?? groups.set(keyOf(record), [record.id]);
  return [...groups.values()];
}

it.each([
  ["`key`", groupsBy(({ key }) => key)],
  ["text", groupsBy(({ text }) => text)],
  ["mixed", groupsBy(({ mixed }) => String(mixed).replace(".0", ""))],
  ["few, text", groupsBy(({ few, text }) => `${few} ${text}`)],
])("groups by %s part by part", async (keys, groups) => {
  const parts = watchParts();
  const sql = `SELECT count(*), sum(n * n), sum(CAST(last AS BIGINT) - total % 7)
    FROM (SELECT count(*) AS n, max(id) AS last, CAST(sum(id) AS BIGINT) AS total FROM t GROUP BY ${keys}) g`;
  const total = (of: (ids: number[]) => number) => groups.reduce((sum, ids) => sum + of(ids), 0);
  const last = (ids: number[]) => ids[ids.length - 1] - (ids.reduce((a, b) => a + b) % 7);
  expect(await tuples(db, sql)).toEqual([[groups.length, total(({ length }) => length ** 2), total(last)]]);
  expect(parts).toHaveBeenCalled();
});

it.each([1, 2])("finishes many groups a range at a time on %i threads", async (threads) => {
  const roomy = await open(undefined, { threads, testing: { parallelWork: 0, chunkRows: 1000 } });
  onTestFinished(() => roomy.close());
  const some = records.slice(145_000, 155_000);
  const isKept = ({ id }: { id: number }) => id >= 145_000 && id < 155_000 && id % 7 > 0;
  roomy.registerFile("t.jsonl", new TextEncoder().encode(some.map(line).join("")));
  const expected = Array.from({ length: 4500 }, (_, key) => {
    const rows = [0, 1, 2, 3].map((n) => records[144_000 + key + n * 4500]).filter(isKept);
    const texts = rows.flatMap(({ text }) => text ?? []).sort();
    const mixed = rows.map((row) => JSON.parse(`${row.mixed}`));
    const greatest = mixed.filter((value) => typeof value === "string").sort();
    const sum = rows.reduce((total, { id }) => total + id, 0);
    return [key, key % 3, sum, rows[0].id, texts.at(-1) ?? null, greatest.at(-1) ?? Math.max(...mixed)];
  });
  const sql = `SELECT id % 4500, few, sum(CAST(id AS BIGINT)), min(id), max(CAST(text AS VARCHAR)), max(mixed)
    FROM 't.jsonl' WHERE id % 7 > 0 GROUP BY 1, 2 ORDER BY 1`;
  expect(await tuples(roomy, sql)).toEqual(expected);
});

it("counts distinct values part by part, beside other aggregates", async () => {
  const parts = watchParts();
  const ofFew = (few: number) => records.filter((record) => record.few === few);
  const row = (rows: typeof records) => [
    new Set(rows.flatMap(({ text }) => text ?? [])).size,
    rows.length,
    rows[rows.length - 1].id,
  ];
  const sql = "SELECT count(DISTINCT text), count(*), max(id) FROM t";
  expect(await tuples(db, sql)).toEqual([row(records)]);
  expect(await tuples(db, `${sql} GROUP BY few ORDER BY few`)).toEqual([0, 1, 2].map(ofFew).map(row));
  expect(parts).toHaveBeenCalled();
});

it("keeps few groups in shared dictionaries, whose pairs a later filter reuses", async () => {
  const parts = watchParts();
  for (const least of [0, 0, 50_000, 199_998]) {
    const rows = records.filter(({ id }) => id >= least);
    const sql = `SELECT count(*), sum(n) FROM (SELECT count(*) AS n FROM t WHERE id >= ${least} GROUP BY few, _doc.nothing) g`;
    expect(await tuples(db, sql)).toEqual([[Math.min(3, rows.length), rows.length]]);
  }
  expect(parts).not.toHaveBeenCalled();
});

it("keeps no memory after an early end", async () => {
  const sql = "SELECT text, count(*) FROM t GROUP BY text";
  await db.query(`${sql} LIMIT 1`);
  const before = retainedBytes(db);
  for await (const _ of db.stream(sql)) break;
  expect(retainedBytes(db)).toBe(before);
});
