// How the evaluator calls a function.
import type { Arena } from "../core/arena.js";
import type { Kernels } from "../core/generated/kernels.js";
import { type SqlType, slotBytes } from "../core/types.js";
import { type Address, constant, type Flat, flat, type Vector } from "../core/vector.js";
import type { Batch } from "./batch.js";
import type { Evaluate } from "./branching.js";
import type { CallExpr } from "./expression.js";
import { both, countSet, isNullAtStart } from "./masks.js";
import { flatten } from "./vectors.js";

export interface Implementation {
  /** Without it, a constant NULL argument gives NULL and `run` is not called. */
  readonly handlesNulls?: boolean;
  /** Without it, Variant arguments arrive boxed. */
  readonly takesUnboxed?: boolean;
  /** It reads one Variant as a number to compare, whose type is of no account. The cache may keep those of a column. */
  readonly givesNumbers?: boolean;
  /** Stands in for plainly evaluating each argument. `type` is the call's. */
  evaluateArgument?(evaluate: Evaluate, batch: Batch, type: SqlType): Vector;
  run(call: Invocation): Vector;
}

/** One function applied to one batch. The evaluator has dealt with dictionaries, so arguments are flat. */
export class Invocation {
  readonly kernels: Kernels;
  readonly type: SqlType;

  constructor(
    readonly expr: CallExpr,
    readonly arena: Arena,
    readonly length: number,
    /** A constant has one row. */
    readonly args: readonly Flat[],
    /** Runs `prepare` once for this call on this thread. What it allocates lasts for the query. */
    readonly once: <T>(prepare: (arena: Arena) => T) => T,
  ) {
    this.kernels = arena.runtime.kernels;
    this.type = expr.type;
  }

  /** The bytes from one row of an operand to the next, which is 0 for a constant. */
  step(operand: Flat): number {
    return operand.length === this.length ? slotBytes(operand.type) : 0;
  }

  /** An argument with a constant repeated for every row. */
  full(index: number): Flat {
    const arg = this.args[index];
    return arg.length === this.length ? arg : flatten(this.arena, constant(arg, this.length));
  }

  /** The rows in which no argument is NULL. Not to be written to. */
  validity(): Address {
    let valid = 0;
    this.args.forEach((arg, index) => {
      const isValue = arg.length !== this.length && !isNullAtStart(this.arena, arg);
      if (!isValue) valid = both(this.arena, valid, this.full(index).valid, this.length);
    });
    return valid;
  }

  /** Room for the result's slots. */
  allocate(): Address {
    return this.arena.allocate(this.length * slotBytes(this.type));
  }

  /** The result, from slots that may hold anything in NULL rows. */
  result(data: Address, mask: Address = this.validity()): Flat {
    const valid = countSet(this.arena, mask, this.length) < this.length ? mask : 0;
    const width = slotBytes(this.type);
    if (valid && width === 1) this.kernels.andMasks(data, valid, this.length, data);
    else if (valid) this.kernels.zeroNullSlots(width, data, valid, this.length);
    return flat(this.type, this.length, data, valid);
  }
}
