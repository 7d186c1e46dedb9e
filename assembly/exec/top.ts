// The first rows of an order, without sorting the rest. Heaps here keep their last entry at the root.
import { Layout } from "../../src/core/abi";
import { SortFlag } from "../../src/core/operations";
import { isTextBehind, orderedPair, SIGN_BIT } from "../vector/slot";
import { precedes, SortKey, sortWord, TEXT_BYTES_PER_WORD } from "./sort-keys";

/** A row that sorts earlier never has a greater one. */
// @ts-ignore: decorator
@inline
function leadingWord(key: SortKey, row: u32): u64 {
  if (key.isNull(row)) return key.flags & SortFlag.NullsFirst ? 0 : u64.MAX_VALUE;
  if (key.layout != Layout.Int128) return sortWord(key, row, 0);
  // Sums mostly fit a word, and their high halves would all tie.
  const low = load<i64>(key.slot(row)), high = load<i64>(key.slot(row), 8);
  const word: u64 = high == low >> 63 ? low ^ SIGN_BIT : ~(high >> 63);
  return key.flags & SortFlag.Descending ? ~word : word;
}

/** Whether rows that have this leading word are equal in the key. */
function isWholeKey(key: SortKey, word: u64): bool {
  const isShortText = key.layout == Layout.Bytes && <u32>((key.flags & SortFlag.Descending ? ~word : word) & 0xff) <= TEXT_BYTES_PER_WORD;
  return word != 0 && word != u64.MAX_VALUE && (key.layout <= Layout.Float64 || key.layout == Layout.Int128 || isShortText);
}

/** Sinks `entry` from the place `from`. Entries are words if `key` is null, and otherwise rows in the order of `key`. */
// @ts-ignore: decorator
@inline
function sink(key: SortKey | null, heap: usize, size: u32, from: u32, entry: u64): void {
  let place = from;
  for (let child = (place << 1) + 1; child < size; child = (place << 1) + 1) {
    if (child + 1 < size && isBefore(key, load<u64>(heap + (child << 3)), load<u64>(heap + (child << 3), 8))) child++;
    if (!isBefore(key, entry, load<u64>(heap + (child << 3)))) break;
    store<u64>(heap + (place << 3), load<u64>(heap + (child << 3)));
    place = child;
  }
  store<u64>(heap + (place << 3), entry);
}

// @ts-ignore: decorator
@inline
function isBefore(key: SortKey | null, a: u64, b: u64): bool {
  return key ? precedes(key, <u32>a, <u32>b) : a < b;
}

const BLOCK_ROWS: u32 = 32;

/** For integers and doubles. It may also say so for the slot past an odd end. */
function hasContender(key: SortKey, start: u32, end: u32, bound: u64): bool {
  const flip = i64x2.splat(key.flags & SortFlag.Descending ? -1 : 0);
  const limit = i64x2.splat(bound ^ SIGN_BIT);
  const isDouble = key.layout == Layout.Float64;
  let allAfter = i64x2.splat(-1);
  for (let at = key.data + (start << 3), stop = key.data + (end << 3); at < stop; at += 16) {
    let pair = v128.load(at);
    if (isDouble) pair = v128.xor(orderedPair(pair), i64x2.splat(SIGN_BIT));
    allAfter = v128.and(allAfter, i64x2.gt_s(v128.xor(pair, flip), limit));
  }
  return !i64x2.all_true(allAfter);
}

/**
 * Marks the rows that the first key alone cannot rule out of the first `keep`. `heap` holds the `keep` smallest words met
 * so far, in this batch and earlier ones; it starts as all ones.
 */
export function maskContenders(firstKey: usize, rowCount: u32, keep: u32, heap: usize, out: usize): void {
  const key = changetype<SortKey>(firstKey);
  let bound = load<u64>(heap);
  const firstBound = bound;
  // From both ends inward: ordered input then fills the heap at once, whichever way it runs.
  const blockCount = (rowCount + BLOCK_ROWS - 1) / BLOCK_ROWS;
  memory.fill(out, 0, rowCount);
  for (let i: u32 = 0; i < blockCount; i++) {
    const start = (i & 1 ? blockCount - 1 - (i >> 1) : i >> 1) * BLOCK_ROWS;
    const end = min(start + BLOCK_ROWS, rowCount);
    if ((key.layout == Layout.Int64 || key.layout == Layout.Float64) && !key.valid && !hasContender(key, start, end, bound)) continue;
    for (let row = start; row < end; row++) {
      const word = leadingWord(key, row);
      store<u8>(out + row, word <= bound);
      if (word >= bound) continue;
      sink(null, heap, keep, 0, word);
      bound = load<u64>(heap);
    }
  }
  for (let row: u32 = 0; row < rowCount && bound != firstBound; row++) {
    if (!load<u64>(out + row)) row += 7;
    else if (load<u8>(out + row)) store<u8>(out + row, leadingWord(key, row) <= bound);
  }
}

/** Marks the first `keep` rows, of more than that many. `heap` is room for `keep` words, and `out` starts as zeros. */
export function maskTopRows(keys: usize, rowCount: u32, keep: u32, heap: usize, out: usize): void {
  const key = changetype<SortKey>(keys);
  for (let row = keep; row-- > 0; ) sink(key, heap, keep, row, row);
  const second = key.next;
  let bound: u64 = 0, secondBound: u64 = 0, isTelling = false;
  const isText = key.layout == Layout.Bytes, isDescending = (key.flags & SortFlag.Descending) != 0;
  // From the better end, so that ordered input does not pass through the heap row by row.
  const isBackward = precedes(key, rowCount - 1, 0);
  for (let met = keep; met < rowCount; met++) {
    const row = isBackward ? rowCount - 1 - (met - keep) : met;
    if (isText && isTextBehind(isDescending, key.slot(row), key.slot(load<u32>(heap)))) continue;
    // Where many rows tie with the last one kept, a word of the second key rules out most of them.
    if (isTelling && leadingWord(second, row) > secondBound && leadingWord(key, row) == bound) continue;
    if (precedes(key, row, load<u32>(heap))) sink(key, heap, keep, 0, row);
    else if (met > keep) continue;
    bound = leadingWord(key, load<u32>(heap));
    isTelling = second.data != 0 && isWholeKey(key, bound);
    if (isTelling) secondBound = leadingWord(second, load<u32>(heap));
  }
  for (let i: u32 = 0; i < keep; i++) store<u8>(out + load<u32>(heap + (i << 3)), 1);
}
