// The distinct values of each group, as pairs of ids. While groups times values is small, each thread keeps a grid of bits;
// past that, all threads add the pairs to one dictionary.
import type { Arena } from "../../core/arena.js";
import { BIGINT } from "../../core/types.js";
import type { Address, Coded, Flat } from "../../core/vector.js";
import { flat } from "../../core/vector.js";
import { bitsFor } from "../../expr/combinations.js";
import type { Dictionary } from "../../expr/dictionary.js";
import { sequence } from "../../expr/vectors.js";
import { type Accumulator, counting, countLane, type GroupedRows } from "./accumulators.js";
import { packedPairs } from "./key-encoder.js";
import type { Lanes } from "./lanes.js";

/** Plain data. See `assembly/exec/pairs.ts`. */
export interface BitGrid {
  readonly address: Address;
  readonly groupCount: number;
  readonly rowShift: number;
}

const MAX_GRID_BYTES = 8 << 20;
const MAX_GRID_SHARE = 1 / 64;

/** `grid` if it has room, a larger copy of it if that is allowed, and otherwise undefined. */
function gridFor(arena: Arena, grid: BitGrid | undefined, groupCount: number, valueCount: number): BitGrid | undefined {
  const rowShift = Math.max(bitsFor(valueCount) - 3, grid?.rowShift ?? 3);
  if (grid && groupCount <= grid.groupCount && rowShift === grid.rowShift) return grid;
  const rows = Math.max(2 ** bitsFor(groupCount), grid?.groupCount ?? 0);
  const bytes = rows * 2 ** rowShift;
  if (bytes > Math.min(MAX_GRID_BYTES, arena.runtime.setup.memoryLimit * MAX_GRID_SHARE)) return undefined;
  const { kernels } = arena.runtime;
  const address = arena.allocateBlock(bytes);
  kernels.fillMemory(address, 0, bytes);
  if (grid) {
    kernels.mergeGrids(grid.address, grid.rowShift, grid.groupCount, address, rowShift);
    arena.releaseBlock(grid.address);
  }
  return { address, groupCount: rows, rowShift };
}

/** Adds the rows' value ids, and returns the thread's grid as it now is. */
export function addDistinct(
  lanes: Lanes,
  grid: BitGrid | undefined,
  { arena, length, groups }: GroupedRows,
  valueIds: Address,
  values: Dictionary,
  pairs: Dictionary,
): BitGrid | undefined {
  const roomy = gridFor(lanes.arena, grid, lanes.groupCount, values.size);
  if (roomy) arena.runtime.kernels.setGridBits(roomy.address, roomy.rowShift, groups, valueIds, length);
  else pairs.intern(arena, packedPairs(arena, groups, valueIds, length));
  return roomy ?? grid;
}

function listPairs(arena: Arena, { address, groupCount, rowShift }: BitGrid): Flat {
  const { kernels } = arena.runtime;
  const count = kernels.countGridBits(address, rowShift, groupCount, arena.allocate(groupCount * 8));
  const pairs = arena.allocate(count * 8);
  kernels.listGridBits(address, rowShift, groupCount, pairs);
  return flat(BIGINT, count, pairs);
}

/** Gives `accumulator` each group's distinct values, once each. */
export function accumulateDistinct(
  lanes: Lanes,
  accumulator: Accumulator,
  grids: readonly BitGrid[],
  values: Dictionary,
  pairs: Dictionary,
): void {
  const { arena } = lanes;
  const { kernels } = arena.runtime;
  const merged =
    accumulator === counting && pairs.size === 1 ? gridFor(arena, grids[0], lanes.groupCount, values.size) : undefined;
  if (merged) {
    for (const { address, rowShift, groupCount } of grids.slice(1)) {
      kernels.mergeGrids(address, rowShift, Math.min(groupCount, lanes.groupCount), merged.address, merged.rowShift);
    }
    kernels.countGridBits(merged.address, merged.rowShift, lanes.groupCount, countLane(lanes));
    return;
  }
  for (const grid of grids) pairs.intern(arena, listPairs(arena, grid));
  const length = pairs.size - 1;
  if (length === 0) return;
  const [groups, codes] = [arena.allocate(length * 4), arena.allocate(length * 4)];
  kernels.unpackPairs(pairs.entries().data, sequence(arena, 1, length).address, length, groups, codes);
  const input: Coded = { form: "coded", length, codes, codeBytes: 4, dictionary: values.entries() };
  accumulator.update(lanes, { arena, length, groups }, input);
}
