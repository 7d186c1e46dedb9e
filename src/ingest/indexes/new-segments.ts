// Indexes the segments that a commit adds, so that they are never without their sidecars.
import { sidecarsOf, tableIndexes } from "../../catalog/table-indexes.js";
import type { TableState } from "../../catalog/table-state.js";
import { hasCode } from "../../core/errors.js";
import type { Execution } from "../../exec/execution.js";
import type { DataFile } from "../../formats/paimon/index.js";
import { childOf } from "../../storage/storage.js";
import { immutableFile } from "../../storage/stored-file.js";
import type { NewSegment } from "../new-segment.js";
import { buildSidecar } from "./build.js";

/**
 * Adds to `built` the sidecars that `parent` wants of each segment, by the segment's name, as soon as each is written.
 * An index that does not fit in memory is left for maintenance, since the rows matter more.
 */
export async function indexNewSegments(
  execution: Execution,
  parent: TableState,
  segments: readonly NewSegment[],
  built: Map<string, string[]>,
): Promise<void> {
  for (const index of tableIndexes(parent)) {
    for (const { name, size, rowCount, schemaId, sidecars: given = [] } of segments) {
      const extraFiles = built.get(name) ?? [...given];
      built.set(name, extraFiles);
      const sidecars = sidecarsOf(parent, { name, rowCount, extraFiles });
      if (sidecars.nameOf(index.key)) continue;
      const { fields } = await parent.paimon.schemaById(schemaId, execution.signal);
      const stored = immutableFile(childOf(sidecars.directory, name), size, "new");
      const file: DataFile = { file: stored, rowCount, fields, partition: [], bucket: 0, level: 0, extraFiles };
      try {
        extraFiles.push(await buildSidecar(execution, parent, file, sidecars, index));
      } catch (error) {
        if (!hasCode(error, "MEMORY_LIMIT")) throw error;
      }
    }
  }
}
