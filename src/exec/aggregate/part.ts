// Aggregates one part of the rows on one thread, whose dictionaries then wait for no lock and stay in its caches.
import type { Arena } from "../../core/arena.js";
import { batchOf } from "../../expr/batch.js";
import { keyTypeOf } from "../../expr/dictionary.js";
import { Evaluator } from "../../expr/evaluator.js";
import type { ColumnExpr, ColumnId } from "../../expr/expression.js";
import { slice } from "../../expr/vectors.js";
import { implementationOf } from "../../functions/registry.js";
import type { Columns } from "../collect.js";
import type { MemoryTask } from "../pipeline.js";
import { finishAggregate } from "./finish.js";
import { dropHashTables, expectRows, type Grouping, prepareAggregate } from "./prepare.js";
import { AggregateSink } from "./sink.js";

interface Part extends Grouping {
  /** The columns of `rows`. Every key is one of them. */
  readonly ids: readonly ColumnId[];
  readonly rows: Columns;
  readonly chunkRows: number;
}

/** The groups do not point into the rows. */
export function aggregatePart(part: Part, own: Arena, shared: Arena): { arena: number; groups: MemoryTask } {
  const { aggregates, ids, rows, chunkRows } = part;
  const vectorOf = (id: ColumnId) => rows.vectors[ids.indexOf(id)];
  const keys = part.keys.map(({ id, expr }) => ({
    id,
    expr: { ...expr, type: keyTypeOf(vectorOf((expr as ColumnExpr).id), expr.type) },
  }));
  const arena = shared.child();
  const spec = prepareAggregate(arena, { keys, aggregates }, undefined);
  expectRows(arena, spec, rows.length);
  const evaluator = new Evaluator(own, implementationOf);
  const sink = new AggregateSink({ shared: arena, own, evaluator, chunkRows }, spec, undefined);
  for (let first = 0; first < rows.length; first += chunkRows) {
    const length = Math.min(chunkRows, rows.length - first);
    own.withScratch((scratch) => sink.consume(batchOf(scratch, length, (id) => slice(vectorOf(id), first, length))));
  }
  const groups = finishAggregate(arena, { spec, states: [sink.state] });
  dropHashTables(arena, spec);
  return { arena: arena.address, groups };
}
