import { Layout } from "../../core/abi.js";
import { layoutOf, type SqlType, slotBytes } from "../../core/types.js";
import type { Flat } from "../../core/vector.js";
import type { StoredBatch } from "../collect.js";
import type { Execution } from "../execution.js";
import { bytesOf, freeBatch } from "../flow.js";

/** The batches that an operator has taken in so far. */
export class HeldRows {
  length = 0;
  bytes = 0;
  readonly batches: StoredBatch[] = [];
  readonly #workBytes: number;
  #keyBytes = 0;

  /** The operator will need a copy of each row's slots, `rowBytes` more, and a copy of the values of the last `keyCount` columns. */
  constructor(
    private readonly execution: Execution,
    readonly types: readonly SqlType[],
    rowBytes: number,
    private readonly keyCount = 0,
  ) {
    this.#workBytes = types.reduce((total, type) => total + slotBytes(type), rowBytes);
  }

  add(batch: StoredBatch): void {
    this.batches.push(batch);
    this.length += batch.length;
    this.bytes += bytesOf(this.execution, batch);
    const { kernels } = this.execution.arena.runtime;
    for (const { type, data } of batch.vectors.slice(this.types.length - this.keyCount)) {
      if (layoutOf(type) >= Layout.Bytes) this.#keyBytes += kernels.sumSlotLengths(data, slotBytes(type), batch.length);
    }
  }

  get rowBytes(): number {
    return this.bytes / Math.max(1, this.length);
  }

  /** Whether it is time to spill: an operator leaves as much memory to those after it as it takes itself. */
  get isFull(): boolean {
    return this.execution.disk.isNeededFor(this.bytes + this.#keyBytes + 2 * this.length * this.#workBytes);
  }

  /** A column's values, batch by batch. */
  partsAt(index: number): Flat[] {
    return this.batches.map(({ vectors }) => vectors[index]);
  }

  /** Hands the batches over, and holds none after that. */
  take(): StoredBatch[] {
    this.length = this.bytes = this.#keyBytes = 0;
    return this.batches.splice(0);
  }

  free(): void {
    for (const batch of this.take()) freeBatch(this.execution, batch);
  }
}
