import { BIGINT, type SqlType, typeName } from "../core/types.js";
import {
  type ColumnExpr,
  type ColumnId,
  column,
  type Expr,
  mapArgs,
  type PathExpr,
  path,
  summarize,
} from "../expr/expression.js";
import { literal } from "../expr/literals.js";
import type { AggregateKind, AggregateOptions } from "../functions/definition.js";
import { invalidQuery } from "../functions/definition.js";
import { formatExpr } from "./format-expr.js";
import {
  type Aggregate,
  type AggregateNode,
  argumentsOf,
  type Definition,
  definedIds,
  mapOptions,
  type PlanNode,
  sizeOf,
} from "./plan.js";
import type { StatementContext } from "./statement-context.js";

/** Gathers the keys and aggregates of one GROUP BY or DISTINCT, and rewrites expressions to stand above it. */
export class Grouping {
  readonly #keys = new Map<string, Definition>();
  readonly #aggregates = new Map<string, Aggregate>();
  readonly #aggregateIds = new Set<ColumnId>();
  /** The calls of `grouping()`. */
  readonly #masks = new Map<string, { readonly id: ColumnId; readonly args: readonly Expr[] }>();
  #inputIds: ReadonlySet<ColumnId> = new Set();

  constructor(private readonly statement: StatementContext) {}

  get hasAggregates(): boolean {
    return this.#aggregateIds.size > 0;
  }

  usesAggregate(expr: Expr): boolean {
    return summarize(expr).columns.some((id) => this.#aggregateIds.has(id));
  }

  addKey(expr: Expr): void {
    const { key } = summarize(expr);
    if (!this.#keys.has(key)) this.#keys.set(key, { id: this.statement.ids.next(), expr });
  }

  readonly aggregate = (
    kind: AggregateKind,
    type: SqlType,
    unfolded?: Expr,
    distinct = false,
    given?: AggregateOptions,
  ): ColumnExpr => {
    const input = unfolded && this.statement.fold(unfolded);
    const options = given && mapOptions(given, (expr) => this.statement.fold(expr));
    const key = JSON.stringify([
      kind,
      typeName(type),
      distinct,
      argumentsOf({ input, options }).map((expr) => summarize(expr).key),
      options?.order?.map(({ descending, nullsFirst }) => [descending, nullsFirst]),
      options?.fraction ?? options?.separator,
    ]);
    const aggregate = this.#aggregates.get(key) ?? {
      id: this.statement.ids.next(),
      kind,
      type,
      input,
      distinct,
      options,
    };
    this.#aggregates.set(key, aggregate);
    this.#aggregateIds.add(aggregate.id);
    return column(aggregate.id, type);
  };

  /** A column with a bit for each of `args`, set in the rows whose grouping set lacks that key. */
  readonly mask = (args: readonly Expr[]): ColumnExpr => {
    const key = JSON.stringify(args.map((arg) => summarize(arg).key));
    const mask = this.#masks.get(key) ?? { id: this.statement.ids.next(), args };
    this.#masks.set(key, mask);
    this.#aggregateIds.add(mask.id);
    return column(mask.id, BIGINT);
  };

  /** What the aggregation computes from its input's rows. */
  get exprs(): Expr[] {
    return [
      ...Array.from(this.#keys.values(), ({ expr }) => expr),
      ...[...this.#aggregates.values()].flatMap(argumentsOf),
    ];
  }

  nodeOver(input: PlanNode): AggregateNode {
    this.#inputIds = definedIds(input);
    return { kind: "aggregate", input, keys: [...this.#keys.values()], aggregates: [...this.#aggregates.values()] };
  }

  /** As `nodeOver`, but a union of one aggregation for each of `sets`, which hold keys. Each reads the input again. */
  setsOver(input: PlanNode, sets?: readonly (readonly Expr[])[]): PlanNode {
    const whole = this.nodeOver(input);
    const masks = [...this.#masks.values()];
    if (!sets && masks.length === 0) return whole;
    if (masks.some(({ args }) => args.some((arg) => !this.#keys.has(summarize(arg).key)))) {
      throw invalidQuery("The arguments of grouping must be keys of GROUP BY");
    }
    const { ids } = this.statement;
    const branches = (sets ?? [whole.keys.map(({ expr }) => expr)]).map((set) => {
      ids.checkSize(sizeOf(input));
      const has = (expr: Expr): boolean => set.some((key) => summarize(key).key === summarize(expr).key);
      const keys = whole.keys.map(({ expr }) => ({ id: ids.next(), expr }));
      const aggregates = whole.aggregates.map((each) => ({ ...each, id: ids.next() }));
      const bitsOf = (args: readonly Expr[]): bigint =>
        args.reduce((bits, arg) => bits * 2n + (has(arg) ? 0n : 1n), 0n);
      return {
        input: { ...whole, keys: keys.filter(({ expr }) => has(expr)), aggregates },
        exprs: [
          ...keys.map(({ id, expr }) => (has(expr) ? column(id, expr.type) : literal(expr.type, null))),
          ...aggregates.map(({ id, type }) => column(id, type)),
          ...masks.map(({ args }) => literal(BIGINT, String(bitsOf(args)))),
        ],
      };
    });
    const columns = [...whole.keys, ...whole.aggregates, ...masks].map(({ id }, index) =>
      column(id, branches[0].exprs[index].type),
    );
    return { kind: "union", columns, branches };
  }

  /** The column of the key that is this very expression, be it a constant. */
  keyColumn(expr: Expr): ColumnExpr | undefined {
    const key = this.#keys.get(summarize(expr).key);
    return key && column(key.id, expr.type);
  }

  /** Call it after `nodeOver`. `rule` ends the message about a column that is neither grouped nor aggregated. */
  regroup(expr: Expr, rule: string): Expr {
    const { columns } = summarize(expr);
    const grouped = columns.length > 0 ? this.keyColumn(expr) : undefined;
    if (grouped) return grouped;
    if (!columns.some((id) => this.#inputIds.has(id))) return expr;
    const within = expr.kind === "path" ? this.#pathWithinKey(expr) : undefined;
    if (within) return within;
    const source = expr.kind === "path" ? expr.args[0] : expr;
    if (source.kind === "column" && !this.#keys.has(summarize(source).key)) {
      const name = formatExpr(expr, (id) => this.statement.scanned.get(id)?.name ?? "a column");
      throw invalidQuery(`${name} ${rule}`);
    }
    return mapArgs(expr, (arg) => this.regroup(arg, rule));
  }

  /** Paths are joined as they are bound, so a path that goes on from a key does not have that key as a part. */
  #pathWithinKey(expr: PathExpr): Expr | undefined {
    for (const { id, expr: key } of this.#keys.values()) {
      if (key.kind !== "path" || summarize(key.args[0]).key !== summarize(expr.args[0]).key) continue;
      const rest = expr.steps.slice(key.steps.length);
      const isPrefix = key.steps.every((step, index) => typeof step !== "object" && step === expr.steps[index]);
      if (!isPrefix || (rest.length === 0 && expr.keepsNull && !key.keepsNull)) continue;
      return path(column(id, key.type), rest, expr.keepsNull, expr.type);
    }
    return undefined;
  }
}
