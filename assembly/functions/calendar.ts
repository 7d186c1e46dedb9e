// Weeks, spans of months, slices and changes of zone, on wall-clock microseconds.
import { civilDay, civilFromDays, civilMonth, civilYear, daysFromCivil, daysInMonth, floorDivide, MICROS_PER_DAY, MICROS_PER_SECOND, weekdayOf } from "../time/civil";
import { callAt } from "./call";

/** The flags that make up MySQL's week modes. */
export const enum WeekMode {
  StartsOnMonday = 1,
  /** A week belongs wholly to one year, so there is no week 0. */
  CrossesYears = 2,
  /** Week 1 of a Monday week is the first to start in the year, and of a Sunday week the first with four days in it. */
  SwapsFirstWeek = 4,
}

/** 0001-01-01, a Monday. */
const FIRST_DAY_OF_ERA: i64 = -719_162;
/** The years 0 to 9999. */
const FIRST_MICROS: i64 = -719_528 * MICROS_PER_DAY;
const END_MICROS: i64 = 2_932_897 * MICROS_PER_DAY;

/** Set by `weekOf`. */
export let weekYear: i32 = 0;

/** The day on which week 1 starts. */
export function firstWeekStart(year: i32, mode: i32): i64 {
  const firstWeekday = mode & WeekMode.StartsOnMonday;
  const needsFourDays = (firstWeekday != 0) != ((mode & WeekMode.SwapsFirstWeek) != 0);
  const dayInWeek = daysFromCivil(year, 1, needsFourDays ? 4 : 7);
  return dayInWeek - weekdayOf(dayInWeek - firstWeekday);
}

export function weekOf(days: i64, mode: i32): u32 {
  civilFromDays(days);
  weekYear = civilYear;
  if (mode & WeekMode.CrossesYears) {
    if (civilMonth == 1 && days < firstWeekStart(weekYear, mode)) weekYear--;
    else if (civilMonth == 12 && days >= firstWeekStart(weekYear + 1, mode)) weekYear++;
  }
  return <u32>(days + 7 - firstWeekStart(weekYear, mode)) / 7;
}

/** (time, mode). `withYear` adds the week's year times 100. */
export function weekNumbers(address: usize, withYear: bool): void {
  const call = callAt(address);
  let latest = i64.MIN_VALUE;
  let week = 0;
  for (let row: u32 = 0; row < call.count; row++) {
    const days = floorDivide(call.integer(0, row), MICROS_PER_DAY);
    if (days != latest || call.operand(1).step) {
      week = weekOf((latest = days), <i32>call.integer(1, row) | (withYear ? WeekMode.CrossesYears : 0));
      if (withYear) week += weekYear * 100;
    }
    call.set<i64>(row, week);
  }
}

let splitDay: i32 = 0;
let splitMicros: i64 = 0;
let splitIsLastDay = false;

/** Returns the months from the start of the year 1, and sets what is left over. */
// @ts-ignore: decorator
@inline
function splitMonths(micros: i64): i64 {
  const days = floorDivide(micros, MICROS_PER_DAY);
  civilFromDays(days);
  splitDay = civilDay;
  splitMicros = micros - days * MICROS_PER_DAY;
  splitIsLastDay = civilDay >= 28 && civilDay == daysInMonth(civilYear, civilMonth);
  return (civilYear - 1) * 12 + civilMonth - 1;
}

/** (end, start, whether the last day of a month completes one whatever day it began on) */
export function monthsBetween(address: usize): void {
  const call = callAt(address);
  const honoursLastDay = call.integer(2, 0) != 0;
  for (let row: u32 = 0; row < call.count; row++) {
    const end = call.integer(0, row);
    const start = call.integer(1, row);
    const earlier = splitMonths(min(start, end));
    const day = splitDay;
    const micros = splitMicros;
    const isLastDay = splitIsLastDay;
    let months = splitMonths(max(start, end)) - earlier;
    if (honoursLastDay && splitIsLastDay) months -= <i64>(isLastDay && day >= splitDay && micros > splitMicros);
    else months -= <i64>(day > splitDay || (day == splitDay && micros > splitMicros));
    call.set<i64>(row, end < start ? -months : months);
  }
}

// @ts-ignore: decorator
@inline
function isOrdinaryTime(micros: i64): bool {
  return micros >= FIRST_MICROS && micros < END_MICROS;
}

/** (time, width, whether that is in months and not microseconds, 1 for the slice's end or 0 for its start) */
export function sliceTimes(address: usize): bool {
  const call = callAt(address);
  const width = call.integer(1, 0);
  const inMonths = call.integer(2, 0) != 0;
  const wantsEnd = call.integer(3, 0) != 0;
  const origin = FIRST_DAY_OF_ERA * MICROS_PER_DAY;
  let start: i64 = 0;
  let end: i64 = 0;
  let answer: i64 = 0;
  for (let row: u32 = 0; row < call.count; row++) {
    const micros = call.integer(0, row);
    if (!isOrdinaryTime(micros)) return false;
    if (micros < start || micros >= end) {
      if (inMonths) {
        const months = floorDivide(splitMonths(micros), width) * width;
        start = startOfMonth(months);
        end = startOfMonth(months + width);
      } else {
        start = origin + floorDivide(micros - origin, width) * width;
        end = start + width;
      }
      answer = wantsEnd ? end : start;
    }
    call.set<i64>(row, answer);
  }
  return true;
}

/** The inverse of `splitMonths`. */
function startOfMonth(months: i64): i64 {
  const years = floorDivide(months, 12);
  return daysFromCivil(<i32>years + 1, <i32>(months - years * 12) + 1, 1) * MICROS_PER_DAY;
}

/** (time). Makes NULL what lies outside the years 0 to 9999, and writes the least and greatest second of the rest as doubles. */
export function boundTimes(address: usize, bounds: usize): void {
  const call = callAt(address);
  let least = END_MICROS;
  let greatest = FIRST_MICROS;
  for (let row: u32 = 0; row < call.count; row++) {
    const micros = call.integer(0, row);
    if (!isOrdinaryTime(micros)) call.setNull(row);
    if (call.isNull(row)) continue;
    least = min(least, micros);
    greatest = max(greatest, micros);
  }
  store<f64>(bounds, <f64>floorDivide(least, MICROS_PER_SECOND));
  store<f64>(bounds, <f64>floorDivide(greatest, MICROS_PER_SECOND), 8);
}

/**
 * (time). `steps` holds `count` pairs of `i64`: the microseconds to add, and the time before which they apply. The
 * times ascend, and the last is ignored.
 */
export function shiftTimesBySteps(address: usize, steps: usize, count: u32): void {
  const call = callAt(address);
  for (let row: u32 = 0; row < call.count; row++) {
    const micros = call.integer(0, row);
    let step = steps;
    for (let left = count; left > 1; left -= left >> 1) {
      const middle = step + ((left >> 1) << 4);
      step = select(middle, step, load<i64>(middle - 8) <= micros);
    }
    call.set<i64>(row, micros + load<i64>(step));
  }
}
