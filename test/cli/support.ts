import { Writable } from "node:stream";
import type { QueryResult } from "../../src/api/result.js";
import { type FormatName, formFor, printResults } from "../../src/cli/print.js";
import { openForTest } from "../support/database.js";

export function collector(traits = {}) {
  const chunks: Buffer[] = [];
  const write = (chunk: Buffer, _: string, done: () => void) => {
    chunks.push(chunk);
    done();
  };
  return Object.assign(new Writable({ write }), traits, { bytes: () => Buffer.concat(chunks) });
}

export async function* streamOf(results: QueryResult[]) {
  yield* results;
}

export async function printedBytes(format: FormatName, results: QueryResult[], traits = {}) {
  const stdout = collector(traits);
  await printResults(streamOf(results), format, { stdout, stderr: collector() });
  return stdout.bytes();
}

export async function printed(format: FormatName, results: QueryResult[], traits = {}) {
  return String(await printedBytes(format, results, traits));
}

export async function printedQuery(format: FormatName, sql: string, parameters: unknown[] = [], traits = {}) {
  const results = (await openForTest({ threads: 1 })).streamAs(formFor(format), sql, parameters, {});
  const stdout = collector(traits);
  await printResults(results, format, { stdout, stderr: collector() });
  return String(stdout.bytes());
}
