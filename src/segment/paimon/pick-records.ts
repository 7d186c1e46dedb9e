// The deduplicate and first-row engines keep one record of a key whole. So their merge reads keys alone and yields a
// deletion vector for each file, which is then scanned like any other: by path, in parallel, and pruned by any column.
import type { DataFile, MetadataCache } from "../../formats/paimon/index.js";
import { conditionKey } from "../condition-key.js";
import type { SegmentContext } from "../segment.js";
import { flagsOf, MergeColumns, type MergeSplit, mergeWindows, positionsOf } from "./merge-windows.js";

/** For each file, a bit a row that is set unless the row is its key's winner. Keys that fail the condition may have none. */
export async function findLosers(
  context: SegmentContext,
  split: MergeSplit,
  cache: MetadataCache,
): Promise<Map<DataFile, Uint8Array>> {
  const { members, rules, condition } = split;
  const { firstPositions, end } = positionsOf(members);
  const ordering = [rules.key, rules.sequence].map((fields) => fields.map(({ id, declared }) => [id, declared]));
  const files = members.map(({ file, deletions }) => [file.identity, deletions?.identity]);
  const key = `losers\0${JSON.stringify([flagsOf(rules), rules.sequenceDescends, ordering, files])}`;
  // Key columns cannot be renamed, so their names in the condition mean the same in every schema.
  const narrowKey = key + conditionKey(condition);
  const bits =
    cache.get<Uint8Array>(key) ??
    cache.get<Uint8Array>(narrowKey) ??
    cache.set(narrowKey, await markLosers(context, split, end / 8), end / 8 + narrowKey.length);
  return new Map(Array.from(firstPositions, ([file, first]) => [file, bits.subarray(first / 8)]));
}

async function markLosers(context: SegmentContext, split: MergeSplit, byteCount: number): Promise<Uint8Array> {
  const arena = context.arena.child();
  const { kernels } = arena.runtime;
  try {
    const bits = arena.allocate(byteCount);
    kernels.fillMemory(bits, 0xff, byteCount);
    for await (const window of mergeWindows(context, split, new MergeColumns(context, split.rules))) {
      const { order, starts, keyCount, kinds, positions } = window;
      kernels.mergePickRecords(order, starts, keyCount, kinds, flagsOf(split.rules), positions, bits);
    }
    return arena.runtime.copyOut(bits, byteCount);
  } finally {
    arena.free();
  }
}
