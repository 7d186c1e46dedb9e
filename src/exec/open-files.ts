// Opens loose files as a table, for FROM and for loads.
import type { Arena } from "../core/arena.js";
import { FileSegments, type FileTable, rejectsOf, type TableContext } from "../segment/file-table.js";
import { checkReadOptions, type ReadOptions } from "../segment/read-options.js";
import { describeRejects } from "../segment/rejects.js";
import type { CachedColumn, Segment } from "../segment/segment.js";
import { filesOf, OneShotFile } from "../segment/source-files.js";
import { closeFiles, type LoadSource, type SourceOptions, SourceTable } from "../segment/source-table.js";
import type { FileResolver } from "../storage/file-resolver.js";
import type { StoredFile } from "../storage/stored-file.js";
import type { Execution } from "./execution.js";
import { type Flow, runPipeline } from "./run-pipeline.js";

export async function openFiles(
  execution: Execution,
  files: readonly StoredFile[],
  options: ReadOptions,
): Promise<FileTable> {
  const table = await execution.engine.files.table(contextOf(execution), files, options);
  if (options.badRecords === "skip") execution.notices.push(() => describeRejects(rejectsOf(table.parts)));
  return table;
}

/** The caller closes it. */
export async function openSource(
  execution: Execution,
  resolver: FileResolver,
  source: LoadSource,
  options: SourceOptions = {},
): Promise<SourceTable> {
  checkReadOptions(options);
  const files = await filesOf(resolver, source, execution.signal);
  try {
    // Segments of its own, so that nothing holds on to the source afterwards.
    const table = await new FileSegments(execution.engine.footers).table(contextOf(execution), files, options);
    if (files[0] instanceof OneShotFile) files[0].commit();
    return new SourceTable(table, files, options);
  } catch (error) {
    await closeFiles(files).catch(() => {});
    throw error;
  }
}

function contextOf(execution: Execution): TableContext {
  return {
    reading: execution,
    warn: (warning) => execution.notices.push(() => warning),
    drain: (segments) => drain(execution, segments),
  };
}

/** All the rows of some segments, which no statistics of the statement count. */
export function flowOfSegments(
  execution: Execution,
  arena: Arena,
  segments: readonly Pick<Segment, "parcels">[],
  columns: readonly CachedColumn[],
): Flow {
  return {
    arena,
    source: { kind: "scan", columns, counter: arena.allocateZeroed(8) },
    steps: [],
    async *parcels() {
      for (const segment of segments) yield* segment.parcels(execution, columns, undefined);
    },
  };
}

async function drain(execution: Execution, segments: readonly Segment[]): Promise<void> {
  const arena = execution.arena.child();
  const flow = flowOfSegments(execution, arena, segments, []);
  for await (const _ of runPipeline(execution, flow, { arena, sink: { kind: "collect", exprs: [] }, pace: "all" }));
  arena.free();
}
