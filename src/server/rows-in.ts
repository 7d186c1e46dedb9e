// POST /tables/:table/insert and /load.
import type { LoadOptions } from "../api/public.js";
import { READ_PROPERTIES, readOptionsOf } from "../segment/read-options.js";
import type { Exchange } from "./exchange.js";
import { Refusal } from "./failures.js";

const LOAD_PARAMETERS = ["name", "mode", "badRecords", ...READ_PROPERTIES];

export async function insertRows(exchange: Exchange, table: string): Promise<Response> {
  const idempotencyKey = exchange.request.headers.get("idempotency-key") ?? undefined;
  return Response.json(await exchange.db.insert(table, await exchange.body(), { idempotencyKey }));
}

/** It is only ever given the body: a source that is text would be a path. */
export async function loadRows(exchange: Exchange, table: string): Promise<Response> {
  const { url, signal } = exchange.request;
  const parameters = new Map(new URL(url).searchParams);
  const stranger = [...parameters.keys()].find((name) => !LOAD_PARAMETERS.includes(name));
  if (stranger !== undefined) {
    throw new Refusal("BAD_REQUEST", `There is no parameter ${stranger}. There are ${LOAD_PARAMETERS.join(", ")}.`);
  }
  const given: LoadOptions & { name?: string } = Object.fromEntries(parameters);
  const reading = readOptionsOf(parameters);
  const { name = "input", mode, badRecords = reading.badRecords } = given;
  // A file can be read twice and by several threads, as a stream cannot.
  const file = new File(await exchange.pieces(), name);
  // It is what a client sends when the step before it has failed.
  if (file.size === 0 && mode === "overwrite")
    throw new Refusal("BAD_REQUEST", "The body is empty, so no row was replaced. To remove the rows, use DELETE.");
  return Response.json(await exchange.db.load(table, file, { ...reading, mode, badRecords, signal }));
}
