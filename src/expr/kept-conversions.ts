// Conversions of a column of Variants, and when the cache is to keep their results beside the column.
import { Layout } from "../core/abi.js";
import type { Arena } from "../core/arena.js";
import { isDynamic, isNumeric, layoutOf, type SqlType, VARIANT } from "../core/types.js";
import { allNull, type Flat, type Vector } from "../core/vector.js";
import { unboxVariants } from "../formats/variant/box.js";
import { type Batch, WORTH_DERIVING_SHARE } from "./batch.js";
import type { Evaluate } from "./branching.js";
import { castValues, sharesSlots } from "./cast.js";
import { argsOf, CAST_MODES, type CastExpr, type ColumnId, type Expr } from "./expression.js";
import type { Implementation } from "./implementation.js";
import { TYPE_CODE_BITS, typeCode } from "./type-code.js";
import { flatten, isBoxed, overlay } from "./vectors.js";

/** A patched vector with more than this share of patches is not worth splitting. */
const FEW_PATCHES_SHARE = 1 / 8;
/** So many entries of a dictionary convert in less time than a chunk's rows are scanned. */
const FEW_ENTRIES = 4096;

/** In the cache, no cast has this code. */
const NUMBERS_CODE = 3;

/** Whether a conversion's result for a vector is worth keeping. */
type Keeps = (vector: Vector) => boolean;

/** Tells one conversion of a column from another in the cache. */
export function castCode({ type, mode }: CastExpr): number {
  return ((CAST_MODES.indexOf(mode) + 1) << TYPE_CODE_BITS) | typeCode(type);
}

/** `work` on a patched vector's unboxed rows and on its patches, apart. Undefined if that would not pay. */
export function inTwoParts(
  arena: Arena,
  input: Vector,
  type: SqlType,
  work: (part: Vector) => Vector,
): Vector | undefined {
  if (input.form !== "patched" || input.patches.length > input.length * FEW_PATCHES_SHARE) return undefined;
  const base = work(input.base);
  const rows = { address: input.rows, count: input.patches.length };
  if (rows.count === 0) return base;
  const patches = work(input.patches);
  if (!isDynamic(type) || base.form !== "flat" || isBoxed(base)) return overlay(arena, base, rows, patches, type);
  const unboxed = overlay(arena, base, rows, allNull(arena, base.type, rows.count), base.type);
  return { ...input, base: unboxed, patches: flatten(arena, patches, VARIANT) };
}

/** Whether it converts a column of Variants to a plain type. The cache keeps the results of these. */
function convertsColumn({ type, args: [source] }: CastExpr): boolean {
  return source.kind === "column" && layoutOf(source.type) === Layout.Variant && layoutOf(type) !== Layout.Variant;
}

/** The conversions that an expression makes of its column; undefined if it also reads the column as it is. */
export function conversionsIn(expr: Expr, implementationOf: (name: string) => Implementation): Keeps[] | undefined {
  if (expr.kind === "cast" && convertsColumn(expr)) return [(vector) => isWorthKeeping(vector, expr.type)];
  if (expr.kind === "call" && implementationOf(expr.name).givesNumbers && expr.args[0].kind === "column")
    return [hidesNumbers];
  const parts = argsOf(expr).map((arg) => conversionsIn(arg, implementationOf));
  return expr.kind === "column" || parts.includes(undefined) ? undefined : parts.flatMap((part) => part ?? []);
}

/** Whether converting `vector` in each query would cost more than reading the converted column from the cache. */
function isWorthKeeping(vector: Vector, type: SqlType): boolean {
  if (vector.form === "patched") return vector.base.form === "flat" || isWorthKeeping(vector.base, type);
  if (vector.form === "coded")
    return vector.dictionary.length > FEW_ENTRIES && !sharesSlots(vector.dictionary.type, type);
  return vector.form === "flat" && !sharesSlots(vector.type, type);
}

export function compileCast(expr: CastExpr, input: Evaluate): Evaluate {
  const [source] = expr.args;
  const compute: Evaluate = (batch) => {
    const { arena } = batch;
    const convert = (part: Vector): Vector =>
      castValues(arena, flatten(arena, part), source.type, expr.type, expr.mode);
    const vector = input(batch);
    return inTwoParts(arena, vector, expr.type, convert) ?? convert(vector);
  };
  if (source.kind !== "column" || !convertsColumn(expr)) return compute;
  const whole = (batch: Batch): Flat => flatten(batch.arena, compute(batch));
  const derivation = {
    source: source.id,
    code: castCode(expr),
    serial: 0,
    minShare: WORTH_DERIVING_SHARE,
    compute: whole,
  };
  return (batch) =>
    (isWorthKeeping(input(batch), expr.type) ? batch.derived?.(derivation, false) : undefined) ?? compute(batch);
}

/** Numbers that are text, or that share their column with many values of other kinds. */
function hidesNumbers(vector: Vector): boolean {
  if (vector.form === "patched") return vector.patches.length > vector.length * FEW_PATCHES_SHARE;
  return vector.form === "flat" && !isNumeric(vector.type);
}

/** `numbers` is a call that `givesNumbers`, of the column `source`. */
export function withKeptNumbers(source: ColumnId, numbers: Evaluate): Evaluate {
  const compute = (whole: Batch): Flat =>
    flatten(whole.arena, unboxVariants(whole.arena, flatten(whole.arena, numbers(whole), VARIANT)));
  const derivation = { source, code: NUMBERS_CODE, serial: 0, minShare: WORTH_DERIVING_SHARE, compute };
  return (batch) =>
    (hidesNumbers(batch.column(source)) ? batch.derived?.(derivation, false) : undefined) ?? numbers(batch);
}
