// The command, from its start to its exit, beside the library and beside DuckDB in a Node process of its own.
import { strictEqual } from "node:assert";
import { execFileSync } from "node:child_process";
import { closeSync, openSync, readFileSync, rmSync, writeSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { open } from "../../dist/node.js";
import { formatFigure, markdownTable } from "../harness/report.js";
import { median } from "../harness/timing.js";
import { jsonLinesFile } from "../inputs/json-lines.js";
import { scratchPath } from "../inputs/store.js";
import { quote } from "../workloads/index.js";
import { orders } from "../workloads/orders.js";

const beside = (path) => fileURLToPath(new URL(path, import.meta.url));
const SAMPLING = { time: 0, iterations: 3, warmup: false };
const SMALL_ROWS = 1000;
const DUCKDB = `const [sql, path, threads] = process.argv.slice(1);
  const { queryDuckdb } = await import(${JSON.stringify(new URL("../engines/duckdb.js", import.meta.url))});
  await queryDuckdb(sql, { threads }, path);`;

const FIELDS = "SELECT order_id, event_time, status, payload.sku AS sku FROM events";
/** The name, the SQL and the format. */
const QUERIES = [
  ["SELECT 1", "SELECT 1", "table"],
  ["Count by channel", "SELECT payload.channel, count(*) FROM events GROUP BY 1", "table"],
  ...["table", "jsonl", "csv", "arrow"].map((format) => [`Four paths, ${format}`, FIELDS, format]),
  ...["jsonl", "csv"].map((format) => [`Whole records, ${format}`, "SELECT * FROM events", format]),
];

async function timeOn(rowCount, { threads, only }) {
  const input = await jsonLinesFile(orders, rowCount);
  const [ours, theirs, output] = ["command", "command.duckdb", "command.out"].map(scratchPath);
  const toOutput = async (work) => {
    const file = openSync(output, "w");
    await work(file);
    closeSync(file);
  };
  const node = (...args) =>
    toOutput((file) => execFileSync(process.execPath, args, { stdio: ["ignore", file, "inherit"] }));
  const command = (...args) => node(beside("../../dist/cli.js"), ...args, "--db", ours, "--threads", `${threads}`);
  const duckdb = (sql) => node("--input-type=module", "-e", DUCKDB, sql, theirs, `${threads}`);
  const library = async (work) => {
    const db = await open(ours, { threads });
    await toOutput((file) => work(db, file)).finally(() => db.close());
  };
  const remove = (path) => ({ beforeEach: () => rmSync(path, { recursive: true, force: true }) });
  const time = async (task, hooks) => formatFigure(await median(task, SAMPLING, hooks));
  const timePeer = (sql, hooks) => (sql && only !== "varietal" ? time(() => duckdb(sql), hooks) : "");

  const rows = [
    [
      "Load",
      await time(() => command("load", "events", input), remove(ours)),
      await time(() => library((db) => db.load("events", input)), remove(ours)),
      await timePeer(`CREATE TABLE events AS FROM read_json(${quote(input)})`, remove(theirs)),
    ],
  ];
  for (const [name, sql, format] of QUERIES) {
    const copy = (to) => `COPY (${sql}) TO ${quote(`${output}.${format}`)} ${to}`;
    const asCopy = { jsonl: copy("(FORMAT json)"), csv: copy("") }[format];
    const inLibrary = async (db, file) => {
      if (asCopy) return db.query(`COPY (${sql}) TO ${quote(`${output}.${format}`)} PROPERTIES ("overwrite" = "true")`);
      for await (const result of db.stream(sql)) format === "arrow" ? writeSync(file, result.toIpc()) : result.rows;
    };
    const printed = await time(() => command("query", sql, "--format", format));
    if (sql === FIELDS && asCopy)
      strictEqual(readFileSync(output, "latin1").split("\n").length - (format === "csv" ? 2 : 1), rowCount);
    rows.push([
      name,
      printed,
      await time(() => library(inLibrary)),
      await timePeer(sql === FIELDS ? asCopy : (asCopy ?? sql)),
    ]);
  }
  return markdownTable([`${rowCount.toLocaleString("en-US")} orders, median ms`, "Command", "Library", "DuckDB"], rows);
}

export async function command({ options }) {
  const blocks = [
    "The library runs in a warm process, on a newly opened database. DuckDB's table has the types that it detects.",
  ];
  for (const rowCount of options.only === "peers" ? [] : [SMALL_ROWS, options.rowCount])
    blocks.push(await timeOn(rowCount, options));
  return { title: "Through the command", blocks, targets: [] };
}
