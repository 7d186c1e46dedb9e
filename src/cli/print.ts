import type { Writable } from "node:stream";
import type { BatchForm } from "../api/printing.js";
import { VarietalError } from "../core/errors.js";
import { formatArrow } from "./formats/arrow.js";
import type { Format, Results } from "./formats/format.js";
import { formatPrinted } from "./formats/printed.js";
import { formatTable } from "./formats/table.js";
import { escapeControls } from "./terminal.js";

const FORMATS = {
  table: formatTable,
  jsonl: formatPrinted,
  csv: formatPrinted,
  arrow: formatArrow,
} satisfies Record<string, Format>;

export type FormatName = keyof typeof FORMATS;
export const FORMAT_NAMES = Object.keys(FORMATS);

/** The form in which `printResults` must be given the results. */
export function formFor(format: FormatName): BatchForm {
  return format === "jsonl" || format === "csv" ? format : "columns";
}

export interface Streams {
  readonly stdout: Writable & { readonly isTTY?: boolean; hasColors?(): boolean };
  readonly stderr: Writable;
}

/** Takes results only as fast as `stdout` takes text, and stops quietly when its reader leaves. Warnings come last. */
export async function printResults(
  results: Results,
  format: FormatName,
  { stdout, stderr }: Streams,
  signal?: AbortSignal,
): Promise<void> {
  const warnings = new Set<string>();
  async function* notingWarnings(): Results {
    for await (const result of results) {
      for (const warning of result.warnings) warnings.add(warning);
      yield result;
    }
  }
  const isTerminal = stdout.isTTY === true;
  const chunks = FORMATS[format](notingWarnings(), { isTerminal, hasColours: isTerminal && !!stdout.hasColors?.() });
  // A failed write reaches its callback. Without a listener it would also end the process.
  stdout.once("error", () => {});
  for await (const chunk of chunks) {
    const failure = await write(stdout, chunk, signal);
    if (failure?.code === "EPIPE") break;
    if (failure) throw new VarietalError("IO_ERROR", `Cannot write the result: ${failure.message}`, { cause: failure });
  }
  for (const warning of warnings) stderr.write(`Warning: ${escapeControls(warning)}\n`);
}

/** Resolves once the stream has taken the chunk, or has failed to. `pipeline` cannot be aborted while a reader stalls. */
function write(
  stream: Writable,
  chunk: string | Uint8Array,
  signal?: AbortSignal,
): Promise<NodeJS.ErrnoException | null | undefined> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const abort = () => reject(signal?.reason);
    signal?.addEventListener("abort", abort);
    stream.write(chunk, (failure) => {
      signal?.removeEventListener("abort", abort);
      // Files and terminals are written synchronously, and a signal handler needs a turn of the event loop.
      setImmediate(resolve, failure);
    });
  });
}
