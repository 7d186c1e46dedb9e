// Each is an expression over counts and picks of frames.

import { invalid, VarietalError } from "../core/errors.js";
import { BIGINT } from "../core/types.js";
import { choice } from "../expr/choice.js";
import { unify } from "../expr/coerce.js";
import { type Expr, path } from "../expr/expression.js";
import { doubleLiteral, integerOf, NULL_LITERAL, ONE, ZERO } from "../expr/literals.js";
import { arrayOf } from "../expr/nested.js";
import { PAIR } from "../expr/type-rules.js";
import { arithmetic } from "./arithmetic.js";
import { compare, isNull, isPresent } from "./comparison.js";
import type { Bind, BindContext, Family, Frame, FrameEdge, FunctionDefinition } from "./definition.js";
import { type ShortExample, scalar } from "./scalar.js";

/** No partition is longer. */
export const MAX_ROW_OFFSET = 2 ** 32;

function rowsBefore({ over }: BindContext, end: FrameEdge): Expr {
  return over("count", BIGINT, undefined, { start: "first", end });
}

function orDefault(condition: Expr, ...results: [Expr, Expr]): Expr {
  const [value, otherwise] = unify(results, "The value and its default");
  return choice(condition, value, otherwise);
}

function wholeConstant(expr: Expr, least: bigint, what: string): number {
  const value = integerOf(expr);
  if (value === undefined || value < least) throw invalid(`${what} must be a constant whole number, ${least} or more`);
  return Math.min(Number(value), MAX_ROW_OFFSET);
}

/** The example's result is the column that it gives. */
function windowed(syntax: string, summary: string, example: ShortExample, bind: Bind): FunctionDefinition {
  return {
    ...scalar(`${syntax} OVER (…)`, summary, [`${example[0]} OVER (ORDER BY x)`, example[1]], bind),
    needsWindow: true,
  };
}

/** With IGNORE NULLS, the values that are not NULL are paired with their places, and the least or greatest pair is taken. */
function edgeValue(edge: "first" | "last", input: Expr, context: BindContext, frame?: Frame): Expr {
  if (!context.ignoresNulls) return context.over(edge, input.type, input, frame);
  const pair = choice(isPresent(input), arrayOf([rowsBefore(context, 0), input], PAIR));
  return path(context.over(edge === "first" ? "min" : "max", PAIR, pair, frame), [1], false, input.type);
}

function neighbour(name: string, sign: 1 | -1, result: unknown): FunctionDefinition {
  return windowed(
    `${name}(a [IGNORE NULLS] [, n [, default]])`,
    `The value n rows ${sign < 0 ? "before" : "after"} this one (1 by default), or the default if there is no such row.`,
    [`${name}(x, 1, 0)`, result],
    ([input, rows = ONE, fallback], context) => {
      const offset = sign * wholeConstant(rows, 0n, "The offset");
      if (context.ignoresNulls) {
        if (offset !== sign)
          throw new VarietalError("UNSUPPORTED", `${name} with IGNORE NULLS takes only the offset 1`);
        const nearest =
          sign < 0
            ? edgeValue("last", input, context, { start: "first", end: -1 })
            : edgeValue("first", input, context, { start: 1, end: "afterLast" });
        return fallback ? orDefault(isNull(nearest), fallback, nearest) : nearest;
      }
      const frame = { start: offset, end: offset };
      const value = context.over("first", input.type, input, frame);
      const isOutside = compare("=", context.over("count", BIGINT, undefined, frame), ZERO, context);
      return fallback && fallback !== NULL_LITERAL ? orDefault(isOutside, fallback, value) : value;
    },
  );
}

function bindNtile([buckets]: readonly Expr[], context: BindContext): Expr {
  wholeConstant(buckets, 1n, "The number of buckets");
  const [before, total] = [rowsBefore(context, -1), rowsBefore(context, "afterLast")];
  // The first buckets have one row more than the others.
  const [size, larger] = [arithmetic("div", total, buckets), arithmetic("mod", total, buckets)];
  const largerSize = arithmetic("+", size, ONE);
  const isInLarger = compare("<", before, arithmetic("*", larger, largerSize), context);
  const bucket = choice(
    isInLarger,
    arithmetic("div", before, largerSize),
    arithmetic("div", arithmetic("-", before, larger), size),
  );
  return arithmetic("+", bucket, ONE);
}

export const windows: Family = {
  title: "Window functions",
  functions: [
    windowed(
      "row_number()",
      "The row's place in its partition, from 1.",
      ["row_number()", [1, 2, 3, 4]],
      (_, context) => rowsBefore(context, 0),
    ),
    windowed(
      "rank()",
      "One more than the number of rows that sort before it.",
      ["rank()", [1, 2, 3, 3]],
      (_, context) => arithmetic("+", rowsBefore(context, "firstPeer"), ONE),
    ),
    windowed("dense_rank()", "As `rank`, without gaps after ties.", ["dense_rank()", [1, 2, 3, 3]], (_, { over }) =>
      over("peers", BIGINT, undefined, { start: "first", end: 0 }),
    ),
    windowed(
      "percent_rank()",
      "`(rank - 1) / (rows - 1)`, and 0 for a lone row.",
      ["percent_rank()", [0, 1 / 3, 2 / 3, 2 / 3]],
      (_, context) => {
        const others = arithmetic("-", rowsBefore(context, "afterLast"), ONE);
        return choice(
          compare("=", others, ZERO, context),
          doubleLiteral(0),
          arithmetic("/", rowsBefore(context, "firstPeer"), others),
        );
      },
    ),
    windowed(
      "cume_dist()",
      "The share of rows that sort before it or tie with it.",
      ["cume_dist()", [0.25, 0.5, 1, 1]],
      (_, context) => arithmetic("/", rowsBefore(context, "afterPeers"), rowsBefore(context, "afterLast")),
    ),
    windowed(
      "ntile(n)",
      "Its bucket, when the partition is cut into n nearly equal ones.",
      ["ntile(3)", [1, 1, 2, 3]],
      bindNtile,
    ),
    neighbour("lag", -1, [0, null, 1, 2]),
    neighbour("lead", 1, [1, 2, 2, 0]),
    windowed(
      "first_value(a [IGNORE NULLS])",
      "The value in the frame's first row.",
      ["first_value(x)", [null, null, null, null]],
      ([input], context) => edgeValue("first", input, context),
    ),
    windowed(
      "nth_value(a, n)",
      "The value in the frame's nth row, from 1.",
      ["nth_value(x, 2)", [null, 1, 1, 1]],
      ([input, place], { over }) =>
        over("first", input.type, input, undefined, { skipped: wholeConstant(place, 1n, "The place") - 1 }),
    ),
    windowed(
      "last_value(a [IGNORE NULLS])",
      "The value in the frame's last row.",
      ["last_value(x)", [null, 1, 2, 2]],
      ([input], context) => edgeValue("last", input, context),
    ),
  ],
};
