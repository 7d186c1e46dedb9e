import { AwsV4Signer } from "aws4fetch";
import { invalid } from "../../core/errors.js";
import type { Lease } from "../lease.js";
import { overlayOptions, type StorageHost, type StorageOptions } from "../options.js";
import { randomId } from "../random-id.js";
import type { CallOptions, DirectoryEntry, FileStatus, ListOptions } from "../storage.js";
import { encodePath, encodeQuery } from "../urls.js";
import { checkedHeaders, type Exchange, type HttpRequest, type Reply, TransientFailure } from "./http-client.js";
import { RangedStorage } from "./ranged-storage.js";
import { type S3Settings, s3Settings } from "./s3-settings.js";
import { bareEtag, parseListing, textOf } from "./s3-xml.js";

/** Object metadata that tells a writer whether an object is the one it sent. */
const WRITER_KEY = "meta-varietal-writer";
const ANONYMOUS_HINT =
  "No credentials were given. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or the storage option.";

/** `target` is what follows the bucket's URL, already escaped. `accepted` are the failures that the caller handles. */
type S3Request = Omit<HttpRequest, "url"> & { readonly target: string; readonly accepted: readonly number[] };

/** One bucket of S3, of a store that speaks its protocol, or of OSS through its S3-compatible interface. */
export class S3Storage extends RangedStorage {
  readonly #root: string;
  readonly #isOss: boolean;
  readonly #settings: (overrides: StorageOptions) => S3Settings;
  readonly #vended: Lease<StorageOptions> | undefined;
  readonly #signingKeys = new Map<string, ArrayBuffer>();
  /** Where the service said the bucket is, when that is not where we first asked. */
  #region: string | undefined;

  constructor(
    scheme: string,
    bucket: string,
    options: StorageOptions,
    host: StorageHost,
    vended?: Lease<StorageOptions>,
  ) {
    super(options, host.fetch);
    if (!/^\w[\w.-]*$/.test(bucket)) {
      throw invalid(
        `'${bucket}' is not the name of a bucket`,
        `Write ${scheme}://bucket/key, and give a server's address as storage.endpoint.`,
      );
    }
    this.#root = `${scheme}://${bucket}/`;
    this.#isOss = scheme === "oss";
    this.#vended = vended;
    this.#settings = (overrides) =>
      s3Settings(bucket, this.#isOss, overlayOptions(options, overrides), host.environment ?? {});
  }

  describe(path: string): string {
    return this.#root + path;
  }

  override async stat(path: string, options?: CallOptions): Promise<FileStatus | undefined> {
    return path === "" ? undefined : super.stat(path, options);
  }

  async list(directory: string, { prefix = "", deep, signal }: ListOptions = {}): Promise<DirectoryEntry[]> {
    const entries: DirectoryEntry[] = [];
    const tokens = new Set<string | undefined>();
    let token: string | undefined;
    do {
      tokens.add(token);
      const query = encodeQuery({
        "list-type": 2,
        "encoding-type": "url",
        prefix: directory + prefix,
        delimiter: deep ? undefined : "/",
        "continuation-token": token,
      });
      const exchange = this.exchange(directory, signal);
      const page = await exchange.retrying(async () => {
        // Some servers answer 404 for a prefix with no objects, and not only for a missing bucket.
        const reply = await this.#send(exchange, { target: `/?${query}`, accepted: [404] });
        const xml = await reply.text();
        if (!reply.ok && token !== undefined) throw reply.refusal(explanation(xml));
        const page = reply.ok ? parseListing(xml, directory) : { entries: [] };
        if (page.next && tokens.has(page.next)) throw new TransientFailure("The listing went round in a circle");
        return page;
      });
      entries.push(...page.entries);
      token = page.next;
    } while (token !== undefined);
    return entries;
  }

  async create(path: string, bytes: Uint8Array, { signal }: CallOptions = {}): Promise<boolean> {
    const exchange = this.exchange(path, signal);
    const target = `/${encodePath(path)}`;
    const writer = randomId();
    const headers = {
      [`x-amz-${WRITER_KEY}`]: writer,
      ...(this.#isOss ? { "x-oss-forbid-overwrite": "true" } : { "if-none-match": "*" }),
    };
    let attempts = 0;
    return exchange.retrying(async () => {
      attempts++;
      const reply = await this.#send(exchange, { method: "PUT", target, headers, body: bytes, accepted: [409, 412] });
      const xml = await reply.text();
      if (reply.ok) return true;
      if (reply.status === 409 && textOf(xml, "Code") !== "FileAlreadyExists") {
        throw new TransientFailure("Another write to the same key was under way");
      }
      if (attempts === 1) return false;
      // An earlier attempt may have landed although its answer was lost.
      const existing = await this.#send(exchange, { method: "HEAD", target, accepted: [] });
      existing.discard();
      return ["amz", "oss"].some((vendor) => existing.headers.get(`x-${vendor}-${WRITER_KEY}`) === writer);
    });
  }

  async delete(path: string, { signal }: CallOptions = {}): Promise<void> {
    if (path === "") return;
    const exchange = this.exchange(path, signal);
    const request = { method: "DELETE", target: `/${encodePath(path)}`, accepted: [404] };
    await exchange.retrying(async () => (await this.#send(exchange, request)).text());
  }

  protected get(exchange: Exchange, path: string, headers: Record<string, string>): Promise<Reply> {
    return this.#send(exchange, { target: `/${encodePath(path)}`, headers, accepted: [404, 416] });
  }

  protected versionOf(_path: string, headers: Headers): string | undefined {
    return bareEtag(headers.get("etag"));
  }

  /** One attempt, sent again once each for a bucket in another region and for vended credentials that are refused. */
  async #send(exchange: Exchange, request: S3Request): Promise<Reply> {
    let [moved, renewed] = [false, false];
    for (;;) {
      const vended = await this.#vended?.current(exchange.signal);
      const settings = this.#settings({ ...vended, region: this.#region ?? vended?.region });
      const reply = await exchange.send(await this.#sign(request, settings));
      if (reply.ok || request.accepted.includes(reply.status)) return reply;
      const xml = await reply.text();
      if (textOf(xml, "Code") === "RequestTimeout") throw new TransientFailure("The server timed the request out");
      const region = reply.headers.get("x-amz-bucket-region") ?? textOf(xml, "Region");
      const refusal = reply.refusal(explanation(xml), settings.credentials ? undefined : ANONYMOUS_HINT);
      if (region && region !== settings.region && !moved) {
        moved = true;
        this.#region = region;
      } else if (vended && refusal.code === "ACCESS_DENIED" && !renewed) {
        renewed = true;
        this.#vended?.revoke(vended);
      } else throw refusal;
    }
  }

  async #sign(request: S3Request, { bucketUrl, region, credentials }: S3Settings): Promise<HttpRequest> {
    const url = bucketUrl + request.target;
    if (!credentials) return { ...request, url };
    const secrets = Object.values(credentials);
    checkedHeaders({ credentials: secrets.join() + region });
    // Proxies and runtimes rewrite Accept-Encoding, so it stays out of the signature.
    const headers = checkedHeaders(request.headers);
    const encoding = headers.get("accept-encoding");
    headers.delete("accept-encoding");
    const method = request.method ?? "GET";
    const signer = new AwsV4Signer({
      ...credentials,
      url,
      method,
      headers,
      region,
      service: "s3",
      cache: this.#signingKeys,
    });
    const signed = await signer.sign();
    if (encoding) signed.headers.set("accept-encoding", encoding);
    // One key is in use at a time, and a long-lived process would otherwise keep one for every day and token.
    if (this.#signingKeys.size > 8) this.#signingKeys.clear();
    return { ...request, url, headers: signed.headers, secrets };
  }
}

function explanation(xml: string): string {
  return [textOf(xml, "Code"), textOf(xml, "Message")].filter(Boolean).join(": ");
}
