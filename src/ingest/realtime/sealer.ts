// Seals, in the background, a table that this process inserts into, and holds its producers back if they outrun that.
import { type LiveState, sealedLogOf } from "../../catalog/log-state.js";
import type { OwnTable } from "../../catalog/own-table.js";
import { hasCode } from "../../core/errors.js";
import type { Host } from "../../core/host.js";
import type { Execution } from "../../exec/execution.js";
import { expireLog, logGraceMs } from "./log-expiry.js";
import { seal } from "./seal.js";
import { fullness, isSealDue, sealTimeMs } from "./seal-limits.js";

/** Inserts wait once the log holds this many times what is due to be sealed. */
const MAX_FULLNESS = 2;
/** After a seal has failed, the next waits this long, unless inserts are waiting for it. */
const RETRY_MS = 1000;
const MAX_TIMER_MS = 2 ** 31 - 1;

/** What a database lends to work that belongs to no one call. */
export interface Background extends Pick<Host, "endsWorkWithRequest"> {
  /** `work` is not cancelled. It runs once more if the memory is lost before it has written. */
  run<T>(work: (execution: Execution) => Promise<T>): Promise<T>;
  warn(table: OwnTable, error: unknown): void;
}

export class Sealer {
  #running: Promise<void> | undefined;
  #timer: { readonly atMs: number; readonly handle: ReturnType<typeof setTimeout> } | undefined;
  #retryAtMs = 0;
  /** When the log of the last seal can go. */
  #expiryAtMs = Number.POSITIVE_INFINITY;
  #isOverfull = false;
  #hasWritten = false;
  #isClosed = false;

  constructor(
    private readonly table: OwnTable,
    private readonly background: Background,
  ) {}

  /** Called after each append, with the table as that left it. */
  consider(execution: Execution, live: LiveState): void {
    this.#hasWritten = true;
    this.#isOverfull = fullness(execution, live) >= MAX_FULLNESS;
    const atMs = this.#nextMs(execution, live);
    if (atMs <= Date.now()) this.#start();
    else this.#wakeAt(atMs);
  }

  /** Waits for the seal that is running. Its failure is a warning. */
  async finish(): Promise<void> {
    await this.#running?.catch(() => {});
  }

  /** Fails as the seal does, so that a log which cannot be sealed stops growing. */
  async makeRoom(): Promise<void> {
    if (!this.#isOverfull) return;
    await this.finish();
    if (this.#isOverfull) await this.#start();
  }

  async close(seals: boolean): Promise<void> {
    this.#isClosed = true;
    clearTimeout(this.#timer?.handle);
    await this.finish();
    if (seals && this.#hasWritten) await this.#seal(() => true);
  }

  #nextMs(execution: Execution, live: LiveState): number {
    const dueMs = fullness(execution, live) >= 1 ? 0 : Math.min(sealTimeMs(live), this.#expiryAtMs);
    return Math.max(dueMs, this.#retryAtMs);
  }

  #wakeAt(atMs: number): void {
    if (this.#timer?.atMs === atMs) return;
    clearTimeout(this.#timer?.handle);
    this.#timer = undefined;
    if (this.#isClosed || this.background.endsWorkWithRequest || atMs === Number.POSITIVE_INFINITY) return;
    const handle = weakTimer(new WeakRef(this), Math.min(Math.max(atMs - Date.now(), 0), MAX_TIMER_MS));
    this.#timer = { atMs, handle };
  }

  wake(): void {
    this.#timer = undefined;
    // A seal that is running may have set this very timer.
    if (this.#running) this.#wakeAt(Date.now() + RETRY_MS / 10);
    else this.#start();
  }

  #start(): Promise<void> | undefined {
    if (this.#running || this.#isClosed) return this.#running;
    const running = this.#seal(isSealDue).finally(() => {
      this.#running = undefined;
    });
    running.catch((error: unknown) => {
      this.#retryAtMs = Date.now() + RETRY_MS;
      this.#wakeAt(this.#retryAtMs);
      this.background.warn(this.table, error);
    });
    this.#running = running;
    return running;
  }

  async #seal(isDue: (execution: Execution, live: LiveState) => boolean): Promise<void> {
    const { table, background } = this;
    try {
      await background.run(async (execution) => {
        const state = await table.current();
        this.#isOverfull &&= state !== undefined;
        if (!state) return;
        const live = await seal(execution, state, isDue);
        this.#isOverfull = fullness(execution, live) >= MAX_FULLNESS;
        if (live.sealed.position > sealedLogOf(state).position)
          this.#expiryAtMs = Date.now() + logGraceMs(state) + RETRY_MS;
        else if (this.#expiryAtMs <= Date.now()) this.#expiryAtMs = Number.POSITIVE_INFINITY;
        this.#wakeAt(this.#nextMs(execution, live));
      });
      // Only now has the seal let go of the log that it read.
      await background
        .run(async (execution) => {
          const state = await table.current();
          if (state) await expireLog(execution, state);
        })
        .catch((error: unknown) => background.warn(table, error));
    } catch (error) {
      if (!hasCode(error, "UNKNOWN_TABLE")) throw error;
    }
  }
}

/** It must not keep a database that was forgotten, or its process, alive. */
function weakTimer(sealer: WeakRef<Sealer>, delayMs: number): ReturnType<typeof setTimeout> {
  const handle = setTimeout(() => sealer.deref()?.wake(), delayMs);
  handle.unref?.();
  return handle;
}
