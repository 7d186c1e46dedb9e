// Divides a Parquet file into chunks, and fetches the bytes of one that tasks cannot read themselves.

import type { ByteRange } from "../core/byte-reader.js";
import { RecentMap } from "../core/recent-map.js";
import type { Condition, PathRequest } from "../core/scan-request.js";
import type { Field } from "../core/types.js";
import {
  footerLength,
  mayMatch,
  type ParquetFile,
  type ParquetReader,
  parseFooter,
  type RowRange,
  sharedSource,
  uncompressedBytes,
} from "../formats/parquet/index.js";
import { contains, type FetchedRange, mergeRanges } from "../storage/read-ranges.js";
import { concatenate, type StoredFile } from "../storage/stored-file.js";
import { ColumnCache } from "./column-cache.js";
import { type FieldChange, withChanges } from "./column-changes.js";
import { describeFile } from "./file-bytes.js";
import { withIndexes } from "./indexes/found-chunks.js";
import type { RowFinder } from "./indexes/search.js";
import { PageIndexes } from "./page-indexes.js";
import { type Footers, type ParquetChunk, requestFor } from "./parquet-chunks.js";
import type { CachedColumn, FileFacts, FileSpec, OpeningContext, Parcel, ReadingContext, Segment } from "./segment.js";

/** Holds most footers, and often the page indexes before them. */
const TAIL_BYTES = 8 << 10;
/** What a row of one column takes in a batch besides its text: its slot, validity and working copies. */
const ROW_OVERHEAD_BYTES = 32;
/** What running a task costs, as work. */
const TASK_WORK = 2 << 10;
const REMEMBERED_PLANS = 16;
/** A parcel of fetched pages takes at most this share of the memory limit, unless one chunk needs more. */
const PARCEL_SHARE = 1 / 16;
/** A parcel that fetches anything counts as at least this much, which bounds the requests that a wave has under way. */
const MIN_FETCHING_BYTES = 256 << 10;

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
    return this.file.rowGroups.reduce((total, { rowCount }) => total + rowCount, 0);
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
    const workOf = (group: readonly ParquetChunk[]): number =>
      group.reduce((total, { rowCount }) => total + rowCount * ROW_OVERHEAD_BYTES * columns.length, 0);
    if (this.spec.local) {
      const cachedWork =
        chunks[0]?.found && isCached(context, chunks[0], columns) ? cachedWorkOf(chunks, columns) : undefined;
      if (chunks.length > 0) yield { tasks: chunks, work: workOf(chunks), cachedWork, release: plan?.release };
      return;
    }
    for (let next = 0; next < chunks.length; ) {
      const parcel = await this.#gather(context, chunks.slice(next), columns, condition);
      const { tasks, cachedWork, heldBytes, load } = parcel;
      next += tasks.length;
      const isLast = next === chunks.length;
      const release = (): void => {
        parcel.release?.();
        if (isLast) plan?.release();
      };
      yield { tasks, work: workOf(tasks), cachedWork, heldBytes, load, release };
    }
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

  /** As many of the chunks as fit one parcel, with their cached columns pinned and a way to fetch the others. */
  async #gather(
    context: ReadingContext,
    chunks: readonly ParquetChunk[],
    columns: readonly CachedColumn[],
    condition: Condition | undefined,
  ): Promise<Omit<Parcel<ParquetChunk>, "work">> {
    const { runtime } = context.arena;
    const pins = new ColumnCache(runtime);
    const tasks: ParquetChunk[] = [];
    let ranges: ByteRange[] = [];
    let pinnedBytes = 0;
    let readsFile = false;
    const maxBytes = Math.min(runtime.setup.memoryLimit * PARCEL_SHARE, context.batchBytes);
    try {
      for (const chunk of chunks) {
        if (pinnedBytes > maxBytes) break;
        const missing = columns.filter(({ cacheId }) => !cacheId || !pins.hold([chunk.id, cacheId, 0, 0]));
        const requests = missing.flatMap((column): PathRequest | [] => requestFor(this.file, column) ?? []);
        const locate = (reader: ParquetReader): ByteRange[] =>
          reader.byteRanges(chunk.rowGroup, chunk.rowStart, chunk.rowCount, requests);
        if (requests.length > 0) {
          const located = await this.#indexes.read(context, chunk.rowGroup, { columns, condition }, locate);
          // Without a page index, all chunks of a row group need the same bytes, which must not be fetched for each.
          const isCovered = located.every((range) => ranges.some((held) => contains(held, range)));
          if (!isCovered && tasks.length > 0 && sizeOf(ranges) + pinnedBytes > maxBytes) break;
          if (!isCovered) ranges = mergeRanges([...ranges, ...located]);
        }
        readsFile ||= missing.length > 0;
        pinnedBytes += (columns.length - missing.length) * chunk.rowCount * 8;
        tasks.push({ ...chunk });
      }
    } catch (error) {
      pins.unpinAll();
      throw error;
    }
    const arena = context.arena.child();
    const load = async (): Promise<void> => {
      const resident = await this.#indexes.load(context, arena, ranges);
      for (const task of tasks) task.resident = resident;
    };
    const release = (): void => {
      pins.unpinAll();
      arena.free();
    };
    return {
      tasks,
      cachedWork: ranges.length > 0 ? undefined : cachedWorkOf(tasks, columns),
      heldBytes: Math.max(sizeOf(ranges) + pinnedBytes, ranges.length > 0 ? MIN_FETCHING_BYTES : 0),
      load: readsFile ? load : undefined,
      release,
    };
  }
}

function isCached({ arena }: ReadingContext, { id, found }: ParquetChunk, columns: readonly CachedColumn[]): boolean {
  const pins = new ColumnCache(arena.runtime);
  const lacking = columns.filter(({ cacheId }) => !cacheId || !pins.hold([id, cacheId, 0, 0]));
  pins.unpinAll();
  // The column of a proven condition is mostly not read at all.
  return lacking.length <= Math.min(1, found?.proven.length ?? 0);
}

function cachedWorkOf(chunks: readonly ParquetChunk[], columns: readonly CachedColumn[]): number {
  const rowCount = chunks.reduce((total, chunk) => total + (chunk.found?.count ?? chunk.rowCount), 0);
  return rowCount * ROW_OVERHEAD_BYTES * columns.length + chunks.length * TASK_WORK;
}

function sizeOf(ranges: readonly ByteRange[]): number {
  return ranges.reduce((total, { length }) => total + length, 0);
}

function planKey({ batchBytes }: ReadingContext, columns: readonly CachedColumn[], condition?: Condition): string {
  const names = columns.map(({ cacheId, column }) => cacheId || JSON.stringify(column));
  return `${batchBytes} ${names}${conditionKey(condition)}`;
}

/** Every segment asks for the same one, and so does each run of a plan that is reused. */
const conditionKeys = new WeakMap<Condition, string>();

export function conditionKey(condition: Condition | undefined): string {
  if (!condition) return "";
  const spell = (_: string, value: unknown): unknown =>
    typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value)) ? String(value) : value;
  const key = conditionKeys.get(condition) ?? JSON.stringify(condition, spell);
  conditionKeys.set(condition, key);
  return key;
}

/** A chunk whole, so that it serves other queries from the cache, unless the candidates lie in a small part of it. */
function worthReading(chunk: RowRange, candidates: readonly RowRange[]): RowRange | undefined {
  const inside = candidates.filter(({ start, end }) => start < chunk.end && end > chunk.start);
  if (inside.length === 0) return undefined;
  const start = Math.max(chunk.start, inside[0].start);
  const end = Math.min(chunk.end, inside[inside.length - 1].end);
  return (end - start) * 2 <= chunk.end - chunk.start ? { start, end } : chunk;
}
