// min and max. `groups`, `valid` and `present` are as in totals.ts.
import { Layout } from "../../src/core/abi";
import { pairMarks } from "../vector/mask";
import { compareSlots, isTextBehind, orderedPair, orderedWord, ownSlot, slotBytesOf, storeOrderedWord } from "../vector/slot";
import { groupOf } from "./totals";

// @ts-ignore: decorator
@inline
function raiseWords(layout: Layout, groups: usize, data: usize, valid: usize, rowCount: u32, flip: u64, words: usize): bool {
  let best: u64 = 0;
  let identityCount: u32 = 0;
  for (let row: u32 = 0; row < rowCount; row++, data += slotBytesOf(layout)) {
    let word = orderedWord(layout, data) ^ flip;
    identityCount += <u32>(word == 0);
    if (valid) word &= -<i64>load<u8>(valid + row);
    if (groups) {
      const at = words + (load<u32>(groups + (row << 2)) << 3);
      store<u64>(at, max(load<u64>(at), word));
    } else {
      best = max(best, word);
    }
  }
  store<u64>(words, max(load<u64>(words), best));
  return identityCount > 0;
}

/** `raiseWords` for doubles, whose words are worked out two at a time. None is zero, since every NaN becomes the same. */
function raiseDoubles(flip: u64, groups: usize, data: usize, rowCount: u32, words: usize): void {
  const flips = i64x2.splat(flip);
  for (const end = data + ((rowCount & ~1) << 3); data < end; data += 16, groups += 8) {
    const pair = v128.xor(orderedPair(v128.load(data)), flips);
    raise(words + (load<u32>(groups) << 3), i64x2.extract_lane(pair, 0));
    raise(words + (load<u32>(groups, 4) << 3), i64x2.extract_lane(pair, 1));
  }
  if (rowCount & 1) raise(words + (load<u32>(groups) << 3), orderedWord(Layout.Float64, data) ^ flip);
}

/** It seldom stores, so that a run of one group does not wait on its own stores. */
// @ts-ignore: decorator
@inline
function raise(state: usize, word: u64): void {
  if (word > load<u64>(state)) store<u64>(state, word);
}

const BLOCK_ROWS: u32 = 64;

/** Whether no valid slot of a block of numbers lies beyond the one at `best`. A NaN counts as beyond. */
function isWithin(layout: Layout, isMax: bool, data: usize, valid: usize, best: usize): bool {
  const bound = v128.load64_splat(best);
  let within = i64x2.splat(-1);
  for (let row: u32 = 0; row < BLOCK_ROWS; row += 2, data += 16) {
    const greater = isMax ? bound : v128.load(data), lesser = isMax ? v128.load(data) : bound;
    const beyond = layout == Layout.Int64 ? i64x2.gt_s(lesser, greater) : v128.not(f64x2.le(lesser, greater));
    within = v128.andnot(within, v128.and(beyond, pairMarks(valid, row)));
  }
  return i64x2.all_true(within);
}

/**
 * For Bool, Int64 and Float64. A state is the greatest ordered word, inverted for min, so zero is its identity and any
 * other state shows that the group has a value. Returns true if a value's word was zero too: only then is `present` needed.
 */
export function keepExtremeWords(layout: Layout, isMax: bool, groups: usize, data: usize, valid: usize, rowCount: u32, words: usize): bool {
  const flip: u64 = isMax ? 0 : u64.MAX_VALUE;
  if (!groups && layout != Layout.Bool && rowCount > BLOCK_ROWS) {
    // Most blocks hold nothing better than what is known. The room of group -1 serves as the slot of that.
    let metIdentity = false;
    for (let row: u32 = 0; row < rowCount; row += BLOCK_ROWS, data += BLOCK_ROWS << 3) {
      const count = min(BLOCK_ROWS, rowCount - row);
      storeOrderedWord(layout, load<u64>(words) ^ flip, words - 8);
      if (count == BLOCK_ROWS && load<u64>(words) && isWithin(layout, isMax, data, valid ? valid + row : 0, words - 8)) continue;
      if (keepExtremeWords(layout, isMax, 0, data, valid ? valid + row : 0, count, words)) metIdentity = true;
    }
    return metIdentity;
  }
  if (layout == Layout.Float64 && groups && !valid) {
    raiseDoubles(flip, groups, data, rowCount, words);
    return false;
  }
  if (layout == Layout.Int64 && groups && !valid) return raiseWords(Layout.Int64, groups, data, 0, rowCount, flip, words);
  if (layout == Layout.Int64) return raiseWords(Layout.Int64, groups, data, valid, rowCount, flip, words);
  return raiseWords(layout, groups, data, valid, rowCount, flip, words);
}

export function mergeExtremeWords(from: usize, groupCount: u32, words: usize): void {
  for (let at: usize = 0; at < groupCount << 3; at += 8) store<u64>(words + at, max(load<u64>(words + at), load<u64>(from + at)));
}

/** Turns states back into slots, and completes `present`. */
export function finishExtremeWords(layout: Layout, isMax: bool, words: usize, present: usize, groupCount: u32, out: usize): void {
  const flip: u64 = isMax ? 0 : u64.MAX_VALUE;
  if (layout == Layout.Int64) finishAs(Layout.Int64, flip, words, present, groupCount, out);
  else finishAs(layout, flip, words, present, groupCount, out);
}

// @ts-ignore: decorator
@inline
function finishAs(layout: Layout, flip: u64, words: usize, present: usize, groupCount: u32, out: usize): void {
  const ofZero: u64 = layout == Layout.Bool ? 0 : <u64>1 << 63;
  for (let group: u32 = 0; group < groupCount; group++, out += slotBytesOf(layout)) {
    const word = load<u64>(words + (group << 3));
    const isPresent = word != 0 || load<u8>(present + group) != 0;
    store<u8>(present + group, isPresent);
    storeOrderedWord(layout, isPresent ? word ^ flip : ofZero, out);
  }
}

const BORROWED: u8 = 2;

/**
 * For Int128, Bytes and Variant, where a state is a slot. It points into the batch until the batch ends, and only then is
 * what it points at copied into `arena`. `changed` is room for a `u32` a row.
 */
export function keepExtremeSlots(
  arena: usize, layout: Layout, isMax: bool, groups: usize, data: usize, valid: usize, rowCount: u32, changed: usize, slots: usize, present: usize,
): void {
  const slotBytes = slotBytesOf(layout);
  let changedEnd = changed;
  // Events mostly ascend, so the greatest is looked for from the end.
  const step: i32 = isMax ? -1 : 1;
  if (isMax) data += (rowCount - 1) * slotBytes;
  for (let row: u32 = isMax ? rowCount - 1 : 0; row < rowCount; row += step, data += step * slotBytes) {
    if (valid && !load<u8>(valid + row)) continue;
    const group = groupOf(groups, row);
    const best = slots + group * slotBytes;
    const state = load<u8>(present + group);
    if (state && layout == Layout.Bytes && isTextBehind(isMax, data, best)) continue;
    if (state && compareSlots(layout, data, best) != (isMax ? 1 : -1)) continue;
    if (slotBytes == 16) v128.store(best, v128.load(data));
    else store<u64>(best, load<u64>(data));
    if (state == BORROWED) continue;
    store<u8>(present + group, BORROWED);
    store<u32>(changedEnd, group);
    changedEnd += 4;
  }
  for (; changed < changedEnd; changed += 4) {
    const best = slots + load<u32>(changed) * slotBytes;
    ownSlot(arena, layout, best, best);
    store<u8>(present + load<u32>(changed), 1);
  }
}
