// Sums. `groups` holds a `u32` group a row, or is 0 when all rows are of group 0. `valid` may be 0.
// Group -1 takes rows that do not count: every state has room for it before group 0. States start as zeros.
// `present` has a byte a group, set once the group has met a value.
import { Layout } from "../../src/core/abi";
import { arenaAllocateZeroed } from "../core/arena";
import { add128, storeResult } from "../number/int128";
import { isValidRow } from "../variant/rows";
import { codeAt } from "../vector/codes";
import { countMask, pairMarks } from "../vector/mask";

export const NO_GROUP: u32 = u32.MAX_VALUE;

// @ts-ignore: decorator
@inline
export function groupOf(groups: usize, row: u32): u32 {
  return groups ? load<u32>(groups + (row << 2)) : 0;
}

// @ts-ignore: decorator
@inline
export function addTo<T>(at: usize, amount: T): void {
  store<T>(at, <T>(load<T>(at) + amount));
}

export function markPresent(groups: usize, valid: usize, rowCount: u32, present: usize): void {
  if (!groups) {
    if (valid ? countMask(valid, rowCount) : rowCount) store<u8>(present, 1);
  } else if (valid) {
    for (let row: u32 = 0; row < rowCount; row++) {
      store<u8>(present + (load<u32>(groups + (row << 2)) | (<u32>load<u8>(valid + row) - 1)), 1);
    }
  } else {
    const end = groups + (rowCount << 2);
    for (; groups + 16 <= end; groups += 16) {
      store<u8>(present + load<u32>(groups), 1);
      store<u8>(present + load<u32>(groups, 4), 1);
      store<u8>(present + load<u32>(groups, 8), 1);
      store<u8>(present + load<u32>(groups, 12), 1);
    }
    for (; groups < end; groups += 4) store<u8>(present + load<u32>(groups), 1);
  }
}

// @ts-ignore: decorator
@inline
function addWide(sum: usize, low: u64, high: i64): void {
  const total = load<u64>(sum) + low;
  store<u64>(sum, total);
  store<i64>(sum, load<i64>(sum, 8) + high + <i64>(total < low), 8);
}

function addInt64(groups: usize, data: usize, valid: usize, rowCount: u32, sums: usize): void {
  if (groups) {
    for (let row: u32 = 0; row < rowCount; row++) {
      const value = load<i64>(data + (row << 3));
      addWide(sums + (load<u32>(groups + (row << 2)) << 4), value, value >> 63);
    }
    return;
  }
  // With its sign bit flipped a value is unsigned, and the sums of its halves cannot overflow.
  const signs = i64x2.splat(i64.MIN_VALUE), lowHalves = i64x2.splat(u32.MAX_VALUE);
  let lows = i64x2.splat(0), highs = lows;
  const pairCount = rowCount >> 1;
  for (let row: u32 = 0; row + 2 <= rowCount; row += 2, data += 16) {
    const pair = v128.and(v128.load(data), pairMarks(valid, row));
    lows = i64x2.add(lows, v128.and(pair, lowHalves));
    highs = i64x2.add(highs, i64x2.shr_u(v128.xor(pair, signs), 32));
  }
  const high = i64x2.extract_lane(highs, 0) + i64x2.extract_lane(highs, 1) - (<i64>pairCount << 32);
  addWide(sums, i64x2.extract_lane(lows, 0) + i64x2.extract_lane(lows, 1), 0);
  addWide(sums, high << 32, high >> 32);
  if (rowCount & 1 && isValidRow(valid, rowCount - 1)) addWide(sums, load<u64>(data), load<i64>(data) >> 63);
}

const MAX_TALLIED_GROUPS: u32 = 4096;
/** A tally has a count in its low bits, and above them a sum, which so few values of 32 bits cannot overflow. */
const COUNT_BITS: u32 = 16;
const TALLY_ROWS: u32 = (1 << COUNT_BITS) - 4;
const VALUE_SPAN: i64 = <i64>1 << 32;

// @ts-ignore: decorator
@inline
function tallyRow<Code>(codes: usize, data: usize, marks: u32, lane: u32, tallies: usize): u64 {
  const value = load<i64>(data + (lane << 3));
  const word = ((value << COUNT_BITS) + 1) * ((marks >> (lane << 3)) & 1);
  addTo<i64>(tallies + (<u32>load<Code>(codes + lane * sizeof<Code>()) << 4), word);
  return value + VALUE_SPAN / 2;
}

/** Neighbouring rows use different copies of a tally, so that a run of one group does not wait on its own stores. */
function tallyRows<Code>(codes: usize, data: usize, valid: usize, rowCount: u32, tallies: usize): bool {
  let range: u64 = 0;
  for (let row: u32 = 0; row < rowCount; row += 4, codes += 4 * sizeof<Code>(), data += 32) {
    const marks = valid ? load<u32>(valid + row) : 0x01010101;
    range |= tallyRow<Code>(codes, data, marks, 0, tallies) | tallyRow<Code>(codes, data, marks, 1, tallies + 8);
    range |= tallyRow<Code>(codes, data, marks, 2, tallies) | tallyRow<Code>(codes, data, marks, 3, tallies + 8);
  }
  return range < <u64>VALUE_SPAN;
}

/**
 * `sumValues` for 64-bit integers whose groups are given in `codeBytes` each, and whose rows that are not `valid` may
 * hold anything. It changes nothing, and returns false, where groups are many or values large. `arena` lends the tallies.
 */
export function tallyIntegers(
  arena: usize, codes: usize, codeBytes: u32, groupCount: u32, data: usize, valid: usize, rowCount: u32, sums: usize, present: usize,
): bool {
  if (groupCount > min(MAX_TALLIED_GROUPS, rowCount >> 3)) return false;
  const whole = rowCount & ~3;
  const blockBytes = (groupCount + 1) << 4;
  const tallies = arenaAllocateZeroed(arena, (whole / TALLY_ROWS + 1) * blockBytes) + 16;
  let end = tallies;
  for (let row: u32 = 0; row < whole; row += TALLY_ROWS, end += blockBytes) {
    const from = codes + row * codeBytes, values = data + (row << 3), marks = valid ? valid + row : 0;
    const count = min(TALLY_ROWS, whole - row);
    let fits: bool;
    if (codeBytes == 1) fits = tallyRows<u8>(from, values, marks, count, end);
    else if (codeBytes == 2) fits = tallyRows<u16>(from, values, marks, count, end);
    else fits = tallyRows<u32>(from, values, marks, count, end);
    if (!fits) return false;
  }
  for (let block = tallies; block < end; block += blockBytes) {
    for (let group: u32 = 0; group < groupCount; group++) {
      const tally = load<i64>(block + (group << 4)) + load<i64>(block + (group << 4), 8);
      if (tally) addPresent(sums, present, group, tally >> COUNT_BITS);
    }
  }
  for (let row = whole; row < rowCount; row++) {
    if (!valid || load<u8>(valid + row)) addPresent(sums, present, codeAt(codes, codeBytes, row), load<i64>(data + (row << 3)));
  }
  return true;
}

/** Each of four neighbouring rows has its own copy of a group's sum and count. */
const DOUBLE_TALLY_SHIFT: u32 = 6;

// @ts-ignore: decorator
@inline
function tallyDouble<Code>(codes: usize, lane: u32, valueAndOne: v128, tallies: usize): void {
  const tally = tallies + (<u32>load<Code>(codes + lane * sizeof<Code>()) << DOUBLE_TALLY_SHIFT) + (lane << 4);
  v128.store(tally, f64x2.add(v128.load(tally), valueAndOne));
}

function tallyDoubleRows<Code>(codes: usize, data: usize, valid: usize, rowCount: u32, tallies: usize): void {
  const ones = f64x2.splat(1);
  for (let row: u32 = 0; row < rowCount; row += 4, codes += 4 * sizeof<Code>(), data += 32) {
    const marks = valid ? i32x4.neg(i32x4.extend_low_i16x8_u(v128.load8x8_u(valid + row))) : i32x4.splat(-1);
    const first = v128.load(data), second = v128.load(data, 16);
    tallyDouble<Code>(codes, 0, v128.and(v128.shuffle<i64>(first, ones, 0, 2), v128.shuffle<i32>(marks, marks, 0, 0, 0, 0)), tallies);
    tallyDouble<Code>(codes, 1, v128.and(v128.shuffle<i64>(first, ones, 1, 3), v128.shuffle<i32>(marks, marks, 1, 1, 1, 1)), tallies);
    tallyDouble<Code>(codes, 2, v128.and(v128.shuffle<i64>(second, ones, 0, 2), v128.shuffle<i32>(marks, marks, 2, 2, 2, 2)), tallies);
    tallyDouble<Code>(codes, 3, v128.and(v128.shuffle<i64>(second, ones, 1, 3), v128.shuffle<i32>(marks, marks, 3, 3, 3, 3)), tallies);
  }
}

/** As `tallyIntegers`, for doubles. */
export function tallyDoubles(
  arena: usize, codes: usize, codeBytes: u32, groupCount: u32, data: usize, valid: usize, rowCount: u32, sums: usize, present: usize,
): bool {
  if (groupCount > min(MAX_TALLIED_GROUPS, rowCount >> 5)) return false;
  const whole = rowCount & ~3;
  const tallies = arenaAllocateZeroed(arena, (groupCount + 1) << DOUBLE_TALLY_SHIFT) + (1 << DOUBLE_TALLY_SHIFT);
  if (codeBytes == 1) tallyDoubleRows<u8>(codes, data, valid, whole, tallies);
  else if (codeBytes == 2) tallyDoubleRows<u16>(codes, data, valid, whole, tallies);
  else tallyDoubleRows<u32>(codes, data, valid, whole, tallies);
  for (let group: u32 = 0; group < groupCount; group++) {
    const at = tallies + (group << DOUBLE_TALLY_SHIFT);
    const tally = f64x2.add(f64x2.add(v128.load(at), v128.load(at, 16)), f64x2.add(v128.load(at, 32), v128.load(at, 48)));
    if (f64x2.extract_lane(tally, 1)) addDouble(sums, present, group, f64x2.extract_lane(tally, 0));
  }
  for (let row = whole; row < rowCount; row++) {
    if (!valid || load<u8>(valid + row)) addDouble(sums, present, codeAt(codes, codeBytes, row), load<f64>(data + (row << 3)));
  }
  return true;
}

function addDouble(sums: usize, present: usize, group: u32, value: f64): void {
  addTo<f64>(sums + (group << 3), value);
  store<u8>(present + group, 1);
}

function addPresent(sums: usize, present: usize, group: u32, value: i64): void {
  addWide(sums + (group << 4), value, value >> 63);
  store<u8>(present + group, 1);
}

/**
 * Adds values to their groups' sums, and marks those present. Integers have 128-bit sums, and doubles a double. False on overflow.
 * Rows that are not `valid` hold zero, except that 64-bit slots without `groups` may hold anything.
 */
export function sumValues(layout: Layout, groups: usize, data: usize, valid: usize, rowCount: u32, sums: usize, present: usize): bool {
  if (layout == Layout.Int64) addInt64(groups, data, valid, rowCount, sums);
  else if (layout == Layout.Float64) addDoubles(groups, data, valid, rowCount, sums);
  markPresent(groups, valid, rowCount, present);
  return layout != Layout.Int128 || addInt128(groups, data, rowCount, sums);
}

function addInt128(groups: usize, data: usize, rowCount: u32, sums: usize): bool {
  for (let row: u32 = 0; row < rowCount; row++, data += 16) {
    const sum = sums + (groupOf(groups, row) << 4);
    if (!add128(load<u64>(sum), load<i64>(sum, 8), load<u64>(data), load<i64>(data, 8))) return false;
    storeResult(sum);
  }
  return true;
}

function addDoubles(groups: usize, data: usize, valid: usize, rowCount: u32, sums: usize): void {
  if (groups) {
    for (let row: u32 = 0; row < rowCount; row++) addTo<f64>(sums + (load<u32>(groups + (row << 2)) << 3), load<f64>(data + (row << 3)));
    return;
  }
  let pair = f64x2.splat(0);
  for (let row: u32 = 0; row + 2 <= rowCount; row += 2) pair = f64x2.add(pair, v128.and(v128.load(data + (row << 3)), pairMarks(valid, row)));
  const last = rowCount & 1 && isValidRow(valid, rowCount - 1) ? load<f64>(data + ((rowCount - 1) << 3)) : 0;
  addTo<f64>(sums, f64x2.extract_lane(pair, 0) + f64x2.extract_lane(pair, 1) + last);
}
