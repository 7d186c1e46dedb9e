// Turns chunks into batches, on any thread. A column comes from the cache, or is read and then put there.
import type { Arena } from "../core/arena.js";
import { VarietalError } from "../core/errors.js";
import type { ThreadHost } from "../core/host.js";
import type { Path } from "../core/path.js";
import { BIGINT, NULL, type SqlType } from "../core/types.js";
import { type Address, allNull, type Flat, flat, type Vector } from "../core/vector.js";
import { type Batch, batchOf, type Derivation, narrowToMask } from "../expr/batch.js";
import type { DictionaryMemo } from "../expr/dictionary-memo.js";
import type { ColumnId } from "../expr/expression.js";
import { type Lists, listsOf } from "../expr/lists.js";
import { countSet, type Rows } from "../expr/masks.js";
import { typeCode } from "../expr/type-code.js";
import { copied, copyFlat, flatten } from "../expr/vectors.js";
import { type CacheKey, ColumnCache } from "./column-cache.js";
import { type Compacted, compact, type Recoding, specialize } from "./compact.js";
import { FileBytes } from "./file-bytes.js";
import { narrowToFound } from "./indexes/found-chunks.js";
import { type MutableChunk, MutableChunkReader } from "./mutable-chunks.js";
import { type Footers, type ParquetChunk, ParquetChunkReader } from "./parquet-chunks.js";
import { isPosition, positionVector } from "./positions.js";
import { RecordChunkReader } from "./record-chunks.js";
import type { CachedColumn, Chunk, ChunkReader, FileChunk } from "./segment.js";
import { countUse } from "./use-count.js";

/** In the cache key of the offsets of a column's arrays. */
const LIST_SHAPES = 2;

/** Where the cache keeps the number of rows of a chunk that must be parsed to know it. */
export function rowCountKey(chunkId: number): CacheKey {
  return [chunkId, 0, 0, 0];
}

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

class ScanBatch implements Batch {
  readonly length: number;
  readonly #vectors: (Vector | undefined)[] = [];

  constructor(
    private readonly scanner: Scanner,
    readonly arena: Arena,
    private readonly chunk: FileChunk,
  ) {
    this.length = chunk.format === "records" ? this.#countRows() : chunk.rowCount;
  }

  column(id: ColumnId): Vector {
    const { scanner } = this;
    const wanted = scanner.columnsById[id];
    const known = this.#known(wanted);
    if (known) return known;
    if (isPosition(wanted) && this.chunk.format === "parquet")
      return positionVector(this.arena, this.chunk, this.length, (this.chunk.origin?.firstRow ?? 0) + 1, 0);
    scanner.withReader(this.chunk, (reader) => {
      const source = reader.sourceOf(wanted);
      // A whole value may yet be needed for only a few rows, so it does not come along unless that is its only chance.
      const comesAlong = (other: CachedColumn): boolean =>
        (other.cacheId !== 0 || !reader.readRows) && reader.sourceOf(other) === source && !this.#known(other);
      const others =
        source === undefined ? [] : scanner.columns.filter((other) => other !== wanted && comesAlong(other));
      this.#read(reader, [wanted, ...others]);
    });
    return this.#vectors[id] as Vector;
  }

  sparseColumn(id: ColumnId, rows: Rows): Vector | undefined {
    const column = this.scanner.columnsById[id];
    if (this.#vectors[id] || isPosition(column) || (column.cacheId && !this.#isFirstLookup(column))) return undefined;
    const vector = this.scanner.withReader(this.chunk, (reader) =>
      reader.readRows?.(this.arena, this.chunk, column, rows),
    );
    return vector && specialize(this.arena, vector, column);
  }

  derived({ source, code, serial, compute }: Derivation, onlyIfCached: boolean): Vector | undefined {
    const { cacheId, type } = this.scanner.columnsById[source];
    if (!cacheId) return undefined;
    const key: CacheKey = [this.chunk.id, cacheId, code, serial];
    const cached = this.scanner.cache.get(key, type);
    if (cached || onlyIfCached) return cached;
    const vector = compute(this);
    return this.#keep(key, type, vector, (target) => ({
      vector:
        vector.form === "coded"
          ? { ...vector, codes: copied(target, vector.codes, vector.length * vector.codeBytes) }
          : copyFlat(target, flatten(this.arena, vector)),
    }));
  }

  /** A look-up reads only the pages of its rows. A column that is looked up in again is worth caching whole. */
  #isFirstLookup(column: CachedColumn): boolean {
    const { chunk } = this;
    return chunk.format === "parquet" && !!chunk.found && !!chunk.file.local && this.countMiss(column) === 1;
  }

  /** As `countUse`, for a column that the cache lacks but could hold. Otherwise 0. */
  countMiss(column: CachedColumn): number {
    const { scanner, arena, chunk } = this;
    if (!column.cacheId || this.#known(column)) return 0;
    return chunk.origin ? 1 : countUse(scanner.cache, arena, chunk.id, column.cacheId);
  }

  lists(id: ColumnId, steps: Path, type: SqlType): Lists | undefined {
    const { arena, scanner, chunk, length } = this;
    const column = scanner.columnsById[id];
    const place = 1 + (column.elementPaths ?? []).findIndex((each) => JSON.stringify(each) === JSON.stringify(steps));
    if (!place || !column.cacheId) return undefined;
    const [shapeKey, itemsKey]: CacheKey[] = [
      [chunk.id, column.cacheId, LIST_SHAPES, 0],
      [chunk.id, column.cacheId, 0, place],
    ];
    // The offsets are kept as the slots of a vector, which has one more than its rows.
    let [shape, items] = [scanner.cache.get(shapeKey, BIGINT), scanner.cache.get(itemsKey, type)];
    if (!shape || !items) {
      const { offsets, valid, items: found } = listsOf(arena, this.column(id), type, steps);
      shape ??= this.#keep(shapeKey, BIGINT, flat(BIGINT, length, offsets, valid), (target) => ({
        vector: flat(BIGINT, length, copied(target, offsets, (length + 1) * 4), copied(target, valid, length)),
      }));
      items ??= this.#keep(itemsKey, type, found, this.#compacting(column, found, place));
    }
    const { data: offsets, valid } = shape as Flat;
    return { offsets, valid, items };
  }

  #countRows(): number {
    const { scanner, chunk } = this;
    const key = rowCountKey(chunk.id);
    const cached = scanner.cache.get(key, NULL);
    if (cached) return cached.length;
    const missing = scanner.columns.filter((column) => !this.#known(column));
    const rowCount = scanner.withReader(chunk, (reader) => this.#read(reader, missing));
    this.#keep(key, NULL, allNull(this.arena, NULL, rowCount), (target) => ({
      vector: allNull(target, NULL, rowCount),
    }));
    return rowCount;
  }

  #known({ id, cacheId, type }: CachedColumn): Vector | undefined {
    if (cacheId) this.#vectors[id] ??= this.scanner.cache.get([this.chunk.id, cacheId, 0, 0], type);
    return this.#vectors[id];
  }

  #read(reader: ChunkReader, columns: readonly CachedColumn[]): number {
    const { arena, chunk } = this;
    const { rowCount, vectors } = reader.read(arena, chunk, columns);
    columns.forEach((column, index) => {
      const read = vectors[index];
      // A path that no row has, such as a misspelt key, would take as much of the cache as any other.
      const isAbsent = read.form === "flat" && column.path.length > 0 && countSet(arena, read.valid, read.length) === 0;
      const vector = isAbsent ? allNull(arena, read.type, read.length) : specialize(arena, read, column);
      this.#vectors[column.id] = column.cacheId
        ? this.#keep([chunk.id, column.cacheId, 0, 0], column.type, vector, this.#compacting(column, vector))
        : vector;
    });
    return rowCount;
  }

  /** `place` counts the column's element paths from 1, and is 0 for the column itself. */
  #compacting(column: CachedColumn, vector: Vector, place = 0): (target: Arena) => Compacted {
    const { arena, scanner, chunk } = this;
    const dictionaryFor = (type: SqlType) =>
      scanner.cache.dictionary([chunk.file.id, column.cacheId, typeCode(type), place], type, arena);
    return (target) =>
      compact(vector, {
        target,
        scratch: arena,
        isOfElements: place > 0,
        recodings: scanner.recodingsOf(column),
        dictionaryFor,
      });
  }

  /** Caches a copy of `vector` and returns it; or `vector` itself, if there is no room for a copy. */
  #keep(key: CacheKey, type: SqlType, vector: Vector, copy: (target: Arena) => Compacted): Vector {
    if (this.chunk.origin) return vector;
    let target: Arena | undefined;
    try {
      target = this.arena.child();
      const compacted = copy(target);
      return this.scanner.cache.put(key, type, target, compacted.vector, compacted.shared);
    } catch (error) {
      if (!(error instanceof VarietalError) || error.code !== "MEMORY_LIMIT") throw error;
      target?.free();
      return vector;
    }
  }
}
