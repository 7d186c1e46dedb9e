import { notSupported } from "../core/errors.js";
import { BIGINT, DOUBLE, VARBINARY } from "../core/types.js";
import { call, type Expr } from "../expr/expression.js";
import { ONE, ZERO } from "../expr/literals.js";
import { fractionOf, toDouble } from "./arguments.js";
import { arithmetic } from "./arithmetic.js";
import type { BindContext, Family, FunctionDefinition } from "./definition.js";
import { byKernel } from "./kernel-call.js";
import { aggregation, type ShortExample } from "./scalar.js";

function spread(
  [name, ...aliases]: string[],
  of: "population" | "sample",
  isRoot: boolean,
  example: ShortExample,
): FunctionDefinition {
  return aggregation(
    `${name}([DISTINCT] a)`,
    `The ${isRoot ? "standard deviation" : "variance"} of a ${of}, as a DOUBLE.${of === "sample" ? " NULL for fewer than two values." : ""}`,
    example,
    ([input], { aggregate, distinct, apply }) => {
      const number = toDouble(input);
      const count = aggregate("count", BIGINT, number, distinct);
      const divisor = of === "sample" ? arithmetic("-", count, ONE) : count;
      const squares = aggregate("squared_deviations", DOUBLE, number, distinct);
      const variance = arithmetic("/", squares, apply("nullif", [divisor, ZERO]));
      return isRoot ? apply("sqrt", [variance]) : variance;
    },
    aliases,
  );
}

/** A covariance's divisor is the number of pairs, less `lost`. Without that, it is the correlation. */
function paired(name: string, summary: string, result: number, lost?: Expr): FunctionDefinition {
  return aggregation(
    `${name}(a, b)`,
    summary,
    [`round(${name}(x, x), 3)`, result],
    (args, { aggregate, apply, distinct, hasWindow }) => {
      if (distinct || hasWindow) throw notSupported(`${name} with DISTINCT or OVER`);
      const pair = call("pair_doubles", VARBINARY, args.map(toDouble));
      if (!lost) return aggregate("correlation", DOUBLE, pair);
      const divisor = arithmetic("-", aggregate("count", BIGINT, pair), lost);
      return arithmetic("/", aggregate("deviation_products", DOUBLE, pair), apply("nullif", [divisor, ZERO]));
    },
  );
}

function interpolated(input: Expr, fraction: number, { aggregate, distinct }: BindContext): Expr {
  return aggregate("percentile_cont", DOUBLE, toDouble(input), distinct, { fraction });
}

export const statistics: Family = {
  title: "Statistical aggregates",
  notes: "They pass over NULLs. Percentiles are exact, and hold all their values in memory.",
  functions: [
    spread(["var_pop", "variance", "variance_pop"], "population", false, ["var_pop(DISTINCT x)", 0.25]),
    spread(["var_samp", "variance_samp"], "sample", false, ["var_samp(DISTINCT x)", 0.5]),
    spread(["stddev_pop", "stddev", "std"], "population", true, ["stddev_pop(DISTINCT x)", 0.5]),
    spread(["stddev_samp"], "sample", true, ["round(stddev_samp(x), 3)", 0.577]),
    paired("covar_pop", "The covariance of a population, over the rows that have both.", 0.222, ZERO),
    paired("covar_samp", "The covariance of a sample.", 0.333, ONE),
    paired("corr", "Pearson's correlation; NULL if either does not vary.", 1),
    aggregation(
      "percentile_cont(a, p)",
      "Of n sorted numbers, the DOUBLE at place (n - 1) × p from 0, interpolated between its neighbours.",
      ["percentile_cont(x, 0.25)", 1.5],
      ([input, fraction], context) => interpolated(input, fractionOf(fraction, context), context),
    ),
    aggregation(
      "percentile_disc(a, p)",
      "Of n sorted values of any type, the one at place (n - 1) × p from 0, rounded up.",
      ["percentile_disc(x, 0.25)", 2],
      ([input, fraction], context) =>
        context.aggregate("percentile_disc", input.type, input, context.distinct, {
          fraction: fractionOf(fraction, context),
        }),
    ),
    aggregation("median(a)", "`percentile_cont(a, 0.5)`.", ["median(x)", 2], ([input], context) =>
      interpolated(input, 0.5, context),
    ),
  ],
  implementations: { pair_doubles: byKernel("pairDoubles") },
};
