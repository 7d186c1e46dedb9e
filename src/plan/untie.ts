// A tie is a condition of a subquery that uses the outer query's columns. These move ties up and out of its plan.

import type { VarietalError } from "../core/errors.js";
import { notSupported } from "../core/errors.js";
import { BIGINT } from "../core/types.js";
import { type ColumnId, column, conjuncts, type Expr, logical, mapArgs, summarize } from "../expr/expression.js";
import { literal } from "../expr/literals.js";
import { compare } from "../functions/comparison.js";
import { asJoinKey, usesOnly } from "./join-keys.js";
import {
  type AggregateNode,
  definedIds,
  exprsOf,
  inputsOf,
  type LimitNode,
  type Plan,
  type PlanNode,
  type SortNode,
} from "./plan.js";
import type { StatementContext } from "./statement-context.js";

type IsOwn = (id: ColumnId) => boolean;

interface Untied {
  readonly node: PlanNode;
  /** The conditions that use the outer query's columns. */
  readonly ties: readonly Expr[];
}

export function ownTest(root: PlanNode): IsOwn {
  const ids = definedIds(root);
  return (id) => ids.has(id);
}

export function isTied(node: PlanNode, isOwn: IsOwn): boolean {
  return exprsOf(node).some((expr) => !usesOnly(expr, isOwn)) || inputsOf(node).some((input) => isTied(input, isOwn));
}

export function isCorrelated({ root, outputs }: Plan): boolean {
  const isOwn = ownTest(root);
  return isTied(root, isOwn) || outputs.some(({ expr }) => !usesOnly(expr, isOwn));
}

export function unsupportedTie(): VarietalError {
  const hint =
    "A subquery may use the outer query's columns in its WHERE. Beside GROUP BY, a LIMIT above 1 or an aggregate other than count, sum, avg, min and max, it may only test them for equality.";
  return notSupported("This form of correlated subquery", hint);
}

/** The side of an equality that is over `node`'s columns. Undefined for a tie that uses none of them. */
function innerSide(tie: Expr, node: PlanNode): Expr | undefined {
  const isInner = ownTest(node);
  if (!summarize(tie).columns.some(isInner)) return undefined;
  const sides = asJoinKey(tie, isInner);
  if (!sides) throw unsupportedTie();
  return sides.right;
}

export function untie(statement: StatementContext, root: PlanNode): Untied {
  const isOwn = ownTest(root);
  return checked(pullTies(statement, root, isOwn), isOwn);
}

function checked(untied: Untied, isOwn: IsOwn): Untied {
  const isOwnNow = ownTest(untied.node);
  if (isTied(untied.node, (id) => isOwn(id) || isOwnNow(id))) throw unsupportedTie();
  return untied;
}

/** Takes the ties out of the filters that nothing above depends on. */
function pullTies(statement: StatementContext, node: PlanNode, isOwn: IsOwn): Untied {
  if (!isTied(node, isOwn)) return { node, ties: [] };
  if (node.kind === "aggregate" && node.keys.length > 0) return groupByTies(statement, node, isOwn);
  if (node.kind === "sort" && node.count === undefined && node.offset === 0)
    return pullTies(statement, node.input, isOwn);
  if (node.kind === "sort" || node.kind === "limit") return limitByTies(statement, node, isOwn);
  if (node.kind === "join" && node.type !== "full") {
    const { node: left, ties } = pullTies(statement, node.left, isOwn);
    return { node: { ...node, left }, ties };
  }
  if (node.kind !== "filter" && node.kind !== "compute" && node.kind !== "unnest") return { node, ties: [] };
  const { node: input, ties } = pullTies(statement, node.input, isOwn);
  if (node.kind !== "filter") return { node: { ...node, input }, ties };
  const own = conjuncts(node.predicate).filter((condition) => usesOnly(condition, isOwn));
  return {
    node: own.length > 0 ? { kind: "filter", input, predicate: logical("and", own) } : input,
    ties: [...ties, ...conjuncts(node.predicate).filter((condition) => !own.includes(condition))],
  };
}

/** An equality below a limit moves above it if the rows are counted for each of its values. */
function limitByTies(statement: StatementContext, node: SortNode | LimitNode, isOwn: IsOwn): Untied {
  const { node: below, ties } = pullTies(statement, node.input, isOwn);
  const id = statement.ids.next();
  const input: PlanNode = {
    kind: "window",
    input: below,
    partitionBy: ties.flatMap((tie) => innerSide(tie, below) ?? []),
    orderBy: node.kind === "sort" ? node.keys : [],
    functions: [{ id, kind: "count", type: BIGINT, frame: { start: "first", end: 0 } }],
    carried: [],
  };
  const place = (operator: ">" | "<=", rows: number): Expr =>
    compare(operator, column(id, BIGINT), literal(BIGINT, String(rows)), statement);
  const bounds = [place(">", node.offset), place("<=", node.offset + (node.count ?? Number.MAX_SAFE_INTEGER))];
  return { node: { kind: "filter", input, predicate: logical("and", bounds) }, ties };
}

/** An equality below an aggregation moves above it by becoming one of its keys. */
function groupByTies(statement: StatementContext, node: AggregateNode, isOwn: IsOwn): Untied {
  const below = pullTies(statement, node.input, isOwn);
  return withTiesAsKeys(statement, { ...node, input: below.node }, below.ties);
}

export function withTiesAsKeys(statement: StatementContext, node: AggregateNode, below: readonly Expr[]): Untied {
  const keys = [...node.keys];
  const ties = below.map((tie) => {
    const inner = innerSide(tie, node.input);
    if (!inner) return tie;
    const id = statement.ids.next();
    keys.push({ id, expr: inner });
    return mapArgs(tie, (side) => (side === inner ? column(id, side.type) : side));
  });
  return { node: { ...node, keys }, ties };
}

/** As `untie`, for an aggregation without keys: it then has a row for each value that its ties can match. */
export function untieTotal(statement: StatementContext, root: AggregateNode): Untied {
  const isOwn = ownTest(root);
  return checked(groupByTies(statement, root, isOwn), isOwn);
}
