import { invalid } from "../core/errors.js";
import { INT, isDynamic, JSON_TYPE, NULL, typeName, VARIANT } from "../core/types.js";
import { cast, mismatch, toBoolean, toText, unify } from "../expr/coerce.js";
import { call, type Expr } from "../expr/expression.js";
import { literal, textOf } from "../expr/literals.js";
import { arrayOf, arrayType, asMap, lambda, mapOfPairs, mapOver, objectOf, sidesOf, structOf } from "../expr/nested.js";
import { PAIR } from "../expr/type-rules.js";
import { toArray } from "./arguments.js";
import { compare } from "./comparison.js";
import { arrayLength, elementAt } from "./containers.js";
import {
  ANY_NUMBER,
  type Bind,
  type BindContext,
  type Family,
  type Folding,
  type FunctionDefinition,
} from "./definition.js";
import { scalar } from "./scalar.js";

type MapExpr = ReturnType<typeof asMap>;

function toMap(input: Expr): MapExpr {
  const { type } = input;
  if (type.kind === "NULL") return asMap(literal({ kind: "MAP", key: type, value: type }, null));
  if (type.kind === "MAP" || isDynamic(type)) return asMap(input);
  throw mismatch(`Expected a MAP or a VARIANT, and this is ${typeName(type)}`);
}

/** The value of a key in a MAP, or in a Variant object. */
export function valueAtKey(input: Expr, key: Expr, context: Folding): Expr {
  if (isDynamic(input.type)) return call("field", input.type, [input, toText(key)]);
  const map = toMap(input);
  const place = lambda("position", [map], [key], (pair) => compare("=", sidesOf(pair, map.type)[0], key, context), INT);
  return sidesOf(elementAt(map, place, 1), map.type)[1];
}

function inPairs(name: string, args: readonly Expr[]): [keys: Expr[], values: Expr[]] {
  if (args.length % 2) throw invalid(`${name} takes a value after each key`);
  return [args.filter((_, index) => index % 2 === 0), args.filter((_, index) => index % 2 === 1)];
}

function bindMap(args: readonly Expr[]): Expr {
  const [keys, values] = inPairs("map", args).map((side, index) => unify(side, index ? "The values" : "The keys"));
  const pairs = keys.map((key, index) => arrayOf([key, values[index]], PAIR));
  return mapOfPairs(arrayOf(pairs, arrayType(PAIR)), keys[0]?.type ?? NULL, values[0]?.type ?? NULL);
}

function bindNamedStruct(args: readonly Expr[]): Expr {
  const [keys, values] = inPairs("named_struct", args);
  const names = keys.flatMap((key) => textOf(key) ?? []);
  if (new Set(names).size < keys.length) throw invalid("The names of a STRUCT's fields are constant text, and differ");
  return structOf(names, values);
}

function listing(side: 0 | 1): Bind {
  return ([input]) => {
    const map = toMap(input);
    return lambda("map", [map], [], (pair) => sidesOf(pair, map.type)[side], arrayType);
  };
}

/** `use` is given the key, the value and the lambda's result for a pair. */
function withLambda(
  name: string,
  summary: string,
  example: readonly [string, unknown],
  bind: (map: MapExpr, captured: readonly Expr[], use: (pair: Expr) => [Expr, Expr, Expr]) => Expr,
): FunctionDefinition {
  const bindCall = ([input]: readonly Expr[], { lambda: given }: BindContext): Expr => {
    if (given?.arity !== 2) throw invalid(`${name} needs a lambda of a key and a value`, "Write (k, v) -> ….");
    const map = toMap(input);
    return bind(map, given.captured, (pair) => {
      const sides = sidesOf(pair, map.type);
      return [...sides, given.bind(sides)];
    });
  };
  return { ...scalar(`${name}(lambda, map)`, summary, example, bindCall), arity: [1, 1] };
}

function variadic(definition: FunctionDefinition): FunctionDefinition {
  return { ...definition, arity: [0, ANY_NUMBER] };
}

function asJson(value: Expr): Expr {
  return cast(value, VARIANT);
}

export const maps: Family = {
  title: "Maps, structs and JSON values",
  notes:
    "A function of a MAP also takes a Variant object. Of equal keys the last wins, and a NULL key makes the whole NULL.",
  functions: [
    variadic(
      scalar(
        "map(key, value, …)",
        "A MAP. Also written `map{key: value, …}`.",
        ["map{'a': 1, 'b': 2, 'a': 3}", { b: 2, a: 3 }],
        bindMap,
      ),
    ),
    scalar(
      "map_from_arrays(keys, values)",
      "A MAP of two arrays.",
      ["map_from_arrays(['a', 'b'], [1, 2])", { a: 1, b: 2 }],
      (args) => mapOver(args.map(toArray), [], (...sides) => sides),
    ),
    scalar(
      "element_at(container, key)",
      "The element at a place from 1, or the value of a key; NULL if there is none.",
      ["element_at(map{'a': 1}, 'a') + element_at([5, 6], 2)", 7],
      ([input, key], context) =>
        input.type.kind === "MAP" || (isDynamic(input.type) && key.type.kind === "VARCHAR")
          ? valueAtKey(input, key, context)
          : elementAt(toArray(input), key, 1),
    ),
    scalar("map_size(map)", "The number of keys.", ["map_size(map{1: 2})", 1], ([map]) => arrayLength(toMap(map))),
    scalar(
      "cardinality(container)",
      "`array_length` or `map_size`.",
      ["cardinality([1, 2])", 2],
      ([input], { apply }) => {
        if (!isDynamic(input.type)) return arrayLength(input.type.kind === "MAP" ? input : toArray(input));
        return apply("coalesce", [arrayLength(input), arrayLength(toMap(input))]);
      },
    ),
    scalar("map_keys(map)", "An ARRAY of the keys.", ["map_keys(map{'a': 1})", ["a"]], listing(0)),
    scalar(
      "map_values(map)",
      "An ARRAY of the values, in the same order.",
      ["map_values(map{'a': 1})", [1]],
      listing(1),
    ),
    scalar(
      "map_concat(map, …)",
      "The keys of them all.",
      ["map_concat(map{'a': 1}, map{'a': 2})", { a: 2 }],
      (args) => {
        const all = unify(args.map(toMap), "The maps");
        const { key, value } = all[0].type as MapExpr["type"];
        return mapOfPairs(call("array_concat", arrayType(PAIR), all), key, value);
      },
    ),
    withLambda(
      "map_filter",
      "The pairs for which it is true.",
      ["map_filter((k, v) -> v > 1, map{'a': 1, 'b': 2})", { b: 2 }],
      (map, captured, use) => lambda("filter", [map], captured, (pair) => toBoolean(use(pair)[2]), map.type),
    ),
    withLambda(
      "transform_keys",
      "With its results as keys.",
      ["transform_keys((k, v) -> upper(k), map{'a': 1})", { A: 1 }],
      (map, captured, use) => mapOver([map], captured, (pair) => use(pair).slice(1).reverse()),
    ),
    withLambda(
      "transform_values",
      "With its results as values.",
      ["transform_values((k, v) -> v + 1, map{'a': 1})", { a: 2 }],
      (map, captured, use) => mapOver([map], captured, (pair) => use(pair).filter((_, index) => index !== 1)),
    ),
    scalar(
      "row(a, …)",
      "A STRUCT with the fields `col1`, `col2` and so on.",
      ["row(1, 'a')", { col1: 1, col2: "a" }],
      (args) =>
        structOf(
          args.map((_, index) => `col${index + 1}`),
          args,
        ),
      ["struct"],
    ),
    scalar(
      "named_struct(name, value, …)",
      "A STRUCT with these fields.",
      ["named_struct('a', 1).a", 1],
      bindNamedStruct,
    ),
    variadic(
      scalar("json_array(a, …)", "A JSON array.", ["json_array(1, 'a', NULL)", [1, "a", null]], (args) =>
        arrayOf(args.map(asJson), JSON_TYPE),
      ),
    ),
    variadic(
      scalar(
        "json_object(key, value, …)",
        "A JSON object.",
        ["json_object('a', [1], 'b', NULL)", { a: [1], b: null }],
        (args) => {
          const [keys, values] = inPairs("json_object", args);
          return objectOf(
            keys.map((key, index) => [toText(key), asJson(values[index])]),
            JSON_TYPE,
          );
        },
      ),
    ),
    scalar(
      "to_json(a)",
      "Any value as JSON. Text becomes a string, and is not parsed.",
      ["to_json(map{1: 'a'})", { 1: "a" }],
      ([value]) => cast(value, JSON_TYPE),
    ),
  ],
};
