import type { Condition } from "../../core/scan-request.js";
import { sameType } from "../../core/types.js";
import { type ColumnId, column, conjuncts, type Expr, mapArgs, summarize } from "../../expr/expression.js";
import { isNullLiteral, literal } from "../../expr/literals.js";
import { isNull } from "../../functions/comparison.js";
import { isOfElements } from "../../functions/pinot/arrays.js";
import type { TableIndex } from "../../segment/indexes/definition.js";
import { levelColumn } from "../../segment/indexes/tree.js";
import type { ScanColumn } from "../../segment/segment.js";
import type { Binding } from "../bind-text.js";
import {
  type Aggregate,
  type AggregateNode,
  type ColumnIds,
  mapInputs,
  type Plan,
  type PlanNode,
  type ScanNode,
  unfiltered,
} from "../plan.js";
import { bindTree, measureKey } from "../searches/tree.js";
import { failingCondition } from "./scan-conditions.js";

/** How an aggregate over a scan, perhaps filtered, can be had from a star-tree's records. */
export interface TreeUse {
  readonly index: TableIndex;
  /** The tree's `signature`. */
  readonly measures: string;
  readonly dimensions: readonly number[];
  /** Of the records. A dimension has the id that it has in the scan, so keys and conditions hold for both. */
  readonly columns: readonly ScanColumn[];
  readonly conditions: readonly Expr[];
  /** For each aggregate, its result for the rows of one record. */
  readonly partials: readonly Expr[];
  /** Set if the filter tests other columns too. The tree then serves the segments in which no row meets this. */
  readonly failing?: Condition;
}

/** Tells each aggregate which star-tree could answer it: of several, that with the fewest dimensions. Runs after pruning. */
export function starTrees(plan: Plan, ids: ColumnIds, binding: Binding): Plan {
  const visit = (original: PlanNode): PlanNode => {
    const node = mapInputs(original, visit);
    if (node.kind !== "aggregate") return node;
    const scan = unfiltered(node.input);
    if (scan.kind !== "scan") return node;
    const trees = scan.table.indexes?.filter(({ kind }) => kind === "star_tree") ?? [];
    for (const index of trees.sort((a, b) => a.targets.length - b.targets.length)) {
      const tree = useOf(binding, ids, node, scan, index);
      if (tree) return { ...node, tree };
    }
    return node;
  };
  return { ...plan, root: visit(plan.root) };
}

/** `elementPaths` only spare a scan what no expression uses, and so make no difference. */
function readsTheSame(a: ScanColumn, b: ScanColumn): boolean {
  return (
    a.column === b.column &&
    a.parsesJson === b.parsesJson &&
    a.keepsNull === b.keepsNull &&
    a.path.length === b.path.length &&
    a.path.every((step, place) => step === b.path[place]) &&
    sameType(a.type, b.type)
  );
}

function useOf(
  binding: Binding,
  ids: ColumnIds,
  node: AggregateNode,
  scan: ScanNode,
  index: TableIndex,
): TreeUse | undefined {
  const tree = bindTree(binding, index);
  const treeIds = new Map(
    scan.columns.map((each) => [each.id, tree.columns.find((own) => readsTheSame(own, each))?.id]),
  );
  const dimensionOf = (id: ColumnId): number =>
    tree.dimensions.findIndex((expr) => expr.kind === "column" && expr.id === treeIds.get(id));
  const isOfDimensions = (expr: Expr): boolean => summarize(expr).columns.every((id) => dimensionOf(id) >= 0);
  if (!node.keys.every(({ expr }) => isOfDimensions(expr))) return undefined;

  const filter = node.input.kind === "filter" ? conjuncts(node.input.predicate) : [];
  const conditions = filter.filter(isOfDimensions);
  const others = filter.filter((condition) => !conditions.includes(condition));
  const failing = others.length > 0 ? failingCondition(others, scan.columns) : undefined;
  if (others.length > 0 && !failing) return undefined;

  const measures = new Map<number, ScanColumn>();
  const stored = (place: number): Expr => {
    const { type } = tree.measures[place];
    const read = measures.get(place) ?? levelColumn("m", place, { id: ids.next(), type });
    measures.set(place, read);
    return column(read.id, type);
  };
  const inTreeTerms = (expr: Expr): Expr =>
    expr.kind === "column" && treeIds.has(expr.id)
      ? column(treeIds.get(expr.id) ?? -1, expr.type)
      : mapArgs(expr, inTreeTerms);
  const partialOf = ({ kind, type }: Pick<Aggregate, "kind" | "type">, input: Expr | undefined): Expr | undefined => {
    const place = tree.keys.indexOf(measureKey({ kind, type, input: input && inTreeTerms(input) }));
    if (place >= 0) return stored(place);
    if (!input || isOfElements(input)) return undefined;
    const none = literal(type, null);
    if (isOfDimensions(input) && (kind === "min" || kind === "max")) return input;
    if (isOfDimensions(input) && kind === "count")
      return { kind: "case", type, args: [isNull(input), none, stored(0)] };
    // As FILTER is bound.
    if (input.kind !== "case" || input.args.length !== 3) return undefined;
    const [condition, value, otherwise] = input.args;
    const inner = isOfDimensions(condition) && isNullLiteral(otherwise) && partialOf({ kind, type }, value);
    return inner ? { kind: "case", type, args: [condition, inner, none] } : undefined;
  };
  const partials = node.aggregates.flatMap(
    (aggregate) => (!aggregate.distinct && !aggregate.options && partialOf(aggregate, aggregate.input)) || [],
  );
  if (partials.length < node.aggregates.length) return undefined;

  const used = [...node.keys.map(({ expr }) => expr), ...conditions, ...partials].flatMap(
    (expr) => summarize(expr).columns,
  );
  const read = scan.columns.filter(({ id }) => used.includes(id));
  const columns = [...read.map((each) => levelColumn("d", dimensionOf(each.id), each)), ...measures.values()];
  const dimensions = read.map(({ id }) => dimensionOf(id));
  return { index, measures: tree.signature, dimensions, columns, conditions, partials, failing };
}
