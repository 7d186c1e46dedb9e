// The rows of a table that are in its log and in no sealed segment.
import type { Arena } from "../core/arena.js";
import { hasCode, VarietalError } from "../core/errors.js";
import { allNull, type Flat } from "../core/vector.js";
import { flatten, slice } from "../expr/vectors.js";
import { ColumnCache } from "./column-cache.js";
import { type LoggedColumn, type LoggedPart, MutableBlock } from "./mutable-block.js";
import type { MutableChunk } from "./mutable-chunks.js";
import type { CachedColumn, FileSpec, Parcel, ReadingContext, Segment, SegmentContext } from "./segment.js";

/**
 * A block that still grows is scanned as chunks of three sizes, each this many times the next, and a remainder. All but
 * the remainder keep their borders as rows arrive, and so their cached columns.
 */
const TIER_FACTOR = 8;
const TIER_COUNT = 3;

/** The first rows of a block. */
interface Extent {
  readonly block: MutableBlock;
  readonly partCount: number;
  readonly rowCount: number;
  readonly size: number;
  readonly isClosed: boolean;
}

export class MutableSegment {
  #blocks: MutableBlock[] = [];

  /** `isOwn`: whether this process made the bytes, which then need no checking. */
  add(context: ReadingContext, part: LoggedPart, bytes: Uint8Array, isOwn: boolean): void {
    const { tuning, batchBytes } = context;
    let block = this.#blocks.at(-1);
    const fits =
      block?.parts[0].schemaId === part.schemaId &&
      block.rowCount + part.rowCount <= tuning.chunkRows &&
      block.size + part.size <= Math.min(tuning.chunkBytes, batchBytes / 2);
    if (!block || !fits || block.isClosed) {
      this.cut();
      block = new MutableBlock();
      this.#blocks.push(block);
    }
    block.push(part);
    block.offer(context, bytes, isOwn);
  }

  /** Later rows start a new block, which a seal of the rows so far leaves in memory. */
  cut(): void {
    const last = this.#blocks.at(-1);
    if (last) last.isClosed = true;
  }

  /** Forgets the rows of the entries up to this one. Scans that have begun go on. */
  dropThrough(context: ReadingContext, entry: number): void {
    const dropped = this.#blocks.filter(({ parts }) => parts[0].entry <= entry);
    const rest = dropped.at(-1)?.parts.filter((part) => part.entry > entry) ?? [];
    this.#blocks = [...(rest.length > 0 ? [new MutableBlock(rest)] : []), ...this.#blocks.slice(dropped.length)];
    for (const block of this.#blocks.slice(0, -1)) block.isClosed = true;
    const ids = dropped.flatMap((block) => block.cacheIds(context));
    new ColumnCache(context.arena.runtime).discard(context.arena, ids);
  }

  /** The rows of the entries up to this one, which stay the same whatever is added or dropped. */
  through(entry: number): MutableRows {
    const extents = this.#blocks.map((block): Extent => {
      const { parts } = block;
      let { rowCount, size } = block;
      let partCount = parts.length;
      for (; partCount > 0 && parts[partCount - 1].entry > entry; partCount--) {
        rowCount -= parts[partCount - 1].rowCount;
        size -= parts[partCount - 1].size;
      }
      return { block, partCount, rowCount, size, isClosed: block.isClosed && partCount === parts.length };
    });
    return new MutableRows(extents.filter(({ rowCount }) => rowCount > 0));
  }
}

export interface MutableReading {
  /** Stands for the table in cache keys. Chunks under one name share their dictionaries. */
  readonly name: string;
  /** The table's schema now. Logged columns are matched to its columns by id. */
  readonly schemaId: number;
  readonly columns: readonly LoggedColumn[];
  /** A bit for each row, lowest first, set if it is to be left out. */
  readonly hidden?: Uint8Array;
}

export class MutableRows {
  readonly rowCount: number;
  /** As logged. */
  readonly size: number;

  constructor(private readonly extents: readonly Extent[]) {
    this.rowCount = extents.reduce((total, { rowCount }) => total + rowCount, 0);
    this.size = extents.reduce((total, { size }) => total + size, 0);
  }

  /** Undefined if there are no rows. */
  get oldestSchemaId(): number | undefined {
    return this.extents.map(({ block }) => block.parts[0].schemaId).sort((a, b) => a - b)[0];
  }

  /** It gives the rows in the order of the log. */
  asSegment(reading: MutableReading): Segment {
    return { columns: reading.columns, parcels: (context, wanted) => this.#parcels(context, reading, wanted) };
  }

  /**
   * Hands `visit` each block that `isWanted`, on this thread: an arena, a function that gives the block's columns from one of
   * its rows on, and the number of its first row. They last for the call.
   */
  async visit(
    context: SegmentContext,
    columns: readonly LoggedColumn[],
    isWanted: (firstRow: number, rowCount: number) => boolean,
    visit: (arena: Arena, from: (start: number) => Flat[], firstRow: number) => void,
  ): Promise<void> {
    let firstRow = 0;
    for (const { block, partCount, rowCount } of this.extents) {
      if (isWanted(firstRow, rowCount)) {
        const pins = new ColumnCache(context.arena.runtime);
        try {
          const vectors = await block.load(context, pins, partCount).catch(explainLoss);
          context.arena.withScratch((arena) => {
            const from = (start: number): Flat[] =>
              columns.map(({ id, type }) => {
                const vector = vectors[block.placeOf(id)];
                return vector
                  ? slice(vector, start, rowCount - start)
                  : flatten(arena, allNull(arena, type, rowCount - start));
              });
            visit(arena, from, firstRow);
          });
        } finally {
          pins.unpinAll();
        }
        if (context.isTurnOver()) await context.endTurn();
      }
      firstRow += rowCount;
    }
  }

  async *#parcels(
    context: ReadingContext,
    { name, schemaId, columns, hidden }: MutableReading,
    wanted: readonly CachedColumn[],
  ): AsyncIterable<Parcel<MutableChunk>> {
    const file: FileSpec = { id: context.ids.of(`log ${name} ${schemaId}`), name, size: 0 };
    const bits = hidden && context.arena.copyIn(hidden);
    const read = columns.filter((column) => wanted.some((each) => each.column === column.name));
    let firstRow = 0;
    for (const extent of this.extents) {
      const { block, partCount, size } = extent;
      const runs = runsOf(extent, context.tuning.chunkRows);
      const tasks = runs.map(([start, rowCount]): MutableChunk => {
        const id = block.chunkId(context, `${schemaId} ${start} ${rowCount}`);
        const deleted = bits ? { bits, firstBit: firstRow + start } : undefined;
        return { format: "mutable", id, file, rowCount, deleted };
      });
      firstRow += extent.rowCount;
      const pins = new ColumnCache(context.arena.runtime);
      const release = (): void => pins.unpinAll();
      const lacking = tasks.filter(({ id }) => pins.lacking(id, wanted).length > 0);
      const load = async (): Promise<void> => {
        const vectors = await block.load(context, pins, partCount).catch(explainLoss);
        const found = read.flatMap(({ id, name }) => {
          const vector = vectors[block.placeOf(id)];
          return vector ? { name, vector } : [];
        });
        for (const task of lacking) {
          const [start, rowCount] = runs[tasks.indexOf(task)];
          task.columns = found.map(({ name, vector }) => [name, slice(vector, start, rowCount)]);
        }
      };
      const heldBytes = (size * lacking.reduce((total, { rowCount }) => total + rowCount, 0)) / extent.rowCount;
      yield { tasks, work: size, heldBytes, load: lacking.length > 0 ? load : undefined, release };
    }
  }
}

function runsOf({ rowCount, isClosed }: Extent, chunkRows: number): (readonly [start: number, length: number])[] {
  const runs: [number, number][] = [];
  let start = 0;
  for (let tier = 0; tier < (isClosed ? 1 : TIER_COUNT); tier++) {
    const length = Math.ceil(chunkRows / TIER_FACTOR ** tier);
    for (; start + length <= rowCount; start += length) runs.push([start, length]);
  }
  return start < rowCount ? [...runs, [start, rowCount - start]] : runs;
}

function explainLoss(cause: unknown): never {
  if (!hasCode(cause, "FILE_NOT_FOUND", "FILE_CHANGED")) throw cause;
  throw new VarietalError("TABLE_CHANGED", "The log that the query was reading has been sealed and has expired", {
    file: (cause as VarietalError).file,
    hint: "Run the query again.",
    cause,
  });
}
