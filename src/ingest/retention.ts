// Drops the segments that are past their table's retention.
import { halfOf, retentionMsOf } from "../catalog/hybrid.js";
import { timeKeyOf } from "../catalog/table-definition.js";
import type { StoredSegment, TableState } from "../catalog/table-state.js";
import type { Execution } from "../exec/execution.js";
import { commit } from "./commit.js";

/** A segment with a row that has no time stays. */
export async function dropExpiredSegments(execution: Execution, state: TableState): Promise<void> {
  if ((retentionMsOf(state.definition, "offline") ?? retentionMsOf(state.definition, "realtime")) === undefined) return;
  await commit(execution, state, async (parent) => {
    const timeKey = timeKeyOf(parent.definition);
    const isExpired = (segment: StoredSegment): boolean => {
      const { time, arrivedMs } = segment.facts;
      const cutoffMs = Date.now() - (retentionMsOf(parent.definition, halfOf(segment)) ?? Number.POSITIVE_INFINITY);
      return (
        time !== undefined &&
        time.of === timeKey &&
        !time.untimed &&
        Math.max(time.maxMs ?? cutoffMs, arrivedMs) < cutoffMs
      );
    };
    const removed = (await parent.segments(execution)).filter(isExpired).map(({ name }) => name);
    return removed.length > 0 ? { kind: "delete", removed } : undefined;
  });
}
