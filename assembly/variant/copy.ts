// Copies of trusted Variants that depend on nothing in their source.
import { Fault } from "../../src/core/abi";
import { arenaAllocateZeroed, arenaCreate, arenaFree, bytesFor } from "../core/arena";
import { Buffer } from "../core/buffer";
import { hashWord } from "../core/bytes";
import { fail } from "../core/fault";
import { Key, KeyTable } from "./keys";
import {
  copyScalar,
  dataStart,
  EMPTY_METADATA,
  EMPTY_METADATA_BYTES,
  entryCount,
  idsStart,
  idWidth,
  isContainer,
  keyLength,
  keyStart,
  loadUnsigned,
  offsetsStart,
  offsetWidth,
  startContainer,
  storeUnsigned,
  variantSlot,
  widthFor,
} from "./layout";
import { packedCopy } from "./rows";
import { Entry, entryAt, ShapeCache } from "./shapes";

/** Metadata that rows share is copied once, however the rows are ordered. */
export function variantCopyRows(arena: usize, slots: usize, count: u32, out: usize): void {
  const scratch = arenaCreate(arena);
  const mask = u32.MAX_VALUE >> (clz(count | 1) - 1);
  // Open addressing, from the address of metadata to that of its copy. Made when the first container comes.
  let copies: usize = 0;
  for (let row: u32 = 0; row < count; row++) {
    const from = variantSlot(slots, row);
    const to = variantSlot(out, row);
    if (!from.value) {
      to.clear();
      continue;
    }
    const value = packedCopy(arena, from.value, from.valueLength);
    if (!isContainer(value)) {
      to.setScalar(value, from.valueLength);
      continue;
    }
    if (!copies) copies = arenaAllocateZeroed(scratch, bytesFor(mask + 1, 8));
    let index = <u32>(hashWord(from.metadata) >> 32) & mask;
    while (load<usize>(copies + (index << 3)) && load<usize>(copies + (index << 3)) != from.metadata) index = (index + 1) & mask;
    const known = copies + (index << 3);
    if (!load<usize>(known)) {
      store<usize>(known, from.metadata);
      store<usize>(known, packedCopy(arena, from.metadata, from.metadataLength), 4);
    }
    to.set(value, from.valueLength, load<usize>(known, 4), from.metadataLength);
  }
  arenaFree(scratch);
}

/** Appends Variants to two buffers, each with sorted metadata that holds just its own keys. */
@unmanaged
class Detacher {
  values: Buffer;
  metadata: Buffer;
  private keys: KeyTable;
  private shapes: ShapeCache;
  /** The `Key` of every field in the row, in the order that both passes meet them. */
  private uses: Buffer;
  private nextUse: usize;
  /** An `Entry` for each of the row's distinct keys, which are those marked with `rowMark`. */
  private distinct: Buffer;
  private rowMark: u32;

  static create(arena: usize, values: Buffer, metadata: Buffer): Detacher {
    const detacher = changetype<Detacher>(arenaAllocateZeroed(arena, offsetof<Detacher>()));
    detacher.values = values;
    detacher.metadata = metadata;
    detacher.keys = KeyTable.create(arena);
    detacher.shapes = ShapeCache.create(arena, detacher.keys);
    detacher.uses = Buffer.create(arena);
    detacher.distinct = Buffer.create(arena);
    return detacher;
  }

  append(value: usize, size: u32, metadata: usize): void {
    if (!isContainer(value)) {
      this.values.append(value, size);
      this.metadata.append(EMPTY_METADATA, EMPTY_METADATA_BYTES);
      return;
    }
    this.uses.length = this.distinct.length = 0;
    this.rowMark++;
    this.collectKeys(value, metadata);
    const count = <u32>(this.distinct.length >> 3);
    const order = this.shapes.shapeOf(this.distinct.start, count).order;
    for (let i: u32 = 0; i < count; i++) this.keys.idOf(changetype<Key>(entryAt(this.distinct.start, load<u32>(order + (i << 2))).key));

    // Ids of one byte cannot make anything larger. Wider ones may, and may widen offsets, but never by four times.
    const growth: u32 = count > 256 ? 4 : 1;
    this.nextUse = this.uses.start;
    this.values.length = this.rewrite(value, this.values.reserve(bytesFor(size, growth)), growth) - this.values.start;
    this.keys.closeDictionary(this.metadata.extend(this.keys.metadataBytes));
  }

  private collectKeys(container: usize, metadata: usize): void {
    const count = entryCount(container);
    const idBytes = idWidth(container);
    for (let i: u32 = 0, ids = idsStart(container); idBytes && i < count; i++, ids += idBytes) {
      const id = loadUnsigned(ids, idBytes);
      const key = this.keys.internAt(id, keyStart(metadata, id), keyLength(metadata, id));
      this.uses.push<usize>(changetype<usize>(key));
      if (key.mark == this.rowMark) continue;
      key.mark = this.rowMark;
      changetype<Entry>(this.distinct.extend(offsetof<Entry>())).key = changetype<usize>(key);
    }
    const width = offsetWidth(container);
    const data = dataStart(container);
    for (let offsets = offsetsStart(container); offsets < data - width; offsets += width) {
      const entry = data + loadUnsigned(offsets, width);
      if (isContainer(entry)) this.collectKeys(entry, metadata);
    }
  }

  /** Returns the end of what it wrote. */
  private rewrite(container: usize, to: usize, growth: u32): usize {
    const count = entryCount(container);
    const fromWidth = offsetWidth(container);
    const fromOffsets = offsetsStart(container);
    const fromData = dataStart(container);
    const width = widthFor(<u32>bytesFor(loadUnsigned(fromData - fromWidth, fromWidth), growth));
    const uses = this.nextUse;
    let idBytes: u32 = 0;
    if (idWidth(container)) {
      this.nextUse += count << 2;
      idBytes = count ? widthFor(load<Key>(this.nextUse - 4).id) : 1;
    }
    startContainer(to, count, idBytes, width);
    let at = idsStart(to);
    for (let i: u32 = 0; idBytes && i < count; i++, at += idBytes) store<u32>(at, load<Key>(uses + (i << 2)).id);

    const data = at + (count + 1) * width;
    let end = data;
    for (let i: u32 = 0; i < count; i++, at += width) {
      storeUnsigned(at, <u32>(end - data), width);
      const entry = fromData + loadUnsigned(fromOffsets + i * fromWidth, fromWidth);
      end = isContainer(entry) ? this.rewrite(entry, end, growth) : copyScalar(end, entry);
    }
    storeUnsigned(at, <u32>(end - data), width);
    return end;
  }
}

/**
 * Writes `count + 1` offsets for each of the two columns, and at `starts` the addresses of their bytes: values, then
 * metadata. A NULL row is empty in both.
 */
export function variantStandaloneRows(arena: usize, slots: usize, count: u32, valueOffsets: usize, metadataOffsets: usize, starts: usize): void {
  let valueBytes: u64 = 0;
  for (let row: u32 = 0; row < count; row++) valueBytes += variantSlot(slots, row).valueLength;
  const values = Buffer.create(arena, <usize>min<u64>(valueBytes, u32.MAX_VALUE));
  const metadata = Buffer.create(arena);
  const scratch = arenaCreate(arena);
  const detacher = Detacher.create(scratch, values, metadata);
  store<u32>(valueOffsets, 0);
  store<u32>(metadataOffsets, 0);
  for (let row: u32 = 0; row < count; row++) {
    const slot = variantSlot(slots, row);
    if (slot.value) detacher.append(slot.value, slot.valueLength, slot.metadata);
    store<u32>((valueOffsets += 4), <u32>values.length);
    store<u32>((metadataOffsets += 4), <u32>metadata.length);
  }
  if ((values.length | metadata.length) >> 31) fail(Fault.Overflow, "One batch of Variants takes more than 2 GB");
  store<usize>(starts, values.start);
  store<usize>(starts, metadata.start, 4);
  arenaFree(scratch);
}

/** Copies one Variant, or NULL, with only the keys that it uses. The two slots may be the same. */
export function copyVariantStandalone(arena: usize, fromSlot: usize, toSlot: usize): void {
  const from = variantSlot(fromSlot);
  const to = variantSlot(toSlot);
  if (!from.value) to.clear();
  else if (!isContainer(from.value)) to.setScalar(packedCopy(arena, from.value, from.valueLength), from.valueLength);
  else {
    const scratch = arenaCreate(arena);
    const values = Buffer.create(scratch);
    const metadata = Buffer.create(scratch);
    Detacher.create(scratch, values, metadata).append(from.value, from.valueLength, from.metadata);
    const value = packedCopy(arena, values.start, <u32>values.length);
    to.set(value, <u32>values.length, packedCopy(arena, metadata.start, <u32>metadata.length), <u32>metadata.length);
    arenaFree(scratch);
  }
}
