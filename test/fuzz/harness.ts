// An overrun does not trap in WASM. So each mutant is read twice, amid different filling, and must give the same outcome.
// VARIETAL_FUZZ_RUNS sets the number of mutants for each sample, and VARIETAL_TEST_SEED picks others.
import { inspect, isDeepStrictEqual } from "node:util";
import { expect } from "vitest";
import type { Runtime } from "../../src/core/runtime.js";
import { mutants } from "./mutate.js";

const RUNS = Number(process.env.VARIETAL_FUZZ_RUNS ?? 0);
const SEED = Number(process.env.VARIETAL_TEST_SEED ?? 1);
export const PATIENCE = { timeout: 60_000 + 2000 * RUNS };
/** Far more than any sample's `memoryLimit`. */
const MAX_BUFFER_GROWTH = 1 << 30;

/** Zeros, digits, quotes and the largest lengths. */
const FILLINGS = [0, 0x31, 0x22, 0xff];
// As in `assembly/core/heap.ts`: the word that holds the heap's top, and a block's header.
const TOP_WORD = 35;
const HEADER_BYTES = 64;
const [SIZE, SIZE_BELOW, OWNER] = [0, 1, 4];

/** Above the top. */
const FILLED_BYTES = 2 << 20;

/** Fills the free memory, of which later allocations and their slack are made. It throws if a block's header was overwritten. */
export function poison({ u32 }: Runtime, filling: number): void {
  let block = u32[TOP_WORD];
  const words = new BigUint64Array(u32.buffer);
  const fill = (from: number, to: number) => words.fill(BigInt(filling) * 0x0101_0101_0101_0101n, from / 8, to / 8);
  fill(block, block + FILLED_BYTES);
  for (let size = u32[TOP_WORD + 1]; size > 0; size = u32[(block >>> 2) + SIZE_BELOW]) {
    block -= size;
    if (u32[(block >>> 2) + SIZE] !== size) throw new Error("The heap is damaged");
    if (u32[(block >>> 2) + OWNER] === 0) fill(block + HEADER_BYTES, block + size);
  }
}

type Kernels = Runtime["kernels"];

/** Repairs every CRC-32 at once: changed bytes get that of the nearest bytes of their length among those first seen. */
export class ForgivingChecksums {
  isLearning = true;
  readonly #known = new Map<number, { bytes: Uint8Array; crc: number }[]>();

  /** Lasts until the function that it returns is called. */
  install(runtime: Runtime): () => void {
    const { kernels } = runtime;
    const crc32Of: Kernels["crc32Of"] = (arena, start, length) => {
      const [bytes, crc] = [runtime.copyOut(start, length), kernels.crc32Of(arena, start, length)];
      const peers = this.#known.get(length) ?? [];
      if (this.isLearning) this.#known.set(length, [{ bytes, crc }, ...peers]);
      const distances = peers.map((peer) => peer.bytes.reduce((sum, byte, at) => sum + Number(byte !== bytes[at]), 0));
      return this.isLearning ? crc : (peers[distances.indexOf(Math.min(...distances))]?.crc ?? crc);
    };
    Object.assign(runtime, { kernels: { ...kernels, crc32Of } });
    return () => Object.assign(runtime, { kernels });
  }
}

/** Reads `bytes`, having first given `prepare` the memory in which it will. */
export type Reader = (bytes: Uint8Array, prepare: (runtime: Runtime) => void, run: number) => unknown;

/** What went wrong with any of `count` mutants. */
export async function faultsOf(original: Uint8Array, count: number, read: Reader): Promise<string[]> {
  const checksums = new ForgivingChecksums();
  const faults: string[] = [];
  const outcomeOf = async (bytes: Uint8Array, run: number, filling: number) => {
    const undos: (() => void)[] = [];
    const prepare = (runtime: Runtime): void => {
      poison(runtime, filling);
      undos.push(checksums.install(runtime));
    };
    try {
      return { value: await read(bytes, prepare, run) };
    } catch (error) {
      if (error.name !== "VarietalError" || error.code === "INTERNAL")
        faults.push(`Run ${run}: ${(error.cause ?? error).stack.split("\n", 3).join(" ")}`);
      return { refusal: error.message };
    } finally {
      for (const undo of undos.reverse()) undo();
    }
  };
  const intact = await outcomeOf(original, 0, 0);
  expect(intact).not.toHaveProperty("refusal");
  checksums.isLearning = false;
  const buffersBefore = process.memoryUsage().arrayBuffers;
  let [run, changedCount] = [0, 0];
  for (const mutant of mutants(original, RUNS || count, SEED)) {
    const first = await outcomeOf(mutant, ++run, FILLINGS[run % 4]);
    const second = await outcomeOf(mutant, run, FILLINGS[(run + 1 + ((run >> 2) % 3)) % 4]);
    if (!isDeepStrictEqual(first, second))
      faults.push(`Run ${run} depends on other memory: ${inspect([first, second], { depth: 1 }).slice(0, 600)}`);
    if (process.memoryUsage().arrayBuffers > buffersBefore + MAX_BUFFER_GROWTH) faults.push(`Run ${run} took memory`);
    changedCount += Number(!isDeepStrictEqual(first, intact));
  }
  if (RUNS) console.log(`${changedCount} of ${run} mutants changed the outcome`);
  expect(changedCount).toBeGreaterThan(0);
  expect(await outcomeOf(original, 0, 0xff)).toEqual(intact);
  return faults;
}
