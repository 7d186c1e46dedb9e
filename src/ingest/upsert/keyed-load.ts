// Loads into a table with a primary key. The files are written first; the commit hides the rows that lose to each other.
import { TOMBSTONES } from "../../catalog/log-state.js";
import type { TableDefinition } from "../../catalog/table-definition.js";
import type { TableState } from "../../catalog/table-state.js";
import { BIGINT, BOOLEAN } from "../../core/types.js";
import type { Execution } from "../../exec/execution.js";
import { call, column } from "../../expr/expression.js";
import { bigint } from "../../functions/kernel-call.js";
import type { ColumnIds, Plan, PlanNode } from "../../plan/plan.js";
import type { Change } from "../commit.js";
import { asStored } from "../row-values.js";
import { keyValuesOf, splitKeyValues } from "./key-values.js";
import { keysOf } from "./table-keys.js";
import { storeTombstones } from "./tombstones.js";

/** Where the writer would lose the order of arrival, only the winner of each key gets that far. */
export function winnersOnly({ arena }: Execution, ids: ColumnIds, rows: Plan, definition: TableDefinition): Plan {
  const { primaryKey, time, orderBy, upsert } = definition;
  if (primaryKey.length === 0 || (!time && orderBy.length === 0)) return rows;
  const row = definition.columns.map(({ name }, place) => ({ name, expr: rows.outputs[place].expr }));
  const { keys, comparisons } = splitKeyValues(definition, keyValuesOf(arena, definition, row));
  const rivals = column(ids.next(), BIGINT);
  const frame =
    upsert?.mode === "dedup" ? ({ start: "first", end: -1 } as const) : ({ start: 1, end: "afterLast" } as const);
  const input: PlanNode = {
    kind: "window",
    input: rows.root,
    partitionBy: keys,
    orderBy: comparisons.map((expr) => ({ expr, descending: false, nullsFirst: true })),
    functions: [{ id: rivals.id, kind: "count", type: BIGINT, frame }],
    carried: [],
  };
  return { ...rows, root: { kind: "filter", input, predicate: call("=", BOOLEAN, [rivals, bigint(0)]) } };
}

/** `change` with the deletions that leave one live row a key. If it replaces the whole table, it forgets deleted keys too. */
export async function withLosersDeleted(execution: Execution, parent: TableState, change: Change): Promise<Change> {
  const { definition } = parent;
  const added = await asStored(execution, parent, change.added ?? []);
  const keepsTombstones = !change.carried || !(TOMBSTONES in change.carried);
  const found = await keysOf(parent).use(
    execution,
    { state: parent, end: Number.POSITIVE_INFINITY },
    async (index, later) => {
      // Another commit has come first, so this one will be made again.
      if (later && later.state.nextSnapshotId > parent.nextSnapshotId) return undefined;
      const hidden = await index.tryFiles(execution, parent, change, added, keepsTombstones);
      return { hidden, tombstones: index.changedTombstones(execution, definition) };
    },
  );
  const deletedRows = new Map([...(change.deletedRows ?? []), ...(found?.hidden ?? [])]);
  const carried = found?.tombstones && (await storeTombstones(execution, parent, found.tombstones));
  const newNames = new Set(added.map(({ name }) => name));
  const hidesOld = [...deletedRows.keys()].some((name) => !newNames.has(name));
  return { ...change, kind: hidesOld ? "overwrite" : change.kind, deletedRows, carried: carried ?? change.carried };
}
