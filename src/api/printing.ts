// Rows that the threads print as they compute them, without making objects of them.
import { Arena } from "../core/arena.js";
import type { Flat } from "../core/vector.js";
import type { Execution } from "../exec/execution.js";
import { printPlan } from "../exec/write/text-writer.js";
import type { ExportedBatch } from "../formats/arrow/batch.js";
import { csvHeader, csvLines, jsonLines, type Text } from "../formats/text-writer/index.js";
import type { Plan } from "../plan/plan.js";
import type { Answer } from "./answer.js";
import type { QueryResult } from "./result.js";

type PrintedForm = "jsonl" | "csv";
/** What the batches of a stream hold. */
export type BatchForm = PrintedForm | "columns";

export interface JsonBatch extends Pick<QueryResult, "columns" | "warnings" | "stats"> {
  readonly rowCount: number;
  /** UTF-8 JSON, a line for each row, as `COPY` writes it. Numbers have every digit. */
  readonly lines: Uint8Array<ArrayBuffer>;
}

const COMMA = ",";

/** In a printed form, they hold only `printed`. CSV's header is a batch of no rows. */
export function batchesIn(execution: Execution, answer: Answer, form: BatchForm): Answer["batches"] {
  if (form === "columns") return answer.batches;
  const { plan, vectors, columns } = answer;
  if (plan) return printRows(execution, plan, form);
  return vectors ? printList(execution.arena, columns, vectors, form) : answer.batches;
}

function batchOf({ runtime }: Arena, { address, length }: Text, rowCount: number): ExportedBatch {
  return { length: rowCount, columns: [], printed: runtime.copyOut(address, length) };
}

async function* printRows(execution: Execution, plan: Plan, form: PrintedForm): AsyncGenerator<ExportedBatch> {
  for await (const pieces of printPlan(execution, plan, { delimiter: form === "csv" ? COMMA : undefined })) {
    for (const lines of pieces) {
      const own = new Arena(execution.arena.runtime, lines.arena);
      const batch = batchOf(own, lines, lines.rowCount);
      own.free();
      yield batch;
    }
  }
}

function* printList(
  arena: Arena,
  outputs: Answer["columns"],
  vectors: readonly Flat[],
  form: PrintedForm,
): Generator<ExportedBatch> {
  const columns = outputs.map(({ name }) => ({ name, spread: false }));
  const csv = form === "csv" && { header: outputs.map(({ name }) => name), delimiter: COMMA.charCodeAt(0) };
  if (csv) yield batchOf(arena, csvHeader(arena, csv), 0);
  const text = csv ? csvLines(arena, columns, vectors, csv) : jsonLines(arena, columns, vectors);
  yield batchOf(arena, text, vectors[0].length);
}

export async function* jsonBatches(results: AsyncIterable<QueryResult>): AsyncGenerator<JsonBatch, void> {
  for await (const { columns, warnings, stats, firstBatch } of results) {
    yield {
      columns,
      warnings,
      stats,
      rowCount: firstBatch?.length ?? 0,
      lines: firstBatch?.printed ?? new Uint8Array(0),
    };
  }
}
