// Most of these are lambdas over the elements, so that they need no kernel of their own.

import * as types from "../core/types.js";
import { BIGINT, BOOLEAN, INT, type SqlType, VARCHAR } from "../core/types.js";
import { choice } from "../expr/choice.js";
import { cast, toBigint, toNumber, toText, unify } from "../expr/coerce.js";
import { call, type Expr, type Fold, logical } from "../expr/expression.js";
import { isNullLiteral, literal, ONE, ZERO } from "../expr/literals.js";
import { arrayOf, arrayType, lambda } from "../expr/nested.js";
import { elementType, sumType } from "../expr/type-rules.js";
import { toArray } from "./arguments.js";
import { arithmetic } from "./arithmetic.js";
import { ARRAY_LAMBDAS } from "./array-lambdas.js";
import { ARRAY_SETS, concatenated } from "./array-sets.js";
import { compare, isPresent, not } from "./comparison.js";
import { arrayLength, sameElements } from "./containers.js";
import { ANY_NUMBER, type Bind, type BindContext, type Family } from "./definition.js";
import { bigint } from "./kernel-call.js";
import { scalar } from "./scalar.js";
import { generateArray } from "./series.js";

/** A test for elements that are `value`, which may be NULL. */
function matching(value: Expr, context: BindContext): (element: Expr) => Expr {
  const isPlain = value.kind === "literal" && !isNullLiteral(value);
  return (element) => (isPlain ? compare("=", element, value, context) : context.apply("<=>", [element, value]));
}

function searching(fold: Fold, type: SqlType): Bind {
  return ([array, value], context) => lambda(fold, [toArray(array)], [value], matching(value, context), type);
}

function extreme(fold: "min" | "max"): Bind {
  return ([array]) =>
    lambda(
      fold,
      [toArray(array)],
      [],
      (element) => element,
      (type) => type,
    );
}

function summand(element: Expr): Expr {
  const number = toNumber(element);
  return cast(number, sumType(number.type));
}

function wideSum(array: Expr, term = summand): Expr {
  return lambda("sum", [array], [], term, (type) => type);
}

function summing(isRunning: boolean): Bind {
  return ([input]) => {
    const array = toArray(input);
    const sum = isRunning ? lambda("running_sum", [array], [], summand, arrayType) : wideSum(array);
    const isNarrow =
      (isRunning ? elementType(sum.type) : sum.type).kind === "LARGEINT" && elementType(array.type).kind !== "LARGEINT";
    return isNarrow ? cast(sum, isRunning ? arrayType(BIGINT) : BIGINT, "strict") : sum;
  };
}

export function reversedArray(array: Expr): Expr {
  return lambda(
    "sort",
    [array, arrayLength(array)],
    [],
    (_, place) => arithmetic("-", ZERO, place),
    sameElements(array),
  );
}

function slice([input, offset, length]: readonly Expr[], { expand }: BindContext): Expr {
  const [array, first, count] = [toArray(input), toBigint(offset), length ? toBigint(length) : bigint(2 ** 32)];
  const size = arrayLength(array);
  const start = expand("if(first < 0, size + first + 1, first)", { first, size });
  const isWanted = (_: Expr, place: Expr): Expr =>
    expand("start > 0 AND place >= start AND place - start < count", { start, place, count });
  const kept = lambda("filter", [array, size], [array, first, count], isWanted, sameElements(array));
  return choice(logical("and", [isPresent(first), isPresent(count)]), kept);
}

export const arrays: Family = {
  title: "Arrays",
  notes:
    "They take an ARRAY or a Variant array, and give NULL for any other Variant. Places count from 1, and a NULL element " +
    "equals another. A lambda is `x -> expression` or `(x, y) -> expression`, with a parameter for each array; it may also " +
    "come last. Arrays that are shorter than others are filled up with NULLs.",
  functions: [
    {
      names: ["array"],
      syntax: "[a, …], array(a, …)",
      summary: "An ARRAY of the values, in a type that holds them all. `ARRAY<type>[…]` names the type.",
      examples: [{ sql: "[1, NULL, 2.5]", result: ["1.0", null, "2.5"] }],
      arity: [0, ANY_NUMBER],
      bind(args) {
        const values = unify(args, "The elements");
        return arrayOf(values, arrayType(values[0]?.type ?? types.NULL));
      },
    },
    scalar("array_length(array)", "The number of elements.", ["array_length([1, NULL])", 2], ([array]) =>
      arrayLength(toArray(array)),
    ),
    scalar(
      "array_contains(array, a)",
      "Whether `a` is an element.",
      ["array_contains([1, NULL], NULL)", true],
      searching("some", BOOLEAN),
    ),
    scalar(
      "array_position(array, a)",
      "The place of the first `a`, or 0.",
      ["array_position(['a', 'b'], 'b')", 2],
      searching("position", INT),
    ),
    scalar("array_sum(array)", "As `sum` of the elements.", ["array_sum([1, NULL, 2])", 3], summing(false)),
    scalar(
      "array_cum_sum(array)",
      "The sum up to each element that is not NULL.",
      ["array_cum_sum([1, NULL, 2])", [1, null, 3]],
      summing(true),
    ),
    scalar("array_avg(array)", "As `avg` of the elements.", ["array_avg([1, NULL, 2])", 1.5], ([input], { apply }) => {
      const array = toArray(input);
      const count = wideSum(array, (element) => summand(not(apply("isnull", [toNumber(element)]))));
      return arithmetic("/", wideSum(array), toBigint(count));
    }),
    scalar("array_min(array)", "The least element that is not NULL.", ["array_min([2, NULL, 1])", 1], extreme("min")),
    scalar("array_max(array)", "The greatest element.", ["array_max(['a', 'b'])", "b"], extreme("max")),
    scalar(
      "array_join(array, separator [, null_text])",
      "The elements as one text. NULLs are left out unless they have a text.",
      ["array_join([1, NULL, 2], '-')", "1-2"],
      ([array, separator, nullText], { apply }) => {
        const text = (element: Expr): Expr =>
          nullText ? apply("coalesce", [toText(element), toText(nullText)]) : toText(element);
        const isText = !nullText && elementType(array.type).kind === "VARCHAR";
        const texts = isText ? toArray(array) : lambda("map", [toArray(array)], [nullText ?? ONE], text, arrayType);
        return call("array_join", VARCHAR, [texts, toText(separator)]);
      },
    ),
    scalar(
      "split(text, delimiter)",
      "The parts between the delimiters. An empty delimiter splits into characters.",
      ["split('a,,b', ',')", ["a", "", "b"]],
      (args) => call("split", arrayType(VARCHAR), args.map(toText)),
    ),
    scalar(
      "array_slice(array, place [, count])",
      "The elements from a place on. A negative one counts from the end.",
      ["array_slice([1, 2, 3, 4], -3, 2)", [2, 3]],
      slice,
    ),
    scalar(
      "array_concat(array, …)",
      "One after another.",
      ["array_concat([1], [NULL, 2])", [1, null, 2]],
      concatenated,
    ),
    scalar(
      "array_append(array, a)",
      "With one more element.",
      ["array_append([1], NULL)", [1, null]],
      ([array, value], { apply }) => concatenated([array, apply("array", [value])]),
    ),
    scalar(
      "array_flatten(array)",
      "The elements of its arrays.",
      ["array_flatten([[1], NULL, [2, 3]])", [1, 2, 3]],
      ([input]) => {
        const array = toArray(input);
        return call("array_flatten", sameElements(toArray(literal(elementType(array.type), null))), [array]);
      },
    ),
    scalar(
      "array_remove(array, a)",
      "Without any `a`.",
      ["array_remove([1, NULL, 2, 1], 1)", [null, 2]],
      ([input, value], { apply }) => {
        const array = toArray(input);
        return lambda(
          "filter",
          [array],
          [value],
          (element) => not(apply("<=>", [element, value])),
          sameElements(array),
        );
      },
    ),
    ...ARRAY_SETS,
    {
      ...scalar(
        "array_generate(start [, end [, step]])",
        "The integers from `start` to `end`, by 1 or -1 without a step. With one argument, from 1 to it. With an INTERVAL as the step, times.",
        ["array_generate(5, 1, -2)", [5, 3, 1]],
        generateArray,
      ),
      arity: [1, 4],
    },
    scalar("array_repeat(a, count)", "That many copies.", ["array_repeat('a', 2)", ["a", "a"]], ([value, count]) =>
      lambda("map", [toBigint(count)], [value], () => value, arrayType),
    ),
    ...ARRAY_LAMBDAS,
  ],
};
