import { Writable } from "node:stream";
import { setImmediate } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import { printResults } from "../../src/cli/print.js";
import { errorText } from "../../src/cli/terminal.js";
import { VarietalError } from "../../src/core/errors.js";
import { VARCHAR } from "../../src/core/types.js";
import { columnOf, resultOf } from "../results/support.js";
import { collector, streamOf } from "./support.js";

/** Batches without end, each larger than a stream's buffer. */
function endless() {
  const state = { taken: 0, closed: false };
  const result = columnOf(VARCHAR, ["x".repeat(100_000)]);
  Object.assign(result.firstBatch, { printed: new Uint8Array(100_000) });
  async function* results() {
    try {
      for (; ; state.taken++) yield result;
    } finally {
      state.closed = true;
    }
  }
  return { state, results: results() };
}

function failingWith(code: string) {
  return new Writable({ write: (_, __, done) => done(Object.assign(new Error(code), { code })) });
}

describe.each(["jsonl", "csv", "arrow"] as const)("%s", (format) => {
  it("waits for a slow reader, and can be cancelled meanwhile", async () => {
    const { state, results } = endless();
    const controller = new AbortController();
    const streams = { stdout: new Writable({ write: () => {} }), stderr: collector() };
    const printing = printResults(results, format, streams, controller.signal);
    for (let turn = 0; turn < 20; turn++) await setImmediate();
    expect(state.taken).toBe(0);
    controller.abort();
    await expect(printing).rejects.toThrow("aborted");
    expect(state.closed).toBe(true);
  });

  it("ends the query quietly when the reader leaves", async () => {
    const { state, results } = endless();
    const stderr = collector();
    await printResults(results, format, { stdout: failingWith("EPIPE"), stderr });
    expect([state.closed, String(stderr.bytes())]).toEqual([true, ""]);
  });
});

it("reports any other failure to write", async () => {
  const printing = printResults(endless().results, "csv", { stdout: failingWith("ENOSPC"), stderr: collector() });
  await expect(printing).rejects.toMatchObject({ code: "IO_ERROR", message: "Cannot write the result: ENOSPC" });
});

it("prints each warning once, apart from the rows", async () => {
  const streams = { stdout: collector(), stderr: collector() };
  const results = [["a"], ["a", "b\x1b"]].map((warnings) => resultOf([], [], warnings));
  await printResults(streamOf(results), "jsonl", streams);
  expect(String(streams.stderr.bytes())).toBe("Warning: a\nWarning: b\\u001b\n");
  expect(streams.stdout.bytes()).toHaveLength(0);
});

it("writes an error as its code and message, with quoted data made inert", () => {
  const error = new VarietalError("BAD_JSON", "Unexpected \x1b", { file: "a.jsonl", line: 2, hint: "Fix it." });
  expect(errorText(error)).toBe("BAD_JSON: Unexpected \\u001b (a.jsonl, line 2)\nHint: Fix it.\n");
});
