import { hasCode, VarietalError } from "../../core/errors.js";
import { fileNotFound, unlessMissing } from "../../storage/failures.js";
import { exists, lastNumber, readText } from "../../storage/small-files.js";
import { childOf, describeLocation, type Location } from "../../storage/storage.js";
import { versionedFile } from "../../storage/stored-file.js";
import { inFile } from "./failures.js";
import type { MetadataCache } from "./metadata-cache.js";
import { parseExactJson } from "./record.js";

/** Parsed JSON takes about this many times the room of its text. */
const PARSED_EXPANSION = 8;

/**
 * The `schema`, `snapshot` or `tag` directory of a table or branch. Its files never change, but a rollback or a new
 * table reuses their names, so each use asks the store for the file's version before it trusts the cache.
 */
export class MetadataDirectory<T> {
  readonly #directory: Location;

  constructor(
    branch: Location,
    readonly kind: "schema" | "snapshot" | "tag",
    readonly parse: (json: unknown) => T,
    readonly cache: MetadataCache,
  ) {
    this.#directory = childOf(branch, `${kind}/`);
  }

  /** On a local disk, a new file's version changes once more, as its writer removes the temporary name. */
  find(suffix: number | string, signal?: AbortSignal): Promise<T | undefined> {
    return this.#find(suffix, signal).catch((error: unknown) => {
      if (hasCode(error, "FILE_CHANGED")) return this.#find(suffix, signal);
      throw error;
    });
  }

  async #find(suffix: number | string, signal: AbortSignal | undefined): Promise<T | undefined> {
    const location = this.locate(suffix);
    const status = await location.storage.stat(location.path, { signal });
    if (!status) return undefined;
    const file = versionedFile(location, status);
    const key = `${this.kind}\0${file.identity}`;
    const cached = this.cache.get<T>(key);
    if (cached) return cached;
    const bytes = await unlessMissing(file.read(0, file.size, signal));
    if (!bytes) return undefined;
    const value = await inFile(file.name, () => this.parse(parseExactJson(new TextDecoder().decode(bytes))));
    return this.cache.set(key, value, file.size * PARSED_EXPANSION);
  }

  async get(suffix: number | string, signal?: AbortSignal): Promise<T> {
    const found = await this.find(suffix, signal);
    if (!found) throw fileNotFound(describeLocation(this.locate(suffix)));
    return found;
  }

  /** The file with the highest number. While nothing is added, that takes two look-ups side by side. */
  async latest(signal?: AbortSignal): Promise<T | undefined> {
    const key = `latest\0${describeLocation(this.#directory)}`;
    const known = this.cache.get<number>(key);
    const stillLatest = known === undefined ? undefined : await this.#ifLatest(known, signal);
    if (stillLatest) return stillLatest;

    const hint = await this.#hint("LATEST", signal);
    const hinted = hint === undefined ? undefined : await this.#ifLatest(hint, signal);
    const id = hinted ? hint : await this.#search([known, hint], signal);
    if (hint !== undefined && hint > (id ?? -1)) {
      throw new VarietalError("FILE_NOT_FOUND", "The snapshot that the table names as its latest does not exist", {
        file: describeLocation(this.locate(hint)),
        hint: "Restore it, or delete snapshot/LATEST to read the newest snapshot that is left.",
      });
    }
    if (id === undefined) return undefined;
    this.cache.set(key, id);
    return hinted ?? this.get(id, signal);
  }

  /** The numbers of its files, ascending, or undefined if the store cannot list. */
  async ids(signal?: AbortSignal): Promise<number[] | undefined> {
    const prefix = `${this.kind}-`;
    const entries = await this.#directory.storage.list?.(this.#directory.path, { prefix, signal });
    const suffixes = entries
      ?.filter(({ name }) => name.startsWith(prefix))
      .map(({ name }) => name.slice(prefix.length));
    return suffixes
      ?.filter((suffix) => /^\d{1,15}$/.test(suffix))
      .map(Number)
      .sort((a, b) => a - b);
  }

  async #ifLatest(id: number, signal: AbortSignal | undefined): Promise<T | undefined> {
    const [found, hasNext] = await Promise.all([this.find(id, signal), exists(this.locate(id + 1), signal)]);
    return hasNext ? undefined : found;
  }

  async #search(
    guesses: readonly (number | undefined)[],
    signal: AbortSignal | undefined,
  ): Promise<number | undefined> {
    const ids = await this.ids(signal);
    if (ids) return ids.at(-1);
    for (const start of [...guesses, await this.#hint("EARLIEST", signal), this.kind === "schema" ? 0 : 1]) {
      if (start !== undefined && (await exists(this.locate(start), signal)))
        return lastNumber(start, (id) => this.locate(id), signal);
    }
    return undefined;
  }

  /** Hints are overwritten in place, so one may be missing, stale or caught half written. */
  async #hint(name: string, signal: AbortSignal | undefined): Promise<number | undefined> {
    if (this.kind !== "snapshot") return undefined;
    try {
      const text = (await readText(childOf(this.#directory, name), signal)).trim();
      return /^[1-9]\d{0,14}$/.test(text) ? Number(text) : undefined;
    } catch (error) {
      if (hasCode(error, "FILE_NOT_FOUND", "FILE_CHANGED")) return undefined;
      throw error;
    }
  }

  locate(suffix: number | string): Location {
    return childOf(this.#directory, `${this.kind}-${suffix}`);
  }
}
