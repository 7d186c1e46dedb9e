// Expressions that build ARRAY, MAP and STRUCT values and convert them. The calls are those of `functions/containers.ts`.

import { BOOLEAN, type Field, isDynamic, type SqlType, sameType, VARCHAR } from "../core/types.js";
import { choice } from "./choice.js";
import { call, column, type Expr, type Fold, mapArgs, path, summarize } from "./expression.js";
import { textLiteral, textOf } from "./literals.js";
import { elementType, fieldsLike, PAIR } from "./type-rules.js";

type Convert = (input: Expr, type: SqlType) => Expr;

/** A repeated part of an expression is written out at each use, unless it has more parts than this. */
const MAX_REPEATED_SIZE = 64;

export function arrayType(element: SqlType): SqlType {
  return { kind: "ARRAY", element };
}

/** Parameters have negative ids, the same for the same expression. This one is below all that `exprs` use. */
function unusedParameter(exprs: readonly Expr[]): number {
  return exprs.flatMap((expr) => summarize(expr).columns).reduce((lowest, id) => Math.min(lowest, id), 0) - 1;
}

/** `captured` lists all else that the body uses. */
export function lambda(
  fold: Fold,
  arrays: readonly Expr[],
  captured: readonly Expr[],
  bodyOf: (...elements: Expr[]) => Expr,
  typeOf: SqlType | ((body: SqlType) => SqlType),
): Expr {
  const first = unusedParameter(captured);
  const params = arrays.map((_, index) => first - index);
  const body = bodyOf(...arrays.map(({ type }, index) => column(params[index], elementType(type))));
  const type = typeof typeOf === "function" ? typeOf(body.type) : typeOf;
  return { kind: "lambda", type, fold, params, args: [body, ...arrays] };
}

/** Holds a large part that an expression repeats only once, or each level of nesting would multiply its size. */
export function withRepeatsShared(expr: Expr): Expr {
  const isLarge = (part: Expr): boolean => summarize(part).size > MAX_REPEATED_SIZE;
  if (!isLarge(expr)) return expr;
  const seen = new Set<Expr>();
  let repeated: Expr | undefined;
  const visit = (part: Expr): Expr => {
    if (repeated || !isLarge(part)) return part;
    if (seen.has(part)) repeated = part;
    seen.add(part);
    return part.kind === "lambda" ? part : mapArgs(part, visit);
  };
  visit(expr);
  if (!repeated) return expr;
  const parameter = column(unusedParameter([expr]), repeated.type);
  const replace = (part: Expr): Expr =>
    part === repeated ? parameter : part.kind === "lambda" || !isLarge(part) ? part : mapArgs(part, replace);
  const args = [withRepeatsShared(replace(expr)), repeated];
  return { kind: "lambda", type: expr.type, fold: "shared", params: [parameter.id], args };
}

/** An array of these values, which are not converted. */
export function arrayOf(values: readonly Expr[], type: SqlType): Expr {
  return call("array", type, values);
}

/** An object of these keys and values. */
export function objectOf(entries: readonly (readonly [key: Expr, value: Expr])[], type: SqlType): Expr {
  return call("object", type, entries.flat());
}

export function structOf(names: readonly string[], values: readonly Expr[]): Expr {
  return objectOf(
    names.map((name, index) => [textLiteral(name), values[index]]),
    { kind: "STRUCT", fields: names.map((name, index) => ({ name, type: values[index].type })) },
  );
}

export function fieldOf(struct: Expr, { name, type }: Field): Expr {
  // A struct that is built here need not be.
  const entries = struct.kind === "call" && struct.name === "object" && !isDynamic(type) ? struct.args : [];
  const value = entries.find((_, index) => index % 2 === 1 && textOf(entries[index - 1]) === name);
  if (value && sameType(value.type, type)) return value;
  return path(struct, [name], isDynamic(type), type);
}

/** The key and the value in one of a MAP's pairs. */
export function sidesOf(pair: Expr, type: SqlType & { kind: "MAP" }): [key: Expr, value: Expr] {
  return [path(pair, [0], false, type.key), path(pair, [1], false, type.value)];
}

/** A MAP from an array of pairs. Of equal keys the last wins, and a NULL key makes it NULL. */
export function mapOfPairs(pairs: Expr, key: SqlType, value: SqlType): Expr {
  const type = { kind: "MAP", key, value } as const;
  return lambda("keyed", [pairs], [], (pair) => sidesOf(pair, type)[0], type);
}

/** A MAP of the key and the value that `sides` gives for the elements of `arrays`. */
export function mapOver(
  arrays: readonly Expr[],
  captured: readonly Expr[],
  sides: (...elements: Expr[]) => readonly Expr[],
): Expr {
  let types: SqlType[] = [];
  const pairOf = (...elements: Expr[]): Expr => {
    const both = sides(...elements);
    types = both.map(({ type }) => type);
    return arrayOf(both, PAIR);
  };
  const pairs = lambda("map", arrays, captured, pairOf, arrayType);
  return mapOfPairs(pairs, types[0], types[1]);
}

/** A MAP as it is, and a Variant object as a MAP. */
export function asMap(input: Expr): Expr & { type: { kind: "MAP" } } {
  const map = isDynamic(input.type)
    ? call("entries", { kind: "MAP", key: VARCHAR, value: input.type }, [input])
    : input;
  return map as Expr & { type: { kind: "MAP" } };
}

/** To a nested type, from a Variant or a type of the same kind. `convert` does so for the parts. */
export function castNested(input: Expr, type: SqlType, convert: Convert): Expr {
  if (type.kind === "ARRAY") return lambda("map", [input], [], (element) => convert(element, type.element), type);
  if (type.kind === "MAP") {
    const map = asMap(input);
    return mapOver([map], [], (pair) => {
      const [key, value] = sidesOf(pair, map.type);
      return [convert(key, type.key), convert(value, type.value)];
    });
  }
  const { fields } = type as SqlType & { kind: "STRUCT" };
  const own = fieldsLike(input.type, type);
  const values = fields.map((field, index) =>
    convert(own[index] ? fieldOf(input, own[index]) : path(input, [field.name], false), field.type),
  );
  const struct = structOf(
    fields.map(({ name }) => name),
    values,
  );
  return choice(call("is_object", BOOLEAN, [input]), { ...struct, type });
}
