// Writes a plan's rows, in their order, as JSON Lines or CSV.
import { Arena } from "../../core/arena.js";
import { VarietalError } from "../../core/errors.js";
import type { StreamCodec } from "../../formats/compression/index.js";
import { csvHeader, type Text } from "../../formats/text-writer/index.js";
import type { Plan } from "../../plan/plan.js";
import type { Execution } from "../execution.js";
import { runPipeline } from "../run-pipeline.js";
import type { FileOutput } from "./file-output.js";
import { plannedRows, repeatableRows } from "./repeatable-rows.js";
import { keptLines, type Lines, type TextSpec } from "./text-sink.js";

export interface TextFormat {
  /** Of CSV. Without it, JSON Lines. */
  readonly delimiter?: string;
  readonly codec?: StreamCodec;
}

/** As many as a spreadsheet holds. Keys that never repeat would otherwise make a file grow with the square of its rows. */
const MAX_SPREAD_COLUMNS = 16_384;

/** Gives the pieces of each wave, whose arenas the consumer frees. CSV's header comes first, as a piece of no rows. */
export async function* printPlan(
  execution: Execution,
  { root, outputs }: Plan,
  { delimiter, codec }: TextFormat,
): AsyncGenerator<readonly Lines[]> {
  const arena = execution.arena.child();
  const columns = outputs.map(({ name, spread }) => ({ name, spread }));
  const exprs = outputs.map(({ expr }) => expr);
  const rows =
    delimiter && columns.some(({ spread }) => spread)
      ? await repeatableRows(execution, arena, root, exprs)
      : plannedRows(execution, root, exprs);
  const base: TextSpec = { kind: "text", exprs: rows.exprs, columns, isZstd: codec === "zstd" };
  const run = async (sink: TextSpec) => runPipeline(execution, await rows.flow(), { arena, sink, pace: "steady" });
  const header = delimiter && (await headerOf(base, run));
  const csv = header ? { header, delimiter: delimiter.charCodeAt(0) } : undefined;
  const head = (text: Text): Lines[] => [keptLines(arena, arena, text, 0, base.isZstd)];
  // The header waits for the first rows, so that a query that fails before them prints nothing.
  let isEmpty = true;
  for await (const pieces of await run({ ...base, csv })) {
    if (csv && isEmpty) yield head(csvHeader(arena, csv));
    isEmpty &&= !csv && pieces.length === 0;
    yield pieces as Lines[];
  }
  // A compressed file has at least one frame.
  if (isEmpty && (csv || codec)) yield head(csv ? csvHeader(arena, csv) : { address: arena.allocate(0), length: 0 });
}

/** Returns the number of rows. Finishing the output is left to the caller. */
export async function writeText(
  execution: Execution,
  plan: Plan,
  format: TextFormat,
  output: FileOutput,
): Promise<number> {
  let rowCount = 0;
  for await (const pieces of printPlan(execution, plan, format)) {
    const owned = pieces.map((lines) => ({ ...lines, arena: new Arena(execution.arena.runtime, lines.arena) }));
    for (const lines of pieces) rowCount += lines.rowCount;
    // Each piece is a gzip member or a zstd frame of its own, so that they are compressed side by side.
    for (const piece of format.codec === "gzip" ? await Promise.all(owned.map(gzipped)) : owned)
      await output.write(piece);
  }
  return rowCount;
}

async function gzipped({ arena, address, length }: Text & { arena: Arena }): Promise<Uint8Array> {
  const plain = new Blob([arena.runtime.copyOut(address, length)]).stream();
  arena.free();
  return new Uint8Array(await new Response(plain.pipeThrough(new CompressionStream("gzip"))).arrayBuffer());
}

/** The last record may add a column, so spread columns take a pass over the rows just for their keys. */
async function headerOf(spec: TextSpec, run: (sink: TextSpec) => Promise<AsyncIterable<unknown[]>>): Promise<string[]> {
  const { columns } = spec;
  const spreadAt = columns.findIndex(({ spread }) => spread);
  const fixed = columns.filter(({ spread }) => !spread).map(({ name }) => name);
  if (spreadAt < 0) return fixed;
  const keys = new Set<string>();
  for await (const outputs of await run({ ...spec, listsNames: true })) {
    for (const { names } of outputs as { names: string[] }[]) for (const name of names) keys.add(name);
    if (keys.size <= MAX_SPREAD_COLUMNS) continue;
    throw new VarietalError("UNSUPPORTED", `The records have more than ${MAX_SPREAD_COLUMNS} keys, too many for CSV`, {
      hint: "Select the keys that you need, or _doc as one column, or write JSON Lines.",
    });
  }
  const header = [...fixed.slice(0, spreadAt), ...keys, ...fixed.slice(spreadAt)];
  return header.length > 0 ? header : columns.map(({ name }) => name);
}
