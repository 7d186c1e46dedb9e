import { Catalogs } from "../catalog/index.js";
import type { PinotTable } from "../catalog/pinot/index.js";
import type { Host } from "../core/host.js";
import type { Engine } from "../exec/engine.js";
import { MetadataCache } from "../formats/paimon/index.js";
import { Maintenance } from "../ingest/maintenance.js";
import { Realtime } from "../ingest/realtime/realtime.js";
import type { Background } from "../ingest/realtime/sealer.js";
import type { StreamHost, StreamSource } from "../ingest/streams/source.js";
import { type Parameters, templateSql } from "../plan/parameters.js";
import type { LoadSource } from "../segment/source-table.js";
import { stayAwake } from "../storage/concurrency.js";
import { FileResolver } from "../storage/file-resolver.js";
import { MemoryWarehouse } from "../storage/memory-warehouse.js";
import type { StorageHost } from "../storage/options.js";
import type { Storage } from "../storage/storage.js";
import { Calls, type Shared } from "./calls.js";
import { type AllConsumers, type ConsumeOptions, type Consumer, Consumers } from "./consume.js";
import { type CreatedTable, createPinotTable } from "./create-table.js";
import { type InsertOptions, type InsertResult, type InsertRows, insert } from "./insert.js";
import { Load, type LoadOptions, type LoadResult } from "./load.js";
import { locateDatabase } from "./location.js";
import { engineSettings, type OpenOptions, type QueryOptions } from "./options.js";
import { PlanCache } from "./plan-cache.js";
import type { Request } from "./planning.js";
import { type BatchForm, type JsonBatch, jsonBatches } from "./printing.js";
import type { QueryResult } from "./result.js";
import { runScript } from "./script.js";
import { sealTables } from "./seal.js";
import { tableNameParts } from "./table-name.js";

/** Of the memory limit, and beside it: the decoded snapshots and manifests that are kept. */
const METADATA_SHARE = 1 / 16;

export type Row = Record<string, unknown>;

/** Made by `open`. Any number of queries may run on it at once. */
export class Database {
  readonly #calls: Calls;
  readonly #shared: Shared;
  readonly #realtime: Realtime;
  readonly #consumers: Consumers;
  #closing: Promise<void> | undefined;

  /** @internal */
  constructor(
    host: Host & StorageHost & StreamHost,
    location: string | URL | Storage | undefined,
    options: OpenOptions,
  ) {
    const settings = engineSettings(options, host);
    const resolver = new FileResolver(host, options);
    const home = locateDatabase(host, location, options.storage);
    const inMemory = home.storage instanceof MemoryWarehouse ? home.storage : undefined;
    const calls = new Calls({ ...host, codecs: { ...options.codecs, ...host.codecs } }, settings, inMemory);
    const metadata = new MetadataCache(settings.memoryLimit * METADATA_SHARE);
    const catalogs = new Catalogs(resolver, home, options.readOnly ?? false, metadata);
    const { warehouse } = catalogs;
    const maintenance = new Maintenance(warehouse, () => calls.engine, host);
    const background: Background = {
      endsWorkWithRequest: host.endsWorkWithRequest,
      run: calls.inBackground,
      warn: (table, error) => maintenance.warn(table, error),
    };
    const useRules = options.testing?.useRules ?? true;
    this.#calls = calls;
    this.#shared = { resolver, catalogs, maintenance, plans: new PlanCache(), useRules };
    this.#realtime = new Realtime(warehouse, background);
    this.#consumers = new Consumers({
      ...background,
      environment: host.environment,
      loadConnector: host.loadConnector,
      warehouse,
      memoryLimit: settings.memoryLimit,
      append: (name, batch) => this.#realtime.append(name, batch),
      query: (sql) => this.query(sql),
    });
    calls.start();
  }

  /** Runs one statement or several, and returns the last one's result. */
  async query<T = Row>(sql: string, parameters?: Parameters, options: QueryOptions = {}): Promise<QueryResult<T>> {
    let last: QueryResult<T> | undefined;
    for await (const result of runScript<T>(this.#calls, this.#shared, sql, parameters, options, "whole"))
      last = result;
    return last as QueryResult<T>;
  }

  /** As `query`, with each `${value}` a parameter. */
  async sql<T = Row>(parts: TemplateStringsArray, ...values: unknown[]): Promise<QueryResult<T>> {
    return this.query(templateSql(parts), values);
  }

  /**
   * As `query`, but a batch at a time, and at least one. Little is computed ahead of the consumer, and leaving the loop
   * ends the query. Each result's `stats` cover all so far.
   */
  stream<T = Row>(
    sql: string,
    parameters?: Parameters,
    options: QueryOptions = {},
  ): AsyncGenerator<QueryResult<T>, void> {
    return this.streamAs("columns", sql, parameters, options);
  }

  /** As `stream`, with each batch as the bytes of JSON Lines. It is far quicker than printing `rows`. */
  streamJson(sql: string, parameters?: Parameters, options: QueryOptions = {}): AsyncGenerator<JsonBatch, void> {
    return jsonBatches(this.streamAs("jsonl", sql, parameters, options));
  }

  /** @internal */
  streamAs<T = Row>(
    form: BatchForm,
    sql: string,
    parameters: Parameters | undefined,
    options: QueryOptions,
  ): AsyncGenerator<QueryResult<T>, void> {
    return runScript(this.#calls, this.#shared, sql, parameters, options, form);
  }

  /** Adds the records of files, bytes or a stream to a table, all or nothing. A table that is new is created. */
  async load(table: string, source: LoadSource, options: LoadOptions = {}): Promise<LoadResult> {
    const load = new Load(table, source, options);
    return this.#calls.perform(
      this.#shared,
      { signal: options.signal, onProgress: load.reportProgress },
      load.run,
      () => load.canRepeat,
    );
  }

  /** Adds objects to a table, which is created if it is new. They are durable and visible once it resolves. */
  async insert(table: string, rows: InsertRows, options: InsertOptions = {}): Promise<InsertResult> {
    this.#calls.checkOpen();
    const name = this.#shared.catalogs.ownName(tableNameParts(table));
    const inserted = insert((batch) => this.#realtime.append(name, batch), rows, options);
    return this.#calls.host.endsWorkWithRequest ? inserted.finally(stayAwake()) : inserted;
  }

  /** Starts to read a stream into a table: that of its stream config, or `source`. Each message counts once. */
  async consume(table: string, source?: StreamSource, options: ConsumeOptions = {}): Promise<Consumer> {
    this.#calls.checkOpen();
    return this.#consumers.consume(this.#shared.catalogs.ownName(tableNameParts(table)), source, options);
  }

  /** Keeps a consumer running for every table that has a stream config, now or later. */
  async consumeAll(options: Pick<ConsumeOptions, "onError"> = {}): Promise<AllConsumers> {
    this.#calls.checkOpen();
    return this.#consumers.consumeAll(options);
  }

  /** Writes the inserted rows of a table, or of every table, as segments, which other engines can read too. */
  async seal(table?: string): Promise<void> {
    return this.#calls.perform(this.#shared, {}, (request) => sealTables(request, table));
  }

  /** From Pinot's schema and table config. */
  async createTable(table: PinotTable): Promise<CreatedTable> {
    return this.#calls.perform(this.#shared, {}, (request) => createPinotTable(request, table));
  }

  /** Does whatever sealing, compaction, expiry and clean-up is due, for hosts that give no time between calls. */
  async maintain(options: Pick<QueryOptions, "signal"> = {}): Promise<void> {
    return this.#calls.perform(this.#shared, options, ({ execution }) =>
      this.#shared.maintenance.maintainAll(execution),
    );
  }

  /** Lets SQL say `FROM 'name'`. Bytes are copied. */
  registerFile(name: string, content: Uint8Array | Blob): void {
    this.#calls.checkOpen();
    this.#shared.resolver.register(name, content);
  }

  /**
   * Ends running queries with CLOSED, finishes and seals inserts, and lets the threads and the memory go. Results stay
   * usable.
   */
  close(): Promise<void> {
    this.#closing ??= this.#close();
    return this.#closing;
  }

  async #close(): Promise<void> {
    const stopped = this.#consumers.close();
    this.#calls.close();
    try {
      await stopped;
      await this.#realtime.close();
    } finally {
      await this.#shared.maintenance.close();
      this.#calls.release();
    }
  }

  /** @internal For calls that only some entry points have. `work` is not repeated. */
  perform<T>(options: QueryOptions, work: (request: Request) => Promise<T>): Promise<T> {
    return this.#calls.perform(this.#shared, options, work, () => false);
  }

  /** @internal */
  get realtime(): Realtime {
    return this.#realtime;
  }

  /** @internal */
  get engine(): Engine {
    return this.#calls.engine;
  }
}
