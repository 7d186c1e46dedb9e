// Writes rows, in their order, as one Parquet file or a run of them. It chooses the layout, and where files end.
import type { Arena } from "../../core/arena.js";
import { isDynamic } from "../../core/types.js";
import type { Flat } from "../../core/vector.js";
import { column, type Expr } from "../../expr/expression.js";
import { concatenate, slice } from "../../expr/vectors.js";
import {
  bytesOf,
  checkNames,
  type FileSchema,
  inferShredding,
  planFile,
  type Shredding,
  shredsMore,
  USUAL_LEAVES,
  type WantedPath,
  type WrittenColumn,
} from "../../formats/parquet-writer/index.js";
import type { StoredBatch } from "../collect.js";
import type { Execution } from "../execution.js";
import { freeBatch } from "../flow.js";
import type { MemoryTask } from "../pipeline.js";
import { type Flow, runPipeline } from "../run-pipeline.js";
import { Drift } from "./drift.js";
import type { FileOutput } from "./file-output.js";
import type { WriteLimits } from "./limits.js";
import { type FileSummary, ParquetFileWriter } from "./parquet-file.js";
import { flowOfTasks } from "./row-groups.js";
import type { ShredSpec, TimedFragment } from "./sinks.js";

export interface ParquetWriting {
  readonly columns: readonly (WrittenColumn & { readonly wanted?: readonly WantedPath[] })[];
  readonly shreds: boolean;
  /** Its data files, which end where they are large or their rows drift. Otherwise there is one file. */
  readonly forPaimon: boolean;
  readonly limits: WriteLimits;
  openFile(): FileOutput;
  /** Is to finish the output, which has all its bytes. */
  closeFile(output: FileOutput, summary: FileSummary): Promise<void>;
}

interface Layout {
  readonly shreddings: readonly (Shredding | undefined)[];
  readonly schema: FileSchema;
  readonly drift: Drift;
}

/** A fragment takes this much for each leaf before it holds anything, so smaller batches are joined first. */
const FRAGMENT_BYTES_PER_LEAF = 2 << 10;
const MAX_TASK_BYTES = 4 << 20;

/** Rows have a boxed vector for each column, and perhaps one more: their times in milliseconds. */
export class ParquetWriter {
  readonly #arena: Arena;
  #layout: Layout | undefined;
  /** Whether the next rows are to be a sample, from which the layout is chosen. */
  #wantsSample = true;
  #file: ParquetFileWriter | undefined;
  /**
   * Drift ends no file with fewer rows. It doubles with each small file that drift does end, so rows that keep changing
   * shape make few files, and compaction makes fewer files than it was given.
   */
  #minDriftRows = 0;

  constructor(
    private readonly execution: Execution,
    private readonly writing: ParquetWriting,
  ) {
    checkNames(writing.columns);
    this.#arena = execution.arena.child();
  }

  get fileRowCount(): number {
    return this.#file?.rowCount ?? 0;
  }

  /** Each thread shreds the rows that it has computed. */
  async addFlow(flow: Flow, exprs: readonly Expr[]): Promise<void> {
    const { execution } = this;
    const { sampleBytes, maxLeaves } = this.writing.limits;
    const sink: ShredSpec = {
      kind: "shred",
      exprs,
      minBytes: Math.min(maxLeaves, USUAL_LEAVES) * FRAGMENT_BYTES_PER_LEAF,
    };
    const held: StoredBatch[] = [];
    let heldBytes = 0;
    const addHeld = async (): Promise<void> => {
      if (held.length === 0) return;
      const arena = this.#arena.child();
      const partsOf = (index: number): Flat[] => held.map(({ vectors }) => vectors[index]);
      await this.addRows(exprs.map(({ type }, index) => concatenate(arena, partsOf(index), type)));
      arena.free();
      for (const batch of held.splice(0)) freeBatch(execution, batch);
      heldBytes = 0;
    };
    for await (const outputs of runPipeline(execution, flow, { arena: this.#arena, sink, pace: "steady" })) {
      const fragments: TimedFragment[] = [];
      for (const output of outputs as (StoredBatch | TimedFragment)[]) {
        if ("vectors" in output) {
          held.push(output);
          heldBytes += bytesOf(this.#arena, output.vectors) + FRAGMENT_BYTES_PER_LEAF;
          continue;
        }
        if (held.length > 0) await this.#addFragments(fragments.splice(0), false);
        await addHeld();
        // Rows that were held may have drifted, and yet this fragment has the layout that they had.
        this.#wantsSample = false;
        fragments.push(output);
      }
      await this.#addFragments(fragments, true);
      if (heldBytes >= sampleBytes) await addHeld();
      sink.plan = this.#wantsSample ? undefined : this.#layout?.schema.plan;
    }
    await addHeld();
  }

  /** It has done with the vectors when it resolves. If a layout is to be chosen, `sample` stands for the rows. */
  async addRows(vectors: readonly Flat[], sample = vectors): Promise<void> {
    const { execution } = this;
    const { length } = vectors[0];
    const isSample = this.#wantsSample;
    const { schema, drift } = await this.#layoutFor(sample);
    const bytes = bytesOf(this.#arena, vectors);
    const taskBytes = Math.min(MAX_TASK_BYTES, execution.batchBytes / 4);
    const { threads } = execution.engine.settings;
    const taskCount = bytes < taskBytes / 4 ? 1 : Math.ceil(bytes / taskBytes / threads) * threads;
    const tasks: MemoryTask[] = [];
    for (let start = 0, step = Math.ceil(length / taskCount); start < length; start += step) {
      const count = Math.min(step, length - start);
      tasks.push({ format: "memory", length: count, vectors: vectors.map((vector) => slice(vector, start, count)) });
    }
    const exprs = vectors.map(({ type }, index) => column(index, type));
    const run = { arena: this.#arena, sink: { kind: "shred", exprs, plan: schema.plan, minBytes: 0 } as const };
    const scratch = this.#arena.child();
    for await (const outputs of runPipeline(execution, flowOfTasks(scratch, tasks, bytes), {
      ...run,
      pace: "steady",
    })) {
      if (isSample) drift.accept(outputs as TimedFragment[]);
      await this.#addFragments(outputs as TimedFragment[], !isSample && bytes >= taskBytes / 4);
    }
    scratch.free();
  }

  /** Later rows go to another file. */
  async endFile(): Promise<void> {
    const file = this.#file;
    this.#file = undefined;
    this.#minDriftRows = 0;
    if (file) await this.writing.closeFile(file.output, await file.end());
  }

  async finish(): Promise<void> {
    if (!this.writing.forPaimon) this.#open(await this.#layoutFor([]));
    await this.endFile();
    this.#arena.free();
  }

  async #layoutFor(sample: readonly Flat[]): Promise<Layout> {
    const last = this.#layout;
    if (last && !this.#wantsSample) return last;
    this.#wantsSample = false;
    const { columns, shreds, forPaimon, limits } = this.writing;
    // A leaf has a fixed cost in every file, which a small one does not repay.
    const isSmall = bytesOf(this.#arena, sample) * 2 < limits.sampleBytes;
    const allLeaves = isSmall ? Math.min(limits.maxLeaves, USUAL_LEAVES) : limits.maxLeaves;
    const maxLeaves = allLeaves / columns.filter(({ type }) => isDynamic(type)).length;
    const shreddings = columns.map(({ type, wanted }, index) =>
      shreds && isDynamic(type)
        ? inferShredding(this.#arena, sample.slice(index, index + 1), maxLeaves, wanted)
        : undefined,
    );
    if (last && !shreddings.some((next, index) => next && shredsMore(next, last.shreddings[index]))) return last;
    const { fileRowCount } = this;
    await this.endFile();
    if (fileRowCount < limits.rowGroupRows) this.#minDriftRows = fileRowCount * 2;
    const schema = planFile(columns, shreddings, forPaimon);
    this.#layout = { shreddings, schema, drift: new Drift(this.#arena.runtime, schema.plan) };
    return this.#layout;
  }

  #open({ schema }: Layout): ParquetFileWriter {
    this.#file ??= new ParquetFileWriter(this.execution, schema, this.writing.limits, this.writing.openFile());
    return this.#file;
  }

  async #addFragments(fragments: readonly TimedFragment[], mayDrift: boolean): Promise<void> {
    const layout = this.#layout;
    if (!layout || fragments.length === 0) return;
    const { forPaimon, limits } = this.writing;
    const file = this.#open(layout);
    const mayEnd = file.rowCount >= this.#minDriftRows;
    if (forPaimon && mayDrift && mayEnd && layout.drift.isIn(fragments)) this.#wantsSample = true;
    for (const fragment of fragments) file.add(fragment);
    await file.flush();
    if (forPaimon && file.size >= limits.fileBytes) await this.endFile();
  }
}
