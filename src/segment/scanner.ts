// Turns chunks into batches, on any thread. It holds what lasts from one to the next: the open file, and its recodings.

import type { Arena } from "../core/arena.js";
import { VarietalError } from "../core/errors.js";
import type { ThreadHost } from "../core/host.js";
import type { Address } from "../core/vector.js";
import { type Batch, batchOf, narrowToMask } from "../expr/batch.js";
import type { DictionaryMemo } from "../expr/dictionary-memo.js";
import { ColumnCache } from "./column-cache.js";
import type { Recoding } from "./compact.js";
import { FileBytes } from "./file-bytes.js";
import { narrowToFound } from "./indexes/found-chunks.js";
import { type MutableChunk, MutableChunkReader } from "./mutable-chunks.js";
import { type Footers, type ParquetChunk, ParquetChunkReader } from "./parquet-chunks.js";
import { RecordChunkReader } from "./record-chunks.js";
import { ScanBatch } from "./scan-batch.js";
import type { CachedColumn, Chunk, ChunkReader, FileChunk } from "./segment.js";

/** The rows of a chunk that are not deleted. */
export function undeletedMask(arena: Arena, { deleted, rowCount }: ParquetChunk | MutableChunk): Address {
  if (!deleted) return 0;
  const mask = arena.allocate(rowCount);
  arena.runtime.kernels.maskUndeleted(deleted.bits, deleted.firstBit, rowCount, mask);
  return mask;
}

export interface ScannerSetting {
  /** This thread's; it outlives the batches. */
  readonly arena: Arena;
  readonly host: ThreadHost;
  readonly footers: Footers;
  createMemo<Result>(): DictionaryMemo<Result>;
  countBytesRead(bytes: number): void;
}

interface OpenFile {
  readonly id: number;
  readonly arena: Arena;
  readonly bytes: FileBytes;
  reader?: ChunkReader;
}

export class Scanner {
  readonly cache: ColumnCache;
  readonly columnsById: CachedColumn[] = [];
  readonly #recodings: DictionaryMemo<Recoding>[] = [];
  #file: OpenFile | undefined;

  constructor(
    private readonly setting: ScannerSetting,
    readonly columns: readonly CachedColumn[],
  ) {
    this.cache = new ColumnCache(setting.arena.runtime);
    for (const column of columns) this.columnsById[column.id] = column;
  }

  /** Valid until `endBatch`. */
  batchOf(arena: Arena, chunk: Chunk): Batch {
    if (chunk.format === "merged") return batchOf(arena, chunk.rowCount, (id) => chunk.vectors[id]);
    const batch = new ScanBatch(this, arena, chunk);
    if (chunk.format === "parquet" && chunk.resident) this.#cacheAhead(batch);
    if (chunk.format === "parquet" && chunk.found)
      return narrowToFound(arena, batch, chunk.found, undeletedMask(arena, chunk));
    return chunk.format !== "records" && chunk.deleted ? narrowToMask(batch, undeletedMask(arena, chunk)) : batch;
  }

  /**
   * A column whose pages are fetched for the second time is cached even if no row needs it. If it is missing a third time,
   * the cache has no room for it. What is wrong with a column fails only a query that needs it.
   */
  #cacheAhead(batch: ScanBatch): void {
    try {
      for (const { id } of this.columns.filter((column) => batch.countMiss(column) === 2)) batch.column(id);
    } catch (error) {
      if (!(error instanceof VarietalError)) throw error;
      this.close();
    }
  }

  endBatch(): void {
    this.cache.unpinAll();
  }

  /** Gives the file's descriptor back; the next read opens it again. */
  rest(): void {
    this.#file?.bytes.close();
  }

  close(): void {
    this.rest();
    this.#file?.arena.free();
    this.#file = undefined;
  }

  recodingsOf({ id }: CachedColumn): DictionaryMemo<Recoding> {
    this.#recodings[id] ??= this.setting.createMemo();
    return this.#recodings[id];
  }

  /** The file stays open from chunk to chunk, and with it the pages that its reader has expanded. */
  withReader<T>(chunk: FileChunk, read: (reader: ChunkReader) => T): T {
    const { arena, host, footers, countBytesRead } = this.setting;
    if (this.#file?.id !== chunk.file.id) {
      this.close();
      this.#file = {
        id: chunk.file.id,
        arena: arena.child(),
        bytes: new FileBytes(arena.runtime, host, chunk.file, countBytesRead),
      };
    }
    const file = this.#file;
    if (chunk.format === "parquet") file.bytes.resident = chunk.resident ?? [];
    return file.bytes.verified(() => {
      file.reader ??=
        chunk.format === "parquet"
          ? new ParquetChunkReader(file.arena, file.bytes, chunk, footers)
          : chunk.format === "mutable"
            ? new MutableChunkReader()
            : new RecordChunkReader(file.bytes);
      return read(file.reader);
    });
  }
}
