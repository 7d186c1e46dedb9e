import { invalid, VarietalError } from "../core/errors.js";
import { findFilesAt } from "./find-files.js";
import { isGlob } from "./glob.js";
import { MemoryStorage } from "./memory-storage.js";
import type { StorageHost, StorageOptions } from "./options.js";
import { describeLocation, type Location } from "./storage.js";
import type { StoredFile } from "./stored-file.js";
import { REGISTER_HINT, Stores } from "./stores.js";
import { withoutSecrets } from "./urls.js";

export interface ResolverOptions {
  readonly storage?: StorageOptions;
  /** Whether anything but registered files may be named. True by default. */
  readonly externalAccess?: boolean;
}

/** Turns the paths, globs and URLs that SQL names into files. */
export class FileResolver {
  #registered = new MemoryStorage();
  readonly #stores: Stores | undefined;

  constructor(host: StorageHost = {}, { storage = {}, externalAccess = true }: ResolverOptions = {}) {
    this.#stores = externalAccess ? new Stores(host, storage) : undefined;
  }

  /** One that knows only the registered files. */
  restricted(): FileResolver {
    const resolver = new FileResolver({}, { externalAccess: false });
    resolver.#registered = this.#registered;
    return resolver;
  }

  /** Adds or replaces an in-memory file, which hides any outside file of that name. */
  register(name: string, content: Uint8Array | Blob): void {
    const isBytes = Object.prototype.toString.call(content) === "[object Uint8Array]";
    if (typeof name !== "string" || name === "" || name.endsWith("/") || !(isBytes || content instanceof Blob)) {
      throw invalid(
        "registerFile takes a file name, and a Uint8Array or a Blob",
        "Turn text into bytes with new TextEncoder().encode(text).",
      );
    }
    this.#registered.put(name, content);
  }

  /** At least one file, sorted by name. */
  async findFiles(location: string, signal?: AbortSignal): Promise<StoredFile[]> {
    if (location === "") throw invalid("The path of a file cannot be empty");
    if (!this.#registered.isEmpty) {
      const registered = await findFilesAt({ storage: this.#registered, path: location }, signal);
      if (registered.length > 0) return registered;
    }
    const place = this.resolve(location);
    const files = await findFilesAt(place, signal);
    if (files.length > 0) return files;
    const file = describeLocation(place);
    throw new VarietalError("FILE_NOT_FOUND", "No file matches", { file, hint: hintForNoMatch(place) });
  }

  /** The storage and path of an outside location. It need not exist. */
  resolve(location: string): Location {
    return this.externalStores(withoutSecrets(location)).resolve(location);
  }

  /** The way to everything outside, unless the database may not go there. `subject` names what wants to. */
  externalStores(subject: string): Stores {
    if (this.#stores) return this.#stores;
    throw new VarietalError("ACCESS_DENIED", "With externalAccess: false, SQL cannot reach outside the database", {
      file: subject,
      hint: REGISTER_HINT,
    });
  }
}

function hintForNoMatch({ storage, path }: Location): string {
  if (!storage.list) return "This storage cannot list files, so name one file exactly.";
  const absolute = storage.localPath?.(path);
  const where = absolute === undefined || absolute === path ? "Check the path." : `The full path is ${absolute}.`;
  const rule = isGlob(path) ? "* stays within one directory and ** goes below it; both skip" : "A directory leaves out";
  return `${where} ${rule} names that start with . or _.`;
}
