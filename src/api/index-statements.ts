// Runs CREATE, DROP and SHOW INDEX.

import { findIndex, withIndex } from "../catalog/index-definitions.js";
import { spellMeasures, spellSettings, spellTargets } from "../catalog/spell-index.js";
import type { TableDefinition } from "../catalog/table-definition.js";
import { sidecarsOf, tableIndexes } from "../catalog/table-indexes.js";
import type { TableState } from "../catalog/table-state.js";
import { VarietalError } from "../core/errors.js";
import { didYouMean } from "../core/nearest.js";
import type { Execution } from "../exec/execution.js";
import { refreshIndexes } from "../ingest/indexes/refresh.js";
import { type Binding, bindingIn } from "../plan/bind-text.js";
import { quoteName } from "../plan/format-expr.js";
import { bindTree } from "../plan/searches/tree.js";
import { resolveIndex } from "../segment/indexes/definition.js";
import type { IndexStatement } from "../sql/parse-index.js";
import { mapConcurrently } from "../storage/concurrency.js";
import { type Answer, counts, listAnswer, NO_ANSWER } from "./answer.js";
import type { Request } from "./planning.js";

export async function runIndexStatement({ execution, catalogs }: Request, statement: IndexStatement): Promise<Answer> {
  const { warehouse } = catalogs;
  const state = await warehouse.get(execution, catalogs.ownName(statement.parts));
  if (statement.kind === "showIndexes") return showIndexes(execution, state);
  const altered = await warehouse.alter(execution, state, (definition) => {
    if (statement.kind === "createIndex") {
      const { index, ifNotExists } = statement;
      if (ifNotExists && findIndex(definition, index.name)) return undefined;
      return checkMeasures(bindingIn(execution.arena), withIndex(definition, index));
    }
    const { indexes = [] } = definition;
    const dropped = findIndex(definition, statement.name);
    if (dropped) return { ...definition, indexes: indexes.filter((index) => index !== dropped) };
    if (statement.ifExists) return undefined;
    const names = indexes.map(({ name }) => name);
    throw new VarietalError("INVALID_ARGUMENT", `The table has no index ${statement.name}`, {
      hint: didYouMean(statement.name, names),
    });
  });
  await refreshIndexes(execution, altered);
  return NO_ANSWER;
}

/** Fails if an aggregate of a star-tree does not take its arguments. */
export function checkMeasures(binding: Binding, definition: TableDefinition): TableDefinition {
  for (const index of definition.indexes ?? []) {
    const tree = index.measures && resolveIndex(index, definition.columns);
    const failure = tree && bindTree(binding, tree).failure;
    if (failure) throw failure;
  }
  return definition;
}

async function showIndexes(execution: Execution, state: TableState): Promise<Answer> {
  const indexes = tableIndexes(state);
  const segments = await state.segments(execution);
  const sizes: number[][] = [];
  for (const { key } of indexes) {
    const found = await mapConcurrently(segments, (segment) =>
      sidecarsOf(state, segment).use(execution, key, ({ file }) => file.size),
    );
    sizes.push(found.filter((size) => size !== undefined));
  }
  return listAnswer(execution.arena, {
    Name: indexes.map(({ name }) => name),
    Kind: indexes.map(({ kind }) => kind.toUpperCase()),
    Target: indexes
      .map(
        (index) => spellTargets(state.definition, index, quoteName) + spellMeasures(state.definition, index, quoteName),
      )
      .map((text) => text.trim()),
    Properties: indexes.map((index) => spellSettings(state.definition, index) || undefined),
    Segments: counts(sizes.map(({ length }) => length)),
    UnindexedSegments: counts(sizes.map(({ length }) => segments.length - length)),
    Bytes: counts(sizes.map((list) => list.reduce((total, size) => total + size, 0))),
  });
}
