import { jsonLinesFile } from "../inputs/json-lines.js";
import { dataPath, kept } from "../inputs/store.js";
import { dotted, pathFields, quote, render } from "../workloads/index.js";

const TYPES = { STRING: "String", BIGINT: "Int64", BOOLEAN: "Bool", DATETIME: "DateTime" };

const typeOf = ({ type, few }) => (few ? "LowCardinality(String)" : (TYPES[type] ?? type));
const indexAt = (steps) => steps.findIndex((step) => typeof step === "number");

/** A path's declaration in the JSON type. That has no indexes, so a path through one is declared as an array. */
function hint(field) {
  const { steps, mixed } = field;
  const index = indexAt(steps);
  // Given a Bool member, a Variant would read every integer up to 255 as true.
  if (index < 0) return `${dotted(steps)} ${mixed ? "Variant(Int64, String)" : typeOf(field)}`;
  const element = `JSON(max_dynamic_paths = 0, ${hint({ ...field, steps: steps.slice(index + 1) })})`;
  return `${dotted(steps.slice(0, index))} Array(${element})`;
}

function dialectOf({ variant }) {
  return {
    source: "bench.events",
    path(field) {
      // With the index last, only one subcolumn of an array's elements is read.
      const keys = field.steps.filter((step) => typeof step === "string");
      const indexes = field.steps.filter((step) => typeof step === "number");
      return dotted([variant.column, ...keys, ...(field.mixed ? [typeOf(field)] : []), ...indexes], 1);
    },
    fromMicros: (value) => `fromUnixTimestamp64Micro(${value})`,
  };
}

async function connect({ threads }, directory) {
  const { Session } = await import("chdb");
  const session = new Session(directory);
  // The condition cache remembers which granules a filter matched, which is a cached result.
  session.query(`SET max_threads = ${threads}, session_timezone = 'UTC', use_query_cache = 0,
    use_query_condition_cache = 0`);
  // A typed path that is missing reads as the empty string, which no workload holds.
  const parseRow = (line) => JSON.parse(line.replaceAll(':""', ":null"));
  return {
    query: async (sql) => session.query(sql, "JSONEachRow").split("\n").filter(Boolean).map(parseRow),
    close: () => session.close(),
  };
}

async function createAndFill(session, { columns, variant }, file, jsonType, order) {
  const structure = [
    ...Object.entries(columns).map(([name, type]) => `${name} ${typeOf({ type })}`),
    `${variant.column} ${jsonType}`,
  ].join(", ");
  const format = variant.steps.length === 0 ? "JSONAsObject" : "JSONEachRow";
  await session.query("CREATE DATABASE bench");
  await session.query(`CREATE TABLE bench.events (${structure}) ENGINE = MergeTree ORDER BY (${order})`);
  await session.query(`INSERT INTO bench.events SELECT * FROM file(${quote(file)}, ${format}, ${quote(structure)})`);
}

async function load(workload, options, directory) {
  const file = await jsonLinesFile(workload, options.rowCount);
  const jsonType = `JSON(max_dynamic_paths = 0, ${pathFields(workload).map(hint).join(", ")})`;
  const order = render({ workload, template: workload.sortKey }, dialectOf(workload));
  const session = await connect(options, directory);
  try {
    await createAndFill(session, workload, file, jsonType, order);
    await session.query("OPTIMIZE TABLE bench.events FINAL");
  } finally {
    session.close();
  }
}

/** The JSON type with no hints and no order. */
export const clickhouseLoader = {
  name: "ClickHouse, JSON",
  peer: true,
  async connect(options, directory) {
    const session = await connect(options, directory);
    const jsonType = ({ dynamicPaths }) => (dynamicPaths ? `JSON(max_dynamic_paths = ${dynamicPaths})` : "JSON");
    const load = (workload, file) => createAndFill(session, workload, file, jsonType(workload), "");
    return { ...session, table: "bench.events", jsonType, load };
  },
};

/** ClickHouse's JSON type with the queried paths typed and sorted on. A process can open one such table at a time. */
export const clickhouseHinted = {
  name: "ClickHouse, hinted JSON",
  peer: true,
  async prepare(workload, options) {
    const path = dataPath(options.rowCount, `${workload.name}.clickhouse`);
    await kept(path, (draft) => load(workload, options, draft));
    return { files: [], sql: (query) => render(query, dialectOf(workload)), connect: () => connect(options, path) };
  },
};
