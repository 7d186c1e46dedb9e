// Puts a batch's rows in the order of their parts, by a hash of their keys. Any thread may do it.
import type { Arena } from "../../core/arena.js";
import type { SqlType } from "../../core/types.js";
import type { Address } from "../../core/vector.js";
import { asKeys, keyTypeOf } from "../../expr/dictionary.js";
import { ascending, sortKeysAt } from "../../expr/sort-keys.js";
import { asType, copyFlat, slice, takeFlat } from "../../expr/vectors.js";
import type { Columns, StoredBatch } from "../collect.js";

/** Plain data. Equal keys get the same part wherever `depth` and `partBits` are the same. */
export interface Parting {
  readonly types: readonly SqlType[];
  /** Places among the columns. */
  readonly keys: readonly number[];
  readonly depth: number;
  readonly partBits: number;
}

export interface PartedBatch extends StoredBatch {
  /** A `u32` for the start of each part, and one for the end of the last. */
  readonly starts: Address;
  /** See `hashToParts` in `assembly/exec/spill.ts`. */
  readonly seenBits: Address;
}

/** A copy of the rows, in a new child of `parent`. */
export function parted(parent: Arena, scratch: Arena, { length, vectors }: Columns, parting: Parting): PartedBatch {
  const { types, depth, partBits } = parting;
  const { kernels } = scratch.runtime;
  const partCount = 1 << partBits;
  const keys = sortKeysAt(scratch, parting.keys.map(ascending), (index) =>
    asKeys(scratch, asType(scratch, vectors[index], keyTypeOf(vectors[index], types[index]))),
  );
  const arena = parent.child();
  const [offsets, seenBits] = [arena.allocate((partCount + 3) * 4), arena.allocateZeroed(partCount * 8)];
  const [ids, rows] = [scratch.allocate(length * 4), { address: scratch.allocate(length * 4), count: length }];
  kernels.hashToParts(keys, length, depth, partBits, seenBits, ids);
  kernels.listRowsById(ids, 0, length, partCount + 1, offsets, rows.address);
  // Listed rows and parts count from 1.
  const ordered = vectors.map((vector) => copyFlat(arena, takeFlat(scratch, slice(vector, -1, length + 1), rows)));
  return { arena: arena.address, length, vectors: ordered, starts: offsets + 4, seenBits };
}
