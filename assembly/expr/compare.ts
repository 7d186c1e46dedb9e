// Operands are given as an address and the bytes from one row to the next, which is 0 for a constant.
import { Layout } from "../../src/core/abi";
import { Outcome } from "../../src/core/operations";
import { equalBytes } from "../core/bytes";
import { andMasks, subtractMasks } from "../vector/mask";
import { compareSlots, orderedPair, orderedWord, SIGN_BIT } from "../vector/slot";

const enum Test {
  IntsEqual,
  IntsGreater,
  DoublesEqual,
  DoublesLess,
  DoublesAtMost,
}

// @ts-ignore: decorator
@inline
function testTwo(test: Test, pair: v128, bound: v128): v128 {
  if (test == Test.IntsEqual) return i64x2.eq(pair, bound);
  if (test == Test.IntsGreater) return i64x2.gt_s(pair, bound);
  if (test == Test.DoublesEqual) return f64x2.eq(pair, bound);
  return test == Test.DoublesLess ? f64x2.lt(pair, bound) : f64x2.le(pair, bound);
}

/** Four rows' answers as 32-bit lanes. */
// @ts-ignore: decorator
@inline
function testFour(test: Test, at: usize, bound: v128): v128 {
  return i16x8.narrow_i32x4_s(testTwo(test, v128.load(at), bound), testTwo(test, v128.load(at, 16), bound));
}

/** `value` is the bits of the constant. */
// @ts-ignore: decorator
@inline
function testAll(test: Test, data: usize, value: i64, invert: bool, count: u32, out: usize): void {
  const bound = i64x2.splat(value);
  const ones = i8x16.splat(1);
  const flip = i8x16.splat(<i8>invert);
  for (let row: u32 = 0; row < count; row += 8, data += 64) {
    const eight = i16x8.narrow_i32x4_s(testFour(test, data, bound), testFour(test, data + 32, bound));
    v128.store64_lane(out + row, v128.xor(v128.and(i8x16.narrow_i16x8_s(eight, eight), ones), flip), 0);
  }
}

/** Every comparison of integers with a constant is `=` or `>`, or the opposite of one. */
function compareIntsToConstant(data: usize, value: i64, outcomes: u32, count: u32, out: usize): void {
  const invert = (outcomes & Outcome.Less) != 0;
  const wanted = invert ? outcomes ^ 7 : outcomes;
  if (wanted == Outcome.Equal) testAll(Test.IntsEqual, data, value, invert, count, out);
  else if (wanted == Outcome.Greater) testAll(Test.IntsGreater, data, value, invert, count, out);
  else if (value == i64.MIN_VALUE) memory.fill(out, <u8>!invert, count);
  else testAll(Test.IntsGreater, data, value - 1, invert, count, out);
}

// @ts-ignore: decorator
@inline
function compareWords(layout: Layout, a: usize, aStep: u32, b: usize, bStep: u32, outcomes: u32, count: u32, out: usize): void {
  for (let row: u32 = 0; row < count; row++, a += aStep, b += bStep) {
    const left = orderedWord(layout, a);
    const right = orderedWord(layout, b);
    store<u8>(out + row, (outcomes >> (<u32>(left > right) + <u32>(left >= right))) & 1);
  }
}

/** NaN is greatest, and `value` is the bits of another double. So a test that NaN passes is the opposite of one that it fails. */
function compareDoublesToConstant(data: usize, value: i64, outcomes: u32, count: u32, out: usize): void {
  const invert = (outcomes & Outcome.Greater) != 0;
  const wanted = invert ? outcomes ^ 7 : outcomes;
  if (wanted == Outcome.Equal) testAll(Test.DoublesEqual, data, value, invert, count, out);
  else if (wanted == Outcome.Less) testAll(Test.DoublesLess, data, value, invert, count, out);
  else testAll(Test.DoublesAtMost, data, value, invert, count, out);
}

/** The first seven bytes of a text, as a word that sorts like them. */
// @ts-ignore: decorator
@inline
function textPrefix(slot: usize): u64 {
  return bswap<u64>(load<u64>(load<u32>(slot)) & ((<u64>1 << (<u64>min<u32>(load<u32>(slot, 4), 7) << 3)) - 1));
}

function orderTexts(a: usize, aStep: u32, b: usize, bStep: u32, outcomes: u32, count: u32, out: usize): void {
  for (let row: u32 = 0; row < count; row++, a += aStep, b += bStep) {
    const left = textPrefix(a), right = textPrefix(b);
    store<u8>(out + row, (outcomes >> (left == right ? compareSlots(Layout.Bytes, a, b) + 1 : <i32>(left > right) << 1)) & 1);
  }
}

/** Two slots, as integers that are in their order. */
// @ts-ignore: decorator
@inline
function signedPair(areDoubles: bool, at: usize): v128 {
  return areDoubles ? v128.xor(orderedPair(v128.load(at)), i64x2.splat(SIGN_BIT)) : v128.load(at);
}

/** Of two columns of integers, or of doubles. */
function compareColumns(areDoubles: bool, a: usize, b: usize, outcomes: u32, count: u32, out: usize): void {
  const invert = popcnt(outcomes) > 1;
  const wanted = invert ? outcomes ^ 7 : outcomes;
  const test = wanted == Outcome.Equal ? Test.IntsEqual : Test.IntsGreater;
  let left = wanted == Outcome.Less ? b : a;
  let right = wanted == Outcome.Less ? a : b;
  const ones = i8x16.splat(1);
  const flip = i8x16.splat(<i8>invert);
  for (let row: u32 = 0; row < count; row += 4, left += 32, right += 32) {
    const four = i16x8.narrow_i32x4_s(
      testTwo(test, signedPair(areDoubles, left), signedPair(areDoubles, right)),
      testTwo(test, signedPair(areDoubles, left + 16), signedPair(areDoubles, right + 16)),
    );
    const bytes = v128.shuffle<i8>(four, four, 0, 4, 8, 12, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
    v128.store32_lane(out + row, v128.xor(v128.and(bytes, ones), flip), 0);
  }
}

function compareBooleans(a: usize, aStep: u32, b: usize, bStep: u32, outcomes: u32, count: u32, out: usize): void {
  // By `a - b + 1`, which is the place of the outcome's bit.
  const answers = i32x4.splat((outcomes & 1) | ((outcomes & 2) << 7) | ((outcomes & 4) << 14));
  for (let row: u32 = 0; row < count; row += 16) {
    const left = aStep ? v128.load(a + row) : v128.load8_splat(a);
    const right = bStep ? v128.load(b + row) : v128.load8_splat(b);
    v128.store(out + row, i8x16.swizzle(answers, i8x16.add(i8x16.sub(left, right), i8x16.splat(1))));
  }
}

function equateShortText(slots: usize, step: u32, text: usize, length: u32, invert: bool, count: u32, out: usize): void {
  const wanted = v128.load(text);
  const beyond = 0xffff << length;
  for (let row: u32 = 0; row < count; row++, slots += step) {
    const matches = i8x16.bitmask(i8x16.eq(v128.load(load<u32>(slots)), wanted)) | beyond;
    store<u8>(out + row, (<u32>((matches & 0xffff) == 0xffff) & <u32>(load<u32>(slots, 4) == length)) ^ <u32>invert);
  }
}

/** Writes a mask of the rows that are valid and whose order is among `outcomes`. `valid` may be 0. */
export function compareValues(layout: Layout, a: usize, aStep: u32, b: usize, bStep: u32, outcomes: u32, valid: usize, count: u32, out: usize): void {
  const isEquality = outcomes == Outcome.Equal || outcomes == (Outcome.Less | Outcome.Greater);
  if (layout == Layout.Int64 && aStep && !bStep) {
    compareIntsToConstant(a, load<i64>(b), outcomes, count, out);
  } else if ((layout == Layout.Int64 || layout == Layout.Float64) && aStep && bStep) {
    compareColumns(layout == Layout.Float64, a, b, outcomes, count, out);
  } else if (layout == Layout.Int64) {
    compareWords(Layout.Int64, a, aStep, b, bStep, outcomes, count, out);
  } else if (layout == Layout.Float64 && aStep && !bStep && !isNaN(load<f64>(b))) {
    compareDoublesToConstant(a, load<i64>(b), outcomes, count, out);
  } else if (layout == Layout.Float64) {
    compareWords(Layout.Float64, a, aStep, b, bStep, outcomes, count, out);
  } else if (layout == Layout.Bool) {
    compareBooleans(a, aStep, b, bStep, outcomes, count, out);
  } else if (layout == Layout.Bytes && !bStep && load<u32>(b, 4) <= 16 && isEquality) {
    equateShortText(a, aStep, load<u32>(b), load<u32>(b, 4), outcomes != Outcome.Equal, count, out);
  } else if (layout == Layout.Bytes && isEquality) {
    for (let row: u32 = 0; row < count; row++, a += aStep, b += bStep) {
      const equal = load<u32>(a, 4) == load<u32>(b, 4) && equalBytes(load<u32>(a), load<u32>(b), load<u32>(a, 4));
      store<u8>(out + row, equal == (outcomes == Outcome.Equal));
    }
  } else if (layout == Layout.Bytes) {
    orderTexts(a, aStep, b, bStep, outcomes, count, out);
  } else {
    for (let row: u32 = 0; row < count; row++, a += aStep, b += bStep) {
      const present = !valid || load<u8>(valid + row) != 0;
      store<u8>(out + row, present ? (outcomes >> (compareSlots(layout, a, b) + 1)) & 1 : 0);
    }
  }
  if (valid) andMasks(out, valid, count, out);
}

/** Marks the `u32` ids that are not 0. */
export function maskKnownIds(ids: usize, count: u32, out: usize): void {
  maskId(ids, 0, count, out);
  subtractMasks(0, out, count, out);
}

export function maskId(ids: usize, id: u32, count: u32, out: usize): void {
  const wanted = i32x4.splat(id);
  for (let row: u32 = 0; row < count; row += 8, ids += 32) {
    const eight = i16x8.narrow_i32x4_s(i32x4.eq(v128.load(ids), wanted), i32x4.eq(v128.load(ids, 16), wanted));
    v128.store64_lane(out + row, i8x16.neg(i8x16.narrow_i16x8_s(eight, eight)), 0);
  }
}
