// Aggregates that need all of a group's values. Once those are sorted by group, a *run* is `u32 start, u32 end` in them.
import { Fault, Layout } from "../../src/core/abi";
import { arenaAllocatePacked } from "../core/arena";
import { copyBytes, hashWord } from "../core/bytes";
import { fail } from "../core/fault";
import { VariantBuilder } from "../variant/builder";
import { variantSlot } from "../variant/layout";
import { isValidRow, setBytesSlot } from "../variant/rows";
import { orderedWord, storeOrderedWord } from "../vector/slot";
import { compareRows, SortKey } from "./sort-keys";
import { addTo, groupOf, NO_GROUP } from "./totals";

/** Lists the valid rows that have a group, and their groups as `i64`. Returns how many. */
export function listGroupedRows(groups: usize, valid: usize, rowCount: u32, rows: usize, rowGroups: usize): u32 {
  let count: u32 = 0;
  for (let row: u32 = 0; row < rowCount; row++) {
    const group = groupOf(groups, row);
    store<u32>(rows + (count << 2), row);
    store<u64>(rowGroups + (count << 3), group);
    count += <u32>(group != NO_GROUP && isValidRow(valid, row));
  }
  return count;
}

/** Drops each listed row that equals the one before it by `keys`. Returns how many are left. */
export function dropRepeatedRows(keys: usize, rows: usize, count: u32): u32 {
  let kept = min<u32>(count, 1);
  for (let i: u32 = 1; i < count; i++) {
    const row = load<u32>(rows + (i << 2));
    if (compareRows(changetype<SortKey>(keys), load<u32>(rows + ((kept - 1) << 2)), row)) store<u32>(rows + (kept++ << 2), row);
  }
  return kept;
}

/** Adds to each group's run, which starts empty, the length that these rows give it. */
export function measureRuns(rowGroups: usize, count: u32, runs: usize): void {
  for (let i: u32 = 0; i < count; i++) addTo<u32>(runs + (load<u32>(rowGroups + (i << 3)) << 3) + 4, 1);
}

/** Lays measured runs one after another. Each is left `filled`, or else empty for `placeInGroups` to fill. */
export function layOutRuns(runs: usize, groupCount: u32, filled: bool): void {
  for (let start: u32 = 0, end = runs + (groupCount << 3); runs < end; runs += 8) {
    const length = load<u32>(runs, 4);
    if (!length) continue;
    store<u32>(runs, start);
    store<u32>(runs, filled ? start + length : start, 4);
    start += length;
  }
}

/** Writes for each row the next `u32` place in its group's run. */
export function placeInGroups(rowGroups: usize, count: u32, runs: usize, places: usize): void {
  for (let i: u32 = 0; i < count; i++) {
    const end = runs + (load<u32>(rowGroups + (i << 3)) << 3) + 4;
    store<u32>(places + (i << 2), load<u32>(end));
    addTo<u32>(end, 1);
  }
}

/** Moves the words below `limit` to the front, and returns the address after them. It has no branch to mispredict. */
function partitionWords(start: usize, end: usize, limit: u64): usize {
  for (let at = start; at < end; at += 8) {
    const word = load<u64>(at);
    store<u64>(at, load<u64>(start));
    store<u64>(start, word);
    start += <usize>(word < limit) << 3;
  }
  return start;
}

/** Puts at `wanted` the word that a sort would, with none less after it. */
function selectWord(start: usize, end: usize, wanted: usize): void {
  for (let round: u64 = 1; end - start > 8; round++) {
    const pivot = load<u64>(start + ((<usize>(hashWord(round) >> 32) % ((end - start) >> 3)) << 3));
    const middle = partitionWords(start, end, pivot);
    if (wanted < middle) end = middle;
    else if (middle > start) start = middle;
    else if (pivot == u64.MAX_VALUE) return;
    else start = partitionWords(start, end, pivot + 1);
    if (wanted < start) return;
  }
}

/** Puts the two doubles of a run that a sort would have at `wanted` and after it there. The others are spoilt. */
function selectDoubles(start: usize, end: usize, wanted: usize): void {
  for (let at = start; at < end; at += 8) store<u64>(at, orderedWord(Layout.Float64, at));
  selectWord(start, end, wanted);
  let next = u64.MAX_VALUE;
  for (let at = wanted + 8; at < end; at += 8) next = min(next, load<u64>(at));
  storeOrderedWord(Layout.Float64, load<u64>(wanted), wanted);
  if (wanted + 8 < end) storeOrderedWord(Layout.Float64, next, wanted + 8);
}

/** A run's values may be in any order, and are used up. */
export function interpolateRuns(runs: usize, runCount: u32, doubles: usize, fraction: f64, out: usize, valid: usize): void {
  for (let i: u32 = 0; i < runCount; i++, runs += 8) {
    const length = load<u32>(runs, 4) - load<u32>(runs);
    let result: f64 = 0;
    if (length) {
      const place = <f64>(length - 1) * fraction;
      const weight = place - floor(place);
      const at = doubles + ((load<u32>(runs) + <u32>place) << 3);
      selectDoubles(doubles + (load<u32>(runs) << 3), doubles + (load<u32>(runs, 4) << 3), at);
      result = load<f64>(at);
      if (weight != 0) {
        const next = load<f64>(at, 8);
        const gap = next - result;
        result = isFinite(gap) ? result + gap * weight : result * (1 - weight) + next * weight;
      }
    }
    store<f64>(out + (i << 3), result);
    store<u8>(valid + i, length != 0);
  }
}

/** Writes the `u32` place of each run's percentile, or `none` for an empty run. */
export function placeInRuns(runs: usize, runCount: u32, fraction: f64, none: u32, out: usize): void {
  for (let i: u32 = 0; i < runCount; i++, runs += 8) {
    const length = load<u32>(runs, 4) - load<u32>(runs);
    store<u32>(out + (i << 2), length ? load<u32>(runs) + <u32>ceil(<f64>(length - 1) * fraction) : none);
  }
}

export function arraysOfRuns(runs: usize, runCount: u32, variants: usize, builderAddress: usize): void {
  const builder = changetype<VariantBuilder>(builderAddress);
  for (let i: u32 = 0; i < runCount; i++, runs += 8) {
    const end = load<u32>(runs, 4);
    if (!end) {
      builder.nullRow();
      continue;
    }
    builder.beginArray();
    for (let row = load<u32>(runs); row < end; row++) {
      const slot = variantSlot(variants, row);
      if (!slot.value) builder.addNull();
      else builder.copyChecked(slot.value, slot.value + slot.valueLength, slot.metadata, slot.metadata + slot.metadataLength);
    }
    builder.endArray();
    builder.endRow();
  }
}

export function joinRuns(arena: usize, runs: usize, runCount: u32, texts: usize, separator: usize, separatorBytes: u32, out: usize, valid: usize): void {
  for (let i: u32 = 0; i < runCount; i++, runs += 8, out += 8) {
    const start = load<u32>(runs);
    const end = load<u32>(runs, 4);
    store<u8>(valid + i, end != 0);
    store<u64>(out, 0);
    if (!end) continue;
    let bytes = <u64>(end - start - 1) * separatorBytes;
    for (let row = start; row < end; row++) bytes += load<u32>(texts + (row << 3), 4);
    if (bytes >> 31) fail(Fault.Overflow, "A result of group_concat takes more than 2 GB");
    let to = arenaAllocatePacked(arena, <usize>bytes);
    setBytesSlot(out, to, <u32>bytes);
    for (let row = start; row < end; row++) {
      if (row > start) {
        copyBytes(to, separator, separatorBytes);
        to += separatorBytes;
      }
      const length = load<u32>(texts + (row << 3), 4);
      copyBytes(to, load<u32>(texts + (row << 3)), length);
      to += length;
    }
  }
}
