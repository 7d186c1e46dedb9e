import type { ByteRange } from "../core/byte-reader.js";
import { VarietalError } from "../core/errors.js";
import { checkUnchanged, fileChanged, fileNotFound, throwIfCancelled } from "./failures.js";
import { inChunks } from "./read-ranges.js";
import type { DirectoryEntry, FileStatus, ReadOptions, Storage } from "./storage.js";

/** Shared by all instances, so that two of them never give one name the same version. */
let writeCount = 0;

interface HeldFile {
  readonly content: Uint8Array | Blob;
  readonly status: FileStatus;
}

export class MemoryStorage implements Storage {
  readonly #files = new Map<string, HeldFile>();

  get isEmpty(): boolean {
    return this.#files.size === 0;
  }

  /** Adds or replaces a file. Bytes are copied, so the caller may go on using them. */
  put(path: string, content: Uint8Array | Blob): void {
    this.remove(path);
    this.adopt(path, ArrayBuffer.isView(content) ? new Uint8Array(content) : content);
  }

  /** Keeps `content` itself. False if the name is taken. */
  adopt(path: string, content: Uint8Array | Blob): boolean {
    if (this.#files.has(path)) return false;
    const size = content instanceof Uint8Array ? content.length : content.size;
    this.#files.set(path, { content, status: { size, version: `m${++writeCount}`, modifiedMs: Date.now() } });
    return true;
  }

  /** Returns the bytes that it frees. */
  protected remove(path: string): number {
    const size = this.#files.get(path)?.status.size ?? 0;
    this.#files.delete(path);
    return size;
  }

  protected clear(): void {
    this.#files.clear();
  }

  describe(path: string): string {
    return path;
  }

  async stat(path: string): Promise<FileStatus | undefined> {
    return this.#files.get(path)?.status;
  }

  async read(path: string, range: ByteRange, options: ReadOptions = {}): Promise<Uint8Array> {
    return slice(path, this.#open(path, options), range);
  }

  async *stream(path: string, options: ReadOptions = {}): AsyncIterable<Uint8Array> {
    const file = this.#open(path, options);
    const { content } = file;
    const chunkOf = async ({ offset, length }: ByteRange): Promise<Uint8Array> =>
      content instanceof Uint8Array ? content.subarray(offset, offset + length) : slice(path, file, { offset, length });
    yield* inChunks(file.status.size, chunkOf, options.signal);
  }

  async list(directory: string): Promise<DirectoryEntry[]> {
    const entries = new Map<string, DirectoryEntry>();
    for (const [path, { status }] of this.#files) {
      if (!path.startsWith(directory)) continue;
      const [name, ...deeper] = path.slice(directory.length).split("/");
      if (name === "") continue;
      if (deeper.length > 0) entries.set(`${name}/`, { name, kind: "directory" });
      else entries.set(name, { name, kind: "file", status });
    }
    return [...entries.values()];
  }

  async create(path: string, bytes: Uint8Array): Promise<boolean> {
    return this.adopt(path, new Uint8Array(bytes));
  }

  async delete(path: string): Promise<void> {
    this.remove(path);
  }

  #open(path: string, { signal, expected }: ReadOptions): HeldFile {
    throwIfCancelled(signal);
    const file = this.#files.get(path);
    if (!file) throw fileNotFound(path);
    checkUnchanged(path, expected, file.status);
    return file;
  }
}

async function slice(file: string, { content, status }: HeldFile, { offset, length }: ByteRange): Promise<Uint8Array> {
  if (offset + length > status.size) throw fileChanged(file);
  if (content instanceof Uint8Array) return content.slice(offset, offset + length);
  try {
    return new Uint8Array(await content.slice(offset, offset + length).arrayBuffer());
  } catch (cause) {
    const hint = "If the file behind it has changed, register it again.";
    throw new VarietalError("IO_ERROR", "The Blob can no longer be read", { file, hint, cause });
  }
}
