// Takes records apart into the fields that columns ask for and the rest, and puts records together.
//
// A record's index has a `u32` for each name: 1 more than the place of the field that fills it, or 0.
import { arenaAllocatePacked } from "../core/arena";
import { Buffer } from "../core/buffer";
import { copyBytes, equalBytes } from "../core/bytes";
import { Call, callAt } from "../functions/call";
import { VariantBuilder } from "../variant/builder";
import {
  Basic,
  basicType,
  entryCount,
  entryValue,
  fieldId,
  idWidth,
  isVariantNull,
  keyCount,
  keyLength,
  keyStart,
  startContainer,
  valueSize,
  variantSlot,
  widthFor,
} from "../variant/layout";

const NO_NAME: i32 = i32.MAX_VALUE;

function lowerCase(byte: u32): u32 {
  return byte - 0x41 < 26 ? byte | 0x20 : byte;
}

/** The operand that is this key; negated if it is so only in another case. */
function matchKey(call: Call, key: usize, length: u32): i32 {
  let match = NO_NAME;
  for (let operand: u32 = 1; operand < call.operandCount; operand++) {
    if (call.length(operand, 0) != length) continue;
    const name = call.start(operand, 0);
    if (equalBytes(name, key, length)) return operand;
    let at: u32 = 0;
    while (at < length && lowerCase(load<u8>(name + at)) == lowerCase(load<u8>(key + at))) at++;
    if (at == length) match = -operand;
  }
  return match;
}

/** (record, constant name…). A key in the name's own case wins over any other. */
export function recordIndexes(address: usize): void {
  const call = callAt(address);
  const indexBytes = (call.operandCount - 1) << 2;
  const matches = Buffer.create(call.arena);
  let metadata: usize = 0;
  for (let row: u32 = 0; row < call.count; row++) {
    const slot = variantSlot(call.slot(0, row));
    const record = slot.value;
    if (!record || basicType(record) != Basic.Object) {
      call.setNull(row);
      continue;
    }
    if (slot.metadata != metadata) {
      metadata = slot.metadata;
      memory.fill(matches.reserve(keyCount(metadata) << 2), 0, keyCount(metadata) << 2);
    }
    const index = call.newText(row, indexBytes);
    for (let at: u32 = 0; at < indexBytes; at += 16) v128.store(index + at, i64x2.splat(0));
    for (let field: u32 = 0, count = entryCount(record); field < count; field++) {
      const id = fieldId(record, field);
      const known = matches.start + (id << 2);
      if (!load<i32>(known)) store<i32>(known, matchKey(call, keyStart(metadata, id), keyLength(metadata, id)));
      const match = load<i32>(known);
      if (match == NO_NAME) continue;
      const place = index + ((abs(match) - 1) << 2);
      if (match > 0 || !load<u32>(place)) store<u32>(place, field + 1);
    }
  }
}

/** (record, index, place of the name). A Variant null is NULL. */
export function recordFields(address: usize): void {
  const call = callAt(address);
  const offset = <usize>call.integer(2, 0) << 2;
  for (let row: u32 = 0; row < call.count; row++) {
    const slot = variantSlot(call.slot(0, row));
    const field = call.isNull(row) ? 0 : load<u32>(call.start(1, row) + offset);
    const value = field ? entryValue(slot.value, field - 1) : 0;
    if (!value || isVariantNull(value)) call.setNull(row);
    else variantSlot(call.out, row).set(value, valueSize(value), slot.metadata, slot.metadataLength);
  }
}

/** (record, index). The fields that the index leaves, under the same metadata; NULL if there are none. */
export function recordRests(address: usize): void {
  const call = callAt(address);
  const scratch = Buffer.create(call.arena);
  for (let row: u32 = 0; row < call.count; row++) {
    if (call.isNull(row)) continue;
    const slot = variantSlot(call.slot(0, row));
    const record = slot.value;
    const count = entryCount(record);
    const taken = scratch.reserve(count + 1);
    for (let at: u32 = 0; at <= count; at += 16) v128.store(taken + at, i64x2.splat(0));
    for (let at = call.start(1, row), end = at + call.length(1, row); at < end; at += 4) store<u8>(taken + load<u32>(at), 1);
    let left: u32 = 0;
    let dataBytes: u32 = 0;
    for (let field: u32 = 0; field < count; field++) {
      if (load<u8>(taken + field, 1)) continue;
      left++;
      dataBytes += valueSize(entryValue(record, field));
    }
    if (!left) {
      call.setNull(row);
      continue;
    }
    const idBytes = idWidth(record);
    const width = widthFor(dataBytes);
    const idsAt: u32 = left > 255 ? 5 : 2;
    const dataAt = idsAt + left * (idBytes + width) + width;
    const rest = arenaAllocatePacked(call.arena, dataAt + dataBytes);
    // Each part is written after the one before it, which its stores may overrun.
    startContainer(rest, left, idBytes, width);
    let to = rest + idsAt;
    for (let field: u32 = 0; field < count; field++) {
      if (load<u8>(taken + field, 1)) continue;
      store<u32>(to, fieldId(record, field));
      to += idBytes;
    }
    store<u32>(to, 0);
    for (let field: u32 = 0, offset: u32 = 0; field < count; field++) {
      if (!load<u8>(taken + field, 1)) store<u32>((to += width), (offset += valueSize(entryValue(record, field))));
    }
    to += width;
    for (let field: u32 = 0; field < count; field++) {
      if (load<u8>(taken + field, 1)) continue;
      const value = entryValue(record, field);
      const size = valueSize(value);
      copyBytes(to, value, size);
      to += size;
    }
    variantSlot(call.out, row).set(rest, dataAt + dataBytes, slot.metadata, slot.metadataLength);
  }
}

/** (record, key, value, key, value…). Adds to `builder` each record with those of the fields that are not NULL. */
export function recordsWith(address: usize, builderAddress: usize): void {
  const call = callAt(address);
  const builder = changetype<VariantBuilder>(builderAddress);
  for (let row: u32 = 0; row < call.count; row++) {
    const record = variantSlot(call.slot(0, row));
    let isEmpty = !record.value;
    builder.beginObject();
    if (!isEmpty) builder.mergeChecked(record.value, record.value + record.valueLength, record.metadata, record.metadata + record.metadataLength);
    for (let operand: u32 = 1; operand < call.operandCount; operand += 2) {
      const slot = variantSlot(call.slot(operand + 1, row));
      if (!slot.value) continue;
      builder.key(call.start(operand, row), call.length(operand, row));
      builder.copyChecked(slot.value, slot.value + slot.valueLength, slot.metadata, slot.metadata + slot.metadataLength);
      isEmpty = false;
    }
    if (isEmpty) {
      builder.abandonRow();
      builder.nullRow();
    } else {
      builder.endObject();
      builder.endRow();
    }
  }
}
