// Makes row groups of fragments, and sends their bytes to one file.
import { Arena } from "../../core/arena.js";
import { type Bounds, type FileSchema, Footer, MAGIC } from "../../formats/parquet-writer/index.js";
import type { Execution } from "../execution.js";
import type { FileOutput } from "./file-output.js";
import type { WriteLimits } from "./limits.js";
import { encodeRowGroups, type Run, rowsIn, takeRows } from "./row-groups.js";
import type { TimedFragment } from "./sinks.js";

export interface FileSummary {
  readonly size: number;
  readonly rowCount: number;
  readonly timeRange?: TimedFragment["timeRange"];
  readonly timedCount: number;
  /** A scalar column has `bounds` for each of its chunks that holds a value. */
  readonly columns: readonly { readonly nullCount: number; readonly bounds: readonly (Bounds | undefined)[] }[];
}

export class ParquetFileWriter {
  rowCount = 0;
  readonly #footer: Footer;
  readonly #nullCounts: number[];
  #timedCount = 0;
  #timeRange: TimedFragment["timeRange"];
  /** The rows that are in no row group yet. */
  readonly #waiting: Run[] = [];

  constructor(
    private readonly execution: Execution,
    private readonly schema: FileSchema,
    private readonly limits: WriteLimits,
    readonly output: FileOutput,
  ) {
    this.#footer = new Footer(schema.elements, schema.plan.leaves);
    this.#nullCounts = schema.plan.columns.map(() => 0);
  }

  /** Of the row groups so far. */
  get size(): number {
    return this.#footer.size;
  }

  /** Frees the fragment once its rows are written. */
  add(fragment: TimedFragment): void {
    const { rowCount, nullCounts, timeRange } = fragment;
    this.#waiting.push({ fragment, firstRow: 0, rowCount });
    this.rowCount += rowCount;
    for (const [index, count] of nullCounts.entries()) this.#nullCounts[index] += count;
    if (!timeRange) return;
    this.#timedCount += fragment.timedCount ?? 0;
    const [minMs, maxMs] = this.#timeRange ?? timeRange;
    this.#timeRange = [Math.min(minMs, timeRange[0]), Math.max(maxMs, timeRange[1])];
  }

  /** Writes the row groups that are full, or all. */
  async flush(isLast = false): Promise<void> {
    const groups: Run[][] = [];
    for (let rows = this.#nextGroupRows(isLast); rows > 0; rows = this.#nextGroupRows(isLast))
      groups.push(takeRows(this.#waiting, rows));
    if (groups.length === 0) return;
    const arena = this.execution.arena.child();
    if (this.size === MAGIC.length) await this.output.write(MAGIC.slice());
    const { chunks, unwritten } = await encodeRowGroups(
      this.execution,
      arena,
      this.schema.plan.leaves,
      groups,
      this.limits,
      (spans) => this.output.writeSpans(spans),
    );
    for (const { fragment, firstRow, rowCount } of groups.flat()) {
      if (firstRow + rowCount === fragment.rowCount) new Arena(arena.runtime, fragment.arena).free();
    }
    const leafCount = this.schema.plan.leaves.length;
    for (const [index, chunk] of chunks.entries()) {
      if (index % leafCount === 0) this.#footer.beginRowGroup(rowsIn(groups[index / leafCount]));
      this.#footer.addChunk(chunk);
    }
    const written = this.output.writeSpans(unwritten);
    arena.free();
    await written;
  }

  /** Gives the output its last bytes. Finishing that is left to the caller. */
  async end(): Promise<FileSummary> {
    await this.flush(true);
    if (this.rowCount === 0) await this.output.write(MAGIC.slice());
    const tail = this.#footer.finish();
    const size = this.size + tail.length;
    await this.output.write(tail);
    const columns = this.schema.plan.columns.map(({ part }, index) => ({
      nullCount: this.#nullCounts[index],
      bounds: part.kind === "scalar" ? this.#footer.boundsOf(part.leaf) : [],
    }));
    return { size, rowCount: this.rowCount, timeRange: this.#timeRange, timedCount: this.#timedCount, columns };
  }

  /** 0 if the next row group must wait for more rows. */
  #nextGroupRows(isLast: boolean): number {
    const { rowGroupRows, rowGroupBytes } = this.limits;
    const { chunkRows } = this.execution.tuning;
    let [rows, room] = [0, rowGroupBytes];
    for (const { fragment, rowCount } of this.#waiting) {
      const rowBytes = fragment.bytes / fragment.rowCount;
      const taken = Math.min(rowCount, rowGroupRows - rows, Math.ceil(room / rowBytes));
      rows += taken;
      room -= taken * rowBytes;
      if (rows === rowGroupRows || room <= 0) return rows > chunkRows ? rows - (rows % chunkRows) : rows;
    }
    return isLast ? rows : 0;
  }
}
