// Other engines know nothing of a hybrid table's coverage, so the deletion vector of a realtime segment holds its covered
// rows too. The rows that are really deleted are then listed apart, under a name that is no data file's.
import type { IndexEntry } from "../formats/paimon/manifest.js";

/** Follows the name of the data file. Part of the stored format. */
export const DELETED_ONLY = ".deleted";

/** The segment that a listed vector is of. */
export function segmentOfVector(listed: string): string {
  return listed.endsWith(DELETED_ONLY) ? listed.slice(0, -DELETED_ONLY.length) : listed;
}

/** The vectors of the rows that are really deleted. Both vectors of a segment are in one index file. */
export function withoutCovered(indexes: readonly IndexEntry[]): IndexEntry[] {
  return indexes.map((index) => {
    const listed = new Set(index.vectors.map(({ dataFile }) => dataFile));
    const vectors = index.vectors
      .filter(({ dataFile, cardinality }) => cardinality !== 0 && !listed.has(dataFile + DELETED_ONLY))
      .map((range) => ({ ...range, dataFile: segmentOfVector(range.dataFile) }));
    return { ...index, vectors };
  });
}
