// What an operator needs in order to keep rows on disk: their size in memory, their parts, and their way back.
import { Layout } from "../../src/core/abi";
import { hashWord } from "../core/bytes";
import { evictOne } from "../core/cache";
import { blockAt, followGrowth, HEADER_BYTES, HEAP_LOCK, heapUsedBytes } from "../core/heap";
import { lock, unlock } from "../core/lock";
import { arenaAt } from "../core/ownership";
import { hashSlot, slotBytesOf } from "../vector/slot";
import { SortKey } from "./sort-keys";

/** What an arena and its children hold. No other thread may be using them. */
export function arenaBytes(arena: usize): usize {
  followGrowth();
  let bytes: usize = 0;
  for (let block = arenaAt(arena).blocks; block; block = blockAt(block).next) bytes += blockAt(block).size;
  for (let child = arenaAt(arena).children; child; child = blockAt(child).next) bytes += arenaBytes(child + HEADER_BYTES);
  return bytes;
}

/** Evicts from the cache until at most so many bytes are in use. False if that is not enough. */
export function evictDownTo(bytes: usize): bool {
  lock(HEAP_LOCK);
  followGrowth();
  while (heapUsedBytes() > bytes && evictOne()) {}
  const isEnough = heapUsedBytes() <= bytes;
  unlock(HEAP_LOCK);
  return isEnough;
}

// @ts-ignore: decorator
@inline
function mixHashes(layout: Layout, data: usize, valid: usize, rowCount: u32, hashes: usize): void {
  for (let row: u32 = 0; row < rowCount; row++, hashes += 4, data += slotBytesOf(layout)) {
    const hash = !valid || load<u8>(valid + row) ? hashSlot(layout, data) : 1;
    store<u32>(hashes, <u32>(hashWord((<u64>load<u32>(hashes) << 32) | hash) >> 32));
  }
}

/**
 * Writes each row's part, from 1 to `1 << partBits`, by a hash of its keys. `seenBits` has a `u64` for each part, which
 * gathers the bits that were set in a hash, and above them those that were clear.
 */
export function hashToParts(keys: usize, rowCount: u32, seed: u32, partBits: u32, seenBits: usize, out: usize): void {
  memory.fill(out, <u8>seed, rowCount << 2);
  for (let key = changetype<SortKey>(keys); key.data; key = key.next) {
    if (key.layout == Layout.Int64 || key.layout == Layout.Float64) mixHashes(Layout.Int64, key.data, key.valid, rowCount, out);
    else mixHashes(key.layout, key.data, key.valid, rowCount, out);
  }
  for (let row: u32 = 0; row < rowCount; row++) {
    const hash = load<u32>(out + (row << 2));
    const part = hash >> (32 - partBits);
    store<u64>(seenBits + (part << 3), load<u64>(seenBits + (part << 3)) | (<u64>~hash << 32) | hash);
    store<u32>(out + (row << 2), part + 1);
  }
}

/** Writes the address and length of each byte string that `offsets` delimits, `stride` bytes apart. */
export function pointAtBytes(offsets: usize, bytes: usize, count: u32, stride: u32, slots: usize): void {
  for (const end = offsets + (count << 2); offsets < end; offsets += 4, slots += stride) {
    const length = load<u32>(offsets, 4) - load<u32>(offsets);
    store<u32>(slots, length ? bytes + load<u32>(offsets) : 0);
    store<u32>(slots, length, 4);
  }
}
