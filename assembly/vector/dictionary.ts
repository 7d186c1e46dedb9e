// Gives each distinct value a dense id, for any number of threads at once. Id 0 is NULL.
// Look-ups take no lock: they pass over ids that were not published when they began, and within a generation nothing moves.
import { Layout } from "../../src/core/abi";
import { INTERN_SCRATCH_BYTES } from "../../src/core/operations";
import { arenaAllocateZeroed, arenaCreate, arenaReset, blockAllocate, blockMove, bytesFor } from "../core/arena";
import { equalBytes } from "../core/bytes";
import { followGrowth } from "../core/heap";
import { lockOuter, unlockOuter } from "../core/lock";
import { isContainer } from "../variant/layout";
import { variantCompare } from "../variant/order";
import { broadcast } from "./move";
import { isRunWithin } from "./range";
import { hashSlot, ownSlot, ownVariantKey, slotBytesOf } from "./slot";

/** Rows between two visits to the lock: new values are known soon, and their table slots are still in cache. */
const BLOCK_ROWS: u32 = INTERN_SCRATCH_BYTES / 8;
/** Integers below this find their id without hashing. */
const SMALL_LIMIT: u32 = 256;
const FIRST_CAPACITY: u32 = 64;
/** A larger dictionary does not stay in the processor's nearer caches. */
const CACHED_CAPACITY: u32 = 4096;

/** The arrays that growth replaces together. */
@unmanaged
class Generation {
  capacity: u32;
  /** `2 * capacity` entries of `hash << 32 | id`, placed by the hash's high bits. */
  table: usize;
  values: usize;
  valid: usize;
}

@unmanaged
class Dictionary {
  layout: Layout;
  generation: usize;
  arena: usize;
  /** Takes the values of past generations, which vectors may still point at. */
  retired: usize;
  /** Takes their tables, which only a running look-up can. */
  staleTables: usize;
  hasStaleTables: bool;
  small: usize;
  /** The words that threads write lie on a cache line of their own. */
  counters: usize;
}

const LOCK: usize = 64;
const COUNT: usize = 68;
const READERS: usize = 72;
/** Runs ahead of COUNT while the lock is held, so that a block of new values costs one memory fence. */
const UNPUBLISHED_COUNT: usize = 76;
/** A `u64`: the rows whose value was already there. */
const HITS: usize = 80;

function allocateZeroedBlock(arena: usize, bytes: usize): usize {
  const block = blockAllocate(arena, bytes);
  memory.fill(block, 0, bytes);
  return block;
}

function createGeneration(dictionary: Dictionary, capacity: u32): Generation {
  const generation = changetype<Generation>(arenaAllocateZeroed(dictionary.arena, offsetof<Generation>()));
  generation.capacity = capacity;
  // Until all three exist they belong to `retired`, so that running out of memory here leaves nothing behind for long.
  generation.table = allocateZeroedBlock(dictionary.retired, bytesFor(capacity, 16));
  generation.values = blockAllocate(dictionary.retired, bytesFor(capacity, slotBytesOf(dictionary.layout)));
  generation.valid = blockAllocate(dictionary.retired, capacity);
  moveGeneration(generation, dictionary.arena, dictionary.arena);
  memory.fill(generation.valid, 1, capacity);
  store<u8>(generation.valid, 0);
  v128.store(generation.values, i64x2.splat(0));
  return generation;
}

function moveGeneration(generation: Generation, tableOwner: usize, valuesOwner: usize): void {
  blockMove(generation.table, tableOwner);
  blockMove(generation.values, valuesOwner);
  blockMove(generation.valid, valuesOwner);
}

/** `arena` is the dictionary's alone. `retired` may be emptied whenever no vector of its entries is in use. */
export function dictionaryCreate(arena: usize, retired: usize, layout: Layout): usize {
  const dictionary = changetype<Dictionary>(arenaAllocateZeroed(arena, offsetof<Dictionary>()));
  dictionary.layout = layout;
  dictionary.arena = arena;
  dictionary.retired = retired;
  dictionary.staleTables = arenaCreate(arena);
  dictionary.counters = arenaAllocateZeroed(arena, 128);
  if (layout <= Layout.Int64) dictionary.small = arenaAllocateZeroed(arena, SMALL_LIMIT << 2);
  dictionary.generation = changetype<usize>(createGeneration(dictionary, FIRST_CAPACITY));
  store<u32>(dictionary.counters + COUNT, 1);
  store<u32>(dictionary.counters + UNPUBLISHED_COUNT, 1);
  return changetype<usize>(dictionary);
}

// @ts-ignore: decorator
@inline
function currentGeneration(dictionary: Dictionary): Generation {
  const generation = atomic.load<usize>(changetype<usize>(dictionary), offsetof<Dictionary>("generation"));
  followGrowth();
  return changetype<Generation>(generation);
}

/** With NULL. Read it before `dictionaryValues` and `dictionaryValidity`, which then hold at least so many. */
export function dictionarySize(dictionary: usize): u32 {
  return atomic.load<u32>(changetype<Dictionary>(dictionary).counters + COUNT);
}

/** About how many values there are to be met, from how often those so far have repeated (the birthday estimate). */
export function dictionaryOutlook(dictionary: usize): f64 {
  const size = <f64>dictionarySize(dictionary);
  const hits = <f64>atomic.load<u64>(changetype<Dictionary>(dictionary).counters + HITS);
  return size + (size * size) / (2 * hits + 1);
}

/** Frees all but the entries, which is most of it. Nothing may be looked up or added afterwards. */
export function dictionaryKeepEntries(address: usize): void {
  const dictionary = changetype<Dictionary>(address);
  blockMove(currentGeneration(dictionary).table, dictionary.staleTables);
  arenaReset(dictionary.staleTables);
  arenaReset(dictionary.retired);
}

export function dictionaryValues(dictionary: usize): usize {
  return currentGeneration(changetype<Dictionary>(dictionary)).values;
}

export function dictionaryValidity(dictionary: usize): usize {
  return currentGeneration(changetype<Dictionary>(dictionary)).valid;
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

/** `index << 32 | id` of the value's table entry; if it has none, the id is 0 and the index is where it would go. */
// @ts-ignore: decorator
@inline
function probe(layout: Layout, table: usize, capacity: u32, values: usize, size: u32, slot: usize, hash: u32): u64 {
  const mask = (capacity << 1) - 1;
  let index = hash >> clz(capacity);
  let entry = load<u64>(table + (index << 3));
  while (entry && !(<u32>(entry >> 32) == hash && <u32>entry < size && sameValue(layout, values + <u32>entry * slotBytesOf(layout), slot))) {
    index = (index + 1) & mask;
    entry = load<u64>(table + (index << 3));
  }
  return (<u64>index << 32) | <u32>entry;
}

function grow(dictionary: Dictionary, old: Generation): Generation {
  const generation = createGeneration(dictionary, old.capacity << (old.capacity < CACHED_CAPACITY ? 2 : 1));
  memory.copy(generation.values, old.values, old.capacity * slotBytesOf(dictionary.layout));
  const mask = (generation.capacity << 1) - 1;
  const shift = clz(generation.capacity);
  for (let at = old.table, end = at + (old.capacity << 4); at < end; at += 8) {
    const entry = load<u64>(at);
    if (!entry) continue;
    let index = <u32>(entry >> 32) >> shift;
    while (load<u64>(generation.table + (index << 3))) index = (index + 1) & mask;
    store<u64>(generation.table + (index << 3), entry);
  }
  atomic.store<usize>(changetype<usize>(dictionary), changetype<usize>(generation), offsetof<Dictionary>("generation"));
  moveGeneration(old, dictionary.staleTables, dictionary.retired);
  dictionary.hasStaleTables = true;
  return generation;
}

// @ts-ignore: decorator
@inline
function insertAs(layout: Layout, dictionary: Dictionary, data: usize, misses: usize, missCount: u32, hashes: usize, limit: u32, ids: usize): bool {
  const slotBytes = slotBytesOf(layout);
  const counter = dictionary.counters + UNPUBLISHED_COUNT;
  let generation = currentGeneration(dictionary);
  let count = load<u32>(counter);
  for (let i: u32 = 0; i < missCount; i++) {
    const row = load<u32>(misses + (i << 2));
    const slot = data + row * slotBytes;
    const hash = load<u32>(hashes + (row << 2));
    if (count == generation.capacity && count < limit) generation = grow(dictionary, generation);
    const found = probe(layout, generation.table, generation.capacity, generation.values, count, slot, hash);
    let id = <u32>found;
    if (!id) {
      if (count >= limit) return false;
      id = count;
      if (layout == Layout.Int64) store<u64>(generation.values + (id << 3), load<u64>(slot));
      else if (layout == Layout.Variant) ownVariantKey(dictionary.arena, slot, generation.values + (id << 4));
      else ownSlot(dictionary.arena, layout, slot, generation.values + id * slotBytes);
      store<u64>(generation.table + (<usize>(found >> 32) << 3), (<u64>hash << 32) | id);
      store<u32>(counter, ++count);
    }
    store<u32>(ids + (row << 2), id);
  }
  return true;
}

/** Adds the listed rows; false if the dictionary would pass `limit` entries. Expects the lock to be held. */
function insertRows(dictionary: Dictionary, data: usize, misses: usize, missCount: u32, hashes: usize, limit: u32, ids: usize): bool {
  const layout = dictionary.layout;
  const fits =
    layout == Layout.Int64
      ? insertAs(Layout.Int64, dictionary, data, misses, missCount, hashes, limit, ids)
      : insertAs(layout, dictionary, data, misses, missCount, hashes, limit, ids);
  atomic.store<u32>(dictionary.counters + COUNT, load<u32>(dictionary.counters + UNPUBLISHED_COUNT));
  for (let i: u32 = 0; dictionary.small && i < missCount; i++) {
    const row = load<u32>(misses + (i << 2));
    const word = layout == Layout.Bool ? <u64>load<u8>(data + row) : load<u64>(data + (row << 3));
    if (word < <u64>SMALL_LIMIT) atomic.store<u32>(dictionary.small + (<usize>word << 2), load<u32>(ids + (row << 2)));
  }
  if (dictionary.hasStaleTables && atomic.load<u32>(dictionary.counters + READERS) == 0) {
    arenaReset(dictionary.staleTables);
    dictionary.hasStaleTables = false;
  }
  return fits;
}

/** True if every row is a small integer that the dictionary knows. */
function findSmall<Word>(small: usize, data: usize, count: u32, ids: usize): bool {
  for (let row: u32 = 0; row < count; row++) {
    const word = <u64>load<Word>(data + row * sizeof<Word>());
    if (word >= <u64>SMALL_LIMIT) return false;
    const id = load<u32>(small + (<usize>word << 2));
    if (!id) return false;
    store<u32>(ids + (row << 2), id);
  }
  return true;
}

/**
 * Touches what the look-ups will: the table entry, its slot, and the slot's bytes. A look-up waits for each of the three
 * in turn, whereas loops without branches have many such loads under way at once. `scratch` has a `u32` a row.
 */
function prefetch(layout: Layout, generation: Generation, size: u32, hashes: usize, count: u32, scratch: usize): void {
  const shift = clz(generation.capacity);
  const mask = (generation.capacity << 1) - 1;
  const table = generation.table;
  const values = generation.values;
  const slotBytes = slotBytesOf(layout);
  for (let at: usize = 0; at < count << 2; at += 4) {
    const hash = load<u32>(hashes + at);
    const first = table + ((hash >> shift) << 3);
    const entry = select<u64>(load<u64>(first), load<u64>(table + ((((hash >> shift) + 1) & mask) << 3)), load<u32>(first, 4) == hash);
    store<u32>(scratch + at, select<u32>(<u32>entry, 0, (<u32>(<u32>(entry >> 32) == hash) & <u32>(<u32>entry < size)) != 0));
  }
  for (let at: usize = 0; at < count << 2; at += 4) store<u32>(scratch + at, load<u32>(values + load<u32>(scratch + at) * slotBytes));
  if (layout < Layout.Bytes) return;
  for (let at: usize = 0; at < count << 2; at += 4) {
    const bytes = load<u32>(scratch + at);
    store<u32>(scratch + at, load<u8>(bytes) + load<u8>(bytes, 31));
  }
}

/** Writes each row's id, 0 if it has none, and lists the rows that are not NULL and have none. Returns their number. */
// @ts-ignore: decorator
@inline
function findAs(layout: Layout, generation: Generation, size: u32, data: usize, valid: usize, count: u32, hashes: usize, misses: usize, ids: usize): u32 {
  const slotBytes = slotBytesOf(layout);
  const table = generation.table;
  const capacity = generation.capacity;
  const values = generation.values;
  for (let row: u32 = 0; row < count; row++) {
    if (!valid || load<u8>(valid + row)) store<u32>(hashes + (row << 2), hashSlot(layout, data + row * slotBytes));
  }
  if (capacity > CACHED_CAPACITY) prefetch(layout, generation, size, hashes, count, ids);
  let missCount: u32 = 0;
  for (let row: u32 = 0; row < count; row++) {
    let id: u32 = 0;
    if (!valid || load<u8>(valid + row)) {
      id = <u32>probe(layout, table, capacity, values, size, data + row * slotBytes, load<u32>(hashes + (row << 2)));
      store<u32>(misses + (missCount << 2), row);
      missCount += <u32>(id == 0);
    }
    store<u32>(ids + (row << 2), id);
  }
  return missCount;
}

function findRows(dictionary: Dictionary, data: usize, valid: usize, count: u32, hashes: usize, misses: usize, ids: usize): u32 {
  const layout = dictionary.layout;
  if (dictionary.small && !valid) {
    if (layout == Layout.Bool ? findSmall<u8>(dictionary.small, data, count, ids) : findSmall<u64>(dictionary.small, data, count, ids)) return 0;
  }
  atomic.add<u32>(dictionary.counters + READERS, 1);
  const size = dictionarySize(changetype<usize>(dictionary));
  const generation = currentGeneration(dictionary);
  let missCount: u32;
  if (layout == Layout.Bytes) missCount = findAs(Layout.Bytes, generation, size, data, valid, count, hashes, misses, ids);
  else if (layout == Layout.Int64) missCount = findAs(Layout.Int64, generation, size, data, valid, count, hashes, misses, ids);
  else missCount = findAs(layout, generation, size, data, valid, count, hashes, misses, ids);
  atomic.add<u64>(dictionary.counters + HITS, count - missCount);
  atomic.sub<u32>(dictionary.counters + READERS, 1);
  return missCount;
}

/**
 * Writes each row's id as a `u32`, adding the values that are new. `scratch` has INTERN_SCRATCH_BYTES.
 * Gives up and returns false if the dictionary would pass `limit` entries. With a limit of 0, new values get id 0.
 */
export function dictionaryIntern(address: usize, data: usize, valid: usize, count: u32, limit: u32, scratch: usize, ids: usize): bool {
  const dictionary = changetype<Dictionary>(address);
  const misses = scratch + (BLOCK_ROWS << 2);
  for (let first: u32 = 0; first < count; first += BLOCK_ROWS) {
    const block = data + first * slotBytesOf(dictionary.layout);
    const blockIds = ids + (first << 2);
    const length = min(BLOCK_ROWS, count - first);
    // The hour or day of events is the same for long runs.
    const isRun = dictionary.layout == Layout.Int64 && !valid && isRunWithin(block, length, load<i64>(block), 1);
    const missCount = findRows(dictionary, block, valid ? valid + first : 0, isRun ? 1 : length, scratch, misses, blockIds);
    if (missCount && limit) {
      lockOuter(dictionary.counters + LOCK);
      const fits = insertRows(dictionary, block, misses, missCount, scratch, limit, blockIds);
      unlockOuter();
      if (!fits) return false;
    }
    if (isRun) broadcast(4, blockIds, length, blockIds);
  }
  return true;
}
