// Keeps a database's tables in shape: a little by itself after commits, and in full when asked.
import type { OwnTable } from "../catalog/own-table.js";
import type { TableState } from "../catalog/table-state.js";
import type { Warehouse } from "../catalog/warehouse.js";
import { hasCode, VarietalError } from "../core/errors.js";
import type { Host } from "../core/host.js";
import type { Engine } from "../exec/engine.js";
import { Execution } from "../exec/execution.js";
import { untilCancelled } from "../storage/concurrency.js";
import { unlessMissing } from "../storage/failures.js";
import { MemoryWarehouse } from "../storage/memory-warehouse.js";
import { type CompactionEffort, compactTable } from "./compact-table.js";
import { endTable, finishDrop } from "./drop-table.js";
import { expireSnapshots, ORPHAN_GRACE_MS, removeOrphans } from "./expiry.js";
import { repairIndexes, verifyIndexes } from "./indexes/refresh.js";
import { expireLog } from "./realtime/log-expiry.js";
import { seal } from "./realtime/seal.js";
import { isSealDue } from "./realtime/seal-limits.js";
import { dropExpiredSegments } from "./retention.js";

/** Commits that come within this time share a round. */
const DELAY_MS = 1000;
/** A round that nobody asked for reads at most this share of the memory limit, and expires so many snapshots. */
const ROUND_SHARE = 1 / 8;
const ROUND_SNAPSHOTS = 256;
/** The round that `close` waits for reads at most this much. */
const CLOSING_BYTES = 4 << 20;

interface Effort extends CompactionEffort {
  /** Whether `close` waits for it. */
  readonly isLast?: boolean;
}

export class Maintenance {
  readonly #isInMemory: boolean;
  /** Absent where no round may run by itself. There, only the request that made a signal could use it. */
  readonly #closing: AbortController | undefined;
  readonly #due = new Set<OwnTable>();
  /** Work that no statement waits for. None of it rejects. */
  readonly #tasks = new Set<Promise<void>>();
  readonly #sweptAtMs = new WeakMap<OwnTable, number>();
  #timer: { readonly dueMs: number; readonly handle: ReturnType<typeof setTimeout> } | undefined;
  #round: Promise<void> | undefined;
  #failure: string | undefined;

  constructor(
    private readonly warehouse: Warehouse,
    private readonly engine: () => Engine,
    { endsWorkWithRequest }: Host,
  ) {
    this.#closing = endsWorkWithRequest ? undefined : new AbortController();
    this.#isInMemory = warehouse.location.storage instanceof MemoryWarehouse;
    if (warehouse.isWritable) warehouse.onDamage = (table) => this.#schedule(table);
    warehouse.onCommit = (table, hasRemoved) => {
      // A failure must not reach the commit, which would take it for its own and delete the files that it has added.
      try {
        this.#schedule(table);
        if (this.#isInMemory && hasRemoved) this.#afterReaders(table, () => this.#unasked(table, { maxBytes: 0 }));
      } catch (error) {
        this.warn(table, error);
      }
    };
  }

  /** Why work that nobody asked for has failed since the last call, if it has. */
  takeWarnings(): string[] {
    const failure = this.#failure;
    this.#failure = undefined;
    return failure ? [failure] : [];
  }

  warn(table: OwnTable, error: unknown): void {
    if (hasCode(error, "CLOSED", "UNKNOWN_TABLE")) return;
    this.#failure = `Maintenance of ${table.label} failed. ${error instanceof VarietalError ? error.reason : error}`;
  }

  async optimize(execution: Execution, state: TableState): Promise<void> {
    await this.#maintain(execution, state.table, { isThorough: true });
  }

  /** Does all that is due in every table. One that fails does not keep the others from their turn. */
  async maintainAll(execution: Execution): Promise<void> {
    const { warehouse } = this;
    warehouse.checkWritable();
    const failures: unknown[] = [];
    for (const database of await warehouse.listDatabases(execution.signal)) {
      for (const table of await warehouse.directoriesIn(database, execution.signal)) {
        try {
          await finishDrop(table, execution.signal);
          await this.#maintain(execution, table, {});
        } catch (error) {
          execution.check();
          if (!(error instanceof VarietalError)) throw error;
          failures.push(error);
        }
      }
    }
    if (failures.length > 0) throw failures[0];
  }

  /** False if there is no such table. Its files go at once, or when this process has finished reading them. */
  async drop(execution: Execution, table: OwnTable): Promise<boolean> {
    const purge = await endTable(execution, this.warehouse, table);
    if (!purge) return false;
    const isRead = table.holds.size > 0;
    const task = this.#afterReaders(table, purge);
    if (!isRead) await task;
    return true;
  }

  /** Cancels the round that is running, and makes a last small one, so that short-lived processes do their part. */
  async close(): Promise<void> {
    this.#closing?.abort(new VarietalError("CLOSED", "The database is closed"));
    clearTimeout(this.#timer?.handle);
    while (this.#tasks.size > 0) await Promise.all(this.#tasks);
    if (this.#isInMemory) return;
    await this.warehouse.savePathUse();
    const signal = new AbortController().signal;
    for (const table of [...this.#due])
      await this.#unasked(table, { maxBytes: CLOSING_BYTES, isLast: true }, signal).catch(() => {});
  }

  #schedule(table: OwnTable): void {
    this.#due.add(table);
    if (this.#round || !this.#closing || this.#closing.signal.aborted) return;
    // A caller that only awaits, in a loop, may give timers no turn.
    if (this.#timer && this.#timer.dueMs < performance.now()) this.#startRound();
    else if (!this.#timer) {
      // It must not keep a database that was forgotten, or its process, alive.
      const self = new WeakRef(this);
      const handle = setTimeout(() => {
        const maintenance = self.deref();
        if (maintenance) maintenance.#startRound();
      }, DELAY_MS);
      handle.unref?.();
      this.#timer = { dueMs: performance.now() + DELAY_MS, handle };
    }
  }

  #startRound(): void {
    clearTimeout(this.#timer?.handle);
    this.#timer = undefined;
    const runAll = async (): Promise<void> => {
      for (const table of [...this.#due]) {
        await this.#track(table, this.#unasked(table, { maxBytes: this.engine().settings.memoryLimit * ROUND_SHARE }));
      }
    };
    this.#round = runAll()
      .catch(() => {})
      .finally(() => {
        this.#round = undefined;
        for (const table of this.#due) this.#schedule(table);
      });
  }

  #afterReaders(table: OwnTable, work: () => Promise<void>): Promise<void> {
    const readers = Promise.all(Array.from(table.holds, ({ released }) => released));
    // Closing ends every reader, though a stream that nobody takes from never learns of it.
    return this.#track(table, untilCancelled(readers, this.#closing?.signal).then(work, work));
  }

  #track(table: OwnTable, work: Promise<void>): Promise<void> {
    const task = work.catch((error: unknown) => this.warn(table, error)).finally(() => this.#tasks.delete(task));
    this.#tasks.add(task);
    return task;
  }

  async #unasked(
    table: OwnTable,
    effort: Effort,
    signal = (this.#closing ?? new AbortController()).signal,
  ): Promise<void> {
    if (signal.aborted) return;
    const execution = new Execution(this.engine(), signal);
    if (effort.maxBytes) this.#due.delete(table);
    try {
      await this.#maintain(execution, table, effort);
    } catch (error) {
      if (signal.aborted) this.#due.add(table);
      if (error instanceof WebAssembly.RuntimeError) execution.engine.abandon(error);
      throw error;
    } finally {
      execution.close();
    }
  }

  async #maintain(execution: Execution, table: OwnTable, effort: Effort): Promise<void> {
    const { signal } = execution;
    const { maxBytes } = effort;
    let state = await table.current(signal);
    if (!state?.isWritable) return;
    // A process that inserts does its own sealing.
    if (maxBytes === undefined) state = (await seal(execution, state, effort.isThorough ? undefined : isSealDue)).state;
    await expireLog(execution, state);
    if (maxBytes !== 0) {
      await dropExpiredSegments(execution, state);
      await compactTable(execution, state, effort);
      // Segments that were written again may only now have their times.
      await dropExpiredSegments(execution, state);
    }
    if (maxBytes === undefined) await verifyIndexes(execution, await table.successorOf(state, signal));
    else if (maxBytes > 0 && table.damagedSidecars.size > 0)
      await repairIndexes(execution, await table.successorOf(state, signal), effort.isLast ? maxBytes : undefined);
    // Another process that expires the same snapshots takes files away under this one, and does the work.
    const expire = async () =>
      unlessMissing(
        expireSnapshots(execution, await table.successorOf(state, signal), this.#isInMemory, ROUND_SNAPSHOTS),
      );
    while (await expire()) if (maxBytes) return this.#schedule(table);
    const lastSweptMs = this.#sweptAtMs.get(table) ?? 0;
    if (maxBytes === undefined || (maxBytes > CLOSING_BYTES && Date.now() - lastSweptMs > ORPHAN_GRACE_MS)) {
      this.#sweptAtMs.set(table, Date.now());
      await unlessMissing(removeOrphans(execution, await table.successorOf(state, signal)));
    }
  }
}
