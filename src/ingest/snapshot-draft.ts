// Writes the manifests and deletion vectors that a change needs, and words the snapshot that would commit them.
import { DELETED_ONLY, segmentOfVector } from "../catalog/covered-vectors.js";
import { TABLE_ID } from "../catalog/stored-definition.js";
import {
  CARRIED_PREFIX,
  LINEAGE,
  lineageOf,
  type StoredSegment,
  type TableContext,
  type TableState,
} from "../catalog/table-state.js";
import { VarietalError } from "../core/errors.js";
import type { DeletedRows, ReadContext } from "../formats/paimon/index.js";
import type { ManifestSummary } from "../formats/paimon/manifest.js";
import { readManifest, readManifestList, readVectorIndexes } from "../formats/paimon/manifest-reader.js";
import { encodeVectorFile, unionOfRows } from "../formats/paimon-writer/deletion-vectors.js";
import {
  encodeIndexManifest,
  encodeManifest,
  encodeManifestList,
  encodeStatistics,
  type FileEntry,
  type ListedManifest,
  type VectorFile,
} from "../formats/paimon-writer/manifests.js";
import { mapConcurrently } from "../storage/concurrency.js";
import { deleteQuietly } from "../storage/deleting.js";
import { randomId } from "../storage/random-id.js";
import { childOf } from "../storage/storage.js";
import { factsOf, type NewSegment } from "./new-segment.js";

/** A snapshot names this many commits, its own included. */
export const LINEAGE_LENGTH = 32;
/** With this many manifests, the next commit merges the small ones. */
const MAX_MANIFESTS = 16;
const NO_ROWS: DeletedRows = { bits: new Uint8Array(), count: 0 };

/** Segments go by the names of their files, and must be live in the parent. */
export interface Change {
  readonly kind: "append" | "overwrite" | "delete" | "compact";
  readonly added?: readonly NewSegment[];
  readonly removed?: readonly string[];
  /** A bit for each row, lowest first, to add to those that are deleted. An old segment that has no row left is removed. Those of `added` may have some too. */
  readonly deletedRows?: ReadonlyMap<string, Uint8Array>;
  /** All the rows of a segment that a hybrid table's offline half covers, for other engines to skip. */
  readonly coveredRows?: ReadonlyMap<string, Uint8Array>;
  /** The whole new list of a segment's sidecars. */
  readonly sidecars?: ReadonlyMap<string, readonly string[]>;
  /** JSON values to replace in `TableState.carried`, or with undefined to remove. All others are carried forward. */
  readonly carried?: Readonly<Record<string, unknown>>;
}

const COMMIT_KINDS = { append: "APPEND", overwrite: "OVERWRITE", delete: "OVERWRITE", compact: "COMPACT" };

/** How many of the first manifests stay as they are: each that outweighs all after it. So a large one is seldom rewritten. */
function countUnmerged(manifests: readonly ManifestSummary[]): number {
  if (manifests.length < MAX_MANIFESTS) return manifests.length;
  let later = manifests.reduce((sum, { entryCount }) => sum + entryCount, 0);
  return manifests.findIndex(({ entryCount }, index) => {
    later -= entryCount;
    return entryCount <= later || index >= MAX_MANIFESTS / 2;
  });
}

export class SnapshotDraft {
  readonly #prefix = randomId();
  readonly #reading: ReadContext;
  readonly #files = new Map<string, Uint8Array>();

  constructor(
    private readonly context: TableContext,
    private readonly parent: TableState,
  ) {
    this.#reading = { runtime: context.arena.runtime, signal: context.signal };
  }

  /** Returns the snapshot's text, once all that it names is durable. */
  async write(change: Change, commitId: string): Promise<Uint8Array> {
    const { parent } = this;
    // An append costs the same however many segments there are.
    const isAppend = !(change.removed || change.deletedRows || change.sidecars || change.coveredRows?.size);
    const segments = isAppend ? [] : await parent.segments(this.context);
    const byName = new Map(segments.map((segment) => [segment.name, segment]));
    const addedByName = new Map(change.added?.map((segment) => [segment.name, segment]));
    const live = (name: string): StoredSegment => {
      const segment = byName.get(name);
      if (!segment) throw new VarietalError("INTERNAL", `A change names ${name}, which is not in the table`);
      return segment;
    };
    const removed = new Set(change.removed?.map(live));
    const vectors = new Map<string, DeletedRows>();
    for (const [name, bits] of change.deletedRows ?? []) {
      const added = addedByName.get(name);
      if (added) {
        vectors.set(name, unionOfRows(added.rowCount, bits, undefined));
        continue;
      }
      const segment = live(name);
      const rows = unionOfRows(segment.rowCount, bits, (await segment.deletions?.load(this.#reading))?.bits);
      if (rows.count === segment.rowCount) removed.add(segment);
      else if (!removed.has(segment) && rows.count > (segment.deletions?.cardinality ?? 0)) vectors.set(name, rows);
    }
    for (const [name, covered] of change.coveredRows ?? []) {
      const old = byName.get(name);
      if (old && removed.has(old)) continue;
      const { rowCount } = addedByName.get(name) ?? live(name);
      const deleted = vectors.get(name) ?? (await old?.deletions?.load(this.#reading)) ?? NO_ROWS;
      vectors.set(name, unionOfRows(rowCount, covered, deleted.bits)).set(name + DELETED_ONLY, deleted);
    }
    const relisted = Array.from(change.sidecars ?? [], ([name, extraFiles]) => ({
      old: live(name),
      extraFiles,
    })).filter(({ old, extraFiles }) => !removed.has(old) && `${old.extraFiles}` !== `${extraFiles}`);
    const delta: FileEntry[] = [
      // Deletions come first, or Java's expiry would delete a file that is added again.
      ...[...removed, ...relisted.map(({ old }) => old)].map(({ entry }) => ({ ...entry, isAdded: false })),
      ...relisted.map(({ old, extraFiles }) => ({ ...old.entry, extraFiles })),
    ];
    for (const segment of change.added ?? []) delta.push(await this.#entryOf(segment, change));

    const lists = await Promise.all(
      parent.snapshot?.manifestLists.map((list) => readManifestList(parent.paimon, list, this.#reading)) ?? [],
    );
    // Losing a sidecar may bring back an entry as it once was, and readers expect no entry to be added twice.
    const mayRepeat = relisted.some(({ old, extraFiles }) => old.extraFiles.some((name) => !extraFiles.includes(name)));
    const earlier = lists.flat();
    const keptCount = mayRepeat ? 0 : countUnmerged(earlier);
    const base = this.#list([...earlier.slice(0, keptCount), ...(await this.#merged(earlier.slice(keptCount)))]);
    const latest = this.#list(this.#manifests(delta));
    const indexManifest = await this.#indexManifest(vectors, new Set([...removed].map(({ name }) => name)));
    await this.#store();

    const deltaRecordCount = delta.reduce((sum, { isAdded, rowCount }) => sum + (isAdded ? rowCount : -rowCount), 0);
    const carried = Object.entries(change.carried ?? {}).map(([key, value]) => [
      CARRIED_PREFIX + key,
      JSON.stringify(value),
    ]);
    const snapshot = {
      version: 3,
      id: parent.nextSnapshotId,
      schemaId: parent.schema.id,
      baseManifestList: base.name,
      baseManifestListSize: base.size,
      deltaManifestList: latest.name,
      deltaManifestListSize: latest.size,
      indexManifest,
      commitUser: `varietal-${commitId}`,
      commitIdentifier: parent.nextSnapshotId,
      commitKind: COMMIT_KINDS[change.kind],
      // Time travel searches by it, so it must not go back when clocks differ.
      timeMillis: Math.max(Date.now(), parent.snapshot?.timeMs ?? 0),
      totalRecordCount: (parent.snapshot?.recordCount ?? 0) + deltaRecordCount,
      deltaRecordCount,
      properties: {
        ...parent.snapshot?.properties,
        ...Object.fromEntries(carried),
        [TABLE_ID]: parent.id,
        [LINEAGE]: `${[commitId, ...(parent.snapshot ? lineageOf(parent.snapshot) : [])].slice(0, LINEAGE_LENGTH)}`,
      },
    };
    return new TextEncoder().encode(JSON.stringify(snapshot, undefined, 2));
  }

  discard(): Promise<void> {
    return deleteQuietly(this.parent.table.root, [...this.#files.keys()]);
  }

  async #entryOf(segment: NewSegment, { kind }: Change): Promise<FileEntry> {
    const { name, size, rowCount, schemaId, sidecars = [] } = segment;
    const schema = await this.parent.paimon.schemaById(schemaId, this.context.signal);
    const createdMs = Date.now();
    const notes = factsOf(this.context, this.parent, segment, schema, createdMs);
    const file = { name, size, rowCount, schemaId, extraFiles: sidecars, createdMs, notes };
    return {
      ...file,
      isAdded: true,
      isCompacted: kind === "compact",
      valueStatistics: encodeStatistics(schema.fields, segment.columns),
    };
  }

  /** An entry and its opposite cancel out. */
  async #merged(manifests: readonly ManifestSummary[]): Promise<ListedManifest[]> {
    const entries = new Map<string, FileEntry>();
    const contents = await mapConcurrently(manifests, (each) => readManifest(this.parent.paimon, each, this.#reading));
    for (const entry of contents.flat()) if (!entries.delete(entry.identity)) entries.set(entry.identity, entry);
    return this.#manifests([...entries.values()]);
  }

  #manifests(entries: readonly FileEntry[]): ListedManifest[] {
    if (entries.length === 0) return [];
    const deletedCount = entries.filter(({ isAdded }) => !isAdded).length;
    const file = this.#add("manifest", "manifest", encodeManifest(entries));
    return [{ ...file, entryCount: entries.length, deletedCount, schemaId: this.parent.schema.id }];
  }

  #list(manifests: readonly ListedManifest[]): { name: string; size: number } {
    return this.#add("manifest", "manifest-list", encodeManifestList(manifests));
  }

  /** A vector that is replaced stays in its index file, but is no longer listed. */
  async #indexManifest(vectors: Map<string, DeletedRows>, removed: ReadonlySet<string>): Promise<string | undefined> {
    const { paimon, snapshot } = this.parent;
    const earlier = snapshot ? await readVectorIndexes(paimon, snapshot, this.#reading) : [];
    const isStale = ({ dataFile }: { dataFile: string }): boolean => {
      const segment = segmentOfVector(dataFile);
      return vectors.has(segment) || removed.has(segment);
    };
    if (vectors.size === 0 && !earlier.some((file) => file.vectors.some(isStale))) return snapshot?.indexManifest?.name;
    const files: VectorFile[] = earlier
      .map((file) => ({ ...file, vectors: file.vectors.filter((range) => !isStale(range)) }))
      .filter((file) => file.vectors.length > 0);
    if (vectors.size > 0) {
      const encoded = encodeVectorFile(this.context.arena, vectors);
      files.push({ ...this.#add("index", "index", encoded.bytes), vectors: encoded.vectors });
    }
    return files.length > 0 ? this.#add("manifest", "index-manifest", encodeIndexManifest(files)).name : undefined;
  }

  #add(directory: string, kind: string, bytes: Uint8Array): { name: string; size: number } {
    const name = `${kind}-${this.#prefix}-${this.#files.size}`;
    this.#files.set(`${directory}/${name}`, bytes);
    return { name, size: bytes.length };
  }

  /** Waits for every request even if one fails, so that `discard` leaves nothing. */
  async #store(): Promise<void> {
    const { signal } = this.context;
    const results = await Promise.allSettled(
      Array.from(this.#files, async ([relative, bytes]) => {
        const { storage, path } = childOf(this.parent.table.root, relative);
        return storage.create?.(path, bytes, { signal });
      }),
    );
    for (const result of results) if (result.status === "rejected") throw result.reason;
  }
}
