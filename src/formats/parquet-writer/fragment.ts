// Splits some rows over the leaves of a file. It is synchronous, and any thread can do it from the plan alone.
import { Layout } from "../../core/abi.js";
import type { Arena } from "../../core/arena.js";
import { VarietalError } from "../../core/errors.js";
import { layoutOf, slotBytes, VARIANT } from "../../core/types.js";
import { type Address, type Flat, flat } from "../../core/vector.js";
import { convertVariants } from "../variant/convert.js";
import { dropVariantNulls, queryVariants, variantElements } from "../variant/query.js";
import type { FilePlan, NodePlan, PartPlan, VariantPlan } from "./schema.js";

/** A byte for each row of a vector. */
interface Levels {
  readonly definitions: Address;
  readonly repetitions: Address;
}

/** Rows as leaves, which point at nothing else. Plain data. Row groups are made of runs of such rows. */
export interface Fragment {
  readonly arena: Address;
  readonly rowCount: number;
  /** A `u32` address for each leaf of the plan. */
  readonly leaves: Address;
  /** The memory that it takes. */
  readonly bytes: number;
  /** For each column. */
  readonly nullCounts: readonly number[];
}

/** Rows are walked twice, so they are taken few enough at a time to stay in the cache. */
const STEP_BYTES = 192 << 10;
/** Each column of a step has a fixed cost. */
const COLUMN_STEP_BYTES = 4 << 10;
const MAX_STEP_ROWS = 2000;
/** Leaves are sized from this share of the input, with so much to spare. */
const TRIAL_SHARE = 1 / 16;
const SPARE_ROOM = 1.1;
const KEY_WEIGHT = 2;

/** With what their slots point at. Keys that never repeat may outweigh the values, and weigh more while they are written. */
export function bytesOf(arena: Arena, vectors: readonly Flat[]): number {
  const { kernels } = arena.runtime;
  let bytes = 0;
  for (const { type, data, length } of vectors) {
    bytes += length * slotBytes(type);
    if (layoutOf(type) >= Layout.Bytes) bytes += kernels.sumSlotLengths(data, slotBytes(type), length);
    if (layoutOf(type) === Layout.Variant)
      bytes += KEY_WEIGHT * arena.withScratch(({ address }) => kernels.sumMetadataLengths(address, data, length));
  }
  return bytes;
}

function runOf({ type, data, valid }: Flat, start: number, count: number): Flat {
  return flat(type, count, data + start * slotBytes(type), valid && valid + start);
}

/** Takes a boxed vector for each column, with at least one row. The fragment's arena is a child of `parent`. */
export function shredRows(parent: Arena, plan: FilePlan, vectors: readonly Flat[]): Fragment {
  const { kernels } = parent.runtime;
  const { length: rowCount } = vectors[0];
  const nullCounts = plan.columns.map(({ name, part }, index) => {
    const { valid } = vectors[index];
    const count = valid && rowCount - kernels.countMask(valid, rowCount);
    if (count === 0 || !part.isRequired) return count;
    throw new VarietalError("INVALID_ARGUMENT", `The column ${name} is NOT NULL, and a row has no value for it`);
  });
  const arena = parent.child();
  const addresses = plan.leaves.map(({ stored, width, maxDefinition, maxRepetition }) =>
    kernels.leafCreate(arena.address, stored, width, maxDefinition, maxRepetition),
  );
  const leaves = arena.copyInWords(addresses);
  const inputBytes = bytesOf(arena, vectors);
  const stepBytes = Math.max(STEP_BYTES, vectors.length * COLUMN_STEP_BYTES);
  const step = Math.min(MAX_STEP_ROWS, Math.ceil((rowCount * stepBytes) / inputBytes));
  arena.withScratch((working) => {
    const splitter = new Splitter(working, plan, addresses);
    for (let done = 0, doneBytes = 0, isSized = false; done < rowCount; ) {
      const rows = vectors.map((vector) => runOf(vector, done, Math.min(step, rowCount - done)));
      splitter.add(rows);
      done += rows[0].length;
      if (isSized || done === rowCount) continue;
      doneBytes += bytesOf(arena, rows);
      if (doneBytes < inputBytes * TRIAL_SHARE) continue;
      isSized = true;
      // The first rows may be the only ones with many levels for their bytes.
      const most = 2 + inputBytes / kernels.leavesBytes(leaves, addresses.length, false);
      kernels.leavesReserve(leaves, addresses.length, Math.min(most, (inputBytes / doneBytes) * SPARE_ROOM - 1));
    }
  });
  return {
    arena: arena.address,
    rowCount,
    leaves,
    bytes: kernels.leavesBytes(leaves, addresses.length, true),
    nullCounts,
  };
}

class Splitter {
  readonly #scratch: Arena;
  readonly #shredders = new Map<NodePlan, Address>();

  constructor(
    private readonly arena: Arena,
    private readonly plan: FilePlan,
    private readonly leaves: readonly Address[],
  ) {
    this.#scratch = arena.child();
  }

  add(vectors: readonly Flat[]): void {
    for (const [index, { name, part }] of this.plan.columns.entries()) {
      const rows = vectors[index];
      const zeros = this.#scratch.allocateZeroed(rows.length);
      try {
        this.#addPart(part, rows, { definitions: zeros, repetitions: zeros });
      } catch (error) {
        if (!(error instanceof VarietalError) || error.code === "MEMORY_LIMIT") throw error;
        throw error.within({ hint: `CAST the column ${name} to VARCHAR.` });
      }
      this.#scratch.reset();
    }
  }

  /** `outer` are the levels that the part's parent reached. Below the top, every vector is boxed. */
  #addPart(part: PartPlan, vector: Flat, outer: Levels): void {
    const scratch = this.#scratch;
    const { kernels } = scratch.runtime;
    const { length } = vector;
    const { repetitions } = outer;
    const definitions = part.isRequired ? outer.definitions : scratch.allocate(length);
    if (!part.isRequired) kernels.raiseLevels(outer.definitions, vector.valid, length, definitions);
    if (part.kind === "scalar") {
      const { type, data, valid } =
        vector.type.kind === "VARIANT" ? convertVariants(scratch, vector, part.type) : vector;
      const leaf = this.leaves[part.leaf];
      kernels.leafAppendColumn(leaf, definitions, repetitions, length, data, slotBytes(type), valid);
    } else if (part.kind === "variant") {
      kernels.shredderAddRows(this.#shredderFor(part), definitions, repetitions, length, vector.data);
    } else if (part.kind === "struct") {
      for (const field of part.fields) {
        const values = dropVariantNulls(scratch, queryVariants(scratch, vector, [field.step]));
        this.#addPart(field.part, values, { definitions, repetitions });
      }
    } else {
      const { offsets, elements } = variantElements(scratch, vector);
      const room = length + elements.length;
      const inner = { definitions: scratch.allocate(room), repetitions: scratch.allocate(room) };
      const slots = scratch.allocate(room * slotBytes(VARIANT));
      const outputs = [inner.definitions, inner.repetitions, slots] as const;
      const count = kernels.spreadListLevels(
        definitions,
        repetitions,
        length,
        offsets,
        elements.data,
        part.repetition,
        ...outputs,
      );
      this.#addPart(part.item, dropVariantNulls(scratch, flat(VARIANT, count, slots)), inner);
    }
  }

  #shredderFor(part: VariantPlan): Address {
    let shredder = this.#shredders.get(part.root);
    if (shredder === undefined) {
      const metadata = this.leaves[part.metadataLeaf];
      shredder = this.arena.runtime.kernels.shredderCreate(this.arena.address, metadata, nodeCount(part.root));
      this.#addNode(shredder, 0, part.root);
      this.#shredders.set(part.root, shredder);
    }
    return shredder;
  }

  #addNode(shredder: Address, parent: Address, { key, kind, scale, valueLeaf, typedLeaf, children }: NodePlan): void {
    const { address, length } = this.arena.copyInText(key);
    const value = this.leaves[valueLeaf];
    const typed = typedLeaf === undefined ? 0 : this.leaves[typedLeaf];
    const { kernels } = this.arena.runtime;
    const node = kernels.shredderAddNode(shredder, parent, address, length, kind, scale, value, typed);
    for (const child of children) this.#addNode(shredder, node, child);
  }
}

function nodeCount({ children }: NodePlan): number {
  return children.reduce((sum, child) => sum + nodeCount(child), 1);
}
