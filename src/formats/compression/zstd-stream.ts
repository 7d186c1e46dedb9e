// zstd frames of any length, as they arrive.
import type { Arena } from "../../core/arena.js";
import { VarietalError } from "../../core/errors.js";
import { damagedData } from "./damage.js";
import {
  CHECKSUM_BYTES,
  FLAGS_AT,
  frameHeaderBytes,
  isSkippableMagic,
  littleEndian,
  MAX_BLOCK_BYTES,
  parseFrameHeader,
  ZSTD_MAGIC,
} from "./zstd-frame.js";

const BLOCK_HEADER_BYTES = 3;
/** What the zstd command accepts unless told otherwise. */
const MAX_WINDOW_BYTES = 128 << 20;
const RLE_BLOCK = 1;

/** Hands out exact lengths of a stream. */
class Input {
  #chunk: Uint8Array = new Uint8Array(0);

  constructor(readonly chunks: AsyncIterator<Uint8Array>) {}

  async hasMore(): Promise<boolean> {
    while (this.#chunk.length === 0) {
      const { done, value } = await this.chunks.next();
      if (done) return false;
      this.#chunk = value;
    }
    return true;
  }

  /** `prefix`, and then the next `length` bytes. */
  async take(length: number, prefix: ArrayLike<number> = []): Promise<Uint8Array> {
    const bytes = new Uint8Array(prefix.length + length);
    bytes.set(prefix);
    for (let filled = prefix.length; filled < bytes.length; ) {
      if (!(await this.hasMore())) throw damagedData("zstd");
      const part = this.#chunk.subarray(0, bytes.length - filled);
      bytes.set(part, filled);
      filled += part.length;
      this.#chunk = this.#chunk.subarray(part.length);
    }
    return bytes;
  }
}

async function* expandFrame(arena: Arena, input: Input, magic: Uint8Array): AsyncGenerator<Uint8Array> {
  const flagged = await input.take(1, magic);
  const headerBytes = await input.take(frameHeaderBytes(flagged[FLAGS_AT]) - flagged.length, flagged);
  const header = parseFrameHeader(headerBytes);
  if (header.windowBytes > MAX_WINDOW_BYTES) {
    throw new VarietalError("UNSUPPORTED", "The zstd data needs a window of over 128 MB", {
      hint: "Compress it again without --long.",
    });
  }
  const { runtime } = arena;
  const { kernels } = runtime;
  const { windowBytes, contentSize, hasChecksum } = header;
  // The window slides once the room after it is full.
  const capacity = Math.min(contentSize ?? Infinity, 1.5 * windowBytes + 2 * MAX_BLOCK_BYTES);
  const stream = kernels.zstdStreamCreate(arena.address, windowBytes, capacity) >>> 0;
  const packed = arena.allocate(BLOCK_HEADER_BYTES + MAX_BLOCK_BYTES);
  let size = 0;
  for (let isLast = 0; !isLast; ) {
    const start = await input.take(BLOCK_HEADER_BYTES);
    const word = littleEndian(start);
    if (word >> 3 > MAX_BLOCK_BYTES) throw damagedData("zstd");
    isLast = word & 1;
    const block = await input.take(((word >> 1) & 3) === RLE_BLOCK ? 1 : word >> 3, start);
    runtime.u8.set(block, packed);
    if (!kernels.zstdStreamExpand(stream, packed, block.length)) throw damagedData("zstd");
    const [output, length] = runtime.u32.subarray(stream >>> 2, (stream >>> 2) + 2);
    size += length;
    if (length > 0) yield runtime.copyOut(output, length);
  }
  if (size !== (contentSize ?? size)) throw damagedData("zstd");
  if (hasChecksum && littleEndian(await input.take(CHECKSUM_BYTES)) !== kernels.zstdStreamChecksum(stream) >>> 0)
    throw damagedData("zstd");
}

export async function* expandZstdStream(arena: Arena, chunks: AsyncIterator<Uint8Array>): AsyncGenerator<Uint8Array> {
  const input = new Input(chunks);
  do {
    const magic = await input.take(4);
    if (littleEndian(magic) === ZSTD_MAGIC) {
      const scratch = arena.child();
      try {
        yield* expandFrame(scratch, input, magic);
      } finally {
        scratch.free();
      }
    } else if (isSkippableMagic(littleEndian(magic))) {
      for (let left = littleEndian(await input.take(4)); left > 0; left -= MAX_BLOCK_BYTES) {
        await input.take(Math.min(left, MAX_BLOCK_BYTES));
      }
    } else {
      throw damagedData("zstd");
    }
  } while (await input.hasMore());
}
