import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { Random } from "../../bench/workloads/random.js";
import { type Database, failure, open, openForTest, tuples } from "../support/database.js";
import { temporaryDirectory } from "../support/temporary.js";

const jsonLines = (lines: readonly string[]) => new TextEncoder().encode(lines.join("\n"));

async function outcome(db: Database, sql: string) {
  const { rows, stats } = await db.query(sql);
  return { rows: rows.map(Object.values), used: stats.indexesUsed, scanned: stats.rowsScanned };
}

describe("a star-tree changes no answer", () => {
  const MIXED = ["1", "1.0", '"1"', "2", "2.5", '"x"', "true", "null", "[1]", '{"k":1}', "300"];
  const COLUMNS = "id BIGINT, s STRING, n INT, f DOUBLE, day DATE, d DECIMAL(9,2), list ARRAY<INT>, v VARIANT";
  const MEASURES = `AGGREGATE (avg(d), min(d), max(d), count(n), sum(v.ms), sum(CAST(v.ms AS BIGINT)), max(v.ms), ndv(v.user),
    percentile_approx(d), sumMV(list), distinctCountHll(id))`;
  const TREES = {
    plain: "",
    deep: `(s, v.m, n, f, day, v.paid) USING STAR_TREE ${MEASURES} ("max_leaf_records" = "1")`,
    unstarred: `(v.m, s, n) USING STAR_TREE ${MEASURES} ("max_leaf_records" = "20", "skip_star_nodes" = "v.m, n")`,
    capped: `(s, v.m, n, id) USING STAR_TREE ${MEASURES} ("max_cardinality" = "50")`,
  };

  function records(random: Random, first: number, count: number): Uint8Array {
    const object = (fields: object) =>
      Object.entries(fields)
        .filter(() => random.chance(0.9))
        .map(([key, value]) => `"${key}":${value}`);
    const lines = Array.from({ length: count }, (_, row) => {
      const ms = random.chance(0.02) ? '"slow"' : random.between(0, 999);
      const v = object({ m: random.pick(MIXED), paid: random.chance(0.5), ms, user: `"u${random.between(0, 200)}"` });
      const fields = object({
        s: `"s${random.between(0, 4)}"`,
        n: random.between(0, 5),
        f: random.pick(["0.0", "-0.0", "1.5"]),
        day: `"2024-0${random.between(1, 3)}-01"`,
        d: random.between(-500, 500) / 4,
        list: `[${random.several(0, 3, () => random.between(0, 9))}]`,
        v: `{${v}}`,
      });
      return `{${[`"id":${first + row}`, ...fields]}}`;
    });
    return jsonLines(lines);
  }

  function queryOf(random: Random): string {
    const keys = [
      "s",
      "n",
      "v.m",
      "f",
      "CAST(f AS STRING)",
      "month(day)",
      "get_variant_string(v, 'm')",
      "v.paid",
      "n % 2",
    ];
    const tests = [
      ...["s = 's1'", "s IN ('s0', 's3')", "s <> 's2'", "s LIKE '%4'", "s IS NULL", "s = 'none'", "n > 2", "n > 1000"],
      ...["v.m = 1", "v.m = '1'", "v.m > 1", "v.m IS NULL", "v.paid", "(n = 1 OR s = 's1')", "NOT (n < 4 AND v.m = 2)"],
      ...["day >= '2024-02-01'", "id >= 1500", "id < 2000", "id BETWEEN 0 AND 9999", "d > 0", "d > -9999"],
    ];
    const aggregates = [
      ...[
        "count(*)",
        "sum(d)",
        "avg(d)",
        "min(d)",
        "max(d)",
        "count(n)",
        "count(s)",
        "min(s)",
        "max(day)",
        "sum(v.ms)",
      ],
      ...["sum(get_variant_int(v, 'ms'))", "max(v.ms)", "ndv(v.user)", "percentile_approx(d, 0.3)", "sumMV(list)"],
      ...["distinctCountHll(id)", "count_if(v.paid)", "sum(d) FILTER (WHERE n = 1)", "count(DISTINCT s)", "min(id)"],
    ];
    const by = [...new Set(random.several(0, 2, () => random.pick(keys)))];
    const where = random.several(0, 2, () => random.pick(tests));
    const items = [...by, ...random.several(1, 3, () => random.pick(aggregates))].map(
      (item, at) => `${item} AS c${at}`,
    );
    const grouping = by.length > 0 ? `GROUP BY ${by} ORDER BY ${by.map((_, at) => at + 1)}` : "";
    return `SELECT ${items} FROM $ ${where.length > 0 ? `WHERE ${where.join(" AND ")}` : ""} ${grouping}`;
  }

  it("of generated aggregates, over NULLs, mixed types and deleted rows", async () => {
    const random = new Random(Number(process.env.VARIETAL_TEST_SEED ?? 1));
    const db = await openForTest({ threads: 2, testing: { chunkRows: 500, parallelWork: 0 } });
    const batches = [0, 1500].map((first) => records(random, first, 1500));
    for (const [table, tree] of Object.entries(TREES)) {
      await db.query(`CREATE TABLE ${table} (${COLUMNS})`);
      await db.load(table, batches[0]);
      if (tree) await db.query(`CREATE INDEX ${table} ON ${table} ${tree}`);
      await db.load(table, batches[1]);
    }
    const cases = Number(process.env.VARIETAL_TEST_QUERIES ?? 50);
    const uses = new Map<string, number>();
    for (let done = 0; done < cases; done++) {
      if (done === cases >> 1)
        for (const table in TREES) await db.query(`DELETE FROM ${table} WHERE id > 2000 AND id % 50 = 0`);
      const sql = queryOf(random);
      // Which of 0 and -0 stands for their group is not fixed.
      const expected = JSON.stringify(await tuples(db, sql.replace("$", "plain")));
      for (const table of Object.keys(TREES).slice(1)) {
        const { rows, used } = await outcome(db, sql.replace("$", table));
        expect(JSON.stringify(rows), `${table}: ${sql}`).toBe(expected);
        // The second time, small levels are read as one.
        expect(JSON.stringify(await tuples(db, sql.replace("$", table))), `${table} again: ${sql}`).toBe(expected);
        for (const name of used) uses.set(name, (uses.get(name) ?? 0) + 1);
      }
    }
    for (const table of Object.keys(TREES).slice(1)) expect(uses.get(table), table).toBeGreaterThan(cases / 8);
  }, 120_000);
});

describe("a star-tree", () => {
  const rowsFrom = (first: number, count = 1000) =>
    jsonLines(
      Array.from({ length: count }, (_, row) =>
        JSON.stringify({ id: first + row, a: row % 4, b: row % 5, c: row % 3 ? row * 2 : null }),
      ),
    );
  const CUBE = "(a, b, c) USING STAR_TREE AGGREGATE (sum(id), count(c), distinctCountHll(id, 10))";

  async function filled(location?: string, index = CUBE) {
    const db = await open(location, { threads: 1 });
    onTestFinished(() => db.close());
    await db.query(`CREATE TABLE t (id BIGINT, a INT, b INT, c INT, INDEX cube ${index})`);
    await db.load("t", rowsFrom(0));
    return db;
  }
  const filesIn = (root: string) => {
    const directory = join(root, "default.db/t/bucket-0");
    return readdirSync(directory).flatMap((name) => (name.endsWith(".sidx") ? join(directory, name) : []));
  };
  const levelsIn = (root: string): string[] =>
    Array.from(readFileSync(filesIn(root)[0], "latin1").matchAll(/"dimensions":\[(.*?)\]/g), ([, list]) => list).sort();
  const TOTAL = "SELECT count(*), sum(id) FROM t WHERE a = 1";

  it("counts no NULL under a filter on the counted column", async () => {
    expect(await outcome(await filled(), "SELECT count(c) FROM t WHERE c > 1000")).toEqual({
      rows: [[332]],
      used: ["cube"],
      scanned: 0,
    });
  });

  it("is passed over for a sketch of another precision", async () => {
    const db = await filled();
    expect((await outcome(db, "SELECT distinctCountHll(id, 10) FROM t")).used).toEqual(["cube"]);
    expect(await outcome(db, "SELECT distinctCountHll(a, 12) FROM t")).toEqual({
      rows: [[4]],
      used: [],
      scanned: 1000,
    });
    expect((await outcome(db, "SELECT distinctCountHll(id, 12) FROM t")).used).toEqual([]);
  });

  it("leaves a segment with deleted rows to the scan, until it is compacted", async () => {
    const db = await filled();
    await db.load("t", rowsFrom(1000));
    await db.query("DELETE FROM t WHERE id = 1");
    expect(await outcome(db, TOTAL)).toEqual({ rows: [[499, 499_499]], used: ["cube"], scanned: 999 });
    await db.query("OPTIMIZE TABLE t");
    expect(await outcome(db, TOTAL)).toEqual({ rows: [[499, 499_499]], used: ["cube"], scanned: 0 });
  });

  it("is passed over for a condition that is drawn for each row", async () => {
    expect((await outcome(await filled(), "SELECT count(*) FROM t WHERE rand() < 0.5")).used).toEqual([]);
  });

  it("is merged with rows that are not sealed yet, and built when they are", async () => {
    const db = await filled();
    await db.insert("t", [{ id: 7, a: 1 }]);
    expect(await outcome(db, TOTAL)).toEqual({ rows: [[251, 124_757]], used: ["cube"], scanned: 1 });
    await db.seal("t");
    expect(await outcome(db, TOTAL)).toEqual({ rows: [[251, 124_757]], used: ["cube"], scanned: 0 });
  });

  it("serves the segments in which a test of another column holds for every row", async () => {
    const db = await filled();
    await db.load("t", rowsFrom(1000));
    const sql = "SELECT count(*) FROM t WHERE id >= 998";
    expect(await outcome(db, sql)).toMatchObject({ rows: [[1002]], used: ["cube"] });
    expect((await tuples(db, `EXPLAIN ANALYZE ${sql}`)).join()).toMatch(/may use index cube.*indexes used: cube/);
  });

  it.each([
    ["", ["", "0,1,2"]],
    [`"max_leaf_records" = "30"`, ["", "0,1", "0,1,2"]],
    [`"max_leaf_records" = "1"`, ["", "0", "0,1", "0,1,2", "1"]],
    [`"max_leaf_records" = "1", "skip_star_nodes" = "a"`, ["", "0", "0,1", "0,1,2"]],
    [`"max_cardinality" = "100"`, ["", "1,0"]],
  ])("has the levels that its settings ask for: %s", async (settings, levels) => {
    const root = temporaryDirectory();
    const db = await filled(root, settings ? `${CUBE} (${settings})` : CUBE);
    expect(levelsIn(root)).toEqual(levels);
    const other = await openForTest();
    await other.query((await tuples(db, "SHOW CREATE TABLE t"))[0][1]);
    expect(await tuples(other, "SHOW CREATE TABLE t")).toEqual(await tuples(db, "SHOW CREATE TABLE t"));
  });

  it("that cannot be computed fails no load", async () => {
    const db = await openForTest();
    await db.query("CREATE TABLE t (v VARIANT, INDEX cube (v.k) USING STAR_TREE AGGREGATE (sum(v.n)))");
    await db.load("t", jsonLines(['{"v":{"k":1,"n":9007199254740993}}', '{"v":{"k":2,"n":4}}']));
    expect(await tuples(db, "SELECT sum(v.n) FROM t WHERE v.k = 2")).toEqual([[4]]);
  });

  it("that is missing or mutated is ignored, and built again", async () => {
    const root = temporaryDirectory();
    await filled(root);
    const [file] = filesIn(root);
    const original = readFileSync(file);
    const random = new Random(9);
    const outcomeAnew = async (before = "") => {
      const db = await open(root, { threads: 1, readOnly: !before });
      return outcome(db, before + TOTAL).finally(() => db.close());
    };
    for (let round = 0; round < Number(process.env.VARIETAL_TEST_QUERIES ?? 20); round++) {
      const bytes = Buffer.from(original);
      bytes[random.between(0, bytes.length - 1)] ^= random.between(1, 255);
      writeFileSync(file, bytes);
      expect((await outcomeAnew()).rows).toEqual([[250, 124_750]]);
    }
    rmSync(file);
    expect(await outcomeAnew()).toEqual({ rows: [[250, 124_750]], used: [], scanned: 1000 });
    expect(await outcomeAnew("OPTIMIZE TABLE t;")).toEqual({ rows: [[250, 124_750]], used: ["cube"], scanned: 0 });
  }, 60_000);

  it("is built again unasked, once a query has read a damaged level", async () => {
    const root = temporaryDirectory();
    await (await filled(root)).close();
    const [file] = filesIn(root);
    const bytes = readFileSync(file);
    writeFileSync(file, bytes.fill(0, 0, bytes.indexOf('{"identity"')));
    const db = await open(root, { threads: 1 });
    expect((await outcome(db, TOTAL)).used).toEqual([]);
    await db.close();
    const later = await open(root, { threads: 1 });
    expect((await outcome(later, TOTAL).finally(() => later.close())).used).toEqual(["cube"]);
  });

  it.each([
    ["(a) USING STAR_TREE AGGREGATE (median(a))", "UNSUPPORTED"],
    ["(a) USING STAR_TREE AGGREGATE (count(DISTINCT a))", "UNSUPPORTED"],
    ["(a) USING STAR_TREE AGGREGATE (sum(day))", "TYPE_MISMATCH"],
    ["(a) USING STAR_TREE AGGREGATE (sum(c))", "UNKNOWN_COLUMN"],
    ["(a) USING INVERTED AGGREGATE (sum(a))", "INVALID_ARGUMENT"],
    ["(list) USING STAR_TREE", "TYPE_MISMATCH"],
    ["(a, a) USING STAR_TREE", "INVALID_ARGUMENT"],
    [`(a) USING STAR_TREE ("skip_star_nodes" = "day")`, "INVALID_ARGUMENT"],
  ] as const)("cannot be %s", async (index, code) => {
    const db = await openForTest();
    const columns = "a INT, day DATE, list ARRAY<INT>";
    await db.query(`CREATE TABLE t (${columns})`);
    await expect(db.query(`CREATE INDEX i ON t ${index}`)).rejects.toMatchObject(failure(code));
    await expect(db.query(`CREATE TABLE u (${columns}, INDEX i ${index})`)).rejects.toMatchObject(failure(code));
  });
});

it("answers an unfiltered aggregate of metric columns from totals", async () => {
  const db = await openForTest();
  await db.query(`CREATE TABLE t (k INT, m INT) PROPERTIES ("metric_columns" = "m")`);
  for (const lines of [['{"m":1}', "{}"], ['{"m":5}']]) await db.load("t", jsonLines(lines));
  expect(await outcome(db, "SELECT count(*), count(m), sum(m), avg(m), min(m), max(m) FROM t")).toEqual({
    rows: [[3, 2, 6, 3, 1, 5]],
    used: ["metric_totals"],
    scanned: 0,
  });
});
