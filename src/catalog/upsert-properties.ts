// The properties of a table with a primary key.
import { columnNamed } from "./column-paths.js";
import { MERGE_STRATEGIES } from "./key-rules.js";
import { listOf, oneOf, type Property, quoteIfOdd } from "./property-text.js";
import type { MergeStrategy, TableDefinition, Upsert } from "./table-definition.js";

function strategyNamed(text: string): MergeStrategy {
  return oneOf(text, Object.keys(MERGE_STRATEGIES) as MergeStrategy[]);
}

function ofUpsert(
  parse: (text: string, definition: TableDefinition) => Upsert,
  show: (upsert: Upsert) => string | undefined,
): Property {
  return {
    set: (text, definition) => ({ upsert: { ...definition.upsert, ...parse(text, definition) } }),
    show: ({ upsert = {} }) => show(upsert) || undefined,
  };
}

export const UPSERT_PROPERTIES: Readonly<Record<string, Property>> = {
  upsert_mode: ofUpsert(
    (text) => {
      const mode = oneOf(text || "full", ["full", "partial", "dedup"]);
      return { mode: mode === "full" ? undefined : mode };
    },
    ({ mode }) => mode,
  ),
  comparison_columns: ofUpsert(
    (text, definition) => ({ comparisons: listOf(text, definition, ({ name }) => ({ column: name })) }),
    ({ comparisons }) => comparisons?.map(({ column }) => quoteIfOdd(column)).join(", "),
  ),
  delete_column: ofUpsert(
    (text, definition) => ({ deletes: text ? { column: columnNamed(definition, text).name } : undefined }),
    ({ deletes }) => deletes?.column,
  ),
  partial_strategies: ofUpsert(
    (text, definition) => ({
      strategies: listOf(text, definition, ({ name }, cursor) => {
        cursor.expect("=");
        return { column: name, strategy: strategyNamed(cursor.next().text) };
      }),
    }),
    ({ strategies }) => strategies?.map(({ column, strategy }) => `${quoteIfOdd(column)} = ${strategy}`).join(", "),
  ),
  default_partial_strategy: ofUpsert(
    (text) => ({ defaultStrategy: text ? strategyNamed(text) : undefined }),
    ({ defaultStrategy }) => defaultStrategy,
  ),
};
