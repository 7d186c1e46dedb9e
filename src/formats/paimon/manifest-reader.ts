import type { Runtime } from "../../core/runtime.js";
import { mapConcurrently } from "../../storage/concurrency.js";
import { throwIfCancelled } from "../../storage/failures.js";
import { readWhole } from "../../storage/small-files.js";
import { childOf, describeLocation } from "../../storage/storage.js";
import { immutableFile } from "../../storage/stored-file.js";
import { readContainer } from "../avro/container.js";
import { badTable, inFile, unsupported } from "./failures.js";
import {
  type IndexEntry,
  type ManifestEntry,
  type ManifestSummary,
  NOTES_KEY,
  parseIndexEntry,
  parseManifestEntry,
  parseManifestSummary,
} from "./manifest.js";
import { parseExactJson } from "./record.js";
import type { ManifestReference, Snapshot } from "./snapshot.js";
import type { PaimonTable } from "./table.js";

/** What a decoded entry takes on the heap, beyond the block that its rows are views of. */
const ENTRY_BYTES = 1700;

/** The thread's runtime lends its codecs and checksum, and gives the time zone. Nothing is left in its memory. */
export interface ReadContext {
  readonly runtime: Runtime;
  readonly signal?: AbortSignal;
}

/** The data files of a snapshot, less those of manifests that `isWanted` rules out by their partitions. */
export async function readLiveEntries(
  table: PaimonTable,
  snapshot: Snapshot,
  isWanted: (manifest: ManifestSummary) => boolean,
  context: ReadContext,
): Promise<Iterable<ManifestEntry>> {
  const lists = await mapConcurrently(snapshot.manifestLists, (list) => readManifestList(table, list, context));
  const manifests = await mapConcurrently(lists.flat().filter(isWanted), (each) => readManifest(table, each, context));
  const live = new Map<string, ManifestEntry>();
  for (const entries of manifests) {
    for (const entry of entries) {
      if (entry.isAdded) live.set(entry.identity, entry);
      else live.delete(entry.identity);
    }
  }
  return live.values();
}

export function readManifestList(
  table: PaimonTable,
  list: ManifestReference,
  context: ReadContext,
): Promise<readonly ManifestSummary[]> {
  return readRecords(table, list, "list", parseManifestSummary, context);
}

export async function readManifest(
  table: PaimonTable,
  manifest: ManifestSummary,
  context: ReadContext,
): Promise<readonly ManifestEntry[]> {
  const entries = await readRecords(table, manifest, "manifest", parseManifestEntry, context);
  if (entries.length === manifest.entryCount) return entries;
  const problem = `a manifest has ${entries.length} entries in place of ${manifest.entryCount}`;
  throw badTable(problem, describeLocation(childOf(table.root, `manifest/${manifest.name}`)));
}

export async function readVectorIndexes(
  table: PaimonTable,
  { indexManifest }: Snapshot,
  context: ReadContext,
): Promise<IndexEntry[]> {
  const entries = indexManifest ? await readRecords(table, indexManifest, "index", parseIndexEntry, context) : [];
  return entries.filter((entry) => entry !== undefined);
}

/** The names of these files hold a UUID, so the cache can answer for them without asking the store. */
async function readRecords<T>(
  table: PaimonTable,
  { name, size }: ManifestReference,
  kind: string,
  parse: (value: unknown) => T,
  { runtime, signal }: ReadContext,
): Promise<readonly T[]> {
  throwIfCancelled(signal);
  const location = childOf(table.root, `manifest/${name}`);
  const file = describeLocation(location);
  const key = `${kind}\0${file}\0${size}`;
  const cached = table.cache.get<T[]>(key);
  if (cached) return cached;

  const bytes = await (size === undefined
    ? readWhole(location, signal)
    : immutableFile(location, size, "").read(0, size, signal));
  const format = /^(ORC|PAR1)/.exec(String.fromCharCode(...bytes.subarray(0, 4)))?.[1].replace("PAR1", "Parquet");
  if (format)
    throw unsupported(`A Paimon manifest in ${format} format`, file, "Only manifest.format=avro can be read.");
  const { values, expandedBytes, metadata } = await inFile(file, () => readContainer(bytes, runtime, parse));
  if (metadata.has(NOTES_KEY)) {
    const notes = await inFile(file, () => parseExactJson(new TextDecoder().decode(metadata.get(NOTES_KEY))));
    for (const [index, value] of values.entries()) Object.assign(value as object, { notes: Object(notes)[index] });
  }
  return table.cache.set(key, values, expandedBytes + values.length * ENTRY_BYTES);
}
