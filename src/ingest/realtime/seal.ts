// Writes a table's mutable segment as sealed ones, and commits them together with the log's position.
import { isKeyed } from "../../catalog/key-rules.js";
import { logOf } from "../../catalog/log.js";
import { LiveScan } from "../../catalog/log-scan.js";
import {
  barrierOf,
  type LiveState,
  offsetsOf,
  SEALED_LOG,
  type SealedLog,
  sealedLogOf,
  tombstonesOf,
} from "../../catalog/log-state.js";
import type { OwnTable } from "../../catalog/own-table.js";
import { rowsKeyOf, type TableState } from "../../catalog/table-state.js";
import { hasCode } from "../../core/errors.js";
import type { Execution } from "../../exec/execution.js";
import type { EntryHeader } from "../../formats/log/entry.js";
import { untilCancelled } from "../../storage/concurrency.js";
import { deleteQuietly } from "../../storage/deleting.js";
import { type Change, commit } from "../commit.js";
import { writeScan } from "../compaction.js";
import { keysOf } from "../upsert/table-keys.js";
import { storeTombstones } from "../upsert/tombstones.js";
import { CLAIM, revokeClaim } from "./claim.js";
import { storeKeys } from "./keys.js";

/** A snapshot names this many of the log's writers. */
const MAX_WRITERS = 64;

/** The end of the last seal that this process has asked for. */
const turns = new WeakMap<OwnTable, Promise<unknown>>();

/**
 * Returns the table once its snapshot has every row that was acknowledged before the call. With `isDue`, it does nothing
 * unless that holds. It leaves a barrier standing, and out of what it returns.
 */
export async function seal(
  execution: Execution,
  state: TableState,
  isDue: (execution: Execution, live: LiveState) => boolean = () => true,
): Promise<LiveState> {
  const log = logOf(state);
  const earlier = turns.get(state.table) ?? Promise.resolve();
  const work = async (): Promise<LiveState> => {
    await untilCancelled(earlier, execution.signal);
    let live = beforeBarrier(await log.read(execution, state));
    for (const { end } = live; live.sealed.position < end && isDue(execution, live); ) {
      live.state.checkWritable();
      log.cut();
      await sealEntries(execution, live);
      live = beforeBarrier(await log.read(execution, state));
    }
    return live;
  };
  const sealed = work();
  turns.set(
    state.table,
    Promise.allSettled([earlier, sealed]).then(() => {}),
  );
  return sealed;
}

function beforeBarrier(live: LiveState): LiveState {
  return barrierOf(live) ? { ...live, entries: live.entries.slice(0, -1), end: live.end - 1 } : live;
}

/** What the commit after `parent` carries to seal a barrier. Undefined unless that is the first unsealed entry. */
export function lifting(parent: TableState, barrier: EntryHeader): Change["carried"] {
  const sealed = sealedLogOf(parent);
  if (sealed.position !== barrier.number - 1) return undefined;
  return { [SEALED_LOG]: { ...sealed, position: barrier.number, ...writersOf({ sealed, entries: [barrier] }) } };
}

/** Seals a barrier, and the rows before it, unless that has been done. Unless its writer `isDone`, it is kept from adding a schema later. */
export async function lift(
  execution: Execution,
  state: TableState,
  barrier: EntryHeader,
  isDone = false,
): Promise<void> {
  await seal(execution, state, (_, live) => live.sealed.position < barrier.number);
  await commit(execution, state, async (parent) => {
    const carried = lifting(parent, barrier);
    if (!carried) return undefined;
    if (!isDone) await revokeClaim(execution, parent);
    return { kind: "append", carried: { ...carried, [CLAIM]: undefined } };
  });
}

/** It commits nothing if another process seals some of them first, or changes the rows that their keys replace. */
async function sealEntries(execution: Execution, known: LiveState): Promise<void> {
  const effect = isKeyed(known.state.definition)
    ? await keysOf(known.state).effectOf(execution, known, true)
    : undefined;
  const live = beforeBarrier(effect?.live ?? known);
  const { state, entries, sealed } = live;
  if (entries.length === 0) return;
  const { table, schema } = state;
  const isFirst = (newest: TableState): boolean => sealedLogOf(newest).position === sealed.position;
  const keys = await storeKeys(execution, live);
  if (!keys) return;
  const scan = new LiveScan(execution, execution.engine.files, live, [], effect?.logged?.bits);
  const written = await writeScan(execution, scan).catch(async (error: unknown) => {
    const isOvertaken = hasCode(error, "TABLE_CHANGED");
    if (!isOvertaken || isFirst(await table.successorOf(state, execution.signal))) throw error;
  });
  if (!written) return;
  const arrivedMs = entries.reduce((latest, { timeMs }) => Math.max(latest, timeMs), 0);
  const added = written.map((segment) => ({ ...segment, schemaId: schema.id, arrivedMs }));
  const after: SealedLog = { position: live.end, offsets: offsetsOf(live), ...keys, ...writersOf(live) };
  let isCommitted = false;
  const rowsOf = async (of: TableState): Promise<string> =>
    effect ? `${tombstonesOf(of)} ${(await of.segments(execution)).map(rowsKeyOf).sort()}` : "";
  await commit(execution, state, async (parent) => {
    isCommitted = isFirst(parent) && parent.schema.id === schema.id && (await rowsOf(parent)) === (await rowsOf(state));
    if (!isCommitted) return undefined;
    const tombstones = effect?.tombstones && (await storeTombstones(execution, parent, effect.tombstones));
    const carried = { [SEALED_LOG]: after, ...tombstones };
    if (!effect?.sealed.size) return { kind: "append", added, carried };
    const deletedRows = new Map(Array.from(effect.sealed, ([name, { bits }]) => [name, bits]));
    return { kind: "overwrite", added, deletedRows, carried };
  });
  if (isCommitted) return;
  await deleteQuietly(
    table.dataDirectory,
    written.map(({ name }) => name),
  );
}

function writersOf({
  sealed,
  entries,
}: Pick<LiveState, "sealed" | "entries">): Pick<SealedLog, "writers" | "writersAfter"> {
  const last = new Map(sealed.writers);
  for (const { writer, number } of entries) last.set(writer, number);
  const writers = [...last].sort((a, b) => b[1] - a[1]);
  return { writers: writers.slice(0, MAX_WRITERS), writersAfter: writers[MAX_WRITERS]?.[1] ?? sealed.writersAfter };
}
