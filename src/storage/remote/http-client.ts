import { invalid, VarietalError } from "../../core/errors.js";
import { onAbort, pause } from "../concurrency.js";
import { throwIfCancelled } from "../failures.js";
import type { StorageOptions, Transport } from "../options.js";
import { collectBytes } from "../stored-file.js";

const DEFAULT_RETRIES = 4;
const DEFAULT_TIMEOUT_MS = 30_000;
const FIRST_DELAY_MS = 100;
const MAX_DELAY_MS = 10_000;
/** `fetch` reports no progress on an upload, so its time-out allows for this speed. */
const SLOWEST_UPLOAD_BYTES_PER_MS = 100;
const MAX_DETAIL_LENGTH = 300;
const TRANSIENT_STATUSES = new Set([408, 429, 500, 502, 503, 504]);

export interface HttpRequest {
  readonly url: string;
  readonly method?: string;
  readonly headers?: HeadersInit;
  readonly body?: Uint8Array;
  /** Off by default, since a redirect would carry custom credential headers to another host. */
  readonly followRedirects?: boolean;
  /** Struck from anything the server says back. */
  readonly secrets?: readonly (string | undefined)[];
}

/** A failure that another attempt may not meet. Its message is safe to show. */
export class TransientFailure extends Error {
  constructor(
    message: string,
    readonly retryAfterMs = 0,
  ) {
    super(message);
  }
}

/** Sends the requests of one operation on one subject, which share a budget of retries. */
export class Exchange {
  #failures = 0;

  /** `subject` names the file or catalog in errors. */
  constructor(
    readonly subject: string,
    readonly limits: Pick<StorageOptions, "retries" | "timeoutMs">,
    readonly signal: AbortSignal | undefined,
    readonly transport: Transport = (url, init) => fetch(url, init),
  ) {}

  /** Runs `attempt` until it ends in anything but a TransientFailure. */
  async retrying<T>(attempt: () => Promise<T>): Promise<T> {
    for (;;) {
      try {
        return await attempt();
      } catch (error) {
        await this.recoverFrom(error);
      }
    }
  }

  /** Waits if `error` deserves another attempt, and throws otherwise. */
  async recoverFrom(error: unknown): Promise<void> {
    if (!(error instanceof TransientFailure)) throw error;
    if (++this.#failures > (this.limits.retries ?? DEFAULT_RETRIES)) {
      const attempts = this.#failures > 1 ? `, after ${this.#failures} attempts` : "";
      throw new VarietalError("IO_ERROR", error.message + attempts, {
        file: this.subject,
        hint: "Check the address and that the service is up. The storage option takes retries and timeoutMs.",
      });
    }
    const backOff = FIRST_DELAY_MS * 2 ** this.#failures * (0.25 + Math.random() / 4);
    await pause(Math.min(Math.max(backOff, error.retryAfterMs), MAX_DELAY_MS), this.signal);
  }

  forgetFailures(): void {
    this.#failures = 0;
  }

  /** One attempt. The caller must read or discard the reply. */
  async send(request: HttpRequest, transport = this.transport): Promise<Reply> {
    throwIfCancelled(this.signal);
    const connection = new Connection(this.limits.timeoutMs ?? DEFAULT_TIMEOUT_MS, this.signal);
    const init: RequestInit = {
      method: request.method ?? "GET",
      headers: checkedHeaders(request.headers),
      body: request.body as Uint8Array<ArrayBuffer> | undefined,
      redirect: request.followRedirects ? "follow" : "manual",
      signal: connection.controller.signal,
    };
    const uploadMs = Math.round((request.body?.length ?? 0) / SLOWEST_UPLOAD_BYTES_PER_MS);
    const response = await connection.wait(() => transport(request.url, init), uploadMs);
    const reply = new Reply(response, connection, this.subject, request.secrets ?? []);
    if (!TRANSIENT_STATUSES.has(reply.status)) return reply;
    reply.discard();
    throw new TransientFailure(`The server answered ${reply.status}`, retryAfterMs(reply.headers));
  }
}

class Connection {
  readonly controller = new AbortController();

  constructor(
    readonly timeoutMs: number,
    readonly signal: AbortSignal | undefined,
  ) {}

  /** Times only the wait itself, so that a slow consumer is not taken for a slow server. */
  async wait<T>(step: () => Promise<T>, extraMs = 0): Promise<T> {
    const abort = () => this.controller.abort();
    const timer = setTimeout(abort, this.timeoutMs + extraMs);
    const stopListening = onAbort(this.signal, abort);
    try {
      throwIfCancelled(this.signal);
      return await step();
    } catch (error) {
      throwIfCancelled(this.signal);
      if (this.controller.signal.aborted) throw new TransientFailure(`The server was silent for ${this.timeoutMs} ms`);
      // The runtime's own message may quote the URL, signature and all, so only its code is passed on.
      const { code, cause } = error as { code?: unknown; cause?: { code?: unknown } };
      const reason = cause?.code ?? code;
      throw new TransientFailure(`The connection failed${typeof reason === "string" ? ` with ${reason}` : ""}`);
    } finally {
      clearTimeout(timer);
      stopListening();
    }
  }
}

export class Reply {
  readonly status: number;
  readonly ok: boolean;
  readonly headers: Headers;
  readonly #reader: ReadableStreamDefaultReader<Uint8Array> | undefined;
  readonly #connection: Connection;
  readonly #subject: string;
  readonly #secrets: readonly (string | undefined)[];

  constructor(response: Response, connection: Connection, subject: string, secrets: readonly (string | undefined)[]) {
    this.status = response.status;
    this.ok = response.ok;
    this.headers = response.headers;
    this.#reader = response.body?.getReader();
    this.#connection = connection;
    this.#subject = subject;
    this.#secrets = secrets;
  }

  async *chunks(): AsyncGenerator<Uint8Array> {
    const reader = this.#reader;
    try {
      while (reader) {
        const { done, value } = await this.#connection.wait(() => reader.read());
        if (done) return;
        yield value;
      }
    } finally {
      this.discard();
    }
  }

  async text(): Promise<string> {
    return new TextDecoder().decode(await collectBytes(this.chunks()));
  }

  /** The body of a reply that is a success must be JSON; of any other, an empty object stands in for one that is not. */
  async json<T extends object>(parse: (text: string) => unknown = JSON.parse): Promise<Partial<T>> {
    const text = await this.text();
    try {
      const value = parse(text);
      if (typeof value === "object" && value !== null) return value;
    } catch {}
    if (this.ok) throw new TransientFailure("The server's answer was not a JSON object");
    return {};
  }

  discard(): void {
    this.#reader?.cancel().catch(() => {});
  }

  /** The error for a reply that refuses the request. `detail` is the server's own explanation. */
  refusal(detail = "", accessHint = "Check the credentials, and that they have not expired."): VarietalError {
    this.discard();
    let shown = detail;
    for (const secret of this.#secrets) {
      if (secret) shown = shown.replaceAll(secret, "***").replaceAll(encodeURIComponent(secret), "***");
    }
    const denied = this.status === 401 || this.status === 403 || /Expired|InvalidToken/.test(detail);
    const reason = `The server answered ${this.status}${shown && `: ${shown.slice(0, MAX_DETAIL_LENGTH)}`}`;
    const hint = denied ? accessHint : "Check the address and the settings of the storage or catalog.";
    return new VarietalError(denied ? "ACCESS_DENIED" : "IO_ERROR", reason, { file: this.#subject, hint });
  }
}

/** The runtime's own error for a bad header quotes its value, which may be a secret. */
export function checkedHeaders(headers: HeadersInit | undefined): Headers {
  try {
    return new Headers(headers);
  } catch {
    throw invalid(
      "A credential or header holds a character that HTTP does not allow",
      "Look for a line break or a character outside ASCII.",
    );
  }
}

function retryAfterMs(headers: Headers): number {
  const value = headers.get("retry-after") ?? "";
  return (/^\d+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now()) || 0;
}
