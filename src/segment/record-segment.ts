// Divides a file of records into chunks. The calling thread cuts it into pieces as it streams by, and any thread decodes
// them. Where the cuts of a local file are known, or tasks can find them, each task reads its own bytes.
import type { Field } from "../core/types.js";
import type { Piece } from "../formats/records.js";
import type { WindowSource } from "../formats/stream-window.js";
import type { StoredFile } from "../storage/stored-file.js";
import { ColumnCache, rowCountKey } from "./column-cache.js";
import { createReport, type Decoding, type RecordChunk, type Report, takeReport } from "./record-chunks.js";
import { EXPANSION, type RecordFile } from "./record-file.js";
import { addRejects, type Rejects } from "./rejects.js";
import type { CachedColumn, FileSpec, Parcel, Segment, SegmentContext } from "./segment.js";

/** A piece that needs more than its own block says how to let go of it. */
export type CutPiece = Piece & { readonly release?: () => void; readonly heldBytes?: number };

/** What is particular to one format, for one file. */
export interface RecordFormat {
  readonly columns: readonly Field[];
  readonly decoding: Decoding;
  readonly sampledKeys?: ReadonlySet<string>;
  /** Whether bad records are left out. */
  readonly skips?: boolean;
  /** Byte ranges in which tasks find the records themselves. */
  readonly ranges?: readonly (readonly [start: number, end: number])[];
  /** The cuts must be the same each time. */
  cut(context: SegmentContext, source: WindowSource, columns: readonly CachedColumn[]): AsyncIterable<CutPiece>;
  /** Gets each chunk's report, in order. */
  onReport?(report: Report): void;
}

export class RecordSegment implements Segment {
  readonly columns: readonly Field[];
  readonly sampledKeys: ReadonlySet<string> | undefined;
  /** Of the chunks that have been read so far, by any statement. */
  readonly rejects: Rejects = { count: 0, records: [] };
  readonly #spec: FileSpec;
  readonly #chunkIds: number[] = [];
  readonly #reported = new Set<number>();
  #knowsAllChunks = false;

  constructor(
    { ids }: SegmentContext,
    readonly file: RecordFile,
    readonly format: RecordFormat,
  ) {
    this.columns = format.columns;
    this.sampledKeys = format.sampledKeys;
    this.#spec = { ...file.spec, id: ids.next() };
  }

  follow(stored: StoredFile): void {
    this.file.stored = stored;
  }

  async *parcels(context: SegmentContext, columns: readonly CachedColumn[]): AsyncIterable<Parcel<RecordChunk>> {
    const { file } = this;
    const parts = this.format.ranges?.map((range) => ({ range })) ?? file.pieces?.map((piece) => ({ piece }));
    if (parts) {
      for (const [index, part] of parts.entries()) {
        const [start, reached] = "range" in part ? part.range : [part.piece.offset, endOf(part.piece)];
        yield this.#parcel(context, index, part, { work: reached - start, reached });
      }
      return;
    }
    let cachedCount = 0;
    for (const id of this.#chunkIds) {
      const pins = new ColumnCache(context.arena.runtime);
      const isCached = pins.lacking(id, columns).length === 0 && pins.hold(rowCountKey(id));
      if (!isCached) {
        pins.unpinAll();
        break;
      }
      const heldBytes = file.pieceBytes / EXPANSION;
      yield this.#parcel(context, cachedCount++, {}, { work: 0, heldBytes, release: () => pins.unpinAll() });
    }
    if (!this.#knowsAllChunks || cachedCount < this.#chunkIds.length) yield* this.#cut(context, columns, cachedCount);
  }

  async *#cut(
    context: SegmentContext,
    columns: readonly CachedColumn[],
    skipped: number,
  ): AsyncIterable<Parcel<RecordChunk>> {
    const { file } = this;
    const pieces: Piece[] = [];
    let index = 0;
    let streamed = 0;
    const source = file.source(context, (bytes) => {
      streamed += bytes;
    });
    try {
      for await (const piece of this.format.cut(context, source, columns)) {
        const release = piece.release ?? ((): void => context.arena.releaseBlock(piece.address));
        const { heldBytes: length = piece.length } = piece;
        if (file.isSeekable && !piece.release) pieces.push({ ...piece, address: 0 });
        const reached = streamed || endOf(piece);
        if (index < skipped) release();
        else yield this.#parcel(context, index, { piece }, { work: length, heldBytes: length, reached, release });
        index++;
      }
    } catch (error) {
      throw file.named(error);
    }
    this.#knowsAllChunks = true;
    if (pieces.length === index) file.pieces = pieces;
  }

  #parcel(
    { arena, ids }: SegmentContext,
    index: number,
    part: Pick<RecordChunk, "range" | "piece">,
    parcel: Omit<Parcel<RecordChunk>, "tasks">,
  ): Parcel<RecordChunk> {
    const { decoding, skips, onReport } = this.format;
    this.#chunkIds[index] ??= ids.next();
    const id = this.#chunkIds[index];
    const report = skips || onReport ? createReport(arena) : 0;
    const tasks: RecordChunk[] = [{ format: "records", id, file: this.#spec, decoding, skips, report, ...part }];
    if (!report) return { ...parcel, tasks };
    const release = (): void => {
      const taken = takeReport(arena, report);
      if (taken && !this.#reported.has(id)) {
        this.#reported.add(id);
        addRejects(this.rejects, taken.rejects);
        onReport?.(taken);
      }
      parcel.release?.();
    };
    return { ...parcel, tasks, release };
  }
}

function endOf({ offset, length }: Piece): number {
  return offset + length;
}
