import { DuckDBInstance } from "@duckdb/node-api";
import { jsonLinesFile } from "../inputs/json-lines.js";
import { parquetFiles } from "../inputs/parquet.js";
import { dataPath, kept } from "../inputs/store.js";
import { dotted, fieldsRead, jsonPath, pathFields, quote, render } from "../workloads/index.js";

export const SETTINGS = {
  default_null_order: "nulls_first_on_asc_last_on_desc",
  autoinstall_known_extensions: "false",
};

const fromMicros = (value) => `make_timestamp(${value})`;
const realColumns = (source) => ({ source, path: (field) => field.name, fromMicros });
const cast = (value, { type, mixed }) => `${mixed ? "TRY_CAST" : "CAST"}(${value} AS ${type})`;

export async function connect({ threads }, path = ":memory:", settings = {}) {
  const instance = await DuckDBInstance.create(path, { ...SETTINGS, threads: String(threads), ...settings });
  const connection = await instance.connect();
  return {
    query: async (sql) => (await connection.runAndReadAll(sql)).getRowObjects(),
    columns: async (sql) => (await connection.run(sql)).fetchAllChunks(),
    interrupt: () => connection.interrupt(),
    close() {
      connection.closeSync();
      instance.closeSync();
    },
  };
}

/** Runs SQL in a database of its own. */
export async function queryDuckdb(sql, options, path) {
  const session = await connect(options, path);
  try {
    return await session.query(sql);
  } finally {
    session.close();
  }
}

function onParquet(layout, dialectOf) {
  return {
    name: `DuckDB, ${layout} Parquet`,
    peer: true,
    async prepare(workload, options) {
      const { files, glob } = await parquetFiles(workload, options.rowCount, layout);
      const dialect = dialectOf(quote(glob), workload);
      return { files, sql: (query) => render(query, dialect), connect: () => connect(options) };
    },
  };
}

function variantColumn(source, { variant }) {
  return { source, path: (field) => cast(dotted([variant.column, ...field.steps], 1), field), fromMicros };
}

export const duckdbFlatParquet = onParquet("flat", realColumns);
export const duckdbShredded = onParquet("shredded", variantColumn);
export const duckdbPlain = onParquet("plain", variantColumn);

/** A query for the workload's rows, with a real column for each path. */
async function flatRows(workload, options) {
  if (!workload.isShape) return `FROM ${quote((await parquetFiles(workload, options.rowCount, "flat")).glob)}`;
  const columns = pathFields(workload).map(({ name }) => `{${name}} AS ${name}`);
  const { sql } = await DUCKDB_JSON_LINES[0].prepare(workload, options);
  return sql({ workload, template: `SELECT ${columns} FROM {source}` });
}

/** Tables in a file are compressed, and DuckDB scans them faster than tables in memory. */
function tableFile(workload, options) {
  return kept(dataPath(options.rowCount, `${workload.name}.duckdb`), async (draft) => {
    const texts = pathFields(workload).flatMap(({ name, type, long }) => (type === "STRING" && !long ? [name] : []));
    const values = (name) => `SELECT DISTINCT ${name} FROM with_varchar WHERE ${name} IS NOT NULL ORDER BY 1`;
    const asEnums = texts.map((name) => `CAST(${name} AS ${name}_enum) AS ${name}`);
    const statements = [
      `CREATE TABLE with_varchar AS ${await flatRows(workload, options)}`,
      ...texts.map((name) => `CREATE TYPE ${name}_enum AS ENUM (${values(name)})`),
      `CREATE TABLE with_enum AS SELECT * ${texts.length > 0 ? `REPLACE (${asEnums})` : ""} FROM with_varchar`,
      "CHECKPOINT",
    ];
    await queryDuckdb(statements.join(";"), options, draft);
  });
}

/** An ENUM in a result brings all of its values into JavaScript, which can take ten times as long as the query. */
const withTextResult = (sql) => `SELECT CAST(COLUMNS(*) AS VARCHAR) FROM (${sql})`;

export const DUCKDB_TABLES = ["VARCHAR", "ENUM"].map((textType) => ({
  name: `DuckDB, flat table, ${textType}`,
  peer: true,
  async prepare(workload, options) {
    const file = await tableFile(workload, options);
    return {
      files: [file],
      sql(query) {
        const sql = render(query, realColumns(`with_${textType}`));
        return textType === "ENUM" ? withTextResult(sql) : sql;
      },
      connect: () => connect(options, file, { access_mode: "READ_ONLY" }),
    };
  },
}));

function onJsonLines(name, dialectOf) {
  return {
    name: `DuckDB, ${name}`,
    peer: true,
    async prepare(workload, options) {
      const file = await jsonLinesFile(workload, options.rowCount);
      const stepsOf = (field) => (field.steps ? [...workload.variant.steps, ...field.steps] : [field.name]);
      return {
        files: [file],
        sql: (query) => render(query, dialectOf(quote(file), stepsOf, fieldsRead(query))),
        connect: () => connect(options),
      };
    },
  };
}

/** Declares just the keys that the query reads. */
function explicitColumns(file, stepsOf, fields) {
  const leaves = fields.map((field) => ({ steps: stepsOf(field), type: field.mixed ? "VARCHAR" : field.type }));
  const columns = membersOf(leaves).map(([key, type]) => `${quote(key)}: ${quote(type)}`);
  // Unless told that lines are records, DuckDB samples the file when there is only one column.
  const settings = "format = 'newline_delimited', records = true, auto_detect = false";
  return {
    source: `read_json(${file}, ${settings}, columns = {${columns.join(", ")}})`,
    path: (field) => cast(dotted(stepsOf(field), 1), field),
    fromMicros,
  };
}

/** The `[step, type]` pairs one level down from the common parent of `leaves`. */
function membersOf(leaves) {
  return [...new Set(leaves.map(({ steps }) => steps[0]))].map((step) => {
    const below = leaves.filter(({ steps }) => steps[0] === step);
    return [step, nestedType(below.map(({ steps, type }) => ({ steps: steps.slice(1), type })))];
  });
}

function nestedType(leaves) {
  if (leaves[0].steps.length === 0) return leaves[0].type;
  const members = membersOf(leaves);
  const [[firstStep, firstType]] = members;
  if (typeof firstStep === "number") return `${firstType}[]`;
  return `STRUCT(${members.map(([key, type]) => `"${key}" ${type}`).join(", ")})`;
}

/** Keeps each line as text and extracts paths from it, which wins when a query reads few. */
function extractedPaths(file, stepsOf) {
  const path = (field) => cast(`json ->> ${quote(jsonPath(stepsOf(field)))}`, field);
  return { source: `read_ndjson_objects(${file})`, path, column: path, fromMicros };
}

export const DUCKDB_JSON_LINES = [
  onJsonLines("explicit columns", explicitColumns),
  onJsonLines("extracted paths", extractedPaths),
];
