// The database's own catalog: its databases, and the tables that it may write.
import { VarietalError } from "../core/errors.js";
import type { MetadataCache } from "../formats/paimon/index.js";
import { DROPPED } from "../formats/paimon/schema.js";
import { mapConcurrently } from "../storage/concurrency.js";
import { randomId } from "../storage/random-id.js";
import { childOf, describeLocation, type Location } from "../storage/storage.js";
import { addSchema } from "./add-schema.js";
import { unknownDatabase, unknownTable } from "./catalog.js";
import { checkDefinition } from "./check-definition.js";
import { DefinitionLog } from "./definitions.js";
import { FilesystemCatalog } from "./filesystem-catalog.js";
import { OwnTable, type TableName } from "./own-table.js";
import { encodeSchema, FIRST_SNAPSHOT, PENDING, TABLE_ID } from "./stored-definition.js";
import type { TableDefinition } from "./table-definition.js";
import type { TableContext, TableState } from "./table-state.js";
import { VIEWS, type ViewDefinition } from "./views.js";

export const DEFAULT_DATABASE = "default";

const MAX_NAME_BYTES = 200;
/** What some store or file system refuses, or gives a meaning to. `$` starts the name of a branch. */
const UNFIT_NAME = /^$|^[. ]|[. ]$|[\p{Cc}\p{Cs}/\\:*?"<>|$]/u;

export function checkName(kind: string, name: string): void {
  if (!UNFIT_NAME.test(name) && new TextEncoder().encode(name).length <= MAX_NAME_BYTES) return;
  throw new VarietalError("INVALID_ARGUMENT", `${JSON.stringify(name)} cannot be the name of a ${kind}`, {
    hint: `A name has 1 to ${MAX_NAME_BYTES} bytes, none of / \\ : * ? " < > | $, and no dot or space at either end.`,
  });
}

function pathOf({ database, table }: TableName): string {
  return `${database}.db/${table}`;
}

export class Warehouse extends FilesystemCatalog {
  /** Told of each commit that this process makes. */
  onCommit: ((table: OwnTable, hasRemoved: boolean) => void) | undefined;
  /** Told when a reader finds a sidecar missing or damaged. */
  onDamage: ((table: OwnTable) => void) | undefined;
  readonly views: DefinitionLog<ViewDefinition>;
  /** A name has one object while anything uses it. Held weakly, since any name may be asked for. */
  readonly #tables = new Map<string, WeakRef<OwnTable>>();
  readonly #forgotten = new FinalizationRegistry<string>(
    (path) => this.#tables.get(path)?.deref() ?? this.#tables.delete(path),
  );
  /** Those that have been seen in storage, whose caches are worth keeping. */
  readonly #found = new Set<OwnTable>();

  constructor(
    location: Location,
    cache: MetadataCache,
    private readonly isReadOnly: boolean,
  ) {
    super(location, cache);
    this.views = new DefinitionLog(this.location, VIEWS);
  }

  get isWritable(): boolean {
    const { storage } = this.location;
    return !this.isReadOnly && Boolean(storage.create && storage.list && storage.delete);
  }

  readonly checkWritable = (): void => {
    if (this.isWritable) return;
    if (this.isReadOnly) throw new VarietalError("READ_ONLY", "This database was opened with readOnly: true");
    throw new VarietalError("READ_ONLY", "The database's storage cannot be written to", {
      file: describeLocation(this.location),
      hint: "Tables need a storage with create, list and delete.",
    });
  };

  override async listDatabases(signal?: AbortSignal): Promise<string[]> {
    return [...new Set([DEFAULT_DATABASE, ...(await super.listDatabases(signal))])].sort();
  }

  /** Views too. */
  override async listTables(database: string, signal?: AbortSignal): Promise<string[]> {
    const views = (await this.views.read(signal)).filter((view) => view.database === database);
    const tables = await mapConcurrently(await this.directoriesIn(database, signal), async (table) =>
      (await table.isListed(signal)) ? table.name.table : [],
    );
    return [...new Set([...tables.flat(), ...views.map(({ name }) => name)])].sort();
  }

  /** Those that hold a schema, be it a dropped table's. */
  async directoriesIn(database: string, signal?: AbortSignal): Promise<OwnTable[]> {
    const names = await super.listTables(database, signal);
    const tables = names.filter((table) => !UNFIT_NAME.test(table)).map((table) => this.table({ database, table }));
    for (const table of tables) this.#found.add(table);
    return tables;
  }

  async findView({ database, table }: TableName, signal?: AbortSignal): Promise<ViewDefinition | undefined> {
    return (await this.views.read(signal)).find((view) => view.database === database && view.name === table);
  }

  async checkDatabase(database: string, signal?: AbortSignal): Promise<void> {
    if (database === DEFAULT_DATABASE || (await this.listDatabases(signal)).includes(database)) return;
    throw await unknownDatabase(this, database, signal);
  }

  /** As `table`, if this process has had to do with the name. */
  known(name: TableName): OwnTable | undefined {
    return this.#tables.get(pathOf(name))?.deref();
  }

  /** The directory of that name, whether or not it holds a table. */
  table(name: TableName): OwnTable {
    let table = this.known(name);
    if (!table) {
      checkName("database", name.database);
      checkName("table", name.table);
      const path = pathOf(name);
      table = new OwnTable(
        name,
        childOf(this.location, path),
        this.cache,
        this.checkWritable,
        (hasRemoved) => this.onCommit?.(table as OwnTable, hasRemoved),
        () => this.onDamage?.(table as OwnTable),
      );
      this.#tables.set(path, new WeakRef(table));
      this.#forgotten.register(table, path);
    }
    return table;
  }

  async savePathUse(): Promise<void> {
    await mapConcurrently([...this.#found], ({ pathUse }) => pathUse.save());
  }

  /** Files may be written there before the table is created. */
  dataDirectory(name: TableName): Location {
    return this.table(name).dataDirectory;
  }

  /** The newest state, whose files this process keeps until the statement ends. */
  async find(context: TableContext, name: TableName): Promise<TableState | undefined> {
    if (UNFIT_NAME.test(name.table) || UNFIT_NAME.test(name.database)) return undefined;
    const table = this.table(name);
    const state = await table.current(context.signal);
    if (!state) return undefined;
    this.#found.add(table);
    context.onClose(table.hold(state));
    return state;
  }

  async get(context: TableContext, name: TableName): Promise<TableState> {
    const state = await this.find(context, name);
    if (state) return state;
    if (await this.findView(name, context.signal)) {
      throw new VarietalError("INVALID_QUERY", `${name.table} is a view, and the statement needs a table`);
    }
    throw await unknownTable(this, name.database, name.table, context.signal);
  }

  /** Undefined if the name is taken, be it by a pending table. Statements call `createTable`, which deals with those. */
  async create(
    context: TableContext,
    name: TableName,
    definition: TableDefinition,
    isPending: boolean,
  ): Promise<TableState | undefined> {
    const { signal } = context;
    this.checkWritable();
    checkDefinition(definition);
    const table = this.table(name);
    await this.checkDatabase(name.database, signal);
    if (await this.findView(name, signal))
      throw new VarietalError("ALREADY_EXISTS", `There already is a view ${table.label}`);
    for (;;) {
      const last = await table.schemas.latest(signal);
      if (last && !last.options.has(DROPPED) && !(await table.newest(signal))?.isAbandoned) return undefined;
      // A drop that is still at work deletes the numbers that it knows, so the new table takes later ones.
      const lastSnapshot = (await table.snapshots.ids(signal))?.at(-1);
      const options = {
        [TABLE_ID]: randomId(),
        ...(isPending && { [PENDING]: "true" }),
        ...(lastSnapshot && { [FIRST_SNAPSHOT]: `${lastSnapshot + 1}` }),
      };
      const bytes = encodeSchema(last ? last.id + 1 : 0, definition, undefined, options);
      const state = (await addSchema(context, table, last, bytes))?.state;
      if (state?.id === options[TABLE_ID]) return state;
    }
  }

  /** `change` gives undefined to change nothing, and is called again after a lost race. */
  async alter(
    context: TableContext,
    state: TableState,
    change: (
      definition: TableDefinition,
      current: TableState,
    ) => TableDefinition | undefined | Promise<TableDefinition | undefined>,
  ): Promise<TableState> {
    const { table } = state;
    for (;;) {
      const current = await table.successorOf(state, context.signal);
      current.checkWritable();
      const definition = await change(current.definition, current);
      if (!definition) return current;
      checkDefinition(definition);
      const bytes = encodeSchema(current.schema.id + 1, definition, current.schema);
      const added = await addSchema(context, table, current.schema, bytes);
      if (added) return added.state?.id === state.id ? added.state : table.successorOf(state);
    }
  }

  /** Ends the table for every reader and writer. False if another change came first. Its files are left to the caller. */
  async markDropped(context: TableContext, { table, schema, definition }: TableState): Promise<boolean> {
    const bytes = encodeSchema(schema.id + 1, definition, schema, { [DROPPED]: randomId() });
    return (await addSchema(context, table, schema, bytes)) !== undefined;
  }
}
