// Conversions between numbers that need no detour through Variants. Integers have slots of 1 (booleans), 8 or 16 bytes.
import {
  decimalToDouble,
  fitsInt64,
  hasAtMostDigits,
  powerOfTen,
  rescale128,
  resultHigh,
  resultLow,
  scaleDown128,
  subtract128,
} from "../number/int128";
import { allWithin } from "../vector/range";

// @ts-ignore: decorator
@inline
function lowWord(slot: usize, slotBytes: u32): u64 {
  return slotBytes == 1 ? <u64>load<u8>(slot) : load<u64>(slot);
}

// @ts-ignore: decorator
@inline
function highWord(slot: usize, slotBytes: u32): i64 {
  return slotBytes == 16 ? load<i64>(slot, 8) : <i64>lowWord(slot, slotBytes) >> 63;
}

/** Multiplies by 10^`exponent`. False if a result does not fit its slot or, where `digits` is above 0, so many digits. */
export function scaleIntegers(data: usize, slotBytes: u32, exponent: u32, digits: u32, count: u32, outBytes: u32, out: usize): bool {
  if (slotBytes == 8 && outBytes == 16 && !exponent && (!digits || digits > 18)) {
    for (const end = data + (count << 3); data < end; data += 8, out += 16) {
      store<i64>(out, load<i64>(data));
      store<i64>(out, load<i64>(data) >> 63, 8);
    }
    return true;
  }
  const factor = <i64>powerOfTen(min(exponent, 9));
  for (let row: u32 = 0; row < count; row++, data += slotBytes, out += outBytes) {
    let low = lowWord(data, slotBytes);
    let high = highWord(data, slotBytes);
    if (exponent <= 9 && <i64>low == <i64>(<i32>low) && high == <i64>low >> 63) {
      low *= factor;
    } else if (exponent) {
      if (!rescale128(low, high, 0, exponent)) return false;
      low = resultLow;
      high = resultHigh;
    }
    if ((outBytes == 8 && !fitsInt64(low, high)) || (digits && !hasAtMostDigits(low, high, digits))) return false;
    store<u64>(out, low);
    if (outBytes == 16) store<i64>(out, high, 8);
  }
  return true;
}

/** Below it, a value halfway between two whole numbers has at most 15 digits, and so a double of its own. */
const MAX_ROUNDED_DOUBLE: f64 = 1e14;

/**
 * CAST of doubles or 64-bit integers, times 10^`shift`: cut to an integer of so many `bits`, or else rounded to a decimal of so
 * many `digits`. Clears `valid` where that does not fit. False if it gave up, at a double too large to round here.
 */
export function narrowNumbers(data: usize, isDouble: bool, shift: i32, bits: u32, digits: u32, count: u32, out: usize, valid: usize): bool {
  const most = (digits ? powerOfTen(digits) : <u64>1 << (bits - 1)) - 1;
  if (!isDouble && !shift && most < <u64>1 << 61 && allWithin(data, count, -<i64>most, <i64>most << 1)) {
    memory.copy(out, data, count << 3);
    return true;
  }
  const factor = powerOfTen(abs(shift));
  const half = digits ? factor >> 1 : 0;
  const mostToScale = most / factor;
  for (let row: u32 = 0; row < count; row++) {
    const word = load<i64>(data + (row << 3));
    const sign = word >> 63;
    let size = <u64>((word ^ sign) - sign);
    if (isDouble) {
      const real = abs(reinterpret<f64>(word));
      let whole = real;
      if (digits) {
        whole = floor(real * <f64>(<i64>factor));
        if (whole >= MAX_ROUNDED_DOUBLE) return false;
        whole += <f64>(real >= (whole + 0.5) / <f64>(<i64>factor));
      }
      size = whole < 9e18 ? <i64>whole : whole < 1e19 ? <u64>whole : u64.MAX_VALUE;
    } else if (shift < 0) size = (size + half) / factor;
    else if (shift) size = size > mostToScale ? u64.MAX_VALUE : size * factor;
    const fits = size <= most + <u64>(digits ? 0 : -sign);
    store<i64>(out + (row << 3), fits ? (size ^ sign) - sign : 0);
    if (!fits) store<u8>(valid + row, 0);
  }
  return true;
}

const MAX_EXACT_DOUBLE: u64 = <u64>1 << 53;

const SMALL_SPAN: i64 = <i64>1 << 52;
/** The bits of a double whose last place is 1, and to which half of SMALL_SPAN may be added or taken. */
const INTEGER_SHIFT_BITS: i64 = 0x4338000000000000;

/** For 64-bit integers, two at a time. False, and does nothing, unless all lie within half of SMALL_SPAN of zero. */
export function smallIntegersToDoubles(data: usize, count: u32, out: usize): bool {
  if (!allWithin(data, count, -SMALL_SPAN / 2, SMALL_SPAN)) return false;
  const shift = i64x2.splat(INTEGER_SHIFT_BITS);
  for (let at: usize = 0; at < count << 3; at += 16) v128.store(out + at, f64x2.sub(i64x2.add(v128.load(data + at), shift), shift));
  return true;
}

/** The doubles nearest to `value / 10^scale`. Returns whether every integer was within the range that doubles hold exactly. */
export function integersToDoubles(data: usize, slotBytes: u32, scale: u32, count: u32, out: usize): bool {
  if (slotBytes == 8 && !scale && smallIntegersToDoubles(data, count, out)) return true;
  const divisor = <f64>powerOfTen(min(scale, 18));
  let exact = true;
  for (let row: u32 = 0; row < count; row++, data += slotBytes, out += 8) {
    const low = lowWord(data, slotBytes);
    const high = highWord(data, slotBytes);
    if (low + MAX_EXACT_DOUBLE <= MAX_EXACT_DOUBLE << 1 && fitsInt64(low, high) && scale <= 18) {
      store<f64>(out, scale ? <f64>(<i64>low) / divisor : <f64>(<i64>low));
    } else {
      store<f64>(out, decimalToDouble(low, high, scale));
      exact = false;
    }
  }
  return exact;
}

/** Rounds doubles to FLOAT, and clears `valid` where a finite one is too large. */
export function doublesToFloats(data: usize, count: u32, out: usize, valid: usize): void {
  for (let row: u32 = 0; row < count; row++) {
    const real = load<f64>(data + (row << 3));
    const rounded = <f64>(<f32>real);
    const fits = isFinite(rounded) || !isFinite(real);
    store<f64>(out + (row << 3), fits ? rounded : 0);
    if (!fits) store<u8>(valid + row, 0);
  }
}

/** Whether each slot of 8 bytes, an integer or a double, is other than zero. */
export function numbersToBooleans(data: usize, isDouble: bool, count: u32, out: usize): void {
  for (let row: u32 = 0; row < count; row++) store<u8>(out + row, load<u64>(data + (row << 3)) << <u64>isDouble != 0);
}

/** 128-bit nanoseconds to the microseconds that they fall in. */
export function nanosToMicros(data: usize, count: u32, out: usize): void {
  for (let row: u32 = 0; row < count; row++, data += 16, out += 8) {
    subtract128(load<u64>(data), load<i64>(data, 8), load<i64>(data, 8) < 0 ? 999 : 0, 0);
    scaleDown128(resultLow, resultHigh, 3, false);
    store<u64>(out, resultLow);
  }
}
