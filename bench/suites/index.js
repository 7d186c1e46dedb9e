import { adhoc } from "./adhoc.js";
import { catalog } from "./catalog.js";
import { cold } from "./cold.js";
import { command } from "./command.js";
import { formats } from "./formats.js";
import { growth } from "./growth.js";
import { indexes } from "./indexes.js";
import { json } from "./json.js";
import { layouts } from "./layouts.js";
import { load } from "./load.js";
import { operators } from "./operators.js";
import { overhead } from "./overhead.js";
import { ingestion, inserts, soak } from "./realtime.js";
import { footprint, runtimes } from "./runtimes.js";
import { segments } from "./segments.js";
import { clients, fairness, server } from "./server.js";
import { shapes } from "./shapes.js";
import { streams } from "./streams.js";
import { upsert } from "./upsert.js";
import { tables, warm } from "./warm.js";

/**
 * In the order they run. A suite takes the `Runner` and resolves to its `title`, `blocks` of Markdown, and `targets`
 * (see `targetsTable`). One that times something other than the queries can use `median` and `runner.saved` directly.
 */
export const SUITES = {
  tables,
  adhoc,
  warm,
  cold,
  json,
  load,
  formats,
  inserts,
  shapes,
  ingestion,
  soak,
  streams,
  upsert,
  segments,
  overhead,
  layouts,
  catalog,
  operators,
  runtimes,
  footprint,
  indexes,
  growth,
  command,
  server,
  fairness,
  clients,
};
