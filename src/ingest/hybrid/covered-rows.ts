// Finds the realtime rows of a hybrid table whose times the offline half covers. Each row is looked at once for a coverage.
import { type Coverage, coverageOf, segmentsIn } from "../../catalog/hybrid.js";
import type { LiveState } from "../../catalog/log-state.js";
import type { Masks } from "../../catalog/masked-scan.js";
import { OwnScan } from "../../catalog/own-scan.js";
import { timeKeyOf } from "../../catalog/table-definition.js";
import type { SegmentTimes, StoredSegment, TableState } from "../../catalog/table-state.js";
import type { Flat } from "../../core/vector.js";
import type { Execution } from "../../exec/execution.js";
import type { DeletedRows } from "../../formats/paimon/index.js";
import type { ManifestEntry } from "../../formats/paimon/manifest.js";
import { unionOfRows } from "../../formats/paimon-writer/deletion-vectors.js";
import { type RowValues, sealedValues, visitLogged } from "../row-values.js";
import { timeOf } from "./cover.js";

/** The covered ones among the first `rowCount` rows of the log, which only grows while its state lasts. */
interface Logged {
  readonly rowCount: number;
  readonly rows: DeletedRows;
}

/** With the ranges that it was made for. */
const coveredInFile = new WeakMap<ManifestEntry, { readonly ranges: string; readonly rows: DeletedRows }>();
const sealedMasks = new WeakMap<TableState, Masks["sealed"]>();
const loggedMasks = new WeakMap<TableState, Logged>();

export async function coveredRows(execution: Execution, live: LiveState): Promise<Masks> {
  const sealed = sealedMasks.get(live.state) ?? (await coveredSealed(execution, live.state));
  sealedMasks.set(live.state, sealed);
  return { live, sealed, logged: await coveredLogged(execution, live) };
}

function timesIn(execution: Execution, { definition }: TableState): RowValues {
  return (row) => [timeOf(execution, definition, row)];
}

/** Given the times of a run of rows, and the number of its first. */
type Mark = (times: Flat, firstRow: number) => void;

/** The covered ones among `rowCount` rows: those of `earlier`, and those whose times `visit` hands over. */
async function markCovered(
  execution: Execution,
  coverage: Coverage,
  rowCount: number,
  earlier: DeletedRows | undefined,
  visit: (mark: Mark) => Promise<void>,
): Promise<DeletedRows> {
  const arena = execution.arena.child();
  const { runtime } = arena;
  const byteCount = Math.ceil(rowCount / 8);
  const ranges = arena.copyIn(new Uint8Array(Float64Array.from(coverage.flat()).buffer));
  const address = arena.allocateZeroed(byteCount);
  if (earlier) runtime.u8.set(earlier.bits, address);
  let count = earlier?.count ?? 0;
  await visit(({ data, valid, length }, firstRow) => {
    count += runtime.kernels.markCovered(data, valid, length, ranges, coverage.length, address, firstRow);
  });
  const bits = runtime.copyOut(address, byteCount);
  arena.free();
  return { bits, count };
}

/** What is recorded of a segment's times, if that is of today's time column and this process's zone. */
function timesOf(
  { arena }: Execution,
  { definition }: TableState,
  { facts: { time } }: StoredSegment,
): Partial<SegmentTimes> {
  return time && time.of === timeKeyOf(definition) && time.zone === arena.runtime.setup.timeZone ? time : {};
}

/** The ranges of `coverage` that may hold a time of the segment. */
export function rangesOver(
  execution: Execution,
  state: TableState,
  segment: StoredSegment,
  coverage: Coverage,
): Coverage {
  const { minMs = Number.NEGATIVE_INFINITY, maxMs = Number.POSITIVE_INFINITY } = timesOf(execution, state, segment);
  return coverage.filter(([first, last]) => first <= maxMs && last >= minMs);
}

/** The segment's rows, deleted ones too, whose times `all` covers. Undefined if there is none. */
export async function coveredIn(
  execution: Execution,
  state: TableState,
  segment: StoredSegment,
  all: Coverage,
): Promise<DeletedRows | undefined> {
  const { entry, rowCount } = segment;
  const coverage = rangesOver(execution, state, segment, all);
  if (coverage.length === 0) return undefined;
  let known = coveredInFile.get(entry);
  if (known?.ranges !== `${coverage}`) {
    const [[first, last]] = coverage;
    const { minMs = Number.NaN, maxMs = Number.NaN, untimed } = timesOf(execution, state, segment);
    const rows =
      untimed === 0 && first <= minMs && last >= maxMs
        ? { bits: new Uint8Array(Math.ceil(rowCount / 8)).fill(0xff), count: rowCount }
        : await readCovered(execution, state, segment, coverage);
    known = { ranges: `${coverage}`, rows };
    coveredInFile.set(entry, known);
  }
  return known.rows.count > 0 ? known.rows : undefined;
}

async function coveredSealed(execution: Execution, state: TableState): Promise<Masks["sealed"]> {
  const masks = new Map<string, DeletedRows>();
  const reading = { runtime: execution.arena.runtime, signal: execution.signal };
  for (const segment of segmentsIn("realtime", await state.segments(execution))) {
    const { name, rowCount, deletions } = segment;
    const rows = await coveredIn(execution, state, segment, coverageOf(state));
    if (rows)
      masks.set(name, deletions ? unionOfRows(rowCount, rows.bits, (await deletions.load(reading)).bits) : rows);
  }
  return masks;
}

function readCovered(
  execution: Execution,
  state: TableState,
  segment: StoredSegment,
  coverage: Coverage,
): Promise<DeletedRows> {
  const scan = new OwnScan(execution, execution.engine.files, state, [{ ...segment, deletions: undefined }]);
  return markCovered(execution, coverage, segment.rowCount, undefined, async (mark) => {
    let row = 0;
    for await (const { vectors } of sealedValues(execution, scan, timesIn(execution, state))) {
      mark(vectors[0], row);
      row += vectors[0].length;
    }
  });
}

async function coveredLogged(execution: Execution, live: LiveState): Promise<DeletedRows | undefined> {
  const { state, rows } = live;
  const { rowCount } = rows;
  const coverage = coverageOf(state);
  if (coverage.length === 0 || rowCount === 0) return undefined;
  let known = loggedMasks.get(state);
  if (known?.rowCount !== rowCount) {
    const earlier = known && known.rowCount < rowCount ? known : undefined;
    const covered = await markCovered(execution, coverage, rowCount, earlier?.rows, (mark) =>
      visitLogged(execution, live, earlier?.rowCount ?? 0, timesIn(execution, state), (_, [times], firstRow) =>
        mark(times, firstRow),
      ),
    );
    known = { rowCount, rows: covered };
    loggedMasks.set(state, known);
  }
  return known.rows.count > 0 ? known.rows : undefined;
}
