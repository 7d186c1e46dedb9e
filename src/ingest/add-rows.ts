// Adds records to a table in one commit: what a load, INSERT and CREATE TABLE … AS SELECT all come to.

import { COVERAGE, type Coverage, coverageOf, type Half, segmentsIn, unionOfCoverage } from "../catalog/hybrid.js";
import { isKeyed } from "../catalog/key-rules.js";
import { TOMBSTONES } from "../catalog/log-state.js";
import { redefined, type TableName } from "../catalog/own-table.js";
import { haveSameColumns, type TableDefinition } from "../catalog/table-definition.js";
import type { TableState } from "../catalog/table-state.js";
import type { Warehouse } from "../catalog/warehouse.js";
import { VarietalError } from "../core/errors.js";
import { type Field, VARIANT } from "../core/types.js";
import type { Execution } from "../exec/execution.js";
import { optimize } from "../plan/optimize.js";
import type { ColumnIds, Plan } from "../plan/plan.js";
import type { Rejects } from "../segment/rejects.js";
import { DOCUMENT_COLUMN } from "../segment/segment.js";
import { deleteQuietly } from "../storage/deleting.js";
import { type Change, commit, type NewSegment } from "./commit.js";
import { type ConformOptions, conform } from "./conform.js";
import { createTable } from "./create-table.js";
import { coveredBy } from "./hybrid/cover.js";
import { placingOf } from "./placing.js";
import { afterClaim } from "./realtime/claim.js";
import { seal } from "./realtime/seal.js";
import { rolledUp } from "./roll-up.js";
import { Screen, type ScreenOptions } from "./screen.js";
import { winnersOnly, withLosersDeleted } from "./upsert/keyed-load.js";
import { type WrittenSegment, writeSegments } from "./write-segments.js";

export interface Destination {
  readonly warehouse: Warehouse;
  readonly name: TableName;
  /** Absent for a table that is to be created, once its rows are written. */
  readonly state?: TableState;
  readonly definition: TableDefinition;
  /** Whether a table of this name that appears meanwhile is an error, however it is defined. */
  readonly mustBeNew?: boolean;
  /** Of a hybrid table. By default the realtime one. */
  readonly half?: Half;
  /** The rows that the new ones replace. */
  readonly replaced?: (parent: TableState) => Promise<Pick<Change, "removed" | "deletedRows" | "carried">>;
}

export interface Records extends ConformOptions, ScreenOptions {
  /** Not yet optimised. */
  readonly plan: Plan;
  readonly ids: ColumnIds;
  /** Called once all are read. It may fail the whole. */
  check?(hasRows: boolean, rejects: Rejects | undefined): Promise<void>;
}

export interface Added {
  readonly rowCount: number;
  readonly segmentCount: number;
  readonly rejects: Rejects;
}

/** Of the table, or of one half. The keys that it has deleted are forgotten too. */
export const everyRow =
  (execution: Execution, half?: Half): NonNullable<Destination["replaced"]> =>
  async (parent) => ({
    removed: segmentsIn(half, await parent.segments(execution)).map(({ name }) => name),
    carried: { [TOMBSTONES]: undefined },
  });

/** The columns of a table that is made to hold these. */
export function columnsFor(fields: readonly Field[]): Field[] {
  return fields.map(({ name, type }) => ({ name, type: type.kind === "NULL" ? VARIANT : type }));
}

/** Files in the table's directory that no snapshot names yet. */
export interface Written {
  /** They have the destination's columns. */
  readonly narrow: readonly WrittenSegment[];
  /** They have `_doc` too, which the table gains only when the rows that need it are safely written. */
  readonly wide: readonly WrittenSegment[];
}

/** Written files, once the table has a schema for each. */
export interface Fitted {
  readonly state: TableState;
  /** The widest that they were written for. */
  readonly layout: TableDefinition;
  readonly added: readonly NewSegment[];
}

export async function addRows(execution: Execution, destination: Destination, records: Records): Promise<Added> {
  const { rejects, rowCount, ...written } = await writeRows(execution, destination, records);
  const discarding = async (error: unknown): Promise<never> => {
    await discardRows(destination, written);
    throw error;
  };
  const fitted = await fitTable(execution, destination, written).catch(discarding);
  const { state, added } = fitted;
  await sealIfNeeded(execution, destination, state).catch(discarding);
  const changeOf = changeAdding(execution, destination, [fitted]);
  await commit(execution, state, (parent) => changeOf(parent).catch(discarding));
  return { rowCount, segmentCount: added.length, rejects };
}

export function totalsOf(segments: readonly { rowCount: number }[]): Omit<Added, "rejects"> {
  return { rowCount: segments.reduce((total, { rowCount }) => total + rowCount, 0), segmentCount: segments.length };
}

export function discardRows({ warehouse, name }: Destination, { narrow, wide }: Written): Promise<void> {
  return deleteQuietly(
    warehouse.dataDirectory(name),
    [...narrow, ...wide].map(({ name }) => name),
  );
}

function widened({ definition, state }: Destination): TableDefinition {
  return withDocument(definition, state?.nextColumnId ?? definition.columns.length);
}

/** It changes no table. If it fails, it leaves no file. */
export async function writeRows(
  execution: Execution,
  destination: Destination,
  records: Records,
): Promise<Written & Pick<Added, "rowCount" | "rejects">> {
  const { warehouse, name, definition, state } = destination;
  const { ids } = records;
  (state ?? warehouse).checkWritable();
  const directory = warehouse.dataDirectory(name);
  // The files would make the database's directory, and so the database.
  if (!state) await warehouse.checkDatabase(name.database, execution.signal);
  const fields = state?.schema.fields;
  const hotPaths = await state?.table.pathUse.hotPaths(state, execution.signal);
  const write = (rows: Plan, layout: TableDefinition): Promise<WrittenSegment[]> => {
    const plan = winnersOnly(execution, ids, rolledUp(ids, rows, layout), layout);
    return writeSegments(execution, optimize(plan, ids), { ...layout, fields, hotPaths }, directory);
  };
  const conformed = conform({ arena: execution.arena, ids }, records.plan, definition, records);
  const screen = conformed.problem || conformed.others ? new Screen(execution, ids, conformed, records) : undefined;
  let [narrow, wide]: WrittenSegment[][] = [[], []];
  try {
    narrow = await write(screen?.rows(ids, definition.columns) ?? conformed, definition);
    const wanted = widened(destination);
    if (screen?.hasOthers) wide = await write(screen.rows(ids, wanted.columns), wanted);
    await records.check?.(narrow.length + wide.length > 0, screen?.rejects);
    // Of a key's records, perhaps only the winner was written.
    const { rowCount } = screen && isKeyed(definition) ? screen : totalsOf([...narrow, ...wide]);
    return { narrow, wide, rowCount, rejects: screen?.rejects ?? { count: 0, records: [] } };
  } catch (error) {
    await discardRows(destination, { narrow, wide });
    throw error;
  } finally {
    await screen?.close();
  }
}

/** Creates the table, or gives it `_doc`, if the files need that. */
export async function fitTable(
  execution: Execution,
  destination: Destination,
  { narrow, wide }: Written,
): Promise<Fitted> {
  const state = destination.state ?? (await create(execution, destination));
  const wider =
    wide.length > 0 ? await addDocumentColumn(execution, destination.warehouse, state, widened(destination)) : state;
  const half = offlineHalfOf(destination);
  const inSchemaOf = (of: TableState) => (segment: WrittenSegment) => ({ ...segment, schemaId: of.schema.id, half });
  return { state, layout: wider.definition, added: [...narrow.map(inSchemaOf(state)), ...wide.map(inSchemaOf(wider))] };
}

function offlineHalfOf({ definition, half }: Destination): "offline" | undefined {
  return definition.tableType === "hybrid" && half === "offline" ? half : undefined;
}

/** The rows that new ones may replace must be in segments. */
export async function sealIfNeeded(execution: Execution, destination: Destination, state: TableState): Promise<void> {
  if (destination.replaced || isKeyed(destination.definition)) await seal(execution, state);
}

/** What to give `commit`. */
export function changeAdding(
  execution: Execution,
  destination: Destination,
  parts: readonly Fitted[],
): (parent: TableState) => Promise<Change | undefined> {
  const { definition, replaced } = destination;
  const added = parts.flatMap((part) => part.added);
  let covered: Coverage | undefined;
  return async (parent) => {
    if (destination.mustBeNew && parent.exists) throw tableExists(destination.name);
    if (!replaced && added.length === 0 && !parent.needsSnapshot) return undefined;
    const { definition: now } = await afterClaim(execution, parent);
    for (const { layout } of parts) {
      if (mayHideKeys(now, layout) || placingOf(now) !== placingOf(layout)) throw redefined(parent);
    }
    const change: Change = replaced
      ? { kind: "overwrite", added, ...(await replaced(parent)) }
      : { kind: "append", added };
    if (isKeyed(definition)) return withLosersDeleted(execution, parent, change);
    if (!offlineHalfOf(destination)) return change;
    covered ??= await coveredBy(execution, parent, added);
    return { ...change, carried: { [COVERAGE]: unionOfCoverage(coverageOf(parent), covered) } };
  };
}

export function tableExists({ table }: TableName): VarietalError {
  return new VarietalError("ALREADY_EXISTS", `There already is a table ${table}`, {
    hint: "Drop it first, or write CREATE TABLE IF NOT EXISTS.",
  });
}

/** Fails unless that makes the table as `wanted`. */
export async function addDocumentColumn(
  execution: Execution,
  warehouse: Warehouse,
  state: TableState,
  wanted: TableDefinition,
): Promise<TableState> {
  const widened = await warehouse.alter(execution, state, (now, { nextColumnId }) =>
    now.columns.some(({ name }) => name === DOCUMENT_COLUMN) ? undefined : withDocument(now, nextColumnId),
  );
  return checkAlike(wanted, widened);
}

export function withDocument(definition: TableDefinition, id: number): TableDefinition {
  return {
    ...definition,
    columns: [...definition.columns, { id, name: DOCUMENT_COLUMN, type: VARIANT, isNullable: true }],
  };
}

async function create(
  execution: Execution,
  { warehouse, name, definition, mustBeNew }: Destination,
): Promise<TableState> {
  const created = await createTable(execution, warehouse, name, definition, true);
  if (created) return created;
  if (mustBeNew) throw tableExists(name);
  return checkAlike(definition, await warehouse.get(execution, name));
}

/** Fails unless files that were written for `definition` are right for the table as it is. */
function checkAlike(definition: TableDefinition, state: TableState): TableState {
  const spell = ({ time, ingestion, primaryKey, orderBy, columns }: TableDefinition): string =>
    JSON.stringify([time, ingestion, primaryKey, orderBy, columns.map(({ generatedFrom }) => generatedFrom)]);
  if (haveSameColumns(definition, state.definition) && spell(definition) === spell(state.definition)) return state;
  throw redefined(state);
}

/** A column that has been added or renamed meanwhile would hide the keys of its name, which are in `_doc`. */
function mayHideKeys(now: TableDefinition, { columns }: TableDefinition): boolean {
  const names = columns.map(({ name }) => name);
  return (
    names.includes(DOCUMENT_COLUMN) && now.columns.some((each) => !each.generatedFrom && !names.includes(each.name))
  );
}
