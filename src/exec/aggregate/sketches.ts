// Aggregates whose result is the stored state of a sketch. Given such states for input, they merge them.
import { VARBINARY } from "../../core/types.js";
import { allocateFlat, type Vector } from "../../core/vector.js";
import { flatten, sequence, withoutIdleValidity } from "../../expr/vectors.js";
import type { AggregateKind, SketchKind } from "../../functions/definition.js";
import type { Accumulator } from "./accumulators.js";
import type { Lanes } from "./lanes.js";

/** See `assembly/exec/hyperloglog.ts` and `quantiles.ts`. */
const statesIn = (lanes: Lanes): number => lanes.lane("sketch", 16);

export function isSketch(kind: AggregateKind): kind is SketchKind {
  return kind === "hll" || kind === "quantiles";
}

export function sketching(kind: SketchKind): Accumulator {
  const accumulator: Accumulator = {
    update(lanes, { arena, length, groups }, input) {
      const { kernels } = arena.runtime;
      const { type, data, valid } = flatten(arena, input as Vector);
      const areStates = type.kind === "VARBINARY";
      const rows = [groups, data, valid, length, statesIn(lanes)] as const;
      if (kind === "quantiles") kernels.quantilesAdd(lanes.arena.address, arena.address, areStates, ...rows);
      else (areStates ? kernels.hllMerge : kernels.hllAdd)(lanes.arena.address, ...rows);
    },
    merge(lanes, other) {
      const all = sequence(lanes.arena, 0, lanes.groupCount);
      const rows = { arena: lanes.arena, length: all.count, groups: all.address };
      accumulator.update(lanes, rows, accumulator.finish(other, all));
    },
    finish(lanes, { address, count }) {
      const { arena } = lanes;
      const { kernels } = arena.runtime;
      const states = allocateFlat(arena, VARBINARY, count);
      const rows = [statesIn(lanes), address, count, states.data, states.valid] as const;
      if (kind === "quantiles") kernels.quantilesStore(arena.address, ...rows);
      else arena.withScratch((scratch) => kernels.hllStore(arena.address, scratch.address, ...rows));
      return withoutIdleValidity(arena, states);
    },
  };
  return accumulator;
}
