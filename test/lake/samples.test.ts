import { expect, it } from "vitest";
import { describeWithData } from "../support/data.js";
import { tuples } from "../support/database.js";
import { expectedVersions, sampleTables, sampleWarehouse } from "../support/paimon-samples.js";
import { expectSample, filesystem, openLake } from "./support.js";

const ORDER_QUERIES = [
  `SELECT order_id, get_variant_string(payload, '$.sku'), get_variant_string(payload, '$.channel'),
     get_variant_int(payload, '$.campaign_id'), get_variant_bool(payload, '$.paid') FROM t ORDER BY 1`,
  "SELECT order_id, variant_query(payload, '$.items[0]'), variant_typeof(payload) FROM t ORDER BY 1",
  "SELECT order_id, CAST(variant_query(payload, '$.campaign_id') AS BIGINT) FROM t ORDER BY 1",
  "SELECT order_id FROM t WHERE payload.channel = 'app' AND get_variant_bool(payload, '$.paid') ORDER BY 1",
  `WITH extracted AS (SELECT get_variant_string(payload, '$.channel') AS channel, get_variant_bool(payload, '$.paid') AS paid FROM t)
   SELECT channel, COUNT(*), SUM(CASE WHEN paid THEN 1 ELSE 0 END) FROM extracted GROUP BY channel ORDER BY 1`,
];

describeWithData("the sample Paimon tables in SQL", () => {
  const warehouse = sampleWarehouse();
  const lake = (options = {}) => openLake(filesystem(warehouse.path), options);

  it.each(sampleTables())("%s has Java's values in each version", async (table) => {
    await expectSample(await lake(), warehouse.path, table);
  });

  it("have the same values in tiny batches on two threads, cold and warm", async () => {
    const db = await lake({ threads: 2, testing: { chunkRows: 1, parallelWork: 0 } });
    for (const table of [...sampleTables(), ...sampleTables()]) await expectSample(db, warehouse.path, table);
  }, 30_000);

  it("describes a table as StarRocks does", async () => {
    const db = await lake();
    const { rows } = await db.query("DESC lake.demo.java_order_events");
    expect(rows.map(({ Type }) => Type).join(" ")).toBe("BIGINT BIGINT DATETIME DECIMAL(18,2) VARCHAR VARIANT");
    expect((await db.query("DESCRIBE lake.demo.java_order_events_pk")).rows[0]).toEqual({
      ...{ Field: "order_id", Type: "BIGINT", Null: "NO", Key: "true" },
      ...{ Default: null, Extra: "", Comment: null },
    });
    const partitioned = await db.query("DESC lake.demo.py_order_events_partitioned");
    expect(partitioned.rows.filter(({ Extra }) => Extra).map(({ Field }) => Field)).toEqual(["dt"]);
  });

  it.each(ORDER_QUERIES)("answers as the loose files do: %s", async (sql) => {
    const db = await lake();
    const from = (source: string) => tuples(db, sql.replace(/FROM t\b/, `FROM ${source}`));
    const loose = await from(`'${warehouse.path}/demo.db/java_order_events/bucket-0/*.parquet'`);
    expect(loose.length).toBeGreaterThan(1);
    expect(await from("lake.demo.java_order_events")).toEqual(loose);
  });

  it("never brings an outdated record back through a filter", async () => {
    const db = await lake();
    const ids = (channel: string) =>
      tuples(db, "SELECT order_id FROM lake.demo.java_order_events_pk WHERE payload.channel = ?", [channel]);
    expect(await ids("app")).not.toContainEqual([1001]);
    expect(await ids("store")).toContainEqual([1001]);
    expect(await tuples(db, "SELECT id FROM lake.demo.java_pk_aggregation WHERE total = 15")).toEqual([[1]]);
    expect(await tuples(db, "SELECT payload.x FROM lake.demo.java_pk_partial_update WHERE id = 1")).toEqual([[1]]);
  });

  it("applies deletion vectors to cached columns, whichever version filled the cache", async () => {
    const db = await lake();
    for (const { selector, rows } of expectedVersions(warehouse.path, "java_append_dv").reverse()) {
      const from = `lake.demo.java_append_dv ${selector ? "VERSION AS OF ?" : ""}`;
      const groups = await tuples(db, `SELECT order_id FROM ${from} GROUP BY 1`, Object.values(selector ?? {}));
      expect(groups.flat().sort()).toEqual(rows.map(({ order_id }) => order_id).sort());
    }
  });

  it("reads the columns whose casts are exact, beside those it refuses", async () => {
    const table = "append_table_alter_table_with_cast";
    const [{ rows }] = expectedVersions(warehouse.path, table);
    const got = await tuples(await lake(), `SELECT f2, CAST(f4 AS DATE), f6 FROM lake.demo.${table}`);
    expect(got.sort()).toEqual(rows.map(({ f2, f4, f6 }) => [f2, (f4 as string)?.slice(0, 10) ?? null, f6]).sort());
  });

  it("counts the files that it prunes", async () => {
    const db = await lake();
    const { stats } = await db.query("SELECT * FROM lake.demo.py_order_events_partitioned WHERE dt = '2026-03-03'");
    expect(stats.segmentsScanned).toBe(1);
    expect(stats.segmentsPruned).toBeGreaterThan(0);
  });

  it("travels to tags and branches, in each spelling", async () => {
    const db = await lake();
    const count = async (from: string) => (await tuples(db, `SELECT count(*) FROM ${from}`))[0][0];
    const orders = "lake.demo.java_order_events";
    const first = await count(`${orders} VERSION AS OF 1`);
    expect(first).toBeLessThan(await count(orders));
    for (const clause of ["FOR VERSION AS OF 'plain' AS o", "VERSION AS OF 'tag:plain' o", "VERSION AS OF '1'"]) {
      expect(await count(`${orders} ${clause}`)).toBe(first);
    }
    const branch = await tuples(db, "SELECT * FROM lake.demo.java_history$branch_dev");
    const directory = `files("path" = '${warehouse.path}/demo.db/java_history', "format" = "paimon")`;
    for (const from of ["lake.demo.java_history VERSION AS OF 'dev'", `${directory} VERSION AS OF 'branch:dev'`]) {
      expect(await tuples(db, `SELECT * FROM ${from}`)).toEqual(branch);
    }
    for (const version of ["99", "'nope'", "'branch:nope'", "'tag:dev'"]) {
      await expect(count(`lake.demo.java_history VERSION AS OF ${version}`)).rejects.toMatchObject({
        code: "UNKNOWN_VERSION",
      });
    }
  });

  it("moves instants of every precision to the database's time zone", async () => {
    const db = await lake({ timeZone: "Asia/Shanghai" });
    const sql = "SELECT hour(ltz3), hour(ltz6), hour(ltz9), hour(ts6), hour(ts9) FROM lake.demo.java_all_types";
    expect(await tuples(db, `${sql} WHERE ltz6 > '2024-02-29 20:00:00'`)).toEqual([[20, 20, 20, 12, 12]]);
  });
});
