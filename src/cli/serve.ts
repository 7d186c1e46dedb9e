import { once } from "node:events";
import { readFile } from "node:fs/promises";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import { type Command, InvalidArgumentError } from "commander";
import { VarietalError } from "../node/index.js";
import type { ServerOptions } from "../server/index.js";
import { parseBytes, parseCount } from "./arguments.js";
import { addDatabaseOptions, type DatabaseOptions, openDatabase } from "./database.js";
import { errorText, escapeControls } from "./terminal.js";

interface ServeOptions extends DatabaseOptions {
  readonly host: string;
  readonly port: number;
  readonly allowHost?: string[];
  readonly allowOrigin?: string[];
  readonly externalAccess?: boolean;
  readonly maxBody?: number;
  readonly maxResult?: number;
  readonly timeout?: number;
}

/** That of Pinot's broker. */
const DEFAULT_PORT = 8099;
/** Requests under way may go on for this long once the server is told to stop. */
const GRACE_MS = 5000;
/** A connection that neither sends nor takes anything for this long beyond a statement's time is closed. */
const IDLE_MS = 60_000;
/** Longer than clients and proxies keep an idle connection, or one could be closed just as it is used again. */
const KEEP_ALIVE_MS = 75_000;
const PAGES = {
  "/": ["index.html", "text/html; charset=utf-8"],
  "/console.js": ["console.js", "text/javascript; charset=utf-8"],
  "/console.css": ["console.css", "text/css; charset=utf-8"],
  "/icon.svg": ["icon.svg", "image/svg+xml"],
};

export function addServeCommand(program: Command): void {
  const command = program
    .command("serve")
    .description("answer SQL and take inserts over HTTP, with a console, and run the tables' stream consumers")
    .option("--host <address>", "where to listen; any but loopback needs VARIETAL_TOKEN", "127.0.0.1")
    .option("--port <port>", "0 takes any free one", parsePort, DEFAULT_PORT)
    .option("--allow-host <names...>", "names that requests may be addressed to, besides loopback's")
    .option("--allow-origin <origins...>", "other sites whose pages may call the server")
    .option("--external-access", "let SQL name files and URLs, and define catalogs and streams")
    .option("--max-body <size>", "the largest request (default: 64MB)", parseBytes)
    .option("--max-result <size>", "the largest result (default: 64MB)", parseBytes)
    .option("--timeout <seconds>", "the longest that a statement may run", parseCount, 30)
    .option("--read-only", "refuse whatever would write, and run no consumers");
  addDatabaseOptions(command).action(serve);
}

function parsePort(text: string): number {
  const port = parseCount(text);
  if (port > 65535) throw new InvalidArgumentError("Give a number up to 65535.");
  return port;
}

async function readPages(): Promise<ServerOptions["pages"]> {
  const pages = Object.entries(PAGES).map(async ([path, [name, type]]) => [
    path,
    { type, body: await readFile(new URL(`console/${name}`, import.meta.url)) },
  ]);
  // Without an engine of its own, the console asks the server.
  const engine = { type: "text/javascript", body: new Uint8Array() };
  return { ...Object.fromEntries(await Promise.all(pages)), "/engine.js": engine };
}

async function serve(options: ServeOptions): Promise<void> {
  // The other commands do not wait for these to load.
  const [{ createHandler, isLoopback }, { getRequestListener }, { createServer }] = await Promise.all([
    import("../server/index.js"),
    import("@hono/node-server"),
    import("node:http"),
  ]);
  // Arguments can be read by the machine's other users.
  const token = process.env.VARIETAL_TOKEN;
  if (token === undefined && ![options.host, ...(options.allowHost ?? [])].every(isLoopback)) {
    throw new VarietalError("ACCESS_DENIED", "Without a token, the server is only for loopback", {
      hint: "Set VARIETAL_TOKEN to a long random secret, such as `openssl rand -hex 24` gives.",
    });
  }
  const timeoutMs = (options.timeout as number) * 1000;
  const db = await openDatabase({ ...options, responsive: true });
  try {
    const onError = (error: unknown, table: string) =>
      process.stderr.write(`${escapeControls(table)}: ${errorText(error)}`);
    const handler = createHandler(db, {
      ...(token !== undefined && { token }),
      hosts: options.allowHost,
      origins: options.allowOrigin,
      externalAccess: options.externalAccess,
      maxBodyBytes: options.maxBody,
      maxResultBytes: options.maxResult,
      timeoutMs,
      streams: options.readOnly ? undefined : await db.consumeAll({ onError }),
      pages: await readPages(),
    });
    const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, getRequestListener(handler)).setTimeout(
      timeoutMs + IDLE_MS,
    );
    const stopping = stopSignal();
    process.stdout.write(`Listening on ${await listen(server, options)}\n`);
    if (options.db === undefined)
      process.stderr.write("Warning: without --db, tables last only until the server stops\n");
    await stopping;
    await drain(server);
  } finally {
    await db.close();
  }
}

/** Returns the server's URL. */
async function listen(server: Server, { host, port }: ServeOptions): Promise<string> {
  try {
    await once(server.listen(port, host.replace(/^\[(.*)\]$/, "$1")), "listening");
  } catch (cause) {
    const hint = "Choose another --port or --host.";
    throw new VarietalError("IO_ERROR", `Cannot listen: ${(cause as Error).message}`, { hint, cause });
  }
  const { address, family, port: taken } = server.address() as AddressInfo;
  return `http://${family === "IPv6" ? `[${address}]` : address}:${taken}`;
}

/** A second signal ends the process at once. */
function stopSignal(): Promise<void> {
  return new Promise((resolve) => {
    const stop = (): void => {
      process.off("SIGINT", stop).off("SIGTERM", stop);
      resolve();
    };
    process.on("SIGINT", stop).on("SIGTERM", stop);
  });
}

/** Hanging up on the requests that are left cancels their statements. */
async function drain(server: Server): Promise<void> {
  const closed = once(server.close(), "close");
  const sweeps = setInterval(() => server.closeIdleConnections(), 20);
  const cutOff = setTimeout(() => server.closeAllConnections(), GRACE_MS);
  await closed;
  clearInterval(sweeps);
  clearTimeout(cutOff);
}
