// `input.key` and `input[index]`.

import { VarietalError } from "../core/errors.js";
import { didYouMean } from "../core/nearest.js";
import { BOOLEAN, isDynamic, typeName } from "../core/types.js";
import { choice } from "../expr/choice.js";
import { mismatch } from "../expr/coerce.js";
import { call, type Expr, path } from "../expr/expression.js";
import { integerOf, literal, textOf } from "../expr/literals.js";
import { fieldOf } from "../expr/nested.js";
import { elementType } from "../expr/type-rules.js";
import { elementAt } from "../functions/containers.js";
import type { Folding } from "../functions/definition.js";
import { valueAtKey } from "../functions/maps.js";
import { findNamed } from "./scope.js";

const MAX_INDEX = 0x7fff_ffffn;

export function member(input: Expr, key: string): Expr {
  const { type } = input;
  if (isDynamic(type)) return path(input, [key], false);
  if (type.kind !== "STRUCT") {
    const hints: Partial<Record<string, string>> = {
      VARCHAR: `If it holds JSON text, write parse_json(…).${key}.`,
      MAP: `Write …['${key}'].`,
    };
    throw mismatch(`A ${typeName(type)} has no key ${key}`, hints[type.kind]);
  }
  const field = findNamed(type.fields, key);
  if (field) return fieldOf(input, field);
  const hint = didYouMean(
    key,
    type.fields.map(({ name }) => name),
  );
  throw new VarietalError("UNKNOWN_COLUMN", `The struct has no field ${key}`, { hint });
}

/** An ARRAY counts from 1, as in StarRocks, and a Variant from 0. */
export function subscript(input: Expr, index: Expr, context: Folding): Expr {
  const { type } = input;
  if (type.kind === "MAP") return valueAtKey(input, index, context);
  const key = textOf(index);
  if (key !== undefined) return member(input, key);
  if (type.kind !== "ARRAY" && !isDynamic(type)) throw mismatch(`A ${typeName(type)} has no elements`);
  const first = type.kind === "ARRAY" ? 1 : 0;
  const position = integerOf(index);
  if (position === undefined) {
    if (first === 0 && index.type.kind === "VARCHAR") return valueAtKey(input, index, context);
    const element = elementAt(input, index, first);
    if (first === 1 || !isDynamic(index.type)) return element;
    // A Variant may hold either a key or an index.
    return choice(call("is_object", BOOLEAN, [input]), valueAtKey(input, index, context), element);
  }
  if (position < 0n)
    throw new VarietalError("INVALID_PATH", "An index cannot be negative", {
      hint: "The last element is element_at(a, array_length(a)).",
    });
  if (position < first || position > MAX_INDEX) return literal(elementType(type), null);
  return path(input, [Number(position) - first], false, elementType(type));
}
