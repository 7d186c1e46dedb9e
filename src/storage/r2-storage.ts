// Cloudflare R2, through a Worker's binding.
import { invalid } from "../core/errors.js";
import { checkUnchanged, fileChanged, fileNotFound, throwIfCancelled } from "./failures.js";
import { asDirectory, type DirectoryEntry, type FileStatus, type ReadOptions, type Storage } from "./storage.js";

interface R2Object {
  readonly key: string;
  readonly size: number;
  readonly etag: string;
  readonly uploaded: Date;
}

interface R2Body extends R2Object {
  readonly body: { cancel(): Promise<void> };
  arrayBuffer(): Promise<ArrayBuffer>;
}

/** The part of Cloudflare's `R2Bucket` that is used. */
export interface R2Binding {
  head(key: string): Promise<R2Object | null>;
  get(key: string, options?: { range?: { offset: number; length: number } }): Promise<R2Body | null>;
  put(key: string, value: Uint8Array, options: { onlyIf: Headers }): Promise<R2Object | null>;
  delete(key: string): Promise<void>;
  list(options: { prefix: string; delimiter?: string; cursor?: string }): Promise<{
    objects: R2Object[];
    delimitedPrefixes: string[];
    truncated: boolean;
    cursor?: string;
  }>;
}

const statusOf = ({ size, etag, uploaded }: R2Object): FileStatus => ({ size, version: etag, modifiedMs: +uploaded });

/** The objects of a bucket, or of one directory in it, as a location for `open`. */
export function r2Storage(bucket: R2Binding, directory = ""): Storage {
  if (typeof bucket?.head !== "function") {
    const hint = "Pass one of the Worker's r2_buckets, such as env.BUCKET.";
    throw invalid("r2Storage takes an R2 binding", hint);
  }
  const root = asDirectory(directory);
  const describe = (path: string): string => `r2:/${root}${path}`;

  async function checked(path: string, request: Promise<R2Body | null>, options: ReadOptions): Promise<R2Body> {
    const object = await request;
    if (!object) throw fileNotFound(describe(path));
    try {
      throwIfCancelled(options.signal);
      checkUnchanged(describe(path), options.expected, statusOf(object));
    } catch (error) {
      await object.body.cancel();
      throw error;
    }
    return object;
  }

  return {
    describe,
    async stat(path) {
      const object = await bucket.head(root + path);
      return object ? statusOf(object) : undefined;
    },
    async read(path, { offset, length }, options = {}) {
      const request = bucket.get(root + path, { range: { offset, length } }).catch(async (error: unknown) => {
        // R2 refuses a range that starts past the end.
        const object = await bucket.head(root + path);
        throw object && object.size <= offset ? fileChanged(describe(path)) : error;
      });
      const bytes = new Uint8Array(await (await checked(path, request, options)).arrayBuffer());
      if (bytes.length < length) throw fileChanged(describe(path));
      return bytes;
    },
    async *stream(path, options = {}) {
      const { body } = await checked(path, bucket.get(root + path), options);
      for await (const chunk of body as ReadableStream<Uint8Array>) {
        throwIfCancelled(options.signal);
        yield chunk;
      }
    },
    async list(path, { prefix = "", deep, signal } = {}) {
      const entries: DirectoryEntry[] = [];
      const start = root.length + path.length;
      let cursor: string | undefined;
      do {
        throwIfCancelled(signal);
        const page = await bucket.list({ prefix: root + path + prefix, delimiter: deep ? undefined : "/", cursor });
        for (const object of page.objects) {
          // Some tools mark a directory with an empty object.
          if (!object.key.endsWith("/"))
            entries.push({ name: object.key.slice(start), kind: "file", status: statusOf(object) });
        }
        for (const key of page.delimitedPrefixes) entries.push({ name: key.slice(start, -1), kind: "directory" });
        cursor = page.truncated ? page.cursor : undefined;
      } while (cursor);
      return entries;
    },
    // As a header, since older runtimes take the `*` of `etagDoesNotMatch` for an ETag.
    create: async (path, bytes) =>
      (await bucket.put(root + path, bytes, { onlyIf: new Headers({ "if-none-match": "*" }) })) !== null,
    delete: (path) => bucket.delete(root + path),
  };
}
