import { strictEqual } from "node:assert";
import { execFile } from "node:child_process";
import { createReadStream } from "node:fs";
import { rm } from "node:fs/promises";
import { finished } from "node:stream/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { onInserted, tablePath, VARIETAL_TABLES, varietalLoader } from "../engines/varietal.js";
import { checkAnswer, expectedRows } from "../harness/answers.js";
import { ratios } from "../harness/figures.js";
import { ratiosTable, timesTable } from "../harness/report.js";
import { Runner } from "../harness/runner.js";
import { median } from "../harness/timing.js";
import { jsonLinesFile } from "../inputs/json-lines.js";
import { scratchPath } from "../inputs/store.js";
import { render } from "../workloads/index.js";

const TITLE = "Growth";
const GROWTH = 10;
const MEMORY_LIMIT = "256MB";
const MAX_RESIDENT_MEGABYTES = 512;
const [, TABLE] = VARIETAL_TABLES;

/** Leaves the table where the queries look for it. */
async function timeLoad(workload, options, iterations) {
  console.error(`Loading ${options.rowCount} rows of ${workload.name} on ${options.threads} threads`);
  const [file, directory] = [await jsonLinesFile(workload, options.rowCount), tablePath(workload, options)];
  await finished(createReadStream(file, { highWaterMark: 1 << 20 }).resume());
  let session;
  const hooks = {
    async beforeEach() {
      await rm(directory, { recursive: true, force: true });
      session = await varietalLoader.connect(options, directory);
    },
    afterEach: () => session.close(),
  };
  return median(() => session.load(workload, file), { iterations, time: 0, warmup: false }, hooks);
}

async function timeLoads(workloads, options, iterations) {
  const series = new Map();
  for (const workload of workloads) series.set(workload.name, await timeLoad(workload, options, iterations));
  return series;
}

/** A series for each of `cold` and `warm`. */
async function timeQueries(options) {
  const runner = new Runner(options);
  const times = {};
  for (const timing of ["cold", "warm"]) times[timing] = (await runner.measure(timing, [TABLE]))(TABLE);
  return times;
}

async function peakMegabytes(workload, options) {
  console.error(`Loading and scanning ${workload.name} within ${MEMORY_LIMIT}`);
  const queries = options.queries.filter((query) => query.workload === workload);
  const job = {
    directory: scratchPath(`${workload.name}.bounded`),
    file: await jsonLinesFile(workload, options.rowCount),
    queries: queries.map((query) => render(query, onInserted(workload))),
    threads: options.threads,
    memoryLimit: MEMORY_LIMIT,
  };
  const script = fileURLToPath(new URL("../harness/bounded.js", import.meta.url));
  const { stdout } = await promisify(execFile)(process.execPath, [script, JSON.stringify(job)]);
  const { answers, rowCount, megabytes } = JSON.parse(stdout);
  strictEqual(rowCount, options.rowCount);
  for (const [at, query] of queries.entries()) checkAnswer(answers[at], await expectedRows(query, options));
  return { value: megabytes };
}

export async function growth({ options, workloads }) {
  if (options.only === "peers") return { title: TITLE, blocks: [], targets: [] };
  const large = { ...options, rowCount: options.rowCount * GROWTH, threads: 2 };
  const label = ({ rowCount, threads }) =>
    `${rowCount.toLocaleString("en")} rows, ${threads === 1 ? "one thread" : "two threads"}`;
  const small = { ...options, threads: 2 };
  const [smallAlone, largeAlone] = [small, large].map((each) => ({ ...each, threads: 1 }));
  const times = new Map([[small, { load: await timeLoads(workloads, small, 3), ...(await timeQueries(small)) }]]);
  // A large load on one thread would be the longest part of the suite, so loads compare threads at the smaller size.
  times.set(smallAlone, { load: await timeLoads(workloads, smallAlone, 1) });
  times.set(large, { load: await timeLoads(workloads, large, 1), ...(await timeQueries(large)) });
  times.set(largeAlone, await timeQueries(largeAlone));

  const byWorkload = { queries: workloads.map(({ name }) => ({ id: name })) };
  const blocks = ["A table loaded from raw JSON with no hints. Only the smaller load on two threads is repeated."];
  const targets = [];
  for (const [phase, what] of Object.entries({ load: "Loads", cold: "Cold queries", warm: "Warm queries" })) {
    const [columns, alone, paired] = phase === "load" ? [byWorkload, smallAlone, small] : [options, largeAlone, large];
    const seriesOf = (run) => times.get(run)[phase];
    const runs = [small, alone, large].map((run) => ({ name: label(run), series: seriesOf(run) }));
    const [cost, speedUp] = [ratios(seriesOf(large), seriesOf(small)), ratios(seriesOf(alone), seriesOf(paired))];
    const rows = [
      [`Time for ${GROWTH}× the rows`, cost],
      ["Speed-up from a second thread", speedUp],
    ];
    blocks.push(
      timesTable(columns, runs, ({ series }) => series, `${what}, ms`),
      ratiosTable(columns, what, rows),
    );
    targets.push(
      { id: "T10", what: `${what}: time for ${GROWTH}× the rows`, series: [cost], atMost: 12 },
      { id: "T10", what: `${what}: speed-up from a second thread`, series: [speedUp], atLeast: 1.6 },
    );
  }

  // Side by side, since they are not timed.
  const peaks = new Map(
    await Promise.all(workloads.map(async (each) => [each.name, await peakMegabytes(each, large)])),
  );
  for (const [name, peak] of peaks) {
    targets.push({
      id: "T10",
      what: `Loading and scanning ${name} within ${MEMORY_LIMIT}: peak memory over ${MAX_RESIDENT_MEGABYTES} MB`,
      series: [new Map([[name, { value: peak.value / MAX_RESIDENT_MEGABYTES }]])],
      atMost: 1,
    });
  }
  const bounded = { name: `${label(large)}, memoryLimit ${MEMORY_LIMIT}` };
  blocks.push(timesTable(byWorkload, [bounded], () => peaks, "Peak resident MB"));
  return { title: TITLE, blocks, targets };
}
