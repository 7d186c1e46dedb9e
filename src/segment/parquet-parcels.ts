// Hands a Parquet file's chunks out as parcels, with the bytes of a file that tasks cannot read themselves.
import type { ByteRange } from "../core/byte-reader.js";
import type { PathRequest } from "../core/scan-request.js";
import type { ParquetReader } from "../formats/parquet/index.js";
import { contains, mergeRanges } from "../storage/read-ranges.js";
import { ColumnCache } from "./column-cache.js";
import type { PageIndexes, Wanted } from "./page-indexes.js";
import { type ParquetChunk, requestFor } from "./parquet-chunks.js";
import type { CachedColumn, Parcel, ReadingContext } from "./segment.js";

/** What a row of one column takes in a batch besides its text: its slot, validity and working copies. */
export const ROW_OVERHEAD_BYTES = 32;
/** What running a task costs, as work. */
const TASK_WORK = 2 << 10;
/** A parcel of fetched pages takes at most this share of the memory limit, unless one chunk needs more. */
const PARCEL_SHARE = 1 / 16;
/** A parcel that fetches anything counts as at least this much, which bounds the requests that a wave has under way. */
const MIN_FETCHING_BYTES = 256 << 10;

/** `release` is called once all the chunks have been read. */
export function localParcel(
  context: ReadingContext,
  chunks: readonly ParquetChunk[],
  columns: readonly CachedColumn[],
  release: Parcel<ParquetChunk>["release"],
): Parcel<ParquetChunk> {
  const cachedWork =
    chunks[0].found && isCached(context, chunks[0], columns) ? cachedWorkOf(chunks, columns) : undefined;
  return { tasks: chunks, work: workOf(chunks, columns), cachedWork, release };
}

/** `releaseAll` is called once all the chunks have been read. */
export async function* fetchedParcels(
  context: ReadingContext,
  indexes: PageIndexes,
  chunks: readonly ParquetChunk[],
  wanted: Wanted,
  releaseAll: Parcel<ParquetChunk>["release"],
): AsyncGenerator<Parcel<ParquetChunk>> {
  for (let next = 0; next < chunks.length; ) {
    const parcel = await gather(context, indexes, chunks.slice(next), wanted);
    next += parcel.tasks.length;
    const isLast = next === chunks.length;
    const release = (): void => {
      parcel.release?.();
      if (isLast) releaseAll?.();
    };
    yield { ...parcel, release };
  }
}

/** As many of the chunks as fit one parcel, with their cached columns pinned and a way to fetch the others. */
async function gather(
  context: ReadingContext,
  indexes: PageIndexes,
  chunks: readonly ParquetChunk[],
  wanted: Wanted,
): Promise<Parcel<ParquetChunk>> {
  const { columns } = wanted;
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
      const missing = pins.lacking(chunk.id, columns);
      const requests = missing.flatMap((column): PathRequest | [] => requestFor(indexes.file, column) ?? []);
      const locate = (reader: ParquetReader): ByteRange[] =>
        reader.byteRanges(chunk.rowGroup, chunk.rowStart, chunk.rowCount, requests);
      if (requests.length > 0) {
        const located = await indexes.read(context, chunk.rowGroup, wanted, locate);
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
    const resident = await indexes.load(context, arena, ranges);
    for (const task of tasks) task.resident = resident;
  };
  const release = (): void => {
    pins.unpinAll();
    arena.free();
  };
  return {
    tasks,
    work: workOf(tasks, columns),
    cachedWork: ranges.length > 0 ? undefined : cachedWorkOf(tasks, columns),
    heldBytes: Math.max(sizeOf(ranges) + pinnedBytes, ranges.length > 0 ? MIN_FETCHING_BYTES : 0),
    load: readsFile ? load : undefined,
    release,
  };
}

function isCached({ arena }: ReadingContext, { id, found }: ParquetChunk, columns: readonly CachedColumn[]): boolean {
  const pins = new ColumnCache(arena.runtime);
  const lacking = pins.lacking(id, columns);
  pins.unpinAll();
  // The column of a proven condition is mostly not read at all.
  return lacking.length <= Math.min(1, found?.proven.length ?? 0);
}

function workOf(chunks: readonly ParquetChunk[], columns: readonly CachedColumn[]): number {
  return chunks.reduce((total, { rowCount }) => total + rowCount * ROW_OVERHEAD_BYTES * columns.length, 0);
}

function cachedWorkOf(chunks: readonly ParquetChunk[], columns: readonly CachedColumn[]): number {
  const rowCount = chunks.reduce((total, chunk) => total + (chunk.found?.count ?? chunk.rowCount), 0);
  return rowCount * ROW_OVERHEAD_BYTES * columns.length + chunks.length * TASK_WORK;
}

function sizeOf(ranges: readonly ByteRange[]): number {
  return ranges.reduce((total, { length }) => total + length, 0);
}
