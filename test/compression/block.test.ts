import { brotliCompressSync, brotliDecompressSync, crc32, gunzipSync, gzipSync } from "node:zlib";
import { compress as zstdCompress } from "@bokuweb/zstd-wasm";
import fc from "fast-check";
import { snappyCompress } from "hyparquet-writer/src/snappy.js";
import { beforeAll, describe, expect, it } from "vitest";
import { SLACK_BYTES } from "../../src/core/abi.js";
import { type BlockCodec, decompress } from "../../src/formats/compression/index.js";
import { startLibzstd } from "../support/libzstd.js";
import { createRuntime } from "../support/runtime.js";
import { sampleBytes, zstdWithChecksum } from "./samples.js";

const plain = createRuntime();
const hosted = createRuntime({
  codecs: {
    gzip: (bytes: Uint8Array) => gunzipSync(bytes),
    brotli: (bytes: Uint8Array) => brotliDecompressSync(bytes),
  },
});
const damaged = expect.objectContaining({ code: "BAD_COMPRESSION" });

/** Also checks that nothing is written outside the output and its slack. */
function expand(codec: BlockCodec, compressed: ArrayLike<number>, size: number, runtime = plain): Buffer {
  const arena = runtime.createArena();
  const source = arena.copyIn(Uint8Array.from(compressed));
  const out = arena.allocateZeroed(size + 3 * SLACK_BYTES) + SLACK_BYTES;
  try {
    decompress(arena, codec, source, compressed.length, out, size);
    return Buffer.from(runtime.copyOut(out, size));
  } finally {
    const guards = [out - SLACK_BYTES, out + size + SLACK_BYTES].map((at) => runtime.copyOut(at, SLACK_BYTES));
    expect(guards.some((guard) => guard.some(Boolean))).toBe(false);
    arena.free();
  }
}

beforeAll(startLibzstd);

describe.each([
  ["snappy", plain, snappyCompress],
  ["zstd", plain, zstdCompress],
  ["gzip", plain, gzipSync],
  ["gzip", hosted, gzipSync],
  ["brotli", hosted, brotliCompressSync],
] as const)("%s", (codec, runtime, compress: (bytes: Uint8Array) => Uint8Array) => {
  it.each([0, 1, 17, 5000, 70_000])("restores %i bytes, and no other size", (size) => {
    const original = sampleBytes(size);
    const compressed = compress(original);
    expect(expand(codec, compressed, size, runtime).equals(original)).toBe(true);
    expect(() => expand(codec, compressed, size + 1, runtime)).toThrow(damaged);
    if (size > 0) expect(() => expand(codec, compressed, size - 1, runtime)).toThrow(damaged);
    expect(() => expand(codec, compressed.subarray(0, -1), size || 1, runtime)).toThrow(damaged);
  });
});

it("passes over a gzip member's extra field, name, comment and header CRC", () => {
  const member = gzipSync("text");
  member[3] = 0b11110;
  const fields = Buffer.from("\x02\0\0\0name\0comment\0\x01\x02");
  expect(expand("gzip", Buffer.concat([member.subarray(0, 10), fields, member.subarray(10)]), 4).toString()).toBe(
    "text",
  );
});

it("joins gzip members and checks each one's CRC", () => {
  const members = Buffer.concat([gzipSync("first "), gzipSync(""), gzipSync("second")]);
  expect(expand("gzip", members, 12).toString()).toBe("first second");
  members[gzipSync("first ").length - 8] ^= 1;
  expect(() => expand("gzip", members, 12)).toThrow(damaged);
});

it("says how to get brotli", () => {
  expect(() => expand("brotli", [6], 0)).toThrow(/codecs option/);
});

it.each(Array.from({ length: 20 }, (_, i) => i + 1))(
  "expands an LZ4 match at distance %i, in any framing",
  (distance) => {
    const letters = [..."abcdefghijklmnopqrst"].map((letter) => letter.charCodeAt(0));
    const block = [0xff, 5, ...letters, distance, 0, 255, 26, 0x10, 33];
    const text = String.fromCharCode(...letters);
    const expected = `${text}${text.slice(-distance).repeat(300).slice(0, 300)}!`;
    const framed = [0, 0, 0, block.length, ...block];
    expect(expand("lz4", block, 321).toString()).toBe(expected);
    expect(expand("lz4-hadoop", block, 321).toString()).toBe(expected);
    const groups = [0, 0, 2, 130, ...framed, ...framed, 0, 0, 1, 65, ...framed];
    expect(expand("lz4-hadoop", groups, 963).toString()).toBe(expected.repeat(3));
    expect(() => expand("lz4", block.with(22, 21), 321)).toThrow(damaged);
    expect(() => expand("lz4-hadoop", groups, 962)).toThrow(damaged);
  },
);

describe("the zstd kernel", () => {
  const noise = (length: number, values: number, seed: number) =>
    Uint8Array.from(fc.sample(fc.noBias(fc.nat(values - 1)), { seed, numRuns: length }));
  const random = noise(70_000, 256, 1);
  const inputs = {
    text: sampleBytes(300_000),
    random,
    zeros: new Uint8Array(300_000),
    "few symbols": noise(3000, 4, 2),
    "few bytes": noise(200, 9, 3),
    counters: new Uint8Array(Uint32Array.from({ length: 70_000 }, (_, i) => i * 3).buffer),
    "long literals before long, distant matches": Buffer.concat([
      random,
      new Uint8Array(192_144),
      random.toReversed().subarray(0, 40_000),
      random,
      sampleBytes(20_000),
    ]),
  };

  it.each(Object.entries(inputs))("restores %s at every kind of level", (_, original) => {
    for (const level of [-5, 1, 3, 7, 16]) {
      expect(expand("zstd", zstdCompress(original, level), original.length).equals(original)).toBe(true);
    }
  });

  it("joins frames, passes over skippable ones and verifies checksums", () => {
    const skippable = Buffer.from([0x53, 0x2a, 0x4d, 0x18, 2, 0, 0, 0, 9, 9]);
    const frames = Buffer.concat([zstdCompress(Buffer.from("one ")), skippable, zstdWithChecksum(Buffer.from("two"))]);
    expect(expand("zstd", frames, 7).toString()).toBe("one two");
    frames[frames.length - 5] ^= 1;
    expect(() => expand("zstd", frames, 7)).toThrow(damaged);
  });
});

it("computes CRC-32 at every length where its method changes", () => {
  const arena = plain.createArena();
  const bytes = sampleBytes(60_000);
  const start = arena.copyIn(bytes);
  for (const edge of [3, 300, 4800, 4800 + 16384, 59_980]) {
    for (let length = edge - 3; length < edge + 18; length++) {
      expect(plain.kernels.crc32Of(arena.address, start + 1, length) >>> 0).toBe(crc32(bytes.subarray(1, length + 1)));
    }
  }
});
