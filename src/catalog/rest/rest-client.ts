import { invalid, type VarietalError } from "../../core/errors.js";
import { parseExactJson } from "../../formats/paimon/record.js";
import { Lease } from "../../storage/lease.js";
import type { Stores } from "../../storage/stores.js";
import { baseUrl } from "../../storage/urls.js";
import { entriesOf, layerSettings, requireSetting, type Settings } from "../settings.js";
import { type Authenticator, createAuthenticator } from "./authentication.js";
import { formEncode, type RestRequest } from "./dlf-signers.js";

const HEADER_PREFIX = "header.";

export type Body = Readonly<Record<string, unknown>>;

/** A success, 404 or 501; any other status is thrown. */
export interface RestAnswer {
  readonly status: number;
  readonly body: Body;
  /** The error to throw if this answer will not do. */
  refusal(problem?: string): VarietalError;
}

/** Makes signed GET requests to a Paimon REST catalog. */
export class RestClient {
  readonly #uri: string;
  readonly #stores: Stores;
  readonly #authenticate: Authenticator;
  readonly #settings: Lease<Settings>;

  constructor(own: Settings, stores: Stores) {
    this.#uri = baseUrl(requireSetting(own, "uri"), "catalog's uri");
    this.#stores = stores;
    this.#authenticate = createAuthenticator(own, this.#uri, stores);
    this.#settings = new Lease(async () => {
      const warehouse = own.get("warehouse");
      const answer = await this.#send(
        { method: "GET", path: "/v1/config", query: warehouse ? { warehouse } : {} },
        own,
      );
      if (answer.status !== 200) throw answer.refusal();
      const value = layerSettings(entriesOf(answer.body.defaults), own, entriesOf(answer.body.overrides));
      return { value, expiresAtMs: Number.POSITIVE_INFINITY };
    });
  }

  /** The server's defaults, under the user's settings, under the server's overrides. */
  settings(signal?: AbortSignal): Promise<Settings> {
    return this.#settings.current(signal);
  }

  /** `segments` follow the catalog's prefix, and are not escaped. */
  async get(segments: readonly string[], signal?: AbortSignal, query: RestRequest["query"] = {}): Promise<RestAnswer> {
    const settings = await this.settings(signal);
    // A URL would resolve these and reach another resource.
    const dots = segments.find((segment) => /^\.{0,2}$/.test(segment));
    if (dots !== undefined) throw invalid(`'${dots}' cannot be a name in a catalog`);
    const prefix = settings.get("prefix");
    const path = `/v1/${(prefix ? [prefix, ...segments] : segments).map(formEncode).join("/")}`;
    return this.#send({ method: "GET", path, query }, settings, signal);
  }

  /** The names under `key` on every page, sorted; undefined if what is listed does not exist. */
  async list(segments: readonly string[], key: string, signal?: AbortSignal): Promise<string[] | undefined> {
    const names = new Set<string>();
    const tokens = new Set<string>();
    for (let pageToken = ""; ; ) {
      const { status, body, refusal } = await this.get(segments, signal, pageToken ? { pageToken } : {});
      if (status === 404 && pageToken === "") return undefined;
      const page = body[key] ?? [];
      if (status !== 200) throw refusal();
      if (!Array.isArray(page)) throw refusal(`its ${key} are not a list`);
      for (const name of page) names.add(`${name}`);
      pageToken = `${body.nextPageToken ?? ""}`;
      if (pageToken === "") return [...names].sort();
      if (tokens.has(pageToken)) throw refusal("its pages go round in a circle");
      tokens.add(pageToken);
    }
  }

  #send(request: RestRequest, settings: Settings, signal?: AbortSignal): Promise<RestAnswer> {
    const search = `${new URLSearchParams(request.query)}`;
    const url = this.#uri + request.path + (search && `?${search}`);
    const custom = [...settings].filter(([key]) => key.startsWith(HEADER_PREFIX));
    const extra = Object.fromEntries(
      custom.map(([key, value]) => [key.slice(HEADER_PREFIX.length).toLowerCase(), value]),
    );
    const exchange = this.#stores.exchange(this.#uri + request.path, signal);
    const attempt = async (mayRenew: boolean): Promise<RestAnswer> => {
      const { headers, secrets, revoke } = await this.#authenticate(request, signal);
      const hidden = [...secrets, ...Object.values(extra)];
      const reply = await exchange.send({ url, headers: { ...extra, ...headers }, secrets: hidden });
      const body: Body = await reply.json<Body>(parseExactJson);
      const refusal = (problem = `${body.message ?? ""}`) => reply.refusal(problem);
      if ([200, 404, 501].includes(reply.status)) return { status: reply.status, body, refusal };
      if (!(mayRenew && revoke && [401, 403].includes(reply.status))) throw refusal();
      revoke();
      return attempt(false);
    };
    return exchange.retrying(() => attempt(true));
  }
}
