// Divides a Parquet file into chunks, less those that statistics and indexes rule out.

import { RecentMap } from "../core/recent-map.js";
import type { Condition } from "../core/scan-request.js";
import type { Field } from "../core/types.js";
import {
  footerLength,
  mayMatch,
  type ParquetFile,
  parseFooter,
  type RowRange,
  sharedSource,
  uncompressedBytes,
} from "../formats/parquet/index.js";
import type { FetchedRange } from "../storage/read-ranges.js";
import { concatenate, type StoredFile } from "../storage/stored-file.js";
import { type FieldChange, withChanges } from "./column-changes.js";
import { conditionKey } from "./condition-key.js";
import { describeFile } from "./file-bytes.js";
import { withIndexes } from "./indexes/found-chunks.js";
import type { RowFinder } from "./indexes/search.js";
import { PageIndexes } from "./page-indexes.js";
import { type Footers, type ParquetChunk, requestFor } from "./parquet-chunks.js";
import { fetchedParcels, localParcel, ROW_OVERHEAD_BYTES } from "./parquet-parcels.js";
import type { CachedColumn, FileFacts, FileSpec, OpeningContext, Parcel, ReadingContext, Segment } from "./segment.js";

/** Holds most footers, and often the page indexes before them. */
const TAIL_BYTES = 8 << 10;
const REMEMBERED_PLANS = 16;

export class ParquetSegment implements Segment {
  readonly columns: readonly Field[];
  readonly rowCount: number;
  readonly #rowGroupStarts: number[] = [];
  readonly #plans = new RecentMap<string, ParquetChunk[]>(REMEMBERED_PLANS);
  readonly #matches = new RecentMap<string, boolean>(REMEMBERED_PLANS);
  /** Chunks have the same ids whichever query cuts them. */
  readonly #chunkIds = new Map<string, number>();
  readonly #indexes: PageIndexes;

  static async open(
    context: OpeningContext,
    stored: StoredFile,
    footers: Footers,
    changes?: readonly FieldChange[],
  ): Promise<ParquetSegment> {
    const { name, size } = stored;
    const read = (offset: number, end: number): Promise<Uint8Array> => {
      context.countBytesRead(end - offset);
      return stored.read(offset, end - offset, context.signal);
    };
    let bytes = await read(Math.max(0, size - TAIL_BYTES), size);
    const length = footerLength(bytes, name, size);
    if (length > bytes.length) bytes = concatenate([await read(size - length, size - bytes.length), bytes]);
    const spec = { ...describeFile(context.ids.next(), stored, context.host), changes };
    const file = footers.set(spec.id, withChanges(parseFooter(bytes, name, size), changes), length);
    return new ParquetSegment(stored, spec, file, length, { offset: size - bytes.length, bytes });
  }

  private constructor(
    stored: StoredFile,
    readonly spec: FileSpec,
    private readonly file: ParquetFile,
    readonly footerLength: number,
    tail: FetchedRange,
  ) {
    this.#indexes = new PageIndexes(stored, spec, file, tail);
    this.columns = file.columns;
    this.rowCount = file.rowGroups.reduce((start, { rowCount }) => {
      this.#rowGroupStarts.push(start);
      return start + rowCount;
    }, 0);
  }

  /** Reads from now on through `stored`, which is the same file, perhaps under newer credentials. */
  follow(stored: StoredFile): void {
    this.#indexes.stored = stored;
  }

  /** Starts the requests that `parcels` would begin with, so that those of several files overlap. */
  prepare(context: ReadingContext, columns: readonly CachedColumn[], condition: Condition | undefined): void {
    if (this.spec.local || this.#plans.get(planKey(context, columns, condition))) return;
    this.#indexes.fetchAhead(context, { columns, condition });
  }

  get facts(): FileFacts {
    return { footer: this.file, size: this.spec.size, rowCount: this.rowCount };
  }

  /** Counted through the whole file. */
  firstRowOf({ rowGroup, rowStart }: ParquetChunk): number {
    return this.#rowGroupStarts[rowGroup] + rowStart;
  }

  get estimatedRows(): number {
    return this.rowCount;
  }

  async *parcels(
    context: ReadingContext,
    columns: readonly CachedColumn[],
    condition: Condition | undefined,
    findRows?: RowFinder,
  ): AsyncIterable<Parcel<ParquetChunk>> {
    if (findRows && condition && !this.#mayMatch(context, condition)) return;
    const cut = async (by: Condition | undefined): Promise<ParquetChunk[]> => {
      const key = planKey(context, columns, by);
      return this.#plans.get(key) ?? this.#plans.set(key, await this.#cut(context, columns, by));
    };
    const plan =
      findRows && (await withIndexes(context, findRows, (isPruned) => cut(isPruned ? condition : undefined), this));
    const chunks = plan?.chunks ?? (await cut(condition));
    const release = plan?.release;
    if (chunks.length === 0) return;
    if (this.spec.local) yield localParcel(context, chunks, columns, release);
    else yield* fetchedParcels(context, this.#indexes, chunks, { columns, condition }, release);
  }

  /** By the footer alone, which costs less to ask than an index does. */
  #mayMatch({ arena }: ReadingContext, condition: Condition): boolean {
    const { file } = this;
    const key = conditionKey(condition);
    return (
      this.#matches.get(key) ??
      this.#matches.set(
        key,
        file.rowGroups.some((_, rowGroup) => mayMatch(file, rowGroup, condition, arena.runtime.setup.timeZone)),
      )
    );
  }

  async #cut(
    context: ReadingContext,
    columns: readonly CachedColumn[],
    condition?: Condition,
  ): Promise<ParquetChunk[]> {
    const { file } = this;
    const { timeZone } = context.arena.runtime.setup;
    const chunks: ParquetChunk[] = [];
    for (const [rowGroup, { rowCount }] of file.rowGroups.entries()) {
      if (rowCount === 0 || (condition && !mayMatch(file, rowGroup, condition, timeZone))) continue;
      const candidates = condition
        ? await this.#indexes.read(context, rowGroup, { columns, condition }, (reader) =>
            reader.candidateRows(rowGroup, condition),
          )
        : [{ start: 0, end: rowCount }];
      const step = this.#rowsPerChunk(context, rowGroup, columns);
      for (let start = 0; start < rowCount; start += step) {
        const rows = worthReading({ start, end: Math.min(start + step, rowCount) }, candidates);
        if (rows) chunks.push(this.#chunk(context, rowGroup, rows));
      }
    }
    return chunks;
  }

  #chunk({ ids }: ReadingContext, rowGroup: number, { start, end }: RowRange): ParquetChunk {
    const name = `${rowGroup} ${start} ${end}`;
    const id = this.#chunkIds.get(name) ?? ids.next();
    this.#chunkIds.set(name, id);
    const { spec: file, footerLength } = this;
    // A copy that adds a property is many times slower than one that replaces it.
    return {
      format: "parquet",
      id,
      file,
      footerLength,
      rowGroup,
      rowStart: start,
      rowCount: end - start,
      found: undefined,
      resident: undefined,
    };
  }

  /** The same for most queries, so that they share cached columns; halved as often as wide values need. */
  #rowsPerChunk(context: ReadingContext, rowGroup: number, columns: readonly CachedColumn[]): number {
    const { chunkRows, chunkBytes } = context.tuning;
    const { rowCount } = this.file.rowGroups[rowGroup];
    const sizes = new Map<unknown, number>();
    let wholeBytes = 0;
    for (const column of columns) {
      const request = requestFor(this.file, column);
      if (!request) continue;
      const bytes = uncompressedBytes(this.file, rowGroup, request);
      sizes.set(column.parsesJson ? column.column : (sharedSource(this.file, request) ?? column), bytes);
      if (!column.cacheId) wholeBytes += bytes;
    }
    const allBytes = [...sizes.values()].reduce(
      (total, bytes) => total + bytes,
      rowCount * ROW_OVERHEAD_BYTES * columns.length,
    );
    const share = Math.min(1, chunkBytes / wholeBytes, context.batchBytes / allBytes);
    // Writers that keep a column of a small row group in one page would have it expanded once for each chunk.
    let rows = rowCount <= chunkRows * 2.2 ? rowCount : chunkRows;
    while (rows > 1 && rows > rowCount * share) rows = Math.ceil(rows / 2);
    return rows;
  }
}

function planKey({ batchBytes }: ReadingContext, columns: readonly CachedColumn[], condition?: Condition): string {
  const names = columns.map(({ cacheId, column }) => cacheId || JSON.stringify(column));
  return `${batchBytes} ${names}${conditionKey(condition)}`;
}

/** A chunk whole, so that it serves other queries from the cache, unless the candidates lie in a small part of it. */
function worthReading(chunk: RowRange, candidates: readonly RowRange[]): RowRange | undefined {
  const inside = candidates.filter(({ start, end }) => start < chunk.end && end > chunk.start);
  if (inside.length === 0) return undefined;
  const start = Math.max(chunk.start, inside[0].start);
  const end = Math.min(chunk.end, inside[inside.length - 1].end);
  return (end - start) * 2 <= chunk.end - chunk.start ? { start, end } : chunk;
}
