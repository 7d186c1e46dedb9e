// Whole reads of the small files that hold metadata, and the search for the last of a numbered run.
import type { Location } from "./storage.js";
import { collectBytes } from "./stored-file.js";

export function readWhole({ storage, path }: Location, signal?: AbortSignal): Promise<Uint8Array> {
  return collectBytes(storage.stream(path, { signal }));
}

export async function readText(location: Location, signal?: AbortSignal): Promise<string> {
  return new TextDecoder().decode(await readWhole(location, signal));
}

export async function exists({ storage, path }: Location, signal?: AbortSignal): Promise<boolean> {
  return (await storage.stat(path, { signal })) !== undefined;
}

/** Of files that are numbered with no gaps from `start` on. It needs no listing, and one look-up if `start` is the last. */
export async function lastNumber(
  start: number,
  locate: (number: number) => Location,
  signal?: AbortSignal,
): Promise<number> {
  let [last, step] = [start, 1];
  for (; step < 2 ** 40 && (await exists(locate(last + step), signal)); step *= 2) last += step;
  for (step /= 2; step >= 1; step /= 2) if (await exists(locate(last + step), signal)) last += step;
  return last;
}
