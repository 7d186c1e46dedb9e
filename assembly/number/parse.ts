// Decimal text to numbers. `scanNumber` reads the text, and the `scanned*` functions then convert what it last read on
// this thread, so a caller can choose the type after seeing the digits. The text must stay in place meanwhile.
import { MAX_DIGITS, multiplyHigh, negatedHigh, powerOfTen } from "./int128";
import { MAX_SAFE_WORD, nearestDouble, roundingError } from "./parse-double";
import { findShortest, shortestDigits } from "./shortest";

export const enum NumberSyntax {
  /** RFC 8259. */
  Json,
  /** Also `+1`, `007`, `.5` and `5.`. */
  Sql,
}

const MAX_WORD_DIGITS: i32 = 19;
/** No double needs more. */
const MAX_DOUBLE_DIGITS: i64 = 17;
/** Written exponents stop growing here, far past anything that the digits of a 4 GB text could cancel. */
const EXPONENT_CAP: i64 = 1 << 40;

export let scannedIsNegative = false;
/** Whether the text has neither a point nor an exponent. */
export let scannedIsInteger = false;
/** The digits from the first that is not 0 to the last one written; 0 for any zero. */
export let scannedDigitCount: i64 = 0;
/** Those digits as an integer, if there are at most 19. */
export let scannedWord: u64 = 0;
/** Where those digits start. A point may lie among them. */
let firstDigit: usize = 0;
/** The power of ten that the last digit counts. */
let lastPower: i64 = 0;

// @ts-ignore: decorator
@inline
function digitAt(at: usize): u32 {
  return <u32>load<u8>(at) - 0x30;
}

// @ts-ignore: decorator
@inline
function holds(at: usize, end: usize, byte: u32): bool {
  return <bool>(<i32>(at < end) & <i32>(load<u8>(at) == byte));
}

/** A bit 7 in each byte that is no digit, of bytes whose digits are 0 to 9. */
// @ts-ignore: decorator
@inline
export function nonDigits(bytes: u64): u64 {
  return (bytes | (bytes + 0x7676767676767676)) & 0x8080808080808080;
}

/** The number that the first 1 to 8 of such bytes spell. */
// @ts-ignore: decorator
@inline
export function valueOfDigits(bytes: u64, count: u32): u64 {
  const digits = bytes << (64 - (count << 3));
  const pairs = ((digits * (1 + (10 << 8))) >> 8) & 0x00ff00ff00ff00ff;
  const quads = ((pairs * (1 + (100 << 16))) >> 16) & 0x0000ffff0000ffff;
  return (quads * (1 + (<u64>10_000 << 32))) >> 32;
}

/** Writes a text of up to eight digits as an int64, or as a double, in which case one may be a point. False for any other. */
// @ts-ignore: decorator
@inline
export function putShortNumber(text: usize, length: u32, isDouble: bool, out: usize): bool {
  if (length - 1 >= 8) return false;
  let bytes = load<u64>(text) ^ 0x3030303030303030;
  const whole = min(<u32>ctz(nonDigits(bytes)) >> 3, length);
  if (whole < length) {
    if (!isDouble || !whole || load<u8>(text + whole) != 0x2e) return false;
    const kept = (<u64>1 << (whole << 3)) - 1;
    bytes = (bytes & kept) | ((bytes >> 8) & ~kept);
    if (<u32>ctz(nonDigits(bytes)) >> 3 < --length) return false;
  }
  const value = <i64>valueOfDigits(bytes, length);
  if (isDouble) store<f64>(out, <f64>value / <f64>(<i64>powerOfTen(length - whole)));
  else store<i64>(out, value);
  return true;
}

/** Appends a run of digits to `scannedWord`, which may wrap, and returns where the run ends. */
// @ts-ignore: decorator
@inline
function readDigits(at: usize, end: usize): usize {
  while (true) {
    // Eight bytes at once, with no branch on how many are digits: that is what a processor cannot predict.
    const bytes = load<u64>(at) ^ 0x3030303030303030;
    const count = min(<u32>ctz(nonDigits(bytes)) >> 3, <u32>(end - at));
    if (!count) return at;
    scannedWord = scannedWord * powerOfTen(count) + valueOfDigits(bytes, count);
    at += count;
    if (count < 8) return at;
  }
}

/** Adds the exponent that follows an `e` to `lastPower`, and returns its end; or 0 if it has no digits. */
function readExponent(at: usize, end: usize): usize {
  const isNegative = holds(at, end, 0x2d);
  if (isNegative || holds(at, end, 0x2b)) at++;
  const start = at;
  let exponent: i64 = 0;
  for (; at < end && digitAt(at) < 10; at++) exponent = min(exponent * 10 + digitAt(at), EXPONENT_CAP);
  lastPower += isNegative ? -exponent : exponent;
  return at == start ? 0 : at;
}

/**
 * Reads the number that starts at `start` and returns where it ends, at most `end`; or 0 if it is malformed.
 * It skips no blanks. To convert a whole text, compare the result with `end`.
 */
export function scanNumber(start: usize, end: usize, syntax: NumberSyntax): usize {
  const isStrict = syntax == NumberSyntax.Json;
  scannedIsNegative = holds(start, end, 0x2d);
  const integerStart = start + <usize>scannedIsNegative + <usize>(!isStrict && holds(start, end, 0x2b));
  scannedWord = 0;
  const integerEnd = readDigits(integerStart, end);
  const integerDigits = integerEnd - integerStart;
  if (isStrict && (integerDigits == 0 || (integerDigits > 1 && digitAt(integerStart) == 0))) return 0;

  let at = integerEnd;
  let fractionDigits: usize = 0;
  if (holds(at, end, 0x2e)) {
    at = readDigits(at + 1, end);
    fractionDigits = at - integerEnd - 1;
    if (isStrict && fractionDigits == 0) return 0;
  }
  let count = integerDigits + fractionDigits;
  if (count == 0) return 0;
  let first = integerStart;
  for (; first < at && load<u8>(first) <= 0x30; first++) count -= <usize>(load<u8>(first) == 0x30);
  firstDigit = first;
  scannedDigitCount = <i64>count;
  lastPower = -(<i64>fractionDigits);

  if (at < end && (load<u8>(at) | 0x20) == 0x65) at = readExponent(at + 1, end);
  scannedIsInteger = at == integerEnd;
  return at;
}

/** The scanned digits from index `from` to before `to` as an integer, with zeros after the last. At most 19 of them. */
function digitsBetween(from: i32, to: i32): u64 {
  let word: u64 = 0;
  for (let index = 0, at = firstDigit; index < to; index++, at++) {
    const isWritten = index < scannedDigitCount;
    if (isWritten && load<u8>(at) == 0x2e) at++;
    if (index >= from) word = word * 10 + (isWritten ? digitAt(at) : 0);
  }
  return word;
}

/** The nearest double, ties to even; an infinity if it is too large. A close call borrows a block from `arena`. */
export function scannedDouble(arena: usize): f64 {
  const dropped = max<i64>(scannedDigitCount - MAX_WORD_DIGITS, 0);
  const word = dropped ? digitsBetween(0, MAX_WORD_DIGITS) : scannedWord;
  const magnitude = nearestDouble(arena, word, lastPower + dropped, firstDigit, scannedDigitCount);
  return reinterpret<f64>(reinterpret<u64>(magnitude) | (<u64>scannedIsNegative << 63));
}

/** Whether the text is no way to print `value`, which `scannedDouble` has just given: as 9007199254740993.0 is none. */
// @ts-ignore: decorator
@inline
export function scannedLosesDigits(value: f64): bool {
  if (scannedDigitCount > MAX_DOUBLE_DIGITS) return true;
  // A printer rounds a tie to the even digit.
  return scannedWord > MAX_SAFE_WORD && roundingError > (scannedWord & 1 ? 0.499999 : 0.500001) && !isShortest(value);
}

function isShortest(value: f64): bool {
  if (value == 0 || !isFinite(value)) return false;
  findShortest(value, false);
  let digits = scannedWord;
  while (digits % 10 == 0) digits /= 10;
  return digits == shortestDigits;
}

/**
 * Writes the number times 10^`scale` to `out` as an int128, rounded half away from zero.
 * Returns false if that takes more than 38 digits.
 */
export function scannedAtScale(scale: i32, out: usize): bool {
  const width = scannedDigitCount ? scannedDigitCount + lastPower + scale : 0;
  if (width > <i64>MAX_DIGITS) return false;
  let low: u64 = 0;
  let high: u64 = 0;
  if (width == scannedDigitCount && width <= MAX_WORD_DIGITS) {
    low = scannedWord;
  } else if (width >= 0) {
    const kept = <i32>width;
    const split = max(kept - MAX_WORD_DIGITS, 0);
    const unit: u64 = 10_000_000_000_000_000_000;
    const upper = digitsBetween(0, split);
    const lower = digitsBetween(split, kept) + <u64>(digitsBetween(kept, kept + 1) >= 5);
    if (upper == unit - 1 && lower == unit) return false;
    low = upper * unit + lower;
    high = multiplyHigh(upper, unit) + <u64>(low < lower);
  }
  store<u64>(out, scannedIsNegative ? -low : low);
  store<u64>(out, scannedIsNegative ? <u64>negatedHigh(low, high) : high, 8);
  return true;
}

/**
 * Writes the number to `out` as an unscaled int128 that keeps every written digit, and returns its scale.
 * Returns -1 if the digits or the scale would pass 38.
 */
export function scannedExact(out: usize): i32 {
  if (lastPower < -(<i64>MAX_DIGITS)) return -1;
  const scale = <i32>max<i64>(-lastPower, 0);
  return scannedAtScale(scale, out) ? scale : -1;
}
