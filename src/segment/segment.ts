// The one interface behind which every kind of stored data is scanned.
import type { Arena } from "../core/arena.js";
import type { LocalFile, ThreadHost } from "../core/host.js";
import type { Path } from "../core/path.js";
import type { Condition } from "../core/scan-request.js";
import type { Field, SqlType } from "../core/types.js";
import type { Flat, Vector } from "../core/vector.js";
import type { ColumnId } from "../expr/expression.js";
import type { Rows } from "../expr/masks.js";
import type { ParquetFile } from "../formats/parquet/index.js";
import type { StoredFile } from "../storage/stored-file.js";
import type { CacheIds } from "./cache-ids.js";
import type { FieldChange } from "./column-changes.js";
import type { TableIndex } from "./indexes/definition.js";
import type { Clause } from "./indexes/search.js";
import type { Sidecars } from "./indexes/sidecars.js";
import type { MutableChunk } from "./mutable-chunks.js";
import type { ParquetChunk } from "./parquet-chunks.js";
import type { RecordChunk } from "./record-chunks.js";

/** A column of a table, or a path inside one, that a scan produces as a column of its own. */
export interface ScanColumn {
  readonly id: ColumnId;
  readonly type: SqlType;
  readonly column: string;
  /** Whether `column` is JSON text, which the path leads into. */
  readonly parsesJson: boolean;
  readonly path: Path;
  /** Whether a Variant null stays one, and does not become SQL NULL. */
  readonly keepsNull: boolean;
  /** As in a `PathRequest`. Each is cached as a column of its own. */
  readonly elementPaths?: readonly Path[];
  /** Whether a whole Variant column is known to hold values that are worth caching. */
  readonly isSmall?: boolean;
}

export interface CachedColumn extends ScanColumn {
  /** Stands for the column, path and type in cache keys. 0 for one that is not cached. */
  readonly cacheId: number;
}

/** A file as any thread can find it. */
export interface FileSpec {
  /** Stands for this version of the file in cache keys. */
  readonly id: number;
  readonly name: string;
  readonly size: number;
  readonly local?: LocalFile;
  /** How its columns differ from its table's. Under other changes, the file has another `id`. */
  readonly changes?: readonly FieldChange[];
}

export interface ChunkBase {
  /** Stands for these rows in cache keys. */
  readonly id: number;
  readonly file: FileSpec;
  /** For a load, which caches nothing: its file's number in the source, and in Parquet the rows before it. */
  readonly origin?: { readonly ordinal: number; readonly firstRow: number };
}

export type FileChunk = ParquetChunk | RecordChunk | MutableChunk;

/** Rows that the calling thread has put together from several files. */
export interface MergedChunk {
  readonly format: "merged";
  readonly rowCount: number;
  /** By column id. */
  readonly vectors: readonly Flat[];
}

/** The rows that one task reads. Plain data. */
export type Chunk = FileChunk | MergedChunk;

/** Tasks that share what must be in memory before they can run. */
export interface Parcel<Task> {
  readonly tasks: readonly Task[];
  /** Roughly the bytes that the tasks would read if nothing were cached. It decides whether to start threads. */
  readonly work: number;
  /** Set if all that the tasks read is cached: roughly the bytes that they touch. Very few are not worth sharing out. */
  readonly cachedWork?: number;
  /** The memory that it holds until `release`. */
  readonly heldBytes?: number;
  /** How many of its file's stored bytes lie in it or before it, roughly. */
  readonly reached?: number;
  /** Fetches what the tasks need. */
  load?(): Promise<void>;
  release?(): void;
}

export interface Tuning {
  /** Rows in a batch. */
  readonly chunkRows: number;
  /** Bytes of JSON text, or of whole Variants, in a batch. */
  readonly chunkBytes: number;
  /** The work that is worth starting a thread for. */
  readonly parallelWork: number;
}

/** What the calling thread lends to a segment for one statement. */
export interface ReadingContext {
  /** Lasts for the statement. */
  readonly arena: Arena;
  readonly host: ThreadHost;
  readonly ids: CacheIds;
  /** What one thread's batch may take of the memory limit. */
  readonly batchBytes: number;
  readonly tuning: Tuning;
  readonly signal: AbortSignal | undefined;
  countBytesRead(bytes: number): void;
}

export interface SegmentContext extends ReadingContext {
  /** Long work asks this now and then, and if so awaits `endTurn`, which throws if the statement must stop. */
  isTurnOver(): boolean;
  endTurn(): Promise<void>;
  /** For `stats.indexesUsed`. */
  noteIndex(name: string): void;
}

/** What opening a file takes. */
export type OpeningContext = Pick<ReadingContext, "ids" | "host" | "signal" | "countBytesRead">;

/** All the rows of a segment, whatever a query's indexes would find. */
export interface WholeSegment extends Pick<Segment, "parcels"> {
  /** Equal only for the same rows. */
  readonly identity: string;
  /** Of the schema that they are read in, which all the segments of a scan share. */
  readonly schemaId?: number;
  readonly rowCount: number;
}

export interface Segment {
  /** Set if its columns may be cached together with its neighbours'. */
  readonly whole?: WholeSegment;
  readonly columns: readonly Field[];
  readonly estimatedRows?: number;
  /** Reads through this from now on: the same version of its file, but with today's credentials. */
  follow?(stored: StoredFile): void;
  /** Set only if the segment is one indexed file with all its rows to be seen, so that stored totals hold for it. */
  readonly wholeSidecars?: Sidecars;
  /** Some top-level keys that `_doc` is known to have. */
  readonly sampledKeys?: ReadonlySet<string>;
  /** The chunks that may hold rows which meet the condition, in order. */
  parcels(
    context: SegmentContext,
    columns: readonly CachedColumn[],
    condition: Condition | undefined,
  ): AsyncIterable<Parcel<Chunk>>;
}

export interface ColumnTraits {
  readonly isNullable: boolean;
  readonly isKey: boolean;
  readonly isPartitionKey: boolean;
  readonly comment?: string;
}

/** A Parquet file of a table, for people to look at. */
export interface FileFacts {
  readonly footer: ParquetFile;
  readonly size: number;
  readonly rowCount: number;
  readonly bucket?: number;
  readonly level?: number;
  readonly deletedCount?: number;
  /** Of the table's time column, deleted rows included. */
  readonly times?: { readonly minMs?: number; readonly maxMs?: number };
  /** Rows that are not deleted, but that a later version or the other half of a hybrid table hides. */
  readonly hiddenCount?: number;
  readonly half?: string;
}

/** What FROM names. */
export interface Table {
  readonly name: string;
  /** Equal only while the rows are the same. */
  readonly version: string;
  /** For a table that has rows: equal while none of them goes, though more may come. */
  readonly growingVersion?: string;
  readonly columns: readonly Field[];
  /** For each column, if the table has a declared schema. */
  readonly traits?: readonly ColumnTraits[];
  readonly indexes?: readonly TableIndex[];
  /** Those that it computes from its other columns. `isStored` says that no file is older than the column. */
  generatedColumns?(): Promise<{ name: string; sql: string; isStored: boolean }[]>;
  /** Fails unless it is stored as Parquet. */
  files(): Promise<FileFacts[]>;
  /** A guess, for choosing the sides of joins. */
  readonly estimatedRows: number;
  /** True if a sample or a footer shows that `_doc` has this top-level key; false says nothing. */
  showsKey(key: string): Promise<boolean>;
  /** Those that may hold rows which meet the condition, in order, and how many others there are. Their indexes may serve `clauses`. */
  segments(
    condition: Condition | undefined,
    clauses?: readonly Clause[],
  ): Promise<{ kept: readonly Segment[]; prunedCount: number }>;
}

export interface ChunkColumns {
  readonly rowCount: number;
  /** Valid until the next chunk is read, or `arena` is reset. */
  readonly vectors: readonly Vector[];
}

/** Reads the chunks of one file on one thread. */
export interface ChunkReader<Of extends FileChunk = FileChunk> {
  /** Equal for columns that cost less when read together. */
  sourceOf(column: ScanColumn): string | undefined;
  read(arena: Arena, chunk: Of, columns: readonly ScanColumn[]): ChunkColumns;
  /** Only the given ascending rows, or undefined if that would save little. */
  readRows?(arena: Arena, chunk: Of, column: ScanColumn, rows: Rows): Vector | undefined;
}

/** The column that holds the keys of a record which match no declared column. */
export const DOCUMENT_COLUMN = "_doc";
