import { Layout } from "../../core/abi.js";
import type { Arena } from "../../core/arena.js";
import { BIGINT, DOUBLE, LARGEINT, layoutOf, type SqlType, slotBytes } from "../../core/types.js";
import { type Address, allNull, allocateFlat, type Flat, flat, type Vector } from "../../core/vector.js";
import { castValues, overflow } from "../../expr/cast.js";
import { both, isNullAtStart, type Rows } from "../../expr/masks.js";
import { typeCode, typeOfCode } from "../../expr/type-code.js";
import { asType, flatten, gathered, sequence, takeFlat, validityOf, withoutIdleValidity } from "../../expr/vectors.js";
import type { AggregateKind } from "../../functions/definition.js";
import type { Ids } from "./key-encoder.js";
import { Lanes } from "./lanes.js";
import { isSketch, sketching } from "./sketches.js";

/** Some rows, and their groups. */
export interface GroupedRows {
  /** Lends working space. */
  readonly arena: Arena;
  readonly length: number;
  /** A `u32` a row, or 0 if all are of group 0. */
  readonly groups: Address;
  /** The same in fewer bytes, for whoever can do without `groups`. Rows outside `mask` do not count. */
  readonly narrow?: Ids & { readonly mask: Address };
}

function narrowest(rows: GroupedRows): Ids & { readonly mask: Address } {
  return rows.narrow ?? { codes: rows.groups, codeBytes: 4, mask: 0 };
}

/** Without keys, the rows that do not count are best told by their validity. */
function groupsAndValidity(rows: GroupedRows, valid: Address): [groups: Address, valid: Address] {
  const { codes, mask } = narrowest(rows);
  return codes ? [rows.groups, valid] : [0, both(rows.arena, mask, valid, rows.length)];
}

/** Threads number their groups alike, so their states merge item by item. */
export interface Accumulator {
  /** `input` is absent for `count(*)`. */
  update(lanes: Lanes, rows: GroupedRows, input: Vector | undefined): void;
  merge(lanes: Lanes, other: Lanes): void;
  /** The results of the given groups. */
  finish(lanes: Lanes, groups: Rows): Flat;
}

const COUNT_SCRATCH_BYTES = 32 * 257;

export function countLane(lanes: Lanes): Address {
  return lanes.lane("count", 8);
}

/** For a sum, the groups that have met a value. */
export function presentLane(lanes: Lanes): Address {
  return lanes.lane("present", 1);
}

/** Each group as a row of itself, for merging by `update`. */
export function eachGroup({ arena, groupCount }: Lanes): GroupedRows {
  return { arena, length: groupCount, groups: sequence(arena, 0, groupCount).address };
}

export const counting: Accumulator = {
  update(lanes, rows, input) {
    const { arena, length } = rows;
    const { codes, codeBytes, mask } = narrowest(rows);
    const valid = both(arena, mask, input ? validityOf(arena, input) : 0, length);
    arena.runtime.kernels.countRows(
      codes,
      codeBytes,
      lanes.groupCount,
      valid,
      length,
      arena.allocate(COUNT_SCRATCH_BYTES),
      countLane(lanes),
    );
  },
  merge: (lanes, other) => lanes.arena.runtime.kernels.addCounts(countLane(other), lanes.groupCount, countLane(lanes)),
  finish: (lanes, groups) => flat(BIGINT, groups.count, gathered(lanes.arena, 8, countLane(lanes), groups)),
};

function summing(type: SqlType): Accumulator {
  const stateOf = (lanes: Lanes): Flat =>
    flat(type, lanes.groupCount, lanes.lane("sum", slotBytes(type)), presentLane(lanes));
  const update = (lanes: Lanes, rows: GroupedRows, input: Vector | undefined): void => {
    const { arena, length } = rows;
    const { kernels } = arena.runtime;
    const { type: held, data, valid } = flatten(arena, input as Vector);
    const { data: sums, valid: present } = stateOf(lanes);
    const { codes, codeBytes, mask } = narrowest(rows);
    if (codes && slotBytes(held) === 8) {
      const tally = layoutOf(held) === Layout.Int64 ? kernels.tallyIntegers : kernels.tallyDoubles;
      const counted = both(arena, mask, valid, length);
      if (tally(arena.address, codes, codeBytes, lanes.groupCount, data, counted, length, sums, present)) return;
    }
    const [groups, counted] = slotBytes(held) === 8 ? groupsAndValidity(rows, valid) : [rows.groups, valid];
    if (!kernels.sumValues(layoutOf(held), groups, data, counted, length, sums, present)) throw overflow(type);
  };
  return {
    update,
    merge: (lanes, other) => update(lanes, eachGroup(lanes), stateOf(other)),
    finish(lanes, groups) {
      const { arena } = lanes;
      const sums = withoutIdleValidity(arena, takeFlat(arena, stateOf(lanes), groups));
      if (type.kind !== "DECIMAL") return sums;
      // 128 bits hold a little more than 38 digits.
      const { data, length } = sums;
      if (!arena.runtime.kernels.scaleIntegers(data, 16, 0, type.precision, length, 16, data)) throw overflow(type);
      return sums;
    },
  };
}

/** Each form that a Variant comes in, boxed or unboxed, has lanes of its own, which meet only at the end. */
function extreme(isMax: boolean, type: SqlType): Accumulator {
  const isWords = (held: SqlType): boolean => layoutOf(held) <= Layout.Float64;
  const typesIn = (lanes: Lanes): SqlType[] =>
    lanes.names.filter((name) => !name.endsWith("?")).map((name) => (name === "0" ? type : typeOfCode(Number(name))));
  const stateOf = (lanes: Lanes, held: SqlType): Flat => {
    const name = String(layoutOf(held) === Layout.Variant ? 0 : typeCode(held));
    return flat(held, lanes.groupCount, lanes.lane(name, Math.max(8, slotBytes(held))), lanes.lane(`${name}?`, 1));
  };

  const update = (lanes: Lanes, rows: GroupedRows, input: Vector | undefined): void => {
    const { arena, length } = rows;
    const { kernels } = arena.runtime;
    if (input?.form === "constant" && isNullAtStart(arena, input.value)) return;
    if (input?.form === "patched") {
      const { groups } = rows;
      const patched = { address: input.rows, count: input.patches.length };
      update(lanes, rows, input.base);
      update(
        lanes,
        { arena, length: patched.count, groups: groups && gathered(arena, 4, groups, patched) },
        input.patches,
      );
      return;
    }
    const { type: held, data, valid: filled } = flatten(arena, input as Vector);
    const [groups, valid] = groupsAndValidity(rows, filled);
    const best = stateOf(lanes, held);
    const layout = layoutOf(held);
    if (!isWords(held)) {
      const changed = arena.allocate(length * 4);
      kernels.keepExtremeSlots(
        lanes.arena.address,
        layout,
        isMax,
        groups,
        data,
        valid,
        length,
        changed,
        best.data,
        best.valid,
      );
    } else if (kernels.keepExtremeWords(layout, isMax, groups, data, valid, length, best.data)) {
      kernels.markPresent(groups, valid, length, best.valid);
    }
  };

  const resultOf = (lanes: Lanes, held: SqlType, groups: Rows): Flat => {
    const { arena } = lanes;
    const state = stateOf(lanes, held);
    if (!isWords(held)) return takeFlat(arena, state, groups);
    const [words, valid] = [gathered(arena, 8, state.data, groups), gathered(arena, 1, state.valid, groups)];
    arena.runtime.kernels.finishExtremeWords(layoutOf(held), isMax, words, valid, groups.count, words);
    return withoutIdleValidity(arena, flat(held, groups.count, words, valid));
  };

  return {
    update,
    merge(lanes, other) {
      const { kernels } = lanes.arena.runtime;
      for (const held of typesIn(other)) {
        const [best, theirs] = [stateOf(lanes, held), stateOf(other, held)];
        if (isWords(held)) {
          kernels.mergeExtremeWords(theirs.data, lanes.groupCount, best.data);
          kernels.orMasks(best.valid, theirs.valid, lanes.groupCount, best.valid);
        } else {
          update(lanes, eachGroup(lanes), theirs);
        }
      }
    },
    finish(lanes, groups) {
      const { arena } = lanes;
      const results = typesIn(lanes).map((held) => resultOf(lanes, held, groups));
      if (results.length <= 1) return results[0] ?? flatten(arena, allNull(arena, type, groups.count));
      const boxed = new Lanes(arena, {}, groups.count);
      const rows = eachGroup(boxed);
      for (const result of results) update(boxed, rows, asType(arena, result, type));
      return stateOf(boxed, type);
    },
  };
}

/** See `assembly/exec/deviations.ts`. */
const spreadLane = (lanes: Lanes): Address => lanes.lane("spread", 32);

const deviating: Accumulator = {
  update(lanes, { arena, length, groups }, input) {
    const { data, valid } = flatten(arena, input as Vector);
    arena.runtime.kernels.addDeviations(groups, data, valid, length, spreadLane(lanes));
  },
  merge: (lanes, other) =>
    lanes.arena.runtime.kernels.mergeDeviations(spreadLane(other), lanes.groupCount, spreadLane(lanes)),
  finish(lanes, { address, count }) {
    const squares = allocateFlat(lanes.arena, DOUBLE, count);
    lanes.arena.runtime.kernels.finishDeviations(spreadLane(lanes), address, count, squares.data, squares.valid);
    return squares;
  },
};

function multiplying(correlates: boolean): Accumulator {
  const laneOf = (lanes: Lanes): Address => lanes.lane("pairs", 72);
  return {
    update(lanes, { arena, length, groups }, input) {
      const { data, valid } = flatten(arena, input as Vector);
      arena.runtime.kernels.addPairDeviations(groups, data, valid, length, laneOf(lanes));
    },
    merge: (lanes, other) =>
      lanes.arena.runtime.kernels.mergePairDeviations(laneOf(other), lanes.groupCount, laneOf(lanes)),
    finish(lanes, { address, count }) {
      const out = allocateFlat(lanes.arena, DOUBLE, count);
      lanes.arena.runtime.kernels.finishPairDeviations(laneOf(lanes), address, count, correlates, out.data, out.valid);
      return out;
    },
  };
}

function addingCounts(): Accumulator {
  const sums = summing(LARGEINT);
  return {
    ...sums,
    finish(lanes, groups) {
      const totals = { ...sums.finish(lanes, groups), valid: 0 };
      return flatten(lanes.arena, castValues(lanes.arena, totals, LARGEINT, BIGINT, "strict"));
    },
  };
}

/** For all kinds but picks and lists. */
export function accumulatorFor(kind: AggregateKind, type: SqlType): Accumulator {
  if (kind === "count") return counting;
  if (kind === "add_counts") return addingCounts();
  if (kind === "squared_deviations") return deviating;
  if (kind === "deviation_products" || kind === "correlation") return multiplying(kind === "correlation");
  if (isSketch(kind)) return sketching(kind);
  return kind === "sum" ? summing(type) : extreme(kind === "max", type);
}
