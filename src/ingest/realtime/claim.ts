// Schemas and snapshots are numbered apart, so a writer of one cannot lose to a writer of the other. An ALTER that needs the
// rows to stay as they are therefore commits a claim to the next schema. Others wait for it, or write that schema themselves.
import { addSchema } from "../../catalog/add-schema.js";
import { encodeSchema } from "../../catalog/stored-definition.js";
import type { TableContext, TableState } from "../../catalog/table-state.js";
import type { EntryHeader } from "../../formats/log/entry.js";
import { pause } from "../../storage/concurrency.js";

/** The name under which commits carry a `Claim`. */
export const CLAIM = "claim";

const MAX_POLL_MS = 100;

type Hold = Pick<EntryHeader, "timeMs" | "barrierMs">;

/** The barrier that it was made behind, and the schema that is to be replaced. Part of the stored format. */
export interface Claim extends Hold, Pick<EntryHeader, "number"> {
  readonly schemaId: number;
}

/** Any later schema ends it. */
export function claimOf({ carried, schema }: TableState): Claim | undefined {
  const claim = carried[CLAIM] as Claim | undefined;
  return claim?.schemaId === schema.id ? claim : undefined;
}

/** The claimed number goes to a schema that changes nothing, unless it has been taken. */
export async function revokeClaim(context: TableContext, state: TableState): Promise<void> {
  const { table, schema, definition } = state;
  if (claimOf(state)) await addSchema(context, table, schema, encodeSchema(schema.id + 1, definition, schema));
}

/** False if the hold's time runs out, by either's clock, before the table is such that it `isOver`. */
export async function waitOut(
  { signal }: TableContext,
  state: TableState,
  { timeMs, barrierMs = 0 }: Hold,
  isOver: (now: TableState) => boolean,
): Promise<boolean> {
  for (let waitedMs = 0; Math.max(waitedMs, Date.now() - timeMs) < barrierMs; ) {
    const delayMs = Math.min(waitedMs / 4 + 1, MAX_POLL_MS);
    await pause(delayMs, signal);
    waitedMs += delayMs;
    if (isOver(await state.table.successorOf(state, signal))) return true;
  }
  return false;
}

/** The state whose columns the commit after `parent` must suit. */
export async function afterClaim(context: TableContext, parent: TableState): Promise<TableState> {
  const claim = claimOf(parent);
  if (!claim) return parent;
  const isOver = await waitOut(context, parent, claim, (now) => claimOf(now)?.number !== claim.number);
  if (!isOver) await revokeClaim(context, parent);
  return parent.table.successorOf(parent, context.signal);
}
