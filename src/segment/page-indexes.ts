// The tail and the page indexes of a Parquet file, as far as they have been fetched. A local file needs none held.
import type { Arena } from "../core/arena.js";
import type { ByteRange } from "../core/byte-reader.js";
import type { Condition } from "../core/scan-request.js";
import { inColumn } from "../formats/parquet/damage.js";
import { mayMatch, type ParquetFile, ParquetReader } from "../formats/parquet/index.js";
import { Planner } from "../formats/parquet/plan.js";
import { resolveSource } from "../formats/parquet/source.js";
import { untilCancelled } from "../storage/concurrency.js";
import { contains, type FetchedRange, readRanges } from "../storage/read-ranges.js";
import type { StoredFile } from "../storage/stored-file.js";
import { FileBytes, MissingBytes, makeResident, type ResidentRange } from "./file-bytes.js";
import { requestFor } from "./parquet-chunks.js";
import type { CachedColumn, FileSpec, ReadingContext } from "./segment.js";

/** The indexes of this many row groups are fetched together. */
const ROW_GROUPS_AHEAD = 8;

/** What a scan wants of a file. */
export interface Wanted {
  readonly columns: readonly CachedColumn[];
  readonly condition: Condition | undefined;
}

export class PageIndexes {
  readonly #held: FetchedRange[];
  #coming: Promise<number> | undefined;

  constructor(
    /** May be replaced by the same file under newer credentials. */
    public stored: StoredFile,
    private readonly spec: FileSpec,
    readonly file: ParquetFile,
    tail: FetchedRange,
  ) {
    this.#held = spec.local ? [] : [tail];
  }

  /** Starts on those of the first row groups. It may outlive the statement; a failure is met again when they are needed. */
  fetchAhead({ arena, signal }: ReadingContext, wanted: Wanted): void {
    const fetch = async (): Promise<number> => {
      const fetched = await this.#fetch(this.#rangesFrom(0, wanted, arena.runtime.setup.timeZone), signal);
      this.#held.push(...fetched);
      return sizeOf(fetched);
    };
    this.#coming ??= fetch().catch(() => 0);
  }

  /** Puts the given ranges, and all that is held, into the shared memory. */
  async load(context: ReadingContext, arena: Arena, ranges: readonly ByteRange[]): Promise<ResidentRange[]> {
    const fetched = await this.#fetch(ranges, context.signal);
    context.countBytesRead(sizeOf(fetched));
    return [...this.#held, ...fetched].map((range) => makeResident(arena, range));
  }

  /** Runs work that reads the indexes of a row group, again after fetching any that it lacks. */
  async read<T>(
    context: ReadingContext,
    rowGroup: number,
    wanted: Wanted,
    work: (reader: ParquetReader) => T,
  ): Promise<T> {
    const coming = this.#coming;
    this.#coming = undefined;
    if (coming) context.countBytesRead(await untilCancelled(coming, context.signal));
    for (;;) {
      const arena = context.arena.child();
      const bytes = new FileBytes(arena.runtime, context.host, this.spec, context.countBytesRead);
      let missing: ByteRange;
      try {
        bytes.resident = this.#held.map((range) => makeResident(arena, range));
        return bytes.verified(() => work(new ParquetReader(arena, this.file, bytes)));
      } catch (error) {
        if (!(error instanceof MissingBytes)) throw error;
        missing = error.range;
      } finally {
        bytes.close();
        arena.free();
      }
      const ranges = [missing, ...this.#rangesFrom(rowGroup, wanted, arena.runtime.setup.timeZone)];
      const fetched = await this.#fetch(ranges, context.signal);
      context.countBytesRead(sizeOf(fetched));
      this.#held.push(...fetched);
    }
  }

  #rangesFrom(first: number, { columns, condition }: Wanted, timeZone: string): ByteRange[] {
    const { file } = this;
    const tested = new Set(condition ? columnsOf(condition) : []);
    const ranges: ByteRange[] = [];
    for (let rowGroup = first; rowGroup < Math.min(first + ROW_GROUPS_AHEAD, file.rowGroups.length); rowGroup++) {
      if (condition && !mayMatch(file, rowGroup, condition, timeZone)) continue;
      for (const request of columns.flatMap((column) => requestFor(file, column) ?? [])) {
        inColumn(file.name, request.column, () => {
          for (const { element } of new Planner(file, rowGroup).leavesOf(resolveSource(file, request))) {
            const { offsetIndex, columnIndex } = file.chunk(rowGroup, element);
            if (offsetIndex) ranges.push(offsetIndex);
            if (columnIndex && tested.has(request.column)) ranges.push(columnIndex);
          }
        });
      }
    }
    return ranges;
  }

  #fetch(ranges: readonly ByteRange[], signal: AbortSignal | undefined): Promise<FetchedRange[]> {
    const isLacking = (range: ByteRange): boolean =>
      !this.#held.some(({ offset, bytes }) => contains({ offset, length: bytes.length }, range));
    return readRanges(this.stored, ranges.filter(isLacking), signal);
  }
}

function columnsOf(condition: Condition): string[] {
  return "target" in condition ? [condition.target.column] : condition.parts.flatMap(columnsOf);
}

function sizeOf(fetched: readonly FetchedRange[]): number {
  return fetched.reduce((total, { bytes }) => total + bytes.length, 0);
}
