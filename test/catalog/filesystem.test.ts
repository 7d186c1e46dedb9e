import { mkdirSync, rmSync } from "node:fs";
import { expect, it } from "vitest";
import { FileStorage } from "../../src/node/file-storage.js";
import { Stores } from "../../src/storage/stores.js";
import { filesystem } from "../lake/support.js";
import { describeWithData } from "../support/data.js";
import { fakeS3 } from "../support/fake-s3.js";
import { serve, staticFiles } from "../support/loopback.js";
import { expectSampleTable, planTable, readPlan } from "../support/paimon-oracle.js";
import { copySample, uploadDirectory } from "../support/paimon-samples.js";
import { madeUpTable } from "../support/paimon-table.js";
import { temporaryDirectory } from "../support/temporary.js";
import { connect, reference } from "./support.js";

const files = new FileStorage();
const open = (warehouse: string, more = {}, environment = {}) => connect(filesystem(warehouse, more), environment);

function warehouseOf(...tables: string[]) {
  const warehouse = temporaryDirectory();
  for (const table of tables) copySample(table, warehouse);
  return warehouse;
}

describeWithData("a filesystem catalog", () => {
  it("lists databases and tables, and names what is missing", async () => {
    const warehouse = warehouseOf("java_history", "java_all_types");
    for (const directory of ["empty.db", "other", "demo.db/no_table/schema"])
      mkdirSync(`${warehouse}/${directory}`, { recursive: true });
    const catalog = open(`file://${warehouse}`);
    expect(await catalog.listDatabases()).toEqual(["demo", "empty"]);
    expect([await catalog.listTables("demo"), await catalog.listTables("empty")]).toEqual([
      ["java_all_types", "java_history"],
      [],
    ]);
    await expect(catalog.openTable("deom", "t")).rejects.toMatchObject({
      code: "UNKNOWN_DATABASE",
      hint: "Did you mean demo?",
    });
    const codes = {
      no_table: "UNKNOWN_TABLE",
      "../demo.db/java_history": "UNKNOWN_TABLE",
      java_history$branch_none: "UNKNOWN_VERSION",
      java_history$snapshots: "UNSUPPORTED",
    };
    for (const [name, code] of Object.entries(codes))
      await expect(catalog.openTable("demo", name)).rejects.toMatchObject({ code });
  });

  it("fails when a data or index file is gone", async () => {
    for (const directory of ["bucket-0", "index"]) {
      const warehouse = warehouseOf("java_append_dv");
      rmSync(`${warehouse}/demo.db/java_append_dv/${directory}`, { recursive: true });
      await expect(readPlan(await planTable(open(warehouse), "java_append_dv"))).rejects.toMatchObject({
        code: "FILE_NOT_FOUND",
      });
    }
  });

  it("reads over HTTP, which cannot list", async () => {
    const warehouse = warehouseOf("java_history", "java_partition_names");
    rmSync(`${warehouse}/demo.db/java_history/snapshot/LATEST`);
    const catalog = open(`${(await serve(staticFiles(warehouse))).url}?signed=1`);
    for (const table of ["java_history", "java_partition_names"]) await expectSampleTable(catalog, warehouse, table);
    await expect(catalog.listTables("demo")).rejects.toMatchObject({ code: "UNSUPPORTED" });
    await expect(catalog.openTable("demo", "none")).rejects.toMatchObject({ code: "UNKNOWN_TABLE" });
  });

  it("reads S3 with a secret from the environment, and plans again in a few small requests", async () => {
    const { server, options } = await fakeS3();
    const warehouse = warehouseOf("java_pk_dv64");
    await uploadDirectory(warehouse, new Stores({}, options).resolve("s3://lake/w"));
    const keys = {
      "aws.s3.endpoint": server.url,
      "aws.s3.access_key": "testkey",
      "aws.s3.secret_key": reference("LAKE_SECRET"),
    };
    expect(() => open("s3://lake/w", keys)).toThrow(/LAKE_SECRET, which is not set/);
    const catalog = open("s3://lake/w/", keys, { LAKE_SECRET: "testsecret" });
    await expectSampleTable(catalog, warehouse, "java_pk_dv64");
    server.requests.length = 0;
    await planTable(catalog, "java_pk_dv64");
    expect(server.requests.map((request) => request.headers.range)).toEqual(Array(4).fill("bytes=0-0"));
  });
});

it("finds the latest of many snapshots over HTTP with no hints", async () => {
  const warehouse = temporaryDirectory();
  const table = madeUpTable({ storage: files, path: `${warehouse}/demo.db/t` });
  await table.addSchema({ a: "INT" });
  const { url } = await serve(staticFiles(warehouse));
  for (let count = 0; count < 12; count++) {
    expect((await planTable(open(url), "t")).splits).toHaveLength(count);
    await table.commit([{ name: `f${count}` }]);
  }
});
