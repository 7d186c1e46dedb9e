// Goes through the segments of a scan. A task costs more than a few thousand rows do, so the columns of small neighbours
// that are read again are cached as one chunk, a pack.
import type { Arena } from "../core/arena.js";
import { VarietalError } from "../core/errors.js";
import type { Flat } from "../core/vector.js";
import { column } from "../expr/expression.js";
import type { ScanNode } from "../plan/plan.js";
import { ColumnCache } from "../segment/column-cache.js";
import type { MutableChunk } from "../segment/mutable-chunks.js";
import type { CachedColumn, Chunk, Parcel, Segment, WholeSegment } from "../segment/segment.js";
import { countUse, wasUsed } from "../segment/use-count.js";
import type { StoredBatch } from "./collect.js";
import type { Execution } from "./execution.js";
import { bytesOf, collectFlow, joinColumns } from "./flow.js";
import { flowOfSegments } from "./open-files.js";

/** Fewer are not worth a second copy of their columns, and compaction will soon merge them. A star-tree's levels always are. */
const MIN_PACKED_SEGMENTS = 16;
/** What a row may take in one column, with its working copies; and what reading it there costs, as work. */
const CELL_BYTES = 256;
const CELL_WORK = 16;

/** Neighbours. If they can be packed, they have `wholes`. */
interface Run {
  readonly segments: readonly Segment[];
  readonly wholes?: readonly WholeSegment[];
}

/** `conditionNow` is asked when the first parcel is. */
export async function* scanParcels(
  execution: Execution,
  node: ScanNode,
  columns: readonly CachedColumn[],
  conditionNow: () => ScanNode["condition"],
): AsyncGenerator<Parcel<Chunk>> {
  const condition = conditionNow();
  const { kept, prunedCount } = await node.table.segments(condition, node.clauses);
  execution.segmentsPruned += prunedCount;
  for (const { segments, wholes } of runsOf(execution, kept, columns, node.isOfRecords ? 2 : MIN_PACKED_SEGMENTS)) {
    const pack = wholes && new Pack(execution, wholes, columns);
    const packed = await pack?.parcel();
    if (packed) {
      execution.segmentsScanned += segments.length;
      yield packed;
      continue;
    }
    let scannedCount = 0;
    for (const segment of segments) {
      let isScanned = false;
      for await (const parcel of segment.parcels(execution, columns, condition)) {
        if (!isScanned) execution.segmentsScanned++;
        isScanned = true;
        yield parcel;
      }
      if (isScanned) scannedCount++;
      else execution.segmentsPruned++;
    }
    if (scannedCount * 2 > segments.length) pack?.noteUse();
  }
}

function runsOf(
  execution: Execution,
  kept: readonly Segment[],
  columns: readonly CachedColumn[],
  least: number,
): Run[] {
  if (kept.length < least || columns.some(({ cacheId }) => !cacheId)) return [{ segments: kept }];
  const maxRows = execution.rowsPerBatch(columns.length * CELL_BYTES);
  const runs: Run[] = [];
  for (let start = 0; start < kept.length; ) {
    const wholes: WholeSegment[] = [];
    for (let rowCount = 0; ; ) {
      const whole = kept[start + wholes.length]?.whole;
      rowCount += whole?.rowCount ?? 0;
      if (!whole || rowCount > maxRows) break;
      wholes.push(whole);
    }
    const segments = kept.slice(start, start + Math.max(1, wholes.length));
    runs.push({ segments, wholes: wholes.length >= least ? wholes : undefined });
    start += segments.length;
  }
  return runs;
}

class Pack {
  readonly #id: number;
  readonly #rowCount: number;

  constructor(
    private readonly execution: Execution,
    private readonly members: readonly WholeSegment[],
    private readonly columns: readonly CachedColumn[],
  ) {
    const { ids } = execution;
    this.#id = ids.of(`pack ${members[0].schemaId} ${members.map(({ identity }) => ids.of(identity))}`);
    this.#rowCount = members.reduce((total, { rowCount }) => total + rowCount, 0);
  }

  /** Notes that most members have been read one by one. */
  noteUse(): void {
    const { arena } = this.execution;
    const pins = new ColumnCache(arena.runtime);
    for (const cacheId of [0, ...this.columns.map((each) => each.cacheId)]) countUse(pins, arena, this.#id, cacheId);
    pins.unpinAll();
  }

  /** Undefined if it, or a column that the cache lacks, has not been used before, or if it cannot be made. */
  async parcel(): Promise<Parcel<MutableChunk> | undefined> {
    const [id, rowCount] = [this.#id, this.#rowCount];
    const arena = this.execution.arena.child();
    const pins = new ColumnCache(arena.runtime);
    const release = (): void => {
      pins.unpinAll();
      arena.free();
    };
    const lacking = pins.lacking(id, this.columns);
    const isDue = wasUsed(pins, id, 0) && lacking.every(({ cacheId }) => wasUsed(pins, id, cacheId));
    let ready: Flat[] | undefined;
    try {
      if (isDue) ready = lacking.length > 0 ? await this.#read(arena, lacking) : [];
    } catch (error) {
      // What is wrong with a column fails only a query that needs it.
      this.execution.check();
      if (!(error instanceof VarietalError)) throw error;
    } finally {
      if (!ready && !this.execution.engine.lost) release();
    }
    if (!ready) return undefined;
    const work = rowCount * this.columns.length * CELL_WORK;
    const heldBytes = rowCount * lacking.length * CELL_BYTES;
    const chunk: MutableChunk = { format: "mutable", id, file: { id, name: "", size: 0 }, rowCount, ready };
    return { tasks: [chunk], work, cachedWork: work, heldBytes, release };
  }

  /** By column id. Undefined if they are too large for one batch. */
  async #read(arena: Arena, wanted: readonly CachedColumn[]): Promise<Flat[] | undefined> {
    const { execution } = this;
    const exprs = wanted.map(({ id, type }) => column(id, type));
    const batches: StoredBatch[] = [];
    let bytes = 0;
    for await (const batch of collectFlow(execution, flowOfSegments(execution, arena, this.members, wanted), {
      exprs,
    })) {
      batches.push(batch);
      bytes += bytesOf(execution, batch);
      if (bytes > execution.batchBytes) return undefined;
    }
    const types = wanted.map(({ type }) => type);
    const { length, vectors } = joinColumns(arena, batches, types);
    if (length !== this.#rowCount) return undefined;
    const byId: Flat[] = [];
    for (const [place, { id }] of wanted.entries()) byId[id] = vectors[place];
    return byId;
  }
}
