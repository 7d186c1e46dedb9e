// What a planner can learn about a request from the footer.
import type { PathRequest } from "../../core/scan-request.js";
import { slotBytes, VARIANT } from "../../core/types.js";
import { inColumn } from "./damage.js";
import { Physical } from "./elements.js";
import type { ParquetFile } from "./file.js";
import { Planner } from "./plan.js";
import { remainderKey, resolveSource } from "./source.js";

/** Keys that never repeat take so many times their stored metadata while containers are put together. */
const KEY_GROWTH = 4;
/** What an element takes besides its value, once its array is taken apart: slots, offsets and working copies. */
const ELEMENT_BYTES = 64;

/** Equal for requests to one file that cost less in one call of `read`, because one walk of a remainder serves them. */
export function sharedSource(file: ParquetFile, request: PathRequest): string | undefined {
  return inColumn(file.name, request.column, () => remainderKey(resolveSource(file, request)));
}

/**
 * Roughly what the result for a whole row group takes. A path into a remainder counts as all of it, since the footer
 * does not tell how much of it the path covers.
 */
export function uncompressedBytes(file: ParquetFile, rowGroup: number, request: PathRequest): number {
  return inColumn(file.name, request.column, () => {
    const source = resolveSource(file, request);
    const scalar = source.kind === "column" && source.node.kind === "leaf" ? source.node : undefined;
    let bytes = file.rowGroups[rowGroup].rowCount * slotBytes(scalar?.type ?? VARIANT);
    let entryCount = 0;
    for (const leaf of new Planner(file, rowGroup).leavesOf(source)) {
      const chunk = file.chunk(rowGroup, leaf.element);
      if (source.kind === "variant" && leaf === source.metadata) {
        const givesContainers = source.rest.length === 0 && source.node.typed?.kind !== "leaf";
        if (givesContainers) bytes += chunk.uncompressedBytes * KEY_GROWTH;
        continue;
      }
      entryCount = Math.max(entryCount, chunk.entryCount);
      if ((leaf.element.physical as Physical) >= Physical.ByteArray)
        bytes += chunk.byteArrayBytes ?? chunk.uncompressedBytes;
      else if (!scalar) bytes += (chunk.entryCount - (chunk.nullCount ?? 0)) * slotBytes(leaf.type);
    }
    if (request.elementPaths) bytes += entryCount * ELEMENT_BYTES;
    return Math.max(bytes, 0);
  });
}
