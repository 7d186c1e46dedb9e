import * as fs from "node:fs";
import { open, rm, rmdir } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import type { ByteRange } from "../core/byte-reader.js";
import { VarietalError } from "../core/errors.js";
import { checkUnchanged, fileChanged, fileNotFound, throwIfCancelled } from "../storage/failures.js";
import type {
  CallOptions,
  DirectoryEntry,
  FileStatus,
  ReadOptions,
  Storage,
  WriteOptions,
} from "../storage/storage.js";

const CHUNK_BYTES = 1 << 20;
const FLUSH_BYTES = 4 << 20;
const MAX_CALL_BYTES = 1 << 30;
/** File times come from the kernel's tick, of at most 10 ms on Linux and 16 on Windows. */
const CLOCK_TICK_MS = 16;
/** Some file systems keep only whole seconds, and FAT only even ones. */
const COARSE_CLOCK_TICK_MS = 2000;
const MISSING_CODES = new Set(["ENOENT", "ENOTDIR", "ENAMETOOLONG", "EISDIR", "ERR_INVALID_ARG_VALUE"]);

const fsync = promisify(fs.fsync);
const write = promisify(fs.write);

/**
 * The machine's files; relative paths start at the working directory. Looking files up and reading ranges are
 * synchronous inside, since a trip through libuv's thread pool would cost more than all the rest of a warm query.
 */
export class FileStorage implements Storage {
  describe(path: string): string {
    return path;
  }

  localPath(path: string): string {
    return resolve(path);
  }

  async stat(path: string): Promise<FileStatus | undefined> {
    const stats = statIfPresent(path);
    if (!stats || stats.isDirectory()) return undefined;
    if (stats.isFile()) return statusOf(stats);
    throw new VarietalError("UNSUPPORTED", "Pipes and devices cannot be read as files", {
      file: path,
      hint: "Save the data to a file first.",
    });
  }

  async read(path: string, { offset, length }: ByteRange, options: ReadOptions = {}): Promise<Uint8Array> {
    throwIfCancelled(options.signal);
    let descriptor: number | undefined;
    try {
      descriptor = fs.openSync(path, "r");
      const bytes = new Uint8Array(length);
      let done = 0;
      for (let count = -1; done < length && count !== 0; done += count) {
        count = fs.readSync(descriptor, bytes, done, Math.min(length - done, MAX_CALL_BYTES), offset + done);
      }
      checkDescriptor(path, descriptor, options.expected);
      if (done < length) throw fileChanged(path);
      return bytes;
    } catch (error) {
      throw translate(error, path);
    } finally {
      if (descriptor !== undefined) fs.closeSync(descriptor);
    }
  }

  async *stream(path: string, { signal, expected }: ReadOptions = {}): AsyncIterable<Uint8Array> {
    let handle: fs.promises.FileHandle | undefined;
    try {
      handle = await open(path, "r");
      const status = checkDescriptor(path, handle.fd, expected);
      for (let offset = 0; offset < status.size; ) {
        throwIfCancelled(signal);
        const chunk = new Uint8Array(Math.min(CHUNK_BYTES, status.size - offset));
        const { bytesRead } = await handle.read(chunk, 0, chunk.length, offset);
        checkDescriptor(path, handle.fd, expected ?? { size: status.size });
        if (bytesRead === 0) throw fileChanged(path);
        offset += bytesRead;
        yield chunk.subarray(0, bytesRead);
      }
    } catch (error) {
      throw translate(error, path);
    } finally {
      await handle?.close();
    }
  }

  async list(directory: string): Promise<DirectoryEntry[]> {
    const path = directory || ".";
    if (!statIfPresent(path)?.isDirectory()) return [];
    const entries: DirectoryEntry[] = [];
    try {
      for (const entry of fs.readdirSync(path, { withFileTypes: true })) {
        const { name } = entry;
        const target = entry.isSymbolicLink() ? followLink(join(path, name)) : entry;
        if (target?.isFile()) entries.push({ name, kind: "file" });
        else if (target?.isDirectory()) entries.push({ name, kind: "directory" });
      }
    } catch (error) {
      throw translate(error, path);
    }
    return entries;
  }

  create(path: string, bytes: Uint8Array, { signal }: CallOptions = {}): Promise<boolean> {
    return this.write(path, bytes, { signal });
  }

  /** A hard link from a finished temporary file, because a rename would replace a file that is there. */
  async write(
    path: string,
    bytes: Uint8Array | AsyncIterable<Uint8Array>,
    options: WriteOptions = {},
  ): Promise<boolean> {
    const { signal, overwrite } = options;
    throwIfCancelled(signal);
    const directory = dirname(resolve(path));
    const temporary = join(directory, `.${basename(path).slice(0, 64)}.${crypto.randomUUID()}.tmp`);
    try {
      const firstMade = fs.mkdirSync(directory, { recursive: true });
      await writeDurably(temporary, bytes);
      throwIfCancelled(signal);
      (overwrite ? fs.renameSync : fs.linkSync)(temporary, path);
      if (!overwrite) unlinkIfPresent(temporary);
      await flushDirectories(directory, firstMade === undefined ? directory : dirname(firstMade));
      return true;
    } catch (error) {
      const { code, syscall } = error as NodeJS.ErrnoException;
      await rm(temporary, { force: true }).catch(() => {});
      if (code === "EEXIST" && syscall === "link") return false;
      // What has no code is a failure of the bytes' source.
      throw code === undefined ? error : translate(error, path, "write");
    }
  }

  async delete(path: string): Promise<void> {
    await rm(path, { force: true }).catch((error) => Promise.reject(translate(error, path, "delete")));
  }

  removeDirectory(directory: string): Promise<void> {
    return rmdir(directory);
  }
}

function statIfPresent(path: string): fs.BigIntStats | undefined {
  try {
    return fs.statSync(path, { bigint: true, throwIfNoEntry: false });
  } catch (error) {
    const failure = translate(error, path);
    if (failure.code === "FILE_NOT_FOUND") return undefined;
    throw failure;
  }
}

function statusOf({ size, dev, ino, mtimeNs, ctimeNs, mtimeMs, ctimeMs }: fs.BigIntStats): FileStatus {
  const tickMs = ctimeNs % 1_000_000_000n === 0n ? COARSE_CLOCK_TICK_MS : CLOCK_TICK_MS;
  return {
    size: Number(size),
    version: `${dev}:${ino}:${mtimeNs}:${ctimeNs}`,
    modifiedMs: Number(mtimeMs),
    settlesAtMs: Number(ctimeMs) + tickMs,
  };
}

/** Called after a read, it shows that the bytes were those of the expected version. */
export function checkDescriptor(path: string, descriptor: number, expected: FileStatus | undefined): FileStatus {
  const stats = fs.fstatSync(descriptor, { bigint: true });
  if (stats.isDirectory()) throw fileNotFound(path);
  const status = statusOf(stats);
  checkUnchanged(path, expected, status);
  return status;
}

/** What a link leads to, unless that is nothing, or a directory on the way to the link, which would list for ever. */
function followLink(path: string): fs.BigIntStats | undefined {
  const target = statIfPresent(path);
  if (!target?.isDirectory()) return target;
  for (let child = resolve(path); dirname(child) !== child; child = dirname(child)) {
    const ancestor = statIfPresent(dirname(child));
    if (ancestor?.ino === target.ino && ancestor.dev === target.dev) return undefined;
  }
  return target;
}

/**
 * Only what waits for the disk is asynchronous. Each trip through libuv's pool waits for a turn of the event loop, which
 * a busy database gives every few milliseconds.
 */
async function writeDurably(path: string, bytes: Uint8Array | AsyncIterable<Uint8Array>): Promise<void> {
  const descriptor = fs.openSync(path, "wx");
  try {
    if (!ArrayBuffer.isView(bytes)) await writePieces(descriptor, bytes);
    else if (bytes.length > CHUNK_BYTES) await writePieces(descriptor, [bytes]);
    else fs.writeFileSync(descriptor, bytes);
  } finally {
    await flushAndClose(descriptor);
  }
}

/** A piece takes one trip, and the disk works on it while later ones are computed. */
async function writePieces(descriptor: number, pieces: AsyncIterable<Uint8Array> | Uint8Array[]): Promise<void> {
  let flushing: Promise<void> | undefined;
  let unflushedBytes = 0;
  try {
    for await (const piece of pieces) {
      for (let at = 0; at < piece.length; ) {
        at += (await write(descriptor, piece, at, Math.min(piece.length - at, MAX_CALL_BYTES))).bytesWritten;
      }
      unflushedBytes += piece.length;
      if (flushing || unflushedBytes < FLUSH_BYTES) continue;
      unflushedBytes = 0;
      // One that fails stays, since the system reports a failure only once.
      flushing = fsync(descriptor).then(() => {
        flushing = undefined;
      });
      flushing.catch(() => {});
    }
  } finally {
    await flushing;
  }
}

function flushAndClose(descriptor: number): Promise<void> {
  return fsync(descriptor).finally(() => fs.closeSync(descriptor));
}

/** Another process's DROP may have cleared the directory. */
function unlinkIfPresent(path: string): void {
  try {
    fs.unlinkSync(path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
  }
}

/** Makes new names durable, in `directory` and its ancestors up to `top`. Windows has no such call. */
async function flushDirectories(directory: string, top: string): Promise<void> {
  if (process.platform === "win32") return;
  await flushAndClose(fs.openSync(directory, "r"));
  if (directory !== top) await flushDirectories(dirname(directory), top);
}

export function translate(cause: unknown, file: string, action = "read"): VarietalError {
  if (cause instanceof VarietalError) return cause;
  const { code = "", message } = cause as NodeJS.ErrnoException;
  if (action === "read" && MISSING_CODES.has(code)) return fileNotFound(file);
  if (code === "EACCES" || code === "EPERM") {
    const hint = "Check the permissions of the file and its directories.";
    return new VarietalError("ACCESS_DENIED", `No permission to ${action} the file`, { file, hint, cause });
  }
  return new VarietalError("IO_ERROR", `Cannot ${action} the file: ${message}`, { file, cause });
}
