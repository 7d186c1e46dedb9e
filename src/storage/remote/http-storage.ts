import { base64Text } from "../../core/byte-text.js";
import type { StorageOptions, Transport } from "../options.js";
import { asDirectory } from "../storage.js";
import { decodePercents, encodePath, parseHttpUrl } from "../urls.js";
import type { Exchange, Reply } from "./http-client.js";
import { RangedStorage } from "./ranged-storage.js";

/**
 * Read-only files at and below one URL. The empty path is that URL exactly as it was given, so a signature in it stays
 * valid; other paths go below it and keep its query. A user and password in it are sent as Basic authentication.
 */
export class HttpStorage extends RangedStorage {
  readonly #base: string;
  readonly #query: string;
  readonly #authorization: Record<string, string> = {};

  constructor(location: string, options: StorageOptions, transport?: Transport) {
    super(options, transport);
    const { origin, pathname, search, username, password } = parseHttpUrl(location, "location");
    this.#base = origin + pathname;
    this.#query = search;
    if (username || password) {
      const pair = new TextEncoder().encode(`${decodePercents(username)}:${decodePercents(password)}`);
      this.#authorization.authorization = `Basic ${base64Text(pair)}`;
    }
  }

  describe(path: string): string {
    return path === "" ? this.#base : asDirectory(this.#base) + encodePath(path);
  }

  protected async get(exchange: Exchange, path: string, headers: Record<string, string>): Promise<Reply> {
    const url = this.describe(path) + this.#query;
    const reply = await exchange.send({ url, headers: { ...headers, ...this.#authorization }, followRedirects: true });
    if ([200, 206, 404, 410, 416].includes(reply.status)) return reply;
    throw reply.refusal("", "If the URL is signed, it may have expired.");
  }

  /** A validator holds for one resource only, and the query and the user may each select another. */
  protected versionOf(_path: string, headers: Headers): string | undefined {
    const validator = headers.get("etag")?.replace(/^W\//, "") ?? settledTime(headers);
    return validator && [validator, this.#query, this.#authorization.authorization].join("\0");
  }
}

/** Last-Modified counts whole seconds, so it identifies content only once its second is over (RFC 9110, 8.8.2.2). */
function settledTime(headers: Headers): string | undefined {
  const modified = headers.get("last-modified") ?? "";
  const now = Date.parse(headers.get("date") ?? "") || Date.now();
  return now - Date.parse(modified) > 1000 ? modified : undefined;
}
