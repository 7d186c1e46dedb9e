import { invalid, VarietalError } from "../core/errors.js";
import type { Lease } from "./lease.js";
import { type Environment, overlayOptions, type StorageHost, type StorageOptions } from "./options.js";
import { Exchange } from "./remote/http-client.js";
import { HttpStorage } from "./remote/http-storage.js";
import { S3Storage } from "./remote/s3-storage.js";
import { WebHdfsStorage } from "./remote/webhdfs-storage.js";
import type { Location, Storage } from "./storage.js";
import { decodePercents, withoutSecrets } from "./urls.js";

export const REGISTER_HINT = "Hand the file over with db.registerFile(name, bytes), and query it by that name.";

/** In lower case; `file` for a plain path. One letter before a colon is a Windows drive. */
export function schemeOf(location: string): string {
  return /^([a-z][a-z0-9+.-]+):\//i.exec(location)?.[1].toLowerCase() ?? "file";
}

/** Picks the storage for a path or URL, under one set of credentials. It makes no request itself. */
export class Stores {
  readonly #options: StorageOptions;
  readonly #vended: Lease<StorageOptions> | undefined;
  readonly #host: StorageHost;
  readonly #byRoot = new Map<string, Storage>();

  constructor(host: StorageHost, options: StorageOptions = {}, vended?: Lease<StorageOptions>) {
    checkLimit("retries", options.retries, 0);
    checkLimit("timeoutMs", options.timeoutMs, 1);
    this.#host = host;
    this.#options = options;
    this.#vended = vended;
  }

  get environment(): Environment {
    return this.#host.environment ?? {};
  }

  /** For talking to a service that is not a store, under the same limits. */
  exchange(subject: string, signal?: AbortSignal): Exchange {
    return new Exchange(subject, this.#options, signal, this.#host.fetch);
  }

  /** The same stores under other settings. What a catalog vends wins over all of them. */
  with(options: StorageOptions, vended?: Lease<StorageOptions>): Stores {
    return new Stores(this.#host, overlayOptions(this.#options, options), vended);
  }

  resolve(location: string): Location {
    const scheme = schemeOf(location);
    if (scheme === "file") return { storage: this.#files(location), path: localPathOf(location) };
    if (scheme === "http" || scheme === "https") {
      return { storage: new HttpStorage(location, this.#options, this.#host.fetch), path: "" };
    }
    const [, authority = "", path] = /^[^:]+:(?:\/\/([^/]*))?\/?(.*)$/s.exec(location) as RegExpExecArray;
    if (withoutSecrets(location) !== location) {
      throw invalid(
        `A ${scheme}:// location cannot hold credentials`,
        "Give them in the storage option or in the environment.",
      );
    }
    const root = `${scheme}://${authority}`;
    const storage = this.#byRoot.get(root) ?? this.#connect(scheme, authority);
    this.#byRoot.set(root, storage);
    return { storage, path };
  }

  #connect(scheme: string, authority: string): Storage {
    if (/^(s3[an]?|oss)$/.test(scheme))
      return new S3Storage(scheme, authority, this.#options, this.#host, this.#vended);
    if (/^(s?web)?hdfs$/.test(scheme)) return new WebHdfsStorage(scheme, authority, this.#options, this.#host);
    if (scheme === "opfs" && this.#host.originFiles) return this.#host.originFiles(authority);
    throw new VarietalError("UNSUPPORTED", `There is no storage for ${scheme}:// locations`, {
      hint: "Use a path, or http, https, s3, oss, hdfs, webhdfs or swebhdfs; in a browser, opfs.",
    });
  }

  #files(location: string): Storage {
    if (this.#host.files) return this.#host.files;
    const reason = "No file of this name is registered, and this runtime has no file system";
    throw new VarietalError("FILE_NOT_FOUND", reason, { file: location, hint: REGISTER_HINT });
  }
}

function checkLimit(name: string, value: number | undefined, least: number): void {
  if (value === undefined || (Number.isInteger(value) && value >= least && value < 2 ** 30)) return;
  throw invalid(`storage.${name} must be an integer from ${least} to ${2 ** 30 - 1}`);
}

/** `file:///a%20b` is a URL. `file:/a%20b` is how Hadoop prints a path, and it escapes nothing. */
function localPathOf(location: string): string {
  if (!/^file:\//i.test(location)) return location;
  const authority = /^file:\/\/(localhost)?(?=\/)/i.exec(location);
  if (!authority && location.startsWith("//", "file:".length)) {
    throw new VarietalError("INVALID_ARGUMENT", "A file: URL cannot name a host", {
      file: withoutSecrets(location),
      hint: "An absolute path takes three slashes, as in file:///data/events.json.",
    });
  }
  const path = authority ? decodePercents(location.slice(authority[0].length)) : location.slice("file:".length);
  return path.replace(/^\/(?=[a-z]:\/)/i, "");
}
