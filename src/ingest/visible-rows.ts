// What FROM gets for one of the database's own tables.
import { type Half, segmentsIn } from "../catalog/hybrid.js";
import { isKeyed } from "../catalog/key-rules.js";
import { logOf, readIfUnchanged } from "../catalog/log.js";
import { LiveScan } from "../catalog/log-scan.js";
import { type LiveState, withoutLog } from "../catalog/log-state.js";
import { MaskedScan } from "../catalog/masked-scan.js";
import { OwnScan } from "../catalog/own-scan.js";
import type { OwnTable } from "../catalog/own-table.js";
import { pastState, type TableState } from "../catalog/table-state.js";
import type { Execution } from "../exec/execution.js";
import type { VersionSelector } from "../formats/paimon/index.js";
import { coveredRows } from "./hybrid/covered-rows.js";
import { keysOf } from "./upsert/table-keys.js";

/** Without `selector`, it is of `known` or a later state, and has every row that has been acknowledged. */
export async function scanVisible(
  execution: Execution,
  known: TableState,
  half?: Half,
  selector?: VersionSelector,
): Promise<OwnScan> {
  if (selector) return scanSealed(execution, await pastState(execution, known, selector), half);
  return scanOf(execution, await logOf(known).read(execution, known), half);
}

/** As `scanVisible`, if the table is as this process last read it. It saves finding the table first. */
export async function scanIfUnchanged(execution: Execution, table: OwnTable): Promise<OwnScan | undefined> {
  const live = await readIfUnchanged(execution, table);
  return live?.state.isOurs ? scanOf(execution, live, undefined) : undefined;
}

/** The table as its snapshot has it, without the log. */
export function scanSealed(execution: Execution, state: TableState, half: Half | undefined): Promise<OwnScan> {
  return scanOf(execution, withoutLog(state), half);
}

async function scanOf(execution: Execution, live: LiveState, half: Half | undefined): Promise<OwnScan> {
  const { files } = execution.engine;
  const { state } = live;
  const hasLog = live.rows.rowCount > 0 && half !== "offline";
  const isHybrid = state.definition.tableType === "hybrid";
  if (isHybrid ? !half : hasLog && isKeyed(state.definition)) {
    const masks = await (isHybrid ? coveredRows(execution, live) : keysOf(state).effectOf(execution, live));
    if (masks.live !== live) execution.onClose(state.table.hold(masks.live.state));
    return new MaskedScan(execution, files, masks, await masks.live.state.segments(execution));
  }
  const only = half && segmentsIn(half, await state.segments(execution));
  return hasLog ? new LiveScan(execution, files, live, only) : new OwnScan(execution, files, state, only);
}
