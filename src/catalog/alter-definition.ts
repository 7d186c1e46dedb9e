// What CREATE TABLE and ALTER TABLE make of a definition. Nothing here touches storage.

import { invalid, VarietalError } from "../core/errors.js";
import type { Field } from "../core/types.js";
import { isDynamic, typeName, VARIANT } from "../core/types.js";
import { isNested } from "../expr/type-rules.js";
import { pathKey } from "../formats/parquet/index.js";
import { formatPath } from "../formats/variant/path-syntax.js";
import { DOCUMENT_COLUMN } from "../segment/segment.js";
import { tokenize } from "../sql/lexer.js";
import type { AlterAction, ColumnSyntax, CreateTable, OrderSyntax } from "../sql/table-syntax.js";
import { columnNamed, resolvePath } from "./column-paths.js";
import { withIndex } from "./index-definitions.js";
import { type ColumnDefinition, newDefinition, type TableDefinition } from "./table-definition.js";
import { withProperties } from "./table-properties.js";

/** `selected` are the outputs of its query, if it has one. A table with no columns at all is one of JSON records. */
export function declaredDefinition(
  { columns: declared, indexes, primaryKey, orderBy, comment }: CreateTable,
  properties: Readonly<Record<string, string>>,
  selected?: readonly Field[],
): TableDefinition {
  if (selected && declared.length > 0 && declared.length !== selected.length) {
    const reason = `The table has ${declared.length} columns, and its query gives ${selected.length}`;
    throw new VarietalError("INVALID_QUERY", reason);
  }
  const fields = declared.map(
    (column, index) => ({ ...column, type: column.type ?? selected?.[index].type }) as ColumnSyntax & Field,
  );
  const plain = newDefinition(fields.length > 0 ? fields : (selected ?? [{ name: DOCUMENT_COLUMN, type: VARIANT }]), {
    comment,
  });
  const keys = primaryKey.map((name) => columnNamed(plain, name).name);
  const columns = plain.columns.map((column) =>
    keys.includes(column.name) ? { ...column, isNullable: false } : column,
  );
  const ordered = withOrder({ ...plain, columns, primaryKey: [...new Set(keys)] }, orderBy);
  return indexes.reduce(withIndex, withProperties(ordered, properties));
}

export function withOrder(definition: TableDefinition, items: readonly OrderSyntax[]): TableDefinition {
  const orderBy = items.map(({ steps, descending }) => ({
    ...resolvePath(definition, steps),
    ...(descending && { descending }),
  }));
  return { ...definition, orderBy };
}

/** Pinning a path again replaces its type. */
export function withPins(
  definition: TableDefinition,
  { kind, paths }: Extract<AlterAction, { kind: "shred" | "unshred" }>,
): TableDefinition {
  let { pins } = definition;
  for (const { steps, type } of paths) {
    const { column, path } = resolvePath(definition, steps);
    const name = column + formatPath(path).slice(1);
    if (path.length === 0 || !isDynamic(columnNamed(definition, column).type))
      throw new VarietalError("TYPE_MISMATCH", `${name} is no path inside a VARIANT or JSON column`);
    if (type && (isNested(type) || isDynamic(type))) {
      const hint = "Leave the type out, or pin the paths inside it.";
      throw new VarietalError("TYPE_MISMATCH", `A path cannot be shredded as ${typeName(type)}`, { hint });
    }
    const others = pins.filter((pin) => pathKey(pin.column, pin.path) !== pathKey(column, path));
    if (kind === "unshred" && others.length === pins.length)
      throw invalid(`${name} is not pinned`, "SHOW CREATE TABLE lists the pins.");
    pins = kind === "shred" ? [...others, { column, path, type }] : others;
  }
  return { ...definition, pins };
}

export function withColumn(
  definition: TableDefinition,
  { column, first, after }: Extract<AlterAction, { kind: "addColumn" }>,
  id: number,
): TableDefinition {
  if (!column.isNullable) {
    throw invalid(
      `The new column ${column.name} cannot be NOT NULL`,
      "The rows that the table has already would have no value for it.",
    );
  }
  const columns = [...definition.columns];
  // `_doc` stays last, so that INSERT by position fills the declared columns first.
  const end = columns.length - Number(columns.at(-1)?.name === DOCUMENT_COLUMN);
  const place = first ? 0 : after === undefined ? end : columns.indexOf(columnNamed(definition, after)) + 1;
  columns.splice(place, 0, { ...column, id } as ColumnDefinition);
  return { ...definition, columns };
}

export function withoutColumn(definition: TableDefinition, name: string): TableDefinition {
  const column = columnNamed(definition, name);
  const { upsert } = definition;
  const rest = {
    ...definition,
    columns: definition.columns.filter((each) => each !== column),
    pins: definition.pins.filter((pin) => pin.column !== column.name),
    upsert: upsert && { ...upsert, strategies: upsert.strategies?.filter((each) => each.column !== column.name) },
    ingestion: {
      ...definition.ingestion,
      columns: definition.ingestion.columns?.filter((each) => each.column !== column.name),
    },
  };
  checkUnmentioned(rest, column, "dropped");
  const user = Object.entries(renamedIn(rest, column.name, "\0")).find(
    ([key, value]) => JSON.stringify(value) !== JSON.stringify(rest[key as keyof TableDefinition]),
  );
  if (!user) return rest;
  const setting =
    { primaryKey: "primary key", orderBy: "ORDER BY", time: "time column", upsert: "upsert rule", indexes: "index" }[
      user[0]
    ] ?? user[0];
  throw invalid(`The column ${column.name} cannot be dropped: the table's ${setting} uses it`);
}

export function withColumnRenamed(definition: TableDefinition, name: string, to: string): TableDefinition {
  const column = columnNamed(definition, name);
  checkUnmentioned(definition, column, "renamed");
  const columns = definition.columns.map((each) => (each === column ? { ...each, name: to } : each));
  return { ...renamedIn(definition, column.name, to), columns };
}

/** Every `column` key, at any depth, is taken to name a column. */
function renamedIn(definition: TableDefinition, name: string, to: string): TableDefinition {
  const text = JSON.stringify(definition, (key, value) => (key === "column" && value === name ? to : value));
  return { ...JSON.parse(text), primaryKey: definition.primaryKey.map((key) => (key === name ? to : key)) };
}

/** Stored SQL is not rewritten. Any name in it may be a key of `_doc`, and none is a generated column. */
function checkUnmentioned({ columns, ingestion }: TableDefinition, column: ColumnDefinition, fate: string): void {
  if (column.generatedFrom) return;
  const { name } = column;
  const { transforms = [], dropWhen, rollUp = [] } = ingestion;
  const texts = [
    ...columns.map(({ generatedFrom }) => generatedFrom),
    ...transforms.map(({ expression }) => expression),
    ...rollUp.map(({ aggregate }) => aggregate),
    dropWhen,
  ];
  const mentions = (sql: string): boolean =>
    name === DOCUMENT_COLUMN ||
    tokenize(sql).some(
      ({ text }, at, all) => text.toLowerCase() === name.toLowerCase() && all[at - 1]?.keyword !== ".",
    );
  const sql = texts.find((text) => text !== undefined && mentions(text));
  if (sql) throw invalid(`The column ${name} cannot be ${fate}: the table computes ${sql}`);
}
