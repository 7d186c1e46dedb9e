import { callAt } from "./call";
import { HEX_DIGITS } from "./text-codings";

/** SplitMix64's output for a state. */
function scrambled(bits: u64): u64 {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

/** Doubles from 0 to below 1. `seed` is such a double. */
export function randomDoubles(seed: f64, count: u32, out: usize): void {
  let state = reinterpret<u64>(seed);
  for (let row: u32 = 0; row < count; row++) {
    store<f64>(out + (row << 3), <f64>(scrambled((state += 0x9e3779b97f4a7c15)) >> 11) / 9007199254740992);
  }
}

/** A bit for each place of a UUID's text that has a dash. */
const DASHES: u64 = (1 << 8) | (1 << 13) | (1 << 18) | (1 << 23);

/** (random double, random double) as a UUID of version 4. */
export function randomUuids(address: usize): void {
  const call = callAt(address);
  for (let row: u32 = 0; row < call.count; row++) {
    const text = call.newText(row, 36);
    let bits = (scrambled(call.integer(0, row)) & ~(<u64>15 << 48)) | (<u64>4 << 48);
    for (let place: u32 = 0; place < 36; place++) {
      if ((DASHES >> place) & 1) store<u8>(text + place++, 0x2d);
      if (place == 19) bits = (scrambled(call.integer(1, row)) & ~12) | 8;
      store<u8>(text + place, load<u8>(HEX_DIGITS + <u32>(bits & 15)) | 0x20);
      bits >>= 4;
    }
  }
}
