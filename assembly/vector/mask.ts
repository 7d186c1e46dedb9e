// Masks hold a byte a row, 0 or 1. Bytes past the last row are unspecified.

export function andMasks(a: usize, b: usize, rowCount: u32, out: usize): void {
  for (let row: u32 = 0; row < rowCount; row += 16) v128.store(out + row, v128.and(v128.load(a + row), v128.load(b + row)));
}

export function orMasks(a: usize, b: usize, rowCount: u32, out: usize): void {
  for (let row: u32 = 0; row < rowCount; row += 16) v128.store(out + row, v128.or(v128.load(a + row), v128.load(b + row)));
}

/** `a AND NOT b`, where an `a` of 0 stands for all ones. */
export function subtractMasks(a: usize, b: usize, rowCount: u32, out: usize): void {
  const ones = i8x16.splat(1);
  for (let row: u32 = 0; row < rowCount; row += 16) {
    v128.store(out + row, v128.andnot(a ? v128.load(a + row) : ones, v128.load(b + row)));
  }
}

export function countMask(mask: usize, rowCount: u32): u32 {
  let sums = i32x4.splat(0);
  let row: u32 = 0;
  for (; row + 64 <= rowCount; row += 64) {
    const at = mask + row;
    const four = i8x16.add(i8x16.add(v128.load(at), v128.load(at, 16)), i8x16.add(v128.load(at, 32), v128.load(at, 48)));
    sums = i32x4.add(sums, i32x4.extadd_pairwise_i16x8_u(i16x8.extadd_pairwise_i8x16_u(four)));
  }
  let count = <u32>(i32x4.extract_lane(sums, 0) + i32x4.extract_lane(sums, 1) + i32x4.extract_lane(sums, 2) + i32x4.extract_lane(sums, 3));
  for (; row < rowCount; row++) count += load<u8>(mask + row);
  return count;
}

/** Two rows of a mask as 64-bit lanes of all ones or none. A mask of 0 has every row. */
// @ts-ignore: decorator
@inline
export function pairMarks(mask: usize, row: u32): v128 {
  return mask ? i64x2.neg(i64x2.extend_low_i32x4_u(i32x4.extend_low_i16x8_u(v128.load8x8_u(mask + row)))) : i64x2.splat(-1);
}

/** For each four bits, the positions of those that are set. */
// prettier-ignore
const SET_POSITIONS = memory.data<u32>([
  0, 0, 0, 0,  0, 0, 0, 0,  1, 0, 0, 0,  0, 1, 0, 0,  2, 0, 0, 0,  0, 2, 0, 0,  1, 2, 0, 0,  0, 1, 2, 0,
  3, 0, 0, 0,  0, 3, 0, 0,  1, 3, 0, 0,  0, 1, 3, 0,  2, 3, 0, 0,  0, 2, 3, 0,  1, 2, 3, 0,  0, 1, 2, 3,
], 16);

// @ts-ignore: decorator
@inline
function sixteenBits(mask: usize): u64 {
  return <u64>i8x16.bitmask(i16x8.shl(v128.load(mask), 7));
}

/** Writes the numbers of the set rows, as ascending `u32`. */
export function selectRows(mask: usize, rowCount: u32, out: usize): void {
  for (let row: u32 = 0; row < rowCount; row += 64, mask += 64) {
    let bits = sixteenBits(mask) | (sixteenBits(mask + 16) << 16) | (sixteenBits(mask + 32) << 32) | (sixteenBits(mask + 48) << 48);
    if (!bits) continue;
    if (rowCount - row < 64) bits &= (<u64>1 << (rowCount - row)) - 1;
    const count = <u32>popcnt(bits);
    // Both loops have a fixed length, and write past the end, so that no branch depends on one row.
    if (count <= 12) {
      for (let at: usize = 0; at < 48; at += 16) {
        store<u32>(out + at, row + <u32>ctz(bits));
        store<u32>(out + at, row + <u32>ctz((bits &= bits - 1)), 4);
        store<u32>(out + at, row + <u32>ctz((bits &= bits - 1)), 8);
        store<u32>(out + at, row + <u32>ctz((bits &= bits - 1)), 12);
        bits &= bits - 1;
      }
    } else {
      let first = i32x4.splat(row);
      const four = i32x4.splat(4);
      for (let at = out, step = 0; step < 8; step++, bits >>= 8) {
        v128.store(at, i32x4.add(v128.load(SET_POSITIONS + ((<u32>bits & 15) << 4)), first));
        first = i32x4.add(first, four);
        v128.store(at + (popcnt(<u32>bits & 15) << 2), i32x4.add(v128.load(SET_POSITIONS + (<u32>bits & 0xf0)), first));
        first = i32x4.add(first, four);
        at += popcnt(<u32>bits & 0xff) << 2;
      }
    }
    out += count << 2;
  }
}

/** Marks the `u64` words, `stride` bytes apart, that are not zero. */
export function maskNonZero(words: usize, stride: u32, rowCount: u32, out: usize): void {
  for (let row: u32 = 0; row < rowCount; row++, words += stride) store<u8>(out + row, load<u64>(words) != 0);
}
