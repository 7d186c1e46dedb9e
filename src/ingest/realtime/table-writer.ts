// One process's inserts into one table. Batches that arrive while an entry is being written share the next.

import type { OwnTable } from "../../catalog/own-table.js";
import { newDefinition } from "../../catalog/table-definition.js";
import type { TableState } from "../../catalog/table-state.js";
import type { Warehouse } from "../../catalog/warehouse.js";
import { hasCode, VarietalError } from "../../core/errors.js";
import { VARIANT } from "../../core/types.js";
import type { Execution } from "../../exec/execution.js";
import { isValueError } from "../../expr/batch.js";
import type { TapePiece } from "../../formats/variant/tape.js";
import type { Rejects } from "../../segment/rejects.js";
import { DOCUMENT_COLUMN } from "../../segment/segment.js";
import type { Records } from "../add-rows.js";
import { createTable } from "../create-table.js";
import { Appender, type BatchConditions, type PreparedBatch } from "./append.js";
import { prepareRows } from "./prepare.js";
import { type Background, Sealer } from "./sealer.js";
import { tapedRecords } from "./taped-records.js";

/** An entry takes no more batches once it has this many bytes of objects. */
const GROUP_BYTES = 4 << 20;
/** A batch fails if the table is redefined under it this often. */
const MAX_ATTEMPTS = 5;
const SCHEMALESS = newDefinition([{ name: DOCUMENT_COLUMN, type: VARIANT }]);

export interface Batch extends BatchConditions {
  /** Objects, or any plan. The function is called again if the table is redefined before the rows are logged. */
  readonly rows: readonly TapePiece[] | ((execution: Execution, state: TableState) => Promise<Records>);
}

export interface Appended {
  /** False if its key or its offsets kept it out. */
  readonly isAdded: boolean;
  readonly rowCount: number;
  /** What `Records.skips` left out. */
  readonly rejects: Rejects;
}

interface Waiting {
  readonly batch: Batch;
  resolve(appended: Appended): void;
  reject(error: unknown): void;
  /** Tells the call whether it is to write the group that its batch is in. */
  decide(writes: boolean): void;
}

interface Prepared extends PreparedBatch {
  /** More than one only if they are objects that each became one row. */
  readonly members: readonly Waiting[];
  readonly rejects: Rejects;
}

export class TableWriter {
  readonly #appender = new Appender();
  readonly #sealer: Sealer;
  #queue: Waiting[] = [];
  /** One for each call that is waiting or writing. */
  readonly #turns = new Set<Promise<void>>();
  #isWriting = false;
  #hasFoundTable = false;

  constructor(
    private readonly warehouse: Warehouse,
    private readonly table: OwnTable,
    private readonly background: Background,
  ) {
    this.#sealer = new Sealer(table, background);
  }

  /**
   * Batches are logged in the order of the calls. A group is written by the call of its first batch, since an edge runtime
   * stops all that a request has started once it is answered.
   */
  append(batch: Batch): Promise<Appended> {
    let decide: Waiting["decide"];
    const turn: Promise<void> = new Promise<boolean>((resolve) => {
      decide = resolve;
    })
      .then((writes) => (writes ? this.#writeGroup() : undefined))
      .finally(() => this.#turns.delete(turn));
    this.#turns.add(turn);
    const appended = new Promise<Appended>((resolve, reject) => this.#queue.push({ batch, resolve, reject, decide }));
    // The group is taken a moment later, so calls that are made together go together.
    if (!this.#isWriting) this.#passOn();
    return this.background.endsWorkWithRequest ? appended.finally(() => turn) : appended;
  }

  get isUnused(): boolean {
    return !this.#isWriting && !this.#hasFoundTable;
  }

  /** Finishes the batches that it has been given. */
  async close(seals: boolean): Promise<void> {
    await Promise.all(this.#turns);
    await this.#sealer.close(seals);
  }

  #passOn(): void {
    this.#isWriting = this.#queue.length > 0;
    this.#queue[0]?.decide(true);
  }

  async #writeGroup(): Promise<void> {
    let [count, size] = [0, 0];
    for (; count < this.#queue.length && size < GROUP_BYTES; count++) {
      for (const { bytes } of piecesOf(this.#queue[count]) ?? []) size += bytes.length;
    }
    const group = new Set(this.#queue.splice(0, count));
    for (const { decide } of group) decide(false);
    try {
      await this.#sealer.makeRoom();
      await this.background.run((execution) => this.#write(execution, group));
    } catch (error) {
      for (const { reject } of group) reject(error);
    }
    this.#passOn();
    if (this.background.endsWorkWithRequest) await this.#sealer.finish();
  }

  /** Batches that are refused leave `group`. */
  async #write(execution: Execution, group: Set<Waiting>): Promise<void> {
    for (let attempt = 1; ; attempt++) {
      let state = await this.#findOrCreate(execution);
      try {
        const prepared: Prepared[] = [];
        for (const runs = runsOf(state, group); runs.length > 0; ) {
          const members = runs.shift() as Waiting[];
          const { rows, key, offsets } = members[0].batch;
          try {
            const records =
              typeof rows === "function"
                ? await rows(execution, state)
                : tapedRecords(
                    execution,
                    members.flatMap((member) => piecesOf(member) ?? []),
                  );
            const { state: after, parts, rejects } = await prepareRows(execution, this.warehouse, state, records);
            prepared.push({ members, key, offsets, parts, rejects });
            state = after;
          } catch (error) {
            if (!(error instanceof VarietalError) || (isRedefined(error) && attempt < MAX_ATTEMPTS)) throw error;
            if (members.length > 1) runs.unshift(...members.map((member) => [member]));
            else if (group.delete(members[0])) members[0].reject(error);
          }
        }
        if (!state.exists) {
          if (prepared.length === 0) return;
          // A new table appears only once it is known to get rows.
          await createTable(execution, this.warehouse, this.table.name, SCHEMALESS);
          continue;
        }
        const logged = await this.#appender.append(execution, state, prepared).catch(async (error: unknown) => {
          const isOfRows = isValueError(error) || hasCode(error, "MEMORY_LIMIT");
          if (!isOfRows || group.size < 2) throw error;
          // A merge that overflows, or a key too many, must fail only its own batch.
          for (const member of group) await this.#write(execution, new Set([member])).catch(member.reject);
          group.clear();
        });
        if (group.size === 0) return;
        if (!logged) continue;
        for (const [index, batch] of prepared.entries()) settle(batch, logged.isAdded[index]);
        return this.#sealer.consider(execution, logged.live);
      } catch (error) {
        if (!(error instanceof VarietalError) || !isRedefined(error) || attempt >= MAX_ATTEMPTS) throw error;
      }
    }
  }

  async #findOrCreate(execution: Execution): Promise<TableState> {
    const { warehouse, table } = this;
    for (;;) {
      const state =
        (await warehouse.find(execution, table.name)) ??
        (await createTable(execution, warehouse, table.name, SCHEMALESS, true));
      if (!state) continue;
      this.#hasFoundTable ||= state.exists;
      state.checkWritable();
      if (state.definition.tableType !== "offline") return state;
      throw new VarietalError("INVALID_ARGUMENT", `The table ${table.label} is offline, and takes no realtime rows`, {
        hint: 'Use db.load or INSERT, or set its "table_type" to "realtime".',
      });
    }
  }
}

function piecesOf({ batch: { rows } }: Waiting): readonly TapePiece[] | undefined {
  return typeof rows === "function" ? undefined : rows;
}

/** Nothing has been logged, and the batches can be prepared for the table that now has the name. */
function isRedefined({ code }: VarietalError): boolean {
  return code === "TABLE_CHANGED" || code === "UNKNOWN_TABLE";
}

/** Neighbours are prepared as one where that changes nothing, since a plan costs more than a few rows. */
function runsOf({ definition: { ingestion } }: TableState, group: ReadonlySet<Waiting>): Waiting[][] {
  const keepsRows = !ingestion.dropWhen && !ingestion.rollUp?.length && !ingestion.flatten?.unnest.length;
  const isPlain = (each: Waiting): boolean =>
    keepsRows && each.batch.key === undefined && !each.batch.offsets && piecesOf(each) !== undefined;
  const runs: Waiting[][] = [];
  for (const each of group) {
    const last = runs.at(-1);
    if (last && isPlain(last[0]) && isPlain(each)) last.push(each);
    else runs.push([each]);
  }
  return runs;
}

function settle({ members, parts, rejects }: Prepared, isAdded: boolean): void {
  for (const member of members) {
    const counted = (members.length > 1 && piecesOf(member)) || parts;
    const rowCount = isAdded ? counted.reduce((total, each) => total + each.rowCount, 0) : 0;
    member.resolve({ isAdded, rowCount, rejects });
  }
}
