// Encodes one column of a row group. Any thread can do it.
import type { Arena } from "../../core/arena.js";
import type { Address } from "../../core/vector.js";
import { type Coding, PageWord } from "./abi.js";
import { type Bounds, boundsOf } from "./bounds.js";
import type { LeafPlan } from "./schema.js";

export interface PageLimits {
  readonly pageRows: number;
  /** Of values, before compression. */
  readonly pageBytes: number;
}

export interface EncodedPage {
  /** From the start of the chunk, and with the header. */
  readonly offset: number;
  readonly length: number;
  readonly firstRow: number;
  readonly levelCount: number;
  readonly nullCount: number;
  readonly bounds?: Bounds;
}

/** Plain data. It does not depend on where in a file it goes. */
export interface EncodedChunk {
  /** Its bytes are these, one after another. */
  readonly spans: readonly { readonly address: Address; readonly length: number }[];
  readonly rowCount: number;
  readonly length: number;
  readonly uncompressedBytes: number;
  /** The data pages. What lies before the first is the dictionary. */
  readonly pages: readonly EncodedPage[];
  readonly bounds?: Bounds;
  /** The least and the greatest value. Those of a plain chunk lie in its fragments. */
  readonly extremes: readonly Address[];
}

/** A run of a fragment's rows is so many `u32`: its leaf's address, its first row, their number, and one to spare. */
export const RUN_WORDS = 4;

/** The chunk lies in `arena`, among much else that is then of no use. Undefined if `coding` does not suit it. */
export function encodeChunk(
  arena: Arena,
  leaf: LeafPlan,
  runs: { readonly data: Address; readonly length: number },
  limits: PageLimits,
  coding: Coding,
): EncodedChunk | undefined {
  const { runtime } = arena;
  const { kernels } = runtime;
  let rowCount = 0;
  for (let run = 0; run < runs.length; run++) rowCount += runtime.u32[(runs.data >>> 2) + run * RUN_WORDS + 2];
  const encoder = kernels.chunkEncoderCreate(arena.address, runs.data, runs.length, coding);
  if (!encoder) return undefined;
  const pages: EncodedPage[] = [];
  for (let firstRow = 0; ; ) {
    const at = kernels.chunkEncoderNextPage(encoder, limits.pageRows, limits.pageBytes) >>> 2;
    const words = runtime.u32.subarray(at, at + PageWord.Count);
    pages.push({
      offset: words[PageWord.Offset],
      length: words[PageWord.ChunkBytes] - words[PageWord.Offset],
      firstRow,
      levelCount: words[PageWord.LevelCount],
      nullCount: words[PageWord.NullCount],
      bounds: boundsOf(runtime, leaf, words[PageWord.Least], words[PageWord.Greatest]),
    });
    firstRow += words[PageWord.RowCount];
    if (firstRow < rowCount) continue;
    const least = leaf.content === "encoded" ? 0 : words[PageWord.ChunkLeast];
    return {
      spans: [{ address: words[PageWord.ChunkStart], length: words[PageWord.ChunkBytes] }],
      rowCount,
      length: words[PageWord.ChunkBytes],
      uncompressedBytes: words[PageWord.UncompressedBytes],
      pages,
      bounds: boundsOf(runtime, leaf, least, words[PageWord.ChunkGreatest]),
      extremes: least ? [least, words[PageWord.ChunkGreatest]] : [],
    };
  }
}

/** Makes one chunk of plain ones, whose fragments must still be there. */
export function joinChunks(arena: Arena, leaf: LeafPlan, parts: readonly EncodedChunk[]): EncodedChunk {
  const { runtime } = arena;
  const pages: EncodedPage[] = [];
  let [length, rowCount, uncompressedBytes] = [0, 0, 0];
  for (const part of parts) {
    for (const page of part.pages)
      pages.push({ ...page, offset: length + page.offset, firstRow: rowCount + page.firstRow });
    length += part.length;
    rowCount += part.rowCount;
    uncompressedBytes += part.uncompressedBytes;
  }
  const values = Uint32Array.from(parts.flatMap((part) => part.extremes));
  const list = arena.copyIn(new Uint8Array(values.buffer));
  const at = runtime.kernels.boundsAmong(arena.address, leaf.stored, list, values.length) >>> 2;
  const extremes = [runtime.u32[at], runtime.u32[at + 1]];
  const bounds = boundsOf(runtime, leaf, extremes[0], extremes[1]);
  return { spans: parts.flatMap((part) => part.spans), rowCount, length, uncompressedBytes, pages, bounds, extremes };
}
