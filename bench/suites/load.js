import { strictEqual } from "node:assert";
import { readdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { clickhouseLoader } from "../engines/clickhouse.js";
import { varietalLoader } from "../engines/varietal.js";
import { ratios } from "../harness/figures.js";
import { ratiosTable, timesTable } from "../harness/report.js";
import { median } from "../harness/timing.js";
import { jsonLinesFile } from "../inputs/json-lines.js";
import { parquetFiles } from "../inputs/parquet.js";
import { scratchPath } from "../inputs/store.js";

const SPARK = { name: "Spark, shredded Parquet" };

async function megabytesOf(files) {
  const entries = await Promise.all(files.map((file) => stat(file)));
  return { value: entries.reduce((sum, entry) => sum + (entry.isFile() ? entry.size : 0), 0) / 1e6 };
}

/** Each sample has a new, empty database, opened outside the timing. */
export async function measureLoad(loader, workload, options, iterations = 3) {
  console.error(`Loading ${workload.name} into ${loader.name}`);
  const file = await jsonLinesFile(workload, options.rowCount);
  const directory = scratchPath("load");
  let session;
  let size;
  const time = await median(
    () => session.load(workload, file),
    { iterations, time: 0, warmup: false },
    {
      async beforeEach() {
        session = await loader.connect(options, directory);
      },
      async afterEach() {
        const [{ n }] = await session.query(`SELECT count(*) AS n FROM ${session.table}`);
        strictEqual(Number(n), workload.rowsFor?.(options.rowCount) ?? options.rowCount);
        await session.close();
        const names = loader.peer ? [] : await readdir(directory, { recursive: true });
        size = await megabytesOf(names.map((name) => join(directory, name)));
        await rm(directory, { recursive: true });
      },
    },
  );
  return { time, size };
}

export async function load({ options, workloads, saved }) {
  const times = new Map([clickhouseLoader, varietalLoader].map((loader) => [loader, new Map()]));
  const sizes = new Map([SPARK, varietalLoader].map((writer) => [writer, new Map()]));
  for (const workload of workloads) {
    const { name } = workload;
    const key = `${clickhouseLoader.name}, load, ${name}`;
    const peer =
      options.only === "varietal" ? saved.get(key) : (await measureLoad(clickhouseLoader, workload, options)).time;
    if (options.only !== "varietal") await saved.set(key, peer);
    times.get(clickhouseLoader).set(name, peer);
    sizes.get(SPARK).set(name, await megabytesOf((await parquetFiles(workload, options.rowCount, "shredded")).files));
    if (options.only === "peers") continue;
    const { time, size } = await measureLoad(varietalLoader, workload, options);
    times.get(varietalLoader).set(name, time);
    sizes.get(varietalLoader).set(name, size);
  }
  const [speedUp, growth] = [ratios(...times.values()), ratios(sizes.get(varietalLoader), sizes.get(SPARK))];
  const columns = { ...options, queries: workloads.map(({ name }) => ({ id: name })) };
  return {
    title: "Loading JSON Lines",
    blocks: [
      "Varietal has no schema, and its time includes making the table durable. ClickHouse does not sync its files.",
      timesTable(columns, [...times.keys()], (loader) => times.get(loader)),
      timesTable(columns, [...sizes.keys()], (writer) => sizes.get(writer), "Size, MB"),
      ratiosTable(columns, "Varietal", [
        ["Speed-up over ClickHouse", speedUp],
        ["Size over Spark's", growth],
      ]),
    ],
    targets: [
      { id: "T4", what: "Load: speed-up over ClickHouse's JSON", series: [speedUp], atLeast: 3 },
      { id: "T4", what: "Load: size over that of Spark's shredded Parquet", series: [growth], atMost: 1.1 },
    ],
  };
}
