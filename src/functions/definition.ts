import { VarietalError } from "../core/errors.js";
import type { SqlType } from "../core/types.js";
import type { Expr } from "../expr/expression.js";
import type { Implementation } from "../expr/implementation.js";
import type { TextSettings } from "./text-match/text-match.js";

/** Those that need all of a group's values at once. */
type ListKind = "percentile_cont" | "percentile_disc" | "percentile_floor" | "mode" | "array_agg" | "group_concat";

/** Their result is a sketch's stored state, and they merge such states if those are their input. */
export type SketchKind = "hll" | "quantiles";

/** Their input is binary, of two doubles. */
type PairKind = "deviation_products" | "correlation";

/**
 * The aggregates that the engine computes; others are expressions over these. "pick" is the input in the row that comes
 * first by one sort key, among those where the key is not NULL. "add_counts" is a sum of BIGINTs that is 0 for none.
 */
export type AggregateKind =
  "count" | "sum" | "min" | "max" | ListKind | SketchKind | "squared_deviations" | PairKind | "pick" | "add_counts";

export interface SortKey {
  readonly expr: Expr;
  readonly descending: boolean;
  readonly nullsFirst: boolean;
}

/** What some aggregates take besides their input. */
export interface AggregateOptions {
  readonly order?: readonly SortKey[];
  /** Rows count where this is not NULL. By default it is the input. */
  readonly gate?: Expr;
  /** Of 1, but for "percentile_floor" of 100. */
  readonly fraction?: number;
  readonly separator?: string;
}

/** What the engine computes over a window's frame. "peers" counts the distinct values of the order in it. */
export type WindowKind = AggregateKind | "first" | "last" | "peers";

export interface WindowSettings {
  readonly distinct?: boolean;
  readonly options?: AggregateOptions;
  /** For "first": the rows that it passes over. */
  readonly skipped?: number;
}

/** A number of rows on from the current one, or a border of its partition or of the rows that tie with it. */
export type FrameEdge = number | "first" | "afterLast" | "firstPeer" | "afterPeers" | ValueEdge;

/** Where the order's first key reaches the value that the current row has in another key, which is a function of it. */
export interface ValueEdge {
  /** Counts the keys of the order. */
  readonly key: number;
  readonly follows: boolean;
  readonly descending: boolean;
  readonly nullsFirst: boolean;
}

/** A numbered edge is included. */
export interface Frame {
  readonly start: FrameEdge;
  readonly end: FrameEdge;
}

export interface BindContext {
  /** Whether the call says DISTINCT. Only an aggregate's can. */
  readonly distinct: boolean;
  /** The call's ORDER BY and SEPARATOR, for a function that takes them. */
  readonly written?: Pick<AggregateOptions, "order" | "separator">;
  readonly hasWindow?: boolean;
  readonly ignoresNulls?: boolean;
  /** The call's lambda, which is not among its arguments. `captured` are the parameters of the lambdas around it. */
  readonly lambda?: { readonly arity: number; readonly captured: readonly Expr[]; bind(values: readonly Expr[]): Expr };
  /** An expression in SQL over some named values. For an aggregate it may hold others. */
  expand(sql: string, values: Readonly<Record<string, Expr>>): Expr;
  /** Makes a value NULL in the rows that the call's FILTER leaves out. The first argument already is. */
  filtered(expr: Expr): Expr;
  /** A call of another function. An aggregate has this call's DISTINCT and ORDER BY, unless they are `changed`. */
  apply(name: string, args: readonly Expr[], changed?: Partial<Pick<BindContext, "distinct" | "written">>): Expr;
  /** When the statement started, in milliseconds from the epoch. A plan that asks is not used again. */
  now(): number;
  /** What a text index on this column or path declares. */
  textSettingsOf?(input: Expr): TextSettings | undefined;
  /** A column that holds `RANDOM`. Absent outside a SELECT's own clauses. */
  perRow?(expr: Expr): Expr;
  /** Computes the constant parts of an expression. */
  fold(expr: Expr): Expr;
  /** A column that holds this aggregate for each group. Without `input` it counts rows. */
  aggregate(kind: AggregateKind, type: SqlType, input?: Expr, distinct?: boolean, options?: AggregateOptions): Expr;
  /** For a call with OVER: a column that holds this for each row. Without `frame`, the one that was written applies. */
  over(kind: WindowKind, type: SqlType, input?: Expr, frame?: Frame, settings?: WindowSettings): Expr;
}

/** All that bringing two values to one type takes. */
export type Folding = Pick<BindContext, "fold">;

export interface Example {
  /** An expression. An aggregate's or window function's runs over a column `x` that holds 1, 2, 2 and NULL. */
  readonly sql: string;
  /** As it appears in `rows`. */
  readonly result: unknown;
}

/** Checks and converts the arguments, whose constants are folded, and says how to compute the call. */
export type Bind = (args: readonly Expr[], context: BindContext) => Expr;

export interface FunctionDefinition {
  /** The name, then any aliases. */
  readonly names: readonly string[];
  /** Of ORDER BY, SEPARATOR and IGNORE NULLS, the function takes those that this shows. */
  readonly syntax: string;
  readonly summary: string;
  /** They feed both the reference page and the tests. */
  readonly examples: readonly Example[];
  /** The least and the most arguments. */
  readonly arity: readonly [number, number];
  readonly isAggregate?: boolean;

  /** Whether it can only be called with OVER. */
  readonly needsWindow?: boolean;
  readonly bind: Bind;
}

export interface Family {
  readonly title: string;
  /** Markdown that holds for the whole family. */
  readonly notes?: string;
  readonly functions: readonly FunctionDefinition[];
  /** By the names that `bind` gives to calls. */
  readonly implementations?: Readonly<Record<string, Implementation>>;
}

export const ANY_NUMBER = Number.POSITIVE_INFINITY;

export function invalidQuery(reason: string, hint?: string): VarietalError {
  return new VarietalError("INVALID_QUERY", reason, { hint });
}
