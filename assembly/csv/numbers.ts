// Numbers as spreadsheets write them: with either decimal mark, and perhaps with thousands set apart.
import { Seen } from "../../src/formats/csv/abi";

export const POINT = 0x2e;
export const COMMA = 0x2c;
const MINUS = 0x2d;
const PLUS = 0x2b;
/** U+2212, in UTF-8. */
const TYPESET_MINUS: u32 = 0x9288e2;
const ZERO = 0x30;
const MAX_EXPONENT: u32 = 308;
/** After a plus sign, an integer that is this long is a telephone number. */
const TELEPHONE_DIGITS: u32 = 7;

/** What `respellNumber` found. */
export let numberSeen: u32 = 0;
export let wholeDigits: u32 = 0;
export let fractionDigits: u32 = 0;

// @ts-ignore: decorator
@inline
export function isDigit(byte: i32): bool {
  return <u32>(byte - ZERO) < 10;
}

/** NaN or an infinity for the words that spell them, in any case; otherwise 0. */
export function nonFiniteWord(at: usize, length: u32): f64 {
  const sign = load<u8>(at);
  const signBytes = <u32>(sign == MINUS || sign == PLUS);
  const word = load<u64>(at + signBytes) | 0x2020202020202020;
  length -= signBytes;
  if (length == 3 && (word & 0xffffff) == 0x6e616e) return NaN;
  const isInfinity = length == 3 ? (word & 0xffffff) == 0x666e69 : length == 8 && word == 0x7974696e69666e69;
  return isInfinity ? (sign == MINUS ? -Infinity : Infinity) : 0;
}

/** The length of a space, no-break space, narrow no-break space or apostrophe; or 0. */
function gapBytes(at: usize): u32 {
  const word = load<u32>(at);
  if (<u8>word == 0x20 || <u8>word == 0x27) return 1;
  if (<u16>word == 0xa0c2) return 2;
  return (word & 0xffffff) == 0xaf80e2 || (word & 0xffffff) == 0x9980e2 ? 3 : 0;
}

/**
 * Writes the number as SQL spells it, which is never longer, and returns where that ends; or 0 if the text is no number.
 * Digits that would not come back as they are, after a leading zero or a telephone's plus, make none.
 */
export function respellNumber(at: usize, end: usize, mark: i32, out: usize): usize {
  const sign = <i32>load<u8>(at);
  if (sign == MINUS || sign == PLUS) store<u8>(out++, load<u8>(at++));
  // As accountants write it. Without a fraction, (1) or 1- may as well be text.
  const isBracketed = sign == 0x28 && load<u8>(end - 1) == 0x29;
  const needsFraction = isBracketed || (isDigit(sign) && load<u8>(end - 1) == MINUS);
  let seen: u32 = Seen.Digits;
  if (needsFraction || (load<u32>(at) & 0xffffff) == TYPESET_MINUS) {
    store<u8>(out++, MINUS);
    at += needsFraction ? <usize>isBracketed : 3;
    end -= <usize>needsFraction;
    seen |= Seen.OtherSign;
  }
  const digits = out;
  let groupEnd: usize = 0;
  while (at < end) {
    const byte = <i32>load<u8>(at);
    if (isDigit(byte)) {
      store<u8>(out++, <u8>byte);
      at++;
      continue;
    }
    if (byte == mark) break;
    const isMark = byte == POINT + COMMA - mark;
    const gap = isMark ? 1 : gapBytes(at);
    if (!gap) break;
    if (groupEnd ? out != groupEnd : out - digits - 1 > 2) return 0;
    seen |= !isMark ? Seen.Gap : byte == POINT ? Seen.Point : Seen.Comma;
    groupEnd = out + 3;
    at += gap;
  }
  const whole = <u32>(out - digits);
  if ((groupEnd && out != groupEnd) || (whole > 1 && load<u8>(digits) == ZERO)) return 0;
  let scale: u32 = 0;
  if (at < end && <i32>load<u8>(at) == mark) {
    seen |= mark == POINT ? Seen.Point : Seen.Comma;
    store<u8>(out++, POINT);
    for (at++; at < end && isDigit(load<u8>(at)); at++, scale++) store<u8>(out++, load<u8>(at));
    if (!scale) return 0;
  } else {
    if (!whole || needsFraction || (sign == PLUS && whole >= TELEPHONE_DIGITS)) return 0;
    if (whole > 15) seen |= Seen.LongInteger;
    if (whole > 19 || (whole == 19 && exceedsInt64(digits))) seen |= Seen.Past64Bits;
  }
  if (at < end) {
    if ((load<u8>(at) | 0x20) != 0x65) return 0;
    store<u8>(out++, load<u8>(at++));
    const exponentSign = load<u8>(at);
    if (exponentSign == MINUS || exponentSign == PLUS) store<u8>(out++, load<u8>(at++));
    if (end - at - 1 > 2) return 0;
    let exponent: u32 = 0;
    for (; at < end; at++) {
      if (!isDigit(load<u8>(at))) return 0;
      exponent = exponent * 10 + (load<u8>(at) & 15);
      store<u8>(out++, load<u8>(at));
    }
    if (exponentSign == MINUS ? exponent > 324 : exponent + whole > MAX_EXPONENT) return 0;
    seen |= Seen.Floating;
  }
  numberSeen = seen;
  wholeDigits = whole;
  fractionDigits = scale;
  return out;
}

function exceedsInt64(digits: usize): bool {
  let value: u64 = 0;
  for (let index: usize = 0; index < 19; index++) value = value * 10 + (load<u8>(digits + index) & 15);
  return <i64>value < 0;
}
