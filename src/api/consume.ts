// db.consume and db.consumeAll.

import { getByType } from "../catalog/hybrid.js";
import type { TableName } from "../catalog/own-table.js";
import { splitStreams } from "../catalog/stream-properties.js";
import type { TableState } from "../catalog/table-state.js";
import { invalid, VarietalError } from "../core/errors.js";
import type { Background } from "../ingest/realtime/sealer.js";
import { readStreamConfig } from "../ingest/streams/config.js";
import { type ConsumerHost, type Counts, StreamConsumer } from "../ingest/streams/consumer.js";
import { Decoder } from "../ingest/streams/decoder.js";
import type { MessageFormat, StreamHost, StreamSource } from "../ingest/streams/source.js";
import { pause } from "../storage/concurrency.js";
import type { StorageHost } from "../storage/options.js";
import { checkNames } from "./options.js";

export interface ConsumeOptions extends MessageFormat {
  /** Hears of every failure, whether it is retried or ends the consumer. */
  readonly onError?: (error: VarietalError, table: string) => void;
}

/** The counts are of what this consumer has added. */
export interface ConsumerStatus extends Readonly<Counts> {
  readonly table: string;
  readonly state: "running" | "retrying" | "failed" | "finished" | "stopped";
  /** The messages that are yet to be read, if the source tells. */
  readonly lag: number | undefined;
  readonly partitions: readonly { readonly partition: string; readonly position?: string; readonly lag?: number }[];
  /** Why it is retrying, or has failed. */
  readonly error: VarietalError | undefined;
}

export interface Consumer {
  /** Resolves once the batch that is being written is in the table. */
  stop(): Promise<void>;
  status(): ConsumerStatus;
  /** Resolves when the source ends or the consumer is stopped, and rejects if it fails. */
  readonly done: Promise<void>;
}

export interface AllConsumers {
  stop(): Promise<void>;
  status(): ConsumerStatus[];
  /** Looks now for tables whose stream config is new, changed or gone. */
  refresh(): Promise<void>;
}

const OPTIONS = ["format", "csv", "schema", "schemaRegistry", "metadata", "onError"];
const REFRESH_MS = 10_000;

type Stream = readonly [source: StreamSource, decoder: Decoder];

/** A database's consumers. */
export class Consumers {
  readonly #running = new Set<Pick<Consumer, "stop">>();
  #isClosed = false;

  constructor(private readonly host: ConsumerHost & StreamHost & StorageHost & Pick<Background, "warn">) {}

  async consume(name: TableName, source: StreamSource | undefined, options: ConsumeOptions): Promise<Consumer> {
    const { warehouse, run, append } = this.host;
    checkNames(options, source === undefined ? ["onError"] : OPTIONS);
    const isSource =
      typeof source === "function" || Symbol.asyncIterator in Object(source) || "connect" in Object(source);
    if (source !== undefined && !isSource)
      throw invalid("The source must be an async iterable, a function that makes one, kafka() or pulsar()");
    const given = source && ([source, new Decoder(options)] as const);
    const find = (): Promise<TableState> =>
      run(async (execution) => (await getByType(execution, warehouse, name)).state);
    if (!given) await find();
    // It creates a table that is new, and fails for one that takes no rows.
    await append(name, { rows: [] });
    const state = await find();
    return this.#start(state, async () => (given ? [given] : this.#configured(state)), options, true);
  }

  async consumeAll(options: Pick<ConsumeOptions, "onError">): Promise<AllConsumers> {
    checkNames(options, ["onError"]);
    const { warehouse } = this.host;
    warehouse.checkWritable();
    const controller = new AbortController();
    const started = new Map<string, { readonly config: string; readonly consumer: Consumer }>();
    const look = async (): Promise<void> => {
      const gone = new Set(started.keys());
      for (const database of await warehouse.listDatabases()) {
        for (const table of await warehouse.directoriesIn(database)) {
          const state = await table.current().catch((error) => {
            gone.delete(table.label);
            options.onError?.(error, table.label);
          });
          if (!state?.definition.streams || !state.isWritable) continue;
          const [config, last] = [JSON.stringify([state.id, state.definition.streams]), started.get(table.label)];
          gone.delete(table.label);
          if (last?.config === config) continue;
          await last?.consumer.stop();
          if (controller.signal.aborted) return;
          started.set(table.label, {
            config,
            consumer: await this.#start(state, () => this.#configured(state), options, false),
          });
        }
      }
      for (const label of gone) {
        await started.get(label)?.consumer.stop();
        started.delete(label);
      }
    };
    let looking = Promise.resolve();
    const all: AllConsumers = {
      refresh() {
        const next = looking.then(look);
        looking = next.catch(() => {});
        return next;
      },
      status: () => Array.from(started.values(), ({ consumer }) => consumer.status()),
      stop: async () => {
        controller.abort();
        await looking;
        await Promise.all(Array.from(started.values(), ({ consumer }) => consumer.stop()));
        this.#running.delete(all);
      },
    };
    this.#running.add(all);
    const again = (): void => {
      const refresh = () => all.refresh().catch((error) => options.onError?.(error, ""));
      pause(REFRESH_MS, controller.signal).then(
        () => refresh().then(again),
        () => {},
      );
    };
    await all.refresh();
    again();
    return all;
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all(Array.from(this.#running, ({ stop }) => stop()));
  }

  async #configured({ definition, table }: TableState): Promise<Stream[]> {
    const { environment = {}, loadConnector } = this.host;
    const configs = splitStreams(definition.streams).map((properties) => readStreamConfig(properties, environment));
    if (configs.length === 0)
      throw invalid(`The table ${table.label} has no stream config`, "Set its stream properties, or pass a source.");
    if (new Set(configs.map(({ topic }) => topic.topic)).size < configs.length)
      throw invalid("Two streams of one table cannot have the same topic name");
    if (!loadConnector) throw new VarietalError("UNSUPPORTED", "Kafka and Pulsar need Node");
    return Promise.all(
      configs.map(async ({ type, setting, topic, format }): Promise<Stream> => {
        const { fromStreamConfig } = await loadConnector(type);
        return [fromStreamConfig(setting, topic), new Decoder(format)];
      }),
    );
  }

  /** Unless it `throws`, a config that is wrong gives a consumer that has failed. */
  async #start(
    table: TableState,
    open: () => Promise<Stream[]>,
    { onError }: ConsumeOptions,
    throws: boolean,
  ): Promise<Consumer> {
    const { label } = table.table;
    const controller = new AbortController();
    const opening = open();
    await (throws ? opening : opening.catch(() => {}));
    if (this.#isClosed) throw new VarietalError("CLOSED", "The database is closed");
    let consumers: StreamConsumer[] = [];
    let end: ConsumerStatus["state"] | undefined;
    let failure: VarietalError | undefined;
    // What the listener throws is the application's own uncaught error, and must not be taken for the stream's.
    const report = (error: VarietalError): void => queueMicrotask(() => onError?.(error, label));
    const fail = (cause: unknown): void => {
      controller.abort();
      if (failure) return;
      failure =
        cause instanceof VarietalError
          ? cause
          : new VarietalError("INTERNAL", `The consumer failed: ${cause}`, { cause });
      this.host.warn(table.table, new VarietalError(failure.code, `Its stream is no longer read. ${failure.reason}`));
      report(failure);
    };
    const ended = opening
      .then((streams) => {
        consumers = streams.map(
          ([source, decoder]) => new StreamConsumer(this.host, table, source, decoder, controller.signal),
        );
        return Promise.all(consumers.map((each) => each.run(report).catch(fail)));
      })
      .catch(fail)
      .then(() => {
        end = failure ? "failed" : controller.signal.aborted ? "stopped" : "finished";
        this.#running.delete(consumer);
      });
    const done = ended.then(() => failure && Promise.reject(failure));
    done.catch(() => {});
    const consumer: Consumer = {
      done,
      stop() {
        controller.abort();
        return ended;
      },
      status: () => statusOf(label, consumers, failure ? "failed" : end, failure),
    };
    this.#running.add(consumer);
    return consumer;
  }
}

function statusOf(
  table: string,
  consumers: readonly StreamConsumer[],
  end: ConsumerStatus["state"] | undefined,
  failure: VarietalError | undefined,
): ConsumerStatus {
  const error = end ? failure : consumers.find((each) => each.error)?.error;
  const partitions = consumers.flatMap(({ lags, positions }) =>
    Array.from(lags, ([partition, lag]) => ({ partition, position: positions[partition], lag })),
  );
  const total = (name: keyof Counts): number => consumers.reduce((sum, { counts }) => sum + counts[name], 0);
  const isKnown =
    consumers.length > 0 &&
    consumers.every(({ lags }) => lags.size > 0) &&
    partitions.every(({ lag }) => lag !== undefined);
  return {
    table,
    state: end ?? (error ? "retrying" : "running"),
    messageCount: total("messageCount"),
    rowCount: total("rowCount"),
    deadLetterCount: total("deadLetterCount"),
    lag: isKnown ? partitions.reduce((sum, { lag = 0 }) => sum + lag, 0) : undefined,
    partitions,
    error,
  };
}
