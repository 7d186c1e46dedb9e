// A directory with the package installed, and with the files and tables that the manual's examples name.
import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { gzipSync } from "node:zlib";
import { avroFile } from "../support/avro-file.js";
import { open } from "../support/database.js";
import { temporaryDirectory } from "../support/temporary.js";

const ORDERS = "(order_id BIGINT, amount DECIMAL(18,2), payload VARIANT)";
const ORDER = `VALUES (1, 2.5, parse_json('{"channel":"app","paid":true,"sku":"a"}'))`;

const TABLES = {
  events: "CREATE TABLE events; INSERT INTO events SELECT * FROM 'HERE/logs/a.jsonl.gz'",
  orders: `CREATE TABLE orders ${ORDERS}; INSERT INTO orders ${ORDER}`,
  order_events: `CREATE DATABASE demo; CREATE TABLE demo.order_events ${ORDERS}; INSERT INTO demo.order_events ${ORDER}`,
  shops: "CREATE TABLE shops (place VARIANT)",
  logs: "CREATE TABLE logs (message STRING)",
  flights: "CREATE TABLE flights (Origin STRING, ArrDelay INT, DivAirports ARRAY<STRING>)",
};

const FILES = {
  "logs/a.jsonl.gz": gzipSync('{"kind":"click","day":"2025-03-01","channel":"app","page":{"ms":600}}\n'),
  "today.csv": "kind,day\nview,2025-03-01\n",
  "old.csv.gz": gzipSync("order_id;amount\n7;1.50\n"),
  "orders.jsonl": '{"id":1,"payload":{"sku":"a"}}',
  "report.sql": "SELECT 1 AS n",
  "airlineStats_schema.json": '{"schemaName":"airlineStats","metricFieldSpecs":[{"name":"n","dataType":"LONG"}]}',
  "airlineStats_offline_table_config.json": '{"tableName":"airlineStats","tableType":"OFFLINE"}',
  "rawdata/a.avro": avroFile({ type: "record", name: "r", fields: [{ name: "n", type: "long" }] }, [{ n: 1 }]),
};

const LINKS = { varietal: ".", "h3-js": "node_modules/h3-js", ".bin/varietal": "dist/cli.js" };

/** Its `warehouse` has the tables that `code` names and does not create, and `db` has that as the catalog `lake`. */
export async function projectFor(code: string) {
  const directory = temporaryDirectory(FILES);
  const at = (name: string) => join(directory, name);
  cpSync("examples/order-events.jsonl", at("examples/order-events.jsonl"));
  mkdirSync(at("node_modules/.bin"), { recursive: true });
  for (const [name, target] of Object.entries(LINKS)) symlinkSync(resolve(target), at(`node_modules/${name}`));
  const db = await open(at("warehouse"), { threads: 1 });
  for (const [name, sql] of Object.entries(TABLES)) {
    const isWanted = new RegExp(`\\b${name}\\b`).test(code) && !new RegExp(`CREATE TABLE [A-Z ]*${name}\\b`).test(code);
    if (isWanted) await db.query(sql.replace("HERE", directory));
  }
  for (const name of ["more.parquet", "events/a.parquet"])
    await db.query(`COPY (SELECT 2 AS order_id, 3.5 AS amount) TO '${at(name)}'`);
  await db.close();
  const other = await open(at("db"), { threads: 1 });
  await other.query(`CREATE EXTERNAL CATALOG lake PROPERTIES ("type" = "paimon", "paimon.catalog.type" = "filesystem",
    "paimon.catalog.warehouse" = "${at("warehouse")}")`);
  await other.close();
  return directory;
}
