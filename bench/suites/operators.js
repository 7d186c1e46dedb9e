import { checkAnswer, keptAnswer } from "../harness/answers.js";
import { ratios, select } from "../harness/figures.js";
import { formatFigure, markdownTable } from "../harness/report.js";
import { median } from "../harness/timing.js";
import { CASES } from "../operators/cases.js";
import { duckdb, duckdbWasm, varietal } from "../operators/engines.js";
import { operatorTables } from "../operators/tables.js";

const SAMPLING = { time: 100, iterations: 3, warmupTime: 50, warmupIterations: 1 };
const COMPARED_ROWS = 2000;
/** Sums of doubles depend on the order of their terms. */
const COMPARED_DIGITS = 11;

/** The number of rows, and rows from all through them. */
function digest(rows) {
  const step = Math.ceil(rows.length / COMPARED_ROWS);
  const rounded = (value) =>
    /^-?\d[\d.e+-]*$/.test(value) ? Number(Number(value).toPrecision(COMPARED_DIGITS)) : value;
  const sample = rows.filter((_, at) => at % step === 0);
  return [{ rowCount: rows.length }, ...sample.map((row) => Object.values(row).map(rounded))];
}

function expectedAnswer(each, directory, options) {
  const sql = duckdb.sql(each);
  return keptAnswer(directory, sql, async () => {
    const session = await duckdb.connect(directory, options);
    return digest(await session.query(sql).finally(session.close));
  });
}

async function measure({ options, saved }, engine, cases, directory) {
  const label = ({ name }) => `${engine.name}, operators, ${name}`;
  if (options.only === (engine.peer ? "varietal" : "peers"))
    return new Map(engine.peer ? cases.map((each) => [each.name, saved.get(label(each))]) : []);
  const series = new Map();
  const session = await engine.connect(directory, options);
  try {
    for (const each of cases) {
      console.error(`Timing ${label(each)}`);
      const sql = engine.sql(each, directory);
      const expected = await expectedAnswer(each, directory, options);
      if (engine !== duckdb) checkAnswer(digest(await session.query(sql)), expected);
      series.set(each.name, await median(() => session[each.output](sql), SAMPLING));
      if (engine.peer) await saved.set(label(each), series.get(each.name));
    }
  } finally {
    await session.close();
  }
  return series;
}

export async function operators(runner) {
  const cases = CASES.filter(({ name }) => runner.options.cases.test(name));
  const directory = await operatorTables(runner.options);
  const engines = [duckdb, duckdbWasm, varietal];
  const times = [];
  for (const engine of engines) {
    const possible = cases.filter(({ runsInWasm }) => runsInWasm || engine !== duckdbWasm);
    times.push(await measure(runner, engine, possible, directory));
  }
  const [native, wasm, ours] = times;
  const [speedUps, slowDowns] = [ratios(wasm, ours), ratios(ours, native)];
  const targeted = (series) => select(series, (name) => cases.some((each) => each.name === name && each.isTarget));
  const worst = [...targeted(slowDowns)].sort(([, a], [, b]) => b.value - a.value).slice(0, 1);
  const header = ["Median, ms", ...engines.map(({ name }) => name), "Speed-up over Wasm", "Time over DuckDB's"];
  const rows = cases.map(({ name }) => [
    name,
    ...times.map((series) => formatFigure(series.get(name))),
    ...[speedUps, slowDowns].map((series) => formatFigure(series.get(name), "×")),
  ]);
  return {
    title: "Operators and functions",
    blocks: [
      "Warm queries on typed columns. Varietal reads Parquet, and the peers a DuckDB file. DuckDB-Wasm has one thread.",
      markdownTable(header, rows),
    ],
    targets: [
      { id: "T7", what: "Operators: speed-up over DuckDB-Wasm", series: [targeted(speedUps)], atLeast: 2 },
      { id: "T7", what: `Time over DuckDB's in the worst case, ${worst[0]?.[0]}`, series: [new Map(worst)], atMost: 2 },
    ],
  };
}
