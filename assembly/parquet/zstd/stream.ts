// A frame of any length, expanded a block at a time into a buffer whose end slides back to its start.
import { arenaAllocate } from "../../core/arena";
import { XxHash } from "../../core/xxhash";
import { expandBlocks, startFrame } from "./frame";
import { FrameState, MAX_BLOCK_BYTES } from "./frame-state";

@unmanaged
class Stream {
  /** What the latest block gave. JavaScript reads these two words. */
  output: usize;
  outputLength: usize;
  frame: FrameState;
  windowBytes: usize;
  checksum: XxHash;
  /** Where the bytes start that the checksum has yet to take. */
  unchecked: usize;
}

/** `capacity` must hold either the whole content, or the window and a block. */
export function zstdStreamCreate(arena: usize, windowBytes: u32, capacity: u32): usize {
  const stream = changetype<Stream>(arenaAllocate(arena, offsetof<Stream>()));
  stream.unchecked = arenaAllocate(arena, capacity);
  stream.frame = startFrame(arena, stream.unchecked, capacity);
  stream.windowBytes = windowBytes;
  stream.checksum = XxHash.create(arena);
  return changetype<usize>(stream);
}

/** `block` is one block with its header, which this changes. False if it is damaged. */
export function zstdStreamExpand(address: usize, block: usize, length: u32): bool {
  const stream = changetype<Stream>(address);
  const frame = stream.frame;
  if (frame.outEnd - frame.out < MAX_BLOCK_BYTES && frame.out - frame.outStart > stream.windowBytes) {
    const distance = frame.out - frame.outStart - stream.windowBytes;
    memory.copy(frame.outStart, frame.outStart + distance, stream.windowBytes);
    frame.out -= distance;
    stream.unchecked -= distance;
  }
  stream.output = frame.out;
  store<u8>(block, load<u8>(block) | 1); // As the last one, so that expanding stops after it.
  if (!expandBlocks(frame, block, block + length)) return false;
  stream.outputLength = frame.out - stream.output;
  stream.unchecked = stream.checksum.add(stream.unchecked, frame.out);
  return true;
}

export function zstdStreamChecksum(address: usize): u32 {
  const stream = changetype<Stream>(address);
  return <u32>stream.checksum.finish(stream.unchecked, stream.frame.out);
}
