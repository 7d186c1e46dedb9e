// Reads an async iterable, or a function that makes one. A message is held until the table's position has passed it.
import { invalid } from "../../core/errors.js";
import { type Held, ReadAhead, sizeOf } from "./read-ahead.js";
import type { Polled, Positions, Reader, ReaderContext, StreamFunction, StreamMessages } from "./source.js";

export class IterableReader implements Reader {
  isSpent = false;
  #pass: ReadAhead | undefined;
  /** What the held messages follow. */
  #base: Record<string, string> = {};

  constructor(
    private readonly source: StreamMessages | StreamFunction,
    private readonly context: ReaderContext,
  ) {}

  async poll(positions: Positions): Promise<Polled | undefined> {
    const { batchBytes, signal } = this.context;
    while (!signal.aborted) {
      this.#pass ??= this.#open(positions);
      const pass = this.#pass;
      const unread = this.#unread(pass.held, positions);
      if (!unread) {
        await this.close();
        continue;
      }
      pass.keepOnly(unread);
      if (unread.length === 0 && pass.end) {
        if (!pass.end.failure) break;
        this.isSpent = typeof this.source !== "function";
        await this.close();
        throw pass.end.failure;
      }
      if (unread.length > 0 || pass.hasNews) {
        let [count, size] = [0, 0];
        while (count < unread.length && size < batchBytes) size += sizeOf(unread[count++]);
        pass.hasNews = false;
        return { runs: unread.slice(0, count), lags: pass.lags, hasMore: size >= batchBytes || !!pass.end };
      }
      await pass.changed();
    }
    return undefined;
  }

  async close(): Promise<void> {
    this.#pass?.cancel();
    this.#pass = undefined;
  }

  #open(positions: Positions): ReadAhead {
    const { source, context } = this;
    this.#base = { ...positions };
    const open = (signal: AbortSignal) => (typeof source === "function" ? source({ ...positions }, signal) : source);
    return new ReadAhead(open, 2 * context.batchBytes);
  }

  /** Undefined if a position that is text has moved to one that is not held, so that the source must be asked anew. */
  #unread(held: readonly Held[], positions: Positions): Held[] | undefined {
    const passed = new Map<string, bigint>();
    for (const [name, text] of Object.entries(positions)) if (/^-?\d+$/.test(text)) passed.set(name, BigInt(text));
    const behind = new Set<string>();
    const unread = held.filter(({ partition, position, number }) => {
      if (number !== undefined) return number > (passed.get(partition) ?? Number.NEGATIVE_INFINITY);
      if (typeof this.source !== "function")
        throw invalid("An iterable's positions must be numbers", "For text, pass (positions) => iterable.");
      if (this.#base[partition] === positions[partition]) return true;
      behind.add(partition);
      if (position !== positions[partition]) return false;
      this.#base[partition] = position;
      behind.delete(partition);
      return false;
    });
    return behind.size > 0 ? undefined : unread;
  }
}
