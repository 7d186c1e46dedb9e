import type { Arena } from "../../core/arena.js";
import type { Columns, StoredBatch } from "../collect.js";
import type { Execution } from "../execution.js";
import { bytesOf, freeBatch, joinColumns, sliced } from "../flow.js";
import type { SpillFile } from "./disk.js";
import { type PartedBatch, type Parting, parted } from "./parting.js";
import { SpilledRows } from "./spilled-rows.js";

export const MIN_PART_BITS = 5;
/** This share of the memory limit is left to the work on the parts, and to the operators after it. */
const SPARED_SHARE = 1 / 3;
/** When the memory is short, this share of the batches in it goes to disk. */
const SPILLED_SHARE = 1 / 4;

/** Rows in parts by a hash of their keys. They stay in memory while they fit, and until `spill` is called. */
export class Partitions {
  /** What each part has on disk. */
  readonly parts: readonly SpilledRows[];
  /** Each part's rows, wherever they are. */
  readonly lengths: Float64Array;
  readonly #file: SpillFile;
  readonly #held: PartedBatch[] = [];
  readonly #seenBits: Uint32Array;
  #length = 0;
  #bytes = 0;

  constructor(
    private readonly execution: Execution,
    private readonly arena: Arena,
    private readonly parting: Parting,
  ) {
    const { types, partBits } = parting;
    const length = 1 << partBits;
    this.lengths = new Float64Array(length);
    this.#seenBits = new Uint32Array(length * 2);
    this.#file = execution.disk.createFile();
    this.parts = Array.from({ length }, () => new SpilledRows(execution, arena, this.#file, types));
  }

  get rowBytes(): number {
    return this.#bytes / Math.max(1, this.#length);
  }

  /** Takes over each batch. */
  async add(batches: AsyncIterable<StoredBatch> | Iterable<StoredBatch>): Promise<void> {
    const { execution } = this;
    const sparedBytes = execution.engine.settings.memoryLimit * SPARED_SHARE;
    for await (const batch of batches) {
      this.#hold("starts" in batch ? (batch as PartedBatch) : this.#parted(batch));
      if (execution.disk.isNeededFor(sparedBytes)) await this.spill(Math.ceil(this.#held.length * SPILLED_SHARE));
      await execution.breathe();
    }
    if (this.#bytes > 3 * sparedBytes) await this.spill();
  }

  /** Moves the oldest batches to disk. */
  async spill(batchCount = this.#held.length): Promise<void> {
    const batches = this.#held.splice(0, batchCount);
    // Blocks stay small enough to be read back as batches.
    const capacity = this.execution.rowsPerBatch(this.rowBytes);
    for (const [index, part] of this.parts.entries()) {
      for (const slices = this.#slices(batches, index); slices.length > 0; ) {
        let [count, length] = [1, slices[0].length];
        while (count < slices.length && length + slices[count].length <= capacity) length += slices[count++].length;
        this.arena.withScratch((scratch) => part.write(joinColumns(scratch, slices.splice(0, count), part.types)));
      }
      await this.execution.breathe();
    }
    for (const batch of batches) freeBatch(this.execution, batch);
  }

  /** All of a part's rows, which may point into what it holds. */
  read(arena: Arena, index: number): Columns {
    const part = this.parts[index];
    return joinColumns(arena, [part.read(arena, part.blocks), ...this.#slices(this.#held, index)], part.types);
  }

  /** Whether a part has keys that another round could tell apart. */
  canSplit(index: number): boolean {
    return (this.#seenBits[index * 2] & this.#seenBits[index * 2 + 1]) !== 0;
  }

  close(): void {
    this.#file.close();
    if (!this.execution.engine.lost) for (const batch of this.#held.splice(0)) freeBatch(this.execution, batch);
  }

  #parted(batch: StoredBatch): PartedBatch {
    const copy = this.arena.withScratch((scratch) => parted(this.arena, scratch, batch, this.parting));
    freeBatch(this.execution, batch);
    return copy;
  }

  #hold(batch: PartedBatch): void {
    this.#held.push(batch);
    this.#length += batch.length;
    this.#bytes += bytesOf(this.execution, batch);
    const { u32 } = this.arena.runtime;
    const [starts, seenBits] = [batch.starts >>> 2, batch.seenBits >>> 2];
    for (let at = 0; at < this.lengths.length; at++) this.lengths[at] += u32[starts + at + 1] - u32[starts + at];
    for (let at = 0; at < this.#seenBits.length; at++) this.#seenBits[at] |= u32[seenBits + at];
  }

  #slices(batches: readonly PartedBatch[], index: number): Columns[] {
    const { u32 } = this.arena.runtime;
    const slices: Columns[] = [];
    for (const batch of batches) {
      const at = (batch.starts >>> 2) + index;
      if (u32[at] < u32[at + 1]) slices.push(sliced(batch, u32[at], u32[at + 1]));
    }
    return slices;
  }
}
