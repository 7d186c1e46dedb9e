// Looks a batch's rows up in a join table. The table's columns come out as codes into it, so an expression of one of them
// is computed once for each of its rows.
import type { Arena } from "../../core/arena.js";
import { VarietalError } from "../../core/errors.js";
import { BIGINT, BOOLEAN } from "../../core/types.js";
import { type Address, type Coded, constant, type Flat, flat, type Vector } from "../../core/vector.js";
import { type Batch, extended, narrowToMask, narrowToRows, repeatRows } from "../../expr/batch.js";
import { type Evaluate, filterBatch } from "../../expr/branching.js";
import { type ColumnId, column, type Expr } from "../../expr/expression.js";
import { countSet, either, filledMask, type Rows, rowsOf, without } from "../../expr/masks.js";
import { gathered, slice, validityOf } from "../../expr/vectors.js";
import type { JoinType } from "../../plan/plan.js";
import { NO_ENTRIES } from "../../segment/column-cache.js";
import { KeyEncoder } from "../aggregate/key-encoder.js";
import type { SinkSetting } from "../pipeline.js";
import { compileBound } from "./bounds.js";
import type { JoinTable } from "./join-table.js";
import { combinedIds, commonIds, findKeys } from "./key-ids.js";
import { expandLists } from "./lists.js";

export interface ProbeStep {
  readonly kind: "probe";
  readonly type: JoinType;
  readonly table: JoinTable;
  readonly keys: readonly Expr[];
  /** What a pair with equal keys must also meet. */
  readonly conditions: readonly Expr[];
  readonly mark?: { readonly id: ColumnId; readonly isIn: boolean };
  /** A byte for each row of the table, set when it finds a partner. */
  readonly matched?: Address;
  /** In one batch. */
  readonly maxPairs: number;
  /** To do the work in two pipelines: the first only adds `SPANS`, and the second starts from that. */
  readonly half?: "first" | "second";
}

/** Where each row's partners start and end among the table's `rows`, in the halves of a value. */
export const SPANS = column(-3, BIGINT);

/** Columns of a batch of pairs that tell which rows each is of. */
const PROBE_ROW = -1;
const TABLE_ROW = -2;

function coded({ address: codes, count: length }: Rows, dictionary: Flat): Coded {
  return { form: "coded", length, codes, codeBytes: 4, dictionary };
}

export function markRows(arena: Arena, rows: Rows, mask: Address): void {
  arena.runtime.kernels.scatter(1, filledMask(arena, 1, 1), 0, rows.address, rows.count, mask);
}

export function tooManyRows(): VarietalError {
  return new VarietalError("INVALID_QUERY", "A subquery that stands for one value gave more than one row");
}

class Probe {
  readonly #keys: readonly KeyEncoder[];
  readonly #conditions: readonly Evaluate[];
  readonly #bounds: readonly ReturnType<typeof compileBound>[];
  /** For IN. */
  readonly #subject: Evaluate | undefined;

  constructor(
    setting: SinkSetting,
    private readonly step: ProbeStep,
  ) {
    const { table, keys, conditions } = step;
    this.#keys = keys.map(
      (expr, index) =>
        new KeyEncoder(setting, { expr, dictionary: table.keys[index].dictionary }, (arena, values) =>
          findKeys(arena, table.keys[index], values),
        ),
    );
    this.#conditions = conditions.map((condition) => setting.evaluator.compile(condition));
    this.#bounds = table.bounds.map((bound) => compileBound(setting.evaluator, bound));
    this.#subject = step.mark?.isIn ? setting.evaluator.compile(keys[0]) : undefined;
  }

  *join(batch: Batch): Iterable<Batch> {
    const { arena, length } = batch;
    const { type, table, mark, half } = this.step;
    const keepsUnmatched = type === "left" || type === "full" || type === "single";
    if (half === "first") {
      yield extended(batch, (id) => (id === SPANS.id ? flat(BIGINT, length, this.#spans(batch)) : undefined));
      return;
    }
    const found = arena.allocateZeroed(length);
    if (!half && this.#conditions.length === 0 && (mark || table.soleRows)) {
      const ids = this.#ids(batch);
      if (table.rowCount > 0) arena.runtime.kernels.maskKnownIds(ids, length, found);
      yield mark ? this.#withMark(batch, found) : this.#withSoleRows(batch, ids, keepsUnmatched ? 0 : found);
      return;
    }

    const spans = half ? (batch.column(SPANS.id) as Flat).data : this.#spans(batch);
    const lists = { offsets: spans, stride: 8, rows: table.rows } as const;
    let pairCount = 0;
    for (const { arena: scratch, sources, items } of expandLists(batch, lists, this.step.maxPairs)) {
      const all = extended(this.#withTable(repeatRows(batch, scratch, sources), items), (id) =>
        id === PROBE_ROW ? coded(sources, NO_ENTRIES) : id === TABLE_ROW ? coded(items, NO_ENTRIES) : undefined,
      );
      const pairs = filterBatch(this.#conditions, all);
      const rowsIn = (id: ColumnId): Rows => ({ address: (pairs.column(id) as Coded).codes, count: pairs.length });
      if (type !== "inner") markRows(scratch, rowsIn(PROBE_ROW), found);
      if (this.step.matched) markRows(scratch, rowsIn(TABLE_ROW), this.step.matched);
      pairCount += pairs.length;
      if (type === "single" && pairCount > countSet(arena, found, length)) throw tooManyRows();
      // A mark gives nothing yet, but an empty batch lets the thread look up from a long search.
      yield mark ? narrowToRows(pairs, { address: 0, count: 0 }) : pairs;
    }
    if (mark) yield this.#withMark(batch, found);
    if (!keepsUnmatched) return;
    const unmatched = narrowToMask(batch, without(arena, 0, found, length));
    yield this.#withConstantRow(unmatched, 0);
  }

  #spans(batch: Batch): Address {
    const { arena, length } = batch;
    const spans = arena.allocate(length * 8);
    arena.runtime.kernels.spansOfIds(this.#ids(batch), length, this.step.table.offsets, spans);
    for (const narrow of this.#bounds) narrow(batch, spans);
    return spans;
  }

  #ids(batch: Batch): Address {
    const { arena, length } = batch;
    if (this.#keys.length === 0) return commonIds(arena, length);
    const { keys, pairs } = this.step.table;
    return this.#keys
      .map((key) => key.ids(batch))
      .reduce((first, second, index) =>
        findKeys(arena, pairs[index - 1], combinedIds(arena, first, second, keys[index].size, length)),
      );
  }

  #withTable(batch: Batch, rows: Rows): Batch {
    return this.#withColumns(batch, (column) => coded(rows, column));
  }

  #withConstantRow(batch: Batch, row: number): Batch {
    return this.#withColumns(batch, (column) => constant(slice(column, row, 1), batch.length));
  }

  #withColumns(batch: Batch, pick: (column: Flat) => Vector): Batch {
    const { ids, columns } = this.step.table;
    return extended(batch, (id) => (ids.includes(id) ? pick(columns[ids.indexOf(id)]) : undefined));
  }

  /** With at most one partner a row, the batch's own columns need not move. `kept` is a mask, or 0 for all rows. */
  #withSoleRows(batch: Batch, ids: Address, kept: Address): Batch {
    const { arena, length } = batch;
    const { table, matched } = this.step;
    const keptRows = countSet(arena, kept, length) < length ? rowsOf(arena, kept, length) : undefined;
    const narrowed = keptRows ? narrowToRows(batch, keptRows) : batch;
    const count = narrowed.length;
    const keptIds = { address: keptRows ? gathered(arena, 4, ids, keptRows) : ids, count };
    const rows = { address: gathered(arena, 4, table.soleRows as Address, keptIds), count };
    if (matched) markRows(arena, rows, matched);
    return this.#keys.length === 0 ? this.#withConstantRow(narrowed, table.rowCount) : this.#withTable(narrowed, rows);
  }

  /** For IN, a row without a partner is unknown if a NULL might have been one. */
  #withMark(batch: Batch, found: Address): Batch {
    const { arena, length } = batch;
    const { table, mark } = this.step;
    let valid = 0;
    if (this.#subject && (table.rowCount > 0 || table.isPart)) {
      const isKnown = validityOf(arena, this.#subject(batch));
      valid = table.hasNullKey ? found : either(arena, isKnown, found, length);
    }
    return extended(batch, (id) => (id === mark?.id ? flat(BOOLEAN, length, found, valid) : undefined));
  }
}

export function compileProbe(setting: SinkSetting, step: ProbeStep): (batch: Batch) => Iterable<Batch> {
  const probe = new Probe(setting, step);
  return (batch) => probe.join(batch);
}
