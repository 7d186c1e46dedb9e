import { decompress as libzstdExpand } from "@bokuweb/zstd-wasm";
import fc from "fast-check";
import { decompress as fzstdExpand } from "fzstd";
import { beforeAll, describe, expect, it } from "vitest";
import { decompress } from "../../src/formats/compression/index.js";
import { compressZstd } from "../../src/formats/compression/zstd-compress.js";
import { startLibzstd } from "../support/libzstd.js";
import { createRuntime } from "../support/runtime.js";
import { sampleBytes } from "./samples.js";

const runtime = createRuntime();

function drawn(length: number, pick: (random: number, index: number) => number, seed = 1): Uint8Array {
  let state = seed;
  return Uint8Array.from({ length }, (_, index) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return pick(state / 2 ** 32, index);
  });
}

const noise = (length: number) => drawn(length, (random) => random * 256);
const letters = (length: number) => drawn(length, (random) => 97 + random * 32);
const twice = (bytes: Uint8Array, gap = 0) => Buffer.concat([bytes, Buffer.alloc(gap), bytes]);

/** With the most that each may take of its size. */
const INPUTS: [string, Uint8Array, number][] = [
  ["text over several blocks", sampleBytes(400_000), 0.2],
  ["noise", noise(200_000), 1.001],
  ["random letters", letters(140_000), 0.64],
  ["one byte", new Uint8Array(300_000).fill(7), 0.01],
  ["high bytes, some very rare", drawn(131_072, (random) => 255 + Math.log2(random) * 3), 0.6],
  ["all bytes, most rare", drawn(90_000, (random) => random ** 9 * 256), 0.7],
  ["a match every few bytes", drawn(262_144, (random, index) => (index % 5 ? 65 + (index % 5) : random * 256)), 0.5],
  ["a block that repeats a stored one", twice(noise(131_072)), 1.001],
  ["text after noise", Buffer.concat([noise(140_000), sampleBytes(4_000_000)]), 0.5],
  [
    "text between random letters",
    Buffer.concat([0, 1, 2, 3, 4].map((at) => (at % 2 ? letters(400_000) : sampleBytes(400_000)))),
    0.6,
  ],
  ["a repeat beyond the window", twice(sampleBytes(3000), 1 << 20), 0.01],
];

function checkZstd(input: Uint8Array): number {
  const arena = runtime.createArena();
  const { address, length } = compressZstd(arena, arena.copyIn(input), input.length);
  const frame = runtime.copyOut(address, length);
  const out = arena.allocate(input.length);
  decompress(arena, "zstd", address, length, out, input.length);
  for (const expanded of [libzstdExpand(frame), fzstdExpand(frame), runtime.copyOut(out, input.length)]) {
    expect(Buffer.compare(expanded, input)).toBe(0);
  }
  arena.free();
  return length;
}

describe.each([["zstd", checkZstd]])("%s, as other decoders read it", (_, check) => {
  beforeAll(startLibzstd);

  it.each(INPUTS)("holds %s", (_, input, share) => {
    expect(check(input)).toBeLessThan(input.length * share);
  });

  it("holds inputs of every small length and alphabet", () => {
    for (let length = 0; length < 300; length++) check(drawn(length, (random) => random * (1 + (length % 7)), length));
    const shapes = fc.tuple(
      fc.nat(20_000),
      fc.integer({ min: 1, max: 256 }),
      fc.integer({ min: 1, max: 6 }),
      fc.nat(40),
    );
    for (const [length, alphabet, skew, period] of fc.sample(shapes, { seed: 1, numRuns: 200 })) {
      check(drawn(length, (random, index) => (index % 40 < period ? index % 40 : random ** skew * alphabet), length));
    }
  });
});
