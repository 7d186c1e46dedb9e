// Tells early that an aggregation over a scan has chosen the wrong dictionaries.
import { VarietalError } from "../../core/errors.js";
import type { Runtime } from "../../core/runtime.js";
import type { Address } from "../../core/vector.js";

export interface WatchedDictionary {
  readonly address: Address;
  /** At the start. */
  readonly size: number;
  /** The first word of its key, if it is in the cache. */
  readonly cacheId?: number;
}

/** Plain data. */
export interface Forecast {
  /** About how many rows the scan has, and the address of the number that it has given. */
  readonly rowCount: number;
  readonly counter: Address;
  readonly dictionaries: readonly WatchedDictionary[];
  readonly maxCachedEntries: number;
  /** If one thread is to get more rows, they are worth the cached dictionaries that were passed over. */
  readonly maxThreadRows?: number;
}

/** One file's codes may stand for so many values, which come all at once and so say nothing of the rows ahead. */
const MIN_ENTRIES = 1 << 16;
/** Past both of these, threads spend more on a query's own dictionary than it costs to split the rows among them. */
const MAX_OWN_ENTRIES = 1 << 19;
const MAX_OWN_SHARE = 1 / 16;

/** So few rows cost little, and say little of those ahead. */
const MIN_ROWS = 1024;

/** Fails as if the memory had run out, which has the same remedy. `threadRows` have come to this thread so far. */
export function checkForecast({ kernels }: Runtime, forecast: Forecast, threadRows: number): void {
  const { rowCount, counter, dictionaries, maxCachedEntries, maxThreadRows } = forecast;
  const growth = Math.max(1, rowCount / kernels.readCounter(counter));
  let isWrong = maxThreadRows !== undefined && threadRows > MIN_ROWS && threadRows * growth > maxThreadRows;
  let cachedEntries = 0;
  for (const { address, size: before, cacheId } of dictionaries) {
    const size = kernels.dictionarySize(address);
    if (size <= MIN_ENTRIES) continue;
    const entries = Math.min(before + (size - before) * growth, kernels.dictionaryOutlook(address));
    if (cacheId) cachedEntries += entries;
    else isWrong ||= entries > Math.max(MAX_OWN_ENTRIES, rowCount * MAX_OWN_SHARE);
  }
  if (isWrong || cachedEntries > maxCachedEntries) throw new VarietalError("MEMORY_LIMIT", "There are too many groups");
}
