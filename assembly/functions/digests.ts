// MD5 (RFC 1321), SHA-256 (FIPS 180-4) and two quick hashes. The digests' constants are computed, which saves the tables.
import { arenaAllocate } from "../core/arena";
import { XxHash } from "../core/xxhash";
import { callAt } from "./call";

const BLOCK_BYTES: u32 = 64;

// @ts-ignore: decorator
@inline
function word(words: usize, index: u32): u32 {
  return load<u32>(words + (index << 2));
}

function fractionBits(value: f64): u32 {
  return <u32>(<u64>((value - Math.floor(value)) * 4294967296));
}

/** 64 constants for the rounds, and then the first state. */
function writeConstants(isSha: bool, out: usize): void {
  for (let i: u32 = 0, prime: u32 = 1; i < 64; i++) {
    for (let divisor: u32 = 0; divisor != prime; ) for (prime++, divisor = 2; prime % divisor; ) divisor++;
    store<u32>(out + (i << 2), fractionBits(isSha ? Math.cbrt(prime) : abs(Math.sin(i + 1))));
    if (i < 8) store<u32>(out + (i << 2), fractionBits(sqrt<f64>(prime)), 256);
  }
  if (!isSha) v128.store(out, i32x4(0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476), 256);
}

function addMd5Block(constants: usize, block: usize, state: usize): void {
  let a = word(state, 0), b = word(state, 1), c = word(state, 2), d = word(state, 3);
  for (let i: u32 = 0; i < 64; i++) {
    const round = i >> 4;
    const mixed = round == 0 ? (b & c) | (~b & d) : round == 1 ? (d & b) | (~d & c) : round == 2 ? b ^ c ^ d : c ^ (b | ~d);
    const place = round == 0 ? i : round == 1 ? 5 * i + 1 : round == 2 ? 3 * i + 5 : 7 * i;
    const shifts: u32 = round == 0 ? 0x16110c07 : round == 1 ? 0x140e0905 : round == 2 ? 0x17100b04 : 0x150f0a06;
    const next = b + rotl<u32>(a + mixed + word(constants, i) + word(block, place & 15), shifts >> ((i & 3) << 3));
    a = d, d = c, c = b, b = next;
  }
  v128.store(state, i32x4.add(v128.load(state), i32x4(a, b, c, d)));
}

/** The block is overwritten with the message schedule. */
function addShaBlock(constants: usize, block: usize, state: usize): void {
  let a = word(state, 0), b = word(state, 1), c = word(state, 2), d = word(state, 3);
  let e = word(state, 4), f = word(state, 5), g = word(state, 6), h = word(state, 7);
  for (let i: u32 = 0; i < 64; i++) {
    let input = word(block, i & 15);
    const x = word(block, (i + 1) & 15), y = word(block, (i + 14) & 15);
    if (i < 16) input = bswap(input);
    else input += (rotr(x, 7) ^ rotr(x, 18) ^ (x >> 3)) + word(block, (i + 9) & 15) + (rotr(y, 17) ^ rotr(y, 19) ^ (y >> 10));
    store<u32>(block + ((i & 15) << 2), input);
    const first = h + (rotr(e, 6) ^ rotr(e, 11) ^ rotr(e, 25)) + ((e & f) ^ (~e & g)) + word(constants, i) + input;
    const second = (rotr(a, 2) ^ rotr(a, 13) ^ rotr(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
    h = g, g = f, f = e, e = d + first, d = c, c = b, b = a, a = first + second;
  }
  v128.store(state, i32x4.add(v128.load(state), i32x4(a, b, c, d)));
  v128.store(state, i32x4.add(v128.load(state, 16), i32x4(e, f, g, h)), 16);
}

/** (bytes) */
export function digests(address: usize, isSha: bool): void {
  const call = callAt(address);
  const size: u32 = isSha ? 32 : 16;
  const block = arenaAllocate(call.arena, BLOCK_BYTES + 288);
  const constants = block + BLOCK_BYTES;
  writeConstants(isSha, constants);
  for (let row: u32 = 0; row < call.count; row++) {
    const length = call.length(0, row);
    const state = call.newText(row, size);
    memory.copy(state, constants + 256, size);
    // A set bit follows the message, and its length in bits ends the last block.
    for (let done: u32 = 0; done < length + 9; done += BLOCK_BYTES) {
      memory.fill(block, 0, BLOCK_BYTES);
      if (done < length) memory.copy(block, call.start(0, row) + done, min(length - done, BLOCK_BYTES));
      if (length - done < BLOCK_BYTES) store<u8>(block + length - done, 0x80);
      if (done + BLOCK_BYTES >= length + 9) store<u64>(block, isSha ? bswap(<u64>length << 3) : <u64>length << 3, 56);
      if (isSha) addShaBlock(constants, block, state);
      else addMd5Block(constants, block, state);
    }
    if (isSha) for (let i: u32 = 0; i < 8; i++) store<u32>(state + (i << 2), bswap(word(state, i)));
  }
}

/** (bytes, …). MurmurHash3's x86_32. */
export function murmurHashes(address: usize): void {
  const call = callAt(address);
  for (let row: u32 = 0; row < call.count; row++) {
    let hash: u32 = 104729;
    for (let index: u32 = 0; index < call.operandCount; index++) {
      const length = call.length(index, row);
      for (let done: u32 = 0; done < length; done += 4) {
        const isWhole = length - done >= 4;
        const block = load<u32>(call.start(index, row) + done) & (isWhole ? ~0 : (1 << (length << 3)) - 1);
        hash ^= rotl<u32>(block * 0xcc9e2d51, 15) * 0x1b873593;
        if (isWhole) hash = rotl<u32>(hash, 13) * 5 + 0xe6546b64;
      }
      hash ^= length;
      hash = (hash ^ (hash >> 16)) * 0x85ebca6b;
      hash = (hash ^ (hash >> 13)) * 0xc2b2ae35;
      hash ^= hash >> 16;
    }
    call.set<i64>(row, <i32>hash);
  }
}

/** (bytes, …). Each hash is the seed of the next. */
export function xxHashes(address: usize): void {
  const call = callAt(address);
  const state = XxHash.create(call.arena);
  for (let row: u32 = 0; row < call.count; row++) {
    let hash: u64 = 0;
    for (let index: u32 = 0; index < call.operandCount; index++) {
      const start = call.start(index, row);
      hash = state.restart(hash).finish(start, start + call.length(index, row));
    }
    call.set<u64>(row, hash);
  }
}
