// SQL values to Variants.
import { Fault } from "../../src/core/abi";
import { ScalarKind } from "../../src/formats/variant/abi";
import { arenaAllocatePacked } from "../core/arena";
import { Buffer } from "../core/buffer";
import { equalBytes } from "../core/bytes";
import { fail } from "../core/fault";
import { fitsInt64 } from "../number/int128";
import { momentFitsMicros, momentFromNanos, momentMicros, momentNanos } from "../time/moment";
import { VariantBuilder } from "./builder";
import { entryCount, entryValue, fieldId, isContainer, isVariantNull, keyLength, keyStart, Primitive, typeOf, VariantSlot, variantSlot } from "./layout";
import { NO_OUTPUT, PathNode } from "./path-trie";
import { appendBare } from "./print";
import { isValidRow, slotBytesOf, slotHigh } from "./rows";
import { encodeBinary, encodeDecimal, encodePrimitive, encodeString, LENGTH_HEADER_BYTES, stringHeaderBytes } from "./scalars";
import { standsForInt } from "./values";

/** The most that each kind before Varchar takes. */
const ENCODED_BYTES: usize = memory.data<u8>([1, 2, 3, 5, 9, 18, 5, 9, 10, 18, 5, 9, 9, 9]);

/** Nanoseconds reach only the years 1677 to 2262; beyond those, whole microseconds still lose nothing. */
function encodeNanos(to: usize, low: u64, high: i64): u32 {
  if (fitsInt64(low, high)) return encodePrimitive(to, Primitive.TimestampNanos, low);
  momentFromNanos(low, high);
  if (momentNanos % 1000 || !momentFitsMicros()) fail(Fault.Overflow, "A Variant holds nanoseconds only for the years 1677 to 2262");
  return encodePrimitive(to, Primitive.Timestamp, momentMicros());
}

// @ts-ignore: decorator
@inline
export function encodeFixed(to: usize, slot: usize, kind: ScalarKind, precision: u32, scale: u32): u32 {
  const low = load<i64>(slot);
  switch (kind) {
    case ScalarKind.Boolean:
      return encodePrimitive(to, load<u8>(slot) ? Primitive.True : Primitive.False, 0);
    case ScalarKind.Float:
      return encodePrimitive(to, Primitive.Float, reinterpret<u32>(<f32>load<f64>(slot)));
    case ScalarKind.Double:
      // MIXED_NUMBER has a scale.
      if (scale && standsForInt(load<f64>(slot))) return encodePrimitive(to, Primitive.Int64, <i64>load<f64>(slot));
      return encodePrimitive(to, Primitive.Double, low);
    case ScalarKind.Decimal:
      return encodeDecimal(to, precision <= 9 ? Primitive.Decimal4 : Primitive.Decimal8, low, low >> 63, scale);
    case ScalarKind.LargeInt:
    case ScalarKind.WideDecimal:
      return encodeDecimal(to, Primitive.Decimal16, low, slotHigh(slot, 16), scale);
    case ScalarKind.Date:
      if (low != <i32>low) fail(Fault.Overflow, "A date lies outside the range of a Variant");
      return encodePrimitive(to, Primitive.Date, low);
    case ScalarKind.Time:
      return encodePrimitive(to, Primitive.Time, low / 1000);
    case ScalarKind.DateTime:
      return encodePrimitive(to, Primitive.Timestamp, low);
    case ScalarKind.DateTimeNanos:
      return encodeNanos(to, low, slotHigh(slot, 16));
    default:
      return encodePrimitive(to, Primitive.Int8 + (kind - ScalarKind.TinyInt), low);
  }
}

export function variantBoxRows(arena: usize, data: usize, valid: usize, count: u32, kind: ScalarKind, precision: u32, scale: u32, out: usize): void {
  const stride = slotBytesOf(kind);
  for (let row: u32 = 0; row < count; row++, data += stride) {
    const slot = variantSlot(out, row);
    if (!isValidRow(valid, row)) slot.clear();
    else if (kind < ScalarKind.Varchar) {
      const to = arenaAllocatePacked(arena, load<u8>(ENCODED_BYTES + <usize>kind));
      slot.setScalar(to, encodeFixed(to, data, kind, precision, scale));
    } else {
      const length = load<u32>(data, 4);
      const isText = kind == ScalarKind.Varchar;
      const to = arenaAllocatePacked(arena, length + (isText ? stringHeaderBytes(length) : LENGTH_HEADER_BYTES));
      slot.setScalar(to, isText ? encodeString(to, load<usize>(data), length) : encodeBinary(to, load<usize>(data), length));
    }
  }
}

function copyAsIs(builder: VariantBuilder, value: usize, row: VariantSlot): void {
  builder.copyChecked(value, row.value + row.valueLength, row.metadata, row.metadata + row.metadataLength);
}

function copyField(builder: VariantBuilder, text: Buffer, node: PathNode, object: usize, index: u32, row: VariantSlot): void {
  const id = fieldId(object, index);
  const key = keyStart(row.metadata, id);
  const length = keyLength(row.metadata, id);
  builder.key(key, length);
  for (let i: u32 = 0; i < node.keyChildCount; i++) {
    const child = node.keyChild(i);
    if (child.keyLength != length || !equalBytes(child.key, key, length)) continue;
    copyWithMaps(builder, text, child, entryValue(object, index), row);
    return;
  }
  copyAsIs(builder, entryValue(object, index), row);
}

function copyPair(builder: VariantBuilder, text: Buffer, node: PathNode, pair: usize, row: VariantSlot): void {
  const key = entryValue(pair, 0);
  if (isVariantNull(key)) fail(Fault.BadArgument, "A MAP with a NULL key cannot become a Variant");
  text.length = 0;
  appendBare(text, key, row.metadata, false);
  builder.key(text.start, <u32>text.length);
  if (node.indexChildCount) copyWithMaps(builder, text, node.indexChild(0), entryValue(pair, 1), row);
  else copyAsIs(builder, entryValue(pair, 1), row);
}

function copyWithMaps(builder: VariantBuilder, text: Buffer, node: PathNode, value: usize, row: VariantSlot): void {
  if (!isContainer(value)) {
    copyAsIs(builder, value, row);
    return;
  }
  const isStruct = typeOf(value) == Primitive.Object;
  const isMap = node.output != NO_OUTPUT;
  if (isStruct || isMap) builder.beginObject();
  else builder.beginArray();
  for (let i: u32 = 0, count = entryCount(value); i < count; i++) {
    if (isStruct) copyField(builder, text, node, value, i, row);
    else if (isMap) copyPair(builder, text, node, entryValue(value, i), row);
    else copyWithMaps(builder, text, node.indexChild(0), entryValue(value, i), row);
  }
  if (isStruct || isMap) builder.endObject();
  else builder.endArray();
}

/** Copies rows, making an object of each MAP. `maps` leads to them; its index steps stand for every element or map value. */
export function variantBoxMaps(arena: usize, address: usize, maps: usize, slots: usize, count: u32): void {
  const builder = changetype<VariantBuilder>(address);
  const text = Buffer.create(arena);
  for (let row: u32 = 0; row < count; row++) {
    const slot = variantSlot(slots, row);
    if (!slot.value) builder.nullRow();
    else {
      copyWithMaps(builder, text, changetype<PathNode>(maps), slot.value, slot);
      builder.endRow();
    }
  }
}
