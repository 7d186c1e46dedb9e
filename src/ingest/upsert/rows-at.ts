// Reads the rows at some positions, touching only the chunks and the blocks of the log that hold them.

import type { LiveState } from "../../catalog/log-state.js";
import { OwnScan } from "../../catalog/own-scan.js";
import type { ColumnDefinition } from "../../catalog/table-definition.js";
import type { StoredSegment, TableState } from "../../catalog/table-state.js";
import type { Arena } from "../../core/arena.js";
import type { Address, Flat } from "../../core/vector.js";
import type { Execution } from "../../exec/execution.js";
import { ascending, sortedRows } from "../../expr/sort-keys.js";
import { concatenate, copyFlat, sequence, takeFlat } from "../../expr/vectors.js";
import type { RowFinder } from "../../segment/indexes/search.js";
import { DataFiles } from "../../segment/paimon/data-files.js";
import { POSITION_BITS } from "../../segment/positions.js";
import type { Segment } from "../../segment/segment.js";
import { sealedValues } from "../row-values.js";
import { Source } from "./abi.js";
import type { KeyIndex } from "./key-index.js";

/** A kernel's `RowSet` of the rows of a file that are wanted, and how many are. */
interface Picks {
  readonly bits: Address;
  readonly count: number;
}

/** The columns' values, in the order of the positions. No two positions are equal. */
export async function rowsAt(
  execution: Execution,
  arena: Arena,
  index: KeyIndex,
  live: LiveState,
  columns: readonly ColumnDefinition[],
  positions: Flat,
): Promise<Flat[]> {
  if (columns.length === 0) return [];
  const { runtime } = arena;
  const { kernels } = runtime;
  const { length } = positions;
  const order = sortedRows(arena, [ascending(0)], [positions], length);
  const { data } = takeFlat(arena, positions, order);
  const sealed = new Map<StoredSegment, Picks>();
  const segments = index.segmentsByNumber();
  const parts: Flat[][] = [];
  for (let done = 0; done < length; ) {
    const file = runtime.u32[(data >>> 2) + 2 * done + 1] >>> (POSITION_BITS - 32);
    const segment = file === Source.Log ? undefined : segments.get(file);
    const bits = kernels.rowSetCreate(arena.address, (segment ?? live.rows).rowCount) >>> 0;
    const count = kernels.setRowBits(data + 8 * done, length - done, kernels.rowSetBits(bits));
    done += count;
    if (segment) {
      sealed.set(segment, { bits, count });
      continue;
    }
    const isWanted = (first: number, rowCount: number): boolean => kernels.rowSetList(bits, first, rowCount, 0) > 0;
    await live.rows.visit(execution, columns, isWanted, (scratch, held, first) => {
      const vectors = held(0);
      const address = scratch.allocate(count * 4);
      const rows = { address, count: kernels.rowSetList(bits, first, vectors[0].length, address) };
      parts.push(vectors.map((vector) => copyFlat(arena, takeFlat(scratch, vector, rows))));
    });
  }
  if (sealed.size > 0) {
    const scan = new PickedScan(execution, live.state, sealed);
    const places = columns.map((column) => live.state.definition.columns.indexOf(column));
    for await (const { vectors } of sealedValues(execution, scan, (row) => places.map((place) => row[place].expr))) {
      parts.push(vectors.map((vector) => copyFlat(arena, vector)));
    }
  }
  const back = { address: arena.allocate(length * 4), count: length };
  kernels.scatter(4, sequence(arena, 0, length).address, 4, order.address, length, back.address);
  return columns.map(({ type }, place) => {
    const runs = parts.map((vectors) => vectors[place]);
    return takeFlat(arena, concatenate(arena, runs, type), back);
  });
}

class PickedScan extends OwnScan {
  constructor(
    private readonly execution: Execution,
    state: TableState,
    private readonly picks: ReadonlyMap<StoredSegment, Picks>,
  ) {
    super(execution, execution.engine.files, state, [...picks.keys()]);
  }

  override async segments(): Promise<{ kept: Segment[]; prunedCount: number }> {
    const { execution, columns } = this;
    const whole = Array.from(this.picks.keys(), (segment) => ({ ...segment, deletions: undefined }));
    const files = new DataFiles(execution, execution.engine.files, this.tableState.schema, whole);
    const kept = Array.from(this.picks.values(), (picks, place): Segment => {
      const find: RowFinder = async (arena) => {
        const { kernels } = arena.runtime;
        const bits = kernels.rowSetCreate(arena.address, whole[place].rowCount) >>> 0;
        kernels.rowSetCombine(bits, picks.bits, true, false);
        return { bits, count: picks.count, proven: [], noteUse() {} };
      };
      return {
        columns,
        parcels: (context, wanted) => files.parcels(context, whole[place], wanted, undefined, undefined, find),
      };
    });
    return { kept, prunedCount: 0 };
  }
}
