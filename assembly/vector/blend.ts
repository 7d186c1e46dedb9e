// Each writes `from` to the rows of `out` that `mask` has. A `step` is the bytes of a row, or 0 if one value is for all.
import { eightCodes } from "./codes";

/** Adds `offset` to what it writes. */
export function blendBytes(mask: usize, from: usize, step: u32, offset: u32, count: u32, out: usize): void {
  const only = v128.load8_splat(from), offsets = i8x16.splat(<i8>offset);
  for (let row: u32 = 0; row < count; row += 16) {
    const bytes = i8x16.add(step ? v128.load(from + row) : only, offsets);
    v128.store(out + row, v128.bitselect(bytes, v128.load(out + row), i8x16.neg(v128.load(mask + row))));
  }
}

/** As `blendBytes`, to codes of two bytes. The one value is 0. */
export function blendShorts(mask: usize, from: usize, step: u32, offset: u32, count: u32, out: usize): void {
  const offsets = i16x8.splat(<i16>offset);
  for (let row: u32 = 0; row < count; row += 8, out += 16) {
    const codes = step ? i16x8.add(eightCodes(from, step, row), offsets) : offsets;
    v128.store(out, v128.bitselect(codes, v128.load(out), i16x8.neg(v128.load8x8_u(mask + row))));
  }
}

/** For slots of eight bytes. The other rows get those of `other`, which may be `out`. */
export function blendWords(mask: usize, from: usize, step: u32, other: usize, otherStep: u32, count: u32, out: usize): void {
  const only = v128.load64_splat(from), onlyOther = v128.load64_splat(other);
  for (const end = mask + count; mask < end; mask += 4, from += 32, other += 32, out += 32) {
    const four = i32x4.neg(i32x4.extend_low_i16x8_u(v128.load8x8_u(mask)));
    const first = v128.shuffle<i32>(four, four, 0, 0, 1, 1), second = v128.shuffle<i32>(four, four, 2, 2, 3, 3);
    v128.store(out, v128.bitselect(step ? v128.load(from) : only, otherStep ? v128.load(other) : onlyOther, first));
    v128.store(out, v128.bitselect(step ? v128.load(from, 16) : only, otherStep ? v128.load(other, 16) : onlyOther, second), 16);
  }
}
