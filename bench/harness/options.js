import { availableParallelism } from "node:os";
import { parseArgs } from "node:util";
import { SUITES } from "../suites/index.js";
import { QUERIES } from "../workloads/index.js";

const LIMIT_SECONDS_PER_MILLION_ROWS = 8;

export const USAGE = `Usage: npm run bench -- [options]

  --suite LIST     Any of ${Object.keys(SUITES).join(",")} (default: all)
  --queries LIST   Such as S1,O3, or social or orders (default: all)
  --cases PATTERN  The operator cases, shapes or ad hoc queries whose names match, such as "^ssb|sort" (default: all)
  --rows N         Rows in each workload, such as 100k or 10M (default: 1M)
  --threads N      Threads for every engine (default: one for each core)
  --only varietal  Time only Varietal, against the peers' last saved figures
  --only peers     Time only the peers, and save their figures
  --limit SECONDS  Interrupt a peer's cold query after this long (default: ${LIMIT_SECONDS_PER_MILLION_ROWS} for each million rows)`;

/** Throws on arguments that it does not understand. */
export function parseOptions(args) {
  const text = { type: "string" };
  const options = { suite: text, queries: text, cases: text, rows: text, threads: text, only: text, limit: text };
  const { values } = parseArgs({ args, options: { ...options, help: { type: "boolean" } } });
  const rowCount = count("rows", values.rows ?? "1M");
  const defaultLimit = LIMIT_SECONDS_PER_MILLION_ROWS * Math.ceil(rowCount / 1e6);
  if (![undefined, "varietal", "peers"].includes(values.only)) throw new Error("--only takes varietal or peers");
  return {
    help: values.help,
    suites: choose("suite", values.suite, Object.entries(SUITES), ([name]) => [name]),
    queries: choose("queries", values.queries, QUERIES, ({ id, workload }) => [id, workload.name]),
    cases: new RegExp(values.cases ?? ""),
    rowCount,
    threads: count("threads", values.threads ?? availableParallelism()),
    only: values.only,
    limitMs: 1000 * count("limit", values.limit ?? defaultLimit),
  };
}

function count(flag, text) {
  const match = /^([1-9]\d*)([km]?)$/i.exec(text);
  if (!match) throw new Error(`--${flag} takes a positive whole number, not "${text}"`);
  return Number(match[1]) * { "": 1, k: 1e3, m: 1e6 }[match[2].toLowerCase()];
}

function choose(flag, list, items, namesOf) {
  if (list === undefined) return items;
  const wanted = list.split(",");
  const unknown = wanted.find((name) => !items.some((item) => namesOf(item).includes(name)));
  if (unknown !== undefined) throw new Error(`--${flag} does not know "${unknown}"`);
  return items.filter((item) => namesOf(item).some((name) => wanted.includes(name)));
}
