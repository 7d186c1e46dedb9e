// Finds out whether the names that a statement takes for keys of `_doc` are keys of any record.
import type { RecentMap } from "../core/recent-map.js";
import { VARIANT } from "../core/types.js";
import type { Execution } from "../exec/execution.js";
import { collect } from "../exec/operators.js";
import { type Expr, path } from "../expr/expression.js";
import { asType } from "../expr/vectors.js";
import { exportBatch } from "../formats/arrow/export.js";
import { isNull, not } from "../functions/comparison.js";
import { scanTable } from "../plan/bind-query.js";
import { optimize } from "../plan/optimize.js";
import { ColumnIds, type PlanNode } from "../plan/plan.js";
import { isDocument } from "../plan/scope.js";
import type { KeyKnowledge } from "../plan/statement-context.js";
import type { Table } from "../segment/segment.js";
import { isPlainObject } from "./objects.js";
import { buildRows } from "./rows.js";

/** Suggestions come from the keys of the first records. */
const SAMPLED_RECORDS = 1000;

export class KeyCheck implements KeyKnowledge {
  readonly #absent = new Map<Table, Map<string, readonly string[]>>();
  #assumed: { table: Table; key: string }[] = [];

  /** `found` remembers, across statements, the keys that a version of a table has. */
  constructor(
    private readonly execution: Execution,
    private readonly found: RecentMap<string, true>,
  ) {}

  alternativesTo(table: Table, key: string): readonly string[] | undefined {
    return this.#absent.get(table)?.get(key);
  }

  assume(table: Table, key: string): void {
    this.#assumed.push({ table, key });
  }

  /** Looks for the keys assumed since the last call. False if one is absent: the statement must then be bound again. */
  async confirm(): Promise<boolean> {
    const assumed = this.#assumed;
    this.#assumed = [];
    for (const { table, key } of assumed) {
      const name = `${this.execution.ids.of(table.growingVersion ?? table.version)} ${key}`;
      if (this.found.get(name)) continue;
      const records = (await this.isInUse(table, key)) ? [] : await this.#firstRecords(table, SAMPLED_RECORDS);
      if (records.length > 0) {
        const keys = new Set(records.flatMap((record) => (isPlainObject(record) ? Object.keys(record) : [])));
        this.#absent.set(table, (this.#absent.get(table) ?? new Map()).set(key, [...keys]));
        return false;
      }
      this.found.set(name, true);
    }
    return true;
  }

  /** Whether any record has the key. */
  async isInUse(table: Table, key: string): Promise<boolean> {
    if (await table.showsKey(key)) return true;
    return (await this.#firstRecords(table, 1, (document) => not(isNull(path(document, [key], true))))).length > 0;
  }

  /** With `filter`, only their number is of use. */
  async #firstRecords(table: Table, count: number, filter?: (document: Expr) => Expr): Promise<unknown[]> {
    const { execution } = this;
    const ids = new ColumnIds();
    const { node, columns } = scanTable({ ids, scanned: new Map() }, table);
    const document = columns.find(isDocument)?.expr;
    if (!document) return [];
    const input: PlanNode = filter ? { kind: "filter", input: node, predicate: filter(document) } : node;
    const outputs = [{ name: "record", expr: filter ? filter(document) : document, spread: false }];
    const plan = optimize({ root: { kind: "limit", input, offset: 0, count, carried: [] }, outputs }, ids);
    const [{ expr }] = plan.outputs;
    const records: unknown[] = [];
    for await (const { vectors } of collect(execution, plan.root, { exprs: [expr] }, "cautious")) {
      const batch = exportBatch(execution.arena, [asType(execution.arena, vectors[0], VARIANT)]);
      records.push(...buildRows([{ name: "record", type: VARIANT }], [batch]).map((row) => row.record));
    }
    return records;
  }
}
