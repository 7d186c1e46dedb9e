import type { Arena } from "../../core/arena.js";
import type { HostCodecs } from "../../core/runtime.js";
import { damagedData } from "./damage.js";
import { isSkippableMagic, littleEndian, ZSTD_MAGIC } from "./zstd-frame.js";
import { expandZstdStream } from "./zstd-stream.js";

export type StreamCodec = "gzip" | "zstd";

/** Tells a compressed file by its first four bytes. */
export function sniffCompression(head: Uint8Array): StreamCodec | undefined {
  if (head[0] === 0x1f && head[1] === 0x8b) return "gzip";
  const magic = littleEndian(head.subarray(0, 4));
  return magic === ZSTD_MAGIC || isSkippableMagic(magic) ? "zstd" : undefined;
}

/**
 * Expands a file as it arrives. Damage is BAD_COMPRESSION, which may come only after the bytes that it spoiled, since
 * checksums lie at the end. Failures of `source` pass through as they are. Its chunks must not be in shared memory.
 * `arena` lends a zstd frame its window, and must outlive the iteration.
 */
export async function* decompressStream(
  arena: Arena,
  codec: StreamCodec,
  source: AsyncIterable<Uint8Array>,
): AsyncIterable<Uint8Array> {
  const chunks = source[Symbol.asyncIterator]();
  try {
    yield* codec === "gzip" ? expandGzipStream(chunks, arena.runtime.codecs) : expandZstdStream(arena, chunks);
  } finally {
    await chunks.return?.();
  }
}

async function* expandGzipStream(
  chunks: AsyncIterator<Uint8Array>,
  { gzipStream = gunzip }: HostCodecs,
): AsyncGenerator<Uint8Array> {
  let sourceFailure: { error: unknown } | undefined;
  const next = (): Promise<IteratorResult<Uint8Array>> =>
    chunks.next().catch((error: unknown) => {
      sourceFailure = { error };
      throw error;
    });
  try {
    yield* gzipStream({ [Symbol.asyncIterator]: () => ({ next }) });
  } catch (error) {
    throw sourceFailure ? sourceFailure.error : damagedData("gzip", error);
  }
}

async function* gunzip(source: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  const { readable, writable } = new DecompressionStream("gzip");
  const writer = writable.getWriter();
  const reader = readable.getReader();
  const feed = async (): Promise<void> => {
    for await (const chunk of source) await writer.write(chunk as Uint8Array<ArrayBuffer>);
    await writer.close();
  };
  // Whatever fails in there makes the reads fail too, and they report it.
  feed().catch((error: unknown) => writer.abort(error).catch(() => {}));
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
  } finally {
    reader.cancel().catch(() => {});
  }
}
