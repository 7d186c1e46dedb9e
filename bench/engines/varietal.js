import { jsonLinesFile } from "../inputs/json-lines.js";
import { paimonTable } from "../inputs/paimon.js";
import { parquetFiles } from "../inputs/parquet.js";
import { kept, scratchPath } from "../inputs/store.js";
import { dotted, jsonPath, quote, render } from "../workloads/index.js";

const GETTER_SUFFIXES = { STRING: "string", BIGINT: "int", BOOLEAN: "bool" };

const getter = (family) => (column, field) =>
  `get_${family}_${GETTER_SUFFIXES[field.type]}(${column}, ${quote(jsonPath(field.steps))})`;
const shortForm = (column, field) => dotted([column, ...field.steps]);
const fromMicros = (value) => `to_datetime(${value}, 6)`;

async function connect({ threads, memoryLimit }, setUp, location) {
  const { open } = await import("../../dist/node.js");
  const db = await open(location, { threads, memoryLimit });
  if (setUp) await db.query(setUp);
  return { db, query: async (sql) => (await db.query(sql)).rows, close: () => db.close() };
}

function onParquet(name, layout, spell) {
  return {
    name: `Varietal, ${name}`,
    async prepare(workload, options) {
      const { files, glob } = await parquetFiles(workload, options.rowCount, layout);
      const dialect = { source: quote(glob), path: (field) => spell(workload.variant.column, field), fromMicros };
      return { files, sql: (query) => render(query, dialect), connect: () => connect(options) };
    },
  };
}

/** The two ways to reach into a Variant, each on both of Spark's Variant layouts. */
export const VARIANT_FORMS = Object.entries({ getters: getter("variant"), "short form": shortForm }).map(
  ([form, spell]) => ({
    form,
    shredded: onParquet(`shredded, ${form}`, "shredded", spell),
    plain: onParquet(`plain, ${form}`, "plain", spell),
  }),
);

/** A database whose catalog `lake` is this warehouse. */
export function connectToLake(options, warehouse) {
  const properties = `"type" = "paimon", "paimon.catalog.type" = "filesystem", "paimon.catalog.warehouse" = ${quote(warehouse)}`;
  return connect(options, `CREATE EXTERNAL CATALOG lake PROPERTIES (${properties})`);
}

export const varietalCatalog = {
  name: "Varietal, shredded, through a catalog",
  async prepare(workload, options) {
    const { files, warehouse, table } = await paimonTable(workload, options.rowCount);
    const path = (field) => getter("variant")(workload.variant.column, field);
    const dialect = { source: `lake.${table}`, path, fromMicros };
    return { files, sql: (query) => render(query, dialect), connect: () => connectToLake(options, warehouse) };
  },
};

export const varietalJsonText = onParquet("JSON text", "text", getter("json"));

export const varietalFlat = onParquet("real columns", "flat", (_, field) => field.name);

/** Records without a schema. `spell` takes the steps from the record down. */
function onRecords(source, { variant }, spell) {
  return {
    source,
    path: (field) => spell({ ...field, steps: [...variant.steps, ...field.steps] }),
    // A JSON fraction is a double, whose sums would not be exact.
    column: ({ name, type }) => (type.startsWith("DECIMAL") ? `CAST(${name} AS ${type})` : name),
    fromMicros,
  };
}

const bareKeys = ({ steps }) => dotted(steps);

export const varietalJsonLines = {
  name: "Varietal, bare keys",
  async prepare(workload, options) {
    const file = await jsonLinesFile(workload, options.rowCount);
    const dialect = onRecords(quote(file), workload, bareKeys);
    return { files: [file], sql: (query) => render(query, dialect), connect: () => connect(options) };
  },
};

export const onInserted = (workload) => onRecords("events", workload, bareKeys);

export const varietalLoader = {
  name: "Varietal",
  async connect(options, directory) {
    const session = await connect(options, undefined, directory);
    return { ...session, table: "events", load: (_, file) => session.db.load("events", file) };
  },
};

/** Where the contenders below look for their table, which they load if it is missing. */
export const tablePath = (workload, { rowCount }) => scratchPath(`${workload.name}-${rowCount}.varietal`);

/** A table made by loading the JSON Lines, with no schema, hint or index. It is loaded afresh in each run. */
export const VARIETAL_TABLES = Object.entries({
  getters: (field) => getter("variant")("_doc", field),
  "short form": bareKeys,
}).map(([form, spell]) => ({
  name: `Varietal, loaded table, ${form}`,
  async prepare(workload, options) {
    const directory = await kept(tablePath(workload, options), async (draft) => {
      const session = await varietalLoader.connect(options, draft);
      await session.load(workload, await jsonLinesFile(workload, options.rowCount));
      await session.close();
    });
    const dialect = onRecords("events", workload, spell);
    return { files: [], sql: (query) => render(query, dialect), connect: () => connect(options, undefined, directory) };
  },
}));
