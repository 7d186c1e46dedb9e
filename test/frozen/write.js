// Writes a warehouse in today's format, to be committed when a new format is released: node test/frozen/write.js DIR
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { open } from "../../dist/node.js";
import { clicks, events, TYPED, typedRow } from "./contents.js";

const home = mkdtempSync(join(tmpdir(), "varietal-"));
const db = await open(home);
const lines = (records) => new Blob([records.map((record) => JSON.stringify(record)).join("\n")]);

await db.query(`
  CREATE TABLE events (id BIGINT NOT NULL, at DATETIME, amount DECIMAL(18,2), old INT, payload VARIANT,
    INDEX by_sku (payload.sku) USING INVERTED,
    INDEX by_score (payload.score) USING RANGE,
    INDEX by_id (id) USING SORTED,
    INDEX by_token (payload.token) USING BLOOM,
    INDEX by_note (payload.note) USING TEXT,
    INDEX by_items (payload.items) USING JSON,
    INDEX by_place (payload.place.lon, payload.place.lat) USING H3,
    INDEX cube (payload.channel) USING STAR_TREE AGGREGATE (sum(amount), distinctCountHLL(id), percentileTDigest(id, 50))
  ) ORDER BY (at) PROPERTIES ("time_column" = "at", "segment_granularity" = "day");
  ALTER TABLE events SHRED (payload.rare_1)`);
await db.load("events", lines(events(0, 5000)));
await db.query("DELETE FROM events WHERE id BETWEEN 10 AND 19; ALTER TABLE events DROP COLUMN old");
await db.insert("events", events(5000, 5010), { idempotencyKey: "sealed" });
await db.seal("events");
await db.insert("events", events(5010, 5020), { idempotencyKey: "unsealed" });

const columns = Object.entries(TYPED);
await db.query(`
  CREATE DATABASE more;
  CREATE TABLE more.typed (${columns.map(([name, [type]]) => `${name} ${type}`)});
  INSERT INTO more.typed VALUES (${columns.map(([, [, sql]]) => sql)}), (${columns.map(() => "NULL")})`);
await db.insert("more.typed", [typedRow, {}]);

await db.query(`
  CREATE TABLE users (org STRING, id BIGINT, seen DATETIME, visits INT, gone BOOLEAN) PRIMARY KEY (org, id)
    PROPERTIES ("time_column" = "seen", "upsert_mode" = "partial", "partial_strategies" = "visits = increment",
      "delete_column" = "gone")`);
const visit = (id, day, more) => ({ org: "a", id, seen: `2024-03-0${day}`, visits: 1, ...more });
for (const batch of [[1, 2, 3, 4].map((id) => visit(id, 2)), [visit(1, 3), visit(2, 3, { gone: true })]]) {
  await db.insert("users", batch);
  await db.seal("users");
}
await db.insert("users", [visit(1, 4), visit(3, 4, { gone: true }), visit(5, 4)]);

await db.query(
  `CREATE TABLE sales (at DATETIME, amount INT) PROPERTIES ("table_type" = "hybrid", "time_column" = "at")`,
);
const sale = (time, amount) => ({ at: `2024-03-${time}:00:00`, amount });
await db.insert("sales", [sale("01 08", 1), sale("01 09", 2), sale("02 09", 3)]);
await db.query("DELETE FROM sales WHERE amount = 1");
await db.load("sales", lines([sale("01 23", 4)]));
await db.insert("sales", [sale("01 10", 5), sale("02 10", 6)]);

await (await db.consume("clicks", clicks(2))).done;
await db.query("ALTER TABLE clicks ADD COLUMN twice BIGINT AS get_variant_int(_doc, '$.position') * 2");
await (await db.consume("clicks", clicks(3))).done;

await db.createTable({
  schema: {
    schemaName: "scores",
    dimensionFieldSpecs: [{ name: "player", dataType: "STRING", defaultNullValue: "nobody" }],
    metricFieldSpecs: [{ name: "points", dataType: "LONG" }],
  },
  config: {
    tableName: "scores",
    tableType: "OFFLINE",
    ingestionConfig: { transformConfigs: [{ columnName: "points", transformFunction: "plus(base, bonus)" }] },
  },
});
await db.load("scores", lines([{ player: "p1", base: 1, bonus: 2 }]));

await db.query(`
  CREATE VIEW channels AS SELECT DISTINCT payload.channel FROM events;
  CREATE EXTERNAL CATALOG lake PROPERTIES ("type" = "paimon", "paimon.catalog.type" = "filesystem",
    "paimon.catalog.warehouse" = "/data/lake")`);

// Closing would seal the logs.
cpSync(home, process.argv[2], { recursive: true, errorOnExist: true, force: false });
await db.close();
rmSync(home, { recursive: true });
