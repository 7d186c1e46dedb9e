// Each kind of file that a table is made of, mutated in place.
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { open } from "../support/database.js";
import { faultsOf, PATIENCE } from "./harness.js";

const root = mkdtempSync(join(tmpdir(), "varietal-"));
const logged = mkdtempSync(join(tmpdir(), "varietal-"));
afterAll(() => {
  for (const directory of [root, logged]) rmSync(directory, { recursive: true });
});

const rowsFrom = (first: number, count: number) =>
  Array.from({ length: count }, (_, at) => first + at).map((id) => ({
    id,
    word: `k${id % 97}`,
    note: `Word${id % 50} tea`,
    v: { n: id % 5, tags: [`t${id % 40}`] },
  }));

const INDEXES: Record<string, [definition: string, sql: string]> = {
  inverted: ["(word) USING INVERTED", "SELECT id FROM inverted WHERE word IN ('k7', 'k90')"],
  ranged: ["(id) USING RANGE", "SELECT word FROM ranged WHERE id BETWEEN 100 AND 110"],
  bloom: ["(word) USING BLOOM", "SELECT id FROM bloom WHERE word = 'k70x'"],
  words: ["(note) USING TEXT", "SELECT id FROM words WHERE text_match(note, 'wrd7~1 /.*49/')"],
  tree: [
    "(v.n, word) USING STAR_TREE AGGREGATE (count(*), sum(id))",
    "SELECT v.n, sum(id) FROM tree GROUP BY 1 ORDER BY 1",
  ],
};
const COLUMNS = "(id BIGINT, word STRING, note STRING, v VARIANT)";

beforeAll(async () => {
  const db = await open(logged, { threads: 1 });
  for (const [name, [definition]] of Object.entries(INDEXES)) {
    await db.query(`CREATE TABLE ${name} ${COLUMNS}`);
    await db.insert(name, rowsFrom(0, 3000));
    await db.seal(name);
    await db.query(`CREATE INDEX i ON ${name} ${definition}`);
  }
  await db.query(`CREATE TABLE t ${COLUMNS}; CREATE TABLE keyed ${COLUMNS} PRIMARY KEY (id)`);
  for (const name of ["t", "keyed"]) {
    await db.insert(name, rowsFrom(0, 60));
    // So few that maintenance leaves the segment alone.
    await db.query(`DELETE FROM ${name} WHERE id IN (3, 4, 20)`);
    await db.insert(name, rowsFrom(40, 12), { idempotencyKey: "last" });
  }
  // Closing seals the log.
  cpSync(logged, root, { recursive: true });
  await db.close();
}, 60_000);

const WHOLE = "SELECT * FROM t WHERE id > 2 ORDER BY id";
const KEYED = "SELECT * FROM keyed ORDER BY id";

test.each<[string, RegExp, string]>([
  ...Object.entries(INDEXES).map(([name, [, sql]]): [string, RegExp, string] => [
    `sidecar of the table ${name}`,
    new RegExp(`/${name}/.*sidx$`),
    sql,
  ]),
  ["log entry", /\/t\/.*entry-\d+$/, WHOLE],
  ["log entry of an upsert table", /\/keyed\/.*entry-\d+$/, KEYED],
  ["deletion vector", /\/t\/index\/./, WHOLE],
  ["index manifest", /\/t\/manifest\/index-manifest/, WHOLE],
  ["manifest list", /\/t\/manifest\/manifest-list/, WHOLE],
  ["manifest", /\/t\/manifest\/manifest-(?!list)/, WHOLE],
  ["snapshot", /\/t\/snapshot\/snapshot-/, WHOLE],
  ["schema", /\/keyed\/schema\/schema-/, KEYED],
  ["segment", /\/t\/.*parquet$/, WHOLE],
])("a mutated %s is read or refused", PATIENCE, async (_, pattern, sql) => {
  const paths = readdirSync(root, { recursive: true, encoding: "utf8" }).map((name) => join(root, name));
  paths.sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
  const db = await open(root, { threads: 1, readOnly: true });
  expect((await db.query(sql)).stats.indexesUsed).toHaveLength(Number(pattern.source.includes("sidx")));
  await db.close();
  // Only the newest snapshot, and the manifest lists that it names, are read.
  const snapshot = readFileSync(paths.findLast((path) => /\/t\/snapshot\/snapshot-/.test(path)) as string, "utf8");
  const files = paths.filter((path) => pattern.test(path));
  const named = files.filter((file) => snapshot.includes(basename(file)));
  expect(files).not.toEqual([]);
  for (const file of named.length > 0 ? named : files.slice(-1)) {
    const original = readFileSync(file);
    const faults = await faultsOf(original, 12, async (bytes, prepare) => {
      writeFileSync(file, bytes);
      const reader = await open(root, { threads: 1, readOnly: true, memoryLimit: "16MB" });
      try {
        prepare(reader.engine.runtime);
        const { rows, stats } = await reader.query(sql);
        return [rows, stats.indexesUsed];
      } finally {
        await reader.close();
      }
    });
    expect(faults).toEqual([]);
  }
});
