import type { Arena } from "../core/arena.js";
import { VARIANT } from "../core/types.js";
import { allNull, constant, type Flat, flat, type Vector } from "../core/vector.js";
import { queryVariants } from "../formats/variant/query.js";
import { type Batch, batchOf, unlessValueError } from "./batch.js";
import { Blender } from "./blender.js";
import { type Evaluate, evaluateLogical } from "./branching.js";
import { compileCase, withCastInArms } from "./case.js";
import { byCombination } from "./combinations.js";
import { DictionaryMemo } from "./dictionary-memo.js";
import { type CallExpr, type ColumnId, type Expr, type PathExpr, RANDOM, summarize } from "./expression.js";
import { type Implementation, Invocation } from "./implementation.js";
import { compileCast, conversionsIn, inTwoParts, withKeptNumbers } from "./kept-conversions.js";
import { compileLambda } from "./lambda.js";
import { literalVector } from "./literals.js";
import { isNullAtStart } from "./masks.js";
import { asType, flatten, isBoxed, valuesAs } from "./vectors.js";

function noColumns(): never {
  throw new TypeError("A constant has no columns");
}

/**
 * Turns expressions into functions of a batch, for one thread. An expression that occurs twice is computed once a batch,
 * one of constants once, and one of a single coded column once a dictionary entry.
 */
export class Evaluator {
  readonly #compiled = new Map<string, Evaluate>();
  #retired: Arena[] = [];

  /** `arena` is this thread's, and outlives every batch. */
  constructor(
    private readonly arena: Arena,
    private readonly implementationOf: (name: string) => Implementation,
  ) {}

  compile(expr: Expr): Evaluate {
    if (expr.kind === "call" && expr.name === RANDOM.name) return drawRandom;
    const { columns } = summarize(expr);
    const evaluate = this.#compileRows(expr, columns.length > 1);
    if (columns.length > 1 && expr.kind === "call" && expr.type.kind === "VARCHAR")
      return (batch) => byCombination(evaluate, columns, batch) ?? evaluate(batch);
    return columns.length === 1 && expr.kind !== "column"
      ? this.#byDistinctValue(expr, columns[0], evaluate)
      : evaluate;
  }

  /** The one row of an expression without columns. */
  evaluateConstant(expr: Expr): Flat {
    return flatten(this.arena, this.compile(expr)(batchOf(this.arena, 1, noColumns)));
  }

  createMemo<Result>(): DictionaryMemo<Result> {
    return new DictionaryMemo(this.arena, (arena) => this.#retired.push(arena));
  }

  /** Call it once nothing computed from the current batch is needed. */
  endBatch(): void {
    if (this.#retired.length === 0) return;
    for (const arena of this.#retired) arena.free();
    this.#retired = [];
  }

  #byDistinctValue(expr: Expr, id: ColumnId, evaluate: Evaluate): Evaluate {
    const memo = this.createMemo<Flat>();
    const over = (arena: Arena, values: Vector): Vector => evaluate(batchOf(arena, values.length, () => values));
    const overEntries = (arena: Arena, entries: Flat): Flat | undefined =>
      // An entry that no row uses must not fail the query.
      unlessValueError(() => flatten(arena, over(arena, entries)));

    const shortcut = (arena: Arena, input: Vector): Vector | undefined => {
      if (input.form === "constant") return constant(flatten(arena, over(arena, input.value)), input.length);
      if (input.form === "coded") {
        const dictionary = memo.get(input, overEntries);
        return dictionary && { ...input, dictionary };
      }
      return inTwoParts(arena, input, expr.type, (part) => shortcut(arena, part) ?? over(arena, part));
    };
    const conversions = conversionsIn(expr, this.implementationOf) ?? [];
    return (batch) => {
      const input = batch.column(id);
      if (batch.derived && conversions.some((keeps) => keeps(input))) return evaluate(batch);
      return shortcut(batch.arena, input) ?? evaluate(batch);
    };
  }

  /** `splits`: whether its arguments may each be a function of a different column. */
  #compileRows(given: Expr, splits: boolean): Evaluate {
    const expr = withCastInArms(given);
    if (expr.kind === "column") return (batch) => batch.column(expr.id);
    const { key, columns } = summarize(expr);
    let compiled = this.#compiled.get(key);
    if (!compiled) {
      const operands = "args" in expr && expr.kind !== "lambda" ? expr.args : [];
      // A loop takes a third of the stack that `map` would.
      const args: Evaluate[] = [];
      for (const arg of operands) args.push(splits ? this.compile(arg) : this.#compileRows(arg, false));
      const evaluate = this.#compileNode(expr, args);
      compiled = columns.length === 0 ? this.#once(evaluate) : oncePerBatch(evaluate);
      this.#compiled.set(key, compiled);
    }
    return compiled;
  }

  #once(evaluate: Evaluate): Evaluate {
    let value: Flat | undefined;
    return ({ length }) => {
      value ??= flatten(this.arena, evaluate(batchOf(this.arena, 1, noColumns)));
      return constant(value, length);
    };
  }

  #compileNode(expr: Exclude<Expr, { kind: "column" }>, args: readonly Evaluate[]): Evaluate {
    switch (expr.kind) {
      case "literal":
        return ({ arena }) => literalVector(arena, expr);
      case "path":
        return (batch) => followPath(batch.arena, flatten(batch.arena, args[0](batch)), expr);
      case "cast":
        return compileCast(expr, args[0]);
      case "call":
        return this.#compileCall(expr, args);
      case "lambda":
        return compileLambda(expr, this.compile.bind(this));
      case "case":
        return compileCase(expr.args, args, new Blender(expr.type, this.createMemo()));
      default:
        return (batch) => evaluateLogical(expr.kind === "or", args, batch);
    }
  }

  #compileCall(expr: CallExpr, args: readonly Evaluate[]): Evaluate {
    const { run, handlesNulls, takesUnboxed, evaluateArgument, givesNumbers } = this.implementationOf(expr.name);
    let prepared: unknown;
    const once = <T>(prepare: (arena: Arena) => T): T => {
      prepared ??= prepare(this.arena);
      return prepared as T;
    };
    const evaluate: Evaluate = (batch) => {
      const { arena, length } = batch;
      const operands: Flat[] = [];
      let varies = false;
      for (let index = 0; index < args.length; index++) {
        const vector = evaluateArgument ? evaluateArgument(args[index], batch, expr.type) : args[index](batch);
        if (vector.form !== "constant") varies = true;
        else if (!handlesNulls && isNullAtStart(arena, vector.value)) return allNull(arena, expr.type, length);
        const rows = vector.form === "constant" ? vector.value : vector;
        operands.push(flatten(arena, rows, takesUnboxed ? undefined : expr.args[index].type));
      }
      const result = run(new Invocation(expr, arena, varies ? length : 1, operands, once));
      return varies ? result : constant(flatten(arena, result), length);
    };
    const [first] = expr.args;
    return givesNumbers && first.kind === "column" ? withKeptNumbers(first.id, evaluate) : evaluate;
  }
}

function drawRandom({ arena, length }: Batch): Flat {
  const data = arena.allocate(length * 8);
  arena.runtime.kernels.randomDoubles(Math.random(), length, data);
  return flat(RANDOM.type, length, data);
}

function oncePerBatch(evaluate: Evaluate): Evaluate {
  let latest: Batch | undefined;
  let result: Vector;
  return (batch) => {
    if (batch !== latest) {
      result = evaluate(batch);
      latest = batch;
    }
    return result;
  };
}

function followPath(arena: Arena, input: Flat, { steps, keepsNull, type }: PathExpr): Vector {
  if (!isBoxed(input) && steps.length === 0) return input;
  const boxed = asType(arena, input, VARIANT);
  return valuesAs(arena, steps.length > 0 ? queryVariants(arena, boxed, steps) : boxed, type, keepsNull);
}
