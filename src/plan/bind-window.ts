import { typeName } from "../core/types.js";
import { mismatch, toDateTime, toNumber, unify } from "../expr/coerce.js";
import { column, type Expr, summarize } from "../expr/expression.js";
import { integerOf, textLiteral } from "../expr/literals.js";
import { isInstant } from "../expr/type-rules.js";
import type { BindContext, Frame, FrameEdge } from "../functions/definition.js";
import { invalidQuery } from "../functions/definition.js";
import { MAX_ROW_OFFSET } from "../functions/window.js";
import type { Expression, FrameBound, NamedWindow, WindowSyntax } from "../sql/syntax.js";
import type { Extension, Extensions } from "./extensions.js";
import { argumentsOf, mapArguments, type SortKey, type WindowFunction } from "./plan.js";
import type { StatementContext } from "./statement-context.js";

type Bind = (node: Expression) => Expr;

interface Window extends Extension {
  readonly functions: Map<string, WindowFunction>;
}

/** The window functions of one SELECT. Those with the same partitioning and order share one sort. */
export class Windows {
  readonly #windows = new Map<string, Window>();

  constructor(
    private readonly statement: StatementContext,
    private readonly extensions: Extensions,
    private readonly named: readonly NamedWindow[] = [],
  ) {}

  over(own: WindowSyntax, bind: Bind, context: BindContext): BindContext["over"] {
    const syntax = withBase(own, this.named);
    const partitionBy = syntax.partitionBy.map(bind);
    const keys = syntax.orderBy.map(({ expression, descending, nullsFirst }) => ({
      expr: bind(expression),
      descending,
      nullsFirst,
    }));
    const [written, orderBy] = syntax.frame?.countsRows
      ? [rowsFrame(syntax.frame, bind), keys]
      : rangeFrame(syntax, keys, bind, context);
    const orderKeys = orderBy.map(({ expr, descending, nullsFirst }) => [summarize(expr).key, descending, nullsFirst]);
    return (kind, type, input, frame = written, settings = {}) => {
      const call = mapArguments({ kind, type, input, frame, ...settings }, this.statement.fold);
      // Through an alias an input may use another window function, which must then be computed first.
      const awaited = argumentsOf(call).flatMap((arg) => this.extensions.idsIn(arg));
      const name = JSON.stringify([partitionBy.map((expr) => summarize(expr).key), orderKeys, awaited]);
      const window = this.#windows.get(name) ?? newWindow(partitionBy, orderBy);
      this.#windows.set(name, window);
      const key = JSON.stringify({
        ...mapArguments(call, (arg) => textLiteral(summarize(arg).key)),
        type: typeName(type),
      });
      const defined = window.functions.get(key) ?? { id: this.statement.ids.next(), ...call };
      window.functions.set(key, defined);
      this.extensions.add([defined.id], window);
      return column(defined.id, type);
    };
  }
}

/** A named window can build on those before it. */
function withBase(own: WindowSyntax, named: readonly NamedWindow[]): WindowSyntax {
  if (own.base === undefined) return own;
  const index = named.findIndex(({ name }) => name.toLowerCase() === own.base?.toLowerCase());
  if (index < 0) throw invalidQuery(`There is no window ${own.base}`);
  const { partitionBy, orderBy, frame } = withBase(named[index], named.slice(0, index));
  if (own.partitionBy.length > 0 || (own.orderBy.length > 0 && orderBy.length > 0) || (own.frame && frame))
    throw invalidQuery(`Only an order or a frame that ${own.base} lacks can be added to it`);
  return { partitionBy, orderBy: [...orderBy, ...own.orderBy], frame: own.frame ?? frame };
}

function newWindow(partitionBy: readonly Expr[], orderBy: readonly SortKey[]): Window {
  const functions = new Map<string, WindowFunction>();
  return {
    functions,
    isWindow: true,
    attach: (input, prepare) => ({
      kind: "window",
      partitionBy: partitionBy.map(prepare),
      orderBy: orderBy.map((key) => ({ ...key, expr: prepare(key.expr) })),
      functions: Array.from(functions.values(), (each) => mapArguments(each, prepare)),
      carried: [],
      // Last, since preparing an expression may put more below.
      input: input(),
    }),
  };
}

function rowsFrame(frame: NonNullable<WindowSyntax["frame"]>, bind: Bind): Frame {
  const edge = (bound: FrameBound, unbounded: FrameEdge): FrameEdge => {
    if (typeof bound === "string") return bound === "current" ? 0 : unbounded;
    const rows = integerOf(bind(bound.offset)) ?? -1n;
    if (rows < 0n) throw invalidQuery("A frame's offset is a constant whole number, 0 or more");
    return Math.min(Number(rows), MAX_ROW_OFFSET) * (bound.follows ? 1 : -1);
  };
  return { start: edge(frame.start, "first"), end: edge(frame.end, "afterLast") };
}

/** An offset adds a key to the order: the value at which that edge lies. */
function rangeFrame(
  { frame }: WindowSyntax,
  keys: readonly SortKey[],
  bind: Bind,
  context: BindContext,
): [Frame, readonly SortKey[]] {
  const values: Expr[] = [];
  const edge = (bound: FrameBound, unbounded: FrameEdge, peers: FrameEdge): FrameEdge => {
    if (typeof bound === "string") return bound === "current" ? peers : unbounded;
    if (keys.length !== 1) throw invalidQuery("A RANGE frame with an offset needs ORDER BY with one key");
    const [{ offset, follows }, { expr, descending, nullsFirst }] = [bound, keys[0]];
    const unit = offset.kind === "interval" ? offset.unit : undefined;
    const amount = context.fold(toNumber(bind(offset.kind === "interval" ? offset.amount : offset)));
    if (amount.kind !== "literal" || !(Number(amount.value ?? -1) >= 0))
      throw invalidQuery("A frame's offset is a constant, 0 or more");
    if (!unit && isInstant(expr.type)) throw mismatch("The offset from a time is an INTERVAL");
    values[0] ??= unit ? (isInstant(expr.type) ? expr : toDateTime(expr)) : toNumber(expr);
    const rises = follows !== descending;
    const value = unit
      ? context.apply(rises ? "date_add" : "date_sub", [values[0], amount, textLiteral(unit)])
      : context.apply(rises ? "+" : "-", [values[0], amount]);
    return { key: values.push(value) - 1, follows, descending, nullsFirst };
  };
  const start = edge(frame?.start ?? "unbounded", "first", "firstPeer");
  const end = edge(frame?.end ?? "current", "afterLast", "afterPeers");
  const order = unify(values, "The frame's offsets").map((expr) => ({ ...keys[0], expr: context.fold(expr) }));
  return [{ start, end }, order.length > 0 ? order : keys];
}
