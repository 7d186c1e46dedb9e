import type { Arena } from "../../core/arena.js";
import { BIGINT } from "../../core/types.js";
import type { Address, Coded, Flat } from "../../core/vector.js";
import { Dictionary } from "../../expr/dictionary.js";
import { type Rows, rowsOf } from "../../expr/masks.js";
import { sequence } from "../../expr/vectors.js";
import type { MemoryTask } from "../pipeline.js";
import { accumulatorFor, countLane, presentLane } from "./accumulators.js";
import { accumulateDistinct } from "./distinct.js";
import type { KeySpec } from "./key-encoder.js";
import { type LaneBlocks, Lanes } from "./lanes.js";
import { finishLists } from "./lists.js";
import { Picker } from "./picks.js";
import { type AggregateSpec, type AggregateState, countsRows, type MeasureSpec, seenLane } from "./sink.js";

const isPlainSum = ({ kind, distinct }: MeasureSpec): boolean => kind === "sum" && !distinct;

/** Merges the threads' states, of which there is at least one, into a row for each group: its keys, then its measures. */
export function finishAggregate(arena: Arena, spec: AggregateSpec, states: readonly AggregateState[]): MemoryTask {
  const { runtime } = arena;
  const valuesOf = ({ dictionary, expr }: KeySpec): Dictionary => new Dictionary(runtime, dictionary, expr.type);
  const pairsAt = (address: Address): Dictionary => new Dictionary(runtime, address, BIGINT);
  const groupIds = (spec.pairs.at(-1) ?? spec.keys[0])?.dictionary;
  const groupCount = groupIds === undefined ? 1 : pairsAt(groupIds).size;
  const lanesOf = (blocks: LaneBlocks): Lanes => new Lanes(arena, blocks, groupCount);

  const measures = spec.measures.map((measure, index): { lanes: Lanes; finish(groups: Rows): Flat } => {
    const { kind, type, distinct, options } = measure;
    const parts = states.map((state) => state.measures[index]);
    const lanes = lanesOf(parts[0].lanes);
    if (kind === "pick" && options?.order) {
      const [picker, all] = [new Picker(type, options.order[0]), parts.map((part) => lanesOf(part.lanes))];
      return { lanes, finish: (groups) => picker.finish(all, groups) };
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
      for (const part of parts.slice(1)) accumulator.merge(lanes, lanesOf(part.lanes));
    }
    return { lanes, finish: (groups) => accumulator.finish(lanes, groups) };
  });

  const seenGroups = (): Rows => {
    const counted = measures[spec.measures.findIndex(countsRows)];
    const [seen, ...others] = counted
      ? [arena.allocate(groupCount)]
      : states.map((state) => seenLane(lanesOf(state.seen)));
    if (counted) runtime.kernels.maskNonZero(countLane(counted.lanes), 8, groupCount, seen);
    const sums = measures.filter((_, index) => !counted && isPlainSum(spec.measures[index]));
    others.push(...sums.map(({ lanes }) => presentLane(lanes)));
    for (const other of others) runtime.kernels.orMasks(seen, other, groupCount, seen);
    return rowsOf(arena, seen, groupCount);
  };
  const groups = spec.keys.length > 0 ? seenGroups() : sequence(arena, 0, 1);
  const length = groups.count;

  const vectors: (Flat | Coded)[] = measures.map(({ finish }) => finish(groups));
  let ids = groups.address;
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
