// A join whose right side does not fit in memory. Both sides are split by key, again and again, until each part's does.
// A part with one key, or with none, is joined a piece at a time.
import type { Arena } from "../../core/arena.js";
import { BOOLEAN } from "../../core/types.js";
import { type ColumnExpr, column, type Expr } from "../../expr/expression.js";
import { countSet } from "../../expr/masks.js";
import { not } from "../../functions/comparison.js";
import type { StoredBatch } from "../collect.js";
import type { Execution } from "../execution.js";
import { collectFlow, freeBatch } from "../flow.js";
import type { Flow } from "../run-pipeline.js";
import type { HeldRows } from "../spill/held-rows.js";
import { MIN_PART_BITS, Partitions } from "../spill/partitions.js";
import { SpilledRows, spilledColumn } from "../spill/spilled-rows.js";
import { buildJoinTable, type JoinTable } from "./join-table.js";
import { tooManyRows } from "./probe.js";
import { holdRight, type Join, probeFlow } from "./probe-flow.js";

type Batches = AsyncGenerator<StoredBatch>;

/** Whether a left row has a partner in the piece at hand. */
const IS_FOUND = column(-4, BOOLEAN);
/** A part that takes less than this share of the memory limit is not worth splitting, however little memory is left. */
const SMALL_SHARE = 1 / 256;

export class SpilledJoin {
  readonly #right: Partitions;
  /** Over the left side's rows on disk, which have the `streamed` columns and then the keys. */
  readonly #join: Join;
  readonly #leftColumns: readonly ColumnExpr[];
  readonly #leftExprs: readonly Expr[];
  /** IN depends on all of the right side's rows, not only on a part's. */
  #hasNullKey = false;

  /** The right side has a row. */
  constructor(
    private readonly execution: Execution,
    private readonly arena: Arena,
    join: Join,
  ) {
    const keys = join.keys.map(spilledColumn);
    this.#join = { ...join, keys };
    this.#leftColumns = [...join.streamed, ...keys];
    this.#leftExprs = [...join.streamed, ...join.keys];
    this.#right = this.#partitions(join.types, 0);
  }

  async addRight(batches: readonly StoredBatch[]): Promise<void> {
    for (const { vectors, length } of this.#join.mark?.isIn ? batches : []) {
      this.#hasNullKey ||= countSet(this.arena, vectors[vectors.length - 1].valid, length) < length;
    }
    await this.#right.add(batches);
    await this.#right.spill();
  }

  /** The carried columns. The consumer frees each batch. */
  async *batches(left: () => Promise<Flow>): Batches {
    yield* this.#split(this.#right, collectFlow(this.execution, await left(), { exprs: this.#leftExprs }), 0);
  }

  #partitions(types: Join["types"], depth: number): Partitions {
    const keys = this.#join.keys.map((_, index, { length }) => types.length - length + index);
    return new Partitions(this.execution, this.arena, { types, keys, depth, partBits: MIN_PART_BITS });
  }

  async *#split(right: Partitions, leftBatches: Batches, depth: number): Batches {
    const types = this.#leftColumns.map(({ type }) => type);
    const left = this.#partitions(types, depth);
    try {
      await left.add(leftBatches);
      await left.spill();
      for (const [index, part] of right.parts.entries())
        yield* this.#part(part, left.parts[index], right.canSplit(index), depth);
    } finally {
      left.close();
      right.close();
    }
  }

  async *#part(right: SpilledRows, left: SpilledRows, canSplit: boolean, depth: number): Batches {
    const { execution } = this;
    const { type } = this.#join;
    const keepsRight = type === "right" || type === "full";
    const keepsLeft = type !== "inner" && type !== "right";
    if ((left.length === 0 && !keepsRight) || (right.length === 0 && !keepsLeft)) return;
    const held = holdRight(execution, this.#join);
    const isFull = (): boolean => held.bytes > execution.engine.settings.memoryLimit * SMALL_SHARE && held.isFull;
    /** The left rows that no piece so far has had a partner for, and the files of such lists. */
    let unmatched = left;
    let isInPieces = false;
    let closeUnmatched = (): void => {};
    let pairCount = 0;
    const joinPiece = async function* (this: SpilledJoin): Batches {
      isInPieces = true;
      const arena = this.arena.child();
      const table = await this.#table(arena, held);
      if (!this.#join.mark) {
        for await (const batch of this.#probe(table, left, { type: keepsRight ? "right" : "inner" })) {
          pairCount += batch.length;
          yield batch;
        }
      }
      if (keepsLeft) {
        const [former, closeFormer, file] = [unmatched, closeUnmatched, execution.disk.createFile()];
        [unmatched, closeUnmatched] = [new SpilledRows(execution, this.arena, file, left.types), file.close];
        yield* this.#sift(table, former, unmatched);
        closeFormer();
        if (type === "single" && pairCount > left.length - unmatched.length) throw tooManyRows();
      }
      arena.free();
      held.free();
    }.bind(this);

    for await (const batch of right.batches()) {
      held.add(batch);
      if (!isFull()) continue;
      if (!canSplit) {
        yield* joinPiece();
        continue;
      }
      held.free();
      const finer = this.#partitions(right.types, depth + 1);
      await finer.add(right.batches());
      await finer.spill();
      yield* this.#split(finer, left.batches(), depth + 1);
      return;
    }
    if (isInPieces && held.length > 0) yield* joinPiece();
    // After pieces the table is empty, and gives the rows that are left their NULLs.
    const arena = this.arena.child();
    if (!isInPieces || keepsLeft) yield* this.#probe(await this.#table(arena, held), unmatched, {});
    arena.free();
    held.free();
    closeUnmatched();
  }

  async #table(arena: Arena, held: HeldRows): Promise<JoinTable> {
    const table = await buildJoinTable(this.execution, arena, this.#join, held);
    return { ...table, isPart: true, hasNullKey: this.#hasNullKey };
  }

  async *#probe(table: JoinTable, left: SpilledRows, changes: Partial<Join>, condition?: Expr): Batches {
    const { execution } = this;
    const join = { ...this.#join, ...changes };
    const arena = this.arena.child();
    const flow = probeFlow(execution, join, table, left.flow(arena, this.#leftColumns));
    const filter = condition
      ? [{ kind: "filter", conditions: [condition], counter: arena.allocateZeroed(8) } as const]
      : [];
    const filtered = { ...flow, steps: [...flow.steps, ...filter] };
    yield* collectFlow(execution, filtered, { exprs: join.carried }, "steady", this.arena);
    arena.free();
  }

  /** Writes the rows that have no partner in the table to `rest`. A mark join gives the others. */
  async *#sift(table: JoinTable, rows: SpilledRows, rest: SpilledRows): Batches {
    const { mark } = this.#join;
    if (mark) yield* this.#probe(table, rows, {}, column(mark.id, BOOLEAN));
    const marking = { type: "mark", mark: { id: IS_FOUND.id, isIn: false }, carried: this.#leftColumns } as const;
    for await (const batch of this.#probe(table, rows, marking, not(IS_FOUND))) {
      rest.write(batch);
      freeBatch(this.execution, batch);
    }
  }
}
