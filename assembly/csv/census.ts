// What all the cells of a column could be, and their conversion to the spelling that CAST knows.
import { CensusWord, Seen, Spelling } from "../../src/formats/csv/abi";
import { arenaAllocate, arenaAllocatePacked } from "../core/arena";
import { equalBytes } from "../core/bytes";
import { NumberSyntax, scannedDouble, scannedLosesDigits, scanNumber } from "../number/parse";
import { momentNanos } from "../time/moment";
import { parseDateTime, parseTime } from "../time/parse";
import { parseBooleanWord } from "../variant/number-text";
import { DATE_GROWTH_BYTES, dateSeen, respellDate } from "./dates";
import { COMMA, fractionDigits, isDigit, nonFiniteWord, numberSeen, POINT, respellNumber, wholeDigits } from "./numbers";
import { SPACE } from "./records";

/** Longer cells are text. */
const MAX_TYPED_BYTES: u32 = 96;
const MAX_DATE_BYTES: u32 = 10;
const SPARE_MISFITS: u32 = 8;

let scratchArena: usize = 0;
/** This thread's room for one respelled cell. */
let scratch: usize = 0;
/** Set by `trim`. */
let cellEnd: usize = 0;

export function csvBeginCensus(arena: usize): void {
  scratchArena = arena;
  scratch = arenaAllocate(arena, MAX_TYPED_BYTES + DATE_GROWTH_BYTES);
}

// @ts-ignore: decorator
@inline
function trim(at: usize, length: u32): usize {
  let end = at + length;
  while (at < end && load<u8>(at) == SPACE) at++;
  while (at < end && load<u8>(end - 1) == SPACE) end--;
  cellEnd = end;
  return at;
}

// @ts-ignore: decorator
@inline
function raise(word: usize, value: u32): void {
  store<u32>(word, max(load<u32>(word), value));
}

/** Adds a cell to its column's entry. Most numbers are short, and have no sign or mark but a point that only one reading allows. */
// @ts-ignore: decorator
@inline
export function countCell(entry: usize, at: usize, length: u32): void {
  if (!length) return;
  const bytes = v128.load(at);
  const others = ~i8x16.bitmask(i8x16.lt_u(i8x16.sub(bytes, i8x16.splat(0x30)), i8x16.splat(10))) & ((1 << length) - 1);
  const whole = others ? <u32>ctz(others) : length;
  const ruledOut = load<u32>(entry);
  const isPlain = length < 16 && whole != 0 && (load<u8>(at) != 0x30 || whole == 1) && !(ruledOut & Spelling.Point);
  if (!isPlain || (others && (others & (others - 1) || load<u8>(at + whole) != POINT || whole == length - 1 || !(ruledOut & Spelling.Comma))))
    return countOther(entry, trim(at, length), cellEnd);
  store<u32>(entry, ruledOut | (Spelling.Any & ~Spelling.Number));
  store<u32>(entry, load<u32>(entry, 4) | Seen.Value | Seen.Digits | (others ? Seen.Point : 0), 4);
  raise(entry + (CensusWord.Whole << 2), whole);
  raise(entry + ((others ? CensusWord.Scale : CensusWord.CommaWhole) << 2), others ? length - whole - 1 : whole);
  addOne(entry + (CensusWord.Values << 2));
}

// @ts-ignore: decorator
@inline
function addOne(word: usize): u32 {
  store<u32>(word, load<u32>(word) + 1);
  return load<u32>(word);
}

/** One makes its column text. The census goes on while they are few, so that a warning can name the first. */
function countMisfit(entry: usize, at: usize, length: u32): void {
  const first = entry + (CensusWord.Misfit << 2);
  store<u32>(entry, load<u32>(entry, 4) | Seen.Value, 4);
  if (!load<u32>(first)) store<u64>(first, <u64>at | (<u64>length << 32));
  else if (length == load<u32>(first, 4) && equalBytes(at, load<usize>(first), length)) return;
  if (addOne(entry + (CensusWord.Misfits << 2)) > load<u32>(entry + (CensusWord.Values << 2)) + SPARE_MISFITS) store<u32>(entry, Spelling.Any);
}

function countOther(entry: usize, at: usize, end: usize): void {
  const length = <u32>(end - at);
  if (!length) return;
  const open = length > MAX_TYPED_BYTES ? 0 : ~load<u32>(entry);
  let fits: u32 = 0;
  let seen: u32 = Seen.Value;
  for (let spelling: u32 = Spelling.Point; spelling <= <u32>Spelling.Comma; spelling <<= 1) {
    const stop = open & spelling ? respellNumber(at, end, spelling == Spelling.Point ? POINT : COMMA, scratch) : 0;
    if (!stop) continue;
    fits |= spelling;
    seen |= numberSeen;
    if (fractionDigits && wholeDigits + fractionDigits > 15) {
      scanNumber(scratch, stop, NumberSyntax.Sql);
      if (scannedLosesDigits(scannedDouble(scratchArena))) seen |= Seen.LongFraction;
    }
    const words = entry + ((spelling == Spelling.Point ? CensusWord.Whole : CensusWord.CommaWhole) << 2);
    raise(words, wholeDigits);
    raise(words + 4, fractionDigits);
  }
  if (!fits && open & Spelling.Number && nonFiniteWord(at, length) != 0) {
    fits = Spelling.Number;
    seen |= Seen.Floating;
  }
  if (!fits && open & Spelling.Date) {
    if (isDigit(load<u8>(at)) && !isDigit(load<u8>(at, 4)) && parseDateTime(at, length)) {
      fits = Spelling.Date;
      seen |= clockSeen(length);
    } else {
      for (let order: u32 = Spelling.DayFirst; order <= <u32>Spelling.YearFirst; order <<= 1) {
        const stop = open & order ? respellDate(at, end, order, scratch) : 0;
        if (!stop || !parseDateTime(scratch, <u32>(stop - scratch))) continue;
        fits |= order;
        seen |= dateSeen | clockSeen(<u32>(stop - scratch));
      }
    }
  }
  if (!fits && open & Spelling.Time && parseTime(at, length)) fits = Spelling.Time;
  if (!fits && open & Spelling.Boolean && parseBooleanWord(at, length) >= 0) fits = Spelling.Boolean;
  if (!fits) {
    if (!(load<u32>(entry, 4) & Seen.Lenient)) countMisfit(entry, at, length);
    return;
  }
  addOne(entry + (CensusWord.Values << 2));
  store<u32>(entry, load<u32>(entry) | (Spelling.Any & ~fits));
  store<u32>(entry, load<u32>(entry, 4) | seen, 4);
  const example = entry + (CensusWord.Example << 2);
  if (seen & (Seen.Point | Seen.Comma | Seen.OrderedDate) && !load<u32>(example)) store<u64>(example, <u64>at | (<u64>length << 32));
}

function clockSeen(length: u32): u32 {
  return length <= MAX_DATE_BYTES ? 0 : momentNanos % 1000 ? Seen.Clock | Seen.Nanos : Seen.Clock;
}

/** Points each slot that has this spelling of a number or a date at a copy in SQL's. */
export function csvRespell(arena: usize, slots: usize, count: u32, spelling: Spelling): void {
  for (; count; count--, slots += 8) {
    const at = trim(load<usize>(slots), load<u32>(slots, 4));
    const end = cellEnd;
    if (end - at - 1 >= MAX_TYPED_BYTES) continue;
    const out = arenaAllocatePacked(arena, end - at + DATE_GROWTH_BYTES);
    const stop = spelling & Spelling.Date ? respellDate(at, end, spelling, out) : respellNumber(at, end, spelling == Spelling.Point ? POINT : COMMA, out);
    if (stop) store<u64>(slots, <u64>out | (<u64>(stop - out) << 32));
  }
}

/** Fills in the doubles whose text is NaN or an infinity, which CAST leaves NULL. */
export function csvNonFinite(slots: usize, count: u32, doubles: usize, valid: usize): void {
  for (let row: u32 = 0; row < count; row++, slots += 8) {
    if (load<u8>(valid + row)) continue;
    const at = trim(load<usize>(slots), load<u32>(slots, 4));
    const value = at == cellEnd ? 0 : nonFiniteWord(at, <u32>(cellEnd - at));
    store<f64>(doubles + (row << 3), value);
    store<u8>(valid + row, <u8>(value != 0));
  }
}
