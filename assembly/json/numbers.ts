import { Problem } from "../../src/formats/json/states";
import { fitsInt64, powerOfTen } from "../number/int128";
import {
  nonDigits,
  NumberSyntax,
  scannedDigitCount,
  scannedDouble,
  scannedExact,
  scannedIsInteger,
  scannedIsNegative,
  scannedLosesDigits,
  scannedWord,
  scanNumber,
  valueOfDigits,
} from "../number/parse";
import { VariantBuilder } from "../variant/builder";
import { Primitive } from "../variant/layout";
import { narrowestInt } from "../variant/scalars";
import { byteAt, Char, refuse, scratch, textEnd } from "./text";

const ZEROS: u64 = 0x3030303030303030;
const MAX_SAFE_INT64_DIGITS: i64 = 18;
/** With no exponent, text that is shorter cannot overflow a double. */
const MIN_OVERFLOWING_BYTES: usize = 309;

// @ts-ignore: decorator
@inline
export function startsNumber(byte: i32): bool {
  return <u32>(byte - Char.Zero) < 10 || byte == Char.Minus;
}

// @ts-ignore: decorator
@inline
function digitsEnd(at: usize): usize {
  while (true) {
    const others = nonDigits(load<u64>(at) ^ ZEROS);
    if (others) return at + (<usize>ctz(others) >> 3);
    at += 8;
  }
}

/** Validates a number and returns its end. */
// @ts-ignore: decorator
@inline
export function skipNumber(start: usize): usize {
  const first = byteAt(start) == Char.Minus ? start + 1 : start;
  let at = digitsEnd(first);
  let isPlain = at != first && (byteAt(first) != Char.Zero || at == first + 1);
  if (byteAt(at) == Char.Point) {
    const fraction = at + 1;
    at = digitsEnd(fraction);
    if (at == fraction) isPlain = false;
  }
  return isPlain && (byteAt(at) | 0x20) != Char.Exponent && at - start < MIN_OVERFLOWING_BYTES ? at : skipUnusualNumber(start);
}

/** Converts the number, so that one that is too large fails whether or not the query wants it. */
function skipUnusualNumber(start: usize): usize {
  const end = scanNumber(start, textEnd, NumberSyntax.Json);
  if (!end) return refuse(Problem.BadNumber, start);
  return isFinite(scannedDouble(scratch.arena)) ? end : refuse(Problem.NumberTooLarge, start);
}

/** Adds a number to the builder and returns its end. Up to 7 digits, and 8 after a point, take a word each. */
export function convertNumber(builder: VariantBuilder, start: usize): usize {
  const isNegative = <u64>(byteAt(start) == Char.Minus);
  const first = start + <usize>isNegative;
  const whole = load<u64>(first) ^ ZEROS;
  const wholeCount = <u32>ctz(nonDigits(whole)) >> 3;
  if (wholeCount - 1 >= 7 || (<u32>whole & 255) + <u32>(wholeCount == 1) == 0) return convertAnyNumber(builder, start);
  const point = first + wholeCount;
  const wholeValue = valueOfDigits(whole, wholeCount);
  if (byteAt(point) != Char.Point) {
    if ((byteAt(point) | 0x20) == Char.Exponent) return convertAnyNumber(builder, start);
    const value = <i64>((wholeValue ^ -isNegative) + isNegative);
    builder.addPrimitive(narrowestInt(value), value);
    return point;
  }
  const fraction = load<u64>(point, 1) ^ ZEROS;
  const places = <u32>ctz(nonDigits(fraction)) >> 3;
  const end = point + 1 + places;
  if (!places || <u32>(byteAt(end) - Char.Zero) < 10 || (byteAt(end) | 0x20) == Char.Exponent) return convertAnyNumber(builder, start);
  // Both are exact as doubles, so their quotient is correctly rounded.
  const scale = <i64>powerOfTen(places);
  const magnitude = <f64>(<i64>wholeValue * scale + <i64>valueOfDigits(fraction, places)) / <f64>scale;
  builder.addPrimitive(Primitive.Double, reinterpret<u64>(magnitude) | (isNegative << 63));
  return end;
}

function convertAnyNumber(builder: VariantBuilder, start: usize): usize {
  const end = scanNumber(start, textEnd, NumberSyntax.Json);
  if (!end) return refuse(Problem.BadNumber, start);
  if (scannedIsInteger && scannedDigitCount <= MAX_SAFE_INT64_DIGITS) {
    builder.addInt(scannedIsNegative ? -scannedWord : scannedWord);
    return end;
  }
  if (scannedIsInteger && addExact(builder)) return end;
  const value = scannedDouble(scratch.arena);
  if (scannedLosesDigits(value) && addExact(builder)) return end;
  if (!isFinite(value)) return refuse(Problem.NumberTooLarge, start);
  builder.addDouble(value);
  return end;
}

function addExact(builder: VariantBuilder): bool {
  const unscaled = scratch.reserve(16);
  const scale = scannedExact(unscaled);
  if (scale < 0) return false;
  const low = load<u64>(unscaled);
  const high = load<i64>(unscaled, 8);
  if (scannedIsInteger && fitsInt64(low, high)) builder.addInt(low);
  else builder.addDecimal(low, high, scale);
  return true;
}
