import { VarietalError } from "../core/errors.js";
import * as types from "../core/types.js";
import {
  BIGINT,
  DOUBLE,
  isDynamic,
  isFloating,
  LARGEINT,
  MAX_DECIMAL_DIGITS,
  type SqlType,
  slotBytes,
} from "../core/types.js";
import { cast, toBigint, toDateTime, toNumber, unify } from "../expr/coerce.js";
import { call, type Expr, RANDOM } from "../expr/expression.js";
import type { Implementation } from "../expr/implementation.js";
import { doubleLiteral, integerOf } from "../expr/literals.js";
import { decimalWith, digitsOf, holdsAll, isInstant } from "../expr/type-rules.js";
import { RealFunction, Rounding } from "./abi.js";
import { toDouble } from "./arguments.js";
import type { Bind, BindContext, Family } from "./definition.js";
import { bigint, byKernel, computing } from "./kernel-call.js";
import { macro, scalar } from "./scalar.js";

const NO_PLACES = bigint(0);

const REAL_FUNCTIONS = {
  sqrt: RealFunction.Sqrt,
  exp: RealFunction.Exp,
  ln: RealFunction.Ln,
  log2: RealFunction.Log2,
  log10: RealFunction.Log10,
  sign: RealFunction.Sign,
  pow: RealFunction.Pow,
  log: RealFunction.Log,
  cbrt: RealFunction.Cbrt,
  sin: RealFunction.Sin,
  cos: RealFunction.Cos,
  tan: RealFunction.Tan,
  asin: RealFunction.Asin,
  acos: RealFunction.Acos,
  atan2: RealFunction.Atan2,
} as const;

function real(name: keyof typeof REAL_FUNCTIONS): (args: readonly Expr[]) => Expr {
  return (args) => call(name, DOUBLE, args.map(toDouble));
}

/** BIGINT, or LARGEINT for an exact type that may need it. */
function integerTypeFor(type: SqlType): SqlType {
  return holdsAll(BIGINT, types.isInteger(type) ? type : decimalWith({ ...digitsOf(type), scale: 0 }))
    ? BIGINT
    : LARGEINT;
}

function toWhole(input: Expr, rounding: Rounding): Expr {
  const number = toNumber(input);
  if (isFloating(number.type)) return call("round_to_integer", BIGINT, [number, bigint(rounding)]);
  if (types.isInteger(number.type)) return number;
  return call("round_exact", integerTypeFor(number.type), [number, NO_PLACES, bigint(rounding)]);
}

/** A decimal takes constant `places` as its scale, as far as its whole digits leave room. */
function roundedType(type: SqlType, places: Expr): SqlType {
  if (type.kind !== "DECIMAL") return integerTypeFor(type);
  const whole = digitsOf(type).whole + 1;
  const wanted = Math.max(0, Number(integerOf(places) ?? type.scale));
  return decimalWith({ whole, scale: Math.min(wanted, Math.max(type.scale, MAX_DECIMAL_DIGITS - whole)) });
}

function toPlaces(input: Expr, amount: Expr, rounding: Rounding, { fold }: BindContext): Expr {
  const [number, places] = [toNumber(input), fold(toBigint(amount))];
  const args = [number, places, bigint(rounding)];
  return isFloating(number.type)
    ? call("round_double", DOUBLE, args)
    : call("round_exact", roundedType(number.type, places), args);
}

function rounding(mode: Rounding): Bind {
  return ([input, places], context) =>
    places || toNumber(input).type.kind === "DECIMAL"
      ? toPlaces(input, places ?? NO_PLACES, mode, context)
      : toWhole(input, mode);
}

/** Beside a typed value, a VARIANT converts to that kind of value. */
function extreme(name: string): Bind {
  return (args) => {
    const typed = args.filter(({ type }) => !isDynamic(type) && type.kind !== "NULL");
    const { type } = unify(typed, "The arguments")[0] ?? { type: types.VARIANT };
    const convert = (arg: Expr): Expr => {
      if (types.isNumeric(type)) return toNumber(arg);
      return isInstant(type) ? toDateTime(arg) : cast(arg, type);
    };
    const values = unify(
      args.map((arg) => (isDynamic(arg.type) ? convert(arg) : arg)),
      "The arguments",
    );
    return call(name, values[0].type, values);
  };
}

function pickingExtreme(order: 1 | -1): Implementation {
  return computing(({ kernels, type }, address) => kernels.pickExtremes(address, types.layoutOf(type), order));
}

export const mathematics: Family = {
  title: "Mathematics",
  notes:
    "Integers and decimals are rounded exactly, and a VARIANT is read as DOUBLE. An argument outside a function's " +
    "domain gives NULL, and a result that does not fit its type is an error.",
  functions: [
    scalar(
      "round(a [, places])",
      "Halves go away from zero, and negative `places` round to tens, hundreds and so on. Without `places` a DOUBLE gives BIGINT.",
      ["round(2.675, 2)", "2.68"],
      rounding(Rounding.Nearest),
      ["dround"],
    ),
    scalar(
      "truncate(a [, places])",
      "As `round`, toward zero.",
      ["truncate(-1299, -2)", -1200],
      rounding(Rounding.TowardZero),
    ),
    scalar(
      "floor(a)",
      "The greatest integer that is no greater.",
      ["floor(-2.5)", -3],
      ([input]) => toWhole(input, Rounding.Down),
      ["dfloor"],
    ),
    scalar(
      "ceil(a)",
      "The least integer that is no less.",
      ["ceil(2.1)", 3],
      ([input]) => toWhole(input, Rounding.Up),
      ["ceiling", "dceil"],
    ),
    scalar("sign(a)", "-1, 0 or 1, as DOUBLE.", ["sign(-0.5)", -1], real("sign")),
    scalar("sqrt(a)", "The square root.", ["sqrt(2.25)", 1.5], real("sqrt"), ["dsqrt"]),
    scalar("pow(a, b)", "`a` to the power `b`.", ["pow(2, -2)", 0.25], real("pow"), ["power", "dpow", "fpow"]),
    scalar("exp(a)", "e to the power `a`.", ["exp(0)", 1], real("exp"), ["dexp"]),
    scalar("ln(a)", "The natural logarithm.", ["ln(0)", null], real("ln"), ["dlog1"]),
    scalar("log(base [, a])", "The logarithm of `a`. With one argument it is `ln`.", ["log(3, 81)", 4], (args) =>
      real(args.length === 1 ? "ln" : "log")(args),
    ),
    scalar("log2(a)", "The logarithm to base 2.", ["log2(1024)", 10], real("log2")),
    scalar("log10(a)", "The logarithm to base 10.", ["log10(1000)", 3], real("log10"), ["dlog10"]),
    scalar("pi()", "π.", ["pi()", Math.PI], () => doubleLiteral(Math.PI)),
    macro("e()", "The base of `ln`.", ["round(e(), 1)", 2.7], "exp(1)"),
    macro("square(a)", "`pow(a, 2)`.", ["square(3)", 9], "pow(a, 2)"),
    scalar("cbrt(a)", "The cube root.", ["cbrt(-8)", -2], real("cbrt")),
    macro(
      "pmod(a, b)",
      "The remainder, with the sign of `b`.",
      ["pmod(-7, 3)", 2],
      "if(sign(a % b) = -sign(b), a % b + b, a % b)",
    ),
    macro("fmod(a, b)", "The remainder, as DOUBLE.", ["fmod(5.5, 2)", 1.5], "CAST(a AS DOUBLE) % b"),
    scalar("sin(a)", "The sine. Angles are in radians.", ["sin(pi() / 2)", 1], real("sin")),
    scalar("cos(a)", "The cosine.", ["cos(pi())", -1], real("cos")),
    scalar("tan(a)", "The tangent.", ["round(tan(1), 3)", 1.557], real("tan")),
    macro("cot(a)", "The cotangent.", ["round(cot(1), 3)", 0.642], "1 / tan(a)"),
    scalar("asin(a)", "The arc sine.", ["asin(1)", Math.PI / 2], real("asin")),
    scalar("acos(a)", "The arc cosine.", ["acos(-1)", Math.PI], real("acos")),
    macro("atan(a)", "The arc tangent.", ["atan(1)", Math.PI / 4], "atan2(a, 1)"),
    scalar("atan2(y, x)", "The angle of a point.", ["atan2(0, -1)", Math.PI], real("atan2")),
    macro("positive(a)", "The number itself.", ["positive(-2)", -2], "a + 0"),
    macro(
      "width_bucket(a, low, high, count)",
      "Which of `count` equal ranges from `low` to `high` holds it, from 1. Below them it is 0, and from `high` on `count + 1`.",
      ["width_bucket(5, 0, 10, 4)", 3],
      "if(low < high AND count > 0, CASE WHEN a < low THEN 0 WHEN a >= high THEN count + 1 ELSE (a - low) * count DIV (high - low) + 1 END, NULL)",
    ),
    scalar(
      "rand()",
      "A DOUBLE from 0 to below 1, drawn for each row and each call.",
      ["floor(rand())", 0],
      (_, { perRow }) => {
        if (perRow) return perRow(RANDOM);
        throw new VarietalError("UNSUPPORTED", "rand() is not supported here");
      },
      ["random"],
    ),
    macro("degrees(a)", "Radians as degrees.", ["degrees(pi())", 180], "a * (180 / pi())"),
    macro("radians(a)", "Degrees as radians.", ["radians(180)", Math.PI], "a * (pi() / 180)"),
    scalar(
      "greatest(a, …)",
      "The greatest argument, of any type that has an order.",
      ["greatest(1, 2.5, 2)", "2.5"],
      extreme("greatest"),
    ),
    scalar("least(a, …)", "The least argument.", ["least('b', 'a', NULL)", null], extreme("least")),
  ],
  implementations: {
    ...Object.fromEntries(
      Object.entries(REAL_FUNCTIONS).map(([name, which]) => [
        name,
        computing(({ kernels }, address) => kernels.computeReals(address, which)),
      ]),
    ),
    round_to_integer: byKernel("roundDoublesToIntegers"),
    round_double: byKernel("roundDoubles"),
    round_exact: computing(({ kernels, args: [{ type: from }], type }, address) => {
      const digits = type.kind === "DECIMAL" ? type.precision : 0;
      return kernels.roundExact(
        address,
        slotBytes(from),
        digitsOf(from).scale,
        slotBytes(type),
        digitsOf(type).scale,
        digits,
      );
    }),
    greatest: pickingExtreme(1),
    least: pickingExtreme(-1),
  },
};
