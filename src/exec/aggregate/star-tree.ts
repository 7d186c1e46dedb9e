// Aggregates the records of the segments that have a star-tree, together with the results of those that do not.
import { VarietalError } from "../../core/errors.js";
import { column, type Expr, logical } from "../../expr/expression.js";
import { type AggregateNode, mapInputs, type PlanNode, type ScanNode, unfiltered } from "../../plan/plan.js";
import { narrowedCondition } from "../../plan/rules/scan-conditions.js";
import type { TreeUse } from "../../plan/rules/star-trees.js";
import { merging } from "../../plan/searches/tree.js";
import type { CacheIds } from "../../segment/cache-ids.js";
import { DamagedSidecar } from "../../segment/indexes/sidecar.js";
import { FEW_RECORDS, openLevel } from "../../segment/indexes/tree.js";
import type { ParquetSegment } from "../../segment/parquet-segment.js";
import type { Parcel, Segment } from "../../segment/segment.js";
import { tableOfSegments } from "../../segment/table-of-segments.js";
import { mapConcurrently } from "../../storage/concurrency.js";
import type { Execution } from "../execution.js";
import type { Task } from "../pipeline.js";

/** A level must have so many times fewer records than its segment has rows; more if an index may find those rows. */
const LEAST_GAIN = 4;
const LEAST_GAIN_OVER_INDEX = 64;

/** Which segments of one version of a table are read through their trees. */
interface Choice {
  readonly ids: CacheIds;
  readonly version: string;
  readonly levels: readonly Segment[];
  /** Whether some level has several chunks. */
  readonly isLong: boolean;
  readonly prunedCount: number;
  /** Those whose rows are read. */
  readonly others: readonly Segment[];
}

/** For a plan that is reused. It has no `others`, since those serve one statement. */
const lastChoices = new WeakMap<TreeUse, Choice>();

/** An aggregation gives nothing before it has read all, so if a tree turns out unreadable the rows can still be asked. */
export async function* treeParcels(
  execution: Execution,
  node: AggregateNode,
  tree: TreeUse,
  run: (node: AggregateNode) => AsyncIterable<Parcel<Task>>,
): AsyncGenerator<Parcel<Task>> {
  const scan = unfiltered(node.input) as ScanNode;
  const merged = overRecords(node, scan, tree, await choose(execution, scan, tree));
  let hasBegun = false;
  try {
    for await (const parcel of run(merged ?? node)) {
      hasBegun = true;
      if (merged) execution.noteIndex(tree.index.name);
      yield parcel;
    }
  } catch (error) {
    execution.check();
    lastChoices.delete(tree);
    if (!merged || hasBegun || !(error instanceof DamagedSidecar || error instanceof VarietalError)) throw error;
    yield* run(node);
  }
}

async function choose(execution: Execution, scan: ScanNode, tree: TreeUse): Promise<Choice> {
  const { index, failing } = tree;
  const { ids } = execution;
  const { version } = scan.table;
  const last = lastChoices.get(tree);
  if (last?.ids === ids && last.version === version) return last;
  const { kept, prunedCount } = await scan.table.segments(scan.condition, scan.clauses);
  const doubtful = failing && (await scan.table.segments(failing)).kept;
  const barred = new Set(doubtful?.map(({ wholeSidecars }) => wholeSidecars?.dataName));
  const gain = scan.clauses ? LEAST_GAIN_OVER_INDEX : LEAST_GAIN;
  const levelOf = async ({ wholeSidecars: sidecars }: Segment): Promise<ParquetSegment | undefined> =>
    sidecars && !barred.has(sidecars.dataName)
      ? sidecars.use(execution, index.key, (sidecar) =>
          openLevel(
            execution,
            execution.engine.footers,
            sidecar,
            tree,
            Math.max(FEW_RECORDS, sidecars.rowCount / gain),
          ),
        )
      : undefined;
  const found = await mapConcurrently(kept, levelOf);
  const levels = found.flatMap((level) => (level ? asPackable(level) : []));
  const isLong = found.some((level) => level && level.rowCount > execution.tuning.chunkRows);
  const others = kept.filter((_, place) => !found[place]);
  const choice = { ids, version, levels, isLong, prunedCount, others };
  if (others.length === 0) lastChoices.set(tree, choice);
  return choice;
}

function asPackable(level: ParquetSegment): Segment {
  const { columns, rowCount, spec } = level;
  const parcels = level.parcels.bind(level);
  return { columns, parcels, whole: { identity: `level ${spec.id}`, rowCount, parcels } };
}

/** Undefined if no segment's tree serves. */
function overRecords(
  node: AggregateNode,
  scan: ScanNode,
  { index, columns: levelColumns, conditions, partials }: TreeUse,
  { levels, isLong, prunedCount, others }: Choice,
): AggregateNode | undefined {
  if (levels.length === 0) return undefined;
  const table = tableOfSegments(`${scan.table.name} ${index.name}`, levels, prunedCount);
  const whole: ScanNode = { kind: "scan", table, columns: levelColumns, isOfRecords: true };
  // Records are in split order, so statistics narrow a long level as descending a tree would.
  const records =
    isLong && conditions.length > 0 ? { ...whole, condition: narrowedCondition(whole, conditions) } : whole;
  const input: PlanNode =
    conditions.length > 0 ? { kind: "filter", input: records, predicate: logical("and", conditions) } : records;
  const keys = node.keys.map(({ expr }) => expr);
  const mergeOf = (source: PlanNode, exprs: readonly Expr[]): AggregateNode => ({
    kind: "aggregate",
    input: source,
    keys: node.keys.map(({ id }, place) => ({ id, expr: exprs[place] })),
    aggregates: node.aggregates.map((aggregate, place) => merging(aggregate, exprs[keys.length + place])),
  });
  const ofRecords = mergeOf(input, [...keys, ...partials]);
  if (others.length === 0) return ofRecords;

  const rest = { ...scan, table: tableOfSegments(scan.table.name, others) };
  const ofRows = { ...node, tree: undefined, input: node.input === scan ? rest : mapInputs(node.input, () => rest) };
  const columns = [
    ...node.keys.map(({ id, expr }) => column(id, expr.type)),
    ...node.aggregates.map(({ id, type }) => column(id, type)),
  ];
  const branches = [ofRecords, ofRows].map((branch) => ({ input: branch, exprs: columns }));
  return mergeOf({ kind: "union", columns, branches }, columns);
}
