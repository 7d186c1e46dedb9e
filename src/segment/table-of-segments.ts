import type { Segment, Table } from "./segment.js";

/** Enough of a table for a scan that is already planned. */
export function tableOfSegments(name: string, kept: readonly Segment[], prunedCount = 0): Table {
  return {
    name,
    version: name,
    columns: [],
    estimatedRows: 0,
    files: async () => [],
    showsKey: async () => false,
    segments: async () => ({ kept, prunedCount }),
  };
}
