// Reads the chunks of a file of records, on any thread.
import type { Arena } from "../core/arena.js";
import type { ByteReader } from "../core/byte-reader.js";
import { VarietalError } from "../core/errors.js";
import type { Address, Flat, Vector } from "../core/vector.js";
import { filledMask, rowsOf } from "../expr/masks.js";
import { concatenate, takeFlat, withoutIdleValidity } from "../expr/vectors.js";
import { decodeArrow } from "../formats/arrow/import.js";
import type { ArrowPiece } from "../formats/arrow/pieces.js";
import type { ArrowField } from "../formats/arrow/schema.js";
import { decodeAvro } from "../formats/avro/columns.js";
import { expandBlocks } from "../formats/avro/pieces.js";
import { type AvroProgram, compileAvro } from "../formats/avro/program.js";
import { parseAvroSchema } from "../formats/avro/schema.js";
import { decodeGoodAvro } from "../formats/avro/skipping.js";
import { type Census, takeCensus } from "../formats/csv/census.js";
import { type CsvColumn, decodeCsv } from "../formats/csv/decode.js";
import type { Dialect } from "../formats/csv/reader.js";
import { type JsonPiece, readJsonPiece, readJsonRange } from "../formats/json/index.js";
import type { DecodedColumns, Piece, Reject } from "../formats/records.js";
import { isPosition, positionVector } from "./positions.js";
import { project } from "./project.js";
import { type Rejects, rejectingInto } from "./rejects.js";
import type { ChunkBase, ChunkColumns, ChunkReader, ScanColumn } from "./segment.js";

/** Plain data: all that it takes to decode a file's pieces. */
export type Decoding =
  | { readonly kind: "json" }
  | CsvDecoding
  | { readonly kind: "arrow"; readonly fields: readonly ArrowField[] }
  | { readonly kind: "avro"; readonly schema: string; readonly codec: string }
  /** Gives no rows, but reports what CSV's cells could be. */
  | { readonly kind: "census"; readonly dialect: Dialect; readonly lenient: readonly number[] };

interface CsvDecoding {
  readonly kind: "csv" | "text";
  readonly dialect: Dialect;
  readonly columns: readonly CsvColumn[];
  /** Whether it converts also the columns that are not asked for, to find every bad record. */
  readonly checksAll?: boolean;
}

/** With neither `range` nor `piece`, all that it is asked for is pinned in the cache. */
export interface RecordChunk extends ChunkBase {
  readonly format: "records";
  readonly decoding: Decoding;
  /** The JSON records that start within these offsets of a local file. */
  readonly range?: readonly [start: number, end: number];
  /** One without an address is still in its local file. */
  readonly piece?: Piece;
  readonly skips?: boolean;
  /** Where its report goes, or 0. */
  readonly report: Address;
}

/** What a task tells the calling thread besides its rows. */
export interface Report {
  readonly rejects: Rejects;
  readonly census?: Census;
}

/** A report's place is three words: the arena for its text, and that text's address and length. */
export function createReport(arena: Arena): Address {
  const place = arena.allocateBlock(12);
  arena.runtime.u32.set([arena.address, 0, 0], place >>> 2);
  return place;
}

function putReport({ runtime }: Arena, place: Address, report: Report): void {
  const bytes = new TextEncoder().encode(JSON.stringify(report));
  const address = runtime.kernels.blockAllocate(runtime.u32[place >>> 2], bytes.length) >>> 0;
  runtime.u8.set(bytes, address);
  runtime.u32.set([address, bytes.length], (place >>> 2) + 1);
}

/** Undefined if the chunk was not read. It gives the place back. */
export function takeReport(arena: Arena, place: Address): Report | undefined {
  const [, address, length] = arena.runtime.u32.subarray(place >>> 2);
  arena.releaseBlock(place);
  if (!address) return undefined;
  const text = arena.runtime.readText(address, length);
  arena.releaseBlock(address);
  return JSON.parse(text);
}

interface Decoded extends ChunkColumns {
  /** An int64 a row: its line, or in a range its offset. Rows without it are numbered from the piece's first. */
  readonly starts?: Address;
  readonly census?: Census;
}

interface Task {
  readonly arena: Arena;
  readonly chunk: RecordChunk;
  readonly columns: readonly ScanColumn[];
  readonly findsStarts: boolean;
  readonly reject: Reject | undefined;
}

export class RecordChunkReader implements ChunkReader<RecordChunk> {
  #program: AvroProgram | undefined;

  constructor(private readonly bytes: ByteReader) {}

  /** One pass over the records serves every column. */
  sourceOf(): string {
    return "records";
  }

  read(arena: Arena, chunk: RecordChunk, wanted: readonly ScanColumn[]): ChunkColumns {
    const rejects: Rejects = { count: 0, records: [] };
    const reject = chunk.skips ? rejectingInto(rejects, arena.runtime, chunk.file.name) : undefined;
    const columns = wanted.filter((column) => !isPosition(column));
    let decoded: Decoded;
    try {
      decoded = this.#decode({ arena, chunk, columns, reject, findsStarts: columns.length < wanted.length });
    } catch (error) {
      throw error instanceof VarietalError ? error.within({ file: chunk.file.name }) : error;
    }
    if (chunk.report) putReport(arena, chunk.report, { rejects, census: decoded.census });
    const { rowCount, vectors, starts = 0 } = decoded;
    let next = 0;
    const vectorOf = (column: ScanColumn): Vector =>
      isPosition(column) ? positionVector(arena, chunk, rowCount, chunk.piece?.line ?? 0, starts) : vectors[next++];
    return { rowCount, vectors: wanted.map(vectorOf) };
  }

  #decode(task: Task): Decoded {
    const { arena, chunk, columns, findsStarts, reject } = task;
    const { range, file, decoding } = chunk;
    const paths = columns.map(({ path }) => path);
    if (range) return readJsonRange(arena, this.bytes, range[0], range[1], paths, findsStarts);
    const piece = this.#resident(arena, chunk.piece);
    switch (decoding.kind) {
      case "json":
        return readJsonPiece(arena, file.name, piece as JsonPiece, paths, { findsStarts, reject });
      case "census":
        return { rowCount: 0, vectors: [], census: takeCensus(arena, decoding, piece, file.name, reject) };
      case "arrow": {
        const { rowCount, parts } = decodeArrow(arena, decoding.fields, piece as ArrowPiece, namesOf(columns));
        const vectors = new Map(Array.from(parts, ([name, each]) => [name, concatenate(arena, each, each[0].type)]));
        return projected(task, { rowCount, vectors });
      }
      case "avro": {
        this.#program ??= compileAvro(parseAvroSchema(decoding.schema));
        const blocks = expandBlocks(arena, decoding.codec, piece);
        if (!reject) return projected(task, decodeAvro(arena, this.#program, blocks, namesOf(columns), piece.line));
        const good = decodeGoodAvro(arena, this.#program, blocks, piece.line, reject);
        return { ...projected(task, good), starts: good.starts };
      }
      default:
        return readCsv(task, decoding, piece);
    }
  }

  #resident(arena: Arena, piece: Piece | undefined): Piece {
    if (!piece) throw new TypeError("A chunk without bytes is not in the cache");
    if (piece.address) return piece;
    const address = arena.allocate(piece.length);
    this.bytes.readInto(piece.offset, piece.length, address);
    return { ...piece, address };
  }
}

const namesOf = (columns: readonly ScanColumn[]): Set<string> => new Set(columns.map(({ column }) => column));

function projected({ arena, columns }: Task, { rowCount, vectors }: DecodedColumns): Decoded {
  const whole = new Map(Array.from(vectors, ([name, vector]) => [name, withoutIdleValidity(arena, vector)]));
  return { rowCount, vectors: project(arena, whole, columns, rowCount) };
}

function readCsv({ arena, columns, reject }: Task, decoding: CsvDecoding, piece: Piece): Decoded {
  const names = namesOf(columns);
  const read = decoding.columns.filter(({ name, doubt }) => names.has(name) || (decoding.checksAll && !doubt));
  const { rowCount, vectors, lines, misfits } = decodeCsv(arena, decoding.dialect, piece, read, reject);
  let kept = (vector: Flat): Flat => vector;
  if (misfits.length > 0) {
    const mask = filledMask(arena, 1, rowCount);
    for (const row of misfits) arena.runtime.u8[mask + row] = 0;
    const rows = rowsOf(arena, mask, rowCount);
    kept = (vector) => takeFlat(arena, vector, rows);
  }
  const whole = new Map(read.map(({ name }, index) => [name, kept(vectors[index])]));
  const keptCount = rowCount - misfits.length;
  return { rowCount: keptCount, vectors: project(arena, whole, columns, keptCount), starts: kept(lines).data };
}
