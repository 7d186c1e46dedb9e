// Raw deflate (RFC 1951), whose expanded size nothing gives. It checks every code, length and distance.
import { arenaAllocate } from "../core/arena";
import { Buffer } from "../core/buffer";
import { bitsAt } from "../parquet/bits";
import { copyMatch } from "../parquet/lz77";

const FAST_BITS: u32 = 10;
const MAX_BITS: u32 = 15;
const MAX_SYMBOLS: u32 = 320;
const END_OF_BLOCK: u32 = 256;
const MAX_MATCH: u32 = 258;
const NO_SYMBOL: u32 = 0xfff;
const LENGTH_ORDER: usize = memory.data<u8>([16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15]);

// A code is three arrays of u16: entries by the next FAST_BITS bits, the number of codes of each length, and the symbols
// in order of their codes. An entry is a symbol above four bits of its length, or 0 for a longer code.
const COUNTS: usize = 2 << FAST_BITS;
const SYMBOLS: usize = COUNTS + 2 * (MAX_BITS + 1);
const CODE_BYTES: usize = SYMBOLS + 2 * MAX_SYMBOLS;

let source: usize = 0;
let position: u64 = 0;
let endPosition: u64 = 0;

function take(count: u32): u32 {
  const value = <u32>bitsAt(source, min(position, endPosition)) & ((1 << count) - 1);
  position += count;
  return value;
}

/** False if the lengths ask for more codes than there are. */
function buildCode(code: usize, lengths: usize, count: u32): bool {
  memory.fill(code, 0, SYMBOLS);
  for (let length: u32 = 1, next: u32 = 0, symbols = code + SYMBOLS; length <= MAX_BITS; length++, next <<= 1) {
    const first = next;
    for (let symbol: u32 = 0; symbol < count; symbol++) {
      if (<u32>load<u8>(lengths + symbol) != length) continue;
      if (next >> length) return false;
      store<u16>(symbols, symbol);
      symbols += 2;
      let reversed: u32 = 0;
      for (let bit: u32 = 0; bit < length; bit++) reversed = (reversed << 1) | ((next >> bit) & 1);
      if (length <= FAST_BITS) for (; !(reversed >> FAST_BITS); reversed += 1 << length) store<u16>(code + (reversed << 1), (symbol << 4) | length);
      next++;
    }
    store<u16>(code + COUNTS + (length << 1), next - first);
  }
  return true;
}

// @ts-ignore: decorator
@inline
function entryOf(code: usize, bits: u32): u32 {
  const entry = <u32>load<u16>(code + ((bits & ((1 << FAST_BITS) - 1)) << 1));
  return entry ? entry : longEntryOf(code, bits);
}

function longEntryOf(code: usize, bits: u32): u32 {
  for (let length: u32 = 1, rank: u32 = 0, before: u32 = 0; length <= MAX_BITS; length++, bits >>= 1) {
    const count = <u32>load<u16>(code + COUNTS + (length << 1));
    rank = (rank << 1) | (bits & 1);
    if (rank < count) return (<u32>load<u16>(code + SYMBOLS + ((before + rank) << 1)) << 4) | length;
    rank -= count;
    before += count;
  }
  return NO_SYMBOL << 4;
}

function readCodes(isFixed: bool, literals: usize, distances: usize, lengths: usize): bool {
  const literalCount: u32 = isFixed ? 288 : take(5) + 257;
  const total: u32 = literalCount + (isFixed ? 30 : take(5) + 1);
  if (isFixed) {
    for (let symbol: u32 = 0; symbol < total; symbol++) store<u8>(lengths + symbol, symbol < 144 ? 8 : symbol < 256 ? 9 : symbol < 280 ? 7 : symbol < 288 ? 8 : 5);
  } else {
    for (let index: u32 = 0, given = take(4) + 4; index < 19; index++) store<u8>(lengths + load<u8>(LENGTH_ORDER + index), index < given ? take(3) : 0);
    if (!buildCode(literals, lengths, 19)) return false;
    for (let index: u32 = 0; index < total; ) {
      const entry = entryOf(literals, <u32>bitsAt(source, min(position, endPosition)));
      const symbol = entry >> 4;
      position += entry & 15;
      const repeats: u32 = symbol < 16 ? 1 : symbol == 16 ? 3 + take(2) : symbol == 17 ? 3 + take(3) : 11 + take(7);
      if (symbol > 18 || index + repeats > total || (symbol == 16 && !index)) return false;
      memory.fill(lengths + index, symbol < 16 ? <u8>symbol : symbol == 16 ? load<u8>(lengths + index - 1) : 0, repeats);
      index += repeats;
    }
  }
  return buildCode(literals, lengths, literalCount) && buildCode(distances, lengths + literalCount, total - literalCount);
}

/** False for damage. It stops early, with true, once `out` is longer than `limit`. */
function expandSymbols(literals: usize, distances: usize, out: Buffer, limit: usize): bool {
  for (let at = position; at <= endPosition; ) {
    let bits = bitsAt(source, at);
    let entry = entryOf(literals, <u32>bits);
    const to = out.reserve(MAX_MATCH);
    let symbol = entry >> 4;
    at += entry & 15;
    if (symbol < END_OF_BLOCK) {
      store<u8>(to, symbol);
      out.length++;
      continue;
    }
    if (symbol == END_OF_BLOCK || out.length > limit) {
      position = at;
      return true;
    }
    symbol -= END_OF_BLOCK + 1;
    if (symbol > 28) return false;
    bits >>= entry & 15;
    const lengthBits: u32 = symbol < 8 || symbol == 28 ? 0 : (symbol >> 2) - 1;
    const length: u32 = symbol == 28 ? MAX_MATCH : 3 + (symbol < 8 ? symbol : ((4 + (symbol & 3)) << lengthBits) + (<u32>bits & ((1 << lengthBits) - 1)));
    bits >>= lengthBits;
    entry = entryOf(distances, <u32>bits);
    symbol = entry >> 4;
    bits >>= entry & 15;
    const distanceBits: u32 = symbol < 4 ? 0 : (symbol >> 1) - 1;
    const distance: u32 = 1 + (symbol < 4 ? symbol : ((2 + (symbol & 1)) << distanceBits) + (<u32>bits & ((1 << distanceBits) - 1)));
    if (symbol > 29 || <usize>distance > out.length) return false;
    at += lengthBits + (entry & 15) + distanceBits;
    copyMatch(to, distance, length);
    out.length += length;
  }
  return false;
}

/** Returns a `Buffer`, or 0 for damage. One that is longer than `limit` is not whole. */
export function inflate(arena: usize, at: usize, length: u32, limit: usize): usize {
  const out = Buffer.create(arena, min(<usize>length * 3, limit) + MAX_MATCH);
  const literals = arenaAllocate(arena, 2 * CODE_BYTES + MAX_SYMBOLS);
  const distances = literals + CODE_BYTES;
  source = at;
  position = 0;
  endPosition = <u64>length << 3;
  for (let isLast: u32 = 0; !isLast && out.length <= limit; ) {
    isLast = take(1);
    const type = take(2);
    if (type) {
      if (type == 3 || !readCodes(type == 1, literals, distances, distances + CODE_BYTES)) return 0;
      if (!expandSymbols(literals, distances, out, limit)) return 0;
    } else {
      position = (position + 7) & ~7;
      const size = take(16);
      if ((size ^ take(16)) != 0xffff || position + (size << 3) > endPosition) return 0;
      out.append(at + <usize>(position >> 3), size);
      position += size << 3;
    }
    if (position > endPosition) return 0;
  }
  return changetype<usize>(out);
}

/** How much of its input this thread's latest `inflate` took. */
export function inflateConsumedBytes(): u32 {
  return <u32>((position + 7) >> 3);
}
