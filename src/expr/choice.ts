import type { Expr } from "./expression.js";
import { literal } from "./literals.js";

/** `value` where the condition is true, and elsewhere `otherwise`, which has the same type. */
export function choice(condition: Expr, value: Expr, otherwise: Expr = literal(value.type, null)): Expr {
  return { kind: "case", type: value.type, args: [condition, value, otherwise] };
}
