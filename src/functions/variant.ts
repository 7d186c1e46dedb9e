// Every function here that takes a constant path becomes a path expression, which the planner hands to the scan.

import { VarietalError } from "../core/errors.js";
import * as types from "../core/types.js";
import { isDynamic, JSON_TYPE, type SqlType, typeName, VARCHAR, VARIANT } from "../core/types.js";
import { allocateFlat, type Flat } from "../core/vector.js";
import { cast, mismatch, toText } from "../expr/coerce.js";
import { Dictionary } from "../expr/dictionary.js";
import { call, type Expr, path } from "../expr/expression.js";
import type { Invocation } from "../expr/implementation.js";
import { isNullLiteral, literal, readLiteral, textOf } from "../expr/literals.js";
import { rowsOf } from "../expr/masks.js";
import { isNested } from "../expr/type-rules.js";
import { asType, scatterInto, slice, takeFlat } from "../expr/vectors.js";
import { extractJsonPaths } from "../formats/json/index.js";
import { printVariants, variantTypeNames } from "../formats/variant/convert.js";
import { parsePath, type Selector } from "../formats/variant/path-syntax.js";
import { queryVariants } from "../formats/variant/query.js";
import { isPresent } from "./comparison.js";
import type { Family, FunctionDefinition } from "./definition.js";
import { scalar } from "./scalar.js";

export const PARSE_JSON = "parse_json";

function isText(type: SqlType): boolean {
  return type.kind === "VARCHAR" || type.kind === "VARBINARY";
}

export function parseJson(text: Expr): Expr {
  return call(PARSE_JSON, JSON_TYPE, [isText(text.type) ? text : toText(text)]);
}

function asVariant(input: Expr): Expr {
  const { type } = input;
  if (isDynamic(type)) return input;
  if (isNested(type) || type.kind === "NULL") return cast(input, VARIANT);
  const hint = isText(type) ? "For JSON text, use parse_json(text) or the get_json functions." : undefined;
  throw mismatch(`Expected a VARIANT or JSON value, and this is ${typeName(type)}`, hint);
}

function asJson(input: Expr): Expr {
  return isText(input.type) ? parseJson(input) : asVariant(input);
}

/** What lies at a path. A JSON null stays a Variant null. */
function query(input: Expr, pathText: Expr): Expr {
  if (isNullLiteral(pathText)) return literal(input.type, null);
  const text = textOf(pathText);
  if (text !== undefined) return path(input, parsePath(text), true);
  if (types.isNumeric(pathText.type)) throw mismatch("A path is text, such as '$.items[0]'");
  return call("variant_query", input.type, [input, toText(pathText)]);
}

function parsePathOrNothing(text: string): Selector[] | undefined {
  try {
    return parsePath(text);
  } catch (error) {
    if (error instanceof VarietalError && error.code === "INVALID_PATH") return undefined;
    throw error;
  }
}

/** Paths that differ by row: each distinct one is parsed once, and applied to its rows. */
function queryByRow(call: Invocation): Flat {
  const { arena, kernels, length } = call;
  const input = call.full(0);
  const paths = Dictionary.create(arena.child(), VARCHAR);
  const ids = paths.intern(arena, call.full(1));
  const entries = paths.entries();
  const out = allocateFlat(arena, call.type, length);
  kernels.fillMemory(out.data, 0, length * types.slotBytes(call.type));
  kernels.fillMemory(out.valid, 0, length);
  const scratch = arena.child();
  const mask = arena.allocate(length);
  for (let id = 1; id < entries.length; id++) {
    const steps = parsePathOrNothing(readLiteral(arena.runtime, slice(entries, id, 1)).value ?? "");
    if (!steps) continue;
    kernels.maskId(ids, id, length, mask);
    const rows = rowsOf(scratch, mask, length);
    scatterInto(scratch, out, rows, queryVariants(arena, takeFlat(scratch, input, rows), steps));
    scratch.reset();
  }
  return out;
}

/** A getter, with an example that reads the JSON `value`. */
function getter(names: string[], type: SqlType, summary: string, value: string, result: unknown): FunctionDefinition {
  const readsJson = names[0].startsWith("get_json");
  const document = `'{"a":${value}}'`;
  return {
    names,
    syntax: `${names[0]}(${readsJson ? "json" : "variant"}, path)`,
    summary,
    examples: [{ sql: `${names[0]}(${readsJson ? document : `parse_json(${document})`}, '$.a')`, result }],
    arity: [2, 2],
    bind: ([input, pathText]) =>
      readsJson ? cast(query(asJson(input), pathText), type, "json") : cast(query(asVariant(input), pathText), type),
  };
}

export const variants: Family = {
  title: "Variant and JSON",
  functions: [
    getter(["get_variant_int"], types.BIGINT, "BIGINT. Fractions are cut toward zero, and text is parsed.", '"35"', 35),
    getter(["get_variant_double"], types.DOUBLE, "DOUBLE.", "2.9", 2.9),
    getter(["get_variant_bool"], types.BOOLEAN, "BOOLEAN. A number gives NULL.", "true", true),
    getter(
      ["get_variant_string"],
      VARCHAR,
      "VARCHAR. An object or array gives compact JSON.",
      '[1, {"b": 2}]',
      '[1,{"b":2}]',
    ),
    getter(["get_variant_date"], types.DATE, "DATE.", '"2024-02-29T12:34:56+01:00"', "2024-02-29"),
    getter(
      ["get_variant_datetime"],
      types.DATETIME,
      "DATETIME. The offset in ISO 8601 text is honoured.",
      '"2024-02-29T12:34:56+01:00"',
      "2024-02-29T11:34:56",
    ),
    getter(["get_variant_time"], types.TIME, "TIME.", '"08:30:00"', "08:30:00"),
    scalar(
      "variant_query(variant, path)",
      "The Variant at a path. A missing one is SQL NULL, and a JSON null is a Variant null.",
      [`variant_query(parse_json('{"a":[{"b":1},{"b":2}]}'), '$.a[*].b')`, [1, 2]],
      ([input, pathText]) => cast(query(asVariant(input), pathText), VARIANT),
    ),
    scalar(
      "json_query(json, path), json -> path",
      "As `variant_query`, for JSON text too.",
      [`parse_json('{"a":{"b":1}}') -> 'a' -> 'b'`, 1],
      ([input, pathText]) => query(asJson(input), pathText),
      ["->"],
    ),
    scalar(
      "json_exists(json, path)",
      "Whether the path leads to anything, a JSON null included.",
      [`json_exists('{"a":null}', '$.a')`, true],
      ([input, pathText]) => isPresent(query(asJson(input), pathText)),
    ),
    scalar(
      "variant_typeof(variant)",
      "The kind of value: `Object`, `Array`, `String`, `Int64`, `Double`, `Boolean(true)`, `Null` and so on.",
      ["variant_typeof(parse_json('[]'))", "Array"],
      ([input]) => call("variant_typeof", VARCHAR, [asVariant(input)]),
    ),
    {
      names: [PARSE_JSON],
      syntax: "parse_json(text)",
      summary: "The JSON value that the text spells, or NULL if it is malformed.",
      examples: [
        { sql: "parse_json('1')", result: 1 },
        { sql: "parse_json('{')", result: null },
      ],
      arity: [1, 1],
      bind: ([text]) => parseJson(text),
    },
    scalar(
      "to_json_string(value)",
      "Any value as compact JSON text, with each object's keys in order.",
      [`to_json_string(parse_json('{"b": "x", "a": 1.0}'))`, '{"a":1.0,"b":"x"}'],
      ([input]) => call("to_json_string", VARCHAR, [cast(input, VARIANT)]),
      ["json_string"],
    ),
    getter(
      ["get_json_int"],
      types.BIGINT,
      "BIGINT, from JSON text, JSON or VARIANT. Malformed text gives NULL.",
      "2.9",
      2,
    ),
    getter(["get_json_double"], types.DOUBLE, "DOUBLE.", '"1e3"', 1000),
    getter(["get_json_bool"], types.BOOLEAN, "BOOLEAN. A number is true unless it is zero.", "2", true),
    getter(
      ["get_json_string", "get_json_object", "->>"],
      VARCHAR,
      "VARCHAR. An object or array gives JSON with spaces.",
      '{"b":[1,2]}',
      '{"b": [1, 2]}',
    ),
  ],
  implementations: {
    variant_query: { run: queryByRow },
    variant_typeof: { run: ({ arena, args }) => variantTypeNames(arena, args[0]) },
    to_json_string: { run: ({ arena, args }) => printVariants(arena, args[0]) },
    [PARSE_JSON]: { run: ({ arena, args }) => asType(arena, extractJsonPaths(arena, args[0], [[]])[0], JSON_TYPE) },
  },
};
