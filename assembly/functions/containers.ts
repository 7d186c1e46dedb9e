// Builds Variant arrays and objects, and takes them apart. An inner NULL is a Variant null.
import { VariantBuilder } from "../variant/builder";
import { Basic, basicType, bytesLength, bytesStart, entryCount, entryValue, fieldId, isContainer, isVariantNull, keyLength, keyStart, scalarSize, valueSize, VariantSlot, variantSlot } from "../variant/layout";
import { findField } from "../variant/query";
import { isValidRow } from "../variant/rows";
import { callAt } from "./call";
import { appendBytes, findBytes, nextCharacter } from "./characters";

// @ts-ignore: decorator
@inline
function isOf(basic: Basic, value: usize): bool {
  return value != 0 && basicType(value) == basic;
}

/** Adds a value that lies within `row`, or a null for 0. */
function addPart(builder: VariantBuilder, value: usize, row: VariantSlot): void {
  if (!value) builder.addNull();
  else if (isContainer(value)) builder.copyChecked(value, row.value + row.valueLength, row.metadata, row.metadata + row.metadataLength);
  else builder.addEncoded(value, scalarSize(value));
}

export function maskOfBasicType(slots: usize, count: u32, basic: Basic, out: usize): void {
  for (let row: u32 = 0; row < count; row++) store<u8>(out + row, isOf(basic, variantSlot(slots, row).value));
}

/** Adds an array of each row's items, or NULL where it is not valid. */
export function arraysOfLists(address: usize, offsets: usize, valid: usize, rowCount: u32, items: usize): void {
  const builder = changetype<VariantBuilder>(address);
  for (let row: u32 = 0; row < rowCount; row++, offsets += 4) {
    if (!isValidRow(valid, row)) {
      builder.nullRow();
      continue;
    }
    builder.beginArray();
    for (let item = load<u32>(offsets); item < load<u32>(offsets, 4); item++) addPart(builder, variantSlot(items, item).value, variantSlot(items, item));
    builder.endArray();
    builder.endRow();
  }
}

/** (value, …) as an array, or (key, value, …) as an object. */
export function gatherOperands(address: usize, builderAddress: usize, isObject: bool): void {
  const call = callAt(address);
  const builder = changetype<VariantBuilder>(builderAddress);
  for (let row: u32 = 0; row < call.count; row++) {
    if (call.isNull(row)) {
      builder.nullRow();
      continue;
    }
    if (isObject) builder.beginObject();
    else builder.beginArray();
    for (let i: u32 = 0; i < call.operandCount; i++) {
      if (isObject) builder.key(call.start(i, row), call.length(i++, row));
      const slot = variantSlot(call.slot(i, row));
      addPart(builder, slot.value, slot);
    }
    if (isObject) builder.endObject();
    else builder.endArray();
    builder.endRow();
  }
}

function addElements(builder: VariantBuilder, array: usize, row: VariantSlot, depth: u32): void {
  for (let i: u32 = 0, count = entryCount(array); i < count; i++) {
    const element = entryValue(array, i);
    if (depth && isOf(Basic.Array, element)) addElements(builder, element, row, depth - 1);
    else if (!depth || !isVariantNull(element)) addPart(builder, element, row);
  }
}

/** (array, …). With a `depth`, the arrays among the elements give theirs, and nulls none. */
export function chainArrays(address: usize, builderAddress: usize, depth: u32): void {
  const call = callAt(address);
  const builder = changetype<VariantBuilder>(builderAddress);
  for (let row: u32 = 0; row < call.count; row++) {
    let i: u32 = 0;
    builder.beginArray();
    for (; i < call.operandCount && isOf(Basic.Array, call.start(i, row)); i++) addElements(builder, call.start(i, row), variantSlot(call.slot(i, row)), depth);
    if (i < call.operandCount) {
      builder.abandonRow();
      builder.nullRow();
    } else {
      builder.endArray();
      builder.endRow();
    }
  }
}

/** (object) as an array of its keys, or `withValues` of `[key, value]`. */
export function listFields(address: usize, builderAddress: usize, withValues: bool): void {
  const call = callAt(address);
  const builder = changetype<VariantBuilder>(builderAddress);
  for (let row: u32 = 0; row < call.count; row++) {
    const slot = variantSlot(call.slot(0, row));
    if (!isOf(Basic.Object, slot.value)) {
      builder.nullRow();
      continue;
    }
    builder.beginArray();
    for (let i: u32 = 0, count = entryCount(slot.value); i < count; i++) {
      const id = fieldId(slot.value, i);
      if (withValues) builder.beginArray();
      builder.addString(keyStart(slot.metadata, id), keyLength(slot.metadata, id));
      if (!withValues) continue;
      addPart(builder, entryValue(slot.value, i), slot);
      builder.endArray();
    }
    builder.endArray();
    builder.endRow();
  }
}

/** (text, delimiter). An empty delimiter splits into characters. */
export function splitTexts(address: usize, builderAddress: usize): void {
  const call = callAt(address);
  const builder = changetype<VariantBuilder>(builderAddress);
  for (let row: u32 = 0; row < call.count; row++) {
    if (call.isNull(row)) {
      builder.nullRow();
      continue;
    }
    const length = call.length(1, row);
    const end = call.start(0, row) + call.length(0, row);
    builder.beginArray();
    for (let from = call.start(0, row); length ? from <= end : from < end; ) {
      const to = length ? findBytes(from, end, call.start(1, row), length) : nextCharacter(from);
      builder.addString(from, <u32>(to - from));
      from = to + length;
    }
    builder.endArray();
    builder.endRow();
  }
}

/** (array of text, separator). Nulls are left out. */
export function joinArrays(address: usize): void {
  const call = callAt(address);
  for (let row: u32 = 0; row < call.count; row++) {
    if (call.isNull(row)) continue;
    const array = call.start(0, row);
    const gap = call.length(1, row);
    const count = entryCount(array);
    let bytes: u64 = 0;
    for (let i: u32 = 0; i < count; i++) {
      const text = entryValue(array, i);
      if (!isVariantNull(text)) bytes += <u64>bytesLength(text) + gap;
    }
    let to = call.newText(row, bytes ? bytes - gap : 0);
    for (let i: u32 = 0, before: u32 = 0; i < count; i++) {
      const text = entryValue(array, i);
      if (isVariantNull(text)) continue;
      to = appendBytes(appendBytes(to, call.start(1, row), before), bytesStart(text), bytesLength(text));
      before = gap;
    }
  }
}

/** (array) */
export function arrayLengths(address: usize): void {
  const call = callAt(address);
  for (let row: u32 = 0; row < call.count; row++) {
    const array = call.start(0, row);
    if (isOf(Basic.Array, array)) call.set<i64>(row, entryCount(array));
    else call.setNull(row);
  }
}

/** (array, index from `first`) or (object, key). A null is NULL. */
export function pickEntries(address: usize, byKey: bool, first: u32): void {
  const call = callAt(address);
  for (let row: u32 = 0; row < call.count; row++) {
    const slot = variantSlot(call.slot(0, row));
    const index = <u64>(call.integer(1, row) - first);
    let found: usize = 0;
    if (!call.isNull(row) && basicType(slot.value) == (byKey ? Basic.Object : Basic.Array)) {
      if (byKey) found = findField(slot.value, slot.metadata, call.start(1, row), call.length(1, row));
      else if (index < <u64>entryCount(slot.value)) found = entryValue(slot.value, <u32>index);
    }
    if (!found || isVariantNull(found)) call.setNull(row);
    else if (isContainer(found)) variantSlot(call.out, row).set(found, valueSize(found), slot.metadata, slot.metadataLength);
    else variantSlot(call.out, row).setScalar(found, scalarSize(found));
  }
}
