// A run of the mutable segment's rows, as columns that grow at the end. They are an entry of the cache, so they count
// against the memory limit, and if they are evicted the log gives them again.
import type { Arena } from "../core/arena.js";
import { hasCode } from "../core/errors.js";
import { type Field, NULL, slotBytes } from "../core/types.js";
import { allocateFlat, type Flat, flat } from "../core/vector.js";
import { copyFlat, isBoxed } from "../expr/vectors.js";
import type { PartHeader } from "../formats/log/entry.js";
import { unpackRows } from "../formats/log/part.js";
import { checkVariants } from "../formats/variant/builder.js";
import { mapConcurrently } from "../storage/concurrency.js";
import type { StoredFile } from "../storage/stored-file.js";
import type { CacheIds } from "./cache-ids.js";
import { ColumnCache } from "./column-cache.js";
import type { ReadingContext } from "./segment.js";

export interface LoggedColumn extends Field {
  readonly id: number;
}

export interface LoggedPart extends PartHeader {
  /** The number of the entry that it is in. */
  readonly entry: number;
  readonly file: StoredFile;
  readonly offset: number;
  readonly columns: readonly LoggedColumn[];
}

interface Resident {
  readonly ids: CacheIds;
  readonly id: number;
  readonly arena: Arena;
  /** Their length is their capacity. Arrays that they have outgrown stay, since queries may be reading them. */
  vectors: Flat[];
  partCount: number;
  rowCount: number;
}

export class MutableBlock {
  readonly parts: LoggedPart[] = [];
  rowCount = 0;
  size = 0;
  /** Whether it takes no more parts. */
  isClosed = false;
  #resident: Resident | undefined;
  #chunks: { readonly ids: CacheIds; readonly byName: Map<string, number> } | undefined;

  constructor(parts: readonly LoggedPart[] = []) {
    for (const part of parts) this.push(part);
  }

  push(part: LoggedPart): void {
    this.parts.push(part);
    this.rowCount += part.rowCount;
    this.size += part.size;
  }

  /** Spares a later read of the last part, if all before it are in memory and there is room. */
  offer(context: ReadingContext, bytes: Uint8Array, isOwn: boolean): void {
    const pins = new ColumnCache(context.arena.runtime);
    try {
      const resident = this.#pin(context, pins);
      if (resident.partCount === this.parts.length - 1) this.#absorb(context, resident, bytes, isOwn);
    } catch (error) {
      if (!hasCode(error, "MEMORY_LIMIT")) throw error;
    } finally {
      pins.unpinAll();
    }
  }

  /** The columns of at least the first `partCount` parts. They last as long as the pins. */
  async load(context: ReadingContext, pins: ColumnCache, partCount: number): Promise<readonly Flat[]> {
    const resident = this.#pin(context, pins);
    const first = resident.partCount;
    if (first >= partCount) return resident.vectors;
    const byFile = new Map<StoredFile, LoggedPart[]>();
    for (const part of this.parts.slice(first, partCount)) {
      if (!byFile.get(part.file)?.push(part)) byFile.set(part.file, [part]);
    }
    const read = await mapConcurrently([...byFile], async ([file, parts]) => {
      const [{ offset: start }, last] = [parts[0], parts[parts.length - 1]];
      const bytes = await file.read(start, last.offset + last.size - start, context.signal);
      context.countBytesRead(bytes.length);
      return parts.map(({ offset, size }) => bytes.subarray(offset - start, offset - start + size));
    });
    // Another query may have got further meanwhile.
    for (const bytes of read.flat().slice(resident.partCount - first)) this.#absorb(context, resident, bytes, false);
    return resident.vectors;
  }

  /** Of the column with this id, among those that `load` gives; or -1. */
  placeOf(id: number): number {
    return this.parts[0].columns.findIndex((column) => column.id === id);
  }

  /** The cache id of a chunk of this block. */
  chunkId({ ids }: ReadingContext, name: string): number {
    if (this.#chunks?.ids !== ids) this.#chunks = { ids, byName: new Map() };
    const id = this.#chunks.byName.get(name) ?? ids.next();
    this.#chunks.byName.set(name, id);
    return id;
  }

  /** The first words of the keys of all that the cache may hold of it. */
  cacheIds({ ids }: ReadingContext): number[] {
    const chunks = this.#chunks?.ids === ids ? this.#chunks.byName.values() : [];
    return this.#resident?.ids === ids ? [this.#resident.id, ...chunks] : [...chunks];
  }

  #pin({ ids, arena: parent }: ReadingContext, pins: ColumnCache): Resident {
    const known = this.#resident;
    if (known?.ids === ids && pins.hold([known.id, 0, 0, 0])) return known;
    const [id, arena] = [ids.next(), parent.child()];
    pins.put([id, 0, 0, 0], NULL, arena, flat(NULL, 0, 0));
    const vectors = this.parts[0].columns.map(({ type }) => flat(type, 0, 0));
    this.#resident = { ids, id, arena, vectors, partCount: 0, rowCount: 0 };
    return this.#resident;
  }

  #absorb(context: ReadingContext, resident: Resident, bytes: Uint8Array, isOwn: boolean): void {
    const { arena, rowCount, partCount } = resident;
    const { kernels } = arena.runtime;
    const part = this.parts[partCount];
    const types = part.columns.map(({ type }) => type);
    const copy = (from: Flat, count: number, to: Flat, row: number): void => {
      const width = slotBytes(to.type);
      kernels.copyMemory(to.data + row * width, from.data, count * width);
      if (from.valid) kernels.copyMemory(to.valid + row, from.valid, count);
      else kernels.fillMemory(to.valid + row, 1, count);
    };
    const needed = rowCount + part.rowCount;
    if (needed > resident.vectors[0].length) {
      const capacity = this.isClosed ? this.rowCount : Math.max(this.rowCount, needed * 2);
      resident.vectors = resident.vectors.map((old) => {
        const grown = allocateFlat(arena, old.type, capacity);
        copy(old, rowCount, grown, 0);
        return grown;
      });
    }
    context.arena.withScratch((scratch) => {
      const start = (isOwn ? arena : scratch).copyIn(bytes);
      for (const [index, read] of unpackRows(scratch, start, part, types, { file: part.file.name, isOwn }).entries()) {
        const kept = isOwn ? read : isBoxed(read) ? checkVariants(arena, read) : copyFlat(arena, read);
        copy(kept, part.rowCount, resident.vectors[index], rowCount);
      }
    });
    resident.partCount++;
    resident.rowCount = needed;
  }
}
