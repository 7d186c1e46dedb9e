import { rm } from "node:fs/promises";
import { connect } from "../engines/duckdb.js";
import { checkAnswer } from "../harness/answers.js";
import { formatFigure, markdownTable } from "../harness/report.js";
import { median } from "../harness/timing.js";
import { jsonLinesFile } from "../inputs/json-lines.js";
import { scratchPath } from "../inputs/store.js";
import { quote } from "../workloads/index.js";
import { requests } from "../workloads/requests.js";

const ROW_COUNT = 1000;
const SAMPLING = { time: 200, iterations: 50, warmupTime: 500, warmupIterations: 50 };

const CASES = {
  Count: "SELECT count(*) AS n FROM t WHERE bytes > ?",
  "Grouped and sorted":
    "SELECT region, count(*) AS n, avg(ms) AS ms FROM t WHERE bytes > ? GROUP BY region ORDER BY region",
  "Top 10 rows": "SELECT id, trace, level FROM t WHERE bytes > ? ORDER BY ms DESC, id LIMIT 10",
  Join: "SELECT count(*) AS n FROM t a JOIN t b ON a.account = b.account WHERE a.bytes > ?",
};

/** No value comes twice, so no plan can be used again. */
let lastValue = 0;
const CALLS = {
  "The same SQL": (query, sql) => query(sql.replace("?", 1)),
  "A new literal": (query, sql) => query(sql.replace("?", ++lastValue)),
  "A new parameter": (query, sql) => query(sql, [++lastValue]),
};

export async function overhead({ options }) {
  const file = await jsonLinesFile(requests, ROW_COUNT);
  const [directory, { open }] = [scratchPath("overhead"), await import("../../dist/node.js")];
  const [db, peer] = [await open(directory, { threads: options.threads }), await connect(options)];
  try {
    await db.load("t", file);
    await peer.query(`CREATE TABLE t AS FROM ${quote(file)}`);
    const ours = async (sql, parameters) => (await db.query(sql, parameters)).rows;
    const rows = [];
    for (const [name, sql] of Object.entries(CASES).filter(([name]) => options.cases.test(name))) {
      checkAnswer(await ours(sql, [5e7]), await peer.query(sql.replace("?", 5e7)));
      const figures = [await median(() => CALLS["A new literal"](peer.query, sql), SAMPLING)];
      for (const call of Object.values(CALLS)) figures.push(await median(() => call(ours, sql), SAMPLING));
      rows.push([name, ...figures.map((figure) => formatFigure(figure))]);
    }
    const table = markdownTable(["Median, ms", "DuckDB in memory", ...Object.keys(CALLS)], rows);
    return { title: `Queries on ${ROW_COUNT} rows`, blocks: [table], targets: [] };
  } finally {
    await Promise.all([db.close(), peer.close()]);
    await rm(directory, { recursive: true });
  }
}
