// Views of encoded Variants. Nothing here checks anything: `untrusted.ts` does that for bytes from outside.
//
//   metadata  header | count(W) | count + 1 offsets(W) | key text
//   object    header | count(1 or 4) | count ids(I) | count + 1 offsets(O) | data
//   array     header | count(1 or 4) | count + 1 offsets(O) | data
import { Basic, MAX_DEPTH, Primitive } from "../../src/formats/variant/encoding";
import { copyBytes } from "../core/bytes";

export { Basic, MAX_DEPTH, Primitive };

export const MAX_SHORT_STRING_BYTES: u32 = 63;
export const METADATA_VERSION: u32 = 1;
export const METADATA_SORTED: u32 = 0x10;
export const EMPTY_METADATA: usize = memory.data<u8>([1, 0, 0]);
export const EMPTY_METADATA_BYTES: u32 = 3;

/** Header and payload of each primitive; for strings and binary, the header and the length. */
const PRIMITIVE_BYTES: usize = memory.data<u8>([1, 1, 1, 2, 3, 5, 9, 9, 6, 10, 18, 5, 9, 9, 5, 5, 5, 9, 9, 9, 17]);

/** One row of a vector with the Variant layout. A NULL row is all zeros. */
@unmanaged
export class VariantSlot {
  value: usize;
  valueLength: u32;
  metadata: usize;
  metadataLength: u32;

  @inline set(value: usize, valueLength: u32, metadata: usize, metadataLength: u32): void {
    this.value = value;
    this.valueLength = valueLength;
    this.metadata = metadata;
    this.metadataLength = metadataLength;
  }

  /** Points at a value that holds no object. */
  @inline setScalar(value: usize, valueLength: u32): void {
    this.set(value, valueLength, EMPTY_METADATA, EMPTY_METADATA_BYTES);
  }

  @inline copyFrom(other: VariantSlot): void {
    v128.store(changetype<usize>(this), v128.load(changetype<usize>(other)));
  }

  @inline clear(): void {
    v128.store(changetype<usize>(this), i64x2.splat(0));
  }
}

// @ts-ignore: decorator
@inline
export function variantSlot(slots: usize, row: u32 = 0): VariantSlot {
  return changetype<VariantSlot>(slots + (<usize>row << 4));
}

/** Reads an unsigned number of 1 to 4 bytes. */
// @ts-ignore: decorator
@inline
export function loadUnsigned(at: usize, width: u32): u32 {
  return load<u32>(at) & (u32.MAX_VALUE >> (32 - (width << 3)));
}

/** Writes `width` bytes and no more, and returns their end. */
// @ts-ignore: decorator
@inline
export function storeUnsigned(at: usize, value: u32, width: u32): usize {
  store<u8>(at, value);
  for (let i: u32 = 1; i < width; i++) store<u8>(at + i, value >> (i << 3));
  return at + width;
}

/** The fewest bytes that hold `value`. */
// @ts-ignore: decorator
@inline
export function widthFor(value: u32): u32 {
  return (39 - clz(value | 1)) >> 3;
}

// @ts-ignore: decorator
@inline
export function basicType(value: usize): Basic {
  return load<u8>(value) & 3;
}

// @ts-ignore: decorator
@inline
export function isContainer(value: usize): bool {
  return (load<u8>(value) & 2) != 0;
}

// @ts-ignore: decorator
@inline
export function isVariantNull(value: usize): bool {
  return load<u8>(value) == 0;
}

/** The type of any value. Short strings are `Primitive.String`. */
// @ts-ignore: decorator
@inline
export function typeOf(value: usize): Primitive {
  const header = <i32>load<u8>(value);
  if (header & 2) return Primitive.Object + (header & 1);
  return header & 1 ? Primitive.String : header >> 2;
}

// @ts-ignore: decorator
@inline
export function isIntType(type: Primitive): bool {
  return <u32>(type - Primitive.Int8) < 4;
}

// @ts-ignore: decorator
@inline
export function isDecimalType(type: Primitive): bool {
  return <u32>(type - Primitive.Decimal4) < 3;
}

// @ts-ignore: decorator
@inline
export function isNumberType(type: Primitive): bool {
  return <u32>(type - Primitive.Int8) < 8 || type == Primitive.Float;
}

/** See PRIMITIVE_BYTES. */
// @ts-ignore: decorator
@inline
export function primitiveBytes(type: Primitive): u32 {
  return load<u8>(PRIMITIVE_BYTES + <usize>type);
}

/** The value of an int of any width. */
// @ts-ignore: decorator
@inline
export function intValue(value: usize): i64 {
  const unused = 64 - (<i64>8 << <i64>((load<u8>(value) >> 2) - Primitive.Int8));
  return (load<i64>(value, 1) << unused) >> unused;
}

// @ts-ignore: decorator
@inline
export function decimalScale(value: usize): u32 {
  return load<u8>(value, 1);
}

// @ts-ignore: decorator
@inline
export function decimalLow(value: usize): u64 {
  return load<u8>(value) == Primitive.Decimal4 << 2 ? <u64>(<i64>load<i32>(value, 2)) : load<u64>(value, 2);
}

// @ts-ignore: decorator
@inline
export function decimalHigh(value: usize): i64 {
  return load<u8>(value) == Primitive.Decimal16 << 2 ? load<i64>(value, 10) : <i64>decimalLow(value) >> 63;
}

/** Where the bytes of a string, short or long, or of a binary start. */
// @ts-ignore: decorator
@inline
export function bytesStart(value: usize): usize {
  return value + (load<u8>(value) & 1 ? 1 : 5);
}

// @ts-ignore: decorator
@inline
export function bytesLength(value: usize): u32 {
  const header = <u32>load<u8>(value);
  return header & 1 ? header >> 2 : load<u32>(value, 1);
}

// @ts-ignore: decorator
@inline
function isLarge(container: usize): bool {
  const header = <u32>load<u8>(container);
  return (header & (header & 1 ? 0x10 : 0x40)) != 0;
}

/** The number of fields or elements. */
// @ts-ignore: decorator
@inline
export function entryCount(container: usize): u32 {
  return isLarge(container) ? load<u32>(container, 1) : <u32>load<u8>(container, 1);
}

/** 0 for an array. */
// @ts-ignore: decorator
@inline
export function idWidth(container: usize): u32 {
  const header = <u32>load<u8>(container);
  return header & 1 ? 0 : ((header >> 4) & 3) + 1;
}

// @ts-ignore: decorator
@inline
export function offsetWidth(container: usize): u32 {
  return ((<u32>load<u8>(container) >> 2) & 3) + 1;
}

// @ts-ignore: decorator
@inline
export function idsStart(container: usize): usize {
  return container + (isLarge(container) ? 5 : 2);
}

// @ts-ignore: decorator
@inline
export function offsetsStart(container: usize): usize {
  return idsStart(container) + entryCount(container) * idWidth(container);
}

// @ts-ignore: decorator
@inline
export function dataStart(container: usize): usize {
  return offsetsStart(container) + (entryCount(container) + 1) * offsetWidth(container);
}

export function fieldId(object: usize, index: u32): u32 {
  const width = idWidth(object);
  return loadUnsigned(idsStart(object) + index * width, width);
}

/** The value of a field or element. With `index` equal to the count, the container's end. */
export function entryValue(container: usize, index: u32): usize {
  const width = offsetWidth(container);
  const offsets = offsetsStart(container);
  return offsets + (entryCount(container) + 1) * width + loadUnsigned(offsets + index * width, width);
}

/** The first byte of a container. `idBytes` is 0 for an array. */
/** Writes the header and the count, and may overwrite the three bytes after them. */
// @ts-ignore: decorator
@inline
export function startContainer(to: usize, count: u32, idBytes: u32, offsetBytes: u32): void {
  const large = <u32>(count > 255);
  const rest = idBytes ? Basic.Object | ((idBytes - 1) << 4) | (large << 6) : Basic.Array | (large << 4);
  store<u8>(to, rest | ((offsetBytes - 1) << 2));
  store<u32>(to, count, 1);
}

// @ts-ignore: decorator
@inline
export function scalarSize(value: usize): u32 {
  const header = <u32>load<u8>(value);
  if (header & 1) return 1 + (header >> 2);
  const type = <Primitive>(header >> 2);
  return <u32>(type - Primitive.Binary) < 2 ? 5 + load<u32>(value, 1) : primitiveBytes(type);
}

/** Returns the end of the copy. */
// @ts-ignore: decorator
@inline
export function copyScalar(to: usize, value: usize): usize {
  const size = scalarSize(value);
  copyBytes(to, value, size);
  return to + size;
}

export function valueSize(value: usize): u32 {
  return isContainer(value) ? <u32>(entryValue(value, entryCount(value)) - value) : scalarSize(value);
}

// @ts-ignore: decorator
@inline
export function metadataWidth(metadata: usize): u32 {
  return (<u32>load<u8>(metadata) >> 6) + 1;
}

// @ts-ignore: decorator
@inline
export function keyCount(metadata: usize): u32 {
  return loadUnsigned(metadata + 1, metadataWidth(metadata));
}

// @ts-ignore: decorator
@inline
export function keyStart(metadata: usize, id: u32): usize {
  const width = metadataWidth(metadata);
  return metadata + 1 + width * (keyCount(metadata) + 2) + loadUnsigned(metadata + 1 + width * (id + 1), width);
}

// @ts-ignore: decorator
@inline
export function keyLength(metadata: usize, id: u32): u32 {
  const width = metadataWidth(metadata);
  const at = metadata + 1 + width * (id + 1);
  return loadUnsigned(at + width, width) - loadUnsigned(at, width);
}
