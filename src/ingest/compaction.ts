// Chooses segments that are worth writing again, and replaces them.
import { halfOf, retentionMsOf } from "../catalog/hybrid.js";
import { OwnScan } from "../catalog/own-scan.js";
import { timeKeyOf } from "../catalog/table-definition.js";
import { lacksGenerated, rowsKeyOf, type StoredSegment, type TableState } from "../catalog/table-state.js";
import type { Execution } from "../exec/execution.js";
import { optimize } from "../plan/optimize.js";
import { ColumnIds } from "../plan/plan.js";
import { deleteQuietly } from "../storage/deleting.js";
import { commit, type NewSegment } from "./commit.js";
import { planOver } from "./row-values.js";
import { type WrittenSegment, writeSegments } from "./write-segments.js";

/** So many segments of about one size are merged, so a row is written again once for each such factor that it grows by. */
const FAN_IN = 8;
/** A segment with the rows of so many chunks is scanned as fast as a larger one. */
const FULL_CHUNKS = 8;
const FULL_BYTES = 64 << 20;
/** Sets are replaced together until they have this size. */
const COMMIT_BYTES = 16 << 20;
/** Segments of fewer rows than this count as one size. */
const TINY_ROWS = 512;
const MAX_DELETED_SHARE = 1 / 5;
const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;
/** Equal for the times of one period, in UTC. */
const PERIODS = {
  hour: (ms: number) => Math.floor(ms / HOUR_MS),
  day: (ms: number) => Math.floor(ms / DAY_MS),
  month: (ms: number) => new Date(ms).getUTCFullYear() * 12 + new Date(ms).getUTCMonth(),
};

const liveRows = ({ rowCount, deletions }: StoredSegment): number => rowCount - (deletions?.cardinality ?? 0);

/** Sets of segments that are each to be replaced as one. If not `isThorough`, only those that repay the work. `outdated` names some that are due anyway. */
export function planCompaction(
  { tuning }: Execution,
  { definition, schema }: TableState,
  segments: readonly StoredSegment[],
  isThorough: boolean,
  outdated?: ReadonlySet<string>,
): StoredSegment[][] {
  const timeKey = timeKeyOf(definition);
  const groups = new Map<string, { members: StoredSegment[]; isDue: boolean }>();
  for (const segment of segments) {
    const { time } = segment.facts;
    const retentionMs = retentionMsOf(definition, halfOf(segment));
    // A segment that kept gaining new rows would never grow old enough to be dropped.
    const period = definition.segmentGranularity ?? (retentionMs && (retentionMs < DAY_MS ? "hour" : "day"));
    const lacksTimes = timeKey !== undefined && time?.of !== timeKey;
    const deletedShare = 1 - liveRows(segment) / segment.rowCount;
    const isStale = outdated?.has(segment.name) || lacksGenerated(segment, definition);
    const isDue =
      isStale ||
      (isThorough
        ? lacksTimes || deletedShare > 0 || segment.schema.id !== schema.id
        : (lacksTimes && retentionMs !== undefined) || deletedShare > MAX_DELETED_SHARE);
    const isFull = liveRows(segment) >= tuning.chunkRows * FULL_CHUNKS || segment.file.size >= FULL_BYTES;
    const newest = period && !lacksTimes ? PERIODS[period](time?.maxMs ?? Number.NaN) : "";
    const tier = isThorough ? 0 : Math.floor(Math.log(Math.max(1, liveRows(segment) / TINY_ROWS)) / Math.log(FAN_IN));
    const key = isFull ? segment.name : `${halfOf(segment)} ${newest} ${tier}`;
    const group = groups.get(key) ?? { members: [], isDue };
    group.members.push(segment);
    group.isDue ||= isDue;
    groups.set(key, group);
  }
  // Files that were written together would only be cut in the same way again.
  const writesOf = (members: readonly StoredSegment[]): number =>
    new Set(members.map(({ facts }) => facts.sequence)).size;
  return [...groups.values()]
    .filter(({ members, isDue }) => isDue || (members.length > 1 && (isThorough || writesOf(members) >= FAN_IN)))
    .map(({ members }) => members);
}

/** Writes the rows of a scan as new files, laid out as its table is defined. */
export async function writeScan(execution: Execution, scan: OwnScan): Promise<WrittenSegment[]> {
  const { definition, schema, table } = scan.tableState;
  const ids = new ColumnIds();
  const plan = optimize(await planOver(execution, scan, ids, (row) => row.map(({ expr }) => expr)), ids);
  const hotPaths = await table.pathUse.hotPaths(scan.tableState, execution.signal);
  return writeSegments(execution, plan, { ...definition, fields: schema.fields, hotPaths }, table.dataDirectory);
}

type Segments = readonly StoredSegment[];

export function sizeOf(segments: Segments): number {
  return segments.reduce((total, { file }) => total + file.size, 0);
}

/** The first of the sets that fit in `room`, as many as go in one commit. A commit costs more the more segments a table has. */
export function nextSets(sets: readonly Segments[], room = Number.POSITIVE_INFINITY): Segments[] {
  let taken = 0;
  return sets.filter((set) => {
    const size = sizeOf(set);
    if (taken >= COMMIT_BYTES || taken + size > room) return false;
    taken += size;
    return true;
  });
}

/**
 * Replaces each set of `state`'s segments by new ones with the same rows, laid out as the table is defined now, in one
 * commit. A set stays if any of it or the schema has changed meanwhile. Returns those that were replaced.
 */
export async function rewriteSegments(
  execution: Execution,
  state: TableState,
  sets: readonly Segments[],
): Promise<Rewrite[]> {
  const { schema, table } = state;
  const rewrites: Rewrite[] = [];
  let landing: Rewrite[] = [];
  const discardOthers = (): Promise<void> => {
    const kept = new Set(landing);
    const unused = rewrites.flatMap((each) => (kept.has(each) ? [] : each.added.map(({ name }) => name)));
    return deleteQuietly(table.dataDirectory, unused);
  };
  try {
    for (const set of sets) rewrites.push(await rewrite(execution, state, set));
    await commit(execution, state, async (parent) => {
      const live = new Set((await parent.segments(execution)).map(rowsKeyOf));
      const isCurrent = ({ removed }: Rewrite) => removed.every((segment) => live.has(rowsKeyOf(segment)));
      landing = parent.schema.id === schema.id ? rewrites.filter(isCurrent) : [];
      const removed = landing.flatMap((each) => each.removed.map(({ name }) => name));
      return removed.length > 0
        ? { kind: "compact", added: landing.flatMap(({ added }) => added), removed }
        : undefined;
    });
    return landing;
  } finally {
    await discardOthers();
  }
}

interface Rewrite {
  readonly removed: Segments;
  readonly added: readonly NewSegment[];
}

async function rewrite(execution: Execution, state: TableState, removed: Segments): Promise<Rewrite> {
  const written = await writeScan(execution, new OwnScan(execution, execution.engine.files, state, removed));
  const inherited = {
    schemaId: state.schema.id,
    arrivedMs: removed.reduce((latest, { facts }) => Math.max(latest, facts.arrivedMs), 0),
    sequence: removed[0].facts.sequence,
    half: removed[0].facts.half,
  };
  return { removed, added: written.map((segment) => ({ ...segment, ...inherited })) };
}
