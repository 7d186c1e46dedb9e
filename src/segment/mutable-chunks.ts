// Reads columns and paths from rows that lie in the shared memory, on any thread.

import type { Arena } from "../core/arena.js";
import type { Flat } from "../core/vector.js";
import { withoutIdleValidity } from "../expr/vectors.js";
import type { ParquetChunk } from "./parquet-chunks.js";
import { project } from "./project.js";
import type { ChunkBase, ChunkColumns, ChunkReader, ScanColumn } from "./segment.js";

export interface MutableChunk extends ChunkBase, Pick<ParquetChunk, "rowCount" | "deleted"> {
  readonly format: "mutable";
  /** By name; a column that is not here is NULL. Absent if all that is asked for is pinned in the cache. */
  columns?: readonly (readonly [string, Flat])[];
  /** In place of `columns`: by id, the scan's own columns that are not pinned in the cache. */
  readonly ready?: readonly Flat[];
}

export class MutableChunkReader implements ChunkReader<MutableChunk> {
  /** One parse of JSON text serves all its paths. */
  sourceOf({ parsesJson, column }: ScanColumn): string | undefined {
    return parsesJson ? column : undefined;
  }

  read(arena: Arena, { rowCount, columns, ready }: MutableChunk, wanted: readonly ScanColumn[]): ChunkColumns {
    if (ready) return { rowCount, vectors: wanted.map(({ id }) => ready[id]) };
    if (!columns) throw new TypeError("A chunk without rows is not in the cache");
    const { column } = wanted[0];
    const stored = columns.find(([name]) => name === column)?.[1];
    const whole = new Map(stored && [[column, withoutIdleValidity(arena, stored)]]);
    return { rowCount, vectors: project(arena, whole, wanted, rowCount) };
  }
}
