// Moves slots of 1, 2, 4, 8 or 16 bytes between vectors.
import { arenaAllocate } from "../core/arena";
import { copyBytes } from "../core/bytes";
import { countMask } from "./mask";

function gatherSlots<Slot, Index>(from: usize, indexes: usize, count: u32, out: usize): void {
  const end = indexes + count * sizeof<Index>();
  for (; indexes + 4 * sizeof<Index>() <= end; indexes += 4 * sizeof<Index>(), out += 4 * sizeof<Slot>()) {
    store<Slot>(out, load<Slot>(from + <usize>load<Index>(indexes) * sizeof<Slot>()));
    store<Slot>(out + sizeof<Slot>(), load<Slot>(from + <usize>load<Index>(indexes + sizeof<Index>()) * sizeof<Slot>()));
    store<Slot>(out + 2 * sizeof<Slot>(), load<Slot>(from + <usize>load<Index>(indexes + 2 * sizeof<Index>()) * sizeof<Slot>()));
    store<Slot>(out + 3 * sizeof<Slot>(), load<Slot>(from + <usize>load<Index>(indexes + 3 * sizeof<Index>()) * sizeof<Slot>()));
  }
  for (; indexes < end; indexes += sizeof<Index>(), out += sizeof<Slot>()) {
    store<Slot>(out, load<Slot>(from + <usize>load<Index>(indexes) * sizeof<Slot>()));
  }
}

function gatherBy<Index>(slotBytes: u32, from: usize, indexes: usize, count: u32, out: usize): void {
  if (slotBytes == 1) gatherSlots<u8, Index>(from, indexes, count, out);
  else if (slotBytes == 2) gatherSlots<u16, Index>(from, indexes, count, out);
  else if (slotBytes == 4) gatherSlots<u32, Index>(from, indexes, count, out);
  else if (slotBytes == 8) gatherSlots<u64, Index>(from, indexes, count, out);
  else gatherSlots<v128, Index>(from, indexes, count, out);
}

const RUN_ROWS: u32 = 32;

/** Whether each of RUN_ROWS `u32` is `step` more than the one before. */
// @ts-ignore: decorator
@inline
function isRun(indexes: usize, step: u32): bool {
  const steps = i32x4.splat(step);
  let odd = v128.xor(i32x4.sub(v128.load(indexes, 4), v128.load(indexes)), steps);
  for (let at = indexes + 12; at < indexes + ((RUN_ROWS - 1) << 2); at += 16) odd = v128.or(odd, v128.xor(i32x4.sub(v128.load(at, 4), v128.load(at)), steps));
  return !v128.any_true(odd);
}

/** Joins and mild filters pick long runs: of one row, or of one row after another. */
function gatherWords(from: usize, indexes: usize, count: u32, out: usize): void {
  for (; count >= RUN_ROWS; count -= RUN_ROWS, indexes += RUN_ROWS << 2, out += RUN_ROWS << 3) {
    const first = load<u32>(indexes), span = load<u32>(indexes, (RUN_ROWS - 1) << 2) - first;
    const slot = from + (first << 3);
    if ((span && span != RUN_ROWS - 1) || !isRun(indexes, <u32>(span != 0))) gatherSlots<u64, u32>(from, indexes, RUN_ROWS, out);
    else if (span) copyBytes(out, slot, RUN_ROWS << 3);
    else broadcast(8, slot, RUN_ROWS, out);
  }
  gatherSlots<u64, u32>(from, indexes, count, out);
}

/** `out[i] = from[indexes[i]]`. */
export function gather(slotBytes: u32, from: usize, indexes: usize, indexBytes: u32, count: u32, out: usize): void {
  if (indexBytes == 1) gatherBy<u8>(slotBytes, from, indexes, count, out);
  else if (indexBytes == 2) gatherBy<u16>(slotBytes, from, indexes, count, out);
  else if (slotBytes == 8) gatherWords(from, indexes, count, out);
  else gatherBy<u32>(slotBytes, from, indexes, count, out);
}

/** Marks the rows whose code is `code` or, with `invert`, all the others. */
function markCode(code: u32, invert: bool, codes: usize, codeBytes: u32, count: u32, out: usize): void {
  const ones = i8x16.splat(1);
  const flip = i8x16.splat(<i8>invert);
  const needle = codeBytes == 1 ? i8x16.splat(<i8>code) : i16x8.splat(<i16>code);
  for (let row: u32 = 0; row < count; row += 16, codes += codeBytes << 4) {
    const matches =
      codeBytes == 1
        ? i8x16.eq(v128.load(codes), needle)
        : i8x16.narrow_i16x8_s(i16x8.eq(v128.load(codes), needle), i16x8.eq(v128.load(codes, 16), needle));
    v128.store(out + row, v128.xor(v128.and(matches, ones), flip));
  }
}

/** `gather` for a mask over dictionary entries. Small dictionaries, and masks that single out one entry, need no look-ups. */
export function gatherMask(mask: usize, entryCount: u32, codes: usize, codeBytes: u32, count: u32, out: usize): void {
  if (codeBytes == 1 && entryCount <= 16) {
    const table = v128.load(mask);
    for (let row: u32 = 0; row < count; row += 16) v128.store(out + row, i8x16.swizzle(table, v128.load(codes + row)));
    return;
  }
  if (codeBytes < 4 && entryCount <= <u32>1 << (codeBytes << 3)) {
    const setCount = countMask(mask, entryCount);
    if (setCount == 0 || setCount == entryCount) return memory.fill(out, <u8>(setCount != 0), count);
    if (setCount == 1 || setCount == entryCount - 1) {
      const odd = i8x16.splat(<i8>(setCount == 1));
      let code: u32 = 0;
      while (!v128.any_true(i8x16.eq(v128.load(mask + code), odd))) code += 16;
      code += ctz(i8x16.bitmask(i8x16.eq(v128.load(mask + code), odd)));
      return markCode(code, setCount != 1, codes, codeBytes, count, out);
    }
  }
  gather(1, mask, codes, codeBytes, count, out);
}

function scatterSlots<Slot>(from: usize, step: u32, rows: usize, count: u32, out: usize): void {
  for (let i: u32 = 0; i < count; i++, from += step) {
    store<Slot>(out + load<u32>(rows + (i << 2)) * sizeof<Slot>(), load<Slot>(from));
  }
}

/** `out[rows[i]] = from[i]`, where the slots of `from` are `step` bytes apart: 0 repeats one value. */
export function scatter(slotBytes: u32, from: usize, step: u32, rows: usize, count: u32, out: usize): void {
  if (slotBytes == 1) scatterSlots<u8>(from, step, rows, count, out);
  else if (slotBytes == 2) scatterSlots<u16>(from, step, rows, count, out);
  else if (slotBytes == 4) scatterSlots<u32>(from, step, rows, count, out);
  else if (slotBytes == 8) scatterSlots<u64>(from, step, rows, count, out);
  else scatterSlots<v128>(from, step, rows, count, out);
}

export function broadcast(slotBytes: u32, slot: usize, count: u32, out: usize): void {
  let pattern = v128.load(slot);
  if (slotBytes == 1) pattern = v128.load8_splat(slot);
  else if (slotBytes == 4) pattern = v128.load32_splat(slot);
  else if (slotBytes == 8) pattern = v128.load64_splat(slot);
  for (const end = out + count * slotBytes; out < end; out += 16) v128.store(out, pattern);
}

/** Zeroes the 8- or 16-byte slots of NULL rows. */
export function zeroNullSlots(slotBytes: u32, data: usize, valid: usize, count: u32): void {
  for (let row: u32 = 0; row < count; row++, data += slotBytes) {
    const keep = -<i64>load<u8>(valid + row);
    store<i64>(data, load<i64>(data) & keep);
    if (slotBytes == 16) store<i64>(data, load<i64>(data, 8) & keep, 8);
  }
}

/** Writes `first`, `first + 1` and so on as `u32`. */
export function fillSequence(first: u32, count: u32, out: usize): void {
  for (let i: u32 = 0; i < count; i++) store<u32>(out + (i << 2), first + i);
}

/** Codes of one or two bytes to `u32`. */
export function widenCodes(codes: usize, codeBytes: u32, count: u32, out: usize): void {
  for (const end = out + (count << 2); out < end; out += 32, codes += codeBytes << 3) {
    const eight = codeBytes == 1 ? v128.load8x8_u(codes) : v128.load(codes);
    v128.store(out, i32x4.extend_low_i16x8_u(eight));
    v128.store(out, i32x4.extend_high_i16x8_u(eight), 16);
  }
}

/** `u32` codes to one or two bytes, which they must fit. */
export function narrowCodes(codes: usize, count: u32, codeBytes: u32, out: usize): void {
  for (const end = codes + (count << 2); codes < end; codes += 32, out += codeBytes << 3) {
    const eight = i16x8.narrow_i32x4_u(v128.load(codes), v128.load(codes, 16));
    v128.store(out, codeBytes == 1 ? i8x16.narrow_i16x8_u(eight, eight) : eight);
  }
}

/**
 * For the rows that two ascending lists share, writes their positions in each list. Returns how many there are.
 */
export function intersectRows(a: usize, aCount: u32, b: usize, bCount: u32, inA: usize, inB: usize): u32 {
  let count: u32 = 0;
  for (let i: u32 = 0, j: u32 = 0; i < aCount && j < bCount; ) {
    const left = load<u32>(a + (i << 2));
    const right = load<u32>(b + (j << 2));
    store<u32>(inA + (count << 2), i);
    store<u32>(inB + (count << 2), j);
    count += <u32>(left == right);
    i += <u32>(left <= right);
    j += <u32>(right <= left);
  }
  return count;
}

/** Copies the bytes that text slots point at into `arena`, and repoints the slots. */
export function ownText(arena: usize, slots: usize, count: u32): void {
  const end = slots + (count << 3);
  let total: u64 = 0;
  for (let slot = slots; slot < end; slot += 8) total += load<u32>(slot, 4);
  let to = arenaAllocate(arena, <usize>min(total, <u64>u32.MAX_VALUE));
  for (let slot = slots; slot < end; slot += 8) {
    const length = load<u32>(slot, 4);
    copyBytes(to, load<u32>(slot), length);
    store<u32>(slot, length ? to : 0);
    to += length;
  }
}

export function copyMemory(to: usize, from: usize, bytes: usize): void {
  memory.copy(to, from, bytes);
}

export function fillMemory(to: usize, byte: u32, bytes: usize): void {
  memory.fill(to, <u8>byte, bytes);
}
