// How a file shreds its Variants, for people to read.
import type { Path } from "../../core/path.js";
import { typeName } from "../../core/types.js";
import { Primitive } from "../variant/encoding.js";
import { inColumn } from "./damage.js";
import type { ParquetFile } from "./file.js";
import type { Leaf, SchemaNode, Shredded, Unreadable } from "./schema.js";

/** Steps as in a `Path`, in which null stands for every element of a list. */
export type PathPattern = readonly (Path[number] | null)[];

export interface ShreddedPath {
  /** From the Variant's root. */
  readonly path: PathPattern;
  /** A scalar type's name, OBJECT or ARRAY; VARIANT if it has no typed column; INVALID if it cannot be read. */
  readonly type: string;
  /** Values in the typed column of a scalar. A count is undefined if a row group lacks the statistics. */
  readonly typedCount?: number;
  /** Values in `value`: those of other types and, for an object, those with fields that are not shredded. */
  readonly fallbackCount?: number;
}

export interface VariantLayout {
  readonly column: string;
  /** Where the Variant lies in a nested column; empty if it is the column. */
  readonly within: PathPattern;
  /** The root first, and each path before those below it. */
  readonly paths: readonly ShreddedPath[];
}

function countValues(file: ParquetFile, leaf: Leaf | undefined): number | undefined {
  if (!leaf) return 0;
  let count = 0;
  for (const rowGroup of file.rowGroups.keys()) {
    const { entryCount, nullCount } = file.chunk(rowGroup, leaf.element);
    if (nullCount === undefined && leaf.definition > 0) return undefined;
    count += entryCount - (nullCount ?? 0);
  }
  return count;
}

function shreddedPaths(file: ParquetFile, node: Shredded | Unreadable, path: PathPattern): ShreddedPath[] {
  if (node.kind === "unreadable" || node.typed?.kind === "unreadable") return [{ path, type: "INVALID" }];
  const { typed } = node;
  const fallbackCount = countValues(file, node.value);
  switch (typed?.kind) {
    case "leaf": {
      const type = typed.boxed === Primitive.Uuid ? "UUID" : typeName(typed.type);
      return [{ path, type, typedCount: countValues(file, typed), fallbackCount }];
    }
    case "list":
      return [{ path, type: "ARRAY", fallbackCount }, ...shreddedPaths(file, typed.item, [...path, null])];
    case "object": {
      const fields = typed.fields.flatMap((field) => shreddedPaths(file, field.node, [...path, field.name]));
      return [{ path, type: "OBJECT", fallbackCount }, ...fields];
    }
    default:
      return [{ path, type: "VARIANT", fallbackCount }];
  }
}

/** Every VARIANT of the file, from its footer alone. */
export function describeLayout(file: ParquetFile): VariantLayout[] {
  function find(column: string, node: SchemaNode, within: PathPattern): VariantLayout[] {
    if (node.kind === "variant") return [{ column, within, paths: shreddedPaths(file, node.root, []) }];
    if (node.kind === "list") return find(column, node.item, [...within, null]);
    return "fields" in node ? node.fields.flatMap((field) => find(column, field.node, [...within, field.name])) : [];
  }
  return file.columns.flatMap(({ name, node }) => inColumn(file.name, name, () => find(name, node, [])));
}

function holdsValue(file: ParquetFile, node: Shredded | Unreadable): boolean {
  if (node.kind === "unreadable") return false;
  const { value, typed } = node;
  if (countValues(file, typed?.kind === "leaf" ? typed : undefined) || countValues(file, value)) return true;
  if (typed?.kind === "list") return holdsValue(file, typed.item);
  return typed?.kind === "object" && typed.fields.some((field) => holdsValue(file, field.node));
}

/** Whether statistics prove that some row of a VARIANT column has this top-level key. */
export function provesField(file: ParquetFile, column: string, key: string): boolean {
  const node = file.columns.find(({ name }) => name === column)?.node;
  const object = node?.kind === "variant" ? node.root.typed : undefined;
  const field = object?.kind === "object" ? object.fields.find(({ name }) => name === key)?.node : undefined;
  return field !== undefined && inColumn(file.name, column, () => holdsValue(file, field));
}

/** Equal for paths that share their columns, as all the elements of an array do. */
export function pathKey(column: string, path: PathPattern): string {
  return JSON.stringify([column, path.map((step) => (typeof step === "string" ? step : null))]);
}

/** The paths of the file's VARIANT columns that have columns of their own, be they typed or not. */
export function shreddedPathKeys(file: ParquetFile): string[] {
  return describeLayout(file).flatMap(({ column, within, paths }) =>
    paths
      .filter(({ path, type }) => within.length === 0 && (path.length > 0 || type !== "VARIANT"))
      .map(({ path }) => pathKey(column, path)),
  );
}
