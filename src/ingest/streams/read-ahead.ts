// One pass over an async iterable of messages, which runs ahead of the consumer up to a limit.
import { invalid, VarietalError } from "../../core/errors.js";
import { Tape } from "../../formats/variant/tape.js";
import type { Run, StreamMessage, StreamMessages } from "./source.js";

/** Counts for each message besides its bytes. */
const MESSAGE_BYTES = 128;
const NO_BYTES = new Uint8Array();
const encoder = new TextEncoder();

/** One message. */
export interface Held extends Run {
  /** Its position, if that is a number. */
  readonly number: number | bigint | undefined;
}

export const sizeOf = ({ bytes }: Run): number => bytes.length + MESSAGE_BYTES;

export class ReadAhead {
  held: Held[] = [];
  readonly lags = new Map<string, number>();
  /** Whether the source has given anything, even an empty array, since this was cleared. */
  hasNews = false;
  end: { readonly failure?: VarietalError } | undefined;
  #heldBytes = 0;
  readonly #wakers: (() => void)[] = [];
  readonly #lastPositions = new Map<string, number | bigint | string>();
  readonly #controller = new AbortController();

  constructor(
    open: (signal: AbortSignal) => StreamMessages,
    private readonly maxBytes: number,
  ) {
    this.#pump(open);
  }

  changed(): Promise<void> {
    return new Promise((resolve) => this.#wakers.push(resolve));
  }

  keepOnly(held: Held[]): void {
    this.held = held;
    this.#heldBytes = held.reduce((total, each) => total + sizeOf(each), 0);
    this.#wake();
  }

  cancel(): void {
    this.end ??= {};
    this.#controller.abort();
    this.#wake();
  }

  async #pump(open: (signal: AbortSignal) => StreamMessages): Promise<void> {
    const { signal } = this.#controller;
    try {
      for await (const item of open(signal)) {
        for (const message of Array.isArray(item) ? item : [item]) this.#add(message);
        this.hasNews = true;
        this.#wake();
        while (this.#heldBytes >= this.maxBytes && !signal.aborted) await this.changed();
        if (signal.aborted) return;
      }
      this.end = {};
    } catch (cause) {
      const isOurs = cause instanceof VarietalError;
      this.end = { failure: isOurs ? cause : new VarietalError("IO_ERROR", `The source failed: ${cause}`, { cause }) };
    }
    this.#wake();
  }

  #add(message: StreamMessage): void {
    const { value, position, lag, key, headers, timestampMs, partition: name = "default" } = message ?? {};
    const partition = `${name}`;
    if (partition in Object.prototype) throw invalid(`${partition} cannot be the name of a partition`);
    if (lag !== undefined) this.lags.set(partition, lag);
    const last = this.#lastPositions.get(partition);
    if (value == null && (position === undefined ? lag !== undefined : position === last)) return;
    const isNumber = typeof position === "bigint" || Number.isSafeInteger(position);
    if (position === undefined || !(isNumber || typeof position === "string"))
      throw invalid("A message needs a position: a whole number or text", "For plain records, use db.insert.");
    if (last !== undefined && (isNumber ? position <= last : position === last))
      throw invalid(`In the partition ${partition}, the position ${position} cannot follow ${last}`);
    this.#lastPositions.set(partition, position);
    const details = { position: `${position}`, key, headers, timestampMs };
    const { bytes, isTape, failure } = contentOf(value);
    const held: Held = {
      partition,
      position: details.position,
      number: typeof position === "string" ? undefined : position,
      bytes,
      spans: value == null ? [] : [0, bytes.length],
      isTape,
      failure,
      details: () => details,
    };
    this.held.push(held);
    this.#heldBytes += sizeOf(held);
  }

  #wake(): void {
    while (this.#wakers.length > 0) this.#wakers.pop()?.();
  }
}

/** A copy, since the source may use its object or buffer again. */
function contentOf(value: StreamMessage["value"]): Pick<Run, "bytes" | "isTape" | "failure"> {
  if (value == null) return { bytes: NO_BYTES };
  if (typeof value === "string") return { bytes: encoder.encode(value) };
  if (ArrayBuffer.isView(value))
    return { bytes: new Uint8Array(value.buffer, value.byteOffset, value.byteLength).slice() };
  if (Object.prototype.toString.call(value) !== "[object Object]")
    return { bytes: NO_BYTES, failure: "The message is not an object" };
  const tape = new Tape();
  try {
    tape.add(value);
    return { bytes: tape.finish()[0].bytes.slice(), isTape: true };
  } catch (error) {
    return { bytes: NO_BYTES, failure: error instanceof VarietalError ? error.reason : `${error}` };
  } finally {
    tape.release();
  }
}
