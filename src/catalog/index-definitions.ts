// Adds an index, as SQL declares it, to a table's definition.

import { Layout } from "../core/abi.js";
import { invalid, VarietalError } from "../core/errors.js";
import { didYouMean } from "../core/nearest.js";
import { isDynamic, isNumeric, layoutOf, type SqlType, typeName } from "../core/types.js";
import { INDEX_KINDS, type IndexDefinition, type IndexKind } from "../segment/indexes/definition.js";
import { Cursor } from "../sql/cursor.js";
import type { IndexSyntax, MeasureSyntax } from "../sql/parse-index.js";
import { parseSteps } from "../sql/parse-table-parts.js";
import { columnNamed, resolvePath } from "./column-paths.js";
import { settingsOf, UNSTARRED } from "./index-settings.js";
import type { TableDefinition } from "./table-definition.js";
import { canBeDimension, isMergeable, withParameter } from "./tree-definitions.js";

/** StarRocks' name. */
const BITMAP = "bitmap";

/** Whether an index of this kind can find anything in such values. */
export function canIndex(kind: IndexKind, type: SqlType, isCoordinate = false): boolean {
  if (isDynamic(type)) return true;
  if (kind === "star_tree") return canBeDimension(type);
  if (kind === "h3") return isCoordinate ? isNumeric(type) : type.kind === "VARBINARY";
  if (kind === "json") return type.kind === "VARCHAR" || layoutOf(type) === Layout.Variant;
  if (type.kind === "ARRAY") return canIndex(kind, type.element);
  return !["VARBINARY", "TIME"].includes(type.kind) && (kind === "text" || layoutOf(type) !== Layout.Variant);
}

export function findIndex({ indexes = [] }: TableDefinition, name: string): IndexDefinition | undefined {
  return indexes.find((index) => index.name.toLowerCase() === name.toLowerCase());
}

export function withIndex(
  definition: TableDefinition,
  { name, using, targets: written, properties, measures }: IndexSyntax,
): TableDefinition {
  if (findIndex(definition, name)) throw new VarietalError("ALREADY_EXISTS", `The table already has an index ${name}`);
  const kind = using === BITMAP ? "inverted" : INDEX_KINDS.find((each) => each === using);
  if (!kind) {
    const hint = didYouMean(using, INDEX_KINDS) ?? `The kinds are ${INDEX_KINDS.join(", ")}.`;
    throw new VarietalError("UNSUPPORTED", `There is no kind of index ${using}`, { hint });
  }
  const isTree = kind === "star_tree";
  if (measures && !isTree) throw invalid("Only a STAR_TREE index takes AGGREGATE");
  if (!isTree && (written.length === 0 || written.length > (kind === "h3" ? 2 : 1))) {
    const hint = "Make an index for each: a filter combines them. An H3 index may take a longitude and a latitude.";
    throw invalid("An index has one column or path", hint);
  }
  const targets = written.map((steps) => resolvePath(definition, steps));
  for (const { column, path } of targets) {
    const { type } = columnNamed(definition, column);
    const hasPaths = isDynamic(type) || type.kind === "STRUCT";
    if (path.length > 0 ? hasPaths : canIndex(kind, type, targets.length > 1)) continue;
    const problem = path.length > 0 ? "has no paths" : `takes no ${kind.toUpperCase()} index`;
    const hint = type.kind === "VARCHAR" ? "A JSON index on the column serves the paths in JSON text." : undefined;
    throw new VarietalError("TYPE_MISMATCH", `The column ${column} is ${typeName(type)}, which ${problem}`, { hint });
  }
  const isRival = (other: IndexDefinition): boolean =>
    kind === "text" && other.kind === kind && JSON.stringify(other.targets) === JSON.stringify(targets);
  const rival = definition.indexes?.find(isRival);
  if (rival)
    throw new VarietalError("ALREADY_EXISTS", `The text index ${rival.name} is already on that column or path`);
  const plain = { name, kind, targets, settings: settingsOf(kind, properties) };
  const index = isTree ? asTree(definition, plain, measures ?? [], properties) : plain;
  return { ...definition, indexes: [...(definition.indexes ?? []), index] };
}

function asTree(
  definition: TableDefinition,
  index: IndexDefinition,
  written: readonly MeasureSyntax[],
  properties: IndexSyntax["properties"],
): IndexDefinition {
  const dimensions = index.targets.map((target) => JSON.stringify(target));
  if (new Set(dimensions).size < dimensions.length) throw invalid("A star-tree names a dimension twice");
  const measures = written.map(({ steps, ...measure }) => {
    if (!isMergeable(measure.function) || (measure.type && !isNumeric(measure.type))) {
      const hint = "It stores count, sum, min, max, avg and sketches, of a column or path or its CAST to a number.";
      throw new VarietalError("UNSUPPORTED", `A star-tree cannot store this ${measure.function}`, { hint });
    }
    return withParameter({ ...measure, ...(steps && { target: resolvePath(definition, steps) }) });
  });
  const skipped = Object.entries(properties)
    .find(([name]) => name.toLowerCase() === UNSTARRED)?.[1]
    .trim();
  if (!skipped) return { ...index, measures };
  const cursor = new Cursor(`(${skipped})`);
  const unstarred = cursor.list(() => dimensions.indexOf(JSON.stringify(resolvePath(definition, parseSteps(cursor)))));
  if (unstarred.includes(-1)) throw invalid(`${UNSTARRED} must name dimensions of the star-tree`);
  return { ...index, measures, settings: { ...index.settings, unstarred } };
}
