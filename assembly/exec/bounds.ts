// Narrows a join's spans (see `matches.ts`) by an inequality between its sides. A list's *envelope* has a `u64` for each
// place, and never falls: the greatest word of the values up to there, or the least of those from there on.
import { SortKey } from "./sort-keys";
import { orderedWord } from "../vector/slot";

/** `values` has one for each row of the table, of a layout that fits a word. */
export function fillEnvelopes(values: usize, isOfGreatest: bool, offsets: usize, idCount: u32, rows: usize, out: usize): void {
  const key = changetype<SortKey>(values);
  // The least is the greatest of the complements.
  const flip: u64 = isOfGreatest ? 0 : u64.MAX_VALUE;
  for (let list = offsets; list < offsets + (idCount << 2); list += 4) {
    const start = load<u32>(list);
    const end = load<u32>(list, 4);
    let greatest: u64 = 0;
    for (let i = start; i < end; i++) {
      const place = isOfGreatest ? i : end - 1 - (i - start);
      const row = load<u32>(rows + (place << 2));
      if (!key.isNull(row)) greatest = max(greatest, orderedWord(key.layout, key.slot(row)) ^ flip);
      store<u64>(out + (place << 3), greatest ^ flip);
    }
  }
}

/** Cuts off each span's first places while all their values are below the row's, or else its last while all are above. */
export function narrowSpans(values: usize, isOfGreatest: bool, envelopes: usize, count: u32, spans: usize): void {
  const key = changetype<SortKey>(values);
  for (let row: u32 = 0; row < count; row++, spans += 8) {
    let low = load<u32>(spans);
    let high = load<u32>(spans, 4);
    if (key.isNull(row)) {
      store<u32>(spans, low, 4);
      continue;
    }
    const word = orderedWord(key.layout, key.slot(row));
    while (low < high) {
      const middle = (low + high) >> 1;
      const edge = load<u64>(envelopes + (middle << 3));
      const isBefore = isOfGreatest ? edge < word : edge <= word;
      low = select<u32>(middle + 1, low, isBefore);
      high = select<u32>(high, middle, isBefore);
    }
    store<u32>(spans + (isOfGreatest ? 0 : 4), low);
  }
}
