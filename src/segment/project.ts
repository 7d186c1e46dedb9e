// From a whole column, as a reader decoded it, to what a scan asked for.

import type { Arena } from "../core/arena.js";
import { isDynamic, sameType } from "../core/types.js";
import { allNull, type Vector } from "../core/vector.js";
import { castValues } from "../expr/cast.js";
import { isNested } from "../expr/type-rules.js";
import { flatten, valuesAs } from "../expr/vectors.js";
import { extractJsonPaths } from "../formats/json/index.js";
import { queryVariants } from "../formats/variant/query.js";
import { widenNested } from "./column-types.js";
import type { ScanColumn } from "./segment.js";

/** Widens a column that this file stores in a narrower type than the table's. */
export function conform(arena: Arena, vector: Vector, { type }: ScanColumn): Vector {
  if (vector.form === "patched" || vector.form === "constant") return vector;
  const stored = (vector.form === "flat" ? vector : vector.dictionary).type;
  if (sameType(stored, type) || (isDynamic(type) && stored.kind !== "NULL")) return vector;
  const values = flatten(arena, vector);
  return isNested(stored) ? widenNested(arena, values, type) : castValues(arena, values, stored, type, "strict");
}

/** `whole` holds the columns that the file has, by name. */
export function project(
  arena: Arena,
  whole: ReadonlyMap<string, Vector>,
  columns: readonly ScanColumn[],
  rowCount: number,
): Vector[] {
  const parsed = new Map<ScanColumn, Vector>();
  return columns.map((wanted) => {
    const { column, type, path, parsesJson } = wanted;
    const vector = whole.get(column);
    if (!vector) return allNull(arena, type, rowCount);
    if (!parsesJson && path.length === 0) return conform(arena, vector, wanted);
    const values = flatten(arena, vector);
    if (values.type.kind === "NULL") return allNull(arena, type, rowCount);
    if (parsesJson) {
      if (!parsed.has(wanted)) {
        const siblings = columns.filter((other) => other.parsesJson && other.column === column);
        const found = extractJsonPaths(
          arena,
          values,
          siblings.map((sibling) => sibling.path),
        );
        for (const [index, sibling] of siblings.entries()) parsed.set(sibling, found[index]);
      }
      return parsed.get(wanted) as Vector;
    }
    const part = queryVariants(arena, values, path);
    // A STRUCT holds a field that is NULL as a Variant null.
    const isField = values.type.kind === "STRUCT" && path.length === 1;
    return isDynamic(type) && !isField ? { ...part, type } : valuesAs(arena, part, type, false);
  });
}
