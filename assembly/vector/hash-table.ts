// The table behind a dictionary: `2 * capacity` entries of `hash << 32 | id`, each at or after the place that its hash's
// high bits give. Look-ups first try a window of four entries, so that hardly any branch depends on the data.
import { Layout } from "../../src/core/abi";
import { WORD_MEMO_BITS } from "../../src/core/operations";
import { blockAllocate, bytesFor } from "../core/arena";
import { equalBytes } from "../core/bytes";
import { isContainer } from "../variant/layout";
import { variantCompare } from "../variant/order";
import { fillSequence } from "./move";
import { hashSlot, slotBytesOf } from "./slot";

export function createTable(arena: usize, capacity: u32): usize {
  const table = blockAllocate(arena, bytesFor(capacity + 2, 16));
  memory.fill(table, 0, capacity << 4);
  // A window may pass the end, where it must find neither a gap nor its hash.
  v128.store(table + (capacity << 4), i64x2.splat(1));
  v128.store(table + (capacity << 4), i64x2.splat(1), 16);
  return table;
}

export function moveEntries(from: usize, fromCapacity: u32, table: usize, capacity: u32): void {
  const mask = (capacity << 1) - 1;
  for (const end = from + (fromCapacity << 4); from < end; from += 8) {
    const entry = load<u64>(from);
    if (!entry) continue;
    let index = <u32>(entry >> 32) >> clz(capacity);
    while (load<u64>(table + (index << 3))) index = (index + 1) & mask;
    store<u64>(table + (index << 3), entry);
  }
}

/** Text and Variant slots both start with an address and a length. */
// @ts-ignore: decorator
@inline
function sameBytes(a: usize, b: usize): bool {
  return load<u32>(a, 4) == load<u32>(b, 4) && equalBytes(load<u32>(a), load<u32>(b), load<u32>(a, 4));
}

// @ts-ignore: decorator
@inline
function sameValue(layout: Layout, a: usize, b: usize): bool {
  if (layout == Layout.Bytes) return sameBytes(a, b);
  if (layout == Layout.Variant) {
    const isSameScalar = !isContainer(load<u32>(a)) && sameBytes(a, b);
    return isSameScalar || variantCompare(a, b) == 0;
  }
  if (layout == Layout.Bool) return load<u8>(a) == load<u8>(b);
  return load<u64>(a) == load<u64>(b) && (layout != Layout.Int128 || load<u64>(a, 8) == load<u64>(b, 8));
}

/** The index of the window's first entry that is empty or has this hash; or else of its last. */
// @ts-ignore: decorator
@inline
function likeliestIn(table: usize, index: u32, hash: u32): u32 {
  const first = v128.load(table + (index << 3)), second = v128.load(table + (index << 3), 16);
  const hasHash = i32x4.eq(v128.shuffle<i32>(first, second, 1, 3, 5, 7), i32x4.splat(hash));
  const isEmpty = i32x4.eq(v128.shuffle<i32>(first, second, 0, 2, 4, 6), i32x4.splat(0));
  return index + ctz(i32x4.bitmask(v128.or(hasHash, isEmpty)) | 8);
}

/** `index << 32 | id` of the value's table entry; if it has none, the id is 0 and the index is where it would go. */
// @ts-ignore: decorator
@inline
export function probe(layout: Layout, table: usize, capacity: u32, values: usize, size: u32, slot: usize, hash: u32): u64 {
  let index = hash >> clz(capacity);
  let entry = load<u64>(table + (index << 3));
  while (entry && !(<u32>(entry >> 32) == hash && <u32>entry < size && sameValue(layout, values + <u32>entry * slotBytesOf(layout), slot))) {
    index = (index + 1) & ((capacity << 1) - 1);
    entry = load<u64>(table + (index << 3));
  }
  return (<u64>index << 32) | <u32>entry;
}

/** A larger table does not stay in the processor's nearer caches. */
export const CACHED_CAPACITY: u32 = 4096;

/**
 * Writes each row's hash, and its id or 0, and lists the rows that are not NULL and have none. Returns their number.
 * Ids from `size` on are passed over. Each step has a loop of its own, in which many loads are under way at once.
 */
// @ts-ignore: decorator
@inline
export function findAs(
  layout: Layout, table: usize, capacity: u32, values: usize, size: u32, data: usize, valid: usize, count: u32, hashes: usize, misses: usize, ids: usize,
): u32 {
  const slotBytes = slotBytesOf(layout);
  const shift = clz(capacity);
  for (let row: u32 = 0; row < count; row++) {
    if (layout != Layout.Variant || !valid || load<u8>(valid + row)) store<u32>(hashes + (row << 2), hashSlot(layout, data + row * slotBytes));
  }
  if (capacity > CACHED_CAPACITY) {
    for (let at: usize = 0; at < count << 2; at += 4) store<u32>(ids + at, load<u32>(table + ((load<u32>(hashes + at) >> shift) << 3)));
  }
  if (size == 1 && !valid) {
    memory.fill(ids, 0, count << 2);
    fillSequence(0, count, misses);
    return count;
  }
  for (let at: usize = 0; at < count << 2; at += 4) {
    const hash = load<u32>(hashes + at);
    const id = load<u32>(table + (likeliestIn(table, hash >> shift, hash) << 3));
    store<u32>(ids + at, min(id, size - 1));
  }
  if (capacity > CACHED_CAPACITY && size > 1) {
    for (let at: usize = 0; at < count << 2; at += 4) store<u32>(misses + at, load<u32>(values + load<u32>(ids + at) * slotBytes));
    for (let at: usize = 0; layout >= Layout.Bytes && at < count << 2; at += 4) {
      const bytes = load<u32>(misses + at);
      store<u32>(misses + at, load<u8>(bytes) + load<u8>(bytes, 31));
    }
  }
  let missCount: u32 = 0;
  for (let row: u32 = 0; row < count; row++, data += slotBytes) {
    const isValid: u32 = valid ? load<u8>(valid + row) : 1;
    let id = load<u32>(ids + (row << 2)) & -isValid;
    const isOther =
      layout == Layout.Int64
        ? (<u32>(load<u64>(values + (id << 3)) != load<u64>(data)) & <u32>(id != 0)) != 0
        : id != 0 && !sameValue(layout, values + id * slotBytes, data);
    if (isOther) id = <u32>probe(layout, table, capacity, values, size, data, load<u32>(hashes + (row << 2)));
    store<u32>(ids + (row << 2), id);
    store<u32>(misses + (missCount << 2), row);
    missCount += <u32>(id == 0) & isValid;
  }
  return missCount;
}

/** Words in equal steps seldom share a place. */
// @ts-ignore: decorator
@inline
function placeOf(word: u64): u32 {
  return <u32>((word * 0x9e3779b97f4a7c15) >> (64 - WORD_MEMO_BITS));
}

/**
 * `findAs` for words in a table of up to CACHED_CAPACITY. `memo` has the `u16` id last met at each `placeOf`, which is
 * mostly right. It starts as zeros, and is this thread's.
 */
export function findWords(
  memo: usize, table: usize, capacity: u32, values: usize, size: u32, data: usize, valid: usize, count: u32, hashes: usize, misses: usize, ids: usize,
): u32 {
  // The word 0 would match NULL's entry, so it keeps the first place to itself.
  store<u64>(hashes, 0);
  store<u16>(memo, <u16>probe(Layout.Int64, table, capacity, values, size, hashes, hashSlot(Layout.Int64, hashes)));
  let least = u32.MAX_VALUE;
  for (let row: u32 = 0; row < count; row++) {
    const slot = data + (row << 3);
    const place = memo + (placeOf(load<u64>(slot)) << 1);
    let id = <u32>load<u16>(place);
    if (load<u64>(values + (id << 3)) != load<u64>(slot)) id = recall(memo, place, table, capacity, values, size, slot);
    store<u32>(ids + (row << 2), id);
    least = min(least, id);
  }
  let missCount: u32 = 0;
  for (let row: u32 = 0; (valid || !least) && row < count; row++) {
    const isValid: u32 = valid ? load<u8>(valid + row) : 1;
    const id = load<u32>(ids + (row << 2));
    store<u32>(ids + (row << 2), id & -isValid);
    if (id >= isValid) continue;
    store<u32>(hashes + (row << 2), hashSlot(Layout.Int64, data + (row << 3)));
    store<u32>(misses + (missCount++ << 2), row);
  }
  return missCount;
}

function recall(memo: usize, place: usize, table: usize, capacity: u32, values: usize, size: u32, slot: usize): u32 {
  const id = <u32>probe(Layout.Int64, table, capacity, values, size, slot, hashSlot(Layout.Int64, slot));
  if (id && place != memo) store<u16>(place, <u16>id);
  return id;
}
