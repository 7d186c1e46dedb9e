import { describe, expect, it, vi } from "vitest";
import { FilesystemCatalog } from "../../src/catalog/index.js";
import type { Condition } from "../../src/core/scan-request.js";
import { encodeRow } from "../../src/formats/paimon/binary-row.js";
import { MetadataCache, planScan, type ScanPlan, type VersionSelector } from "../../src/formats/paimon/index.js";
import { parseType } from "../../src/formats/paimon/types.js";
import { nodeStorageHost } from "../../src/node/storage-host.js";
import { MemoryStorage } from "../../src/storage/memory-storage.js";
import { Stores } from "../../src/storage/stores.js";
import { planFiles, planTable } from "../support/paimon-oracle.js";
import { madeUpTable } from "../support/paimon-table.js";
import { createRuntime } from "../support/runtime.js";
import { and, compare, exact, is, or } from "./conditions.js";

const COLUMNS = { k: "BIGINT", v: "BIGINT", p: "BIGINT" };
const keyed = (options = {}) => ({ primaryKeys: ["k"], options });

/** `a b+c` is a raw file and two that are merged. */
function outline({ splits }: ScanPlan) {
  const short = ({ file }: { file: { name: string } }) => /(\w+)\.parquet$/.exec(file.name)?.[1];
  const each = splits.map((split) =>
    split.kind === "raw" ? short(split.file) : `(${split.files.map(short).join("+")})`,
  );
  return each.join(" ");
}

async function setUp(schema: object = {}, columns: Record<string, unknown> = COLUMNS, cache = new MetadataCache()) {
  const storage = new MemoryStorage();
  const table = madeUpTable({ storage, path: "demo.db/t" });
  await table.addSchema(columns, schema);
  const catalog = new FilesystemCatalog({ storage, path: "" }, cache, new Stores({ files: nodeStorageHost.files }));
  const plan = (condition?: Condition, selector?: VersionSelector) => planTable(catalog, "t", selector, condition);
  const splits = async (...parameters: Parameters<typeof plan>) => outline(await plan(...parameters));
  return { ...table, storage, catalog, plan, splits };
}

describe("versions", () => {
  it("are the newest at each query, whatever the hint says", async () => {
    const { commit, write, splits } = await setUp();
    expect(await splits()).toBe("");
    await commit([{ name: "a" }]);
    expect(await splits()).toBe("a");
    let expected = "a";
    for (const [index, hint] of ["1", "", "x7", "-1"].entries()) {
      await write("snapshot/LATEST", hint);
      await commit([{ name: `f${index}` }]);
      expected += ` f${index}`;
      expect(await splits()).toBe(expected);
    }
  });

  it("follow a rollback and a table made again under the same name", async () => {
    const { commit, remove, storage, splits, plan } = await setUp();
    await commit([{ name: "a" }]);
    await commit([{ name: "b" }]);
    expect(await splits()).toBe("a b");
    await remove("snapshot/snapshot-2");
    expect(await splits()).toBe("a");
    const again = madeUpTable({ storage, path: "demo.db/t" });
    await again.addSchema({ x: "BIGINT", y: "BIGINT", z: "BIGINT" });
    await again.commit([{ name: "c" }]);
    expect([await splits(), (await plan()).fields[0].name]).toEqual(["c", "x"]);
  });

  it("are found by time, watermark and name", async () => {
    const { commit, write, remove, storage, splits } = await setUp();
    for (const [index, name] of [..."abcde"].entries())
      await commit([{ name }], { watermark: index ? index * 10 : null });
    const first = await storage.stat("demo.db/t/snapshot/snapshot-1");
    await write(
      "tag/tag-4",
      await storage.read("demo.db/t/snapshot/snapshot-1", { offset: 0, length: first?.size ?? 0 }),
    );
    await remove("snapshot/snapshot-1");
    const found: [VersionSelector, string][] = [
      [{ timeMs: 2000 }, "a b"],
      [{ timeMs: 3999 }, "a b c"],
      [{ timeMs: 9e9 }, "a b c d e"],
      [{ watermark: -5n }, "a b"],
      [{ version: "watermark-21" }, "a b c d"],
      [{ version: "3" }, "a b c"],
      [{ version: "4" }, "a"],
    ];
    for (const [selector, expected] of found) expect(await splits(undefined, selector)).toBe(expected);
    const missing = [{ timeMs: 1999 }, { snapshotId: 1 }, { watermark: 41n }, { version: "x" }, { tag: "../x" }];
    for (const selector of missing) {
      await expect(splits(undefined, selector)).rejects.toMatchObject({ code: "UNKNOWN_VERSION" });
    }
  });
});

describe("a plan", () => {
  it("reads each manifest once, and none that the partition rules out", async () => {
    const { commit, storage, plan } = await setUp({ partitionKeys: ["p"] });
    await commit([1, 2].map((p) => ({ name: `p${p}`, partition: [p] })));
    const other = await commit([{ name: "p3", partition: [3] }]);
    const [read, stream] = [vi.spyOn(storage, "read"), vi.spyOn(storage, "stream")];
    const paths = () => [...read.mock.calls.splice(0), ...stream.mock.calls.splice(0)].map(([path]) => path);
    const pruned = await plan(compare("p", "<", 2));
    expect(pruned).toMatchObject({ prunedFiles: 1 });
    expect(planFiles(pruned)).toMatchObject([{ partition: [1n], file: { name: "demo.db/t/p=1/bucket-0/p1.parquet" } }]);
    paths();
    await plan();
    expect(paths()).toEqual([`demo.db/t/${other}`]);
  });

  it("keeps its cache within bounds", async () => {
    const cache = new MetadataCache(20_000);
    const { commit, plan } = await setUp({}, COLUMNS, cache);
    cache.set("oldest", true);
    for (let index = 0; index < 20; index++) await commit([{ name: `f${index}` }]);
    expect((await plan()).splits).toHaveLength(20);
    expect(cache.get("oldest")).toBeUndefined();
  });

  it("cancels deleted files before it prunes, and follows a file to another level", async () => {
    const { commit, splits } = await setUp();
    await commit([{ name: "a", bounds: { v: [1, 2] } }, { name: "b" }]);
    await commit([
      { name: "a", deleted: true },
      { name: "b", file: { _LEVEL: 5 } },
      { name: "b", deleted: true },
    ]);
    expect(await splits(compare("v", "=", 1))).toBe("b");
  });

  it("trusts statistics across a widening, but not across a narrowing", async () => {
    const { commit, addSchema, splits } = await setUp({}, { v: "INT" });
    await commit([{ name: "a", bounds: { v: [300, 400] } }]);
    await addSchema({ renamed: "BIGINT" });
    expect(await splits(compare("renamed", "=", 44))).toBe("");
    await addSchema({ renamed: "TINYINT" });
    expect(await splits(compare("renamed", "=", 44))).toBe("a");
  });

  it("allows for the time zone in statistics of instants", async () => {
    const { commit, catalog } = await setUp({}, { t: "TIMESTAMP(3) WITH LOCAL TIME ZONE" });
    await commit([{ name: "a", bounds: { t: [0, 1000] } }]);
    const table = await catalog.openTable("demo", "t");
    const eight = compare("t", "=", { kind: "datetime", nanos: 8n * 3600n * 10n ** 9n });
    for (const [timeZone, expected] of Object.entries({ UTC: "", "+08:00": "a" })) {
      const runtime = createRuntime({ timeZone });
      expect(outline(await planScan(table, await table.version(), eight, { runtime }))).toBe(expected);
    }
  });

  it("prunes buckets by each file's own count, and only by a known function", async () => {
    const cases = { default: "five any", mod: "zero any", hive: "zero five any" };
    for (const [type, expected] of Object.entries(cases)) {
      const { commit, splits } = await setUp({
        options: { bucket: "3", "bucket-key": "k", "bucket-function.type": type },
      });
      const buckets = Object.entries({ zero: 0, five: 5 }).map(([name, bucket]) => ({ name, bucket, totalBuckets: 7 }));
      await commit([...buckets, { name: "any", bucket: 2 }]);
      expect(await splits(and(compare("k", "=", exact(100100, 2)), is("present", "v")))).toBe(expected);
      expect(await splits(or(compare("k", "=", 1001), compare("v", "=", 1)))).toBe("zero five any");
    }
  });

  it.each([
    ["DECIMAL(38, 0)", exact(-128)],
    ["TIMESTAMP(9)", { kind: "datetime", nanos: 500n } as const],
  ])("prunes no bucket by a %s, which writers hash differently", async (type, bound) => {
    const { commit, splits } = await setUp({ options: { bucket: "2", "bucket-key": "k" } }, { k: type });
    await commit([0, 1].map((bucket) => ({ name: `b${bucket}`, bucket, totalBuckets: 2 })));
    expect(await splits(compare("k", "=", bound))).toBe("b0 b1");
  });

  it("allows for the nanoseconds that PyPaimon drops from statistics and keys", async () => {
    const { commit, splits } = await setUp(keyed(), { k: "TIMESTAMP(9)" });
    const fileAt = (name: string, nanos: bigint) => {
      const key = Buffer.concat([Buffer.of(0, 0, 0, 1), encodeRow([parseType("TIMESTAMP(9)")], [nanos])]);
      const _KEY_STATS = { _MIN_VALUES: key, _MAX_VALUES: key, _NULL_COUNTS: [0] };
      return { name, file: { _MIN_KEY: key, _MAX_KEY: key, _KEY_STATS } };
    };
    await commit([fileAt("rounded", 1000n), fileAt("whole", 1700n), fileAt("next", 2000n)]);
    expect(await splits()).toBe("(rounded+whole) next");
    expect(await splits(compare("k", "=", { kind: "datetime", nanos: 1999n }))).toBe("rounded");
  });

  it("reads manifests as Paimon 0.9 wrapped them", async () => {
    const { storage, splits } = await setUp();
    const old = madeUpTable({ storage, path: "demo.db/t" }, { wrapsInUnions: true });
    await old.commit([{ name: "a" }], { schemaId: 0 });
    expect(await splits()).toBe("a");
  });
});

describe("a plan of a primary-key table", () => {
  const files = [
    { name: "a", keys: [0, 10], bounds: { v: [1, 1] } },
    { name: "b", keys: [2, 3], bounds: { v: [2, 2] } },
    { name: "c", keys: [10, 12], bounds: { v: [3, 3] } },
    { name: "d", keys: [13, 14], bounds: { v: [4, 4] } },
    { name: "e", keys: [15, 16], file: { _DELETE_ROW_COUNT: 1 } },
    { name: "f", keys: [17, 18], file: { _DELETE_ROW_COUNT: null } },
    { name: "postponed", keys: [0, 99], bucket: -2 },
  ] as Parameters<ReturnType<typeof madeUpTable>["commit"]>[0];

  it("merges files that overlap or may retract, and skips a group only whole", async () => {
    const { commit, splits } = await setUp(keyed());
    await commit(files);
    expect(await splits()).toBe("(a+b+c) d (e) (f)");
    expect(await splits(compare("v", "=", 1))).toBe("(a+b+c) (e) (f)");
    expect(await splits(compare("v", "=", 4))).toBe("d (e) (f)");
    expect(await splits(compare("k", "=", 11))).toBe("c");
  });

  it("skips no group whose records are combined", async () => {
    const options = {
      "merge-engine": "aggregation",
      "fields.v.aggregate-function": "sum",
      "fields.v.ignore-retract": "true",
    };
    const { commit, plan } = await setUp(keyed(options));
    await commit(files);
    const result = await plan(compare("v", "=", 6));
    expect(outline(result)).toBe("(a+b+c) (e) (f)");
    expect([...(result.merge?.aggregates ?? [])]).toMatchObject([
      [1, { function: "sum", ignoresRetractions: true }],
      [2, { function: "last_non_null_value" }],
    ]);
  });

  it("shows level 0 under deletion vectors only if it is merged on read", async () => {
    for (const [onRead, expected] of Object.entries({ false: "old", true: "(old+a)" })) {
      const options = { "deletion-vectors.enabled": "true", "deletion-vectors.merge-on-read": onRead };
      const { commit, splits } = await setUp(keyed(options));
      await commit([{ name: "old", keys: [-1, 5], file: { _LEVEL: 5 } }, files[0]]);
      expect(await splits()).toBe(expected);
    }
  });
});

describe("what cannot be read", () => {
  it.each([
    ["scan.primary-branch", "b"],
    ["scan.snapshot-id", "1"],
    ["chain-table.enabled", "TRUE"],
    ["sequence.snapshot-ordering", "true"],
    ["pk-clustering-override", "true"],
    ["postpone.merge-on-read", "true"],
    ["query-auth.enabled", "true"],
    ["type", "format-table"],
    ["merge-engine", "newest"],
  ])("is refused by name: %s", async (key, value) => {
    const { commit, plan } = await setUp(keyed({ [key]: value }));
    await commit([{ name: "a", keys: [1, 1] }]);
    await expect(plan()).rejects.toMatchObject({ code: "UNSUPPORTED", reason: expect.stringContaining(key) });
  });

  it("is marked on a column, so that the others stay readable", async () => {
    const map = { type: "MAP<STRING, INT>", key: "STRING", value: "INT" };
    const columns = { a: { type: "ARRAY NOT NULL", element: "BLOB" }, m: map, n: map };
    const { plan } = await setUp({ options: { "fields.m.map.storage-layout": "shared-shredding" } }, columns);
    const reasons = (await plan()).fields.map((field) => field.declared.unsupported);
    expect(reasons).toEqual(["The type BLOB", expect.stringContaining("storage-layout"), undefined]);
  });

  it.each([
    [{ name: "a.orc" }, /data file in orc format/],
    [{ name: "a", file: { _WRITE_COLS: ["k"] } }, /only some columns/],
    [{ name: "../../other.parquet" }, /_FILE_NAME is missing or invalid/],
    [{ name: "a", file: { _EXTERNAL_PATH: "FILE:/data/a.parquet" } }, /may not read/],
    [{ name: "a", file: { _EXTERNAL_PATH: "http://127.0.0.1/a.parquet" } }, /may not read/],
    [{ name: "a", file: { _SCHEMA_ID: 7 } }, /does not exist.*schema-7/],
  ])("includes the file %o", async (file, reason) => {
    const { commit, plan } = await setUp();
    await commit([file]);
    await expect(plan()).rejects.toThrow(reason);
  });

  it("does not include an external path on an object store", async () => {
    const { commit, plan } = await setUp();
    await commit([{ name: "a", file: { _EXTERNAL_PATH: "s3://cold/a%3A.parquet" } }]);
    expect(planFiles(await plan())[0].file.name).toBe("s3://cold/a%3A.parquet");
  });

  it("includes missing and damaged metadata, which never gives fewer files", async () => {
    type Damage = (table: Awaited<ReturnType<typeof setUp>>, manifest: string) => unknown;
    const cases: [string, Damage][] = [
      ["FILE_NOT_FOUND", (table, manifest) => table.remove(manifest)],
      ["FILE_CHANGED", (table, manifest) => table.write(manifest, "Obj\x01")],
      ["FILE_NOT_FOUND", (table) => table.write("snapshot/LATEST", "2")],
      ["BAD_TABLE", (table) => table.write("snapshot/snapshot-1", '{"id":1,"schemaId":')],
      ["BAD_TABLE", (table) => table.write("snapshot/snapshot-1", '{"id":1,"schemaId":0}')],
      ["BAD_TABLE", (table) => table.write("schema/schema-0", "")],
    ];
    for (const [code, damage] of cases) {
      const table = await setUp();
      await damage(table, await table.commit([{ name: "a" }]));
      await expect(table.plan()).rejects.toMatchObject({ code, file: expect.stringContaining("demo.db/t/") });
    }
  });
});
