// Filters, AND and OR: conditions that matter in only some rows.
import { BOOLEAN } from "../core/types.js";
import { type Address, allNull, type Flat, flat, type Vector } from "../core/vector.js";
import { type Batch, isValueError, narrowToMask, narrowToRows } from "./batch.js";
import { both, countSet, either, filledMask, rowsOf, without } from "./masks.js";
import { flatten, overlay, trueMask } from "./vectors.js";

/** A compiled expression. It is never called with an empty batch. */
export type Evaluate = (batch: Batch) => Vector;

/**
 * A condition that matters only in the rows of `wanted()`. Trying all rows is cheaper than picking those out, but a
 * failure in another row must not count.
 */
export function evaluateWhere(condition: Evaluate, batch: Batch, wanted: () => Address): Vector {
  // Not through `unlessValueError`, which would take more of the stack at every level.
  try {
    return condition(batch);
  } catch (error) {
    if (!isValueError(error)) throw error;
  }
  return evaluateAt(condition, batch, wanted);
}

/** A condition in the rows of `wanted()`, and NULL in the others. */
export function evaluateAt(condition: Evaluate, batch: Batch, wanted: () => Address): Vector {
  const rows = rowsOf(batch.arena, wanted(), batch.length);
  const unknown = allNull(batch.arena, BOOLEAN, batch.length);
  return rows.count === 0
    ? unknown
    : overlay(batch.arena, unknown, rows, condition(narrowToRows(batch, rows)), BOOLEAN);
}

/** Once fewer than this share of rows remain, picking them out is cheaper than testing all. */
export const WORTH_NARROWING_SHARE = 1 / 16;

/** The rows in which every condition is true. A column is not read once no row remains. */
export function filterBatch(conditions: readonly Evaluate[], input: Batch): Batch {
  const { arena } = input;
  let batch = input;
  let mask = 0;
  let count = batch.length;
  for (const condition of conditions) {
    if (count === 0) break;
    if (count < batch.length * WORTH_NARROWING_SHARE) [batch, mask] = [narrowToMask(batch, mask, count), 0];
    const earlier = mask;
    const outcome = earlier ? evaluateWhere(condition, batch, () => earlier) : condition(batch);
    mask = both(arena, earlier, trueMask(arena, outcome), batch.length);
    count = countSet(arena, mask, batch.length);
  }
  return narrowToMask(batch, mask, count);
}

/** AND or OR, in which one false or one true part decides even beside a NULL. */
export function evaluateLogical(isOr: boolean, parts: readonly Evaluate[], batch: Batch): Flat {
  const { arena, length } = batch;
  let decided = filledMask(arena, 0, length);
  let known = 0;
  for (const part of parts) {
    const earlier = decided;
    const { data, valid } = flatten(
      arena,
      evaluateWhere(part, batch, () => without(arena, 0, earlier, length)),
    );
    decided = either(arena, earlier, isOr ? data : without(arena, valid, data, length), length);
    known = both(arena, known, valid, length);
  }
  const data = isOr ? decided : without(arena, known, decided, length);
  return flat(BOOLEAN, length, data, either(arena, known, decided, length));
}
