import { invalid } from "../../core/errors.js";
import { INT, isDynamic } from "../../core/types.js";
import { cast, toBigint } from "../../expr/coerce.js";
import { argsOf, call, type Expr } from "../../expr/expression.js";
import { ONE, textLiteral } from "../../expr/literals.js";
import { arrayType, lambda } from "../../expr/nested.js";
import { elementType } from "../../expr/type-rules.js";
import { formatPath, parsePath } from "../../formats/variant/path-syntax.js";
import { constantText, toArray } from "../arguments.js";
import { arithmetic } from "../arithmetic.js";
import { elementAt } from "../containers.js";
import type { Bind, Family, FunctionDefinition } from "../definition.js";
import { sameAs, scalar } from "../scalar.js";

/** In an aggregate's input, a call of this stands for every element of its array in turn. */
export const EACH_ELEMENT = "each_element";

/** Whether it has a value for each element of an array, and so none for a row. */
export function isOfElements(expr: Expr): boolean {
  return (expr.kind === "call" && expr.name === EACH_ELEMENT) || argsOf(expr).some(isOfElements);
}

/** An expression with the same elements that is cheaper to read: what `arrayToMV` was given. */
export function elementSource(array: Expr): Expr {
  const isCopy = array.kind === "lambda" && array.fold === "map" && array.args.length === 2;
  const [body, source] = isCopy ? array.args : [];
  return isCopy && body.kind === "column" && body.id === array.params[0] && isDynamic(source.type) ? source : array;
}

/** The …MV form of an aggregate. A scalar is its own only element. */
export function overElements(aggregate: FunctionDefinition): FunctionDefinition {
  const each = (input: Expr): Expr =>
    input.type.kind === "ARRAY" || isDynamic(input.type)
      ? call(EACH_ELEMENT, elementType(input.type), [elementSource(input)])
      : input;
  return {
    ...aggregate,
    arity: [Math.max(1, aggregate.arity[0]), aggregate.arity[1]],
    bind: ([input, ...rest], context) => aggregate.bind([each(input), ...rest], context),
  };
}

/** Pinot has one of these for each type of element. */
function forEachType(
  syntax: string,
  summary: string,
  example: [sql: string, result: unknown],
  bind: Bind,
): FunctionDefinition {
  const [name] = syntax.split("Int(");
  const aliases = ["Long", "Float", "Double", "String"].map((type) => name + type);
  return scalar(syntax, summary, example, bind, aliases);
}

export const pinotArrays: Family = {
  title: "Pinot: multi-value columns",
  notes:
    "They take an ARRAY or a Variant array. `arrayLength`, `arraySum`, `arrayMin` and `arrayMax` are the array functions above.",
  functions: [
    scalar(
      "arrayToMV(array)",
      "An ARRAY, and so a multi-value column.",
      [`array_to_mv(parse_json('[1, "a"]')) = 'a'`, true],
      ([input]) =>
        isDynamic(input.type) ? lambda("map", [input], [], (element) => element, arrayType) : toArray(input),
    ),
    scalar(
      "valueIn(array, a, …)",
      "The elements that are in the list.",
      ["valueIn(ARRAY[3, 1, 2, 3], 3, 2)", [3, 2, 3]],
      ([array, ...list], { apply }) =>
        lambda(
          "filter",
          [elementSource(toArray(array))],
          list,
          (element) => apply("in", [element, ...list]),
          arrayType(elementType(array.type)),
        ),
    ),
    scalar("arrayAverage(array)", "As `array_avg`.", ["arrayAverage(ARRAY[1, 2])", 1.5], sameAs("array_avg")),
    forEachType(
      "arrayContainsInt(array, a)",
      "As `array_contains`.",
      ["arrayContainsInt(ARRAY[1], 2)", false],
      sameAs("array_contains"),
    ),
    forEachType(
      "arrayElementAtInt(array, place)",
      "Counts from 1. NULL outside the array.",
      ["arrayElementAtString(ARRAY['a', 'b'], 2)", "b"],
      ([array, place]) => elementAt(toArray(array), place, 1),
    ),
    forEachType(
      "arrayIndexOfInt(array, a)",
      "The place of the first `a` from 0, or -1.",
      ["arrayIndexOfInt(ARRAY[5, 6], 6)", 1],
      (args, { apply }) => cast(arithmetic("-", apply("array_position", args), ONE), INT, "strict"),
    ),
    forEachType(
      "arraySliceInt(array, begin, end)",
      "Counts from 0, and leaves `end` out.",
      ["arraySliceInt(ARRAY[5, 6, 7], 1, 2)", [6]],
      ([array, begin, end], { apply }) =>
        apply("array_slice", [array, arithmetic("+", toBigint(begin), ONE), arithmetic("-", end, begin)]),
    ),
    scalar(
      "jsonExtractKey(json, path)",
      "The paths of an object's keys, for a path that ends in `.*`.",
      [`jsonExtractKey('{"a":{"b":1,"c":2}}', '$.a.*')`, ["$['a']['b']", "$['a']['c']"]],
      ([json, path], { apply }) => {
        const written = constantText(path, "A path");
        if (!written.endsWith(".*")) throw invalid("The path of jsonExtractKey must end in .*");
        const parent = written.slice(0, -2);
        const steps = parsePath(parent).map((step) =>
          typeof step === "string" ? `['${step}']` : formatPath([step]).slice(1),
        );
        const [before, after] = [`$${steps.join("")}['`, "']"].map((text) => textLiteral(text));
        const keys = apply("json_keys", [json, textLiteral(parent)]);
        return lambda("map", [keys], [], (key) => apply("concat", [before, key, after]), arrayType);
      },
    ),
  ],
  implementations: {
    [EACH_ELEMENT]: {
      run() {
        throw invalid("An aggregate of elements does not take OVER");
      },
    },
  },
};
