import type { Arena } from "../../core/arena.js";
import type { Columns, StoredBatch } from "../collect.js";
import type { Execution } from "../execution.js";
import { freeBatch, joinColumns, sliced } from "../flow.js";
import type { SpillFile } from "./disk.js";
import { HeldRows } from "./held-rows.js";
import { type PartedBatch, type Parting, parted } from "./parting.js";
import { SpilledRows } from "./spilled-rows.js";

export const MIN_PART_BITS = 5;

/** Rows in parts by a hash of their keys. They stay in memory while they fit, and until `spill` is called. */
export class Partitions {
  /** What each part has on disk. */
  readonly parts: readonly SpilledRows[];
  /** Each part's rows, wherever they are. */
  readonly lengths: Float64Array;
  readonly #file: SpillFile;
  readonly #held: HeldRows;
  readonly #seenBits: Uint32Array;

  constructor(
    private readonly execution: Execution,
    private readonly arena: Arena,
    private readonly parting: Parting,
  ) {
    const { types, partBits } = parting;
    const length = 1 << partBits;
    this.lengths = new Float64Array(length);
    this.#seenBits = new Uint32Array(length * 2);
    this.#held = new HeldRows(execution, types, 0);
    this.#file = execution.disk.createFile();
    this.parts = Array.from({ length }, () => new SpilledRows(execution, arena, this.#file, types));
  }

  /** Takes over each batch. Afterwards the rows are all in memory or all on disk. */
  async add(batches: AsyncIterable<StoredBatch> | Iterable<StoredBatch>): Promise<void> {
    for await (const batch of batches) {
      this.#hold("starts" in batch ? (batch as PartedBatch) : this.#parted(batch));
      if (this.#held.isFull) await this.spill();
      await this.execution.breathe();
    }
    if (this.parts.some(({ length }) => length > 0)) await this.spill();
  }

  async spill(): Promise<void> {
    for (const [index, part] of this.parts.entries()) {
      // Blocks stay small enough to be read back as batches.
      const capacity = this.execution.rowsPerBatch(this.#held.rowBytes);
      for (const slices = this.#slices(index); slices.length > 0; ) {
        let [count, length] = [1, slices[0].length];
        while (count < slices.length && length + slices[count].length <= capacity) length += slices[count++].length;
        this.arena.withScratch((scratch) => part.write(joinColumns(scratch, slices.splice(0, count), part.types)));
      }
      await this.execution.breathe();
    }
    this.#held.free();
  }

  bytesIn(index: number): number {
    return this.parts[index].bytes || this.lengths[index] * this.#held.rowBytes;
  }

  /** All of a part's rows, which may point into what it holds. */
  read(arena: Arena, index: number): Columns {
    const part = this.parts[index];
    return part.length > 0 ? part.read(arena, part.blocks) : joinColumns(arena, this.#slices(index), part.types);
  }

  /** Whether a part has keys that another round could tell apart. */
  canSplit(index: number): boolean {
    return (this.#seenBits[index * 2] & this.#seenBits[index * 2 + 1]) !== 0;
  }

  close(): void {
    this.#file.close();
    if (!this.execution.engine.lost) this.#held.free();
  }

  #parted(batch: StoredBatch): PartedBatch {
    const copy = this.arena.withScratch((scratch) => parted(this.arena, scratch, batch, this.parting));
    freeBatch(this.execution, batch);
    return copy;
  }

  #hold(batch: PartedBatch): void {
    this.#held.add(batch);
    const { u32 } = this.arena.runtime;
    const [starts, seenBits] = [batch.starts >>> 2, batch.seenBits >>> 2];
    for (let at = 0; at < this.lengths.length; at++) this.lengths[at] += u32[starts + at + 1] - u32[starts + at];
    for (let at = 0; at < this.#seenBits.length; at++) this.#seenBits[at] |= u32[seenBits + at];
  }

  #slices(index: number): Columns[] {
    const { u32 } = this.arena.runtime;
    const slices: Columns[] = [];
    for (const batch of this.#held.batches as PartedBatch[]) {
      const at = (batch.starts >>> 2) + index;
      if (u32[at] < u32[at + 1]) slices.push(sliced(batch, u32[at], u32[at + 1]));
    }
    return slices;
  }
}
