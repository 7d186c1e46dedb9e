// JavaScript values as SQL constants.

import { invalid } from "../core/errors.js";
import { VARIANT } from "../core/types.js";
import { cast } from "../expr/coerce.js";
import type { Expr } from "../expr/expression.js";
import {
  binaryLiteral,
  doubleLiteral,
  FALSE,
  integerLiteral,
  NULL_LITERAL,
  TRUE,
  textLiteral,
} from "../expr/literals.js";
import { fromEpochMicros } from "../functions/time.js";
import { parseJson } from "../functions/variant.js";

/** Values for `?` in order, or for `:name` by name. */
export type Parameters = readonly unknown[] | Readonly<Record<string, unknown>>;

const MAX_NESTING = 1000;

/** A tagged template as SQL with `?`. Its backslashes are SQL's, but for those that only let it hold a backtick or `${`. */
export function templateSql(parts: TemplateStringsArray): string {
  if (!Array.isArray(parts?.raw))
    throw invalid("sql is a tag for a template", "Write db.sql`SELECT …`, or call db.query.");
  return parts.raw
    .map((part) =>
      part.replace(/\\(.)/gs, (pair: string, next: string) => (next === "`" || next === "$" ? next : pair)),
    )
    .join("?");
}

export function checkParameters(parameters: Parameters | undefined, positionalCount: number): void {
  if (parameters !== undefined && (typeof parameters !== "object" || parameters === null)) {
    throw invalid("Parameters are an array for ?, or an object for :name");
  }
  const given = Array.isArray(parameters) ? parameters.length : 0;
  if (given !== positionalCount)
    throw invalid(`The SQL has ${positionalCount} ? and was given ${given} values for them`);
}

export function parameterValue(parameters: Parameters | undefined, key: string | number): unknown {
  const isGiven =
    parameters !== undefined &&
    Array.isArray(parameters) === (typeof key === "number") &&
    Object.hasOwn(parameters, key);
  const value = isGiven ? (parameters as Readonly<Record<string, unknown>>)[key] : undefined;
  if (value !== undefined) return value;
  throw invalid(`Parameter ${typeof key === "number" ? key + 1 : `:${key}`} has no value`, "Pass null for NULL.");
}

export function parameterExpr(value: unknown): Expr {
  if (value === null) return NULL_LITERAL;
  if (typeof value === "boolean") return value ? TRUE : FALSE;
  if (typeof value === "string") return textLiteral(value);
  if (typeof value === "number" && !Number.isSafeInteger(value)) return doubleLiteral(value);
  if (typeof value === "number" || typeof value === "bigint") {
    const integer = integerLiteral(BigInt(value), ["BIGINT", "LARGEINT"]);
    if (integer.type.kind === "DOUBLE") throw invalid("A bigint parameter does not fit 128 bits");
    return integer;
  }
  if (value instanceof Uint8Array) return binaryLiteral(value);
  if (value instanceof Date) {
    const year = value.getUTCFullYear();
    if (!(year >= 0 && year <= 9999)) throw invalid("A Date parameter must lie in the years 0 to 9999");
    return fromEpochMicros(BigInt(value.getTime()) * 1000n);
  }
  return cast(parseJson(textLiteral(jsonText(value, 0))), VARIANT);
}

/** As JSON.stringify, but with bigints, and refusing what that would drop or turn into null. */
function jsonText(value: unknown, depth: number): string {
  if (depth > MAX_NESTING) throw invalid("A parameter is nested too deeply, or contains itself");
  if (typeof value === "bigint") return String(value);
  if (Array.isArray(value)) return `[${Array.from(value, (element) => jsonText(element, depth + 1)).join()}]`;
  const isScalar = value === null || typeof value === "string" || typeof value === "boolean" || Number.isFinite(value);
  if (isScalar || (value instanceof Date && !Number.isNaN(value.getTime()))) return JSON.stringify(value);
  const kind = Object.prototype.toString.call(value).slice("[object ".length, -1);
  if (kind !== "Object") throw invalid(`A parameter holds a value that SQL has no form for (${kind})`);
  const members = Object.entries(value as object).filter(([, member]) => member !== undefined);
  return `{${members.map(([key, member]) => `${JSON.stringify(key)}:${jsonText(member, depth + 1)}`).join()}}`;
}
