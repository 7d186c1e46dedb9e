import type { ByteRange } from "../core/byte-reader.js";
import { mapConcurrently } from "./concurrency.js";
import { throwIfCancelled } from "./failures.js";
import type { StoredFile } from "./stored-file.js";

export interface FetchedRange {
  readonly offset: number;
  readonly bytes: Uint8Array;
}

/** A gap this small is always read through. */
const FREE_GAP_BYTES = 4 << 10;
/** Past this, a second request in parallel costs less than the gap. */
const MAX_GAP_BYTES = 1 << 20;
/** Merging stops here, so that a long run of ranges still loads in parallel. */
const MAX_MERGED_BYTES = 8 << 20;
const CHUNK_BYTES = 1 << 20;

/** A whole file as a stream, for a store that can only slice it. */
export async function* inChunks(
  size: number,
  slice: (range: ByteRange) => Promise<Uint8Array>,
  signal: AbortSignal | undefined,
): AsyncGenerator<Uint8Array> {
  for (let offset = 0; offset < size; offset += CHUNK_BYTES) {
    throwIfCancelled(signal);
    yield await slice({ offset, length: Math.min(CHUNK_BYTES, size - offset) });
  }
}

export function contains(outer: ByteRange, inner: ByteRange): boolean {
  return outer.offset <= inner.offset && inner.offset + inner.length <= outer.offset + outer.length;
}

/**
 * Sorted, disjoint ranges, each of the given ones lying wholly within one. A gap is read through if it is tiny, or small
 * beside the bytes wanted around it: a narrow column of a wide file must not drag its neighbours along.
 */
export function mergeRanges(ranges: readonly ByteRange[]): ByteRange[] {
  const merged: { offset: number; length: number }[] = [];
  const sorted = ranges.filter((range) => range.length > 0).sort((a, b) => a.offset - b.offset);
  let allowance = 0;
  for (const { offset, length } of sorted) {
    const last = merged.at(-1);
    allowance += length / 4;
    if (last) {
      const gap = offset - (last.offset + last.length);
      const joined = Math.max(last.length, offset + length - last.offset);
      const near = gap <= Math.max(FREE_GAP_BYTES, Math.min(allowance, MAX_GAP_BYTES));
      if (gap < 0 || (near && joined <= MAX_MERGED_BYTES)) {
        last.length = joined;
        allowance -= Math.max(gap, 0);
        continue;
      }
    }
    merged.push({ offset, length });
    allowance = length / 4;
  }
  return merged;
}

/** Fetches `mergeRanges(ranges)`, several at a time. */
export function readRanges(
  file: StoredFile,
  ranges: readonly ByteRange[],
  signal?: AbortSignal,
): Promise<FetchedRange[]> {
  return mapConcurrently(mergeRanges(ranges), async ({ offset, length }) => ({
    offset,
    bytes: await file.read(offset, length, signal),
  }));
}
