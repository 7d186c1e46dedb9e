import { Buffer } from "../core/buffer";
import { callAt } from "../functions/call";
import { findBytes, nextCharacter } from "../functions/characters";

/** In a compiled pattern, bytes that UTF-8 never uses stand for the wildcards. */
const enum Wildcard {
  One = 0xfe,
  Any = 0xff,
}

/** The number of bytes before the first wildcard. */
// @ts-ignore: decorator
@inline
function literalLength(pattern: usize, end: usize): u32 {
  let at = pattern;
  while (at < end && <i32>load<u8>(at) < Wildcard.One) at++;
  return <u32>(at - pattern);
}

/** Only the latest `%` is ever widened, so the cost is at most the product of the lengths. */
function matches(text: usize, textEnd: usize, pattern: usize, patternEnd: usize): bool {
  let retryPattern: usize = 0;
  let retryText: usize = 0;
  let literal: u32 = 0;
  while (pattern < patternEnd || text < textEnd) {
    const wanted = pattern < patternEnd ? <u32>load<u8>(pattern) : 0x100;
    if (wanted == Wildcard.Any) {
      retryPattern = ++pattern;
      if (pattern == patternEnd) return true;
      retryText = text;
      literal = literalLength(pattern, patternEnd);
    } else if (text >= textEnd) {
      return false;
    } else if (wanted == Wildcard.One || wanted == load<u8>(text)) {
      text = wanted == Wildcard.One ? nextCharacter(text) : text + 1;
      pattern++;
      continue;
    } else if (retryPattern) {
      retryText = nextCharacter(retryText);
    } else {
      return false;
    }
    if (literal && (retryText = findBytes(retryText, textEnd, retryPattern, literal)) == textEnd) return false;
    text = retryText + literal;
    pattern = retryPattern + literal;
  }
  return true;
}

/** Rewrites a pattern with `Wildcard` bytes and no escapes, and returns the end of what it wrote. */
function compile(pattern: usize, length: u32, escape: i32, out: usize): usize {
  for (const end = pattern + length; pattern < end; pattern++) {
    let byte = <i32>load<u8>(pattern);
    if (byte == escape && pattern + 1 < end) byte = load<u8>(++pattern);
    else if (byte == 0x25) byte = Wildcard.Any;
    else if (byte == 0x5f) byte = Wildcard.One;
    store<u8>(out++, byte);
  }
  return out;
}

/** (text, pattern, escape: an ASCII byte or -1) */
export function matchLike(address: usize): void {
  const call = callAt(address);
  const compiled = Buffer.create(call.arena);
  let end: usize = 0;
  // The pattern's first bytes are compared at once, which settles most rows.
  let prefix: u32 = 0;
  for (let row: u32 = 0; row < call.count; row++) {
    if (row == 0 || call.operand(1).step) {
      const length = call.length(1, row);
      end = compile(call.start(1, row), length, <i32>call.integer(2, 0), compiled.reserve(length));
      prefix = min<u32>(literalLength(compiled.start, end), 16);
    }
    if (call.isNull(row)) continue;
    const text = call.start(0, row), textLength = call.length(0, row);
    const sameBytes = <u32>ctz(~i8x16.bitmask(i8x16.eq(v128.load(text), v128.load(compiled.start))));
    call.set<u8>(row, <u8>(min(sameBytes, textLength) >= prefix && matches(text + prefix, text + textLength, compiled.start + prefix, end)));
  }
}
