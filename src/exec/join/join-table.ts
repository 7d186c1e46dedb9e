// The built side of a join: its rows, listed by the id of their keys.
import { Layout } from "../../core/abi.js";
import type { Arena } from "../../core/arena.js";
import { BIGINT, layoutOf, type SqlType } from "../../core/types.js";
import type { Address, Flat } from "../../core/vector.js";
import { Dictionary } from "../../expr/dictionary.js";
import type { ColumnExpr, ColumnId, Expr } from "../../expr/expression.js";
import { countSet } from "../../expr/masks.js";
import { gathered } from "../../expr/vectors.js";
import type { Execution } from "../execution.js";
import { runJobs } from "../run-jobs.js";
import type { HeldRows } from "../spill/held-rows.js";
import { type Bound, prepareBounds } from "./bounds.js";
import { combinedIds, commonIds, type KeyTable } from "./key-ids.js";
import { afterNull } from "./lists.js";

/** Plain data. Rows count from 1, and row 0 of each column is NULL. */
export interface JoinTable {
  /** See `assembly/exec/matches.ts`. */
  readonly offsets: Address;
  readonly rows: Address;
  readonly bounds: readonly Bound[];
  readonly rowCount: number;
  /** One for each key, and for each but the first one that pairs it with those before. */
  readonly keys: readonly KeyTable[];
  readonly pairs: readonly KeyTable[];
  /** If no two rows have the same keys: each id's row, or 0. */
  readonly soleRows?: Address;
  /** A guess at how many partners a row finds, if it finds any. */
  readonly fanOut: number;
  readonly hasNullKey: boolean;
  /** Whether the right side has other rows too. `hasNullKey` is then of them all. */
  readonly isPart?: boolean;
  /** What a row's `columns` take, on average. */
  readonly rowBytes: number;
  readonly ids: readonly ColumnId[];
  readonly columns: readonly Flat[];
}

export interface TableSpec {
  readonly built: readonly ColumnExpr[];
  /** For each key. */
  readonly matchesNulls: readonly boolean[];
  /** What a pair with equal keys must also meet. */
  readonly conditions: readonly Expr[];
}

const FEW_ROWS = 16;
/** Testing fewer partners a row costs less than sorting and searching them. */
const MIN_BOUNDED_FAN_OUT = 16;
/** A range may have so many integers for each row, which takes about the room of a dictionary. */
const RANGE_PER_ROW = 8;
/** Any table may have a range of so many, which still stays in the processor's cache. */
const SMALL_RANGE = 1 << 17;

/** The held rows have the `built` columns and then the keys. The table points into them. */
export async function buildJoinTable(
  execution: Execution,
  arena: Arena,
  { built, matchesNulls, conditions }: TableSpec,
  held: HeldRows,
): Promise<JoinTable> {
  const { kernels } = arena.runtime;
  const rowCount = held.length;
  const scratch = arena.child();
  const [keys, pairs]: KeyTable[][] = [[], []];
  const ids = commonIds(scratch, rowCount);
  for (const [index, type] of held.types.slice(built.length).entries()) {
    const step = scratch.child();
    const own = index > 0 ? step.allocate(rowCount * 4) : ids;
    const parts = held.partsAt(built.length + index);
    const numbered = withIds(parts, own);
    const key = await numberKeys(execution, arena, type, numbered);
    keys.push(matchesNulls[index] ? withNullId(arena, key, numbered) : key);
    if (index > 0) {
      const combined = withIds(parts, 0).map(({ values, ids: offset }) =>
        combinedIds(step, ids + offset, own + offset, keys[index].size, values.length),
      );
      pairs.push(await numberKeys(execution, arena, BIGINT, withIds(combined, ids)));
    }
    step.free();
  }
  const idCount = (pairs.at(-1) ?? keys[0])?.size ?? 2;
  const [offsets, rows] = [arena.allocate((idCount + 2) * 4), arena.allocateZeroed(rowCount * 4)];
  const longest = kernels.listRowsById(ids, 0, rowCount, idCount, offsets, rows);
  const keyedCount = arena.runtime.u32[(offsets >>> 2) + idCount];
  const soleRows = longest > 1 ? undefined : gathered(arena, 4, rows, { address: offsets, count: idCount });
  // Every id but NULL's has a row, unless there are no rows.
  if (soleRows) kernels.fillMemory(soleRows, 0, rowCount > 0 ? 4 : idCount * 4);
  const table = {
    rowCount,
    keys,
    pairs,
    offsets,
    rows,
    soleRows,
    fanOut: Math.max(keyedCount / Math.max(1, idCount - 1), longest ** 2 / Math.max(1, keyedCount)),
    hasNullKey: keyedCount < rowCount,
    // A batch's own overhead would be all that a few rows show.
    rowBytes: built.length > 0 ? held.bytes / (rowCount + FEW_ROWS) : 0,
    ids: built.map(({ id }) => id),
    columns: built.map(({ type }, index) => afterNull(arena, held.partsAt(index), type)),
  };
  const bounds =
    table.fanOut < MIN_BOUNDED_FAN_OUT
      ? []
      : await prepareBounds(execution, arena, table, conditions, { address: ids, count: idCount });
  scratch.free();
  return { ...table, bounds };
}

interface KeyPart {
  readonly values: Flat;
  readonly ids: Address;
}

/** Gives each part its stretch of an array of `u32`. */
function withIds(parts: readonly Flat[], ids: Address): KeyPart[] {
  let end = ids;
  return parts.map((values) => {
    end += values.length * 4;
    return { values, ids: end - values.length * 4 };
  });
}

function withNullId(arena: Arena, key: KeyTable, parts: readonly KeyPart[]): KeyTable {
  const nullId = key.size;
  let hasNull = false;
  for (const { values, ids } of parts) {
    if (countSet(arena, values.valid, values.length) === values.length) continue;
    arena.withScratch((scratch) => {
      // The kernel writes past its last row, where the next part's ids lie.
      const masked = scratch.allocate(values.length * 4);
      arena.runtime.kernels.maskIds(ids, values.valid, nullId, values.length, masked);
      arena.runtime.kernels.copyMemory(ids, masked, values.length * 4);
    });
    hasNull = true;
  }
  return hasNull ? { ...key, nullId, size: nullId + 1 } : key;
}

/** Fills in the parts' ids. */
async function numberKeys(
  execution: Execution,
  arena: Arena,
  type: SqlType,
  parts: readonly KeyPart[],
): Promise<KeyTable> {
  const { kernels } = arena.runtime;
  const rowCount = parts.reduce((total, { values }) => total + values.length, 0);
  const created = Dictionary.create(arena.child(), type);
  const dictionary = created.address;
  if (layoutOf(type) === Layout.Int64) {
    const bounds = arena.allocate(16);
    let span = 0;
    for (const [index, { values }] of parts.entries())
      span = kernels.widenRange(bounds, index === 0, values.data, values.valid, values.length);
    if (span > 0 && span <= Math.max(rowCount * RANGE_PER_ROW, Math.min(SMALL_RANGE, execution.batchBytes / 8))) {
      const table = arena.allocateZeroed((span + 1) * 4);
      let size = 1;
      for (const { values, ids } of parts) {
        size = kernels.internInRange(bounds, table, size, values.data, values.valid, values.length, ids);
        await execution.breathe();
      }
      return { dictionary, range: { bounds, table }, size };
    }
  }
  kernels.dictionaryExpect(dictionary, rowCount);
  await runJobs(
    execution,
    arena,
    "internKeys",
    parts.map((part) => ({ ...part, dictionary, type })),
    rowCount,
  );
  return { dictionary, size: created.size };
}
