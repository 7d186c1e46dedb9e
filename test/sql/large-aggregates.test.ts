import { expect, it } from "vitest";
import { open } from "../support/database.js";

const HUNDRED = Array.from({ length: 100 }, (_, n) => `(${n})`).join();
const MILLION = `WITH h AS (SELECT * FROM (VALUES ${HUNDRED}) t(n)),
  numbers AS (SELECT a.n * 10000 + b.n * 100 + c.n AS id FROM h a, h b, h c)`;

it("max_by holds a value for each group, however many rows beat it", async () => {
  const db = await open(undefined, { threads: 1, memoryLimit: 96 << 20 });
  const { rows } = await db.query(`${MILLION}
    SELECT count_if(last = concat(repeat('x', 200), 980000 + g)) AS right_groups
    FROM (SELECT id % 20000 AS g, max_by(concat(repeat('x', 200), id), id) AS last FROM numbers GROUP BY g) t`);
  expect(rows).toEqual([{ right_groups: 20000 }]);
  await db.close();
});

it("groups the rows that a filter leaves, few or many, of a key with over a million cached values", async () => {
  const db = await open(undefined, { threads: 2 });
  await db.query(`CREATE TABLE t AS ${MILLION} SELECT id + more AS id FROM numbers, (VALUES (0), (100000)) m(more)`);
  for (const end of [1_100_000, 10, 500_000]) {
    const { rows } = await db.query(`SELECT count(*) AS ids, sum(n) AS n
      FROM (SELECT count(*) AS n FROM t WHERE id + 0 < ${end} GROUP BY id) g`);
    expect(rows).toEqual([{ ids: end, n: Math.min(end, 1e6) + Math.max(0, end - 100_000) }]);
  }
  await db.close();
});
