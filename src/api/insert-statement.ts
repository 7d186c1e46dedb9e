// INSERT, and CREATE TABLE … AS SELECT.

import { declaredDefinition } from "../catalog/alter-definition.js";
import { columnNamed, findColumn } from "../catalog/column-paths.js";
import { getByType } from "../catalog/hybrid.js";
import type { ColumnDefinition, TableDefinition } from "../catalog/table-definition.js";
import { VarietalError } from "../core/errors.js";
import { isInteger, sameType, VARIANT } from "../core/types.js";
import { cast, mismatch, unify } from "../expr/coerce.js";
import { column, type Expr } from "../expr/expression.js";
import { columnsFor, type Destination, everyRow, type Records, tableExists } from "../ingest/add-rows.js";
import { takeRows } from "../ingest/take-rows.js";
import { ExpressionBinder } from "../plan/bind-expression.js";
import { checkGenerated } from "../plan/generated-columns.js";
import type { Plan } from "../plan/plan.js";
import { Scope } from "../plan/scope.js";
import { DOCUMENT_COLUMN } from "../segment/segment.js";
import type { Expression, Query } from "../sql/syntax.js";
import type { CreateTable, Insert } from "../sql/table-syntax.js";
import { type Answer, counts, listAnswer } from "./answer.js";
import { bindChecked, newContext, type Request } from "./planning.js";

export async function insertRows(request: Request, statement: Insert): Promise<Answer> {
  const { execution, catalogs } = request;
  const { warehouse } = catalogs;
  const { name, state, half } = await getByType(execution, warehouse, catalogs.ownName(statement.parts));
  const { definition } = state;
  if (statement.overwrites && definition.tableType === "hybrid" && !half) {
    throw new VarietalError("INVALID_QUERY", "INSERT OVERWRITE replaces one half of a hybrid table", {
      hint: `Name ${name.table}_OFFLINE or ${name.table}_REALTIME.`,
    });
  }
  let records: Records;
  if (statement.values) records = bindWritten(request, statement.values, definition, statement.columns);
  else {
    const { context, bound } = await bindChecked(request, statement.rows);
    const isNamed = statement.byName || (!statement.columns && bound.outputs.some(({ spread }) => spread));
    const names = isNamed
      ? bound.outputs.map((output) => output.name)
      : namesByPlace(definition, statement.columns, bound.outputs.length);
    records = { ids: context.ids, plan: withNames(bound, names, definition) };
  }
  const replaced = statement.overwrites ? everyRow(execution, half) : undefined;
  return add(request, { warehouse, name, state, definition, half, replaced }, records);
}

/** The table is created once its rows are written, so a query that fails leaves none. */
export async function createTableAs(
  request: Request,
  statement: CreateTable,
  query: Query,
  properties: Readonly<Record<string, string>>,
): Promise<Answer> {
  const { execution, catalogs } = request;
  const { warehouse } = catalogs;
  const name = catalogs.ownName(statement.parts);
  const { context, bound } = await bindChecked(request, query);
  const selected = columnsFor(bound.outputs.map((output) => ({ name: output.name, type: output.expr.type })));
  const definition = declaredDefinition(statement, properties, selected);
  checkGenerated(context.fold, definition);
  const names = definition.columns.map((each) => each.name);
  const records = { ids: context.ids, plan: withNames(bound, names, definition) };
  try {
    if (await warehouse.find(execution, name)) throw tableExists(name);
    return await add(request, { warehouse, name, definition, mustBeNew: true }, records);
  } catch (error) {
    const isTaken = error instanceof VarietalError && ["ALREADY_EXISTS", "TABLE_CHANGED"].includes(error.code);
    if (!(isTaken && statement.ifNotExists && (await warehouse.find(execution, name)))) throw error;
    return listAnswer(execution.arena, { rowCount: counts([0]) });
  }
}

async function add({ execution }: Request, destination: Destination, records: Records): Promise<Answer> {
  const { rowCount } = await takeRows(execution, destination, records);
  return listAnswer(execution.arena, { rowCount: counts([rowCount]) });
}

/** The fields that so many values stand for. */
function namesByPlace(definition: TableDefinition, listed: readonly string[] | undefined, count: number): string[] {
  const isDocument = ({ name }: ColumnDefinition): boolean => name === DOCUMENT_COLUMN;
  const stored = definition.columns.filter(({ generatedFrom }) => !generatedFrom);
  if (!listed) {
    const declared = stored.filter((each) => !isDocument(each));
    const fitting = [stored, declared, definition.columns].find(({ length }) => length === count);
    if (fitting) return fitting.map(({ name }) => name);
    throw new VarietalError("INVALID_QUERY", `The table takes ${declared.length || 1} values, and ${count} are given`, {
      hint: "List their columns after the table's name, or write BY NAME.",
    });
  }
  const names = listed.map((name) => {
    const found = stored.some(isDocument) ? findColumn(definition, name) : columnNamed(definition, name);
    if (found?.generatedFrom) throw new VarietalError("INVALID_QUERY", `The table computes the column ${name} itself`);
    return found?.name ?? name;
  });
  const repeated = names.find((name, place) => names.indexOf(name) < place);
  if (repeated) throw new VarietalError("INVALID_QUERY", `The column ${repeated} is listed twice`);
  if (names.length === count) return names;
  throw new VarietalError("INVALID_QUERY", `${names.length} columns are listed, and ${count} values are given`);
}

function withNames({ root, outputs }: Plan, names: readonly string[], definition: TableDefinition): Plan {
  return {
    root,
    outputs: names.map((name, place) => ({ name, expr: given(outputs[place].expr, name, definition), spread: false })),
  };
}

/** Text for a VARIANT could mean the string or the JSON that it spells. */
function given(value: Expr, name: string, definition: TableDefinition): Expr {
  const target = findColumn(definition, name);
  if (target?.type.kind !== "VARIANT" || target.generatedFrom) return value;
  if (value.type.kind !== "VARCHAR") return cast(value, VARIANT);
  throw mismatch(
    `The column ${target.name} is VARIANT, and its value is text`,
    "Write parse_json(text) for the JSON that it spells, or CAST(text AS VARIANT) for the string.",
  );
}

/** Values of unlike types go as Variants, since a common type could round one of them before it reaches its column. */
function bindWritten(
  request: Request,
  written: readonly (readonly Expression[])[],
  definition: TableDefinition,
  listed: readonly string[] | undefined,
): Records {
  const context = newContext(request);
  const { ids, fold } = context;
  const names = namesByPlace(definition, listed, written[0].length);
  const odd = written.findIndex((row) => row.length !== names.length);
  if (odd >= 0) {
    const reason = `Row ${odd + 1} of VALUES has ${written[odd].length} values, and the first has ${names.length}`;
    throw new VarietalError("INVALID_QUERY", reason);
  }
  const binder = new ExpressionBinder(context, { name: "VALUES", scope: new Scope([]) });
  const byColumn = names.map((name, place) => {
    const values = written.map((row) => given(binder.bind(row[place]), name, definition));
    const types = values.map(({ type }) => type).filter(({ kind }) => kind !== "NULL");
    const areAlike = types.every(isInteger) || types.every((type) => sameType(type, types[0]));
    return (areAlike ? unify(values, "VALUES") : values.map((value) => cast(value, VARIANT))).map(fold);
  });
  const columns = byColumn.map(([{ type }]) => column(ids.next(), type));
  const rows = written.map((_, row) => byColumn.map((values) => values[row]));
  const outputs = names.map((name, place) => ({ name, expr: columns[place], spread: false }));
  return { ids, plan: { root: { kind: "values", columns, rows }, outputs } };
}
