// DELETE and TRUNCATE, and the finding of rows that a load replaces.
import { getByType, type Half, segmentsIn } from "../catalog/hybrid.js";
import { TOMBSTONES, tombstonesOf } from "../catalog/log-state.js";
import { liveRowsOf, rowsKeyOf, type StoredSegment, type TableState } from "../catalog/table-state.js";
import { BIGINT } from "../core/types.js";
import { freeBatch } from "../exec/flow.js";
import { collect } from "../exec/operators.js";
import { asType } from "../expr/vectors.js";
import { commitBetweenMerges } from "../ingest/realtime/barrier.js";
import { seal } from "../ingest/realtime/seal.js";
import { PositionScan } from "../ingest/row-values.js";
import type { TableFinder } from "../plan/statement-context.js";
import { POSITION_BITS, POSITION_COLUMN } from "../segment/positions.js";
import type { Query } from "../sql/syntax.js";
import type { RowFilter, TableStatement } from "../sql/table-syntax.js";
import { type Answer, counts, listAnswer } from "./answer.js";
import { planQuery, type Request, tablesOf } from "./planning.js";

export interface MatchedRows {
  readonly removed: readonly string[];
  readonly deletedRows: ReadonlyMap<string, Uint8Array>;
  readonly rowCount: number;
}

export async function deleteRows(request: Request, statement: TableStatement & { kind: "delete" }): Promise<Answer> {
  const { execution, catalogs } = request;
  const { state: found, half } = await getByType(execution, catalogs.warehouse, catalogs.ownName(statement.parts));
  found.checkWritable();
  const { state } = await seal(execution, found);
  const matchIn = await matchRows(request, state, statement, half);
  let rowCount = 0;
  await commitBetweenMerges(execution, state, async (parent) => {
    const matched = await matchIn(parent);
    rowCount = matched.rowCount;
    // An emptied table forgets its deleted keys too.
    if (!statement.where && tombstonesOf(parent))
      return { kind: "delete", ...matched, carried: { [TOMBSTONES]: undefined } };
    return rowCount > 0 ? { kind: "delete", ...matched } : undefined;
  });
  return listAnswer(execution.arena, { rowCount: counts([rowCount]) });
}

/**
 * Finds the rows of `state` that meet the condition, which is in `request.sql`. The function that it returns gives the
 * part of a change that deletes them from a later state, in which it reads only the segments that have changed.
 */
export async function matchRows(
  request: Request,
  state: TableState,
  filter: RowFilter,
  half?: Half,
): Promise<(parent: TableState) => Promise<MatchedRows>> {
  const { execution } = request;
  const found = new Map<string, Marks | undefined>();
  const matchIn = async (parent: TableState): Promise<MatchedRows> => {
    const segments = segmentsIn(half, await parent.segments(execution));
    if (!filter.where) {
      const rowCount = liveRowsOf(segments);
      return { removed: segments.map(({ name }) => name), deletedRows: new Map(), rowCount };
    }
    const fresh = segments.filter((segment) => !found.has(rowsKeyOf(segment)));
    if (fresh.length > 0 || found.size === 0) {
      // After another writer's ALTER, the condition still means the columns that it meant.
      const marks = await markRows(request, new PositionScan(execution, state, fresh), filter);
      for (const segment of fresh) found.set(rowsKeyOf(segment), marks.get(segment));
    }
    const matched = segments.flatMap((segment) => {
      const marks = found.get(rowsKeyOf(segment));
      return marks ? { name: segment.name, ...marks } : [];
    });
    const rowCount = matched.reduce((sum, { count }) => sum + count, 0);
    return { removed: [], deletedRows: new Map(matched.map(({ name, bits }) => [name, bits])), rowCount };
  };
  await matchIn(state);
  return matchIn;
}

interface Marks {
  readonly bits: Uint8Array;
  readonly count: number;
}

async function markRows(request: Request, scan: PositionScan, filter: RowFilter): Promise<Map<StoredSegment, Marks>> {
  const { execution } = request;
  const { runtime } = execution.arena;
  const { where, subqueries = [], alias } = filter;
  const span = { start: where?.start ?? 0, end: where?.end ?? 0 };
  const parts = [scan.tableState.table.name.table];
  const from = { kind: "named", parts, alias: alias === undefined ? undefined : { name: alias }, ...span } as const;
  const items = [{ kind: "expression", expression: { kind: "name", parts: [POSITION_COLUMN], ...span } }] as const;
  const body = { kind: "select", distinct: false, items, from, where, groupBy: [] } as const;
  const query: Query = { kind: "query", commonTables: [], body, orderBy: [], subqueries };
  const others = tablesOf(request);
  const tables: TableFinder = {
    files: (...given) => others.files(...given),
    named: async (name, version) => (name === parts ? scan : others.named(name, version)),
  };
  const { plan } = await planQuery(request, query, tables);

  const arena = execution.arena.child();
  const marked = new Map<StoredSegment, { address: number; count: number }>();
  for await (const batch of collect(execution, plan.root, { exprs: [plan.outputs[0].expr] }, "steady")) {
    const { data } = asType(arena, batch.vectors[0], BIGINT);
    for (let row = 0; row < batch.length; ) {
      const segment = scan.numbered[runtime.u32[(data >>> 2) + 2 * row + 1] >>> (POSITION_BITS - 32)];
      const marks = marked.get(segment) ?? { address: arena.allocateZeroed(Math.ceil(segment.rowCount / 8)), count: 0 };
      const count = runtime.kernels.setRowBits(data + 8 * row, batch.length - row, marks.address);
      marked.set(segment, { ...marks, count: marks.count + count });
      row += count;
    }
    freeBatch(execution, batch);
  }
  const copies = Array.from(marked, ([segment, { address, count }]) => {
    return [segment, { bits: runtime.copyOut(address, Math.ceil(segment.rowCount / 8)), count }] as const;
  });
  arena.free();
  return new Map(copies);
}
