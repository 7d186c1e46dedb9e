import { toBoolean, unify } from "../expr/coerce.js";
import type { Expr } from "../expr/expression.js";
import { NULL_LITERAL } from "../expr/literals.js";
import { compare, isPresent } from "./comparison.js";
import { ANY_NUMBER, type Family } from "./definition.js";
import { scalar } from "./scalar.js";

/** There is one more result than there are conditions: the ELSE. */
function choose(conditions: readonly Expr[], results: readonly Expr[]): Expr {
  const unified = unify(results, "The alternatives");
  if (conditions.length === 0) return unified[0];
  const args = unified.flatMap((result, index) =>
    index < conditions.length ? [toBoolean(conditions[index]), result] : [result],
  );
  return { kind: "case", type: unified[0].type, args };
}

export const conditionals: Family = {
  title: "Conditional",
  functions: [
    {
      names: ["case"],
      syntax: "CASE [a] WHEN b THEN c … [ELSE d] END",
      summary: "The result of the first branch that holds. Results that mix VARIANT with other types give VARIANT.",
      examples: [{ sql: "CASE 2 WHEN 1 THEN 'one' WHEN 2 THEN 'two' END", result: "two" }],
      arity: [3, ANY_NUMBER],
      bind(args) {
        const isCondition = (index: number): boolean => index % 2 === 0 && index < args.length - 1;
        return choose(
          args.filter((_, index) => isCondition(index)),
          args.filter((_, index) => !isCondition(index)),
        );
      },
    },
    scalar(
      "if(condition, a, b)",
      "`a` if the condition is true, and otherwise `b`.",
      ["if(NULL, 1, 2)", 2],
      ([condition, ...results]) => choose([condition], results),
    ),
    scalar(
      "coalesce(a, …)",
      "The first argument that is not NULL.",
      ["coalesce(parse_json('{}').coupon, 'none')", "none"],
      (args) =>
        choose(
          args.slice(0, -1).map((arg) => isPresent(arg)),
          args,
        ),
      ["ifnull", "nvl"],
    ),
    scalar(
      "nullif(a, b)",
      "NULL if the two are equal, and otherwise `a`.",
      ["nullif('', '')", null],
      ([a, b], context) => choose([compare("=", a, b, context)], [NULL_LITERAL, a]),
    ),
  ],
};
