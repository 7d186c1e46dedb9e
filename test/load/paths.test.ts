import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { type Database, everySetting, failure, openForTest, tuples } from "../support/database.js";
import { jsonOf, lines, openAt, workspace } from "./support.js";

/** One record in a thousand has `rare`. */
const events = (count: number) =>
  jsonOf(
    ...Array.from({ length: count }, (_, n) => ({
      n,
      page: { kind: `k${n % 3}`, ...(n % 1000 === 7 && { rare: n }) },
    })),
  );

async function pathOf(db: Database, path: string) {
  return (await db.query("SHOW PATHS FROM t")).rows.find(({ Path }) => Path === path);
}

const filesOf = async (db: Database) => (await tuples(db, "SHOW SEGMENTS FROM t")).map(([name]) => name);

describe("SHOW PATHS", () => {
  it.each(everySetting(2))("counts every row of a file, with %s", async (_, options) => {
    const db = await openForTest(options);
    const records = [
      { a: 1, b: [{ c: "x" }, {}, 3] },
      { a: "one" },
      { a: null },
      '{"a":2,"d":1.00000000000000000000001}',
    ];
    db.registerFile("a.jsonl", jsonOf(...records));
    expect(await tuples(db, "SHOW PATHS FROM 'a.jsonl'")).toEqual([
      ["_doc", "$", 4, 1, "OBJECT", "NO", null],
      ["_doc", "$.a", 4, 1, "BIGINT 2, NULL 1, VARCHAR 1", "NO", null],
      ["_doc", "$.b", 1, 0.25, "ARRAY", "NO", null],
      ["_doc", "$.b[*]", 3, 1, "OBJECT 2, BIGINT 1", "NO", null],
      ["_doc", "$.b[*].c", 1, 0.3333, "VARCHAR", "NO", null],
      ["_doc", "$.d", 1, 0.25, "DECIMAL", "NO", null],
    ]);
  });

  it("leaves out deleted rows, and warns of paths that it cannot list", async () => {
    const db = await openForTest();
    await db.load(
      "t",
      jsonOf({ n: 1 }, { n: 2, map: Object.fromEntries(Array.from({ length: 3000 }, (_, n) => [n, n])) }),
    );
    expect((await db.query("SHOW PATHS FROM t")).warnings).toEqual([expect.stringContaining("more paths")]);
    await db.query("DELETE FROM t WHERE n = 2");
    const { rows, warnings } = await db.query("SHOW PATHS FROM t");
    expect([rows.map(({ Path, Present }) => `${Path} ${Present}`), warnings]).toEqual([["$ 1", "$.n 1"], []]);
  });
});

describe("a rare path", () => {
  it("is shredded once it is often queried, by whichever processes", async () => {
    const { db, home } = await workspace();
    await db.load("t", events(3000));
    const sum = async (on: Database) =>
      expect(await tuples(on, "SELECT sum(page.rare), count(page.rare) FROM t")).toEqual([[3021, 3]]);
    const [other, reader] = [await openAt(home), await openAt(home, { readOnly: true })];
    for (const each of [other, other, reader]) await sum(each);
    await Promise.all([other.close(), reader.close()]);
    await db.query("OPTIMIZE TABLE t");
    expect(await pathOf(db, "$.page.rare")).toMatchObject({ Present: 3, Shredded: "NO", Queries: 2 });
    await sum(db);
    await db.query("OPTIMIZE TABLE t");
    expect(await pathOf(db, "$.page.rare")).toMatchObject({ Present: 3, Shredded: "YES", Queries: 3 });
    await sum(db);
    const before = await filesOf(db);
    await db.query("OPTIMIZE TABLE t");
    expect(await filesOf(db)).toEqual(before);
    await db.load("t", events(3000));
    expect(await pathOf(db, "$.page.rare")).toMatchObject({ Present: 6, Shredded: "YES" });
  });

  it("is counted anew if its counts are damaged", async () => {
    const { db, home } = await workspace();
    await db.load("t", events(10));
    await db.query("SELECT n FROM t; OPTIMIZE TABLE t");
    const saved = readdirSync(home, { recursive: true, encoding: "utf8" }).filter((name) =>
      /paths.\d+\.json$/.test(name),
    );
    expect(saved).toHaveLength(1);
    writeFileSync(join(home, saved[0]), '{"paths":[null');
    await db.query("SELECT n FROM t; OPTIMIZE TABLE t");
    expect(await pathOf(db, "$.n")).toMatchObject({ Queries: 1 });
  });

  it("is shredded while it is pinned", async () => {
    const db = await openForTest();
    await db.load("t", events(3000));
    await db.query("ALTER TABLE t SHRED (page.rare BIGINT)");
    await db.load("t", events(3000));
    expect(await pathOf(db, "$.page.rare")).toMatchObject({ Shredded: "1 of 2 files" });
    await db.query("OPTIMIZE TABLE t");
    expect(await pathOf(db, "$.page.rare")).toMatchObject({ Present: 6, Shredded: "YES" });
    await db.query("ALTER TABLE t UNSHRED (_doc.page.rare); OPTIMIZE TABLE t");
    expect(await pathOf(db, "$.page.rare")).toMatchObject({ Present: 6, Shredded: "NO" });
    await expect(db.query("ALTER TABLE t UNSHRED (page.rare)")).rejects.toMatchObject(failure("INVALID_ARGUMENT"));
    await expect(db.query("ALTER TABLE t SHRED (page.a ARRAY<INT>)")).rejects.toMatchObject(failure("TYPE_MISMATCH"));
  });
});

describe("a promoted path", () => {
  const PROMOTE = "ALTER TABLE t ADD COLUMN kind STRING AS get_variant_string(page, '$.kind')";
  const countsBy = (db: Database, key: string, from = "t") =>
    tuples(db, `SELECT ${key}, count(*) FROM ${from} GROUP BY 1 ORDER BY 1`);

  it("is in the files of old rows and new, and is read from there", async () => {
    const { db, home } = await workspace();
    await db.load("t", events(30));
    await db.query(`DELETE FROM t WHERE n < 3; ${PROMOTE}`);
    await db.load("t", jsonOf({ page: 1 }));
    await db.insert("t", { page: { kind: "k0" } });
    await db.query("INSERT OVERWRITE t SELECT * FROM t");
    const expected = [
      [null, 1],
      ["k0", 10],
      ["k1", 9],
      ["k2", 9],
    ];
    const getter = "get_variant_string(page, '$.kind')";
    for (const key of ["kind", getter, "page.kind"]) expect(await countsBy(db, key)).toEqual(expected);
    expect(await countsBy(db, "kind", `files("path" = '${home}/default.db/t', "format" = "paimon")`)).toEqual(expected);
    expect(await tuples(db, "SELECT count(_doc.kind) FROM t")).toEqual([[0]]);
    for (const sql of [`SELECT ${getter} AS k FROM t`, "SELECT count(*) FROM t WHERE page.kind = 'k1'"])
      expect(`${await tuples(db, `EXPLAIN ${sql}`)}`).not.toContain("page");
  });

  it("is rewritten before the statement ends, and may take the name of its key", async () => {
    const { db, home } = await workspace();
    await db.load("t", events(4));
    await db.query("ALTER TABLE t ADD COLUMN n INT AS n");
    const stored = `files("path" = '${home}/default.db/t', "format" = "paimon")`;
    expect(await tuples(db, `SELECT sum(n), sum(_doc.n) FROM ${stored}`)).toEqual([[6, 6]]);
  });

  it("is computed for the files of a load that began before it", async () => {
    const { db, home } = await workspace();
    await db.load("t", events(3));
    const other = await openAt(home);
    const text = new TextEncoder().encode(lines({ page: { kind: "late" } }));
    const pull = async (controller: ReadableStreamDefaultController) => {
      await other.query(PROMOTE);
      controller.enqueue(text);
      controller.close();
    };
    await db.load("t", new ReadableStream({ pull }, { highWaterMark: 0 }));
    const late = "SELECT count(*) FROM ? WHERE kind = 'late'";
    const stored = late.replace("?", `files("path" = '${home}/default.db/t', "format" = "paimon")`);
    expect(await tuples(db, late.replace("?", "t"))).toEqual([[1]]);
    await db.query("OPTIMIZE TABLE t");
    expect(await tuples(db, stored)).toEqual([[1]]);
  });

  it("stays apart from the rows that an outer join adds", async () => {
    const db = await openForTest();
    await db.query("CREATE TABLE t (id INT, v VARIANT, a STRING AS coalesce(get_variant_string(v, '$.a'), 'none'))");
    await db.query("INSERT INTO t VALUES (1, parse_json('{}'))");
    const joined = "(VALUES (1), (2)) AS k(id) LEFT JOIN t ON k.id = t.id ORDER BY k.id";
    expect(await tuples(db, `SELECT a, coalesce(get_variant_string(v, '$.a'), 'none') FROM ${joined}`)).toEqual([
      ["none", "none"],
      [null, "none"],
    ]);
  });

  it.each([
    ["x STRING AS paeg.kind", "UNKNOWN_COLUMN"],
    ["x DATETIME AS now()", "INVALID_ARGUMENT"],
    ["x STRING AS upper(kind)", "INVALID_ARGUMENT"],
    ["x BIGINT AS count(*)", "INVALID_QUERY"],
    ["x BIGINT AS get_variant_int(_doc, '$.n') * 9223372036854775807", "OVERFLOW"],
  ] as const)("cannot be %s", async (column, code) => {
    const db = await openForTest();
    await db.load("t", events(5));
    await db.query(PROMOTE);
    await expect(db.query(`ALTER TABLE t ADD COLUMN ${column}`)).rejects.toMatchObject(failure(code));
    expect((await tuples(db, "DESC t")).map(([name]) => name)).toEqual(["kind", "_doc"]);
  });
});
