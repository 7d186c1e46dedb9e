// Bound expressions: typed, plain data, and so fit to send to another thread.
import { Layout } from "../core/abi.js";
import { VarietalError } from "../core/errors.js";
import { BOOLEAN, DOUBLE, isDynamic, layoutOf, type SqlType, sameType, typeName, VARIANT } from "../core/types.js";
import type { Selector } from "../formats/variant/path-syntax.js";

/** Unique within a statement. */
export type ColumnId = number;

/**
 * What a conversion does with a value that does not convert, and how it reads a Variant.
 * - `cast`: gives NULL, as CAST and the `get_variant_*` functions do.
 * - `json`: gives NULL, as the `get_json_*` functions do.
 * - `strict`: between numbers; fails on overflow.
 * - `time`: gives NULL, but fails on a number.
 * - `arithmetic`: to DOUBLE; gives NULL, but fails on an integer that would lose digits.
 */
export const CAST_MODES = ["cast", "json", "strict", "time", "arithmetic"] as const;
export type CastMode = (typeof CAST_MODES)[number];

export interface ColumnExpr {
  readonly kind: "column";
  readonly type: SqlType;
  readonly id: ColumnId;
}

export interface LiteralExpr {
  readonly kind: "literal";
  readonly type: SqlType;
  /** Text; bytes in hex; a double as JavaScript prints it; otherwise the decimal digits of the integer in the slot. */
  readonly value: string | null;
}

export interface PathExpr {
  readonly kind: "path";
  readonly type: SqlType;
  readonly args: readonly [Expr];
  readonly steps: readonly Selector[];
  /** Whether a Variant null stays one, and does not become SQL NULL. */
  readonly keepsNull: boolean;
}

export interface CallExpr {
  readonly kind: "call";
  readonly type: SqlType;
  readonly args: readonly Expr[];
  readonly name: string;
}

export interface CastExpr {
  readonly kind: "cast";
  readonly type: SqlType;
  readonly args: readonly [Expr];
  readonly mode: CastMode;
}

/**
 * What a lambda makes of its body's results, one for each element.
 * - `map`: an array of them. `running_sum`: of their sums so far.
 * - `filter`: the elements for which it is true. `sort`: all, in its order.
 * - `distinct`: the first element for each result, and `repeated` the others. `keyed`: the last, or NULL if a result is.
 * - `position`: the place of the first that is true, or 0. `some`: whether there is one. `any`: their OR.
 * - `length`: how many there are. `at`: the element at the place from 0 that the body, a literal, gives.
 * - `shared` has no elements: its parameter is the second argument itself, which the body uses more than once.
 */
export type Fold =
  | ("map" | "running_sum" | "filter" | "sort" | "distinct" | "repeated" | "keyed")
  | ("position" | "some" | "any" | "sum" | "min" | "max" | "length" | "at" | "shared");

export interface LambdaExpr {
  readonly kind: "lambda";
  readonly type: SqlType;
  /** The body, and then the arrays. An integer n stands for the array 1 to n. */
  readonly args: readonly Expr[];
  /** The columns by which the body knows an element of each array. */
  readonly params: readonly ColumnId[];
  readonly fold: Fold;
}

export type Expr =
  | LambdaExpr
  | ColumnExpr
  | LiteralExpr
  | PathExpr
  | CallExpr
  | CastExpr
  | { readonly kind: "and" | "or"; readonly type: SqlType; readonly args: readonly Expr[] }
  /** Conditions and results alternate, and the last argument is the ELSE. */
  | { readonly kind: "case"; readonly type: SqlType; readonly args: readonly Expr[] };

export function column(id: ColumnId, type: SqlType): ColumnExpr {
  return { kind: "column", type, id };
}

/** The arguments have the types that the function's implementation takes. */
export function call(name: string, type: SqlType, args: readonly Expr[]): Expr {
  return { kind: "call", type, name, args };
}

/** Differs for each row, although it uses no column. So it only ever stands by itself, as the definition of a column. */
export const RANDOM: CallExpr = { kind: "call", type: DOUBLE, name: "rand", args: [] };

export function logical(kind: "and" | "or", parts: readonly Expr[]): Expr {
  const args = parts.flatMap((part) => (part.kind === kind ? part.args : [part]));
  return args.length === 1 ? args[0] : { kind, type: BOOLEAN, args };
}

export function conjuncts(predicate: Expr): readonly Expr[] {
  return predicate.kind === "and" ? predicate.args : [predicate];
}

/** Joins with the path that `input` already is, so that every way of spelling a path becomes one node. */
export function path(input: Expr, steps: readonly Selector[], keepsNull: boolean, type: SqlType = input.type): Expr {
  if (input.kind === "cast" && isDynamic(input.args[0].type) && isDynamic(input.type)) {
    return path(input.args[0], steps, keepsNull, type);
  }
  if (input.kind === "path" && input.steps.every((step) => typeof step !== "object")) {
    const keeps = keepsNull && (steps.length > 0 || input.keepsNull);
    return { kind: "path", type, args: input.args, steps: [...input.steps, ...steps], keepsNull: keeps };
  }
  if (steps.length === 0 && keepsNull && sameType(type, input.type)) return input;
  return { kind: "path", type, args: [input], steps, keepsNull };
}

/** A Variant for a use that cannot tell a Variant null from SQL NULL. A scan may then hand it over unboxed. */
export function loosened(input: Expr): Expr {
  return input.kind === "path" || input.kind === "column" ? path(input, [], false, VARIANT) : input;
}

export function argsOf(expr: Expr): readonly Expr[] {
  return "args" in expr ? expr.args : [];
}

/** The calls that are cheap whatever they are given. */
const TESTS = /^(?:[<>]=?|!?=|in|isnull|not|as_number)$/;

/** Stored, or worked out from numbers and times alone: computing it for rows that do not need it beats picking out the others. */
export function isCheap(expr: Expr): boolean {
  const isNarrow = ({ kind, type }: Expr): boolean => kind === "literal" || layoutOf(type) <= Layout.Float64;
  const args = argsOf(expr);
  switch (expr.kind) {
    case "path":
    case "lambda":
      return false;
    case "cast":
      if (args[0].kind === "column" || args[0].kind === "literal") return true;
      if (!isNarrow(expr) && !isDynamic(expr.type)) return false;
      break;
    case "call":
      if (!TESTS.test(expr.name) && !(isNarrow(expr) && args.every(isNarrow))) return false;
  }
  return args.every(isCheap);
}

/** The same node, if `rewrite` changes no argument. */
export function mapArgs(expr: Expr, rewrite: (arg: Expr) => Expr): Expr {
  const before = argsOf(expr);
  const args = before.map((arg) => rewrite(arg));
  return args.every((arg, index) => arg === before[index]) ? expr : ({ ...expr, args } as Expr);
}

export function mapColumns(expr: Expr, rewrite: (column: ColumnExpr) => Expr): Expr {
  return expr.kind === "column" ? rewrite(expr) : mapArgs(expr, (arg) => mapColumns(arg, rewrite));
}

export interface ExprSummary {
  /** Equal for expressions that are the same. */
  readonly key: string;
  readonly columns: readonly ColumnId[];
  /** Nodes, counting a shared one each time that it is used. */
  readonly size: number;
}

const MAX_NODES = 4_000_000;
/** Where a node keeps its summary: JSON leaves it out, and it costs the garbage collector far less than a WeakMap. */
const SUMMARY = Symbol("summary");
/** A copy of a node has the property too, so the summary names the node that it is of. */
type Summarized = Expr & { [SUMMARY]?: ExprSummary & { readonly of: Expr } };

export function summarize(expr: Summarized): ExprSummary {
  const known = expr[SUMMARY];
  if (known?.of === expr) return known;
  let key = `${labelOf(expr)}:${typeName(expr.type)}(`;
  let size = 1;
  let columns: readonly ColumnId[] = expr.kind === "column" ? [expr.id] : [];
  for (const arg of argsOf(expr)) {
    const part = summarize(arg);
    size += part.size;
    if (size > MAX_NODES) throw new VarietalError("INVALID_QUERY", `An expression has more than ${MAX_NODES} parts`);
    key += `${part.key},`;
    const isBody = expr.kind === "lambda" && size === part.size + 1;
    const used = isBody ? part.columns.filter((id) => !expr.params.includes(id)) : part.columns;
    if (columns.length === 0) columns = used;
    else for (const id of used) if (!columns.includes(id)) columns = [...columns, id];
  }
  expr[SUMMARY] = { of: expr, key: `${key})`, columns, size };
  return expr[SUMMARY];
}

function labelOf(expr: Expr): string {
  switch (expr.kind) {
    case "column":
      return `#${expr.id}`;
    case "literal":
      return JSON.stringify(expr.value);
    case "path":
      return `${expr.keepsNull}${JSON.stringify(expr.steps)}`;
    case "call":
      return expr.name;
    case "lambda":
      return `${expr.fold} ${expr.params}`;
    case "cast":
      return `as ${expr.mode}`;
    default:
      return expr.kind;
  }
}
