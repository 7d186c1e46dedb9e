// Creates a table. One that is made for some rows is pending, and so seen by nobody, until they are its first snapshot.
import type { TableName } from "../catalog/own-table.js";
import { asReadBack } from "../catalog/stored-definition.js";
import type { TableDefinition } from "../catalog/table-definition.js";
import { ABANDONED, type TableState } from "../catalog/table-state.js";
import type { Warehouse } from "../catalog/warehouse.js";
import { hasCode } from "../core/errors.js";
import type { Execution } from "../exec/execution.js";
import { type Change, commit } from "./commit.js";

/**
 * Undefined if the name is taken. With `isPending`, the caller must commit next.
 *
 * Nobody can tell whether the writer of a pending table is still alive. So the table is shared if it is defined alike,
 * and is otherwise abandoned by a first snapshot that says so, which its writer cannot then take.
 */
export async function createTable(
  execution: Execution,
  warehouse: Warehouse,
  name: TableName,
  definition: TableDefinition,
  isPending = false,
): Promise<TableState | undefined> {
  for (;;) {
    const created = await warehouse.create(execution, name, definition, isPending);
    const state = created ?? (await warehouse.table(name).newest(execution.signal));
    if (!created && state?.exists) return undefined;
    if (!state || state.isAbandoned) continue;
    if (!created && JSON.stringify(state.definition) !== JSON.stringify(asReadBack(definition))) {
      await commitFirst(execution, state, { [ABANDONED]: true });
      continue;
    }
    if (isPending || !state.needsSnapshot) return state;
    const begun = (await commitFirst(execution, state)) ?? created;
    if (begun) return begun;
  }
}

/** An empty snapshot. Undefined if another came first. */
async function commitFirst(
  execution: Execution,
  state: TableState,
  carried?: Change["carried"],
): Promise<TableState | undefined> {
  let isFirst = false;
  try {
    const after = await commit(execution, state, ({ snapshot }) => {
      isFirst = !snapshot;
      return isFirst ? { kind: "append", carried } : undefined;
    });
    return isFirst ? after : undefined;
  } catch (error) {
    if (hasCode(error, "TABLE_CHANGED")) return undefined;
    throw error;
  }
}
