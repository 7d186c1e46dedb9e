// Deletes the files of a table's log whose rows have been in sealed segments for a while.

import { logOf } from "../../catalog/log.js";
import { listLog, logDirectory, sealedLogIn, sealedLogOf, tombstonesIn } from "../../catalog/log-state.js";
import { TABLE_ID } from "../../catalog/stored-definition.js";
import type { TableContext, TableState } from "../../catalog/table-state.js";
import { hasCode } from "../../core/errors.js";
import type { Snapshot } from "../../formats/paimon/index.js";
import { deleteEach } from "../../storage/deleting.js";
import { MemoryWarehouse } from "../../storage/memory-warehouse.js";

/** How long an entry outlives its seal, unless the table's snapshots have a shorter grace. */
const LOG_GRACE_MS = 300_000;

export function logGraceMs({ definition }: TableState): number {
  return Math.min(LOG_GRACE_MS, definition.graceMs ?? LOG_GRACE_MS);
}

export async function expireLog({ signal }: TableContext, state: TableState): Promise<void> {
  const newest = sealedLogOf(state);
  if (newest.position === 0 && !state.definition.upsert?.deletes) return;
  // No other process reads a table in memory.
  const isInMemory = state.table.root.storage instanceof MemoryWarehouse;
  const snapshot = isInMemory ? state.snapshot : await snapshotBeforeGrace(state, signal);
  if (!snapshot) return;
  const old = sealedLogIn(snapshot);
  const files = await listLog(state, signal);
  const held = Array.from(logOf(state).scans, ({ live }) => live.sealed);
  const { position, keysAt } = held.reduce((least, each) => (each.position < least.position ? each : least), old);
  // A file of tombstones has the number of the snapshot that it was written for.
  const states = [...Array.from(state.table.holds, (hold) => hold.state.snapshot), snapshot];
  const needed = states.map((each) => each && tombstonesIn(each));
  const oldestId = Math.min(...states.map((each) => each?.id ?? 0));
  const expired = files.filter(({ name, kind, number }) =>
    kind === "tombstones"
      ? number <= oldestId && !needed.includes(name)
      : number <= position && !(kind === "keys" && number === keysAt),
  );
  await deleteEach(
    logDirectory(state),
    expired.map(({ name }) => name),
  );
}

async function snapshotBeforeGrace(state: TableState, signal: AbortSignal | undefined): Promise<Snapshot | undefined> {
  const timeMs = Date.now() - logGraceMs(state);
  try {
    const { snapshot } = await state.paimon.version({ timeMs }, signal);
    return snapshot?.properties[TABLE_ID] === state.id ? snapshot : undefined;
  } catch (error) {
    if (hasCode(error, "UNKNOWN_VERSION")) return undefined;
    throw error;
  }
}
