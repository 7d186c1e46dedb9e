// Has all threads encode the column chunks of some row groups.
import type { Arena } from "../../core/arena.js";
import { LARGEINT } from "../../core/types.js";
import { flat } from "../../core/vector.js";
import { Coding } from "../../formats/parquet-writer/abi.js";
import {
  type EncodedChunk,
  type Fragment,
  joinChunks,
  type LeafPlan,
  type PageLimits,
  RUN_WORDS,
} from "../../formats/parquet-writer/index.js";
import type { Execution } from "../execution.js";
import type { MemoryTask } from "../pipeline.js";
import { type Flow, type Pace, runPipeline } from "../run-pipeline.js";
import type { Span } from "./file-output.js";
import { CODING_BITS } from "./sinks.js";

export interface Run {
  readonly fragment: Fragment;
  readonly firstRow: number;
  readonly rowCount: number;
}

interface Job {
  readonly leaf: number;
  readonly runs: readonly Run[];
  readonly bytes: number;
  readonly coding: Coding;
  chunk?: EncodedChunk;
}

/** A plain chunk of more than two such pieces is encoded piece by piece, lest one thread be left with it. */
const PIECE_PAGES = 1.75;

export const rowsIn = (runs: readonly Run[]): number => runs.reduce((sum, { rowCount }) => sum + rowCount, 0);

/** Removes up to so many rows from the start of `runs`. */
export function takeRows(runs: Run[], rows: number): Run[] {
  const taken: Run[] = [];
  for (let left = rows; left > 0 && runs.length > 0; ) {
    const [run] = runs;
    const rowCount = Math.min(left, run.rowCount);
    taken.push({ ...run, rowCount });
    left -= rowCount;
    if (rowCount === run.rowCount) runs.shift();
    else runs[0] = { ...run, firstRow: run.firstRow + rowCount, rowCount: run.rowCount - rowCount };
  }
  return taken;
}

/** Tasks whose columns have the ids 0, 1 and so on. `work` is their bytes. */
export function flowOfTasks(arena: Arena, tasks: readonly MemoryTask[], work: number): Flow {
  const source = { kind: "memory", ids: [...tasks[0].vectors.keys()], counter: arena.allocateZeroed(8) } as const;
  return { arena, source, steps: [], parcels: () => [{ tasks, work }] };
}

/**
 * The chunks lie in `arena`, leaf after leaf and group after group. Their first bytes may go to `write` while the others are
 * made; those that are left are `unwritten`.
 */
export async function encodeRowGroups(
  execution: Execution,
  arena: Arena,
  leaves: readonly LeafPlan[],
  groups: readonly Run[][],
  { pageRows, pageBytes }: PageLimits,
  write: (spans: Span[]) => Promise<void>,
): Promise<{ chunks: EncodedChunk[]; unwritten: Span[] }> {
  const { runtime } = arena;
  const pieceBytes = pageBytes * PIECE_PAGES;
  const addressOf = ({ leaves }: Fragment, leaf: number): number => runtime.u32[(leaves >>> 2) + leaf];
  const wholeJob = (runs: readonly Run[], leaf: number): Job => {
    let bytes = 0;
    for (const { fragment, rowCount } of runs) {
      bytes += rowCount * (1 + runtime.kernels.leafValueBytes(addressOf(fragment, leaf)) / fragment.rowCount);
    }
    return { leaf, runs, bytes, coding: bytes > 2 * pieceBytes ? Coding.DictionaryOnly : Coding.Either };
  };
  const piecesOf = ({ leaf, runs, bytes }: Job): Job[] => {
    const rows = Math.ceil((rowsIn(runs) * pieceBytes) / bytes);
    // Where pages are full by their rows, they keep their borders.
    const step = rows < pageRows / PIECE_PAGES ? rows : Math.ceil(rows / pageRows) * pageRows;
    const pieces: Job[] = [];
    for (const left = [...runs]; left.length > 0; )
      pieces.push({ leaf, runs: takeRows(left, step), bytes: pieceBytes, coding: Coding.Plain });
    return pieces;
  };
  const taskOf = ({ leaf, runs, coding }: Job): MemoryTask => {
    const data = arena.allocate(runs.length * RUN_WORDS * 4);
    for (const [index, { fragment, firstRow, rowCount }] of runs.entries()) {
      const words = [addressOf(fragment, leaf), firstRow, rowCount, (leaf << CODING_BITS) | coding];
      runtime.u32.set(words, (data >>> 2) + index * RUN_WORDS);
    }
    return { format: "memory", length: runs.length, vectors: [flat(LARGEINT, runs.length, data)] };
  };
  const encode = async (jobs: readonly Job[], pace: Pace, afterWave?: () => Promise<void>): Promise<void> => {
    const work = jobs.reduce((sum, { bytes }) => sum + bytes, 0);
    const flow = flowOfTasks(arena, jobs.map(taskOf), work);
    const sink = { kind: "encode", leaves, pageRows, pageBytes } as const;
    let next = 0;
    for await (const outputs of runPipeline(execution, flow, { arena, sink, pace })) {
      for (const output of outputs) Object.assign(jobs[next++], output);
      await afterWave?.();
    }
  };

  const wholes = groups.flatMap((runs) => leaves.map((_, leaf) => wholeJob(runs, leaf)));
  // The largest first, so that threads end together.
  await encode(
    [...wholes].sort((a, b) => b.bytes - a.bytes),
    "all",
  );
  const parts = wholes.map((job) => (job.chunk ? [job] : piecesOf(job)));
  const left = parts.flat();
  const take = (count: number): Span[] => chunksOf(left.splice(0, count)).flatMap(({ spans }) => spans);
  const pieces = left.filter(({ chunk }) => !chunk);
  if (pieces.length > 0) {
    await encode(pieces, "steady", async () => {
      const madeCount = left.findIndex(({ chunk }) => !chunk);
      if (madeCount > 0) await write(take(madeCount));
    });
  }
  const chunks = wholes.map(
    ({ leaf, chunk }, index) => chunk ?? joinChunks(arena, leaves[leaf], chunksOf(parts[index])),
  );
  return { chunks, unwritten: take(left.length) };
}

const chunksOf = (jobs: readonly Job[]): EncodedChunk[] => jobs.flatMap(({ chunk }) => chunk ?? []);
