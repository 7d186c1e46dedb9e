// Runs the statements that define and change the database's own tables.

import {
  declaredDefinition,
  withColumn,
  withColumnRenamed,
  withOrder,
  withoutColumn,
  withPins,
} from "../catalog/alter-definition.js";
import { findColumn } from "../catalog/column-paths.js";
import { OwnScan } from "../catalog/own-scan.js";
import { spellTable, spellView } from "../catalog/spell-table.js";
import { isStreamKey, type StreamProperties } from "../catalog/stream-properties.js";
import type { TableDefinition } from "../catalog/table-definition.js";
import { withProperties } from "../catalog/table-properties.js";
import type { TableState } from "../catalog/table-state.js";
import { VarietalError } from "../core/errors.js";
import { tableExists } from "../ingest/add-rows.js";
import { createTable } from "../ingest/create-table.js";
import { checkPlacingKept } from "../ingest/placing.js";
import { alterBetweenRecords } from "../ingest/realtime/barrier.js";
import { seal } from "../ingest/realtime/seal.js";
import { bindProperties } from "../plan/bind-constants.js";
import { checkGenerated } from "../plan/generated-columns.js";
import { DOCUMENT_COLUMN } from "../segment/segment.js";
import { quoteName } from "../sql/quote.js";
import type { Statement } from "../sql/syntax.js";
import type { AlterAction, AlterTable, CreateTable, TableStatement } from "../sql/table-syntax.js";
import { type Answer, listAnswer, NO_ANSWER } from "./answer.js";
import { createDatabase, dropDatabase } from "./database-statements.js";
import { deleteRows } from "./delete.js";
import { checkMeasures } from "./index-statements.js";
import { createTableAs, insertRows } from "./insert-statement.js";
import { KeyCheck } from "./key-check.js";
import { newContext, type Request } from "./planning.js";
import { fillGenerated, tryOnRows } from "./promotion.js";
import { createView, dropView } from "./view-statements.js";

type Runner<Kind> = (request: Request, statement: TableStatement & { kind: Kind }) => Promise<Answer | undefined>;

const RUNNERS: { readonly [Kind in TableStatement["kind"]]: Runner<Kind> } = {
  createTable: defineTable,
  alterTable,
  createView,
  dropView,
  createDatabase,
  dropDatabase,
  insert: insertRows,
  delete: deleteRows,
  async dropTable({ execution, catalogs, maintenance }, { parts, ifExists }) {
    const { warehouse } = catalogs;
    const name = catalogs.ownName(parts);
    warehouse.checkWritable();
    const isDropped = await maintenance.drop(execution, warehouse.table(name));
    if (!isDropped && (!ifExists || (await warehouse.findView(name, execution.signal))))
      await warehouse.get(execution, name);
    return undefined;
  },
  async optimize({ execution, catalogs, maintenance }, { parts }) {
    const state = await catalogs.warehouse.get(execution, catalogs.ownName(parts));
    state.checkWritable();
    await maintenance.optimize(execution, state);
    return undefined;
  },
  async showCreate({ execution, catalogs }, { parts }) {
    const { warehouse } = catalogs;
    const name = catalogs.ownName(parts);
    const view = (await warehouse.find(execution, name)) ? undefined : await warehouse.findView(name, execution.signal);
    if (view) return listAnswer(execution.arena, { View: [view.name], "Create View": [spellView(view)] });
    const { definition } = await warehouse.get(execution, name);
    return listAnswer(execution.arena, { Table: [name.table], "Create Table": [spellTable(name.table, definition)] });
  },
};

export function isTableStatement(statement: Statement): statement is TableStatement {
  return Object.hasOwn(RUNNERS, statement.kind);
}

export async function runTableStatement(request: Request, statement: TableStatement): Promise<Answer> {
  return (await (RUNNERS[statement.kind] as Runner<string>)(request, statement)) ?? NO_ANSWER;
}

async function defineTable(request: Request, statement: CreateTable): Promise<Answer | undefined> {
  const { execution, catalogs } = request;
  const name = catalogs.ownName(statement.parts);
  const context = newContext(request);
  const properties = permitted(request, bindProperties(context, statement.properties));
  if (statement.asSelect) return createTableAs(request, statement, statement.asSelect, properties);
  const definition = declaredDefinition(statement, properties);
  checkGenerated(context.fold, definition);
  checkMeasures(context, definition);
  const state = await createTable(execution, catalogs.warehouse, name, definition);
  if (!state && !statement.ifNotExists) throw tableExists(name);
  return undefined;
}

/** A stream's properties name hosts, files and environment variables. Even taking one away could send a secret elsewhere. */
function permitted({ resolver }: Request, properties: StreamProperties): StreamProperties {
  const key = Object.keys(properties).find(isStreamKey);
  if (key !== undefined) resolver.externalStores(key);
  return properties;
}

/** All its actions make one new schema. */
async function alterTable(request: Request, { parts, actions }: AlterTable): Promise<undefined> {
  const { execution, catalogs } = request;
  const state = await catalogs.warehouse.get(execution, catalogs.ownName(parts));
  await seal(execution, state);
  const change = async (definition: TableDefinition, current: TableState): Promise<TableDefinition | undefined> => {
    let result = definition;
    let nextId = current.nextColumnId;
    for (const action of actions) {
      result = await applyAction(request, current, result, action, nextId);
      if (action.kind === "addColumn") nextId++;
    }
    await checkPlacingKept(execution, current, result);
    return JSON.stringify(result) === JSON.stringify(definition) ? undefined : result;
  };
  // A record that came after the table had been searched for the new name could have a key of that name.
  const takesName = actions.some(
    (action) => action.kind === "renameColumn" || (action.kind === "addColumn" && !action.column.generatedFrom),
  );
  if (takesName) await alterBetweenRecords(execution, catalogs.warehouse, state, change);
  else await catalogs.warehouse.alter(execution, state, change);
  if (actions.some((action) => action.kind === "addColumn" && action.column.generatedFrom))
    await fillGenerated(execution, state);
}

async function applyAction(
  request: Request,
  state: TableState,
  definition: TableDefinition,
  action: AlterAction,
  nextId: number,
): Promise<TableDefinition> {
  switch (action.kind) {
    case "addColumn": {
      const { name, generatedFrom } = action.column;
      // A column that is made from a key may take its name.
      if (!generatedFrom?.includes(name)) await checkNoSuchKey(request, state, name);
      const wider = withColumn(definition, action, nextId);
      if (!generatedFrom) return wider;
      checkGenerated(newContext(request).fold, wider);
      await tryOnRows(request, state, generatedFrom);
      return wider;
    }
    case "dropColumn":
      return withoutColumn(definition, action.name);
    case "renameColumn":
      if (findColumn(definition, action.name)?.name !== DOCUMENT_COLUMN)
        await checkNoSuchKey(request, state, action.to);
      return withColumnRenamed(definition, action.name, action.to);
    case "set":
      return withProperties(definition, permitted(request, bindProperties(newContext(request), action.properties)));
    case "comment":
      return { ...definition, comment: action.comment };
    case "orderBy":
      return withOrder(definition, action.orderBy);
    case "shred":
    case "unshred":
      return withPins(definition, action);
  }
}

/** A new column would hide the key of its name, and queries that used the key would read NULL. */
async function checkNoSuchKey({ execution, foundKeys }: Request, state: TableState, name: string): Promise<void> {
  const table = new OwnScan(execution, execution.engine.files, state);
  if (findColumn(state.definition, name) || !(await new KeyCheck(execution, foundKeys).isInUse(table, name))) return;
  throw new VarietalError("ALREADY_EXISTS", `Records of the table already have a key ${name}`, {
    hint: `To make a column of its values, write ADD COLUMN ${quoteName(name)} type AS ${DOCUMENT_COLUMN}.${quoteName(name)}.`,
  });
}
