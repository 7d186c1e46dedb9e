// The text that this thread is parsing, and the first problem found in it.
//
// Two things keep bounds checks and SIMD latency out of the parser. A NUL stands at the end of the text, and since no
// rule accepts one, every scan stops there. And a bitmap made in one quick pass marks each byte that interrupts a
// string, so finding a string's end takes one word load.
import { Problem } from "../../src/formats/json/states";
import { Buffer } from "../core/buffer";

export const enum Char {
  Tab = 0x09,
  Newline = 0x0a,
  Return = 0x0d,
  Space = 0x20,
  Quote = 0x22,
  Comma = 0x2c,
  Minus = 0x2d,
  Point = 0x2e,
  Zero = 0x30,
  Colon = 0x3a,
  OpenArray = 0x5b,
  Backslash = 0x5c,
  CloseArray = 0x5d,
  Exponent = 0x65,
  OpenObject = 0x7b,
  CloseObject = 0x7d,
}

export let textEnd: usize = 0;
/** Room for one key or number at a time. */
export let scratch = changetype<Buffer>(0);
export let problem = Problem.None;
export let problemAt: usize = 0;
/** The bit for the byte at `address` is bit `address & 7` of the byte at `stopsBase + (address >> 3)`. */
let stopsBase: usize = 0;

/** A bit for each quote, backslash, control character and byte outside ASCII. */
// @ts-ignore: decorator
@inline
export function stopsIn(bytes: v128): u16 {
  // Flipping bit 1 moves the quote next to the control characters, so that one signed comparison finds three kinds.
  const low = i8x16.lt_s(v128.xor(bytes, i8x16.splat(2)), i8x16.splat(0x21));
  return <u16>i8x16.bitmask(v128.or(low, i8x16.eq(bytes, i8x16.splat(<i8>Char.Backslash))));
}

/** Makes this the text to parse, and overwrites the byte at `end`. It uses both buffers until the next call. */
export function openText(start: usize, end: usize, stops: Buffer, spare: Buffer): void {
  scratch = spare;
  problem = Problem.None;
  store<u8>(end, 0);
  textEnd = end;
  const first = start & ~63;
  let to = stops.reserve((end - first) >> 3);
  stopsBase = to - (first >> 3);
  for (let at = first; at <= end; at += 64, to += 8) {
    store<u16>(to, stopsIn(v128.load(at)));
    store<u16>(to, stopsIn(v128.load(at, 16)), 2);
    store<u16>(to, stopsIn(v128.load(at, 32)), 4);
    store<u16>(to, stopsIn(v128.load(at, 48)), 6);
  }
}

/** The first byte from `at` on that a string cannot simply hold. */
// @ts-ignore: decorator
@inline
export function nextStop(at: usize): usize {
  let stops = load<u64>(stopsBase + (at >> 3)) >> (at & 7);
  while (!stops) {
    at = (at & ~7) + 64;
    stops = load<u64>(stopsBase + (at >> 3));
  }
  return at + <usize>ctz(stops);
}

/** Notes a problem and returns 0, which is how every parsing function says that it failed. */
export function refuse(what: Problem, at: usize): usize {
  problem = what;
  problemAt = at;
  return 0;
}

// @ts-ignore: decorator
@inline
export function byteAt(at: usize): i32 {
  return load<u8>(at);
}

// @ts-ignore: decorator
@inline
export function isBlank(byte: i32): bool {
  return byte == Char.Space || byte == Char.Newline || byte == Char.Return || byte == Char.Tab;
}

// @ts-ignore: decorator
@inline
export function opensContainer(byte: i32): bool {
  return (byte | 0x20) == Char.OpenObject;
}

// @ts-ignore: decorator
@inline
export function closesContainer(byte: i32): bool {
  return (byte | 0x20) == Char.CloseObject;
}

// @ts-ignore: decorator
@inline
export function skipBlanks(at: usize): usize {
  if (byteAt(at) <= Char.Space) {
    if (byteAt(at) == Char.Space && byteAt(at + 1) > Char.Space) at++;
    else at = skipBlankRun(at);
  }
  return at;
}

function skipBlankRun(at: usize): usize {
  // Each blank stands at the place of its low four bits, and every other place holds a byte that cannot match.
  const blanks = i8x16(0x20, 0, 0, 0, 0, 0, 0, 0, 0, 0x09, 0x0a, 0, 0, 0x0d, 0, 0);
  while (true) {
    const bytes = v128.load(at);
    const others = i8x16.bitmask(i8x16.eq(bytes, i8x16.swizzle(blanks, v128.and(bytes, i8x16.splat(15))))) ^ 0xffff;
    if (others) return at + ctz(others);
    at += 16;
  }
}
