import { Layout } from "../../src/core/abi";
import { INTERN_SCRATCH_BYTES } from "../../src/core/operations";
import { hashBytes } from "../core/bytes";
import { hashSlot, slotBytesOf } from "./slot";

const SAMPLE_ROWS: u32 = INTERN_SCRATCH_BYTES / 8;
const SAMPLED_TEXT_BYTES: u32 = 256;

/** Long texts that end alike and are equally long pass for equal. */
function sampleHash(layout: Layout, slot: usize): u32 {
  const length = load<u32>(slot, 4);
  if (layout != Layout.Bytes || length <= SAMPLED_TEXT_BYTES) return hashSlot(layout, slot);
  return <u32>(hashBytes(load<usize>(slot) + length - SAMPLED_TEXT_BYTES, SAMPLED_TEXT_BYTES) >> 32) ^ length;
}

/**
 * About how many distinct values the column has, from how often its first ones repeat (the birthday estimate).
 * `seen` is INTERN_SCRATCH_BYTES of zeros.
 */
export function estimateDistinct(layout: Layout, data: usize, valid: usize, count: u32, seen: usize): u32 {
  let repeats: u32 = 0;
  let sampled: u32 = 0;
  for (let row: u32 = 0; row < count && sampled < SAMPLE_ROWS; row++) {
    if (valid && !load<u8>(valid + row)) continue;
    const hash = sampleHash(layout, data + row * slotBytesOf(layout));
    const place = seen + ((hash % (SAMPLE_ROWS << 1)) << 2);
    repeats += <u32>(load<u32>(place) == hash);
    store<u32>(place, hash);
    sampled++;
  }
  const distinct = sampled - repeats;
  return repeats > distinct ? distinct : repeats ? (sampled * sampled) / (repeats << 1) : u32.MAX_VALUE;
}
