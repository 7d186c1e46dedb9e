// JSON Lines and CSV, which the engine has printed.
import { escapeControlsInLines } from "../terminal.js";
import type { Destination, Results } from "./format.js";

const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

export async function* formatPrinted(
  results: Results,
  { isTerminal }: Destination,
): AsyncIterable<string | Uint8Array> {
  for await (const { firstBatch } of results) {
    const lines = firstBatch?.printed;
    if (lines) yield isTerminal ? escapeControlsInLines(decoder.decode(lines)) : lines;
  }
}
