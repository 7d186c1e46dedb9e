import type { PageLimits } from "../../formats/parquet-writer/index.js";
import type { Execution } from "../execution.js";

export interface WriteLimits extends PageLimits {
  readonly rowGroupRows: number;
  /** Before encoding. */
  readonly rowGroupBytes: number;
  /** The rows from which a layout is chosen. */
  readonly sampleBytes: number;
  /** For the shredded paths of all VARIANT columns together. */
  readonly maxLeaves: number;
  /** Where there may be several files, one ends once it has so many bytes. */
  readonly fileBytes: number;
}

/** A leaf takes this much of a row group's bytes before it holds much. */
const BYTES_PER_LEAF = 23 << 10;

/** `streams`: whether the storage takes a file in pieces. If not, two files may be in memory, each twice. */
export function writeLimits({ engine, tuning }: Execution, streams: boolean): WriteLimits {
  const { memoryLimit } = engine.settings;
  const rowGroupBytes = Math.min(96 << 20, memoryLimit / 8);
  return {
    // Scans take a row group in chunks, and a chunk in whole pages.
    rowGroupRows: tuning.chunkRows * 4,
    pageRows: Math.ceil(tuning.chunkRows / 3),
    rowGroupBytes,
    sampleBytes: Math.min(16 << 20, rowGroupBytes / 2),
    pageBytes: Math.min(2 << 20, rowGroupBytes / 8),
    maxLeaves: rowGroupBytes / BYTES_PER_LEAF,
    fileBytes: Math.min(tuning.chunkBytes * 16, streams ? Number.POSITIVE_INFINITY : memoryLimit / 32),
  };
}
