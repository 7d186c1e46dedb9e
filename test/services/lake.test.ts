import { beforeAll, expect, it } from "vitest";
import { Stores } from "../../src/storage/stores.js";
import { createCatalogSql, expectSample, filesystem, openDatabase, openLake } from "../lake/support.js";
import { wideTable } from "../lake/wide-table.js";
import { describeWithData } from "../support/data.js";
import { tuples } from "../support/database.js";
import { fakeRestCatalog } from "../support/fake-rest-catalog.js";
import { sampleTables, sampleWarehouse, uploadDirectory } from "../support/paimon-samples.js";
import { hadoop, host, minio, newBucket, newHdfsDirectory } from "./services.js";

const onMinio = (bucket: string) =>
  filesystem(bucket, {
    "aws.s3.endpoint": minio.endpoint,
    "aws.s3.access_key": minio.accessKeyId,
    "aws.s3.secret_key": minio.secretAccessKey,
  });

describeWithData("Paimon tables on real stores", () => {
  const warehouse = sampleWarehouse();
  let bucket: string;

  beforeAll(async () => {
    bucket = await newBucket();
    await uploadDirectory(warehouse.path, new Stores(host, minio).resolve(bucket));
  });

  it("are listed on MinIO", async () => {
    const names = await tuples(await openLake(onMinio(bucket)), "SHOW TABLES FROM lake.demo");
    expect(names.flat()).toEqual(sampleTables().sort());
  });

  it.each(sampleTables())("include %s on MinIO", async (table) => {
    await expectSample(await openLake(onMinio(bucket)), warehouse.path, table);
  });

  it("are read from MinIO with credentials that a DLF catalog vends", async () => {
    const fake = await fakeRestCatalog(warehouse.path, bucket);
    const token = {
      "s3.endpoint": minio.endpoint,
      "s3.access-key": minio.accessKeyId,
      "s3.secret-key": minio.secretAccessKey,
    };
    fake.vend = () => ({ token, expiresAtMillis: Date.now() + 7_200_000 });
    await expectSample(await openLake(fake.properties.dlf), warehouse.path, "java_order_events_pk");
  });

  it("are read from HDFS", async () => {
    const [directory, table] = [newHdfsDirectory(), "java_append_dv"];
    const destination = new Stores(host, hadoop).resolve(`${directory}/demo.db/${table}`);
    await uploadDirectory(`${warehouse.path}/demo.db/${table}`, destination);
    const db = await openLake(filesystem(directory, { "hadoop.username": hadoop.hdfsUser }));
    expect(await tuples(db, "SHOW TABLES FROM lake.demo")).toEqual([[table]]);
    await expectSample(db, warehouse.path, table);
  });
});

it("reads under 5% of a wide table on MinIO for one path, through a catalog or a glob", async () => {
  const [wide, bucket] = [await wideTable(), await newBucket()];
  await uploadDirectory(wide.warehouse, new Stores(host, minio).resolve(bucket));
  for (const from of ["lake.demo.t", `'${bucket}/demo.db/t/*/*.parquet'`]) {
    const db = await openLake(onMinio(bucket), { storage: minio });
    const { rows, stats } = await db.query(`SELECT sum(get_variant_int(v, '$.p7')) AS total FROM ${from}`);
    expect(rows).toEqual([{ total: wide.sum }]);
    expect(stats.bytesRead).toBeLessThan(wide.bytes * 0.05);
  }
});

it.each([
  ["MinIO", newBucket],
  ["HDFS", newHdfsDirectory],
])("keeps the catalogs of racing writers in a database on %s", async (_, make) => {
  const home = await make();
  const open = () => openDatabase(home, { storage: { ...minio, ...hadoop } });
  await Promise.all(
    ["a", "b", "c"].map(async (name) => (await open()).query(createCatalogSql(filesystem("/w"), name))),
  );
  expect(await tuples(await open(), "SHOW CATALOGS LIKE '_'")).toHaveLength(3);
});
