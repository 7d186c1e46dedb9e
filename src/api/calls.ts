// The calls that are under way on one database, and the memory that they run in.
import { VarietalError } from "../core/errors.js";
import type { Host } from "../core/host.js";
import { RecentMap } from "../core/recent-map.js";
import { Engine, type EngineSettings } from "../exec/engine.js";
import { Execution } from "../exec/execution.js";
import { stayAwake } from "../storage/concurrency.js";
import type { MemoryWarehouse } from "../storage/memory-warehouse.js";
import { Cancellation } from "./cancellation.js";
import type { QueryOptions } from "./options.js";
import type { Request } from "./planning.js";
import { retrying } from "./recovery.js";

const REMEMBERED_KEYS = 10_000;

/** Sends the workers away if a database is dropped without being closed. */
const forgotten = new FinalizationRegistry<Engine>((engine) => engine.close());

/** What a request has of its database. */
export type Shared = Pick<Request, "resolver" | "catalogs" | "maintenance" | "plans" | "useRules">;

interface Memory extends Pick<Request, "foundKeys"> {
  readonly engine: Engine;
}

export class Calls {
  readonly #running = new Set<Cancellation>();
  #memory: Memory | undefined;
  #isClosed = false;

  constructor(
    readonly host: Host,
    private readonly settings: EngineSettings,
    private readonly inMemory: MemoryWarehouse | undefined,
  ) {}

  /** A new one if the last has been lost. */
  get engine(): Engine {
    return this.#liveMemory().engine;
  }

  /** Makes the memory now, so that a failure shows when the database is opened. */
  start(): void {
    this.#liveMemory();
  }

  checkOpen(): void {
    if (this.#isClosed) throw closedError();
  }

  /** Until `end`, closing cancels the call. */
  begin(options: QueryOptions): Cancellation {
    const cancellation = new Cancellation(options);
    this.#running.add(cancellation);
    return cancellation;
  }

  end(cancellation: Cancellation): void {
    cancellation.dispose();
    this.#running.delete(cancellation);
  }

  /** The caller closes its execution. */
  request(
    { resolver, catalogs, maintenance, plans, useRules }: Shared,
    { signal }: Cancellation,
    { onProgress, dialect }: QueryOptions,
    sql = "",
    parameters?: Request["parameters"],
  ): Request {
    this.checkOpen();
    const { engine, foundKeys } = this.#liveMemory();
    const execution = new Execution(engine, signal, onProgress);
    if (this.host.endsWorkWithRequest) execution.onClose(stayAwake());
    return { execution, resolver, catalogs, maintenance, foundKeys, plans, sql, dialect, parameters, useRules };
  }

  /** Runs what is not SQL as a statement is run. `canRepeat` is asked if the memory is lost. */
  async perform<T>(
    shared: Shared,
    options: QueryOptions,
    work: (request: Request) => Promise<T>,
    canRepeat?: () => boolean,
  ): Promise<T> {
    const cancellation = this.begin(options);
    try {
      return await retrying(() => this.request(shared, cancellation, options), work, canRepeat);
    } finally {
      this.end(cancellation);
    }
  }

  /** As `perform`, for work that closing waits for. */
  readonly inBackground = <T>(work: (execution: Execution) => Promise<T>): Promise<T> => {
    // workerd lets only the request that made a signal use it.
    const start = () => ({ execution: new Execution(this.engine, new AbortController().signal) });
    return retrying(start, ({ execution }) => work(execution));
  };

  /** Cancels the calls, and refuses more. Background work may go on until `release`. */
  close(): void {
    this.#isClosed = true;
    for (const running of this.#running) running.cancel(closedError());
  }

  release(): void {
    this.inMemory?.close(this.#memory?.engine.lost !== undefined);
    this.#memory?.engine.close();
    this.#memory = undefined;
    forgotten.unregister(this);
  }

  #liveMemory(): Memory {
    if (!this.#memory) this.checkOpen();
    if (!this.#memory || this.#memory.engine.lost) {
      this.#memory = { engine: Engine.open(this.host, this.settings), foundKeys: new RecentMap(REMEMBERED_KEYS) };
      this.inMemory?.chargeTo(this.#memory.engine.runtime);
      forgotten.unregister(this);
      forgotten.register(this, this.#memory.engine, this);
    }
    return this.#memory;
  }
}

function closedError(): VarietalError {
  return new VarietalError("CLOSED", "The database is closed");
}
