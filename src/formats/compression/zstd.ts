// zstd in a kernel of our own. On Parquet pages it is about half again as fast as the library's WASM build, which reads
// bits by 32-bit words and has a separate memory to copy through.
import type { Arena } from "../../core/arena.js";
import type { Address } from "../../core/vector.js";
import {
  CHECKSUM_BYTES,
  CHECKSUM_FLAG,
  FLAGS_AT,
  frameHeaderBytes,
  isSkippableMagic,
  MAX_BLOCK_BYTES,
  parseFrameHeader,
  ZSTD_MAGIC,
} from "./zstd-frame.js";

/** No frame, skippable or not, is shorter. */
const MIN_FRAME_BYTES = 8;

/** Whether the source is zstd frames of exactly `size` bytes. */
export function zstdExpand(arena: Arena, source: Address, length: number, destination: Address, size: number): boolean {
  return expandUpTo(arena, source, length, destination, size) === size;
}

/** For frames whose size nothing gives. `check` may refuse the most that they can hold. Undefined if they are damaged. */
export function zstdExpandUnsized(
  arena: Arena,
  source: Address,
  length: number,
  check: (size: number) => void,
): { address: Address; length: number } | undefined {
  const capacity = boundOf(arena, source, source + length);
  check(capacity);
  return arena.withScratch((scratch) => {
    const room = scratch.allocate(capacity);
    const size = expandUpTo(arena, source, length, room, capacity);
    if (size < 0) return undefined;
    const address = arena.allocate(size);
    arena.runtime.kernels.copyMemory(address, room, size);
    return { address, length: size };
  });
}

/** From the headers of the blocks: a raw or repeating one gives its size, and a compressed one has a limit. */
function boundOf({ runtime: { view, u8 } }: Arena, at: Address, end: Address): number {
  let bound = 0;
  while (end - at >= MIN_FRAME_BYTES) {
    if (isSkippableMagic(view.getUint32(at, true))) {
      at += MIN_FRAME_BYTES + view.getUint32(at + 4, true);
      continue;
    }
    const flags = u8[at + FLAGS_AT];
    at += frameHeaderBytes(flags);
    for (let isLast = 0; !isLast && at < end; ) {
      const header = view.getUint32(at, true) & 0xffffff;
      const [type, size] = [(header >> 1) & 3, header >> 3];
      isLast = header & 1;
      bound += type < 2 ? size : MAX_BLOCK_BYTES;
      at += 3 + (type === 1 ? 1 : size);
    }
    if (flags & CHECKSUM_FLAG) at += CHECKSUM_BYTES;
  }
  return bound;
}

/** Returns the bytes written, or -1. */
function expandUpTo(arena: Arena, source: Address, length: number, destination: Address, size: number): number {
  const { runtime } = arena;
  const end = source + length;
  let at = source;
  let out = destination;
  while (end - at >= MIN_FRAME_BYTES) {
    const magic = runtime.view.getUint32(at, true);
    if (isSkippableMagic(magic)) {
      at += MIN_FRAME_BYTES + runtime.view.getUint32(at + 4, true);
      continue;
    }
    const blocks = at + frameHeaderBytes(runtime.u8[at + FLAGS_AT]);
    if (magic !== ZSTD_MAGIC || blocks > end) return -1;
    const { contentSize, hasChecksum } = parseFrameHeader(runtime.u8.subarray(at, blocks));
    at = runtime.kernels.zstdExpandBlocks(arena.address, blocks, end - blocks, out, destination + size - out) >>> 0;
    const written = runtime.kernels.zstdExpandedBytes() >>> 0;
    if (!at || written !== (contentSize ?? written)) return -1;
    if (hasChecksum) {
      const checksum = arena.withScratch(({ address }) => runtime.kernels.zstdChecksum(address, out, written));
      if (checksum !== runtime.view.getInt32(at, true)) return -1;
      at += CHECKSUM_BYTES;
    }
    out += written;
  }
  return at === end ? out - destination : -1;
}
