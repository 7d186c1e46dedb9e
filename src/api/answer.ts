import type { Arena } from "../core/arena.js";
import { BIGINT, DOUBLE, type SqlType, VARCHAR } from "../core/types.js";
import type { Flat } from "../core/vector.js";
import { literal, literalVector } from "../expr/literals.js";
import { concatenate } from "../expr/vectors.js";
import type { ExportedBatch } from "../formats/arrow/batch.js";
import { exportBatch } from "../formats/arrow/export.js";
import type { Plan } from "../plan/plan.js";
import type { OutputColumn } from "./rows.js";

/** What a statement gives. */
export interface Answer {
  readonly columns: readonly OutputColumn[];
  readonly batches: AsyncIterable<ExportedBatch> | Iterable<ExportedBatch>;
  readonly warnings?: readonly string[];
  /** Where its batches come from: a query's plan, or the columns of a list. */
  readonly plan?: Plan;
  readonly vectors?: readonly Flat[];
}

export const NO_ANSWER: Answer = { columns: [], batches: [] };

/** Text, unless it says otherwise. Undefined is NULL. */
export type Cells = readonly (string | undefined)[] | { type: SqlType; values: readonly (number | undefined)[] };

export function counts(values: readonly (number | undefined)[]): Cells {
  return { type: BIGINT, values };
}

export function fractions(values: readonly (number | undefined)[]): Cells {
  return { type: DOUBLE, values };
}

/** A few rows that no plan computes, by column. */
export function listAnswer(arena: Arena, columns: Readonly<Record<string, Cells>>): Answer {
  const vectors = Object.values(columns).map((cells) => {
    const { type, values } = "type" in cells ? cells : { type: VARCHAR, values: cells };
    const parts = values.map((value) => literalVector(arena, literal(type, value?.toString() ?? null)));
    return concatenate(arena, parts, type);
  });
  return {
    columns: Object.keys(columns).map((name, index) => ({ name, type: vectors[index].type })),
    batches: vectors[0].length > 0 ? [exportBatch(arena, vectors)] : [],
    vectors,
  };
}
