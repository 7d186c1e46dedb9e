// Builds the blocks of an index of terms: all threads make runs, and the calling thread merges them.
import { Arena } from "../../core/arena.js";
import { VARBINARY, VARIANT } from "../../core/types.js";
import { flowOf } from "../../exec/operators.js";
import { type Flow, runPipeline } from "../../exec/run-pipeline.js";
import type { TermRuns, TermSpec } from "../../exec/term-sink.js";
import { call, column, type Expr, path } from "../../expr/expression.js";
import { FALSE } from "../../expr/literals.js";
import { ST_POINT, toCoordinate, toShape } from "../../functions/geo/shapes.js";
import { searchableText } from "../../functions/text-match/text-match.js";
import { parseJson } from "../../functions/variant.js";
import { ColumnIds } from "../../plan/plan.js";
import { pathsAsColumns } from "../../plan/rules/paths-as-columns.js";
import { pruneColumns } from "../../plan/rules/prune-columns.js";
import { wholeColumnsOf } from "../../plan/searches/tree.js";
import { TermSource } from "../../segment/indexes/abi.js";
import type { TableIndex } from "../../segment/indexes/definition.js";
import type { BlockSummary, BloomDirectory, TermDirectory } from "../../segment/indexes/search.js";
import type { Block } from "../../segment/indexes/sidecar.js";
import { termOfBytes } from "../../segment/indexes/terms.js";
import type { IndexBuilder, IndexJob } from "./job.js";

const BLOCK_BYTES = 4 << 10;
/** Runs are merged into a part of their own once they take this share of the memory limit. */
const PART_SHARE = 1 / 8;
const MAX_RUN_BYTES = 32 << 20;
const DEFAULT_FALSE_POSITIVES = 0.01;

/** Reads an index's targets as a query would. */
async function scanOf({ execution, arena, index, table }: IndexJob): Promise<{ flow: Flow; inputs: Expr[] }> {
  const ids = new ColumnIds();
  const columns = wholeColumnsOf(index, ids);
  const outputs = index.targets.flatMap(({ column: name, path: steps }) =>
    columns
      .filter((each) => each.column === name)
      .map(({ id, type }) => ({
        name,
        spread: false,
        expr: steps.length > 0 ? path(column(id, type), steps, false, VARIANT) : column(id, type),
      })),
  );
  const plan = pruneColumns(pathsAsColumns({ root: { kind: "scan", table, columns }, outputs }, ids));
  return { flow: await flowOf(execution, plan.root, arena), inputs: plan.outputs.map(({ expr }) => expr) };
}

function termInputOf({ kind, settings }: TableIndex, inputs: readonly Expr[]): Pick<TermSpec, "input" | "source"> {
  const [input] = inputs;
  const isText = input.type.kind === "VARCHAR";
  if (kind === "text") return { input: searchableText(input, settings.caseSensitive), source: TermSource.Words };
  if (kind === "json") return { input: isText ? parseJson(input) : input, source: TermSource.Document };
  if (kind !== "h3") return { input, source: isText ? TermSource.Strings : TermSource.Values };
  const shape = inputs.length > 1 ? call(ST_POINT, VARBINARY, [...inputs.map(toCoordinate), FALSE]) : toShape(input);
  return { input: shape, source: TermSource.Cells };
}

/** Yields each block with its summary, and undefined after each part. Returns the directory's `distinctCount`. */
async function* mergedBlocks(job: IndexJob): AsyncGenerator<(Block & { summary: BlockSummary }) | undefined, number> {
  const { execution, arena, index } = job;
  const { flow, inputs } = await scanOf(job);
  const { runtime } = arena;
  const { kernels } = runtime;
  let held: Arena[] = [];
  let runs: number[] = [];
  let [heldBytes, rowCount, flatRows, dictionarySize] = [0, 0, 0, 0];

  async function* merge(): AsyncGenerator<(Block & { summary: BlockSummary }) | undefined> {
    const scratch = arena.child();
    const table = scratch.copyInWords(runs);
    const merger = kernels.indexMergerCreate(scratch.address, table, runs.length / 3);
    for (;;) {
      const writer = kernels.indexMergeBlock(merger, BLOCK_BYTES) >>> 2;
      const { u8, u32 } = runtime;
      const [out, last, lastLength, listed] = u32.subarray(writer, writer + 4);
      const [address, length] = u32.subarray(out >>> 2, (out >>> 2) + 2);
      if (length === 0) break;
      const first = termOfBytes(u8.subarray(address + 2, address + 2 + u8[address + 1]));
      yield { address, length, summary: [first, termOfBytes(u8.subarray(last, last + lastLength)), listed] };
      if (execution.isTurnOver()) await execution.endTurn();
    }
    for (const each of [scratch, ...held]) each.free();
    [held, runs, heldBytes] = [[], [], 0];
    yield undefined;
  }

  const maxBytes = Math.min(execution.batchBytes, MAX_RUN_BYTES);
  const sink: TermSpec = { kind: "terms", ...termInputOf(index, inputs), maxBytes };
  for await (const outputs of runPipeline(execution, flow, { arena, sink, pace: "steady" })) {
    for (const batch of outputs as TermRuns[]) {
      held.push(new Arena(runtime, batch.arena));
      dictionarySize = Math.max(dictionarySize, batch.dictionarySize ?? 0);
      for (const [address, length, count] of batch.runs) {
        runs.push(address, length, rowCount);
        heldBytes += length;
        rowCount += count;
        if (batch.dictionarySize === undefined) flatRows += count;
      }
    }
    if (heldBytes > runtime.setup.memoryLimit * PART_SHARE) yield* merge();
  }
  yield* merge();
  return flatRows + dictionarySize;
}

export const buildTerms: IndexBuilder = async function* (job) {
  const parts: BlockSummary[][] = [[]];
  let distinctCount = 0;
  async function* all() {
    distinctCount = yield* mergedBlocks(job);
  }
  for await (const block of all()) {
    if (!block) parts.push([]);
    else {
      parts[parts.length - 1].push(block.summary);
      yield block;
    }
  }
  return { parts: parts.filter((part) => part.length > 0), distinctCount } satisfies TermDirectory;
};

export const buildBloom: IndexBuilder = async function* (job) {
  const { runtime } = job.arena;
  const { kernels } = runtime;
  const probes = Math.ceil(-Math.log2(job.index.settings.falsePositives ?? DEFAULT_FALSE_POSITIVES));
  const blockCounts: number[] = [];
  const scratch = job.arena.child();
  let list = 0;
  for await (const block of mergedBlocks(job)) {
    if (block) list = kernels.bloomListHashes(scratch.address, block.address, block.length, list);
    if (block || !list) continue;
    const [hashes, hashBytes] = runtime.u32.subarray(list >>> 2, (list >>> 2) + 2);
    const count = hashBytes / 8;
    const bytes = Math.ceil((count * probes) / Math.LN2 / 8) + 8;
    const blockCount = Math.ceil(bytes / BLOCK_BYTES);
    const length = Math.ceil(bytes / blockCount);
    const filter = scratch.allocateZeroed(blockCount * length);
    kernels.bloomFill(hashes, count, filter, blockCount, length, probes);
    for (let place = 0; place < blockCount; place++) yield { address: filter + place * length, length };
    blockCounts.push(blockCount);
    scratch.reset();
    list = 0;
  }
  return { probes, blockCounts } satisfies BloomDirectory;
};
