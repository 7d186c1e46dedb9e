// XXH64, of bytes that may come in pieces.
import { arenaAllocate } from "./arena";

const PRIME_1: u64 = 0x9e3779b185ebca87;
const PRIME_2: u64 = 0xc2b2ae3d27d4eb4f;
const PRIME_3: u64 = 0x165667b19e3779f9;
const PRIME_4: u64 = 0x85ebca77c2b2ae63;
const PRIME_5: u64 = 0x27d4eb2f165667c5;
const STRIPE_BYTES: usize = 32;

// @ts-ignore: decorator
@inline
function mix(lane: u64, word: u64): u64 {
  return rotl<u64>(lane + word * PRIME_2, 31) * PRIME_1;
}

@unmanaged
export class XxHash {
  a: u64;
  b: u64;
  c: u64;
  d: u64;
  stripedBytes: u64;

  static create(arena: usize): XxHash {
    return changetype<XxHash>(arenaAllocate(arena, offsetof<XxHash>())).restart(0);
  }

  restart(seed: u64): XxHash {
    this.a = seed + PRIME_1 + PRIME_2;
    this.b = seed + PRIME_2;
    this.c = seed;
    this.d = seed - PRIME_1;
    this.stripedBytes = 0;
    return this;
  }

  /** Takes whole stripes, and returns where the rest starts. */
  add(at: usize, end: usize): usize {
    for (; end - at >= STRIPE_BYTES; at += STRIPE_BYTES) {
      this.a = mix(this.a, load<u64>(at));
      this.b = mix(this.b, load<u64>(at, 8));
      this.c = mix(this.c, load<u64>(at, 16));
      this.d = mix(this.d, load<u64>(at, 24));
      this.stripedBytes += STRIPE_BYTES;
    }
    return at;
  }

  /** Takes the last bytes. */
  finish(at: usize, end: usize): u64 {
    at = this.add(at, end);
    // Until a stripe is taken, this lane is the seed.
    let hash = this.c + PRIME_5;
    if (this.stripedBytes) {
      hash = rotl<u64>(this.a, 1) + rotl<u64>(this.b, 7) + rotl<u64>(this.c, 12) + rotl<u64>(this.d, 18);
      for (let lane: usize = 0; lane < STRIPE_BYTES; lane += 8) hash = (hash ^ mix(0, load<u64>(changetype<usize>(this) + lane))) * PRIME_1 + PRIME_4;
    }
    hash += this.stripedBytes + (end - at);
    for (; end - at >= 8; at += 8) hash = rotl<u64>(hash ^ mix(0, load<u64>(at)), 27) * PRIME_1 + PRIME_4;
    for (; end - at >= 4; at += 4) hash = rotl<u64>(hash ^ (<u64>load<u32>(at) * PRIME_1), 23) * PRIME_2 + PRIME_3;
    for (; at < end; at++) hash = rotl<u64>(hash ^ (<u64>load<u8>(at) * PRIME_5), 11) * PRIME_1;
    hash = (hash ^ (hash >> 33)) * PRIME_2;
    hash = (hash ^ (hash >> 29)) * PRIME_3;
    return hash ^ (hash >> 32);
  }
}

/** A zstd frame's content checksum is the low word. */
export function zstdChecksum(arena: usize, at: usize, length: u32): u32 {
  return <u32>XxHash.create(arena).finish(at, at + length);
}
