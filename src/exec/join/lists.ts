import type { Arena } from "../../core/arena.js";
import type { SqlType } from "../../core/types.js";
import { type Address, allNull, type Flat } from "../../core/vector.js";
import type { Batch } from "../../expr/batch.js";
import type { Rows } from "../../expr/masks.js";
import { concatenate, flatten } from "../../expr/vectors.js";

/** See `assembly/exec/matches.ts`. */
export interface Lists {
  readonly offsets: Address;
  /** 8 if each row has a span of its own there. */
  readonly stride?: 4 | 8;
  readonly rows?: Address;
}

export interface Expansion {
  /** Lasts until the next expansion. */
  readonly arena: Arena;
  /** Rows of the batch, which never fall. */
  readonly sources: Rows;
  readonly items: Rows;
}

/** Pairs each row of a batch with the items of its list, at most `capacity` pairs at a time. */
export function* expandLists(
  batch: Batch,
  { offsets, stride = 4, rows = 0 }: Lists,
  capacity: number,
): Iterable<Expansion> {
  const { kernels } = batch.arena.runtime;
  const cursor = batch.arena.allocateZeroed(8);
  const arena = batch.arena.child();
  for (;;) {
    arena.reset();
    const [sources, items] = [arena.allocate(capacity * 4), arena.allocate(capacity * 4)];
    const count = kernels.expandLists(offsets, stride, batch.length, rows, cursor, capacity, sources, items);
    if (count === 0) return;
    yield { arena, sources: { address: sources, count }, items: { address: items, count } };
  }
}

/** The parts' rows, counted from 1. */
export function afterNull(arena: Arena, parts: readonly Flat[], type: SqlType): Flat {
  return concatenate(arena, [flatten(arena, allNull(arena, parts[0]?.type ?? type, 1)), ...parts], type);
}
