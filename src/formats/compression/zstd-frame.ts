// What surrounds the blocks of a zstd frame (RFC 8878, section 3.1).
import { VarietalError } from "../../core/errors.js";

export const ZSTD_MAGIC = 0xfd2fb528;
/** The header's flags follow the magic. */
export const FLAGS_AT = 4;
export const CHECKSUM_FLAG = 4;
export const CHECKSUM_BYTES = 4;
export const MAX_BLOCK_BYTES = 128 << 10;

export interface FrameHeader {
  readonly windowBytes: number;
  readonly contentSize?: number;
  readonly hasChecksum: boolean;
}

export const isSkippableMagic = (magic: number): boolean => magic >>> 4 === 0x184d2a5;

export const littleEndian = (bytes: Uint8Array): number => bytes.reduceRight((sum, byte) => sum * 256 + byte, 0);

const windowFieldBytes = (flags: number): number => 1 - ((flags >> 5) & 1);
const sizeFieldBytes = (flags: number): number => [1 - windowFieldBytes(flags), 2, 4, 8][flags >> 6];

/** With the magic. */
export function frameHeaderBytes(flags: number): number {
  return FLAGS_AT + 1 + windowFieldBytes(flags) + [0, 1, 2, 4][flags & 3] + sizeFieldBytes(flags);
}

/** `bytes` is exactly the header. */
export function parseFrameHeader(bytes: Uint8Array): FrameHeader {
  const flags = bytes[FLAGS_AT];
  const window = bytes[FLAGS_AT + 1];
  const sizeAt = bytes.length - sizeFieldBytes(flags);
  if (littleEndian(bytes.subarray(FLAGS_AT + 1 + windowFieldBytes(flags), sizeAt)) !== 0) {
    throw new VarietalError("UNSUPPORTED", "The zstd data needs a dictionary", { hint: "Compress it without one." });
  }
  const size = littleEndian(bytes.subarray(sizeAt)) + (sizeFieldBytes(flags) === 2 ? 256 : 0);
  return {
    windowBytes: windowFieldBytes(flags) ? 2 ** (7 + (window >> 3)) * (8 + (window & 7)) : size,
    contentSize: sizeFieldBytes(flags) ? size : undefined,
    hasChecksum: (flags & CHECKSUM_FLAG) !== 0,
  };
}
