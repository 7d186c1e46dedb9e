// Computes expressions over the rows of some of a table's segments, of its log, or of columns at hand.
import type { LiveState } from "../catalog/log-state.js";
import { OwnScan } from "../catalog/own-scan.js";
import type { StoredSegment, TableState } from "../catalog/table-state.js";
import { Arena } from "../core/arena.js";
import { BIGINT, type Field } from "../core/types.js";
import type { Flat } from "../core/vector.js";
import type { Execution } from "../exec/execution.js";
import { freeBatch } from "../exec/flow.js";
import { collect } from "../exec/operators.js";
import { batchOf } from "../expr/batch.js";
import { Evaluator } from "../expr/evaluator.js";
import { column, type Expr } from "../expr/expression.js";
import { asType, flatten } from "../expr/vectors.js";
import { DataFiles } from "../formats/paimon/data-file.js";
import type { ManifestEntry } from "../formats/paimon/manifest.js";
import { implementationOf } from "../functions/registry.js";
import { scanTable } from "../plan/bind-query.js";
import { constantFolder } from "../plan/fold.js";
import { withGenerated } from "../plan/generated-columns.js";
import { optimize } from "../plan/optimize.js";
import { ColumnIds, type Plan } from "../plan/plan.js";
import type { NamedExpr } from "../plan/scope.js";
import { POSITION_COLUMN } from "../segment/positions.js";
import { factsOf, type NewSegment } from "./new-segment.js";

/** Given a table's columns, in its order. */
export type RowValues = (row: readonly NamedExpr[]) => readonly Expr[];

/** Some segments of a table, with a last column that says where each row is. By default they are numbered from 0. */
export class PositionScan extends OwnScan {
  constructor(
    execution: Execution,
    state: TableState,
    readonly numbered: readonly StoredSegment[],
  ) {
    super(
      execution,
      execution.engine.files,
      state,
      numbered.map((segment, ordinal) => ({ ordinal, ...segment })),
    );
  }

  override get columns(): readonly Field[] {
    return [...super.columns, { name: POSITION_COLUMN, type: BIGINT }];
  }
}

/** New files, to be scanned before they are committed. Their entries have no statistics, so give the scan no condition. */
export async function asStored(
  execution: Execution,
  state: TableState,
  added: readonly NewSegment[],
): Promise<StoredSegment[]> {
  const files = new DataFiles(state.paimon, state.schema, []);
  const segments: StoredSegment[] = [];
  for (const segment of added) {
    const { name, size, rowCount, schemaId } = segment;
    const schema = await state.paimon.schemaById(schemaId, execution.signal);
    const facts = factsOf(execution, state, segment, schema, Date.now());
    const place = { partition: new Uint8Array(12), partitionKey: "", bucket: 0, level: 0, extraFiles: [] };
    const entry = { name, size, rowCount, ...place } as Partial<ManifestEntry> as ManifestEntry;
    segments.push({ ...files.fileOf(entry, schema), name, entry, schema, facts });
  }
  return segments;
}

export async function planOver(
  execution: Execution,
  scan: OwnScan,
  ids: ColumnIds,
  valuesOf: RowValues,
): Promise<Plan> {
  const fold = constantFolder(execution.arena);
  const { node, columns } = await withGenerated(fold, scan, scanTable({ ids, scanned: new Map() }, scan));
  return { root: node, outputs: valuesOf(columns).map((expr) => ({ name: "", expr, spread: false })) };
}

/** A plan's outputs, a batch at a time. Each batch lasts until the next is asked for. */
export async function* batchesOf(
  execution: Execution,
  plan: Plan,
  ids: ColumnIds,
): AsyncGenerator<{ arena: Arena; vectors: Flat[] }> {
  const { root, outputs } = optimize(plan, ids);
  for await (const batch of collect(execution, root, { exprs: outputs.map(({ expr }) => expr) }, "steady")) {
    const arena = new Arena(execution.arena.runtime, batch.arena);
    yield { arena, vectors: plan.outputs.map(({ expr }, index) => asType(arena, batch.vectors[index], expr.type)) };
    freeBatch(execution, batch);
  }
}

export async function* sealedValues(
  execution: Execution,
  scan: OwnScan,
  valuesOf: RowValues,
): AsyncGenerator<{ arena: Arena; vectors: Flat[] }> {
  const ids = new ColumnIds();
  yield* batchesOf(execution, await planOver(execution, scan, ids, valuesOf), ids);
}

/** Hands `visit` the values of the log's rows from `start` on, a run at a time. They last for the call. */
export function visitLogged(
  execution: Execution,
  { state, rows }: LiveState,
  start: number,
  valuesOf: RowValues,
  visit: (arena: Arena, vectors: Flat[], firstRow: number) => void,
): Promise<void> {
  const { columns } = state.definition;
  return rows.visit(
    execution,
    columns,
    (first, count) => first + count > start,
    (arena, held, first) => {
      const skipped = Math.max(0, start - first);
      visit(arena, computeOver(arena, columns, held(skipped), valuesOf), first + skipped);
    },
  );
}

export function computeOver(
  arena: Arena,
  columns: readonly Field[],
  vectors: readonly Flat[],
  valuesOf: RowValues,
): Flat[] {
  const evaluator = new Evaluator(arena, implementationOf);
  const batch = batchOf(arena, vectors[0].length, (id) => vectors[id]);
  const row = columns.map(({ name, type }, id) => ({ name, expr: column(id, type) }));
  return valuesOf(row).map((expr) => flatten(arena, evaluator.compile(expr)(batch), expr.type));
}
