// The sidecars of one data file. They are optional: one that cannot be read counts as not there.

import { VarietalError } from "../../core/errors.js";
import { RecentMap } from "../../core/recent-map.js";
import { isMissing } from "../../storage/failures.js";
import { randomId } from "../../storage/random-id.js";
import { childOf, type Location } from "../../storage/storage.js";
import { immutableFile, type StoredFile } from "../../storage/stored-file.js";
import type { CacheIds } from "../cache-ids.js";
import type { ReadingContext } from "../segment.js";
import { DamagedSidecar, insist, Sidecar } from "./sidecar.js";

export const SIDECAR_ENDING = ".sidx";

/** Open sidecars are weighed by their blocks, since each has an entry in the footer. */
const MAX_OPEN_BLOCKS = 200_000;
const DAMAGED = "damaged";

/** For each engine, by name. No name is used for a second file. */
const opened = new WeakMap<CacheIds, RecentMap<string, Sidecar | typeof DAMAGED>>();
/** The storage's version of the file when all of it was found sound. */
const verified = new WeakMap<Sidecar, string>();
const prefixes = new RecentMap<string, string>(1000);

/** For an engine that another database will use, which must look at the files afresh. */
export function forgetSidecars(ids: CacheIds): void {
  opened.delete(ids);
}

/** FNV-1a. The footer has the whole key. */
function shortHash(key: string): string {
  let hash = 0xcbf29ce484222325n;
  for (const byte of new TextEncoder().encode(key)) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return hash.toString(16);
}

export class Sidecars {
  readonly #namesByKey = new Map<string, string>();
  readonly #files = new Map<string, StoredFile>();

  constructor(
    readonly directory: Location,
    readonly dataName: string,
    readonly rowCount: number,
    /** All the data file's extra files. */
    readonly names: readonly string[],
    /** Told of each that is found missing or damaged. */
    private readonly onDamage: (name: string) => void,
  ) {}

  identityOf(key: string): string {
    return `${this.dataName} ${this.rowCount} ${key}`;
  }

  newName(key: string): string {
    return `${this.#prefixOf(key)}${randomId(4)}${SIDECAR_ENDING}`;
  }

  nameOf(key: string): string | undefined {
    if (this.#namesByKey.has(key)) return this.#namesByKey.get(key);
    const prefix = this.#prefixOf(key);
    const found = this.names.find((name) => name.startsWith(prefix) && /^\w+\.sidx$/.test(name.slice(prefix.length)));
    if (found) this.#namesByKey.set(key, found);
    return found;
  }

  /** What `work` makes of a sidecar; or undefined if it is not built, is damaged, or cannot be read just now. */
  async use<T>(
    context: ReadingContext,
    key: string,
    work: (sidecar: Sidecar) => Promise<T> | T,
  ): Promise<T | undefined> {
    const name = this.nameOf(key);
    const known = this.#known(context);
    let sidecar = name === undefined ? DAMAGED : known.get(name);
    if (name === undefined || sidecar === DAMAGED) return undefined;
    const noteDamage = (): void => {
      known.set(name, DAMAGED);
      this.onDamage(name);
    };
    try {
      if (sidecar) sidecar.file = this.#fileOf(name, sidecar.file.size);
      else {
        const location = childOf(this.directory, name);
        const status = await location.storage.stat(location.path, { signal: context.signal });
        insist(status);
        sidecar = await Sidecar.open(context, this.#fileOf(name, status.size), this.identityOf(key));
        known.set(name, sidecar, sidecar.lengths.length + 1);
      }
      sidecar.onDamage = noteDamage;
      return await work(sidecar);
    } catch (error) {
      // A footer of the wrong shape makes one of the last three.
      const isDamage = [DamagedSidecar, SyntaxError, TypeError, RangeError].some((kind) => error instanceof kind);
      const isFailure = error instanceof VarietalError && error.code !== "CANCELLED";
      if (context.signal?.aborted || !(isDamage || isFailure)) throw error;
      if (isDamage || isMissing(error) || (error as VarietalError).code === "FILE_CHANGED") noteDamage();
      return undefined;
    }
  }

  /** Whether it is not built or is damaged. Each version of a file is read through once. */
  async needsBuilding(context: ReadingContext, key: string): Promise<boolean> {
    const name = this.nameOf(key);
    if (name === undefined) return true;
    await this.use(context, key, async (sidecar) => {
      const { storage, path } = childOf(this.directory, name);
      const status = await storage.stat(path, { signal: context.signal });
      insist(status?.size === sidecar.file.size);
      const isSettled = (status.settlesAtMs ?? 0) <= Date.now();
      if (verified.get(sidecar) === (status.version ?? "")) return;
      await (await Sidecar.open(context, sidecar.file, this.identityOf(key))).verify(context);
      if (isSettled) verified.set(sidecar, status.version ?? "");
    });
    return this.#known(context).get(name) === DAMAGED;
  }

  #fileOf(name: string, size: number): StoredFile {
    const known = this.#files.get(name);
    if (known?.size === size) return known;
    const file = immutableFile(childOf(this.directory, name), size, name);
    this.#files.set(name, file);
    return file;
  }

  #prefixOf(key: string): string {
    return `${this.dataName}.${prefixes.get(key) ?? prefixes.set(key, shortHash(key))}.`;
  }

  #known({ ids }: ReadingContext): RecentMap<string, Sidecar | typeof DAMAGED> {
    const known = opened.get(ids) ?? new RecentMap(MAX_OPEN_BLOCKS);
    opened.set(ids, known);
    return known;
  }
}
