import type { ByteRange } from "../core/byte-reader.js";

export interface FileStatus {
  readonly size: number;
  /** Opaque, and different whenever the content is. Left out if the store cannot tell. */
  readonly version?: string;
  readonly modifiedMs?: number;
  /** For a `version` made from a coarse clock: until this time, another write could leave it as it is. */
  readonly settlesAtMs?: number;
  /** The whole file, if finding its size took reading it. */
  readonly content?: Uint8Array;
}

export interface DirectoryEntry {
  /** Relative to the directory listed, with no slash at either end. */
  readonly name: string;
  readonly kind: "file" | "directory";
  /** Given by stores whose listings carry it. */
  readonly status?: FileStatus;
}

export interface CallOptions {
  readonly signal?: AbortSignal;
}

export interface ReadOptions extends CallOptions {
  /** The read fails with FILE_CHANGED unless the file has this size, and this version if one is given. */
  readonly expected?: FileStatus;
}

export interface WriteOptions extends CallOptions {
  /** Replaces a file that has the name, in one step. */
  readonly overwrite?: boolean;
}

/** Both hints only save work: a store may ignore them. */
export interface ListOptions extends CallOptions {
  /** Only names that start with this are wanted. */
  readonly prefix?: string;
  /** The whole tree is wanted, so a subdirectory's files (`a/b.json`) may be listed in its place. */
  readonly deep?: boolean;
}

/**
 * A place that holds files. Paths are separated by `/` and are never escaped. Directories need no creating. Reading a
 * file that does not exist fails with FILE_NOT_FOUND.
 */
export interface Storage {
  /** The file's full name, for people: it holds no secret. */
  describe(path: string): string;
  /** Undefined if there is no such file, as for a directory. */
  stat(path: string, options?: CallOptions): Promise<FileStatus | undefined>;
  /** Exactly the bytes asked for, in a buffer that the caller owns. */
  read(path: string, range: ByteRange, options?: ReadOptions): Promise<Uint8Array>;
  /** The whole file, in order. It throws rather than end early. The caller must not change the bytes. */
  stream(path: string, options?: ReadOptions): AsyncIterable<Uint8Array>;
  /** `directory` is empty or ends in `/`. One that does not exist has no entries. The order is free. */
  list?(directory: string, options?: ListOptions): Promise<DirectoryEntry[]>;
  /**
   * Makes a durable file that appears whole or not at all; false if the name is taken. Of racing callers, in any
   * process, one wins. If it throws, the file may or may not have been made.
   */
  create?(path: string, bytes: Uint8Array, options?: CallOptions): Promise<boolean>;
  /** As `create`, for a file that need not fit in memory. It passes on what `pieces` throws, and then makes no file. */
  write?(path: string, pieces: AsyncIterable<Uint8Array>, options?: WriteOptions): Promise<boolean>;
  /** Succeeds if the file is already gone. */
  delete?(path: string, options?: CallOptions): Promise<void>;
  /** For a store whose directories outlast their files. It may fail, and must if the directory is not empty. */
  removeDirectory?(directory: string): Promise<void>;
  /** The absolute path on this machine, for files that worker threads can open themselves. */
  localPath?(path: string): string;
}

/** A file or directory in a storage. */
export interface Location {
  readonly storage: Storage;
  readonly path: string;
}

/** The form of a path that `Storage.list` takes, to which names can be appended. */
export function asDirectory(path: string): string {
  return path === "" || path.endsWith("/") ? path : `${path}/`;
}

export function childOf({ storage, path }: Location, relative: string): Location {
  return { storage, path: asDirectory(path) + relative };
}

export function describeLocation({ storage, path }: Location): string {
  return storage.describe(path);
}
