import type { Arena } from "../core/arena.js";
import { Outcome } from "../core/operations.js";
import type { Comparison } from "../core/scan-request.js";
import { BOOLEAN, DOUBLE, isNumeric, layoutOf, type SqlType, sameType, VARIANT } from "../core/types.js";
import { type Flat, flat } from "../core/vector.js";
import { castValues, smallIntegersAs } from "../expr/cast.js";
import { choice } from "../expr/choice.js";
import { toBoolean } from "../expr/coerce.js";
import { type ConstantSet, constantSet } from "../expr/constant-set.js";
import { asKeys } from "../expr/dictionary.js";
import { call, type Expr, logical, summarize } from "../expr/expression.js";
import type { Implementation, Invocation } from "../expr/implementation.js";
import { isNullLiteral, literal, TRUE } from "../expr/literals.js";
import { without } from "../expr/masks.js";
import { typeCode } from "../expr/type-code.js";
import { commonType, digitsOf, holdsAll } from "../expr/type-rules.js";
import { asType, concatenate, flatten, isBoxed, withoutIdleValidity } from "../expr/vectors.js";
import { variantsAsNumbers } from "../formats/variant/convert.js";
import { AS_NUMBER, comparable } from "./comparable.js";
import {
  ANY_NUMBER,
  type BindContext,
  type Example,
  type Family,
  type Folding,
  type FunctionDefinition,
} from "./definition.js";
import { macro } from "./scalar.js";

const OUTCOMES: Readonly<Record<Comparison, number>> = {
  "=": Outcome.Equal,
  "!=": Outcome.Less | Outcome.Greater,
  "<": Outcome.Less,
  "<=": Outcome.Less | Outcome.Equal,
  ">": Outcome.Greater,
  ">=": Outcome.Greater | Outcome.Equal,
};

const MIRRORED: Readonly<Record<Comparison, Comparison>> = {
  "=": "=",
  "!=": "!=",
  "<": ">",
  "<=": ">=",
  ">": "<",
  ">=": "<=",
};

/** Decimals of up to this many digits have distinct nearest doubles. */
const DOUBLE_DIGITS = 15;
/** Up to this many constants, comparing with each beats hashing. */
const SHORT_LIST = 3;

export function isComparison(name: string): name is Comparison {
  return Object.hasOwn(OUTCOMES, name);
}

function isConstant(expr: Expr): boolean {
  return summarize(expr).columns.length === 0;
}

/** A constant side comes second. */
export function compare(comparison: Comparison, a: Expr, b: Expr, context: Folding): Expr {
  if (isNullLiteral(a) || isNullLiteral(b)) return literal(BOOLEAN, null);
  const [left, right] = comparable(a, b, context);
  if (isConstant(left) && !isConstant(right)) return call(MIRRORED[comparison], BOOLEAN, [right, left]);
  return call(comparison, BOOLEAN, [left, right]);
}

export function isNull(input: Expr): Expr {
  return call("isnull", BOOLEAN, [input]);
}

export function not(input: Expr): Expr {
  return call("not", BOOLEAN, [input]);
}

/** `a <=> b`, given `a = b`. */
export function equalOrBothNull(isEqual: Expr, a: Expr, b: Expr): Expr {
  return choice(isEqual, TRUE, logical("and", [isNull(a), isNull(b)]));
}

export function isPresent(input: Expr): Expr {
  return not(isNull(input));
}

/** The same as an OR of `=`. Constants that ask for the same conversion of `input` share one hash set. */
function bindIn([input, ...list]: readonly Expr[], context: BindContext): Expr {
  const parts: Expr[] = [];
  const sets = new Map<string, Expr[]>();
  for (const item of list) {
    const test = compare("=", input, item, context);
    if (
      test.kind !== "call" ||
      !isConstant(test.args[1]) ||
      test.args.some(isNullLiteral) ||
      !neverNull(test.args[1])
    ) {
      parts.push(test);
      continue;
    }
    const { key } = summarize(test.args[0]);
    const set = sets.get(key) ?? [test.args[0]];
    set.push(test.args[1]);
    sets.set(key, set);
  }
  for (const [subject, ...constants] of sets.values()) {
    if (constants.length > SHORT_LIST) parts.push(call("in", BOOLEAN, [subject, ...constants]));
    else parts.push(...constants.map((item) => call("=", BOOLEAN, [subject, item])));
  }
  return logical("or", parts);
}

function neverNull(constant: Expr): boolean {
  return (
    (constant.kind === "cast" && sameType(constant.type, VARIANT) ? constant.args[0] : constant).kind === "literal"
  );
}

/** A type in which two unboxed Variants compare as they would boxed. */
function sharedForm(a: SqlType, b: SqlType): SqlType {
  if (sameType(a, b) || (a.kind === "DOUBLE" && b.kind === "DOUBLE")) return a;
  const type = isNumeric(a) && isNumeric(b) ? commonType(a, b) : undefined;
  if (!type) return VARIANT;
  if (type.kind !== "DOUBLE") return holdsAll(type, a) && holdsAll(type, b) ? type : VARIANT;
  const { whole, scale } = digitsOf(a.kind === "DOUBLE" ? b : a);
  return whole + scale <= DOUBLE_DIGITS ? DOUBLE : VARIANT;
}

function inForm(arena: Arena, values: Flat, type: SqlType): Flat {
  if (layoutOf(type) === layoutOf(VARIANT)) return asType(arena, values, type);
  return flatten(arena, castValues(arena, values, values.type, type, "strict"));
}

function comparing(outcomes: number): Implementation {
  return {
    takesUnboxed: true,
    run(call: Invocation): Flat {
      const meetsDouble = call.args.some((arg) => arg.type.kind === "DOUBLE");
      const args = meetsDouble ? call.args.map((arg) => smallIntegersAs(call.arena, arg, DOUBLE)) : call.args;
      const type = sharedForm(args[0].type, args[1].type);
      const [a, b] = args.map((arg) => inForm(call.arena, arg, type));
      const isTruthTest = type.kind === "BOOLEAN" && outcomes === Outcome.Equal && call.step(b) === 0;
      if (isTruthTest && call.arena.runtime.u8[b.data] === 1) return a;
      const [out, valid] = [call.allocate(), call.validity()];
      call.kernels.compareValues(
        layoutOf(type),
        a.data,
        call.step(a),
        b.data,
        call.step(b),
        outcomes,
        valid,
        call.length,
        out,
      );
      return flat(BOOLEAN, call.length, out, valid);
    },
  };
}

/** There is a set of the constants for each form that the input comes in. */
function runIn(call: Invocation): Flat {
  const { arena, args } = call;
  const { own, sets } = call.once((own) => ({ own, sets: new Map<number, ConstantSet>() }));
  let set = sets.get(typeCode(args[0].type));
  if (!set) {
    const held = args.reduce((common, arg) => sharedForm(common, arg.type), args[0].type);
    const constants = args.slice(1).map((arg) => inForm(arena, arg, held));
    set = constantSet(own, arena, { ...asKeys(arena, concatenate(arena, constants, held)), type: held });
    sets.set(typeCode(args[0].type), set);
  }
  const out = call.allocate();
  set.mark(arena, asKeys(arena, inForm(arena, args[0], set.type)), out);
  return flat(BOOLEAN, call.length, out, args[0].valid);
}

function comparisonOperator(name: Comparison, summary: string, examples: Example[]): FunctionDefinition {
  const bind = ([a, b]: readonly Expr[], context: BindContext): Expr => compare(name, a, b, context);
  return { names: [name], syntax: `a ${name} b`, summary, examples, arity: [2, 2], bind };
}

export const comparisons: Family = {
  title: "Comparison and logic",
  functions: [
    comparisonOperator("=", "Equal.", [{ sql: `parse_json('"35"') = 35`, result: true }]),
    comparisonOperator("!=", "Not equal; also `<>`.", [{ sql: `parse_json('"n/a"') != 35`, result: null }]),
    comparisonOperator("<", "Less. Text compares by code point.", [{ sql: "'Z' < 'a'", result: true }]),
    comparisonOperator("<=", "Less or equal.", [{ sql: "parse_json('2.5') <= 2", result: false }]),
    comparisonOperator(">", "Greater.", [{ sql: "DATE '2024-03-01' > '2024-02-29 23:59:59'", result: true }]),
    comparisonOperator(">=", "Greater or equal.", [{ sql: "1.10 >= 1.1", result: true }]),
    {
      names: ["<=>"],
      syntax: "a <=> b",
      summary: "Equal, or both NULL; never NULL. Also `IS NOT DISTINCT FROM`.",
      examples: [{ sql: "NULL <=> NULL", result: true }],
      arity: [2, 2],
      bind: ([a, b], context) => equalOrBothNull(compare("=", a, b, context), a, b),
    },
    {
      names: ["in"],
      syntax: "a [NOT] IN (b, …)",
      summary: "Equal to any of the list. A parameter that is an array stands for its elements.",
      examples: [
        { sql: "5 IN (1, 2, 3, 5, 8)", result: true },
        { sql: "4 NOT IN (1, NULL)", result: null },
      ],
      arity: [2, ANY_NUMBER],
      bind: bindIn,
    },
    {
      names: ["isnull"],
      syntax: "a IS [NOT] NULL",
      summary: "Whether it is SQL NULL.",
      examples: [{ sql: `parse_json('{"a":null}').a IS NULL`, result: true }],
      arity: [1, 1],
      bind: ([input]) => isNull(input),
    },
    macro("isnotnull(a)", "`a IS NOT NULL`.", ["isnotnull(0)", true], "a IS NOT NULL"),
    {
      names: ["not"],
      syntax: "NOT a",
      summary: "The opposite. `AND` and `OR` follow the standard rules for NULL.",
      examples: [{ sql: "NOT (NULL AND FALSE)", result: true }],
      arity: [1, 1],
      bind: ([input]) => not(toBoolean(input)),
    },
  ],
  implementations: {
    ...Object.fromEntries(Object.entries(OUTCOMES).map(([name, outcomes]) => [name, comparing(outcomes)])),
    in: { takesUnboxed: true, run: runIn },
    isnull: {
      handlesNulls: true,
      takesUnboxed: true,
      run: ({ arena, args, length }) => flat(BOOLEAN, length, without(arena, 0, args[0].valid, length)),
    },
    not: {
      run: ({ arena, args: [{ data, valid }], length }) =>
        flat(BOOLEAN, length, without(arena, valid, data, length), valid),
    },
    [AS_NUMBER]: {
      givesNumbers: true,
      takesUnboxed: true,
      run({ arena, args: [input] }) {
        if (!isBoxed(input) && isNumeric(input.type)) return input;
        return withoutIdleValidity(arena, variantsAsNumbers(arena, asType(arena, input, VARIANT)));
      },
    },
  },
};
