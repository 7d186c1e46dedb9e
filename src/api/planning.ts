// From a query's syntax to a plan that is ready to run.

import type { Catalogs } from "../catalog/index.js";
import { VarietalError } from "../core/errors.js";
import type { RecentMap } from "../core/recent-map.js";
import type { Execution } from "../exec/execution.js";
import type { Maintenance } from "../ingest/maintenance.js";
import { bindQuery } from "../plan/bind-query.js";
import { constantFolder } from "../plan/fold.js";
import { optimize } from "../plan/optimize.js";
import type { Parameters } from "../plan/parameters.js";
import { ColumnIds, type Plan } from "../plan/plan.js";
import type { StatementContext, TableFinder } from "../plan/statement-context.js";
import type { Dialect } from "../sql/lexer.js";
import type { Query } from "../sql/syntax.js";
import type { FileResolver } from "../storage/file-resolver.js";
import { KeyCheck } from "./key-check.js";
import type { Circumstances, PlanCache } from "./plan-cache.js";
import { StatementTables } from "./table-finder.js";

export interface Request {
  readonly execution: Execution;
  readonly resolver: FileResolver;
  readonly catalogs: Catalogs;
  readonly maintenance: Maintenance;
  readonly foundKeys: RecentMap<string, true>;
  readonly plans: PlanCache;
  readonly sql: string;
  readonly dialect?: Dialect;
  readonly parameters: Parameters | undefined;
  readonly useRules: boolean;
}

export function tablesOf({ execution, resolver, catalogs }: Request): StatementTables {
  return new StatementTables(execution, resolver, catalogs);
}

/** The tables and the clock that a statement sees, however often it is bound. */
function circumstancesOf(request: Request, tables: TableFinder = tablesOf(request)): Circumstances {
  const startedMs = Date.now();
  return { tables, now: () => startedMs };
}

function contextIn(request: Request, world: Circumstances): StatementContext & { keys: KeyCheck } {
  const { execution, foundKeys, sql, dialect, parameters } = request;
  const { arena } = execution;
  const shared = { ...world, sql, dialect, parameters, timeZone: arena.runtime.setup.timeZone };
  const keys = new KeyCheck(execution, foundKeys);
  return { ...shared, keys, ids: new ColumnIds(), scanned: new Map(), fold: constantFolder(arena) };
}

export function newContext(request: Request, tables?: TableFinder): StatementContext & { keys: KeyCheck } {
  return contextIn(request, circumstancesOf(request, tables));
}

interface Bound {
  readonly context: StatementContext;
  readonly bound: Plan;
}

/** Binds again for as long as a name that was taken for a key turns out to be none. */
async function bindIn(first: StatementContext & { keys: KeyCheck }, query: Query): Promise<Bound> {
  for (let context = first; ; context = { ...context, ids: new ColumnIds(), scanned: new Map() }) {
    const bound = await bindQuery(context, query).catch(async (error) => {
      // The failure may be due to such a name, which is then an alias or unknown.
      if (!(error instanceof VarietalError) || (await context.keys.confirm())) throw error;
    });
    if (bound && (await context.keys.confirm())) return { context, bound };
  }
}

export function bindChecked(request: Request, query: Query, tables?: TableFinder): Promise<Bound> {
  return bindIn(newContext(request, tables), query);
}

export async function planQuery(request: Request, query: Query, tables?: TableFinder): Promise<Bound & { plan: Plan }> {
  const { context, bound } = await bindChecked(request, query, tables);
  return { context, bound, plan: optimize(bound, context.ids, request.useRules, context) };
}

/** As `planQuery`, but from the plan cache where it can be. */
export function planRepeatedQuery(request: Request, query: Query): Promise<Plan> {
  return request.plans.plan(query, request.parameters, circumstancesOf(request), async (world) => {
    const first = contextIn(request, world);
    const { context, bound } = await bindIn(first, query);
    return { plan: optimize(bound, context.ids, request.useRules, context), lacksKeys: context !== first };
  });
}
