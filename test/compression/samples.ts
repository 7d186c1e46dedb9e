import { compress as zstdCompress } from "@bokuweb/zstd-wasm";
import fc from "fast-check";
import { xxhash64 } from "hyparquet/src/xxhash.js";

/** Text with repeats at many distances, the same for each seed. */
export function sampleBytes(length: number, seed = 1): Uint8Array {
  const words = fc.sample(fc.string({ maxLength: 90, size: "max" }), { seed, numRuns: 50 });
  const picks = fc.sample(fc.nat(49), { seed, numRuns: 997 });
  let text = "";
  for (let i = 0; text.length < length; i++) text += words[picks[i % 997]].slice(i % 7).repeat(1 + (i % 3)) + i;
  return new TextEncoder().encode(text).slice(0, length);
}

/** The library must have been initialised. */
export function zstdWithChecksum(original: Uint8Array): Uint8Array {
  const frame = Buffer.concat([zstdCompress(original), Buffer.alloc(4)]);
  frame[4] |= 4;
  frame.writeUInt32LE(Number(BigInt.asUintN(32, xxhash64(original))), frame.length - 4);
  return frame;
}
