import { gzipSync } from "node:zlib";
import { beforeAll, describe, expect, it } from "vitest";
import { decompressStream, type StreamCodec, sniffCompression } from "../../src/formats/compression/index.js";
import { frameHeaderBytes, parseFrameHeader } from "../../src/formats/compression/zstd-frame.js";
import { mutants } from "../fuzz/mutate.js";
import { startLibzstd } from "../support/libzstd.js";
import { createRuntime } from "../support/runtime.js";
import { sampleBytes, zstdWithChecksum } from "./samples.js";

beforeAll(startLibzstd);

const arena = createRuntime().createArena();

async function* pieces(bytes: Uint8Array, step = 1000) {
  for (let at = 0; at < bytes.length; at += step) yield bytes.subarray(at, at + step);
}

async function expand(codec: StreamCodec, source: AsyncIterable<Uint8Array>): Promise<Buffer> {
  const parts: Uint8Array[] = [];
  for await (const part of decompressStream(arena, codec, source)) parts.push(part);
  return Buffer.concat(parts);
}

describe.each([
  ["gzip", gzipSync],
  ["zstd", zstdWithChecksum],
] as const)("a %s stream", (codec, compress: (bytes: Uint8Array) => Uint8Array) => {
  it.each([7, 50_000])("joins members that arrive %i bytes at a time", async (step) => {
    const originals = [0, 1, 31, 45, 300, step * 8].map((size) => sampleBytes(size));
    const file = Buffer.concat(originals.map((original) => compress(original)));
    expect(sniffCompression(file)).toBe(codec);
    expect((await expand(codec, pieces(file, step))).equals(Buffer.concat(originals))).toBe(true);
  });

  it("is refused when cut anywhere", async () => {
    const file = compress(sampleBytes(60));
    for (let length = 1; length < file.length; length++) {
      await expect(expand(codec, pieces(file.subarray(0, length)))).rejects.toMatchObject({ code: "BAD_COMPRESSION" });
    }
  });

  it("never ends well with wrong bytes", async () => {
    const original = sampleBytes(4000);
    for (const changed of mutants(compress(original), 150)) {
      await expand(codec, pieces(changed)).then(
        (bytes) => expect(bytes.equals(original)).toBe(true),
        (error) => expect(error.name).toBe("VarietalError"),
      );
    }
  });

  it("passes on a failure of its source", async () => {
    const failure = new Error("unplugged");
    async function* source() {
      yield compress(sampleBytes(4000)).subarray(0, 100);
      throw failure;
    }
    await expect(expand(codec, source())).rejects.toBe(failure);
  });

  it("closes its source when the reader stops early", async () => {
    const member = compress(sampleBytes(100_000));
    let closed = false;
    async function* endless() {
      try {
        for (;;) yield member;
      } finally {
        closed = true;
      }
    }
    for await (const _ of decompressStream(arena, codec, endless())) break;
    expect(closed).toBe(true);
  });
});

it("slides the window of a zstd frame that is many times as long", async () => {
  const original = sampleBytes(9 << 20);
  const file = zstdWithChecksum(original);
  expect(parseFrameHeader(file.subarray(0, frameHeaderBytes(file[4]))).windowBytes).toBeLessThan(original.length / 4);
  expect((await expand("zstd", pieces(file, 70_000))).equals(original)).toBe(true);
});

it("takes text for text", () => {
  for (const text of ["", "{", '{"a":1}']) expect(sniffCompression(Buffer.from(text))).toBeUndefined();
});
