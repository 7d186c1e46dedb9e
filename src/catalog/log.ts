// Follows a table's log. Any number of statements may be catching up at once, and none waits for another.
import { damagedLog, decodeLogFile, type EntryHeader } from "../formats/log/entry.js";
import type { LoggedColumn } from "../segment/mutable-block.js";
import { MutableSegment } from "../segment/mutable-segment.js";
import type { SegmentContext } from "../segment/segment.js";
import { PARALLEL_REQUESTS } from "../storage/concurrency.js";
import { unlessMissing } from "../storage/failures.js";
import { describeLocation, type Location } from "../storage/storage.js";
import { immutableFile, type StoredFile } from "../storage/stored-file.js";
import { type LiveState, listLog, logFile, sealedLogOf } from "./log-state.js";
import type { OwnTable } from "./own-table.js";
import { definitionOf } from "./stored-definition.js";
import type { TableContext, TableState } from "./table-state.js";

export type LogContext = SegmentContext & TableContext;

export interface LogFile {
  readonly file: StoredFile;
  readonly bytes: Uint8Array;
}

/** With entries of more than this, one request at a time keeps the store busy. */
const SMALL_ENTRY_BYTES = 1 << 20;
/** A commit that comes during a read makes it look again, up to this often. */
const MAX_FRESH_LOOKS = 3;

const logs = new WeakMap<OwnTable, TableLog>();

export function logOf(state: TableState): TableLog {
  let log = logs.get(state.table);
  if (log?.tableId !== state.id) {
    log = new TableLog(state);
    logs.set(state.table, log);
  }
  return log;
}

/** As `TableLog.read`, with one look at the log and one at the table. Undefined if that has changed since it was last read. */
export function readIfUnchanged(context: LogContext, table: OwnTable): Promise<LiveState | undefined> | undefined {
  return logs.get(table)?.readIfUnchanged(context);
}

/** Undefined if it is not there. Only its size is expected to stay: making a file durable may change its version. */
export async function fetchLogFile(location: Location, signal?: AbortSignal): Promise<LogFile | undefined> {
  const status = await location.storage.stat(location.path, { signal });
  if (!status) return undefined;
  const file = immutableFile(location, status.size, "");
  const bytes = status.content ?? (await unlessMissing(file.read(0, file.size, signal)));
  return bytes && { file, bytes };
}

/** The entries after one position. */
interface Tail {
  readonly position: number;
  readonly entries: EntryHeader[];
}

export class TableLog {
  readonly tableId: string;
  /** The states whose entries this process is scanning, and so may have to read again. */
  readonly scans = new Set<{ readonly live: LiveState }>();
  readonly #columns = new Map<number, readonly LoggedColumn[]>();
  #tail: Tail;
  #mutable = new MutableSegment();
  /** An entry that is known to have been written. Undefined until the log has been listed. */
  #highest: number | undefined;
  #last: LiveState | undefined;

  constructor(state: TableState) {
    this.tableId = state.id;
    this.#tail = { position: sealedLogOf(state).position, entries: [] };
  }

  /**
   * The table with every row that was acknowledged before the call, from `known` or a later state. It is held until
   * the statement ends.
   *
   * The snapshot is looked at after the log. Only sealed entries expire, so the entries after that snapshot's position
   * were the real ones, and the first that was missing had not been written.
   */
  async read(context: LogContext, known: TableState): Promise<LiveState> {
    let state = known;
    if (sealedLogOf(state).position > this.#tail.position) this.#moveTo(context, sealedLogOf(state).position);
    this.#highest ??= (await listLog(state, context.signal)).reduce(
      (most, { kind, number }) => (kind === "tombstones" ? most : Math.max(most, number)),
      0,
    );
    for (let looks = 1; ; looks++) {
      const highest = this.#highest;
      const end = await this.#catchUp(context, state);
      const [earlier, tail] = [state, this.#tail];
      state = await state.table.successorOf(state, context.signal);
      const sealed = sealedLogOf(state);
      if (sealed.position > this.#tail.position || tail === this.#tail) this.#moveTo(context, sealed.position);
      if (sealed.position !== this.#tail.position || sealed.position > end || end > this.#end) continue;
      if (state !== earlier && looks < MAX_FRESH_LOOKS) continue;
      if (end < highest) throw damagedLog(describeLocation(logFile(state, "entry", end + 1)));
      context.onClose(state.table.hold(state));
      return this.#liveState(state, end);
    }
  }

  async readIfUnchanged(context: LogContext): Promise<LiveState | undefined> {
    const { signal } = context;
    const live = this.#last;
    if (live?.end !== this.#end) return undefined;
    const { state } = live;
    const { storage, path } = logFile(state, "entry", live.end + 1);
    if ((await storage.stat(path, { signal })) || (await state.table.current(signal)) !== state) return undefined;
    context.onClose(state.table.hold(state));
    return live;
  }

  /** `live` with the entry that has been accepted after it, unless a seal has come between. */
  extended(live: LiveState): LiveState {
    const isNext = live.sealed.position === this.#tail.position && live.end < this.#end;
    return isNext ? this.#liveState(live.state, live.end + 1) : live;
  }

  /** Takes an entry that has been read or, with `isOwn`, written, if it is the next. */
  async accept(context: LogContext, state: TableState, number: number, stored: LogFile, isOwn: boolean): Promise<void> {
    const { file, bytes } = stored;
    const { header, end } = decodeLogFile<EntryHeader>(context.arena, bytes, file.name);
    const length = header.parts.reduce((total, { size }) => total + size, end);
    if (header.number !== number || length !== bytes.length) throw damagedLog(file.name);
    for (const { schemaId } of header.parts) {
      if (this.#columns.has(schemaId)) continue;
      const { paimon } = state;
      const schema = schemaId === state.schema.id ? state.schema : await paimon.schemaById(schemaId, context.signal);
      this.#columns.set(schemaId, definitionOf(schema, paimon.name).columns);
    }
    if (number !== this.#end + 1) return;
    let offset = end;
    try {
      for (const part of header.parts) {
        const columns = this.#columns.get(part.schemaId) as LoggedColumn[];
        const logged = { ...part, entry: number, file, offset, columns };
        offset += part.size;
        this.#mutable.add(context, logged, bytes.subarray(logged.offset, offset), isOwn);
      }
    } catch (error) {
      // Half an entry must not be seen, so all is read again.
      this.#restart(this.#tail.position);
      throw error;
    }
    this.#tail.entries.push(header);
  }

  /** See `MutableSegment.cut`. */
  cut(): void {
    this.#mutable.cut();
  }

  get #end(): number {
    return this.#tail.position + this.#tail.entries.length;
  }

  #liveState(state: TableState, end: number): LiveState {
    if (this.#last?.state !== state || this.#last.end !== end) {
      const sealed = sealedLogOf(state);
      const entries = this.#tail.entries.slice(0, end - sealed.position);
      this.#last = { state, sealed, entries, end, rows: this.#mutable.through(end) };
    }
    return this.#last;
  }

  /** Returns the number before one that it has found missing. */
  async #catchUp(context: LogContext, state: TableState): Promise<number> {
    for (let width = 1; ; ) {
      const first = this.#end + 1;
      const found = await Promise.all(
        Array.from({ length: width }, (_, index) =>
          fetchLogFile(logFile(state, "entry", first + index), context.signal),
        ),
      );
      for (const [index, stored] of found.entries()) {
        if (!stored) return first + index - 1;
        context.countBytesRead(stored.bytes.length);
        await this.accept(context, state, first + index, stored, false);
        width = stored.bytes.length > SMALL_ENTRY_BYTES ? 1 : Math.min(width + 1, PARALLEL_REQUESTS);
      }
      if (context.isTurnOver()) await context.endTurn();
    }
  }

  #moveTo(context: LogContext, position: number): void {
    const tail = this.#tail;
    // A position goes back only if someone has deleted the newest snapshots.
    if (position < tail.position) this.#restart(position);
    if (position <= tail.position) return;
    this.#tail = { position, entries: tail.entries.slice(position - tail.position) };
    this.#last = undefined;
    this.#mutable.dropThrough(context, position);
  }

  #restart(position: number): void {
    this.#tail = { position, entries: [] };
    this.#mutable = new MutableSegment();
    this.#last = undefined;
  }
}
