import type { Arena } from "../core/arena.js";

/** The unsigned CRC-32 of bytes that are outside the engine's memory. */
export function crcOf(arena: Arena, bytes: Uint8Array): number {
  const { kernels } = arena.runtime;
  return arena.withScratch((scratch) => kernels.crc32Of(scratch.address, scratch.copyIn(bytes), bytes.length) >>> 0);
}
