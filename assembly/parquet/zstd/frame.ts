// The blocks of one zstd frame (RFC 8878, section 3.1.1.2), expanded in place in the shared memory.
// Every length, table and offset is checked. The output's slack may be overwritten.
import { blockAllocate, blockRelease } from "../../core/arena";
import { streamBits } from "./entropy";
import { FrameState, HUFFMAN_TABLE, LITERALS, MAX_BLOCK_BYTES, SCRATCH } from "./frame-state";
import { decodeFourStreams, decodeStream, readHuffmanTable } from "./huffman";
import { expandSequences } from "./sequences";

/** Of a block, and of its literals. */
const enum Storage {
  Raw,
  Repeated,
  Compressed,
  /** Literals that use the previous Huffman table. */
  Treeless,
}

/** Returns where the literals section ends, or 0 if it is damaged. */
function expandLiterals(frame: FrameState, at: usize, end: usize): usize {
  const header = load<u64>(at);
  const storage = <i32>header & 3;
  const format = (<u32>header >> 2) & 3;
  const buffer = changetype<usize>(frame) + LITERALS;
  let count: u32;
  let length: u32;
  if (storage < Storage.Compressed) {
    count = format & 1 ? (<u32>header >> 4) & (format == 1 ? 0xfff : 0xfffff) : (<u32>header >> 3) & 31;
    length = storage == Storage.Raw ? count : 1;
    at += format & 1 ? 2 + (format >> 1) : 1;
  } else {
    const width: u32 = 6 + 4 * max(format, 1);
    count = <u32>(header >> 4) & ((1 << width) - 1);
    length = <u32>(header >> (4 + width)) & ((1 << width) - 1);
    at += 2 + max(format, 1);
  }
  if (at > end || length > <u32>(end - at) || count > min(MAX_BLOCK_BYTES, <u32>(frame.outEnd - frame.out))) return 0;
  end = at + length;
  frame.literals = storage == Storage.Raw ? at : buffer;
  frame.literalsEnd = frame.literals + count;
  if (storage == Storage.Repeated) memory.fill(buffer, load<u8>(at), count);
  if (storage < Storage.Compressed) return end;

  const table = changetype<usize>(frame) + HUFFMAN_TABLE;
  if (storage == Storage.Compressed) {
    at = readHuffmanTable(at, end, changetype<usize>(frame) + SCRATCH, table);
    frame.hasHuffmanTable = at != 0;
  }
  if (!frame.hasHuffmanTable) return 0;
  if (format) return decodeFourStreams(table, at, end, buffer, count) ? end : 0;
  return decodeStream(table, at, streamBits(at, end), buffer, buffer + count) ? end : 0;
}

function append(frame: FrameState, from: usize, length: usize, repeats: bool): bool {
  if (length > frame.outEnd - frame.out) return false;
  if (repeats) memory.fill(frame.out, load<u8>(from), length);
  else memory.copy(frame.out, from, length);
  frame.out += length;
  return true;
}

/** Returns where the last block ends, or 0 for damage. */
export function expandBlocks(frame: FrameState, at: usize, end: usize): usize {
  while (end - at >= 3) {
    const header = load<u32>(at) & 0xffffff;
    const storage = <i32>(header >> 1) & 3;
    const size = header >> 3;
    const length: u32 = storage == Storage.Repeated ? 1 : size;
    at += 3;
    if (storage > Storage.Compressed || size > MAX_BLOCK_BYTES || length > <u32>(end - at)) return 0;
    if (storage == Storage.Compressed) {
      const sequences = expandLiterals(frame, at, at + length);
      if (!sequences || !expandSequences(frame, sequences, at + length)) return 0;
      if (!append(frame, frame.literals, frame.literalsEnd - frame.literals, false)) return 0;
    } else if (!append(frame, at, size, storage == Storage.Repeated)) return 0;
    at += length;
    if (header & 1) return at;
  }
  return 0;
}

/** The state is a block of `arena`. */
export function startFrame(arena: usize, out: usize, capacity: u32): FrameState {
  const frame = changetype<FrameState>(blockAllocate(arena, LITERALS + min(capacity, MAX_BLOCK_BYTES)));
  frame.outStart = frame.out = out;
  frame.outEnd = out + capacity;
  frame.offset1 = 1;
  frame.offset2 = 4;
  frame.offset3 = 8;
  frame.literalLengthAccuracy = frame.offsetAccuracy = frame.matchLengthAccuracy = -1;
  frame.hasHuffmanTable = false;
  return frame;
}

let expandedBytes: u32 = 0;

/** `at` follows the frame's header. Returns where its last block ends, or 0 if it is damaged or exceeds `capacity`. */
export function zstdExpandBlocks(arena: usize, at: usize, length: u32, out: usize, capacity: u32): usize {
  const frame = startFrame(arena, out, capacity);
  const end = expandBlocks(frame, at, at + length);
  expandedBytes = <u32>(frame.out - out);
  blockRelease(changetype<usize>(frame));
  return end;
}

/** What this thread's latest `zstdExpandBlocks` wrote. */
export function zstdExpandedBytes(): u32 {
  return expandedBytes;
}
