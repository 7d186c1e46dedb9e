import { Layout } from "../core/abi.js";
import { RecentMap } from "../core/recent-map.js";
import { layoutOf, typeName } from "../core/types.js";
import type { CachedColumn, ScanColumn } from "./segment.js";

const MAX_NAMES = 100_000;
/** A longer name counts as several. */
const NAME_LENGTH = 256;

/** Hands out the numbers that cache keys are made of. None is ever given to a second thing. */
export class CacheIds {
  readonly #byName = new RecentMap<string, number>(MAX_NAMES);
  /** A plan that is reused brings the same objects. */
  readonly #identified = new WeakMap<ScanColumn, CachedColumn>();
  #last = 0;

  next(): number {
    return ++this.#last;
  }

  /** The same number for the same name, for as long as it is in use. */
  of(name: string): number {
    return this.#byName.get(name) ?? this.#byName.set(name, this.next(), Math.ceil(name.length / NAME_LENGTH));
  }

  /** Whole documents and nested columns are left out: one `SELECT *` would push all else out of the cache. */
  identify(column: ScanColumn): CachedColumn {
    const known = this.#identified.get(column);
    if (known) return known;
    const { type, parsesJson, path, keepsNull, elementPaths } = column;
    const isWhole = path.length === 0 && !elementPaths && layoutOf(type) === Layout.Variant && !column.isSmall;
    const cacheId = isWhole
      ? 0
      : this.of(JSON.stringify([column.column, parsesJson, path, keepsNull, typeName(type), elementPaths]));
    const identified = Object.assign({}, column, { cacheId });
    this.#identified.set(column, identified);
    return identified;
  }
}
