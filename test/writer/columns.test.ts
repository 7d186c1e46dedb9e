import { crc32 } from "node:zlib";
import { readColumnIndex, readOffsetIndex } from "hyparquet";
import { deserializeTCompactProtocol } from "hyparquet/src/thrift.js";
import { describe, expect, it } from "vitest";
import * as types from "../../src/core/types.js";
import { type Column, chunksOf, type Options, readElsewhere, repeated, write } from "./support.js";

const { BIGINT, BOOLEAN, DOUBLE, VARBINARY, VARCHAR } = types;
const readerAt = (bytes: Uint8Array, offset: bigint | undefined) => ({
  view: new DataView(bytes.buffer),
  offset: Number(offset),
});

async function writeOne(type: types.SqlType, values: readonly unknown[], options?: Options) {
  const written = await write([{ name: "c", type, values }], options);
  expect(written.file.column("c")).toEqual(written.expected[0]);
  const [chunk] = chunksOf(written.metadata).values();
  return { ...written, chunk, statistics: chunk.meta_data?.statistics };
}

describe("columns", () => {
  const SAMPLES: [types.SqlType, unknown[]][] = [
    [types.NULL, []],
    [BOOLEAN, [true, false, true]],
    [types.TINYINT, [-128n, 127n]],
    [types.SMALLINT, [-32768n, 32767n]],
    [types.INT, [-(2n ** 31n), 2n ** 31n - 1n]],
    [BIGINT, [-(2n ** 63n), 2n ** 63n - 1n]],
    [types.FLOAT, [1.5, -0, Number.NaN]],
    [DOUBLE, [0.1, -0, 0, Number.NEGATIVE_INFINITY]],
    [types.decimal(9, 2), ["-9999999.99", "0.01"]],
    [types.decimal(18, 3), ["-999999999999999.999", "1.000"]],
    [types.decimal(38, 1), [`-${"9".repeat(37)}.9`, "2.5"]],
    [types.DATE, [-719528n, 20000n]],
    [types.TIME, [0n, 86_399_999_999_999n]],
    [types.DATETIME, [-1n, 1767225600136811n]],
    [types.DATETIME_NANOS, [-1n, 1767225600136811123n]],
    [VARCHAR, ["", "né", "x".repeat(500)]],
    [VARBINARY, [new Uint8Array(), Uint8Array.of(255, 0)]],
  ];

  it.each([1, 5, 700])("of every scalar type come back with their type, in %i rows", async (rowCount) => {
    const columns = SAMPLES.map(([type, samples], index): Column => {
      const values = repeated(rowCount, (row) => samples[row % (samples.length + 1)] ?? null);
      return { name: `c${index}`, type, values };
    });
    const { file, expected } = await write(columns, { batchRows: 90, limits: { rowGroupRows: 300, pageRows: 64 } });
    expect(file.columns()).toEqual(expected);
    expect(file.file.columns.map(({ type }) => type)).toEqual(SAMPLES.map(([type]) => type));
  });

  it("make a file with no rows", async () => {
    const { metadata, bytes } = await write([{ name: "v", type: types.VARIANT, values: [] }]);
    expect(metadata).toMatchObject({ num_rows: 0n, row_groups: [], created_by: expect.stringMatching(/^varietal /) });
    expect(await readElsewhere(bytes)).toEqual([]);
  });

  it("are read alike by another reader, over runs of every length", async () => {
    const runs = repeated(80, (run) => repeated(run, () => run)).flat();
    const columns = [
      { name: "n", type: BIGINT, values: runs.map((run) => (run % 3 ? BigInt(run) : null)) },
      { name: "rising", type: BIGINT, values: runs.map((run, row) => (run % 7 ? BigInt(row * row - run) : null)) },
      { name: "b", type: BOOLEAN, values: runs.map((run) => (run % 5 ? run % 2 === 0 : null)) },
      { name: "s", type: VARCHAR, values: runs.map((run, row) => (run % 2 ? `text ${row}` : null)) },
    ];
    const { bytes, file, expected } = await write(columns, { limits: { pageRows: 999 } });
    const rows = await readElsewhere(bytes);
    for (const { name, values } of columns) expect(rows.map((row) => row[name])).toEqual(values);
    expect(file.columns()).toEqual(expected);
  });

  it("have a dictionary only where values repeat", async () => {
    const offsetFor = async (distinct: number) => {
      const values = repeated(10_000, (row) => `value ${row % distinct}`);
      return (await writeOne(VARCHAR, values)).chunk.meta_data?.dictionary_page_offset;
    };
    expect([await offsetFor(3000), await offsetFor(10_000)]).toEqual([4n, undefined]);
  });

  it.each([
    [types.LARGEINT, 10n ** 38n],
    [types.DATETIME_NANOS, 2n ** 63n],
  ])("refuse a value that Parquet cannot hold", async (type, value) => {
    await expect(writeOne(type, [value])).rejects.toMatchObject({ code: "OVERFLOW", hint: /column c/ });
  });

  it("of nested types keep NULLs and empty lists at every level", async () => {
    const array = (element: types.SqlType) => ({ kind: "ARRAY", element }) as const;
    const map = { kind: "MAP", key: VARCHAR, value: array(DOUBLE) } as const;
    const fields = [
      { name: "z", type: array(types.VARIANT) },
      { name: "m", type: map },
    ];
    const grids = [[[1, null], [], null, [2]], [], null, [[]], [null]];
    const structs = [
      {
        z: [{ a: 1 }, null, "x"],
        m: [
          ["k", [1.5]],
          ["l", null],
          ["m", []],
        ],
      },
      { z: null, m: [] },
      null,
      { z: [], m: null },
    ];
    const columns: Column[] = [
      { name: "grid", type: array(array(BIGINT)), values: repeated(99, (row) => grids[row % 5]) },
      { name: "s", type: { kind: "STRUCT", fields }, values: repeated(99, (row) => structs[row % 4]) },
    ];
    const { file, expected } = await write(columns, { batchRows: 13, limits: { rowGroupRows: 40, pageRows: 7 } });
    expect(file.columns()).toEqual(expected);
    expect(file.file.columns.map(({ type }) => type)).toEqual(columns.map(({ type }) => type));
    await expect(writeOne(map, [[[null, [1.5]]]])).rejects.toThrow("NULL key");
    await expect(writeOne({ ...map, key: map }, [])).rejects.toThrow("its keys are not scalars");
  });

  it("refuse names that differ only in case", async () => {
    const twins = ["a", "A"].map((name) => ({ name, type: BIGINT, values: [] }));
    await expect(write(twins)).rejects.toMatchObject({ code: "AMBIGUOUS_NAME" });
  });
});

describe("statistics", () => {
  it.each([
    [BIGINT, [3n, null, -7n], -7n, 3n],
    [types.INT, [3n, null, -7n], -7, 3],
    [types.FLOAT, [-1.5, null, -2.5], -2.5, -1.5],
    [types.decimal(20, 0), ["-1", null, "-2", "300"], -2, 300],
    [DOUBLE, [0, null], -0, 0],
    [DOUBLE, [-0, null], -0, 0],
    [DOUBLE, [1, Number.NaN, null], undefined, undefined],
    [BOOLEAN, [true, null], true, true],
    [VARCHAR, ["same-prefix-é", null, "same-prefix-z", "same-prefix-"], "same-prefix-", "same-prefix-é"],
    [VARCHAR, [null], undefined, undefined],
  ])("bound the values of %j", async (type, values, least, greatest) => {
    const { statistics } = await writeOne(type, values);
    expect([statistics?.null_count, statistics?.min_value, statistics?.max_value]).toEqual([1n, least, greatest]);
  });

  it.each([
    ["a".repeat(70), "a".repeat(64), `${"a".repeat(63)}b`],
    [`${"a".repeat(63)}éé`, "a".repeat(63), `${"a".repeat(62)}b`],
    [`${"a".repeat(61)}\ud7ffz`, `${"a".repeat(61)}\ud7ff`, `${"a".repeat(61)}\ue000`],
    [`abcd${"\u{10ffff}".repeat(20)}`, `abcd${"\u{10ffff}".repeat(15)}`, "abce"],
    ["\u{10ffff}".repeat(20), undefined, undefined],
  ])("cut long text at a character, and round its upper bound up", async (text, least, greatest) => {
    const { statistics } = await writeOne(VARCHAR, [text]);
    expect([statistics?.min_value, statistics?.max_value]).toEqual([least, greatest]);
    if (least) expect(statistics).toMatchObject({ is_min_value_exact: false, is_max_value_exact: false });
  });

  it.each([
    [DOUBLE, (row: number) => ((row * 7919) % 3001) - 1500.5, -1500.5, 1499.5],
    [BIGINT, (row: number) => BigInt(((row * 7919) % 3001) - 1500), -1500n, 1500n],
    [DOUBLE, (row: number) => (row === 2000 ? Number.NaN : row), undefined, undefined],
    [VARCHAR, (row: number) => `text ${1000 + ((row * 7919) % 3001)}`, "text 1000", "text 4000"],
  ])("bound a chunk of %j that is encoded in pieces", async (type, make, least, greatest) => {
    const values = [...repeated(3001, make), ...repeated(900, () => null)];
    const { bytes, chunk, statistics } = await writeOne(type, values, { limits: { pageBytes: 1000 } });
    expect([statistics?.null_count, statistics?.min_value, statistics?.max_value]).toEqual([900n, least, greatest]);
    expect((await readElsewhere(bytes)).map(({ c }) => c)).toEqual(values);
    const pages = readOffsetIndex(readerAt(bytes, chunk.offset_index_offset)).page_locations;
    let rowCount = 0;
    for (const { offset, first_row_index } of pages) {
      expect(Number(first_row_index)).toBe(rowCount);
      rowCount += deserializeTCompactProtocol(readerAt(bytes, offset)).field_5.field_1;
    }
    expect(rowCount).toBe(values.length);
  });

  it.each([1, 10])("index each page, which has a checksum", async (run) => {
    const values = repeated(50, (row) => (row >= 20 && row <= 40 ? null : BigInt(100 - Math.floor(row / run))));
    const { bytes, chunk, metadata } = await writeOne(BIGINT, values, { limits: { pageRows: 20 } });
    expect(readColumnIndex(readerAt(bytes, chunk.column_index_offset), metadata.schema[1])).toMatchObject({
      null_pages: [false, true, false],
      null_counts: [0n, 20n, 1n],
      min_values: [values[19], expect.anything(), values[49]],
      max_values: [values[0], expect.anything(), values[41]],
    });
    const pages = readOffsetIndex(readerAt(bytes, chunk.offset_index_offset)).page_locations;
    expect(pages.map((page) => page.first_row_index)).toEqual([0n, 20n, 40n]);
    for (const { offset, compressed_page_size } of pages) {
      const reader = readerAt(bytes, offset);
      const header = deserializeTCompactProtocol(reader);
      expect(header.field_4 >>> 0).toBe(crc32(bytes.subarray(reader.offset, Number(offset) + compressed_page_size)));
    }
  });
});
