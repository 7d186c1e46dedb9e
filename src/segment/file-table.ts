// Loose files as a table.
import { VarietalError } from "../core/errors.js";
import { RecentMap } from "../core/recent-map.js";
import { type Field, type SqlType, typeName, VARIANT } from "../core/types.js";
import { sniffCompression } from "../formats/compression/index.js";
import { mapConcurrently, PARALLEL_REQUESTS } from "../storage/concurrency.js";
import type { Location } from "../storage/storage.js";
import type { StoredFile } from "../storage/stored-file.js";
import { arrowFormat, avroFormat } from "./binary-formats.js";
import type { FieldChange } from "./column-changes.js";
import { mergedType } from "./column-types.js";
import { CsvFile, csvSegments, needsCensus, textFormat } from "./csv-files.js";
import { formatByContent, formatByName, MAGIC_BYTES } from "./file-formats.js";
import { jsonFormat } from "./json-format.js";
import type { Footers } from "./parquet-chunks.js";
import { ParquetSegment } from "./parquet-segment.js";
import type { FileFormat, ReadOptions } from "./read-options.js";
import { RecordFile, readHead } from "./record-file.js";
import { RecordSegment } from "./record-segment.js";
import { addRejects, type Rejects } from "./rejects.js";
import {
  DOCUMENT_COLUMN,
  type FileFacts,
  type OpeningContext,
  type Segment,
  type SegmentContext,
  type Table,
} from "./segment.js";
import { OneShotFile } from "./source-files.js";

/** A guess at a record's length. */
const RECORD_BYTES = 200;
const HEAD_BYTES = 16 << 10;
/** Segments are weighed by their footers, with this much for all else. */
const SEGMENT_BYTES = 1 << 10;
/** The segments may weigh this many times as much as one thread's footers. */
const FOOTERS_KEPT = 4;

export interface TableContext {
  readonly reading: SegmentContext;
  warn(warning: string): void;
  /** Reads every chunk, on all threads, for the sake of the chunks' reports. */
  drain(segments: readonly Segment[]): Promise<void>;
}

export interface TableOptions extends ReadOptions {
  /** The CSV columns that have these names, in any case, are read as these types. */
  readonly columnTypes?: readonly Field[];
  /** A directory for the copy of a stream that must be read more than once. */
  readonly spool?: Location;
}

export interface FileTable extends Table {
  readonly format: FileFormat;
  /** A segment for each file. */
  readonly parts: readonly Segment[];
}

type OpenFile = ParquetSegment | RecordSegment | CsvFile;

/** Opens files, and remembers them for as long as they do not change. */
export class FileSegments {
  readonly #segments: RecentMap<string, OpenFile>;

  constructor(readonly footers: Footers) {
    this.#segments = new RecentMap(FOOTERS_KEPT * footers.capacity);
  }

  /** Columns are matched by name. */
  async table(context: TableContext, files: readonly StoredFile[], options: TableOptions): Promise<FileTable> {
    const optionsKey = JSON.stringify([options.format, options.badRecords, options.encoding, options.csv]);
    const keys = files.map(({ identity }) => `${optionsKey} ${identity}`);
    const known = keys.map((key) => this.#segments.get(key));
    const open = async (index: number): Promise<OpenFile> => {
      const file = await this.#open(context.reading, files[index], options).catch((error: unknown) => {
        throw error instanceof VarietalError ? error.within({ file: files[index].name }) : error;
      });
      const weight = file instanceof ParquetSegment ? file.footerLength : 0;
      return this.#segments.set(keys[index], file, SEGMENT_BYTES + weight);
    };
    for (const [index, file] of known.entries()) file?.follow(files[index]);
    const opened = known.every((file) => file !== undefined)
      ? known
      : await mapConcurrently([...files.keys()], (index) => known[index] ?? open(index));
    const format = commonFormat(opened, files);
    const segments: readonly Segment[] =
      format === "csv" ? await csvSegments(context, opened as CsvFile[], options) : (opened as Segment[]);
    const isRemote = files[0].localPath === undefined;
    return {
      name: nameOf(files),
      format,
      parts: segments,
      version: keys.join("\n"),
      columns: unionOfColumns(segments, files),
      estimatedRows: segments.reduce(
        (total, each, index) => total + (each.estimatedRows ?? files[index].size / RECORD_BYTES),
        0,
      ),
      showsKey: async (key) => segments.some(({ sampledKeys }) => sampledKeys?.has(key)),
      segments: async () => ({
        kept: isRemote && files.length > 1 ? lookingAhead(segments) : segments,
        prunedCount: 0,
      }),
      files: async () => segments.map(factsOf),
    };
  }

  /** A table's data file that is open under the changes that `changesKey` stands for. */
  knownDataFile(file: StoredFile, changesKey: string): ParquetSegment | undefined {
    const segment = this.#segments.get(changesKey + file.identity) as ParquetSegment | undefined;
    segment?.follow(file);
    return segment;
  }

  async openDataFile(
    context: OpeningContext,
    file: StoredFile,
    changesKey: string,
    changes: readonly FieldChange[] | undefined,
  ): Promise<ParquetSegment> {
    const segment = await ParquetSegment.open(context, file, this.footers, changes);
    this.#segments.set(changesKey + file.identity, segment, SEGMENT_BYTES + segment.footerLength);
    return segment;
  }

  async #open(context: SegmentContext, stored: StoredFile, options: TableOptions): Promise<OpenFile> {
    const rereadable = async () =>
      stored instanceof OneShotFile ? stored.spooled(options.spool, context.signal) : stored;
    const openParquet = async () => {
      const whole = await rereadable();
      return ParquetSegment.open(context, whole, this.footers).catch(async (error: VarietalError) => {
        const codec = error.code === "BAD_PARQUET" && sniffCompression(await readHead(context, whole, MAGIC_BYTES));
        if (!codec) throw error;
        throw new VarietalError("UNSUPPORTED", `Parquet cannot be read within ${codec}`, { hint: "Expand the file." });
      });
    };
    const named = options.format ?? formatByName(stored.name);
    if (named === "parquet") return openParquet();
    // CSV is never told by its content.
    const source = named === "csv" && needsCensus(options) ? await rereadable() : stored;
    const head = await readHead(context, source, HEAD_BYTES);
    const file = new RecordFile(context, source, head, options.encoding);
    const format = named ?? formatByContent(file.isPlain ? head : await file.head(context, MAGIC_BYTES));
    const skips = options.badRecords === "skip";
    switch (format) {
      case "parquet":
        return openParquet();
      case "json":
        return new RecordSegment(context, file, jsonFormat(context, file, head, skips));
      case "csv":
        return CsvFile.open(context, file, options);
      case "text":
        return new RecordSegment(context, file, await textFormat(context, file, skips));
      case "avro":
        return new RecordSegment(context, file, await avroFormat(context, file, skips));
      case "arrow": {
        const copy = async () => new RecordFile(context, await rereadable(), head);
        return new RecordSegment(context, ...(await arrowFormat(context, file, copy)));
      }
    }
  }
}

/** Of the chunks that have been read so far. */
export function rejectsOf(segments: readonly Segment[]): Rejects {
  const total: Rejects = { count: 0, records: [] };
  for (const segment of segments) if (segment instanceof RecordSegment) addRejects(total, segment.rejects);
  return total;
}

function commonFormat(opened: readonly OpenFile[], files: readonly StoredFile[]): FileFormat {
  const formats = opened.map((file) =>
    file instanceof RecordSegment
      ? (file.format.decoding.kind as FileFormat)
      : file instanceof CsvFile
        ? "csv"
        : "parquet",
  );
  const other = formats.findIndex((format) => format !== formats[0]);
  if (other < 0) return formats[0];
  const hint = "Narrow the path to one format, as with *.parquet or *.json.";
  const reason = `${files[0].name} and ${files[other].name} are in different formats`;
  throw new VarietalError("INVALID_ARGUMENT", reason, { hint });
}

/** Each segment, as it is reached, has the next few start on their first requests. */
function lookingAhead(segments: readonly Segment[]): Segment[] {
  let prepared = 0;
  return segments.map((segment, index) => ({
    columns: segment.columns,
    parcels(context, columns, condition) {
      for (; prepared < Math.min(index + PARALLEL_REQUESTS, segments.length); prepared++) {
        const next = segments[prepared];
        if (next instanceof ParquetSegment) next.prepare(context, columns, condition);
      }
      return segment.parcels(context, columns, condition);
    },
  }));
}

function factsOf(segment: Segment): FileFacts {
  if (segment instanceof ParquetSegment) return segment.facts;
  throw new VarietalError("UNSUPPORTED", "Only Parquet files and Paimon tables have a layout to show");
}

/** A column that some files lack is NULL in their rows, and one that they store differently takes a type that holds all. */
function unionOfColumns(segments: readonly Segment[], files: readonly StoredFile[]): readonly Field[] {
  const types = new Map<string, { type: SqlType; file: string }>();
  segments.forEach((segment, index) => {
    const file = files[index].name;
    if (new Set(segment.columns.map(({ name }) => name)).size < segment.columns.length) {
      throw new VarietalError("AMBIGUOUS_NAME", "Two columns have the same name", { file });
    }
    for (const { name, type } of segment.columns) {
      const earlier = types.get(name) ?? { type, file };
      const common = mergedType(earlier.type, type);
      if (!common) {
        const reason = `Column ${name} is ${typeName(earlier.type)} in ${earlier.file} but ${typeName(type)} in ${file}`;
        throw new VarietalError("TYPE_MISMATCH", reason, { hint: "Query the files of each kind by themselves." });
      }
      types.set(name, { type: common, file: earlier.file });
    }
  });
  // Empty CSV files name no column, and are then as empty JSON is.
  if (types.size === 0) return [{ name: DOCUMENT_COLUMN, type: VARIANT }];
  return Array.from(types, ([name, { type }]) => ({ name, type }));
}

/** Made from the files' own names, since the location as it was written may hold a secret. */
function nameOf(files: readonly StoredFile[]): string {
  const [first, last] = [files[0].name, files[files.length - 1].name];
  if (files.length === 1) return first;
  let end = first.lastIndexOf("/") + 1;
  while (end > 0 && !last.startsWith(first.slice(0, end))) end = end > 1 ? first.lastIndexOf("/", end - 2) + 1 : 0;
  return `${first.slice(0, end)}… (${files.length} files)`;
}
