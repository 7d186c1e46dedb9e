import { Layout } from "./abi.js";

export type IntegerKind = "TINYINT" | "SMALLINT" | "INT" | "BIGINT" | "LARGEINT";
type PlainKind = IntegerKind | "NULL" | "BOOLEAN" | "FLOAT" | "DOUBLE" | "DATE" | "TIME" | "VARCHAR" | "VARBINARY";

export interface Field {
  readonly name: string;
  readonly type: SqlType;
}

/**
 * Plain data, so that a plan can be sent to another thread. How values are held:
 * - FLOAT is widened to a double. DECIMAL is its unscaled integer.
 * - DATE is days from 1970-01-01, and TIME nanoseconds from midnight.
 * - DATETIME is wall-clock time from 1970-01-01 in units of 10^-scale seconds; nanoseconds take 128 bits, so that they
 *   have the range of microseconds.
 * - JSON, ARRAY and STRUCT are Variants of the same shape, in which a Variant null stands for an inner NULL. A MAP is a
 *   Variant array of `[key, value]` arrays.
 */
export type SqlType =
  | { readonly kind: PlainKind | "VARIANT" | "JSON" }
  | { readonly kind: "DECIMAL"; readonly precision: number; readonly scale: number }
  | { readonly kind: "DOUBLE"; readonly scale: 1 }
  | { readonly kind: "DATETIME"; readonly scale: 6 | 9 }
  | { readonly kind: "ARRAY"; readonly element: SqlType }
  | { readonly kind: "MAP"; readonly key: SqlType; readonly value: SqlType }
  | { readonly kind: "STRUCT"; readonly fields: readonly Field[] };

/** The type of a bare NULL. */
export const NULL: SqlType = { kind: "NULL" };
export const BOOLEAN: SqlType = { kind: "BOOLEAN" };
export const TINYINT: SqlType = { kind: "TINYINT" };
export const SMALLINT: SqlType = { kind: "SMALLINT" };
export const INT: SqlType = { kind: "INT" };
export const BIGINT: SqlType = { kind: "BIGINT" };
export const LARGEINT: SqlType = { kind: "LARGEINT" };
export const FLOAT: SqlType = { kind: "FLOAT" };
export const DOUBLE: SqlType = { kind: "DOUBLE" };
/** Only an unboxed Variant has it: doubles, of which the whole ones below 2^53 stand for integers. None is -0. */
export const MIXED_NUMBER: SqlType = { kind: "DOUBLE", scale: 1 };
export const DATE: SqlType = { kind: "DATE" };
export const TIME: SqlType = { kind: "TIME" };
export const DATETIME: SqlType = { kind: "DATETIME", scale: 6 };
export const DATETIME_NANOS: SqlType = { kind: "DATETIME", scale: 9 };
export const VARCHAR: SqlType = { kind: "VARCHAR" };
export const VARBINARY: SqlType = { kind: "VARBINARY" };
export const VARIANT: SqlType = { kind: "VARIANT" };
export const JSON_TYPE: SqlType = { kind: "JSON" };

export const MAX_DECIMAL_DIGITS = 38;
const MAX_INT64_DECIMAL_DIGITS = 18;

export const INTEGER_BITS: Readonly<Record<IntegerKind, number>> = {
  TINYINT: 8,
  SMALLINT: 16,
  INT: 32,
  BIGINT: 64,
  LARGEINT: 128,
};

export function decimal(precision: number, scale: number): SqlType {
  return { kind: "DECIMAL", precision, scale };
}

export function isInteger(type: SqlType): type is { readonly kind: IntegerKind } {
  return type.kind in INTEGER_BITS;
}

export function isFloating(type: SqlType): boolean {
  return type.kind === "FLOAT" || type.kind === "DOUBLE";
}

export function isNumeric(type: SqlType): boolean {
  return isInteger(type) || isFloating(type) || type.kind === "DECIMAL";
}

/** Whether each value carries its own type. */
export function isDynamic(type: SqlType): boolean {
  return type.kind === "VARIANT" || type.kind === "JSON";
}

export function layoutOf(type: SqlType): Layout {
  switch (type.kind) {
    case "NULL":
    case "BOOLEAN":
      return Layout.Bool;
    case "FLOAT":
    case "DOUBLE":
      return Layout.Float64;
    case "LARGEINT":
      return Layout.Int128;
    case "DECIMAL":
      return type.precision > MAX_INT64_DECIMAL_DIGITS ? Layout.Int128 : Layout.Int64;
    case "DATETIME":
      return type.scale === 9 ? Layout.Int128 : Layout.Int64;
    case "VARCHAR":
    case "VARBINARY":
      return Layout.Bytes;
    case "VARIANT":
    case "JSON":
    case "ARRAY":
    case "MAP":
    case "STRUCT":
      return Layout.Variant;
    default:
      return Layout.Int64;
  }
}

/** Bytes that one value takes in a flat vector's `data`. */
export function slotBytes(type: SqlType): number {
  const layout = layoutOf(type);
  if (layout === Layout.Bool) return 1;
  return layout === Layout.Int128 || layout === Layout.Variant ? 16 : 8;
}

/** The type as SQL spells it. */
export function typeName(type: SqlType): string {
  switch (type.kind) {
    case "DECIMAL":
      return `DECIMAL(${type.precision},${type.scale})`;
    case "DATETIME":
      return type.scale === 9 ? "DATETIME(9)" : "DATETIME";
    case "ARRAY":
      return `ARRAY<${typeName(type.element)}>`;
    case "MAP":
      return `MAP<${typeName(type.key)},${typeName(type.value)}>`;
    case "STRUCT":
      return `STRUCT<${type.fields.map((field) => `${field.name} ${typeName(field.type)}`).join(", ")}>`;
    default:
      return type.kind;
  }
}

export function sameType(a: SqlType, b: SqlType): boolean {
  return a === b || (a.kind === b.kind && "scale" in a === "scale" in b && typeName(a) === typeName(b));
}
