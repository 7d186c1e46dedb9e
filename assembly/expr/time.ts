// Calendar work on wall-clock microseconds. The slots of NULL rows are left unspecified.
import { REMEMBERED_DAYS, TimeField, TimeUnit } from "../../src/core/operations";
import { callAt } from "../functions/call";
import {
  civilDay,
  civilFromDays,
  civilMonth,
  civilYear,
  daysFromCivil,
  daysInMonth,
  floorDivide,
  MICROS_PER_DAY,
  MICROS_PER_SECOND,
  weekdayOf,
} from "../time/civil";
import { localToUtcMicros, utcToLocalMicros, zoneIsUtc } from "../time/zone";
import { allWithin, isRunWithin } from "../vector/range";

const MICROS_PER_MINUTE: i64 = 60 * MICROS_PER_SECOND;
const MICROS_PER_HOUR: i64 = 60 * MICROS_PER_MINUTE;
/** Days from the epoch that a DATETIME can hold, less a year for truncation. */
const MAX_DAYS: i64 = i64.MAX_VALUE / MICROS_PER_DAY - 367;

// @ts-ignore: decorator
@inline
function floorRemainder(value: i64, divisor: i64): i64 {
  return value - floorDivide(value, divisor) * divisor;
}

function calendarField(field: TimeField, days: i64): i64 {
  if (field == TimeField.DayOfWeek) return weekdayOf(days) + 1;
  civilFromDays(days);
  if (field == TimeField.Year) return civilYear;
  if (field == TimeField.Quarter) return (civilMonth + 2) / 3;
  if (field == TimeField.Month) return civilMonth;
  return field == TimeField.Day ? civilDay : days - daysFromCivil(civilYear, 1, 1) + 1;
}

// @ts-ignore: decorator
@inline
function rememberedField(field: TimeField, days: i64, memo: usize): i64 {
  const entry = memo + ((<u32>days % REMEMBERED_DAYS) << 3);
  if (load<i32>(entry) != <i32>days || !load<i32>(entry, 4)) {
    store<i32>(entry, <i32>days);
    store<i32>(entry, <i32>calendarField(field, days), 4);
  }
  return load<i32>(entry, 4);
}

const RUN_ROWS: u32 = 128;
const RUN_MASK: usize = (RUN_ROWS << 3) - 1;

/** Gives `answer` to the whole blocks of rows, from the offset `at`, that lie in the span. Returns the offset after them. */
function repeatAnswer(data: usize, at: usize, count: u32, spanStart: i64, spanMicros: i64, answer: i64, out: usize): usize {
  while (at + RUN_MASK < count << 3 && isRunWithin(data + at, RUN_ROWS, spanStart, spanMicros)) {
    for (const end = at + RUN_MASK; at < end; at += 16) v128.store(out + at, i64x2.splat(answer));
  }
  return at;
}

/**
 * Events come nearly in order, so neighbouring rows mostly share an answer: it is worked out again only when a row leaves
 * the span of `spanMicros` that the last one was in. For times in no order, `memo` is 8 bytes of zeros for each remembered day.
 */
export function extractTimeField(field: TimeField, data: usize, count: u32, memo: usize, out: usize): void {
  let spanMicros = MICROS_PER_DAY;
  if (field >= TimeField.Hour) {
    spanMicros = field == TimeField.Hour ? MICROS_PER_HOUR : field == TimeField.Minute ? MICROS_PER_MINUTE : MICROS_PER_SECOND;
  }
  let spanStart: i64 = count ? load<i64>(data) + 1 : 0;
  let answer: i64 = 0;
  for (let at: usize = 0; at < count << 3; at += 8) {
    if (!(at & RUN_MASK) && (at = repeatAnswer(data, at, count, spanStart, spanMicros, answer, out)) == count << 3) break;
    const micros = load<i64>(data + at);
    if (<u64>(micros - spanStart) >= <u64>spanMicros) {
      // Dividing by a constant is several times as fast.
      const span = field < TimeField.Hour ? floorDivide(micros, MICROS_PER_DAY) : floorDivide(micros, spanMicros);
      spanStart = span * spanMicros;
      if (field < TimeField.Hour) answer = rememberedField(field, span, memo);
      else answer = field == TimeField.Hour ? floorRemainder(span, 24) : floorRemainder(span, 60);
    }
    store<i64>(out + at, answer);
  }
}

/** The first day of the week (from Monday), month, quarter or year. */
function firstDay(unit: TimeUnit, days: i64): i64 {
  if (unit == TimeUnit.Week) return days - weekdayOf(days - 1);
  civilFromDays(days);
  const months = unit == TimeUnit.Month ? 1 : unit == TimeUnit.Quarter ? 3 : 12;
  return daysFromCivil(civilYear, civilMonth - ((civilMonth - 1) % months), 1);
}

/** `spanMicros` is the length of the unit, or of a day for the longer ones. False if a result is out of range. */
export function truncateTimes(unit: TimeUnit, spanMicros: f64, data: usize, count: u32, out: usize): bool {
  const span = <i64>spanMicros;
  let spanStart: i64 = count ? load<i64>(data) + 1 : 0;
  let answer: i64 = 0;
  for (let at: usize = 0; at < count << 3; at += 8) {
    if (!(at & RUN_MASK) && (at = repeatAnswer(data, at, count, spanStart, span, answer, out)) == count << 3) break;
    const micros = load<i64>(data + at);
    if (<u64>(micros - spanStart) >= <u64>span) {
      const index = floorDivide(micros, span);
      spanStart = index * span;
      answer = unit > TimeUnit.Day ? firstDay(unit, index) * MICROS_PER_DAY : spanStart;
      if (answer > micros) return false;
    }
    store<i64>(out + at, answer);
  }
  return true;
}

/** (time, months). A day past the end of its new month becomes the last day. False if a result is out of range. */
export function addMonths(address: usize): bool {
  const call = callAt(address);
  let days = i64.MIN_VALUE;
  let amount: i64 = 0;
  let shift: i64 = 0;
  for (let row: u32 = 0; row < call.count; row++) {
    if (call.isNull(row)) continue;
    const time = call.integer(0, row);
    if (floorDivide(time, MICROS_PER_DAY) != days || call.integer(1, row) != amount) {
      days = floorDivide(time, MICROS_PER_DAY);
      amount = call.integer(1, row);
      if (amount > MAX_DAYS || amount < -MAX_DAYS) return false;
      civilFromDays(days);
      const months = <i64>civilYear * 12 + civilMonth - 1 + amount;
      const year = <i32>floorDivide(months, 12);
      const month = <i32>floorRemainder(months, 12) + 1;
      const newDays = daysFromCivil(year, month, min(civilDay, daysInMonth(year, month)));
      if (abs(newDays) > MAX_DAYS) return false;
      shift = (newDays - days) * MICROS_PER_DAY;
    }
    call.set<i64>(row, time + shift);
  }
  return true;
}

export function microsToDays(data: usize, count: u32, out: usize): void {
  for (let at: usize = 0; at < count << 3; at += 8) store<i64>(out + at, floorDivide(load<i64>(data + at), MICROS_PER_DAY));
}

/** The years 0 to 9999, in seconds from the epoch. */
const FIRST_SECOND: i64 = -62_167_219_200;
const END_SECOND: i64 = 253_402_300_800;

/** Whether `epochToTimes` would leave these microseconds as they are. */
export function areEpochsTimes(data: usize, count: u32): bool {
  return zoneIsUtc() && allWithin(data, count, FIRST_SECOND * MICROS_PER_SECOND, (END_SECOND - FIRST_SECOND) * MICROS_PER_SECOND);
}

/**
 * Multiples of `unitMicros` (1, 1000 or a million) from the epoch, in UTC, to wall-clock time. Marks the rows that fall in the years 0 to 9999
 * in `inRange`, and returns whether all do.
 */
export function epochToTimes(data: usize, unitMicros: u32, count: u32, out: usize, inRange: usize): bool {
  // No division here: V8 would move it into the loop.
  const unitsPerSecond: i64 = unitMicros == 1 ? MICROS_PER_SECOND : unitMicros == 1000 ? 1000 : 1;
  const first = FIRST_SECOND * unitsPerSecond;
  const span = <u64>((END_SECOND - FIRST_SECOND) * unitsPerSecond);
  let all = true;
  memory.fill(inRange, 1, count);
  for (let row: u32 = 0; row < count; row++) {
    let value = load<i64>(data + (row << 3));
    if (<u64>(value - first) >= span) {
      store<u8>(inRange + row, 0);
      all = false;
      value = 0;
    }
    store<i64>(out + (row << 3), value * unitMicros);
  }
  if (!zoneIsUtc()) for (let at = out; at < out + (count << 3); at += 8) store<i64>(at, utcToLocalMicros(load<i64>(at)));
  return all;
}

/** Wall-clock time to whole UTC seconds from the epoch. */
export function timesToEpochSeconds(data: usize, count: u32, out: usize): void {
  for (let at: usize = 0; at < count << 3; at += 8) {
    store<i64>(out + at, floorDivide(localToUtcMicros(load<i64>(data + at)), MICROS_PER_SECOND));
  }
}
