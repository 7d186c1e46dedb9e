import type { Arena } from "../core/arena.js";
import { VarietalError } from "../core/errors.js";
import type { Runtime } from "../core/runtime.js";
import { MemoryStorage } from "./memory-storage.js";
import { concatenate } from "./stored-file.js";

/** Tables may take this share of the memory limit. The rest lets them still be queried, deleted from and dropped. */
const TABLE_SHARE = 3 / 4;
const STEP_BYTES = 256 << 10;
/** Deleting rows and dropping tables must work when the tables have all their share. */
const METADATA = /\/(schema|snapshot|manifest|index)\/[^/]*$/;

/** The files of a database that has no location. They count against the memory limit of its engine. */
export class MemoryWarehouse extends MemoryStorage {
  #runtime: Runtime | undefined;
  #usedBytes = 0;
  /** An arena gives back all its charge or none, so each step has its own. */
  #charges: Arena[] = [];

  /** A new engine takes over the whole charge. */
  chargeTo(runtime: Runtime): void {
    [this.#runtime, this.#charges] = [runtime, []];
    this.#resize(0);
  }

  /** Deletes every file. A memory that was lost is not touched. */
  close(isLost: boolean): void {
    this.clear();
    if (!isLost) this.#resize(-this.#usedBytes);
    this.#runtime = undefined;
  }

  override describe(path: string): string {
    return `memory:/${path}`;
  }

  override async create(path: string, bytes: Uint8Array): Promise<boolean> {
    this.#resize(bytes.length, !METADATA.test(path));
    return this.#keep(path, new Uint8Array(bytes));
  }

  async write(path: string, pieces: AsyncIterable<Uint8Array>): Promise<boolean> {
    const held: Uint8Array[] = [];
    try {
      for await (const piece of pieces) {
        this.#resize(piece.length, true);
        held.push(new Uint8Array(piece));
      }
    } catch (error) {
      for (const piece of held) this.#resize(-piece.length);
      throw error;
    }
    return this.#keep(path, concatenate(held));
  }

  override async delete(path: string): Promise<void> {
    this.#resize(-this.remove(path));
  }

  #keep(path: string, bytes: Uint8Array): boolean {
    const isNew = this.adopt(path, bytes);
    if (!isNew) this.#resize(-bytes.length);
    return isNew;
  }

  #resize(change: number, isBounded = false): void {
    const runtime = this.#runtime;
    if (!runtime) return;
    const wanted = this.#usedBytes + change;
    const { memoryLimit } = runtime.setup;
    if (isBounded && wanted > memoryLimit * TABLE_SHARE) {
      throw new VarietalError(
        "MEMORY_LIMIT",
        `The tables in memory have filled their share of the ${memoryLimit} bytes`,
        {
          hint: "Raise memoryLimit, delete rows, or open the database at a location.",
        },
      );
    }
    try {
      while (this.#charges.length * STEP_BYTES < wanted) {
        this.#charges.push(runtime.createArena());
        runtime.kernels.arenaCharge((this.#charges.at(-1) as Arena).address, STEP_BYTES);
      }
      this.#usedBytes = wanted;
    } finally {
      for (const arena of this.#charges.splice(Math.ceil(this.#usedBytes / STEP_BYTES))) arena.free();
    }
  }
}
