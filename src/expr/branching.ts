// The expressions and filters that evaluate some of their parts on only some rows.
import { Layout } from "../core/abi.js";
import { BOOLEAN, isDynamic, layoutOf, type SqlType, sameType } from "../core/types.js";
import { type Address, allNull, allocateFlat, type Flat, flat, type Vector } from "../core/vector.js";
import { type Batch, isValueError, narrowToMask, narrowToRows } from "./batch.js";
import { both, countSet, either, filledMask, isNullAtStart, type Rows, rowsOf, without } from "./masks.js";
import { concatenate, flatten, gathered, overlay, scatterInto, trueMask } from "./vectors.js";

/** A compiled expression. It is never called with an empty batch. */
export type Evaluate = (batch: Batch) => Vector;

/**
 * A condition that matters only in the rows of `wanted()`. Trying all rows is cheaper than picking those out, but a
 * failure in another row must not count.
 */
function evaluateWhere(condition: Evaluate, batch: Batch, wanted: () => Address): Vector {
  // Not through `unlessValueError`, which would take more of the stack at every level.
  try {
    return condition(batch);
  } catch (error) {
    if (!isValueError(error)) throw error;
  }
  const rows = rowsOf(batch.arena, wanted(), batch.length);
  const unknown = allNull(batch.arena, BOOLEAN, batch.length);
  return rows.count === 0
    ? unknown
    : overlay(batch.arena, unknown, rows, condition(narrowToRows(batch, rows)), BOOLEAN);
}

/** Once fewer than this share of rows remain, picking them out is cheaper than testing all. */
const WORTH_NARROWING_SHARE = 1 / 16;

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

/** A CASE with one condition and two constant results: the condition's mask serves as codes. */
export function evaluateChoice([condition, ...results]: readonly Evaluate[], type: SqlType, batch: Batch): Vector {
  const { arena, length } = batch;
  const [whenTrue, otherwise] = results.map((result) => flatten(arena, { ...result(batch), length: 1 }, type));
  const dictionary = concatenate(arena, [otherwise, whenTrue], type);
  return { form: "coded", length, codes: trueMask(arena, condition(batch)), codeBytes: 1, dictionary };
}

/** Conditions and results alternate in `parts`, and the last is the ELSE. Each sees only the rows that reach it. */
export function evaluateCase(parts: readonly Evaluate[], type: SqlType, batch: Batch): Vector {
  const { arena } = batch;
  const arms: [Rows, Vector][] = [];
  let rest = batch;
  /** Where the rows of `rest` lie in `batch`, once they are not all of it. */
  let places: Rows | undefined;
  const placesOf = (rows: Rows): Rows =>
    places ? { address: gathered(arena, 4, places.address, rows), count: rows.count } : rows;

  for (let index = 0; ; index += 2) {
    const isElse = index === parts.length - 1;
    const mask = isElse ? 0 : trueMask(arena, parts[index](rest));
    const count = countSet(arena, mask, rest.length);
    if (count === 0) continue;
    const result = parts[isElse ? index : index + 1];
    if (count === rest.length) {
      return places ? joinArms(batch, type, [...arms, [places, result(rest)]]) : result(rest);
    }
    const hits = rowsOf(arena, mask, rest.length, count);
    arms.push([placesOf(hits), result(narrowToRows(rest, hits))]);
    const misses = rowsOf(arena, without(arena, 0, mask, rest.length), rest.length, rest.length - count);
    places = placesOf(misses);
    rest = narrowToRows(rest, misses);
  }
}

/** Puts each arm's values in its rows. Variants that are unboxed alike stay so. */
function joinArms({ arena, length }: Batch, type: SqlType, arms: readonly [Rows, Vector][]): Flat {
  const held = arms.flatMap(([, vector]) => {
    if (vector.form === "constant") return isNullAtStart(arena, vector.value) ? [] : vector.value.type;
    return vector.form === "patched" ? type : (vector.form === "flat" ? vector : vector.dictionary).type;
  });
  const isAlike = isDynamic(type) && held.length > 0 && held.every((each) => sameType(each, held[0]));
  const out = allocateFlat(arena, isAlike && layoutOf(held[0]) !== Layout.Variant ? held[0] : type, length);
  for (const [rows, vector] of arms) scatterInto(arena, out, rows, vector);
  return out;
}
