// The one way in which a table gets its next schema.
import type { TableSchema } from "../formats/paimon/index.js";
import type { OwnTable } from "./own-table.js";
import { publish } from "./publish.js";
import { decodeSchema } from "./stored-definition.js";
import type { TableContext, TableState } from "./table-state.js";

/** Undefined if another came first. Otherwise it has the newest state, so that nothing can fail once the change is made. */
export async function addSchema(
  context: TableContext,
  table: OwnTable,
  last: TableSchema | undefined,
  bytes: Uint8Array,
): Promise<{ state: TableState | undefined } | undefined> {
  const ours = decodeSchema(bytes);
  const spell = (schema?: TableSchema) => JSON.stringify([schema, [...(schema?.options ?? [])]]);
  const location = table.schemas.locate(ours.id);
  let state: TableState | undefined;
  const isWon = await publish(context, location, bytes, async () => {
    const stored = await table.schemas.find(ours.id);
    if (!stored) return "absent";
    if (spell(stored) !== spell(ours)) return "lost";
    if (!last || spell(await table.schemas.find(last.id)) === spell(last)) {
      state = await table.newest();
      return "won";
    }
    // The number was free only because a drop had cleared the directory.
    await location.storage.delete?.(location.path);
    return "lost";
  });
  return isWon ? { state } : undefined;
}
