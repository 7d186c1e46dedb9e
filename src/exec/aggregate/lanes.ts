import type { Arena } from "../../core/arena.js";
import type { Address } from "../../core/vector.js";

/** Plain data: by name, the block that holds a lane, and the groups that it has room for. */
export type LaneBlocks = Record<string, { block: Address; capacity: number; itemBytes: number }>;

/** Before each lane, for group -1. */
const LEAD_BYTES = 16;

/** One thread's state of one aggregate: arrays with an item for each group, which start as zeros and grow on demand. */
export class Lanes {
  constructor(
    readonly arena: Arena,
    private readonly blocks: LaneBlocks,
    readonly groupCount: number,
  ) {}

  /** The groups from `first` on of a thread's lanes, which stay as they are. Only a copy may be changed. */
  static part(arena: Arena, blocks: LaneBlocks, first: number, groupCount: number, isCopy: boolean): Lanes {
    const part = new Lanes(arena, {}, groupCount);
    for (const [name, { block, capacity, itemBytes }] of Object.entries(blocks)) {
      const [start, heldCount] = [block + first * itemBytes, Math.min(capacity - first, groupCount)];
      if (!isCopy && heldCount === groupCount) part.blocks[name] = { block: start, capacity: groupCount, itemBytes };
      else if (heldCount > 0)
        arena.runtime.kernels.copyMemory(part.lane(name, itemBytes), start + LEAD_BYTES, heldCount * itemBytes);
    }
    return part;
  }

  get names(): string[] {
    return Object.keys(this.blocks);
  }

  lane(name: string, itemBytes: number): Address {
    const { arena, groupCount } = this;
    const held = this.blocks[name];
    if (held && held.capacity >= groupCount) return held.block + LEAD_BYTES;
    const capacity = Math.max(groupCount, Math.ceil((held?.capacity ?? 0) * 1.5));
    const block = arena.allocateBlock(LEAD_BYTES + capacity * itemBytes);
    const keptBytes = held ? LEAD_BYTES + held.capacity * itemBytes : 0;
    arena.runtime.kernels.fillMemory(block + keptBytes, 0, LEAD_BYTES + capacity * itemBytes - keptBytes);
    if (held) {
      arena.runtime.kernels.copyMemory(block, held.block, keptBytes);
      arena.releaseBlock(held.block);
    }
    this.blocks[name] = { block, capacity, itemBytes };
    return block + LEAD_BYTES;
  }
}
