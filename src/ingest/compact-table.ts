// Compacts a table, commit after commit, until nothing is due.
import type { TableState } from "../catalog/table-state.js";
import type { Execution } from "../exec/execution.js";
import { nextSets, planCompaction, rewriteSegments, sizeOf } from "./compaction.js";
import { lackingHotPaths } from "./hot-paths.js";

/** Two processes that optimise one table must not go on rewriting each other's files. */
const MAX_TAKEOVERS = 4;

export interface CompactionEffort {
  /** Whether to rewrite all that could be better, and not only what repays it. */
  readonly isThorough?: boolean;
  /** Of segments to rewrite. Without it, the work goes on until none is due. */
  readonly maxBytes?: number;
}

/** A set that another writer changes meanwhile is planned and written again. */
export async function compactTable(
  execution: Execution,
  state: TableState,
  { isThorough = false, maxBytes }: CompactionEffort,
): Promise<void> {
  const { table } = state;
  let room = maxBytes ?? Number.POSITIVE_INFINITY;
  // What has been written or has arrived since the start is left for the next time, so the work has an end.
  let wanted = new Set((await state.segments(execution)).map(({ name }) => name));
  const written = new Set<string>();
  const outdated = isThorough ? await lackingHotPaths(execution, state) : undefined;
  for (let takeovers = 0; ; ) {
    const current = await table.successorOf(state, execution.signal);
    const release = table.hold(current);
    try {
      const all = await current.segments(execution);
      let segments = all.filter(({ name }) => wanted.has(name));
      // Another compaction has moved some of the rows, perhaps less thoroughly.
      if (segments.length < wanted.size && takeovers++ < MAX_TAKEOVERS) {
        segments = all.filter(({ name, facts }) => facts.sequence < state.nextSnapshotId && !written.has(name));
        wanted = new Set(segments.map(({ name }) => name));
      }
      const sets = planCompaction(execution, current, segments, isThorough, outdated);
      const chosen = nextSets(sets, room);
      if (chosen.length === 0) return;
      room -= sizeOf(chosen.flat());
      for (const { removed, added } of await rewriteSegments(execution, current, chosen)) {
        for (const { name } of added) written.add(name);
        for (const { name } of removed) wanted.delete(name);
      }
    } finally {
      release();
    }
  }
}
