import type { Coded, Vector } from "../core/vector.js";
import { type Batch, batchOf, unlessValueError } from "./batch.js";
import type { Evaluate } from "./branching.js";
import type { ColumnId } from "./expression.js";
import { flatten } from "./vectors.js";

const MAX_COMBINATION_BITS = 12;
const ROWS_PER_COMBINATION = 8;

/** The number of bits that the ids of `size` entries need. */
export function bitsFor(size: number): number {
  return 32 - Math.clz32(size - 1);
}

/** An expression of several columns, computed once for each combination of their entries. Undefined unless those are few. */
export function byCombination(evaluate: Evaluate, ids: readonly ColumnId[], batch: Batch): Vector | undefined {
  const { arena, length } = batch;
  const columns: Coded[] = [];
  let bits = 0;
  for (const id of ids) {
    const column = batch.column(id);
    if (column.form !== "coded") return undefined;
    bits += bitsFor(column.dictionary.length);
    if (bits > MAX_COMBINATION_BITS || ROWS_PER_COMBINATION << bits > length) return undefined;
    columns.push(column);
  }
  const count = 1 << bits;
  const codes = arena.allocateZeroed(length * 2);
  const grid = columns.map((column): Coded => {
    const size = column.dictionary.length;
    const own = bitsFor(size);
    arena.runtime.kernels.gridCells(codes, 2, column.codes, column.codeBytes, own, length, codes);
    bits -= own;
    const entries = Uint16Array.from({ length: count }, (_, cell) => Math.min((cell >> bits) % (1 << own), size - 1));
    return { ...column, length: count, codes: arena.copyIn(new Uint8Array(entries.buffer)), codeBytes: 2 };
  });
  // A combination that no row has must not fail the query.
  const dictionary = unlessValueError(() =>
    flatten(arena, evaluate(batchOf(arena, count, (id) => grid[ids.indexOf(id)]))),
  );
  return dictionary && { form: "coded", length, codes, codeBytes: 2, dictionary };
}
