import { DATE, DATETIME, VARCHAR } from "../core/types.js";
import { choice } from "../expr/choice.js";
import { cast, toBigint, toDateTime, toText } from "../expr/coerce.js";
import { call, type Expr } from "../expr/expression.js";
import { literal, textLiteral, textOf } from "../expr/literals.js";
import { CALENDAR_NAME_BYTES } from "./abi.js";
import { compare } from "./comparison.js";
import type { BindContext, Family } from "./definition.js";
import { bigint, byKernel } from "./kernel-call.js";
import { scalar } from "./scalar.js";
import { SAMPLE_TIME } from "./time-units.js";

const MONTHS = "January February March April May June July August September October November December";
const WEEKDAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday";
export const CALENDAR_NAMES = literal(
  VARCHAR,
  `${MONTHS} ${WEEKDAYS}`
    .split(" ")
    .map((name) => name.padEnd(CALENDAR_NAME_BYTES))
    .join(""),
);

const FULL_FORMAT = "%Y-%m-%d %H:%i:%s";
const JAVA_FORMATS = new Map([
  ["yyyyMMdd", "%Y%m%d"],
  ["yyyy-MM-dd", "%Y-%m-%d"],
  ["yyyy-MM-dd HH:mm:ss", FULL_FORMAT],
]);

function toFormat(format: Expr): Expr {
  const translated = JAVA_FORMATS.get(textOf(format) ?? "");
  return translated ? textLiteral(translated) : toText(format);
}

function formatTime([time, format]: readonly Expr[]): Expr {
  return call("date_format", VARCHAR, [toDateTime(time), toFormat(format), CALENDAR_NAMES]);
}

function scanTime([text, format]: readonly Expr[]): Expr {
  return call("str_to_date", DATETIME, [toText(text), toFormat(format), CALENDAR_NAMES]);
}

function namesOnlyADay(format: Expr): boolean {
  const written = textOf(toFormat(format));
  return written !== undefined && !/%[fHhIiklprSsT]/.test(written.replaceAll("%%", ""));
}

function fromUnixTime([epoch, format = textLiteral(FULL_FORMAT)]: readonly Expr[], context: BindContext): Expr {
  const seconds = toBigint(epoch);
  const text = formatTime([call("to_datetime", DATETIME, [seconds, bigint(0)]), format]);
  return choice(compare(">=", seconds, bigint(0), context), text);
}

const NOTES = `A format is text with these specifiers, or exactly \`yyyyMMdd\`, \`yyyy-MM-dd\` or \`yyyy-MM-dd HH:mm:ss\`.

| Part | Specifiers |
| --- | --- |
| Year | \`%Y\` 2024, \`%y\` 24 |
| Month | \`%m\` 02, \`%c\` 2, \`%b\` Feb, \`%M\` February |
| Day | \`%d\` 09, \`%e\` 9, \`%D\` 9th, \`%j\` 040 (of the year) |
| Weekday | \`%a\` Fri, \`%W\` Friday, \`%w\` 5 (Sunday is 0) |
| Week | \`%U\`, \`%u\`, \`%V\` and \`%v\` are \`week\` in modes 0 to 3; \`%X\` is the year of \`%V\`, and \`%x\` of \`%v\` |
| Hour | \`%H\` 00 to 23, \`%k\` 0 to 23, \`%h\` or \`%I\` 01 to 12, \`%l\` 1 to 12, \`%p\` AM or PM |
| Smaller | \`%i\` minutes, \`%s\` or \`%S\` seconds, \`%f\` microseconds |
| Clock | \`%T\` 13:05:09, \`%r\` 01:05:09 PM |
| Other | After \`%\`, any other character stands for itself |`;

export const timeTexts: Family = {
  title: "Times as text",
  notes: NOTES,
  functions: [
    scalar(
      "date_format(time, format)",
      "The time in that format.",
      [`date_format(${SAMPLE_TIME}, '%b %D, %l:%i %p')`, "Feb 29th, 12:34 PM"],
      formatTime,
    ),
    scalar(
      "from_unixtime(seconds [, format])",
      "Seconds since 1970 in UTC, as wall-clock text. NULL before 1970 or after 9999.",
      ["from_unixtime(1709210096)", "2024-02-29 12:34:56"],
      fromUnixTime,
    ),
    scalar(
      "str_to_date(text, format)",
      "Reads a DATETIME, or a DATE if a constant format has no time of day. NULL unless the text names a day that exists. Text beyond the format is ignored.",
      ["str_to_date('29/feb/24', '%d/%b/%y')", "2024-02-29"],
      (args) => cast(scanTime(args), namesOnlyADay(args[1]) ? DATE : DATETIME),
    ),
    scalar(
      "str2date(text, format)",
      "As `str_to_date`, always as a DATE.",
      ["str2date('2024 060 23', '%Y %j %H')", "2024-02-29"],
      (args) => cast(scanTime(args), DATE),
    ),
    scalar("dayname(time)", "The weekday, in English.", [`dayname(${SAMPLE_TIME})`, "Thursday"], ([time]) =>
      formatTime([time, textLiteral("%W")]),
    ),
    scalar("monthname(time)", "The month, in English.", [`monthname(${SAMPLE_TIME})`, "February"], ([time]) =>
      formatTime([time, textLiteral("%M")]),
    ),
  ],
  implementations: { date_format: byKernel("formatTimes"), str_to_date: byKernel("scanTimes") },
};
