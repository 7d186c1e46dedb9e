import { VarietalError } from "../core/errors.js";
import { MemoryStorage } from "./memory-storage.js";
import type { FileStatus, Location } from "./storage.js";

/** One version of one file. Reads fail with FILE_CHANGED once the file is no longer that version. */
export interface StoredFile {
  /** Safe to show. */
  readonly name: string;
  readonly size: number;
  /** Equal only for equal content, so it can key a cache. Not for showing. */
  readonly identity: string;
  /** The storage's own mark of this version, if it has one. */
  readonly version?: string;
  /** Set for a file on this machine, which any thread may open itself. */
  readonly localPath?: string;
  /** Exactly `length` bytes, in a buffer that the caller owns. */
  read(offset: number, length: number, signal?: AbortSignal): Promise<Uint8Array>;
  stream(signal?: AbortSignal): AsyncIterable<Uint8Array>;
}

let unversionedCount = 0;

class LocatedFile implements StoredFile {
  readonly size: number;
  // Private, so that printing a file does not print its storage's credentials.
  readonly #location: Location;
  readonly #expected: FileStatus;
  readonly #identity: string;
  #localPath: string | undefined;

  constructor(
    readonly name: string,
    location: Location,
    expected: FileStatus,
    revision: string,
  ) {
    this.size = expected.size;
    this.#location = location;
    this.#expected = expected;
    this.#identity = `${name}\0${this.size}\0${revision}`;
  }

  get identity(): string {
    return this.#identity;
  }

  get version(): string | undefined {
    return this.#expected.version;
  }

  get localPath(): string | undefined {
    this.#localPath ??= this.#location.storage.localPath?.(this.#location.path);
    return this.#localPath;
  }

  async read(offset: number, length: number, signal?: AbortSignal): Promise<Uint8Array> {
    if (!(offset >= 0 && length >= 0 && offset + length <= this.size)) {
      const reason = `Cannot read ${length} bytes at offset ${offset} of a file of ${this.size} bytes`;
      throw new VarietalError("IO_ERROR", reason, { file: this.name, hint: "The file may be damaged or cut short." });
    }
    if (length === 0) return new Uint8Array(0);
    const { storage, path } = this.#location;
    const bytes = await storage.read(path, { offset, length }, { signal, expected: this.#expected });
    this.#checkLength(bytes.length, length);
    return bytes;
  }

  async *stream(signal?: AbortSignal): AsyncIterable<Uint8Array> {
    const { storage, path } = this.#location;
    let total = 0;
    for await (const chunk of storage.stream(path, { signal, expected: this.#expected })) {
      total += chunk.length;
      yield chunk;
    }
    this.#checkLength(total, this.size);
  }

  /** A storage may be the application's own, so its promise of exact reads is checked. */
  #checkLength(actual: number, wanted: number): void {
    if (actual === wanted) return;
    throw new VarietalError("IO_ERROR", `The storage gave ${actual} bytes in place of ${wanted}`, { file: this.name });
  }
}

/** The file as `status` found it. */
export function versionedFile(location: Location, status: FileStatus): StoredFile {
  const name = location.storage.describe(location.path);
  const trusted = status.version !== undefined && (status.settlesAtMs ?? 0) <= Date.now();
  const revision = trusted ? `v${status.version}` : `u${++unversionedCount}`;
  if (!status.content) return new LocatedFile(name, location, status, revision);
  const storage = new MemoryStorage();
  storage.put(name, status.content);
  return new LocatedFile(name, { storage, path: name }, { size: status.size }, revision);
}

/**
 * A file that is written once, and whose size is known without asking the store. `origin` tells it from any other
 * that has had its name.
 */
export function immutableFile(location: Location, size: number, origin: string): StoredFile {
  return new LocatedFile(location.storage.describe(location.path), location, { size }, `i${origin}`);
}

export async function collectBytes(chunks: AsyncIterable<Uint8Array>): Promise<Uint8Array> {
  const parts: Uint8Array[] = [];
  for await (const chunk of chunks) parts.push(chunk);
  return concatenate(parts);
}

export function concatenate(parts: readonly Uint8Array[]): Uint8Array {
  if (parts.length === 1) return parts[0];
  const bytes = new Uint8Array(parts.reduce((total, part) => total + part.length, 0));
  let offset = 0;
  for (const part of parts) {
    bytes.set(part, offset);
    offset += part.length;
  }
  return bytes;
}
