// The dictionary of one column chunk. A chunk is coded throughout or not at all, so that readers can work on its codes.
import { arenaAllocate, arenaAllocateZeroed, blockAllocate, blockRelease, bytesFor } from "../core/arena";
import { Buffer } from "../core/buffer";
import { equalBytes, hashBytes, hashWord } from "../core/bytes";
import { bitWidthFor } from "./hybrid";
import { plainSize } from "./leaf";
import { Span, SPAN_BYTES, Stretch } from "./stretch";

const FIRST_TABLE_BITS: u32 = 10;
const MAX_DICTIONARY_BYTES: usize = 4 << 20;
/** A column is left plain if hardly any of its first so many values or bytes repeat. */
const TRIAL_VALUES: u32 = 8192;
const TRIAL_BYTES: usize = 1 << 20;
const MAX_VALUES_PER_REPEAT: u64 = 128;

@unmanaged
export class ChunkDictionary {
  /** The distinct values, as the body of a dictionary page. */
  entries: Buffer;
  /** A `u32` for each value. */
  codes: usize;
  /** Where each entry starts, as `u32`s. */
  private offsets: Buffer;
  /** Open addressing on the high bits of `hash << 32 | code + 1`. */
  private table: usize;
  private tableBits: u32;
  private arena: usize;

  /** Null if the values are better left plain. It uses up the stretch's `picks`. */
  static build(arena: usize, stretch: Stretch): ChunkDictionary | null {
    const valueCount = stretch.valueCount;
    if (!valueCount || stretch.width == 1) return null;
    const dictionary = changetype<ChunkDictionary>(arenaAllocateZeroed(arena, offsetof<ChunkDictionary>()));
    dictionary.arena = arena;
    dictionary.entries = Buffer.create(arena);
    dictionary.offsets = Buffer.create(arena);
    dictionary.codes = arenaAllocate(arena, bytesFor(max(valueCount, stretch.listedCount), 4));
    dictionary.resize(FIRST_TABLE_BITS);
    const picks = stretch.picks;
    if (!dictionary.codeValues(stretch, picks.length == 0)) {
      blockRelease(dictionary.entries.start);
      return null;
    }
    if (!picks.length) {
      const codeBytes = (<u64>valueCount * dictionary.bitWidth) >> 3;
      return <u64>dictionary.entries.length + codeBytes < stretch.valueBytes ? dictionary : null;
    }
    for (let at = picks.start, end = at + picks.length; at < end; at += 4) store<u32>(at, load<u32>(dictionary.codes + (load<u32>(at) << 2)));
    dictionary.codes = picks.start;
    return dictionary;
  }

  @inline get size(): u32 {
    return <u32>(this.offsets.length >> 2);
  }

  @inline get bitWidth(): u32 {
    return bitWidthFor(this.size - 1);
  }

  @inline entry(code: u32): usize {
    return this.entries.start + load<u32>(this.offsets.start + (<usize>code << 2));
  }

  private codeValues(stretch: Stretch, mayGiveUp: bool): bool {
    return stretch.width == 8 ? this.codeValuesOf(8, stretch, mayGiveUp) : this.codeValuesOf(stretch.width, stretch, mayGiveUp);
  }

  @inline private codeValuesOf(width: u32, stretch: Stretch, mayGiveUp: bool): bool {
    const codes = this.codes;
    let seen: u32 = 0;
    let span = stretch.spans.start;
    const spansEnd = span + stretch.spans.length;
    for (let at: usize = 0, end: usize = 0; at < end || span < spansEnd; seen++) {
      if (at == end) {
        at = changetype<Span>(span).start;
        end = changetype<Span>(span).end;
        span += SPAN_BYTES;
      }
      const size = plainSize(width, at);
      const hash = <u32>((width == 8 ? hashWord(load<u64>(at)) : hashBytes(at, size)) >> 32);
      const table = this.table;
      const mask = (1 << this.tableBits) - 1;
      let index = hash >> (32 - this.tableBits);
      let found = load<u64>(table + (index << 3));
      while (found && !(<u32>(found >> 32) == hash && this.holds(width, <u32>found - 1, at, size))) {
        index = (index + 1) & mask;
        found = load<u64>(table + (index << 3));
      }
      if (!found) {
        const isHopeless =
          (seen >= TRIAL_VALUES || this.entries.length >= TRIAL_BYTES) && <u64>(seen - this.size) * MAX_VALUES_PER_REPEAT < <u64>min(seen, TRIAL_VALUES);
        if (mayGiveUp && (isHopeless || this.entries.length + size > MAX_DICTIONARY_BYTES)) return false;
        this.offsets.push<u32>(<u32>this.entries.length);
        this.entries.append(at, size);
        found = (<u64>hash << 32) | this.size;
        store<u64>(table + (index << 3), found);
        if (this.size > <u32>mask >> 1) this.resize(this.tableBits + 2);
      }
      store<u32>(codes + (<usize>seen << 2), <u32>found - 1);
      at += size;
    }
    return true;
  }

  @inline private holds(width: u32, code: u32, at: usize, size: u32): bool {
    return width == 8 ? load<u64>(this.entries.start + (<usize>code << 3)) == load<u64>(at) : equalBytes(this.entry(code), at, size);
  }

  private resize(bits: u32): void {
    const bytes = bytesFor(1 << bits, 8);
    const table = blockAllocate(this.arena, bytes);
    memory.fill(table, 0, bytes);
    const former = this.table;
    if (former) {
      for (let at = former, end = at + (<usize>8 << this.tableBits); at < end; at += 8) {
        if (!load<u64>(at)) continue;
        let index = load<u32>(at, 4) >> (32 - bits);
        while (load<u64>(table + (index << 3))) index = (index + 1) & ((1 << bits) - 1);
        store<u64>(table + (index << 3), load<u64>(at));
      }
      blockRelease(former);
    }
    this.table = table;
    this.tableBits = bits;
  }
}
