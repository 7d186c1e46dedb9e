// Reads the chunks of a Parquet file, on any thread.

import type { Arena } from "../core/arena.js";
import { RecentMap } from "../core/recent-map.js";
import type { PathRequest } from "../core/scan-request.js";
import { VARIANT } from "../core/types.js";
import { type Address, allNull, type Flat, type Vector } from "../core/vector.js";
import type { Rows } from "../expr/masks.js";
import { concatenate, copyFlat, flatten, takeFlat } from "../expr/vectors.js";
import { extractJsonPaths } from "../formats/json/index.js";
import { type ParquetFile, ParquetReader, parseFooter, sharedSource } from "../formats/parquet/index.js";
import type { SchemaNode } from "../formats/parquet/schema.js";
import { ABSENT_FIELD, withChanges } from "./column-changes.js";
import type { FileBytes, ResidentRange } from "./file-bytes.js";
import { conform } from "./project.js";
import type { ChunkBase, ChunkColumns, ChunkReader, ScanColumn } from "./segment.js";

export interface ParquetChunk extends ChunkBase {
  readonly format: "parquet";
  readonly footerLength: number;
  readonly rowGroup: number;
  readonly rowStart: number;
  readonly rowCount: number;
  /** For a file that is not local: the footer, and the pages of each column that is not cached. */
  resident?: readonly ResidentRange[];
  /** A bit for each row, lowest first, set if it is deleted. Cached columns hold the deleted rows too. */
  readonly deleted?: { readonly bits: Address; readonly firstBit: number };
  /** Set if indexes have ruled out all rows but these. All of them pass the conditions in `proven`. */
  readonly found?: Rows & { readonly proven: readonly string[] };
}

/** A thread's parsed footers, by file id and weighed by their length. */
export type Footers = RecentMap<number, ParquetFile>;

/** Of the memory limit. Parsed, a footer takes several times its length. */
const FOOTER_SHARE = 1 / 64;
/** JSON text is parsed in steps that stay in the processor's cache. */
const TEXT_STEP_ROWS = 2048;
/** Reading through a gap this short costs less than starting again. */
const MAX_GAP_ROWS = 32;

export function createFooters(memoryLimit: number): Footers {
  return new RecentMap(memoryLimit * FOOTER_SHARE);
}

/** What to ask the file for, or undefined if it lacks the column or the field of a STRUCT. */
export function requestFor(
  file: ParquetFile,
  { column, parsesJson, path, elementPaths }: ScanColumn,
): PathRequest | undefined {
  let node: SchemaNode | undefined = file.columns.find(({ name }) => name === column)?.node;
  for (let depth = 0; node?.kind === "struct" && depth < path.length; depth++) {
    node = node.fields.find(({ name }) => name === path[depth])?.node;
  }
  return node && node !== ABSENT_FIELD
    ? { column, ...(parsesJson ? { path: [] } : { path, elementPaths }) }
    : undefined;
}

export class ParquetChunkReader implements ChunkReader<ParquetChunk> {
  readonly #file: ParquetFile;
  readonly #reader: ParquetReader;
  readonly #step: Arena;

  constructor(arena: Arena, bytes: FileBytes, { file, footerLength }: ParquetChunk, footers: Footers) {
    this.#step = arena.child();
    const readFooter = (): ParquetFile => {
      const address = this.#step.allocate(footerLength);
      bytes.readInto(file.size - footerLength, footerLength, address);
      const footer = arena.runtime.u8.subarray(address, address + footerLength);
      return withChanges(parseFooter(footer, file.name, file.size), file.changes);
    };
    this.#file = footers.get(file.id) ?? footers.set(file.id, readFooter(), footerLength);
    this.#reader = new ParquetReader(arena, this.#file, bytes);
  }

  sourceOf(column: ScanColumn): string | undefined {
    const request = requestFor(this.#file, column);
    if (!request) return undefined;
    return column.parsesJson ? `text of ${column.column}` : sharedSource(this.#file, request);
  }

  read(arena: Arena, chunk: ParquetChunk, columns: readonly ScanColumn[]): ChunkColumns {
    return {
      rowCount: chunk.rowCount,
      vectors: this.#readRun(arena, chunk.rowGroup, chunk.rowStart, chunk.rowCount, columns),
    };
  }

  readRows(arena: Arena, chunk: ParquetChunk, column: ScanColumn, rows: Rows): Vector | undefined {
    const isPrefix = arena.runtime.u32[(rows.address >>> 2) + rows.count - 1] === rows.count - 1;
    if (!isPrefix && rows.count * MAX_GAP_ROWS * 4 > chunk.rowCount) return undefined;
    const wanted = arena.runtime.u32.slice(rows.address >>> 2, (rows.address >>> 2) + rows.count);
    const parts: Flat[] = [];
    for (let first = 0, end = 1; first < wanted.length; first = end++) {
      while (end < wanted.length && wanted[end] - wanted[end - 1] <= MAX_GAP_ROWS) end++;
      const offsets = wanted.slice(first, end).map((row) => row - wanted[first]);
      const step = arena.child();
      const [run] = this.#readRun(step, chunk.rowGroup, chunk.rowStart + wanted[first], offsets[end - first - 1] + 1, [
        column,
      ]);
      const picks = { address: step.copyIn(new Uint8Array(offsets.buffer)), count: offsets.length };
      parts.push(copyFlat(arena, takeFlat(step, flatten(step, run, column.type), picks)));
      step.free();
    }
    return concatenate(arena, parts, column.type);
  }

  /** `columns` share a source, so the first speaks for all. */
  #readRun(arena: Arena, rowGroup: number, start: number, count: number, columns: readonly ScanColumn[]): Vector[] {
    const requests = columns.flatMap((column) => requestFor(this.#file, column) ?? []);
    if (requests.length === 0) return columns.map(({ type }) => allNull(arena, type, count));
    if (columns[0].parsesJson) return this.#readJsonText(arena, rowGroup, start, count, columns);
    const vectors = this.#reader.read(arena, rowGroup, start, count, requests);
    return vectors.map((vector, index) => conform(arena, vector, columns[index]));
  }

  #readJsonText(arena: Arena, rowGroup: number, start: number, count: number, columns: readonly ScanColumn[]): Flat[] {
    const request = { column: columns[0].column, path: [] };
    const paths = columns.map(({ path }) => path);
    const steps: Flat[][] = [];
    for (let done = 0; done < count; done += TEXT_STEP_ROWS) {
      this.#step.reset();
      const [text] = this.#reader.read(this.#step, rowGroup, start + done, Math.min(TEXT_STEP_ROWS, count - done), [
        request,
      ]);
      const documents = flatten(this.#step, text);
      const isAbsent = documents.type.kind === "NULL";
      steps.push(
        isAbsent
          ? paths.map(() => flatten(arena, allNull(arena, VARIANT, documents.length)))
          : extractJsonPaths(arena, documents, paths),
      );
    }
    return paths.map((_, index) =>
      concatenate(
        arena,
        steps.map((step) => step[index]),
        VARIANT,
      ),
    );
  }
}
