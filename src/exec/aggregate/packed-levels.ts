// A task costs more than a few thousand records do, so the small levels of many segments are cached as one chunk.
import { column } from "../../expr/expression.js";
import { ColumnCache } from "../../segment/column-cache.js";
import type { MutableChunk } from "../../segment/mutable-chunks.js";
import type { ParquetSegment } from "../../segment/parquet-segment.js";
import type { CachedColumn, Parcel, Segment } from "../../segment/segment.js";
import { countUse } from "../../segment/use-count.js";
import type { StoredBatch } from "../collect.js";
import type { Execution } from "../execution.js";
import { collectFlow, joinColumns } from "../flow.js";
import { flowOfSegments } from "../open-files.js";

/** What a record may take in one column, with its working copies. */
const CELL_BYTES = 256;
/** What reading it costs, as work. */
const CELL_WORK = 16;

/** Neighbouring levels. */
export interface Pack {
  /** Stands for their records in cache keys. */
  readonly id: number;
  readonly levels: readonly ParquetSegment[];
  readonly rowCount: number;
}

export function packsOf(execution: Execution, levels: readonly ParquetSegment[], columnCount: number): Pack[] {
  const maxRows = execution.rowsPerBatch(columnCount * CELL_BYTES);
  const packs: { levels: ParquetSegment[]; rowCount: number }[] = [];
  for (const level of levels) {
    if ((packs.at(-1)?.rowCount ?? maxRows) + level.rowCount > maxRows) packs.push({ levels: [], rowCount: 0 });
    const pack = packs[packs.length - 1];
    pack.levels.push(level);
    pack.rowCount += level.rowCount;
  }
  return packs.map((pack) => ({ ...pack, id: execution.ids.of(`levels ${pack.levels.map(({ spec }) => spec.id)}`) }));
}

/** For one statement. Another filter may leave other segments, so a pack that is new is read level by level. */
export function segmentsOf(execution: Execution, pack: Pack): readonly Segment[] {
  const { id, levels } = pack;
  if (levels.length === 1) return levels;
  const pins = new ColumnCache(execution.arena.runtime);
  const isNew = countUse(pins, execution.arena, id, 0) === 1;
  pins.unpinAll();
  return isNew ? levels : [{ columns: levels[0].columns, parcels: (_, wanted) => parcelsOf(execution, pack, wanted) }];
}

async function* parcelsOf(
  execution: Execution,
  { id, levels, rowCount }: Pack,
  wanted: readonly CachedColumn[],
): AsyncGenerator<Parcel<MutableChunk>> {
  execution.segmentsScanned += levels.length - 1;
  const chunk: MutableChunk = { format: "mutable", id, file: { id, name: "", size: 0 }, rowCount };
  const arena = execution.arena.child();
  const pins = new ColumnCache(arena.runtime);
  const lacking = wanted.filter(({ cacheId }) => !pins.hold([id, cacheId, 0, 0]));
  const load = async (): Promise<void> => {
    const exprs = lacking.map((each) => column(each.id, each.type));
    const types = lacking.map(({ type }) => type);
    const batches: StoredBatch[] = [];
    for await (const batch of collectFlow(execution, flowOfSegments(execution, arena, levels, lacking), { exprs }))
      batches.push(batch);
    chunk.columns = joinColumns(arena, batches, types).vectors.map((vector, at) => [lacking[at].column, vector]);
  };
  const release = (): void => {
    pins.unpinAll();
    arena.free();
  };
  const work = rowCount * wanted.length * CELL_WORK;
  const heldBytes = rowCount * lacking.length * CELL_BYTES;
  yield { tasks: [chunk], work, cachedWork: work, heldBytes, load: lacking.length > 0 ? load : undefined, release };
}
