// A browser's origin private file system, which all the tabs and workers of an origin share.

import type { ByteRange } from "../core/byte-reader.js";
import { VarietalError } from "../core/errors.js";
import { RecentMap } from "../core/recent-map.js";
import { checkUnchanged, fileChanged, fileNotFound, throwIfCancelled, unlessMissing } from "./failures.js";
import { randomId } from "./random-id.js";
import { inChunks } from "./read-ranges.js";
import type { CallOptions, DirectoryEntry, FileStatus, ReadOptions, Storage, WriteOptions } from "./storage.js";

const REMEMBERED_DIRECTORIES = 256;
/** File times come from the kernel's tick, and a browser may round them further. */
const CLOCK_TICK_MS = 100;
/** A TypeError is for a name that no file can have. */
const MISSING = ["NotFoundError", "TypeMismatchError", "TypeError"];

interface MovableFile extends FileSystemFileHandle {
  /** Replaces any file that has the name. */
  move(directory: FileSystemDirectoryHandle, name: string): Promise<void>;
}

export class OpfsStorage implements Storage {
  /** A handle names a path, so it stays good if its directory is removed and made again. */
  readonly #directories = new RecentMap<string, FileSystemDirectoryHandle>(REMEMBERED_DIRECTORIES);

  constructor(private readonly root: string) {
    if (globalThis.navigator?.storage && navigator.locks) return;
    throw new VarietalError("UNSUPPORTED", "opfs:// needs a browser, and a page from https or localhost");
  }

  describe(path: string): string {
    return `opfs://${this.root}/${path}`;
  }

  async stat(path: string): Promise<FileStatus | undefined> {
    const file = await unlessMissing(this.#open(path, {}));
    return file && statusOf(file);
  }

  async read(path: string, range: ByteRange, options: ReadOptions = {}): Promise<Uint8Array> {
    return this.#slice(path, await this.#open(path, options), range);
  }

  async *stream(path: string, options: ReadOptions = {}): AsyncIterable<Uint8Array> {
    const file = await this.#open(path, options);
    yield* inChunks(file.size, (range) => this.#slice(path, file, range), options.signal);
  }

  async list(directory: string): Promise<DirectoryEntry[]> {
    const listing = this.#attempt("read", directory, async () => {
      const entries: DirectoryEntry[] = [];
      for await (const { name, kind } of (await this.#directory(this.#names(directory))).values())
        entries.push({ name, kind });
      return entries;
    });
    return (await unlessMissing(listing)) ?? [];
  }

  create(path: string, bytes: Uint8Array, { signal }: CallOptions = {}): Promise<boolean> {
    return this.write(path, [bytes], { signal });
  }

  /**
   * A finished temporary file is moved to the name, since a file that is created shows at once, empty. The browser has no
   * exclusive create, so the look and the move hold a Web Lock, which goes with its tab.
   */
  write(
    path: string,
    pieces: AsyncIterable<Uint8Array> | Uint8Array[],
    { signal, overwrite }: WriteOptions = {},
  ): Promise<boolean> {
    return this.#attempt("write", path, async () => {
      throwIfCancelled(signal);
      const temporaryName = `.${randomId()}.tmp`;
      const start = async (makesDirectories: boolean) => {
        const [directory, name] = await this.#place(path, makesDirectories);
        const temporary = (await directory.getFileHandle(temporaryName, { create: true })) as MovableFile;
        return { directory, name, temporary };
      };
      // Each directory on the way costs a trip to the browser's process, and they are nearly always there.
      const { directory, name, temporary } = await start(false).catch(() => start(true));
      let isMoved = false;
      try {
        await fill(temporary, pieces);
        await navigator.locks.request(this.#lockName(path), async () => {
          if (!overwrite && (await this.stat(path))) return;
          throwIfCancelled(signal);
          await temporary.move(directory, name);
          isMoved = true;
        });
      } finally {
        if (!isMoved) await directory.removeEntry(temporaryName).catch(() => {});
      }
      return isMoved;
    });
  }

  async delete(path: string): Promise<void> {
    const removal = this.#attempt("delete", path, async () => {
      const [directory, name] = await this.#place(path);
      await navigator.locks.request(this.#lockName(path), () => directory.removeEntry(name));
    });
    await unlessMissing(removal);
  }

  removeDirectory(directory: string): Promise<void> {
    return this.delete(directory);
  }

  #names(path: string): string[] {
    return `${this.root}/${path}`.split("/").filter(Boolean);
  }

  #lockName(path: string): string {
    return `varietal:${this.#names(path).join("/")}`;
  }

  async #directory(names: string[], create = false): Promise<FileSystemDirectoryHandle> {
    const key = names.join("/");
    const known = !create && this.#directories.get(key);
    if (known) return known;
    const handle = await (key
      ? (await this.#directory(names.slice(0, -1), create)).getDirectoryHandle(names.at(-1) as string, { create })
      : navigator.storage.getDirectory());
    this.#directories.set(key, handle);
    return handle;
  }

  async #place(path: string, create = false): Promise<[directory: FileSystemDirectoryHandle, name: string]> {
    const names = this.#names(path);
    const name = names.pop() ?? "";
    return [await this.#directory(names, create), name];
  }

  #open(path: string, { signal, expected }: ReadOptions): Promise<File> {
    return this.#attempt("read", path, async () => {
      throwIfCancelled(signal);
      const [directory, name] = await this.#place(path);
      const file = await (await directory.getFileHandle(name)).getFile();
      checkUnchanged(this.describe(path), expected, statusOf(file));
      return file;
    });
  }

  /** A File is a snapshot, which the browser refuses to read once the file has changed. */
  #slice(path: string, file: File, { offset, length }: ByteRange): Promise<Uint8Array> {
    return this.#attempt("read", path, async () => {
      if (offset + length > file.size) throw fileChanged(this.describe(path));
      return new Uint8Array(await file.slice(offset, offset + length).arrayBuffer());
    });
  }

  async #attempt<T>(action: "read" | "write" | "delete", path: string, work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (cause) {
      // Any other is a failure of the bytes' source, or has been translated.
      if (!(cause instanceof DOMException || cause instanceof TypeError)) throw cause;
      const file = this.describe(path);
      if (action !== "write" && MISSING.includes(cause.name)) throw fileNotFound(file);
      if (cause.name === "NotReadableError") throw fileChanged(file);
      const hint =
        cause.name === "QuotaExceededError" ? "The site's storage is full. Delete rows or tables." : undefined;
      throw new VarietalError("IO_ERROR", `Cannot ${action} the file: ${cause.message}`, { file, hint, cause });
    }
  }
}

function statusOf({ size, lastModified }: File): FileStatus {
  return { size, version: `${lastModified}`, modifiedMs: lastModified, settlesAtMs: lastModified + CLOCK_TICK_MS };
}

async function fill(file: FileSystemFileHandle, pieces: AsyncIterable<Uint8Array> | Uint8Array[]): Promise<void> {
  const writable = await file.createWritable();
  try {
    for await (const piece of pieces) await writable.write(piece as Uint8Array<ArrayBuffer>);
  } catch (error) {
    await writable.abort().catch(() => {});
    throw error;
  }
  await writable.close();
}
