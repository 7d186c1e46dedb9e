import { invalid } from "../../core/errors.js";
import { BIGINT, DATETIME, INT } from "../../core/types.js";
import { cast, toBigint } from "../../expr/coerce.js";
import { call, type Expr } from "../../expr/expression.js";
import type { Implementation } from "../../expr/implementation.js";
import { readLiteral, textLiteral } from "../../expr/literals.js";
import { countSet, rowsOf, without } from "../../expr/masks.js";
import { takeFlat } from "../../expr/vectors.js";
import { constantText } from "../arguments.js";
import { arithmetic } from "../arithmetic.js";
import type { BindContext, Family, FunctionDefinition } from "../definition.js";
import { bigint, byKernel } from "../kernel-call.js";
import { scalar } from "../scalar.js";
import { bucketed, MILLISECOND, millisAt, nanosOf, rescaled, toEpoch, UTC, wallTime, zoneArgument } from "./epoch.js";
import { printMillis, scanMillis } from "./joda.js";
import { pinotCast } from "./operators.js";
import { lengthInNanos, millisFrom, millisTo, parseTimeFormat } from "./time-formats.js";

const patternOf = (pattern: Expr): string => constantText(pattern, "A pattern");
const unitArgument = (unit?: Expr): bigint => (unit ? nanosOf(constantText(unit, "A unit")) : MILLISECOND);

/** The next larger field of a time, from whose start `dateTimeConvert` counts its buckets on a wall clock. */
const ENCLOSING: Readonly<Record<string, string>> = {
  SECONDS: "minute",
  MINUTES: "hour",
  HOURS: "day",
  DAYS: "month",
};

/** Of an ISO 8601 duration of days at most. */
function durationMillis(duration: Expr): Expr {
  const written = constantText(duration, "A duration");
  const parts = /^([+-]?)P(?=.)(?:(-?\d+)D)?(?:T(?=.)(?:(-?\d+)H)?(?:(-?\d+)M)?(?:(-?\d+(?:\.\d+)?)S)?)?$/i.exec(
    written,
  );
  const millis = [86_400e3, 3600e3, 60e3, 1e3].reduce(
    (sum, size, index) => sum + size * Number(parts?.[index + 2] ?? 0),
    0,
  );
  if (!parts || millis > Number.MAX_SAFE_INTEGER)
    throw invalid(`${JSON.stringify(written)} is not a duration`, "Write one like P2D, PT1H30M or PT0.5S.");
  return bigint(Math.round(parts[1] === "-" ? -millis : millis));
}

function dateTimeConvert([time, from, to, granularity, zone]: readonly Expr[], { apply }: BindContext): Expr {
  const [input, output] = [from, to].map((format) => parseTimeFormat(constantText(format, "A format")));
  const parts = constantText(granularity, "A granularity").split(/[:|]/);
  const [unit, size = "1"] = /^\d/.test(parts[0]) ? parts.reverse() : parts;
  const step = lengthInNanos(size, unit) / MILLISECOND || 1n;
  const millis = millisFrom(time, input);
  const clock = zone ? zoneArgument(zone) : "zone" in output ? output.zone : undefined;
  if (!clock) return millisTo(bucketed(millis, bigint(step)), output);
  const wall = wallTime(millis, clock);
  const start = apply("date_trunc", [textLiteral(ENCLOSING[unit.toUpperCase()] ?? "second"), wall]);
  const passed = bucketed(call("-", BIGINT, [wall, start]), bigint(step * 1000n));
  return millisTo(millisAt(call("+", DATETIME, [start, passed]), clock), output);
}

function dateTrunc([unit, time, from, zone, to = from]: readonly Expr[], { apply }: BindContext): Expr {
  const clock = zoneArgument(zone);
  const millis = millisFrom(time, { nanos: unitArgument(from) });
  const wall = wallTime(millis, clock);
  const start = apply("date_trunc", [unit, wall]);
  // An hour that a change of clocks repeats is two hours, so the shorter units keep the time's own offset.
  const keepsOffset = clock !== UTC && /second|minute|hour/i.test(constantText(unit, "A unit"));
  const truncated = keepsOffset
    ? arithmetic("-", millis, millisAt(call("-", DATETIME, [wall, start])))
    : millisAt(start, clock);
  return rescaled(truncated, MILLISECOND, unitArgument(to));
}

function conversions(name: string): FunctionDefinition[] {
  const nanos = nanosOf(name);
  const counted = (millis: Expr): Expr => rescaled(toEpoch(millis), MILLISECOND, nanos);
  const inMillis = (count: Expr): Expr => rescaled(count, nanos, MILLISECOND);
  return [
    scalar(
      `toEpoch${name}(ms)`,
      `Whole ${name.toLowerCase()}.`,
      [`toEpoch${name}(${(7n * nanos) / MILLISECOND} + 999)`, 7],
      ([millis]) => counted(millis),
    ),
    scalar(
      `toEpoch${name}Bucket(ms, n)`,
      "That, divided by `n`.",
      [`toEpoch${name}Bucket(fromEpoch${name}(17), 5)`, 3],
      ([millis, size]) => arithmetic("div", counted(millis), toBigint(size)),
    ),
    scalar(
      `toEpoch${name}Rounded(ms, n)`,
      "That, cut to a multiple of `n`.",
      [`toEpoch${name}Rounded(fromEpoch${name}(17), 5)`, 15],
      ([millis, size]) => bucketed(counted(millis), toBigint(size)),
    ),
    scalar(
      `fromEpoch${name}(count)`,
      "Milliseconds.",
      [`fromEpoch${name}(2)`, Number((2n * nanos) / MILLISECOND)],
      ([count]) => inMillis(toBigint(count)),
    ),
    scalar(
      `fromEpoch${name}Bucket(count, n)`,
      "That, times `n`.",
      [`toEpoch${name}(fromEpoch${name}Bucket(3, 5))`, 15],
      ([count, size]) => inMillis(arithmetic("*", toBigint(count), toBigint(size))),
    ),
  ];
}

/** `of` is the function that gives the part of a wall-clock time, or a format that spells it. */
function part([name, ...aliases]: string[], of: string, summary: string, result: number): FunctionDefinition {
  return scalar(
    `${name}(ms [, zone])`,
    summary,
    [`${name}(1709210096789, 'Asia/Kolkata')`, result],
    ([millis, zone], { apply }) => {
      const wall = wallTime(toEpoch(millis), zoneArgument(zone));
      if (of === "%x") return cast(apply("date_format", [wall, textLiteral(of)]), INT);
      if (of === "dayofweek") return apply(of, [call("-", DATETIME, [wall, bigint(86_400e6)])]);
      if (of !== "millisecond") return apply(of, [wall]);
      return call("div", INT, [
        call("-", BIGINT, [wall, apply("date_trunc", [textLiteral("second"), wall])]),
        bigint(1000),
      ]);
    },
    aliases,
  );
}

/** (result, text, reason) */
const requiring: Implementation = {
  handlesNulls: true,
  run(call) {
    const { arena, length } = call;
    const [result, source] = [call.full(0), call.full(1)];
    const failed = without(arena, source.valid, result.valid, length);
    if (countSet(arena, failed, length) === 0) return result;
    const { value } = readLiteral(arena.runtime, takeFlat(arena, source, rowsOf(arena, failed, length)));
    throw invalid(`The text ${JSON.stringify(value?.slice(0, 80))} ${constantText(call.expr.args[2], "")}`);
  },
};

export const pinotTimes: Family = {
  title: "Pinot: times",
  notes:
    "`ms` is milliseconds from 1970 in UTC, as is a result unless its entry says otherwise. A DATETIME, or text that spells one, may stand for it. " +
    "Zones, patterns and units are constants, and the default zone is UTC. [pinot-sql.md](pinot-sql.md) lists the letters of a pattern.",
  functions: [
    scalar("now()", "When the statement started.", ["now() > 1700000000000", true], (_, { now }) => bigint(now())),
    scalar(
      "ago(duration)",
      "That long before `now()`, by an ISO 8601 duration of days at most.",
      ["now() - ago('PT1H30M')", 5400000],
      ([duration], { now }) => arithmetic("-", bigint(now()), durationMillis(duration)),
    ),
    scalar(
      "toDateTime(ms, pattern [, zone])",
      "Text, by a Joda pattern.",
      [
        "toDateTime(1709210096789, 'EEE d MMM yy, h:mm:ss.SSS a ZZ', 'Asia/Kolkata')",
        "Thu 29 Feb 24, 6:04:56.789 PM +05:30",
      ],
      ([millis, pattern, zone]) => printMillis(toEpoch(millis), patternOf(pattern), zoneArgument(zone)),
    ),
    scalar(
      "fromDateTime(text, pattern [, zone [, default]])",
      "Reads text by a Joda pattern. Without a default, text that does not fit is an error.",
      ["fromDateTime('2024-02-29T13:34:56+01:00', 'yyyy-MM-dd''T''HH:mm:ssZ')", 1709210096000],
      ([input, pattern, zone, otherwise], { apply }) =>
        otherwise
          ? apply("coalesce", [scanMillis(input, patternOf(pattern), zoneArgument(zone)), toBigint(otherwise)])
          : millisFrom(input, { pattern: patternOf(pattern), zone: zoneArgument(zone) }),
    ),
    scalar(
      "toIso8601(ms)",
      "Text, in UTC.",
      ["toIso8601(1709210096789)", "2024-02-29T12:34:56.789Z"],
      ([millis], { apply }) =>
        apply("replace", [millisTo(toEpoch(millis), { zone: UTC }), textLiteral(".000"), textLiteral("")]),
    ),
    scalar("fromIso8601(text)", "Reads ISO 8601 text.", ["fromIso8601('1970-01-01T01:00:02+01:00')", 2000], ([input]) =>
      millisFrom(input, { zone: UTC }),
    ),
    scalar("toTimestamp(ms)", "A DATETIME.", ["toTimestamp(1500)", "1970-01-01T00:00:01.5"], ([millis]) =>
      pinotCast(millis, DATETIME),
    ),
    scalar("fromTimestamp(time)", "The reverse.", ["fromTimestamp(DATE '1970-01-02')", 86400000], ([time]) =>
      toEpoch(time),
    ),
    scalar(
      "dateTrunc(unit, time [, inputUnit [, zone [, outputUnit]]])",
      "As `date_trunc`, for a count of `inputUnit`, which is `'MILLISECONDS'` by default. The result is in the same unit by default.",
      ["dateTrunc('month', 19782, 'DAYS')", 19754],
      dateTrunc,
    ),
    scalar(
      "dateTimeConvert(time, inputFormat, outputFormat, granularity [, zone])",
      "Reads a time, cuts it to the granularity and writes it. The formats are those of a schema's time columns.",
      ["dateTimeConvert(19782, '1:DAYS:EPOCH', '1:DAYS:SIMPLE_DATE_FORMAT:yyyyMMdd', '1:DAYS')", "20240229"],
      dateTimeConvert,
    ),
    scalar(
      "timeConvert(count, from, to)",
      "In another unit, cut toward zero.",
      ["timeConvert(47, 'HOURS', 'DAYS')", 1],
      ([count, from, to]) => rescaled(toEpoch(count), unitArgument(from), unitArgument(to)),
    ),
    scalar(
      "timestampAdd(unit, n, ms)",
      "`n` units later.",
      ["toEpochDays(timestampAdd(MONTH, 1, 0))", 31],
      ([unit, amount, millis], { apply }) => millisAt(apply("timestampadd", [unit, amount, wallTime(toEpoch(millis))])),
      ["dateAdd"],
    ),
    scalar(
      "timestampDiff(unit, start, end)",
      "The whole units that have passed. The last day of a month completes one.",
      ["timestampDiff(HOUR, 0, 7300000)", 2],
      ([unit, start, end], { apply }) => apply("date_diff", [unit, wallTime(toEpoch(end)), wallTime(toEpoch(start))]),
      ["dateDiff"],
    ),
    scalar(
      "dateBin(width, time, origin)",
      "The DATETIME at which the bin starts, for bins of a width such as `'1h30m'` laid from the origin.",
      ["dateBin('15m', '2024-02-29 12:34:56', '2024-01-01 00:05:00')", "2024-02-29T12:20:00"],
      ([width, time, origin]) => {
        const period = constantText(width, "A width")
          .replace(/^(\d+d)?(?=.)/i, "P$1T")
          .replace(/T$/, "");
        const [size, start] = [durationMillis(textLiteral(period)), toEpoch(origin)];
        const bins = call("floor_div", BIGINT, [arithmetic("-", toEpoch(time), start), size]);
        return pinotCast(arithmetic("+", start, arithmetic("*", bins, size)), DATETIME);
      },
    ),
    part(["year"], "year", "The year, as INT like the other parts.", 2024),
    part(["yearOfWeek", "yow"], "%x", "The year of the ISO 8601 week.", 2024),
    part(["quarter"], "quarter", "1 to 4.", 1),
    part(["month", "monthOfYear"], "month", "1 to 12.", 2),
    part(["week", "weekOfYear"], "weekofyear", "The ISO 8601 week.", 9),
    part(["dayOfYear", "doy"], "dayofyear", "1 to 366.", 60),
    part(["day", "dayOfMonth"], "day", "1 to 31.", 29),
    part(["dayOfWeek", "dow"], "dayofweek", "1 for Monday to 7 for Sunday.", 4),
    part(["hour"], "hour", "0 to 23.", 18),
    part(["minute"], "minute", "0 to 59.", 4),
    part(["second"], "second", "0 to 59.", 56),
    part(["millisecond"], "millisecond", "0 to 999.", 789),
    ...["Seconds", "Minutes", "Hours", "Days"].flatMap(conversions),
  ],
  implementations: { epoch_millis: byKernel("timesToEpochMillis"), required: requiring },
};
