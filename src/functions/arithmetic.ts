import { Layout } from "../core/abi.js";
import { Arithmetic } from "../core/operations.js";
import * as types from "../core/types.js";
import { isFloating, layoutOf, MAX_DECIMAL_DIGITS, type SqlType } from "../core/types.js";
import type { Flat } from "../core/vector.js";
import { overflow } from "../expr/cast.js";
import { choice } from "../expr/choice.js";
import { cast, mismatch, operandDigits, toNumber } from "../expr/coerce.js";
import { call, type Expr } from "../expr/expression.js";
import type { Implementation, Invocation } from "../expr/implementation.js";
import { doubleLiteral, ZERO } from "../expr/literals.js";
import { writableMask } from "../expr/masks.js";
import { decimalWith, digitsOf } from "../expr/type-rules.js";
import { compare } from "./comparison.js";
import type { Example, Family, FunctionDefinition } from "./definition.js";
import { scalar } from "./scalar.js";

const OPERATIONS = {
  "+": Arithmetic.Add,
  "-": Arithmetic.Subtract,
  "*": Arithmetic.Multiply,
  "/": Arithmetic.Divide,
  div: Arithmetic.Divide,
  mod: Arithmetic.Remainder,
} as const;

type Operator = keyof typeof OPERATIONS;

/** The scale of a quotient, by StarRocks' rule. */
function quotientScale(dividendScale: number): number {
  return dividendScale <= 6 ? dividendScale + 6 : Math.max(dividendScale, 12);
}

/** A decimal of the given scale with the layout of `result`, and room for the operand where that layout has it. */
function decimalOperand(operand: Expr, scale: number, result: SqlType): Expr {
  const precision = layoutOf(result) === Layout.Int64 ? 18 : MAX_DECIMAL_DIGITS;
  return cast(operand, types.decimal(precision, scale), "strict");
}

function decimalArithmetic(operator: Operator, a: Expr, b: Expr): Expr {
  const [left, right] = [operandDigits(a), operandDigits(b)];
  if (operator === "*" || operator === "/") {
    const scale = operator === "*" ? left.scale + right.scale : quotientScale(left.scale);
    if (scale > MAX_DECIMAL_DIGITS) {
      throw mismatch(
        `The product would have ${scale} fraction digits`,
        "CAST an operand to a smaller scale, or to DOUBLE.",
      );
    }
    const type = decimalWith({ whole: operator === "*" ? left.whole + right.whole : MAX_DECIMAL_DIGITS, scale });
    return call(operator, type, [decimalOperand(a, left.scale, type), decimalOperand(b, right.scale, type)]);
  }
  const scale = Math.max(left.scale, right.scale);
  const type = decimalWith({ whole: Math.max(left.whole, right.whole) + (operator === "mod" ? 0 : 1), scale });
  if (operator !== "div")
    return call(
      operator,
      type,
      [a, b].map((operand) => decimalOperand(operand, scale, type)),
    );
  return call(
    operator,
    types.LARGEINT,
    [a, b].map((operand) => decimalOperand(operand, scale, types.LARGEINT)),
  );
}

export function arithmetic(operator: Operator, first: Expr, second: Expr): Expr {
  const operands = [toNumber(first), toNumber(second)];
  const has = (kind: SqlType["kind"]): boolean => operands.some(({ type }) => type.kind === kind);
  const isApproximate = operands.some(({ type }) => isFloating(type));
  if (has("DECIMAL") && !isApproximate) return decimalArithmetic(operator, operands[0], operands[1]);
  let type = has("LARGEINT") ? types.LARGEINT : types.BIGINT;
  if (isApproximate || operator === "/") type = types.DOUBLE;
  const converted = operands.map((operand) => cast(operand, type));
  if (isApproximate && operator === "div") return cast(call("/", type, converted), types.BIGINT);
  return call(operator, type, converted);
}

function negate(input: Expr): Expr {
  const number = toNumber(input);
  // Multiplying gives a zero its sign, and keeps a decimal's type.
  if (isFloating(number.type)) return arithmetic("*", number, doubleLiteral(-1));
  const zero = ZERO;
  return number.type.kind === "DECIMAL"
    ? call("-", number.type, [cast(zero, number.type), number])
    : arithmetic("-", zero, number);
}

function calculating(operation: Arithmetic): Implementation {
  return {
    run(call: Invocation): Flat {
      const { kernels, type, length } = call;
      const [a, b] = call.args;
      const valid =
        operation >= Arithmetic.Divide ? writableMask(call.arena, call.validity(), length) : call.validity();
      const out = call.allocate();
      const operands = [operation, a.data, call.step(a), b.data, call.step(b)] as const;
      let fits = 1;
      if (layoutOf(type) === Layout.Float64) {
        kernels.computeDouble(...operands, valid, length, out);
      } else if (layoutOf(type) === Layout.Int64) {
        fits = kernels.computeInt64(...operands, valid, length, out);
      } else if (type.kind === "DECIMAL") {
        const exponent =
          operation === Arithmetic.Divide ? type.scale + digitsOf(b.type).scale - digitsOf(a.type).scale : 0;
        fits = kernels.computeInt128(...operands, MAX_DECIMAL_DIGITS, exponent, valid, length, out);
      } else {
        fits = kernels.computeInt128(...operands, 0, 0, valid, length, out);
      }
      if (!fits) throw overflow(type);
      return call.result(out, valid);
    },
  };
}

function operator(name: Operator, syntax: string, summary: string, examples: Example[]): FunctionDefinition {
  return { names: [name], syntax, summary, examples, arity: [2, 2], bind: ([a, b]) => arithmetic(name, a, b) };
}

export const arithmetics: Family = {
  title: "Arithmetic",
  functions: [
    operator("+", "a + b", "Integers give BIGINT, and decimals stay exact. Overflow is an error.", [
      { sql: "9007199254740992 + 1", result: 9007199254740993n },
      { sql: "0.1 + 0.2", result: "0.3" },
    ]),
    operator("-", "a - b", "The difference.", [{ sql: "parse_json('5') - 7", result: -2 }]),
    operator("*", "a * b", "The product. The scales of decimals add up.", [{ sql: "1.5 * 0.25", result: "0.375" }]),
    operator(
      "/",
      "a / b",
      "Integers give DOUBLE. A decimal gains six fraction digits, up to twelve. Dividing by zero gives NULL.",
      [
        { sql: "7 / 2", result: 3.5 },
        { sql: "2.0 / 3", result: "0.6666667" },
        { sql: "1 / 0", result: null },
      ],
    ),
    operator("div", "a DIV b", "The quotient, cut toward zero.", [{ sql: "-7 DIV 2", result: -3 }]),
    operator("mod", "a % b, mod(a, b)", "The remainder, with the sign of `a`.", [{ sql: "-7 % 2", result: -1 }]),
    {
      names: ["negative"],
      syntax: "-a",
      summary: "The negation.",
      examples: [{ sql: "-(1.50)", result: "-1.50" }],
      arity: [1, 1],
      bind: ([input]) => negate(input),
    },
    scalar("abs(a)", "The magnitude.", ["abs(-128)", 128], ([input], context) => {
      const [number, negated] = [toNumber(input), negate(input)];
      const isNegative = compare("<", number, ZERO, context);
      return choice(isNegative, negated, cast(number, negated.type));
    }),
  ],
  implementations: Object.fromEntries(
    Object.entries(OPERATIONS).map(([name, operation]) => [name, calculating(operation)]),
  ),
};
