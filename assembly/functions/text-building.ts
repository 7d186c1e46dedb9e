// Functions that make new text. Each result is measured before it is written, so the memory limit bounds it.
import { TextEnd } from "../../src/functions/abi";
import { bytesFor } from "../core/arena";
import { Buffer } from "../core/buffer";
import { isValidRow } from "../variant/rows";
import { callAt } from "./call";
import { appendBytes, countCharacters, findBytes, nextCharacter, previousCharacter, skipCharacters } from "./characters";

/** (separator, parts…). Leaves out the parts that are NULL. */
export function textJoin(address: usize): void {
  const call = callAt(address);
  for (let row: u32 = 0; row < call.count; row++) {
    if (call.isNull(row)) continue;
    const separatorLength = call.length(0, row);
    let size: i64 = -(<i64>separatorLength);
    for (let part: u32 = 1; part < call.operandCount; part++) {
      if (isValidRow(call.operand(part).valid, row)) size += <i64>separatorLength + call.length(part, row);
    }
    let to = call.newText(row, max<i64>(size, 0));
    for (let part: u32 = 1, gap: u32 = 0; part < call.operandCount; part++) {
      if (!isValidRow(call.operand(part).valid, row)) continue;
      if (gap) to = appendBytes(to, call.start(0, row), gap);
      to = appendBytes(to, call.start(part, row), call.length(part, row));
      gap = separatorLength;
    }
  }
}

/** (text, old, new) */
export function textReplace(address: usize): void {
  const call = callAt(address);
  for (let row: u32 = 0; row < call.count; row++) {
    let from = call.start(0, row);
    const end = from + call.length(0, row);
    const old = call.start(1, row);
    const oldLength = call.length(1, row);
    const newLength = call.length(2, row);
    let matches: i64 = 0;
    if (oldLength && !call.isNull(row)) for (let at = from; (at = findBytes(at, end, old, oldLength)) < end; at += oldLength) matches++;
    if (!matches) {
      call.setText(row, from, end);
      continue;
    }
    let to = call.newText(row, <i64>(end - from) + matches * (<i64>newLength - oldLength));
    for (; matches; matches--) {
      const found = findBytes(from, end, old, oldLength);
      to = appendBytes(appendBytes(to, from, found - from), call.start(2, row), newLength);
      from = found + oldLength;
    }
    appendBytes(to, from, end - from);
  }
}

/** (text, old characters, new characters) */
export function textTranslate(address: usize): void {
  const call = callAt(address);
  const out = Buffer.create(call.arena);
  for (let row: u32 = 0; row < call.count; row++) {
    const old = call.start(1, row), oldEnd = old + call.length(1, row);
    const fresh = call.start(2, row), freshEnd = fresh + call.length(2, row);
    const start = out.reserve(bytesFor(call.length(0, row) + 1, 4));
    let to = start;
    for (let at = call.start(0, row), end = at + call.length(0, row); at < end; ) {
      let from = at;
      let length = (at = nextCharacter(at)) - from;
      const found = findBytes(old, oldEnd, from, <u32>length);
      if (found < oldEnd) {
        from = skipCharacters(fresh, freshEnd, countCharacters(old, found));
        length = from < freshEnd ? nextCharacter(from) - from : 0;
      }
      store<u32>(to, load<u32>(from));
      to += length;
    }
    appendBytes(call.newText(row, to - start), start, to - start);
  }
}

/** A count past 32 bits is as much too large as any greater one, and its products cannot wrap. */
// @ts-ignore: decorator
@inline
function clampCount(count: i64): u64 {
  return <u64>min<i64>(max<i64>(count, 0), u32.MAX_VALUE);
}

// @ts-ignore: decorator
@inline
function appendCopies(to: usize, from: usize, length: u32, copies: u32): usize {
  if (length) for (; copies; copies--) to = appendBytes(to, from, length);
  return to;
}

/** (text, count) */
export function textRepeat(address: usize): void {
  const call = callAt(address);
  for (let row: u32 = 0; row < call.count; row++) {
    const length = call.length(0, row);
    const copies = clampCount(call.integer(1, row));
    appendCopies(call.newText(row, copies * length), call.start(0, row), length, <u32>copies);
  }
}

/** (text, width, padding, TextEnd) */
export function textPad(address: usize): void {
  const call = callAt(address);
  const padsLeft = call.integer(3, 0) == TextEnd.Left;
  for (let row: u32 = 0; row < call.count; row++) {
    const width = call.integer(1, row);
    if (width < 0) call.setNull(row);
    if (call.isNull(row)) continue;
    const start = call.start(0, row);
    const length = call.length(0, row);
    const pad = call.start(2, row);
    const padLength = call.length(2, row);
    const missing = <u32>clampCount(width - countCharacters(start, start + length));
    if (!missing || !padLength) {
      call.setText(row, start, skipCharacters(start, start + length, width));
      continue;
    }
    const padCharacters = countCharacters(pad, pad + padLength);
    const copies = missing / padCharacters;
    const rest = skipCharacters(pad, pad + padLength, missing - copies * padCharacters) - pad;
    let to = call.newText(row, <u64>copies * padLength + rest + length);
    if (!padsLeft) to = appendBytes(to, start, length);
    to = appendBytes(appendCopies(to, pad, padLength, copies), pad, rest);
    if (padsLeft) appendBytes(to, start, length);
  }
}

/** (text) */
export function textReverse(address: usize): void {
  const call = callAt(address);
  for (let row: u32 = 0; row < call.count; row++) {
    const start = call.start(0, row);
    let end = start + call.length(0, row);
    let to = call.newText(row, end - start);
    while (end > start) {
      if (end - start >= 16 && !i8x16.bitmask(v128.load(end - 16))) {
        end -= 16;
        v128.store(to, i8x16.swizzle(v128.load(end), i8x16(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)));
        to += 16;
      } else {
        const character = previousCharacter(end);
        store<u32>(to, load<u32>(character));
        to += end - character;
        end = character;
      }
    }
  }
}
