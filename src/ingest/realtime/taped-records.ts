// Records that were given as JavaScript objects, or are vectors already, as the source of a plan.
import { type Field, VARIANT } from "../../core/types.js";
import type { Flat } from "../../core/vector.js";
import type { Execution } from "../../exec/execution.js";
import { slice } from "../../expr/vectors.js";
import { type TapePiece, variantsOf } from "../../formats/variant/tape.js";
import { ColumnIds } from "../../plan/plan.js";
import type { MutableChunk } from "../../segment/mutable-chunks.js";
import { DOCUMENT_COLUMN, type Parcel } from "../../segment/segment.js";
import type { Records } from "../add-rows.js";
import { planOfParcels } from "../plan-of-parcels.js";

/** Pieces share a vector, and so their keys and a part of the log, up to this share of the memory limit. */
const VECTOR_SHARE = 1 / 256;
const MAX_VECTOR_BYTES = 8 << 20;

type NamedVectors = readonly (readonly [name: string, values: Flat])[];

export function tapedRecords(execution: Execution, pieces: readonly TapePiece[]): Records {
  const vectorBytes = Math.min(MAX_VECTOR_BYTES, execution.engine.settings.memoryLimit * VECTOR_SHARE);
  return recordsIn([{ name: DOCUMENT_COLUMN, type: VARIANT }], async function* () {
    for (let first = 0, end = 0; first < pieces.length; first = end) {
      let size = 0;
      while (end < pieces.length && size < vectorBytes) size += pieces[end++].bytes.length;
      const arena = execution.arena.child();
      const tasks = chunksOf(execution, [[DOCUMENT_COLUMN, variantsOf(arena, pieces.slice(first, end))]]);
      yield { tasks, work: size, heldBytes: size * 4, release: () => arena.free() };
    }
  });
}

/** `size` is about how many bytes they hold. */
export function vectorRecords(execution: Execution, vectors: NamedVectors, size: number): Records {
  const columns = vectors.map(([name, { type }]) => ({ name, type }));
  return recordsIn(columns, async function* () {
    yield { tasks: chunksOf(execution, vectors), work: size, heldBytes: size * 4 };
  });
}

function recordsIn(columns: readonly Field[], parcels: () => AsyncIterable<Parcel<MutableChunk>>): Records {
  const ids = new ColumnIds();
  return { ids, plan: planOfParcels(ids, "inserted rows", columns, parcels) };
}

function chunksOf({ tuning: { chunkRows }, ids }: Execution, vectors: NamedVectors): MutableChunk[] {
  const id = ids.next();
  const base = { id, file: { id, name: "", size: 0 }, origin: { ordinal: 0, firstRow: 0 } };
  const { length } = vectors[0][1];
  const chunks: MutableChunk[] = [];
  for (let start = 0; start < length; start += chunkRows) {
    const rowCount = Math.min(chunkRows, length - start);
    const columns = vectors.map(([name, values]) => [name, slice(values, start, rowCount)] as const);
    chunks.push({ ...base, format: "mutable", rowCount, columns });
  }
  return chunks;
}
