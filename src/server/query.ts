// POST /query: SQL in, and JSON or Arrow out.
import type { Parameters, QueryOptions } from "../api/public.js";
import { ipcStream } from "../output/ipc-stream.js";
import { jsonAnswer } from "../output/json-answer.js";
import type { Exchange, Piece } from "./exchange.js";
import { Refusal } from "./failures.js";

interface Query extends Pick<QueryOptions, "dialect" | "database" | "timeoutMs"> {
  readonly sql: string;
  readonly params?: Parameters;
  readonly maxRows?: number;
}

const ARROW = "application/vnd.apache.arrow.stream";
const FIELDS = ["sql", "params", "dialect", "database", "timeoutMs", "maxRows"];
/** No shorter integer is rounded by a double. */
const LONG_DIGITS = /\d{16}/;
/** Parsing cannot be interrupted, and takes about a hundred bytes of memory for a character. */
const MAX_SQL_LENGTH = 1_000_000;
/** Clients refuse headers of more than a few kilobytes. */
const MAX_WARNING_BYTES = 1000;

const decoder = new TextDecoder("utf-8", { fatal: true });

export async function bodyText(exchange: Exchange): Promise<string> {
  const body = await exchange.body();
  try {
    return decoder.decode(body);
  } catch {
    throw new Refusal("BAD_REQUEST", "The body is not UTF-8");
  }
}

function checkLength(sql: string): void {
  if (sql.length <= MAX_SQL_LENGTH) return;
  const advice = "Send long values as params, and rows to /tables/NAME/insert.";
  throw new Refusal("BODY_TOO_LARGE", `The SQL is longer than ${MAX_SQL_LENGTH} characters. ${advice}`);
}

export function parseQuery(text: string): { readonly sql: string } & Record<string, unknown> {
  let parsed: ReturnType<typeof parseQuery> | null;
  try {
    parsed = JSON.parse(text);
  } catch (error) {
    throw new Refusal("BAD_REQUEST", `The body is not JSON: ${(error as Error).message}`);
  }
  if (typeof parsed?.sql !== "string") throw new Refusal("BAD_REQUEST", 'The body must be an object with "sql"');
  checkLength(parsed.sql);
  return parsed;
}

/** No SQL starts with a brace, and clients such as curl do not say what they send. */
async function queryOf(exchange: Exchange): Promise<Query> {
  const text = await bodyText(exchange);
  if (!/^\s*\{/.test(text)) {
    checkLength(text);
    return { sql: text };
  }
  const query: Query = parseQuery(text);
  const stranger = Object.keys(query).find((name) => !FIELDS.includes(name));
  if (stranger !== undefined)
    throw new Refusal("BAD_REQUEST", `There is no field ${stranger}. There are ${FIELDS.join(", ")}.`);
  for (const name of ["timeoutMs", "maxRows"] as const) {
    const value = query[name];
    if (value !== undefined && !(Number.isInteger(value) && value >= 0))
      throw new Refusal("BAD_REQUEST", `${name} must be a whole number, 0 or more`);
  }
  if (!query.params || !LONG_DIGITS.test(text)) return query;
  const exact = await exchange.db.query<Query>("SELECT parse_json(?) -> 'params' AS params", [text]);
  return { ...query, params: withIntegersOf(query.params, exact.rows[0].params) as Parameters };
}

/** Only the integers are taken from `exact`, where a long fraction is text. */
function withIntegersOf(parsed: unknown, exact: unknown): unknown {
  if (typeof parsed !== "object" || parsed === null) return typeof exact === "bigint" ? exact : parsed;
  const at = (value: unknown, key: string | number) => withIntegersOf(value, (exact as Record<string, unknown>)?.[key]);
  if (Array.isArray(parsed)) return parsed.map(at);
  return Object.fromEntries(Object.entries(parsed).map(([key, value]) => [key, at(value, key)]));
}

export async function answerQuery(exchange: Exchange): Promise<Response> {
  const { db, request, countResult } = exchange;
  const { sql, params, maxRows, ...asked } = await queryOf(exchange);
  if (!request.headers.get("accept")?.includes(ARROW)) {
    const pieces = await exchange.run(asked, (options) =>
      jsonAnswer(db.streamJson(sql, params, options), maxRows ?? Infinity, countResult),
    );
    return exchange.respond(pieces, { "content-type": "application/json" });
  }
  if (maxRows !== undefined) throw new Refusal("BAD_REQUEST", "maxRows is only for JSON. Use LIMIT.");
  const pieces: Piece[] = [];
  let warnings: readonly string[] = [];
  async function* results(options: QueryOptions) {
    for await (const result of db.stream(sql, params, options)) {
      warnings = result.warnings;
      yield result;
    }
  }
  await exchange.run(asked, async (options) => {
    for await (const piece of ipcStream(results(options))) {
      countResult(piece.length);
      pieces.push(piece as Piece);
    }
  });
  return exchange.respond(pieces, { "content-type": ARROW, ...warningHeader(warnings) });
}

function warningHeader(warnings: readonly string[]): Record<string, string> {
  if (warnings.length === 0) return {};
  const text = new TextDecoder().decode(new TextEncoder().encode(warnings.join("\n")).subarray(0, MAX_WARNING_BYTES));
  return { "varietal-warnings": encodeURIComponent(text) };
}
