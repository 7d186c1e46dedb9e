import { hasCode, VarietalError } from "../core/errors.js";
import type { FileStatus } from "./storage.js";

export function fileNotFound(file: string): VarietalError {
  return new VarietalError("FILE_NOT_FOUND", "The file does not exist", {
    file,
    hint: "Check the name. If the file was removed while it was being read, run the query again.",
  });
}

export function fileChanged(file: string): VarietalError {
  return new VarietalError("FILE_CHANGED", "The file changed while it was being read", {
    file,
    hint: "Run the query again once nothing is writing to the file.",
  });
}

/** Throws FILE_CHANGED unless `actual` is the file that was expected. Parts that either lacks are not compared. */
export function checkUnchanged(
  file: string,
  expected: Partial<FileStatus> | undefined,
  actual: Partial<FileStatus>,
): void {
  const differs = <T>(a: T | undefined, b: T | undefined) => a !== undefined && b !== undefined && a !== b;
  if (differs(expected?.version, actual.version)) throw fileChanged(file);
  if (!differs(expected?.size, actual.size)) return;
  throw new VarietalError("FILE_CHANGED", `The file has ${actual.size} bytes where ${expected?.size} were expected`, {
    file,
    hint: "It was replaced or cut short. Run the query again once nothing is writing to it.",
  });
}

export function throwIfCancelled(signal: AbortSignal | undefined): void {
  if (!signal?.aborted) return;
  if (signal.reason instanceof VarietalError) throw signal.reason;
  throw new VarietalError("CANCELLED", "The operation was cancelled", { cause: signal.reason });
}

export function isMissing(error: unknown): boolean {
  return hasCode(error, "FILE_NOT_FOUND");
}

/** The result of `work`, or undefined if it fails with FILE_NOT_FOUND. */
export async function unlessMissing<T>(work: Promise<T>): Promise<T | undefined> {
  try {
    return await work;
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}
