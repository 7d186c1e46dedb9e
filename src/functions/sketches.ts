import { Layout } from "../core/abi.js";
import { BIGINT, DOUBLE, isDynamic, isInteger, isNumeric, layoutOf, VARBINARY, VARIANT } from "../core/types.js";
import { cast, mismatch } from "../expr/coerce.js";
import { call, type Expr, loosened } from "../expr/expression.js";
import { Invocation } from "../expr/implementation.js";
import { doubleLiteral } from "../expr/literals.js";
import { asType } from "../expr/vectors.js";
import { fractionOf, toDouble } from "./arguments.js";
import type { BindContext, Family } from "./definition.js";
import { bigint, byKernel, withKernelCall } from "./kernel-call.js";
import { aggregation, scalar } from "./scalar.js";

/** 2 to this power registers give a standard error of 0.8%. */
export const HLL_PRECISION = 14;

export function hllState(input: Expr, precision: number, { aggregate }: BindContext): Expr {
  const values = isDynamic(input.type) ? loosened(input) : input;
  return aggregate("hll", VARBINARY, call("hll_register", BIGINT, [values, bigint(precision)]));
}

export function hllEstimate(state: Expr, { apply }: BindContext): Expr {
  return apply("coalesce", [call("hll_cardinality", BIGINT, [state]), bigint(0)]);
}

export function quantileState(input: Expr, { aggregate, distinct }: BindContext): Expr {
  return aggregate("quantiles", VARBINARY, toDouble(input), distinct);
}

export function quantileEstimate(state: Expr, percent: number): Expr {
  return call("percentile_estimate", DOUBLE, [state, doubleLiteral(percent)]);
}

function toState(input: Expr): Expr {
  if (input.type.kind === "VARCHAR" || isNumeric(input.type)) throw mismatch("The state of a sketch is VARBINARY");
  return cast(input, VARBINARY);
}

function estimateAt(state: Expr, fraction: Expr, context: BindContext): Expr {
  // Multiplying alone would make 0.29 a little less than 29.
  return quantileEstimate(state, Number((fractionOf(fraction, context) * 100).toPrecision(15)));
}

export const sketches: Family = {
  title: "Approximate aggregates",
  notes:
    "A sketch takes at most 16 kB a group for distinct values, and 25 kB for percentiles. Its state is VARBINARY, can be stored " +
    "and merged, and is the same whatever the order of the rows. The layout is our own. The state of no values is NULL.",
  functions: [
    aggregation(
      "approx_count_distinct(a)",
      "The number of distinct values, by HyperLogLog. The standard error is 0.8%.",
      ["approx_count_distinct(x)", 2],
      ([input], context) => hllEstimate(hllState(input, HLL_PRECISION, context), context),
      ["ndv"],
    ),
    aggregation("hll_sketch(a)", "The state of that sketch.", ["length(hll_sketch(x))", 12], ([input], context) =>
      hllState(input, HLL_PRECISION, context),
    ),
    aggregation(
      "hll_union(state)",
      "Merges states of one precision.",
      ["hll_cardinality(hll_union(x'48010e0001000000'))", 1],
      ([state], { aggregate }) => aggregate("hll", VARBINARY, toState(state)),
      ["hll_raw_agg"],
    ),
    aggregation(
      "hll_union_agg(state)",
      "`hll_cardinality(hll_union(state))`.",
      ["hll_union_agg(NULL)", 0],
      ([state], context) => hllEstimate(context.aggregate("hll", VARBINARY, toState(state)), context),
    ),
    scalar(
      "hll_cardinality(state)",
      "A state's estimate; 0 for NULL.",
      ["hll_cardinality(NULL)", 0],
      ([state], context) => hllEstimate(toState(state), context),
    ),
    aggregation(
      "percentile_approx(a, p [, compression])",
      "Of n sorted numbers, the DOUBLE at place n × p from 0, rounded down. It is exact for up to 1,024 distinct values; more share at least 512 buckets. `compression` is ignored.",
      ["percentile_approx(x, 0.25)", 1],
      ([input, fraction], context) => estimateAt(quantileState(input, context), fraction, context),
    ),
    aggregation(
      "percentile_sketch(a)",
      "The state of that sketch.",
      ["percentile_approx_raw(percentile_sketch(x), 1)", 2],
      ([input], context) => quantileState(input, context),
    ),
    aggregation(
      "percentile_union(state)",
      "Merges states.",
      ["percentile_union(NULL)", null],
      ([state], { aggregate }) => aggregate("quantiles", VARBINARY, toState(state)),
    ),
    scalar(
      "percentile_approx_raw(state, p)",
      "A state's estimate.",
      ["percentile_approx_raw(NULL, 0.5)", null],
      ([state, fraction], context) => estimateAt(toState(state), fraction, context),
    ),
  ],
  implementations: {
    hll_register: {
      takesUnboxed: true,
      run(call) {
        const { expr, arena, length, args, once, kernels } = call;
        const { type } = args[0];
        // Integers and text hash as their Variants do. Whatever else may equal a value of another type is boxed.
        const isPlain =
          layoutOf(type) === Layout.Bytes || (layoutOf(type) === Layout.Int64 && (isInteger(type) || !isNumeric(type)));
        const values = isPlain ? args[0] : asType(arena, args[0], VARIANT);
        return withKernelCall(new Invocation(expr, arena, length, [values, args[1]], once), (address) =>
          kernels.hllMarks(address, layoutOf(values.type)),
        );
      },
    },
    hll_cardinality: byKernel("hllEstimates"),
    percentile_estimate: byKernel("quantileEstimates"),
  },
};
