// Sums of squared and of multiplied deviations from the mean, by Welford's method. `groups` and `valid` are as in totals.ts.
import { isValidRow } from "../variant/rows";
import { groupOf, NO_GROUP } from "./totals";

@unmanaged
class Spread {
  count: f64;
  /** The group's first value. The mean is kept relative to it, so that a large offset costs no digits. */
  origin: f64;
  mean: f64;
  squares: f64;

  /** Returns how far the value is from the mean before it. */
  @inline add(number: f64): f64 {
    if (this.count == 0) this.origin = number;
    // A value that is not finite makes the origin NaN.
    this.origin += number * 0;
    const value = number - this.origin;
    const step = value - this.mean;
    this.count += 1;
    this.mean += step * (1 / this.count);
    this.squares += step * (value - this.mean);
    return step;
  }

  /** Returns how far their mean is from this one, or 0 if this had no value. `theirs` has some. */
  merge(theirs: Spread): f64 {
    if (this.count == 0) {
      memory.copy(changetype<usize>(this), changetype<usize>(theirs), offsetof<Spread>());
      return 0;
    }
    this.origin += theirs.origin * 0;
    const gap = theirs.origin - this.origin + (theirs.mean - this.mean);
    const share = theirs.count / (this.count + theirs.count);
    this.squares += theirs.squares + gap * gap * this.count * share;
    this.mean += gap * share;
    this.count += theirs.count;
    return gap;
  }
}

// @ts-ignore: decorator
@inline
function spreadAt(states: usize, group: u32): Spread {
  return changetype<Spread>(states + group * offsetof<Spread>());
}

export function addDeviations(groups: usize, data: usize, valid: usize, rowCount: u32, states: usize): void {
  for (let row: u32 = 0; row < rowCount; row++, data += 8) {
    const group = groupOf(groups, row);
    if (group != NO_GROUP && isValidRow(valid, row)) spreadAt(states, group).add(load<f64>(data));
  }
}

export function mergeDeviations(from: usize, groupCount: u32, states: usize): void {
  for (let group: u32 = 0; group < groupCount; group++) {
    if (spreadAt(from, group).count != 0) spreadAt(states, group).merge(spreadAt(from, group));
  }
}

/** Writes a slot and a validity byte for each listed group. */
export function finishDeviations(states: usize, groups: usize, count: u32, out: usize, valid: usize): void {
  for (let row: u32 = 0; row < count; row++) {
    const state = spreadAt(states, groupOf(groups, row));
    // Finite values that lie too far apart for a double have an infinite spread.
    store<f64>(out + (row << 3), isFinite(state.squares) || isNaN(state.origin) ? state.squares : Infinity);
    store<u8>(valid + row, state.count != 0);
  }
}

// A group of pairs has a `Spread` for each side, and then the sum of the products of their deviations.
const PRODUCTS: u32 = 2 * offsetof<Spread>();
const PAIR_STATE_BYTES: u32 = PRODUCTS + 8;

/** Each row is binary, of two doubles. */
export function addPairDeviations(groups: usize, data: usize, valid: usize, rowCount: u32, states: usize): void {
  for (let row: u32 = 0; row < rowCount; row++, data += 8) {
    const group = groupOf(groups, row);
    if (group == NO_GROUP || !isValidRow(valid, row)) continue;
    const state = states + group * PAIR_STATE_BYTES;
    const pair = load<u32>(data);
    const second = spreadAt(state, 1);
    const step = spreadAt(state, 0).add(load<f64>(pair));
    second.add(load<f64>(pair, 8));
    store<f64>(state + PRODUCTS, load<f64>(state + PRODUCTS) + step * (load<f64>(pair, 8) - second.origin - second.mean));
  }
}

export function mergePairDeviations(from: usize, groupCount: u32, states: usize): void {
  for (let group: u32 = 0; group < groupCount; group++, from += PAIR_STATE_BYTES, states += PAIR_STATE_BYTES) {
    const ours = spreadAt(states, 0).count;
    const theirs = spreadAt(from, 0).count;
    if (theirs == 0) continue;
    const gaps = spreadAt(states, 0).merge(spreadAt(from, 0)) * spreadAt(states, 1).merge(spreadAt(from, 1));
    const products = load<f64>(states + PRODUCTS) + load<f64>(from + PRODUCTS);
    store<f64>(states + PRODUCTS, products + (gaps * ours * theirs) / (ours + theirs));
  }
}

/** As `finishDeviations`, with the sum of products, or that as a correlation, which is NULL if a side does not vary. */
export function finishPairDeviations(states: usize, groups: usize, count: u32, correlates: bool, out: usize, valid: usize): void {
  for (let row: u32 = 0; row < count; row++) {
    const state = states + groupOf(groups, row) * PAIR_STATE_BYTES;
    const first = spreadAt(state, 0);
    const scale = correlates ? sqrt(first.squares) * sqrt(spreadAt(state, 1).squares) : 1;
    const result = load<f64>(state + PRODUCTS) / scale;
    const isValid = first.count != 0 && scale != 0;
    store<f64>(out + (row << 3), !isValid ? 0 : correlates ? max<f64>(-1, min<f64>(1, result)) : result);
    store<u8>(valid + row, isValid);
  }
}
