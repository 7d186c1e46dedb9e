// The messages of some runs, numbered from 0 in their order.
import type { Arena } from "../../core/arena.js";
import type { Address } from "../../core/vector.js";
import type { Positions, Run } from "./source.js";

const WORD_BYTES = 8;

export class Messages {
  readonly count: number;
  readonly byteCount: number;
  /** By message: its run, and its place in that. */
  readonly #runOf: Uint32Array;
  readonly #firsts: number[] = [];

  constructor(readonly runs: readonly Run[]) {
    let count = 0;
    for (const { spans } of runs) {
      this.#firsts.push(count);
      count += spans.length / 2;
    }
    this.count = count;
    this.byteCount = runs.reduce((total, { bytes }) => total + bytes.length, 0);
    this.#runOf = new Uint32Array(count);
    for (const [index, first] of this.#firsts.entries()) this.#runOf.fill(index, first, this.#firsts[index + 1]);
  }

  /** Where the partitions stand once these are dealt with. */
  get positions(): Positions {
    const positions: Record<string, string> = {};
    for (const { partition, position } of this.runs) positions[partition] = position;
    return positions;
  }

  runOf(message: number): Run {
    return this.runs[this.#runOf[message]];
  }

  detailsOf(message: number): ReturnType<Run["details"]> {
    return this.runOf(message).details(this.#placeOf(message));
  }

  bytesOf(message: number): Uint8Array {
    const { bytes, spans } = this.runOf(message);
    const at = 2 * this.#placeOf(message);
    return bytes.subarray(spans[at], spans[at] + spans[at + 1]);
  }

  /** Copies them in, and returns their text slots: an address and a length each. */
  copyInto(arena: Arena): Address {
    const slots = arena.allocate(8 * this.count);
    let address = arena.allocate(this.byteCount + WORD_BYTES * this.runs.length);
    const { u8, u32 } = arena.runtime;
    let word = slots >>> 2;
    for (const { bytes, spans } of this.runs) {
      // A copy into shared memory goes a byte at a time unless both sides are aligned alike.
      address += (bytes.byteOffset - address) & (WORD_BYTES - 1);
      u8.set(bytes, address);
      for (let at = 0; at < spans.length; at += 2) {
        u32[word++] = address + spans[at];
        u32[word++] = spans[at + 1];
      }
      address += bytes.length;
    }
    return slots;
  }

  /** There must be two messages or more. */
  halves(): [Messages, Messages] {
    const middle = this.count >>> 1;
    const [index, place] = [this.#runOf[middle], this.#placeOf(middle)];
    const run = this.runs[index];
    const head = place > 0 ? [{ ...run, spans: run.spans.slice(0, 2 * place), ...run.details(place - 1) }] : [];
    const tail: Run = { ...run, spans: run.spans.slice(2 * place), details: (at) => run.details(place + at) };
    return [new Messages([...this.runs.slice(0, index), ...head]), new Messages([tail, ...this.runs.slice(index + 1)])];
  }

  #placeOf(message: number): number {
    return message - this.#firsts[this.#runOf[message]];
  }
}
