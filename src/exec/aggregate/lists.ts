// Aggregates that need all of a group's values. Threads copy out their rows, which are sorted by group at the end.
import type { Arena } from "../../core/arena.js";
import { BIGINT, layoutOf, VARIANT } from "../../core/types.js";
import { type Address, allNull, allocateFlat, type Flat, flat } from "../../core/vector.js";
import type { Rows } from "../../expr/masks.js";
import { ascending, type OrderKey, sortedRows, sortKeysAt } from "../../expr/sort-keys.js";
import { asType, concatenate, copyFlat, flatten, gathered, scatterInto, takeFlat } from "../../expr/vectors.js";
import { buildVariants } from "../../formats/variant/builder.js";
import type { GroupedRows } from "./accumulators.js";
import type { MeasureSpec } from "./sink.js";

/** Plain data: some rows' groups, values and sort keys. */
export type ListPart = readonly Flat[];

const [GROUP, VALUE] = [ascending(0), ascending(1)];

/** Copies into `kept` the rows that `valid` has. `columns` are the values and the sort keys. */
export function listPart(kept: Arena, grouped: GroupedRows, valid: Address, columns: readonly Flat[]): ListPart {
  const { arena, length, groups } = grouped;
  const [address, rowGroups] = [arena.allocate(length * 4), arena.allocate(length * 8)];
  const count = arena.runtime.kernels.listGroupedRows(groups, valid, length, address, rowGroups);
  const taken = columns.map((column) => (count === length ? column : takeFlat(arena, column, { address, count })));
  return [flat(BIGINT, count, rowGroups), ...taken].map((column) => copyFlat(kept, column));
}

function isSortedByValue({ kind, dropsRepeats }: MeasureSpec): boolean {
  return dropsRepeats || kind === "mode" || (kind.startsWith("percentile") && kind !== "percentile_cont");
}

/** Each group's values, together and as they came. `runs` gets their places. */
function gatheredByGroup(arena: Arena, parts: readonly ListPart[], runs: Rows): Flat {
  const { kernels } = arena.runtime;
  let rowCount = 0;
  for (const [{ data, length }] of parts) {
    kernels.measureRuns(data, length, runs.address);
    rowCount += length;
  }
  kernels.layOutRuns(runs.address, runs.count, false);
  const all = allocateFlat(arena, parts[0][1].type, rowCount);
  for (const [{ data, length }, values] of parts) {
    arena.withScratch((scratch) => {
      const places = { address: scratch.allocate(length * 4), count: length };
      kernels.placeInGroups(data, length, runs.address, places.address);
      scatterInto(scratch, all, places, values);
    });
  }
  return all;
}

/** As `gatheredByGroup`, in the order that the aggregate wants. */
function sortedByGroup(arena: Arena, spec: MeasureSpec, parts: readonly ListPart[], runs: Rows): Flat {
  const { kernels } = arena.runtime;
  const { options, dropsRepeats } = spec;
  const all = parts[0].map((first, index) =>
    concatenate(
      arena,
      parts.map((part) => part[index]),
      first.type,
    ),
  );
  const order = (options?.order ?? []).map(
    ({ descending, nullsFirst }, index): OrderKey => ({ index: index + 2, descending, nullsFirst }),
  );
  let columns = all;
  let rows = sortedRows(
    arena,
    isSortedByValue(spec) ? [GROUP, VALUE, ...order] : [GROUP, ...order],
    columns,
    all[0].length,
  );
  if (dropsRepeats) {
    const keys = sortKeysAt(arena, [GROUP, VALUE], (index) => all[index]);
    rows = { ...rows, count: kernels.dropRepeatedRows(keys, rows.address, rows.count) };
    if (order.length > 0) {
      columns = all.map((column) => takeFlat(arena, column, rows));
      rows = sortedRows(arena, [GROUP, ...order], columns, rows.count);
    }
  }
  kernels.measureRuns(takeFlat(arena, columns[0], rows).data, rows.count, runs.address);
  kernels.layOutRuns(runs.address, runs.count, true);
  return takeFlat(arena, columns[1], rows);
}

/** The results of the given groups, out of `groupCount`. */
export function finishLists(
  arena: Arena,
  spec: MeasureSpec,
  parts: readonly ListPart[],
  groupCount: number,
  groups: Rows,
): Flat {
  const { type } = spec;
  if (parts.every(([{ length }]) => length === 0)) return flatten(arena, allNull(arena, type, groups.count));
  return arena.withScratch((scratch) => {
    const runs = { address: scratch.allocateZeroed(groupCount * 8), count: groupCount };
    const needsSort = isSortedByValue(spec) || spec.options?.order?.length;
    const values = needsSort ? sortedByGroup(scratch, spec, parts, runs) : gatheredByGroup(scratch, parts, runs);
    return reduceRuns(arena, scratch, spec, values, { ...groups, address: gathered(scratch, 8, runs.address, groups) });
  });
}

function reduceRuns(arena: Arena, scratch: Arena, spec: MeasureSpec, values: Flat, runs: Rows): Flat {
  const { kernels } = arena.runtime;
  const { kind, type, options } = spec;
  const { address, count } = runs;
  if (kind === "array_agg") {
    const { data } = asType(scratch, values, VARIANT);
    return buildVariants(arena, type, (builder) => kernels.arraysOfRuns(address, count, data, builder));
  }
  if (kind === "percentile_disc" || kind === "percentile_floor" || kind === "mode") {
    const places = { address: scratch.allocate(count * 4), count };
    const place = kind === "percentile_disc" ? kernels.placeInRuns : kernels.percentPlacesInRuns;
    if (kind === "mode")
      kernels.modePlacesInRuns(address, count, layoutOf(type), values.data, values.length, places.address);
    else place(address, count, options?.fraction ?? 0, values.length, places.address);
    const thenNull = concatenate(scratch, [values, allNull(scratch, type, 1).value], type);
    return copyFlat(arena, takeFlat(scratch, thenNull, places));
  }
  const result = allocateFlat(arena, type, count);
  const { data, valid } = result;
  if (kind === "percentile_cont") {
    kernels.interpolateRuns(address, count, values.data, options?.fraction ?? 0, data, valid);
  } else {
    const separator = scratch.copyInText(options?.separator ?? "");
    kernels.joinRuns(arena.address, address, count, values.data, separator.address, separator.length, data, valid);
  }
  return result;
}
