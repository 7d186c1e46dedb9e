import fc from "fast-check";
import { afterEach, describe, expect, it } from "vitest";
import type { Path } from "../../src/core/path.js";
import { VARBINARY } from "../../src/core/types.js";
import { flat } from "../../src/core/vector.js";
import { extractJsonPaths } from "../../src/formats/json/index.js";
import { createRuntime } from "../support/runtime.js";
import { flatOf, typed, VARIANT_NULL, valuesOf, variantBytesAt } from "../support/vectors.js";
import { anyPath, asRow, documents, readRanges, rounded, valueAt } from "./support.js";

const runtime = createRuntime();
const arena = runtime.createArena();
afterEach(() => arena.reset());

const vectorsOf = (rows: unknown[], paths: Path[]) => extractJsonPaths(arena, flatOf(arena, VARBINARY, rows), paths);
const extract = (rows: unknown[], ...paths: Path[]) => vectorsOf(rows, paths).map((v) => valuesOf(runtime, v));
const parse = (text: string | Uint8Array) => extract([text], [])[0][0];

/** Whether the value is accepted when it is converted, when it is searched and when it is only validated. */
function verdicts(value: string | Uint8Array) {
  const row = Buffer.concat([Buffer.from('{"v":'), Buffer.from(value), Buffer.from(',"ok":1}')]);
  const pathSets: Path[][] = [
    [["v"]],
    [
      ["v", "a", "b"],
      ["v", 0, 0],
    ],
    [],
  ];
  return pathSets.map((paths) => extract([row], ["ok"], ...paths)[0][0] === 1);
}

describe("paths", () => {
  it("tells a missing value from a null, and keys from indexes", () => {
    const rows = ['{"0":null}', "[7]", "{}", "3", null, ""];
    expect(extract(rows, ["0"], [0])).toEqual([
      [VARIANT_NULL, null, null, null, null, null],
      [null, 7, null, null, null, null],
    ]);
  });

  it("takes paths that repeat or are prefixes of each other", () => {
    const columns = extract(['{"a":{"b":[1,2]}}'], ["a", "b", 1], [], ["a"], ["a", "b", 1]);
    expect(columns.flat()).toEqual([2, { a: { b: [1, 2] } }, { b: [1, 2] }, 2]);
  });

  it("lets the last duplicate win, even if it lacks the path", () => {
    const rows = ['{"a":{"b":1},"a":{"c":2}}', '{"a":{"b":1},"a":5}', '{"a":5,"\\u0061":{"b":[1],"b":2}}'];
    expect(extract(rows, ["a", "b"], ["a"])).toEqual([
      [null, null, 2],
      [{ c: 2 }, 5, { b: 2 }],
    ]);
  });

  it("finds each of hundreds of keys", () => {
    const keys = Array.from({ length: 400 }, (_, i) => `attr_${i}`);
    const row = JSON.stringify(Object.fromEntries(keys.map((key, i) => [key, i]).reverse()));
    expect(extract([row], ...keys.map((key) => [key])).flat()).toEqual(keys.map((_, i) => i));
  });

  it("keeps contiguous rows apart and leaves them untouched", () => {
    const rows = ["12", "34", '"a', '"', "[1", "]", "tr", "ue", "1\0", "5"];
    const { address } = arena.copyInText(rows.join(""));
    const slots = rows.flatMap((row, i) => [address + rows.slice(0, i).join("").length, row.length]);
    const text = flat(VARBINARY, rows.length, arena.copyIn(new Uint8Array(Uint32Array.from(slots).buffer)));
    const [values] = extractJsonPaths(arena, text, [[]]);
    expect(valuesOf(runtime, values)).toEqual([12, 34, null, null, null, null, null, null, null, 5]);
    expect(runtime.readText(address, rows.join("").length)).toBe(rows.join(""));
  });

  it("agrees with JSON.parse on any documents and paths", () => {
    const property = fc.property(fc.array(documents()), fc.array(anyPath), (rows, paths) => {
      const expected = paths.map((path) => rows.map((row) => asRow(valueAt(JSON.parse(row), path))));
      expect(rounded(extract(rows, ...paths), expected)).toEqual(expected);
      arena.reset();
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});

describe("numbers", () => {
  it.each([
    ["-0", typed.int8(0)],
    ["128", typed.int16(128)],
    ["-2147483649", typed.int64(-2147483649)],
    ["9223372036854775807", typed.int64(2n ** 63n - 1n)],
    ["-9223372036854775808", typed.int64(-(2n ** 63n))],
    ["9223372036854775808", typed.decimal("9223372036854775808")],
    [`-${"9".repeat(38)}`, typed.decimal(`-${"9".repeat(38)}`)],
    ["9".repeat(39), typed.double(1e39)],
    ["-0.0", typed.double(-0)],
    ["1.10", typed.double(1.1)],
    ["1e2", typed.double(100)],
    ["0.00012345678901234567", typed.double(Number("0.00012345678901234567"))],
    ["1.23456789012345678", typed.decimal("1.23456789012345678")],
    ["1.234567890123456789e20", typed.decimal("123456789012345678900")],
    ["1.23456789012345678e-30", typed.double(Number("1.23456789012345678e-30"))],
    ["9007199254740993.0", typed.decimal("9007199254740993.0")],
    ["9.007199254740993e15", typed.decimal("9007199254740993")],
    ["123456789012345.68", typed.decimal("123456789012345.68")],
    ["1234567890123456.7", typed.decimal("1234567890123456.7")],
    ["9007199254740992.0", typed.double(2 ** 53)],
    ["0.10000000000000001", typed.double(0.1)],
    ["0.30000000000000000", typed.double(0.3)],
    ["1e-999", typed.double(0)],
  ])("stores %s in the right type", (text, expected) => {
    expect([...variantBytesAt(runtime, vectorsOf([text], [[]])[0], 0).value]).toEqual(expected.bytes);
  });

  it("keeps a double that was printed in full or in short a double", () => {
    const powers = Array.from({ length: 100 }, (_, power) => 2 ** (power - 50));
    const random = fc.sample(fc.noBias(fc.integer()), { seed: 1, numRuns: 3000 });
    const doubles = [...powers, ...random.map((n, at) => (n / 7) * 2 ** (at % 50) * 1e-9), ...random.map(Math.sin)];
    const inFull = random.map((n, at) => Math.sin(n).toExponential(15 + (at % 2)));
    const rows = [...doubles.map((value) => value.toExponential()), ...inFull];
    expect(extract(rows, [])[0]).toEqual(rows.map(Number));
  });

  it("agrees with Number for each count of digits before and after the point", () => {
    const rows = Array.from({ length: 2 * 18 * 18 }, (_, i) => {
      const [whole, fraction] = [(i >> 1) % 18, Math.floor((i >> 1) / 18)];
      const digits = "97531864209753186";
      return `${i & 1 ? "-" : ""}${digits.slice(0, whole) || 0}${fraction ? "." : ""}${digits.slice(17 - fraction)}`;
    });
    const expected = rows.map(Number);
    expect(rounded(extract(rows, [])[0], expected)).toEqual(expected);
  });

  it.each(["1e309", "-1.8e308", "9".repeat(309)])("refuses the overflow of %s, wanted or not", (text) => {
    expect(verdicts(text)).toEqual([false, false, false]);
  });
});

describe("strings", () => {
  it.each([
    ['"\\"\\\\\\/\\b\\f\\n\\r\\t"', '"\\/\b\f\n\r\t'],
    [
      '"\\u0000\\u007F\\u0080\\u07ff\\u0800\\uFFFF\\uD83D\\ude00\\udbff\\udfff"',
      "\0\x7f\x80\u07ff\u0800\uffff😀\u{10ffff}",
    ],
    ['"\\ud83d"', "\ufffd"],
    ['"\\ude00\\ud83dx\\ud83d\\n"', "\ufffd\ufffdx\ufffd\n"],
    ['"\\ud83d\\ud83d\\ude00"', "\ufffd😀"],
  ])("decodes %s", (text, expected) => {
    expect(parse(text)).toBe(expected);
    expect(verdicts(text)).toEqual([true, true, true]);
    expect(extract([`{${text}:1}`], [expected])).toEqual([[1]]);
  });

  it("handles an escape, a wide character and the end at every offset of a block", () => {
    const texts = ["", "\n", "\\", "é", "😀"].flatMap((middle) =>
      Array.from({ length: 200 }, (_, i) => `${"x".repeat(i)}${middle}${"y".repeat((i * 7) % 70)}`),
    );
    const rows = texts.map((text) => JSON.stringify({ [text]: text }));
    expect(extract(rows, [])).toEqual([texts.map((text) => ({ [text]: text }))]);
  });

  it("takes only hex digits in an escape", () => {
    const rows = Array.from({ length: 1024 }, (_, i) => Buffer.from('"\\u0000"').fill(i, 3 + (i >> 8), 4 + (i >> 8)));
    const expected = rows.map((row) =>
      /u[0-9a-fA-F]{4}/.test(String(row)) ? JSON.parse(String(row)).toWellFormed() : null,
    );
    expect(extract(rows, [])).toEqual([expected]);
  });

  it.each(["80", "c0af", "c3", "e08080", "eda080", "f0808080", "f4908080", "ff", "c3a9a9"])(
    "refuses the bytes %s",
    (hex) => {
      expect(verdicts(Buffer.from(`22${hex}22`, "hex"))).toEqual([false, false, false]);
      expect(verdicts(Buffer.from(`7b22${hex}223a317d`, "hex"))).toEqual([false, false, false]);
    },
  );
});

describe("validation", () => {
  it("accepts the UTF-8 that TextDecoder accepts, wherever a block ends", () => {
    const leads = [0x80, 0xbf, 0xc0, 0xc1, 0xc2, 0xdf, 0xe0, 0xe1, 0xec, 0xed, 0xee, 0xf0, 0xf1, 0xf4, 0xf5, 0xff];
    const seconds = [0x41, 0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc2];
    const tails = [[], [0x80], [0xbf, 0x80], [0x80, 0x80, 0x80], [0x41, 0x80], [0x80, 0xc3, 0xa9]];
    const sequences = leads.flatMap((a) => [[a], ...seconds.flatMap((b) => tails.map((tail) => [a, b, ...tail]))]);
    const isUtf8 = sequences.map((bytes) => Buffer.from(String(Buffer.from(bytes))).equals(Buffer.from(bytes)));
    for (const before of ["", ...Array.from({ length: 6 }, (_, i) => `é${"x".repeat(10 + i)}`)]) {
      for (const after of ["", "\\n", `${"y".repeat(40)}€`]) {
        const rows = sequences.map((bytes) =>
          Buffer.from([...Buffer.from(`"${before}`), ...bytes, ...Buffer.from(`${after}"`)]),
        );
        expect(extract(rows, [])[0].map((value) => value !== null)).toEqual(isUtf8);
      }
    }
  });

  it("skips the four blanks and no other byte", () => {
    const rows = Array.from({ length: 256 }, (_, byte) => Buffer.from(`${" ".repeat(17)}? null`).fill(byte, 17, 18));
    expect(extract(rows, [])[0].flatMap((value, byte) => (value === null ? [] : [byte]))).toEqual([9, 10, 13, 32]);
  });

  it("allows 1,000 levels and no more", () => {
    const nested = (depth: number) => "[".repeat(depth - 1) + "]".repeat(depth - 1);
    expect(verdicts(nested(1000))).toEqual([true, true, true]);
    expect(verdicts(nested(1001))).toEqual([false, false, false]);
    expect(parse("[".repeat(100_000))).toBe(null);
  });

  it("accepts what JSON.parse accepts, after any small change", () => {
    const strict = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
    const isValid = (bytes: Uint8Array) => {
      try {
        // Duplicates hide values from JSON.parse, so overflow is looked for in the text.
        const text = strict.decode(bytes);
        JSON.parse(text);
        const numbers = text.replace(/"(?:[^"\\]|\\.)*"/g, "").match(/\d[-+.\de]*/gi) ?? [];
        return numbers.every((number) => Number.isFinite(Number(number)));
      } catch {
        return false;
      }
    };
    const byte = fc.oneof(fc.constantFrom(...Buffer.from('{}[],:"\\ \n0-+.eEu')), fc.noBias(fc.nat(255)));
    const edit = fc.tuple(fc.noBias(fc.nat()), fc.nat(1), fc.array(byte, { maxLength: 1 }));
    const property = fc.property(documents(), fc.array(edit, { minLength: 20, maxLength: 20 }), (text, edits) => {
      const rows = edits.map(([at, removed, inserted]) => {
        const bytes = [...Buffer.from(text)];
        return Uint8Array.from(bytes.toSpliced(at % bytes.length, removed, ...inserted));
      });
      expect(extract(rows, [])[0].map((value) => value !== null)).toEqual(rows.map(isValid));
      for (const row of rows.slice(0, 4)) {
        const expected = isValid(Buffer.concat([Buffer.from('{"v":'), row, Buffer.from(',"ok":1}')]));
        expect(verdicts(row)).toEqual([expected, expected, expected]);
      }
      arena.reset();
    });
    fc.assert(property, { seed: 2, numRuns: 700 });
  });

  it.each([
    "01",
    "-",
    "-a",
    "1.",
    "1.e3",
    ".5",
    "+1",
    "1e",
    "tru",
    "fals",
    "falsy",
    "nul",
    "[1}",
    '{"a"}',
    "{,}",
    "[,1]",
    "\f1",
  ])("refuses %j, wanted or not", (text) => expect(verdicts(text)).toEqual([false, false, false]));

  it("works at addresses past 2 GB", () => {
    const high = createRuntime({ memoryLimit: 3 * 2 ** 30 }).createArena();
    high.allocateBlock(2 ** 31);
    const upper = high.child();
    const text = '{"a":"é\\n","b":[1.5,12345678901234567890]}\n';
    expect(readRanges(upper, text.repeat(3), [50], ["b", 1])).toEqual(Array(3).fill(12345678901234567890n));
    const [vector] = extractJsonPaths(upper, flatOf(upper, VARBINARY, [text]), [["a"]]);
    expect(vector.data).toBeGreaterThan(2 ** 31);
    expect(valuesOf(upper.runtime, vector)).toEqual(["é\n"]);
  });
});
