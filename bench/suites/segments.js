import { strictEqual } from "node:assert";
import { cp, rm } from "node:fs/promises";
import { formatFigure, markdownTable } from "../harness/report.js";
import { median } from "../harness/timing.js";
import { dataPath, kept, scratchPath } from "../inputs/store.js";

const SEGMENT_COUNTS = [500, 5000];
const SEGMENT_ROWS = 100;
const LOAD_SEGMENTS = 50;
const SAMPLING = { time: 100, iterations: 5, warmupTime: 100, warmupIterations: 3 };

/** No segment crosses an hour's border, so compaction leaves them as they are. */
const table = (key) => `CREATE TABLE t (id BIGINT, seen DATETIME, kind STRING, n BIGINT) ${key}
  PROPERTIES ("time_column" = "seen", "segment_granularity" = "hour")`;
const TABLES = {
  plain: table(""),
  indexed: `${table("")}; CREATE INDEX kinds ON t (kind) USING INVERTED;
    CREATE INDEX cube ON t (kind) USING STAR_TREE AGGREGATE (count(*), sum(n))`,
  upsert: table("PRIMARY KEY (id)"),
};
const TOTALS = "SELECT kind, count(*), sum(n) FROM t GROUP BY kind";

function recordOf(id) {
  const seen = new Date(Date.UTC(2024, 0, 1, Math.floor(id / SEGMENT_ROWS))).toISOString();
  return { id, seen, kind: `kind ${id % 20}`, n: id % 7 };
}

function load(db, firstSegment, count) {
  const records = Array.from({ length: count * SEGMENT_ROWS }, (_, row) => recordOf(firstSegment * SEGMENT_ROWS + row));
  return db.load("t", new TextEncoder().encode(records.map((record) => JSON.stringify(record)).join("\n")));
}

async function measure(open, directory, segmentCount) {
  const figures = new Map();
  const once = async (name, work) => {
    const startMs = performance.now();
    const result = await work();
    figures.set(name, { value: performance.now() - startMs });
    return result;
  };
  const db = await once("Open", () => open(directory));
  const ask = async (sql) => (await db.query(sql)).rows;
  const warm = async (name, work) => figures.set(name, await median(work, SAMPLING));
  await once("First query", () => ask(TOTALS));
  await warm("Warm query", () => ask(TOTALS));
  let id = 0;
  await warm("Look-up of a new id", () => ask(`SELECT n FROM t WHERE id = ${++id}`));
  strictEqual((await once("SHOW SEGMENTS", () => ask("SHOW SEGMENTS FROM t"))).length, segmentCount);
  await once("One more load", () => load(db, segmentCount, 1));
  await once("The query after it", () => ask(TOTALS));
  await warm("Insert and query", () => db.insert("t", recordOf(++id)).then(() => ask(TOTALS)));
  await once("Seal", () => db.seal());
  await once("Maintenance", () => db.maintain());
  await once("DELETE from each", () => ask("DELETE FROM t WHERE n = 3"));
  await once("The query after that", () => ask(TOTALS));
  await once("OPTIMIZE of each", () => ask("OPTIMIZE TABLE t"));
  await ask(`ALTER TABLE t SET ("segment_granularity" = "month")`);
  await once("OPTIMIZE into months", () => ask("OPTIMIZE TABLE t"));
  await db.close();
  return figures;
}

export async function segments({ options }) {
  const title = "Tables of many small segments";
  if (options.only === "peers") return { title, blocks: [], targets: [] };
  const varietal = await import("../../dist/node.js");
  const open = (location) => varietal.open(location, { threads: options.threads });
  const columns = new Map();
  for (const [name, sql] of Object.entries(TABLES).filter(([name]) => options.cases.test(name))) {
    for (const count of SEGMENT_COUNTS) {
      const original = await kept(dataPath("segments", `${name}-${count}`), async (draft) => {
        const db = await open(draft);
        await db.query(sql);
        for (let first = 0; first < count; first += LOAD_SEGMENTS) await load(db, first, LOAD_SEGMENTS);
        await db.close();
      });
      console.error(`Timing ${count} ${name} segments`);
      const directory = scratchPath("segments");
      await cp(original, directory, { recursive: true });
      columns.set(`${count} ${name}`, await measure(open, directory, count));
      await rm(directory, { recursive: true });
    }
  }
  const all = [...columns.values()];
  const rows = [...all[0].keys()].map((step) => [step, ...all.map((figures) => formatFigure(figures.get(step)))]);
  return { title, blocks: [markdownTable(["ms", ...columns.keys()], rows)], targets: [] };
}
