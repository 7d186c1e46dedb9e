// Runs one parsed statement.

import type { Execution } from "../exec/execution.js";
import { bytesOf, freeBatch, sliced } from "../exec/flow.js";
import { collect } from "../exec/operators.js";
import { asType } from "../expr/vectors.js";
import type { ExportedBatch } from "../formats/arrow/batch.js";
import { exportBatch } from "../formats/arrow/export.js";
import { explain } from "../plan/explain.js";
import type { Plan } from "../plan/plan.js";
import type { Statement } from "../sql/syntax.js";
import { type Answer, counts, listAnswer } from "./answer.js";
import { runCatalogStatement } from "./catalog-statements.js";
import { copyRows, findCopyTarget } from "./copy.js";
import { countPathUse } from "./count-paths.js";
import { describeColumns, describeSegments, describeShredding } from "./describe.js";
import { runIndexStatement } from "./index-statements.js";
import { newContext, planQuery, planRepeatedQuery, type Request } from "./planning.js";
import { showPaths } from "./show-paths.js";
import { isTableStatement, runTableStatement } from "./table-statements.js";

export async function runStatement(request: Request, statement: Statement): Promise<Answer> {
  const { execution, catalogs } = request;
  const { arena } = execution;
  if (isTableStatement(statement)) return runTableStatement(request, statement);
  if (statement.kind === "createIndex" || statement.kind === "dropIndex" || statement.kind === "showIndexes")
    return runIndexStatement(request, statement);
  if (statement.kind !== "query" && !("query" in statement)) {
    return runCatalogStatement(execution, catalogs, newContext(request), statement);
  }
  if (statement.kind === "query") {
    const plan = await planRepeatedQuery(request, statement);
    countPathUse(execution, plan);
    return answerOf(execution, plan);
  }
  const { context, bound, plan } = await planQuery(request, statement.query);
  const table = bound.root.kind === "scan" ? bound.root.table : undefined;
  switch (statement.kind) {
    case "copy": {
      catalogs.checkWritable();
      countPathUse(execution, plan);
      const target = await findCopyTarget(context, statement, request.resolver, execution.signal);
      return listAnswer(arena, { rowCount: counts([await copyRows(execution, plan, target)]) });
    }
    case "explain":
      return listAnswer(arena, { plan: statement.analyze ? await analyze(execution, plan) : explain(plan) });
    case "describe":
      return describeColumns(arena, plan, statement.ofTable ? table : undefined);
    case "showSegments":
      return describeSegments(arena, (await table?.files()) ?? [], table);
    case "showPaths":
      return showPaths(execution, plan, table);
    case "showShredding":
      return describeShredding(arena, (await table?.files()) ?? []);
  }
}

/** Nothing runs until its batches are read. */
export function answerOf(execution: Execution, plan: Plan): Answer {
  const columns = plan.outputs.map(({ name, expr, spread }) => ({ name, type: expr.type, spread }));
  return { columns, batches: exportRows(execution, plan), plan };
}

/** A stream's batches outlive their use until the collector runs, and large ones would add much to the process. */
const EXPORT_SHARE = 1 / 256;
const MIN_EXPORT_BYTES = 1 << 20;

async function* exportRows(execution: Execution, { root, outputs }: Plan): AsyncGenerator<ExportedBatch> {
  const exprs = outputs.map(({ expr }) => expr);
  const maxBytes = Math.max(MIN_EXPORT_BYTES, execution.engine.settings.memoryLimit * EXPORT_SHARE);
  const scratch = execution.arena.child();
  for await (const batch of collect(execution, root, { exprs }, "steady")) {
    const step = Math.ceil(batch.length / Math.ceil(bytesOf(execution, batch) / maxBytes));
    for (let first = 0; first < batch.length; first += step) {
      const { vectors } = sliced(batch, first, Math.min(first + step, batch.length));
      const exported = exportBatch(
        scratch,
        vectors.map((vector, index) => asType(scratch, vector, exprs[index].type)),
      );
      scratch.reset();
      yield exported;
    }
    freeBatch(execution, batch);
  }
}

async function analyze(execution: Execution, plan: Plan): Promise<string[]> {
  const startMs = performance.now();
  const sinceStart = (ms: number): string => `${(ms - startMs).toFixed(2)} ms`;
  let rowCount = 0;
  for await (const { length } of exportRows(execution, plan)) rowCount += length;
  const { segmentsScanned, segmentsPruned, progress } = execution;
  const summary =
    `${rowCount} rows in ${sinceStart(performance.now())}; ${progress.bytesRead} bytes read; ` +
    `${segmentsScanned} segments scanned, ${segmentsPruned} pruned` +
    (execution.indexesUsed.size > 0 ? `; indexes used: ${[...execution.indexesUsed].join(", ")}` : "");
  const lines = explain(plan, (node) => {
    const [rows, finishedAtMs] = [execution.rowsOutOf(node), execution.finishedAtMs.get(node)];
    return rows === undefined
      ? ""
      : ` [${rows} rows${finishedAtMs === undefined ? "" : `, ready at ${sinceStart(finishedAtMs)}`}]`;
  });
  return [...lines, summary];
}
