import type { Runtime } from "./runtime.js";
import type { Address } from "./vector.js";

const WORD_BYTES = 8;
const SMALL_COPY_BYTES = 256;

const encoder = new TextEncoder();

/**
 * Owns allocations in the shared memory, and child arenas. Freeing it frees them all, so a failed query leaks nothing.
 * One thread allocates from it at a time; any thread may create children. Allocations are 16-byte aligned, are followed
 * by `SLACK_BYTES`, and throw MEMORY_LIMIT once evicting the cache no longer makes room.
 */
export class Arena {
  constructor(
    readonly runtime: Runtime,
    readonly address: Address,
  ) {}

  child(): Arena {
    return new Arena(this.runtime, this.runtime.kernels.arenaCreate(this.address) >>> 0);
  }

  /** Lends `work` a child, which is freed when it ends. */
  withScratch<Result>(work: (scratch: Arena) => Result): Result {
    const scratch = this.child();
    try {
      return work(scratch);
    } finally {
      scratch.free();
    }
  }

  allocate(bytes: number): Address {
    return this.runtime.kernels.arenaAllocate(this.address, clampSize(bytes)) >>> 0;
  }

  allocateZeroed(bytes: number): Address {
    return this.runtime.kernels.arenaAllocateZeroed(this.address, clampSize(bytes)) >>> 0;
  }

  /** An allocation that `releaseBlock` can give back before the arena ends. */
  allocateBlock(bytes: number): Address {
    return this.runtime.kernels.blockAllocate(this.address, clampSize(bytes)) >>> 0;
  }

  releaseBlock(block: Address): void {
    this.runtime.kernels.blockRelease(block);
  }

  copyIn(bytes: Uint8Array): Address {
    // A copy into shared memory goes a byte at a time unless both sides are aligned alike, so two copies beat one.
    const skew = bytes.length > SMALL_COPY_BYTES ? bytes.byteOffset % WORD_BYTES : 0;
    const address = this.allocate(skew + bytes.length);
    this.runtime.u8.set(bytes, address + skew);
    if (skew) this.runtime.kernels.copyMemory(address, address + skew, bytes.length);
    return address;
  }

  copyInWords(words: readonly number[]): Address {
    return this.copyIn(new Uint8Array(Uint32Array.from(words).buffer));
  }

  copyInText(text: string): { address: Address; length: number } {
    const bytes = encoder.encode(text);
    return { address: this.copyIn(bytes), length: bytes.length };
  }

  /** Frees all that it owns, children too, and keeps some room for the next batch. */
  reset(): void {
    this.runtime.kernels.arenaReset(this.address);
  }

  free(): void {
    this.runtime.kernels.arenaFree(this.address);
  }
}

/** A size past 32 bits must fail as too large, and not wrap into a small one. */
function clampSize(bytes: number): number {
  return bytes >= 0 && bytes < 0xffff_ffff ? bytes : 0xffff_ffff;
}
