// Spares a join the pairs that an inequality between its sides rules out. The table's lists are sorted by one such value, and
// a row's partners are then a span of its list. The conditions are still tested, so a span may always be too wide.
import { Layout } from "../../core/abi.js";
import type { Arena } from "../../core/arena.js";
import { DOUBLE, isInteger, layoutOf, type SqlType, sameType } from "../../core/types.js";
import type { Address, Flat } from "../../core/vector.js";
import { type Batch, batchOf, unlessValueError } from "../../expr/batch.js";
import type { Evaluate } from "../../expr/branching.js";
import { castValues } from "../../expr/cast.js";
import { Evaluator } from "../../expr/evaluator.js";
import type { Expr } from "../../expr/expression.js";
import { ascending, sortKeysAt } from "../../expr/sort-keys.js";
import { flatten, slice } from "../../expr/vectors.js";
import { implementationOf } from "../../functions/registry.js";
import { asInequality } from "../../plan/join-keys.js";
import type { Execution } from "../execution.js";
import { sortOnThreads } from "../order/sort-tasks.js";
import { isOutOfMemory } from "../spill/disk.js";
import type { JoinTable } from "./join-table.js";

/** Plain data. See `assembly/exec/bounds.ts`. */
export interface Bound {
  readonly left: Expr;
  readonly isRightGreater: boolean;
  /** What `valuesOf` gave for the right side. Variants are of use only if they are unboxed. */
  readonly type: SqlType;
  readonly envelopes: Address;
}

/** What a row of the table takes for each bound. */
export const BOUND_ROW_BYTES = 8;

function keyAt(arena: Arena, values: Flat): Address {
  return sortKeysAt(arena, [ascending(0)], () => values);
}

/** Integers come as doubles, with which a Variant's may be compared. Rounding turns no order round. */
function valuesOf(evaluate: Evaluate, batch: Batch): Flat | undefined {
  const { arena } = batch;
  // Another condition may keep a value from the rows on which it fails.
  const values = unlessValueError(() => flatten(arena, evaluate(batch)));
  if (!values || !isInteger(values.type)) return values;
  return flatten(arena, castValues(arena, values, values.type, DOUBLE, "strict"));
}

/** Sorts the table's lists, which `keyIds` has made, if there are any bounds. */
export async function prepareBounds(
  execution: Execution,
  parent: Arena,
  { rowCount, ids, columns, offsets, rows }: Omit<JoinTable, "bounds">,
  conditions: readonly Expr[],
  keyIds: { readonly address: Address; readonly count: number },
): Promise<Bound[]> {
  const { kernels } = parent.runtime;
  const [arena, scratch] = [parent.child(), parent.child()];
  try {
    const evaluator = new Evaluator(scratch, implementationOf);
    const batch = batchOf(scratch, rowCount + 1, (id) => columns[ids.indexOf(id)]);
    const usable = conditions.flatMap((condition) => {
      const inequality = asInequality(condition, (id) => ids.includes(id));
      const values = inequality && valuesOf(evaluator.compile(inequality.right), batch);
      return values && layoutOf(values.type) <= Layout.Float64 ? { ...inequality, values } : [];
    });
    if (usable.length === 0) return [];
    const sorted = [slice(usable[0].values, 1, rowCount)];
    const order = await sortOnThreads(execution, scratch, [ascending(0)], sorted, rowCount, 0);
    kernels.listRowsById(keyIds.address, order.address, rowCount, keyIds.count, offsets, rows);
    return usable.map(({ left, isRightGreater, values }) => {
      const envelopes = arena.allocate(rowCount * BOUND_ROW_BYTES);
      kernels.fillEnvelopes(keyAt(scratch, values), isRightGreater, offsets, keyIds.count, rows, envelopes);
      return { left, isRightGreater, type: values.type, envelopes };
    });
  } catch (error) {
    if (!isOutOfMemory(error)) throw error;
    arena.free();
    return [];
  } finally {
    if (!execution.engine.lost) scratch.free();
  }
}

/** Gives what narrows the spans of a batch's rows. */
export function compileBound(evaluator: Evaluator, bound: Bound): (batch: Batch, spans: Address) => void {
  const evaluate = evaluator.compile(bound.left);
  return (batch, spans) => {
    const { arena, length } = batch;
    const values = valuesOf(evaluate, batch);
    if (values && sameType(values.type, bound.type))
      arena.runtime.kernels.narrowSpans(keyAt(arena, values), bound.isRightGreater, bound.envelopes, length, spans);
  };
}
