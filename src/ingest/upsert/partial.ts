// Partial upserts: merges each winning record, a column at a time, onto the row that its key had.
import { strategyOf } from "../../catalog/key-rules.js";
import type { LiveState } from "../../catalog/log-state.js";
import type { ColumnDefinition, MergeStrategy, TableDefinition } from "../../catalog/table-definition.js";
import type { Arena } from "../../core/arena.js";
import { BIGINT } from "../../core/types.js";
import { type Address, allNull, type Flat, flat } from "../../core/vector.js";
import type { Execution } from "../../exec/execution.js";
import type { Expr } from "../../expr/expression.js";
import { filledMask, type Rows } from "../../expr/masks.js";
import { concatenate, flatten, sequence, takeFlat } from "../../expr/vectors.js";
import { bindExpressionText, bindingIn } from "../../plan/bind-text.js";
import { generatedValue } from "../../plan/generated-columns.js";
import type { NamedExpr } from "../../plan/scope.js";
import { foldColumn } from "../../segment/paimon/fold-records.js";
import { FoldFunction, FoldStep } from "../../segment/paimon/merge-abi.js";
import { withDefault } from "../fit-column.js";
import { computeOver } from "../row-values.js";
import type { KeyIndex } from "./key-index.js";
import { rowsAt } from "./rows-at.js";

const FOLDS: Readonly<Record<MergeStrategy, FoldFunction>> = {
  overwrite: FoldFunction.LastNonNull,
  force_overwrite: FoldFunction.Last,
  ignore: FoldFunction.FirstNonNull,
  increment: FoldFunction.Sum,
  max: FoldFunction.Max,
  min: FoldFunction.Min,
  append: FoldFunction.JoinArrays,
  union: FoldFunction.JoinArrays,
  merge: FoldFunction.JoinObjects,
};

export interface Pending {
  readonly index: KeyIndex;
  readonly live: LiveState;
  readonly vectors: readonly Flat[];
  /** For each row, the position of the one that it follows. */
  readonly replaced: Address;
  /** The last winner of each key. */
  readonly kept: Rows;
}

/** The rows that the kept ones become. */
export async function mergeVersions(execution: Execution, arena: Arena, pending: Pending): Promise<Flat[]> {
  const { index, live, vectors, replaced, kept } = pending;
  const { definition } = live.state;
  const [{ length: rowCount }, { count }] = [vectors[0], kept];
  const [order, starts] = [arena.allocate((rowCount + count) * 4), arena.allocate((count + 1) * 4)];
  const earlier = arena.allocate(count * 8);
  const found = arena.runtime.kernels.chainVersions(replaced, rowCount, kept.address, count, order, starts, earlier);
  const needsOld = (column: ColumnDefinition): boolean =>
    (strategyOf(definition, column) ?? "force_overwrite") !== "force_overwrite";
  const merged = definition.columns.filter(needsOld);
  const olds = await rowsAt(execution, arena, index, live, merged, flat(BIGINT, found, earlier));

  const length = rowCount + found;
  const [steps, keys] = [filledMask(arena, FoldStep.Add, length), sequence(arena, 0, count)];
  const folded = definition.columns.map((field, place) => {
    if (!merged.includes(field)) return takeFlat(arena, vectors[place], kept);
    const nothing = flatten(arena, allNull(arena, field.type, 1));
    const versions = concatenate(arena, [vectors[place], olds[merged.indexOf(field)], nothing], field.type);
    const method = FOLDS[strategyOf(definition, field) as MergeStrategy];
    const window = { arena, length, order, starts, column: () => versions };
    const { values, rows } = foldColumn(window, { field, method }, steps, keys, 0);
    return takeFlat(arena, values, rows);
  });
  return computeOver(arena, definition.columns, folded, (row) => finished(arena, definition, row));
}

/** Defaults and generated columns wait for the merge, since they would pass for values that a record gave. */
function finished(arena: Arena, definition: TableDefinition, row: readonly NamedExpr[]): Expr[] {
  const { columns } = definition;
  const binding = bindingIn(arena);
  const merged = row.map(({ name, expr }, place) => {
    const strategy = strategyOf(definition, columns[place]);
    const value =
      strategy === "union"
        ? bindExpressionText(binding, "array_sort(array_distinct(a))", "starrocks", () => expr)
        : expr;
    return { name, expr: strategy ? withDefault(columns[place], value, definition) : value };
  });
  const given = merged.filter((_, place) => !columns[place].generatedFrom);
  return columns.map(({ generatedFrom, type }, place) =>
    generatedFrom ? generatedValue(binding, generatedFrom, type, given) : merged[place].expr,
  );
}
