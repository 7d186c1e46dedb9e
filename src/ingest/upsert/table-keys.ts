// Keeps each table's key index between statements, and lends it to one at a time. It is an entry of the cache, so it
// counts against the memory limit, and if it is evicted the table gives it again.
import { keyRulesOf } from "../../catalog/key-rules.js";
import { logOf } from "../../catalog/log.js";
import type { LiveState } from "../../catalog/log-state.js";
import type { Masks } from "../../catalog/masked-scan.js";
import type { OwnTable } from "../../catalog/own-table.js";
import type { TableState } from "../../catalog/table-state.js";
import { NULL } from "../../core/types.js";
import { flat } from "../../core/vector.js";
import type { Execution } from "../../exec/execution.js";
import { isOutOfMemory } from "../../exec/spill/disk.js";
import type { PackedRows } from "../../formats/log/part.js";
import type { CacheIds } from "../../segment/cache-ids.js";
import { ColumnCache } from "../../segment/column-cache.js";
import { untilCancelled } from "../../storage/concurrency.js";
import { KeyIndex } from "./key-index.js";

interface Resident {
  readonly ids: CacheIds;
  readonly id: number;
  readonly rules: string;
  readonly index: KeyIndex;
}

/** What the log does to the snapshot before it. */
export interface LogEffect extends Masks {
  /** Asked for by a seal, and undefined if they have not changed. */
  readonly tombstones?: readonly PackedRows[];
}

const tables = new WeakMap<OwnTable, TableKeys>();

export function keysOf({ table }: TableState): TableKeys {
  const keys = tables.get(table) ?? new TableKeys();
  tables.set(table, keys);
  return keys;
}

class TableKeys {
  #resident: Resident | undefined;
  #turn: Promise<unknown> = Promise.resolve();
  readonly #masks = new WeakMap<LiveState, Masks>();
  /** The snapshot whose keys were found not to fit. */
  #tooLarge: TableState | undefined;

  /** It is of `known` or of a later state. It needs no more memory than the log's own keys do. */
  async effectOf(execution: Execution, known: LiveState, isSealing = false): Promise<LogEffect> {
    const remembered = isSealing ? undefined : this.#masks.get(known);
    if (remembered) return remembered;
    const describe = async (index: KeyIndex, live: LiveState): Promise<LogEffect> => {
      await index.follow(execution, live);
      const masks = index.masks(live);
      this.#masks.set(live, masks);
      return isSealing ? { ...masks, tombstones: index.changedTombstones(execution, live.state.definition) } : masks;
    };
    try {
      if (this.#tooLarge !== known.state)
        return await this.use(execution, known, (index, later) => describe(index, later ?? known));
    } catch (error) {
      if (!isOutOfMemory(error)) throw error;
      this.#tooLarge = known.state;
    }
    const arena = execution.arena.child();
    const narrow = new KeyIndex(arena, known.state.definition);
    await narrow.keepToKeysOf(execution, known);
    const effect = await describe(narrow, known);
    arena.free();
    return effect;
  }

  /**
   * The index cannot go back, so if it is past `known`, `work` is given the table as it is now. If `work` fails, the index
   * is dropped; if it lacked room and the index held keys that have gone, it runs again.
   */
  use<T>(
    execution: Execution,
    known: Pick<LiveState, "state" | "end">,
    work: (index: KeyIndex, later: LiveState | undefined) => Promise<T>,
  ): Promise<T> {
    const earlier = this.#turn;
    const run = async (): Promise<T> => {
      await untilCancelled(earlier, execution.signal);
      execution.check();
      const isPast = this.#resident?.rules === rulesOf(known.state) && this.#resident.index.isPast(known);
      const later = isPast ? await logOf(known.state).read(execution, known.state) : undefined;
      const { state } = later ?? known;
      // Only if someone has deleted the newest snapshots.
      if (later && this.#resident?.index.isPast(later)) this.#resident = undefined;
      for (;;) {
        const pins = new ColumnCache(execution.arena.runtime);
        const held = this.#hold(execution, state, pins);
        const resident = held ?? create(execution, state, pins);
        const hasSpare = held !== undefined && held.index.spareCount > 0;
        this.#resident = undefined;
        try {
          const result = await work(resident.index, later);
          if (!resident.index.isWorn(execution)) this.#resident = resident;
          return result;
        } catch (error) {
          if (!hasSpare || !isOutOfMemory(error)) throw error;
        } finally {
          if (!execution.engine.lost) {
            pins.unpinAll();
            if (!this.#resident) pins.discard(execution.arena, [resident.id]);
          }
        }
      }
    };
    const result = run();
    this.#turn = Promise.allSettled([earlier, result]).then(() => {});
    return result;
  }

  #hold({ ids }: Execution, state: TableState, pins: ColumnCache): Resident | undefined {
    const known = this.#resident;
    return known?.ids === ids && known.rules === rulesOf(state) && pins.hold([known.id, 0, 0, 0]) ? known : undefined;
  }
}

function rulesOf({ id, definition }: TableState): string {
  return id + keyRulesOf(definition);
}

function create({ ids, arena: parent }: Execution, state: TableState, pins: ColumnCache): Resident {
  const [id, arena] = [ids.next(), parent.child()];
  const index = new KeyIndex(arena, state.definition);
  pins.put([id, 0, 0, 0], NULL, arena, flat(NULL, 0, 0));
  return { ids, id, rules: rulesOf(state), index };
}
