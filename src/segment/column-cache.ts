// Vectors and dictionaries in the cache of `assembly/core/cache.ts`.
import { Layout } from "../core/abi.js";
import type { Arena } from "../core/arena.js";
import type { Runtime } from "../core/runtime.js";
import { layoutOf, NULL, type SqlType, VARIANT } from "../core/types.js";
import { type Address, type Coded, constant, type Flat, flat, type Patched, type Vector } from "../core/vector.js";
import { Dictionary } from "../expr/dictionary.js";
import { typeCode, typeOfCode } from "../expr/type-code.js";

/** A chunk, file or table; a column; what was derived from it, or 0; and the serial of a dictionary, or 0. */
export type CacheKey = readonly [number, number, number, number];

export function columnKey(chunkId: number, cacheId: number): CacheKey {
  return [chunkId, cacheId, 0, 0];
}

/** Of the number of rows of a chunk that must be parsed to know it. */
export function rowCountKey(chunkId: number): CacheKey {
  return columnKey(chunkId, 0);
}

export interface CachedDictionary {
  readonly entry: Address;
  /** Differs from that of any dictionary that has had the same key. */
  readonly serial: number;
  readonly dictionary: Dictionary;
}

/** The dictionary of codes that are cached without one. */
export const NO_ENTRIES: Flat = flat(NULL, 0, 0);

/** The `u32` words that describe a cached vector. */
const enum Word {
  Form,
  Length,
  Type,
  /** Slots or codes. */
  Data,
  /** For codes, their width. */
  Valid,
  DictionaryEntry,
  PatchCount,
  PatchRows,
  PatchData,
  PatchValid,
  Count,
}

const FORMS = ["flat", "coded", "constant"] as const;

/** One thread's pins on the cache. What it returns stays valid until `unpinAll`. */
export class ColumnCache {
  readonly #dictionaries = new Map<number, Dictionary>();
  #pins: Address[] = [];

  constructor(readonly runtime: Runtime) {}

  /** Whether the entry is there; it then stays. */
  hold(key: CacheKey): boolean {
    return this.#pin(key) !== 0;
  }

  /** Holds those of a chunk's columns that are there, and returns the others. */
  lacking<Column extends { readonly cacheId: number }>(chunkId: number, columns: readonly Column[]): Column[] {
    return columns.filter(({ cacheId }) => !cacheId || !this.hold(columnKey(chunkId, cacheId)));
  }

  /** `declared` is the type of the column, for types that an entry cannot spell. */
  get(key: CacheKey, declared: SqlType): Vector | undefined {
    const entry = this.#pin(key);
    return entry ? this.#vectorAt(entry, declared) : undefined;
  }

  /**
   * Takes over `arena`, which holds all of `vector` but a coded one's dictionary: that is `shared`, or none.
   * Returns the vector to use from now on, which is another thread's if that was quicker.
   */
  put(key: CacheKey, declared: SqlType, arena: Arena, vector: Vector, shared?: CachedDictionary): Vector {
    const payload = arena.allocateZeroed(Word.Count * 4);
    const base = vector.form === "patched" ? vector.base : vector;
    const values = base.form === "flat" ? base : base.form === "coded" ? base.dictionary : base.value;
    const words = [FORMS.indexOf(base.form), base.length, typeCode(values.type)];
    if (base.form === "coded") words.push(base.codes, base.codeBytes, shared?.entry ?? 0);
    else words.push(values.data, values.valid, 0);
    if (vector.form === "patched")
      words.push(vector.patches.length, vector.rows, vector.patches.data, vector.patches.valid);
    this.runtime.u32.set(words, payload >>> 2);
    const isBulky = base.form === "flat" && layoutOf(base.type) >= Layout.Bytes;
    return this.#vectorAt(this.#insert(key, arena, payload, { dependency: shared?.entry, isBulky }), declared);
  }

  /** The dictionary under this key, which starts empty. `parent` holds it until the cache does. */
  dictionary(key: CacheKey, type: SqlType, parent: Arena): CachedDictionary {
    let entry = this.#pin(key);
    if (!entry) {
      const arena = parent.child();
      const retired = arena.child();
      entry = this.#insert(key, arena, Dictionary.create(arena, type, retired).address, { retired: retired.address });
    }
    return this.#dictionaryAt(entry, type);
  }

  /** Frees the unpinned entries whose keys start with one of `ids`, which nothing will ask for again. */
  discard(arena: Arena, ids: readonly number[]): void {
    if (ids.length === 0) return;
    const first = ids.reduce((least, id) => Math.min(least, id));
    const count = ids.reduce((most, id) => Math.max(most, id)) - first + 1;
    arena.withScratch((scratch) => {
      const mask = scratch.allocateZeroed(count);
      for (const id of ids) this.runtime.u8[mask + id - first] = 1;
      this.runtime.kernels.cacheDiscard(mask, first, count);
    });
  }

  unpinAll(): void {
    const pins = this.#pins;
    this.#pins = [];
    for (const entry of pins) this.runtime.kernels.cacheUnpin(entry);
  }

  #pin(key: CacheKey): Address {
    const entry = this.runtime.kernels.cachePin(key[0], key[1], key[2], key[3]) >>> 0;
    if (entry) this.#pins.push(entry);
    return entry;
  }

  #insert(key: CacheKey, arena: Arena, payload: Address, { retired = 0, dependency = 0, isBulky = false }): Address {
    const entry = this.runtime.kernels.cacheInsert(...key, arena.address, payload, retired, dependency, isBulky) >>> 0;
    this.#pins.push(entry);
    return entry;
  }

  #dictionaryAt(entry: Address, type: SqlType): CachedDictionary {
    const { u32 } = this.runtime;
    const serial = u32[(entry >>> 2) + 1];
    let dictionary = this.#dictionaries.get(serial);
    if (!dictionary) {
      dictionary = new Dictionary(this.runtime, u32[entry >>> 2], type);
      this.#dictionaries.set(serial, dictionary);
    }
    return { entry, serial, dictionary };
  }

  #vectorAt(entry: Address, declared: SqlType): Vector {
    const { u32 } = this.runtime;
    const at = u32[entry >>> 2] >>> 2;
    const length = u32[at + Word.Length];
    const type = u32[at + Word.Type] ? typeOfCode(u32[at + Word.Type]) : declared;
    const data = u32[at + Word.Data];
    const valid = u32[at + Word.Valid];
    const form = FORMS[u32[at + Word.Form]];
    let base: Patched["base"];
    if (form === "coded") {
      const shared = u32[at + Word.DictionaryEntry];
      const dictionary = shared ? this.#dictionaryAt(shared, type).dictionary.entries() : NO_ENTRIES;
      base = { form, length, codes: data, codeBytes: valid as Coded["codeBytes"], dictionary };
    } else {
      base = form === "flat" ? flat(type, length, data, valid) : constant(flat(type, 1, data, valid), length);
    }
    if (!u32[at + Word.PatchCount]) return base;
    const patches = flat(VARIANT, u32[at + Word.PatchCount], u32[at + Word.PatchData], u32[at + Word.PatchValid]);
    return { form: "patched", length, base, rows: u32[at + Word.PatchRows], patches };
  }
}
