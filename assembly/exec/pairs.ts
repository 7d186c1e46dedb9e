// Pairs of dense ids: the keys of groups with several columns, and the sets behind DISTINCT aggregates.
import { INTERN_SCRATCH_BYTES } from "../../src/core/operations";
import { eightCodes } from "../vector/codes";
import { dictionaryIntern } from "../vector/dictionary";
import { gather } from "../vector/move";
import { groupOf } from "./totals";

/** Writes `second << 32 | first`. `first` may be 0, for all zeros. */
export function packPairs(first: usize, second: usize, rowCount: u32, out: usize): void {
  for (let row: u32 = 0; row < rowCount; row++) {
    store<u64>(out + (row << 3), (<u64>load<u32>(second + (row << 2)) << 32) | groupOf(first, row));
  }
}

/** Splits the pairs at `indexes`. */
export function unpackPairs(pairs: usize, indexes: usize, count: u32, first: usize, second: usize): void {
  for (let at: usize = 0; at < count << 2; at += 4) {
    const pair = pairs + (load<u32>(indexes + at) << 3);
    store<u32>(first + at, load<u32>(pair));
    store<u32>(second + at, load<u32>(pair, 4));
  }
}

/** Writes `first << secondBits | second` as `u16`, which it must fit. */
export function gridCells(first: usize, firstBytes: u32, second: usize, secondBytes: u32, secondBits: u32, rowCount: u32, cells: usize): void {
  for (let row: u32 = 0; row < rowCount; row += 8) {
    v128.store(cells + (row << 1), v128.or(i16x8.shl(eightCodes(first, firstBytes, row), secondBits), eightCodes(second, secondBytes, row)));
  }
}

/** After a pair that the grid lacks, this many rows go through the dictionary, since new pairs come in crowds. */
const DETOUR_ROWS: u32 = 32;

/**
 * Writes the id in `dictionary` of each cell's pair. `grid` remembers them by cell, with 0 for not known.
 * `scratch` has twice INTERN_SCRATCH_BYTES.
 */
export function internPairs(dictionary: usize, grid: usize, secondBits: u32, cells: usize, rowCount: u32, scratch: usize, ids: usize): void {
  for (let row: u32 = 0; row < rowCount; row += BLOCK_ROWS) {
    internBlock(dictionary, grid, secondBits, cells + (row << 1), min(BLOCK_ROWS, rowCount - row), scratch, ids + (row << 2));
  }
}

/** Small, since a pair that is new in a block is slow for the rest of it. */
const BLOCK_ROWS: u32 = 512;

function internBlock(dictionary: usize, grid: usize, secondBits: u32, cells: usize, rowCount: u32, scratch: usize, ids: usize): void {
  gather(4, grid, cells, 2, rowCount, ids);
  for (let row: u32 = 0; row < rowCount; row++) {
    while (row + 8 < rowCount && i32x4.all_true(i32x4.min_u(v128.load(ids + (row << 2)), v128.load(ids + (row << 2), 16)))) row += 8;
    const rest = cells + (row << 1), restIds = ids + (row << 2);
    store<u32>(restIds, load<u32>(grid + (<u32>load<u16>(rest) << 2)));
    if (load<u32>(restIds)) continue;
    const count = min<u32>(DETOUR_ROWS, rowCount - row);
    for (let i: u32 = 0; i < count; i++) {
      const cell = <u64>load<u16>(rest + (i << 1));
      store<u64>(scratch + (i << 3), ((cell & ((1 << secondBits) - 1)) << 32) | (cell >> secondBits));
    }
    dictionaryIntern(dictionary, scratch, 0, count, u32.MAX_VALUE, scratch + INTERN_SCRATCH_BYTES, 0, restIds);
    for (let i: u32 = 0; i < count; i++) store<u32>(grid + (<u32>load<u16>(rest + (i << 1)) << 2), load<u32>(restIds + (i << 2)));
  }
}

// A bit grid has a row of `1 << rowShift` bytes, at least 8, for each group, with a bit for each value id.

export function setGridBits(grid: usize, rowShift: u32, groups: usize, values: usize, rowCount: u32): void {
  for (let row: u32 = 0; row < rowCount; row++) {
    const value = load<u32>(values + (row << 2));
    const word = grid + (groupOf(groups, row) << rowShift) + ((value >> 5) << 2);
    store<u32>(word, load<u32>(word) | (1 << value));
  }
}

/** Adds one grid to another whose rows are at least as long. */
export function mergeGrids(from: usize, fromShift: u32, groupCount: u32, grid: usize, rowShift: u32): void {
  for (let group: u32 = 0; group < groupCount; group++) {
    let to = grid + (group << rowShift);
    for (const end = from + (1 << fromShift); from < end; from += 8, to += 8) store<u64>(to, load<u64>(to) | load<u64>(from));
  }
}

/** Adds each row's bits, but for that of NULL, to its `u64` count. Returns their total. */
export function countGridBits(grid: usize, rowShift: u32, groupCount: u32, counts: usize): u32 {
  let total: u32 = 0;
  for (let group: u32 = 0; group < groupCount; group++, counts += 8) {
    let count = -(load<u64>(grid) & 1);
    for (const end = grid + (1 << rowShift); grid < end; grid += 8) count += popcnt(load<u64>(grid));
    store<u64>(counts, load<u64>(counts) + count);
    total += <u32>count;
  }
  return total;
}

/** Writes the pair of group and value for each bit but that of NULL. */
export function listGridBits(grid: usize, rowShift: u32, groupCount: u32, out: usize): void {
  for (let group: u32 = 0; group < groupCount; group++) {
    for (let base: u64 = 0; base < <u64>8 << rowShift; base += 64, grid += 8) {
      for (let bits = load<u64>(grid) & ~<u64>(base == 0); bits; bits &= bits - 1, out += 8) {
        store<u64>(out, ((base + ctz(bits)) << 32) | group);
      }
    }
  }
}
