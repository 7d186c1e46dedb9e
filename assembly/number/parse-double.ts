// Correctly rounded decimal to binary conversion in three tiers: one floating-point operation where that is exact
// (Clinger), a product with a truncated power of five (Eisel-Lemire), and big integers for the close calls.
import { blockAllocate, blockRelease } from "../core/arena";
import { multiplyHigh } from "./int128";
import { LARGE_POWERS, LOWEST_STEP, POWER_STEP } from "./powers";

/** 5^0 to 5^26. */
const SMALL_POWERS = memory.data<u64>([
  1, 5, 25, 125, 625, 3125, 15625, 78125, 390625, 1953125, 9765625, 48828125, 244140625, 1220703125, 6103515625,
  30517578125, 152587890625, 762939453125, 3814697265625, 19073486328125, 95367431640625, 476837158203125,
  2384185791015625, 11920928955078125, 59604644775390625, 298023223876953125, 1490116119384765625,
]);
const SUBNORMAL_EXPONENT: i32 = -1074;
const INFINITY_BITS: u64 = 0x7ff0000000000000;
/** No midpoint between two doubles has more significant digits. */
const MAX_DECIDING_DIGITS: i32 = 768;
/** Holds a limb count and a number of 2,700 bits, which neither side of a comparison passes. */
const BIG_BYTES: usize = 512;
/** Up to here, the nearest double is within half a unit of a decimal's last digit. */
export const MAX_SAFE_WORD: u64 = 1 << 52;

/** How far the latest result is from its decimal, in units of `word`. Set for a normal double, if `word` passes MAX_SAFE_WORD. */
export let roundingError: f64 = 0;

// @ts-ignore: decorator
@inline
function smallPowerOfFive(exponent: i32): u64 {
  return load<u64>(SMALL_POWERS + (<usize>exponent << 3));
}

/**
 * The double nearest to a positive decimal of `digitCount` significant digits, whose text starts at `digits`.
 * `word` holds the first 19 of them, and its last digit counts 10^`power`.
 */
export function nearestDouble(arena: usize, word: u64, power: i64, digits: usize, digitCount: i64): f64 {
  if (word <= MAX_SAFE_WORD && abs(power) <= 22) {
    const places = <i32>abs(power);
    const scale = <f64>(<i64>smallPowerOfFive(places)) * <f64>(1 << places);
    return power < 0 ? <f64>(<i64>word) / scale : <f64>(<i64>word) * scale;
  }
  if (word == 0 || power < -342) return 0;
  if (power > 308) return Infinity;

  // word * 10^power = (word * 5^remainder) * 5^stepped * 2^power. The first factor is exact in 128 bits.
  const step = (<i32>power - LOWEST_STEP * POWER_STEP) / POWER_STEP;
  const stepped = (step + LOWEST_STEP) * POWER_STEP;
  const small = smallPowerOfFive(<i32>power - stepped);
  const left = word << clz(word);
  const right = small << clz(small);
  const factorHigh = multiplyHigh(left, right);
  const factorLow = left * right;
  const largeHigh = load<u64>(LARGE_POWERS + (<usize>step << 4));
  const largeLow = load<u64>(LARGE_POWERS + (<usize>step << 4), 8);

  // The product's leading 128 bits, too small by less than 2^35. 152170 / 2^16 is log2(5).
  const upperCross = (factorHigh >> 32) * (largeLow >> 32);
  const lowerCross = (factorLow >> 32) * (largeHigh >> 32);
  const partial = factorHigh * largeHigh + upperCross;
  const low = partial + lowerCross;
  const high = multiplyHigh(factorHigh, largeHigh) + <u64>(partial < upperCross) + <u64>(low < lowerCross);
  const highExponent = 65 + ((stepped * 152170) >> 16) + <i32>power - <i32>(clz(word) + clz(small));

  const exponent = max(highExponent + 11 - <i32>clz(high), SUBNORMAL_EXPONENT);
  const shift = exponent - highExponent;
  // So far below the smallest double that only the comparison with half of it is left.
  if (shift > 63) return reinterpret<f64>(<u64>roundsUp(arena, 0, exponent, <i32>power, digits, digitCount));
  const mantissa = high >> shift;
  const rest = high - (mantissa << shift);
  const half = <u64>1 << (shift - 1);
  // Digits after the 19th add less than a part in 10^18, which is under 19 units of `high`.
  const doubt: u64 = digitCount > 19 ? 20 : <u64>(low + (<u64>1 << 35) < low);
  let isUp = rest >= half;
  // The difference wraps above the half, which spares a branch that goes either way.
  if (half - rest <= doubt && (!isUp || low == 0)) isUp = roundsUp(arena, mantissa, exponent, <i32>power, digits, digitCount);
  const above = <f64>(<i64>(rest - (isUp ? half << 1 : 0))) + <f64>(<i64>(low >> 11)) / <f64>(<i64>1 << 53);
  roundingError = (abs(above) * <f64>(<i64>(word >> 1))) / <f64>(<i64>(high >> 1));
  // The mantissa's leading bit, and any carry out of it, add to the exponent field.
  const bits = (<u64>(exponent - SUBNORMAL_EXPONENT) << 52) + mantissa + <u64>isUp;
  return reinterpret<f64>(min(bits, INFINITY_BITS));
}

/** big = big * factor + addend. A big integer is a `u32` limb count and then the limbs, lowest first. */
function multiplyAdd(big: usize, factor: u32, addend: u32): void {
  const end = big + 4 + (load<u32>(big) << 2);
  let carry: u64 = addend;
  for (let limb = big + 4; limb < end; limb += 4) {
    carry += <u64>load<u32>(limb) * factor;
    store<u32>(limb, <u32>carry);
    carry >>= 32;
  }
  store<u32>(end, <u32>carry);
  if (carry) store<u32>(big, load<u32>(big) + 1);
}

/** Multiplies by 2^`twos` and 5^`fives`, each only if its exponent is positive. */
function scaleUp(big: usize, twos: i32, fives: i32): void {
  for (; fives > 0; fives -= 13) multiplyAdd(big, <u32>smallPowerOfFive(min(fives, 13)), 0);
  for (; twos > 0; twos -= 31) multiplyAdd(big, <u32>1 << min(twos, 31), 0);
}

function compareBig(a: usize, b: usize): i64 {
  let order = <i64>load<u32>(a) - <i64>load<u32>(b);
  for (let offset = load<u32>(a) << 2; offset && !order; offset -= 4) {
    order = <i64>load<u32>(a + offset) - <i64>load<u32>(b + offset);
  }
  return order;
}

/** Whether the decimal rounds to the double above `mantissa` * 2^`exponent`, decided exactly against their midpoint. */
function roundsUp(arena: usize, mantissa: u64, exponent: i32, wordPower: i32, digits: usize, digitCount: i64): bool {
  const decimal = blockAllocate(arena, 2 * BIG_BYTES);
  const midpoint = decimal + BIG_BYTES;
  store<u32>(decimal, 0);
  let hasTail = false;
  for (let index: i64 = 0; index < digitCount && !hasTail; index++, digits++) {
    if (load<u8>(digits) == 0x2e) digits++;
    if (index < MAX_DECIDING_DIGITS) multiplyAdd(decimal, 10, load<u8>(digits) & 15);
    else hasTail = load<u8>(digits) != 0x30;
  }
  const power = wordPower - max(<i32>min<i64>(digitCount, MAX_DECIDING_DIGITS) - 19, 0);
  const doubled = (mantissa << 1) | 1;
  store<u32>(midpoint, doubled >> 32 ? 2 : 1);
  store<u64>(midpoint, doubled, 4);
  const twos = power - (exponent - 1);
  scaleUp(decimal, twos, power);
  scaleUp(midpoint, -twos, -power);
  const order = compareBig(decimal, midpoint);
  blockRelease(decimal);
  return order ? order > 0 : hasTail || (mantissa & 1) != 0;
}
