// The formats of Pinot's time columns, which `dateTimeConvert` takes too.

import { invalid } from "../../core/errors.js";
import { DATETIME } from "../../core/types.js";
import { cast, toText } from "../../expr/coerce.js";
import { call, type Expr } from "../../expr/expression.js";
import { textLiteral } from "../../expr/literals.js";
import { checkedZone, MILLISECOND, nanosOf, rescaled, toEpoch, UTC } from "./epoch.js";
import { printMillis, scanMillis } from "./joda.js";

/** Counts of so many nanoseconds from the epoch, or text: by a Joda pattern, or else by ISO 8601. */
export type TimeFormat = { readonly nanos: bigint } | { readonly pattern?: string; readonly zone: string };

const ISO_PATTERN = "yyyy-MM-dd'T'HH:mm:ss.SSS";

export function lengthInNanos(size: string, unit: string): bigint {
  if (/^[1-9]\d{0,8}$/.test(size)) return BigInt(size) * nanosOf(unit);
  throw invalid(`The size of a unit of time must be a whole number above 0, and is ${JSON.stringify(size)}`);
}

/** `5:MINUTES:EPOCH`, `EPOCH|MINUTES|5` and their like. */
export function parseTimeFormat(text: string): TimeFormat {
  const colons = /^(\d+):(\w+):(\w+)(?::(.*?)(?:\s*tz\((.*)\))?)?\s*$/.exec(text);
  const [kind, first, second] = colons ? colons.slice(3) : text.split("|");
  if (kind === "TIMESTAMP") return { nanos: MILLISECOND };
  if (kind === "SIMPLE_DATE_FORMAT") return { pattern: first || undefined, zone: checkedZone(second?.trim() || UTC) };
  if (kind === "EPOCH")
    return { nanos: lengthInNanos(colons?.[1] ?? second ?? "1", colons?.[2] ?? first ?? "MILLISECONDS") };
  throw invalid(
    `${JSON.stringify(text)} is not a format of times`,
    "Write one like 1:DAYS:EPOCH, EPOCH|SECONDS or 1:DAYS:SIMPLE_DATE_FORMAT:yyyyMMdd.",
  );
}

/** Fails, with `reason` after the text, where text has given no `result`. */
export function required(result: Expr, text: Expr, reason: string): Expr {
  return call("required", result.type, [result, toText(text), textLiteral(reason)]);
}

/** Epoch milliseconds. Text that does not fit the format is an error. */
export function millisFrom(value: Expr, format: TimeFormat): Expr {
  if ("nanos" in format) return rescaled(toEpoch(value), format.nanos, MILLISECOND);
  const { pattern, zone } = format;
  return pattern === undefined
    ? required(toEpoch(cast(toText(value), DATETIME)), value, "is not an ISO 8601 time")
    : required(scanMillis(value, pattern, zone), value, `does not fit the pattern ${pattern}`);
}

export function millisTo(millis: Expr, format: TimeFormat): Expr {
  if ("nanos" in format) return rescaled(millis, MILLISECOND, format.nanos);
  const { zone, pattern = ISO_PATTERN + (zone === UTC ? "'Z'" : "ZZ") } = format;
  return printMillis(millis, pattern, zone);
}
