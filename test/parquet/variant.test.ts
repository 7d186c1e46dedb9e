import { readFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { expect, it } from "vitest";
import type { Flat } from "../../src/core/vector.js";
import { describeLayout, sharedSource, uncompressedBytes } from "../../src/formats/parquet/index.js";
import { dataPath, describeWithData } from "../support/data.js";
import { createRuntime } from "../support/runtime.js";
import { flatOfVariantBytes, VARIANT_NULL, variantBytesAt } from "../support/vectors.js";
import { follow, parquetFilesIn, pathsIn, request, sample, TestFile } from "./files.js";

/** Path reads must agree with following the path through whole rows. */
function expectPathsToAgree(file: TestFile, column: string, chunkRows: number, sampleEvery = 1) {
  const rows = file.column(column);
  const paths = pathsIn(rows).filter((path, i) => i % sampleEvery === 0 || (path.length < 4 && i < 150));
  const results = file.read(
    paths.map((path) => request(column, ...path)),
    chunkRows,
  );
  for (const [i, path] of paths.entries()) {
    const row = rows.findIndex((whole, at) => !isDeepStrictEqual(results[i][at], follow(whole, path)));
    if (row >= 0) expect({ path, row, value: results[i][row] }).toEqual({ path, row, value: follow(rows[row], path) });
  }
}

interface Case {
  readonly parquet_file?: string;
  readonly variant_file?: string;
  readonly variant_files?: (string | null)[];
  readonly error_message?: string;
}

describeWithData("the shredding cases", () => {
  const folder = "parquet-testing/shredded_variant";
  const cases: Case[] = JSON.parse(readFileSync(dataPath(folder, "cases.json"), "utf8"));
  const named = cases.flatMap((each) => (each.parquet_file ? [[each.parquet_file, each] as const] : []));

  function expectedBytes(name: string) {
    const bytes = readFileSync(dataPath(folder, name));
    const width = (bytes[0] >> 6) + 1;
    const textAt = 1 + width * (bytes.readUIntLE(1, width) + 2);
    const length = textAt + bytes.readUIntLE(textAt - width, width);
    return { metadata: bytes.subarray(0, length), value: bytes.subarray(length) };
  }

  it.each(named.filter(([, each]) => !each.error_message))("%s", (name, each) => {
    const file = sample(folder, name);
    const rows = (each.variant_files ?? [each.variant_file]).map((row) => (row ? expectedBytes(row) : null));
    const expected = file.values(flatOfVariantBytes(file.arena, rows));
    expect(file.column("var")).toEqual(expected);
    const [vector] = file.vectors([request("var")]);
    const isPrimitive = rows[0] && (rows[0].value[0] & 3) === 0 && rows[0].value[0] !== 0x40;
    if (isPrimitive && vector.form === "flat" && vector.type.kind === "VARIANT") {
      expect([...variantBytesAt(file.runtime, vector, 0).value]).toEqual([...rows[0].value]);
    }
    expectPathsToAgree(file, "var", 1);
  });

  it.each(named.filter(([, each]) => each.error_message))("%s is refused, and its other column is not", (name) => {
    const file = sample(folder, name);
    expect(() => file.column("var")).toThrow(/column var \(test\.parquet\)/);
    expect(file.column("id")).toHaveLength(1);
  });
});

describeWithData("Spark's and DuckDB's files", () => {
  const lines = readFileSync(dataPath("writers/orders.jsonl"), "utf8").split("\n").slice(0, -1);
  const names = parquetFilesIn("writers");
  const forced = () => sample("writers/spark-forced.zstd.parquet");

  /** JSON with sorted keys, and numbers as the nearest double. Decimals of many digits are read as text. */
  const canonical = (value: unknown) =>
    JSON.stringify(value === VARIANT_NULL ? null : value, (_, each) => {
      if (typeof each === "bigint" || (typeof each === "string" && /^-?(?=.{17})\d+\.\d+$/.test(each)))
        return Number(each);
      if (typeof each !== "object" || !each || Array.isArray(each)) return each;
      return Object.entries(each).sort(([a], [b]) => (a < b ? -1 : 1));
    });
  const expected = lines.map((line) => canonical(JSON.parse(line)));

  it.each(names.filter((name) => /plain|auto|forced/.test(name)))("%s holds the input", (name) => {
    const [ids, rows] = sample("writers", name).columns(701) as [number[], unknown[]];
    expect(ids).toEqual(Array.from({ length: name.startsWith("spark-auto.") ? 2800 : 2847 }, (_, id) => id));
    const differing = ids.filter((id) => canonical(rows[id]) !== (expected[id] ?? "null"));
    expect(differing).toEqual(name.startsWith("duckdb-auto") ? [2833] : []);
    const nulls = name.startsWith("duckdb") ? [2800, 2846] : ids.slice(2846);
    expect(ids.filter((id) => rows[id] === null)).toEqual(nulls);
  });

  it.each(names.filter((name) => name.includes("json")))("%s holds the input's text", (name) => {
    expect(sample("writers", name).column("j")).toEqual([...lines, null]);
  });

  it.each(names.filter((name) => /(plain|auto|forced)\.zstd/.test(name)))("%s gives the same by path", (name) => {
    expectPathsToAgree(sample("writers", name), "v", 1021, 40);
  });

  it.each(["spark", "duckdb"])("keeps the types that JSON lacks, from %s", (writer) => {
    const file = sample("writers", `${writer}-types.snappy.parquet`);
    const extra = {
      ns: "2024-02-29T12:34:56.123456789",
      t: "12:34:56.789",
      u: "f24f9b64-81fa-49d1-b74e-8c09a6e31c56",
    };
    expect(file.column("v")).toEqual([
      {
        d: "2024-02-29",
        tz: "1969-12-31T23:59:59.5Z",
        ntz: "2024-02-29T12:34:56.789",
        f: 1.1,
        bin: Uint8Array.of(0, 255, 16),
        dec: "-12345678901234567890.12",
        ...(writer === "duckdb" && extra),
      },
    ]);
    expectPathsToAgree(file, "v", 1);
  });

  it("reads the same past 2 GB", () => {
    const runtime = createRuntime({ memoryLimit: 3 * 2 ** 30 });
    runtime.createArena().allocateBlock(2 ** 31);
    const requests = [[], ["event"], ["qty"], ["items", 1, "sku"], ["größe"]].map((path) => request("v", ...path));
    for (const name of ["spark-forced.zstd.parquet", "duckdb-forced.snappy.parquet"]) {
      const low = sample("writers", name);
      expect(isDeepStrictEqual(new TestFile(low.bytes, runtime).read(requests), low.read(requests))).toBe(true);
    }
  });

  it("takes each path from its cheapest source", () => {
    const file = forced();
    const paths = [["event"], ["order_id"], ["qty"], ["items", 0, "n"], ["customer"]];
    const [event, id, qty, count, customer] = file.vectors(paths.map((path) => request("v", ...path)));
    expect(event).toMatchObject({ form: "coded", codeBytes: 1, dictionary: { type: { kind: "VARCHAR" }, length: 6 } });
    expect(id).toMatchObject({ form: "flat", type: { kind: "BIGINT" }, valid: 0 });
    expect(qty).toMatchObject({ form: "patched", patches: { type: { kind: "VARIANT" } } });
    expect(count).toMatchObject({ dictionary: { type: { kind: "TINYINT" } } });
    expect(customer).toMatchObject({ form: "flat", type: { kind: "VARIANT" } });
    expect(file.vectors([request("v", "event")], 0, 500, 3)[0]).toHaveProperty(
      "dictionary",
      event["dictionary" as never],
    );
  });

  it("reads neither value nor metadata beside a path that is wholly shredded", () => {
    const file = forced();
    file.vectors([request("v", "event")]);
    expect(file.reads.reduce((sum, { length }) => sum + length, 0)).toBeLessThan(1000);
  });

  it("keeps a dictionary of scalars in value coded", () => {
    const [qty] = sample("writers/spark-auto.zstd.parquet").vectors([request("v", "qty")]);
    expect(qty).toMatchObject({ form: "coded", dictionary: { type: { kind: "VARIANT" } } });
  });

  it("tells which requests share a walk, and how large they are", () => {
    const { file } = forced();
    const key = (...path: (string | number)[]) => sharedSource(file, request("v", ...path));
    expect(key("größe")).toBe(key("utm", "source"));
    expect(new Set([key("größe"), key("customer", "x"), key("items", 0, "x"), key("items", 1, "x")]).size).toBe(4);
    expect(key("event")).toBeUndefined();

    const plain = sample("writers/spark-plain.zstd.parquet");
    const whole = plain.vectors([request("v")])[0] as Flat;
    const actual = lines.reduce((sum, _, row) => sum + 16 + variantBytesAt(plain.runtime, whole, row).value.length, 0);
    // The footer does not tell whether keys repeat, so a whole value is given room for keys that never do.
    const estimate = uncompressedBytes(plain.file, 0, request("v"));
    expect(estimate / actual).toBeGreaterThan(1);
    expect(estimate / actual).toBeLessThan(3);
    expect(uncompressedBytes(plain.file, 0, request("id"))).toBe(2847 * 8);
  });

  it("describes the shredding", () => {
    const [{ column, paths }] = describeLayout(sample("writers/spark-auto.zstd.parquet").file);
    expect(column).toBe("v");
    expect(paths).toContainEqual({ path: ["status"], type: "VARCHAR", typedCount: 845, fallbackCount: 0 });
    expect(paths).toContainEqual({ path: ["qty"], type: "VARIANT", fallbackCount: 2800 - 139 });
    expect(paths).toContainEqual(expect.objectContaining({ path: ["tags", null], type: "VARIANT" }));
  });
});

describeWithData("Paimon's Variants, which have no annotation", () => {
  function readTable(table: string, columns: string[]) {
    const files = parquetFilesIn("paimon", table).map((name) => sample("paimon", table, name));
    const rows = files.flatMap((file) => {
      const values = columns.map((name) => file.column(name));
      return values[0].map((_, row) => values.map((column) => column[row]));
    });
    const text = readFileSync(dataPath("paimon", table, "expected.jsonl"), "utf8");
    const listed = text.trimEnd().split("\n");
    const plain = JSON.stringify(rows, (_, each) =>
      each === VARIANT_NULL ? null : typeof each === "bigint" ? Number(each) : each,
    );
    return { files, rows: JSON.parse(plain) as unknown[][], listed: listed.map((line) => JSON.parse(line)) };
  }

  it.each(["java_order_events", "py_order_events", "py_order_events_partitioned"])("%s", (table) => {
    const { files, rows, listed } = readTable(table, ["order_id", "amount", "payload"]);
    expect(rows).toHaveLength(listed.length);
    for (const row of listed) expect(rows).toContainEqual([row.order_id, row.amount, JSON.parse(row.payload)]);
    for (const file of files) expectPathsToAgree(file, "payload", 2);
  });

  it("finds them inside structs, lists and maps", () => {
    const { files, rows, listed } = readTable("java_variant_inferred", ["id", "v", "r", "a", "m"]);
    const parse = (text: string) => JSON.parse(text);
    expect(rows).toHaveLength(48);
    for (const { id, v, r, a, m } of listed) {
      const pairs = m?.map(([key, value]: string[]) => [key, parse(value)]);
      const expected = [id, parse(v), r && { ...r, inner: parse(r.inner) }, a?.map(parse) ?? null, pairs ?? null];
      expect(rows.find((row) => row[0] === id)).toEqual(expected);
    }
    for (const file of files) {
      expectPathsToAgree(file, "v", 5);
      expect(file.column("r", "inner", "k")).toEqual(file.column("r").map((row) => follow(row, ["inner", "k"])));
      expect(describeLayout(file.file).map(({ within }) => within.length)).toEqual([0, 1, 1, 2]);
    }
  });
});
