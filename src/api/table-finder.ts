// Finds the tables that one statement names. Each is opened once, so the statement sees one version of it.

import { namesIfListed } from "../catalog/catalog.js";
import { findByType } from "../catalog/hybrid.js";
import { type Catalogs, DEFAULT_CATALOG } from "../catalog/index.js";
import type { ViewDefinition } from "../catalog/views.js";
import { hasCode, VarietalError } from "../core/errors.js";
import { didYouMean } from "../core/nearest.js";
import type { Execution } from "../exec/execution.js";
import { openFiles } from "../exec/open-files.js";
import { PaimonTable, type VersionSelector } from "../formats/paimon/index.js";
import { scanIfUnchanged, scanVisible } from "../ingest/visible-rows.js";
import type { TableFinder, TableFormat, View } from "../plan/statement-context.js";
import { PaimonScan } from "../segment/paimon/paimon-table.js";
import type { Table } from "../segment/segment.js";
import { parseScript } from "../sql/parse.js";
import type { FileResolver } from "../storage/file-resolver.js";
import { describeLocation } from "../storage/storage.js";

type OpenBranch = (branch?: string) => Promise<PaimonTable>;

export class StatementTables implements TableFinder {
  readonly #found = new Map<string, Table>();
  #views: readonly ViewDefinition[] | undefined;

  constructor(
    private readonly execution: Execution,
    private readonly resolver: FileResolver,
    private readonly catalogs: Catalogs,
  ) {}

  async files(location: string, format: TableFormat, selector?: VersionSelector): Promise<Table> {
    const { execution, resolver } = this;
    const key = JSON.stringify([format, selector, location]);
    const table =
      this.#found.get(key) ??
      (format === "paimon"
        ? await this.#inDirectory(location, selector)
        : await openFiles(execution, await resolver.findFiles(location, execution.signal), format));
    this.#found.set(key, table);
    return table;
  }

  /** Takes these for the stored views. */
  assumeViews(views: readonly ViewDefinition[]): void {
    this.#views = views;
  }

  /** `around` are the views in whose text the name stands, the innermost first. */
  async named(
    parts: readonly string[],
    selector?: VersionSelector,
    around: readonly ViewDefinition[] = [],
  ): Promise<Table | View | undefined> {
    const { catalogs } = this;
    const { signal } = this.execution;
    if (parts.length > 3) return undefined;
    const { catalog, database } = catalogs.databaseNamed(parts.slice(0, -1), around[0]?.scope);
    const name = parts[parts.length - 1];
    const key = JSON.stringify([catalog, database, name, selector]);
    if (catalog === DEFAULT_CATALOG && !this.#found.has(key)) {
      const known = !selector && catalogs.warehouse.known({ database, table: name });
      const unchanged = known && (await scanIfUnchanged(this.execution, known));
      if (unchanged) {
        this.#found.set(key, unchanged);
        return unchanged;
      }
      const { state, half } = await findByType(this.execution, catalogs.warehouse, { database, table: name });
      if (state?.isOurs) this.#found.set(key, await scanVisible(this.execution, state, half, selector));
      else if (!state && !name.includes("$"))
        return (await this.#view(database, name, around)) ?? this.#explainAbsence(parts, database);
    }
    const open: OpenBranch = async (branch) =>
      (await catalogs.get(catalog, signal)).openTable(database, branch ? `${name}$branch_${branch}` : name, signal);
    const table = this.#found.get(key) ?? (await this.#versionOf(`${catalog}.${database}.${name}`, open, selector));
    this.#found.set(key, table);
    return table;
  }

  async #view(database: string, name: string, around: readonly ViewDefinition[]): Promise<View | undefined> {
    this.#views ??= await this.catalogs.warehouse.views.read(this.execution.signal);
    const view = this.#views.find((each) => each.database === database && each.name === name);
    if (!view) return undefined;
    if (around.includes(view)) throw new VarietalError("INVALID_QUERY", `The view ${name} would be defined by itself`);
    const { sql, dialect, columns } = view;
    const [query] = parseScript(sql, dialect).statements;
    if (query.kind !== "query") throw new VarietalError("IO_ERROR", `The stored view ${name} is not a query`);
    const tables: TableFinder = {
      files: (...given) => this.files(...given),
      named: (parts, selector) => this.named(parts, selector, [view, ...around]),
    };
    return { sql, dialect, query, tables, columnNames: columns };
  }

  /** Fails if it has a better guess than the binder's: a misspelt common table, or a file's name without its quotes. */
  async #explainAbsence(parts: readonly string[], database: string): Promise<undefined> {
    const { warehouse } = this.catalogs;
    const { signal } = this.execution;
    const name = parts.join(".");
    const databases = await namesIfListed(warehouse.listDatabases(signal));
    const isElsewhere = databases?.includes(database) === false;
    if (isElsewhere && (parts.length !== 2 || (await this.catalogs.list(signal)).length > 0)) {
      const hint = didYouMean(database, databases ?? []) ?? "Name its catalog too, or choose one with SET CATALOG.";
      throw new VarietalError("UNKNOWN_DATABASE", `There is no database ${database} in ${DEFAULT_CATALOG}`, { hint });
    }
    const tables = isElsewhere ? [] : await namesIfListed(warehouse.listTables(database, signal));
    const hint = didYouMean(parts[parts.length - 1], tables ?? []);
    if (hint) throw new VarietalError("UNKNOWN_TABLE", `There is no table ${name}`, { hint });
    return undefined;
  }

  #inDirectory(location: string, selector: VersionSelector | undefined): Promise<Table> {
    const root = this.resolver.resolve(location);
    const file = describeLocation(root);
    const source = { root, cache: this.catalogs.cache, stores: this.resolver.externalStores(file) };
    const open: OpenBranch = async (branch) => {
      const table = await PaimonTable.open({ ...source, branch }, this.execution.signal);
      if (table) return table;
      if (branch) throw new VarietalError("UNKNOWN_VERSION", `The table has no branch ${branch}`, { file });
      const hint = "Name the directory that holds schema/ and snapshot/.";
      throw new VarietalError("UNKNOWN_TABLE", "There is no Paimon table here", { file, hint });
    };
    return this.#versionOf(file, open, selector);
  }

  /** A quoted version is a tag, a snapshot or else a branch, unless it starts with `tag:` or `branch:`. */
  async #versionOf(name: string, open: OpenBranch, selector: VersionSelector | undefined): Promise<Table> {
    const { execution } = this;
    const scan = async (table: PaimonTable, version?: VersionSelector): Promise<Table> =>
      new PaimonScan(name, execution, execution.engine.files, table, await table.version(version, execution.signal));
    if (!selector || !("version" in selector)) return scan(await open(), selector);
    const [, prefix, rest] = /^(tag|branch):(.+)$/s.exec(selector.version) ?? [];
    if (prefix) return prefix === "tag" ? scan(await open(), { tag: rest }) : scan(await open(rest));
    const table = await open();
    try {
      return await scan(table, selector);
    } catch (error) {
      if (!hasCode(error, "UNKNOWN_VERSION") || !/^[^$]+$/.test(selector.version)) throw error;
      const branch = await open(selector.version).catch((other: unknown) => {
        throw hasCode(other, "UNKNOWN_VERSION", "UNKNOWN_TABLE", "UNSUPPORTED") ? error : other;
      });
      return scan(branch);
    }
  }
}
