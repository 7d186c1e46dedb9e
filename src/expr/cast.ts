// Conversions of whole vectors. Common ones have kernels of their own; the rest go by way of Variants.

import { Layout } from "../core/abi.js";
import type { Arena } from "../core/arena.js";
import { VarietalError } from "../core/errors.js";
import { Arithmetic } from "../core/operations.js";
import * as types from "../core/types.js";
import { isDynamic, isInteger, isNumeric, layoutOf, type SqlType, sameType, slotBytes } from "../core/types.js";
import { allNull, type Flat, flat, type Vector } from "../core/vector.js";
import { boxVariants } from "../formats/variant/box.js";
import {
  containsNumber,
  convertVariants,
  formatValues,
  printVariants,
  variantsAsArithmetic,
} from "../formats/variant/convert.js";
import type { CastMode } from "./expression.js";
import { literal, literalVector } from "./literals.js";
import { writableMask } from "./masks.js";
import { digitsOf, holdsAll, isExact, isInstant, isNested, isUnboxable } from "./type-rules.js";
import { asType, withoutIdleValidity } from "./vectors.js";

const MICROS_PER_DAY = literal(types.BIGINT, "86400000000");

export function overflow(type: SqlType): VarietalError {
  const hint = "Cast an operand to a wider type: LARGEINT, DECIMAL(38) with a smaller scale, or DOUBLE.";
  return new VarietalError("OVERFLOW", `A value does not fit ${types.typeName(type)}`, { hint });
}

/** Whether slots of one type already are the slots of the same values in another. */
export function sharesSlots(from: SqlType, to: SqlType): boolean {
  if (sameType(from, to)) return true;
  if (layoutOf(from) !== layoutOf(to)) return false;
  if (to.kind === "DOUBLE" || isDynamic(to)) return true;
  return holdsAll(to, from) && digitsOf(to).scale === digitsOf(from).scale;
}

/** `from` is the type of the expression, which for an unboxed Variant is not that of `input`. */
export function castValues(arena: Arena, input: Flat, from: SqlType, to: SqlType, mode: CastMode): Vector {
  const { type, length } = input;
  if (type.kind === "NULL") return allNull(arena, to, length);
  if (isDynamic(to)) return isUnboxable(type) ? input : asType(arena, boxVariants(arena, input), to);
  if (sharesSlots(type, to) || (from.kind === "VARCHAR" && to.kind === "VARBINARY")) return asType(arena, input, to);
  // A Variant boolean converts to an integer or a double, but to no decimal.
  if (isDynamic(from) && type.kind === "BOOLEAN" && to.kind === "DECIMAL") return allNull(arena, to, length);
  if (to.kind === "BOOLEAN" && !isDynamic(from) && isNumeric(type) && slotBytes(type) === 8) {
    const out = arena.allocate(length);
    arena.runtime.kernels.numbersToBooleans(input.data, !isExact(type), length, out);
    return flat(to, length, out, input.valid);
  }
  const direct = castNumbers(arena, input, to, mode) ?? castInstants(arena, input, to);
  if (direct) return direct;
  if (!isDynamic(from) && to.kind === "VARCHAR")
    return isNested(from) ? printVariants(arena, input) : formatValues(arena, input);
  if (mode === "arithmetic") return variantsAsArithmetic(arena, asType(arena, input, types.VARIANT));
  if (type.kind === "VARCHAR") return convertVariants(arena, input, to, "variant");

  const boxed = asType(arena, input, types.VARIANT);
  if (mode === "time" && containsNumber(arena, boxed)) {
    throw new VarietalError("INVALID_ARGUMENT", "A number is used as a time, and its unit is not known", {
      hint: "Convert it with to_datetime(value, scale): the scale is 0 for seconds, 3 for milliseconds or 6 for microseconds.",
    });
  }
  // A typed number is true unless it is zero, as in JSON; a Variant number is no boolean.
  const readsAsJson = mode === "json" || (!isDynamic(from) && to.kind === "BOOLEAN");
  return convertVariants(arena, boxed, to, readsAsJson ? "json" : "variant");
}

/** As doubles of `type`, if they are integers small enough to lose nothing. Otherwise as they are. */
export function smallIntegersAs(arena: Arena, input: Flat, type: SqlType): Flat {
  const { length, data, valid } = input;
  if (!isInteger(input.type) || layoutOf(input.type) !== Layout.Int64) return input;
  const out = arena.allocate(length * 8);
  return arena.runtime.kernels.smallIntegersToDoubles(data, length, out) ? flat(type, length, out, valid) : input;
}

function castNumbers(arena: Arena, input: Flat, to: SqlType, mode: CastMode): Flat | undefined {
  const { type, length, data, valid } = input;
  if (mode !== "strict" && !holdsAll(to, type) && isNumeric(to) && layoutOf(to) === Layout.Int64)
    return narrowed(arena, input, to);
  if (to.kind === "FLOAT") return asFloats(arena, input);
  if (!isExact(type)) return undefined;
  const { scale } = digitsOf(type);
  if (to.kind === "DOUBLE") {
    const out = arena.allocate(length * 8);
    const isLossless = arena.runtime.kernels.integersToDoubles(data, slotBytes(type), scale, length, out);
    return isLossless || mode !== "arithmetic" ? flat(to, length, out, valid) : undefined;
  }
  const isWidening = holdsAll(to, type);
  if (!isWidening && (mode !== "strict" || !isExact(to))) return undefined;
  const digits = !isWidening && to.kind === "DECIMAL" ? to.precision : 0;
  return scaled(arena, input, to, digitsOf(to).scale - scale, digits);
}

/** Undefined where going by way of a double would round twice. */
function asFloats(arena: Arena, input: Flat): Flat | undefined {
  const { type, length, valid } = input;
  const doubles = isInteger(type) ? castNumbers(arena, input, types.DOUBLE, "arithmetic") : input;
  if (doubles?.type.kind !== "DOUBLE") return undefined;
  const [out, fitting] = [arena.allocate(length * 8), writableMask(arena, valid, length)];
  arena.runtime.kernels.doublesToFloats(doubles.data, length, out, fitting);
  return withoutIdleValidity(arena, flat(types.FLOAT, length, out, fitting));
}

/** To an integer or a decimal of 64 bits. Undefined for what the kernel does not take. */
function narrowed(arena: Arena, { type, length, data, valid }: Flat, to: SqlType): Flat | undefined {
  const isDouble = type.kind === "DOUBLE";
  if (!isDouble && !(isExact(type) && layoutOf(type) === Layout.Int64)) return undefined;
  const [out, fitting] = [arena.allocate(length * 8), writableMask(arena, valid, length)];
  const shift = digitsOf(to).scale - digitsOf(type).scale;
  const [bits, digits] = isInteger(to)
    ? [types.INTEGER_BITS[to.kind], 0]
    : [0, digitsOf(to).whole + digitsOf(to).scale];
  const isDone = arena.runtime.kernels.narrowNumbers(data, isDouble, shift, bits, digits, length, out, fitting);
  return isDone ? withoutIdleValidity(arena, flat(to, length, out, fitting)) : undefined;
}

function scaled(
  arena: Arena,
  { type, length, data, valid }: Flat,
  to: SqlType,
  exponent: number,
  digits: number,
): Flat {
  const out = arena.allocate(length * slotBytes(to));
  const fits = arena.runtime.kernels.scaleIntegers(data, slotBytes(type), exponent, digits, length, slotBytes(to), out);
  if (!fits) throw overflow(to);
  return flat(to, length, out, valid);
}

function castInstants(arena: Arena, input: Flat, to: SqlType): Flat | undefined {
  const { type, length, data, valid } = input;
  if (!isInstant(type) || !isInstant(to)) return undefined;
  const { kernels } = arena.runtime;
  let micros = data;
  if (!sameType(type, types.DATETIME)) micros = arena.allocate(length * 8);
  if (layoutOf(type) === Layout.Int128) kernels.nanosToMicros(data, length, micros);
  if (type.kind === "DATE") {
    const factor = literalVector(arena, MICROS_PER_DAY).data;
    if (!kernels.computeInt64(Arithmetic.Multiply, data, 8, factor, 0, valid, length, micros)) return undefined;
  }
  const times = flat(types.DATETIME, length, micros, valid);
  if (to.kind !== "DATE") return layoutOf(to) === Layout.Int128 ? scaled(arena, times, to, 3, 0) : times;
  const days = arena.allocate(length * 8);
  kernels.microsToDays(micros, length, days);
  return flat(to, length, days, valid);
}
