// The proleptic Gregorian calendar. Days count from 1970-01-01, and there is a year 0.

export const SECONDS_PER_DAY: i64 = 86_400;
export const MICROS_PER_SECOND: i64 = 1_000_000;
export const NANOS_PER_SECOND: i64 = 1_000_000_000;
export const MICROS_PER_DAY: i64 = SECONDS_PER_DAY * MICROS_PER_SECOND;
export const NANOS_PER_DAY: i64 = SECONDS_PER_DAY * NANOS_PER_SECOND;

// Years are taken to start in March, which puts the leap day last, and the calendar repeats every era of 400 years.
const DAYS_PER_ERA: i64 = 146_097;
const DAYS_FROM_ERA_TO_EPOCH: i64 = 719_468;

/** Set by `civilFromDays`. Months and days count from 1. */
export let civilYear: i32 = 0;
export let civilMonth: i32 = 0;
export let civilDay: i32 = 0;

/** Rounds toward minus infinity. `divisor` is positive. */
// @ts-ignore: decorator
@inline
export function floorDivide(value: i64, divisor: i64): i64 {
  const sign = value >> 63;
  return <i64>(<u64>(value ^ sign) / <u64>divisor) ^ sign;
}

export function daysInMonth(year: i32, month: i32): i32 {
  if (month != 2) return 30 + ((month + (month >> 3)) & 1);
  return 28 + <i32>((year & 3) == 0 && (year % 100 != 0 || year % 400 == 0));
}

export function daysFromCivil(year: i32, month: i32, day: i32): i64 {
  const marchYear = year - <i32>(month <= 2);
  const era = (marchYear >= 0 ? marchYear : marchYear - 399) / 400;
  const yearOfEra = <u32>(marchYear - era * 400);
  const dayOfYear = (153 * <u32>(month > 2 ? month - 3 : month + 9) + 2) / 5 + <u32>day - 1;
  return <i64>era * DAYS_PER_ERA + <i64>(yearOfEra * 365 + yearOfEra / 4 - yearOfEra / 100 + dayOfYear) - DAYS_FROM_ERA_TO_EPOCH;
}

export function civilFromDays(days: i64): void {
  const era = floorDivide(days + DAYS_FROM_ERA_TO_EPOCH, DAYS_PER_ERA);
  const dayOfEra = <u32>(days + DAYS_FROM_ERA_TO_EPOCH - era * DAYS_PER_ERA);
  // In quarters of a day, a century and a year each have a fixed length.
  const century = (4 * dayOfEra + 3) / <u32>DAYS_PER_ERA;
  const quarters = (4 * dayOfEra + 3 - century * <u32>DAYS_PER_ERA) | 3;
  const yearOfEra = century * 100 + quarters / 1461;
  const dayOfYear = (quarters % 1461) >> 2;
  const marchMonth = (5 * dayOfYear + 2) / 153;
  civilDay = dayOfYear - (153 * marchMonth + 2) / 5 + 1;
  civilMonth = marchMonth < 10 ? marchMonth + 3 : marchMonth - 9;
  civilYear = <i32>era * 400 + <i32>yearOfEra + <i32>(civilMonth <= 2);
}

/** 0 for Sunday. 1970-01-01 was a Thursday. */
// @ts-ignore: decorator
@inline
export function weekdayOf(days: i64): u32 {
  return <u32>(days + 4 - floorDivide(days + 4, 7) * 7);
}
