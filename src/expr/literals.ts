import { Layout } from "../core/abi.js";
import type { Arena } from "../core/arena.js";
import type { Runtime } from "../core/runtime.js";
import * as types from "../core/types.js";
import { type Flat, flat } from "../core/vector.js";
import type { Expr, LiteralExpr } from "./expression.js";

export function literal(type: types.SqlType, value: string | null): LiteralExpr {
  return { kind: "literal", type, value };
}

export const NULL_LITERAL = literal(types.NULL, null);
export const TRUE = literal(types.BOOLEAN, "1");
export const FALSE = literal(types.BOOLEAN, "0");
export const ZERO = literal(types.TINYINT, "0");
export const ONE = literal(types.TINYINT, "1");

export function textLiteral(value: string): LiteralExpr {
  return literal(types.VARCHAR, value);
}

export function isNullLiteral(expr: Expr): boolean {
  return expr.kind === "literal" && expr.value === null;
}

/** The text of a VARCHAR literal that is not NULL. */
export function textOf(expr: Expr): string | undefined {
  return expr.kind === "literal" && expr.type.kind === "VARCHAR" ? (expr.value ?? undefined) : undefined;
}

/** The value of an integer literal that is not NULL. */
export function integerOf(expr: Expr): bigint | undefined {
  return expr.kind === "literal" && types.isInteger(expr.type) && expr.value !== null ? BigInt(expr.value) : undefined;
}

/** The nearest double to a numeric literal that is not NULL. */
export function numberOf(expr: Expr): number | undefined {
  if (expr.kind !== "literal" || expr.value === null || !types.isNumeric(expr.type)) return undefined;
  return Number(expr.type.kind === "DECIMAL" ? `${expr.value}e-${expr.type.scale}` : expr.value);
}

export function fitsInteger(value: bigint, kind: types.IntegerKind): boolean {
  return BigInt.asIntN(types.INTEGER_BITS[kind], value) === value;
}

export function doubleLiteral(value: number, type = types.DOUBLE): LiteralExpr {
  return literal(type, Object.is(value, -0) ? "-0" : String(value));
}

/** In the narrowest of `kinds` that holds it, or else as a double. */
export function integerLiteral(
  value: bigint,
  kinds: readonly types.IntegerKind[] = ["TINYINT", "SMALLINT", "INT", "BIGINT", "LARGEINT"],
): LiteralExpr {
  const kind = kinds.find((candidate) => fitsInteger(value, candidate));
  return kind ? literal({ kind }, String(value)) : doubleLiteral(Number(value));
}

/** As SQL reads a number: exact unless it has an exponent or too many digits. Undefined for other text. */
export function numberLiteral(text: string): LiteralExpr | undefined {
  const parts = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?([eE][+-]?\d+)?$/.exec(text);
  if (!parts) return undefined;
  const [, sign, whole, fraction, exponent] = parts;
  const precision = Math.max(1, whole.replace(/^0+/, "").length + (fraction?.length ?? 0));
  if (exponent || precision > types.MAX_DECIMAL_DIGITS + (fraction ? 0 : 1)) return doubleLiteral(Number(text));
  const unscaled = BigInt(sign + whole + (fraction ?? ""));
  return fraction ? literal(types.decimal(precision, fraction.length), String(unscaled)) : integerLiteral(unscaled);
}

export function binaryLiteral(bytes: Uint8Array): LiteralExpr {
  return literal(types.VARBINARY, Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join(""));
}

const encoder = new TextEncoder();

/** A vector of one row. */
export function literalVector(arena: Arena, { type, value }: LiteralExpr): Flat {
  const slot = arena.allocateZeroed(16);
  if (value === null) return flat(type, 1, slot, slot);
  const layout = types.layoutOf(type);
  if (layout === Layout.Bytes) {
    const bytes =
      type.kind === "VARCHAR"
        ? encoder.encode(value)
        : Uint8Array.from(value.match(/../g) ?? [], (pair) => Number.parseInt(pair, 16));
    const start = arena.copyIn(bytes);
    arena.runtime.u32.set([start, bytes.length], slot >>> 2);
  } else if (layout === Layout.Float64) {
    arena.runtime.view.setFloat64(slot, Number(value), true);
  } else {
    const integer = BigInt(value);
    arena.runtime.view.setBigInt64(slot, integer, true);
    arena.runtime.view.setBigInt64(slot + 8, integer >> 64n, true);
  }
  return flat(type, 1, slot);
}

/** The first row of a vector whose layout is not Variant. */
export function readLiteral(runtime: Runtime, { type, data, valid }: Flat): LiteralExpr {
  const { view } = runtime;
  if (valid && !view.getUint8(valid)) return literal(type, null);
  switch (types.layoutOf(type)) {
    case Layout.Bool:
      return literal(type, String(view.getUint8(data)));
    case Layout.Float64:
      return doubleLiteral(view.getFloat64(data, true), type);
    case Layout.Int64:
      return literal(type, String(view.getBigInt64(data, true)));
    case Layout.Int128:
      return literal(type, String((view.getBigInt64(data + 8, true) << 64n) | view.getBigUint64(data, true)));
    default: {
      const [start, length] = [view.getUint32(data, true), view.getUint32(data + 4, true)];
      if (type.kind === "VARCHAR") return literal(type, runtime.readText(start, length));
      return binaryLiteral(runtime.copyOut(start, length));
    }
  }
}
