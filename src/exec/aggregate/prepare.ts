// Sets up the dictionaries of one aggregation, on the calling thread.
import type { Arena } from "../../core/arena.js";
import { BIGINT, type SqlType } from "../../core/types.js";
import type { Address } from "../../core/vector.js";
import { WORTH_DERIVING_SHARE } from "../../expr/batch.js";
import { Dictionary } from "../../expr/dictionary.js";
import type { Expr } from "../../expr/expression.js";
import { castCode } from "../../expr/kept-conversions.js";
import type { AggregateNode } from "../../plan/plan.js";
import type { ColumnCache } from "../../segment/column-cache.js";
import type { CachedColumn } from "../../segment/segment.js";
import type { KeySpec } from "./key-encoder.js";
import type { AggregateSpec, MeasureSpec } from "./sink.js";

/** A scan whose columns have dictionaries in the cache, which all queries on its table share. */
export interface SharedKeys {
  readonly cache: ColumnCache;
  readonly tableId: number;
  readonly columns: readonly CachedColumn[];
  /** Whether a filter may leave few of the rows. */
  readonly isFiltered: boolean;
}

/** States take room for every id of a dictionary, which for a larger one may cost more than the rows that a filter leaves. */
const MAX_FILTERED_ENTRIES = 1 << 20;

export function prepareAggregate(arena: Arena, node: AggregateNode, shared: SharedKeys | undefined): AggregateSpec {
  const ownDictionary = (type: SqlType): Address => Dictionary.create(arena.child(), type).address;
  const keyOf = (expr: Expr): KeySpec =>
    (shared && sharedKey(arena, expr, shared)) ?? { expr, dictionary: ownDictionary(expr.type) };
  const measures = node.aggregates.map(({ kind, type, input, distinct, options }): MeasureSpec => {
    if (options) return { kind, type, input, options, dropsRepeats: distinct };
    if (!input || !distinct) return { kind, type, input };
    return { kind, type, distinct: { values: keyOf(input), pairs: ownDictionary(BIGINT) } };
  });
  const keys = node.keys.map(({ expr }) => keyOf(expr));
  return { kind: "aggregate", keys, pairs: keys.slice(1).map(() => ownDictionary(BIGINT)), measures };
}

/** Once the aggregation has its rows, the operators after it can have the room of its hash tables. */
export function dropHashTables({ runtime }: Arena, { keys, pairs, measures }: AggregateSpec): void {
  const distincts = measures.flatMap(({ distinct }) => distinct ?? []);
  const own = [...keys, ...distincts.map(({ values }) => values)].filter(({ cached }) => !cached);
  for (const address of [...own.map(({ dictionary }) => dictionary), ...pairs, ...distincts.map((each) => each.pairs)])
    runtime.kernels.dictionaryKeepEntries(address);
}

export function usesSharedKeys({ keys, measures }: AggregateSpec): boolean {
  return keys.some(({ cached }) => cached) || measures.some(({ distinct }) => distinct?.values.cached);
}

function sharedKey(arena: Arena, expr: Expr, { cache, tableId, columns, isFiltered }: SharedKeys): KeySpec | undefined {
  const source = expr.kind === "cast" ? expr.args[0] : expr;
  const column = columns.find(({ id }) => source.kind === "column" && id === source.id);
  if (!column?.cacheId) return undefined;
  const code = expr.kind === "cast" ? castCode(expr) : 0;
  const { dictionary, serial } = cache.dictionary([tableId, column.cacheId, code, 0], expr.type, arena);
  if (isFiltered && dictionary.size > MAX_FILTERED_ENTRIES) return undefined;
  // A key that no query has used before may never be used again, so the first does little more than its own work.
  const minShare = dictionary.size > 1 ? WORTH_DERIVING_SHARE : 1 / 2;
  return { expr, dictionary: dictionary.address, cached: { source: column.id, code, serial, minShare } };
}
