// What every subcommand that opens a database shares.
import type { Command } from "commander";
import { type Database, open, VarietalError } from "../node/index.js";
import { parseBytes, parseCount } from "./arguments.js";

export interface DatabaseOptions {
  readonly db?: string;
  readonly threads?: number;
  readonly memoryLimit?: number;
  readonly timeZone?: string;
  readonly readOnly?: boolean;
  readonly responsive?: boolean;
}

export function addDatabaseOptions(command: Command): Command {
  return command
    .option("--db <dir>", "the database to open (default: an empty one in memory)")
    .option("--threads <count>", "threads to compute on", parseCount)
    .option("--memory-limit <size>", "bytes, or a size such as 512MB", parseBytes)
    .option("--time-zone <zone>", "an IANA name such as Europe/Paris (default: UTC)");
}

export function checkHasDatabase({ db }: DatabaseOptions): void {
  if (db === undefined) throw new VarietalError("INVALID_ARGUMENT", "No database was given", { hint: "Add --db DIR." });
}

export function openDatabase({
  db,
  threads,
  memoryLimit,
  timeZone,
  readOnly,
  responsive,
}: DatabaseOptions): Promise<Database> {
  return open(db, { threads, memoryLimit, timeZone, readOnly, responsive });
}

/** Whatever fails after Ctrl-C is due to that, but the user must still hear of a commit that may have been made. */
export function asInterruption(error: unknown, signal: AbortSignal): unknown {
  const isUnknown = error instanceof VarietalError && error.code === "COMMIT_UNKNOWN";
  return signal.aborted && !isUnknown ? new VarietalError("CANCELLED", "Interrupted") : error;
}

/** Runs `work` and closes the database. Ctrl-C aborts `signal`; a second Ctrl-C ends the process at once. */
export async function withDatabase(
  options: DatabaseOptions,
  work: (database: Database, signal: AbortSignal) => Promise<void>,
): Promise<void> {
  const database = await openDatabase(options);
  const controller = new AbortController();
  const cancel = () => controller.abort();
  process.once("SIGINT", cancel);
  try {
    await work(database, controller.signal);
  } catch (error) {
    throw asInterruption(error, controller.signal);
  } finally {
    process.off("SIGINT", cancel);
    await database.close();
  }
}
