// A segment that is written and not yet committed.
import { definitionOf } from "../catalog/stored-definition.js";
import { timeKeyOf } from "../catalog/table-definition.js";
import type { SegmentFacts, TableContext, TableState } from "../catalog/table-state.js";
import type { TableSchema } from "../formats/paimon/index.js";
import type { ColumnBounds } from "../formats/paimon-writer/manifests.js";

/** A finished file in the table's data directory. */
export interface NewSegment {
  readonly name: string;
  readonly size: number;
  readonly rowCount: number;
  /** The schema whose columns it has, and under whose time column `timeRange` was taken. */
  readonly schemaId: number;
  /** One for each column of that schema. */
  readonly columns: readonly ColumnBounds[];
  readonly timeRange?: { readonly minMs: number; readonly maxMs: number };
  /** How many rows have no time, if that is known. */
  readonly untimedCount?: number;
  readonly sidecars?: readonly string[];
  /** For rows that were in the table before. By default they arrive now, after all others. */
  readonly arrivedMs?: number;
  readonly sequence?: number;
  readonly half?: SegmentFacts["half"];
}

/** What the commit after `parent` records of it. `schema` is the one that it was written in. */
export function factsOf(
  { arena }: TableContext,
  parent: TableState,
  { sequence, arrivedMs, half, rowCount, timeRange, untimedCount }: NewSegment,
  schema: TableSchema,
  nowMs: number,
): SegmentFacts {
  const of = timeKeyOf(definitionOf(schema, parent.paimon.name));
  const untimed = timeRange ? untimedCount : rowCount;
  return {
    sequence: sequence ?? parent.nextSnapshotId,
    arrivedMs: arrivedMs ?? nowMs,
    half,
    time: of === undefined ? undefined : { of, zone: arena.runtime.setup.timeZone, ...timeRange, untimed },
  };
}
