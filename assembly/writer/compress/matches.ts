// Finds repeats for zstd: greedily, with one candidate for each hash.
import { blockAllocate } from "../../core/arena";

export const BLOCK_BYTES: u32 = 128 << 10;
const MAX_TABLE_BITS: u32 = 14;
/** A shorter match at a new distance takes more bits than its letters do. */
const HASHED_BYTES: u64 = 5;
const MIN_REPEAT_BYTES: u32 = 4;
/** The stride grows by one for each 2^this bytes without a match, so random text is soon passed over. */
const PATIENCE_BITS: u32 = 4;

/** Some literals, and then a copy of earlier bytes. */
@unmanaged
export class Sequence {
  literalLength: u32;
  distance: u32;
  matchLength: u32;
  /** For the format's coder. */
  symbols: u32;
}

export const SEQUENCE_BYTES: u32 = 16;

/** One block of memory, which the caller releases. */
@unmanaged
export class Matcher {
  /** What `findIn` found. The literals include those after the last sequence. */
  literals: usize;
  literalCount: u32;
  sequences: usize;
  sequenceCount: u32;
  /** Of the last sequence that was found. */
  distance: u32;
  /** The caller's. */
  spare: usize;
  private start: usize;
  private maxDistance: u32;
  private tableBits: u32;

  static create(arena: usize, start: usize, length: u32, maxDistance: u32, spareBytes: usize): Matcher {
    const blockBytes = (min(length, BLOCK_BYTES) + 63) & ~31;
    const tableBits = min(MAX_TABLE_BITS, 32 - clz(blockBytes));
    const headBytes: usize = 64 + (4 << tableBits);
    const address = blockAllocate(arena, headBytes + spareBytes + blockBytes * (1 + SEQUENCE_BYTES / MIN_REPEAT_BYTES));
    memory.fill(address, 0, headBytes);
    const matcher = changetype<Matcher>(address);
    matcher.spare = address + headBytes;
    matcher.literals = matcher.spare + spareBytes;
    matcher.sequences = matcher.literals + blockBytes;
    matcher.start = start;
    matcher.maxDistance = maxDistance;
    matcher.distance = 1;
    matcher.tableBits = tableBits;
    return matcher;
  }

  /** Takes a block for literals alone, which stay where they are. */
  @inline pass(size: u32): void {
    this.literalCount = size;
    this.sequenceCount = 0;
  }

  /** Takes the input's blocks in order. */
  findIn(at: usize, end: usize): void {
    const start = this.start;
    const table = changetype<usize>(this) + 64;
    const shift = <u64>(64 - this.tableBits);
    let distance = this.distance;
    let literal = this.literals;
    let sequence = this.sequences;
    let anchor = at;
    for (at++; at + 8 <= end; ) {
      const word = load<u64>(at);
      const slot = table + (<usize>((hashed(word) * 0x9e3779b97f4a7c15) >> shift) << 2);
      const candidate = start + load<u32>(slot);
      store<u32>(slot, at - start);
      if (load<u32>(at + 1 - distance) == <u32>(word >> 8)) at++;
      else if (!hashed(load<u64>(candidate) ^ word) && at - candidate <= this.maxDistance) distance = <u32>(at - candidate);
      else {
        at += 2 + ((at - anchor) >> PATIENCE_BITS);
        continue;
      }
      const matchEnd = endOfMatch(at + MIN_REPEAT_BYTES, end, distance);
      while (at > anchor && at - distance > start && load<u8>(at - 1) == load<u8>(at - 1 - distance)) at--;
      const found = changetype<Sequence>(sequence);
      found.literalLength = <u32>(at - anchor);
      found.distance = distance;
      found.matchLength = <u32>(matchEnd - at);
      sequence += SEQUENCE_BYTES;
      literal = copyLiterals(literal, anchor, at);
      anchor = at = matchEnd;
    }
    this.distance = distance;
    this.literalCount = <u32>(copyLiterals(literal, anchor, end) - this.literals);
    this.sequenceCount = <u32>(sequence - this.sequences) / SEQUENCE_BYTES;
  }
}

// @ts-ignore: decorator
@inline
function hashed(word: u64): u64 {
  return word << (64 - 8 * HASHED_BYTES);
}

// @ts-ignore: decorator
@inline
function endOfMatch(at: usize, end: usize, distance: u32): usize {
  let same: u32;
  do {
    same = ctz(~<u32>i8x16.bitmask(i8x16.eq(v128.load(at), v128.load(at - distance))));
    at += same;
  } while (same == 16 && at < end);
  return min(at, end);
}

/** Returns the end of the copy. */
// @ts-ignore: decorator
@inline
function copyLiterals(to: usize, from: usize, end: usize): usize {
  const length = end - from;
  let i: usize = 0;
  do {
    v128.store(to + i, v128.load(from + i));
  } while ((i += 16) < length);
  return to + length;
}
