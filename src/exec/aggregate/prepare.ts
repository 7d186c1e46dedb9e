// Sets up the dictionaries of one aggregation.
import type { Arena } from "../../core/arena.js";
import { BIGINT, type SqlType } from "../../core/types.js";
import { WORTH_DERIVING_SHARE } from "../../expr/batch.js";
import { Dictionary } from "../../expr/dictionary.js";
import type { ColumnId, Expr } from "../../expr/expression.js";
import { castCode } from "../../expr/kept-conversions.js";
import type { AggregateNode } from "../../plan/plan.js";
import type { CacheIds } from "../../segment/cache-ids.js";
import type { ColumnCache } from "../../segment/column-cache.js";
import type { CachedColumn } from "../../segment/segment.js";
import type { WatchedDictionary } from "./forecast.js";
import type { IdSource, KeySpec } from "./key-encoder.js";
import type { AggregateSpec, MeasureSpec } from "./sink.js";

export type Grouping = Pick<AggregateNode, "keys" | "aggregates">;

/** A scan whose columns have dictionaries in the cache, which all queries on its table share. */
export interface SharedKeys {
  readonly cache: ColumnCache;
  readonly ids: CacheIds;
  readonly table: string;
  readonly columns: readonly CachedColumn[];
  /** Whether to use a dictionary of so many entries. */
  takes(size: number): boolean;
}

export function prepareAggregate(arena: Arena, node: Grouping, shared: SharedKeys | undefined): AggregateSpec {
  const own = (type: SqlType): IdSource => ({ dictionary: Dictionary.create(arena.child(), type).address });
  const keyOf = (expr: Expr): KeySpec => ({ expr, ...((shared && sharedKey(arena, expr, shared)) ?? own(expr.type)) });
  const measures = node.aggregates.map(({ kind, type, input, distinct, options }): MeasureSpec => {
    if (options) return { kind, type, input, options, dropsRepeats: distinct };
    if (!input || !distinct) return { kind, type, input };
    return { kind, type, distinct: { values: keyOf(input), pairs: own(BIGINT).dictionary } };
  });
  const keys = node.keys.map(({ expr }) => keyOf(expr));
  const pairs: IdSource[] = [];
  for (const { cached: second } of keys.slice(1)) {
    const first = (pairs.at(-1) ?? keys[0]).cached;
    const name = `pairs ${first?.serial} ${second?.serial}`;
    pairs.push((shared && first && second && sharedIds(arena, shared, name, BIGINT, first.source, 0)) ?? own(BIGINT));
  }
  return { kind: "aggregate", keys, pairs, measures };
}

export function dictionariesOf({ runtime }: Arena, { keys, pairs, measures }: AggregateSpec): WatchedDictionary[] {
  const distincts = measures.flatMap(({ distinct }): IdSource[] =>
    distinct ? [distinct.values, { dictionary: distinct.pairs }] : [],
  );
  return [...keys, ...pairs, ...distincts].map(({ dictionary: address, cacheId }) => ({
    address,
    size: runtime.kernels.dictionarySize(address),
    cacheId,
  }));
}

/** Tells the dictionaries how many rows are coming. */
export function expectRows(arena: Arena, spec: AggregateSpec, rowCount: number): void {
  for (const { address } of dictionariesOf(arena, spec)) arena.runtime.kernels.dictionaryExpect(address, rowCount);
}

/** Once the aggregation has its rows, the operators after it can have the room of its hash tables. */
export function dropHashTables(arena: Arena, spec: AggregateSpec): void {
  for (const { address, cacheId } of dictionariesOf(arena, spec))
    if (!cacheId) arena.runtime.kernels.dictionaryKeepEntries(address);
}

function sharedKey(arena: Arena, expr: Expr, shared: SharedKeys): IdSource | undefined {
  const source = expr.kind === "cast" ? expr.args[0] : expr;
  const column = shared.columns.find(({ id }) => source.kind === "column" && id === source.id);
  if (!column?.cacheId) return undefined;
  const code = expr.kind === "cast" ? castCode(expr) : 0;
  return sharedIds(arena, shared, `keys ${column.cacheId} ${code} ${shared.table}`, expr.type, column.id, code);
}

/** The chunks' ids are cached beside the column `source`. */
function sharedIds(
  arena: Arena,
  shared: SharedKeys,
  name: string,
  type: SqlType,
  source: ColumnId,
  code: number,
): IdSource | undefined {
  const cacheId = shared.ids.of(name);
  const { dictionary, serial } = shared.cache.dictionary([cacheId, 0, 0, 0], type, arena);
  if (!shared.takes(dictionary.size)) return undefined;
  // A key that no query has used before may never be used again, so the first does little more than its own work.
  const minShare = dictionary.size > 1 ? WORTH_DERIVING_SHARE : 1 / 2;
  return { dictionary: dictionary.address, cacheId, cached: { source, code, serial, minShare } };
}
