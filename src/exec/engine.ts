import type { Host } from "../core/host.js";
import { Runtime, type RuntimeSetup } from "../core/runtime.js";
import { CacheIds } from "../segment/cache-ids.js";
import { FileSegments } from "../segment/file-table.js";
import { forgetSidecars } from "../segment/indexes/sidecars.js";
import { createFooters, type Footers } from "../segment/parquet-chunks.js";
import type { Tuning } from "../segment/segment.js";
import type { Thread } from "./pipeline-thread.js";
import { Pool } from "./threads/pool.js";

export const DEFAULT_TUNING: Tuning = {
  // Three of parquet-mr's pages, which hold at most 20,000 rows.
  chunkRows: 60_000,
  chunkBytes: 16 << 20,
  parallelWork: 4 << 20,
};

export interface EngineSettings extends Omit<RuntimeSetup, "memory"> {
  readonly threads: number;
  /** Whether a further worker stands in for the calling thread. */
  readonly responsive?: boolean;
  readonly tuning: Tuning;
}

/** How long a closed database's engine waits for the next one. */
const SPARE_MS = 2000;
/** What an engine holds when it holds nothing of any query: the cache's buckets, and the workers' board. */
const MAX_EMPTY_BYTES = 2 << 20;

let spare: { readonly engine: Engine; readonly cancelExpiry: () => void } | undefined;

function takeSpare(): Engine | undefined {
  const taken = spare;
  spare = undefined;
  taken?.cancelExpiry();
  return taken?.engine;
}

/** One memory, with the threads and caches that belong to it. It holds nothing that storage cannot give again. */
export class Engine implements Thread {
  readonly runtime: Runtime;
  readonly pool: Pool;
  readonly ids = new CacheIds();
  files: FileSegments;
  /** Statements that have started and not ended. */
  executionCount = 0;
  /** Why the memory cannot be trusted any more: a trap, or the death of a worker. */
  lost: { readonly cause: unknown } | undefined;
  #lastPause = Promise.resolve();

  /**
   * An engine with empty caches. Starting threads and touching fresh pages cost more than most queries, so it is the one
   * that was closed a moment ago if that has the same settings.
   */
  static open(host: Host, settings: EngineSettings): Engine {
    const engine = takeSpare();
    if (engine && !engine.lost && engine.#suits(host, settings)) return engine;
    engine?.pool.close();
    return new Engine(host, settings);
  }

  private constructor(
    readonly host: Host,
    readonly settings: EngineSettings,
  ) {
    const { modules, memoryLimit, timeZone, threads, responsive } = settings;
    this.runtime = Runtime.create({ modules, memoryLimit, timeZone }, host.codecs);
    this.files = new FileSegments(createFooters(memoryLimit));
    this.pool = new Pool(this.runtime, host.workers, responsive ? threads + 1 : threads, (cause) =>
      this.abandon(cause),
    );
  }

  get footers(): Footers {
    return this.files.footers;
  }

  /** Resolves after timers and I/O have had a turn. In a responsive engine they get one between any two statements' turns. */
  pause(): Promise<void> {
    if (!this.settings.responsive) return this.host.pause();
    this.#lastPause = this.#lastPause.then(() => this.host.pause());
    return this.#lastPause;
  }

  abandon(cause: unknown): void {
    this.lost ??= { cause };
    this.pool.terminate();
  }

  /** The caller must not use it again, though statements that are running may end. */
  close(): void {
    const { kernels } = this.runtime;
    const canWait = !this.lost && this.executionCount === 0;
    if (canWait) kernels.cacheClear();
    if (!canWait || !this.host.later || kernels.heapUsedBytes() >>> 0 > MAX_EMPTY_BYTES) {
      this.pool.close();
      return;
    }
    this.files = new FileSegments(createFooters(this.settings.memoryLimit));
    forgetSidecars(this.ids);
    takeSpare()?.pool.close();
    spare = { engine: this, cancelExpiry: this.host.later(() => takeSpare()?.pool.close(), SPARE_MS) };
  }

  #suits({ codecs }: Host, settings: EngineSettings): boolean {
    const ours = this.host.codecs;
    const isSameCode =
      settings.modules === this.settings.modules && codecs?.gzip === ours?.gzip && codecs?.brotli === ours?.brotli;
    return isSameCode && JSON.stringify(settings) === JSON.stringify(this.settings);
  }
}
