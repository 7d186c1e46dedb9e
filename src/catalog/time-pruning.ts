// Rules segments out by the range of their time column, which may be a path or text that no other statistics cover.

import type { Condition } from "../core/scan-request.js";
import { mayPass } from "../formats/parquet/comparison.js";
import type { Extreme } from "../formats/parquet/statistics.js";
import { type TableDefinition, timeKeyOf } from "./table-definition.js";
import type { SegmentFacts, SegmentTimes } from "./table-state.js";
import { NANOS_PER_MS } from "./time-lengths.js";

type Test = (time: SegmentTimes) => boolean;

/** Makes a comparison allow for any time zone but UTC. */
const INSTANT = { element: { annotation: { kind: "TIMESTAMP", unit: "us", utc: true } } } as const;

/** Gives a test that is false only if no row of the segment can meet the condition. */
export function timePruner(
  definition: TableDefinition,
  condition: Condition | undefined,
  timeZone: string,
): (facts: SegmentFacts) => boolean {
  const { time: column } = definition;
  if (!column || !condition || column.pattern !== undefined) return () => true;
  const { unitNanos } = column;
  // Times are kept rounded down to milliseconds. A number is given a further margin for its own rounding.
  const extremeOf = (ms: number, side: -1 | 1): Extreme =>
    unitNanos === undefined
      ? { kind: "datetime", nanos: BigInt(ms) * BigInt(NANOS_PER_MS) + BigInt(side > 0 ? NANOS_PER_MS - 1 : 0) }
      : { kind: "double", value: ((ms + 2 * side) * NANOS_PER_MS) / unitNanos + side };
  const testOf = (node: Condition): Test => {
    if (!("target" in node)) {
      const parts = node.parts.map(testOf);
      return (time) => parts[node.kind === "and" ? "every" : "some"]((part) => part(time));
    }
    const { target } = node;
    const isTime = target.column === column.column && JSON.stringify(target.path) === JSON.stringify(column.path);
    if (!isTime || node.kind !== "compare") return () => true;
    return ({ minMs = Number.NaN, maxMs = Number.NaN, zone }) => {
      if (!Number.isSafeInteger(minMs * 8) || !Number.isSafeInteger(maxMs * 8)) return true;
      const [least, greatest] = [extremeOf(minMs, -1), extremeOf(maxMs, 1)];
      const anyZone = zone !== "UTC" ? zone : timeZone !== "UTC" ? timeZone : (column.timeZone ?? zone);
      return mayPass(
        INSTANT,
        { isAllNull: false, mayHoldNull: false, mayHoldNaN: false, least, greatest },
        node,
        anyZone,
      );
    };
  };
  const [test, key] = [testOf(condition), timeKeyOf(definition)];
  return ({ time }) => !time || time.of !== key || time.untimed !== 0 || test(time);
}
