// Brings the two sides of a comparison to one type.

import { invalid } from "../core/errors.js";
import * as types from "../core/types.js";
import { isDynamic, isNumeric, type SqlType, typeName } from "../core/types.js";
import { cast, mismatch, numberFromText, operandDigits, toDateTime, widen } from "../expr/coerce.js";
import { call, type Expr, type LiteralExpr, loosened } from "../expr/expression.js";
import {
  doubleLiteral,
  integerLiteral,
  integerOf,
  isNullLiteral,
  literal,
  numberOf,
  textOf,
} from "../expr/literals.js";
import { commonType, digitsOf, holdsAll, isExact, isInstant, isNested } from "../expr/type-rules.js";
import { shortestFloat } from "../formats/variant/value-text.js";
import type { Folding } from "./definition.js";

type Pair = readonly [Expr, Expr];

/** The call that reads Variants as numbers: booleans and numeric strings convert, and the rest is NULL. */
export const AS_NUMBER = "as_number";

export const FULL_DATE = /^\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d.*)?$/;
const MICROS_PER_DAY = 86_400_000_000n;

/** Which side decides how a pair converts: the one with the higher rank comes second. */
function rank({ kind, type }: Expr): number {
  if (isDynamic(type)) return 0;
  return 1 + Number(kind === "literal") + 2 * Number(type.kind === "VARCHAR");
}

export function comparable(a: Expr, b: Expr, context: Folding): Pair {
  const isSwapped = rank(a) > rank(b);
  const [first, second] = (isSwapped ? convertPair(b, a, context) : convertPair(a, b, context)).map(context.fold);
  return isSwapped ? [second, first] : [first, second];
}

function convertPair(a: Expr, b: Expr, context: Folding): Pair {
  if (isDynamic(a.type)) return againstVariant(a, b, context);
  if (b.type.kind === "VARCHAR" && !["VARCHAR", "VARBINARY", "NULL"].includes(a.type.kind))
    return againstText(a, b, context);
  const narrowed = b.kind === "literal" ? literalAs(b, a.type) : undefined;
  if (narrowed) return [a, narrowed];
  const type = commonType(a.type, b.type);
  if (!type) {
    const isEpoch = [a, b].some((side) => isInstant(side.type)) && [a, b].some((side) => isNumeric(side.type));
    const hint = isEpoch ? "to_datetime(value, scale) reads an epoch time." : "CAST one side to the other's type.";
    throw mismatch(`${typeName(a.type)} cannot be compared with ${typeName(b.type)}`, hint);
  }
  // Where no type holds both, Variants still compare exactly.
  const losesRange = isExact(type) && [a, b].some((side) => isExact(side.type) && !holdsAll(type, side.type));
  const common = losesRange || isNested(type) ? types.VARIANT : type;
  return [widen(a, common), widen(b, common)];
}

function againstVariant(variant: Expr, other: Expr, context: Folding): Pair {
  const { type } = other;
  if (isDynamic(type) || isNested(type)) return [cast(variant, types.VARIANT), cast(other, types.VARIANT)];
  if (isNumeric(type)) {
    const integer = integerOf(other);
    const number = integer === undefined ? other : integerLiteral(integer);
    return [call(AS_NUMBER, types.VARIANT, [loosened(variant)]), cast(number, types.VARIANT)];
  }
  const instant = FULL_DATE.test(textOf(other) ?? "") ? context.fold(cast(other, dateTimeFor(other))) : other;
  if (!isInstant(instant.type) || isNullLiteral(instant)) return [cast(variant, type), other];
  const common = instant.type.kind === "DATE" ? types.DATETIME : instant.type;
  return [toDateTime(variant, common), cast(instant, common)];
}

function againstText(typed: Expr, text: Expr, context: Folding): Pair {
  const written = textOf(text);
  if (isNumeric(typed.type)) {
    return comparable(typed, written === undefined ? cast(text, types.VARIANT) : numberFromText(written), context);
  }
  if (isNested(typed.type)) throw mismatch(`${typeName(typed.type)} cannot be compared with VARCHAR`);
  const converted = context.fold(cast(text, isInstant(typed.type) ? dateTimeFor(text, typed.type) : typed.type));
  if (written !== undefined && isNullLiteral(converted)) {
    const hint = isInstant(typed.type) ? "Write it as '2024-02-29' or '2024-02-29 12:34:56'." : undefined;
    throw invalid(`The text ${JSON.stringify(written)} is not a ${typeName(typed.type)}`, hint);
  }
  return comparable(typed, converted, context);
}

/** Precise enough for both the text and the value that it is compared with. */
function dateTimeFor(text: Expr, other: SqlType = types.DATETIME): SqlType {
  const needsNanos = /\.\d{7}/.test(textOf(text) ?? "") || types.sameType(other, types.DATETIME_NANOS);
  return needsNanos ? types.DATETIME_NANOS : types.DATETIME;
}

/** The same value in the other side's type, which spares converting a whole column; undefined if it has no such form. */
function literalAs(constant: LiteralExpr, type: SqlType): Expr | undefined {
  if (constant.value === null) return undefined;
  if (type.kind === "DATE" && types.sameType(constant.type, types.DATETIME)) {
    const micros = BigInt(constant.value);
    return micros % MICROS_PER_DAY === 0n ? literal(type, String(micros / MICROS_PER_DAY)) : undefined;
  }
  if (!isNumeric(type) || !isNumeric(constant.type)) return undefined;
  const scale = isExact(constant.type) ? digitsOf(constant.type).scale : 0;
  if (type.kind === "FLOAT") {
    // A FLOAT shows as its shortest decimal, so that decimal must find it again.
    const value = numberOf(constant) as number;
    return shortestFloat(Math.fround(value)) === value ? doubleLiteral(Math.fround(value), type) : undefined;
  }
  if (type.kind !== "DECIMAL" || !isExact(constant.type) || scale > type.scale) return undefined;
  if (operandDigits(constant).whole > digitsOf(type).whole) return undefined;
  return literal(type, String(BigInt(constant.value) * 10n ** BigInt(type.scale - scale)));
}
