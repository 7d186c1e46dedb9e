import { notSupported } from "../core/errors.js";
import { BIGINT, BOOLEAN, VARCHAR } from "../core/types.js";
import { choice } from "../expr/choice.js";
import { cast, toBoolean, toNumber, toText } from "../expr/coerce.js";
import { type Expr, logical } from "../expr/expression.js";
import { integerOf, NULL_LITERAL, TRUE } from "../expr/literals.js";
import { arrayOf } from "../expr/nested.js";
import { PAIR, sumType } from "../expr/type-rules.js";
import { constantText } from "./arguments.js";
import { arithmetic } from "./arithmetic.js";
import { compare, isNull } from "./comparison.js";
import { ANY_NUMBER, type BindContext, type Family, type FunctionDefinition, invalidQuery } from "./definition.js";
import { aggregation, sameAs } from "./scalar.js";

function wideSum(number: Expr, { aggregate, distinct }: BindContext): Expr {
  const type = sumType(number.type);
  return aggregate("sum", type, type.kind === "DOUBLE" ? cast(number, type) : number, distinct);
}

function countWhere(condition: Expr, { aggregate, distinct }: BindContext): Expr {
  return aggregate("count", BIGINT, choice(condition, TRUE), distinct);
}

/** `sum(CASE WHEN c THEN 1 ELSE 0 END)` is a count, which is much cheaper, except that without rows it is NULL. */
function sumAsCount(number: Expr, context: BindContext): Expr | undefined {
  if (number.kind !== "case" || number.args.length !== 3 || number.type.kind === "LARGEINT") return undefined;
  const [condition, whenTrue, otherwise] = number.args;
  if (integerOf(whenTrue) !== 1n || integerOf(otherwise) !== 0n) return undefined;
  const hits = countWhere(condition, context);
  const hasRows = compare(">", context.aggregate("count", BIGINT), otherwise, context);
  return choice(hasRows, hits);
}

function extreme(kind: "min" | "max", summary: string, result: number): FunctionDefinition {
  return aggregation(`${kind}(a)`, summary, [`${kind}(x)`, result], ([input], { aggregate }) =>
    aggregate(kind, input.type, input),
  );
}

function truth(name: string, kind: "min" | "max", summary: string): FunctionDefinition {
  return aggregation(`${name}(condition)`, summary, [`${name}(x > 1)`, kind === "max"], ([input], { aggregate }) =>
    aggregate(kind, BOOLEAN, toBoolean(input)),
  );
}

function extremeBy(name: string, descending: boolean, result: number): FunctionDefinition {
  return aggregation(
    `${name}(a, b)`,
    `\`a\`, even if NULL, in the row with the ${descending ? "greatest" : "least"} \`b\`. A tie gives the least \`a\` that is not NULL.`,
    [`${name}(x * 10, x)`, result],
    ([input, key], { aggregate, filtered }) =>
      aggregate("pick", input.type, input, false, { order: [{ expr: filtered(key), descending, nullsFirst: false }] }),
  );
}

export function joinWithSeparator([input, separator]: readonly Expr[], { apply, written }: BindContext): Expr {
  return apply("group_concat", [input], {
    written: { ...written, separator: separator && constantText(separator, "A separator") },
  });
}

export const aggregates: Family = {
  title: "Aggregates",
  functions: [
    {
      names: ["count"],
      syntax: "count(*), count(a), count(DISTINCT a, …)",
      summary:
        "The number of rows, of values that are not NULL, or of distinct combinations without a NULL. Always exact.",
      examples: [
        { sql: "count(*)", result: 4 },
        { sql: "count(DISTINCT x)", result: 2 },
      ],
      arity: [0, ANY_NUMBER],
      isAggregate: true,
      bind(args, { aggregate, apply, distinct }) {
        if (args.length <= 1) return aggregate("count", BIGINT, args[0], distinct);
        if (!distinct) throw invalidQuery("Only with DISTINCT does count take several arguments");
        const together = apply("if", [logical("or", args.map(isNull)), NULL_LITERAL, arrayOf(args, PAIR)]);
        return aggregate("count", BIGINT, together, true);
      },
    },
    aggregation(
      "sum([DISTINCT] a)",
      "Integers give BIGINT, decimals DECIMAL(38), and a VARIANT gives DOUBLE. A total that does not fit is an error.",
      ["sum(CAST(x AS DECIMAL(9,2)))", "5.00"],
      ([input], context) => {
        const number = toNumber(input);
        const counted = context.distinct ? undefined : sumAsCount(number, context);
        if (counted) return counted;
        const sum = wideSum(number, context);
        return sum.type.kind === "LARGEINT" && number.type.kind !== "LARGEINT" ? cast(sum, BIGINT, "strict") : sum;
      },
    ),
    aggregation(
      "avg([DISTINCT] a)",
      "The sum divided by the count, as `/` divides.",
      ["avg(DISTINCT x)", 1.5],
      ([input], context) => {
        const number = toNumber(input);
        return arithmetic("/", wideSum(number, context), context.aggregate("count", BIGINT, number, context.distinct));
      },
    ),
    extreme("min", "The least value.", 1),
    extreme("max", "The greatest value.", 2),
    aggregation(
      "count_if(condition)",
      "The number of rows in which the condition is true.",
      ["count_if(x > 1)", 2],
      ([input], context) => countWhere(toBoolean(input), context),
    ),
    truth("bool_and", "min", "Whether all the values that are not NULL are true. NULL if there are none."),
    truth("bool_or", "max", "Whether any value is true. NULL if all are NULL."),
    aggregation(
      "any_value(a)",
      "One of the values, which is NULL only if all are.",
      ["any_value(nullif(x, 1))", 2],
      sameAs("min"),
    ),
    aggregation("multi_distinct_count(a)", "`count(DISTINCT a)`.", ["multi_distinct_count(x)", 2], (args, { apply }) =>
      apply("count", args, { distinct: true }),
    ),
    extremeBy("min_by", false, 10),
    extremeBy("max_by", true, 20),
    aggregation(
      "array_agg([DISTINCT] a [ORDER BY …])",
      "An ARRAY of the values, NULLs included. NULL if there are no rows. Only ORDER BY fixes their order.",
      ["array_agg(x ORDER BY x DESC)", [2, 2, 1, null]],
      ([input], { aggregate, distinct, filtered, written }) =>
        aggregate("array_agg", { kind: "ARRAY", element: input.type }, input, distinct, {
          ...written,
          gate: filtered(TRUE),
        }),
    ),
    aggregation(
      "group_concat([DISTINCT] a, … [ORDER BY …] [SEPARATOR 'text'])",
      "Each row's arguments as one text, with a comma or the separator between rows. Rows with a NULL are left out. It is never cut short.",
      ["group_concat(DISTINCT x ORDER BY x SEPARATOR ' < ')", "1 < 2"],
      (args, { aggregate, apply, distinct, written }) => {
        // Different arguments can spell the same text.
        if (distinct && args.length > 1) throw notSupported("group_concat with DISTINCT and several arguments");
        const text = args.length > 1 ? apply("concat", args.map(toText)) : toText(args[0]);
        return aggregate("group_concat", VARCHAR, text, distinct, { ...written, separator: written?.separator ?? "," });
      },
    ),
    aggregation(
      "string_agg([DISTINCT] a [, separator] [ORDER BY …])",
      "`group_concat` with a constant separator, by default a comma.",
      ["string_agg(x, '+' ORDER BY x)", "1+2+2"],
      joinWithSeparator,
    ),
  ],
};
