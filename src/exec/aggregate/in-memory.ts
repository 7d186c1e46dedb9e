import type { Arena } from "../../core/arena.js";
import type { Parcel } from "../../segment/segment.js";
import type { Execution } from "../execution.js";
import { equalRanges, parcelOf, ROW_WORK } from "../flow.js";
import type { Task } from "../pipeline.js";
import { type Flow, runPipeline } from "../run-pipeline.js";
import { isOutOfMemory } from "../spill/disk.js";
import { finishAggregate, finishesInParts, type Groups, type GroupsTask, idCountOf } from "./finish.js";
import type { AggregateSpec, AggregateState } from "./sink.js";

/** The operators after an aggregation need this share of the memory limit, unless it gives them little. */
const SPARED_SHARE = 1 / 3;

/** So many groups' states stay in a processor's nearer caches from their merging to the next operator. */
const TASK_GROUPS = 1 << 15;

/** The states lie in `arena`. */
export async function aggregateFlow(
  execution: Execution,
  arena: Arena,
  flow: Flow,
  sink: AggregateSpec,
): Promise<Groups> {
  const states: (AggregateState | undefined)[] = [];
  const pace = sink.enoughGroups === undefined ? "all" : "cautious";
  // The sink's only output says that it has enough.
  for await (const _ of runPipeline(execution, flow, { arena, sink, pace, states })) break;
  return { spec: sink, states: states.filter((state) => state !== undefined) };
}

/** A row for each group. Many are left for the threads of the next pipeline to finish. The arena is freed after them. */
export function parcelOfGroups(execution: Execution, arena: Arena, groups: Groups): Parcel<Task> {
  const idCount = idCountOf(arena, groups.spec);
  const heldBytes = arena.runtime.kernels.arenaBytes(arena.address) >>> 0;
  const ranges = equalRanges(0, idCount, Math.min(TASK_GROUPS, execution.rowsPerBatch(heldBytes / idCount)));
  if (ranges.length < 2 || !finishesInParts(groups.spec))
    return parcelOf(execution, arena, finishAggregate(arena, groups));
  const tasks = ranges.map((range): GroupsTask => ({ format: "groups", ...groups, ...range }));
  return { tasks, work: idCount * ROW_WORK, heldBytes, release: () => arena.free() };
}

/**
 * Lends `compute` an arena, which its rows keep. With `mayFail`, the result is undefined and the arena freed if the memory
 * runs out, or too little would be left for those who read the rows.
 */
export async function ifItFits(
  execution: Execution,
  parent: Arena,
  compute: (arena: Arena) => Promise<Parcel<Task>>,
  mayFail: () => boolean,
): Promise<Parcel<Task> | undefined> {
  const arena = parent.child();
  try {
    const parcel = await compute(arena);
    const spared = Math.min(execution.engine.settings.memoryLimit * SPARED_SHARE, (parcel.heldBytes ?? 0) * 2);
    if (parcel.tasks.length < 2 || !mayFail() || !execution.disk.isNeededFor(spared)) return parcel;
  } catch (error) {
    if (!isOutOfMemory(error) || !mayFail()) throw error;
  }
  arena.free();
  return undefined;
}
