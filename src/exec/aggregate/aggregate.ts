import type { Arena } from "../../core/arena.js";
import type { AggregateNode, PlanNode, ScanNode } from "../../plan/plan.js";
import type { Parcel } from "../../segment/segment.js";
import type { Execution } from "../execution.js";
import { memoryFlow } from "../flow.js";
import type { Task } from "../pipeline.js";
import type { Flow } from "../run-pipeline.js";
import type { Forecast, WatchedDictionary } from "./forecast.js";
import { aggregateFlow, ifItFits } from "./in-memory.js";
import { aggregateInParts } from "./partitioned.js";
import { dictionariesOf, dropHashTables, expectRows, prepareAggregate, type SharedKeys } from "./prepare.js";
import { inTwoLevels } from "./two-level.js";

/** What an entry of a cached dictionary may take, with its ids, the states of its group and room to grow. */
const ENTRY_BYTES = 256;
/** A scan of fewer rows has too few groups to be worth watching. */
const MIN_FORECAST_ROWS = 1 << 16;

/** If the groups are too many, or the memory runs out, `input` is asked for its rows again. */
export async function* aggregateParcels(
  execution: Execution,
  parent: Arena,
  node: AggregateNode,
  input: (arena: Arena) => Promise<Flow>,
): AsyncGenerator<Parcel<Task>> {
  const { disk, engine } = execution;
  const enoughGroups = node.keys.length > 0 ? execution.enoughGroups.get(node) : undefined;
  const scan = scanUnder(node.input);
  const rowCount = scan?.table.estimatedRows ?? 0;
  const twoLevels = inTwoLevels(node);
  const splitsWell =
    twoLevels !== undefined || (node.keys.length > 0 && !node.aggregates.some(({ distinct }) => distinct));
  const isWatched = splitsWell && disk.exists && rowCount > MIN_FORECAST_ROWS && enoughGroups === undefined;
  for (let sharesKeys = true; !disk.spilled.has(node); sharesKeys = false) {
    const cache = execution.createPins();
    let dictionaries: WatchedDictionary[] = [];
    // The table's dictionaries hold values that this query does not need, and without them it may fit.
    let mayFitAlone = false;
    const compute = async (arena: Arena) => {
      const flow = await input(arena);
      const { source } = flow;
      const isFiltered = flow.steps.length > 0;
      const shared: SharedKeys | undefined =
        sharesKeys && scan && source.kind === "scan"
          ? { cache, ids: execution.ids, table: scan.table.name, columns: source.columns, isFiltered }
          : undefined;
      const sink = prepareAggregate(arena, node, shared);
      dictionaries = dictionariesOf(arena, sink);
      mayFitAlone = dictionaries.some(({ cacheId }) => cacheId) && (!disk.exists || (isFiltered && !isWatched));
      const maxCachedEntries = engine.settings.memoryLimit / ENTRY_BYTES;
      if (isWatched) expectRows(arena, sink, isFiltered ? 0 : Math.min(rowCount, maxCachedEntries));
      const forecast: Forecast | undefined = isWatched
        ? { rowCount, counter: source.counter, dictionaries, maxCachedEntries }
        : undefined;
      const rows = await aggregateFlow(execution, arena, flow, { ...sink, enoughGroups, forecast });
      dropHashTables(arena, sink);
      return rows;
    };
    const parcel = await ifItFits(execution, parent, compute, () => mayFitAlone || disk.exists);
    if (parcel) {
      execution.finishedAtMs.set(node, performance.now());
      const release = (): void => {
        parcel.release?.();
        cache.unpinAll();
      };
      yield { ...parcel, release };
      return;
    }
    // Half a dictionary would mislead the next query's forecast.
    const grown = dictionaries.flatMap(({ address, size, cacheId }) =>
      cacheId && parent.runtime.kernels.dictionarySize(address) > size ? cacheId : [],
    );
    cache.unpinAll();
    cache.discard(parent, grown);
    if (!mayFitAlone) disk.spilled.add(node);
  }
  if (!twoLevels) return yield* aggregateInParts(execution, node, await input(parent), rowCount);
  const below = twoLevels.input;
  yield* aggregateParcels(execution, parent, twoLevels, async (arena) =>
    memoryFlow(arena, [...below.keys, ...below.aggregates], () => aggregateParcels(execution, arena, below, input)),
  );
}

function scanUnder(node: PlanNode): ScanNode | undefined {
  if (node.kind === "filter") return scanUnder(node.input);
  return node.kind === "scan" ? node : undefined;
}
