import { notSupported } from "../core/errors.js";
import { BIGINT, DOUBLE } from "../core/types.js";
import type { Expr } from "../expr/expression.js";
import { ONE, ZERO } from "../expr/literals.js";
import { fractionOf, toDouble } from "./arguments.js";
import { arithmetic } from "./arithmetic.js";
import type { BindContext, Family, FunctionDefinition } from "./definition.js";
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

const PAIRS = "count(a)";
const PRODUCTS = "array_sum(array_map(p -> (p[1] - avg(a)) * (p[2] - avg(b)), array_agg([a, b])))";

/** In `body`, both `a` and `b` are NULL where either is. */
function paired(name: string, summary: string, result: number, body: string): FunctionDefinition {
  return aggregation(
    `${name}(a, b)`,
    summary,
    [`round(${name}(x, x), 3)`, result],
    (args, { expand, distinct, hasWindow }) => {
      if (distinct || hasWindow) throw notSupported(`${name} with DISTINCT or OVER`);
      const [x, y] = args.map(toDouble);
      const [a, b] = [x, y].map((own) => expand("if(x IS NULL OR y IS NULL, NULL, own)", { x, y, own }));
      return expand(body, { a, b });
    },
  );
}

function interpolated(input: Expr, fraction: number, { aggregate, distinct }: BindContext): Expr {
  return aggregate("percentile_cont", DOUBLE, toDouble(input), distinct, { fraction });
}

export const statistics: Family = {
  title: "Statistical aggregates",
  notes:
    "They pass over NULLs. Percentiles are exact; they, `corr` and the covariances hold all their values in memory.",
  functions: [
    spread(["var_pop", "variance", "variance_pop"], "population", false, ["var_pop(DISTINCT x)", 0.25]),
    spread(["var_samp", "variance_samp"], "sample", false, ["var_samp(DISTINCT x)", 0.5]),
    spread(["stddev_pop", "stddev", "std"], "population", true, ["stddev_pop(DISTINCT x)", 0.5]),
    spread(["stddev_samp"], "sample", true, ["round(stddev_samp(x), 3)", 0.577]),
    paired(
      "covar_pop",
      "The covariance of a population, over the rows that have both.",
      0.222,
      `${PRODUCTS} / nullif(${PAIRS}, 0)`,
    ),
    paired("covar_samp", "The covariance of a sample.", 0.333, `${PRODUCTS} / nullif(${PAIRS} - 1, 0)`),
    paired(
      "corr",
      "Pearson's correlation; NULL if either does not vary.",
      1,
      `${PRODUCTS} / ${PAIRS} / stddev_pop(a) / stddev_pop(b)`,
    ),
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
};
