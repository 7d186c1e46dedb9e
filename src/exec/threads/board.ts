// The words of shared memory through which the calling thread offers a job, and workers take part in it.
// A message to a worker costs more than a small query does, so none is sent.
import type { Arena } from "../../core/arena.js";
import { type ErrorCode, type ErrorDetails, VarietalError } from "../../core/errors.js";
import type { Runtime } from "../../core/runtime.js";
import type { Address } from "../../core/vector.js";
import { isSpent, type Quota } from "../quota.js";
import { type Job, readJob, type UnparsedJob, writeJob } from "./job-text.js";

export interface Failure {
  readonly task: number;
  /** Absent for a trap or a bug, after which the memory cannot be trusted. */
  readonly code?: ErrorCode;
  readonly reason: string;
  readonly details?: ErrorDetails;
}

/** What one worker made of a job. */
export interface Report {
  readonly state?: unknown;
  readonly outputs: [task: number, outputs: unknown[]][];
  readonly failure?: Failure;
}

export function describeFailure(task: number, error: unknown): Failure {
  if (!(error instanceof VarietalError)) return { task, reason: String((error as Error | undefined)?.stack ?? error) };
  return { task, code: error.code, reason: error.reason, details: { ...error.details, cause: undefined } };
}

/** Words that different threads write lie on different cache lines. */
const enum Word {
  /** Changes whenever there is news for the workers. */
  Signal = 0,
  Dismissed = 1,
  JobNumber = 2,
  JobAddress = 3,
  JobLength = 4,
  /** Set once the job's outputs are of no use. */
  CalledOff = 5,
  /** OPEN, plus the number of workers that are in the job. */
  Gate = 16,
  NextTask = 32,
  /** For each thread: the address and length of its report. */
  Threads = 48,
}

const WORDS_PER_THREAD = 2;
const OPEN = 1 << 30;
const NO_MORE_TASKS = 1 << 30;
/** Each worker's room for a report when none can be allocated. */
const RESERVE_BYTES = 4096;

const encoder = new TextEncoder();

export class Board {
  readonly #words: Int32Array;
  #quota: Quota | undefined;

  static create(arena: Arena, threads: number): Board {
    const address = arena.allocateZeroed(Board.#reserveOffset(threads, threads));
    return new Board(arena.runtime, address, threads);
  }

  static #reserveOffset(threads: number, thread: number): number {
    return (Word.Threads + threads * WORDS_PER_THREAD) * 4 + thread * RESERVE_BYTES;
  }

  constructor(
    private readonly runtime: Runtime,
    readonly address: Address,
    private readonly threads: number,
  ) {
    // Growth never moves shared memory, so this view stays good.
    this.#words = runtime.i32.subarray(address >>> 2, (address >>> 2) + Word.Threads + threads * WORDS_PER_THREAD);
  }

  claimTask(): number {
    return isSpent(this.runtime, this.#quota) ? NO_MORE_TASKS : Atomics.add(this.#words, Word.NextTask, 1);
  }

  stopClaims(): void {
    Atomics.store(this.#words, Word.NextTask, NO_MORE_TASKS);
  }

  // For the calling thread.

  /** The job's text goes into `arena`. */
  publish(arena: Arena, job: Job): void {
    // They wake while it is written.
    this.#signal();
    const { address, length } = arena.copyInText(writeJob(job));
    const words = this.#words;
    this.#quota = job.pipeline.quota;
    words[Word.JobAddress] = address;
    words[Word.JobLength] = length;
    words[Word.CalledOff] = 0;
    words[Word.JobNumber]++;
    Atomics.store(words, Word.NextTask, 0);
    Atomics.store(words, Word.Gate, OPEN);
    this.#signal();
  }

  areClaimed(taskCount: number): boolean {
    return Atomics.load(this.#words, Word.NextTask) >= taskCount;
  }

  /** Lets workers drop the tasks that they are in. */
  callOff(): void {
    Atomics.store(this.#words, Word.CalledOff, 1);
  }

  /** No worker joins after this. */
  closeGate(): void {
    Atomics.and(this.#words, Word.Gate, ~OPEN);
  }

  get isEmpty(): boolean {
    return Atomics.load(this.#words, Word.Gate) === 0;
  }

  /** Resolves when a worker leaves or the time is up. It keeps no process alive, and not every engine can offer it. */
  workerLeaving(timeoutMs: number): Promise<unknown> | undefined {
    const inside = Atomics.load(this.#words, Word.Gate);
    return inside === 0
      ? Promise.resolve()
      : Atomics.waitAsync && Promise.resolve(Atomics.waitAsync(this.#words, Word.Gate, inside, timeoutMs).value);
  }

  /** Undefined if that worker had no part in the job. */
  takeReport(thread: number): Report | undefined {
    const at = Word.Threads + thread * WORDS_PER_THREAD;
    const length = this.#words[at + 1];
    this.#words[at + 1] = 0;
    return length > 0 ? JSON.parse(this.runtime.readText(this.#words[at] >>> 0, length)) : undefined;
  }

  dismiss(): void {
    Atomics.store(this.#words, Word.Dismissed, 1);
    this.stopClaims();
    this.#signal();
  }

  #signal(): void {
    Atomics.add(this.#words, Word.Signal, 1);
    Atomics.notify(this.#words, Word.Signal);
  }

  // For workers.

  get isCalledOff(): boolean {
    return Atomics.load(this.#words, Word.CalledOff) !== 0;
  }

  /**
   * Blocks until it has joined a job other than number `done`, and returns that; or undefined once dismissed.
   * It spins for `spinMs` before it sleeps, since a query's pipelines follow each other closely and waking is slow.
   */
  join(done: number, spinMs: number): { number: number; job: UnparsedJob } | undefined {
    const words = this.#words;
    let sleepAt = performance.now() + spinMs;
    for (;;) {
      const signal = Atomics.load(words, Word.Signal);
      if (Atomics.load(words, Word.Dismissed)) return undefined;
      const gate = Atomics.load(words, Word.Gate);
      if (gate & OPEN && Atomics.load(words, Word.JobNumber) !== done) {
        if (Atomics.compareExchange(words, Word.Gate, gate, gate + 1) === gate) break;
      } else if (performance.now() > sleepAt) {
        Atomics.wait(words, Word.Signal, signal);
        sleepAt = performance.now() + spinMs;
      }
    }
    const text = this.runtime.readText(words[Word.JobAddress] >>> 0, words[Word.JobLength]);
    const job = readJob(text);
    this.#quota = job.pipeline.quota;
    return { number: words[Word.JobNumber], job };
  }

  /** `allocate` finds room for a long report. If it cannot, that failure is reported in its place. */
  leave(thread: number, report: Report, allocate: (bytes: number) => Address): void {
    const bytes = encoder.encode(JSON.stringify(report));
    let address = this.address + Board.#reserveOffset(this.threads, thread);
    try {
      if (bytes.length > RESERVE_BYTES) address = allocate(bytes.length);
    } catch (error) {
      const failure = describeFailure(0, error);
      this.leave(
        thread,
        { outputs: [], failure: { ...failure, reason: failure.reason.slice(0, RESERVE_BYTES / 8) } },
        allocate,
      );
      return;
    }
    this.runtime.u8.set(bytes, address);
    this.#words.set([address, bytes.length], Word.Threads + thread * WORDS_PER_THREAD);
    Atomics.sub(this.#words, Word.Gate, 1);
    Atomics.notify(this.#words, Word.Gate);
  }
}
