// Brings the sidecars of a table's segments into line with its indexes. No data file is written.
import { sidecarsOf, tableIndexes } from "../../catalog/table-indexes.js";
import type { StoredSegment, TableState } from "../../catalog/table-state.js";
import { hasCode } from "../../core/errors.js";
import type { Execution } from "../../exec/execution.js";
import { SIDECAR_ENDING, type Sidecars } from "../../segment/indexes/sidecars.js";
import { deleteQuietly } from "../../storage/deleting.js";
import { commit } from "../commit.js";
import { buildSidecar } from "./build.js";

type Choice = (sidecars: Sidecars, key: string, segment: StoredSegment) => boolean | Promise<boolean>;

/** Reads the listed sidecars too, and builds those again that are missing or damaged. */
export function verifyIndexes(execution: Execution, state: TableState): Promise<TableState> {
  return refreshIndexes(execution, state, (sidecars, key) => sidecars.needsBuilding(execution, key));
}

/** Builds those again that readers could not use, for segments of up to `maxBytes`. Each gets one attempt. */
export async function repairIndexes(execution: Execution, state: TableState, maxBytes = Infinity): Promise<void> {
  const { damagedSidecars } = state.table;
  const names = new Set(damagedSidecars);
  try {
    await refreshIndexes(
      execution,
      state,
      (sidecars, key, { file }) => file.size <= maxBytes && names.has(sidecars.nameOf(key) ?? ""),
    );
  } finally {
    if (!execution.signal?.aborted) for (const name of names) damagedSidecars.delete(name);
  }
}

/** Builds the wanted ones, by default those that are not listed, and unlists those that no index needs. */
export async function refreshIndexes(
  execution: Execution,
  state: TableState,
  isWanted: Choice = (sidecars, key) => !sidecars.nameOf(key),
): Promise<TableState> {
  const built = new Map<string, string[]>();
  /** Each segment's whole new list, if that differs. A new sidecar goes before the one that it replaces. */
  const listsOf = async (parent: TableState): Promise<Map<string, string[]>> => {
    const lists = new Map<string, string[]>();
    for (const segment of await parent.segments(execution)) {
      const { name, extraFiles } = segment;
      const sidecars = sidecarsOf(parent, { ...segment, extraFiles: [...(built.get(name) ?? []), ...extraFiles] });
      const wanted = new Set(tableIndexes(parent).flatMap(({ key }) => sidecars.nameOf(key) ?? []));
      const list = sidecars.names.filter((each) => wanted.has(each) || !each.endsWith(SIDECAR_ENDING));
      if (`${list}` !== `${extraFiles}`) lists.set(name, list);
    }
    return lists;
  };
  let kept = new Set<string>();
  const release = state.table.hold(state);
  try {
    for (const segment of await state.segments(execution)) {
      const sidecars = sidecarsOf(state, segment);
      const names: string[] = [];
      built.set(segment.name, names);
      for (const index of new Map(tableIndexes(state).map((each) => [each.key, each])).values()) {
        if (await isWanted(sidecars, index.key, segment))
          names.push(await buildSidecar(execution, state, segment, sidecars, index));
      }
    }
    if ((await listsOf(state)).size === 0) return state;
    let lists = new Map<string, string[]>();
    const after = await commit(execution, state, async (parent) => {
      lists = await listsOf(parent);
      return lists.size > 0 ? { kind: "compact", sidecars: lists } : undefined;
    });
    kept = new Set([...lists.values()].flat());
    return after;
  } catch (error) {
    if (hasCode(error, "COMMIT_UNKNOWN")) built.clear();
    throw error;
  } finally {
    release();
    const unused = [...built.values()].flat().filter((name) => !kept.has(name));
    await deleteQuietly(state.table.dataDirectory, unused);
  }
}
