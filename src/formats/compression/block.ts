import type { Arena } from "../../core/arena.js";
import { VarietalError } from "../../core/errors.js";
import type { Address } from "../../core/vector.js";
import { damagedData } from "./damage.js";
import { gzipExpand } from "./gzip.js";
import { zstdExpand } from "./zstd.js";

/** "lz4" is one bare block. "lz4-hadoop" also accepts that, since writers disagreed on what the name meant. */
export type BlockCodec = "snappy" | "gzip" | "brotli" | "zstd" | "lz4" | "lz4-frame" | "lz4-hadoop";

/**
 * Expands bytes of the shared memory into exactly `size` bytes at `destination`, or throws BAD_COMPRESSION.
 * It may overwrite the slack after them. `arena` lends scratch space and keeps nothing.
 */
export function decompress(
  arena: Arena,
  codec: BlockCodec,
  source: Address,
  sourceLength: number,
  destination: Address,
  size: number,
): void {
  if (!expand(arena, codec, source, sourceLength, destination, size)) throw damagedData(codec);
}

const expand = (...[arena, codec, ...block]: Parameters<typeof decompress>): boolean => {
  const { kernels } = arena.runtime;
  switch (codec) {
    case "snappy":
      return kernels.snappyExpand(...block) !== 0;
    case "lz4":
      return kernels.lz4Expand(...block) !== 0;
    case "lz4-frame":
      return kernels.lz4ExpandFrame(...block) !== 0;
    case "lz4-hadoop":
      return kernels.lz4ExpandHadoop(...block) !== 0 || kernels.lz4Expand(...block) !== 0;
    case "zstd":
      return zstdExpand(arena, ...block);
    default:
      return expandByHost(arena, codec, ...block);
  }
};

function expandByHost(
  arena: Arena,
  codec: "gzip" | "brotli",
  source: Address,
  sourceLength: number,
  destination: Address,
  size: number,
): boolean {
  const { runtime } = arena;
  const host = runtime.codecs[codec];
  if (!host && codec === "gzip") return gzipExpand(arena, source, sourceLength, destination, size);
  if (!host) {
    throw new VarietalError("UNSUPPORTED", "Brotli is not built in", {
      hint: "Pass a decompressor in the codecs option of open: { codecs: { brotli } }.",
    });
  }
  const compressed = runtime.copyOut(source, sourceLength);
  try {
    const expanded = host(compressed, size);
    if (expanded.length === size) runtime.u8.set(expanded, destination);
    return expanded.length === size;
  } catch (error) {
    throw error instanceof VarietalError ? error : damagedData(codec, error);
  }
}
