// A join whose right side, or a part of it, is in memory.
import type { Arena } from "../../core/arena.js";
import type { SqlType } from "../../core/types.js";
import { type Address, allNull, type Coded, type Flat } from "../../core/vector.js";
import type { ColumnExpr } from "../../expr/expression.js";
import { filledMask, rowsOf, without } from "../../expr/masks.js";
import { flatten } from "../../expr/vectors.js";
import type { JoinNode } from "../../plan/plan.js";
import type { Parcel } from "../../segment/segment.js";
import type { Execution } from "../execution.js";
import { bytesOf, collectFlow, memoryFlow, parcelOf, parcelOfBatch, parcelsOfBatches } from "../flow.js";
import type { Task } from "../pipeline.js";
import type { Flow } from "../run-pipeline.js";
import { HeldRows } from "../spill/held-rows.js";
import { BOUND_ROW_BYTES } from "./bounds.js";
import type { JoinTable, TableSpec } from "./join-table.js";
import { type ProbeStep, SPANS } from "./probe.js";

export interface Join extends Pick<JoinNode, "type" | "mark" | "carried">, Pick<ProbeStep, "keys">, TableSpec {
  /** The left side's columns that are carried or in a condition. */
  readonly streamed: readonly ColumnExpr[];
  /** Of the right side's rows: the `built` columns, and then the keys. */
  readonly types: readonly SqlType[];
}

/** A task's rows are handed on together, so beyond this many partners a row the left side is cut finer. */
const MAX_FAN_OUT = 8;
/** What a row takes in the lists of a table, and for each key in its dictionaries. */
const LIST_ROW_BYTES = 16;
const KEY_ROW_BYTES = 48;

/** A row with more than a batch of partners has a wave to itself, whose pairs are handed on as they come. */
const END_OF_WAVE: Parcel<Task> = { tasks: [], work: 0, heldBytes: Number.POSITIVE_INFINITY };

export function holdRight(execution: Execution, { types, keys, conditions }: Join): HeldRows {
  return new HeldRows(
    execution,
    types,
    LIST_ROW_BYTES + keys.length * KEY_ROW_BYTES + conditions.length * BOUND_ROW_BYTES,
    keys.length,
  );
}

export function probeFlow(
  execution: Execution,
  join: Join,
  table: JoinTable,
  left: Flow,
  counter: Address = left.arena.allocateZeroed(8),
): Flow {
  const { type, mark, keys, conditions, carried } = join;
  const { arena } = left;
  const matched = type === "right" || type === "full" ? filledMask(arena, 0, table.rowCount + 1) : undefined;
  const maxPairs = execution.rowsPerBatch(table.rowBytes);
  const step: ProbeStep = { kind: "probe", type, table, keys, conditions, mark, matched, maxPairs };
  const isHopeless = table.rowCount === 0 && (type === "inner" || type === "right" || mark?.isRequired);
  const { batchBytes, tuning } = execution;
  const maxFanOut = Math.min(MAX_FAN_OUT, Math.max(1.5, (2 * batchBytes) / tuning.chunkBytes));
  const isBulky =
    table.fanOut > maxFanOut || table.fanOut * table.rowBytes * execution.rowsPerBatch(0) > 2 * batchBytes;
  const flow: Flow = isHopeless
    ? { ...left, parcels: () => [], steps: [] }
    : isBulky && !mark && type !== "single"
      ? { ...inSmallTasks(execution, join, left, step), steps: [{ ...step, keys: [], half: "second", counter }] }
      : { ...left, steps: [...left.steps, { ...step, counter }] };
  if (!matched) return flow;

  // The right side's rows without a partner are known only at the end, so the pairs go by way of memory.
  async function* parcels(): AsyncGenerator<Parcel<Task>> {
    const uncounted = flow.steps.map((each) =>
      each.counter === counter ? { ...each, counter: arena.allocateZeroed(8) } : each,
    );
    yield* parcelsOfBatches(execution, collectFlow(execution, { ...flow, steps: uncounted }, { exprs: carried }));
    yield unmatchedRows(execution, arena.child(), carried, table, matched as Address);
  }
  return memoryFlow(arena, carried, parcels, counter);
}

/** The left side's rows, looked up, in tasks that each make about one batch of pairs. */
function inSmallTasks(execution: Execution, { streamed }: Join, left: Flow, step: ProbeStep): Flow {
  const { arena } = left;
  const { fanOut, rowBytes } = step.table;
  const exprs = [SPANS, ...streamed];
  const counter = arena.allocateZeroed(8);
  const lookedUp: Flow = { ...left, steps: [...left.steps, { ...step, conditions: [], half: "first", counter }] };
  async function* parcels(): AsyncGenerator<Parcel<Task>> {
    for await (const batch of collectFlow(execution, lookedUp, { exprs }, "cautious")) {
      const capacity = execution.rowsPerBatch(rowBytes + bytesOf(execution, batch) / batch.length);
      const spans = batch.vectors[0].data;
      for (let first = 0, end = 0; first < batch.length; first = end) {
        end = arena.runtime.kernels.endWithinPairs(spans, first, batch.length, capacity);
        const { tasks, work, ...held } = parcelOfBatch(execution, batch, first, end);
        const { u32 } = arena.runtime;
        const span = (spans >>> 2) + first * 2;
        const isHeavy = u32[span + 1] - u32[span] > capacity;
        if (isHeavy) yield END_OF_WAVE;
        // The batch's last part frees it.
        yield { tasks, work: work * fanOut, ...(end === batch.length ? held : {}) };
        if (isHeavy) yield END_OF_WAVE;
      }
    }
  }
  return memoryFlow(arena, exprs, parcels, counter);
}

function unmatchedRows(
  execution: Execution,
  arena: Arena,
  carried: readonly ColumnExpr[],
  { rowCount, rowBytes, columns, ids }: JoinTable,
  matched: Address,
): Parcel<Task> {
  arena.runtime.kernels.fillMemory(matched, 1, 1);
  const { address: codes, count: length } = rowsOf(arena, without(arena, 0, matched, rowCount + 1), rowCount + 1);
  const vectors = carried.map(({ id, type }): Flat | Coded => {
    const dictionary = columns[ids.indexOf(id)];
    return dictionary
      ? { form: "coded", length, codes, codeBytes: 4, dictionary }
      : flatten(arena, allNull(arena, type, length));
  });
  return parcelOf(execution, arena, { length, vectors }, 0, length, length * rowBytes);
}
