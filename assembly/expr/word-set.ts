// A few 64-bit constants, each at a place of its own in a table, so that a test is one load and has no branch.
import { WORD_SET_BITS } from "../../src/core/operations";
import { hashWord } from "../core/bytes";
import { broadcast } from "../vector/move";

const MAX_TRIES: u32 = 32;

// @ts-ignore: decorator
@inline
function entryOf(set: usize, factor: u64, word: u64): usize {
  return set + (<usize>((word * factor) >> (64 - WORD_SET_BITS)) << 3);
}

/** `set` has room for 2^WORD_SET_BITS words and a factor. False if no factor was found that keeps the words apart. */
export function buildWordSet(words: usize, count: u32, set: usize): bool {
  for (let attempt: u32 = 1; attempt <= MAX_TRIES; attempt++) {
    const factor = hashWord(attempt) | 1;
    // Spare places hold a member too, which no word that leads there can equal.
    broadcast(8, words, 1 << WORD_SET_BITS, set);
    for (let i: u32 = 0; i < count; i++) store<u64>(entryOf(set, factor, load<u64>(words + (i << 3))), load<u64>(words + (i << 3)));
    store<u64>(set + (8 << WORD_SET_BITS), factor);
    let found: u32 = 0;
    for (let i: u32 = 0; i < count; i++) found += <u32>has(set, factor, load<u64>(words + (i << 3)));
    if (found == count) return true;
  }
  return false;
}

// @ts-ignore: decorator
@inline
function has(set: usize, factor: u64, word: u64): bool {
  return load<u64>(entryOf(set, factor, word)) == word;
}

export function maskInWordSet(set: usize, data: usize, count: u32, out: usize): void {
  const factor = load<u64>(set + (8 << WORD_SET_BITS));
  for (const end = out + count; out < end; out += 2, data += 16) {
    store<u8>(out, <u8>has(set, factor, load<u64>(data)));
    store<u8>(out, <u8>has(set, factor, load<u64>(data, 8)), 1);
  }
}
