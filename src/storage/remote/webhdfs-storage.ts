import type { ByteRange } from "../../core/byte-reader.js";
import { invalid, VarietalError } from "../../core/errors.js";
import { checkUnchanged, fileChanged, fileNotFound, unlessMissing } from "../failures.js";
import type { StorageHost, StorageOptions } from "../options.js";
import { randomId } from "../random-id.js";
import type { CallOptions, DirectoryEntry, FileStatus, ListOptions, ReadOptions, Storage } from "../storage.js";
import { baseUrl, encodePath, encodeQuery } from "../urls.js";
import { download, downloadRange, type OpenPart } from "./download.js";
import { Exchange, type HttpRequest, type Reply, TransientFailure } from "./http-client.js";

const WEB_PORT = 9870;
const SECURE_WEB_PORT = 9871;
const ACCESS_HINT =
  "Set storage.hdfsUser or HADOOP_USER_NAME; a cluster with Kerberos needs storage.hdfsDelegationToken.";

interface HdfsStatus {
  readonly pathSuffix: string;
  readonly type: string;
  readonly length: number;
  readonly modificationTime: number;
  readonly fileId?: number;
}

interface HdfsAnswer {
  readonly FileStatus: HdfsStatus;
  readonly FileStatuses: { readonly FileStatus: readonly HdfsStatus[] };
  readonly RemoteException: { readonly exception?: string; readonly message?: string };
  readonly boolean: boolean;
}

type Parameters = Readonly<Record<string, string | number | undefined>>;

/** HDFS through its REST interface. Paths have no leading slash. */
export class WebHdfsStorage implements Storage {
  readonly #root: string;
  readonly #endpoint: string;
  readonly #options: StorageOptions;
  readonly #host: StorageHost;

  constructor(scheme: string, authority: string, options: StorageOptions, host: StorageHost) {
    this.#root = `${scheme}://${authority}/`;
    this.#endpoint = `${baseUrl(endpointOf(scheme, authority, options), "address of the NameNode")}/webhdfs/v1/`;
    this.#options = options;
    this.#host = host;
  }

  describe(path: string): string {
    return this.#root + path;
  }

  async stat(path: string, { signal }: CallOptions = {}): Promise<FileStatus | undefined> {
    const status = await unlessMissing(this.#call(path, "GET", { op: "GETFILESTATUS" }, "FileStatus", signal));
    return status?.type === "FILE" ? statusOf(status) : undefined;
  }

  async read(path: string, range: ByteRange, options: ReadOptions = {}): Promise<Uint8Array> {
    const exchange = this.#exchange(path, options.signal);
    const bytes = await downloadRange(exchange, this.#opener(exchange, path, options), options.expected, range);
    if (options.expected?.version !== undefined) await this.#verify(path, options);
    return bytes;
  }

  async *stream(path: string, { signal, expected }: ReadOptions = {}): AsyncIterable<Uint8Array> {
    // A DataNode may end its reply by closing the connection, so only the size tells a whole file from part of one.
    const options = { signal, expected: expected ?? (await this.#verify(path, { signal })) };
    const exchange = this.#exchange(path, signal);
    yield* download(exchange, this.#opener(exchange, path, options), options.expected);
    if (expected?.version !== undefined) await this.#verify(path, options);
  }

  async list(directory: string, { signal }: ListOptions = {}): Promise<DirectoryEntry[]> {
    const listing = await unlessMissing(this.#call(directory, "GET", { op: "LISTSTATUS" }, "FileStatuses", signal));
    // Listing a file gives the file itself, with no name.
    const named = listing?.FileStatus.filter((status) => status.pathSuffix !== "") ?? [];
    return named.map((status) =>
      status.type === "FILE"
        ? { name: status.pathSuffix, kind: "file", status: statusOf(status) }
        : { name: status.pathSuffix, kind: "directory" },
    );
  }

  /** Writes a hidden file and renames it, because a file is visible while it is written and a rename never replaces. */
  async create(path: string, bytes: Uint8Array, { signal }: CallOptions = {}): Promise<boolean> {
    const temporary = path.replace(/[^/]*$/, `.${randomId()}.tmp`);
    try {
      await this.#upload(temporary, bytes, signal);
      await this.#verify(temporary, { signal, expected: { size: bytes.length } });
      if (await this.#call(temporary, "PUT", { op: "RENAME", destination: `/${path}` }, "boolean", signal)) return true;
      if (!(await this.stat(path, { signal }))) {
        throw new VarietalError("IO_ERROR", "HDFS would not give the new file its name", { file: this.describe(path) });
      }
      // If ours is gone, an earlier attempt renamed it and only the answer was lost.
      if (!(await this.stat(temporary, { signal }))) return true;
    } catch (error) {
      await this.delete(temporary, { signal }).catch(() => {});
      throw error;
    }
    await this.delete(temporary, { signal });
    return false;
  }

  async delete(path: string, { signal }: CallOptions = {}): Promise<void> {
    await unlessMissing(this.#call(path, "DELETE", { op: "DELETE" }, "boolean", signal));
  }

  /** A DELETE that is not recursive is refused unless the directory is empty. */
  removeDirectory(directory: string): Promise<void> {
    return this.delete(directory.replace(/\/$/, ""));
  }

  #upload(path: string, body: Uint8Array, signal: AbortSignal | undefined): Promise<void> {
    const exchange = this.#exchange(path, signal);
    const request = this.#request(path, "PUT", { op: "CREATE", overwrite: "true" });
    return exchange.retrying(async () => {
      const redirect = await exchange.send(request);
      const url = redirect.headers.get("location");
      if (redirect.status !== 307 || !url) throw await failureOf(redirect, exchange.subject);
      redirect.discard();
      const headers = { "content-type": "application/octet-stream" };
      const reply = await exchange.send({ ...request, url, headers, body }, this.#host.upload);
      if (!reply.ok) throw await failureOf(reply, exchange.subject);
      reply.discard();
    });
  }

  /** OPEN says nothing of the file, so before each further attempt the NameNode is asked whether it is to blame. */
  #opener(exchange: Exchange, path: string, options: ReadOptions): OpenPart {
    let attempts = 0;
    return async (offset, length) => {
      const diagnose = async () => {
        if ((await this.#verify(path, options)).size < offset + (length ?? 0)) throw fileChanged(exchange.subject);
      };
      if (attempts++ > 0) await diagnose();
      const request = this.#request(path, "GET", { op: "OPEN", offset, length });
      const reply = await exchange.send({ ...request, followRedirects: true });
      if (reply.ok) return { reply, start: offset, status: {} };
      const failure = await failureOf(reply, exchange.subject);
      if (reply.status !== 404) await diagnose();
      throw failure;
    };
  }

  async #verify(path: string, { signal, expected }: ReadOptions): Promise<FileStatus> {
    const status = await this.stat(path, { signal });
    if (!status) throw fileNotFound(this.describe(path));
    checkUnchanged(this.describe(path), expected, status);
    return status;
  }

  #call<Key extends keyof HdfsAnswer>(
    path: string,
    method: string,
    parameters: Parameters,
    key: Key,
    signal: AbortSignal | undefined,
  ): Promise<HdfsAnswer[Key]> {
    const exchange = this.#exchange(path, signal);
    return exchange.retrying(async () => {
      const reply = await exchange.send(this.#request(path, method, parameters));
      if (!reply.ok) throw await failureOf(reply, exchange.subject);
      const answer = (await reply.json<HdfsAnswer>())[key];
      if (answer === undefined) throw reply.refusal("this is not a WebHDFS reply");
      return answer as HdfsAnswer[Key];
    });
  }

  #request(path: string, method: string, parameters: Parameters): HttpRequest {
    const { hdfsDelegationToken: delegation, hdfsUser = this.#host.environment?.HADOOP_USER_NAME } = this.#options;
    const query = encodeQuery({ ...parameters, delegation, "user.name": delegation ? undefined : hdfsUser });
    return { url: `${this.#endpoint}${encodePath(path)}?${query}`, method, secrets: [delegation] };
  }

  #exchange(path: string, signal: AbortSignal | undefined): Exchange {
    return new Exchange(this.describe(path), this.#options, signal, this.#host.fetch);
  }
}

function endpointOf(scheme: string, authority: string, { hdfsEndpoint }: StorageOptions): string {
  if (hdfsEndpoint && (scheme === "hdfs" || authority === "")) {
    return hdfsEndpoint.includes("://") ? hdfsEndpoint : `http://${hdfsEndpoint}`;
  }
  const [, host, port] = /^(.*?)(?::(\d+))?$/s.exec(authority) as RegExpExecArray;
  if (host === "") {
    throw invalid(
      `The ${scheme} location names no NameNode`,
      "Write webhdfs://host:9870/path, or set storage.hdfsEndpoint.",
    );
  }
  if (scheme === "swebhdfs") return `https://${host}:${port ?? SECURE_WEB_PORT}`;
  return `http://${host}:${scheme === "hdfs" ? WEB_PORT : (port ?? WEB_PORT)}`;
}

function statusOf({ length, modificationTime, fileId }: HdfsStatus): FileStatus {
  return { size: length, version: `${fileId}:${modificationTime}`, modifiedMs: modificationTime };
}

async function failureOf(reply: Reply, file: string): Promise<Error> {
  const { exception = "", message = "" } = (await reply.json<HdfsAnswer>()).RemoteException ?? {};
  // A file on the way to the path is reported as a lack of permission to enter it.
  if (exception === "FileNotFoundException" || /is not a directory/.test(message)) return fileNotFound(file);
  if (/^(Retriable|SafeMode|Standby)Exception$/.test(exception)) {
    return new TransientFailure(`The NameNode is not ready: ${exception}`);
  }
  return reply.refusal([exception, message.split("\n")[0]].filter(Boolean).join(": "), ACCESS_HINT);
}
