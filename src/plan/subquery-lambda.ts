// A subquery whose rows are the elements of an array that each outer row has needs no join: it is a lambda.

import { BIGINT, BOOLEAN, LARGEINT, type SqlType } from "../core/types.js";
import { choice } from "../expr/choice.js";
import { cast } from "../expr/coerce.js";
import { column, type Expr, type Fold, logical, mapArgs, path, summarize } from "../expr/expression.js";
import { FALSE, literal, TRUE } from "../expr/literals.js";
import { arrayOf, arrayType, lambda } from "../expr/nested.js";
import { PAIR } from "../expr/type-rules.js";
import { isNull, isPresent } from "../functions/comparison.js";
import { bigint } from "../functions/kernel-call.js";
import { usesOnly } from "./join-keys.js";
import { type Aggregate, type Definition, definedIds, ONE_ROW, type PlanNode } from "./plan.js";

/** `expr` is the array, and `id` stands for an element. */
export interface Elements extends Definition {
  /** Which of them count. */
  readonly test: Expr;
}

/** Undefined unless the node filters the UNNEST of an outer row's array. */
export function elementsIn(node: PlanNode): Elements | undefined {
  if (node.kind === "filter") {
    const below = elementsIn(node.input);
    return below && { ...below, test: logical("and", [below.test, node.predicate]) };
  }
  if (node.kind !== "unnest" || node.input !== ONE_ROW || node.columns.length > 1) return undefined;
  return summarize(node.columns[0].expr).columns.length > 0 ? { ...node.columns[0], test: TRUE } : undefined;
}

/** Gathers what some expressions need of a node's rows, so that each row can be one element of an array. */
export class RowPacker {
  readonly #parts: Expr[] = [];
  readonly #ids: ReadonlySet<number>;

  constructor(node: PlanNode) {
    this.#ids = definedIds(node);
  }

  get packed(): Expr {
    return arrayOf(this.#parts, PAIR);
  }

  /** The same expression, but over the packed `row`. */
  over(row: Expr, expr: Expr): Expr {
    const { key, columns } = summarize(expr);
    if (columns.length === 0 || !usesOnly(expr, (id) => this.#ids.has(id)))
      return mapArgs(expr, (arg) => this.over(row, arg));
    const known = this.#parts.findIndex((part) => summarize(part).key === key);
    return path(row, [known < 0 ? this.#parts.push(expr) - 1 : known], false, expr.type);
  }
}

function folded({ id, expr }: Elements, fold: Fold, type: SqlType, body: Expr): Expr {
  return { kind: "lambda", type, fold, params: [id], args: [body, expr] };
}

export function hasElement(elements: Elements, tests: readonly Expr[]): Expr {
  const found = folded(elements, "some", BOOLEAN, logical("and", [elements.test, ...tests]));
  return choice(found, TRUE, FALSE);
}

export function passingElements(elements: Elements): Expr {
  return folded(elements, "filter", elements.expr.type, elements.test);
}

/** Undefined for an aggregate that no lambda computes. */
export function aggregated(elements: Elements, { kind, type, input = TRUE, distinct }: Aggregate): Expr | undefined {
  const term = elements.test === TRUE ? input : choice(elements.test, input);
  if (kind === "min" || kind === "max") return folded(elements, kind, type, term);
  if (kind !== "sum" && kind !== "count") return undefined;
  if (distinct) {
    const terms = folded(elements, "map", arrayType(term.type), term);
    const expr = lambda("distinct", [terms], [], (each) => each, terms.type);
    return aggregated(
      { id: elements.id, expr, test: TRUE },
      { id: 0, kind, type, distinct: false, input: column(elements.id, term.type) },
    );
  }
  if (kind === "sum") return folded(elements, kind, type, cast(term, type, "strict"));
  const count = cast(
    folded(elements, "sum", LARGEINT, choice(isPresent(term), literal(LARGEINT, "1"))),
    BIGINT,
    "strict",
  );
  return zeroIfNull(count);
}

export function zeroIfNull(count: Expr): Expr {
  return choice(isNull(count), bigint(0), count);
}
