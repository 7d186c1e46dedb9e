import { strictEqual } from "node:assert";
import { execFileSync } from "node:child_process";
import { mkdir, rm } from "node:fs/promises";
import { setImmediate } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { onInserted } from "../engines/varietal.js";
import { fastest, ratios } from "../harness/figures.js";
import { markdownTable, ratiosTable, timesTable } from "../harness/report.js";
import { median } from "../harness/timing.js";
import { jsonLinesFile } from "../inputs/json-lines.js";
import { scratchPath } from "../inputs/store.js";
import { batchesOf } from "../realtime/batches.js";
import { clickhouseInserter, duckdbInserter, varietalInserter } from "../realtime/inserters.js";
import { render } from "../workloads/index.js";

const BATCH_ROWS = 1000;
const WARM_UP_CALLS = 5;
/** Too few for DuckDB to checkpoint or for ClickHouse to merge much, which is in their favour. */
const PEER_CALLS = 25;
const ONE_ROW_CALLS = 1000;
const QUERY_SAMPLING = { time: 300, iterations: 9, warmupTime: 50, warmupIterations: 3 };
const SOAK_SECONDS = process.env.VARIETAL_BENCH_SOAK_SECONDS ?? "30";

async function withTable(inserter, options, workload, work) {
  const directory = scratchPath("inserts");
  await mkdir(directory);
  const session = await inserter.connect(options, directory, workload);
  try {
    return await work(session);
  } finally {
    await session.close();
    await rm(directory, { recursive: true });
  }
}

/** The mean, since it must count the work that is done in the background. */
export function timeCalls(
  inserter,
  options,
  workload,
  { batchRows, calls, warmUpCalls = WARM_UP_CALLS, distinctRows },
) {
  console.error(`Inserting ${workload.name} into ${inserter.name}, ${batchRows} a call`);
  const next = batchesOf(workload, batchRows, distinctRows);
  return withTable(inserter, options, workload, async (session) => {
    for (let call = 0; call < warmUpCalls; call++) await session.insert(next());
    const startMs = performance.now();
    for (let call = 0; call < calls; call++) await session.insert(next());
    await session.settle?.();
    const value = (performance.now() - startMs) / calls;
    const [{ n }] = await session.query(`SELECT count(*) AS n FROM ${session.table}`);
    strictEqual(Number(n), (warmUpCalls + calls) * batchRows);
    return { value };
  });
}

export async function inserts({ options, workloads, saved }) {
  const inserters = [duckdbInserter, clickhouseInserter, varietalInserter];
  const columns = { ...options, queries: workloads.map(({ name }) => ({ id: name })) };
  const blocks = ["Varietal's times include sealing every row. ClickHouse does not sync its files."];
  const speedUps = [];
  for (const batchRows of [BATCH_ROWS, 1]) {
    const ownCalls = batchRows === 1 ? ONE_ROW_CALLS : Math.ceil(options.rowCount / batchRows);
    const times = new Map(inserters.map((inserter) => [inserter, new Map()]));
    for (const [inserter, series] of times) {
      for (const workload of workloads) {
        const key = `${inserter.name}, insert of ${batchRows}, ${workload.name}`;
        if (options.only !== (inserter.peer ? "varietal" : "peers")) {
          const calls = inserter.peer ? PEER_CALLS : ownCalls;
          series.set(workload.name, await timeCalls(inserter, options, workload, { batchRows, calls }));
          if (inserter.peer) await saved.set(key, series.get(workload.name));
        } else if (inserter.peer) series.set(workload.name, saved.get(key));
      }
    }
    const [duckdb, clickhouse, varietal] = times.values();
    speedUps.push([`${batchRows} a call`, ratios(fastest([duckdb, clickhouse]), varietal)]);
    blocks.push(timesTable(columns, inserters, (inserter) => times.get(inserter), `${batchRows} a call, mean ms`));
  }
  return {
    title: "Inserting objects",
    blocks: [...blocks, ratiosTable(columns, "Speed-up over the faster peer", speedUps)],
    targets: [{ id: "T5", what: "Insert: speed-up over the faster peer", series: [speedUps[0][1]], atLeast: 3 }],
  };
}

/** The table grows meanwhile, so a query's quiet time is the mean of that before and that after. */
async function timeQueries(session, workload, queries, { quiet, busy, rates }) {
  const next = batchesOf(workload, BATCH_ROWS);
  for (const query of queries) {
    console.error(`Timing ${query.id} during ingestion`);
    const sql = render(query, onInserted(workload));
    // The producer's I/O needs turns of the event loop, which a loop of queries alone would not give.
    const time = () => median(() => session.query(sql), QUERY_SAMPLING, { beforeEach: () => setImmediate() });
    const before = await time();
    let isOver = false;
    const produce = async () => {
      const startMs = performance.now();
      let calls = 0;
      for (; !isOver; calls++) await session.insert(next());
      rates.set(query.id, { value: (calls * BATCH_ROWS) / (performance.now() - startMs) });
    };
    const [during] = await Promise.all([time().finally(() => (isOver = true)), produce()]);
    busy.set(query.id, during);
    quiet.set(query.id, { value: (before.value + (await time()).value) / 2 });
  }
}

export async function ingestion({ options, workloads }) {
  const title = "Queries during ingestion";
  if (options.only === "peers") return { title, blocks: [], targets: [] };
  const [quiet, busy, rates] = [new Map(), new Map(), new Map()];
  for (const workload of workloads) {
    const queries = options.queries.filter((query) => query.workload === workload);
    await withTable(varietalInserter, options, workload, async (session) => {
      await session.load(workload, await jsonLinesFile(workload, options.rowCount));
      await timeQueries(session, workload, queries, { quiet, busy, rates });
    });
  }
  const slowdown = ratios(busy, quiet);
  const rows = [
    { name: "Quiet", series: quiet },
    { name: `While ${BATCH_ROWS} objects a call are inserted without a pause`, series: busy },
  ];
  return {
    title,
    blocks: [
      timesTable(options, rows, ({ series }) => series),
      ratiosTable(options, "", [["Slowdown", slowdown]]),
      timesTable(options, [{ name: "Meanwhile" }], () => rates, "Inserted, 1,000 rows a second"),
    ],
    targets: [{ id: "T5", what: "A query during ingestion, over its quiet time", series: [slowdown], atMost: 2 }],
  };
}

export async function soak({ options }) {
  const title = `Streaming for ${SOAK_SECONDS} s into a table with retention`;
  if (options.only === "peers") return { title, blocks: [], targets: [] };
  const script = fileURLToPath(new URL("../realtime/soak.js", import.meta.url));
  const thirds = JSON.parse(
    execFileSync(process.execPath, [script, scratchPath("soak"), SOAK_SECONDS, `${options.threads}`]),
  );
  const rows = thirds.map(({ inserted, live, megabytes }, index) => [index + 1, inserted, live, megabytes.toFixed(0)]);
  const growth = new Map([["soak", { value: thirds[2].megabytes / thirds[1].megabytes }]]);
  const header = ["Third", "Rows inserted", "Rows at its end", "Peak resident MB"];
  return {
    title,
    blocks: [
      markdownTable(
        header,
        rows.map((row) => row.map(String)),
      ),
    ],
    targets: [{ id: "Memory", what: "Peak in the last third over the second", series: [growth], atMost: 1.1 }],
  };
}
