// A load in two steps, so that many machines can write and one commits.

import { findByType } from "../catalog/hybrid.js";
import { invalid, VarietalError } from "../core/errors.js";
import { everyRow } from "../ingest/add-rows.js";
import { buildRows } from "../ingest/builds/build.js";
import { type PushResult, pushBuilds } from "../ingest/builds/push.js";
import type { LoadSource } from "../segment/source-table.js";
import type { Database } from "./database.js";
import { Load, type LoadOptions, type LoadResult } from "./load.js";
import { tableNameParts } from "./table-name.js";

/** As `db.load`, but no reader sees the rows until `id` is pushed. */
export async function buildSegments(
  database: Database,
  table: string,
  source: LoadSource,
  options: Omit<LoadOptions, "mode" | "replaceWhere"> = {},
): Promise<LoadResult & { id: string }> {
  let id = "";
  const load = new Load(table, source, options, async (...given) => {
    const built = await buildRows(...given);
    id = built.id;
    return built;
  });
  const result = await database.perform({ signal: options.signal, onProgress: load.reportProgress }, load.run);
  const [bad] = result.rejected;
  // Pushed as an overwrite, it would empty the table.
  if (bad && result.rowCount === 0) {
    const { reason, text, ...place } = bad;
    throw new VarietalError("BAD_RECORD", `No record is good, so nothing was built. ${reason}`, place);
  }
  return { ...result, id };
}

export async function pushSegments(
  database: Database,
  table: string,
  ids: readonly string[],
  { mode, signal }: Pick<LoadOptions, "mode" | "signal"> = {},
): Promise<PushResult> {
  // An empty list is what a failed build leaves, and must not empty the table.
  if (ids.length === 0) throw invalid("No builds were given");
  return database.perform({ signal }, async ({ execution, catalogs }) => {
    const { warehouse } = catalogs;
    const found = await findByType(execution, warehouse, catalogs.ownName(tableNameParts(table)));
    const half = found.state?.definition.tableType === "hybrid" ? (found.half ?? "offline") : undefined;
    const replaced = mode === "overwrite" ? everyRow(execution, half) : undefined;
    return pushBuilds(execution, { warehouse, name: found.name, half, replaced }, ids);
  });
}
