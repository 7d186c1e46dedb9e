import { Arena } from "../core/arena.js";
import type { ThreadHost } from "../core/host.js";
import type { Runtime } from "../core/runtime.js";
import { type Batch, batchOf } from "../expr/batch.js";
import { Evaluator } from "../expr/evaluator.js";
import { implementationOf } from "../functions/registry.js";
import type { Footers } from "../segment/parquet-chunks.js";
import { Scanner } from "../segment/scanner.js";
import { finishAggregate } from "./aggregate/finish.js";
import { AggregateSink, type AggregateState } from "./aggregate/sink.js";
import { CollectSink, type StoredBatch } from "./collect.js";
import type { Pipeline, Sink, Task } from "./pipeline.js";
import { compileStep, type Transform } from "./step.js";
import { TermSink } from "./term-sink.js";
import { doJob, type JobTask } from "./threads/jobs.js";
import { createWriteSink } from "./write/sinks.js";

/** What a thread keeps from query to query. */
export interface Thread {
  readonly runtime: Runtime;
  readonly host: ThreadHost;
  readonly footers: Footers;
}

/** One thread's part in one pipeline. */
export class PipelineThread {
  readonly sink: Sink;
  readonly #own: Arena;
  readonly #batchArena: Arena;
  readonly #evaluator: Evaluator;
  readonly #scanner: Scanner | undefined;
  readonly #steps: readonly Transform[];

  /** `state` is what this thread's sink left at the end of an earlier round. */
  constructor(
    { runtime, host, footers }: Thread,
    private readonly pipeline: Pipeline,
    state?: unknown,
  ) {
    const { source, steps, sink, bytesReadCounter } = pipeline;
    const shared = new Arena(runtime, pipeline.arena);
    const own = shared.child();
    const evaluator = new Evaluator(own, implementationOf);
    this.#own = own;
    this.#batchArena = own.child();
    this.#evaluator = evaluator;
    if (source.kind === "scan") {
      const countBytesRead = (bytes: number): void => runtime.kernels.addToCounter(bytesReadCounter, bytes);
      const setting = { arena: own, host, footers, createMemo: evaluator.createMemo.bind(evaluator), countBytesRead };
      this.#scanner = new Scanner(setting, source.columns);
    }
    const setting = { shared, own, evaluator, chunkRows: pipeline.chunkRows };
    this.#steps = steps.map((step) => compileStep(setting, step));
    this.sink =
      sink.kind === "collect"
        ? new CollectSink(setting, sink)
        : sink.kind === "aggregate"
          ? new AggregateSink(setting, sink, state as AggregateState)
          : sink.kind === "terms"
            ? new TermSink(setting, sink)
            : createWriteSink(setting, sink);
  }

  /** Adds the task's outputs to `outputs`. A join may make many batches of one, so it pauses between those. */
  *run(task: Task, outputs: unknown[]): Generator<void> {
    try {
      if (task.format === "job") {
        outputs.push(doJob(task, this.#batchArena, new Arena(this.#own.runtime, this.pipeline.arena)));
        return;
      }
      const batch = this.#open(task);
      this.#own.runtime.kernels.addToCounter(this.pipeline.source.counter, batch.length);
      const { quota } = this.pipeline;
      const { kernels } = this.#own.runtime;
      if (quota) kernels.addToCounter(quota.tasks, 1);
      let isFirst = true;
      for (const rows of this.#through(batch, 0)) {
        if (!isFirst) yield;
        isFirst = false;
        const output = rows.length > 0 ? this.sink.consume(rows) : undefined;
        if (output && quota) kernels.addToCounter(quota.bytes, kernels.arenaBytes((output as StoredBatch).arena));
        if (output !== undefined && outputs.push(output) && this.sink.hasEnough?.(outputs)) return;
      }
    } finally {
      this.#scanner?.endBatch();
      this.#evaluator.endBatch();
      this.#batchArena.reset();
    }
  }

  *#through(batch: Batch, index: number): Generator<Batch> {
    if (index === this.#steps.length || batch.length === 0) {
      yield batch;
      return;
    }
    for (const next of this.#steps[index](batch)) {
      this.#own.runtime.kernels.addToCounter(this.pipeline.steps[index].counter, next.length);
      yield* this.#through(next, index + 1);
    }
  }

  /** Between rounds, which may be long apart, it holds nothing of the host's. */
  rest(): void {
    this.#scanner?.rest();
  }

  /** Frees all but the sink's state and outputs. */
  close(): void {
    this.rest();
    this.#own.free();
  }

  #open(task: Exclude<Task, JobTask>): Batch {
    const { source } = this.pipeline;
    const isInMemory = task.format === "memory" || task.format === "groups";
    if (!isInMemory && this.#scanner) return this.#scanner.batchOf(this.#batchArena, task);
    if (!isInMemory || source.kind !== "memory") throw new TypeError("The task is not of this source");
    const { length, vectors } = task.format === "groups" ? finishAggregate(this.#batchArena, task) : task;
    return batchOf(this.#batchArena, length, (id) => vectors[source.ids.indexOf(id)]);
  }
}
