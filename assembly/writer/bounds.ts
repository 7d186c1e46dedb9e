// The least and greatest of some PLAIN values, in the order that Parquet defines for their type.
import { Stored } from "../../src/formats/parquet-writer/abi";
import { arenaAllocateZeroed } from "../core/arena";
import { compareBytes } from "../core/bytes";
import { bytesPrefix } from "../variant/keys";
import { SIGN_BIT } from "../vector/slot";

/** An unsigned word in the order of the values. Only text and wide decimals can differ and have the same word. */
// @ts-ignore: decorator
@inline
function leadingWord(stored: Stored, at: usize): u64 {
  if (stored == Stored.Bytes) return bytesPrefix(at + 4, load<u32>(at));
  if (stored == Stored.Int64) return load<u64>(at) ^ SIGN_BIT;
  if (stored == Stored.Int32) return <u64>(<i64>load<i32>(at)) ^ SIGN_BIT;
  if (stored == Stored.Boolean) return load<u8>(at);
  if (stored == Stored.WideDecimal) return bswap<u64>(load<u64>(at)) ^ SIGN_BIT;
  const bits = stored == Stored.Double ? load<u64>(at) : <u64>load<u32>(at) << 32;
  return bits ^ (<u64>(<i64>bits >> 63) | SIGN_BIT);
}

/** Orders two values that have the same leading word. Of equal wide decimals, either may come first. */
// @ts-ignore: decorator
@inline
function breakTie(stored: Stored, a: usize, b: usize): i32 {
  if (stored == Stored.Bytes) return compareBytes(a + 4, load<u32>(a), b + 4, load<u32>(b));
  return stored == Stored.WideDecimal ? compareBytes(a, 16, b, 16) : 0;
}

/** A NaN is beyond the infinity of its sign, so one of the bounds is a NaN if any value is. */
@unmanaged
export class Bounds {
  /** The addresses of two of the values; 0 if there are none. */
  least: usize;
  greatest: usize;
  private leastWord: u64;
  private greatestWord: u64;

  @inline clear(): void {
    this.least = this.greatest = 0;
  }

  @inline include(stored: Stored, at: usize): void {
    const word = leadingWord(stored, at);
    if (!this.least || word < this.leastWord || (word == this.leastWord && breakTie(stored, at, this.least) < 0)) {
      this.least = at;
      this.leastWord = word;
    }
    if (!this.greatest || word > this.greatestWord || (word == this.greatestWord && breakTie(stored, at, this.greatest) > 0)) {
      this.greatest = at;
      this.greatestWord = word;
    }
  }

  /** Takes 64-bit values that lie one after another. */
  includeWords(stored: Stored, at: usize, end: usize): void {
    const flips: u64 = stored == Stored.Double ? ~SIGN_BIT : 0;
    while (at < end) {
      this.include(stored, at);
      const least = this.leastWord ^ SIGN_BIT;
      const range = this.greatestWord - this.leastWord;
      do at += 8;
      while (at < end && (load<u64>(at) ^ (<u64>(load<i64>(at) >> 63) & flips)) - least <= range);
    }
  }

  includeBounds(stored: Stored, other: Bounds): void {
    for (let side = 0; other.least && side < 2; side++) this.include(stored, side ? other.greatest : other.least);
  }
}

/** Takes a list of values' addresses, some of which may be 0. Returns where those of the least and the greatest lie. */
export function boundsAmong(arena: usize, stored: Stored, values: usize, count: u32): usize {
  const bounds = changetype<Bounds>(arenaAllocateZeroed(arena, offsetof<Bounds>()));
  for (; count; count--, values += 4) if (load<usize>(values)) bounds.include(stored, load<usize>(values));
  return changetype<usize>(bounds);
}
