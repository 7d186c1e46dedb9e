import { column, summarize } from "../../expr/expression.js";
import { isOfElements } from "../../functions/pinot/arrays.js";
import type { Aggregate, AggregateNode } from "../../plan/plan.js";
import { merging } from "../../plan/searches/tree.js";

/** Of the column that holds the distinct values. */
const VALUE_ID = -5;
const MERGED_KINDS: readonly Aggregate["kind"][] = ["count", "sum", "min", "max"];

/**
 * An aggregation with DISTINCT, as a plain one over another that also groups by the distinct value. The work of even one
 * large group can then be split. Undefined unless there is one such value, and the other aggregates can be merged.
 */
export function inTwoLevels(node: AggregateNode): (AggregateNode & { readonly input: AggregateNode }) | undefined {
  const value = node.aggregates.find(({ distinct }) => distinct)?.input;
  const fits = ({ kind, input, distinct }: Aggregate): boolean =>
    MERGED_KINDS.includes(kind) && (!distinct || (input && summarize(input).key) === (value && summarize(value).key));
  if (!value || isOfElements(value) || !node.aggregates.every(fits)) return undefined;
  return {
    kind: "aggregate",
    input: {
      ...node,
      keys: [...node.keys, { id: VALUE_ID, expr: value }],
      aggregates: node.aggregates.filter(({ distinct }) => !distinct),
    },
    keys: node.keys.map(({ id, expr }) => ({ id, expr: column(id, expr.type) })),
    aggregates: node.aggregates.map((each) =>
      each.distinct
        ? { ...each, input: column(VALUE_ID, value.type), distinct: false }
        : merging(each, column(each.id, each.type)),
    ),
  };
}
