// The logical plan. There is no projection: every operator passes its input's columns on, and an expression is computed
// where it is used, on the rows that get that far.
import { VarietalError } from "../core/errors.js";
import type { Condition } from "../core/scan-request.js";
import type { SqlType } from "../core/types.js";
import type { ColumnExpr, ColumnId, Expr } from "../expr/expression.js";
import type {
  AggregateKind,
  AggregateOptions,
  Frame,
  SortKey,
  WindowKind,
  WindowSettings,
} from "../functions/definition.js";
import type { Clause } from "../segment/indexes/search.js";
import type { ScanColumn, Table } from "../segment/segment.js";
import type { TreeUse } from "./rules/star-trees.js";

/** Defines a column. */
export interface Definition {
  readonly id: ColumnId;
  readonly expr: Expr;
}

export interface Aggregate {
  readonly id: ColumnId;
  readonly kind: AggregateKind;
  readonly type: SqlType;
  /** Absent for `count(*)`. */
  readonly input?: Expr;
  readonly distinct: boolean;
  readonly options?: AggregateOptions;
}

export type { SortKey };

type Arguments = Pick<Aggregate, "input" | "options">;

/** All that an aggregate computes from a row. */
export function argumentsOf({ input, options }: Arguments): Expr[] {
  return [input ?? [], options?.order?.map(({ expr }) => expr) ?? [], options?.gate ?? []].flat();
}

export function mapArguments<T extends Arguments>(item: T, rewrite: (expr: Expr) => Expr): T {
  const { input, options } = item;
  return { ...item, input: input && rewrite(input), options: options && mapOptions(options, rewrite) };
}

export function mapOptions(options: AggregateOptions, rewrite: (expr: Expr) => Expr): AggregateOptions {
  const { order, gate } = options;
  return { ...options, order: order?.map((key) => ({ ...key, expr: rewrite(key.expr) })), gate: gate && rewrite(gate) };
}

/** Which rows of an order are wanted. */
export interface RowRange {
  readonly offset: number;
  readonly count?: number;
}

export interface ScanNode {
  readonly kind: "scan";
  readonly table: Table;
  readonly columns: readonly ScanColumn[];
  readonly condition?: Condition;
  readonly clauses?: readonly Clause[];
  /** Values that the table keeps in columns of their own. */
  readonly promoted?: readonly { readonly value: Expr; readonly column: Expr }[];
  /** Whether it reads a star-tree's records, which do not count as rows scanned. */
  readonly isOfRecords?: boolean;
}

export interface AggregateNode {
  readonly kind: "aggregate";
  readonly input: PlanNode;
  readonly keys: readonly Definition[];
  readonly aggregates: readonly Aggregate[];
  readonly tree?: TreeUse;
}

export interface SortNode extends RowRange {
  readonly kind: "sort";
  readonly input: PlanNode;
  readonly keys: readonly SortKey[];
  /** The columns that are needed above it. */
  readonly carried: readonly ColumnExpr[];
}

export interface LimitNode extends RowRange {
  readonly kind: "limit";
  readonly input: PlanNode;
  readonly carried: readonly ColumnExpr[];
}

export interface ValuesNode {
  readonly kind: "values";
  readonly columns: readonly ColumnExpr[];
  /** Constants. */
  readonly rows: readonly (readonly Expr[])[];
}

export const ONE_ROW: ValuesNode = { kind: "values", columns: [], rows: [[]] };

/**
 * Besides the usual four: "mark" keeps each left row once and says whether it has a partner, and "single" is a left join
 * that fails if a row has more than one.
 */
export type JoinType = "inner" | "left" | "right" | "full" | "mark" | "single";

/** The right side is built into a table, and the left streams through it. */
export interface JoinNode {
  readonly kind: "join";
  readonly type: JoinType;
  readonly left: PlanNode;
  readonly right: PlanNode;
  readonly conditions: readonly Expr[];
  /** With `isIn`, `conditions` are instead the two sides of `left IN (SELECT right)`, and the mark may be NULL. */
  readonly mark?: {
    readonly id: ColumnId;
    readonly isIn: boolean;
    /** Whether a filter above keeps only the rows that have a partner. */
    readonly isRequired?: boolean;
  };
  /** The right side's columns that the table holds, and both sides' that are needed above. */
  readonly built: readonly ColumnExpr[];
  readonly carried: readonly ColumnExpr[];
}

export function join(type: JoinType, left: PlanNode, right: PlanNode, conditions: readonly Expr[]): JoinNode {
  return { kind: "join", type, left, right, conditions, built: [], carried: [] };
}

/** The rows of each branch in turn. */
export interface UnionNode {
  readonly kind: "union";
  readonly columns: readonly ColumnExpr[];
  readonly branches: readonly { readonly input: PlanNode; readonly exprs: readonly Expr[] }[];
}

export interface WindowFunction extends WindowSettings {
  readonly id: ColumnId;
  readonly kind: WindowKind;
  readonly type: SqlType;
  readonly input?: Expr;
  readonly frame: Frame;
}

export interface WindowNode {
  readonly kind: "window";
  readonly input: PlanNode;
  readonly partitionBy: readonly Expr[];
  readonly orderBy: readonly SortKey[];
  readonly functions: readonly WindowFunction[];
  readonly carried: readonly ColumnExpr[];
}

/** Repeats each row for every element of its arrays, side by side. An integer n stands for the array 1 to n. */
export interface UnnestNode {
  readonly kind: "unnest";
  readonly input: PlanNode;
  /** Each holds the elements of its expression. */
  readonly columns: readonly Definition[];
  /** Whether a row without elements stays, with a NULL. */
  readonly keepsEmpty: boolean;
}

export type PlanNode =
  | ScanNode
  | ValuesNode
  | JoinNode
  | UnionNode
  | WindowNode
  | UnnestNode
  | { readonly kind: "filter"; readonly input: PlanNode; readonly predicate: Expr }
  /** Adds columns. It stands where repeating an expression at each use would make the plan too large. */
  | { readonly kind: "compute"; readonly input: PlanNode; readonly definitions: readonly Definition[] }
  | AggregateNode
  | SortNode
  | LimitNode;

export interface Output {
  /** Unique among the outputs. */
  readonly name: string;
  readonly expr: Expr;
  /** Whether `rows` spreads its keys: `_doc` under `*`. */
  readonly spread: boolean;
}

export interface Plan {
  readonly root: PlanNode;
  readonly outputs: readonly Output[];
}

export function inputsOf(node: PlanNode): readonly PlanNode[] {
  if (node.kind === "join") return [node.left, node.right];
  if (node.kind === "union") return node.branches.map(({ input }) => input);
  return "input" in node ? [node.input] : [];
}

function ownColumns(node: PlanNode): readonly { readonly id: ColumnId }[] {
  if ("columns" in node) return node.columns;
  if (node.kind === "aggregate") return [...node.keys, ...node.aggregates];
  if (node.kind === "compute") return node.definitions;
  if (node.kind === "window") return node.functions;
  return node.kind === "join" && node.mark ? [node.mark] : [];
}

/** The columns that a node or any below it defines. */
export function definedIds(node: PlanNode, ids = new Set<ColumnId>()): Set<ColumnId> {
  for (const { id } of ownColumns(node)) ids.add(id);
  for (const input of inputsOf(node)) definedIds(input, ids);
  return ids;
}

/** The nodes and columns of a plan, with a part that it uses twice counted twice. */
export function sizeOf(node: PlanNode): number {
  return inputsOf(node).reduce((total, input) => total + sizeOf(input), 1 + ownColumns(node).length);
}

export function mapInputs(node: PlanNode, rewrite: (input: PlanNode) => PlanNode): PlanNode {
  if (node.kind === "join") return { ...node, left: rewrite(node.left), right: rewrite(node.right) };
  if (node.kind === "union")
    return { ...node, branches: node.branches.map((each) => ({ ...each, input: rewrite(each.input) })) };
  return "input" in node ? { ...node, input: rewrite(node.input) } : node;
}

/** Rewrites the expressions that this node itself computes. */
export function mapExprs(node: PlanNode, rewrite: (expr: Expr) => Expr): PlanNode {
  const each = <T extends { readonly expr: Expr }>(items: readonly T[]): T[] =>
    items.map((item) => ({ ...item, expr: rewrite(item.expr) }));
  const inputs = <T extends Arguments>(items: readonly T[]): T[] => items.map((item) => mapArguments(item, rewrite));
  const all = (exprs: readonly Expr[]): Expr[] => exprs.map((expr) => rewrite(expr));
  switch (node.kind) {
    case "filter":
      return { ...node, predicate: rewrite(node.predicate) };
    case "compute":
      return { ...node, definitions: each(node.definitions) };
    case "sort":
      return { ...node, keys: each(node.keys) };
    case "aggregate":
      return {
        ...node,
        keys: each(node.keys),
        aggregates: inputs(node.aggregates),
      };
    case "window":
      return {
        ...node,
        partitionBy: all(node.partitionBy),
        orderBy: each(node.orderBy),
        functions: inputs(node.functions),
      };
    case "unnest":
      return { ...node, columns: each(node.columns) };
    case "join":
      return { ...node, conditions: all(node.conditions) };
    case "union":
      return { ...node, branches: node.branches.map((branch) => ({ ...branch, exprs: all(branch.exprs) })) };
    case "values":
      return { ...node, rows: node.rows.map(all) };
    default:
      return node;
  }
}

export function exprsOf(node: PlanNode): Expr[] {
  const exprs: Expr[] = [];
  mapExprs(node, (expr) => {
    exprs.push(expr);
    return expr;
  });
  return exprs;
}

/** Common tables that each use the last twice double the plan at every step. */
const MAX_COLUMNS = 200_000;

/** Hands out the column ids of one statement. */
export class ColumnIds {
  count = 0;

  next(): ColumnId {
    return this.count++;
  }

  /** `repeated` is the size of a part that the plan is about to hold once more, under the same ids. */
  checkSize(repeated = 0): void {
    this.count += repeated;
    if (this.count <= MAX_COLUMNS) return;
    const reason = "The query is too large once each use of a common table, and each grouping set, is written out";
    throw new VarietalError("INVALID_QUERY", reason);
  }
}

export function unfiltered(node: PlanNode): PlanNode {
  return node.kind === "filter" ? node.input : node;
}
