import { RecentMap } from "../../core/recent-map.js";
import { inFile } from "../../formats/paimon/failures.js";
import type { History } from "../../formats/paimon/history.js";
import { type MetadataCache, PaimonTable } from "../../formats/paimon/index.js";
import { Fields } from "../../formats/paimon/record.js";
import { checkAccessible, parseSchema } from "../../formats/paimon/schema.js";
import { Lease } from "../../storage/lease.js";
import type { Stores } from "../../storage/stores.js";
import { type Catalog, parseTableName, unknownDatabase, unknownTable } from "../catalog.js";
import { entriesOf, flagOf, layerSettings, type Settings, storageOptionsOf } from "../settings.js";
import { RestClient } from "./rest-client.js";
import { restHistory } from "./rest-history.js";

/** Tables whose vended credentials are kept between queries. */
const MAX_KEPT_TABLES = 1000;

/** A server that speaks Paimon's REST protocol, such as Alibaba Cloud's DLF. Data is read straight from its store. */
export class RestCatalog implements Catalog {
  readonly #client: RestClient;
  readonly #stores: Stores;
  readonly #cache: MetadataCache;
  readonly #storesByTable = new RecentMap<string, Stores>(MAX_KEPT_TABLES);

  constructor(settings: Settings, stores: Stores, cache: MetadataCache) {
    this.#client = new RestClient(settings, stores);
    this.#stores = stores;
    this.#cache = cache;
  }

  async listDatabases(signal?: AbortSignal): Promise<string[]> {
    const names = await this.#client.list(["databases"], "databases", signal);
    if (!names) throw (await this.#client.get(["databases"], signal)).refusal();
    return names;
  }

  async listTables(database: string, signal?: AbortSignal): Promise<string[]> {
    const names = await this.#client.list(["databases", database, "tables"], "tables", signal);
    if (!names) throw await unknownDatabase(this, database, signal);
    return names;
  }

  async openTable(database: string, name: string, signal?: AbortSignal): Promise<PaimonTable> {
    const { branch } = parseTableName(name);
    const resource = ["databases", database, "tables", name];
    const { status, body, refusal } = await this.#client.get(resource, signal);
    if (status === 501) throw refusal();
    const settings = await this.#client.settings(signal);
    const open = () => {
      const info = new Fields(body);
      const schema = parseSchema(info.any("schema"), info.count("schemaId"));
      checkAccessible(schema, `${database}.${name}`);
      // The catalog only registers an external table: it keeps neither its snapshots nor the keys to its files.
      const isManaged = body.isExternal !== true;
      const vends = isManaged && flagOf(settings.get("data-token.enabled"));
      const stores = this.#storesFor(settings, vends ? resource : undefined, `${body.id}\0${body.path}`);
      const history = isManaged ? (files: History) => restHistory(this.#client, resource, files) : undefined;
      const root = stores.resolve(info.text("path"));
      return PaimonTable.open({ root, branch, cache: this.#cache, stores, schema, history }, signal);
    };
    const table = status === 200 ? await inFile(`${database}.${name}`, open) : undefined;
    if (!table) throw await unknownTable(this, database, name, signal);
    return table;
  }

  /** `vendor` is the table whose token opens the files, if any; `identity` tells it from an earlier one of its name. */
  #storesFor(settings: Settings, vendor: readonly string[] | undefined, identity: string): Stores {
    const key = vendor ? [...vendor, identity].join("\0") : "";
    const known = this.#storesByTable.get(key);
    if (known) return known;
    const load = async (table: readonly string[]) => {
      const { status, body, refusal } = await this.#client.get([...table, "token"]);
      if (status !== 200) throw refusal();
      const endpoint = [...settings].filter(([name]) => name === "dlf.oss-endpoint");
      const value = storageOptionsOf(layerSettings(entriesOf(body.token), endpoint));
      return { value, expiresAtMs: Number(body.expiresAtMillis ?? body.expiresAt) || Number.POSITIVE_INFINITY };
    };
    const stores = this.#stores.with(storageOptionsOf(settings), vendor && new Lease(() => load(vendor)));
    return this.#storesByTable.set(key, stores);
  }
}
