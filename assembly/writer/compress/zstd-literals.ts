// The literals section of a zstd block (RFC 8878, sections 3.1.1.3.1 and 4.2).
import { closeMarkedBits, lowBits, openBits, putBits } from "./bits";
import { countBytes, countOf, COUNTS_BYTES, findCodeLengths, tally } from "./code-lengths";
import { FSE_TABLE_BYTES, FseTable } from "./fse";

const MAX_CODE_BITS: u32 = 11;
const MAX_WEIGHT_ACCURACY: u32 = 6;
const MAX_LISTED_WEIGHTS: u32 = 128;
const MIN_CODED_LITERALS: u32 = 64;
const COMPRESSED: u32 = 2;
/** Bytes are left as they are unless coding saves one part in 2^this. */
export const MIN_GAIN_BITS: u32 = 4;

// The scratch holds the counts; each byte's weight; its code above the code's length, as a `u32`; and a table.
const WEIGHTS: usize = COUNTS_BYTES;
const CODES: usize = WEIGHTS + 272;
const TABLE: usize = CODES + 1024;
export const LITERALS_SCRATCH_BYTES: usize = TABLE + FSE_TABLE_BYTES;

/** Returns the end of the description, or 0 if the format has none for these weights. */
function describeWeights(weights: usize, count: u32, scratch: usize, out: usize): usize {
  if (count <= MAX_LISTED_WEIGHTS) {
    store<u8>(weights + count, 0);
    store<u8>(out++, 127 + count);
    for (let i: u32 = 0; i < count; i += 2) store<u8>(out++, (load<u8>(weights + i) << 4) | load<u8>(weights + i, 1));
    return out;
  }
  const table = FseTable.cleared(scratch);
  for (let i: u32 = 0; i < count; i++) tally(table.counts, load<u8>(weights + i));
  openBits(table.build(count, MAX_WEIGHT_ACCURACY, out + 1));
  // Two states take turns.
  let state = table.firstState(load<u8>(weights + --count));
  let other = table.firstState(load<u8>(weights + --count));
  while (count) {
    const weight = <u32>load<u8>(weights + --count);
    const bits = table.bitsFor(state, weight);
    putBits(lowBits(state, bits), bits);
    const next = table.nextState(state, weight, bits);
    state = other;
    other = next;
  }
  table.putState(state);
  table.putState(other);
  const end = closeMarkedBits();
  store<u8>(out, end - out - 1);
  return table.accuracy && end - out <= 128 ? end : 0;
}

function writeStream(start: usize, end: usize, codes: usize, out: usize): usize {
  let pending: u64 = 0;
  let pendingCount: u64 = 0;
  // A shift takes only the low six bits of its count, which are an entry's length.
  for (; end >= start + 5; end -= 5) {
    const a = <u64>countOf(codes, load<u8>(end - 5));
    const b = <u64>countOf(codes, load<u8>(end - 5, 1));
    const c = <u64>countOf(codes, load<u8>(end - 5, 2));
    const d = <u64>countOf(codes, load<u8>(end - 5, 3));
    const e = <u64>countOf(codes, load<u8>(end - 5, 4));
    pending |= (((((((((a >> 8) << b) | (b >> 8)) << c) | (c >> 8)) << d) | (d >> 8)) << e) | (e >> 8)) << pendingCount;
    pendingCount = (pendingCount + a + b + c + d + e) & 63;
    store<u64>(out, pending);
    out += <usize>(pendingCount >> 3);
    pending >>= pendingCount & ~7;
    pendingCount &= 7;
  }
  openBits(out);
  putBits(pending, <u32>pendingCount);
  while (end > start) {
    const entry = countOf(codes, load<u8>(--end));
    putBits(entry >> 8, entry & 63);
  }
  return closeMarkedBits();
}

/** Returns 0 if coding would save too little to be worth a reader's time. */
function writeCoded(literals: usize, count: u32, scratch: usize, out: usize): usize {
  const weights = scratch + WEIGHTS;
  const codes = scratch + CODES;
  countBytes(literals, count, scratch);
  const longest = findCodeLengths(scratch, 256, MAX_CODE_BITS, weights);
  let bits: u32 = 0;
  let last: u32 = 0;
  for (let symbol: u32 = 0; symbol < 256; symbol++) {
    const length = <u32>load<u8>(weights + symbol);
    if (!length) continue;
    bits += length * countOf(scratch, symbol);
    store<u8>(weights + (last = symbol), longest + 1 - length);
  }
  if (!longest || (bits >> 3) + (count >> MIN_GAIN_BITS) + 48 > count) return 0;
  for (let weight: u32 = 1, code: u32 = 0; weight <= longest; weight++, code >>= 1) {
    for (let symbol: u32 = 0; symbol <= last; symbol++) {
      if (<u32>load<u8>(weights + symbol) == weight) store<u32>(codes + (symbol << 2), (code++ << 8) | (longest + 1 - weight));
    }
  }
  const format: u32 = 1 + <u32>(count >= 1 << 10) + <u32>(count >= 1 << 14);
  const body = out + 2 + format;
  const jumps = describeWeights(weights, last, scratch + TABLE, body);
  if (!jumps) return 0;
  const share = (count + 3) >> 2;
  let end = jumps + 6;
  for (let stream: u32 = 0; stream < 4; stream++) {
    const start = end;
    end = writeStream(literals + stream * share, literals + min(count, (stream + 1) * share), codes, start);
    if (stream < 3) store<u16>(jumps + (stream << 1), end - start);
  }
  if (end - body >= count) return 0;
  const header = <u64>(COMPRESSED | (format << 2) | (count << 4)) | (<u64>(end - body) << (10 + 4 * format));
  for (let i: u32 = 0; i < 2 + format; i++) store<u8>(out + i, header >> (i << 3));
  return end;
}

/** Returns the end of the section. */
export function writeLiterals(literals: usize, count: u32, scratch: usize, out: usize): usize {
  const end: usize = count < MIN_CODED_LITERALS ? 0 : writeCoded(literals, count, scratch, out);
  if (end) return end;
  store<u32>(out, count < 32 ? count << 3 : (count << 4) | 12);
  out += count < 32 ? 1 : 3;
  memory.copy(out, literals, count);
  return out + count;
}
