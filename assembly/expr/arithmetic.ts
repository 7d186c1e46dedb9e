// Operands are given as an address and the bytes from one row to the next, which is 0 for a constant.
// `valid` may be 0, except for Divide and Remainder, which clear it where the divisor is zero.
// The slots of NULL rows are left unspecified. A false result means that a row overflowed.
import { Arithmetic } from "../../src/core/operations";
import {
  add128,
  divide128,
  divideScaled128,
  fitsInt64,
  hasAtMostDigits,
  multiply128,
  powerOfTen,
  remainderHigh,
  remainderLow,
  resultHigh,
  resultLow,
  setResult,
  storeResult,
  subtract128,
} from "../number/int128";

// @ts-ignore: decorator
@inline
function eachInt64(operation: Arithmetic, a: usize, aStep: u32, b: usize, bStep: u32, valid: usize, count: u32, out: usize): bool {
  for (let row: u32 = 0; row < count; row++, a += aStep, b += bStep, out += 8) {
    const left = load<i64>(a);
    const right = load<i64>(b);
    let result: i64 = 0;
    let overflows = false;
    if (operation == Arithmetic.Add) {
      result = left + right;
      overflows = ((left ^ result) & (right ^ result)) < 0;
    } else if (operation == Arithmetic.Subtract) {
      result = left - right;
      overflows = ((left ^ right) & (left ^ result)) < 0;
    } else if (operation == Arithmetic.Multiply) {
      result = left * right;
      if (Math.abs(<f64>left * <f64>right) > 9e18) {
        multiply128(left, left >> 63, right, right >> 63);
        overflows = !fitsInt64(resultLow, resultHigh);
      }
    } else if (right == 0) {
      store<u8>(valid + row, 0);
    } else if (operation == Arithmetic.Remainder) {
      result = left % right;
    } else {
      overflows = right == -1 && left == i64.MIN_VALUE;
      if (!overflows) result = left / right;
    }
    if (overflows && (!valid || load<u8>(valid + row))) return false;
    store<i64>(out, result);
  }
  return true;
}

/** Four rows at a time. False, with `out` spoilt, unless every operand fits 32 bits, so that nothing overflows. */
// @ts-ignore: decorator
@inline
function eachSmall(operation: Arithmetic, a: usize, aStep: u32, b: usize, bStep: u32, count: u32, out: usize): bool {
  const bias = i64x2.splat(0x80000000);
  const onlyA = v128.load64_splat(a);
  const onlyB = v128.load64_splat(b);
  for (const end = out + (count << 3); out < end; a += aStep << 2, b += bStep << 2, out += 32) {
    const a0 = aStep ? v128.load(a) : onlyA, a1 = aStep ? v128.load(a, 16) : onlyA;
    const b0 = bStep ? v128.load(b) : onlyB, b1 = bStep ? v128.load(b, 16) : onlyB;
    const biased = v128.or(v128.or(i64x2.add(a0, bias), i64x2.add(a1, bias)), v128.or(i64x2.add(b0, bias), i64x2.add(b1, bias)));
    if (v128.any_true(i64x2.shr_u(biased, 32))) return false;
    if (operation == Arithmetic.Multiply) {
      const left = v128.shuffle<i32>(a0, a1, 0, 2, 4, 6), right = v128.shuffle<i32>(b0, b1, 0, 2, 4, 6);
      v128.store(out, i64x2.extmul_low_i32x4_s(left, right));
      v128.store(out, i64x2.extmul_high_i32x4_s(left, right), 16);
    } else {
      v128.store(out, operation == Arithmetic.Add ? i64x2.add(a0, b0) : i64x2.sub(a0, b0));
      v128.store(out, operation == Arithmetic.Add ? i64x2.add(a1, b1) : i64x2.sub(a1, b1), 16);
    }
  }
  return true;
}

/** Divide cuts toward zero. */
export function computeInt64(operation: Arithmetic, a: usize, aStep: u32, b: usize, bStep: u32, valid: usize, count: u32, out: usize): bool {
  const most = count & ~3;
  const isPlain = operation == Arithmetic.Add || operation == Arithmetic.Subtract || operation == Arithmetic.Multiply;
  if (isPlain && eachSmall(operation, a, aStep, b, bStep, most, out)) {
    a += most * aStep, b += most * bStep, out += most << 3, count -= most;
    if (valid) valid += most;
  }
  if (operation == Arithmetic.Add) return eachInt64(Arithmetic.Add, a, aStep, b, bStep, valid, count, out);
  if (operation == Arithmetic.Subtract) return eachInt64(Arithmetic.Subtract, a, aStep, b, bStep, valid, count, out);
  if (operation == Arithmetic.Multiply) return eachInt64(Arithmetic.Multiply, a, aStep, b, bStep, valid, count, out);
  return eachInt64(operation, a, aStep, b, bStep, valid, count, out);
}

/** `%` of doubles is a long loop, which whole numbers can do without. */
// @ts-ignore: decorator
@inline
function remainderOf(left: f64, right: f64): f64 {
  const isWhole = left == trunc(left) && right == trunc(right) && abs(left) + abs(right) < 9e18;
  return isWhole ? copysign(<f64>(<i64>left % <i64>right), left) : left % right;
}

/** Below it, no quotient of whole numbers rounds up to the next whole number. */
const MAX_EXACT_DIVIDEND: f64 = 4503599627370496;

/** Two rows at a time, by a constant. False, with `out` spoilt, unless every operand is whole and small enough. */
function wholeRemainders(a: usize, divisor: f64, pairCount: u32, out: usize): bool {
  if (divisor != trunc(divisor) || divisor == 0 || abs(divisor) > MAX_EXACT_DIVIDEND) return false;
  const right = f64x2.splat(abs(divisor)), limit = f64x2.splat(MAX_EXACT_DIVIDEND), signs = f64x2.splat(-0.0);
  let fit = i64x2.splat(-1);
  for (const end = a + (pairCount << 4); a < end; a += 16, out += 16) {
    const left = v128.andnot(v128.load(a), signs);
    fit = v128.and(fit, v128.and(f64x2.lt(left, limit), f64x2.eq(left, f64x2.trunc(left))));
    const remainders = f64x2.sub(left, f64x2.mul(f64x2.trunc(f64x2.div(left, right)), right));
    v128.store(out, v128.or(remainders, v128.and(v128.load(a), signs)));
  }
  return i64x2.all_true(fit);
}

export function computeDouble(operation: Arithmetic, a: usize, aStep: u32, b: usize, bStep: u32, valid: usize, count: u32, out: usize): void {
  if (operation == Arithmetic.Remainder && aStep && !bStep && wholeRemainders(a, load<f64>(b), count >> 1, out)) {
    const most = count & ~1;
    a += most << 3, out += most << 3, valid += most, count -= most;
  }
  if (operation == Arithmetic.Remainder || (operation == Arithmetic.Divide && (bStep || load<f64>(b) == 0))) {
    for (let row: u32 = 0; row < count; row++, a += aStep, b += bStep, out += 8) {
      const left = load<f64>(a), right = load<f64>(b);
      if (right == 0) store<u8>(valid + row, 0);
      else store<f64>(out, operation == Arithmetic.Divide ? left / right : remainderOf(left, right));
    }
    return;
  }
  const onlyA = v128.load64_splat(a), onlyB = v128.load64_splat(b);
  for (const end = out + (count << 3); out < end; a += aStep << 1, b += bStep << 1, out += 16) {
    const left = aStep ? v128.load(a) : onlyA, right = bStep ? v128.load(b) : onlyB;
    if (operation == Arithmetic.Multiply) v128.store(out, f64x2.mul(left, right));
    else if (operation == Arithmetic.Add) v128.store(out, f64x2.add(left, right));
    else v128.store(out, operation == Arithmetic.Subtract ? f64x2.sub(left, right) : f64x2.div(left, right));
  }
}

// Most values of a wide type are small: 32 bits, whose products with each other and with 10^9 fit a word.
const MAX_SMALL_EXPONENT: u32 = 9;

/** Zero for a small value. */
// @ts-ignore: decorator
@inline
function excessOf(low: i64, high: i64): i64 {
  return (low ^ <i64>(<i32>low)) | (high ^ (low >> 63));
}

// @ts-ignore: decorator
@inline
function computeSmall(operation: Arithmetic, a: i64, b: i64, factor: i64, rounds: bool): i64 {
  if (operation == Arithmetic.Add) return a + b;
  if (operation == Arithmetic.Subtract) return a - b;
  if (operation == Arithmetic.Multiply) return a * b;
  const half = rounds ? abs(b) >> 1 : 0;
  return (a * factor + (a < 0 ? -half : half)) / b;
}

/**
 * With `digits` above 0 the operands are decimals: the result may have that many digits, and Divide multiplies by
 * 10^`exponent` first and rounds half away from zero. Otherwise Divide cuts toward zero.
 */
export function computeInt128(
  operation: Arithmetic, a: usize, aStep: u32, b: usize, bStep: u32, digits: u32, exponent: u32, valid: usize, count: u32, out: usize,
): bool {
  const factor = <i64>powerOfTen(min(exponent, MAX_SMALL_EXPONENT));
  for (let row: u32 = 0; row < count; row++, a += aStep, b += bStep, out += 16) {
    const aLow = load<u64>(a);
    const aHigh = load<i64>(a, 8);
    const bLow = load<u64>(b);
    const bHigh = load<i64>(b, 8);
    const areSmall = !(excessOf(aLow, aHigh) | excessOf(bLow, bHigh));
    if (areSmall && (operation < Arithmetic.Divide || (operation == Arithmetic.Divide && bLow != 0 && exponent <= MAX_SMALL_EXPONENT))) {
      const result = computeSmall(operation, aLow, bLow, factor, digits > 0);
      store<i64>(out, result);
      store<i64>(out, result >> 63, 8);
      continue;
    }
    if (valid && !load<u8>(valid + row)) continue;
    let fits = true;
    if (operation == Arithmetic.Add) {
      fits = add128(aLow, aHigh, bLow, bHigh);
    } else if (operation == Arithmetic.Subtract) {
      fits = subtract128(aLow, aHigh, bLow, bHigh);
    } else if (operation == Arithmetic.Multiply) {
      fits = multiply128(aLow, aHigh, bLow, bHigh);
    } else if ((bLow | bHigh) == 0) {
      store<u8>(valid + row, 0);
      continue;
    } else if (operation == Arithmetic.Divide) {
      fits = divideScaled128(aLow, aHigh, exponent, bLow, bHigh, digits > 0);
    } else {
      divide128(aLow, aHigh, bLow, bHigh);
      setResult(remainderLow, remainderHigh);
    }
    if (!fits || (digits && !hasAtMostDigits(resultLow, resultHigh, digits))) return false;
    storeResult(out);
  }
  return true;
}
