// CASE. Its conditions give each arm a mask. What is cheap is computed for all rows, which spares picking some out.
import { isDynamic } from "../core/types.js";
import { narrowToRows, unlessValueError } from "./batch.js";
import type { Arm, Blender } from "./blender.js";
import { type Evaluate, evaluateAt, evaluateWhere, WORTH_NARROWING_SHARE } from "./branching.js";
import { type Expr, isCheap } from "./expression.js";
import { both, countSet, type Rows, rowsOf, without } from "./masks.js";
import { trueMask } from "./vectors.js";

/** Converts a CASE of Variants arm by arm, since arms of unlike types would have to be boxed to meet. */
export function withCastInArms(expr: Expr): Expr {
  if (expr.kind !== "cast" || isDynamic(expr.type)) return expr;
  const [input] = expr.args;
  if (input.kind !== "case" || !isDynamic(input.type)) return expr;
  const isResult = (index: number): boolean => index % 2 === 1 || index === input.args.length - 1;
  const args = input.args.map((arg, index): Expr => (isResult(index) ? { ...expr, args: [arg] } : arg));
  return { kind: "case", type: expr.type, args };
}

/** Conditions and results alternate in `parts`, and the last is the ELSE. Each can fail only in the rows that reach it. */
export function compileCase(exprs: readonly Expr[], parts: readonly Evaluate[], blender: Blender): Evaluate {
  const areCheap = exprs.map(isCheap);
  return (batch) => {
    const { arena, length } = batch;
    const triesAll = (index: number, count: number): boolean =>
      areCheap[index] && (exprs[index].kind === "literal" || count >= length * WORTH_NARROWING_SHARE);
    const arms: Arm[] = [];
    let rest = 0;
    for (let index = 0, restCount = length; restCount > 0; index += 2) {
      const isElse = index === parts.length - 1;
      let mask = rest;
      if (!isElse) {
        const test = triesAll(index, restCount) ? evaluateWhere : evaluateAt;
        const outcome = rest ? test(parts[index], batch, () => rest) : parts[index](batch);
        mask = both(arena, rest, trueMask(arena, outcome), length);
      }
      const count = countSet(arena, mask, length);
      if (count === 0) continue;
      const at = isElse ? index : index + 1;
      if (count === length) return parts[at](batch);
      const values = triesAll(at, count) ? unlessValueError(() => parts[at](batch)) : undefined;
      const rows = values ? undefined : rowsOf(arena, mask, length, count);
      arms.push({ mask, rows, values: values ?? parts[at](narrowToRows(batch, rows as Rows)) });
      restCount -= count;
      if (restCount > 0) rest = without(arena, rest, mask, length);
    }
    return blender.blend(batch, arms);
  };
}
