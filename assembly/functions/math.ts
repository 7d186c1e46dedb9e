// The library routines used here only read static data; their scratch values are WASM globals.
import { Layout } from "../../src/core/abi";
import { BitOperation, RealFunction, Rounding } from "../../src/functions/abi";
import { add128, fitsInt64, hasAtMostDigits, powerOfTen, remainderHigh, remainderLow, resultHigh, resultLow, scaleDown128, scaleUp128, storeResult } from "../number/int128";
import { slotHigh } from "../variant/rows";
import { compareSlots, orderedWord, slotBytesOf } from "../vector/slot";
import { Call, callAt } from "./call";

/** Doubles from this size on are whole. */
const ALL_WHOLE: f64 = 4503599627370496;
const BELOW_HALF: f64 = 0.49999999999999994;
const INT64_END: f64 = 9223372036854775808.0;
/** Asking for more digits than this, on either side of the point, changes no result. */
const MAX_PLACES: i64 = 400;

// @ts-ignore: decorator
@inline
function placesAt(call: Call, row: u32): i32 {
  return <i32>min(max(call.integer(1, row), -MAX_PLACES), MAX_PLACES);
}

// @ts-ignore: decorator
@inline
function whole(value: f64, rounding: Rounding): f64 {
  if (rounding == Rounding.Nearest) return trunc(value + copysign(BELOW_HALF, value));
  if (rounding == Rounding.TowardZero) return trunc(value);
  return rounding == Rounding.Down ? floor(value) : ceil(value);
}

/** Added to a whole double below a third of it, it leaves that number in the low bits. */
const INTEGER_SHIFT: f64 = 1.5 * ALL_WHOLE;

/** Two rows at a time. False, with `out` spoilt, if a value is too large for that. */
function roundSmallDoubles(data: usize, rounding: Rounding, pairCount: u32, out: usize): bool {
  const shift = f64x2.splat(INTEGER_SHIFT), limit = f64x2.splat(INTEGER_SHIFT / 4);
  const signs = f64x2.splat(-0.0), half = f64x2.splat(BELOW_HALF);
  let fit = i64x2.splat(-1);
  for (const end = data + (pairCount << 4); data < end; data += 16, out += 16) {
    let pair = v128.load(data);
    fit = v128.and(fit, f64x2.lt(v128.andnot(pair, signs), limit));
    if (rounding == Rounding.Down) pair = f64x2.floor(pair);
    else if (rounding == Rounding.Up) pair = f64x2.ceil(pair);
    else pair = f64x2.trunc(rounding == Rounding.Nearest ? f64x2.add(pair, v128.or(half, v128.and(pair, signs))) : pair);
    v128.store(out, i64x2.sub(f64x2.add(pair, shift), shift));
  }
  return i64x2.all_true(fit);
}

/** (double, Rounding) to BIGINT. */
export function roundDoublesToIntegers(address: usize): bool {
  const call = callAt(address);
  const rounding = <Rounding>call.integer(1, 0);
  const isMostDone = roundSmallDoubles(call.slot(0, 0), rounding, call.count >> 1, call.out);
  for (let row = isMostDone ? call.count & ~1 : 0; row < call.count; row++) {
    const value = whole(call.double(0, row), rounding);
    if (!(value >= -INT64_END && value < INT64_END)) return false;
    call.set<i64>(row, <i64>value);
  }
  return true;
}

/** (double, places, Rounding) */
export function roundDoubles(address: usize): bool {
  const call = callAt(address);
  const rounding = <Rounding>call.integer(2, 0);
  let places = 0;
  let factor: f64 = 1;
  for (let row: u32 = 0; row < call.count; row++) {
    if (placesAt(call, row) != places) factor = Math.pow(10, abs((places = placesAt(call, row))));
    let value = call.double(0, row);
    const scaled = places < 0 ? value / factor : value * factor;
    if (abs(scaled) < ALL_WHOLE) {
      let units = whole(scaled, rounding);
      if (rounding == Rounding.TowardZero && places > 0) {
        // Scaling rounds, and may cross a whole number: 0.29 * 100 is just short of 29.
        const one = copysign<f64>(1, value);
        if (abs((units + one) / factor) <= abs(value)) units += one;
        else if (abs(units / factor) > abs(value)) units -= one;
      }
      value = units == 0 ? 0 : places < 0 ? units * factor : units / factor;
      if (!isFinite(value)) return false;
    }
    call.set<f64>(row, value);
  }
  return true;
}

/** Whether a value of this sign that is not whole moves away from zero. */
// @ts-ignore: decorator
@inline
function goesOutward(rounding: Rounding, isNegative: bool): bool {
  return rounding == (isNegative ? Rounding.Down : Rounding.Up);
}

/** Decimals of 64 bits lose their last `digits` digits, which cannot overflow. */
function dropDigits(call: Call, digits: u32, rounding: Rounding): void {
  const divisor = powerOfTen(digits);
  const half = rounding == Rounding.Nearest ? divisor >> 1 : 0;
  const positiveBias = goesOutward(rounding, false) ? divisor - 1 : half;
  const negativeBias = goesOutward(rounding, true) ? divisor - 1 : half;
  for (let from = call.slot(0, 0), to = call.out, end = to + (call.count << 3); to < end; from += 8, to += 8) {
    const value = load<i64>(from);
    const sign = value >> 63;
    const size = <i64>((<u64>((value ^ sign) - sign) + select(negativeBias, positiveBias, value < 0)) / divisor);
    store<i64>(to, (size ^ sign) - sign);
  }
}

/** (integer or decimal, places, Rounding). `outDigits` is 0 for an integer type. False if a result does not fit. */
export function roundExact(address: usize, inBytes: u32, inScale: i32, outBytes: u32, outScale: i32, outDigits: u32): bool {
  const call = callAt(address);
  const rounding = <Rounding>call.integer(2, 0);
  if (inBytes == 8 && outBytes == 8 && !call.operand(1).step && placesAt(call, 0) == outScale && outScale <= inScale) {
    dropDigits(call, inScale - outScale, rounding);
    return true;
  }
  for (let row: u32 = 0; row < call.count; row++) {
    if (call.isNull(row)) continue;
    const slot = call.slot(0, row);
    const high = slotHigh(slot, inBytes);
    const places = min(placesAt(call, row), inScale);
    scaleDown128(load<u64>(slot), high, inScale - places, rounding == Rounding.Nearest);
    if (goesOutward(rounding, high < 0) && (remainderLow | remainderHigh) != 0) add128(resultLow, resultHigh, (high >> 63) | 1, high >> 63);
    if (outScale > places && !scaleUp128(resultLow, resultHigh, outScale - places)) return false;
    if (outBytes == 8) {
      if (!fitsInt64(resultLow, resultHigh)) return false;
      call.set<u64>(row, resultLow);
    } else {
      if (outDigits && !hasAtMostDigits(resultLow, resultHigh, outDigits)) return false;
      storeResult(call.out + (row << 4));
    }
  }
  return true;
}

function rareReal(which: RealFunction, x: f64, y: f64): f64 {
  if (which == RealFunction.Cbrt) return Math.cbrt(x);
  if (which == RealFunction.Sin) return Math.sin(x);
  if (which == RealFunction.Cos) return Math.cos(x);
  if (which == RealFunction.Tan) return Math.tan(x);
  if (which == RealFunction.Asin) return Math.asin(x);
  return which == RealFunction.Acos ? Math.acos(x) : Math.atan2(x, y);
}

/** (a, b). A shift by less than 0 or more than 63 leaves no bit but the sign of a right shift. */
export function computeBits(address: usize, which: BitOperation): void {
  const call = callAt(address);
  for (let row: u32 = 0; row < call.count; row++) {
    const a = call.integer(0, row);
    const b = call.integer(1, row);
    if (which == BitOperation.ShiftRight) call.set<i64>(row, a >> <i64>min<u64>(b, 63));
    else if (which == BitOperation.ShiftLeft) call.set<i64>(row, <u64>b < 64 ? a << b : 0);
    else call.set<i64>(row, which == BitOperation.And ? a & b : which == BitOperation.Or ? a | b : a ^ b);
  }
}

/** NaN outside the function's domain. */
// @ts-ignore: decorator
@inline
function real(which: RealFunction, x: f64, y: f64): f64 {
  if (which == RealFunction.Sqrt) return sqrt(x);
  if (which == RealFunction.Exp) return Math.exp(x);
  if (which == RealFunction.Sign) return x != x ? x : <f64>(<i32>(x > 0) - <i32>(x < 0));
  if (which == RealFunction.Pow) return x == 0 && y < 0 ? NaN : y == 2 ? x * x : Math.pow(x, y);
  if (which >= RealFunction.Cbrt) return rareReal(which, x, y);
  if (x <= 0) return NaN;
  if (which == RealFunction.Ln) return inline.always(Math.log(x));
  if (which == RealFunction.Log2) return Math.log2(x);
  if (which == RealFunction.Log10) return Math.log10(x);
  return x == 1 || y <= 0 ? NaN : Math.log(y) / Math.log(x);
}

/** (x [, y]). False if finite arguments give an infinite result. */
export function computeReals(address: usize, which: RealFunction): bool {
  const call = callAt(address);
  const first = call.operand(0);
  const last = call.operand(call.operandCount - 1);
  const xStep = first.step;
  const yStep = last.step;
  const out = call.out;
  for (let row: u32 = 0, count = call.count, xs = first.data, ys = last.data; row < count; row++, xs += xStep, ys += yStep) {
    const result = real(which, load<f64>(xs), load<f64>(ys));
    store<f64>(out + (row << 3), result);
    if (isFinite(result)) continue;
    if (result != result) call.setNull(row);
    else if (!call.isNull(row) && isFinite(load<f64>(xs)) && isFinite(load<f64>(ys))) return false;
  }
  return true;
}

/** (values…). `order` is 1 for the greatest and -1 for the least. */
export function pickExtremes(address: usize, layout: Layout, order: i32): void {
  const call = callAt(address);
  const width = slotBytesOf(layout);
  const isWord = layout == Layout.Int64 || layout == Layout.Float64;
  const flip = <u64>(<i64>order >> 1);
  for (let row: u32 = 0; row < call.count; row++) {
    if (call.isNull(row)) continue;
    let best = call.slot(0, row);
    for (let index: u32 = 1; index < call.operandCount; index++) {
      const slot = call.slot(index, row);
      const wins = isWord ? (orderedWord(layout, slot) ^ flip) > (orderedWord(layout, best) ^ flip) : compareSlots(layout, slot, best) == order;
      best = select(slot, best, wins);
    }
    // What spills over belongs to later rows, or to the slack.
    v128.store(call.out + row * width, v128.load(best));
  }
}

/** (a, b). Binary of the two doubles, for an aggregate that takes both. */
export function pairDoubles(address: usize): void {
  const call = callAt(address);
  for (let row: u32 = 0; row < call.count; row++) {
    if (call.isNull(row)) {
      call.set<u64>(row, 0);
      continue;
    }
    const pair = call.newText(row, 16);
    store<f64>(pair, call.double(0, row));
    store<f64>(pair, call.double(1, row), 8);
  }
}
