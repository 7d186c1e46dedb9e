// The functions that order an array's elements, or take them as a set.

import { BOOLEAN } from "../core/types.js";
import { unify, widen } from "../expr/coerce.js";
import { call, type Expr, type Fold, logical } from "../expr/expression.js";
import { ZERO } from "../expr/literals.js";
import { lambda } from "../expr/nested.js";
import { elementType } from "../expr/type-rules.js";
import { toArray } from "./arguments.js";
import { compare } from "./comparison.js";
import { arrayLength, sameElements } from "./containers.js";
import type { BindContext, FunctionDefinition } from "./definition.js";
import { scalar } from "./scalar.js";

const SHORT_LIST = 16;

const itself = (element: Expr): Expr => element;

function rearranged(fold: Fold, input: Expr): Expr {
  const array = toArray(input);
  return lambda(fold, [array], [], itself, sameElements(array));
}

export function concatenated(inputs: readonly Expr[]): Expr {
  const given = inputs.map(toArray);
  const arrays = unify(given, "The arrays");
  return call("array_concat", sameElements(arrays[0]), arrays);
}

function intersection(inputs: readonly Expr[]): Expr {
  const [first, ...rest] = unify(inputs.map(toArray), "The arrays").map((array) => rearranged("distinct", array));
  return rest.reduce((common, next) => rearranged("repeated", concatenated([next, common])), first);
}

/**
 * If `b` is a short list of constants, whether `a` has any or all of them. Comparing with each is much cheaper than
 * finding the distinct values of both.
 */
function hasConstants(kind: "or" | "and", [a, b]: readonly Expr[], context: BindContext): Expr | undefined {
  const values = b.kind === "call" && b.name === "array" ? b.args : [];
  if (
    values.length === 0 ||
    values.length > SHORT_LIST ||
    values.some((value) => value.kind !== "literal" || value.value === null)
  )
    return undefined;
  const array = toArray(a);
  const type = elementType(unify([array, b], "The arrays")[0].type);
  return logical(
    kind,
    values.map((value) =>
      lambda("some", [array], [], (element) => compare("=", element, widen(value, type), context), BOOLEAN),
    ),
  );
}

export const ARRAY_SETS: readonly FunctionDefinition[] = [
  scalar("array_distinct(array)", "The first of each value.", ["array_distinct([2, 1, 2])", [2, 1]], ([array]) =>
    rearranged("distinct", array),
  ),
  scalar(
    "array_sort(array)",
    "In ascending order, NULLs first.",
    ["array_sort([2, NULL, 1])", [null, 1, 2]],
    ([array]) => rearranged("sort", array),
  ),
  scalar(
    "array_intersect(array, …)",
    "The distinct values that all have.",
    ["array_intersect([3, 1, 1], [1, 2, 3])", [3, 1]],
    intersection,
  ),
  scalar(
    "arrays_overlap(a, b)",
    "Whether they share a value.",
    ["arrays_overlap([1, 2], [2, 3])", true],
    (args, context) =>
      hasConstants("or", args, context) ?? compare(">", arrayLength(intersection(args)), ZERO, context),
  ),
  scalar(
    "array_contains_all(a, b)",
    "Whether `a` has every value of `b`.",
    ["array_contains_all([1, 2], [2, 2])", true],
    (args, context) =>
      hasConstants("and", args, context) ??
      compare("=", arrayLength(intersection(args)), arrayLength(rearranged("distinct", args[1])), context),
  ),
];
