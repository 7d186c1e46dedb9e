// What a load is given, as files: paths, bytes, and streams that can be read only once.
import { VarietalError } from "../core/errors.js";
import { type ArrowTable, arrowTableStream, isArrowTable } from "../formats/arrow/table-stream.js";
import { mapConcurrently, untilCancelled } from "../storage/concurrency.js";
import type { FileResolver } from "../storage/file-resolver.js";
import { MemoryStorage } from "../storage/memory-storage.js";
import { childOf, type Location } from "../storage/storage.js";
import { collectBytes, concatenate, immutableFile, type StoredFile } from "../storage/stored-file.js";

/** Stands for a source with no name, in errors. */
const UNNAMED = "input";

export type LoadSource =
  | ArrowTable
  | string
  | URL
  | readonly (string | URL)[]
  | Uint8Array
  | ArrayBuffer
  | Blob
  | ReadableStream<Uint8Array | string>
  | AsyncIterable<Uint8Array | string>;

const isPath = (value: unknown): value is string | URL => typeof value === "string" || value instanceof URL;

/** Only bytes in shared memory are copied, since decoders refuse those. */
function bytesOf(value: unknown): Uint8Array | undefined {
  const isBuffer = (each: unknown): each is ArrayBuffer =>
    Object.prototype.toString.call(each) === "[object ArrayBuffer]";
  if (!ArrayBuffer.isView(value)) return isBuffer(value) ? new Uint8Array(value) : undefined;
  const bytes = new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  return isBuffer(value.buffer) ? bytes : bytes.slice();
}

function badSource(reason: string): VarietalError {
  const hint =
    "Give a path, glob or URL, a list of them, bytes, a Blob, a stream or an Arrow table. For objects, use insert.";
  return new VarietalError("INVALID_ARGUMENT", reason, { hint });
}

/** At least one. A file that a list names twice is read once. */
export async function filesOf(resolver: FileResolver, source: LoadSource, signal?: AbortSignal): Promise<StoredFile[]> {
  const paths: unknown = isPath(source) ? [source] : source;
  if (Array.isArray(paths) && paths.length > 0 && paths.every(isPath)) {
    const found = await mapConcurrently(paths, (path) => resolver.findFiles(`${path}`, signal));
    const nameIn = (list: number, { name, localPath }: StoredFile) =>
      localPath ?? `${name} ${found[list].length > 1 || paths[list]}`;
    return [...new Map(found.flatMap((files, list) => files.map((file) => [nameIn(list, file), file]))).values()];
  }
  if (isArrowTable(source)) return [new OneShotFile(UNNAMED, arrowTableStream(source)[Symbol.asyncIterator]())];
  const content = source instanceof Blob ? source : bytesOf(source);
  if (content) {
    const storage = new MemoryStorage();
    const path = (source as Partial<File>).name || UNNAMED;
    storage.adopt(path, content);
    return [immutableFile({ storage, path }, content instanceof Blob ? content.size : content.length, "")];
  }
  if (typeof source === "object" && source !== null) {
    // Node's file streams have a path, whose extension may tell the format.
    const { path } = source as { path?: unknown };
    const name = typeof path === "string" && "bytesRead" in source ? path : UNNAMED;
    if ("getReader" in source) return [new OneShotFile(name, iteratorOf(source.getReader()))];
    if (Symbol.asyncIterator in source) return [new OneShotFile(name, source[Symbol.asyncIterator]())];
  }
  throw badSource("This is not something that can be loaded");
}

/** Safari's streams cannot be iterated. */
function iteratorOf(reader: ReadableStreamDefaultReader<unknown>): AsyncIterator<unknown> {
  return {
    next: () => reader.read() as Promise<IteratorResult<unknown>>,
    return: async () => ({ done: true, value: await reader.cancel() }),
  };
}

/** A stream. Until `commit` it keeps what has been read, so that its start can be looked at. Then it serves one pass. */
export class OneShotFile implements StoredFile {
  readonly size = Number.MAX_SAFE_INTEGER;
  readonly identity = "";
  #held: Promise<Uint8Array | undefined>[] | undefined = [];
  #isCommitted = false;
  /** Half of a surrogate pair that ended a chunk of text. */
  #surrogate = "";
  #removeCopy: (() => Promise<void> | undefined) | undefined;

  constructor(
    readonly name: string,
    private readonly chunks: AsyncIterator<unknown>,
  ) {}

  commit(): void {
    this.#isCommitted = true;
  }

  /** Only from the start, and it gives fewer bytes if the stream ends. */
  async read(_offset: number, length: number, signal?: AbortSignal): Promise<Uint8Array> {
    const parts: Uint8Array[] = [];
    let total = 0;
    for await (const part of this.stream(signal)) {
      parts.push(part.subarray(0, length - total));
      total += part.length;
      if (total >= length) break;
    }
    return concatenate(parts);
  }

  async *stream(signal?: AbortSignal): AsyncIterable<Uint8Array> {
    const [held, isLastPass] = [this.#held, this.#isCommitted];
    if (!held) throw new VarietalError("INVALID_ARGUMENT", "A stream can be read only once");
    if (isLastPass) this.#held = undefined;
    // A look at the start may still be reading ahead after the commit, and must then stop.
    for (let index = 0; isLastPass || !this.#isCommitted; index++) {
      if (!isLastPass) held[index] ??= this.#next();
      const bytes = await untilCancelled(isLastPass ? (held.shift() ?? this.#next()) : held[index], signal);
      if (!bytes) return;
      yield bytes;
    }
  }

  /** A copy that can be read in any order, in the directory `spool` or else in memory. It lasts until `close`. */
  async spooled(
    spool: Location = { storage: new MemoryStorage(), path: "" },
    signal?: AbortSignal,
  ): Promise<StoredFile> {
    const { storage, path } = childOf(spool, `spool-${crypto.getRandomValues(new Uint32Array(3)).join("-")}`);
    this.commit();
    this.#removeCopy = () => storage.delete?.(path);
    if (storage.write) await storage.write(path, this.stream(signal), { signal });
    else await storage.create?.(path, await collectBytes(this.stream(signal)), { signal });
    const copy = immutableFile({ storage, path }, (await storage.stat(path, { signal }))?.size ?? 0, "");
    const { size, identity } = copy;
    return { name: this.name, size, identity, read: copy.read.bind(copy), stream: copy.stream.bind(copy) };
  }

  async close(): Promise<void> {
    // A stream that is stalled would keep this waiting.
    this.chunks.return?.()?.catch(() => {});
    await this.#removeCopy?.();
  }

  async #next(): Promise<Uint8Array | undefined> {
    const { done, value } = await this.chunks.next().catch((cause: unknown) => {
      throw new VarietalError("IO_ERROR", `The stream failed: ${cause}`, { file: this.name, cause });
    });
    if (done) return undefined;
    if (typeof value === "string") {
      const text = this.#surrogate + value;
      this.#surrogate = /[\ud800-\udbff]/.test(text.slice(-1)) ? text.slice(-1) : "";
      return new TextEncoder().encode(text.slice(0, text.length - this.#surrogate.length));
    }
    // Its producer may fill the same buffer again.
    const bytes = bytesOf(value)?.slice();
    if (!bytes) throw badSource("A stream to load must give bytes or text");
    return bytes;
  }
}
