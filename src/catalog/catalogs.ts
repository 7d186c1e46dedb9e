// A database's catalogs by name, and the one that it is using.
import { invalid, VarietalError } from "../core/errors.js";
import { didYouMean } from "../core/nearest.js";
import type { MetadataCache } from "../formats/paimon/index.js";
import type { FileResolver } from "../storage/file-resolver.js";
import { MemoryWarehouse } from "../storage/memory-warehouse.js";
import { randomId } from "../storage/random-id.js";
import type { Location } from "../storage/storage.js";
import { type Catalog, namesIfListed, unknownDatabase } from "./catalog.js";
import { createCatalog } from "./create-catalog.js";
import { CATALOGS, type CatalogDefinition, DefinitionLog, type Definitions } from "./definitions.js";
import type { TableName } from "./own-table.js";
import { storableProperties } from "./secrets.js";
import { withAbsoluteWarehouse } from "./settings.js";
import { DEFAULT_DATABASE, Warehouse } from "./warehouse.js";

export const DEFAULT_CATALOG = "default_catalog";

export interface DatabaseName {
  readonly catalog: string;
  readonly database: string;
}

/** What completes a name that lacks its catalog or its database. */
export interface NameScope {
  readonly catalog: string;
  readonly database?: string;
}

export class Catalogs {
  readonly warehouse: Warehouse;
  readonly #log: DefinitionLog<CatalogDefinition>;
  /** By definition id. One that was created here keeps the secrets that are not stored. */
  readonly #connected: Map<string, Catalog>;
  #current: NameScope = {
    catalog: DEFAULT_CATALOG,
    database: DEFAULT_DATABASE,
  };

  constructor(
    private readonly resolver: FileResolver,
    location: Location,
    private readonly isReadOnly: boolean,
    readonly cache: MetadataCache,
    private readonly parent?: Catalogs,
  ) {
    const stored = location.storage instanceof MemoryWarehouse ? undefined : location;
    this.warehouse = parent?.warehouse ?? new Warehouse(location, this.cache, isReadOnly);
    this.#log = parent ? parent.#log : new DefinitionLog(stored, CATALOGS);
    this.#connected = parent ? parent.#connected : new Map();
  }

  /**
   * The same catalogs for one call, whose USE is its own. `resolver` says whether it may define and drop them; those that
   * are defined it reads as the database does.
   */
  forCall(resolver: FileResolver, database: readonly string[] | undefined): Catalogs {
    const own = new Catalogs(resolver, this.warehouse.location, this.isReadOnly, this.cache, this);
    own.#current = database ? this.databaseNamed(database) : this.#current;
    return own;
  }

  get scope(): NameScope {
    return this.#current;
  }

  get currentCatalog(): string {
    return this.#current.catalog;
  }

  list(signal?: AbortSignal): Promise<Definitions> {
    return this.#log.read(signal);
  }

  async definitionOf(name: string, signal?: AbortSignal): Promise<CatalogDefinition> {
    const definitions = await this.#log.read(signal);
    const definition = definitions.find((each) => each.name === name);
    if (!definition) throw unknownCatalog(name, definitions);
    return definition;
  }

  async get(name: string, signal?: AbortSignal): Promise<Catalog> {
    if (name === DEFAULT_CATALOG) return this.warehouse;
    if (this.parent) return this.parent.get(name, signal);
    const { id, properties } = await this.definitionOf(name, signal);
    const catalog =
      this.#connected.get(id) ?? createCatalog(properties, this.resolver.externalStores(name), this.cache);
    this.#connected.set(id, catalog);
    return catalog;
  }

  /** Returns warnings. It checks the properties, and makes no request to the catalog. */
  async create(
    { name, comment, properties: written }: Omit<CatalogDefinition, "id">,
    ifNotExists: boolean,
    signal?: AbortSignal,
  ): Promise<string[]> {
    const stores = this.resolver.externalStores(name);
    this.checkWritable();
    if (name === "") throw invalid("The name of a catalog cannot be empty");
    const whole = withAbsoluteWarehouse(written, stores);
    const { properties, variables } = storableProperties(name, whole);
    const id = randomId();
    const add = (definitions: Definitions): Definitions | undefined => {
      if (name !== DEFAULT_CATALOG && !definitions.some((each) => each.name === name)) {
        this.#connected.set(id, createCatalog(whole, stores, this.cache));
        return [...definitions, { id, name, comment, properties }];
      }
      this.#connected.delete(id);
      if (ifNotExists) return undefined;
      throw new VarietalError("ALREADY_EXISTS", `There already is a catalog ${name}`, {
        hint: "Drop it first, or write CREATE EXTERNAL CATALOG IF NOT EXISTS.",
      });
    };
    if (!(await this.#log.update(add, signal)) || !this.#log.isStored) return [];
    return Array.from(variables, ([key, variable]) => {
      return `The ${key} of catalog ${name} is not stored. Set the environment variable ${variable} wherever the database is opened again.`;
    });
  }

  async drop(name: string, ifExists: boolean, signal?: AbortSignal): Promise<void> {
    // SQL that may not use a catalog may not take it from others either.
    this.resolver.externalStores(name);
    this.checkWritable();
    if (name === DEFAULT_CATALOG) throw invalid(`${DEFAULT_CATALOG} cannot be dropped`);
    let dropped: CatalogDefinition | undefined;
    await this.#log.update((definitions) => {
      dropped = definitions.find((each) => each.name === name);
      if (!dropped && !ifExists) throw unknownCatalog(name, definitions);
      return dropped && definitions.filter((each) => each !== dropped);
    }, signal);
    if (dropped) this.#connected.delete(dropped.id);
    if (this.#current.catalog === name) await this.setCatalog(DEFAULT_CATALOG);
  }

  async setCatalog(catalog: string, signal?: AbortSignal): Promise<void> {
    await this.get(catalog, signal);
    this.#current = { catalog, database: catalog === DEFAULT_CATALOG ? DEFAULT_DATABASE : undefined };
  }

  async use(parts: readonly string[], signal?: AbortSignal): Promise<void> {
    const name = this.databaseNamed(parts);
    const catalog = await this.get(name.catalog, signal);
    // Where databases cannot be listed, a wrong name shows at the first table.
    const databases = await namesIfListed(catalog.listDatabases(signal));
    if (databases && !databases.includes(name.database)) {
      await catalog.listTables(name.database, signal);
      throw await unknownDatabase(catalog, name.database, signal);
    }
    this.#current = name;
  }

  /** Completes `catalog.database`, `database` or nothing from what is in use. */
  databaseNamed(parts: readonly string[], scope = this.#current): DatabaseName {
    const database = parts.at(-1) ?? scope.database;
    if (database !== undefined) return { catalog: parts.at(-2) ?? scope.catalog, database };
    throw new VarietalError("UNKNOWN_DATABASE", `No database of catalog ${scope.catalog} is in use`, {
      hint: "Name the database too, or choose one with USE.",
    });
  }

  /** The table of the database's own that `parts` name, whether or not it exists. */
  ownName(parts: readonly string[]): TableName {
    const { catalog, database } = this.databaseNamed(parts.slice(0, -1));
    if (catalog === DEFAULT_CATALOG && parts.length <= 3) return { database, table: parts[parts.length - 1] };
    throw new VarietalError("READ_ONLY", `Only the tables of ${DEFAULT_CATALOG} can be changed`, {
      hint: `Name the table as ${DEFAULT_CATALOG}.database.table.`,
    });
  }

  checkWritable(): void {
    if (this.isReadOnly) throw new VarietalError("READ_ONLY", "This database was opened with readOnly: true");
  }
}

function unknownCatalog(name: string, definitions: Definitions): VarietalError {
  const names = definitions.map((each) => each.name);
  const fallback = names.length > 0 ? "SHOW CATALOGS lists them." : "Define it with CREATE EXTERNAL CATALOG.";
  return new VarietalError("UNKNOWN_CATALOG", `There is no external catalog ${name}`, {
    hint: didYouMean(name, names) ?? fallback,
  });
}
