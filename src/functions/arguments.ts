// Checks and conversions of arguments that several families share.

import { invalid } from "../core/errors.js";
import { DOUBLE, isDynamic, typeName } from "../core/types.js";
import { cast, mismatch, toNumber, toText } from "../expr/coerce.js";
import type { Expr } from "../expr/expression.js";
import { literal, numberOf, textOf } from "../expr/literals.js";
import { arrayType } from "../expr/nested.js";
import { isNested } from "../expr/type-rules.js";
import type { Folding } from "./definition.js";

export function toDouble(input: Expr): Expr {
  return cast(toNumber(input), DOUBLE);
}

export function toBytes(input: Expr): Expr {
  return input.type.kind === "VARBINARY" ? input : toText(input);
}

/** An ARRAY, or a Variant that may hold an array. */
export function toArray(input: Expr): Expr {
  const { type } = input;
  if (type.kind === "NULL") return literal(arrayType(type), null);
  if (type.kind === "ARRAY" || isDynamic(type)) return input;
  const hint = type.kind === "VARCHAR" ? "split(text, ',') or parse_json(text) makes one of text." : undefined;
  throw mismatch(`Expected an ARRAY or a VARIANT, and this is ${typeName(type)}`, hint);
}

export function constantText(input: Expr, what: string): string {
  const text = textOf(input);
  if (text === undefined) throw invalid(`${what} must be constant text or a parameter`);
  return text;
}

export function constantWithin(
  input: Expr,
  least: number,
  most: number,
  what: string,
  { fold }: Folding,
  hint?: string,
): number {
  const value = numberOf(isNested(input.type) ? input : fold(toDouble(input))) ?? Number.NaN;
  if (value >= least && value <= most) return value;
  throw invalid(`${what} is a constant from ${least} to ${most}`, hint);
}

export function fractionOf(input: Expr, context: Folding): number {
  return constantWithin(input, 0, 1, "A percentile", context, "Write 0.95 for the 95th.");
}
