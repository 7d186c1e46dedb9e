// Gives a commit or a new schema a place among the entries of the log, by holding inserts back while it is made.
import { mergesVersions } from "../../catalog/key-rules.js";
import type { TableState } from "../../catalog/table-state.js";
import type { Warehouse } from "../../catalog/warehouse.js";
import { hasCode } from "../../core/errors.js";
import type { Execution } from "../../exec/execution.js";
import type { EntryHeader } from "../../formats/log/entry.js";
import { DOCUMENT_COLUMN } from "../../segment/segment.js";
import { type Change, commit } from "../commit.js";
import { Appender } from "./append.js";
import { CLAIM, type Claim, claimOf } from "./claim.js";
import { lift, lifting, seal } from "./seal.js";

/** If this process dies, inserts wait no longer. It doubles whenever the work has needed more. */
const FIRST_BARRIER_MS = 2000;

/**
 * Runs `work` once all the rows before a barrier are sealed. None is logged after that until a commit has sealed the
 * barrier too. If that commit was a waiting writer's, `work` gives undefined, and all is done again.
 */
async function behindBarrier(
  execution: Execution,
  state: TableState,
  work: (barrier: EntryHeader) => Promise<TableState | undefined>,
): Promise<TableState> {
  for (let barrierMs = FIRST_BARRIER_MS; ; ) {
    const current = await state.table.successorOf(state, execution.signal);
    const barrier = (await new Appender().append(execution, current, [], barrierMs))?.entry;
    if (!barrier) continue;
    await seal(execution, current);
    const after = await work(barrier);
    if (after) return after;
    barrierMs *= 2;
  }
}

/** As `commit`, but no record is merged onto a row that the change removes. Only progress depends on clocks. */
export function commitBetweenMerges(
  execution: Execution,
  state: TableState,
  changeOf: (parent: TableState) => Promise<Change | undefined>,
): Promise<TableState> {
  if (!mergesVersions(state.definition)) return commit(execution, state, changeOf);
  return behindBarrier(execution, state, async (barrier) => {
    let lifted: Change["carried"];
    const after = await commit(execution, state, async (parent) => {
      lifted = lifting(parent, barrier);
      if (!lifted) return undefined;
      const change = await changeOf(parent);
      return { kind: "append", ...change, carried: { ...change?.carried, ...lifted } };
    });
    return lifted && after;
  });
}

/** As `Warehouse.alter`, but the state that `change` is given has every record that has keys under `_doc` in the old schema. */
export async function alterBetweenRecords(
  execution: Execution,
  warehouse: Warehouse,
  state: TableState,
  change: Parameters<Warehouse["alter"]>[2],
): Promise<TableState> {
  const alterIf = async (holds: (current: TableState) => boolean): Promise<TableState | undefined> => {
    let isHeld = false;
    const after = await warehouse.alter(execution, state, (definition, current) => {
      isHeld = holds(current);
      return isHeld ? change(definition, current) : undefined;
    });
    return isHeld ? after : undefined;
  };
  const alterBehind = async (barrier: EntryHeader): Promise<TableState | undefined> => {
    const { number, timeMs, barrierMs } = barrier;
    let maySchemaAppear = false;
    try {
      await commit(execution, state, (parent) => {
        const claim: Claim = { number, timeMs, barrierMs, schemaId: parent.schema.id };
        return lifting(parent, barrier) && { kind: "append", carried: { [CLAIM]: claim } };
      });
      return await alterIf((current) => claimOf(current)?.number === number);
    } catch (error) {
      maySchemaAppear = hasCode(error, "COMMIT_UNKNOWN");
      throw error;
    } finally {
      // If this fails, the next writer does it.
      await lift(execution, state, barrier, !maySchemaAppear).catch(() => {});
    }
  };
  // To gain `_doc` is itself to take the next schema.
  const altered = await alterIf(({ definition }) => !definition.columns.some(({ name }) => name === DOCUMENT_COLUMN));
  return altered ?? behindBarrier(execution, state, alterBehind);
}
