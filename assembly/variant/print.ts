// Trusted Variants as JSON text, and SQL values as CAST prints them.
import { ScalarKind } from "../../src/formats/variant/abi";
import { arenaCreate, arenaFree, bytesFor } from "../core/arena";
import { Buffer } from "../core/buffer";
import { MAX_NUMBER_TEXT_BYTES, printDecimal, printInt } from "../number/print";
import { printFloating } from "../number/shortest";
import { momentDays, momentFromMicros, momentFromNanos, momentNanos, momentSeconds, momentToLocal } from "../time/moment";
import { MAX_TIME_TEXT_BYTES, printClock, printDate, printMoment, printOffset } from "../time/print";
import {
  bytesLength,
  bytesStart,
  decimalHigh,
  decimalLow,
  decimalScale,
  entryCount,
  entryValue,
  fieldId,
  intValue,
  isContainer,
  isDecimalType,
  isIntType,
  isNumberType,
  keyLength,
  keyStart,
  Primitive,
  typeOf,
  variantSlot,
} from "./layout";
import { isValidRow, packedCopy, setBytesSlot, slotBytesOf, slotHigh } from "./rows";
import { isFloatingType, isUtcType, loadMoment, numberAsDouble } from "./values";

const MAX_SCALAR_TEXT_BYTES: u32 = MAX_NUMBER_TEXT_BYTES > MAX_TIME_TEXT_BYTES ? MAX_NUMBER_TEXT_BYTES : MAX_TIME_TEXT_BYTES;
const QUOTE: u8 = 0x22;
const BACKSLASH: u8 = 0x5c;
const BASE64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
/** What follows the backslash for the characters 8 to 13. */
const SHORT_ESCAPES = "btnufr";

/** A bit of a style: a space follows each comma and colon. */
const SPACED: u32 = 1;
/** A bit of a style: as a file has values. Times are in ISO 8601, decimals keep their scale, and NaN and the infinities their names. */
export const EXPORTED: u32 = 2;

// @ts-ignore: decorator
@inline
function characterOf(literal: string, index: u32): u8 {
  return load<u8>(changetype<usize>(literal) + (<usize>index << 1));
}

function printWord(to: usize, literal: string): usize {
  for (let i = 0; i < literal.length; i++) store<u8>(to++, characterOf(literal, i));
  return to;
}

export function printHex(to: usize, byte: u32): usize {
  store<u8>(to, characterOf("0123456789abcdef", byte >> 4));
  store<u8>(to, characterOf("0123456789abcdef", byte & 15), 1);
  return to + 2;
}

export function printUuid(to: usize, bytes: usize): usize {
  for (let i: u32 = 0; i < 16; i++) {
    if (i >= 4 && i <= 10 && !(i & 1)) store<u8>(to++, 0x2d);
    to = printHex(to, load<u8>(bytes + i));
  }
  return to;
}

function printTime(to: usize, value: usize, type: Primitive, isIso: bool): usize {
  loadMoment(value, type);
  if (type == Primitive.Date) return printDate(to, momentDays());
  if (type == Primitive.Time) return printClock(to, <u32>momentSeconds, momentNanos, isIso);
  const isUtc = isUtcType(type);
  const offset = isUtc ? <i32>momentToLocal() : 0;
  const end = printMoment(to, isUtc || isIso);
  if (isIso) {
    while (load<u8>(to) != 0x20) to++;
    store<u8>(to, 0x54);
  }
  return isUtc ? printOffset(end, offset) : end;
}

/** Any scalar but a string or binary, without quotes. */
function printScalar(to: usize, value: usize, type: Primitive, isExported: bool): usize {
  if (isIntType(type)) return printInt(to, intValue(value));
  if (isFloatingType(type)) {
    const number = numberAsDouble(value, type);
    return isExported || isFinite(number) ? printFloating(to, number, type == Primitive.Float, true) : printWord(to, "null");
  }
  if (isDecimalType(type)) {
    to = printDecimal(to, decimalLow(value), decimalHigh(value), decimalScale(value));
    for (let digits = decimalScale(value); !isExported && digits > 1 && load<u8>(to - 1) == 0x30; digits--) to--;
    return to;
  }
  if (type <= Primitive.False) return printWord(to, type == Primitive.Null ? "null" : type == Primitive.True ? "true" : "false");
  return type == Primitive.Uuid ? printUuid(to, value + 1) : printTime(to, value, type, isExported);
}

/** Writes 4 bytes for every 3 or part of 3. */
export function printBase64(to: usize, bytes: usize, length: u32): void {
  for (let i: u32 = 0; i < length; i += 3, to += 4) {
    const count = min(length - i, 3);
    const group = bswap<u32>(load<u32>(bytes + i) & (((1 << (count << 3)) - 1) as u32));
    for (let digit: u32 = 0; digit < 4; digit++) {
      store<u8>(to + digit, digit <= count ? characterOf(BASE64, (group >> (26 - digit * 6)) & 63) : 0x3d);
    }
  }
}

function appendEscape(text: Buffer, byte: u32): void {
  const letter = byte >= 0x20 ? <u8>byte : byte - 8 < 6 ? characterOf(SHORT_ESCAPES, byte - 8) : 0x75;
  text.push<u8>(BACKSLASH);
  text.push<u8>(letter);
  if (letter == 0x75) printHex(printHex(text.extend(4), 0), byte);
}

export function appendQuoted(text: Buffer, start: usize, length: u32): void {
  text.push<u8>(QUOTE);
  for (const end = start + length; start < end; ) {
    const block = v128.load(start);
    const special = v128.or(
      i8x16.lt_u(block, i8x16.splat(0x20)),
      v128.or(i8x16.eq(block, i8x16.splat(QUOTE)), i8x16.eq(block, i8x16.splat(BACKSLASH))),
    );
    const plain = min(<usize>ctz(i8x16.bitmask(special) | 0x10000), end - start);
    v128.store(text.extend(plain), block);
    start += plain;
    if (plain < 16 && start < end) appendEscape(text, load<u8>(start++));
  }
  text.push<u8>(QUOTE);
}

// @ts-ignore: decorator
@inline
function appendSeparator(text: Buffer, separator: u32, style: u32): void {
  store<u16>(text.extend(1 + (style & SPACED)), separator | 0x2000);
}

/** As `appendJson`, but a scalar has no quotes or escapes. */
export function appendBare(text: Buffer, value: usize, metadata: usize, style: u32): void {
  const type = typeOf(value);
  if (isContainer(value)) appendJson(text, value, metadata, style);
  else if (type == Primitive.String) text.append(bytesStart(value), bytesLength(value));
  else if (type == Primitive.Binary) printBase64(text.extend(bytesFor((bytesLength(value) + 2) / 3, 4)), bytesStart(value), bytesLength(value));
  else text.length = printScalar(text.reserve(MAX_SCALAR_TEXT_BYTES), value, type, (style & EXPORTED) != 0) - text.start;
}

export function appendJson(text: Buffer, value: usize, metadata: usize, style: u32): void {
  const type = typeOf(value);
  if (type == Primitive.String) appendQuoted(text, bytesStart(value), bytesLength(value));
  else if (isContainer(value)) {
    const isObject = type == Primitive.Object;
    text.push<u8>(isObject ? 0x7b : 0x5b);
    for (let i: u32 = 0, count = entryCount(value); i < count; i++) {
      if (i) appendSeparator(text, 0x2c, style);
      if (isObject) {
        const id = fieldId(value, i);
        appendQuoted(text, keyStart(metadata, id), keyLength(metadata, id));
        appendSeparator(text, 0x3a, style);
      }
      appendJson(text, entryValue(value, i), metadata, style);
    }
    text.push<u8>(isObject ? 0x7d : 0x5d);
  } else {
    const isNamed = (style & EXPORTED) != 0 && isFloatingType(type) && !isFinite(numberAsDouble(value, type));
    const isQuoted = isNamed || (type > Primitive.False && !isNumberType(type));
    if (isQuoted) text.push<u8>(QUOTE);
    appendBare(text, value, metadata, style);
    if (isQuoted) text.push<u8>(QUOTE);
  }
}

/** Moves the text into the arena, points a slot at it, and leaves the buffer empty. */
export function keepText(arena: usize, text: Buffer, slot: usize): void {
  setBytesSlot(slot, packedCopy(arena, text.start, <u32>text.length), <u32>text.length);
  text.length = 0;
}

export function variantPrintRows(arena: usize, slots: usize, count: u32, isSpaced: bool, out: usize): void {
  const text = Buffer.create(arenaCreate(arena));
  for (let row: u32 = 0; row < count; row++, out += 8) {
    const slot = variantSlot(slots, row);
    store<u64>(out, 0);
    if (!slot.value) continue;
    appendJson(text, slot.value, slot.metadata, isSpaced);
    keepText(arena, text, out);
  }
  arenaFree(text.arena);
}

function printSqlValue(to: usize, slot: usize, kind: ScalarKind, scale: u32): usize {
  const low = load<i64>(slot);
  const high = slotHigh(slot, slotBytesOf(kind));
  switch (kind) {
    case ScalarKind.Boolean:
      return printWord(to, load<u8>(slot) ? "true" : "false");
    case ScalarKind.Float:
    case ScalarKind.Double:
      return printFloating(to, load<f64>(slot), kind == ScalarKind.Float, false);
    case ScalarKind.Date:
      return printDate(to, low);
    case ScalarKind.Time:
      momentFromNanos(low, high);
      return printClock(to, <u32>momentSeconds, momentNanos, false);
    case ScalarKind.DateTime:
      momentFromMicros(low);
      return printMoment(to, false);
    case ScalarKind.DateTimeNanos:
      momentFromNanos(low, high);
      return printMoment(to, false);
    default:
      return printDecimal(to, low, high, scale);
  }
}

/** For every kind but text and binary. */
export function formatSqlRows(arena: usize, data: usize, valid: usize, count: u32, kind: ScalarKind, scale: u32, out: usize): void {
  const text = Buffer.create(arenaCreate(arena), MAX_SCALAR_TEXT_BYTES);
  for (let row: u32 = 0; row < count; row++, data += slotBytesOf(kind), out += 8) {
    store<u64>(out, 0);
    if (!isValidRow(valid, row)) continue;
    text.length = printSqlValue(text.start, data, kind, scale) - text.start;
    keepText(arena, text, out);
  }
  arenaFree(text.arena);
}
