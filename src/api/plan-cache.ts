// Remembers the plans of queries, since parsing and binding cost a small query more than running it does.
import { RecentMap } from "../core/recent-map.js";
import type { Parameters } from "../plan/parameters.js";
import { mapInputs, type Plan, type PlanNode } from "../plan/plan.js";
import type { StatementContext, TableFinder, View } from "../plan/statement-context.js";
import type { Table } from "../segment/segment.js";
import type { Dialect } from "../sql/lexer.js";
import { parseScript } from "../sql/parse.js";
import type { Query, Script } from "../sql/syntax.js";

/** Scripts are weighed by their text, with this much for all else. */
const SCRIPT_WEIGHT = 1000;
const MAX_WEIGHT = 200_000;
const MAX_SQL_LENGTH = 20_000;
/** A dashboard asks one query with several sets of parameters in turn. */
const PLANS_PER_QUERY = 16;

/** What a plan may depend on besides its SQL and parameters. */
export type Circumstances = Pick<StatementContext, "tables" | "now">;

interface Finding {
  ask(tables: TableFinder): Promise<Table | View | undefined>;
  readonly table: Table;
}

export interface Planned {
  readonly plan: Plan;
  /** Whether it rests on some key's being in no record, which any new row may change. */
  readonly lacksKeys: boolean;
}

interface Remembered extends Planned {
  readonly findings: readonly Finding[];
}

export class PlanCache {
  readonly #scripts = new RecentMap<string, Script>(MAX_WEIGHT);
  /** By query and parameters. Held weakly, since a plan refers to the states that its tables had. */
  readonly #plans = new WeakMap<Query, WeakRef<RecentMap<string, Remembered>>>();

  parse(sql: string, dialect: Dialect | undefined): Script {
    if (sql.length > MAX_SQL_LENGTH) return parseScript(sql, dialect);
    const key = `${dialect} ${sql}`;
    const known = this.#scripts.get(key);
    if (known) return known;
    const script = parseScript(sql, dialect);
    const isQuery = script.statements.every(({ kind }) => kind === "query");
    return isQuery ? this.#scripts.set(key, script, SCRIPT_WEIGHT + sql.length) : script;
  }

  /**
   * A recent plan of the query, if it had the same parameters, read neither the clock nor a view, and finds its tables as they were
   * or with some more rows. Otherwise the one that `make` gives, which must learn of the world only through its argument.
   */
  async plan(
    query: Query,
    values: Parameters | undefined,
    world: Circumstances,
    make: (world: Circumstances) => Promise<Planned>,
  ): Promise<Plan> {
    const parameters = spell(values);
    const recent = this.#plans.get(query)?.deref();
    const last = parameters === undefined ? undefined : recent?.get(parameters);
    const reused = last && (await reuse(last, world.tables));
    if (reused) return reused;
    const findings: Finding[] = [];
    let isRepeatable = true;
    const noted = async <T extends Table | View | undefined>(ask: (tables: TableFinder) => Promise<T>): Promise<T> => {
      const table = await ask(world.tables);
      if (isTable(table)) findings.push({ ask, table });
      else isRepeatable = false;
      return table;
    };
    const { plan, lacksKeys } = await make({
      tables: {
        files: (...place) => noted((tables) => tables.files(...place)),
        named: (...name) => noted((tables) => tables.named(...name)),
      },
      now() {
        isRepeatable = false;
        return world.now();
      },
    });
    if (!isRepeatable || parameters === undefined) return plan;
    const plans = recent ?? new RecentMap(PLANS_PER_QUERY);
    plans.set(parameters, { findings, plan, lacksKeys });
    if (!recent) this.#plans.set(query, new WeakRef(plans));
    return plan;
  }
}

function isTable(found: Table | View | undefined): found is Table {
  return found !== undefined && "version" in found;
}

/** The columns tell apart two empty tables that have had one name. */
function isSame(a: Table, b: Table): boolean {
  if (a.version !== b.version || a.name !== b.name) return false;
  return a.columns === b.columns || JSON.stringify(a.columns) === JSON.stringify(b.columns);
}

/** Joins were ordered for about so many rows, and new rows may lack a generated column that all the old ones have stored. */
async function hasOnlyGrown(before: Table, now: Table): Promise<boolean> {
  if (before.growingVersion === undefined || before.growingVersion !== now.growingVersion) return false;
  return now.estimatedRows <= before.estimatedRows * 2 && !(await now.generatedColumns?.())?.length;
}

/** Undefined for objects, which can change. */
function spell(parameters: Parameters | undefined): string | undefined {
  const entries = Object.entries(parameters ?? []);
  if (entries.some(([, value]) => Object(value) === value)) return undefined;
  return JSON.stringify(entries.map(([key, value]) => [key, typeof value, Object.is(value, -0) || String(value)]));
}

/** A `Table` serves one statement, so the plan gets those that have just been found. */
async function reuse({ findings, plan, lacksKeys }: Remembered, tables: TableFinder): Promise<Plan | undefined> {
  const current = new Map<Table, Table>();
  for (const { ask, table } of findings) {
    const found = await ask(tables);
    if (!isTable(found) || !(isSame(found, table) || (!lacksKeys && (await hasOnlyGrown(table, found)))))
      return undefined;
    current.set(table, found);
  }
  const rewritten = new Map<PlanNode, PlanNode>();
  const rewrite = (node: PlanNode): PlanNode => {
    const result =
      rewritten.get(node) ??
      (node.kind === "scan" ? { ...node, table: current.get(node.table) ?? node.table } : mapInputs(node, rewrite));
    rewritten.set(node, result);
    return result;
  };
  return { root: rewrite(plan.root), outputs: plan.outputs };
}
