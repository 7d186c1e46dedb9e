import { Random } from "../support/random.js";

const EDGES = [0x80, 0xff, 0xfe, ...Buffer.from('\0\x01\x02\x40\x7f"\\,;\n\r[{-09')];

/** Copies of `original` with one to three seeded edits each. Most keep its length, or framing would hide all else. */
export function* mutants(original: Uint8Array, count: number, seed = 1): Iterable<Uint8Array> {
  const random = new Random(seed + original.length);
  for (let left = count; left > 0; left--) {
    let bytes = Buffer.from(original);
    for (let edits = random.pick([1, 1, 2, 3]); edits > 0 && bytes.length > 0; edits--) {
      const [at, other, kind] = [random.below(bytes.length), random.below(bytes.length), random.below(20)];
      const stretch = Buffer.from(bytes.subarray(other, other + 1 + random.below(16)));
      if (kind === 0) bytes = bytes.subarray(0, at);
      else if (kind === 1) bytes = Buffer.concat([bytes.subarray(0, at), bytes.subarray(at + stretch.length)]);
      else if (kind === 2) bytes = Buffer.concat([bytes.subarray(0, at), stretch, bytes.subarray(at)]);
      else if (kind === 3) stretch.copy(bytes, at);
      else if (kind === 4) bytes.fill(0xff, at, Math.min(at + 1 + random.below(9), bytes.length));
      else if (kind < 10) bytes[at] = random.pick(EDGES);
      else if (kind < 14) bytes[at] += random.pick([-2, -1, 1, 2]);
      else bytes[at] ^= 1 << random.below(8);
    }
    yield new Uint8Array(bytes);
  }
}
