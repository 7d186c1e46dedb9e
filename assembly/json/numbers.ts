import { Problem } from "../../src/formats/json/states";
import { fitsInt64 } from "../number/int128";
import { NumberSyntax, scannedDigitCount, scannedDouble, scannedExact, scannedIsInteger, scannedIsNegative, scannedLosesDigits, scannedWord, scanNumber } from "../number/parse";
import { VariantBuilder } from "../variant/builder";
import { byteAt, Char, refuse, scratch, textEnd } from "./text";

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
    const digits = load<u64>(at) ^ 0x3030303030303030;
    const others = (digits | (digits + 0x7676767676767676)) & 0x8080808080808080;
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
  return isPlain && (byteAt(at) | 0x20) != 0x65 && at - start < MIN_OVERFLOWING_BYTES ? at : skipUnusualNumber(start);
}

/** Converts the number, so that one that is too large fails whether or not the query wants it. */
function skipUnusualNumber(start: usize): usize {
  const end = scanNumber(start, textEnd, NumberSyntax.Json);
  if (!end) return refuse(Problem.BadNumber, start);
  return isFinite(scannedDouble(scratch.arena)) ? end : refuse(Problem.NumberTooLarge, start);
}

/** Adds a number to the builder and returns its end. */
export function convertNumber(builder: VariantBuilder, start: usize): usize {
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
