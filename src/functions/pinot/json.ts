import { invalid } from "../../core/errors.js";
import { didYouMean } from "../../core/nearest.js";
import * as types from "../../core/types.js";
import { BIGINT, DOUBLE, type SqlType, VARCHAR, VARIANT } from "../../core/types.js";
import { cast } from "../../expr/coerce.js";
import { type Expr, path } from "../../expr/expression.js";
import { isNullLiteral } from "../../expr/literals.js";
import { PINOT_DECIMAL } from "../../sql/parse-type.js";
import { constantText } from "../arguments.js";
import type { BindContext, Family, FunctionDefinition } from "../definition.js";
import { sameAs, scalar } from "../scalar.js";
import { pinotCast } from "./operators.js";

const TYPES: ReadonlyMap<string, SqlType> = new Map([
  ["INT", types.INT],
  ["LONG", BIGINT],
  ["FLOAT", types.FLOAT],
  ["DOUBLE", DOUBLE],
  ["BIG_DECIMAL", PINOT_DECIMAL],
  ["BOOLEAN", types.BOOLEAN],
  ["TIMESTAMP", types.DATETIME],
  ["STRING", VARCHAR],
  ["JSON", VARCHAR],
  ["BYTES", types.VARBINARY],
]);

/** The type that an argument such as `'LONG'` or `'STRING_ARRAY'` names. */
export function typeArgument(name: Expr): SqlType {
  const [, written, isArray] = /^(.*?)(_ARRAY)?$/s.exec(constantText(name, "A type").toUpperCase()) ?? [];
  const element = TYPES.get(written);
  if (element) return isArray ? { kind: "ARRAY", element } : element;
  throw invalid(`The type must be one of ${[...TYPES.keys()].join(", ")}`, didYouMean(written, TYPES.keys()));
}

/** A JSON null is SQL NULL. */
function valueAt([json, at]: readonly Expr[], { apply }: BindContext): Expr {
  return path(cast(apply("json_query", [json, at]), VARIANT), [], false);
}

function extract(args: readonly Expr[], type: SqlType, otherwise: Expr | undefined, context: BindContext): Expr {
  const value = pinotCast(valueAt(args, context), type);
  if (!otherwise || isNullLiteral(otherwise) || type.kind === "ARRAY") return value;
  return context.apply("coalesce", [value, pinotCast(otherwise, type)]);
}

function getter(name: string, type: SqlType, result: unknown): FunctionDefinition {
  return scalar(
    `jsonPath${name}(json, path [, default])`,
    `\`jsonExtractScalar\` as ${name.toUpperCase()}.`,
    [`jsonPath${name}('{"a":[7]}', '$.a[0]')`, result],
    (args, context) => extract(args, type, args[2], context),
  );
}

export const pinotJson: Family = {
  title: "Pinot: JSON",
  notes: "`json` is text, JSON or VARIANT. Paths are those of `variant_query`, without JsonPath's filters and `..`.",
  functions: [
    scalar(
      "jsonExtractScalar(json, path, type [, default])",
      "The value as `'INT'`, `'LONG'`, `'FLOAT'`, `'DOUBLE'`, `'BIG_DECIMAL'`, `'BOOLEAN'`, `'TIMESTAMP'`, `'STRING'`, `'JSON'` or `'BYTES'`, or with `_ARRAY` an ARRAY of it. If there is none, the default or NULL.",
      [`jsonExtractScalar('{"a":"7"}', '$.a', 'INT') + jsonExtractScalar('{}', '$.a', 'INT', '1')`, 8],
      (args, context) => extract(args, typeArgument(args[2]), args[3], context),
    ),
    getter("String", VARCHAR, "7"),
    getter("Long", BIGINT, 7),
    getter("Double", DOUBLE, 7),
    scalar(
      "jsonPath(json, path)",
      "The value, as a VARIANT.",
      [`jsonPathArray('[{"a":1},{"a":2}]', '$[*].a')`, [1, 2]],
      valueAt,
      ["jsonPathArray"],
    ),
    scalar(
      "jsonPathExists(json, path)",
      "As `json_exists`.",
      [`jsonPathExists('{}', '$.a')`, false],
      sameAs("json_exists"),
    ),
    scalar(
      "jsonFormat(value)",
      "As `to_json_string`.",
      [`jsonFormat(parse_json('{"a": [1]}'))`, '{"a":[1]}'],
      sameAs("to_json_string"),
      ["toJsonMapStr"],
    ),
  ],
};
