// Reads columns and paths from rows that lie in the shared memory, on any thread.
import type { Arena } from "../core/arena.js";
import { isDynamic, VARIANT } from "../core/types.js";
import { allNull, type Flat, type Vector } from "../core/vector.js";
import { valuesAs, withoutIdleValidity } from "../expr/vectors.js";
import { extractJsonPaths } from "../formats/json/index.js";
import { queryVariants } from "../formats/variant/query.js";
import type { ParquetChunk } from "./parquet-chunks.js";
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
    const [first] = wanted;
    const stored = columns.find(([name]) => name === first.column)?.[1];
    if (!stored) return { rowCount, vectors: wanted.map(({ type }) => allNull(arena, type, rowCount)) };
    const whole = withoutIdleValidity(arena, stored);
    const paths = wanted.map(({ path }) => path);
    return { rowCount, vectors: first.parsesJson ? extractJsonPaths(arena, whole, paths) : [at(arena, whole, first)] };
  }
}

function at(arena: Arena, whole: Flat, { path, type }: ScanColumn): Vector {
  if (path.length === 0) return whole;
  const found = queryVariants(arena, whole, path);
  // A STRUCT holds a field that is NULL as a Variant null.
  if (whole.type.kind === "STRUCT" && (path.length === 1 || !isDynamic(type)))
    return valuesAs(arena, found, type, false);
  return { ...found, type: VARIANT };
}
