// Lists of rows by id: list `id` is `rows[offsets[id]]` up to `rows[offsets[id + 1]]`. All are `u32`.
// A *span* is a start and an end in `rows`.

/**
 * Lists the rows, counted from 1, under their ids; those with id 0 are left out. They come in `order`, if it is given.
 * `offsets` has room for `idCount + 2`. Returns the length of the longest list.
 */
export function listRowsById(ids: usize, order: usize, rowCount: u32, idCount: u32, offsets: usize, rows: usize): u32 {
  memory.fill(offsets, 0, (idCount + 2) << 2);
  for (let row: u32 = 0; row < rowCount; row++) {
    const id = load<u32>(ids + (row << 2));
    if (id) store<u32>(offsets + (id << 2), load<u32>(offsets + (id << 2), 8) + 1, 8);
  }
  let longest: u32 = 0;
  for (let at = offsets + 8; at < offsets + ((idCount + 2) << 2); at += 4) {
    longest = max(longest, load<u32>(at));
    store<u32>(at, load<u32>(at) + load<u32>(at - 4));
  }
  // Each list's start lies one place too far on, and filling the list moves it to the next one's start.
  for (let i: u32 = 0; i < rowCount; i++) {
    const row = order ? load<u32>(order + (i << 2)) : i;
    const id = load<u32>(ids + (row << 2));
    if (!id) continue;
    const place = load<u32>(offsets + (id << 2), 4);
    store<u32>(rows + (place << 2), row + 1);
    store<u32>(offsets + (id << 2), place + 1, 4);
  }
  return longest;
}

/** Writes the span of each id's list. */
export function spansOfIds(ids: usize, count: u32, offsets: usize, spans: usize): void {
  for (let row: u32 = 0; row < count; row++) store<u64>(spans + (row << 3), load<u64>(offsets + (load<u32>(ids + (row << 2)) << 2)));
}

/**
 * Pairs each row with every item of its span, until `capacity` pairs are written, and returns their number.
 * `cursor` is two `u32` that start as zeros and say where to go on. The spans lie `stride` bytes apart, so offsets can
 * serve as them. Without `rows` an item is its place.
 */
export function expandLists(spans: usize, stride: u32, rowCount: u32, rows: usize, cursor: usize, capacity: u32, sources: usize, items: usize): u32 {
  let row = load<u32>(cursor);
  let done = load<u32>(cursor, 4);
  let count: u32 = 0;
  for (; row < rowCount; row++, done = 0) {
    const list = spans + row * stride;
    const start = load<u32>(list);
    const length = load<u32>(list, 4) - start;
    const taken = min(length - done, capacity - count);
    const source = i32x4.splat(row);
    // Four at a time. The next list, or the slack, takes what is too much.
    for (let i: u32 = 0; i < taken; i += 4) {
      const place = start + done + i;
      v128.store(sources + ((count + i) << 2), source);
      v128.store(items + ((count + i) << 2), rows ? v128.load(rows + (place << 2)) : i32x4.add(i32x4.splat(place), i32x4(0, 1, 2, 3)));
    }
    done += taken;
    count += taken;
    if (done < length) break;
  }
  store<u32>(cursor, row);
  store<u32>(cursor, done, 4);
  return count;
}

/** The row after the last that, from `first` on, makes at most `capacity` pairs. It takes at least one. */
export function endWithinPairs(spans: usize, first: u32, rowCount: u32, capacity: u32): u32 {
  let pairs: u64 = 0;
  for (let row = first; row < rowCount; row++) {
    pairs += load<u32>(spans + (row << 3), 4) - load<u32>(spans + (row << 3));
    if (pairs > capacity) return max(row, first + 1);
  }
  return rowCount;
}
