// Gives each distinct value a dense id, for any number of threads at once. Id 0 is NULL.
// Look-ups take no lock: they pass over ids that were not published when they began, and within a generation nothing moves.
import { Layout } from "../../src/core/abi";
import { INTERN_SCRATCH_BYTES } from "../../src/core/operations";
import { arenaAllocateZeroed, arenaCreate, arenaReset, blockAllocate, blockMove, bytesFor } from "../core/arena";
import { followGrowth } from "../core/heap";
import { lockOuter, unlockOuter } from "../core/lock";
import { CACHED_CAPACITY, createTable, findAs, findWords, moveEntries, probe } from "./hash-table";
import { broadcast } from "./move";
import { leadingRun } from "./range";
import { ownSlot, ownVariantKey, slotBytesOf } from "./slot";

/** Rows between two visits to the lock: new values are known soon, and their table slots are still in cache. */
const BLOCK_ROWS: u32 = INTERN_SCRATCH_BYTES / 8;
/** Integers below this find their id without hashing. */
const SMALL_LIMIT: u32 = 256;
const MIN_RUN_ROWS: u32 = 32;
const FIRST_CAPACITY: u32 = 64;
/** One growth goes no further than so many doublings, whatever the outlook. */
const MAX_LEAP: u32 = 4;

/** The arrays that growth replaces together. */
@unmanaged
class Generation {
  capacity: u32;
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
  /** The most values that it is likely to be given, or 0 if that is not known. */
  expectedCount: u32;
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

function createGeneration(dictionary: Dictionary, capacity: u32): Generation {
  const generation = changetype<Generation>(arenaAllocateZeroed(dictionary.arena, offsetof<Generation>()));
  generation.capacity = capacity;
  // Until all three exist they belong to `retired`, so that running out of memory here leaves nothing behind for long.
  generation.table = createTable(dictionary.retired, capacity);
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
  // Doubles are told apart by their bits.
  dictionary.layout = layout == Layout.Float64 ? Layout.Int64 : layout;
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

/** Lets it grow in leaps towards so many entries, for as long as its values hardly repeat. */
export function dictionaryExpect(dictionary: usize, count: u32): void {
  changetype<Dictionary>(dictionary).expectedCount = count;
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

function grow(dictionary: Dictionary, old: Generation): Generation {
  const likely = min(dictionaryOutlook(changetype<usize>(dictionary)), <f64>dictionary.expectedCount);
  let doublings: u32 = old.capacity < CACHED_CAPACITY ? 2 : 1;
  while (old.capacity >= CACHED_CAPACITY && doublings < MAX_LEAP && <f64>(<u64>old.capacity << doublings) < likely) doublings++;
  const generation = createGeneration(dictionary, old.capacity << doublings);
  memory.copy(generation.values, old.values, old.capacity * slotBytesOf(dictionary.layout));
  moveEntries(old.table, old.capacity, generation.table, generation.capacity);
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
  let fits: bool;
  if (layout == Layout.Int64) fits = insertAs(Layout.Int64, dictionary, data, misses, missCount, hashes, limit, ids);
  else fits = insertAs(layout, dictionary, data, misses, missCount, hashes, limit, ids);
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

function findRows(dictionary: Dictionary, memo: usize, areNew: bool, data: usize, valid: usize, count: u32, hashes: usize, misses: usize, ids: usize): u32 {
  const layout = dictionary.layout;
  if (dictionary.small && !valid) {
    if (layout == Layout.Bool ? findSmall<u8>(dictionary.small, data, count, ids) : findSmall<u64>(dictionary.small, data, count, ids)) return 0;
  }
  atomic.add<u32>(dictionary.counters + READERS, 1);
  const size = areNew ? 1 : dictionarySize(changetype<usize>(dictionary));
  const generation = currentGeneration(dictionary);
  const table = generation.table, capacity = generation.capacity, values = generation.values;
  let missCount: u32;
  if (layout == Layout.Bytes) missCount = findAs(Layout.Bytes, table, capacity, values, size, data, valid, count, hashes, misses, ids);
  else if (memo && !areNew && capacity <= CACHED_CAPACITY) missCount = findWords(memo, table, capacity, values, size, data, valid, count, hashes, misses, ids);
  else if (layout == Layout.Int64) missCount = findAs(Layout.Int64, table, capacity, values, size, data, valid, count, hashes, misses, ids);
  else missCount = findAs(layout, table, capacity, values, size, data, valid, count, hashes, misses, ids);
  atomic.sub<u32>(dictionary.counters + READERS, 1);
  return missCount;
}

/**
 * Writes each row's id as a `u32`, adding the values that are new. `scratch` has INTERN_SCRATCH_BYTES.
 * `memo` is 0 or, for 64-bit values, that of `findWords`.
 * Gives up and returns false if the dictionary would pass `limit` entries. With a limit of 0, new values get id 0.
 */
export function dictionaryIntern(address: usize, data: usize, valid: usize, count: u32, limit: u32, scratch: usize, memo: usize, ids: usize): bool {
  const dictionary = changetype<Dictionary>(address);
  const misses = scratch + (BLOCK_ROWS << 2);
  // After a block of mostly new values, the next is not looked up before it is inserted.
  let areNew = false;
  for (let first: u32 = 0, length: u32 = 0; first < count; first += length) {
    const block = data + first * slotBytesOf(dictionary.layout);
    const blockIds = ids + (first << 2);
    // The hour or day of events is the same for long runs, each of which is a block.
    length = dictionary.layout == Layout.Int64 && !valid ? leadingRun(block, count - first) : 0;
    const isRun = length >= MIN_RUN_ROWS;
    if (!isRun) length = min(BLOCK_ROWS, count - first);
    const missCount = findRows(dictionary, memo, areNew, block, valid ? valid + first : 0, isRun ? 1 : length, scratch, misses, blockIds);
    let addedCount: u32 = 0;
    if (missCount && limit) {
      lockOuter(dictionary.counters + LOCK);
      const sizeBefore = dictionarySize(address);
      const fits = insertRows(dictionary, block, misses, missCount, scratch, limit, blockIds);
      addedCount = dictionarySize(address) - sizeBefore;
      unlockOuter();
      if (!fits) return false;
    }
    // A new value's repeats in its own block only show that equal values lie together.
    if (limit) atomic.add<u64>(dictionary.counters + HITS, length - (areNew ? addedCount : missCount));
    areNew = addedCount > length - (length >> 2);
    if (isRun) broadcast(4, blockIds, length, blockIds);
  }
  return true;
}
