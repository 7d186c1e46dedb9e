// ALTER TABLE … ADD COLUMN … AS: tries the expression before the table changes, and fills the old files afterwards.
import { OwnScan } from "../catalog/own-scan.js";
import { lacksGenerated, type TableState } from "../catalog/table-state.js";
import type { Execution } from "../exec/execution.js";
import { freeBatch } from "../exec/flow.js";
import { collect } from "../exec/operators.js";
import { nextSets, rewriteSegments } from "../ingest/compaction.js";
import { parseExpressionText } from "../sql/parse.js";
import { selectAll } from "../sql/parse-query.js";
import { planQuery, type Request, tablesOf } from "./planning.js";

/** Fails as a query would: on a key that no record has, or a row that it cannot be computed for. */
export async function tryOnRows(request: Request, state: TableState, sql: string): Promise<void> {
  const { execution } = request;
  const expression = parseExpressionText(sql, "starrocks");
  const all = selectAll({ kind: "named", parts: [state.table.name.table], start: 0, end: sql.length });
  const query = { ...all, body: { ...all.body, items: [{ kind: "expression", expression } as const] } };
  const scan = new OwnScan(execution, execution.engine.files, state);
  const others = tablesOf(request);
  const tables = { files: others.files.bind(others), named: async () => scan };
  const { plan } = await planQuery({ ...request, sql, dialect: undefined }, query, tables);
  for await (const batch of collect(execution, plan.root, { exprs: [plan.outputs[0].expr] }, "steady"))
    freeBatch(execution, batch);
}

/** It may take several commits. Until the last, queries compute the column. */
export async function fillGenerated(execution: Execution, state: TableState): Promise<void> {
  const { table } = state;
  for (;;) {
    const current = await table.successorOf(state, execution.signal);
    const release = table.hold(current);
    try {
      const old = (await current.segments(execution)).filter((segment) => lacksGenerated(segment, current.definition));
      if (old.length === 0) return;
      await rewriteSegments(execution, current, nextSets(old.map((segment) => [segment])));
    } finally {
      release();
    }
  }
}
