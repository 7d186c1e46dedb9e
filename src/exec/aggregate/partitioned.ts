// An aggregation with too many groups for shared dictionaries. Its input is split by key, again and again, until each
// part's groups fit in memory.
import { Arena } from "../../core/arena.js";
import { BIGINT } from "../../core/types.js";
import type { Flat } from "../../core/vector.js";
import { type ColumnExpr, type Expr, mapArgs } from "../../expr/expression.js";
import { isOfElements } from "../../functions/pinot/arrays.js";
import { type Aggregate, type AggregateNode, argumentsOf, mapExprs, ONE_ROW } from "../../plan/plan.js";
import { columnsIn } from "../../plan/rules/prune-columns.js";
import type { Parcel } from "../../segment/segment.js";
import type { StoredBatch } from "../collect.js";
import type { Execution } from "../execution.js";
import { collectFlow, memoryFlow, parcelOf, placeIn } from "../flow.js";
import { sortedParcels } from "../order/sort.js";
import type { MemoryTask, Task } from "../pipeline.js";
import { runJobs } from "../run-jobs.js";
import type { Flow } from "../run-pipeline.js";
import { isOutOfMemory } from "../spill/disk.js";
import type { Parting } from "../spill/parting.js";
import { MIN_PART_BITS, Partitions } from "../spill/partitions.js";
import { type SpilledRows, spilledColumn } from "../spill/spilled-rows.js";
import type { JobOutput } from "../threads/jobs.js";
import { finishAggregate } from "./finish.js";
import { aggregateFlow, ifItFits, parcelOfGroups } from "./in-memory.js";
import { prepareAggregate } from "./prepare.js";

/** A part that takes less than this share of the memory limit is not the reason why the memory ran out. */
const SMALL_SHARE = 1 / 512;
/** So many groups stay in a processor's nearer caches. */
const PART_ROWS = 48_000;
const MAX_PART_BITS = 8;
const PARTS_PER_THREAD = 4;
/** What a row may take in dictionaries and states, for each of its columns. */
const COLUMN_WORK_BYTES = 64;

/** `rowCount` is a guess at the size of the input. */
export function aggregateInParts(
  execution: Execution,
  node: AggregateNode,
  input: Flow,
  rowCount = 0,
): AsyncGenerator<Parcel<Task>> {
  const exprs: Expr[] = [];
  const keys = node.keys.map(({ expr }) => placeIn(exprs, expr));
  const asColumn = (expr: Expr): Expr => {
    if (!isOfElements(expr)) return spilledColumn(expr, placeIn(exprs, expr));
    return mapArgs(expr, (arg) => (arg.kind === "literal" ? arg : asColumn(arg)));
  };
  const ofColumns = mapExprs(node, asColumn) as AggregateNode;
  const aggregation = new PartitionedAggregation(execution, input.arena, ofColumns, exprs.map(spilledColumn), keys);
  const partBits = Math.min(MAX_PART_BITS, Math.max(MIN_PART_BITS, Math.ceil(Math.log2(rowCount / PART_ROWS))));
  const parting = aggregation.partingAt(0, partBits);
  return aggregation.split(collectFlow(execution, input, { exprs, parting }), parting);
}

class PartitionedAggregation {
  /** The expressions of `node` are among `columns`, and its keys at the places `keys`. */
  constructor(
    private readonly execution: Execution,
    private readonly arena: Arena,
    private readonly node: AggregateNode,
    private readonly columns: readonly ColumnExpr[],
    private readonly keys: readonly number[],
  ) {}

  partingAt(depth: number, partBits = MIN_PART_BITS): Parting {
    return { types: this.columns.map(({ type }) => type), keys: this.keys, depth, partBits };
  }

  async *split(batches: AsyncIterable<StoredBatch>, parting: Parting): AsyncGenerator<Parcel<Task>> {
    const { execution, arena, columns } = this;
    const partitions = new Partitions(execution, arena, parting);
    try {
      await partitions.add(batches);
      const { lengths, parts } = partitions;
      const filled = [...lengths.keys()].filter((index) => lengths[index] > 0);
      const workOf = (index: number) => lengths[index] * (2 * partitions.rowBytes + columns.length * COLUMN_WORK_BYTES);
      const small = filled.filter((index) => workOf(index) <= execution.batchBytes);
      const { threads } = execution.engine.settings;
      const done = new Set<number>();
      while (small.length > 0) {
        const perThread = Math.min(PARTS_PER_THREAD, Math.floor(execution.batchBytes / workOf(small[0])));
        const wave = small.splice(0, threads * perThread);
        if (!(yield* this.#sideBySide(partitions, wave))) break;
        for (const index of wave) done.add(index);
      }
      // Without keys there is a row even for no input.
      const rest = filled.length + this.keys.length > 0 ? filled.filter((index) => !done.has(index)) : [0];
      if (rest.length > 0) await partitions.spill();
      for (const index of rest) yield* this.part(parts[index], partitions.canSplit(index), parting.depth);
    } finally {
      partitions.close();
    }
  }

  /** Gives each part to one thread. False, with no rows given, if the memory runs out. */
  async *#sideBySide(partitions: Partitions, indexes: readonly number[]): AsyncGenerator<Parcel<Task>, boolean> {
    const { execution, node, columns } = this;
    const [arena, inputs] = [this.arena.child(), this.arena.child()];
    const ids = columns.map(({ id }) => id);
    const common = { keys: node.keys, aggregates: node.aggregates, ids, chunkRows: execution.rowsPerBatch(0) };
    let outputs: JobOutput<"aggregatePart">[];
    try {
      const parts = indexes.map((index) => ({ ...common, rows: partitions.read(inputs, index) }));
      const rowCount = parts.reduce((total, { rows }) => total + rows.length, 0);
      outputs = await runJobs(execution, arena, "aggregatePart", parts, rowCount);
    } catch (error) {
      if (!isOutOfMemory(error)) throw error;
      arena.free();
      inputs.free();
      return false;
    }
    inputs.free();
    for (const output of outputs) yield parcelOf(execution, new Arena(arena.runtime, output.arena), output.groups);
    return true;
  }

  async *part(rows: SpilledRows, canSplit: boolean, depth: number): AsyncGenerator<Parcel<Task>> {
    const { execution, node } = this;
    const isLarge = rows.bytes > execution.engine.settings.memoryLimit * SMALL_SHARE;
    const together = async (arena: Arena) => {
      const [flow, sink] = [rows.flow(arena, this.columns), prepareAggregate(arena, node, undefined)];
      return parcelOfGroups(execution, arena, await aggregateFlow(execution, arena, flow, sink));
    };
    const oneByOne = async (arena: Arena) => parcelOf(execution, arena, await this.#oneByOne(arena, rows, depth));
    let parcel = await ifItFits(execution, this.arena, together, () => isLarge);
    if (!canSplit) parcel ??= await ifItFits(execution, this.arena, oneByOne, () => false);
    if (parcel) yield parcel;
    else yield* this.split(rows.batches(), this.partingAt(depth + 1));
  }

  /** For one group that is too large, or the rare few that hash alike. Each pass meets them all, and numbers them alike. */
  async #oneByOne(arena: Arena, rows: SpilledRows, depth: number): Promise<MemoryTask> {
    const { execution, node, columns } = this;
    const { keys, pairs } = prepareAggregate(arena, { ...node, aggregates: [] }, undefined);
    const pass = async (aggregates: readonly Aggregate[], flow = rows.flow(arena, columns)): Promise<MemoryTask> => {
      const { measures } = prepareAggregate(arena, { ...node, keys: [], aggregates }, undefined);
      const sink = { kind: "aggregate", keys, pairs, measures } as const;
      return finishAggregate(arena, await aggregateFlow(execution, arena, flow, sink));
    };
    const groups = await pass([]);
    const vectors = [...groups.vectors];
    for (let aggregate of node.aggregates) {
      const { kind, input, options, distinct } = aggregate;
      const used = columnsIn([...node.keys.map(({ expr }) => expr), ...argumentsOf(aggregate)]);
      let flow = rows.flow(arena, columns);
      if (distinct && !argumentsOf(aggregate).some(isOfElements)) {
        flow = this.#withoutRepeats(arena, rows, used, depth);
        // A list may have one value under several sort keys.
        aggregate = { ...aggregate, distinct: options !== undefined };
      } else if (
        (kind === "percentile_cont" || kind === "percentile_disc") &&
        input &&
        !isOfElements(input) &&
        groups.length === 1
      ) {
        // Only the two values around the percentile's place matter.
        const counted = await pass([{ id: aggregate.id, kind: "count", type: BIGINT, input, distinct }]);
        const count = arena.runtime.kernels.readCounter((counted.vectors[keys.length] as Flat).data);
        const place = Math.max(0, count - 1) * (options?.fraction ?? 0);
        const order = [{ expr: input, descending: false, nullsFirst: false }];
        const range = { offset: Math.floor(place), count: 2 };
        const sort = { kind: "sort", input: ONE_ROW, keys: order, carried: used, ...range } as const;
        flow = memoryFlow(arena, used, () => sortedParcels(execution, sort, rows.flow(arena, columns)));
        aggregate = { ...aggregate, options: { ...options, fraction: place - range.offset } };
      }
      vectors.push((await pass([aggregate], flow)).vectors[keys.length]);
    }
    return { ...groups, vectors };
  }

  #withoutRepeats(arena: Arena, rows: SpilledRows, used: readonly ColumnExpr[], depth: number): Flow {
    const { execution, columns } = this;
    const node = { ...this.node, keys: used.map((expr) => ({ id: expr.id, expr })), aggregates: [] };
    const keys = used.map((expr) => columns.findIndex(({ id }) => id === expr.id));
    const distinct = new PartitionedAggregation(execution, arena, node, columns, keys);
    return memoryFlow(arena, used, () => distinct.part(rows, true, depth));
  }
}
