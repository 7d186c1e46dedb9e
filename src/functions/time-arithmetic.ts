import { invalid } from "../core/errors.js";
import { BIGINT, DATE, DATETIME, DATETIME_NANOS, INT, LARGEINT } from "../core/types.js";
import { toBigint, toDateTime } from "../expr/coerce.js";
import { call, type Expr } from "../expr/expression.js";
import { numberOf, textLiteral } from "../expr/literals.js";
import { arithmetic } from "./arithmetic.js";
import type { Family, FunctionDefinition } from "./definition.js";
import { bigint, byKernel } from "./kernel-call.js";
import { type ShortExample, scalar } from "./scalar.js";
import { hasNanos, keepingNanos, SAMPLE_TIME, sizeOf, UNITS, type Unit, unitOf } from "./time-units.js";
import { convertZone, ZONE_CHANGES } from "./time-zones.js";

export function shift(time: Expr, amount: Expr, unit: Unit, sign: 1 | -1 = 1): Expr {
  if ((numberOf(amount) ?? 0) % 1)
    throw invalid("An interval is a whole number of its unit", "Use a smaller unit, as in INTERVAL 90 MINUTE.");
  const steps = arithmetic("*", toBigint(amount), bigint(sign * sizeOf(unit)));
  return keepingNanos(time, (micros) => call(unit.months ? "add_months" : "+", DATETIME, [micros, steps]));
}

/** Whole units from `start` to `end`. */
function difference(end: Expr, start: Expr, unit: Unit, honoursLastDay = false): Expr {
  if (unit.micros && [end, start].some(hasNanos)) {
    const nanos = call(
      "-",
      LARGEINT,
      [end, start].map((time) => toDateTime(time, DATETIME_NANOS)),
    );
    return toBigint(arithmetic("div", nanos, bigint(unit.micros * 1000)));
  }
  const times = [toDateTime(end), toDateTime(start)];
  const span = unit.months
    ? call("months_between", BIGINT, [...times, bigint(Number(honoursLastDay))])
    : call("-", BIGINT, times);
  return sizeOf(unit) === 1 ? span : arithmetic("div", span, bigint(sizeOf(unit)));
}

function shifting(names: string[], sign: 1 | -1, summary: string, example: ShortExample): FunctionDefinition {
  return {
    names,
    syntax: `${names[0]}(time, INTERVAL n unit), time ${sign > 0 ? "+" : "-"} INTERVAL n unit`,
    summary,
    examples: [{ sql: example[0], result: example[1] }],
    arity: [2, 3],
    bind: ([time, amount, unit = textLiteral("day")]) => shift(time, amount, unitOf(unit), sign),
  };
}

/** `days_add`, `days_sub`, `days_diff` and their like. */
function functionsOf([name, unit]: [string, Unit]): FunctionDefinition[] {
  const later = `${SAMPLE_TIME} + INTERVAL 2 ${name.toUpperCase()}`;
  const bySign = (suffix: string, sign: 1 | -1, aliases?: string[]): FunctionDefinition =>
    scalar(
      `${name}s_${suffix}(time, n)`,
      `\`date_${suffix}\` in ${name}s.`,
      [`${name}s_${suffix}(${SAMPLE_TIME}, ${2 * sign}) = ${later}`, true],
      ([time, amount]) => shift(time, amount, unit, sign),
      aliases,
    );
  return [
    bySign("add", 1, name === "month" ? ["add_months"] : []),
    bySign("sub", -1),
    scalar(
      `${name}s_diff(end, start)`,
      `\`timestampdiff\` in ${name}s.`,
      [`${name}s_diff(${SAMPLE_TIME}, ${SAMPLE_TIME})`, 0],
      ([end, start]) => difference(end, start, unit),
    ),
  ];
}

export const timeArithmetic: Family = {
  title: "Arithmetic on times",
  notes: `It is done on wall-clock time, so every day has 24 hours. The units are ${[...UNITS.keys()].join(", ")}.`,
  functions: [
    shifting(
      ["date_add", "adddate"],
      1,
      "A later DATETIME. A day past the end of its month becomes the last day. A bare number counts days.",
      ["DATE '2024-01-31' + INTERVAL 1 MONTH", "2024-02-29T00:00:00"],
    ),
    shifting(["date_sub", "subdate"], -1, "An earlier DATETIME.", [
      `date_sub(${SAMPLE_TIME}, INTERVAL 90 MINUTE)`,
      "2024-02-29T11:04:56",
    ]),
    scalar(
      "timestampadd(unit, n, time)",
      "As `date_add`.",
      [`timestampadd('hour', 12, ${SAMPLE_TIME})`, "2024-03-01T00:34:56"],
      ([unit, amount, time]) => shift(time, amount, unitOf(unit)),
    ),
    scalar(
      "datediff(end, start)",
      "The days between the two dates; the times of day do not count.",
      [`datediff('2024-03-01', ${SAMPLE_TIME})`, 1],
      (times) =>
        call(
          "-",
          INT,
          times.map((time) => toDateTime(time, DATE)),
        ),
    ),
    scalar(
      "timestampdiff(unit, start, end)",
      "The whole units that have passed. A month is whole once the same day and time come round.",
      ["timestampdiff('month', '2024-01-31', '2024-02-29')", 0],
      ([unit, start, end]) => difference(end, start, unitOf(unit)),
    ),
    scalar(
      "date_diff(unit, end, start)",
      "As `timestampdiff`, but the end comes first, and the last day of a month also completes one.",
      ["date_diff('month', '2024-02-29', '2024-01-31')", 1],
      ([unit, end, start]) => difference(end, start, unitOf(unit), true),
    ),
    scalar(
      "convert_tz(time, from, to)",
      "The same instant in another zone. Zones are constants: IANA names, or offsets such as `'+08:00'`. An unknown one gives NULL. A time that occurs twice is taken the first time, and one that is skipped moves forward.",
      [`convert_tz(${SAMPLE_TIME}, 'UTC', 'Asia/Kolkata')`, "2024-02-29T18:04:56"],
      convertZone,
    ),
    ...[...UNITS].flatMap(functionsOf),
  ],
  implementations: { ...ZONE_CHANGES, add_months: byKernel("addMonths"), months_between: byKernel("monthsBetween") },
};
