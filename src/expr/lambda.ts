// Evaluates a lambda: takes arrays apart, computes its body for all their elements at once, and folds each row's results.

import { Layout } from "../core/abi.js";
import type { Path } from "../core/path.js";
import { isInteger, layoutOf, type SqlType, sameType } from "../core/types.js";
import { allNull, type Flat, type Vector } from "../core/vector.js";
import { isPath } from "../formats/variant/path-syntax.js";
import { type Batch, batchOf, extended, narrowToRows, repeatRows, unlessValueError } from "./batch.js";
import type { Evaluate } from "./branching.js";
import { type Expr, type LambdaExpr, summarize } from "./expression.js";
import { type Folded, ListFolder } from "./folding.js";
import { arraysOf, countingLists, itemsAt, type Lists, lengthsOf, listsOf, ownersOf, Zipped } from "./lists.js";
import { integerOf } from "./literals.js";
import { both, type Rows } from "./masks.js";
import { arrayType } from "./nested.js";
import { elementType, PAIR } from "./type-rules.js";
import { concatenate, copyFlat, flatten, sequence } from "./vectors.js";

const SLICE_ELEMENTS = 32_768;

type Compile = (expr: Expr) => Evaluate;
type ReadLists = (batch: Batch) => Lists;

/** An array of packed rows comes from a join, which may have given every row the same long one. */
function isPacked({ args: [, array] }: LambdaExpr): boolean {
  return array.kind === "column" && sameType(array.type, arrayType(PAIR));
}

/** Whether the next lambda can take this one's plain elements as they are, so that no arrays are built between them. */
function canStayApart(expr: LambdaExpr): boolean {
  const { fold, args, type } = expr;
  const items = fold === "map" ? args[0].type : elementType(args[1].type);
  const isPlain = layoutOf(items) !== Layout.Variant && items.kind !== "NULL" && sameType(arrayType(items), type);
  return (
    ["map", "filter", "distinct", "sort"].includes(fold) &&
    isPlain &&
    !isPacked(expr) &&
    summarize(expr).columns.length > 0
  );
}

/** For an array that is one path of each element of another: that other, and the path. */
export function asElementPath(array: Expr): { source: Expr; steps: Path } | undefined {
  if (array.kind !== "lambda" || array.fold !== "map" || array.args.length !== 2) return undefined;
  const [body, source] = array.args;
  if (body.kind !== "path" || body.keepsNull || !isPath(body.steps)) return undefined;
  return body.args[0].kind === "column" && body.args[0].id === array.params[0]
    ? { source, steps: body.steps }
    : undefined;
}

/** The elements of a scanned column, or one path of them, may be in the cache. */
export function compileLists(array: Expr, compile: Compile): ReadLists {
  const type = elementType(array.type);
  const ofPath = asElementPath(array);
  if (!ofPath && array.kind === "lambda" && canStayApart(array)) return compileFold(array, compile) as ReadLists;
  const { source, steps } = ofPath ?? { source: array, steps: [] };
  const evaluate = compile(source);
  return (batch) => {
    if (isInteger(source.type)) return countingLists(batch.arena, evaluate(batch));
    const cached = source.kind === "column" ? batch.lists?.(source.id, steps, type) : undefined;
    return cached ?? listsOf(batch.arena, evaluate(batch), type, steps);
  };
}

export function compileLambda(expr: LambdaExpr, compile: Compile): Evaluate {
  const { args, params, fold, type } = expr;
  if (fold === "shared") {
    const body = compile(args[0]);
    const value = compile(args[1]);
    return (batch) => body(withShared(batch, params[0], value));
  }
  const met = { count: 0 };
  const folded = compileFold(expr, compile, met);
  const evaluate: Evaluate = (batch) => {
    const result = folded(batch);
    return "offsets" in result ? arraysOf(batch.arena, result, batch.length, type) : result;
  };
  return isPacked(expr) ? (batch) => inSlices(batch, type, evaluate, () => met.count) : evaluate;
}

/** Arrays come out as lists. `met` is told how many elements the latest batch had. */
function compileFold(
  { args, params, fold, type }: LambdaExpr,
  compile: Compile,
  met = { count: 0 },
): (batch: Batch) => Folded {
  const body = compile(args[0]);
  const readers = args.slice(1).map((array) => compileLists(array, compile));
  return (batch) => {
    const { arena, length } = batch;
    const lists = readers.map((read) => read(batch));
    if (fold === "length") return lengthsOf(arena, lists[0], length, type);
    if (fold === "at") return itemsAt(arena, lists[0] as Required<Lists>, length, Number(integerOf(args[0])), type);
    const zipped = new Zipped(arena, lists, length);
    const { offsets, count } = zipped;
    met.count = count;
    let listed: Rows | undefined;
    const owners = (): Rows => {
      listed ??= { address: ownersOf(arena, offsets, length, count, 4), count };
      return listed;
    };
    let repeated: Batch | undefined;
    const captured = batchOf(arena, count, (id) => {
      repeated ??= repeatRows(batch, arena, owners());
      return repeated.column(id);
    });
    const elements = extended(captured, (id) => {
      const index = params.indexOf(id);
      if (index < 0) return undefined;
      return zipped.whole(index) ?? zipped.pick(arena, index, owners(), sequence(arena, 0, count));
    });
    const valid = lists.reduce((mask, list) => both(arena, mask, list.valid, length), 0);
    const items = count > 0 ? body(elements) : flatten(arena, allNull(arena, args[0].type, 0));
    return new ListFolder(arena, { offsets, valid, items }, length, type).apply(fold, () => elements.column(params[0]));
  };
}

/** Takes a few rows at a time, going by how many elements the last of them had. */
function inSlices(batch: Batch, type: SqlType, evaluate: Evaluate, latestCount: () => number): Flat {
  const { arena, length } = batch;
  const parts: Flat[] = [];
  for (let first = 0, step = 1; first < length; ) {
    const count = Math.min(step, length - first);
    arena.withScratch((scratch) => {
      const values = evaluate(repeatRows(batch, scratch, sequence(scratch, first, count)));
      parts.push(copyFlat(arena, flatten(scratch, values, type)));
    });
    first += count;
    step = Math.min(2 * count, Math.ceil((count * SLICE_ELEMENTS) / latestCount()));
  }
  return concatenate(arena, parts, type);
}

/** The value is computed for all rows, once, unless it fails in some that may not need it. */
function withShared(batch: Batch, param: number, value: Evaluate): Batch {
  let whole: Vector | undefined;
  let hasFailed = false;
  return {
    ...batchOf(batch.arena, batch.length, (id) => {
      if (id !== param) return batch.column(id);
      whole ??= value(batch);
      return whole;
    }),
    sparseColumn(id, rows) {
      if (id !== param) return undefined;
      if (!hasFailed) whole ??= unlessValueError(() => value(batch));
      hasFailed = !whole;
      return hasFailed ? value(narrowToRows(batch, rows)) : undefined;
    },
  };
}
