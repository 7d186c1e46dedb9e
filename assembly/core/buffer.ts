import { arenaAllocateZeroed, blockAllocate, blockRelease } from "./arena";
import { copyBytes } from "./bytes";

/** Bytes that grow at the end. Growing moves them, so remember offsets and not addresses until the last write. */
@unmanaged
export class Buffer {
  start: usize;
  length: usize;
  capacity: usize;
  arena: usize;

  /** With a `capacity` of 0 it takes no block until it grows. */
  static create(arena: usize, capacity: usize = 256): Buffer {
    const buffer = changetype<Buffer>(arenaAllocateZeroed(arena, offsetof<Buffer>()));
    buffer.arena = arena;
    if (capacity) buffer.start = blockAllocate(arena, capacity);
    buffer.capacity = capacity;
    return buffer;
  }

  /** Makes room for `bytes` more, plus the usual slack, and returns where they go. `length` stays. */
  @inline reserve(bytes: usize): usize {
    if (bytes > this.capacity - this.length) this.grow(bytes);
    return this.start + this.length;
  }

  /** Adds `bytes` uninitialised bytes and returns their address. */
  @inline extend(bytes: usize): usize {
    const at = this.reserve(bytes);
    this.length += bytes;
    return at;
  }

  @inline push<T>(value: T): void {
    store<T>(this.extend(sizeof<T>()), value);
  }

  @inline append(from: usize, bytes: usize): void {
    copyBytes(this.extend(bytes), from, bytes);
  }

  private grow(bytes: usize): void {
    const capacity = <usize>min(max(<u64>this.length + bytes, max<u64>(<u64>this.capacity << 1, 32)), <u64>u32.MAX_VALUE);
    const start = blockAllocate(this.arena, capacity);
    memory.copy(start, this.start, this.length);
    if (this.start) blockRelease(this.start);
    this.start = start;
    this.capacity = capacity;
  }
}
