import { invalid, VarietalError } from "../core/errors.js";
import type { Host } from "../core/host.js";
import { embeddedModules, type WasmModules } from "../core/modules.js";
import { didYouMean } from "../core/nearest.js";
import type { HostCodecs } from "../core/runtime.js";
import { parseSize } from "../core/size.js";
import { validateTimeZone } from "../core/time-zone.js";
import { DEFAULT_TUNING, type EngineSettings } from "../exec/engine.js";
import type { Progress } from "../exec/execution.js";
import type { Tuning } from "../segment/segment.js";
import { DIALECTS, type Dialect } from "../sql/lexer.js";
import type { StorageOptions } from "../storage/options.js";

export interface OpenOptions {
  /** The calling thread counts as one. By default, a thread for each core, up to 8. */
  readonly threads?: number;
  /** For servers: a further thread computes in the calling one's place, which stays free for short queries and I/O. */
  readonly responsive?: boolean;
  /** Bytes, or a size such as `"512MB"`; at most 4 GB. By default 1 GB, and 64 MB on the edge. */
  readonly memoryLimit?: number | string;
  /** Refuses every statement that would write. */
  readonly readOnly?: boolean;
  /** The zone whose wall-clock time a DATETIME is: an IANA name, or an offset such as `+08:00`. UTC by default. */
  readonly timeZone?: string;
  readonly storage?: StorageOptions;
  /** Whether SQL may name files, URLs and catalogs, besides registered files. True by default. */
  readonly externalAccess?: boolean;
  /** Compiled modules to use in place of those in the bundle. */
  readonly wasm?: WasmModules;
  /** Decompressors for runtimes that lack them. Node has its own. */
  readonly codecs?: HostCodecs;
  /** @internal Awkward settings, under which answers must stay the same. */
  readonly testing?: Partial<Tuning> & { readonly useRules?: boolean };
}

export interface QueryOptions {
  readonly signal?: AbortSignal;
  readonly timeoutMs?: number;
  /** StarRocks' by default. */
  readonly dialect?: Dialect;
  /** Where unqualified tables are: `database` or `catalog.database`. With it, USE lasts only for the call. */
  readonly database?: string;
  /** With false, the SQL can name no outside file or URL and define no catalog or stream, and USE lasts only for the call. */
  readonly externalAccess?: boolean;
  /** Called every few milliseconds of a long query, and once at its end. */
  readonly onProgress?: (progress: Progress) => void;
}

const OPEN_OPTIONS = [
  "threads",
  "responsive",
  "memoryLimit",
  "readOnly",
  "timeZone",
  "storage",
  "externalAccess",
  "wasm",
  "codecs",
  "testing",
];
const QUERY_OPTIONS = ["signal", "timeoutMs", "dialect", "database", "externalAccess", "onProgress"];

const MAX_DEFAULT_THREADS = 8;
const MAX_THREADS = 256;
const MIN_MEMORY_BYTES = 4 * 2 ** 20;
const MAX_MEMORY_BYTES = 2 ** 32;
/** A thread needs about this much for its batch, its pages and its codec. */
const BYTES_PER_THREAD = 16 * 2 ** 20;

/** A misspelt option would otherwise lift a limit in silence. */
export function checkNames(options: object, known: readonly string[]): void {
  if (typeof options !== "object" || options === null) throw invalid("Options must be an object");
  const stranger = Object.keys(options).find((name) => !known.includes(name));
  if (stranger !== undefined) throw invalid(`There is no option ${stranger}`, didYouMean(stranger, known));
}

function parseMemoryLimit(limit: number | string): number {
  const bytes = typeof limit === "string" ? parseSize(limit) : limit;
  if (typeof bytes === "number" && bytes >= MIN_MEMORY_BYTES && bytes <= MAX_MEMORY_BYTES) return Math.floor(bytes);
  throw invalid(`memoryLimit must be from 4MB to 4GB, and is ${limit}`, 'Give bytes, or a size such as "512MB".');
}

export function engineSettings(options: OpenOptions, host: Host): EngineSettings {
  checkNames(options, OPEN_OPTIONS);
  const { timeZone = "UTC" } = options;
  for (const name of ["readOnly", "externalAccess", "responsive"] as const) {
    if (typeof (options[name] ?? true) !== "boolean") throw invalid(`${name} must be true or false`);
  }
  if (timeZone !== "UTC") validateTimeZone(timeZone);
  const memoryLimit = parseMemoryLimit(options.memoryLimit ?? host.defaultMemoryLimit);
  const affordable = Math.ceil(memoryLimit / BYTES_PER_THREAD);
  const threads = options.threads ?? Math.min(host.workers?.coreCount ?? 1, MAX_DEFAULT_THREADS, affordable);
  if (!Number.isInteger(threads) || threads < 1 || threads > MAX_THREADS) {
    throw invalid(`threads must be a whole number from 1 to ${MAX_THREADS}, and is ${threads}`);
  }
  const tuning = { ...DEFAULT_TUNING, ...options.testing };
  return {
    modules: options.wasm ?? embeddedModules(),
    memoryLimit,
    timeZone,
    threads: host.workers ? threads : 1,
    responsive: host.workers && options.responsive,
    tuning,
  };
}

export function checkQueryOptions(options: QueryOptions): void {
  checkNames(options, QUERY_OPTIONS);
  const { timeoutMs = 0, dialect = "starrocks", database = "", externalAccess = true } = options;
  if (typeof database !== "string") throw invalid("database must be a name");
  if (typeof externalAccess !== "boolean") throw invalid("externalAccess must be true or false");
  if (typeof timeoutMs !== "number" || !(timeoutMs >= 0)) throw invalid("timeoutMs must be a number, 0 or more");
  if (!DIALECTS.includes(dialect))
    throw new VarietalError("UNSUPPORTED", `The dialect ${dialect} is not supported`, {
      hint: `There are ${DIALECTS.join(" and ")}.`,
    });
}

/** Pinot's option `timeoutMs` can shorten the caller's timeout, and never lengthen it. */
export function withWrittenOptions(options: QueryOptions, written: ReadonlyMap<string, string>): QueryOptions {
  if (written.get("skipupsert")?.toLowerCase() === "true") {
    throw new VarietalError("UNSUPPORTED", "skipUpsert is not supported: a key's earlier versions are not kept", {
      hint: "To keep them, insert the records into a table with no primary key as well.",
    });
  }
  const timeoutMs = Number(written.get("timeoutms"));
  return timeoutMs > 0 ? { ...options, timeoutMs: Math.min(timeoutMs, options.timeoutMs ?? timeoutMs) } : options;
}
