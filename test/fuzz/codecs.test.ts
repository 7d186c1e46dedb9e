import { deflateRawSync, gzipSync } from "node:zlib";
import { compress as zstdCompress } from "@bokuweb/zstd-wasm";
import { snappyCompress } from "hyparquet-writer/src/snappy.js";
import { beforeAll, expect, test } from "vitest";
import { avroCodec } from "../../src/formats/avro/codecs.js";
import { type BlockCodec, decompress } from "../../src/formats/compression/index.js";
import { sampleBytes } from "../compression/samples.js";
import { startLibzstd } from "../support/libzstd.js";
import { createRuntime } from "../support/runtime.js";
import { faultsOf, PATIENCE, type Reader } from "./harness.js";

const TEXT = sampleBytes(3000);
/** Sequences of 20 literals and a match of 30 bytes, at each distance; and one last literal. */
const LZ4 = [
  ...Array.from({ length: 20 }, (_, at) => [0xff, 5, ...TEXT.subarray(at, at + 20), at + 1, 0, 11]).flat(),
  ...[0x10, 33],
];
const LZ4_SIZE = 1001;
const bigEndian = (value: number) => [0, 0, value >> 8, value & 255];

beforeAll(startLibzstd);

const runtime = createRuntime({ memoryLimit: 8 << 20 });
const root = runtime.createArena();

const expanding =
  (codec: BlockCodec, size: number): Reader =>
  (bytes, prepare) => {
    prepare(runtime);
    return root.withScratch((arena) => {
      // In a block of its own, a write past the slack hits a header.
      const out = arena.allocateBlock(size);
      decompress(arena, codec, arena.copyIn(bytes), bytes.length, out, size);
      return runtime.copyOut(out, size);
    });
  };

const unsized =
  (codec: string): Reader =>
  (bytes, prepare) => {
    prepare(runtime);
    return root.withScratch((arena) => {
      const { address, length } = avroCodec(codec)(arena, { address: arena.copyIn(bytes), length: bytes.length });
      return runtime.copyOut(address, length);
    });
  };

test.each<[string, () => ArrayLike<number>, Reader]>([
  ["snappy", () => snappyCompress(TEXT), expanding("snappy", TEXT.length)],
  ["zstd", () => zstdCompress(TEXT, 19), expanding("zstd", TEXT.length)],
  ["small zstd", () => zstdCompress(TEXT.subarray(0, 300), 1), expanding("zstd", 300)],
  ["gzip", () => gzipSync(TEXT), expanding("gzip", TEXT.length)],
  ["lz4", () => LZ4, expanding("lz4", LZ4_SIZE)],
  ["Hadoop's lz4", () => [...bigEndian(LZ4_SIZE), ...bigEndian(LZ4.length), ...LZ4], expanding("lz4-hadoop", LZ4_SIZE)],
  ["deflate of no stated size", () => deflateRawSync(TEXT), unsized("deflate")],
  ["zstd of no stated size", () => zstdCompress(TEXT, 1), unsized("zstandard")],
])("mutated %s is expanded or refused", PATIENCE, async (_, compressed, read) => {
  expect(await faultsOf(Uint8Array.from(compressed()), 150, read)).toEqual([]);
});

test("a read of one byte past the input is noticed", PATIENCE, async () => {
  const faults = await faultsOf(TEXT, 3, (bytes, prepare, run) => {
    prepare(runtime);
    return root.withScratch((arena) => runtime.copyOut(arena.copyIn(bytes), bytes.length + Math.sign(run)));
  });
  expect(faults[0]).toContain("depends on other memory");
});
