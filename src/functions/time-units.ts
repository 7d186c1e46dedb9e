import { invalid } from "../core/errors.js";
import { didYouMean } from "../core/nearest.js";
import { TimeUnit } from "../core/operations.js";
import { DATETIME_NANOS, sameType } from "../core/types.js";
import { cast, toDateTime } from "../expr/coerce.js";
import { call, type Expr } from "../expr/expression.js";
import { textOf } from "../expr/literals.js";

export const MICROS_PER_DAY = 86_400e6;

export interface Unit {
  readonly code: TimeUnit;
  readonly micros?: number;
  readonly months?: number;
}

export const UNITS: ReadonlyMap<string, Unit> = new Map([
  ["microsecond", { code: TimeUnit.Microsecond, micros: 1 }],
  ["millisecond", { code: TimeUnit.Millisecond, micros: 1e3 }],
  ["second", { code: TimeUnit.Second, micros: 1e6 }],
  ["minute", { code: TimeUnit.Minute, micros: 60e6 }],
  ["hour", { code: TimeUnit.Hour, micros: 3600e6 }],
  ["day", { code: TimeUnit.Day, micros: MICROS_PER_DAY }],
  ["week", { code: TimeUnit.Week, micros: 7 * MICROS_PER_DAY }],
  ["month", { code: TimeUnit.Month, months: 1 }],
  ["quarter", { code: TimeUnit.Quarter, months: 3 }],
  ["year", { code: TimeUnit.Year, months: 12 }],
]);

export const SAMPLE_TIME = "'2024-02-29 12:34:56'";

export function unitOf(name: Expr): Unit {
  const text = textOf(name)?.toLowerCase().replace(/s$/, "") ?? "";
  const unit = UNITS.get(text);
  if (unit) return unit;
  const hint = didYouMean(text, UNITS.keys()) ?? "Write date_trunc('day', time), or time + INTERVAL 1 DAY.";
  throw invalid(`The unit must be one of ${[...UNITS.keys()].join(", ")}`, hint);
}

/** In months if the unit has them, and otherwise in microseconds. */
export function sizeOf({ micros, months }: Unit): number {
  return micros ?? months ?? 0;
}

export function hasNanos({ type }: Expr): boolean {
  return sameType(type, DATETIME_NANOS);
}

/** `move` works on a DATETIME. A DATETIME(9) keeps the nanoseconds that it has beyond that. */
export function keepingNanos(time: Expr, move: (micros: Expr) => Expr): Expr {
  const micros = toDateTime(time);
  if (!hasNanos(time)) return move(micros);
  const beyond = call("-", DATETIME_NANOS, [time, cast(micros, DATETIME_NANOS)]);
  return call("+", DATETIME_NANOS, [cast(move(micros), DATETIME_NANOS), beyond]);
}
