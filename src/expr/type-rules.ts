// Which types convert to which, and where two types meet.
import { Layout } from "../core/abi.js";
import * as types from "../core/types.js";
import { isDynamic, isFloating, isInteger, isNumeric, layoutOf, type SqlType, sameType } from "../core/types.js";

const INTEGER_DIGITS: Readonly<Record<types.IntegerKind, number>> = {
  TINYINT: 3,
  SMALLINT: 5,
  INT: 10,
  BIGINT: 19,
  LARGEINT: 39,
};

/** One of a MAP's entries. */
export const PAIR: SqlType = { kind: "ARRAY", element: types.VARIANT };

/** Of an ARRAY, a MAP, a Variant array, or the list from 1 to an integer. */
export function elementType(type: SqlType): SqlType {
  if (type.kind === "ARRAY") return type.element;
  if (isInteger(type)) return types.BIGINT;
  return type.kind === "MAP" ? PAIR : type;
}

/** The types within a nested one. */
function partsOf(type: SqlType): readonly SqlType[] {
  if (type.kind === "MAP") return [type.key, type.value];
  return type.kind === "STRUCT" ? type.fields.map((field) => field.type) : [elementType(type)];
}

function areAlike(a: SqlType, b: SqlType): boolean {
  return isNested(a) && a.kind === b.kind && partsOf(a).length === partsOf(b).length;
}

/** The fields of `type` in the order of `other`'s, if they have the same names. Otherwise fields pair up by place. */
export function fieldsLike(type: SqlType, other: SqlType): readonly types.Field[] {
  if (type.kind !== "STRUCT" || other.kind !== "STRUCT") return [];
  const named = other.fields.flatMap(({ name }) => type.fields.find((field) => field.name === name) ?? []);
  return named.length === other.fields.length ? named : type.fields;
}

function commonNested(a: SqlType, b: SqlType): SqlType | undefined {
  const others = partsOf(b.kind === "STRUCT" ? { ...b, fields: fieldsLike(b, a) } : b);
  const parts = partsOf(a).flatMap((part, index) => commonType(part, others[index]) ?? []);
  if (parts.length < others.length) return undefined;
  if (a.kind === "STRUCT") return { ...a, fields: a.fields.map(({ name }, index) => ({ name, type: parts[index] })) };
  return a.kind === "MAP" ? { ...a, key: parts[0], value: parts[1] } : { kind: "ARRAY", element: parts[0] };
}

export interface Digits {
  readonly whole: number;
  readonly scale: number;
}

export function isExact(type: SqlType): boolean {
  return isInteger(type) || type.kind === "DECIMAL" || type.kind === "BOOLEAN";
}

export function isInstant(type: SqlType): boolean {
  return type.kind === "DATE" || type.kind === "DATETIME";
}

export function isNested(type: SqlType): boolean {
  return layoutOf(type) === Layout.Variant && !isDynamic(type);
}

/** Whether a vector of this type can stand for Variants as it is. */
export function isUnboxable(type: SqlType): boolean {
  return isExact(type) || type.kind === "DOUBLE" || type.kind === "VARCHAR";
}

/** Of an exact type. */
export function digitsOf(type: SqlType): Digits {
  if (type.kind === "DECIMAL") return { whole: type.precision - type.scale, scale: type.scale };
  return { whole: isInteger(type) ? INTEGER_DIGITS[type.kind] : 1, scale: 0 };
}

/** Cut to the most digits that a decimal has; values that then do not fit are overflows. */
export function decimalWith({ whole, scale }: Digits): SqlType {
  return types.decimal(Math.max(1, Math.min(whole + scale, types.MAX_DECIMAL_DIGITS)), scale);
}

/** What numbers are added up in. Only 128 bits can overflow it, so their order does not matter. */
export function sumType(type: SqlType): SqlType {
  if (isFloating(type)) return types.DOUBLE;
  return type.kind === "DECIMAL" ? types.decimal(types.MAX_DECIMAL_DIGITS, type.scale) : types.LARGEINT;
}

/** Whether both types are exact, and every value of `narrow` is a value of `wide`. */
export function holdsAll(wide: SqlType, narrow: SqlType): boolean {
  if (!isExact(wide) || !isExact(narrow)) return false;
  if (wide.kind === "BOOLEAN") return narrow.kind === "BOOLEAN";
  const [outer, inner] = [digitsOf(wide), digitsOf(narrow)];
  const spare = isInteger(wide) && narrow.kind === "DECIMAL" ? 1 : 0;
  return outer.scale >= inner.scale && outer.whole >= inner.whole + spare;
}

function commonNumber(a: SqlType, b: SqlType): SqlType {
  if (isFloating(a) || isFloating(b)) return types.DOUBLE;
  const [left, right] = [digitsOf(a), digitsOf(b)];
  if (a.kind !== "DECIMAL" && b.kind !== "DECIMAL") return left.whole > right.whole ? a : b;
  return decimalWith({ whole: Math.max(left.whole, right.whole), scale: Math.max(left.scale, right.scale) });
}

/** The type that values of both can be given without changing their kind; undefined if there is none. */
export function commonType(a: SqlType, b: SqlType): SqlType | undefined {
  if (b.kind === "NULL" || sameType(a, b)) return a;
  if (a.kind === "NULL") return b;
  if (isDynamic(a) || isDynamic(b)) return types.VARIANT;
  if ([a, b].every((type) => isNumeric(type) || type.kind === "BOOLEAN")) return commonNumber(a, b);
  if (areAlike(a, b)) return commonNested(a, b);
  if (isInstant(a) && isInstant(b)) {
    return [a, b].some((type) => sameType(type, types.DATETIME_NANOS)) ? types.DATETIME_NANOS : types.DATETIME;
  }
  return layoutOf(a) === Layout.Bytes && layoutOf(b) === Layout.Bytes ? types.VARBINARY : undefined;
}

/** Whether CAST is allowed. */
export function canCast(from: SqlType, to: SqlType): boolean {
  if (from.kind === "NULL" || sameType(from, to) || isDynamic(to)) return true;
  if (isNested(to)) return isDynamic(from) || areAlike(from, to);
  if (isDynamic(from) || from.kind === "VARCHAR" || to.kind === "VARCHAR") return true;
  if (to.kind === "TIME") return from.kind === "DATETIME";
  if (isInstant(to)) return isInstant(from);
  return (isNumeric(to) || to.kind === "BOOLEAN") && (isNumeric(from) || from.kind === "BOOLEAN");
}
