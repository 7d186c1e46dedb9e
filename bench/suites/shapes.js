import { stat } from "node:fs/promises";
import { clickhouseLoader } from "../engines/clickhouse.js";
import { DUCKDB_JSON_LINES, DUCKDB_TABLES } from "../engines/duckdb.js";
import { VARIETAL_TABLES, varietalJsonLines, varietalLoader } from "../engines/varietal.js";
import { fastest, ratios } from "../harness/figures.js";
import { ratiosTable, timesTable } from "../harness/report.js";
import { Runner } from "../harness/runner.js";
import { jsonLinesFile } from "../inputs/json-lines.js";
import { clickhouseInserter, duckdbInserter, varietalInserter } from "../realtime/inserters.js";
import { SHAPES } from "../shapes/index.js";
import { queriesOf } from "../workloads/index.js";
import { measureLoad } from "./load.js";
import { timeCalls } from "./realtime.js";

const MAX_BATCH_ROWS = 1000;
const MAX_BATCH_BYTES = 4e6;
/** There are as many different batches as a peer takes calls. */
const PEER_CALLS = 4;
const OWN_CALLS = 20;

async function measureInserts(inserter, shape, options) {
  const { size } = await stat(await jsonLinesFile(shape, options.rowCount));
  const batchRows = Math.min(MAX_BATCH_ROWS, Math.ceil((MAX_BATCH_BYTES * shape.rowsFor(options.rowCount)) / size));
  const calls = inserter.peer ? PEER_CALLS : OWN_CALLS;
  return timeCalls(inserter, options, shape, {
    batchRows,
    calls,
    warmUpCalls: 1,
    distinctRows: PEER_CALLS * batchRows,
  });
}

/** As `Runner.measure`, for work that is timed once for each shape. */
async function measureEach({ options, workloads, saved }, what, engines, measure) {
  const times = new Map(engines.map((engine) => [engine, new Map()]));
  for (const shape of workloads) {
    for (const [engine, series] of times) {
      const key = `${engine.name}, ${what}, ${shape.name}`;
      if (options.only !== (engine.peer ? "varietal" : "peers")) {
        series.set(shape.name, await measure(engine, shape, options));
        if (engine.peer) await saved.set(key, series.get(shape.name));
      } else if (engine.peer) series.set(shape.name, saved.get(key));
    }
  }
  return (engine) => times.get(engine);
}

/** Varietal is the last of the contenders. */
function compared(columns, contenders, times, title, target) {
  const speedUp = ratios(fastest(contenders.slice(0, -1).map(times)), times(contenders.at(-1)));
  return {
    blocks: [
      timesTable(columns, contenders, times, `${title}, ms`),
      ratiosTable(columns, title, [["Speed-up", speedUp]]),
    ],
    target: {
      ...target,
      what: `Other shapes: ${title.toLowerCase()}, speed-up over the fastest peer`,
      series: [speedUp],
    },
  };
}

export async function shapes({ options }) {
  const chosen = SHAPES.filter(({ name }) => options.cases.test(name));
  const present = chosen.filter(({ missing }) => !missing);
  const [onJson] = DUCKDB_JSON_LINES;
  const runner = new Runner({ ...options, queries: present.flatMap(queriesOf) });
  const byShape = { ...options, queries: present.map(({ name }) => ({ id: name })) };
  const warm = [...DUCKDB_TABLES, VARIETAL_TABLES.at(-1)];
  const cold = [onJson, varietalJsonLines];
  const loaders = [clickhouseLoader, varietalLoader];
  const inserters = [duckdbInserter, clickhouseInserter, varietalInserter];
  const load = async (loader, shape) => (await measureLoad(loader, shape, options, loader.peer ? 1 : 3)).time;
  const parts = [
    compared(runner.options, warm, await runner.measure("warm", warm), "Warm queries", { id: "T1", atLeast: 3 }),
    compared(runner.options, cold, await runner.measure("cold", cold), "From the file", { id: "T3", atLeast: 1 }),
    compared(byShape, loaders, await measureEach(runner, "load", loaders, load), "Load", { id: "T4", atLeast: 3 }),
    compared(byShape, inserters, await measureEach(runner, "insert", inserters, measureInserts), "Insert", {
      id: "T5",
      atLeast: 3,
    }),
  ];
  return {
    title: "Other shapes of document",
    blocks: [
      "An insert has 1,000 objects, or fewer if they fill 4 MB of JSON. Varietal's times include sealing every row.",
      "ClickHouse does not sync its files.",
      ...chosen.flatMap(({ name, missing }) => (missing ? `**Skipped:** ${name} ${missing}.` : [])),
      ...parts.flatMap(({ blocks }) => blocks),
    ],
    targets: parts.map(({ target }) => target),
  };
}
