// Deletes what no reader can still want: old snapshots with the files that only they name, and files that nothing names.
import { TABLE_ID } from "../catalog/stored-definition.js";
import { lineageOf, type TableContext, type TableState } from "../catalog/table-state.js";
import type { Execution } from "../exec/execution.js";
import type { Snapshot } from "../formats/paimon/index.js";
import type { ManifestEntry } from "../formats/paimon/manifest.js";
import {
  readLiveEntries,
  readManifest,
  readManifestList,
  readVectorIndexes,
} from "../formats/paimon/manifest-reader.js";
import { deleteEach, deleteQuietly, listTree, olderThan, replaceFile } from "../storage/deleting.js";
import { childOf } from "../storage/storage.js";
import { commit, ORPHANS_BEFORE } from "./commit.js";

const DEFAULT_GRACE_MS = 3_600_000;
/** How long a writer has from finishing a file to committing it. */
export const ORPHAN_GRACE_MS = 86_400_000;
/** In memory, history is kept while it is no longer than this, and its files take no more than this share of the limit. */
const MAX_MEMORY_SNAPSHOTS = 100;
const MEMORY_HISTORY_SHARE = 1 / 64;

/** Gathers the paths, from the table's root, that snapshots name. Each manifest is read once. */
class NamedFiles {
  readonly paths = new Set<string>();

  constructor(
    private readonly context: TableContext,
    private readonly state: TableState,
  ) {}

  /** With `isExact`, only the data files that are live in it; otherwise all that its manifests mention. */
  async add(snapshot: Snapshot, isExact: boolean): Promise<void> {
    const { paths } = this;
    const { paimon } = this.state;
    const reading = { runtime: this.context.arena.runtime, signal: this.context.signal };
    const addEntries = (entries: Iterable<ManifestEntry>): void => {
      for (const { name, extraFiles } of entries)
        for (const each of [name, ...extraFiles]) paths.add(`bucket-0/${each}`);
    };
    for (const list of snapshot.manifestLists) {
      paths.add(`manifest/${list.name}`);
      for (const manifest of await readManifestList(paimon, list, reading)) {
        if (!isExact && !paths.has(`manifest/${manifest.name}`))
          addEntries(await readManifest(paimon, manifest, reading));
        paths.add(`manifest/${manifest.name}`);
      }
    }
    if (isExact) addEntries(await readLiveEntries(paimon, snapshot, () => true, reading));
    if (snapshot.indexManifest) paths.add(`manifest/${snapshot.indexManifest.name}`);
    for (const { name } of await readVectorIndexes(paimon, snapshot, reading)) paths.add(`index/${name}`);
  }
}

function isParentOf(snapshot: Snapshot, child: Snapshot): boolean {
  return lineageOf(child)[1] === lineageOf(snapshot)[0];
}

/** Expires at most `limit` snapshots, the oldest first. Returns whether more may be due. */
export async function expireSnapshots(
  context: TableContext,
  state: TableState,
  isInMemory: boolean,
  limit: number,
): Promise<boolean> {
  const { table, snapshot: newest, definition } = state;
  const { signal } = context;
  if (!newest) return false;
  const ids = ((await table.snapshots.ids(signal)) ?? []).filter((id) => id <= newest.id);
  const oldestHeld = (): number =>
    Math.min(...Array.from(table.holds, (hold) => hold.state.snapshot?.id ?? Number.POSITIVE_INFINITY));
  const cutoffMs = Date.now() - (definition.graceMs ?? DEFAULT_GRACE_MS);
  const affordable = isInMemory ? await oldestAffordable(context, state, newest) : 0;

  // Each is old enough that those before it can go. The last of them is the first to stay.
  const run: Snapshot[] = [];
  for (const id of ids.slice(0, limit + 1)) {
    const snapshot = await table.snapshots.get(id, signal);
    const { storage, path } = table.snapshots.locate(id);
    const isOld = async () =>
      snapshot.timeMs <= cutoffMs && ((await storage.stat(path, { signal }))?.modifiedMs ?? 0) <= cutoffMs;
    const isStray = snapshot.properties[TABLE_ID] !== state.id;
    if (id > oldestHeld() || (run.length > 0 && id > affordable && !isStray && !(await isOld()))) break;
    run.push(snapshot);
  }
  const hasMore = run.length > limit;
  // A number that a paused writer has made again names files that are gone, and others that it has yet to commit.
  for (let last = run.at(-1); last && last.id !== newest.id; last = run.at(-1)) {
    const next = await table.snapshots.get(ids[run.length], signal);
    if (last.properties[TABLE_ID] === state.id && isParentOf(last, next)) break;
    run.pop();
  }
  const first = run.pop();
  if (!first || run.length === 0) return false;

  const [expired, kept] = [new NamedFiles(context, state), new NamedFiles(context, state)];
  let child = first;
  for (const snapshot of run.toReversed()) {
    if (!isParentOf(snapshot, child)) continue;
    await expired.add(snapshot, false);
    child = snapshot;
  }
  for (const snapshot of [first, newest]) await kept.add(snapshot, true);
  if (oldestHeld() < first.id) return false;
  await table.successorOf(state, signal);
  await deleteEach(
    table.root,
    run.map(({ id }) => `snapshot/snapshot-${id}`),
    1,
  );
  await deleteQuietly(
    table.root,
    [...expired.paths].filter((path) => !kept.paths.has(path)),
  );
  await replaceFile(childOf(table.root, "snapshot/EARLIEST"), `${first.id}`);
  return hasMore;
}

/** No other process reads a table in memory, so its history lasts only while it costs little. */
async function oldestAffordable(
  { arena, signal }: TableContext,
  { table, paimon }: TableState,
  newest: Snapshot,
): Promise<number> {
  const reading = { runtime: arena.runtime, signal };
  let room = arena.runtime.setup.memoryLimit * MEMORY_HISTORY_SHARE;
  let id = newest.id;
  for (; id > newest.id - MAX_MEMORY_SNAPSHOTS; id--) {
    const snapshot = await table.snapshots.find(id, signal);
    if (!snapshot) break;
    if (snapshot.commitKind === "APPEND") continue;
    for (const manifest of await readManifestList(paimon, snapshot.manifestLists[1], reading)) {
      for (const { isAdded, size } of await readManifest(paimon, manifest, reading)) if (!isAdded) room -= size;
    }
    if (room < 0) break;
  }
  return id;
}

/** Deletes what writers left when they died. */
export async function removeOrphans(context: Execution, state: TableState): Promise<void> {
  const { table } = state;
  const { signal } = context;
  const heldSince = Array.from(table.holds, ({ sinceMs }) => sinceMs);
  const cutoffMs = Math.min(Date.now() - Math.max(ORPHAN_GRACE_MS, state.definition.graceMs ?? 0), ...heldSince);
  const isCandidate = (path: string): boolean =>
    /^(bucket-0|manifest|index)\/[^/]+$|(^|\/)\.[^/]+\.tmp$/.test(path) ||
    (path.startsWith("_varietal/") && !path.startsWith(`_varietal/${state.id}/`));
  const unnamed = async (paths: readonly string[]): Promise<string[]> => {
    const named = new NamedFiles(context, state);
    for (const id of (await table.snapshots.ids(signal)) ?? []) {
      const snapshot = await table.snapshots.get(id, signal);
      if (snapshot.properties[TABLE_ID] === state.id) await named.add(snapshot, false);
    }
    return paths.filter((path) => !named.paths.has(path));
  };
  const candidates = await unnamed((await listTree(table.root, signal)).filter(isCandidate));
  const aged = await olderThan(table.root, candidates, cutoffMs, signal);
  if (aged.length === 0) return;
  // A writer that is only paused loses its race to this commit, and then finds that its files are too old.
  await commit(context, state, ({ carried }) => ({
    kind: "compact",
    carried: { [ORPHANS_BEFORE]: Math.max(cutoffMs, Number(carried[ORPHANS_BEFORE] ?? 0)) },
  }));
  await deleteEach(table.root, await unnamed(aged));
}
