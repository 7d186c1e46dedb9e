// What a load reads, as a table: nothing of it is cached, and it knows its progress and where each row came from.
import type { Place } from "../core/errors.js";
import { BIGINT, type Field } from "../core/types.js";
import { NEWLINE } from "../formats/json/bytes.js";
import type { StoredFile } from "../storage/stored-file.js";
import { type FileTable, rejectsOf, type TableOptions } from "./file-table.js";
import { ParquetSegment } from "./parquet-segment.js";
import { POSITION_BITS, POSITION_COLUMN } from "./positions.js";
import type { FileFormat } from "./read-options.js";
import { RecordSegment } from "./record-segment.js";
import type { Rejects } from "./rejects.js";
import type { Chunk, Segment, Table } from "./segment.js";
import { type LoadSource, OneShotFile } from "./source-files.js";

export type { LoadSource };
export { POSITION_COLUMN };

export interface SourceOptions extends TableOptions {
  /** Adds POSITION_COLUMN, for `locate`. */
  readonly positions?: boolean;
}

export class SourceTable implements Table {
  readonly name: string;
  readonly version: string;
  readonly columns: readonly Field[];
  readonly estimatedRows: number;
  readonly format: FileFormat;
  /** Whether it allows only one scan. */
  readonly isOneShot: boolean;
  /** As stored. */
  readonly totalBytes: number | undefined;
  /** Of the stored bytes, those whose rows have been dealt with. */
  doneBytes = 0;
  /** How far `locate` has counted the lines of a file. */
  #counted = { ordinal: -1, offset: 0, line: 1 };

  constructor(
    private readonly table: FileTable,
    private readonly given: readonly StoredFile[],
    { positions }: SourceOptions,
  ) {
    this.name = table.name;
    this.version = table.version;
    this.format = table.format;
    this.columns = positions ? [...table.columns, { name: POSITION_COLUMN, type: BIGINT }] : table.columns;
    this.isOneShot = given[0] instanceof OneShotFile;
    this.estimatedRows = this.isOneShot ? 0 : table.estimatedRows;
    this.totalBytes = this.isOneShot ? undefined : given.reduce((total, { size }) => total + size, 0);
  }

  files(): ReturnType<Table["files"]> {
    return this.table.files();
  }

  showsKey(key: string): Promise<boolean> {
    return this.table.showsKey(key);
  }

  async segments(): ReturnType<Table["segments"]> {
    let before = 0;
    this.doneBytes = 0;
    const kept = this.table.parts.map((segment, ordinal) => {
      const start = before;
      before += this.given[ordinal].size;
      return this.#followed(segment, ordinal, start);
    });
    return { kept, prunedCount: 0 };
  }

  async rejected(): Promise<Rejects> {
    return rejectsOf(this.table.parts);
  }

  /** Takes a value of POSITION_COLUMN. Ascending ones cost least. */
  async locate(position: number | bigint): Promise<Place> {
    const ordinal = Number(BigInt(position) >> BigInt(POSITION_BITS));
    const within = Number(BigInt.asUintN(POSITION_BITS, BigInt(position)));
    const [segment, { name: file }] = [this.table.parts[ordinal], this.given[ordinal]];
    if (!["json", "csv", "text"].includes(this.format)) return { file, row: within };
    const isOffset = segment instanceof RecordSegment && segment.format.ranges;
    return { file, line: isOffset ? await this.#lineAt(ordinal, within) : within };
  }

  async close(): Promise<void> {
    await closeFiles(this.given);
  }

  async #lineAt(ordinal: number, target: number): Promise<number> {
    const goesOn = this.#counted.ordinal === ordinal && this.#counted.offset <= target;
    let { offset, line } = goesOn ? this.#counted : { offset: 0, line: 1 };
    while (offset < target) {
      const bytes = await this.given[ordinal].read(offset, Math.min(target - offset, 1 << 20));
      for (let at = bytes.indexOf(NEWLINE); at >= 0; at = bytes.indexOf(NEWLINE, at + 1)) line++;
      offset += bytes.length;
    }
    this.#counted = { ordinal, offset, line };
    return line;
  }

  #followed(segment: Segment, ordinal: number, start: number): Segment {
    const { size } = this.given[ordinal];
    const firstRowOf = (chunk: Chunk): number =>
      segment instanceof ParquetSegment && chunk.format === "parquet" ? segment.firstRowOf(chunk) : 0;
    const reachedAfter = (last: Chunk | undefined): number =>
      last?.format === "parquet" && !this.isOneShot
        ? Math.floor((size * (firstRowOf(last) + last.rowCount)) / (segment.estimatedRows || 1))
        : 0;
    const reach = (offset: number): void => {
      this.doneBytes = Math.max(this.doneBytes, start + offset);
    };
    return {
      columns: segment.columns,
      async *parcels(context, columns) {
        // Under no cache id, nothing is taken to be in the cache.
        const uncached = columns.map((column) => ({ ...column, cacheId: 0 }));
        for await (const parcel of segment.parcels(context, uncached, undefined)) {
          // A parcel's `load` fills in its own chunks, so they cannot be copied.
          for (const chunk of parcel.tasks) Object.assign(chunk, { origin: { ordinal, firstRow: firstRowOf(chunk) } });
          yield {
            ...parcel,
            release() {
              reach(parcel.reached ?? reachedAfter(parcel.tasks.at(-1)));
              parcel.release?.();
            },
          };
        }
      },
    };
  }
}

export async function closeFiles(files: readonly StoredFile[]): Promise<void> {
  if (files[0] instanceof OneShotFile) await files[0].close();
}
