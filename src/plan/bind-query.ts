// Binds a query: its common tables and its FROM clause, and through `bindSelect` the rest.

import { invalid, VarietalError } from "../core/errors.js";
import { didYouMean } from "../core/nearest.js";
import { toBoolean, toText } from "../expr/coerce.js";
import { column, summarize } from "../expr/expression.js";
import { textOf } from "../expr/literals.js";
import type { VersionSelector } from "../formats/paimon/index.js";
import { invalidQuery } from "../functions/definition.js";
import { READ_PROPERTIES, readOptionsOf } from "../segment/read-options.js";
import type { ScanColumn, Table } from "../segment/segment.js";
import { MAX_DEPTH, TOO_DEEP } from "../sql/cursor.js";
import { placed, type Span } from "../sql/place.js";
import type { CommonTable, Expression, JoinSyntax, Query, Subquery, TableReference } from "../sql/syntax.js";
import { bindAsOf } from "./bind-constants.js";
import { constantBinder, ExpressionBinder } from "./bind-expression.js";
import { bindJoin, computedHere, withSeparateColumns } from "./bind-join.js";
import { bindSelect } from "./bind-select.js";
import { bindSetOperation, bindValues } from "./bind-set.js";
import { bindUnnest } from "./bind-unnest.js";
import { withGenerated } from "./generated-columns.js";
import { ONE_ROW, type Plan } from "./plan.js";
import { type Relation, renamed, Scope, type Source } from "./scope.js";
import type { StatementContext, View } from "./statement-context.js";
import { isCorrelated } from "./untie.js";

/** A subquery's column is replaced by its expression at each use, unless that has more parts than this. */
const MAX_REPEATED_SIZE = 64;
const FILE_PROPERTIES = ["path", ...READ_PROPERTIES];

/** A common table, with what it can see, which includes those before it. */
interface Visible extends CommonTable {
  readonly around: Omit<Surroundings, "depth">;
}

/** What a query can see of those around it. */
interface Surroundings {
  readonly latestTable?: Visible;
  /** For a subquery in an expression. */
  readonly outer?: Scope;
  /** How many queries it is part of. */
  readonly depth: number;
}

function visibleTables({ latestTable }: Surroundings): Visible[] {
  const tables: Visible[] = [];
  for (let table = latestTable; table; table = table.around.latestTable) tables.push(table);
  return tables;
}

export async function bindQuery(
  statement: StatementContext,
  query: Query,
  { latestTable, outer, depth }: Surroundings = { depth: 0 },
): Promise<Plan> {
  if (depth >= MAX_DEPTH) throw invalidQuery(TOO_DEEP);
  statement.ids.checkSize();
  for (const table of query.commonTables) latestTable = { ...table, around: { latestTable, outer } };
  const around = { latestTable, outer, depth: depth + 1 };
  const { from, groupingSets } = query.body;
  const rows = from ? await bindFrom(statement, from, around) : { node: ONE_ROW, scope: new Scope([], outer) };
  const source = groupingSets ? withSeparateColumns(statement, rows) : rows;
  const plans = await bindSubqueries(statement, query.subqueries, { ...around, outer: source.scope });
  return bindSelect(statement, query, source, plans);
}

async function bindSubqueries(
  statement: StatementContext,
  subqueries: readonly Subquery[],
  around: Surroundings,
): Promise<Map<Subquery, Plan[]>> {
  const plans = new Map<Subquery, Plan[]>();
  for (const subquery of subqueries) {
    const bind = (): Promise<Plan> => bindQuery(statement, subquery.query, around);
    const plan = await bind();
    const needsTwin = subquery.use === "in" && !subquery.comparison && (plan.outputs.length > 1 || isCorrelated(plan));
    plans.set(subquery, needsTwin ? [plan, await bind()] : [plan]);
  }
  return plans;
}

async function bindFrom(statement: StatementContext, from: TableReference, around: Surroundings): Promise<Source> {
  try {
    if (from.kind === "join") return await bindJoined(statement, from, around);
    if (from.kind === "unnest")
      return bindUnnest(statement, { node: ONE_ROW, scope: new Scope([], around.outer) }, from);
    const { node, columns } = await bindRelation(statement, from, around);
    const qualifier = from.alias?.name ?? (from.kind === "named" ? from.parts.at(-1) : undefined);
    return {
      node,
      scope: new Scope(
        renamed(columns, from.alias?.columns).map((each) => ({ ...each, qualifier })),
        around.outer,
      ),
    };
  } catch (error) {
    throw placed(error, statement.sql, from);
  }
}

async function bindJoined(statement: StatementContext, from: JoinSyntax & Span, around: Surroundings): Promise<Source> {
  const left = await bindFrom(statement, from.left, around);
  if (from.right.kind !== "unnest")
    return bindJoin(statement, from, left, await bindFrom(statement, from.right, around), (outer) =>
      bindSubqueries(statement, from.subqueries ?? [], { ...around, outer }),
    );
  const { type, keeps, on, using } = from;
  const condition = on?.kind === "boolean" && on.value ? undefined : on;
  if (type === "right" || type === "full" || keeps || using || (condition && type === "left")) {
    const reason = `${from.right.name} can only follow a comma, CROSS JOIN, JOIN … ON or LEFT JOIN … ON TRUE`;
    throw new VarietalError("UNSUPPORTED", reason);
  }
  const { node, scope } = bindUnnest(statement, left, from.right, type === "left");
  const predicate = condition && new ExpressionBinder(statement, { name: "ON", scope }).bind(condition, toBoolean);
  return { node: predicate ? { kind: "filter", input: node, predicate } : node, scope };
}

async function bindRelation(
  statement: StatementContext,
  from: Exclude<TableReference, { kind: "join" | "unnest" }>,
  around: Surroundings,
): Promise<Relation> {
  const version = from.asOf && bindAsOf(statement, from.asOf);
  if (from.kind === "files") return scanTable(statement, await findFiles(statement, from.properties, version));
  if (from.kind === "values") return bindValues(statement, from.rows);
  if (from.kind === "set") {
    const parts: Plan[] = [];
    for (const part of from.parts) parts.push(await bindQuery(statement, part, around));
    return bindSetOperation(statement, from.operator, parts);
  }
  const visible = visibleTables(around);
  const folded = from.kind === "named" && from.parts.length === 1 ? from.parts[0].toLowerCase() : undefined;
  const common = visible.find(({ name }) => name.toLowerCase() === folded);
  if (version && (common || from.kind === "subquery")) throw hasNoVersions();
  if (from.kind === "subquery") return asRelation(statement, await bindQuery(statement, from.query, around));
  if (common) {
    const { node, columns } = asRelation(
      statement,
      await bindQuery(statement, common.query, { ...common.around, depth: around.depth }),
    );
    return { node, columns: renamed(columns, common.columns) };
  }
  const table = await statement.tables.named(from.parts, version);
  const name = from.parts.join(".");
  if (table && "query" in table) {
    if (version) throw hasNoVersions();
    return bindView(statement, name, table);
  }
  if (table) return withGenerated(statement.fold, table, scanTable(statement, table));
  if (folded === "dual") return { node: ONE_ROW, columns: [] };
  const hint =
    didYouMean(
      name,
      visible.map((each) => each.name),
    ) ?? `To read a file, quote its path: FROM '${name}'.`;
  throw new VarietalError("UNKNOWN_TABLE", `There is no table ${name}`, { hint });
}

async function bindView(statement: StatementContext, name: string, view: View): Promise<Relation> {
  const { sql, dialect, tables, query, columnNames } = view;
  try {
    const { node, columns } = asRelation(statement, await bindQuery({ ...statement, sql, dialect, tables }, query));
    return { node, columns: renamed(columns, columnNames) };
  } catch (error) {
    // Its position is in the view's text, which the caller has not written.
    if (!(error instanceof VarietalError) || error.position === undefined) throw error;
    throw new VarietalError(error.code, `In the view ${name}: ${error.reason}`, { hint: error.details.hint });
  }
}

function hasNoVersions(): VarietalError {
  return invalidQuery("Only a Paimon table can be read AS OF a version or a time");
}

function asRelation(statement: StatementContext, { root, outputs }: Plan): Relation {
  return computedHere(statement, root, outputs, (expr) => summarize(expr).size > MAX_REPEATED_SIZE);
}

export function scanTable({ ids, scanned }: Pick<StatementContext, "ids" | "scanned">, table: Table): Relation {
  const columns = table.columns.map(({ name, type }): ScanColumn => {
    const id = ids.next();
    scanned.set(id, { table, name });
    return { id, type, column: name, parsesJson: false, path: [], keepsNull: true };
  });
  return {
    node: { kind: "scan", table, columns },
    columns: columns.map(({ id, type, column: name }) => ({ name, expr: column(id, type) })),
  };
}

function findFiles(
  statement: StatementContext,
  properties: ReadonlyMap<string, Expression>,
  version: VersionSelector | undefined,
): Promise<Table> {
  const binder = constantBinder(statement, "FROM");
  const values = new Map<string, string>();
  for (const [written, node] of properties) {
    const key = written.toLowerCase();
    if (!FILE_PROPERTIES.includes(key))
      throw invalid(`files() has no property ${written}`, didYouMean(key, FILE_PROPERTIES));
    const isWord = key !== "path" && (node.kind === "boolean" || node.kind === "number");
    const value = textOf(isWord ? binder.bind(node, toText) : binder.bind(node));
    if (value === undefined) throw invalid(`The ${key} of a file must be text`);
    values.set(key, value);
  }
  const location = values.get("path");
  if (location === undefined) throw invalid('files() needs "path" = …');
  const format = values.get("format")?.toLowerCase() === "paimon" ? "paimon" : readOptionsOf(values);
  if (version && format !== "paimon") throw hasNoVersions();
  return statement.tables.files(location, format, version);
}
