import { BIGINT, DOUBLE, LARGEINT } from "../../core/types.js";
import { cast, toBigint, toNumber, toText } from "../../expr/coerce.js";
import type { Expr } from "../../expr/expression.js";
import { textLiteral } from "../../expr/literals.js";
import { isExact } from "../../expr/type-rules.js";
import { PINOT_DECIMAL } from "../../sql/parse-type.js";
import { HLL_PRECISION_LEAST, HLL_PRECISION_MOST } from "../abi.js";
import { joinWithSeparator } from "../aggregate.js";
import { constantWithin, toDouble } from "../arguments.js";
import { arithmetic } from "../arithmetic.js";
import type { Bind, BindContext, Family, FunctionDefinition } from "../definition.js";
import { aggregation } from "../scalar.js";
import { HLL_PRECISION, hllEstimate, hllState, quantileEstimate, quantileState } from "../sketches.js";
import { typeArgument } from "./json.js";
import { pinotCast } from "./operators.js";

const percentOf = (input: Expr, context: BindContext): number => constantWithin(input, 0, 100, "A percentile", context);

function hll(standard: number, isRaw: boolean): Bind {
  return ([input, written], context) => {
    const precision =
      written && constantWithin(written, HLL_PRECISION_LEAST, HLL_PRECISION_MOST, "The precision", context);
    const state = hllState(input, Math.floor(precision ?? standard), context);
    return isRaw ? state : hllEstimate(state, context);
  };
}

const estimated: Bind = ([input, percent], context) =>
  quantileEstimate(quantileState(input, context), percentOf(percent, context));

function withTime(name: string): Bind {
  return ([input, time, type], { apply }) => {
    const picked = apply(name, [input, time]);
    return type ? pinotCast(picked, typeArgument(type)) : picked;
  };
}

function typed(name: string, of: string, convert: (input: Expr) => Expr, result: unknown): FunctionDefinition {
  return aggregation(`${name}(a)`, `\`${of}\` of that type.`, [`${name}(x)`, result], ([input], { apply }) =>
    apply(of, [convert(input)]),
  );
}

const toLong = (input: Expr): Expr => pinotCast(input, BIGINT);

export const pinotAggregates: Family = {
  title: "Pinot: aggregates",
  notes:
    "With `MV` after its name, any aggregate takes all the elements of an array: `countMV`, `sumMV`, `distinctCountHllMV` and so on. " +
    "A percentile may also be part of the name, as in `percentile95(a)` and `percentileTDigest95MV(a)`.",
  functions: [
    aggregation(
      "distinctCount(a)",
      "`count(DISTINCT a)`, which is exact.",
      ["distinctCount(x)", 2],
      ([input], { aggregate }) => aggregate("count", BIGINT, input, true),
      ["distinctCountBitmap", "segmentPartitionedDistinctCount"],
    ),
    ...["Sum", "Avg"].map((name) =>
      aggregation(
        `distinct${name}(a)`,
        `\`${name.toLowerCase()}(DISTINCT a)\`.`,
        [`distinct${name}(x)`, name === "Sum" ? 3 : 1.5],
        (args, { apply }) => apply(name.toLowerCase(), args, { distinct: true }),
      ),
    ),
    aggregation(
      "distinctCountSmartHll(a [, parameters])",
      "As `distinctCount`. The parameters are ignored.",
      ["distinctCountThetaSketch(x)", 2],
      ([input], { aggregate }) => aggregate("count", BIGINT, input, true),
      ["distinctCountThetaSketch"],
    ),
    aggregation(
      "distinctCountHll(a [, precision])",
      "HyperLogLog with 2 to that power registers, from 4 to 16. The default, 8, has a standard error of 6.5%.",
      ["distinctCountHll(x)", 2],
      hll(8, false),
    ),
    aggregation(
      "distinctCountHllPlus(a [, precision])",
      "The same, with a default of 14 and 0.8%.",
      ["distinctCountHllPlus(x)", 2],
      hll(HLL_PRECISION, false),
    ),
    aggregation(
      "distinctCountRawHll(a [, precision])",
      "The state, for `hll_union`.",
      ["hll_cardinality(distinctCountRawHll(x))", 2],
      hll(8, true),
    ),
    aggregation(
      "distinctCountRawHllPlus(a [, precision])",
      "The same.",
      ["hll_cardinality(distinctCountRawHllPlus(x))", 2],
      hll(HLL_PRECISION, true),
    ),
    aggregation(
      "percentile(a, percent)",
      "Of n sorted numbers, the DOUBLE at place n × percent / 100 from 0, rounded down. Exact.",
      ["percentile(x, 33) + percentile34(x)", 3],
      ([input, percent], context) =>
        context.aggregate("percentile_floor", DOUBLE, toDouble(input), context.distinct, {
          fraction: percentOf(percent, context),
        }),
    ),
    aggregation(
      "percentileTDigest(a, percent [, size])",
      "That, by the sketch of `percentile_approx`. `size` is ignored.",
      ["percentileTDigest(x, 50)", 2],
      estimated,
      ["percentileKll", "percentileSmartTDigest"],
    ),
    aggregation("percentileEst(a, percent)", "The same, as BIGINT.", ["percentileEst(x, 0)", 1], (args, context) =>
      toBigint(estimated(args, context)),
    ),
    aggregation(
      "percentileRawTDigest(a, percent [, size])",
      "The state, for `percentile_union`.",
      ["percentile_approx_raw(percentileRawTDigest(x, 50), 0)", 1],
      ([input], context) => quantileState(input, context),
      ["percentileRawEst", "percentileRawKll"],
    ),
    aggregation("minMaxRange(a)", "The greatest number less the least.", ["minMaxRange(x)", 1], ([input], { apply }) =>
      arithmetic("-", apply("max", [toNumber(input)]), apply("min", [toNumber(input)])),
    ),
    aggregation(
      "mode(a)",
      "The commonest value, and of several the least.",
      ["mode(x)", 2],
      ([input], { aggregate, distinct }) => aggregate("mode", input.type, input, distinct, {}),
    ),
    aggregation(
      "sumPrecision(a)",
      "The exact sum, as text. A number that is not exact is first rounded to 18 places.",
      ["sumPrecision(x)", "5"],
      ([input], { apply }) => {
        if (isExact(input.type) && input.type.kind !== "DECIMAL") return toText(apply("sum", [cast(input, LARGEINT)]));
        const sum = toText(apply("sum", [isExact(input.type) ? input : cast(input, PINOT_DECIMAL)]));
        return isExact(input.type) ? sum : apply("regexp_replace", [sum, textLiteral("\\.?0*$"), textLiteral("")]);
      },
    ),
    aggregation(
      "firstWithTime(a, time [, type])",
      "As `min_by`.",
      ["firstWithTime(x, -x, 'STRING')", "2"],
      withTime("min_by"),
    ),
    aggregation(
      "lastWithTime(a, time [, type])",
      "As `max_by`.",
      ["lastWithTime(x, -x, 'LONG')", 1],
      withTime("max_by"),
    ),
    typed("sumLong", "sum", toLong, 5),
    typed("minLong", "min", toLong, 1),
    typed("maxLong", "max", toLong, 2),
    typed("minString", "min", toText, "1"),
    typed("maxString", "max", toText, "2"),
    aggregation(
      "listAgg(a [, separator] [ORDER BY …])",
      "As `string_agg`. The order may also follow, as `WITHIN GROUP (ORDER BY …)`.",
      ["listAgg(x, '-') WITHIN GROUP (ORDER BY x DESC)", "2-2-1"],
      joinWithSeparator,
    ),
    aggregation(
      "arrayAgg(a [, type [, distinct]] [ORDER BY …])",
      "As `array_agg`.",
      ["arrayAgg(coalesce(x, 1), 'STRING', TRUE ORDER BY 1)", ["1", "2"]],
      ([input, type, isDistinct], { apply, distinct }) =>
        apply("array_agg", [type ? pinotCast(input, typeArgument(type)) : input], {
          distinct: distinct || (isDistinct?.kind === "literal" && isDistinct.value === "1"),
        }),
    ),
  ],
};
