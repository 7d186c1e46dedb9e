import { COMMITTED_PAGES_ADDRESS, Fault } from "./abi.js";
import { Arena } from "./arena.js";
import { type ErrorCode, VarietalError } from "./errors.js";
import type { Kernels } from "./generated/kernels.js";
import type { WasmModules } from "./modules.js";
import { zoneSpanAt } from "./time-zone.js";
import type { Address } from "./vector.js";

const PAGE_BYTES = 65536;
const INITIAL_PAGES = 4;
const MAX_PAGES = 65536;

/** Expands one whole compressed stream. `size` is the length that the container declares for the result. */
export type Decompressor = (compressed: Uint8Array, size: number) => Uint8Array;

/** What a thread needs to join a database's memory. It survives `postMessage`. */
export interface RuntimeSetup {
  readonly modules: WasmModules;
  readonly memory: WebAssembly.Memory;
  readonly memoryLimit: number;
  readonly timeZone: string;
}

/** Codecs that the host does faster than the bundle, or that the bundle lacks. */
export interface HostCodecs {
  readonly gzip?: Decompressor;
  readonly brotli?: Decompressor;
  /** @internal In place of `DecompressionStream`. It fails if `source` does. */
  readonly gzipStream?: (source: AsyncIterable<Uint8Array>) => AsyncIterable<Uint8Array>;
}

const FAULT_CODES: Readonly<Record<Fault, ErrorCode>> = {
  [Fault.MemoryLimit]: "MEMORY_LIMIT",
  [Fault.BadVariant]: "BAD_VARIANT",
  [Fault.BadJson]: "BAD_JSON",
  [Fault.BadParquet]: "BAD_PARQUET",
  [Fault.BadAvro]: "BAD_AVRO",
  [Fault.BadArrow]: "BAD_ARROW",
  [Fault.Overflow]: "OVERFLOW",
  [Fault.BadArgument]: "INVALID_ARGUMENT",
  [Fault.Unsupported]: "UNSUPPORTED",
  [Fault.Internal]: "INTERNAL",
};

const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

/** One thread's instance of the kernels, and its views of the memory that all threads of a database share. */
export class Runtime {
  readonly kernels: Kernels;
  /** The `at` of this thread's latest kernel failure. */
  faultAt: Address = 0;
  #pages = 0;
  #u8!: Uint8Array;
  #u32!: Uint32Array;
  #i32!: Int32Array;
  #view!: DataView;

  /** Makes a new memory and its first thread. */
  static create(settings: Omit<RuntimeSetup, "memory">, codecs: HostCodecs = {}): Runtime {
    // Twice the limit leaves the allocator room to go round holes; only touched pages cost anything.
    const maximum = Math.min(MAX_PAGES, INITIAL_PAGES + 2 * Math.ceil(settings.memoryLimit / PAGE_BYTES));
    let memory: WebAssembly.Memory;
    try {
      memory = new WebAssembly.Memory({ initial: INITIAL_PAGES, maximum, shared: true });
    } catch (cause) {
      const hint = "Close other databases, lower memoryLimit, or raise the process's limit on address space.";
      throw new VarietalError("MEMORY_LIMIT", "The host cannot reserve memory for the database", { hint, cause });
    }
    const runtime = new Runtime({ ...settings, memory }, codecs);
    runtime.kernels.memoryInitialize(Math.min(settings.memoryLimit, 0xffff_ffff), maximum);
    return runtime;
  }

  constructor(
    readonly setup: RuntimeSetup,
    readonly codecs: HostCodecs = {},
  ) {
    const host = {
      fail: (fault: Fault, reason: Address, at: Address): never => {
        this.faultAt = at >>> 0;
        throw this.#errorFor(fault, this.#literalAt(reason));
      },
      loadZoneSpan: (second: number): void => {
        const { from, to, offset } = zoneSpanAt(setup.timeZone, second);
        this.kernels.zoneSetSpan(from, to, offset);
      },
    };
    const instance = new WebAssembly.Instance(setup.modules.kernels, { env: { memory: setup.memory }, host });
    this.kernels = instance.exports as unknown as Kernels;
    this.#makeViews();
  }

  // A view must be fetched again after anything that may allocate, and is never kept in a field.
  get u8(): Uint8Array {
    this.#followGrowth();
    return this.#u8;
  }

  /** Index it with `address >>> 2`. */
  get u32(): Uint32Array {
    this.#followGrowth();
    return this.#u32;
  }

  get i32(): Int32Array {
    this.#followGrowth();
    return this.#i32;
  }

  get view(): DataView {
    this.#followGrowth();
    return this.#view;
  }

  /** An arena with no parent. */
  createArena(): Arena {
    return new Arena(this, this.kernels.arenaCreate(0) >>> 0);
  }

  /** A copy outside the shared memory. */
  copyOut(address: Address, length: number): Uint8Array<ArrayBuffer> {
    return this.u8.slice(address, address + length);
  }

  /** Decodes a copy, since browsers refuse to decode shared bytes. */
  readText(address: Address, length: number): string {
    return decoder.decode(this.copyOut(address, length));
  }

  #followGrowth(): void {
    if (this.#u32[COMMITTED_PAGES_ADDRESS >>> 2] <= this.#pages) return;
    this.kernels.followGrowth();
    this.#makeViews();
  }

  #makeViews(): void {
    const { buffer } = this.setup.memory;
    this.#pages = buffer.byteLength / PAGE_BYTES;
    this.#u8 = new Uint8Array(buffer);
    this.#u32 = new Uint32Array(buffer);
    this.#i32 = new Int32Array(buffer);
    this.#view = new DataView(buffer);
  }

  /** AssemblyScript keeps a string as UTF-16, after its length in bytes. */
  #literalAt(address: Address): string {
    return new TextDecoder("utf-16le").decode(this.copyOut(address, this.u32[(address >>> 2) - 1]));
  }

  #errorFor(fault: Fault, reason: string): VarietalError {
    if (fault !== Fault.MemoryLimit) return new VarietalError(FAULT_CODES[fault], reason);
    return new VarietalError("MEMORY_LIMIT", `${reason} of ${this.setup.memoryLimit} bytes`, {
      hint: "Raise memoryLimit, or ask for fewer rows or groups.",
    });
  }
}
