import { VarietalError } from "../../core/errors.js";
import type { Host, TemporaryFile } from "../../core/host.js";
import type { Runtime } from "../../core/runtime.js";
import type { Address } from "../../core/vector.js";
import type { PlanNode } from "../../plan/plan.js";

/** A temporary file that grows at its end. */
export interface SpillFile {
  /** Returns the offset at which the bytes lie. */
  append(address: Address, length: number): number;
  readInto(offset: number, length: number, address: Address): void;
  close(): void;
}

/** One statement's temporary files, which only the calling thread uses. */
export class Disk {
  /** The operators that did not fit in memory. */
  readonly spilled = new Set<PlanNode>();
  readonly #files = new Set<TemporaryFile>();

  constructor(
    private readonly runtime: Runtime,
    private readonly host: Host,
  ) {}

  get exists(): boolean {
    return this.host.createTemporaryFile !== undefined;
  }

  /** Whether there is a disk, and so many more bytes would not fit in memory even at the cost of the cache. */
  isNeededFor(bytes: number): boolean {
    const mostUsed = this.runtime.setup.memoryLimit - bytes;
    return this.exists && (mostUsed < 0 || !this.runtime.kernels.evictDownTo(Math.min(mostUsed, 0xffff_ffff)));
  }

  /** Call it only if the disk `exists`. The host is asked for the file when it is first written to. */
  createFile(): SpillFile {
    let file: TemporaryFile;
    const bytesAt = (address: Address, length: number) => this.runtime.u8.subarray(address, address + length);
    let size = 0;
    return {
      append: (address, length) => {
        file ??= this.host.createTemporaryFile?.() as TemporaryFile;
        this.#files.add(file);
        file.write(bytesAt(address, length), size);
        size += length;
        return size - length;
      },
      readInto: (offset, length, address) => file.read(bytesAt(address, length), offset),
      close: () => void (this.#files.delete(file) && file.close()),
    };
  }

  close(): void {
    for (const file of this.#files) file.close();
    this.#files.clear();
  }
}

export function isOutOfMemory(error: unknown): boolean {
  return error instanceof VarietalError && error.code === "MEMORY_LIMIT";
}
