import { invalid } from "../core/errors.js";
import { REMEMBERED_DAYS, TimeField } from "../core/operations.js";
import { BIGINT, DATE, DATETIME, INT } from "../core/types.js";
import { flat } from "../core/vector.js";
import { overflow } from "../expr/cast.js";
import { cast, toBigint, toDateTime } from "../expr/coerce.js";
import { call, type Expr } from "../expr/expression.js";
import type { Implementation } from "../expr/implementation.js";
import { integerOf, literal, textLiteral, textOf, ZERO } from "../expr/literals.js";
import { both } from "../expr/masks.js";
import type { Bind, Family, FunctionDefinition } from "./definition.js";
import { bigint, byKernel, computing } from "./kernel-call.js";
import { scalar } from "./scalar.js";
import { shift } from "./time-arithmetic.js";
import { DERIVED_TIMES } from "./time-derived.js";
import { MICROS_PER_DAY, SAMPLE_TIME, sizeOf, UNITS, unitOf } from "./time-units.js";

const ISO_WEEK_MODE = 3;
const MAX_SLICE_YEARS = 10_000;

const FIELDS = {
  year: TimeField.Year,
  quarter: TimeField.Quarter,
  month: TimeField.Month,
  day: TimeField.Day,
  dayofweek: TimeField.DayOfWeek,
  dayofyear: TimeField.DayOfYear,
  hour: TimeField.Hour,
  minute: TimeField.Minute,
  second: TimeField.Second,
};

function timeField(name: keyof typeof FIELDS, summary: string, result: number, aliases?: string[]): FunctionDefinition {
  const bind: Bind = ([input]) => {
    // A TIME is nanoseconds from midnight, so as microseconds it is that time on the first day.
    const isClock = input.type.kind === "TIME" && FIELDS[name] >= TimeField.Hour;
    const time = isClock ? call("div", DATETIME, [input, literal(input.type, "1000")]) : toDateTime(input);
    return call(name, INT, [time]);
  };
  return scalar(`${name}(time)`, summary, [`${name}(${SAMPLE_TIME})`, result], bind, aliases);
}

function extracting(field: TimeField): Implementation {
  return {
    run(call) {
      const out = call.allocate();
      const memo = field < TimeField.Hour ? call.arena.allocateZeroed(8 * REMEMBERED_DAYS) : 0;
      call.kernels.extractTimeField(field, call.args[0].data, call.length, memo, out);
      return call.result(out);
    },
  };
}

function truncate(unit: Expr, time: Expr): Expr {
  unitOf(unit);
  return call("date_trunc", DATETIME, [unit, toDateTime(time)]);
}

function lastDay([time, unit = textLiteral("month")]: readonly Expr[]): Expr {
  const period = unitOf(unit);
  if (!period.months) throw invalid("The unit must be month, quarter or year");
  const next = cast(shift(truncate(unit, time), bigint(1), period), DATE);
  return call("-", DATE, [next, bigint(1)]);
}

function timeSlice([time, amount, unit, boundary = textLiteral("floor")]: readonly Expr[]): Expr {
  const [period, count] = [unitOf(unit), Number(integerOf(amount) ?? 0)];
  if (count < 1 || count * sizeOf(period) > MAX_SLICE_YEARS * (period.months ? 12 : 366 * MICROS_PER_DAY)) {
    throw invalid(`The interval must be a positive constant of at most ${MAX_SLICE_YEARS} years`);
  }
  const edge = ["floor", "ceil"].indexOf(textOf(boundary)?.toLowerCase() ?? "");
  if (edge < 0) throw invalid("The boundary must be FLOOR or CEIL");
  const settings = [BigInt(count) * BigInt(sizeOf(period)), period.months ? 1 : 0, edge];
  return call("time_slice", DATETIME, [toDateTime(time), ...settings.map(bigint)]);
}

function week(name: "week" | "yearweek", time: Expr, mode: Expr = ZERO): Expr {
  return call(name, INT, [toDateTime(time), toBigint(mode)]);
}

/** UTC microseconds as wall-clock time. */
export function fromEpochMicros(micros: bigint): Expr {
  return call("to_datetime", DATETIME, [literal(BIGINT, String(micros)), bigint(6)]);
}

export const times: Family = {
  title: "Dates and times",
  functions: [
    timeField("year", "The year.", 2024),
    timeField("quarter", "1 to 4.", 1),
    timeField("month", "1 to 12.", 2),
    timeField("day", "1 to 31.", 29, ["dayofmonth"]),
    timeField("dayofweek", "1 for Sunday to 7 for Saturday.", 5),
    timeField("dayofyear", "1 to 366.", 60),
    timeField("hour", "0 to 23.", 12),
    timeField("minute", "0 to 59.", 34),
    timeField("second", "0 to 59.", 56),

    scalar(
      "week(time [, mode])",
      "The week of the year by one of MySQL's modes, 0 to 7. In mode 0, the default, week 1 starts on the year's first Sunday.",
      ["week('2027-01-01')", 0],
      ([time, mode]) => week("week", time, mode),
    ),
    scalar(
      "yearweek(time [, mode])",
      "The year times 100 plus the week. A week belongs wholly to one year, so there is no week 0.",
      ["yearweek(DATE '2000-01-01')", 199952],
      ([time, mode]) => week("yearweek", time, mode),
    ),
    scalar(
      "weekofyear(time)",
      "The ISO 8601 week, 1 to 53.",
      ["weekofyear('2027-01-01')", 53],
      ([time]) => week("week", time, bigint(ISO_WEEK_MODE)),
      ["week_iso"],
    ),
    scalar(
      "last_day(time [, unit])",
      "The last DATE of the month, or of the `'quarter'` or `'year'`.",
      ["last_day('2024-02-10')", "2024-02-29"],
      lastDay,
    ),
    {
      names: ["time_slice"],
      syntax: "time_slice(time, INTERVAL n unit)",
      summary: "The start of the interval that holds the time. Intervals are laid end to end from 0001-01-01.",
      examples: [{ sql: `time_slice(${SAMPLE_TIME}, INTERVAL 15 MINUTE)`, result: "2024-02-29T12:30:00" }],
      arity: [3, 4],
      bind: timeSlice,
    },
    {
      names: ["date_slice"],
      syntax: "date_slice(time, INTERVAL n unit)",
      summary: "`time_slice` as a DATE.",
      examples: [{ sql: `date_slice(${SAMPLE_TIME}, INTERVAL 7 DAY)`, result: "2024-02-26" }],
      arity: [3, 4],
      bind: (args, { apply }) => cast(apply("time_slice", args), DATE),
    },
    {
      names: ["date_trunc"],
      syntax: "date_trunc(unit, time)",
      summary: `The start of the ${[...UNITS.keys()].join(", ")} that holds the time. Weeks start on Monday. A DATE gives a DATE.`,
      examples: [
        { sql: `date_trunc('hour', ${SAMPLE_TIME})`, result: "2024-02-29T12:00:00" },
        { sql: "date_trunc('week', DATE '2024-02-29')", result: "2024-02-26" },
      ],
      arity: [2, 2],
      bind([unit, time]) {
        const start = truncate(unit, time);
        return time.type.kind === "DATE" ? cast(start, DATE) : start;
      },
    },
    scalar(
      "to_datetime(epoch [, scale])",
      "The wall-clock time of a whole number of seconds (scale 0, the default), milliseconds (3) or microseconds (6) " +
        "since 1970 in UTC. NULL outside the years 0 to 9999.",
      ["to_datetime(1709210096789, 3)", "2024-02-29T12:34:56.789"],
      ([epoch, scale = bigint(0)]) => {
        if (![0n, 3n, 6n].includes(integerOf(scale) ?? -1n)) throw invalid("The scale must be the constant 0, 3 or 6");
        return call("to_datetime", DATETIME, [toBigint(epoch), scale]);
      },
    ),
    scalar(
      "unix_timestamp([time])",
      "Whole seconds since 1970 in UTC, by default to when the statement started.",
      [`unix_timestamp(${SAMPLE_TIME})`, 1709210096],
      ([time], { now }) =>
        time ? call("unix_timestamp", BIGINT, [toDateTime(time)]) : bigint(Math.floor(now() / 1000)),
    ),
    scalar("to_date(time)", "The day.", [`to_date(${SAMPLE_TIME})`, "2024-02-29"], ([time]) => toDateTime(time, DATE), [
      "date",
    ]),
    scalar(
      "curdate()",
      "The day on which the statement started.",
      ["curdate() = to_date(now())", true],
      (_, { now }) => cast(fromEpochMicros(BigInt(now()) * 1000n), DATE),
      ["current_date"],
    ),
    scalar(
      "now()",
      "When the statement started.",
      ["now() > '2024-01-01'", true],
      (_, { now }) => fromEpochMicros(BigInt(now()) * 1000n),
      ["current_timestamp"],
    ),
    ...DERIVED_TIMES,
  ],
  implementations: {
    ...Object.fromEntries(Object.entries(FIELDS).map(([name, field]) => [name, extracting(field)])),
    date_trunc: {
      run(call) {
        const { code, micros = MICROS_PER_DAY } = unitOf(call.expr.args[0]);
        const out = call.allocate();
        const span = Math.min(micros, MICROS_PER_DAY);
        if (!call.kernels.truncateTimes(code, span, call.args[1].data, call.length, out)) throw overflow(DATETIME);
        return call.result(out);
      },
    },
    to_datetime: {
      run(call) {
        const unitMicros = 10 ** (6 - Number(integerOf(call.expr.args[1])));
        if (unitMicros === 1 && call.kernels.areEpochsTimes(call.args[0].data, call.length)) {
          return flat(DATETIME, call.length, call.args[0].data, call.validity());
        }
        const [out, inRange] = [call.allocate(), call.arena.allocate(call.length)];
        const allInRange = call.kernels.epochToTimes(call.args[0].data, unitMicros, call.length, out, inRange);
        return call.result(out, both(call.arena, call.validity(), allInRange ? 0 : inRange, call.length));
      },
    },
    unix_timestamp: {
      run(call) {
        const out = call.allocate();
        call.kernels.timesToEpochSeconds(call.args[0].data, call.length, out);
        return call.result(out);
      },
    },
    week: computing(({ kernels }, address) => kernels.weekNumbers(address, false)),
    yearweek: computing(({ kernels }, address) => kernels.weekNumbers(address, true)),
    time_slice: byKernel("sliceTimes"),
  },
};
