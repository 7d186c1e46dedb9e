// Reads and spells lengths of time, such as `30d`.
import { invalid } from "../core/errors.js";

export const NANOS_PER_MS = 1e6;

/** In nanoseconds, the largest first. */
const UNITS: readonly (readonly [symbol: string, word: string, nanos: number])[] = [
  ["d", "day", 864e11],
  ["h", "hour", 36e11],
  ["m", "minute", 6e10],
  ["s", "second", 1e9],
  ["ms", "millisecond", 1e6],
  ["us", "microsecond", 1e3],
  ["ns", "nanosecond", 1],
];

/** A unit with no count is one of it. */
export function parseNanos(text: string): number {
  const [, count = 1, unit = ""] = /^\s*(\d{1,12})?\s*([a-z]+)\s*$/i.exec(text) ?? [];
  // As a retention, the wrong guess would drop rows.
  if (unit === "M") throw invalid(`${text} could be minutes or months`, "Write m for minutes, and months as days.");
  const nanos = UNITS.find(([symbol, word]) => [symbol, word, `${word}s`].includes(unit.toLowerCase()))?.[2];
  if (nanos !== undefined) return Number(count) * nanos;
  throw invalid(`${text} is not a length of time`, "Write a whole number and one of d, h, m, s, ms, us and ns.");
}

/** In the largest unit of which it is a whole number. */
export function spellNanos(nanos: number): string {
  // A double does not hold every nanosecond of a long time.
  const countOf = (size: number): number => Number((nanos / size).toPrecision(14));
  const [symbol, , size] = UNITS.find(([, , each]) => Number.isInteger(countOf(each))) ?? UNITS[UNITS.length - 1];
  return `${countOf(size)}${symbol}`;
}
