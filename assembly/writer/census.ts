// Counts the paths in a sample of Variants, and the kinds of value at each. Its size is bounded, so it may miss rare paths.
import { CENSUS_PATH_WORDS, CensusLimit, CensusWord } from "../../src/formats/parquet-writer/abi";
import { arenaAllocateZeroed } from "../core/arena";
import { Buffer } from "../core/buffer";
import { hashWord } from "../core/bytes";
import { hashOf, KeyTable } from "../variant/keys";
import {
  dataStart,
  decimalScale,
  entryCount,
  entryValue,
  fieldId,
  idsStart,
  isDecimalType,
  isIntType,
  keyLength,
  keyStart,
  loadUnsigned,
  offsetWidth,
  Primitive,
  typeOf,
  variantSlot,
} from "../variant/layout";
import { shreddedKind } from "./kinds";

const TABLE_BITS: u32 = 15;
/** At most half of the table. */
const MAX_PATHS: u32 = CensusLimit.Paths;
const MAX_CHILDREN: u32 = CensusLimit.Children;
const MAX_PATH_DEPTH: u32 = CensusLimit.Depth;
const PATH_BYTES: u32 = <u32>CENSUS_PATH_WORDS << 2;
const NO_SCALE: u32 = u32.MAX_VALUE;

@unmanaged
class Census {
  keys: KeyTable;
  /** `CensusWord` describes them. The first is the whole value. */
  paths: Buffer;
  /** A `u32` for each path. */
  childCounts: usize;
  /** Open addressing from a parent and a key to the index of a path. */
  table: usize;
  rowsSeen: u64;

  @inline get pathCount(): u32 {
    return <u32>this.paths.length / PATH_BYTES;
  }

  @inline word(path: u32, word: i32): usize {
    return this.paths.start + path * PATH_BYTES + (<usize>word << 2);
  }

  addPath(parent: u32, text: usize, length: u32): u32 {
    const path = this.pathCount;
    memory.fill(this.paths.extend(PATH_BYTES), 0, PATH_BYTES);
    store<u32>(this.word(path, CensusWord.Parent), parent);
    store<usize>(this.word(path, CensusWord.KeyText), text);
    store<u32>(this.word(path, CensusWord.KeyLength), length);
    store<u32>(this.word(path, CensusWord.Scale), NO_SCALE);
    return path;
  }

  count(path: u32, value: usize, metadata: usize, depth: u32): void {
    const scale = this.word(path, CensusWord.Scale);
    if (isDecimalType(typeOf(value)) && load<u32>(scale) == NO_SCALE) store<u32>(scale, decimalScale(value));
    let kind = shreddedKind(value, load<u32>(scale));
    if (kind == Primitive.Null && isDecimalType(typeOf(value))) kind = Primitive.Decimal16;
    increment(this.word(path, CensusWord.Count));
    increment(this.word(path, CensusWord.Kinds + kind));
    if (kind < Primitive.Object || depth == MAX_PATH_DEPTH) return;
    const count = entryCount(value);
    if (kind == Primitive.Array) return this.countElements(count ? this.childOf(path, 0, 0) : 0, value, metadata, depth + 1);
    for (let i: u32 = 0; i < count; i++) {
      const id = fieldId(value, i);
      const text = keyStart(metadata, id);
      const length = keyLength(metadata, id);
      // Keys that never repeat must not pile up in the table.
      const key = this.hasRoom(path) ? this.keys.internAt(id, text, length) : this.keys.find(text, length, hashOf(text, length));
      const child = key ? this.childOf(path, key.text, length) : 0;
      if (child) this.count(child, entryValue(value, i), metadata, depth + 1);
    }
  }

  /** A run of numbers of one kind, as in a vector, is counted at once. */
  private countElements(path: u32, array: usize, metadata: usize, depth: u32): void {
    const width = offsetWidth(array);
    const data = dataStart(array);
    for (let at = idsStart(array), end = at + entryCount(array) * width; path && at < end; ) {
      const value = data + loadUnsigned(at, width);
      this.count(path, value, metadata, depth);
      const type = typeOf(value);
      let more: u32 = 0;
      at += width;
      if (type != Primitive.Double && !isIntType(type)) continue;
      for (; at < end; at += width, more++) {
        const next = typeOf(data + loadUnsigned(at, width));
        if (type == Primitive.Double ? next != type : !isIntType(next)) break;
      }
      increment(this.word(path, CensusWord.Count), more);
      increment(this.word(path, CensusWord.Kinds + shreddedKind(value, 0)), more);
    }
  }

  private hasRoom(parent: u32): bool {
    return this.pathCount < MAX_PATHS && load<u32>(this.childCounts + (parent << 2)) < MAX_CHILDREN;
  }

  /** `text` is that of an interned key. Returns 0 if there is no room for the path. */
  private childOf(parent: u32, text: usize, length: u32): u32 {
    let index = <u32>(hashWord((<u64>parent << 32) | text) >> (64 - TABLE_BITS));
    for (let path: u32; (path = load<u32>(this.table + (index << 2))); index = (index + 1) & ((1 << TABLE_BITS) - 1)) {
      if (load<u32>(this.word(path, CensusWord.Parent)) == parent && load<usize>(this.word(path, CensusWord.KeyText)) == text) return path;
    }
    if (!this.hasRoom(parent)) return 0;
    increment(this.childCounts + (parent << 2));
    const added = this.addPath(parent, text, length);
    store<u32>(this.table + (index << 2), added);
    return added;
  }
}

// @ts-ignore: decorator
@inline
function increment(at: usize, by: u32 = 1): void {
  store<u32>(at, load<u32>(at) + by);
}

export function censusCreate(arena: usize): usize {
  const census = changetype<Census>(arenaAllocateZeroed(arena, offsetof<Census>()));
  census.keys = KeyTable.create(arena);
  census.paths = Buffer.create(arena);
  census.childCounts = arenaAllocateZeroed(arena, MAX_PATHS << 2);
  census.table = arenaAllocateZeroed(arena, 4 << TABLE_BITS);
  census.addPath(0, 0, 0);
  return changetype<usize>(census);
}

/** Takes about `share` of the rows. They are picked by a hash of their number, since a stride could follow a period in the data. */
export function censusAddRows(address: usize, slots: usize, count: u32, share: f64): void {
  const census = changetype<Census>(address);
  for (let row: u32 = 0; row < count; row++) {
    const slot = variantSlot(slots, row);
    const isPicked = <f64>(hashWord(census.rowsSeen++) >> 32) < share * 4294967296.0;
    if (isPicked && slot.value) census.count(0, slot.value, slot.metadata, 0);
  }
}

export function censusPaths(census: usize): usize {
  return changetype<Census>(census).paths.start;
}

export function censusPathCount(census: usize): u32 {
  return changetype<Census>(census).pathCount;
}
