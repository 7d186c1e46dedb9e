// Cuts a query of one table into parts that any process can run, and runs one. All the parts read the same snapshot.
import { findByType, type Half } from "../catalog/hybrid.js";
import { DEFAULT_CATALOG } from "../catalog/index.js";
import { OwnScan } from "../catalog/own-scan.js";
import type { TableName } from "../catalog/own-table.js";
import { pastState, type StoredSegment, TableState } from "../catalog/table-state.js";
import { hasCode, VarietalError } from "../core/errors.js";
import type { ExportedBatch } from "../formats/arrow/batch.js";
import type { VersionSelector } from "../formats/paimon/index.js";
import { seal } from "../ingest/realtime/seal.js";
import { scanSealed } from "../ingest/visible-rows.js";
import { bindQuery } from "../plan/bind-query.js";
import { optimize } from "../plan/optimize.js";
import type { Plan, PlanNode, ScanNode } from "../plan/plan.js";
import type { TableFinder } from "../plan/statement-context.js";
import { tokenize } from "../sql/lexer.js";
import { parseScript } from "../sql/parse.js";
import type { Query } from "../sql/syntax.js";
import { isMissing } from "../storage/failures.js";
import { countPathUse } from "./count-paths.js";
import type { Database } from "./database.js";
import { newContext, planQuery, type Request } from "./planning.js";
import { type BatchForm, batchesIn } from "./printing.js";
import { QueryResult, statsOf } from "./result.js";
import { answerOf } from "./statements.js";

/** Plain JSON, with all that decides how its SQL is bound. */
export interface Split {
  readonly sql: string;
  readonly table: TableName;
  readonly half?: Half;
  readonly tableId: string;
  readonly schemaId: number;
  readonly snapshotId?: number;
  readonly timeZone: string;
  readonly nowMs: number;
  /** The words of the SQL that were tried as keys of `_doc`, and that no record of the whole table has. */
  readonly absentKeys: readonly string[];
  readonly segments: readonly string[];
  /** Of those segments, as stored. */
  readonly bytes: number;
}

export interface SplitOptions {
  /** Segments share a split up to this size. */
  readonly splitBytes: number;
  /** Leaves out the rows that are only in the log, in place of sealing them. */
  readonly sealedOnly?: boolean;
  readonly signal?: AbortSignal;
}

/** There is at least one. Rows in the log are sealed first, because the log lasts for minutes and a job for longer. */
export function planSplits(database: Database, sql: string, options: SplitOptions): Promise<Split[]> {
  return database.perform({ signal: options.signal }, async (request) => {
    const tables = new SplitTable({ ...request, sql }, options.sealedOnly ?? false);
    const { plan, context } = await planQuery({ ...request, sql }, queryOf(sql), tables);
    const { table, condition } = scanUnder(plan.root);
    if (!(table instanceof OwnScan)) throw cannotSplit();
    countPathUse(request.execution, plan);
    const state = table.tableState;
    const words = new Set(tokenize(sql).map(({ text }) => text));
    const shared = {
      sql,
      table: state.table.name,
      half: tables.half,
      tableId: state.id,
      schemaId: state.schema.id,
      snapshotId: state.snapshot?.id,
      timeZone: context.timeZone,
      nowMs: context.now(),
      absentKeys: [...words].filter((word) => context.keys?.alternativesTo(table, word)),
    };
    const parts = [{ segments: [] as string[], bytes: 0 }];
    for (const { name, entry } of await table.segmentsMeeting(condition)) {
      const { bytes } = parts[parts.length - 1];
      if (bytes > 0 && bytes + entry.size > options.splitBytes) parts.push({ segments: [], bytes: 0 });
      parts[parts.length - 1].segments.push(name);
      parts[parts.length - 1].bytes += entry.size;
    }
    return parts.map((part) => ({ ...shared, ...part }));
  });
}

/** `database` must be open in the split's time zone. `consume` gets at least one batch. */
export function scanSplit(
  database: Database,
  split: Split,
  form: BatchForm,
  consume: (batches: AsyncIterable<QueryResult>) => Promise<void>,
  signal?: AbortSignal,
): Promise<void> {
  const { sql, absentKeys } = split;
  return database.perform({ signal }, async (request) => {
    try {
      const table = await scanSealed(request.execution, await stateOf(request, split), split.half);
      const context = {
        ...newContext({ ...request, sql }, { named: async () => table, files: () => Promise.reject(cannotSplit()) }),
        now: () => split.nowMs,
        // A key that these segments lack may be in others.
        keys: { assume() {}, alternativesTo: (_: unknown, key: string) => (absentKeys.includes(key) ? [] : undefined) },
      };
      await consume(
        resultsOf(request, optimize(await bindQuery(context, queryOf(sql)), context.ids, true, context), form),
      );
    } catch (error) {
      throw isMissing(error) || hasCode(error, "UNKNOWN_VERSION") ? expired(error) : error;
    }
  });
}

async function* resultsOf({ execution }: Request, plan: Plan, form: BatchForm): AsyncGenerator<QueryResult> {
  const startMs = performance.now();
  const answer = answerOf(execution, plan);
  const { columns } = answer;
  const resultOf = (batches: ExportedBatch[]): QueryResult =>
    new QueryResult({ columns, batches, stats: statsOf(execution, startMs), warnings: [...execution.warnings] });
  let isEmpty = true;
  for await (const batch of batchesIn(execution, answer, form)) {
    isEmpty = false;
    yield resultOf([batch]);
  }
  if (isEmpty) yield resultOf([]);
}

function queryOf(sql: string): Query {
  const [query, ...others] = parseScript(sql).statements;
  if (query.kind !== "query" || others.length > 0) throw cannotSplit();
  return query;
}

/** Fails unless each row of the result comes from one row of the table. */
function scanUnder(node: PlanNode): ScanNode {
  if (node.kind === "filter" || node.kind === "compute" || node.kind === "unnest") return scanUnder(node.input);
  if (node.kind !== "scan") throw cannotSplit();
  return node;
}

function cannotSplit(): VarietalError {
  return new VarietalError("INVALID_QUERY", "Only a SELECT from one of the database's own tables can be split", {
    hint: "It may compute, filter and unnest. Leave grouping, joins, DISTINCT, ORDER BY and LIMIT to what reads the splits.",
  });
}

function expired(cause?: unknown): VarietalError {
  return new VarietalError("TABLE_CHANGED", "The table no longer has what the split was planned on", {
    hint: "Plan the splits again. For long jobs, raise the table's snapshot_grace.",
    cause,
  });
}

/** Gives the first table that a query names, in one state, and no other. */
class SplitTable implements TableFinder {
  half: Half | undefined;
  #found: { key: string; scan: OwnScan } | undefined;

  constructor(
    private readonly request: Request,
    private readonly sealedOnly: boolean,
  ) {}

  async files(): Promise<never> {
    throw cannotSplit();
  }

  async named(parts: readonly string[], selector?: VersionSelector): Promise<OwnScan> {
    const key = JSON.stringify([parts, selector]);
    this.#found ??= { key, scan: await this.#open(parts, selector) };
    if (this.#found.key !== key) throw cannotSplit();
    return this.#found.scan;
  }

  async #open(parts: readonly string[], selector: VersionSelector | undefined): Promise<OwnScan> {
    const { execution, catalogs } = this.request;
    if (catalogs.databaseNamed(parts.slice(0, -1)).catalog !== DEFAULT_CATALOG) throw cannotSplit();
    const found = await findByType(execution, catalogs.warehouse, catalogs.ownName(parts));
    let state = found.state ?? (await catalogs.warehouse.get(execution, found.name));
    if (!state.isOurs) throw cannotSplit();
    this.half = found.half;
    if (selector) state = await pastState(execution, state, selector);
    else if (!this.sealedOnly && found.half !== "offline")
      ({ state } = await seal(execution, state).catch(explainSeal));
    return scanSealed(execution, state, found.half);
  }
}

function explainSeal(error: unknown): never {
  if (!(error instanceof VarietalError) || (error.code !== "READ_ONLY" && error.code !== "ACCESS_DENIED")) throw error;
  throw new VarietalError(error.code, `The table's newest rows cannot be sealed: ${error.reason}`, {
    hint: "Plan with the right to write, or leave those rows out with --sealed-only.",
    cause: error,
  });
}

/** A state that has only the split's segments, so that no work is done for the others. */
async function stateOf({ execution, catalogs }: Request, split: Split): Promise<TableState> {
  const now = await catalogs.warehouse.get(execution, split.table);
  if (now.id !== split.tableId) throw expired();
  const { snapshotId } = split;
  const past = snapshotId === undefined ? undefined : await pastState(execution, now, { snapshotId });
  const names = new Set(split.segments);
  const segments = (await past?.segments(execution))?.filter(({ name }) => names.has(name)) ?? [];
  if (segments.length !== names.size) throw expired();
  const schema = await now.paimon.schemaById(split.schemaId, execution.signal);
  return new (class extends TableState {
    override async segments(): Promise<readonly StoredSegment[]> {
      return segments;
    }
  })(now.table, now.paimon, schema, past?.snapshot, (snapshotId ?? 0) + 1);
}
