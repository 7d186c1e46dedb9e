// Binds the constants that statements hold outside any query: versions of tables, and properties.

import { invalid } from "../core/errors.js";
import { zoneSpanAt } from "../core/time-zone.js";
import { isNumeric } from "../core/types.js";
import { toDateTime, toText } from "../expr/coerce.js";
import type { Expr } from "../expr/expression.js";
import { integerOf, textOf } from "../expr/literals.js";
import type { VersionSelector } from "../formats/paimon/index.js";
import type { AsOf, Expression } from "../sql/syntax.js";
import { constantBinder } from "./bind-expression.js";
import type { StatementContext } from "./statement-context.js";

const DAY_SECONDS = 86_400;

export function bindAsOf(statement: StatementContext, { by, value }: AsOf): VersionSelector {
  const binder = constantBinder(statement, "AS OF");
  if (by === "version") {
    const version = binder.bind(value);
    const [id, text] = [integerOf(version), textOf(version)];
    if (id !== undefined) return { snapshotId: Number(id) };
    if (text !== undefined) return { version: text };
    throw invalid("VERSION AS OF takes a snapshot's id, or the quoted name of a tag or branch");
  }
  const time = binder.bind(value, (expr): Expr => (isNumeric(expr.type) ? expr : toDateTime(expr)));
  if (time.kind !== "literal" || time.type.kind !== "DATETIME" || time.value === null) {
    const hint = "Write it as '2026-03-01 12:00:00', or convert an epoch time with to_datetime(value, scale).";
    throw invalid("TIMESTAMP AS OF takes a date and time", hint);
  }
  return { timeMs: instantOf(Math.floor(Number(time.value) / 1000), statement.timeZone) };
}

/** A wall-clock time that occurs twice is the earlier; one that is skipped takes the offset from before the change. */
function instantOf(wallMs: number, timeZone: string): number {
  const second = Math.floor(wallMs / 1000);
  const offsetAt = (at: number): number => zoneSpanAt(timeZone, at).offset;
  const offsets = [offsetAt(second - DAY_SECONDS), offsetAt(second + DAY_SECONDS)];
  return wallMs - 1000 * (offsets.find((offset) => offsetAt(second - offset) === offset) ?? offsets[0]);
}

/** No error quotes a value, which may be a secret. */
export function bindProperties(
  statement: StatementContext,
  properties: ReadonlyMap<string, Expression>,
): Record<string, string> {
  const binder = constantBinder(statement, "PROPERTIES");
  const entries = Array.from(properties, ([key, node]) => {
    if (node.kind === "boolean") return [key, `${node.value}`];
    const isConstant = node.kind === "string" || node.kind === "number" || node.kind === "parameter";
    const value = isConstant ? textOf(binder.bind(node, toText)) : undefined;
    if (value === undefined) throw invalid(`The property ${key} must be quoted text`);
    return [key, value];
  });
  return Object.fromEntries(entries);
}
