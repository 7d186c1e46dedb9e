// What is used once may never be used again, so some things are cached only at their second use.
import type { Arena } from "../core/arena.js";
import { hasCode } from "../core/errors.js";
import { NULL } from "../core/types.js";
import { flat } from "../core/vector.js";
import type { CacheKey, ColumnCache } from "./column-cache.js";

/** In a cache key, no derivation has this code. */
const USED = 0xffff_ffff;

/**
 * Notes a use of a chunk's column, and gives its number: 1, 2, or 3 for any later one. The notes are empty entries of the
 * cache, so all threads share them, and they age out as columns do.
 */
export function countUse(cache: ColumnCache, arena: Arena, chunkId: number, cacheId: number): number {
  for (let use = 1; use < 3; use++) {
    const key: CacheKey = [chunkId, cacheId, USED, use];
    if (cache.hold(key)) continue;
    try {
      cache.put(key, NULL, arena.child(), flat(NULL, 0, 0));
    } catch (error) {
      if (!hasCode(error, "MEMORY_LIMIT")) throw error;
    }
    return use;
  }
  return 3;
}

export function wasUsed(cache: ColumnCache, chunkId: number, cacheId: number): boolean {
  return cache.hold([chunkId, cacheId, USED, 1]);
}
