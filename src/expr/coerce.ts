// Puts in the conversions that SQL implies.
import { VarietalError } from "../core/errors.js";
import * as types from "../core/types.js";
import { isDynamic, isNumeric, type SqlType, sameType, typeName } from "../core/types.js";
import { type CastMode, type Expr, loosened } from "./expression.js";
import { integerOf, isNullLiteral, literal, numberLiteral, textOf } from "./literals.js";
import { castNested } from "./nested.js";
import { canCast, commonType, digitsOf, holdsAll, isInstant, isNested } from "./type-rules.js";

export function mismatch(reason: string, hint?: string): VarietalError {
  return new VarietalError("TYPE_MISMATCH", reason, { hint });
}

export function cast(input: Expr, type: SqlType, mode: CastMode = "cast"): Expr {
  if (sameType(input.type, type)) return input;
  if (isNullLiteral(input)) return literal(type, null);
  if (!canCast(input.type, type)) {
    const hint =
      isNumeric(input.type) && isInstant(type) ? "to_datetime(value, scale) reads an epoch time." : undefined;
    throw mismatch(`${typeName(input.type)} does not convert to ${typeName(type)}`, hint);
  }
  if (isNested(type) && input.type.kind !== "NULL") {
    const keepsAll = mode === "strict";
    return castNested(input, type, (part, to) => (keepsAll ? widen(part, to) : cast(part, to)));
  }
  if (integerOf(input) !== undefined && types.isInteger(type) && holdsAll(type, input.type)) return { ...input, type };
  return { kind: "cast", type, args: [isDynamic(input.type) && !isDynamic(type) ? loosened(input) : input], mode };
}

/** To a type from `commonType`. */
export function widen(input: Expr, type: SqlType): Expr {
  return cast(input, type, (isNumeric(input.type) && isNumeric(type)) || isNested(type) ? "strict" : "cast");
}

/** Gives expressions that stand in each other's place, such as the results of a CASE, one type. */
export function unify(exprs: readonly Expr[], what: string): Expr[] {
  // Text written beside times stands for a time.
  const hasInstant = exprs.some((expr) => isInstant(expr.type));
  const peers = hasInstant ? exprs.map((expr) => (textOf(expr) === undefined ? expr : toDateTime(expr))) : exprs;
  let type = types.NULL;
  for (const peer of peers) {
    const common = commonType(type, peer.type);
    if (!common) {
      throw mismatch(`${what} mix ${typeName(type)} and ${typeName(peer.type)}`, "CAST them to one type.");
    }
    type = common;
  }
  return peers.map((peer) => widen(peer, type));
}

export function toBoolean(input: Expr): Expr {
  if (input.type.kind === "VARCHAR") throw mismatch("A condition must be BOOLEAN, and this is VARCHAR");
  return cast(input, types.BOOLEAN);
}

export function toText(input: Expr): Expr {
  return cast(input, types.VARCHAR);
}

export function toBigint(input: Expr): Expr {
  return cast(input, types.BIGINT, types.isInteger(input.type) ? "strict" : "cast");
}

export function toDateTime(input: Expr, type: SqlType = types.DATETIME): Expr {
  return cast(input, type, isDynamic(input.type) ? "time" : "cast");
}

/** An operand of arithmetic, with a numeric type. */
export function toNumber(input: Expr): Expr {
  const { type } = input;
  if (isNumeric(type)) return input;
  if (type.kind === "BOOLEAN" || type.kind === "NULL") return cast(input, types.TINYINT);
  if (isDynamic(type)) return cast(input, types.DOUBLE, "arithmetic");
  if (type.kind !== "VARCHAR") {
    const hint = isInstant(type)
      ? "Use datediff(end, start), timestampdiff(unit, start, end) or time + INTERVAL n unit."
      : undefined;
    throw mismatch(`${typeName(type)} is not a number`, hint);
  }
  const text = textOf(input);
  return text === undefined ? cast(input, types.DOUBLE, "arithmetic") : numberFromText(text);
}

/** DECIMAL results are strings, so a string may come back as a parameter and must stay exact. */
export function numberFromText(text: string): Expr {
  const number = numberLiteral(text.trim());
  if (!number) throw mismatch(`The text ${JSON.stringify(text)} is used as a number`);
  return number;
}

/** The digits of an exact operand. An integer literal has only those that it is written with. */
export function operandDigits(operand: Expr): ReturnType<typeof digitsOf> {
  const integer = integerOf(operand);
  return integer === undefined ? digitsOf(operand.type) : { whole: String(integer).replace("-", "").length, scale: 0 };
}
