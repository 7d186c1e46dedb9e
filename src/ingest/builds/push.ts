// Commits builds, all or none, and each at most once. It never deletes a segment: another push may have committed it.
import { newDefinition } from "../../catalog/table-definition.js";
import { TableState } from "../../catalog/table-state.js";
import { invalid, VarietalError } from "../../core/errors.js";
import type { Execution } from "../../exec/execution.js";
import { mapConcurrently } from "../../storage/concurrency.js";
import { deleteQuietly } from "../../storage/deleting.js";
import { changeAdding, type Destination, type Fitted, fitTable, sealIfNeeded, totalsOf } from "../add-rows.js";
import { commit } from "../commit.js";
import { type Build, buildFileName, builtMsOf, checkBuildId, readBuild } from "./build-file.js";
import { deleteOtherLists, type Pushed, readPushed, storePushed } from "./pushed.js";

export interface PushResult {
  readonly rowCount: number;
  readonly segmentCount: number;
  /** How many of the builds the table had already. */
  readonly repeatedCount: number;
}

type Target = Omit<Destination, "definition">;

/** `given` is not empty. Of rows with one key that compare alike, those of a later build win. */
export async function pushBuilds(execution: Execution, target: Target, given: readonly string[]): Promise<PushResult> {
  const { warehouse, name, replaced } = target;
  const ids = [...new Set(given)];
  ids.forEach(checkBuildId);
  warehouse.checkWritable();
  const directory = warehouse.dataDirectory(name);
  // A push deletes these files after its commit, so the table is looked at after them.
  const builds = await mapConcurrently(ids, (id) => readBuild(execution, directory, id));
  const found = await warehouse.find(execution, name);
  const buildOf = new Map(ids.map((id, index) => [id, builds[index]]));
  let fresh = unpushed(ids, found && (await readPushed(execution, found)), replaced !== undefined);
  const waiting = fresh.map((id) => checkFits(execution, id, buildOf.get(id), found));
  if (waiting.length === 0) return { rowCount: 0, segmentCount: 0, repeatedCount: ids.length };
  if (new Set(waiting.flatMap(({ target }) => ("columns" in target ? JSON.stringify(target) : []))).size > 1) {
    throw new VarietalError("TYPE_MISMATCH", `The builds would create the table ${name.table} with different columns`, {
      hint: "Create the table first, and build again.",
    });
  }

  const destinations = new Map<string, Destination & { state: TableState }>();
  const fittedOf = new Map<string, Fitted>();
  for (const [index, build] of waiting.entries()) {
    const key = JSON.stringify(build.target);
    const destination = destinations.get(key) ?? (await destinationOf(execution, { ...target, state: found }, build));
    const fitted = await fitTable(execution, destination, build);
    destinations.set(key, { ...destination, state: fitted.state });
    fittedOf.set(fresh[index], fitted);
  }
  const [first] = destinations.values();
  await sealIfNeeded(execution, first, first.state);

  const parts = (): Fitted[] => fresh.map((id) => fittedOf.get(id) as Fitted);
  const changeOf = async (parent: TableState) => {
    const pushed = await readPushed(execution, parent);
    fresh = unpushed(fresh, pushed, replaced !== undefined);
    if (fresh.length === 0) return undefined;
    const change = (await changeAdding(execution, first, parts())(parent)) ?? ({ kind: "append" } as const);
    return { ...change, carried: { ...change.carried, ...(await storePushed(execution, parent, pushed, fresh)) } };
  };
  await deleteOtherLists(await commit(execution, first.state, changeOf, true));
  await deleteQuietly(directory, fresh.map(buildFileName));
  return { ...totalsOf(parts().flatMap(({ added }) => added)), repeatedCount: ids.length - fresh.length };
}

function unpushed(ids: readonly string[], pushed: Pushed | undefined, overwrites: boolean): string[] {
  const known = new Set(pushed?.ids);
  const fresh = ids.filter((id) => !known.has(id));
  const stale = fresh.find((id) => builtMsOf(id) <= (pushed?.forgottenMs ?? 0));
  if (stale) throw invalid(`The build ${stale} is too old to tell if it has been pushed`);
  if (!overwrites || fresh.length === 0 || fresh.length === ids.length) return fresh;
  throw invalid(
    "Some of the builds have been pushed, and would be overwritten",
    "Build those again, or push the others without overwriting.",
  );
}

function checkFits({ arena }: Execution, id: string, build: Build | undefined, state: TableState | undefined): Build {
  if (!build) {
    throw new VarietalError("FILE_NOT_FOUND", `The table has no build ${id}`, {
      hint: "Nothing was pushed. A build is for one table, and lasts a day.",
    });
  }
  if ("tableId" in build.target && build.target.tableId !== state?.id)
    throw new VarietalError("TABLE_CHANGED", `The build ${id} is for a table that has since been dropped`);
  if (build.timeZone !== arena.runtime.setup.timeZone) {
    throw invalid(`The build ${id} was made in the time zone ${build.timeZone}`, "Push it in that zone too.");
  }
  return build;
}

/** As it was when the build was written. */
async function destinationOf(execution: Execution, now: Target, { target }: Build): Promise<Destination> {
  if ("columns" in target) return { ...now, state: undefined, definition: newDefinition(target.columns) };
  const { table, paimon, snapshot, nextSnapshotId } = now.state as TableState;
  const schema = await paimon.schemaById(target.schemaId, execution.signal);
  const state = new TableState(table, paimon, schema, snapshot, nextSnapshotId);
  return { ...now, state, definition: state.definition };
}
