// The entry point for Node.

import { createRequire } from "node:module";
import { Database } from "../api/database.js";
import type { OpenOptions } from "../api/options.js";
import { useH3 } from "../functions/geo/h3.js";
import type { Storage } from "../storage/storage.js";
import { nodeStorageHost } from "./storage-host.js";
import { createTemporaryFile } from "./temporary-file.js";
import { nodeThreadHost } from "./thread-host.js";
import { later, nodeWorkers } from "./workers.js";

export * from "../api/public.js";

/** The bundle of `worker.ts`, put in by the build. */
declare const NODE_WORKER_SOURCE: string;

useH3(() => createRequire(import.meta.url)("h3-js"));

const host = {
  ...nodeStorageHost,
  ...nodeThreadHost,
  workers: nodeWorkers(NODE_WORKER_SOURCE),
  later,
  createTemporaryFile,
  // Spelled so that no bundler follows it.
  loadConnector: (type: string) => import(["varietal", type].join("/")),
  defaultMemoryLimit: 2 ** 30,
  pause: (): Promise<void> => new Promise((resolve) => setImmediate(resolve)),
};

/** Opens the database at a path, URL or Storage, or else one in memory. Nothing is created until there is something to store. */
export async function open(location?: string | URL | Storage, options: OpenOptions = {}): Promise<Database> {
  return new Database(host, location, options);
}

/** @internal For `varietal segment`. */
export { buildSegments, pushSegments } from "../api/segment-builds.js";
/** @internal */
export { planSplits, scanSplit } from "../api/splits.js";
/** @internal For the shell. */
export { isLiteralSecret } from "../catalog/secrets.js";
/** @internal */
export { callableNames } from "../functions/registry.js";
/** @internal */
export { tokenize } from "../sql/lexer.js";
/** @internal */
export { MAY_HOLD_SECRETS } from "../sql/parse-catalog.js";
