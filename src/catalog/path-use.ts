// Counts how many queries name each path of a table. The counts only guide shredding, so losing some is harmless.

import { VarietalError } from "../core/errors.js";
import type { Path } from "../core/path.js";
import { deleteQuietly } from "../storage/deleting.js";
import { isMissing } from "../storage/failures.js";
import { readText } from "../storage/small-files.js";
import { childOf, type Location } from "../storage/storage.js";
import type { ColumnPath } from "./table-definition.js";
import type { TableState } from "./table-state.js";

const SAVE_EVERY_MS = 60_000;
const MAX_COUNTED_PATHS = 1024;
const MAX_HOT_PATHS = 64;
const HOT_QUERIES = 3;
const MAX_ATTEMPTS = 3;

/** Part of the stored format. */
interface Tally {
  readonly fieldId: number;
  /** 0 stands for any index. */
  readonly path: Path;
  queries: number;
  /** When it was first saved with enough queries to be shredded. */
  readonly hotSinceMs?: number;
}

export type UsedPath = ColumnPath & Tally;

const keyOf = ({ fieldId, path }: Tally): string => JSON.stringify([fieldId, path]);

export class PathUse {
  #unsaved: { readonly state: TableState; readonly tallies: Map<string, Tally> } | undefined;
  #savedAtMs = Date.now();
  #saving = Promise.resolve();

  /** Notes one query. Unless it `maySave`, in the background, the counts wait for a seal, maintenance or `close`. */
  count(state: TableState, paths: readonly ColumnPath[], maySave: boolean): void {
    const tallies = new Map<string, Tally>();
    for (const used of paths) {
      const fieldId = state.definition.columns.find(({ name }) => name === used.column)?.id;
      if (fieldId === undefined) continue;
      const tally = { fieldId, path: used.path.map((step) => (typeof step === "number" ? 0 : step)), queries: 1 };
      tallies.set(keyOf(tally), tally);
    }
    if (this.#unsaved?.state.id !== state.id) this.#unsaved = { state, tallies: new Map() };
    const unsaved = this.#unsaved.tallies;
    for (const [key, tally] of tallies) {
      const known = unsaved.get(key);
      if (known) known.queries++;
      else if (unsaved.size < MAX_COUNTED_PATHS) unsaved.set(key, tally);
    }
    if (maySave && Date.now() - this.#savedAtMs > SAVE_EVERY_MS) void this.save();
  }

  /** Of all processes, the most queried first. */
  async read(state: TableState, signal?: AbortSignal): Promise<UsedPath[]> {
    await this.#saving;
    const { tallies } = await readStored(directoryOf(state), signal);
    const unsaved = this.#unsaved?.state.id === state.id ? this.#unsaved.tallies.values() : [];
    return added(tallies, unsaved).flatMap((tally) => {
      const column = state.definition.columns.find(({ id }) => id === tally.fieldId)?.name;
      return column === undefined ? [] : { ...tally, column };
    });
  }

  /** Those that new files should shred, however rare they are in the data. */
  async hotPaths(state: TableState, signal?: AbortSignal): Promise<UsedPath[]> {
    return (await this.read(state, signal)).filter(({ queries }) => queries >= HOT_QUERIES).slice(0, MAX_HOT_PATHS);
  }

  /** It never fails: a process that may only read keeps its counts to itself. */
  save(): Promise<void> {
    this.#savedAtMs = Date.now();
    this.#saving = this.#saving.then(() => this.#store()).catch(() => {});
    return this.#saving;
  }

  /** The file with the highest number has all the counts. */
  async #store(): Promise<void> {
    const unsaved = this.#unsaved;
    if (!unsaved?.tallies.size) return;
    const { state, tallies: live } = unsaved;
    state.checkWritable();
    await state.table.successorOf(state);
    const directory = directoryOf(state);
    const taken = structuredClone(live);
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      const { numbers, tallies } = await readStored(directory);
      const paths = added(tallies, taken.values()).map((tally) =>
        tally.queries >= HOT_QUERIES ? { hotSinceMs: Date.now(), ...tally } : tally,
      );
      const { storage, path } = childOf(directory, `${Math.max(0, ...numbers) + 1}.json`);
      if (!(await storage.create?.(path, new TextEncoder().encode(JSON.stringify({ paths }))))) continue;
      for (const [key, { queries }] of taken) {
        const tally = live.get(key) as Tally;
        tally.queries -= queries;
        if (tally.queries === 0) live.delete(key);
      }
      return deleteQuietly(
        directory,
        numbers.map((number) => `${number}.json`),
      );
    }
  }
}

function directoryOf(state: TableState): Location {
  return childOf(state.privateDirectory, "paths/");
}

function added(stored: readonly Tally[], more: Iterable<Tally>): Tally[] {
  const all = new Map(stored.map((tally) => [keyOf(tally), tally]));
  for (const tally of more) {
    const known = all.get(keyOf(tally));
    all.set(keyOf(tally), { ...tally, ...known, queries: tally.queries + (known?.queries ?? 0) });
  }
  return [...all.values()].sort((a, b) => b.queries - a.queries).slice(0, MAX_COUNTED_PATHS);
}

async function readStored(directory: Location, signal?: AbortSignal): Promise<{ numbers: number[]; tallies: Tally[] }> {
  const { storage } = directory;
  for (let attempt = 1; ; attempt++) {
    const entries = (await storage.list?.(directory.path, { signal })) ?? [];
    const numbers = entries.flatMap(({ name }) => (/^\d{1,15}\.json$/.test(name) ? Number.parseInt(name, 10) : []));
    if (numbers.length === 0) return { numbers, tallies: [] };
    const file = childOf(directory, `${Math.max(...numbers)}.json`);
    try {
      const { paths } = JSON.parse(await readText(file, signal));
      return { numbers, tallies: paths.filter(isTally) };
    } catch (error) {
      // Another process has just replaced the file, or it is damaged and counting starts again.
      if (error instanceof VarietalError && !isMissing(error)) throw error;
      if (!isMissing(error) || attempt === MAX_ATTEMPTS) return { numbers, tallies: [] };
    }
  }
}

function isTally({ path, queries }: Tally): boolean {
  return Number.isSafeInteger(queries) && path.every((step) => step === 0 || typeof step === "string");
}
