// What a table's time column says, as milliseconds since 1970 in UTC.

import type { Path } from "../core/path.js";
import { BIGINT, DATETIME, DOUBLE, isDynamic, isFloating, VARCHAR } from "../core/types.js";
import { cast, toBigint, toDateTime } from "../expr/coerce.js";
import { call, type Expr, path } from "../expr/expression.js";
import { literal } from "../expr/literals.js";
import { arithmetic } from "../functions/arithmetic.js";
import type { BindContext } from "../functions/definition.js";
import { bigint } from "../functions/kernel-call.js";
import { millisFrom } from "../functions/pinot/time-formats.js";
import { definitionOf } from "../functions/registry.js";
import type { TimeColumn } from "./table-definition.js";
import { NANOS_PER_MS } from "./time-lengths.js";

const [FIRST_MS, LAST_MS] = [-62_167_219_200_000, 253_402_300_799_999];

/** The functions that are used here ask no more of their context. */
const CONTEXT = { apply, fold: (expr: Expr) => expr } as BindContext;

function apply(name: string, args: readonly Expr[]): Expr {
  return definitionOf(name, args.length).bind(args, CONTEXT);
}

/** Rounded down; NULL where the value is missing or is no time. `column` is the one that `time` names, whole. */
export function epochMsOf(time: TimeColumn, column: Expr, { timeZone }: { readonly timeZone: string }): Expr {
  const value = valueAt(column, time.path);
  if (time.pattern !== undefined) return millisFrom(value, { pattern: time.pattern, zone: time.timeZone ?? "UTC" });
  if (time.unitNanos === undefined) {
    const utc = utcTimeOf(time, value, { timeZone });
    return call("div", BIGINT, [apply("date_trunc", [literal(VARCHAR, "millisecond"), utc]), bigint(1000)]);
  }
  if (time.unitNanos < NANOS_PER_MS && NANOS_PER_MS % time.unitNanos === 0 && !isFloating(value.type)) {
    // A double would round away the last digits of a count of nanoseconds.
    const [count, perMs] = [toBigint(value), bigint(NANOS_PER_MS / time.unitNanos)];
    const beyond = arithmetic("mod", arithmetic("+", arithmetic("mod", count, perMs), perMs), perMs);
    return arithmetic("div", arithmetic("-", count, beyond), perMs);
  }
  const ms = arithmetic("*", cast(value, DOUBLE), literal(DOUBLE, String(time.unitNanos / NANOS_PER_MS)));
  return apply("floor", [ms]);
}

/** For a value that is a time, or text that spells one. */
export function utcTimeOf(time: TimeColumn, value: Expr, { timeZone }: { readonly timeZone: string }): Expr {
  // Text may carry an offset, which conversion has by then applied for the database's zone.
  const isText = isDynamic(value.type) || value.type.kind === "VARCHAR";
  const zone = (isText ? undefined : time.timeZone) ?? timeZone;
  const micros = toDateTime(value);
  return zone === "UTC" ? micros : call("to_utc", micros.type, [micros, literal(VARCHAR, zone)]);
}

/** The start of the unit in UTC, in microseconds. Times outside the years 0 to 9999 count as their nearest. */
export function periodOf(ms: Expr, unit: "hour" | "day" | "month"): Expr {
  const held = apply("least", [apply("greatest", [ms, bigint(FIRST_MS)]), bigint(LAST_MS)]);
  return apply("date_trunc", [literal(VARCHAR, unit), call("*", DATETIME, [held, bigint(1000)])]);
}

export function valueAt(column: Expr, steps: Path): Expr {
  const type = steps.reduce((outer, step) => {
    if (outer.kind === "STRUCT") return outer.fields.find(({ name }) => name === step)?.type ?? outer;
    return outer.kind === "ARRAY" ? outer.element : outer;
  }, column.type);
  return steps.length > 0 ? path(column, steps, false, type) : column;
}
