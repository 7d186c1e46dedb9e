// Turns a plan into pipelines. An operator that needs all its input ends one pipeline and is the source of the next.
import type { Arena } from "../core/arena.js";
import { Evaluator } from "../expr/evaluator.js";
import { type ColumnId, conjuncts, type Expr } from "../expr/expression.js";
import { concatenate } from "../expr/vectors.js";
import { implementationOf } from "../functions/registry.js";
import type { AggregateNode, LimitNode, PlanNode, ScanNode, SortNode, UnionNode, ValuesNode } from "../plan/plan.js";
import { narrowedCondition } from "../plan/rules/scan-conditions.js";
import type { Parcel } from "../segment/segment.js";
import { aggregateParcels } from "./aggregate/aggregate.js";
import { treeParcels } from "./aggregate/star-tree.js";
import type { StoredBatch } from "./collect.js";
import type { Execution } from "./execution.js";
import { type Collection, collectFlow, memoryFlow, parcelOf, parcelsOfBatches } from "./flow.js";
import { joinFlow } from "./join/join.js";
import { lastKeptKeys } from "./order/last-kept.js";
import { sortedParcels } from "./order/sort.js";
import { windowParcels } from "./order/window.js";
import type { Task } from "./pipeline.js";
import type { Flow, Pace } from "./run-pipeline.js";
import { scanParcels } from "./scan-parcels.js";
import type { Step } from "./step.js";

/** The values of expressions over a plan's rows, in order. The consumer frees each batch's arena. */
export async function* collect(
  execution: Execution,
  node: PlanNode,
  spec: Collection,
  pace: Pace,
  arena = execution.arena,
): AsyncGenerator<StoredBatch> {
  yield* collectFlow(execution, await flowOf(execution, node, arena), spec, pace);
}

/** It builds the tables of the joins on the way; all else runs when the flow does. */
export async function flowOf(execution: Execution, node: PlanNode, arena = execution.arena): Promise<Flow> {
  const counter = execution.counterFor(node);
  const below = (input: PlanNode): Promise<Flow> => flowOf(execution, input, arena);
  const fromMemory = (columns: readonly { readonly id: ColumnId }[], parcels: Flow["parcels"]): Flow =>
    memoryFlow(arena, columns, parcels, counter);
  const then = async (input: PlanNode, step: Step): Promise<Flow> => {
    const flow = await below(input);
    return { ...flow, steps: [...flow.steps, step] };
  };
  switch (node.kind) {
    case "values":
      return fromMemory(node.columns, () => [valuesParcel(execution, arena.child(), node)]);
    case "scan":
      return scanFlow(execution, arena, node);
    case "filter":
      return then(node.input, { kind: "filter", conditions: conjuncts(node.predicate), counter });
    case "compute":
      return then(node.input, { kind: "compute", definitions: node.definitions, counter });
    case "unnest":
      return then(node.input, { kind: "unnest", columns: node.columns, keepsEmpty: node.keepsEmpty, counter });
    case "join":
      return joinFlow(execution, node, () => below(node.left), await below(node.right));
    case "union":
      return fromMemory(node.columns, () => union(execution, arena, node));
    case "aggregate": {
      const run = (each: AggregateNode) =>
        aggregateParcels(execution, arena, each, (attempt) => flowOf(execution, each.input, attempt));
      return fromMemory([...node.keys, ...node.aggregates], () =>
        node.tree ? treeParcels(execution, node, node.tree, run) : run(node),
      );
    }
    case "window":
      return fromMemory([...node.carried, ...node.functions], () =>
        parcelsOver(
          () => below(node.input),
          (input) => windowParcels(execution, node, input),
        ),
      );
    case "sort":
      return fromMemory(node.carried, () => (node.count === 0 ? [] : sort(execution, arena, node)));
    case "limit":
      return fromMemory(node.carried, () => (node.count === 0 ? [] : limit(execution, arena, node)));
  }
}

// A generator that is declared inside a function gets a new prototype with each call, which slows all that iterate it.
async function* parcelsOver(
  input: () => Promise<Flow>,
  parcelsOf: (input: Flow) => AsyncIterable<Parcel<Task>>,
): AsyncGenerator<Parcel<Task>> {
  yield* parcelsOf(await input());
}

async function* sort(execution: Execution, arena: Arena, node: SortNode): AsyncGenerator<Parcel<Task>> {
  const last = await lastKeptKeys(execution, arena, node, (input, own) => flowOf(execution, input, own));
  yield* sortedParcels(execution, node, await flowOf(execution, node.input, arena), last);
}

function valuesParcel(execution: Execution, arena: Arena, { columns, rows }: ValuesNode): Parcel<Task> {
  const evaluator = new Evaluator(arena, implementationOf);
  const vectors = columns.map(({ type }, index) =>
    concatenate(
      arena,
      rows.map((row) => evaluator.evaluateConstant(row[index])),
      type,
    ),
  );
  return parcelOf(execution, arena, { length: rows.length, vectors });
}

async function* union(execution: Execution, arena: Arena, { branches }: UnionNode): AsyncGenerator<Parcel<Task>> {
  for (const { input, exprs } of branches)
    yield* parcelsOfBatches(execution, collect(execution, input, { exprs }, "steady", arena));
}

function scanFlow(execution: Execution, arena: Arena, node: ScanNode): Flow {
  const columns = node.columns.map((column) => execution.ids.identify(column));
  let { condition } = node;
  const parcels = () => scanParcels(execution, node, columns, () => condition);
  const narrow = (conditions: readonly Expr[]): void => {
    condition = narrowedCondition({ ...node, condition }, conditions);
  };
  return { arena, source: { kind: "scan", columns, counter: execution.counterFor(node) }, steps: [], parcels, narrow };
}

function limit(execution: Execution, arena: Arena, node: LimitNode): AsyncGenerator<Parcel<Task>> {
  const keep = node.count === undefined ? undefined : node.offset + node.count;
  const isDistinct = node.input.kind === "aggregate" && node.input.aggregates.length === 0;
  if (isDistinct && keep !== undefined) execution.enoughGroups.set(node.input, keep);
  const batches = collect(execution, node.input, { exprs: node.carried, keep }, "cautious", arena);
  return parcelsOfBatches(execution, batches, node.offset, keep);
}
