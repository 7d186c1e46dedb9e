// CASE, lists and group keys over enough rows for their shortcuts, against the same worked out here.
import { afterAll, expect, it } from "vitest";
import { open, tuples } from "../support/database.js";

const records = Array.from({ length: 9001 }, (_, id) => {
  const mixed = (id * 7919) % 9001;
  return {
    id,
    whole: mixed - 4500,
    price: (mixed - 4500) / 4,
    few: id % 11 ? `f${id % 5}` : null,
    many: `a-long-shared-prefix-${mixed % 700}`,
    tag: `t${mixed % 9}`,
    side: id % 2 ? "left" : "right",
    odd: id % 50 === 0 ? "none" : id % 7 ? (mixed % 300) - 150 : null,
    large: id === 8000 ? 2 ** 53 - 1 : id,
  };
});
type Row = (typeof records)[number];
type Value = string | number | boolean | null;
const db = await open(undefined, { threads: 1 });
await db.insert("t", records);
await db.seal();
afterAll(() => db.close());

const SPREAD = Array.from({ length: 200 }, (_, index) => index * index - 4000);
const halfAway = (value: number) => Math.sign(value) * Math.round(Math.abs(value)) + 0;

function grouped(keyOf: (row: Row) => Value): Map<Value, Row[]> {
  const groups = new Map<Value, Row[]>();
  for (const row of records)
    groups
      .set(keyOf(row), groups.get(keyOf(row)) ?? [])
      .get(keyOf(row))
      ?.push(row);
  return groups;
}

it.each<[string, (row: Row) => Value]>([
  ["CASE WHEN price < -9 THEN 'a' WHEN whole > 9 THEN 'b' END", (r) => (r.price < -9 ? "a" : r.whole > 9 ? "b" : null)],
  ["coalesce(few, many)", (r) => r.few ?? r.many],
  [
    "CASE WHEN id % 99 = 0 THEN many WHEN id > 9 THEN few ELSE 1 END",
    (r) => (r.id % 99 ? (r.id > 9 ? r.few : 1) : r.many),
  ],
  ["if(id % 3 = 0, price, 0)", (r) => (r.id % 3 ? 0 : r.price)],
  ["if(id % 3 = 0, price, large)", (r) => (r.id % 3 ? r.large : r.price)],
  ["if(id % 3 = 0, odd, few)", (r) => (r.id % 3 ? r.few : r.odd)],
  ["if(id % 3 = 0, whole > 0, few = 'f1')", (r) => (r.id % 3 ? (r.few === null ? null : r.few === "f1") : r.whole > 0)],
  [
    "CASE id % 4 WHEN 0 THEN price WHEN 1 THEN 7 WHEN 2 THEN whole END + 1",
    (r) => [r.price + 1, 8, r.whole + 1, null][r.id % 4],
  ],
  ["if(id != 8000, CAST(large AS BIGINT) * 4096, -1)", (r) => (r.id === 8000 ? -1 : r.id * 4096)],
  ["concat(few, '/', tag, side)", (r) => r.few && `${r.few}/${r.tag}${r.side}`],
  ["coalesce(odd, 0)", (r) => r.odd ?? 0],
  ["nullif(odd, 3)", (r) => (r.odd === 3 || r.odd === null ? null : r.odd)],
  ["floor(price / 3)", (r) => Math.floor(r.price / 3)],
  ["ceil(price)", (r) => Math.ceil(r.price) + 0],
  ["round(price)", (r) => halfAway(r.price)],
  ["floor(large + 0)", (r) => r.large],
  ["floor(id / 100) * 1000", (r) => Math.floor(r.id / 100) * 1000],
  ["large % 7", (r) => r.large % 7],
  ["whole % -13 + 0", (r) => (r.whole % 13) + 0],
  ["CAST(floor(whole / 30) AS TINYINT)", (r) => (r.whole >= -3840 && r.whole < 3840 ? Math.floor(r.whole / 30) : null)],
  ["price >= whole", (r) => r.price >= r.whole],
  ["price < large - 4000", (r) => r.price < r.large - 4000],
  ["price IN (0, 1, -2.25, 3.3, 1000)", (r) => [0, 1, -2.25, 1000].includes(r.price)],
  ["odd IN (0, 1, -2, 3, 149)", (r) => (typeof r.odd === "number" ? [0, 1, -2, 3, 149].includes(r.odd) : null)],
  ...[100, 200].map((count): [string, (row: Row) => Value] => [
    `whole IN (${SPREAD.slice(0, count)})`,
    (r) => SPREAD.slice(0, count).includes(r.whole),
  ]),
  ["concat(many, left(id, 0)) LIKE 'a-long-shared-prefix-1_'", (r) => /-1.$/.test(r.many)],
  ["CAST(id AS VARCHAR) LIKE '12%3'", (r) => /^12.*3$/.test(String(r.id))],
])("computes and groups by expression %#", async (sql, keyOf) => {
  expect(await tuples(db, `SELECT ${sql} FROM t ORDER BY id`)).toEqual(records.map((row) => [keyOf(row)]));
  const counts = await tuples(db, `SELECT ${sql}, count(*) FROM t GROUP BY 1`);
  expect(new Map(counts as [Value, number][])).toEqual(
    new Map([...grouped(keyOf)].map(([key, rows]) => [key, rows.length])),
  );
});

it("aggregates doubles and text in groups, past the rows that a filter leaves out", async () => {
  const sql = `SELECT few, sum(price * 2), sum(if(few = 'f1', price, NULL)), min(price), max(price), median(price),
    min(CAST(whole AS VARCHAR)), max(many) FROM t WHERE id % 10 != 3 GROUP BY 1`;
  const expected = [...grouped((row) => row.few)].map(([few, all]) => {
    const rows = all.filter(({ id }) => id % 10 !== 3);
    const prices = rows.map(({ price }) => price).sort((a, b) => a - b);
    const sum = prices.reduce((total, price) => total + price);
    const median = (prices[(prices.length - 1) >> 1] + prices[prices.length >> 1]) / 2;
    const texts = [
      rows.map(({ whole }) => String(whole)).sort()[0],
      rows
        .map(({ many }) => many)
        .sort()
        .at(-1),
    ];
    return [few, sum * 2, few === "f1" ? sum : null, prices[0], prices.at(-1), median, ...texts];
  });
  expect(new Set(await tuples(db, sql))).toEqual(new Set(expected));
});

it.each(["ASC", "DESC"])("finds the first doubles, %s", async (direction) => {
  const prices = records.map(({ price }) => [price]).sort(([a], [b]) => (direction === "ASC" ? a - b : b - a));
  expect(await tuples(db, `SELECT price FROM t ORDER BY 1 ${direction} LIMIT 9`)).toEqual(prices.slice(0, 9));
});

it("totals the rows that a mild filter leaves, whatever the others hold", async () => {
  const sql = `SELECT count(odd), sum(price), sum(CAST(whole AS BIGINT)), min(price), max(whole), max(odd), max(few)
    FROM t WHERE whole BETWEEN -3000 AND 4000 AND id % 50 != 0`;
  const rows = records.filter(({ whole, id }) => whole >= -3000 && whole <= 4000 && id % 50);
  const wholes = rows.map(({ whole }) => whole);
  const sum = wholes.reduce((total, whole) => total + whole);
  const extremes = [Math.min(...wholes) / 4, Math.max(...wholes), 149, "f4"];
  expect(await tuples(db, sql)).toEqual([[rows.filter(({ odd }) => odd !== null).length, sum / 4, sum, ...extremes]]);
});

it.each(["price DESC", "few, many DESC", "odd DESC, id", "side", "odd NULLS LAST, id"])(
  "finds the first whole records by %s",
  async (order) => {
    const sql = `SELECT * FROM t WHERE id > 3 ORDER BY ${order}`;
    const { rows } = await db.query(`${sql} LIMIT 5 OFFSET 2`);
    expect(rows).toEqual((await db.query(sql)).rows.slice(2, 7));
  },
);

it.each(["ASC", "DESC"])("finds the first of ordered texts that begin alike, %s", async (direction) => {
  const key = "concat('2026-01-', lpad(id DIV 3, 5, '0'))";
  const ids = await tuples(db, `SELECT id FROM t ORDER BY ${key} ${direction}, id DESC LIMIT 4`);
  expect(ids.flat()).toEqual(direction === "ASC" ? [2, 1, 0, 5] : [9000, 8999, 8998, 8997]);
});
