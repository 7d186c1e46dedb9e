// Percent-encoding, as in RFC 3986, bases 16 and 64, as in RFC 4648, and numbers in other bases.
import { isUtf8 } from "../core/utf8";
import { printBase64 } from "../variant/print";
import { callAt } from "./call";

export const HEX_DIGITS = memory.data<u8>([0x30, 0x31, 0x32, 0x33, 0x34, 0x35, 0x36, 0x37, 0x38, 0x39, 0x41, 0x42, 0x43, 0x44, 0x45, 0x46]);

/** Of a base up to 36, and 36 for any other byte. */
function digitValue(byte: u32): u32 {
  return select<u32>(byte - 0x30, min<u32>((byte | 0x20) - 0x61, 26) + 10, byte - 0x30 < 10);
}

function isUnreserved(byte: u32): bool {
  return (byte | 0x20) - 0x61 < 26 || byte - 0x30 < 10 || byte == 0x2d || byte == 0x2e || byte == 0x5f || byte == 0x7e;
}

function digitOf(value: u32): u32 {
  return value + 0x30 + 7 * <u32>(value > 9);
}

/** (text) */
export function percentEncode(address: usize): void {
  const call = callAt(address);
  for (let row: u32 = 0; row < call.count; row++) {
    const start = call.newText(row, <u64>call.length(0, row) * 3);
    let to = start;
    for (let at = call.start(0, row), end = at + call.length(0, row); at < end; at++) {
      const byte = <u32>load<u8>(at);
      const isKept = isUnreserved(byte);
      store<u32>(to, isKept ? byte : 0x25 | (digitOf(byte >> 4) << 8) | (digitOf(byte & 15) << 16));
      to += isKept ? 1 : 3;
    }
    call.setText(row, start, to);
  }
}

/** (text) */
export function percentDecode(address: usize): void {
  const call = callAt(address);
  for (let row: u32 = 0; row < call.count; row++) {
    const start = call.newText(row, call.length(0, row));
    let to = start;
    for (let at = call.start(0, row), end = at + call.length(0, row); at < end; at++) {
      let byte = <u32>load<u8>(at);
      if (byte == 0x25) {
        const high = digitValue(load<u8>(at, 1));
        const low = digitValue(load<u8>(at, 2));
        if ((at += 2) >= end || (high | low) > 15) call.setNull(row);
        byte = (high << 4) | low;
      } else if (byte == 0x2b) byte = 0x20;
      store<u8>(to++, byte);
    }
    call.setText(row, start, to);
    if (!isUtf8(start, <u32>(to - start))) call.setNull(row);
  }
}

/** (bytes) */
export function hexOfBytes(address: usize): void {
  const call = callAt(address);
  const digits = v128.load(HEX_DIGITS);
  for (let row: u32 = 0; row < call.count; row++) {
    const start = call.start(0, row);
    const length = call.length(0, row);
    const to = call.newText(row, <u64>length << 1);
    for (let i: u32 = 0; i < length; i += 8) {
      const bytes = v128.load8x8_u(start + i);
      const nibbles = v128.or(i16x8.shr_u(bytes, 4), i16x8.shr_u(i16x8.shl(bytes, 12), 4));
      v128.store(to + (i << 1), i8x16.swizzle(digits, nibbles));
    }
  }
}

/** (integer) */
export function hexOfIntegers(address: usize): void {
  const call = callAt(address);
  for (let row: u32 = 0; row < call.count; row++) {
    let value = <u64>call.integer(0, row);
    const length = (67 - <u32>clz(value | 1)) >> 2;
    const to = call.newText(row, length);
    for (let i = length; i; i--, value >>= 4) store<u8>(to + i - 1, load<u8>(HEX_DIGITS + <u32>(value & 15)));
  }
}

/** (digits) */
export function hexDecode(address: usize): void {
  const call = callAt(address);
  for (let row: u32 = 0; row < call.count; row++) {
    const from = call.start(0, row);
    const length = call.length(0, row) >> 1;
    const start = call.newText(row, length);
    let seen = (call.length(0, row) & 1) << 4;
    for (let i: u32 = 0; i < length; i++) {
      const high = digitValue(load<u8>(from + 2 * i));
      const low = digitValue(load<u8>(from + 2 * i, 1));
      seen |= high | low;
      store<u8>(start + i, (high << 4) | low);
    }
    if (seen > 15 || !isUtf8(start, length)) call.setNull(row);
  }
}

/** (bytes) */
export function base64Encode(address: usize): void {
  const call = callAt(address);
  for (let row: u32 = 0; row < call.count; row++) {
    printBase64(call.newText(row, ((<u64>call.length(0, row) + 2) / 3) << 2), call.start(0, row), call.length(0, row));
  }
}

/** Above 63 for a byte that is no digit of base 64. */
function base64Value(byte: u32): u32 {
  if (byte - 0x41 < 26) return byte - 0x41;
  if (byte - 0x61 < 26) return byte - 0x47;
  if (byte - 0x30 < 10) return byte + 4;
  return byte == 0x2b ? 62 : byte == 0x2f ? 63 : 64;
}

/** (text) */
export function base64Decode(address: usize): void {
  const call = callAt(address);
  for (let row: u32 = 0; row < call.count; row++) {
    const from = call.start(0, row);
    let length = call.length(0, row);
    for (let pads = 0; pads < 2 && length > 0 && load<u8>(from + length - 1) == 0x3d; pads++) length--;
    const start = call.newText(row, length);
    let to = start;
    for (let i: u32 = 0, bits: u32 = 0; i < length; i++) {
      const digit = base64Value(load<u8>(from + i));
      if (digit > 63) call.setNull(row);
      bits = (bits << 6) | digit;
      if (i & 3) store<u8>(to++, bits >> (6 - ((i & 3) << 1)));
    }
    call.setText(row, start, to);
    if ((length & 3) == 1 || !isUtf8(start, <u32>(to - start))) call.setNull(row);
  }
}

/** (digits, from, to) */
export function convertBases(address: usize): void {
  const call = callAt(address);
  for (let row: u32 = 0; row < call.count; row++) {
    const from = <u64>call.integer(1, row);
    const to = <u64>call.integer(2, row);
    let isValid = from - 2 < 35 && to - 2 < 35 && call.length(0, row) > 0;
    let value: u64 = 0;
    for (let at = call.start(0, row), end = at + call.length(0, row); isValid && at < end; at++) {
      const digit = <u64>digitValue(load<u8>(at));
      isValid = digit < from && (!(value >> 58) || value <= (u64.MAX_VALUE - digit) / from);
      value = value * from + digit;
    }
    if (!isValid) {
      call.setNull(row);
      call.setText(row, 0, 0);
      continue;
    }
    // The digits are written from the end of room for the most that there can be.
    const shift = 63 - clz(to);
    const room = <u32>(63 - clz(value | 1)) / <u32>shift + 1;
    const end = call.newText(row, room) + room;
    let start = end;
    do {
      const rest = to & (to - 1) ? value / to : value >> shift;
      store<u8>(--start, digitOf(<u32>(value - rest * to)));
      value = rest;
    } while (value);
    call.setText(row, start, end);
  }
}
