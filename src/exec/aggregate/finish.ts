import type { Arena } from "../../core/arena.js";
import { BIGINT } from "../../core/types.js";
import type { Address, Coded, Flat } from "../../core/vector.js";
import { Dictionary } from "../../expr/dictionary.js";
import { type Rows, rowsOf } from "../../expr/masks.js";
import { gathered, sequence } from "../../expr/vectors.js";
import type { MemoryTask } from "../pipeline.js";
import { accumulatorFor, countLane, presentLane } from "./accumulators.js";
import { accumulateDistinct } from "./distinct.js";
import type { KeySpec } from "./key-encoder.js";
import { type LaneBlocks, Lanes } from "./lanes.js";
import { finishLists } from "./lists.js";
import { Picker } from "./picks.js";
import { type AggregateSpec, type AggregateState, countsRows, type MeasureSpec, seenLane } from "./sink.js";
import { isSketch } from "./sketches.js";

const isPlainSum = ({ kind, distinct }: MeasureSpec): boolean => kind === "sum" && !distinct;

/** Plain data: an aggregation that has had all its rows, with the state of at least one thread. */
export interface Groups {
  readonly spec: AggregateSpec;
  readonly states: readonly AggregateState[];
}

/** The groups of some ids, which the thread that takes the task finishes. */
export interface GroupsTask extends Groups {
  readonly format: "groups";
  readonly first: number;
  readonly count: number;
}

export function idCountOf({ runtime }: Arena, { keys, pairs }: AggregateSpec): number {
  const ids = pairs.at(-1) ?? keys[0];
  return ids ? runtime.kernels.dictionarySize(ids.dictionary) : 1;
}

/** Whether a `GroupsTask` can do: all of a group's state lies in lanes, and merging leaves the other side as it is. */
export function finishesInParts({ measures }: AggregateSpec): boolean {
  return measures.every(({ kind, distinct, options }) => !distinct && !options && !isSketch(kind));
}

/** Merges the threads' states into a row for each group: its keys, then its measures. */
export function finishAggregate(arena: Arena, task: Groups | GroupsTask): MemoryTask {
  const { runtime } = arena;
  const { spec, states } = task;
  const range = "first" in task ? task : undefined;
  const valuesOf = ({ dictionary, expr }: KeySpec): Dictionary => new Dictionary(runtime, dictionary, expr.type);
  const pairsAt = (address: Address): Dictionary => new Dictionary(runtime, address, BIGINT);
  const groupCount = range?.count ?? idCountOf(arena, spec);
  /** The other threads' lanes are merged into the first's. */
  const lanesOf = (blocks: LaneBlocks, thread: number): Lanes =>
    range ? Lanes.part(arena, blocks, range.first, groupCount, thread === 0) : new Lanes(arena, blocks, groupCount);

  const measures = spec.measures.map((measure, index): { lanes: Lanes; finish(groups: Rows): Flat } => {
    const { kind, type, distinct, options } = measure;
    const parts = states.map((state) => state.measures[index]);
    const [lanes, ...others] = parts.map((part, thread) => lanesOf(part.lanes, thread));
    if (kind === "pick" && options?.order) {
      const picker = new Picker(type, options.order[0]);
      return { lanes, finish: (groups) => picker.finish([lanes, ...others], groups) };
    }
    if (options) {
      const lists = parts.flatMap((part) => part.parts ?? []);
      return { lanes, finish: (groups) => finishLists(arena, measure, lists, groupCount, groups) };
    }
    const accumulator = accumulatorFor(kind, type);
    if (distinct) {
      const grids = parts.flatMap(({ grid }) => grid ?? []);
      accumulateDistinct(lanes, accumulator, grids, valuesOf(distinct.values), pairsAt(distinct.pairs));
    } else {
      for (const other of others) accumulator.merge(lanes, other);
    }
    return { lanes, finish: (groups) => accumulator.finish(lanes, groups) };
  });

  const seenGroups = (): Rows => {
    const counted = measures[spec.measures.findIndex(countsRows)];
    const [seen, ...others] = counted
      ? [arena.allocate(groupCount)]
      : states.map((state, thread) => seenLane(lanesOf(state.seen, thread)));
    if (counted) runtime.kernels.maskNonZero(countLane(counted.lanes), 8, groupCount, seen);
    const sums = measures.filter((_, index) => !counted && isPlainSum(spec.measures[index]));
    others.push(...sums.map(({ lanes }) => presentLane(lanes)));
    for (const other of others) runtime.kernels.orMasks(seen, other, groupCount, seen);
    return rowsOf(arena, seen, groupCount);
  };
  const groups = spec.keys.length > 0 ? seenGroups() : sequence(arena, 0, 1);
  const length = groups.count;

  const vectors: (Flat | Coded)[] = measures.map(({ finish }) => finish(groups));
  let ids = range ? gathered(arena, 4, sequence(arena, range.first, groupCount).address, groups) : groups.address;
  for (let index = spec.keys.length - 1; index >= 0; index--) {
    let codes = ids;
    if (index > 0) {
      const pairs = ids;
      [ids, codes] = [arena.allocate(length * 4), arena.allocate(length * 4)];
      runtime.kernels.unpackPairs(pairsAt(spec.pairs[index - 1].dictionary).entries().data, pairs, length, ids, codes);
    }
    vectors.unshift({ form: "coded", length, codes, codeBytes: 4, dictionary: valuesOf(spec.keys[index]).entries() });
  }
  return { format: "memory", length, vectors };
}
