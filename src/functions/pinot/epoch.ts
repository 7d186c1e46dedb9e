// Pinot's times are milliseconds from the epoch. These turn them into the wall-clock times that our kernels take, and back.

import { invalid } from "../../core/errors.js";
import { validateTimeZone } from "../../core/time-zone.js";
import { BIGINT, DATETIME, isDynamic } from "../../core/types.js";
import { choice } from "../../expr/choice.js";
import { cast, toBigint } from "../../expr/coerce.js";
import { call, type Expr } from "../../expr/expression.js";
import { textLiteral } from "../../expr/literals.js";
import { isInstant } from "../../expr/type-rules.js";
import { constantText } from "../arguments.js";
import { arithmetic } from "../arithmetic.js";
import { isPresent } from "../comparison.js";
import { bigint } from "../kernel-call.js";

export const UTC = "UTC";
export const MILLISECOND = 1_000_000n;

/** Java's units of time, in nanoseconds. */
export const JAVA_UNITS: ReadonlyMap<string, bigint> = new Map([
  ["NANOSECONDS", 1n],
  ["MICROSECONDS", 1000n],
  ["MILLISECONDS", MILLISECOND],
  ["SECONDS", 1000n * MILLISECOND],
  ["MINUTES", 60_000n * MILLISECOND],
  ["HOURS", 3_600_000n * MILLISECOND],
  ["DAYS", 86_400_000n * MILLISECOND],
]);

export function nanosOf(unit: string): bigint {
  const nanos = JAVA_UNITS.get(unit.toUpperCase());
  if (nanos) return nanos;
  throw invalid(`The unit must be one of ${[...JAVA_UNITS.keys()].join(", ")}, and is ${JSON.stringify(unit)}`);
}

export function checkedZone(zone: string): string {
  const name = zone.replace(/^(?:GMT|UTC)(?=[+-])/, "").replace(/^([+-]\d\d)(\d\d)$/, "$1:$2");
  if (name !== UTC) validateTimeZone(name);
  return name;
}

export function zoneArgument(zone?: Expr): string {
  return zone ? checkedZone(constantText(zone, "A time zone")) : UTC;
}

/** A whole number as it is, and a time, or text that spells one, as milliseconds. */
export function toEpoch(input: Expr): Expr {
  const ofTime = (): Expr => call("epoch_millis", BIGINT, [cast(input, DATETIME)]);
  if (isInstant(input.type)) return ofTime();
  const number = toBigint(input);
  if (!isDynamic(input.type) && input.type.kind !== "VARCHAR") return number;
  return choice(isPresent(number), number, ofTime());
}

/** From counts of one length to counts of another. As in Java, what is left over is cut toward zero. */
export function rescaled(count: Expr, fromNanos: bigint, toNanos: bigint): Expr {
  let [common, rest] = [fromNanos, toNanos];
  while (rest) [common, rest] = [rest, common % rest];
  const multiplied = fromNanos === common ? count : arithmetic("*", count, bigint(fromNanos / common));
  return toNanos === common ? multiplied : arithmetic("div", multiplied, bigint(toNanos / common));
}

/** The greatest multiple of `step` that is no further from zero. */
export function bucketed(count: Expr, step: Expr): Expr {
  return arithmetic("*", arithmetic("div", count, step), step);
}

export function wallTime(millis: Expr, zone = UTC): Expr {
  const time = call("*", DATETIME, [millis, bigint(1000)]);
  return zone === UTC ? time : call("from_utc", DATETIME, [time, textLiteral(zone)]);
}

/** The inverse of `wallTime`. */
export function millisAt(time: Expr, zone = UTC): Expr {
  const utc = zone === UTC ? time : call("to_utc", DATETIME, [time, textLiteral(zone)]);
  return call("div", BIGINT, [utc, bigint(1000)]);
}
