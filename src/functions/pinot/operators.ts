// What Pinot's dialect changes in operators and CAST: a time and its epoch milliseconds stand for each other.

import { BIGINT, DATETIME, DOUBLE, isDynamic, isInteger, isNumeric, type SqlType } from "../../core/types.js";
import { choice } from "../../expr/choice.js";
import { cast, toBigint, toNumber } from "../../expr/coerce.js";
import { call, type Expr } from "../../expr/expression.js";
import { textOf } from "../../expr/literals.js";
import { isInstant } from "../../expr/type-rules.js";
import { arithmetic } from "../arithmetic.js";
import { FULL_DATE } from "../comparable.js";
import { isPresent } from "../comparison.js";
import { ANY_NUMBER, type Bind, type Family, type FunctionDefinition } from "../definition.js";
import { bigint, byKernel } from "../kernel-call.js";
import { scalar } from "../scalar.js";
import { bucketed, toEpoch } from "./epoch.js";

export function pinotCast(input: Expr, type: SqlType): Expr {
  if (isInstant(input.type) && isNumeric(type)) return cast(toEpoch(input), type);
  const mayBeNumber = isDynamic(input.type) || input.type.kind === "VARCHAR";
  if (!isInstant(type) || !(mayBeNumber || isNumeric(input.type))) return cast(input, type);
  const millis = toBigint(input);
  const time = cast(call("to_datetime", DATETIME, [millis, bigint(3)]), type);
  return mayBeNumber ? choice(isPresent(millis), time, cast(input, type)) : time;
}

/** Constants take the form of the column, which stays bare so that statistics and indexes can serve the test. */
function comparing(name: string): Bind {
  return (args, { apply, fold }) => {
    const { type } = args.find(({ kind }) => kind !== "literal") ?? args[0];
    const converted = args.map((arg) => {
      if (isInstant(type) && (isNumeric(arg.type) || /^\d{9,}$/.test(textOf(arg) ?? "")))
        return pinotCast(arg, DATETIME);
      return isNumeric(type) && (isInstant(arg.type) || FULL_DATE.test(textOf(arg) ?? "")) ? toEpoch(arg) : arg;
    });
    return apply(name, converted.map(fold));
  };
}

/** A number that is written with a fraction is a DOUBLE, unless it meets a DECIMAL column. */
function overEpochs(operator: Parameters<typeof arithmetic>[0]): Bind {
  return (args) => {
    const isExact = args.some(({ kind, type }) => type.kind === "DECIMAL" && kind !== "literal");
    return args
      .map((arg) =>
        isInstant(arg.type) ? toEpoch(arg) : arg.type.kind === "DECIMAL" && !isExact ? cast(arg, DOUBLE) : arg,
      )
      .reduce((a, b) => arithmetic(operator, a, b));
  };
}

function comparison([name, ...aliases]: string[], result: boolean): FunctionDefinition {
  const isList = name === "in";
  return {
    names: [name, ...aliases],
    syntax: `time ${name.toUpperCase()} ${isList ? "(ms, …)" : "ms"}`,
    summary: "Either side may be a time, and the other its milliseconds.",
    examples: [{ sql: `TIMESTAMP '1970-01-01 00:00:01' ${name.toUpperCase()} (1000)`, result }],
    arity: [2, isList ? ANY_NUMBER : 2],
    bind: comparing(name),
  };
}

export const pinotOperators: Family = {
  title: "Pinot: operators and numbers",
  notes:
    "In arithmetic a time is its epoch milliseconds, and a constant with a fraction is a DOUBLE unless it meets a DECIMAL.",
  functions: [
    comparison(["=", "equals"], true),
    comparison(["!=", "notEquals"], false),
    comparison(["<", "lessThan"], false),
    comparison(["<=", "lessThanOrEqual"], true),
    comparison([">", "greaterThan"], false),
    comparison([">=", "greaterThanOrEqual"], true),
    comparison(["in"], true),
    scalar("add(a, b, …)", "The sum.", ["add(1, 2, 0.5)", 3.5], overEpochs("+"), ["plus", "+"]),
    scalar("sub(a, b)", "The difference.", ["DATE '1970-01-02' - fromEpochHours(23)", 3600000], overEpochs("-"), [
      "minus",
      "-",
    ]),
    scalar("mult(a, b, …)", "The product.", ["mult(2, 3, 4)", 24], overEpochs("*"), ["times", "*"]),
    scalar("divide(a, b)", "The quotient. Also `div(a, b)`.", ["div(7.0, 2)", 3.5], overEpochs("/"), ["/"]),
    scalar("mod(a, b)", "The remainder, with the sign of `a`.", ["mod(7.5, 2)", 1.5], overEpochs("mod")),
    scalar("intDiv(a, b)", "The quotient, rounded down.", ["intDiv(-7, 2)", -4], (args, { apply }) =>
      args.every(({ type }) => isInteger(type))
        ? call("floor_div", BIGINT, args.map(toBigint))
        : apply("floor", [arithmetic("/", args[0], args[1])]),
    ),
    scalar(
      "round(a [, n])",
      "A whole number cut to a multiple of `n`. Without `n`, the nearest whole number.",
      ["round(1299, 100)", 1200],
      ([input, step], { apply }) => (step ? bucketed(toEpoch(input), toBigint(step)) : apply("round", [input])),
    ),
    scalar(
      "roundDecimal(a [, places])",
      "Rounded to that many places, as a DOUBLE.",
      ["roundDecimal(2.675, 2)", 2.68],
      ([input, places = bigint(0)], { apply }) => cast(apply("round", [toNumber(input), places]), DOUBLE),
    ),
  ],
  implementations: { floor_div: byKernel("floorQuotients") },
};
