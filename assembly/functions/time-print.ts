import { JodaField } from "../../src/functions/abi";
import { powerOfTen } from "../number/int128";
import { Buffer } from "../core/buffer";
import { bytesFor } from "../core/arena";
import { copyBytes } from "../core/bytes";
import { digitCount, printDigits, printInt, printSign } from "../number/print";
import { civilDay, civilFromDays, civilMonth, civilYear, daysFromCivil, floorDivide, MICROS_PER_DAY, MICROS_PER_SECOND, weekdayOf } from "../time/civil";
import { weekOf, weekYear } from "./calendar";
import { callAt } from "./call";
import { appendBytes } from "./characters";
import { Char, FIRST_WEEKDAY_NAME, nameAt, nameLength, SHORT_NAME_BYTES, weekModeOf } from "./time-format";

/** `%r` grows the most. */
const MAX_GROWTH: u32 = 6;
/** "th", "st", "nd" and "rd". */
const ORDINAL_SUFFIXES = memory.data<u16>([0x6874, 0x7473, 0x646e, 0x6472]);

// @ts-ignore: decorator
@inline
function printByte(to: usize, byte: u32): usize {
  store<u8>(to, byte);
  return to + 1;
}

// @ts-ignore: decorator
@inline
function printPair(to: usize, value: u32): usize {
  const tens = (value * 103) >> 10;
  store<u16>(to, 0x3030 + tens + ((value - tens * 10) << 8));
  return to + 2;
}

// @ts-ignore: decorator
@inline
function printYear(to: usize, year: i32): usize {
  if (<u32>year <= 9999) return printPair(printPair(to, <u32>year / 100), <u32>year % 100);
  return printDigits(printSign(to, year < 0), abs(year), max(digitCount(abs(year)), 4));
}

// @ts-ignore: decorator
@inline
function printName(to: usize, name: usize, isShort: bool): usize {
  return appendBytes(to, name, isShort ? SHORT_NAME_BYTES : nameLength(name));
}

// @ts-ignore: decorator
@inline
function twelveHour(second: u32): u32 {
  return ((second / 3600 + 11) % 12) + 1;
}

function printTimeOfDay(to: usize, hour: u32, second: u32): usize {
  return printPair(printByte(printPair(printByte(printPair(to, hour), Char.Colon), (second / 60) % 60), Char.Colon), second % 60);
}

function printHalfOfDay(to: usize, second: u32): usize {
  return printByte(printByte(to, second < 12 * 3600 ? Char.A : Char.P), Char.M);
}

function printOffset(to: usize, micros: i64, hasColon: bool): usize {
  const minutes = <u32>(abs(micros) / MICROS_PER_SECOND) / 60;
  to = printPair(printByte(to, micros < 0 ? Char.Minus : Char.Plus), minutes / 60);
  return printPair(hasColon ? printByte(to, Char.Colon) : to, minutes % 60);
}

function dropLeadingZeros(start: usize, end: usize): usize {
  for (; end - start > 1 && load<u8>(start) == Char.Zero; end--) store<u64>(start, load<u64>(start, 1));
  return end;
}

/** The civil date is that of `days`. A character that is no specifier stands for itself. */
// @ts-ignore: decorator
@inline
function printField(to: usize, specifier: i32, days: i64, second: u32, micros: u32, names: usize): usize {
  switch (specifier) {
    case Char.Y: return printYear(to, civilYear);
    case Char.m: return printPair(to, civilMonth);
    case Char.d: return printPair(to, civilDay);
    case Char.H: return printPair(to, second / 3600);
    case Char.i: return printPair(to, (second / 60) % 60);
    case Char.S: case Char.s: return printPair(to, second % 60);
    case Char.f: return printDigits(to, micros, 6);
    case Char.y: return printPair(to, abs(civilYear) % 100);
    case Char.c: return printInt(to, civilMonth);
    case Char.e: return printInt(to, civilDay);
    case Char.D: {
      to = printInt(to, civilDay);
      const last = civilDay % 10;
      store<u16>(to, load<u16>(ORDINAL_SUFFIXES + (last > 3 || civilDay / 10 == 1 ? 0 : last << 1)));
      return to + 2;
    }
    case Char.j: return printDigits(to, days - daysFromCivil(civilYear, 1, 1) + 1, 3);
    case Char.h: case Char.I: return printPair(to, twelveHour(second));
    case Char.k: return printInt(to, second / 3600);
    case Char.l: return printInt(to, twelveHour(second));
    case Char.p: return printHalfOfDay(to, second);
    case Char.T: return printTimeOfDay(to, second / 3600, second);
    case Char.r: return printHalfOfDay(printByte(printTimeOfDay(to, twelveHour(second), second), Char.Space), second);
    case Char.b: case Char.M: return printName(to, nameAt(names, civilMonth - 1), specifier == Char.b);
    case Char.a: case Char.W: return printName(to, nameAt(names, FIRST_WEEKDAY_NAME + weekdayOf(days)), specifier == Char.a);
    case Char.w: return printByte(to, Char.Zero + weekdayOf(days));
    case Char.U: case Char.u: case Char.V: case Char.v: return printPair(to, weekOf(days, weekModeOf(specifier)));
    case Char.X: case Char.x:
      weekOf(days, weekModeOf(specifier));
      return printYear(to, weekYear);
    case JodaField.IsoWeekday: return printByte(to, Char.Zero + 1 + weekdayOf(days - 1));
    default:
      if (<u32>(specifier - 1) >= <u32>JodaField.LongestFraction) return printByte(to, specifier);
      return printDigits(to, (micros * 1000) / <u32>powerOfTen(JodaField.LongestFraction - specifier), specifier);
  }
}

/** (time, format, names, and for a format with an offset the microseconds that the time is ahead of UTC) */
export function formatTimes(address: usize): void {
  const call = callAt(address);
  const scratch = Buffer.create(call.arena);
  const names = call.start(2, 0);
  let latestDay = i64.MIN_VALUE;
  for (let row: u32 = 0; row < call.count; row++) {
    if (call.isNull(row)) continue;
    const days = floorDivide(call.integer(0, row), MICROS_PER_DAY);
    if (days != latestDay) civilFromDays((latestDay = days));
    const microsOfDay = <u64>(call.integer(0, row) - days * MICROS_PER_DAY);
    const second = <u32>(microsOfDay / MICROS_PER_SECOND);
    const micros = <u32>(microsOfDay - <u64>second * MICROS_PER_SECOND);
    const start = scratch.reserve(bytesFor(call.length(1, row), MAX_GROWTH));
    let to = start;
    for (let at = call.start(1, row), end = at + call.length(1, row); at < end; at++) {
      const byte = <i32>load<u8>(at);
      if (byte != Char.Percent || at + 1 == end) {
        to = printByte(to, byte);
        continue;
      }
      const isUnpadded = <i32>load<u8>(++at) == JodaField.Unpadded && at + 2 < end;
      if (isUnpadded) at += 2;
      const specifier = <i32>load<u8>(at);
      const field = to;
      if ((specifier | 1) == JodaField.OffsetWithColon && call.operandCount > 3) to = printOffset(to, call.integer(3, row), specifier != JodaField.Offset);
      else to = printField(to, specifier, days, second, micros, names);
      if (isUnpadded) to = dropLeadingZeros(field, to);
    }
    copyBytes(call.newText(row, to - start), start, to - start);
  }
}
