// The rows of one chunk. A column comes from the cache, or is read when it is first asked for and then put there.
import type { Arena } from "../core/arena.js";
import { hasCode } from "../core/errors.js";
import type { Path } from "../core/path.js";
import { BIGINT, NULL, type SqlType } from "../core/types.js";
import { allNull, type Flat, flat, type Vector } from "../core/vector.js";
import type { Batch, Derivation } from "../expr/batch.js";
import type { ColumnId } from "../expr/expression.js";
import { type Lists, listsOf } from "../expr/lists.js";
import { countSet, type Rows } from "../expr/masks.js";
import { typeCode } from "../expr/type-code.js";
import { copied, copyFlat, flatten } from "../expr/vectors.js";
import { type CacheKey, columnKey, rowCountKey } from "./column-cache.js";
import { type Compacted, compact, specialize } from "./compact.js";
import { isPosition, positionVector } from "./positions.js";
import type { Scanner } from "./scanner.js";
import type { CachedColumn, ChunkReader, FileChunk } from "./segment.js";
import { countUse } from "./use-count.js";

/** In the cache key of the offsets of a column's arrays. */
const LIST_SHAPES = 2;

export class ScanBatch implements Batch {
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
    if (cacheId) this.#vectors[id] ??= this.scanner.cache.get(columnKey(this.chunk.id, cacheId), type);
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
        ? this.#keep(columnKey(chunk.id, column.cacheId), column.type, vector, this.#compacting(column, vector))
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
      if (!hasCode(error, "MEMORY_LIMIT")) throw error;
      target?.free();
      return vector;
    }
  }
}
