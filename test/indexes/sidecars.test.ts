import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { mutants } from "../fuzz/mutate.js";
import { type Database, failure, type OpenOptions, open, openForTest, tuples } from "../support/database.js";
import { temporaryDirectory } from "../support/temporary.js";

const ROWS = 20_000;
const lines = (count: number) =>
  Array.from({ length: count }, (_, id) =>
    JSON.stringify({ id, key: `k${(id * 7919) % count}`, kind: id % 2, note: `Word${id % 500} tea` }),
  );

async function openIn(root: string, options: OpenOptions = {}) {
  const db = await open(root, { threads: 1, ...options });
  onTestFinished(() => db.close());
  return db;
}

async function fill(db: Database, count = ROWS) {
  await db.load("t", new TextEncoder().encode(lines(count).join("\n")));
}

const filesIn = (root: string, ending: string) => {
  const directory = join(root, "default.db/t/bucket-0");
  return readdirSync(directory).flatMap((name) => (name.endsWith(ending) ? join(directory, name) : []));
};

async function lookUp(db: Database, where = "`key` = 'k7919'") {
  const { rows, stats } = await db.query(`SELECT sum(CAST(id AS INT)) AS ids FROM t WHERE ${where}`);
  return [rows[0].ids, ...stats.indexesUsed];
}

describe("an index", () => {
  it("is added and dropped without writing a data file", async () => {
    const root = temporaryDirectory();
    const db = await openIn(root);
    await fill(db);
    const data = () => filesIn(root, ".parquet").map((file) => [file, crc32(readFileSync(file))]);
    const before = data();
    await db.query("CREATE INDEX by_key ON t (`key`); CREATE INDEX IF NOT EXISTS BY_KEY ON t (id)");
    expect(await lookUp(await openIn(root))).toEqual([1, "by_key"]);
    const bytes = readFileSync(filesIn(root, ".sidx")[0]).length;
    expect(await tuples(db, "SHOW INDEX FROM t")).toEqual([["by_key", "INVERTED", "key", null, 1, 0, bytes]]);
    expect((await tuples(db, "EXPLAIN ANALYZE SELECT id FROM t WHERE `key` = 'k1'")).join()).toMatch(
      /may use indexes by_key.*indexes used: by_key/,
    );
    await db.query("DROP INDEX by_key ON t; DROP INDEX IF EXISTS by_key ON t");
    expect(await lookUp(db)).toEqual([1]);
    expect(data()).toEqual(before);
  });

  it("is read by range, and passed over where a scan costs less", async () => {
    const root = temporaryDirectory();
    const db = await openIn(root);
    await fill(db, 3 * ROWS);
    await db.query("CREATE INDEX by_key ON t (`key`); CREATE INDEX by_kind ON t (kind)");
    const size = Math.max(...filesIn(root, ".sidx").map((file) => readFileSync(file).length));
    const { stats } = await (await openIn(root)).query("SELECT count(*) FROM t WHERE _doc.key = 'k7919x'");
    expect(stats).toMatchObject({ segmentsPruned: 1, rowsScanned: 0, indexesUsed: ["by_key"] });
    expect(stats.bytesRead).toBeLessThan(size / 2);
    expect(await lookUp(db, "kind = 1 AND `key` >= 'k'")).toEqual([((3 * ROWS) / 2) ** 2]);
  });

  it("on a sorted column takes next to nothing", async () => {
    const db = await openForTest();
    await fill(db);
    const { rows } = await db.query("CREATE INDEX by_id ON t (id) USING SORTED; SHOW INDEX FROM t");
    expect(rows[0].Bytes).toBeLessThan(ROWS / 5);
    expect(await lookUp(db, "id BETWEEN 4095 AND 4097")).toEqual([3 * 4096, "by_id"]);
  });

  it("finds times in a path, however they are written and whatever the zone", async () => {
    const root = temporaryDirectory();
    const writer = await openIn(root, { timeZone: "Asia/Tokyo" });
    await writer.query(`CREATE TABLE t (id INT, v VARIANT, INDEX i (v) USING RANGE);
      INSERT INTO t VALUES (1, parse_json('"2024-03-10T07:00:00Z"')), (2, parse_json('"2024/3/10 3:00"')),
        (4, CAST(CAST('2024-03-10 03:00:00' AS DATETIME) AS VARIANT)), (8, parse_json('"2024-03-10T03:00:00Z"'))`);
    await writer.seal("t");
    const db = await openIn(root, { timeZone: "America/New_York" });
    expect(await db.query("SELECT sum(id) AS ids FROM t WHERE v = '2024-03-10 03:00:00'")).toMatchObject({
      rows: [{ ids: 7 }],
      stats: { indexesUsed: ["i"], rowsScanned: 3 },
    });
  });

  it("finds every longitude at no distance from a pole", async () => {
    const db = await openForTest();
    await db.load(
      "t",
      new TextEncoder().encode('{"id":1,"x":50,"y":90}\n{"id":2,"x":20,"y":90}\n{"id":4,"x":20,"y":0}'),
    );
    await db.query("CREATE INDEX near ON t (x, y) USING H3");
    expect(await lookUp(db, "st_distance_sphere(x, y, 20, 90) <= 0")).toEqual([3, "near"]);
  });

  it("finds one id among ids that look like huge numbers", async () => {
    const db = await openForTest();
    await db.load("t", new TextEncoder().encode('{"trace":"1e999"}\n{"trace":"2e999"}\n{"trace":"ab"}'));
    const { rows, stats } = await db.query(
      "CREATE INDEX i ON t (trace); SELECT _doc.trace FROM t WHERE _doc.trace = '2e999'",
    );
    expect([rows, stats.rowsScanned]).toEqual([[{ trace: "2e999" }], 1]);
  });

  it("is built in parts under a small memory limit", async () => {
    const root = temporaryDirectory();
    await fill(await openIn(root), 150_000);
    const db = await openIn(root, { memoryLimit: "12MB" });
    await db.query("CREATE INDEX paths ON t (_doc) USING JSON");
    expect(readFileSync(filesIn(root, ".sidx")[0]).includes("]],[[")).toBe(true);
    expect(await lookUp(db, "id IN (5, 149999) OR `key` = 'k7919'")).toEqual([150_005, "paths"]);
  });

  it("keeps the meaning of its text settings without its sidecar, and through SHOW CREATE TABLE", async () => {
    const root = temporaryDirectory();
    const db = await openIn(root);
    await fill(db, 1000);
    await db.query(
      `CREATE INDEX words ON t (note) USING TEXT ("case_sensitive" = "true", "stop_words_include" = "tea")`,
    );
    const answers = async (of: Database) => [
      await lookUp(of, "text_match(note, 'Word7 tea')"),
      await lookUp(of, "text_match(note, 'word7')"),
    ];
    expect(await answers(db)).toEqual([
      [514, "words"],
      [null, "words"],
    ]);
    rmSync(filesIn(root, ".sidx")[0]);
    expect(await answers(await openIn(root))).toEqual([[514], [null]]);
    const [[, sql]] = await tuples(db, "SHOW CREATE TABLE t");
    const other = await openForTest();
    await other.query(sql);
    expect((await tuples(other, "SHOW INDEX FROM t"))[0].slice(0, 4)).toEqual(
      (await tuples(db, "SHOW INDEX FROM t"))[0].slice(0, 4),
    );
  });

  it("follows its column through a change of name", async () => {
    const db = await openForTest();
    await db.query("CREATE TABLE t (a INT, b INT, INDEX i (a) USING BITMAP)");
    await db.load("t", new TextEncoder().encode('{"a":1,"b":2}\n{"a":2,"b":1}'));
    await db.query("ALTER TABLE t RENAME COLUMN a c; ALTER TABLE t RENAME COLUMN b a");
    expect(await db.query("SELECT a FROM t WHERE c = 1")).toMatchObject({
      rows: [{ a: 2 }],
      stats: { indexesUsed: ["i"] },
    });
    expect(await db.query("SELECT c FROM t WHERE a = 1")).toMatchObject({
      rows: [{ c: 2 }],
      stats: { indexesUsed: [] },
    });
  });

  it.each([
    ["CREATE INDEX i ON t (a)", "ALREADY_EXISTS"],
    ["CREATE INDEX j ON t (c)", "UNKNOWN_COLUMN"],
    ["CREATE INDEX j ON t (a.b)", "TYPE_MISMATCH"],
    ["CREATE INDEX j ON t (a) USING H3", "TYPE_MISMATCH"],
    ["CREATE INDEX j ON t (a, a)", "INVALID_ARGUMENT"],
    ["CREATE INDEX j ON t (a) USING HASH", "UNSUPPORTED"],
    [`CREATE INDEX j ON t (a) USING BLOOM ("fpp" = "2")`, "INVALID_ARGUMENT"],
    [`CREATE INDEX j ON t (a) ("fpp" = "0.1")`, "INVALID_ARGUMENT"],
    ["DROP INDEX j ON t", "INVALID_ARGUMENT"],
    ["SHOW INDEX FROM u", "UNKNOWN_TABLE"],
  ] as const)("is refused by %s", async (sql, code) => {
    const db = await openForTest();
    await db.query("CREATE TABLE t (a INT); CREATE INDEX i ON t (a)");
    await expect(db.query(sql)).rejects.toMatchObject(failure(code));
  });
});

describe("a sidecar", () => {
  const DAMAGE: Record<string, (file: string, bytes: Buffer) => void> = {
    missing: (file) => rmSync(file),
    empty: (file) => writeFileSync(file, ""),
    "cut short": (file, bytes) => writeFileSync(file, bytes.subarray(0, -100)),
    "of a later version": (file, bytes) => writeFileSync(file, bytes.fill("2", bytes.length - 1)),
    "changed in a block": (file, bytes) => writeFileSync(file, bytes.fill(bytes[20] ^ 1, 20, 21)),
  };

  it.each(Object.keys(DAMAGE))("that is %s is ignored, and built again", async (how) => {
    const root = temporaryDirectory();
    const first = await openIn(root);
    await fill(first, 3000);
    await first.query("CREATE INDEX by_key ON t (`key`)");
    const [file] = filesIn(root, ".sidx");
    DAMAGE[how](file, readFileSync(file));
    expect(await lookUp(await openIn(root, { readOnly: true }), "`key` = 'k0'")).toEqual([0]);
    const db = await openIn(root);
    await db.query("OPTIMIZE TABLE t");
    expect(await lookUp(db, "`key` = 'k0'")).toEqual([0, "by_key"]);
  });

  it("that a query has missed is built again in the background", async () => {
    const root = temporaryDirectory();
    const first = await openIn(root);
    await fill(first, 3000);
    await first.query("CREATE INDEX by_key ON t (`key`)");
    await first.close();
    rmSync(filesIn(root, ".sidx")[0]);
    const db = await openIn(root);
    expect(await lookUp(db, "`key` = 'k0'")).toEqual([0]);
    await vi.waitFor(async () => expect(await lookUp(db, "`key` = 'k0'")).toEqual([0, "by_key"]), { timeout: 30_000 });
    expect(filesIn(root, ".sidx")).toHaveLength(1);
  }, 60_000);

  it("that is mutated gives the right rows", async () => {
    const root = temporaryDirectory();
    const first = await openIn(root);
    await fill(first, 1500);
    await first.query(
      "CREATE INDEX a ON t (`key`) USING BLOOM; CREATE INDEX b ON t (id); CREATE INDEX c ON t (note) USING TEXT",
    );
    const filters = ["`key` = 'k7'", "id BETWEEN 1000 AND 1400", "text_match(note, 'wrd7~1 /.*99/ tea')"];
    const expected = [];
    for (const filter of filters) expected.push((await lookUp(first, filter))[0]);
    const files = filesIn(root, ".sidx").map((file) => [file, [...mutants(readFileSync(file), 8)]] as const);
    for (let round = 0; round < 8; round++) {
      for (const [file, changed] of files) writeFileSync(file, changed[round]);
      const db = await open(root, { threads: 1, readOnly: true });
      for (const [at, filter] of filters.entries()) {
        const [ids] = await lookUp(db, filter);
        expect(ids).toBe(expected[at]);
      }
      await db.close();
    }
  }, 60_000);
});
