// A pipeline is plain data, which any thread can run on any of its tasks.
import type { Arena } from "../core/arena.js";
import type { Address, Coded, Flat } from "../core/vector.js";
import type { Batch } from "../expr/batch.js";
import type { Evaluator } from "../expr/evaluator.js";
import type { ColumnId } from "../expr/expression.js";
import type { CachedColumn, Chunk } from "../segment/segment.js";
import type { GroupsTask } from "./aggregate/finish.js";
import type { AggregateSpec } from "./aggregate/sink.js";
import type { CollectSpec } from "./collect.js";
import type { Quota } from "./quota.js";
import type { Step } from "./step.js";
import type { TermSpec } from "./term-sink.js";
import type { JobTask } from "./threads/jobs.js";
import type { WriteSpec } from "./write/sinks.js";

/** Rows that an earlier pipeline left in the shared memory. */
export interface MemoryTask {
  readonly format: "memory";
  readonly length: number;
  readonly vectors: readonly (Flat | Coded)[];
}

export type Task = Chunk | MemoryTask | GroupsTask | JobTask;

/** A `counter` is the address of the number of rows that have come out. */
export type Source =
  | { readonly kind: "scan"; readonly columns: readonly CachedColumn[]; readonly counter: Address }
  | { readonly kind: "memory"; readonly ids: readonly ColumnId[]; readonly counter: Address };

export interface Pipeline {
  /** The parent of whatever its threads allocate. */
  readonly arena: Address;
  readonly bytesReadCounter: Address;
  /** The most rows that a step puts in one batch. */
  readonly chunkRows: number;
  /** Only for a sink that collects. */
  readonly quota?: Quota;
  readonly source: Source;
  readonly steps: readonly Step[];
  readonly sink: CollectSpec | AggregateSpec | WriteSpec | TermSpec;
}

/** What one thread's steps and sink are built from. */
export interface SinkSetting {
  /** For what must outlive this thread's part in the pipeline; the sink allocates in children of it. */
  readonly shared: Arena;
  /** This thread's, for as long as it runs the pipeline. */
  readonly own: Arena;
  readonly evaluator: Evaluator;
  readonly chunkRows: number;
}

/** Where a pipeline's rows end, on one thread. Its state and outputs are plain data. */
export interface Sink {
  /** Handed back to this thread's sink in the pipeline's next round. */
  readonly state?: unknown;
  /** `batch` is not empty. Returns its output, if it has one. */
  consume(batch: Batch): unknown;
  /** Whether nothing more of a task can matter, after these outputs of it. */
  hasEnough?(outputs: readonly unknown[]): boolean;
}
