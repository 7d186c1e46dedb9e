// A zstd compressor (RFC 8878) of about the library's level 1. It works in the shared memory and is a twentieth of the size.
import { blockRelease } from "../../core/arena";
import { Buffer } from "../../core/buffer";
import { LITERAL_LENGTH_BITS, MATCH_LENGTH_BITS } from "../../parquet/zstd/sequences";
import { closeMarkedBits, highestBit, lowBits, openBits, putBits } from "./bits";
import { tally } from "./code-lengths";
import { FSE_TABLE_BYTES, FseTable } from "./fse";
import { BLOCK_BYTES, Matcher, Sequence, SEQUENCE_BYTES } from "./matches";
import { LITERALS_SCRATCH_BYTES, MIN_GAIN_BITS, writeLiterals } from "./zstd-literals";

const MAGIC: u32 = 0xfd2fb528;
const WINDOW_BITS: u32 = 20;
const SINGLE_SEGMENT: u32 = 0x20;
const FOUR_BYTE_SIZE: u32 = 0x80;
const COMPRESSED_BLOCK: u32 = 4;
const MIN_MATCH: u32 = 3;
/** Lengths from here on have a symbol for each power of two. */
const LISTED_LENGTHS: u32 = 128;
/** Work that a block has not repaid is left out for a few more, and for longer if the next trial fails too. */
const FIRST_REST_BLOCKS: u32 = 3;
const MAX_REST_BLOCKS: u32 = 12;

function listSymbols(extraBits: usize, out: usize): void {
  for (let symbol: u32 = 0, length: u32 = 0; length < LISTED_LENGTHS; symbol++) {
    for (let left = 1 << <i32>load<u8>(extraBits + symbol); left; left--) store<u8>(out + length++, symbol);
  }
}

/**
 * Gives each sequence its three symbols, and the values that the format codes in place of its distance and match length.
 * Of the three recent distances that a reader keeps, only the latest is used.
 */
function chooseSymbols(first: usize, end: usize, latest: u32, literals: FseTable, offsets: FseTable, matches: FseTable, lists: usize): void {
  listSymbols(LITERAL_LENGTH_BITS, lists);
  listSymbols(MATCH_LENGTH_BITS, lists + LISTED_LENGTHS);
  for (let at = first; at < end; at += SEQUENCE_BYTES) {
    const sequence = changetype<Sequence>(at);
    const literalLength = sequence.literalLength;
    const matchLength = sequence.matchLength - MIN_MATCH;
    const offset = select<u32>(1, sequence.distance + 3, <i32>(sequence.distance == latest) & <i32>(literalLength != 0));
    const literal = literalLength < LISTED_LENGTHS ? <u32>load<u8>(lists + literalLength) : highestBit(literalLength) + 19;
    const match = matchLength < LISTED_LENGTHS ? <u32>load<u8>(lists + matchLength, LISTED_LENGTHS) : highestBit(matchLength) + 36;
    latest = sequence.distance;
    sequence.distance = offset;
    sequence.matchLength = matchLength;
    sequence.symbols = literal | (match << 8) | (highestBit(offset) << 16);
    tally(literals.counts, literal);
    tally(matches.counts, match);
    tally(offsets.counts, highestBit(offset));
  }
}

function writeSequences(first: usize, end: usize, literals: FseTable, offsets: FseTable, matches: FseTable): usize {
  let at = end - SEQUENCE_BYTES;
  let symbols = changetype<Sequence>(at).symbols;
  let literalState = literals.firstState(symbols & 255);
  let matchState = matches.firstState((symbols >> 8) & 255);
  let offsetState = offsets.firstState(symbols >> 16);
  while (true) {
    const sequence = changetype<Sequence>(at);
    let literalBits = <u32>load<u8>(LITERAL_LENGTH_BITS + (symbols & 255));
    let matchBits = <u32>load<u8>(MATCH_LENGTH_BITS + ((symbols >> 8) & 255));
    let offsetBits = symbols >> 16;
    const extras = (lowBits(sequence.distance, offsetBits) << matchBits) | lowBits(sequence.matchLength, matchBits);
    putBits((extras << literalBits) | lowBits(sequence.literalLength, literalBits), literalBits + matchBits + offsetBits);
    if (at == first) break;

    symbols = changetype<Sequence>((at -= SEQUENCE_BYTES)).symbols;
    literalBits = literals.bitsFor(literalState, symbols & 255);
    matchBits = matches.bitsFor(matchState, (symbols >> 8) & 255);
    offsetBits = offsets.bitsFor(offsetState, symbols >> 16);
    const states = (lowBits(literalState, literalBits) << matchBits) | lowBits(matchState, matchBits);
    putBits((states << offsetBits) | lowBits(offsetState, offsetBits), literalBits + matchBits + offsetBits);
    literalState = literals.nextState(literalState, symbols & 255, literalBits);
    matchState = matches.nextState(matchState, (symbols >> 8) & 255, matchBits);
    offsetState = offsets.nextState(offsetState, symbols >> 16, offsetBits);
  }
  matches.putState(matchState);
  offsets.putState(offsetState);
  literals.putState(literalState);
  return closeMarkedBits();
}

/** Writes a table, and adds its mode to the byte at `modes`: 1 for one symbol, 2 for a description. */
function writeTable(table: FseTable, count: u32, maxAccuracy: u32, modes: usize, out: usize): usize {
  out = table.build(count, maxAccuracy, out);
  store<u8>(modes, (load<u8>(modes) | (table.accuracy ? 2 : 1)) << 2);
  return out;
}

/** Writes the sequences section for what `matcher` has found, and returns its end. */
function writeMatches(matcher: Matcher, latest: u32, out: usize): usize {
  const count = matcher.sequenceCount;
  if (count >= 0x7f00) store<u32>(out, 255 | ((count - 0x7f00) << 8));
  else store<u32>(out, count < 128 ? count : 128 | (count >> 8) | ((count & 255) << 8));
  out += 1 + <u32>(count >= 128) + <u32>(count >= 0x7f00);
  if (!count) return out;
  const scratch = matcher.spare;
  const literals = FseTable.cleared(scratch);
  const offsets = FseTable.cleared(scratch + FSE_TABLE_BYTES);
  const matches = FseTable.cleared(scratch + 2 * FSE_TABLE_BYTES);
  const last = matcher.sequences + count * SEQUENCE_BYTES;
  chooseSymbols(matcher.sequences, last, latest, literals, offsets, matches, scratch + 3 * FSE_TABLE_BYTES);
  openBits(writeTable(matches, count, 9, out, writeTable(offsets, count, 8, out, writeTable(literals, count, 9, out, out + 1))));
  return writeSequences(matcher.sequences, last, literals, offsets, matches);
}

/** Repeats take most of a writer's time and a reader's. They must save a sixth, or two bytes each and something for the search. */
function repeatsRepay(matcher: Matcher, size: u32, literalBytes: u32, allBytes: u32): bool {
  if (!matcher.literalCount) return true;
  // The repeated bytes are taken to cost what the others do.
  const without = (<u64>literalBytes * size) / matcher.literalCount;
  return <u64>allBytes + min<u64>(without / 6, 2 * matcher.sequenceCount + (size >> 6)) < without;
}

/** Appends one frame. */
export function appendZstd(arena: usize, start: usize, length: u32, out: Buffer): void {
  const hasWindow = length >> WINDOW_BITS != 0;
  const header = out.extend(length < 256 ? 6 : 9 + <u32>hasWindow);
  store<u32>(header, MAGIC);
  store<u8>(header, (length < 256 ? 0 : FOUR_BYTE_SIZE) | (hasWindow ? 0 : SINGLE_SEGMENT), 4);
  store<u8>(header, (WINDOW_BITS - 10) << 3, 5);
  store<u32>(header + <u32>hasWindow, length, 5);

  const matcher = Matcher.create(arena, start, length, 1 << WINDOW_BITS, LITERALS_SCRATCH_BYTES);
  let latest: u32 = 1;
  let restBlocks = FIRST_REST_BLOCKS;
  let restLeft: u32 = 0;
  let isSmaller = true;
  do {
    const size = min(length, BLOCK_BYTES);
    const literals = restLeft ? start : matcher.literals;
    if (restLeft) matcher.pass(size);
    else matcher.findIn(start, start + size);
    // A literal takes at most 11 bits, and a sequence 80.
    const block = out.reserve(size + (size >> 1) + matcher.sequenceCount * 10 + 1024);
    let end = block;
    if (isSmaller || !restLeft) {
      const literalsEnd = writeLiterals(literals, matcher.literalCount, matcher.spare, block + 3);
      end = writeMatches(matcher, latest, literalsEnd);
      isSmaller = end - block - 3 + (size >> MIN_GAIN_BITS) < size;
      const repays = repeatsRepay(matcher, size, <u32>(literalsEnd - block), <u32>(end - block));
      if (!restLeft && !repays) {
        restLeft = restBlocks + 1;
        restBlocks = MAX_REST_BLOCKS;
      } else if (!restLeft) restBlocks = FIRST_REST_BLOCKS;
    }
    if (restLeft) restLeft--;
    if (isSmaller) latest = matcher.sequenceCount ? matcher.distance : latest;
    else memory.copy(block + 3, start, size);
    const stored = isSmaller ? <u32>(end - block - 3) : size;
    store<u16>(block, (stored << 3) | (isSmaller ? COMPRESSED_BLOCK : 0) | <u32>(size == length));
    store<u8>(block, stored >> 13, 2);
    out.length += 3 + stored;
    start += size;
    length -= size;
  } while (length);
  blockRelease(changetype<usize>(matcher));
}

/** Returns a `Buffer` that holds one frame. */
export function zstdCompress(arena: usize, start: usize, length: u32): usize {
  const out = Buffer.create(arena, (length >> 2) + 2048);
  appendZstd(arena, start, length, out);
  return changetype<usize>(out);
}
