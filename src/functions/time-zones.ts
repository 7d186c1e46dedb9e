import { VarietalError } from "../core/errors.js";
import { validateTimeZone, zoneSpanAt } from "../core/time-zone.js";
import { DATETIME } from "../core/types.js";
import { unlessValueError } from "../expr/batch.js";
import { call, type Expr } from "../expr/expression.js";
import type { Implementation } from "../expr/implementation.js";
import { isNullLiteral, literal, textLiteral, textOf } from "../expr/literals.js";
import { computing } from "./kernel-call.js";
import { keepingNanos } from "./time-units.js";

/** No zone is further from UTC. */
const MAX_OFFSET_SECONDS = 86_400;

/** Undefined for NULL, and for a name that is no zone's. */
function zoneOf(zone: Expr): string | undefined {
  if (isNullLiteral(zone)) return undefined;
  const written = textOf(zone);
  if (written === undefined) throw new VarietalError("UNSUPPORTED", "A time zone must be constant text");
  // To StarRocks, CST is China's time.
  const name = written === "CST" ? "+08:00" : written.replace(/^([+-])(?=\d:)/, "$10");
  return unlessValueError(() => {
    validateTimeZone(name);
    return name;
  });
}

export function convertZone([time, ...zones]: readonly Expr[]): Expr {
  const [from, to] = zones.map(zoneOf);
  if (!from || !to) return literal(DATETIME, null);
  return keepingNanos(time, (micros) => {
    const utc = call("to_utc", DATETIME, [micros, textLiteral(from)]);
    return call("from_utc", DATETIME, [utc, textLiteral(to)]);
  });
}

/** Pairs of seconds, as `shiftTimesBySteps` takes them, that cover the times from `least` to `greatest`. */
function stepsBetween(zone: string, least: number, greatest: number, toUtc: boolean): number[] {
  const steps: number[] = [];
  let span = zoneSpanAt(zone, least - MAX_OFFSET_SECONDS);
  while (span.to <= greatest + MAX_OFFSET_SECONDS) {
    const next = zoneSpanAt(zone, span.to);
    // The earlier offset holds through the wall-clock times that are repeated or skipped.
    if (toUtc) steps.push(-span.offset, span.to + Math.max(span.offset, next.offset));
    else steps.push(span.offset, span.to);
    span = next;
  }
  return [...steps, toUtc ? -span.offset : span.offset, 0];
}

function changingZone(toUtc: boolean): Implementation {
  return computing(({ arena, kernels, expr }, address) => {
    const bounds = arena.allocate(16);
    kernels.boundTimes(address, bounds);
    const [least, greatest] = [bounds, bounds + 8].map((at) => arena.runtime.view.getFloat64(at, true));
    const seconds = stepsBetween(textOf(expr.args[1]) ?? "", least, greatest, toUtc);
    const steps = BigInt64Array.from(seconds, (second) => BigInt(second) * 1_000_000n);
    kernels.shiftTimesBySteps(address, arena.copyIn(new Uint8Array(steps.buffer)), steps.length / 2);
  });
}

export const ZONE_CHANGES = { to_utc: changingZone(true), from_utc: changingZone(false) };
