// Adds one entry to a table's log.
import { isKeyed } from "../../catalog/key-rules.js";
import { fetchLogFile, logOf } from "../../catalog/log.js";
import { barrierOf, type LiveState, logFile, offsetsOf, sealedLogOf } from "../../catalog/log-state.js";
import { type Outcome, publish } from "../../catalog/publish.js";
import type { TableState } from "../../catalog/table-state.js";
import { VarietalError } from "../../core/errors.js";
import type { Execution } from "../../exec/execution.js";
import { decodeLogFile, type EntryHeader, encodeLogFile, type Offsets } from "../../formats/log/entry.js";
import { randomId } from "../../storage/random-id.js";
import { immutableFile } from "../../storage/stored-file.js";
import { admit } from "../upsert/admit.js";
import { waitOut } from "./claim.js";
import { seenKeys } from "./keys.js";
import type { PreparedRows } from "./prepare.js";
import { lift } from "./seal.js";

const WRITER_ID_BYTES = 8;

export interface BatchConditions {
  /** The batch is left out if the table has seen this key. */
  readonly key?: string;
  /**
   * The batch moves each offset that `to` names. It is left out unless each is now as in `from`, or is in neither the
   * table nor `from`. So of consumers that have read the same messages, one adds them.
   */
  readonly offsets?: { readonly from: Offsets; readonly to: Offsets };
}

export interface PreparedBatch extends BatchConditions, Pick<PreparedRows, "parts"> {}

export class Appender {
  #writer = randomId(WRITER_ID_BYTES);

  /**
   * Logs the batches whose conditions hold, or else a barrier, and says which those were and what the table is then.
   * Undefined, with nothing logged, if the table's schema is no longer that of `state`. One call at a time.
   *
   * Whoever gets a number has read all the entries before it. So conditions are settled here, and readers take the log
   * as it is.
   */
  async append(
    execution: Execution,
    state: TableState,
    batches: readonly PreparedBatch[],
    barrierMs?: number,
  ): Promise<{ isAdded: boolean[]; live: LiveState; entry?: EntryHeader } | undefined> {
    const log = logOf(state);
    for (;;) {
      const live = await log.read(execution, state);
      if (live.state.schema.id !== state.schema.id) return undefined;
      live.state.checkWritable();
      const barrier = barrierOf(live);
      if (barrier) {
        await outlast(execution, live.state, barrier);
        continue;
      }
      const chosen = await choose(execution, live, batches);
      if (!chosen) continue;
      const { isAdded, keys, offsets } = chosen;
      const offered = batches.flatMap((batch, index) => (isAdded[index] ? batch.parts : []));
      const parts = offered.length > 0 && isKeyed(state.definition) ? await admit(execution, live, offered) : offered;
      if (!parts) continue;
      if (parts.length === 0 && !keys && !offsets && !barrierMs) return { isAdded, live };
      const header: EntryHeader = {
        number: live.end + 1,
        writer: this.#writer,
        timeMs: Date.now(),
        keys,
        offsets,
        barrierMs,
        parts: parts.map(({ schemaId, rowCount, size, crc }) => ({ schemaId, rowCount, size, crc })),
      };
      const bytes = encodeLogFile(
        execution.arena,
        header,
        parts.map((part) => part.bytes),
      );
      const location = logFile(state, "entry", header.number);
      try {
        if (!(await publish(execution, location, bytes, (isMade) => judge(execution, state, header, isMade)))) continue;
      } catch (error) {
        // The entry may yet appear, and must not then be taken for a later one of ours.
        this.#writer = randomId(WRITER_ID_BYTES);
        throw error;
      }
      // The rows are durable whatever becomes of this, and the next reader would find them in the log.
      const file = immutableFile(location, bytes.length, "");
      const { engine } = execution;
      try {
        if (!engine.lost) await log.accept(execution, state, header.number, { file, bytes }, true);
      } catch (error) {
        if (!(error instanceof VarietalError)) engine.abandon(error);
      }
      return { isAdded, live: log.extended(live), entry: header };
    }
  }
}

/** Waits for a barrier to be sealed, and seals it once its writer has had its time, by either's clock. */
async function outlast(execution: Execution, state: TableState, barrier: EntryHeader): Promise<void> {
  const isSealed = (now: TableState): boolean => sealedLogOf(now).position >= barrier.number;
  if (!(await waitOut(execution, state, barrier, isSealed))) await lift(execution, state, barrier);
}

async function choose(
  execution: Execution,
  live: LiveState,
  batches: readonly PreparedBatch[],
): Promise<(Pick<EntryHeader, "keys" | "offsets"> & { isAdded: boolean[] }) | undefined> {
  const seen = await seenKeys(
    execution,
    live,
    batches.flatMap(({ key }) => key ?? []),
  );
  if (!seen) return undefined;
  const keys: string[] = [];
  let moved: Offsets | undefined;
  const isAdded = batches.map(({ key, offsets }) => {
    if (key !== undefined && seen.has(key)) return false;
    if (offsets) {
      const now = { ...offsetsOf(live), ...moved };
      if (Object.keys(offsets.to).some((name) => now[name] !== offsets.from[name])) return false;
      moved = { ...moved, ...offsets.to };
    }
    if (key === undefined) return true;
    keys.push(key);
    seen.add(key);
    return true;
  });
  return { isAdded, keys: keys.length > 0 ? keys : undefined, offsets: moved };
}

/** The snapshot is read last: if it has not sealed the number, then the number has never expired. */
async function judge(execution: Execution, state: TableState, ours: EntryHeader, isMade: boolean): Promise<Outcome> {
  const { number, writer } = ours;
  const location = logFile(state, "entry", number);
  const stored = isMade ? undefined : await fetchLogFile(location);
  const newest = await state.table.current();
  if (newest?.id !== state.id) {
    await location.storage.delete?.(location.path);
    return "lost";
  }
  const { position, writers = [], writersAfter = 0 } = sealedLogOf(newest);
  if (position < number) {
    if (!stored) return isMade ? "won" : "absent";
    const { header } = decodeLogFile<EntryHeader>(execution.arena, stored.bytes, stored.file.name);
    return header.writer === writer ? "won" : "lost";
  }
  // Either the entry has been sealed at once, or the number was free only because it had expired.
  if (writers.some(([name, last]) => name === writer && last === number)) return "won";
  if (number > writersAfter) return "lost";
  throw new VarietalError("IO_ERROR", "The writer was paused until the log that could tell had been sealed");
}
