// Builds a batch of Variants from a stream of calls.
//
// A container's header depends on all that it holds, so a row is gathered in two parts: scalars in the order they
// come, and headers in the order they close. `endRow` interleaves the two, which copies each byte once at any depth.
import { Fault } from "../../src/core/abi";
import { arenaAllocatePacked, arenaAllocateZeroed, bytesFor } from "../core/arena";
import { Buffer } from "../core/buffer";
import { copyBytes } from "../core/bytes";
import { fail } from "../core/fault";
import { Copier } from "./copier";
import { KeyTable } from "./keys";
import { isContainer, MAX_DEPTH, Primitive, startContainer, variantSlot, widthFor } from "./layout";
import {
  encodeBinary,
  encodeDecimal,
  encodePrimitive,
  encodeString,
  encodeStringHeader,
  LENGTH_HEADER_BYTES,
  MAX_FIXED_BYTES,
  narrowestDecimal,
  narrowestInt,
  stringHeaderBytes,
} from "./scalars";
import { Entry, entryAt, OMITTED, Shape, ShapeCache } from "./shapes";
import { checkNotEmpty, checkScalar, checkVersion } from "./untrusted";

/** Later rows get a new dictionary once it has this many keys, and far more than one row uses. */
const MAX_SHARED_KEYS: u32 = 4096;

/** A container of the current row. They are listed in the order they open. */
@unmanaged
class Container {
  /** Where its header goes among the scalars. */
  scalarsAt: u32;
  headerAt: u32;
  headerBytes: u32;
  /** The builder's `position`, the length of `entries`, `open` and `inArray` when it began. */
  position: u32;
  entriesAt: u32;
  parent: u32;
  parentIsArray: u32;
}

/**
 * A row is one value and then `endRow`, or just `nullRow`. In an object, each value follows one `key` or `keyId`.
 * Text must be valid UTF-8. After a failure, call `abandonRow` or drop the builder.
 */
@unmanaged
export class VariantBuilder {
  keys: KeyTable;
  /** The number of open containers. Going past MAX_DEPTH fails with BAD_VARIANT. */
  depth: u32;
  private inArray: u32;
  private open: u32;
  private scalars: Buffer;
  private headers: Buffer;
  private containers: Buffer;
  private entries: Buffer;
  private shapes: ShapeCache;
  private copier: Copier;
  private outputArena: usize;
  /** The slots so far. Those from `dictionaryRow` on that hold a container have no metadata yet. */
  private slots: Buffer;
  private dictionaryRow: u32;

  /** The Variants' bytes go to `outputArena`, if given, and then outlive `arena`. */
  static create(arena: usize, outputArena: usize = 0): VariantBuilder {
    const builder = changetype<VariantBuilder>(arenaAllocateZeroed(arena, offsetof<VariantBuilder>()));
    builder.keys = KeyTable.create(arena);
    builder.scalars = Buffer.create(arena);
    builder.headers = Buffer.create(arena);
    builder.containers = Buffer.create(arena);
    builder.entries = Buffer.create(arena);
    builder.shapes = ShapeCache.create(arena, builder.keys);
    builder.copier = Copier.create(arena, builder);
    builder.outputArena = outputArena ? outputArena : arena;
    builder.slots = Buffer.create(arena);
    return builder;
  }

  @inline get rowCount(): u32 {
    return <u32>(this.slots.length >> 4);
  }

  addNull(): void {
    this.addPrimitive(Primitive.Null, 0);
  }

  addBool(value: bool): void {
    this.addPrimitive(value ? Primitive.True : Primitive.False, 0);
  }

  /** In the narrowest width. */
  addInt(value: i64): void {
    this.addPrimitive(narrowestInt(value), value);
  }

  addDouble(value: f64): void {
    this.addPrimitive(Primitive.Double, reinterpret<u64>(value));
  }

  /** Any type with a payload of up to 8 bytes but a decimal: the low bytes of `bits`. */
  @inline addPrimitive(type: Primitive, bits: u64): void {
    this.commit(encodePrimitive(this.reserve(MAX_FIXED_BYTES), type, bits));
  }

  /** In the narrowest width. */
  addDecimal(low: u64, high: i64, scale: u32): void {
    this.addDecimalAs(narrowestDecimal(low, high, scale), low, high, scale);
  }

  addDecimalAs(type: Primitive, low: u64, high: i64, scale: u32): void {
    this.commit(encodeDecimal(this.reserve(MAX_FIXED_BYTES), type, low, high, scale));
  }

  addString(text: usize, length: u32): void {
    this.commit(encodeString(this.reserve(LENGTH_HEADER_BYTES + length), text, length));
  }

  /** Returns where to write a string of up to `maxLength` bytes. `endString` must be the next call. */
  @inline beginString(maxLength: u32): usize {
    return this.reserve(LENGTH_HEADER_BYTES + maxLength) + stringHeaderBytes(maxLength);
  }

  /** `text` is what `beginString` returned. */
  endString(text: usize, length: u32): void {
    const to = this.scalars.start + this.scalars.length;
    const header = encodeStringHeader(to, length);
    if (to + header != text) memory.copy(to + header, text, length);
    this.commit(header + length);
  }

  addBinary(bytes: usize, length: u32): void {
    this.commit(encodeBinary(this.reserve(LENGTH_HEADER_BYTES + length), bytes, length));
  }

  addUuid(bigEndianBytes: usize): void {
    const to = this.reserve(MAX_FIXED_BYTES);
    store<u8>(to, Primitive.Uuid << 2);
    v128.store(to, v128.load(bigEndianBytes), 1);
    this.commit(17);
  }

  /** A trusted, encoded scalar. */
  @inline addEncoded(scalar: usize, size: u32): void {
    copyBytes(this.reserve(size), scalar, size);
    this.commit(size);
  }

  /** Validates an outside Variant and adds it. Of its metadata a scalar needs only the version, and accepts none at all. */
  copyChecked(value: usize, valueEnd: usize, metadata: usize, metadataEnd: usize): void {
    checkVersion(metadata, metadataEnd);
    checkNotEmpty(value, valueEnd);
    if (isContainer(value)) this.copier.copy(value, valueEnd, metadata, metadataEnd);
    else this.addEncoded(value, checkScalar(value, valueEnd));
  }

  /** `copyChecked` and `endRow` in one, which is faster for scalars. */
  @inline copyCheckedRow(value: usize, valueEnd: usize, metadata: usize, metadataEnd: usize): void {
    checkVersion(metadata, metadataEnd);
    checkNotEmpty(value, valueEnd);
    if (isContainer(value)) {
      this.copier.copy(value, valueEnd, metadata, metadataEnd);
      this.endRow();
    } else this.scalarRow(value, checkScalar(value, valueEnd));
  }

  /** Validates an outside Variant, which must be an object, and adds its fields to the open object. */
  mergeChecked(value: usize, valueEnd: usize, metadata: usize, metadataEnd: usize): void {
    checkVersion(metadata, metadataEnd);
    checkNotEmpty(value, valueEnd);
    const from = this.entries.length;
    this.copier.merge(value, valueEnd, metadata, metadataEnd);
    this.shapeFrom(from, true);
  }

  /** A number that stands for the key in `keyId`, for the builder's life. Keys that no object uses cost the rows nothing. */
  @inline internKey(text: usize, length: u32): u32 {
    return changetype<u32>(this.keys.intern(text, length));
  }

  key(text: usize, length: u32): void {
    this.keyId(changetype<u32>(this.keys.internNext(text, length)));
  }

  @inline keyId(key: u32): void {
    const entry = changetype<Entry>(this.entries.extend(offsetof<Entry>()));
    entry.key = key;
    entry.offset = this.position;
  }

  /** Takes back any earlier field of the open object with this interned key. No value follows. */
  omitKey(key: u32): void {
    this.keyId(key | <u32>OMITTED);
  }

  beginObject(): void {
    this.begin(false);
  }

  /** Of fields with one key the last wins, unless `refuseDuplicates` makes that a BAD_VARIANT. */
  endObject(refuseDuplicates: bool = false): void {
    const container = changetype<Container>(this.containers.start + this.open);
    const entries = this.entries.start + container.entriesAt;
    const shape = this.shapeFrom(container.entriesAt, refuseDuplicates);
    const count = shape.fieldCount;
    const base = container.position;
    const width = widthFor(this.position - base);
    const order = shape.order;
    let at = this.end(container, count, shape.idWidth, shape.ids);
    const dataBytes = this.position - container.headerBytes - base;
    for (let i: u32 = 0; i < count; i++, at += width) store<u32>(at, entryAt(entries, load<u32>(order + (<usize>i << 2))).offset - base);
    store<u32>(at, dataBytes);
  }

  beginArray(): void {
    this.begin(true);
  }

  endArray(): void {
    const container = changetype<Container>(this.containers.start + this.open);
    const entries = this.entries.start + container.entriesAt;
    const count = <u32>(this.entries.length - container.entriesAt) >> 3;
    const base = container.position;
    const dataBytes = this.position - base;
    const width = widthFor(dataBytes);
    let at = this.end(container, count, 0, 0);
    for (let i: u32 = 0; i < count; i++, at += width) store<u32>(at, entryAt(entries, i).offset - base);
    store<u32>(at, dataBytes);
  }

  endRow(): void {
    const size = this.position;
    const scalars = this.scalars.start;
    if (!this.containers.length) {
      this.scalarRow(scalars, size);
      this.scalars.length = 0;
      return;
    }
    let to = arenaAllocatePacked(this.outputArena, size);
    variantSlot(this.slots.extend(16)).set(to, size, 0, 0);
    let copied: u32 = 0;
    for (let at = this.containers.start, end = at + this.containers.length; at < end; at += offsetof<Container>()) {
      const container = changetype<Container>(at);
      const gap = container.scalarsAt - copied;
      copyBytes(to, scalars + copied, gap);
      copyBytes(to + gap, this.headers.start + container.headerAt, container.headerBytes);
      to += gap + container.headerBytes;
      copied += gap;
    }
    copyBytes(to, scalars + copied, this.scalars.length - copied);
    if (this.keys.dictionarySize > max(MAX_SHARED_KEYS, <u32>this.headers.length)) this.closeDictionary();
    this.abandonRow();
  }

  /** A row that is SQL NULL. */
  @inline nullRow(): void {
    variantSlot(this.slots.extend(16)).clear();
  }

  /** Adds NULL rows until there are `rowCount`. */
  @inline padTo(rowCount: u32): void {
    const bytes = bytesFor(rowCount - this.rowCount, 16);
    for (let at = this.slots.extend(bytes), end = at + bytes; at < end; at += 16) variantSlot(at).clear();
  }

  /** Forgets all that was added since the last row ended. */
  @inline abandonRow(): void {
    this.scalars.length = this.headers.length = this.containers.length = this.entries.length = 0;
    this.depth = this.inArray = 0;
  }

  /** Forgets the rows from `rowCount` on. */
  truncate(rowCount: u32): void {
    this.slots.length = <usize>rowCount << 4;
    this.dictionaryRow = min(this.dictionaryRow, rowCount);
  }

  /** Writes `rowCount` slots and validity bytes, and returns the number of NULLs. The builder then starts a new batch. */
  finish(slots: usize, valid: usize): u32 {
    this.closeDictionary();
    const count = this.rowCount;
    let nulls: u32 = 0;
    for (let row: u32 = 0; row < count; row++) {
      const slot = variantSlot(this.slots.start, row);
      variantSlot(slots, row).copyFrom(slot);
      store<u8>(valid + row, <u8>(slot.value != 0));
      nulls += <u32>(slot.value == 0);
    }
    this.truncate(0);
    return nulls;
  }

  /** The size of the row so far, with the headers of closed containers only. */
  @inline private get position(): u32 {
    return <u32>(this.scalars.length + this.headers.length);
  }

  @inline private reserve(bytes: u32): usize {
    if (this.inArray) this.keyId(0);
    return this.scalars.reserve(bytes);
  }

  @inline private commit(bytes: u32): void {
    this.scalars.length += bytes;
  }

  @inline private scalarRow(scalar: usize, size: u32): void {
    const to = arenaAllocatePacked(this.outputArena, size);
    copyBytes(to, scalar, size);
    variantSlot(this.slots.extend(16)).setScalar(to, size);
  }

  @inline private begin(isArray: bool): void {
    if (++this.depth > <u32>MAX_DEPTH) fail(Fault.BadVariant, "A Variant is nested more than 1,000 levels deep");
    if (this.inArray) this.keyId(0);
    const open = <u32>this.containers.length;
    const container = changetype<Container>(this.containers.extend(offsetof<Container>()));
    container.scalarsAt = <u32>this.scalars.length;
    container.position = this.position;
    container.entriesAt = <u32>this.entries.length;
    container.parent = this.open;
    container.parentIsArray = this.inArray;
    this.open = open;
    this.inArray = <u32>isArray;
  }

  /** Closes the container and writes its header up to the offsets. Returns where they go. */
  @inline private end(container: Container, count: u32, idWidth: u32, ids: usize): usize {
    const width = widthFor(this.position - container.position);
    const idsAt: u32 = count > 255 ? 5 : 2;
    container.headerAt = <u32>this.headers.length;
    container.headerBytes = idsAt + count * (idWidth + width) + width;
    const header = this.headers.extend(container.headerBytes);
    startContainer(header, count, idWidth, width);
    copyBytes(header + idsAt, ids, count * idWidth);
    this.entries.length = container.entriesAt;
    this.open = container.parent;
    this.inArray = container.parentIsArray;
    this.depth--;
    return header + idsAt + count * idWidth;
  }

  @inline private shapeFrom(entriesAt: usize, refuseDuplicates: bool): Shape {
    const shape = this.shapes.shapeOf(this.entries.start + entriesAt, <u32>(this.entries.length - entriesAt) >> 3);
    if (refuseDuplicates && shape.hasDuplicates) fail(Fault.BadVariant, "A Variant object has two fields with one key");
    return shape;
  }

  private closeDictionary(): void {
    const bytes = this.keys.metadataBytes;
    const metadata = arenaAllocatePacked(this.outputArena, bytes);
    this.keys.closeDictionary(metadata);
    this.shapes.clear();
    for (let row = this.dictionaryRow, end = this.rowCount; row < end; row++) {
      const slot = variantSlot(this.slots.start, row);
      if (slot.value && !slot.metadata) slot.set(slot.value, slot.valueLength, metadata, bytes);
    }
    this.dictionaryRow = this.rowCount;
  }
}

export function variantBuilderCreate(arena: usize, outputArena: usize): usize {
  return changetype<usize>(VariantBuilder.create(arena, outputArena));
}

export function variantBuilderRowCount(builder: usize): u32 {
  return changetype<VariantBuilder>(builder).rowCount;
}

export function variantBuilderFinish(builder: usize, slots: usize, valid: usize): u32 {
  return changetype<VariantBuilder>(builder).finish(slots, valid);
}

/** Adds a row for each slot, whose bytes may be from outside. A slot with no value address is NULL. */
export function variantBuilderCopyRows(address: usize, slots: usize, count: u32): void {
  const builder = changetype<VariantBuilder>(address);
  for (let row: u32 = 0; row < count; row++) {
    const slot = variantSlot(slots, row);
    if (!slot.value) builder.nullRow();
    else builder.copyCheckedRow(slot.value, slot.value + slot.valueLength, slot.metadata, slot.metadata + slot.metadataLength);
  }
}
