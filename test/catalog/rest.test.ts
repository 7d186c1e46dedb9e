import { writeFileSync } from "node:fs";
import { inspect } from "node:util";
import { expect, it } from "vitest";
import { Stores } from "../../src/storage/stores.js";
import { describeWithData } from "../support/data.js";
import { fakeRestCatalog } from "../support/fake-rest-catalog.js";
import { fakeS3 } from "../support/fake-s3.js";
import { serve } from "../support/loopback.js";
import { expectSampleTable, planTable, readPlan } from "../support/paimon-oracle.js";
import { sampleTables, sampleWarehouse, uploadDirectory } from "../support/paimon-samples.js";
import { failureOf } from "../support/storage-contract.js";
import { temporaryDirectory } from "../support/temporary.js";
import { connect } from "./support.js";

const HOUR_MS = 3_600_000;
const tokenJson = (id: string) =>
  JSON.stringify({
    AccessKeyId: id,
    AccessKeySecret: "s",
    SecurityToken: `${id}-token`,
    Expiration: "2999-01-01T00:00:00Z",
  });

describeWithData("a REST catalog", () => {
  const warehouse = sampleWarehouse();

  it.each(["bearer", "default", "openapi"])("lists and reads with %s authentication", async (algorithm) => {
    const { properties } = await fakeRestCatalog(warehouse.path);
    const catalog = connect(
      algorithm === "bearer" ? properties.bearer : { ...properties.dlf, "dlf.signing-algorithm": algorithm },
    );
    expect(await catalog.listDatabases()).toEqual(["demo"]);
    expect(await catalog.listTables("demo")).toEqual(sampleTables().sort());
    await expectSampleTable(catalog, warehouse.path, "java_history");
    expect(inspect(catalog, { depth: 10, showHidden: true })).not.toContain("secret");
  });

  it("retries, and shows no secret when it is refused", async () => {
    const { server, properties } = await fakeRestCatalog(warehouse.path);
    server.faults.push(503, undefined, "short", undefined, 429, "cut");
    expect(await connect({ ...properties.dlf, "dlf.signing-algorithm": "openapi" }).listTables("demo")).toHaveLength(
      sampleTables().length,
    );
    for (const wrong of [
      { ...properties.bearer, token: "hush" },
      { ...properties.dlf, "dlf.access-key-id": "hush" },
    ]) {
      const failure = await failureOf(connect(wrong).listDatabases());
      expect(failure).toMatchObject({ code: "ACCESS_DENIED", message: expect.stringContaining("401: Refused") });
      expect(failure.printed).not.toContain("hush");
    }
  });

  it("names what is missing", async () => {
    const { properties } = await fakeRestCatalog(warehouse.path);
    const catalog = connect(properties.bearer);
    await expect(catalog.openTable("dome", "t")).rejects.toMatchObject({ code: "UNKNOWN_DATABASE" });
    await expect(catalog.openTable("demo", "java_histroy")).rejects.toThrow(/Did you mean java_history/);
    await expect(catalog.openTable("demo", "..")).rejects.toMatchObject({ code: "INVALID_ARGUMENT" });
    await expect(planTable(catalog, "java_history", { snapshotId: 2 })).rejects.toMatchObject({
      code: "UNKNOWN_VERSION",
    });
    const elsewhere = connect({ ...properties.bearer, "paimon.catalog.warehouse": "other" });
    await expect(elsewhere.listDatabases()).rejects.toThrow(/404: No such CATALOG/);
  });

  it("takes a table for empty only when the catalog says so", async () => {
    const fake = await fakeRestCatalog(warehouse.path);
    const catalog = connect(fake.properties.bearer);
    const splitsWhen = async (status: number, body: object) => {
      fake.intercept = ({ target }) =>
        target.endsWith("/snapshot") ? { status, body: JSON.stringify(body) } : undefined;
      return (await planTable(catalog, "java_order_events")).splits.length;
    };
    expect(await splitsWhen(404, { resourceType: "SNAPSHOT" })).toBe(0);
    expect(await splitsWhen(501, {})).toBe(3);
    for (const status of [200, 404]) await expect(splitsWhen(status, {})).rejects.toMatchObject({ code: "IO_ERROR" });
    fake.isExternal = true;
    expect(await splitsWhen(404, { resourceType: "SNAPSHOT" })).toBe(3);
  });

  it("stops when pages go round in a circle", async () => {
    const fake = await fakeRestCatalog(warehouse.path);
    fake.intercept = ({ target }) => (target.includes("/tables") ? { body: '{"nextPageToken":"a"}' } : undefined);
    await expect(connect(fake.properties.bearer).listTables("demo")).rejects.toThrow(/circle/);
  });

  it("reads with vended credentials, and renews them when they are refused or near their end", async () => {
    const oss = await fakeS3({ dialect: "oss" });
    const table = "demo.db/java_append_dv";
    await uploadDirectory(`${warehouse.path}/${table}`, new Stores({}, oss.options).resolve(`oss://lake/${table}`));
    const fake = await fakeRestCatalog(warehouse.path, "oss://lake");
    let [vended, lifeMs] = [0, 4 * HOUR_MS];
    fake.vend = () => {
      oss.keys.set(`id${++vended}`, "hush");
      const keys = {
        "fs.oss.accessKeyId": `id${vended}`,
        "fs.oss.accessKeySecret": "s",
        "fs.oss.securityToken": "hush",
      };
      return {
        token: { ...keys, "fs.oss.endpoint": `${oss.server.url}/internal` },
        expiresAtMillis: Date.now() + lifeMs,
      };
    };
    const catalog = connect({ ...fake.properties.dlf, "dlf.oss-endpoint": oss.server.url });
    const plan = await planTable(catalog, "java_append_dv");
    expect([(await readPlan(await planTable(catalog, "java_append_dv"))).length, vended]).toEqual([3, 1]);
    oss.keys.clear();
    lifeMs = -1;
    expect(await readPlan(plan)).toHaveLength(3);
    expect(vended).toBeGreaterThan(2);
    fake.vend = () => ({ token: { "fs.oss.accessKeyId": "x", "fs.oss.accessKeySecret": "s" }, expiresAtMillis: 1 });
    await expect(readPlan(plan)).rejects.toMatchObject({ code: "ACCESS_DENIED" });
  });

  it("loads a DLF token from a file, and again once it is refused", async () => {
    const fake = await fakeRestCatalog(warehouse.path);
    const path = `${temporaryDirectory()}/token.json`;
    const catalog = connect({ ...fake.properties.dlfWithoutKey, "dlf.token-path": path });
    writeFileSync(path, '{"AccessKeySecret": hush}');
    expect((await failureOf(catalog.listDatabases())).printed).not.toContain("hush");
    for (const id of ["first", "second"]) {
      writeFileSync(path, tokenJson(id));
      fake.dlfKeys = new Map([[id, { secret: "s", token: `${id}-token` }]]);
      expect(await catalog.listDatabases()).toEqual(["demo"]);
    }
  });

  it("asks the instance for a DLF token only when told to", async () => {
    const fake = await fakeRestCatalog(warehouse.path);
    const ecs = await serve(({ target }) => ({ body: target === "/roles/" ? "reader\n" : tokenJson("ecs") }));
    const metadata = { "dlf.token-ecs-metadata-url": `${ecs.url}/roles/` };
    fake.dlfKeys.set("ecs", { secret: "s", token: "ecs-token" });
    expect(() => connect({ ...fake.properties.dlfWithoutKey, ...metadata })).toThrow(/dlf.access-key-id/);
    await connect({ ...fake.properties.dlf, ...metadata }).listDatabases();
    expect(ecs.requests).toEqual([]);
    await connect({ ...fake.properties.dlfWithoutKey, ...metadata, "dlf.token-loader": "ecs" }).listTables("demo");
    expect(ecs.requests.map((request) => request.target)).toEqual(["/roles/", "/roles/reader"]);
  });
});
