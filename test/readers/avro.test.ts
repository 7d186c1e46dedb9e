import { readFileSync } from "node:fs";
import { constants, deflateRawSync, gzipSync } from "node:zlib";
import avro from "avsc";
import { expect, test } from "vitest";
import { dataPath, describeWithData } from "../support/data.js";
import { failure, openForTest, tuples } from "../support/database.js";
import { Random } from "../support/random.js";
import { temporaryDirectory } from "../support/temporary.js";
import { avroBlock, avroFile, avroHeader, avroLong, EVENT, events, recordOf } from "./avro-files.js";
import { read, TINY_PIECES } from "./support.js";

test.each(["null", "deflate"])("reads records in pieces, with the codec %s", async (codec) => {
  const db = await openForTest(TINY_PIECES);
  const { rows, types } = await read("e.AVRO", avroFile(EVENT, events(200), codec), {}, db);
  expect(rows).toEqual(events(200));
  expect(types.join()).toBe(
    "BIGINT,VARCHAR,VARCHAR,ARRAY<INT>,MAP<VARCHAR,DOUBLE>,STRUCT<url VARCHAR, seen BOOLEAN>,VARIANT",
  );
  const paths = await db.query("SELECT page.url, `any`.k FROM 'e.AVRO' WHERE id = 3000009");
  expect(paths.rows).toEqual([{ url: "/3", k: 3 }]);
});

test("loads a gzipped stream that has no name", async () => {
  const db = await openForTest(TINY_PIECES);
  await db.load("t", new Blob([gzipSync(avroFile(EVENT, events(50)))]).stream());
  expect((await db.query("SELECT * FROM t ORDER BY id")).rows).toEqual(events(50));
});

test("reads logical types alike at the top and within a record", async () => {
  const logical = (type: string, logicalType: string, more = {}) => ({ type, logicalType, ...more });
  const fields = (suffix: string) => ({
    day: logical("int", "date"),
    time: logical("int", "time-millis"),
    at: logical("long", "timestamp-millis"),
    local: logical("long", "local-timestamp-micros"),
    nanos: logical("long", "timestamp-nanos"),
    price: logical("bytes", "decimal", { precision: 6, scale: 2 }),
    wide: logical("fixed", "decimal", { name: `Wide${suffix}`, size: 16, precision: 30, scale: 1 }),
    uuid: logical("fixed", "uuid", { name: `Id${suffix}`, size: 16 }),
    unknown: logical("long", "other"),
  });
  const [price, wide, uuid] = [Buffer.from([0xff, 0x38]), Buffer.alloc(16, 0xff), Buffer.alloc(16, 0xab)];
  const value = { day: 1, time: 1500, at: 1, local: 1, nanos: 1, price, wide, uuid, unknown: 7 };
  const schema = recordOf({ ...fields("A"), inner: recordOf(fields("B"), "Inner") });
  const db = await openForTest({ timeZone: "+02:00" });
  const { rows } = await read("t.avro", avroFile(schema, [{ ...value, inner: value }]), {}, db);
  const expected = {
    day: "1970-01-02",
    time: "00:00:01.5",
    at: "1970-01-01T02:00:00.001",
    local: "1970-01-01T00:00:00.000001",
    nanos: "1970-01-01T02:00:00.000000001",
    price: "-2.00",
    wide: "-0.1",
    uuid: "abababab-abab-abab-abab-abababababab",
    unknown: 7,
  };
  expect(rows).toEqual([{ ...expected, inner: expected }]);
});

test("reads a record that holds itself, 512 deep, and a schema that is no record", async () => {
  let list: unknown = null;
  for (let n = 0; n < 512; n++) list = { n, next: list };
  expect((await read("l.avro", avroFile(recordOf({ n: "int", next: ["null", "Row"] }), [list]))).rows).toEqual([list]);
  expect((await read("s.avro", avroFile("string", ["a"]))).rows).toEqual([{ value: "a" }]);
});

test.each([
  { level: 0 },
  { level: 1 },
  { level: 9 },
  { strategy: constants.Z_FIXED },
  { strategy: constants.Z_HUFFMAN_ONLY },
])("inflates what zlib deflates with %o", async (options) => {
  const random = new Random(1);
  // Rare bytes get long codes, and the copies have every length and distance.
  const bytes = Buffer.from(
    Array.from({ length: 200_000 }, () => random.below(1 + random.below(1 + random.below(1 + random.below(256))))),
  );
  for (let at = 40_000; at < 199_000; at += 500)
    bytes
      .copyWithin(at, at - 1 - random.below(1 << random.below(16)), at)
      .fill(7, at + 400 - random.below(300), at + 400);
  const block = deflateRawSync(Buffer.concat([avroLong(bytes.length), bytes]), options);
  const { rows } = await read("z.avro", Buffer.concat([avroHeader("bytes", "deflate"), avroBlock(1, block)]));
  expect(bytes.equals(rows[0].value as Uint8Array)).toBe(true);
});

const withBlock = (schema: unknown, block: Buffer, codec?: string) => Buffer.concat([avroHeader(schema, codec), block]);

test.each<[string, Buffer, object]>([
  ["a file cut short", avroFile("int", [1, 2, 3, 4]).subarray(0, -5), { code: "BAD_AVRO", row: 4 }],
  ["a bad branch", withBlock(["null", "int"], avroBlock(2, Buffer.from([0, 4]))), { code: "BAD_AVRO", row: 2 }],
  ["bad text", withBlock("string", avroBlock(1, Buffer.from([2, 0xff]))), { code: "BAD_AVRO", row: 1 }],
  ["endless nulls", withBlock({ type: "array", items: "null" }, avroBlock(1, avroLong(2 ** 40))), { code: "BAD_AVRO" }],
  ["endless rows", withBlock("null", avroBlock(2 ** 30, Buffer.alloc(0))), { code: "BAD_AVRO" }],
  ["endless nesting", withBlock(recordOf({ a: "Row" }), avroBlock(1, Buffer.alloc(0))), { code: "BAD_AVRO" }],
  ["a huge block", withBlock("int", avroBlock(1, Buffer.alloc(3 << 20), 2 ** 40)), { code: "MEMORY_LIMIT" }],
  [
    "a huge expansion",
    withBlock("int", avroBlock(1, Buffer.from("ffffffff0f00000000", "hex")), "snappy"),
    { code: "MEMORY_LIMIT" },
  ],
  ["another codec", avroHeader("int", "xz"), { code: "UNSUPPORTED" }],
])("refuses %s", async (_, file, error) => {
  await expect(read("bad.avro", file)).rejects.toMatchObject({ ...error, file: "bad.avro" });
});

describeWithData("Pinot's Avro files", () => {
  test("give the rows that avsc reads", async () => {
    const path = dataPath("pinot/airlineStats/batch/rawdata/airlineStats_data_2014-01-01.avro");
    const expected: unknown[] = [];
    for await (const record of avro.createFileDecoder(path)) expected.push({ ...record });
    expect((await read("a.avro", readFileSync(path))).rows).toEqual(expected);
  });
});

test("skips the records with a value that their type does not allow, whichever columns are read", async () => {
  const db = await openForTest(TINY_PIECES);
  const schema = recordOf({ id: "long", name: "string", tags: { type: "array", items: "string" } });
  const values = Array.from({ length: 40 }, (_, id) => ({
    id,
    name: id === 4 ? "~" : "n",
    tags: id === 29 ? ["~"] : [],
  }));
  const file = avroFile(schema, values).map((byte) => (byte === 0x7e ? 0xff : byte));
  const { rows, warnings } = await read("t.avro", file, { bad_records: "skip" }, db);
  expect(rows).toEqual(values.filter(({ id }) => id !== 4 && id !== 29));
  expect(warnings).toEqual([expect.stringMatching(/^Skipped 2 bad records.*t.avro, row \d/)]);
  expect(await tuples(db, `SELECT count(*) FROM files("path" = 't.avro', "bad_records" = 'skip')`)).toEqual([[38]]);

  await db.query("CREATE TABLE t (id INT, odd INT NOT NULL AS nullif(id, 5))");
  await expect(db.load("t", file)).rejects.toMatchObject(failure("BAD_AVRO"));
  const { rowCount, rejected } = await db.load("t", file, { badRecords: "skip" });
  expect([rowCount, rejected.map(({ row }) => row)]).toEqual([37, [5, 6, 30]]);

  const damaged = Buffer.concat([avroHeader(schema), avroBlock(2, Uint8Array.of(0, 0x7e, 1, 2))]);
  await expect(db.load("t", damaged, { badRecords: "skip" })).rejects.toMatchObject(failure("BAD_AVRO"));
});

test("matches nested fields by name, across files whose schema has changed", async () => {
  const db = await openForTest();
  const schemaOf = (page: Record<string, unknown>, items: string) =>
    recordOf({ visit: recordOf({ page: recordOf(page, "Page"), ms: { type: "array", items } }, "Visit") });
  const [old, young] = [
    { page: { url: "/a", title: "A" }, ms: [1] },
    { page: { lang: "de", url: "/b" }, ms: [2.5] },
  ];
  const root = temporaryDirectory({
    "1.avro": avroFile(schemaOf({ url: "string", title: "string" }, "int"), [{ visit: old }]),
    "2.avro": avroFile(schemaOf({ lang: "string", url: "string" }, "double"), [{ visit: young }]),
  });
  await db.query(`COPY '${root}/1.avro' TO '${root}/1.parquet'; COPY '${root}/2.avro' TO '${root}/2.parquet'`);
  await db.load("t", `${root}/*.avro`);
  const expected = [old, young].map(({ page, ms }) => ({ page: { title: null, lang: null, ...page }, ms }));
  for (const from of ["t", `'${root}/*.avro'`, `'${root}/*.parquet'`]) {
    expect((await tuples(db, `SELECT visit FROM ${from}`)).flat()).toEqual(expected);
    expect((await db.query(`SELECT visit.page, visit.ms FROM ${from}`)).rows).toEqual(expected);
  }
});
