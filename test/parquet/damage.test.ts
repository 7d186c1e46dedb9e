import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { VarietalError } from "../../src/core/errors.js";
import { Physical } from "../../src/formats/parquet/elements.js";
import { footerLength, ParquetReader, parseFooter } from "../../src/formats/parquet/index.js";
import { mutants } from "../fuzz/mutate.js";
import { dataPath, describeWithData } from "../support/data.js";
import { createRuntime } from "../support/runtime.js";
import {
  byteArrays,
  codedPage,
  craft,
  craftBytes,
  craftColumn,
  dataPage,
  dictionaryPage,
  type Fields,
  group,
  int32s,
  int64s,
  leaf,
  OPTIONAL,
  type Page,
  REPEATED,
  REQUIRED,
  rawPage,
} from "./craft.js";
import { request, sample, TestFile } from "./files.js";

const int = (repetition: number, extra?: Fields) => leaf("x", repetition, Physical.Int32, extra);
const bytes = (extra: Fields) => leaf("x", REQUIRED, Physical.ByteArray, extra);
const one = dataPage(1, int32s(1));
const listPage = (...repetitions: number[]) =>
  dataPage(repetitions.length, int32s(...repetitions), { repetitions, definitions: repetitions.map(() => 1) });

describe("a damaged column", () => {
  it.each<[RegExp, Fields[], number, Page[], Fields?]>([
    [/fewer values than it declares/, int(REQUIRED), 2, [dataPage(2, int32s(1))]],
    [/fewer values than it declares/, int(OPTIONAL), 3, [dataPage(3, int32s(1, 2, 3), { definitions: [1] })]],
    [/fewer values than it declares/, bytes({}), 1, [dataPage(1, int32s(-1))]],
    [/level is greater/, int(OPTIONAL), 1, [dataPage(1, int32s(1), { definitions: [2] })]],
    [/dictionary lacks/, int(REQUIRED), 1, [dictionaryPage(1, int32s(1)), codedPage([1])]],
    [/has no dictionary/, int(REQUIRED), 1, [codedPage([0])]],
    [/malformed/, int(REQUIRED), 1, [dictionaryPage(-1, []), codedPage([0])]],
    [/row group of 2 rows/, int(REQUIRED), 2, [one]],
    [/ends before its last value/, int(REQUIRED), 2, [one], { 5: 2n }],
    [/runs past the end/, int(REQUIRED), 1, [one], { 7: BigInt(one.bytes.length - 1) }],
    [/outside the file/, int(REQUIRED), 1, [one], { 9: 1000n }],
    [/middle of a row/, int(REPEATED), 1, [listPage(1, 0)]],
    [/another number of rows/, int(REPEATED), 2, [listPage(0, 1, 1)]],
    [/another number of rows/, int(REPEATED), 1, [listPage(0, 1), listPage(0)]],
    [/not valid UTF-8/, bytes({ 6: 0 }), 2, [dataPage(2, byteArrays([0xc3], [0xa9]))]],
    [/outside the range/, int(REQUIRED, { 6: 15 }), 1, [dataPage(1, int32s(128))]],
    [/outside the range/, int(REQUIRED, { 6: 5, 8: 2 }), 1, [dataPage(1, int32s(-100))]],
    [/outside the range/, bytes({ 6: 5, 8: 38 }), 1, [dataPage(1, byteArrays([0x80, ...Array(15).fill(0)]))]],
    [/outside the range/, leaf("x", REQUIRED, Physical.Int64, { 6: 9 }), 1, [dataPage(1, int64s(2n ** 62n))]],
    [/LZO/, int(REQUIRED), 1, [one], { 4: 3 }],
    [
      /more memory/,
      int(REQUIRED),
      1,
      [rawPage(1, { 1: 0, 2: 2 ** 31 - 1, 5: { 1: 1, 2: 0, 3: 3, 4: 3 } }, [0])],
      { 4: 6 },
    ],
  ])("fails with %s, naming file and column", (reason, column, rowCount, pages, meta) => {
    const read = () => craft([column], rowCount, [{ pages, meta }]).column("x");
    expect(read).toThrow(reason);
    expect(read).toThrow(/in column x \(test\.parquet\)/);
  });

  it("fails when sibling leaves disagree on a list's length", () => {
    const column = group("g", REPEATED, [int(REQUIRED), leaf("y", REQUIRED, Physical.Int32)]);
    for (const order of [
      [listPage(0, 1, 0), listPage(0, 0, 1)],
      [listPage(0, 0), listPage(0, 0, 1)],
      [listPage(0, 0, 1), listPage(0, 0)],
    ]) {
      const chunks = order.map((page) => ({ pages: [page] }));
      expect(() => craft([column], 2, chunks).column("g")).toThrow(/contradict each other/);
    }
  });

  it("lets a failure of the byte source through untouched", () => {
    const { file, arena, size } = craftColumn(int(REQUIRED), [one]);
    for (const failure of [{ missing: true }, new VarietalError("FILE_CHANGED", "It changed")]) {
      const readInto = () => {
        throw failure;
      };
      const reader = new ParquetReader(arena, file, { name: "remote", size, readInto });
      expect(() => reader.read(arena, 0, 0, 1, [request("x")])).toThrow(expect.toSatisfy((error) => error === failure));
    }
  });
});

describe("a footer", () => {
  const withFooter = (footer: Fields) => craftBytes([int(REQUIRED)], 1, [{ pages: [one] }], footer);
  const parse = (file: Uint8Array) => () => parseFooter(file, "a.parquet", file.length);

  it("needs only its own bytes", () => {
    const file = withFooter({});
    const length = footerLength(file.subarray(-8), "a.parquet", file.length);
    expect(parseFooter(file.subarray(-length), "a.parquet", file.length).rowGroups).toEqual([{ rowCount: 1 }]);
  });

  it("is refused when the file is cut anywhere", () => {
    const file = withFooter({});
    for (let length = 0; length < file.length; length++) {
      expect(parse(file.subarray(0, length))).toThrow(
        expect.objectContaining({ code: "BAD_PARQUET", file: "a.parquet" }),
      );
    }
  });

  it("is refused when its row counts disagree", () => {
    expect(parse(withFooter({ 3: 2n }))).toThrow(/declares 2 rows/);
  });

  it("is refused when encrypted, wholly or by column", () => {
    expect(parse(withFooter({}).with(-1, 0x45))).toThrow(/Encrypted.*a\.parquet/);
    expect(parse(withFooter({ 8: { 1: {} } }))).toThrow(/Encrypted.*a\.parquet/);
  });
});

describeWithData("sample files that are damaged", () => {
  const runtime = createRuntime({ memoryLimit: 32 << 20 });

  it.each(["datapage_v1-snappy-compressed-checksum", "rle-dict-snappy-checksum"])("%s fails its checksum", (name) => {
    const file = sample("parquet-testing/data", `${name}.parquet`);
    file.bytes[name.startsWith("rle") ? 30 : 100] ^= 1;
    expect(() => file.columns()).toThrow(/does not match its checksum/);
  });

  it.each([
    "parquet-testing/data/alltypes_dictionary.parquet",
    "parquet-testing/data/nullable.impala.parquet",
    "parquet-testing/data/datapage_v2.snappy.parquet",
    "parquet-testing/data/delta_encoding_optional_column.parquet",
    "parquet-testing/data/int32_with_null_pages.parquet",
    "parquet-testing/data/non_hadoop_lz4_compressed.parquet",
    "parquet-testing/shredded_variant/case-083.parquet",
    "parquet-testing/shredded_variant/case-126.parquet",
    "writers/duckdb-types.snappy.parquet",
  ])("%s gives all its rows or a VarietalError, and leaks nothing", (name) => {
    const original = readFileSync(dataPath(name));
    const rowCount = new TestFile(original).columns()[0].length;
    const before = runtime.kernels.heapUsedBytes();
    let failures = 0;
    for (const changed of mutants(original, 250)) {
      let file: TestFile | undefined;
      try {
        file = new TestFile(changed, runtime);
        for (const values of file.columns(1 + (rowCount >> 1))) expect(values.length).toBe(rowCount);
      } catch (error) {
        if (!(error instanceof VarietalError) || error.code === "INTERNAL" || !error.file) throw error;
        failures++;
      }
      file?.arena.free();
    }
    expect(failures).toBeGreaterThan(10);
    expect(runtime.kernels.heapUsedBytes()).toBe(before);
  });
});
