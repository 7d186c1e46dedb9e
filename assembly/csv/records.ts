// CSV's grammar: RFC 4180, with any delimiter. A quote counts only at the start of a cell, which spaces may precede.
import { CsvFlag, CsvProblem } from "../../src/formats/csv/abi";
import { arenaAllocatePacked, arenaAllocateZeroed } from "../core/arena";
import { Buffer } from "../core/buffer";
import { equalBytes } from "../core/bytes";
import { lastLineStart } from "../json/lines";

const NEWLINE = 0x0a;
const RETURN = 0x0d;
export const SPACE = 0x20;
const BYTE_ORDER_MARK: u32 = 0xbfbbef;

/** Set by `closingQuote`. */
let hasEscapes = false;

/** The first of two bytes from `at` on, or `end`. */
// @ts-ignore: decorator
@inline
export function findEither(at: usize, end: usize, a: i32, b: i32): usize {
  for (; at < end; at += 16) {
    const bytes = v128.load(at);
    const found = i8x16.bitmask(v128.or(i8x16.eq(bytes, i8x16.splat(<i8>a)), i8x16.eq(bytes, i8x16.splat(<i8>b))));
    if (found) return min(at + ctz(found), end);
  }
  return end;
}

/** A bit for each of 64 bytes that is a newline or one of these two. */
// @ts-ignore: decorator
@inline
function findMarks(at: usize, a: i32, b: i32): u64 {
  let marks: u64 = 0;
  for (let offset: u32 = 0; offset < 64; offset += 16) {
    const bytes = v128.load(at + offset);
    const either = v128.or(i8x16.eq(bytes, i8x16.splat(<i8>a)), i8x16.eq(bytes, i8x16.splat(<i8>b)));
    marks |= <u64>i8x16.bitmask(v128.or(either, i8x16.eq(bytes, i8x16.splat(<i8>NEWLINE)))) << offset;
  }
  return marks;
}

/** Starts with the words of `ReaderWord`. */
@unmanaged
export class CsvReader {
  problem: CsvProblem;
  problemAt: usize;
  next: usize;
  cellCount: u32;
  /** A text slot for each cell. That of a NULL is zero. */
  cells: usize;
  rowCount: u32;
  blankCount: u32;
  repeatedHeaderCount: u32;
  lastRow: usize;
  /** Whether the record has no value. */
  isBlank: u32;
  flags: CsvFlag;
  delimiter: i32;
  /** -1 for none. */
  quote: i32;
  /** The quote, if there is no other. */
  escape: i32;
  nullText: usize;
  nullLength: u32;
  /** A record that starts with it has no cells. */
  skipPrefix: usize;
  skipLength: u32;
  /** As the file has it, without its line end. */
  header: usize;
  headerLength: u32;
  /** Whether the dialect allows `readCommon`. */
  isCommon: bool;
  arena: usize;
  room: Buffer;

  /** Reads the record at `at`. It goes on past a problem, so that `next` is always a record's start. */
  @inline read(at: usize, end: usize): void {
    this.problem = CsvProblem.None;
    if (!this.isCommon || !this.readCommon(at, end)) this.readAny(at, end);
    const skipLength = this.skipLength;
    if (!skipLength || <usize>skipLength > end - at || !equalBytes(at, this.skipPrefix, skipLength)) return;
    if (this.problem != CsvProblem.UnclosedQuote) this.problem = this.cellCount = 0;
  }

  /** Goes from mark to mark. Gives up on a record that is blank, bad or unended, has stray quotes or outgrows the room. */
  private readCommon(start: usize, end: usize): bool {
    const delimiter = this.delimiter;
    const quote = this.quote;
    const cells = this.room.start;
    const cellsEnd = cells + this.room.capacity;
    let out = cells;
    let base = start;
    let marks = findMarks(base, delimiter, quote);
    // The quotes that the cell has had so far: it is open while they are odd.
    let quotes: u32 = 0;
    let closedAt: usize = 0;
    while (true) {
      while (!marks) {
        base += 64;
        if (base >= end) return false;
        marks = findMarks(base, delimiter, quote);
      }
      const at = base + <usize>ctz(marks);
      marks &= marks - 1;
      if (at >= end) return false;
      const byte = <i32>load<u8>(at);
      if (byte == quote) {
        if (!(quotes & 1) && at != (quotes ? closedAt : start)) return false;
        quotes++;
        closedAt = at + 1;
        continue;
      }
      if (quotes & 1) continue;
      const stop = byte == NEWLINE && at > start && load<u8>(at - 1) == RETURN ? at - 1 : at;
      let length = <u32>(stop - start);
      if (quotes) {
        if (stop != closedAt) return false;
        const first = start + 1;
        start = quotes > 2 ? arenaAllocatePacked(this.arena, length) : first;
        length = quotes > 2 ? this.unescape(first, stop - 1, start) : length - 2;
        quotes = 0;
      } else start = select<usize>(start, 0, length != 0);
      if (out == cellsEnd) return false;
      store<u64>(out, <u64>start | (<u64>length << 32));
      out += 8;
      start = at + 1;
      if (byte == NEWLINE) break;
    }
    this.cells = cells;
    this.cellCount = <u32>(out - cells) >> 3;
    this.isBlank = 0;
    this.next = start;
    for (let cell = cells; cell < out; cell += 8) if (load<u32>(cell, 4) && load<u8>(load<usize>(cell)) != SPACE) return true;
    return false;
  }

  private readAny(at: usize, end: usize): void {
    const delimiter = this.delimiter;
    const quote = this.quote;
    const trims = this.flags & CsvFlag.TrimsSpaces;
    const nullLength = this.nullLength;
    const room = this.room;
    let lengths: u32 = 0;
    let quotedCount: u32 = 0;
    room.length = 0;
    while (true) {
      let start = at;
      let length: u32;
      let first = at;
      if (delimiter != SPACE) while (first < end && load<u8>(first) == SPACE) first++;
      if (<i32>load<u8>(first) == quote && first < end) {
        start = first + 1;
        const close = this.closingQuote(start, end);
        length = <u32>(close - start);
        if (close == end) this.note(CsvProblem.UnclosedQuote, first);
        else if (hasEscapes) {
          start = arenaAllocatePacked(this.arena, length);
          length = this.unescape(first + 1, close, start);
        }
        for (at = min(close + 1, end); at < end; at++) {
          const byte = <i32>load<u8>(at);
          if (byte == delimiter || byte == NEWLINE) break;
          if (byte != SPACE && byte != RETURN) this.note(CsvProblem.TextAfterQuote, at);
        }
        lengths |= length;
        quotedCount++;
      } else {
        at = findEither(first, end, delimiter, NEWLINE);
        let stop = at;
        if (load<u8>(stop - 1) == RETURN && stop > first && (at == end || load<u8>(at) == NEWLINE)) stop--;
        lengths |= <u32>(stop - first);
        if (trims) for (start = first; stop > start && load<u8>(stop - 1) == SPACE; ) stop--;
        length = <u32>(stop - start);
        if (length == nullLength && equalBytes(start, this.nullText, length)) length = 0;
        if (!length && !(this.flags & CsvFlag.WholeLines)) start = 0;
      }
      room.push<u64>(<u64>start | (<u64>length << 32));
      if (at == end || load<u8>(at) == NEWLINE) break;
      at++;
    }
    this.cells = room.start;
    this.cellCount = <u32>(room.length >> 3);
    // "" is an empty value, unless it is how a writer that quotes every cell pads a table.
    this.isBlank = <u32>(!lengths && (!quotedCount || (quotedCount > 1 && quotedCount == this.cellCount)));
    this.next = min(at + 1, end);
  }

  /** If the record at `at` is the header again, as where files were joined, returns where the next starts. Otherwise 0. */
  afterHeader(at: usize, end: usize): usize {
    if ((load<u32>(at) & 0xffffff) == BYTE_ORDER_MARK) at += 3;
    if (load<u8>(at) != load<u8>(this.header)) return 0;
    let stop = at + this.headerLength;
    if (stop > end || !equalBytes(at, this.header, this.headerLength)) return 0;
    if (stop < end && load<u8>(stop) == RETURN) stop++;
    return stop == end ? end : load<u8>(stop) == NEWLINE ? stop + 1 : 0;
  }

  note(problem: CsvProblem, at: usize): void {
    if (this.problem && problem != CsvProblem.UnclosedQuote) return;
    this.problem = problem;
    this.problemAt = at;
  }

  /** `at` follows the opening quote. Returns `end` if there is no closing one. */
  closingQuote(at: usize, end: usize): usize {
    const quote = this.quote;
    hasEscapes = false;
    while (true) {
      at = findEither(at, end, quote, this.escape);
      if (at == end || (<i32>load<u8>(at) == quote && (at + 1 == end || <i32>load<u8>(at, 1) != quote))) return at;
      hasEscapes = true;
      at += 2;
    }
  }

  private unescape(at: usize, end: usize, out: usize): u32 {
    const quote = i8x16.splat(<i8>this.quote);
    const escape = i8x16.splat(<i8>this.escape);
    const start = out;
    while (at < end) {
      const bytes = v128.load(at);
      const plain = min<usize>(ctz(i8x16.bitmask(v128.or(i8x16.eq(bytes, quote), i8x16.eq(bytes, escape))) | 0x10000), end - at);
      v128.store(out, bytes);
      out += plain;
      at += plain;
      if (plain == 16 || at == end) continue;
      store<u8>(out++, load<u8>(at, 1));
      at += 2;
    }
    return <u32>(out - start);
  }
}

/** Cells that had escapes are copied to `arena`; the others point into the text. */
export function csvReaderCreate(arena: usize, delimiter: i32, quote: i32, escape: i32, flags: CsvFlag, nullText: usize, nullLength: u32, skipPrefix: usize, skipLength: u32, header: usize, headerLength: u32): usize {
  const reader = changetype<CsvReader>(arenaAllocateZeroed(arena, offsetof<CsvReader>()));
  reader.arena = arena;
  reader.delimiter = delimiter;
  reader.quote = quote;
  reader.escape = escape;
  reader.flags = flags;
  reader.nullText = nullText;
  reader.nullLength = nullLength;
  reader.skipPrefix = skipPrefix;
  reader.skipLength = skipLength;
  reader.header = header;
  reader.headerLength = headerLength;
  reader.isCommon = quote >= 0 && escape == quote && delimiter != quote && !nullLength && !(flags & CsvFlag.TrimsSpaces);
  reader.room = Buffer.create(arena);
  return changetype<usize>(reader);
}

export function csvReadRecord(reader: usize, at: usize, end: usize): void {
  changetype<CsvReader>(reader).read(at, end);
}

/** The end of the last whole record in a text that starts with a record and goes on past `end`. It looks only at quotes. */
export function csvLastBorder(address: usize, start: usize, end: usize): usize {
  const reader = changetype<CsvReader>(address);
  const quote = reader.quote;
  if (quote < 0) return lastLineStart(start, end);
  let border = start;
  for (let at = start; at < end; at++) {
    const found = findEither(at, end, quote, quote);
    const lineStart = lastLineStart(at, found);
    if (lineStart > at) border = lineStart;
    let before = (at = found);
    if (reader.delimiter != SPACE) while (before > border && load<u8>(before - 1) == SPACE) before--;
    if (found < end && (before == border || <i32>load<u8>(before - 1) == reader.delimiter)) at = reader.closingQuote(found + 1, end);
  }
  return border;
}
