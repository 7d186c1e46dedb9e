// Creates the one file that makes a change take effect, and finds out whether it did.
import { hasCode, VarietalError } from "../core/errors.js";
import { throwIfCancelled } from "../storage/failures.js";
import { describeLocation, type Location } from "../storage/storage.js";
import type { TableContext } from "./table-state.js";

const ATTEMPTS = 3;

/** "lost": the change can never take effect. "absent": it has not so far. */
export type Outcome = "won" | "lost" | "absent";

/**
 * Whether the change took effect. What the store answers settles nothing: a request that failed may have been carried
 * out, one that was sent again may have met its own file, and a name may be free only because its file has expired. So
 * `judge` reads back what is there, and is told whether the store has said that it made the file. It cannot
 * be cancelled once it has begun.
 */
export async function publish(
  context: TableContext,
  location: Location,
  bytes: Uint8Array,
  judge: (isMade: boolean) => Promise<Outcome>,
): Promise<boolean> {
  const { storage, path } = location;
  const file = describeLocation(location);
  throwIfCancelled(context.signal);
  context.hasWritten = true;
  let cause: unknown;
  let isAnswered = false;
  let isMade = false;
  let outcome: Outcome | undefined;
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    try {
      if (!isAnswered) isMade = (await storage.create?.(path, bytes)) === true;
      isAnswered = true;
    } catch (error) {
      cause = error;
    }
    try {
      outcome = await judge(isMade);
      if (outcome !== "absent") return outcome === "won";
    } catch (error) {
      [cause, outcome] = [error, undefined];
    }
  }
  // No request to this machine's disk, and none that was refused, can still be on its way.
  const isRefused = hasCode(cause, "ACCESS_DENIED", "MEMORY_LIMIT");
  if (outcome && !isAnswered && (storage.localPath || isRefused)) throw cause;
  const detail = cause instanceof VarietalError ? cause.reason : (cause ?? "it does not show a file that it has made");
  throw new VarietalError(
    "COMMIT_UNKNOWN",
    `The storage failed, and the change may or may not have been made: ${detail}`,
    {
      file,
      cause,
      hint: "The table is whole either way. Look at it before you repeat the statement.",
    },
  );
}
