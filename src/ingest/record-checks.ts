// What can be wrong with a record, as expressions.
import { VARCHAR, VARIANT } from "../core/types.js";
import { cast } from "../expr/coerce.js";
import { call, type Expr } from "../expr/expression.js";
import { literal } from "../expr/literals.js";
import { isNull } from "../functions/comparison.js";
import { choice, isPresent, type Steps } from "./record-fields.js";

export interface Check {
  readonly fails: Expr;
  readonly reason: string;
  readonly detail?: Expr;
}

/** All three are text, and NULL in the rows that fit. */
export interface Problem {
  readonly reason: Expr;
  /** The value at fault, to follow the reason. */
  readonly detail: Expr;
  readonly record: Expr;
}

export function printed(value: Expr): Expr {
  return call("to_json_string", VARCHAR, [cast(value, VARIANT)]);
}

/** A column that holds the value, and is NULL with a problem in the rows where computing it fails. */
export function guarded(steps: Steps, value: Expr, reason: string, checks: Check[]): Expr {
  if (!("args" in value)) return value;
  const [result] = steps.compute([call("unless_failing", value.type, [value])]);
  const [detail] = steps.compute([choice(VARCHAR, [[isNull(result), call("failure_of", VARCHAR, [value])]])]);
  checks.push({ fails: isPresent(detail), reason: `${reason}: `, detail });
  return result;
}

export function firstProblem(steps: Steps, checks: readonly Check[], record: Expr): Problem {
  const reasons = checks.map(({ fails, reason }) => [fails, literal(VARCHAR, reason)] as const);
  const details = checks.map(({ fails, detail = literal(VARCHAR, "") }) => [fails, detail] as const);
  const [reason] = steps.compute([choice(VARCHAR, reasons)]);
  const whereFailing = (text: Expr): Expr => choice(VARCHAR, [[isPresent(reason), text]]);
  return { reason, detail: whereFailing(choice(VARCHAR, details)), record: whereFailing(printed(record)) };
}
