// Aggregates of all the elements of arrays. Such a measure sees a batch of its own, with a row for each element.

import { type Batch, extended, repeatRows } from "../../expr/batch.js";
import type { Evaluator } from "../../expr/evaluator.js";
import { column, type Expr, mapArgs } from "../../expr/expression.js";
import { compileLists } from "../../expr/lambda.js";
import { itemCount, ownersOf } from "../../expr/lists.js";
import type { Rows } from "../../expr/masks.js";
import { EACH_ELEMENT } from "../../functions/pinot/arrays.js";
import { mapOptions } from "../../plan/plan.js";
import type { MeasureSpec } from "./sink.js";

/** No column of a statement, and no parameter of a lambda, has this id. */
const ELEMENT = 2 ** 30;

export interface ElementMeasure {
  /** In terms of the elements' batch. */
  readonly spec: MeasureSpec;
  /** `owners` are the rows that the elements are from. */
  elementsOf(batch: Batch): { readonly elements: Batch; readonly owners: Rows };
}

/** Undefined for a measure of rows. */
export function asElementMeasure(evaluator: Evaluator, measure: MeasureSpec): ElementMeasure | undefined {
  let array: Expr | undefined;
  const rewrite = (expr: Expr): Expr => {
    if (expr.kind !== "call" || expr.name !== EACH_ELEMENT) return mapArgs(expr, rewrite);
    array = expr.args[0];
    return column(ELEMENT, expr.type);
  };
  const { input, distinct, options } = measure;
  const rewritten = {
    input: input && rewrite(input),
    distinct: distinct && { ...distinct, values: { ...distinct.values, expr: rewrite(distinct.values.expr) } },
    options: options && mapOptions(options, rewrite),
  };
  if (!array) return undefined;
  const readLists = compileLists(array, (expr) => evaluator.compile(expr));
  return {
    spec: { ...measure, ...rewritten },
    elementsOf(batch) {
      const { arena, length } = batch;
      const { offsets, items } = readLists(batch);
      const count = itemCount(arena, offsets, length);
      const owners = { address: ownersOf(arena, offsets, length, count, 4), count };
      return {
        owners,
        elements: extended(repeatRows(batch, arena, owners), (id) => (id === ELEMENT ? items : undefined)),
      };
    },
  };
}
