import { BOOLEAN, INT, JSON_TYPE, type SqlType, VARCHAR } from "../core/types.js";
import { call, type Expr, logical } from "../expr/expression.js";
import { literal, textLiteral } from "../expr/literals.js";
import { isNull, isPresent } from "./comparison.js";
import type { BindContext, Family } from "./definition.js";
import { building, byKernel, withKernelCall } from "./kernel-call.js";
import { scalar } from "./scalar.js";

const ROOT = textLiteral("$");
const ARRAY_OF_TEXT: SqlType = { kind: "ARRAY", element: VARCHAR };

/** What `json_query` or `variant_query` finds at the path, which is by default the root. */
function query(name: string, [input, path = ROOT]: readonly Expr[], context: BindContext): Expr {
  return context.apply(name, [input, path]);
}

/** The whole document is read only where the path leads nowhere, to tell 0 from NULL. */
function jsonLength(args: readonly Expr[], context: BindContext): Expr {
  const found = query("json_query", args, context);
  const count = call("entry_count", INT, [found]);
  if (args.length === 1) return count;
  const isAnyNull = logical("or", [query("json_query", [args[0]], context), args[1]].map(isNull));
  return {
    kind: "case",
    type: INT,
    args: [isPresent(found), count, isAnyNull, literal(INT, null), literal(INT, "0")],
  };
}

export const variantShapes: Family = {
  title: "The shape of a Variant",
  functions: [
    scalar(
      "json_length(json [, path])",
      "The number of fields or elements: 1 for a scalar, and 0 if the path leads nowhere.",
      [`json_length('{"a":[1,2,3]}', '$.a')`, 3],
      jsonLength,
    ),
    scalar(
      "json_keys(json [, path])",
      "An object's keys in order, as a JSON array. NULL for any other value.",
      [`json_keys('{"b":1,"a":2}')`, ["a", "b"]],
      (args, context) => call("object_keys", JSON_TYPE, [query("json_query", args, context)]),
    ),
    scalar(
      "variant_keys(variant [, path])",
      "As `json_keys`, as `ARRAY<VARCHAR>`.",
      [`variant_keys(parse_json('{"a":{"b":1}}').a)`, ["b"]],
      (args, context) => call("object_keys", ARRAY_OF_TEXT, [query("variant_query", args, context)]),
    ),
    scalar(
      "is_variant_null(variant)",
      "Whether it is a Variant null, which `variant_query` keeps and the short form does not. False for SQL NULL.",
      [`is_variant_null(variant_query(parse_json('{"a":null}'), '$.a'))`, true],
      (args, context) => call("is_variant_null", BOOLEAN, [query("variant_query", args, context)]),
    ),
  ],
  implementations: {
    entry_count: byKernel("variantEntryCounts"),
    is_variant_null: { handlesNulls: true, run: (call) => withKernelCall(call, call.kernels.variantAreNulls, 0) },
    object_keys: building((kernels, address, builder) => kernels.listFields(address, builder, false)),
  },
};
