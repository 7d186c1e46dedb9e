// Evenly spaced integers or times, for `generate_series` and `array_generate`.

import { TimeUnit } from "../core/operations.js";
import { DATE, LARGEINT } from "../core/types.js";
import { cast, mismatch, toBigint, toDateTime } from "../expr/coerce.js";
import type { Expr } from "../expr/expression.js";
import { ONE } from "../expr/literals.js";
import { arrayType, lambda } from "../expr/nested.js";
import { isInstant } from "../expr/type-rules.js";
import { arithmetic } from "./arithmetic.js";
import type { BindContext } from "./definition.js";
import { shift } from "./time-arithmetic.js";
import { unitOf } from "./time-units.js";

export interface Series {
  readonly count: Expr;
  /** `place` counts from 1. */
  termAt(place: Expr): Expr;
}

const STEPS_TO_END = "CASE WHEN step = 0 OR gap != 0 AND sign(gap) != sign(step) THEN -1 ELSE gap DIV step END";

/** A day that a shorter month cuts puts the whole months off by one, so the two terms around the end are tried. */
const COUNT_OF_TIMES =
  "if(step = 0 OR if(step > 0, a > b, a < b), 0, steps + if(step > 0, (last <= b) + (next <= b), (last >= b) + (next >= b)))";

/**
 * A fourth argument is the unit of the step, and makes it a series of times. Without a step it goes up by 1, or with `mayFall`
 * toward its end.
 */
export function series(
  [from, to, by, unit]: readonly Expr[],
  mayFall: boolean,
  { apply, expand, fold }: BindContext,
): Series {
  if (!unit && isInstant(from.type))
    throw mismatch("A series of times needs a step", "Add one such as INTERVAL 1 DAY.");
  const [start, end] = [from, to].map((bound) => (unit ? toDateTime(bound) : toBigint(bound)));
  const step = by ? toBigint(by) : mayFall ? expand("if(a > b, -1, 1)", { a: start, b: end }) : ONE;
  const after = (steps: Expr): Expr => {
    const distance = arithmetic("*", steps, step);
    return unit ? shift(start, distance, unitOf(unit)) : arithmetic("+", start, distance);
  };

  const gap = unit ? apply("timestampdiff", [unit, start, end]) : arithmetic("-", cast(end, LARGEINT), start);
  const steps = expand(STEPS_TO_END, { gap, step });
  const next = arithmetic("+", steps, ONE);
  const count = unit
    ? expand(COUNT_OF_TIMES, { a: start, b: end, step, steps, last: after(steps), next: after(next) })
    : next;
  const keepsDates = from.type.kind === "DATE" && unit && unitOf(unit).code >= TimeUnit.Day;
  return {
    count: fold(toBigint(count)),
    termAt(place) {
      const term = after(arithmetic("-", place, ONE));
      return fold(keepsDates ? cast(term, DATE) : term);
    },
  };
}

export function generateArray(args: readonly Expr[], context: BindContext): Expr {
  const { count, termAt } = series(args.length === 1 ? [ONE, args[0]] : args, true, context);
  return lambda("map", [count], args, termAt, arrayType);
}
