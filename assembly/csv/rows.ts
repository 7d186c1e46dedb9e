// Records to columns of text.
import { CensusWord, CsvFlag, CsvProblem, Spelling } from "../../src/formats/csv/abi";
import { Buffer } from "../core/buffer";
import { isUtf8, utf8SequenceLength } from "../core/utf8";
import { countCell } from "./census";
import { POINT } from "./numbers";
import { CsvReader, findEither, SPACE } from "./records";

export function csvIsUtf8(text: usize, length: u32): bool {
  return isUtf8(text, length);
}

function checkUtf8(reader: CsvReader, at: usize, end: usize): void {
  while (at < end) {
    const length = load<i8>(at) < 0 ? utf8SequenceLength(at, end) : 1;
    if (!length) return reader.note(CsvProblem.BadUtf8, at);
    at += length;
  }
}

/** Cells past the last column may only be empty, as they are after a delimiter that ends the line. */
function fitToWidth(reader: CsvReader, width: u32, at: usize): void {
  const count = reader.cellCount;
  for (let cell = width; cell < count; cell++) if (load<u32>(reader.cells + (cell << 3), 4)) reader.note(CsvProblem.CellCount, at);
  if (count > width) return;
  if (!reader.isBlank && !(reader.flags & CsvFlag.PadsRows)) return reader.note(CsvProblem.CellCount, at);
  reader.room.length = count << 3;
  for (let cell = count; cell < width; cell++) reader.room.push<u64>(0);
  reader.cells = reader.room.start;
}

/**
 * Adds a row for each record from `at` on, and returns `end` or the start of the first record that has a problem.
 *
 * `outputs` holds pairs of a cell's index and the address of its column's slots. `starts`, unless it is 0, gets each
 * row's address as an int64. Both need room for every row. `census`, unless it is 0, has one entry for each column.
 */
export function csvSplit(
  address: usize,
  at: usize,
  end: usize,
  width: u32,
  isKnownUtf8: bool,
  outputs: usize,
  outputCount: u32,
  starts: usize,
  census: usize,
): usize {
  const reader = changetype<CsvReader>(address);
  const outputsEnd = outputs + (outputCount << 3);
  for (; at < end; at = reader.next) {
    reader.next = reader.headerLength ? reader.afterHeader(at, end) : 0;
    if (reader.next) {
      reader.repeatedHeaderCount++;
      if (!(reader.flags & CsvFlag.KeepsRepeatedHeaders)) continue;
    }
    reader.read(at, end);
    if (!reader.cellCount) continue;
    if (!isKnownUtf8) checkUtf8(reader, at, reader.next);
    if (reader.isBlank && !reader.problem && !(reader.flags & CsvFlag.KeepsBlankRows)) {
      const isFull = reader.cellCount == width;
      reader.blankCount += <u32>isFull;
      if (!isFull || !(reader.flags & CsvFlag.KeepsEmptyCells)) continue;
    }
    if (reader.cellCount != width) fitToWidth(reader, width, at);
    if (reader.problem) break;
    const cells = reader.cells;
    const row = <usize>reader.rowCount << 3;
    reader.rowCount++;
    reader.lastRow = at;
    if (starts) store<u64>(starts + row, at);
    for (let output = outputs; output < outputsEnd; output += 8) store<u64>(load<usize>(output, 4) + row, load<u64>(cells + (load<u32>(output) << 3)));
    if (!census) continue;
    for (let cell = cells, entry = census; cell < cells + (width << 3); cell += 8, entry += CensusWord.Count << 2) {
      if (load<u32>(entry) != Spelling.Any) countCell(entry, load<usize>(cell), load<u32>(cell, 4));
    }
  }
  return at;
}

/** Writes whether each slot has text, and returns how many have none. With `dropsBlanks`, one of only spaces has none. */
export function csvValidity(slots: usize, count: u32, dropsBlanks: bool, valid: usize): u32 {
  let nulls: u32 = 0;
  for (let row: u32 = 0; row < count; row++, slots += 8) {
    let at = load<usize>(slots);
    if (dropsBlanks) {
      const end = at + load<u32>(slots, 4);
      while (at < end && load<u8>(at) == SPACE) at++;
      if (at == end) at = 0;
    }
    store<u8>(valid + row, <u8>(at != 0));
    nulls += <u32>(at == 0);
  }
  return nulls;
}

/** Ends each cell such as `12.0` before its point, for CAST takes no fraction for an integer. `12.000` may be thousands. */
export function csvDropZeroFractions(slots: usize, count: u32): void {
  for (; count; count--, slots += 8) {
    const start = load<usize>(slots);
    let end = start + load<u32>(slots, 4);
    while (end > start && load<u8>(end - 1) == SPACE) end--;
    const last = end;
    while (end > start && load<u8>(end - 1) == 0x30) end--;
    if (last - end != 3 && end > start + 1 && load<u8>(end - 1) == POINT) store<u32>(slots, end - 1 - start, 4);
  }
}

/** Cuts each cell at `delimiter`. Returns the parts' slots; `ranges` gets each row's first part and number of parts. */
export function csvSplitValues(arena: usize, slots: usize, count: u32, delimiter: i32, ranges: usize): usize {
  const parts = Buffer.create(arena);
  for (; count; count--, slots += 8, ranges += 8) {
    const first = <u32>(parts.length >> 3);
    let at = load<usize>(slots);
    for (const end = at + load<u32>(slots, 4); at <= end && load<u32>(slots, 4); ) {
      const stop = findEither(at, end, delimiter, delimiter);
      parts.push<u64>(<u64>at | (<u64>(stop - at) << 32));
      at = stop + 1;
    }
    store<u32>(ranges, first);
    store<u32>(ranges, <u32>(parts.length >> 3) - first, 4);
  }
  return parts.start;
}

/** The first row from `row` on that has text but no value, or `count`. */
export function csvFindMisfit(hasText: usize, hasValue: usize, row: u32, count: u32): u32 {
  while (row < count && (load<u8>(hasValue + row) || (hasText && !load<u8>(hasText + row)))) row++;
  return row;
}
