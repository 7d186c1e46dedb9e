// Aggregates over a group's events in time.

import { invalid } from "../core/errors.js";
import { BIGINT, isInteger, LARGEINT } from "../core/types.js";
import { cast, toBoolean, toDateTime } from "../expr/coerce.js";
import { call, type Expr } from "../expr/expression.js";
import { integerOf, TRUE } from "../expr/literals.js";
import { arrayType } from "../expr/nested.js";
import { FunnelMode } from "./abi.js";
import { arithmetic } from "./arithmetic.js";
import type { BindContext, Family } from "./definition.js";
import { bigint, byKernel } from "./kernel-call.js";
import { aggregation } from "./scalar.js";

const MAX_CONDITIONS = 32;

/** Those of an array that is written out. */
function conditionsIn(array: Expr): Expr[] {
  if (array.kind === "call" && array.name === "array" && array.args.length > 0 && array.args.length <= MAX_CONDITIONS)
    return array.args.map(toBoolean);
  throw invalid(`The conditions are 1 to ${MAX_CONDITIONS} in brackets`, "Write [kind = 'view', kind = 'buy'].");
}

/** The first argument as it was written: FILTER makes a CASE of it. */
function unfiltered(first: Expr, { filtered }: BindContext): Expr {
  return first.kind === "case" && filtered(TRUE) !== TRUE ? first.args[1] : first;
}

function bindRetention([array]: readonly Expr[], context: BindContext): Expr {
  const { apply, expand, filtered } = context;
  const [first, ...rest] = conditionsIn(unfiltered(array, context)).map(filtered);
  return apply(
    "array",
    [first, ...rest].map((other) => expand("count_if(first) > 0 AND count_if(other) > 0", { first, other })),
  );
}

function bindFunnel([given, time, mode, array]: readonly Expr[], context: BindContext): Expr {
  const { aggregate, apply, expand, filtered } = context;
  const [window, flags] = [unfiltered(given, context), mode].map((each) => integerOf(each) ?? -1n);
  if (window < 0n || flags < 0n || flags >= 2 * FunnelMode.Increasing)
    throw invalid("A funnel's window is a constant whole number, 0 or more, and its mode one from 0 to 7");
  const isCount = isInteger(time.type) || time.type.kind === "DATE";
  // A time is held as an integer of its units.
  const ticks = call("+", BIGINT, [isCount ? time : toDateTime(time), bigint(0)]);
  const steps = conditionsIn(array)
    .map((condition, index) => apply("if", [condition, bigint(2 ** index), bigint(0)]))
    .reduce((sum, bit) => arithmetic("+", sum, bit));
  // Each event is one number, which sorts by time and then by the steps that it meets.
  const event = filtered(expand("ticks * 4294967296 + nullif(steps, 0)", { ticks: cast(ticks, LARGEINT), steps }));
  const order = [{ expr: event, descending: false, nullsFirst: true }];
  const events = aggregate("array_agg", arrayType(LARGEINT), event, false, { order });
  const span = isCount ? window : window * 1_000_000n;
  const level = call("funnel_level", BIGINT, [events, bigint(span < 2n ** 63n ? span : 2n ** 63n - 1n), bigint(flags)]);
  return apply("coalesce", [level, bigint(0)]);
}

export const eventAggregates: Family = {
  title: "Funnels and retention",
  functions: [
    aggregation(
      "window_funnel(window, time, mode, conditions)",
      "How many of the conditions are met in order, within `window` of the first: seconds, days for a DATE, or an " +
        "integer's own units. `mode` is a sum of 1 (a repeated step ends a chain), 2 (so does a skipped one) and 4 (times must rise).",
      ["window_funnel(1, x, 0, [x = 1, x = 2, x = 3])", 2],
      bindFunnel,
    ),
    aggregation(
      "retention(conditions)",
      "For each condition, whether some row meets it and some row meets the first.",
      ["retention([x = 1, x = 3, x = 2])", [true, false, true]],
      bindRetention,
    ),
  ],
  implementations: { funnel_level: byKernel("funnelLevels") },
};
