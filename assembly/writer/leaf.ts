// One column of some rows, as it is gathered: a byte for each level, and the values in PLAIN form.
import { Fault } from "../../src/core/abi";
import { Stored } from "../../src/formats/parquet-writer/abi";
import { arenaAllocateZeroed, bytesFor } from "../core/arena";
import { Buffer } from "../core/buffer";
import { copyBytes } from "../core/bytes";
import { fail } from "../core/fault";
import { fitsInt64, hasAtMostDigits, MAX_DIGITS } from "../number/int128";
import { countLevelsAtLeast } from "../parquet/levels";
import { floorDivide } from "../time/civil";
import { variantSlot } from "../variant/layout";
import { isValidRow } from "../variant/rows";

const JULIAN_DAY_OF_EPOCH: i64 = 2440588;

@unmanaged
export class Leaf {
  stored: Stored;
  /** The bytes of a value, or 0 if each starts with its length. A boolean takes a byte until its page is made. */
  width: u32;
  maxDefinition: u32;
  maxRepetition: u32;
  definitions: Buffer;
  repetitions: Buffer;
  values: Buffer;
  /** If it is not empty, `values` lists each run of equal values once, and this has a `u32` index into it for each value. */
  picks: Buffer;

  /** Returns where the copy of the definition levels lies, for the caller to raise those that get a value. */
  appendLevels(definitions: usize, repetitions: usize, count: u32): usize {
    if (this.maxRepetition) this.repetitions.append(repetitions, count);
    const copy = this.definitions.extend(count);
    copyBytes(copy, definitions, count);
    return copy;
  }

  @inline pushBytes(start: usize, length: u32): void {
    const to = this.values.extend(4 + length);
    store<u32>(to, length);
    copyBytes(to + 4, start, length);
  }
}

/** The size of the PLAIN value at `at`. */
// @ts-ignore: decorator
@inline
export function plainSize(width: u32, at: usize): u32 {
  return width ? width : 4 + load<u32>(at);
}

export function leafCreate(arena: usize, stored: Stored, width: u32, maxDefinition: u32, maxRepetition: u32): usize {
  const leaf = changetype<Leaf>(arenaAllocateZeroed(arena, offsetof<Leaf>()));
  leaf.stored = stored;
  leaf.width = width;
  leaf.maxDefinition = maxDefinition;
  leaf.maxRepetition = maxRepetition;
  leaf.definitions = Buffer.create(arena, 0);
  leaf.repetitions = Buffer.create(arena, 0);
  leaf.values = Buffer.create(arena, 0);
  leaf.picks = Buffer.create(arena, 0);
  return changetype<usize>(leaf);
}

/** Makes room for `factor` times what each leaf holds, so that its buffers need neither move again nor double. */
export function leavesReserve(leaves: usize, count: u32, factor: f64): void {
  for (let i: u32 = 0; i < count << 2; i++) {
    const buffer = bufferAt(leaves, i);
    buffer.reserve(<usize>min(<f64>buffer.length * factor, <f64>u32.MAX_VALUE));
  }
}

/** The bytes that they hold, or those that they take up. */
export function leavesBytes(leaves: usize, count: u32, withRoom: bool): f64 {
  let sum: f64 = 0;
  for (let i: u32 = 0; i < count << 2; i++) sum += <f64>(withRoom ? bufferAt(leaves, i).capacity : bufferAt(leaves, i).length);
  return sum;
}

export function leafValueBytes(leaf: usize): f64 {
  return <f64>changetype<Leaf>(leaf).values.length;
}

/** Counts through the four buffers of each leaf in a list. */
function bufferAt(leaves: usize, index: u32): Buffer {
  return load<Buffer>(load<usize>(leaves + (index & ~3)) + ((index & 3) << 2), offsetof<Leaf>("definitions"));
}

/** Nanoseconds in 128 bits are divided by a day, which is 2^16 times an odd number, in those two steps. */
function pushInt96(values: Buffer, low: u64, high: i64): void {
  const perDay: i64 = 1_318_359_375;
  const units = <i64>(low >> 16) | (high << 48);
  const day = floorDivide(units, perDay);
  values.push<u64>((<u64>(units - day * perDay) << 16) | (low & 0xffff));
  values.push<u32>(<u32>(day + JULIAN_DAY_OF_EPOCH));
}

/** Appends a flat vector that has a row for each level. Fails on a value that the leaf cannot hold. */
export function leafAppendColumn(address: usize, definitions: usize, repetitions: usize, count: u32, data: usize, slotBytes: u32, valid: usize): void {
  const leaf = changetype<Leaf>(address);
  leaf.appendLevels(definitions, repetitions, count);
  const stored = leaf.stored;
  const values = leaf.values;
  const isAsStored = slotBytes == 8 && (stored == Stored.Int64 || stored == Stored.Double);
  if (isAsStored && countLevelsAtLeast(definitions, count, leaf.maxDefinition) == count && (!valid || countLevelsAtLeast(valid, count, 1) == count)) {
    return values.append(data, bytesFor(count, 8));
  }
  for (let row: u32 = 0; row < count; row++, data += slotBytes) {
    if (<u32>load<u8>(definitions + row) != leaf.maxDefinition) continue;
    if (!isValidRow(valid, row)) fail(Fault.Unsupported, "Parquet cannot hold a NULL key in a MAP, or a nested value outside its type");
    const low = load<u64>(data);
    if (stored == Stored.Bytes) leaf.pushBytes(<usize>low, <u32>(low >> 32));
    else if (stored == Stored.Boolean) values.push<u8>(<u8>low);
    else if (stored == Stored.Float) values.push<f32>(<f32>reinterpret<f64>(low));
    else if (stored == Stored.Int32) values.push<u32>(<u32>low);
    else if (stored == Stored.Int96) pushInt96(values, low, load<i64>(data, 8));
    else if (stored == Stored.WideDecimal) {
      if (!hasAtMostDigits(low, load<i64>(data, 8), MAX_DIGITS)) fail(Fault.Overflow, "Parquet cannot hold an integer of 39 digits");
      const to = values.extend(leaf.width);
      store<u64>(to, bswap<u64>(load<u64>(data, 8) << ((16 - leaf.width) << 3)));
      store<u64>(to + leaf.width - 8, bswap<u64>(low));
    } else {
      if (slotBytes == 16 && !fitsInt64(low, load<i64>(data, 8))) {
        fail(Fault.Overflow, "Parquet cannot hold a time with nanoseconds outside the years 1677 to 2262");
      }
      values.push<u64>(low);
    }
  }
}

/** The bytes that the slots of a text or Variant vector point at, but for metadata. */
export function sumSlotLengths(data: usize, slotBytes: u32, count: u32): f64 {
  let sum: u64 = 0;
  for (const end = data + bytesFor(count, slotBytes); data < end; data += slotBytes) sum += load<u32>(data, 4);
  return <f64>sum;
}

const SEEN_BITS: u32 = 10;

/** The bytes of the distinct metadata of a Variant vector. Some may count twice. */
export function sumMetadataLengths(scratch: usize, slots: usize, count: u32): f64 {
  const seen = arenaAllocateZeroed(scratch, 4 << SEEN_BITS);
  let sum: u64 = 0;
  for (let row: u32 = 0; row < count; row++) {
    const slot = variantSlot(slots, row);
    const place = seen + ((<u32>slot.metadata * 0x9e3779b1) >> (32 - SEEN_BITS) << 2);
    if (load<usize>(place) != slot.metadata) sum += slot.metadataLength;
    store<usize>(place, slot.metadata);
  }
  return <f64>sum;
}
