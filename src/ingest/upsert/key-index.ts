// Follows the keys of a table. A snapshot has at most one live row a key, so only new files are read. The log is then
// played over those, and is taken back when the snapshot changes.
import { type LiveState, tombstonesOf } from "../../catalog/log-state.js";
import type { Masks } from "../../catalog/masked-scan.js";
import type { TableDefinition } from "../../catalog/table-definition.js";
import { liveRowsOf, type StoredSegment, type TableState } from "../../catalog/table-state.js";
import { Layout } from "../../core/abi.js";
import type { Arena } from "../../core/arena.js";
import { layoutOf, VARBINARY } from "../../core/types.js";
import type { Flat } from "../../core/vector.js";
import type { Execution } from "../../exec/execution.js";
import { column } from "../../expr/expression.js";
import { filledMask } from "../../expr/masks.js";
import type { PackedRows } from "../../formats/log/part.js";
import type { DeletedRows } from "../../formats/paimon/index.js";
import { unionOfRows } from "../../formats/paimon-writer/deletion-vectors.js";
import { positionVector } from "../../segment/positions.js";
import { packInParts } from "../pack-parts.js";
import { PositionScan, type RowValues, sealedValues, visitLogged } from "../row-values.js";
import { Resolve, Source } from "./abi.js";
import { KeyRecords, tooManyKeys } from "./key-records.js";
import { asOneKey, keyValuesOf, splitKeyValues } from "./key-values.js";
import { readTombstones } from "./tombstones.js";

/** Of the memory limit. New keys are refused somewhat sooner, so that those which were taken can always be read again. */
const KEY_SHARE = 7 / 16;
const NEW_KEY_SHARE = 3 / 8;
const MINUTE_MS = 60_000;

interface File {
  readonly number: number;
  segment: StoredSegment;
  /** Whether more rows may be hidden than the segment's vector deletes, besides those that the kernel counts. */
  isChanged: boolean;
  mask?: { readonly hiddenCount: number; readonly rows: DeletedRows };
}

export class KeyIndex {
  readonly records: KeyRecords;
  /** The snapshot that it is at, and how much of the log has been played. */
  #at: { readonly state: TableState; end: number; rowCount: number; room: number } | undefined;
  readonly #files = new Map<string, File>();
  /** Their undeleted rows. */
  #sealedCount = 0;
  #tombstones: { readonly name: string; readonly number: number; count: number } | undefined;
  /** Counts what takes memory that is never given back, besides keys. */
  #litter = 0;
  #isClosed = false;

  constructor(
    private readonly arena: Arena,
    definition: TableDefinition,
  ) {
    const row = definition.columns.map(({ name, type }, id) => ({ name, expr: column(id, type) }));
    const { keys, comparisons } = splitKeyValues(definition, keyValuesOf(arena, definition, row));
    const key = keys.length > 1 ? VARBINARY : keys[0].type;
    this.records = new KeyRecords(arena, { key, comparisons: comparisons.map(({ type }) => type) });
  }

  isPast({ state, end }: Pick<LiveState, "state" | "end">): boolean {
    const ahead = (this.#at?.state.nextSnapshotId ?? 0) - state.nextSnapshotId;
    return ahead > 0 || (ahead === 0 && (this.#at?.end ?? 0) > end);
  }

  /** Whether most of its memory is for keys and values that have gone. */
  isWorn({ tuning }: Execution): boolean {
    return this.spareCount > this.#neededCount + tuning.chunkRows;
  }

  /** At least so many of the things that it holds are of no more use. */
  get spareCount(): number {
    return Math.max(this.records.keyCount, this.#litter) - this.#neededCount;
  }

  get #neededCount(): number {
    return this.#sealedCount + (this.#at?.rowCount ?? 0) + (this.#tombstones?.count ?? 0);
  }

  segmentsByNumber(): Map<number, StoredSegment> {
    return new Map(Array.from(this.#files.values(), ({ number, segment }) => [number, segment]));
  }

  /** Of sealed rows it will then know only those whose keys are in the log, which is all that the log's masks need. */
  async keepToKeysOf(execution: Execution, live: LiveState): Promise<void> {
    const { definition } = live.state;
    await visitLogged(execution, live, 0, valuesFor(execution, definition), (arena, values) => {
      this.records.intern(arena, asOneKey(arena, splitKeyValues(definition, values).keys));
    });
    this.#isClosed = true;
  }

  async follow(execution: Execution, live: LiveState): Promise<void> {
    const { state, rows } = live;
    const { records } = this;
    const isSame = this.#at?.state.nextSnapshotId === state.nextSnapshotId && this.#at.end >= 0;
    const at = isSame && this.#at ? this.#at : await this.#moveTo(execution, state, await state.segments(execution));
    if (rows.rowCount > at.room) {
      at.room = rows.rowCount * 2;
      const hidden = at.rowCount > 0 ? records.hiddenIn(Source.Log, at.rowCount) : undefined;
      records.setFile(Source.Log, at.room, hidden, records.hiddenCountOf(Source.Log));
    }
    const { definition } = state;
    // Only rows that had won were logged, but a load may have come between.
    const flags = Resolve.CanUndo | Resolve.Compares;
    if (rows.rowCount > at.rowCount) {
      await visitLogged(execution, live, at.rowCount, valuesFor(execution, definition), (arena, values, first) =>
        this.#resolve(arena, state, flags, values, positionsFrom(arena, Source.Log, first, values[0].length)),
      );
    }
    at.end = live.end;
    at.rowCount = rows.rowCount;
  }

  /** Plays new files over what is left of `parent` without some of its rows. Returns the new files' hidden rows. */
  async tryFiles(
    execution: Execution,
    parent: TableState,
    { removed = [], deletedRows }: { removed?: readonly string[]; deletedRows?: ReadonlyMap<string, Uint8Array> },
    added: readonly StoredSegment[],
    keepsTombstones: boolean,
  ): Promise<Map<string, Uint8Array>> {
    const { records } = this;
    const gone = new Set(removed);
    const kept = (await parent.segments(execution)).filter(({ name }) => !gone.has(name));
    await this.#moveTo(execution, parent, kept, keepsTombstones);
    for (const [name, bits] of deletedRows ?? []) {
      const file = this.#files.get(name) as File;
      const { rowCount } = file.segment;
      records.setFile(file.number, rowCount, unionOfRows(rowCount, bits, records.hiddenIn(file.number, rowCount)).bits);
      file.isChanged = true;
    }
    const { keyCount } = records;
    const numbered = added.map((segment) => ({ ...segment, ordinal: records.addFile() }));
    for (const { ordinal, rowCount } of numbered) records.setFile(ordinal, rowCount);
    await this.#read(execution, parent, Resolve.CanUndo | arrivalFlags(parent.definition), numbered);
    this.checkRoom(parent, keyCount);
    this.#sealedCount += liveRowsOf(added);
    // Under other names, so that they are read again if they are committed.
    for (const segment of numbered)
      this.#files.set(`${segment.name}\0`, { number: segment.ordinal, segment, isChanged: true });
    return new Map(Array.from(this.#sealedMasks(), ([name, { bits }]) => [name, bits]));
  }

  /** Fails if it has more than `keyCount` keys, and those leave no room. */
  checkRoom({ table }: TableState, keyCount: number, share = NEW_KEY_SHARE): void {
    const { records } = this;
    if (records.keyCount > keyCount && records.byteCount > this.arena.runtime.setup.memoryLimit * share)
      throw tooManyKeys(table.label);
  }

  /** `live` is the one that it has followed. */
  masks(live: LiveState): Masks {
    const { records } = this;
    const count = records.hiddenCountOf(Source.Log);
    const logged = count > 0 ? { bits: records.hiddenIn(Source.Log, live.rows.rowCount), count } : undefined;
    return { live, sealed: this.#sealedMasks(), logged };
  }

  /** All that there now are, if the log or the new files have changed any. They last as long as the table's retention. */
  changedTombstones(execution: Execution, { retentionMs }: TableDefinition): PackedRows[] | undefined {
    const { records } = this;
    if (records.tombstoneChanges === 0 || records.types.comparisons.length === 0) return undefined;
    const now = Math.ceil(Date.now() / MINUTE_MS);
    const oldest = retentionMs === undefined ? 0 : Math.max(0, Math.floor((Date.now() - retentionMs) / MINUTE_MS));
    return execution.arena.withScratch((scratch) =>
      packInParts(execution, records.tombstones(scratch, this.#tombstones?.number ?? 0, now, oldest)),
    );
  }

  #sealedMasks(): Map<string, DeletedRows> {
    const masks = new Map<string, DeletedRows>();
    for (const file of this.#files.values()) {
      const { name, rowCount, deletions } = file.segment;
      const hiddenCount = this.records.hiddenCountOf(file.number);
      if (hiddenCount === 0) continue;
      if (file.mask?.hiddenCount !== hiddenCount) {
        const count = hiddenCount + (deletions?.cardinality ?? 0);
        file.mask = { hiddenCount, rows: { bits: this.records.hiddenIn(file.number, rowCount), count } };
      }
      masks.set(name, file.mask.rows);
    }
    return masks;
  }

  async #moveTo(execution: Execution, state: TableState, segments: readonly StoredSegment[], hasTombstones = true) {
    const { records } = this;
    const reading = { runtime: execution.arena.runtime, signal: execution.signal };
    records.undo(0);
    records.dropFile(Source.Log);
    const names = new Set(segments.map(({ name }) => name));
    for (const [name, { number }] of this.#files) {
      if (!names.has(name) && this.#files.delete(name)) records.dropFile(number);
    }
    const fresh: StoredSegment[] = [];
    for (const segment of segments) {
      const known = this.#files.get(segment.name);
      const isSame = known && !known.isChanged && known.segment.deletions?.identity === segment.deletions?.identity;
      if (isSame && records.hiddenCountOf(known.number) === 0) continue;
      const number = known?.number ?? records.addFile();
      records.setFile(number, segment.rowCount, (await segment.deletions?.load(reading))?.bits);
      this.#files.set(segment.name, { number, segment, isChanged: false });
      if (!known) fresh.push({ ...segment, ordinal: number });
    }
    this.#sealedCount = liveRowsOf(segments);
    await this.#read(execution, state, 0, fresh);
    await this.#setTombstones(execution, state, hasTombstones ? tombstonesOf(state) : undefined);
    this.#at = { state, end: -1, rowCount: 0, room: 0 };
    return this.#at;
  }

  async #setTombstones(execution: Execution, state: TableState, name: string | undefined): Promise<void> {
    const { records } = this;
    if (name === this.#tombstones?.name) return;
    if (this.#tombstones) records.dropFile(this.#tombstones.number);
    const file = name ? { name, number: records.addFile(), count: 0 } : undefined;
    this.#tombstones = file;
    if (!file) return;
    records.setFile(file.number, 0);
    await readTombstones(execution, state, records.types, (arena, [keys, minutes, ...comparisons]) => {
      const { length, data } = minutes;
      const positions = positionVector(arena, { origin: { ordinal: file.number, firstRow: 0 } }, length, 0, data);
      const deletes = filledMask(arena, 1, length);
      records.resolve(arena, 0, { ids: records.intern(arena, keys), positions, comparisons, deletes });
      file.count += length;
    });
  }

  async #read(execution: Execution, state: TableState, flags: number, numbered: StoredSegment[]): Promise<void> {
    if (numbered.length === 0) return;
    const valuesOf: RowValues = (row) => [row[row.length - 1].expr, ...valuesFor(execution, state.definition)(row)];
    const scan = new PositionScan(execution, state, numbered);
    for await (const { arena, vectors } of sealedValues(execution, scan, valuesOf)) {
      this.#resolve(arena, state, flags, vectors.slice(1), vectors[0]);
    }
  }

  #resolve(arena: Arena, state: TableState, flags: number, values: readonly Flat[], positions: Flat): void {
    const { records } = this;
    const { keyCount } = records;
    const { keys, comparisons, deletes } = splitKeyValues(state.definition, values);
    const ids = records[this.#isClosed ? "find" : "intern"](arena, asOneKey(arena, keys));
    this.checkRoom(state, keyCount, KEY_SHARE);
    records.resolve(arena, flags, { ids, positions, comparisons, deletes: flags ? deletes.data : 0 });
    if (comparisons.some(({ type }) => layoutOf(type) === Layout.Bytes)) this.#litter += positions.length;
  }
}

export function valuesFor({ arena }: Execution, definition: TableDefinition): RowValues {
  return (row) => keyValuesOf(arena, definition, row);
}

/** How a row that has just come fares against its key's last. */
export function arrivalFlags({ upsert }: TableDefinition): number {
  return upsert?.mode === "dedup" ? Resolve.KeepsFirst : Resolve.Compares;
}

export function positionsFrom(arena: Arena, ordinal: number, firstRow: number, count: number): Flat {
  return positionVector(arena, { origin: { ordinal, firstRow } }, count, firstRow + 1, 0);
}
