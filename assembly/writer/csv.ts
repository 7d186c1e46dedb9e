// RFC 4180, with NULL as an empty field and empty text as "", and with no text that a spreadsheet would run.
import { arenaAllocateZeroed, bytesFor } from "../core/arena";
import { Buffer } from "../core/buffer";
import { nextCharacter } from "../functions/characters";
import { bytesLength, bytesStart, isContainer, Primitive, typeOf } from "../variant/layout";
import { appendBare, EXPORTED, printHex } from "../variant/print";
import { Field, RowFields } from "./row-fields";

/** A spreadsheet runs text that starts with one of these, after any blanks. A negative number is no formula. */
const FORMULA_SIGNS = "=+-@＝＋－＠";
/** Unicode's spaces and line ends. */
const BLANKS =
  " \t\n\v\f\r\u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u2028\u2029\u202f\u205f\u3000\ufeff";
/** These count as a formula's start whatever follows. */
const FORMULA_CONTROLS = "\t\r";
/** Spreadsheets in some locales also split at semicolons and tabs. */
const QUOTED_CHARACTERS = '",;\t\r\n';

const QUOTE: u8 = 0x22;
const LINE_END: u16 = 0x0a0d;

/** Whether the UTF-8 character at `at` is among these, which are all of one UTF-16 unit. */
function isAmong(characters: string, at: usize): bool {
  let code = <u32>load<u8>(at);
  if (code >= 0xf0) return false;
  if (code >= 0xe0) code = ((code & 15) << 12) | ((<u32>load<u8>(at, 1) & 63) << 6) | (load<u8>(at, 2) & 63);
  else if (code >= 0x80) code = ((code & 31) << 6) | (load<u8>(at, 1) & 63);
  for (let i = 0; i < characters.length; i++) if (unitOf(characters, i) == code) return true;
  return false;
}

// @ts-ignore: decorator
@inline
function unitOf(characters: string, index: i32): u32 {
  return load<u16>(changetype<usize>(characters) + (<usize>index << 1));
}

/** Returns 0 if there is no digit at `at`. */
function endOfDigits(at: usize, end: usize): usize {
  const start = at;
  while (at < end && <u32>load<u8>(at) - 0x30 < 10) at++;
  return at == start ? 0 : at;
}

function isFormula(at: usize, end: usize): bool {
  if (at == end || <u32>(load<u8>(at) | 0x20) - 0x61 < 26) return false;
  if (isAmong(FORMULA_CONTROLS, at)) return true;
  if (load<u8>(at) == 0x2d) {
    const point = endOfDigits(at + 1, end);
    return !(point == end || (point != 0 && load<u8>(point) == 0x2e && endOfDigits(point + 1, end) == end));
  }
  while (at < end && isAmong(BLANKS, at)) at = nextCharacter(at);
  return at < end && isAmong(FORMULA_SIGNS, at);
}

function needsQuotes(at: usize, end: usize): bool {
  for (; at < end; at += 16) {
    const block = v128.load(at);
    let found = i8x16.splat(0);
    for (let i = 0; i < QUOTED_CHARACTERS.length; i++) found = v128.or(found, i8x16.eq(block, i8x16.splat(<i8>unitOf(QUOTED_CHARACTERS, i))));
    if (<usize>ctz(i8x16.bitmask(found)) < min<usize>(end - at, 16)) return true;
  }
  return false;
}

function appendText(out: Buffer, at: usize, length: usize, isName: bool = false): void {
  const end = at + length;
  const isQuoted = isName || !length || needsQuotes(at, end);
  if (isQuoted) out.push<u8>(QUOTE);
  if (isFormula(at, end)) out.push<u8>(0x27);
  if (!isQuoted) return out.append(at, length);
  let to = out.reserve(bytesFor(<u32>length + 1, 2));
  for (; at < end; at++) {
    const byte = load<u8>(at);
    store<u16>(to, <u32>byte | (<u32>QUOTE << 8));
    to += 1 + <usize>(byte == QUOTE);
  }
  store<u8>(to, QUOTE);
  out.length = to + 1 - out.start;
}

function appendValue(out: Buffer, value: usize, metadata: usize, scratch: Buffer): void {
  const type = typeOf(value);
  if (type == Primitive.String) appendText(out, bytesStart(value), bytesLength(value));
  else if (type == Primitive.Binary) {
    out.push<u16>(0x7830); // 0x
    for (let at = bytesStart(value), end = at + bytesLength(value); at < end; at++) printHex(out.extend(2), load<u8>(at));
  } else if (isContainer(value)) {
    scratch.length = 0;
    appendBare(scratch, value, metadata, EXPORTED);
    appendText(out, scratch.start, scratch.length);
  } else if (type != Primitive.Null) appendBare(out, value, metadata, EXPORTED);
}

/** `header` has text slots. Returns a `Buffer`. Each name is quoted, which tells our reader that empty rows are no spreadsheet's padding. */
export function printCsvHeader(arena: usize, header: usize, width: u32, delimiter: u8): usize {
  const out = Buffer.create(arena);
  for (let i: u32 = 0; i < width; i++, header += 8) {
    if (i) out.push<u8>(delimiter);
    appendText(out, load<u32>(header), load<u32>(header, 4), true);
  }
  out.push<u16>(LINE_END);
  return changetype<usize>(out);
}

/** Returns a `Buffer`, or 0 if the header lacks the name of some field. */
export function printCsvLines(address: usize, rowCount: u32, header: usize, width: u32, delimiter: u8): usize {
  const rows = changetype<RowFields>(address);
  const out = Buffer.create(rows.arena);
  const scratch = Buffer.create(rows.arena);
  const cells = arenaAllocateZeroed(rows.arena, bytesFor(width, 4));
  for (let i: u32 = 0; i < width; i++, header += 8) rows.names.intern(load<u32>(header), load<u32>(header, 4)).id = i;
  for (let row: u32 = 0; row < rowCount; row++) {
    rows.read(row);
    for (let at = rows.fields.start, end = at + rows.fields.length; at < end; at += offsetof<Field>()) {
      const place = changetype<Field>(at).name.id;
      if (place >= width) return 0;
      store<usize>(cells + (place << 2), at);
    }
    for (let i: u32 = 0; i < width; i++) {
      if (i) out.push<u8>(delimiter);
      const cell = load<usize>(cells + (i << 2));
      if (!cell) continue;
      store<usize>(cells + (i << 2), 0);
      const field = changetype<Field>(cell);
      if (field.value) appendValue(out, field.value, field.metadata, scratch);
    }
    out.push<u16>(LINE_END);
  }
  return changetype<usize>(out);
}
