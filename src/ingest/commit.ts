// The one way in which the rows of a table change.
import { type Outcome, publish } from "../catalog/publish.js";
import { lineageOf, type TableContext, type TableState } from "../catalog/table-state.js";
import { hasCode, VarietalError } from "../core/errors.js";
import type { Execution } from "../exec/execution.js";
import { mapConcurrently, pause } from "../storage/concurrency.js";
import { deleteQuietly, replaceFile } from "../storage/deleting.js";
import { randomId } from "../storage/random-id.js";
import { childOf, describeLocation } from "../storage/storage.js";
import { withCoveredRows } from "./hybrid/with-covered-rows.js";
import { indexNewSegments } from "./indexes/new-segments.js";
import { type Change, LINEAGE_LENGTH, SnapshotDraft } from "./snapshot-draft.js";

export type { NewSegment } from "./new-segment.js";
export type { Change } from "./snapshot-draft.js";

/** In `TableState.carried`: clean-up may be deleting the unnamed files that were last written before this time. */
export const ORPHANS_BEFORE = "orphans-before";

const COMMIT_ID_BYTES = 8;
const MAX_BACK_OFF_MS = 200;

/**
 * Applies what `changeOf` makes of the table's newest state, all or nothing, and returns the state after it. If another
 * writer comes first, `changeOf` is asked again with that writer's state. It gives undefined to commit nothing, and
 * must not commit to this table itself.
 *
 * It builds the sidecars of new segments. The segments that the last change adds are deleted
 * if the commit fails, unless it fails with COMMIT_UNKNOWN or `keepsFiles` is set.
 */
export function commit(
  context: Execution,
  state: TableState,
  changeOf: (parent: TableState) => Change | undefined | Promise<Change | undefined>,
  keepsFiles = false,
): Promise<TableState> {
  const { table } = state;
  const land = async (): Promise<{ after: TableState; change?: Change }> => {
    let change: Change | undefined;
    const sidecars = new Map<string, string[]>();
    const indexed = (plain: Change): Change => ({
      ...plain,
      added: plain.added?.map((segment) => ({ ...segment, sidecars: sidecars.get(segment.name) ?? segment.sidecars })),
    });
    try {
      for (let losses = 0; ; losses++) {
        const parent = await table.successorOf(state, context.signal).catch(async (error: unknown) => {
          // Only to learn which files to delete.
          change ??= await changeOf(state);
          throw error;
        });
        context.onClose(table.hold(parent));
        change = await changeOf(parent);
        parent.checkWritable();
        await indexNewSegments(context, parent, change?.added ?? [], sidecars);
        const after = change
          ? await attempt(context, parent, await withCoveredRows(context, parent, indexed(change)))
          : parent;
        if (after) return { after, change };
        await pause(Math.random() * Math.min(2 ** losses, MAX_BACK_OFF_MS), context.signal);
      }
    } catch (error) {
      if (!isUnknown(error) && !keepsFiles)
        await deleteQuietly(table.dataDirectory, filesAddedBy(change && indexed(change)));
      throw error;
    }
  };
  return table.inTurn(async () => {
    const { after, change } = await land();
    // These follow the commit, so no failure of theirs may reach the clean-up above.
    if (change) {
      // Only a hint, but some readers look nowhere else.
      await replaceFile(childOf(table.root, "snapshot/LATEST"), `${after.snapshot?.id}`).catch(() => {});
      table.onCommit(change.kind !== "append");
    }
    return after;
  });
}

function isUnknown(error: unknown): boolean {
  return hasCode(error, "COMMIT_UNKNOWN");
}

function filesAddedBy(change: Change | undefined): string[] {
  return (change?.added ?? []).flatMap(({ name, sidecars = [] }) => [name, ...sidecars]);
}

async function newSidecars(context: TableContext, parent: TableState, { sidecars }: Change): Promise<string[]> {
  if (!sidecars) return [];
  const known = new Set((await parent.segments(context)).flatMap(({ extraFiles }) => extraFiles));
  return [...sidecars.values()].flat().filter((name) => !known.has(name));
}

/** Undefined if another writer came first. */
async function attempt(context: TableContext, parent: TableState, change: Change): Promise<TableState | undefined> {
  const { table, nextSnapshotId } = parent;
  const commitId = randomId(COMMIT_ID_BYTES);
  const draft = new SnapshotDraft(context, parent);
  let after: TableState | undefined;
  let isAbandoned = true;
  try {
    const bytes = await draft.write(change, commitId);
    await checkPresent(context, parent, [...filesAddedBy(change), ...(await newSidecars(context, parent, change))]);
    const isWon = await publish(context, table.snapshots.locate(nextSnapshotId), bytes, async () => {
      after = await table.newest();
      return after?.id === parent.id ? judge(parent, after, commitId) : "lost";
    });
    isAbandoned = !isWon;
  } catch (error) {
    isAbandoned = !isUnknown(error);
    throw error;
  } finally {
    if (isAbandoned) await draft.discard();
  }
  return isAbandoned ? undefined : after;
}

/** A commit counts only if the newest snapshot descends from it. */
async function judge(parent: TableState, newest: TableState, commitId: string): Promise<Outcome> {
  const { table, nextSnapshotId: id, snapshot: base } = parent;
  if (newest.nextSnapshotId <= id) return "absent";
  if (newest.snapshot && lineageOf(newest.snapshot).includes(commitId)) return "won";
  const stored = await table.snapshots.find(id);
  const isOurs = stored !== undefined && lineageOf(stored)[0] === commitId;
  if (newest.nextSnapshotId - id <= LINEAGE_LENGTH) {
    // The number was free only because it had expired.
    if (isOurs) await deleteQuietly(table.root, [`snapshot/snapshot-${id}`]);
    return "lost";
  }
  // Snapshots expire in order, so while the parent is there, the next one is the only one that has had its number.
  const kept = base ? await table.snapshots.find(base.id) : undefined;
  if (stored && base && kept && lineageOf(kept)[0] === lineageOf(base)[0]) return isOurs ? "won" : "lost";
  throw new VarietalError("IO_ERROR", "The writer was paused until the snapshots that could tell had expired");
}

/** Clean-up takes the files of a writer that has been paused for a day to be a dead writer's. */
async function checkPresent(
  { signal }: TableContext,
  { table, carried }: TableState,
  names: readonly string[],
): Promise<void> {
  await mapConcurrently(names, async (name) => {
    const location = childOf(table.dataDirectory, name);
    const status = await location.storage.stat(location.path, { signal });
    if (status && !((status.modifiedMs ?? Number.NaN) < Number(carried[ORPHANS_BEFORE]))) return;
    throw new VarietalError("FILE_NOT_FOUND", "A new segment was deleted before it could be committed", {
      file: describeLocation(location),
      hint: "The table is as it was. Run the statement again.",
    });
  });
}
