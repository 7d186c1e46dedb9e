// The members of a gzip block (RFC 1952), for hosts that have no codec of their own.
import type { Arena } from "../../core/arena.js";
import type { Address } from "../../core/vector.js";

/** Two bytes of magic, and the method. */
const DEFLATE_MEMBER = 0x088b1f;
const HEADER_BYTES = 10;
const TRAILER_BYTES = 8;

const enum Flag {
  HeaderCrc = 2,
  Extra = 4,
  Name = 8,
  Comment = 16,
}

/** Where the deflated data of the member at `at` starts. `end` or beyond, if the header is damaged. */
function afterHeader({ runtime: { u8, view } }: Arena, at: Address, end: Address): Address {
  if ((view.getUint32(at, true) & 0xffffff) !== DEFLATE_MEMBER) return end;
  const flags = u8[at + 3];
  at += HEADER_BYTES;
  if (flags & Flag.Extra) at += 2 + view.getUint16(at, true);
  for (const text of [Flag.Name, Flag.Comment]) {
    if (flags & text) while (at < end && u8[at++] !== 0);
  }
  return at + (flags & Flag.HeaderCrc);
}

/** Whether the source is gzip members of exactly `size` bytes. */
export function gzipExpand(arena: Arena, source: Address, length: number, destination: Address, size: number): boolean {
  const { runtime } = arena;
  const { kernels } = runtime;
  const lastTrailer = source + length - TRAILER_BYTES;
  let written = 0;
  for (let at = source; at < source + length; at += TRAILER_BYTES) {
    at = afterHeader(arena, at, lastTrailer);
    const isWhole = arena.withScratch(({ address }) => {
      const buffer = at < lastTrailer && kernels.inflate(address, at, lastTrailer - at, size - written) >>> 2;
      if (!buffer || runtime.u32[buffer + 1] > size - written) return false;
      const [start, count] = runtime.u32.subarray(buffer, buffer + 2);
      kernels.copyMemory(destination + written, start, count);
      written += count;
      at += kernels.inflateConsumedBytes();
      const crc = kernels.crc32Of(address, start, count) | 0;
      return crc === runtime.view.getInt32(at, true) && count === runtime.view.getUint32(at + 4, true);
    });
    if (!isWhole) return false;
  }
  return written === size;
}
