import { setTimeout } from "node:timers/promises";
import { expect, it, onTestFinished, vi } from "vitest";
import { Stores } from "../../src/storage/stores.js";
import { describeWithData } from "../support/data.js";
import { tuples } from "../support/database.js";
import { fakeRestCatalog } from "../support/fake-rest-catalog.js";
import { fakeS3 } from "../support/fake-s3.js";
import { type Fault, serve, staticFiles } from "../support/loopback.js";
import { sampleWarehouse, uploadDirectory } from "../support/paimon-samples.js";
import { createCatalogSql, expectSample, filesystem, openDatabase, openLake } from "./support.js";
import { wideTable } from "./wide-table.js";
import { bigints, writtenTable } from "./written-table.js";

const sumOf = (from: string) => `SELECT sum(get_variant_int(v, '$.p7')) AS total FROM ${from}`;

it("reads one path of a wide file or table in a few parallel ranges", async () => {
  const wide = await wideTable();
  const files = staticFiles(wide.warehouse);
  let [open, mostOpen] = [0, 0];
  const server = await serve(async (request) => {
    mostOpen = Math.max(mostOpen, ++open);
    await setTimeout(10);
    open--;
    return files(request);
  });
  const loose = await (await openDatabase()).query(sumOf(`'${server.url}/demo.db/t/bucket-0/data-0.parquet'`));
  expect(loose.rows).toEqual([{ total: wide.fileSum }]);
  expect(server.requests.length).toBeLessThanOrEqual(6);
  expect(mostOpen).toBeGreaterThan(1);
  expect(server.bytesSent).toBeLessThan(wide.fileBytes * 0.05);

  const s3 = await fakeS3();
  await uploadDirectory(wide.warehouse, new Stores({}, s3.options).resolve("s3://bucket/w"));
  const db = await openLake(filesystem("s3://bucket/w"), { storage: s3.options });
  const before = s3.server.bytesSent;
  const { rows, stats } = await db.query(sumOf("lake.demo.t"));
  expect(rows).toEqual([{ total: wide.sum }]);
  expect(stats.bytesRead).toBeLessThan(wide.bytes * 0.05);
  expect(s3.server.bytesSent - before).toBeLessThan(wide.bytes * 0.05);
  expect((await db.query(sumOf("lake.demo.t"))).stats.bytesRead).toBe(0);
}, 30_000);

it("fetches a column once from a file with no page index, however many batches it makes", async () => {
  const table = writtenTable();
  const values = Array.from({ length: 100_000 }, (_, row) => Math.imul(row, 0x9e3779b1));
  const entry = await table.file(
    [{ ...bigints("n", values), offsetIndex: false }],
    {},
    { rowGroupSize: values.length, pageSize: 50_000 },
  );
  const server = await serve(staticFiles(table.warehouse));
  const db = await openDatabase(undefined, { memoryLimit: "8MB", testing: { chunkRows: 5000 } });
  const total = await tuples(db, "SELECT sum(n) FROM ?", [`${server.url}/demo.db/t/bucket-0/${entry.name}`]);
  expect(total).toEqual([[values.reduce((a, b) => a + b)]]);
  expect(server.bytesSent).toBeLessThan(entry.file._FILE_SIZE * 1.1);
});

it("opens the files of a table side by side, and sends the newest signature for a file that it knows", async () => {
  const table = writtenTable();
  await table.addSchema({ m: "BIGINT", n: "BIGINT" });
  const filler = Array.from({ length: 3000 }, (_, row) => Math.imul(row, 0x9e3779b1));
  await table.commit(
    await Promise.all(filler.slice(0, 16).map(() => table.file([bigints("m", filler), bigints("n", filler)]))),
  );
  const files = staticFiles(table.warehouse);
  let arrivals = 0;
  let expired = "none";
  const server = await serve(async (request) => {
    // No data file is served until eight have been asked for.
    if (request.target.includes("data-")) for (arrivals++; arrivals < 8; ) await setTimeout(5);
    return request.url.searchParams.get("sig") === expired ? { status: 403 } : files(request);
  });
  const db = await openLake(filesystem(server.url));
  const warn = vi.spyOn(process, "emitWarning");
  onTestFinished(() => warn.mockRestore());
  expect(await tuples(db, "SELECT count(n) FROM lake.demo.t")).toEqual([[48_000]]);
  expect(warn).not.toHaveBeenCalled();
  const url = `${server.url}/demo.db/t/bucket-0/data-0.parquet?sig=`;
  await db.query("SELECT count(*) FROM ?", [`${url}old`]);
  expired = "old";
  expect(await tuples(db, "SELECT count(m) FROM ?", [`${url}new`])).toEqual([[3000]]);
});

it("reads a table from the bundle for browsers and the edge", async () => {
  const table = writtenTable();
  await table.addSchema({ n: "BIGINT" });
  await table.commit([await table.file([bigints("n", [1, 2])])]);
  const db = await (await import("../../dist/varietal.js")).open();
  await db.query(createCatalogSql(filesystem((await serve(staticFiles(table.warehouse))).url)));
  expect(await tuples(db, "SELECT sum(n) FROM lake.demo.t")).toEqual([[3]]);
  await db.close();
});

describeWithData("sample tables behind a network", () => {
  const warehouse = sampleWarehouse();

  async function onS3(table: string) {
    const s3 = await fakeS3({ pageSize: 100 });
    const location = new Stores({}, s3.options).resolve(`s3://bucket/w/demo.db/${table}`);
    await uploadDirectory(`${warehouse.path}/demo.db/${table}`, location);
    return s3;
  }

  it.each(["bearer", "dlf"] as const)("are read through a REST catalog with %s authentication", async (kind) => {
    const db = await openLake((await fakeRestCatalog(warehouse.path)).properties[kind]);
    expect(await tuples(db, "SHOW TABLES FROM lake.demo LIKE '%history'")).toEqual([["java_history"]]);
    for (const table of ["java_history", "java_order_events_pk"]) await expectSample(db, warehouse.path, table);
  });

  it("are read over plain HTTP, which cannot list", async () => {
    const db = await openLake(filesystem((await serve(staticFiles(warehouse.path))).url));
    await db.query("USE lake.demo");
    for (const table of ["java_pk_dv64", "java_pk_partial_update"]) await expectSample(db, warehouse.path, table);
  });

  it("are read with new credentials once the vended ones expire", async () => {
    const table = "java_order_events_pk";
    const [s3, fake] = [await onS3(table), await fakeRestCatalog(warehouse.path, "s3://bucket/w")];
    let count = 0;
    fake.vend = () => {
      s3.keys.set(`key${++count}`, "token");
      const token = {
        "s3.endpoint": s3.server.url,
        "s3.access-key": `key${count}`,
        "s3.secret-key": "s",
        "s3.session-token": "token",
      };
      return { token, expiresAtMillis: Date.now() + 7_200_000 };
    };
    const db = await openLake(fake.properties.dlf);
    await db.query(`SELECT count(*) FROM lake.demo.${table}`);
    s3.keys.clear();
    await expectSample(db, warehouse.path, table);
    expect(count).toBe(2);
  });

  it("are read through a passing fault in any request", async () => {
    const s3 = await onS3("java_append_dv");
    const seen = new Set<string>();
    const faults: Fault[] = ["drop", 503, "cut"];
    s3.server.faultsApplyTo = ({ target }) => seen.size < seen.add(target).size;
    s3.server.faults = Array.from({ length: 100 }, (_, index) => faults[index % faults.length]);
    await expectSample(
      await openLake(filesystem("s3://bucket/w"), { storage: s3.options }),
      warehouse.path,
      "java_append_dv",
    );
    expect(s3.server.faults.length).toBeLessThan(92);
  }, 30_000);

  it.each(["java_append_dv", "java_order_events_pk", "java_pk_aggregation"])(
    "%s gives an error, and never fewer rows, whichever request fails for good",
    async (table) => {
      const s3 = await onS3(table);
      const options = { storage: { ...s3.options, retries: 0 }, threads: 1 };
      const sql = `SELECT * FROM lake.demo.${table} ORDER BY 1`;
      const start = s3.server.requests.length;
      const expected = await tuples(await openLake(filesystem("s3://bucket/w"), options), sql);
      const requestCount = s3.server.requests.length - start;
      for (let index = 0; index < requestCount; index++) {
        const db = await openLake(filesystem("s3://bucket/w"), options);
        s3.server.faults = [...new Array(index), index % 2 ? 503 : "drop"];
        await expect(db.query(sql)).rejects.toMatchObject({ code: "IO_ERROR" });
        s3.server.faults = [];
        expect(await tuples(db, sql)).toEqual(expected);
      }
      for (const [name, object] of [...s3.objects].filter(([key]) => /\/(manifest|index|bucket-\d+)\//.test(key))) {
        s3.objects.delete(name);
        const outcome = await tuples(await openLake(filesystem("s3://bucket/w"), options), sql).catch(
          ({ code }) => code,
        );
        expect([expected, "FILE_NOT_FOUND"]).toContainEqual(outcome);
        s3.objects.set(name, object);
      }
    },
    30_000,
  );
});
