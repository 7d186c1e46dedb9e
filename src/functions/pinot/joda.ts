// Joda's patterns, as formats for the kernels that print and read times.

import { invalid } from "../../core/errors.js";
import { BIGINT, DATETIME, VARCHAR } from "../../core/types.js";
import { toText } from "../../expr/coerce.js";
import { call, type Expr } from "../../expr/expression.js";
import { textLiteral } from "../../expr/literals.js";
import { JodaField } from "../abi.js";
import { bigint } from "../kernel-call.js";
import { CALENDAR_NAMES } from "../time-text.js";
import { millisAt, UTC, wallTime } from "./epoch.js";

const field = (code: number): string => `%${String.fromCharCode(code)}`;
const unpadded = (specifier: string): string => field(JodaField.Unpadded) + specifier;
const YEARS = ["%Y", "%y", "%Y"];

/** For a letter written once, twice and so on. The last holds for any more. */
const SPECIFIERS: Readonly<Record<string, readonly string[]>> = {
  y: YEARS,
  Y: YEARS,
  x: ["%x"],
  M: ["%c", "%m", "%b", "%M"],
  w: [unpadded("%v"), "%v"],
  D: [unpadded("%j"), unpadded("%j"), "%j"],
  d: ["%e", "%d"],
  e: [field(JodaField.IsoWeekday)],
  E: ["%a", "%a", "%a", "%W"],
  a: ["%p"],
  H: ["%k", "%H"],
  h: ["%l", "%h"],
  m: [unpadded("%i"), "%i"],
  s: [unpadded("%s"), "%s"],
  S: Array.from({ length: JodaField.LongestFraction }, (_, index) => field(index + 1)),
  Z: [field(JodaField.Offset), field(JodaField.OffsetWithColon)],
};

function translate(pattern: string, zone: string): { format: Expr; hasOffset: boolean } {
  let hasOffset = false;
  const format = pattern.replace(/([a-zA-Z])\1*|''|'((?:''|[^'])*)'?|%/g, (run, letter?: string, quoted?: string) => {
    if (!letter) return (quoted ?? run).replaceAll("''", "'").replaceAll("%", "%%");
    if (run.startsWith("ZZZ") || (letter === "z" && zone === UTC)) return zone;
    const choices = SPECIFIERS[letter];
    if (!choices)
      throw invalid(
        `The letter ${letter} of the pattern ${pattern} is not supported`,
        "Put plain text in single quotes.",
      );
    hasOffset ||= letter === "Z";
    return choices[Math.min(run.length, choices.length) - 1];
  });
  return { format: textLiteral(format), hasOffset };
}

export function printMillis(millis: Expr, pattern: string, zone: string): Expr {
  const time = wallTime(millis, zone);
  const { format, hasOffset } = translate(pattern, zone);
  const offset = hasOffset ? [call("-", BIGINT, [time, wallTime(millis)])] : [];
  return call("date_format", VARCHAR, [time, format, CALENDAR_NAMES, ...offset]);
}

/** NULL where the text does not fit the pattern. An offset in the text wins over `zone`. */
export function scanMillis(text: Expr, pattern: string, zone: string): Expr {
  const { format, hasOffset } = translate(pattern, zone);
  const time = call("str_to_date", DATETIME, [toText(text), format, CALENDAR_NAMES, bigint(1)]);
  return millisAt(time, hasOffset ? UTC : zone);
}
