// Feeds a pipeline its tasks a wave at a time, and fetches the next wave's bytes while one is computed.
import type { Arena } from "../core/arena.js";
import type { Expr } from "../expr/expression.js";
import type { Parcel } from "../segment/segment.js";
import type { Execution } from "./execution.js";
import type { Pipeline, Source, Task } from "./pipeline.js";
import { PipelineThread } from "./pipeline-thread.js";
import { nextTaskCount, QUOTA_BYTES } from "./quota.js";
import type { Step } from "./step.js";
import { runAlone, runRound } from "./threads/round.js";

/** A pipeline that lacks its sink. */
export interface Flow {
  /** The parent of all that the flow allocates, so that an operator which gives up on it can free that. */
  readonly arena: Arena;
  readonly source: Source;
  readonly steps: readonly Step[];
  /** Asked once. */
  parcels(): AsyncIterable<Parcel<Task>> | Iterable<Parcel<Task>>;
  /** Before it runs: lets the source skip rows that do not meet all of the conditions. */
  narrow?(conditions: readonly Expr[]): void;
  /** After it has run: frees what the steps hold. */
  release?(): void;
}

/** How many tasks a wave may have. */
export type Pace =
  | number
  /** The sink gives nothing before the end. */
  | "all"
  /** Few enough that their outputs can wait for the consumer. */
  | "steady"
  /** One at first, since the consumer may need no more. */
  | "cautious";

const MAX_WAVE_TASKS = 4096;
const STEADY_TASKS_PER_THREAD = 2;
/** Below this share of the work that starts a thread, even telling a running one costs more than it saves. */
const LIGHT_SHARE = 1 / 4;
/** From this share of it, a responsive engine's calling thread does not risk a long task. */
const LEFT_SHARE = 1 / 16;
const WAVE_SHARE = 1 / 8;
const MAX_WAVE_BYTES = 16 << 20;

interface Wave {
  readonly tasks: Task[];
  /** Of these tasks and all before them. */
  readonly work: number;
  readonly cachedWork: number;
  /** The parcels whose last task is among them. */
  readonly finished: Parcel<Task>[];
  readonly isLast: boolean;
}

class Waves {
  readonly #parcels: AsyncIterator<Parcel<Task>> | Iterator<Parcel<Task>>;
  readonly #maxBytes: number;
  readonly #unreleased = new Set<Parcel<Task>>();
  #current: Parcel<Task> | undefined;
  #taken = 0;
  #work = 0;
  #cachedWork = 0;

  constructor(flow: Flow, memoryLimit: number) {
    const parcels = flow.parcels();
    this.#parcels = Symbol.asyncIterator in parcels ? parcels[Symbol.asyncIterator]() : parcels[Symbol.iterator]();
    this.#maxBytes = Math.min(memoryLimit * WAVE_SHARE, MAX_WAVE_BYTES);
  }

  async next(maxTasks: number): Promise<Wave> {
    const tasks: Task[] = [];
    const finished: Parcel<Task>[] = [];
    const loads: Promise<void>[] = [];
    let isLast = false;
    try {
      for (let bytes = 0; tasks.length < maxTasks && bytes < this.#maxBytes; ) {
        if (!this.#current) {
          const { done, value } = await this.#parcels.next();
          isLast = done === true;
          if (done) break;
          [this.#current, this.#taken] = [value, 0];
          this.#unreleased.add(value);
          this.#work += value.work;
          this.#cachedWork += value.cachedWork ?? Number.POSITIVE_INFINITY;
          if (value.load) loads.push(handled(value.load()));
        }
        const parcel: Parcel<Task> = this.#current;
        while (this.#taken < parcel.tasks.length && tasks.length < maxTasks) tasks.push(parcel.tasks[this.#taken++]);
        if (this.#taken < parcel.tasks.length) break;
        finished.push(parcel);
        bytes += parcel.heldBytes ?? 0;
        this.#current = undefined;
      }
    } finally {
      // No load may still be running when the memory that it writes to is freed.
      if (loads.length > 0) await Promise.allSettled(loads);
    }
    if (loads.length > 0) await Promise.all(loads);
    return { tasks, work: this.#work, cachedWork: this.#cachedWork, finished, isLast };
  }

  release(parcels: Iterable<Parcel<Task>>): void {
    for (const parcel of parcels) if (this.#unreleased.delete(parcel)) parcel.release?.();
  }

  async close(): Promise<void> {
    this.release(this.#unreleased);
    await this.#parcels.return?.();
  }
}

/** Its failure is awaited later, or not at all if the statement has ended by then. */
function handled<T>(promise: Promise<T>): Promise<T> {
  promise.catch(() => {});
  return promise;
}

export interface PipelineRun {
  /** Holds the sink's states and outputs. */
  readonly arena: Arena;
  readonly sink: Pipeline["sink"];
  readonly pace: Pace;
  /** Takes the sink's state on each thread that had a part. */
  readonly states?: unknown[];
}

/** Gives the outputs of each wave, in the order of the tasks. */
export async function* runPipeline(execution: Execution, flow: Flow, run: PipelineRun): AsyncGenerator<unknown[]> {
  const { engine, bytesReadCounter, tuning } = execution;
  const { arena, sink, pace, states = [] } = run;
  // Fetching ahead from another pipeline would run that one, and with a LIMIT may be for nothing.
  const fetchesAhead = flow.source.kind === "scan" && pace !== "cautious";
  const counters = fetchesAhead && sink.kind === "collect" && flow.steps.length > 0 ? arena.allocateZeroed(16) : 0;
  const maxBytes = Math.min(QUOTA_BYTES, execution.batchBytes);
  const quota = counters ? { bytes: counters, tasks: counters + 8 } : undefined;
  const pipeline = {
    quota,
    arena: arena.address,
    bytesReadCounter,
    chunkRows: execution.rowsPerBatch(0),
    source: flow.source,
    steps: flow.steps,
    sink,
  };
  const steady = engine.settings.threads * STEADY_TASKS_PER_THREAD;
  const paced = typeof pace === "number" ? pace : pace === "all" ? MAX_WAVE_TASKS : steady;
  let maxTasks = paced;
  const { kernels } = arena.runtime;
  const own = new PipelineThread(engine, pipeline);
  const waves = new Waves(flow, engine.settings.memoryLimit);
  let coming: Promise<Wave> | undefined;
  try {
    let wave = await waves.next(pace === "cautious" ? 1 : maxTasks);
    for (;;) {
      execution.check();
      coming = fetchesAhead && !wave.isLast ? handled(waves.next(maxTasks)) : undefined;
      const isWorthThreads = wave.work >= tuning.parallelWork;
      const { responsive } = engine.settings;
      const isLeft = responsive && wave.work >= tuning.parallelWork * LEFT_SHARE;
      const isLight = wave.cachedWork < tuning.parallelWork * LIGHT_SHARE;
      let first = 0;
      do {
        const tasks = wave.tasks.slice(first, first + maxTasks);
        const isAlone = tasks.length === 1 && sink.kind === "collect" && flow.steps.length > 0;
        const limited = quota && tasks.length > paced ? { ...pipeline, quota: { ...quota, maxBytes } } : pipeline;
        if (quota) kernels.fillMemory(counters, 0, 16);
        if (isAlone) yield* runAlone(execution, own, tasks[0]);
        const outputs = isAlone
          ? []
          : await runRound(execution, { pipeline: limited, tasks, isWorthThreads, isLight, isLeft, own, states });
        first += limited === pipeline ? tasks.length : kernels.readCounter(counters + 8);
        if (quota) maxTasks = nextTaskCount(maxTasks, kernels.readCounter(quota.bytes) / maxBytes, paced);
        if (first === wave.tasks.length) waves.release(wave.finished);
        states[0] = own.sink.state;
        if (outputs.length > 0) yield outputs;
      } while (first < wave.tasks.length);
      if (wave.isLast) break;
      wave = await (coming ?? waves.next(maxTasks));
    }
  } finally {
    if (coming) await Promise.allSettled([coming]);
    if (engine.lost) own.rest();
    else own.close();
    await waves.close();
    if (!engine.lost) flow.release?.();
  }
}
