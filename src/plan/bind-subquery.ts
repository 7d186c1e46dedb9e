// A subquery in an expression becomes a join. The conditions that tie it to the query around it become the join's.

import { notSupported } from "../core/errors.js";
import { BIGINT, BOOLEAN } from "../core/types.js";
import { choice } from "../expr/choice.js";
import { type ColumnId, call, column, type Expr, logical, mapColumns, path, summarize } from "../expr/expression.js";
import { FALSE, literal, TRUE } from "../expr/literals.js";
import { arrayType } from "../expr/nested.js";
import { PAIR } from "../expr/type-rules.js";
import { comparable } from "../functions/comparable.js";
import { compare, isNull, isPresent } from "../functions/comparison.js";
import { invalidQuery } from "../functions/definition.js";
import type { ExpressionBody, Subquery } from "../sql/syntax.js";
import type { Extensions } from "./extensions.js";
import { Grouping } from "./grouping.js";
import { asJoinKey, isNullWhenMissing, usesOnly } from "./join-keys.js";
import {
  type AggregateNode,
  definedIds,
  exprsOf,
  type JoinNode,
  join,
  type Plan,
  type PlanNode,
  type SortKey,
} from "./plan.js";
import type { StatementContext } from "./statement-context.js";
import {
  aggregated,
  type Elements,
  elementsIn,
  hasElement,
  passingElements,
  RowPacker,
  zeroIfNull,
} from "./subquery-lambda.js";
import { isTied, ownTest, unsupportedTie, untie, untieTotal, withTiesAsKeys } from "./untie.js";

function firstRows(input: PlanNode, count: number): PlanNode {
  return { kind: "limit", input, offset: 0, count, carried: [] };
}

export class SubqueryBinder {
  readonly #bound = new Map<Subquery | string, Expr>();

  /** An IN that is correlated or has several columns has two plans of its subquery, and any other one. */
  constructor(
    private readonly statement: StatementContext,
    private readonly plans: ReadonlyMap<Subquery, readonly Plan[]>,
    private readonly extensions: Extensions,
    /** The conditions of WHERE, in which NULL is as good as false. */
    private readonly filters: readonly ExpressionBody[] = [],
  ) {}

  /** `operands` are the left side of IN. */
  bind(node: Subquery, operands: readonly Expr[]): Expr {
    const expr = this.#bound.get(node) ?? this.#bindOnce(node, operands);
    this.#bound.set(node, expr);
    return expr;
  }

  /** Calls that are written alike are one expression, as GROUP BY needs. */
  lookUp(node: Subquery, keys: readonly Expr[]): Expr {
    const identity = node.lookup?.names + keys.map((key) => summarize(key).key).join();
    const [{ root: input, outputs }] = this.plans.get(node) ?? [];
    const tests = keys.map((key, index) => compare("=", outputs[index + 1].expr, key, this.statement));
    const expr =
      this.#bound.get(identity) ??
      this.#scalar({ kind: "filter", input, predicate: logical("and", tests) }, outputs[0].expr);
    this.#bound.set(identity, expr);
    return expr;
  }

  /** Like a subquery, it is computed by an operator of its own, so that every use sees the same value. */
  readonly perRow = (expr: Expr): Expr => {
    const id = this.statement.ids.next();
    this.extensions.add([id], {
      isWindow: false,
      attach: (input) => ({ kind: "compute", input: input(), definitions: [{ id, expr }] }),
    });
    return column(id, expr.type);
  };

  #bindOnce(node: Subquery, operands: readonly Expr[]): Expr {
    const [plan, twin] = this.plans.get(node) ?? [];
    if (node.use === "exists") return this.#exists(plan.root, []);
    if (plan.outputs.length !== Math.max(1, operands.length)) {
      const wanted = operands.length > 1 ? `${operands.length} columns` : "one column";
      throw invalidQuery(`This subquery must give ${wanted}, and gives ${plan.outputs.length}`);
    }
    if (operands.length === 0) return this.#scalar(plan.root, plan.outputs[0].expr);
    if (node.comparison) return this.#any(node.comparison, operands, plan);
    if (!twin) return this.#mark(plan.root, comparable(operands[0], plan.outputs[0].expr, this.statement), true);
    const equalTo = ({ outputs }: Plan): Expr[] =>
      outputs.map(({ expr }, index) => compare("=", operands[index], expr, this.statement));
    const isFound = this.#exists(plan.root, equalTo(plan));
    if (this.filters.includes(node)) return isFound;
    const mayBe = this.#exists(twin.root, [isNull(logical("and", equalTo(twin)))]);
    return { kind: "case", type: BOOLEAN, args: [isFound, TRUE, mayBe, literal(BOOLEAN, null), FALSE] };
  }

  /** Some value passes if the least or the greatest does. */
  #any(comparison: NonNullable<Subquery["comparison"]>, operands: readonly Expr[], { root, outputs }: Plan): Expr {
    if (operands.length > 1) throw notSupported("Comparing a row with ANY or ALL");
    const { statement } = this;
    const [own, theirs] = comparable(operands[0], outputs[0].expr, statement);
    const grouping = new Grouping(statement);
    const [rows, values] = [undefined, theirs].map((input) => grouping.aggregate("count", BIGINT, input));
    const extremes =
      comparison === "!=" ? (["min", "max"] as const) : ([comparison[0] === "<" ? "max" : "min"] as const);
    const tests = extremes.map((kind) =>
      call(comparison, BOOLEAN, [own, grouping.aggregate(kind, theirs.type, theirs)]),
    );
    const ofNulls = choice(compare("=", rows, values, statement), FALSE);
    const isEmpty = compare("=", rows, literal(BIGINT, "0"), statement);
    return this.#scalar(grouping.nodeOver(root), choice(isEmpty, FALSE, logical("or", [...tests, ofNulls])));
  }

  #exists(root: PlanNode, tests: readonly Expr[]): Expr {
    let rows = root;
    // Order and a limit do not change whether there is a row.
    while (
      tests.length === 0 &&
      (rows.kind === "sort" || rows.kind === "limit") &&
      rows.offset === 0 &&
      rows.count !== 0
    )
      rows = rows.input;
    const elements = elementsIn(rows);
    if (elements) return hasElement(elements, tests);
    const { node, ties } = untie(this.statement, rows);
    const conditions = [...ties, ...tests];
    return this.#mark(conditions.length > 0 ? node : firstRows(node, 1), conditions, false);
  }

  #mark(right: PlanNode, conditions: readonly Expr[], isIn: boolean): Expr {
    const id = this.statement.ids.next();
    this.#add([id], "mark", right, conditions, { id, isIn });
    return column(id, BOOLEAN);
  }

  #scalar(root: PlanNode, output: Expr): Expr {
    const total = root.kind === "filter" ? root.input : root;
    if (total.kind === "aggregate" && total.keys.length === 0 && isTied(root, ownTest(root)))
      return this.#total(total, root.kind === "filter" ? choice(root.predicate, output) : output);
    if ((root.kind === "sort" || root.kind === "limit") && root.count === 1) {
      const first = this.#gathered(root.input, root.kind === "sort" ? root.keys : [], [], (elements, over) => {
        const row = path(passingElements(elements), [root.offset], false, PAIR);
        return choice(isPresent(row), over(output, row));
      });
      if (first) return first;
    }
    const { node: rows, ties } = untie(this.statement, root);
    // A second row is enough to fail.
    const node = ties.length > 0 ? rows : firstRows(rows, 2);
    // Even a constant is NULL where the subquery has no row.
    const id = this.statement.ids.next();
    const right: PlanNode = { kind: "compute", input: node, definitions: [{ id, expr: TRUE }] };
    this.#add(definedIds(right), "single", right, ties);
    if (isNullWhenMissing(output) && usesOnly(output, ownTest(node))) return output;
    return choice(column(id, BOOLEAN), output);
  }

  /** An aggregate without GROUP BY has a row even where no row is tied to the outer one: its counts are then 0. */
  #total(root: AggregateNode, output: Expr): Expr {
    const overElements = (elements: Elements, over = (expr: Expr): Expr => expr): Expr => {
      const totals = new Map(
        root.aggregates.map((each) => [
          each.id,
          aggregated(elements, { ...each, input: each.input && over(each.input) }),
        ]),
      );
      if ([...totals.values()].includes(undefined)) throw unsupportedTie();
      return mapColumns(output, (each) => totals.get(each.id) ?? each);
    };
    const elements = elementsIn(root.input);
    const folded = elements ? overElements(elements) : this.#gathered(root.input, [], exprsOf(root), overElements);
    if (folded) return folded;
    const { node, ties } = untieTotal(this.statement, root);
    this.#add(definedIds(node), "single", node, ties);
    const counts = new Set(root.aggregates.filter(({ kind }) => kind === "count").map(({ id }) => id));
    return mapColumns(output, (each) => (counts.has(each.id) ? zeroIfNull(each) : each));
  }

  /**
   * Undefined unless `rows` are tied by more than equalities, or `used` needs the outer row. Each outer row then gets an
   * array of the rows that pass the equalities, and `fold` goes through it.
   */
  #gathered(
    rows: PlanNode,
    order: readonly SortKey[],
    used: readonly Expr[],
    fold: (elements: Elements, over: (expr: Expr, row?: Expr) => Expr) => Expr,
  ): Expr | undefined {
    const { node: input, ties } = untie(this.statement, rows);
    const isInner = ownTest(input);
    const tests = ties.filter((tie) => summarize(tie).columns.some(isInner) && !asJoinKey(tie, isInner));
    if (tests.length === 0 && used.every((expr) => usesOnly(expr, isInner))) return undefined;
    if (order.some(({ expr }) => !usesOnly(expr, isInner))) throw unsupportedTie();
    const { ids } = this.statement;
    const packer = new RowPacker(input);
    const [element, array] = [column(ids.next(), PAIR), column(ids.next(), arrayType(PAIR))];
    const over = (expr: Expr, row: Expr = element): Expr => packer.over(row, expr);
    const result = fold({ id: element.id, expr: array, test: over(logical("and", [TRUE, ...tests])) }, over);
    const aggregates = [
      {
        id: array.id,
        kind: "array_agg",
        type: array.type,
        input: packer.packed,
        distinct: false,
        options: { order, gate: TRUE },
      },
    ] as const;
    const lists = withTiesAsKeys(
      this.statement,
      { kind: "aggregate", input, keys: [], aggregates },
      ties.filter((tie) => !tests.includes(tie)),
    );
    this.#add(definedIds(lists.node), "single", lists.node, lists.ties);
    return result;
  }

  #add(
    ids: Iterable<ColumnId>,
    type: "mark" | "single",
    right: PlanNode,
    conditions: readonly Expr[],
    mark?: JoinNode["mark"],
  ): void {
    this.extensions.add(ids, {
      isWindow: false,
      attach(input, prepare) {
        const prepared = conditions.map(prepare);
        return { ...join(type, input(), right, prepared), mark };
      },
    });
  }
}
