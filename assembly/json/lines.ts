import { byteAt, Char, closesContainer } from "./text";

/** A bit for each of the 16 bytes at `at` that is a newline. */
// @ts-ignore: decorator
@inline
export function newlinesAt(at: usize): u32 {
  return i8x16.bitmask(i8x16.eq(v128.load(at), i8x16.splat(<i8>Char.Newline)));
}

/** Keeps the bits of the bytes that lie before `end`. */
// @ts-ignore: decorator
@inline
function before(bits: u32, at: usize, end: usize): u32 {
  return end - at < 16 ? bits & ((1 << <u32>(end - at)) - 1) : bits;
}

export function countNewlines(at: usize, end: usize): u32 {
  let count: u32 = 0;
  for (; at < end; at += 16) count += popcnt(before(newlinesAt(at), at, end));
  return count;
}

/** The number of bytes that do not continue a UTF-8 sequence. */
export function countColumns(at: usize, end: usize): u32 {
  let count: u32 = 0;
  for (; at < end; at += 16) count += popcnt(before(i8x16.bitmask(i8x16.gt_s(v128.load(at), i8x16.splat(-65))), at, end));
  return count;
}

/** The address after the last newline, or `start` if there is none. */
export function lastLineStart(start: usize, end: usize): usize {
  while (end > start) {
    const at = end - min<usize>(end - start, 16);
    const newlines = before(newlinesAt(at), at, end);
    if (newlines) return at + 32 - clz(newlines);
    end = at;
  }
  return start;
}

/**
 * Where to stop parsing text that goes on past `end`, so that no number, word, escape or character is cut in two.
 * A late line end is best, since it usually leaves no partial record to parse again.
 */
export function jsonSafeEnd(start: usize, end: usize): usize {
  const middle = start + ((end - start) >> 1);
  const lineStart = lastLineStart(middle, end);
  if (lineStart != middle) return lineStart;
  for (; end > start; end--) {
    const byte = byteAt(end - 1);
    if (byte <= Char.Space || byte == Char.Quote || byte == Char.Comma || closesContainer(byte)) break;
  }
  return end;
}

/** Turns ascending int64 addresses within a text that starts on `firstLine` into the lines that they lie on. */
export function addressesToLines(starts: usize, count: u32, text: usize, firstLine: f64): void {
  for (let line = <i64>firstLine; count; count--, starts += 8) {
    const start = load<usize>(starts);
    line += countNewlines(text, start);
    store<i64>(starts, line);
    text = start;
  }
}

/** Adds `base` to each int64; or, unless `first` is negative, writes `base` plus the numbers from `first` on. */
export function markPositions(data: usize, count: u32, base: f64, first: f64): void {
  for (let row: u32 = 0; row < count; row++, data += 8) store<i64>(data, <i64>base + (first < 0 ? load<i64>(data) : <i64>first + row));
}
