// Keeps a hybrid table's covered rows in its deletion vectors, so that other engines hide them too.
import { COVERAGE, type Coverage, coverageOf, segmentsIn } from "../../catalog/hybrid.js";
import type { TableState } from "../../catalog/table-state.js";
import type { Execution } from "../../exec/execution.js";
import { asStored } from "../row-values.js";
import type { Change } from "../snapshot-draft.js";
import { coveredIn, rangesOver } from "./covered-rows.js";

/** `change`, with the covered rows of each realtime segment that it adds, deletes from or covers more of. */
export async function withCoveredRows(execution: Execution, parent: TableState, change: Change): Promise<Change> {
  const before = coverageOf(parent);
  const after = (change.carried?.[COVERAGE] as Coverage | undefined) ?? before;
  if (after.length === 0) return change;
  const removed = new Set(change.removed);
  const old = after !== before || change.deletedRows ? await parent.segments(execution) : [];
  const changed = old.filter((segment) => {
    const over = (coverage: Coverage): string => `${rangesOver(execution, parent, segment, coverage)}`;
    return !removed.has(segment.name) && (change.deletedRows?.has(segment.name) || over(before) !== over(after));
  });
  const added = await asStored(execution, parent, change.added ?? []);
  const coveredRows = new Map<string, Uint8Array>();
  for (const segment of segmentsIn("realtime", [...changed, ...added])) {
    const rows = await coveredIn(execution, parent, segment, after);
    if (rows) coveredRows.set(segment.name, rows.bits);
  }
  return { ...change, coveredRows };
}
