// The functions of a lambda and arrays.

import { invalid } from "../core/errors.js";
import { BOOLEAN } from "../core/types.js";
import { toBoolean } from "../expr/coerce.js";
import type { Expr, Fold } from "../expr/expression.js";
import { arrayType, lambda } from "../expr/nested.js";
import { toArray } from "./arguments.js";
import { not } from "./comparison.js";
import { sameElements } from "./containers.js";
import { ANY_NUMBER, type Bind, type FunctionDefinition } from "./definition.js";
import { type ShortExample, scalar } from "./scalar.js";

/** Folds the lambda's results, each after `convert`. */
type Over = (fold: Fold, type: Parameters<typeof lambda>[4], convert?: (result: Expr) => Expr) => Expr;

/** Without a lambda, the last array holds its results. */
function higherOrder(
  [name, ...aliases]: string[],
  summary: string,
  example: ShortExample,
  bind: (arrays: readonly Expr[], over: Over) => Expr,
): FunctionDefinition {
  const bindCall: Bind = (args, { lambda: given }) => {
    const arrays = args.map(toArray);
    if (given && given.arity !== arrays.length)
      throw invalid(`The lambda of ${name} needs one parameter for each array`);
    const bodyOf = given?.bind ?? ((elements: readonly Expr[]) => elements[elements.length - 1]);
    return bind(arrays, (fold, type, convert = (result) => result) =>
      lambda(fold, arrays, given?.captured ?? [], (...elements) => convert(bodyOf(elements)), type),
    );
  };
  return { ...scalar(`${name}(lambda, array, …)`, summary, example, bindCall, aliases), arity: [1, ANY_NUMBER] };
}

export const ARRAY_LAMBDAS: readonly FunctionDefinition[] = [
  higherOrder(
    ["array_map", "transform"],
    "The lambda's result for each element.",
    ["array_map((x, y) -> x + y, [1, 2], [10, 20])", [11, 22]],
    (_, over) => over("map", arrayType),
  ),
  higherOrder(
    ["array_filter"],
    "The elements of the first array for which it is true. An array of booleans may take its place, last.",
    ["array_filter(x -> x > 1, [1, 2, 3])", [2, 3]],
    ([array], over) => over("filter", sameElements(array), toBoolean),
  ),
  higherOrder(
    ["array_sortby"],
    "The first array, sorted by the results. An array of keys may take its place, last.",
    ["array_sortby(x -> -x, [1, 3, 2])", [3, 2, 1]],
    ([array], over) => over("sort", sameElements(array)),
  ),
  higherOrder(
    ["any_match"],
    "The results joined by OR: false if there are none.",
    ["any_match(x -> x > 1, [1, NULL])", null],
    (_, over) => over("any", BOOLEAN, toBoolean),
  ),
  higherOrder(
    ["all_match"],
    "The results joined by AND: true if there are none.",
    ["all_match(x -> x > 1, [1, NULL])", false],
    (_, over) => not(over("any", BOOLEAN, (result) => not(toBoolean(result)))),
  ),
];
