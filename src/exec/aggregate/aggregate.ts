import type { Arena } from "../../core/arena.js";
import type { AggregateNode, PlanNode, ScanNode } from "../../plan/plan.js";
import type { Parcel } from "../../segment/segment.js";
import type { Execution } from "../execution.js";
import { memoryFlow } from "../flow.js";
import type { Task } from "../pipeline.js";
import type { Flow } from "../run-pipeline.js";
import type { Forecast, WatchedDictionary } from "./forecast.js";
import { aggregateFlow, ifItFits, parcelOfGroups } from "./in-memory.js";
import { aggregateInParts } from "./partitioned.js";
import { dictionariesOf, dropHashTables, expectRows, prepareAggregate, type SharedKeys } from "./prepare.js";
import { inTwoLevels } from "./two-level.js";

/**
 * What an entry of a cached dictionary may take, with its ids, the states of its group and room to grow. It is no power of
 * two, or under the usual limits a dictionary would double just before it is given up.
 */
const ENTRY_BYTES = 320;
/** A scan of fewer rows has too few groups to be worth watching. */
const MIN_FORECAST_ROWS = 1 << 16;

/** States take room for every id of a dictionary, which for a larger one may cost more than the rows that a filter leaves. */
const MAX_SPARING_ENTRIES = 1 << 20;
/** Hashing a row costs about as much as the states of so many ids. */
const IDS_PER_ROW = 16;

/** Which of the table's dictionaries an attempt uses. They hold values that it does not need, so with none it may fit. */
type Sharing = "sparing" | "all" | "none";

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
  let sharing: Sharing | undefined = node.input.kind === "filter" ? "sparing" : "all";
  while (sharing && !disk.spilled.has(node)) {
    const cache = execution.createPins();
    let dictionaries: WatchedDictionary[] = [];
    let next: Sharing | undefined;
    const compute = async (arena: Arena) => {
      const flow = await input(arena);
      const { source, steps } = flow;
      let passedOver = 0;
      const takes = (size: number): boolean => {
        if (sharing !== "sparing" || size <= MAX_SPARING_ENTRIES) return true;
        passedOver += size;
        return false;
      };
      const shared: SharedKeys | undefined =
        sharing !== "none" && scan && source.kind === "scan"
          ? { cache, ids: execution.ids, table: scan.table.name, columns: source.columns, takes }
          : undefined;
      const sink = prepareAggregate(arena, node, shared);
      dictionaries = dictionariesOf(arena, sink);
      const isShared = dictionaries.some(({ cacheId }) => cacheId);
      if (passedOver) next = "all";
      else if (isShared && (!disk.exists || (steps.length > 0 && !isWatched))) next = "none";
      const { memoryLimit, threads } = engine.settings;
      const forecast: Forecast = {
        rowCount,
        counter: source.counter,
        dictionaries: isWatched ? dictionaries : [],
        maxCachedEntries: memoryLimit / ENTRY_BYTES,
        maxThreadRows: passedOver / IDS_PER_ROW / threads || undefined,
      };
      if (isWatched) expectRows(arena, sink, steps.length > 0 ? 0 : Math.min(rowCount, forecast.maxCachedEntries));
      const groups = await aggregateFlow(execution, arena, flow, { ...sink, enoughGroups, forecast });
      const parcel = parcelOfGroups(execution, arena, groups);
      dropHashTables(arena, sink);
      return parcel;
    };
    const parcel = await ifItFits(execution, parent, compute, () => next !== undefined || disk.exists);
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
    if (next !== "all") cache.discard(parent, grown);
    sharing = next;
  }
  disk.spilled.add(node);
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
