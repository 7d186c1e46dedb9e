// The one sorted dictionary that a run of rows shares in the file, and the rewriting of their containers to its ids.
import { arenaAllocateZeroed, bytesFor } from "../core/arena";
import { Buffer } from "../core/buffer";
import { Key, KeyTable } from "../variant/keys";
import {
  copyScalar,
  entryCount,
  idsStart,
  idWidth,
  isContainer,
  keyLength,
  keyStart,
  loadUnsigned,
  offsetWidth,
  scalarSize,
  startContainer,
  storeUnsigned,
  valueSize,
  variantSlot,
  widthFor,
} from "../variant/layout";
import { Entry, entryAt, sortByKey } from "../variant/shapes";
import { Leaf } from "./leaf";

/** Other readers go through a row's whole dictionary, so a run ends once it is this large and twice what its first row needs. */
const MAX_SHARED_BYTES: u32 = 4096;
/** As many as a batch shares in one dictionary, so that wide rows do not evict their own keys. */
const TRANSLATION_COUNT: u32 = 4096;
/** In `Key.mark`: the open run uses the key. The bits above it are the key's field number. */
const IN_RUN: u32 = 1;

/** A number from 1 for each key that some object of the layout shreds; 0 for the others. */
// @ts-ignore: decorator
@inline
export function fieldNumber(key: Key): u32 {
  return key.mark >> 1;
}

/** Followed by its translations, of 16 bytes each: the address of incoming metadata, an id in it, and the `Key`. */
@unmanaged
export class SharedMetadata {
  private keys: KeyTable;
  private fieldCount: u32;
  /** An `Entry` for each key of the open run. */
  private used: Buffer;
  private usedBytes: u32;
  private order: Buffer;
  private idBytes: u32;

  static create(arena: usize): SharedMetadata {
    const shared = changetype<SharedMetadata>(arenaAllocateZeroed(arena, offsetof<SharedMetadata>() + (TRANSLATION_COUNT << 4)));
    shared.keys = KeyTable.create(arena);
    shared.used = Buffer.create(arena);
    shared.order = Buffer.create(arena);
    return shared;
  }

  numberField(text: usize, length: u32): u32 {
    const key = this.keys.intern(text, length);
    if (!key.mark) key.mark = ++this.fieldCount << 1;
    return fieldNumber(key);
  }

  @inline keyAt(metadata: usize, id: u32): Key {
    const known = changetype<usize>(this) + offsetof<SharedMetadata>() + (<usize>(id & (TRANSLATION_COUNT - 1)) << 4);
    if (load<u64>(known) != ((<u64>id << 32) | metadata)) this.translate(known, metadata, id);
    return load<Key>(known, 8);
  }

  /** Gives ids to all the keys of the first rows, and returns how many rows that is: at least one. */
  openRun(slots: usize, count: u32): u32 {
    let rowCount: u32 = 0;
    for (let limit = MAX_SHARED_BYTES; rowCount < count && this.usedBytes <= limit; rowCount++) {
      const slot = variantSlot(slots, rowCount);
      if (slot.value && isContainer(slot.value)) this.collectKeys(slot.value, slot.metadata);
      if (!rowCount) limit = max(limit, <u32>bytesFor(this.usedBytes, 2));
    }
    const keyCount = <u32>(this.used.length >> 3);
    const order = this.order.reserve(bytesFor(keyCount, 8));
    for (let i: u32 = 0; i < keyCount; i++) store<u32>(order + (i << 2), i);
    sortByKey(this.used.start, order, keyCount, order + (keyCount << 2));
    for (let i: u32 = 0; i < keyCount; i++) {
      const key = changetype<Key>(entryAt(this.used.start, load<u32>(order + (i << 2))).key);
      key.mark &= ~IN_RUN;
      this.keys.idOf(key);
    }
    this.idBytes = widthFor(max<u32>(keyCount, 1) - 1);
    this.used.length = this.usedBytes = 0;
    return rowCount;
  }

  /** Ends the run, and appends its dictionary to the leaf's values. */
  closeRun(leaf: Leaf): void {
    const bytes = this.keys.metadataBytes;
    const to = leaf.values.extend(4 + bytes);
    store<u32>(to, bytes);
    this.keys.closeDictionary(to + 4);
  }

  /** Appends a value of the open run to a `value` leaf. */
  @inline pushValue(leaf: Leaf, value: usize, metadata: usize): void {
    if (isContainer(value)) this.pushContainer(leaf, value, metadata, 0, entryCount(value), valueSize(value));
    else leaf.pushBytes(value, scalarSize(value));
  }

  /**
   * Appends a container without the fields whose number has an entry in the table `shredded`, which may be 0.
   * `keptCount` entries remain, and took at most `keptBytes`.
   */
  pushContainer(leaf: Leaf, container: usize, metadata: usize, shredded: usize, keptCount: u32, keptBytes: u32): void {
    const values = leaf.values;
    const headerBytes = <u64>keptCount * 8 + 16;
    const start = values.reserve(<usize>min<u64>(headerBytes + this.grown(keptBytes), u32.MAX_VALUE)) + 4;
    const end = this.rewrite(container, metadata, shredded, keptCount, keptBytes, start);
    store<u32>(start - 4, <u32>(end - start));
    values.length = end - values.start;
  }

  /** Ids of one byte cannot make anything larger. Wider ones may, and may widen offsets, but by less than their width. */
  @inline private grown(bytes: u32): u32 {
    return <u32>bytesFor(bytes, this.idBytes);
  }

  /** Returns the end of what it wrote. */
  private rewrite(container: usize, metadata: usize, shredded: usize, keptCount: u32, keptBytes: u32, to: usize): usize {
    const count = entryCount(container);
    const fromIdBytes = idWidth(container);
    const fromWidth = offsetWidth(container);
    const fromIds = idsStart(container);
    const fromOffsets = fromIds + count * fromIdBytes;
    const fromData = fromOffsets + (count + 1) * fromWidth;
    const idBytes = fromIdBytes ? this.idBytes : 0;
    const width = widthFor(this.grown(min(keptBytes, loadUnsigned(fromData - fromWidth, fromWidth))));
    startContainer(to, keptCount, idBytes, width);
    let id = idsStart(to);
    let offset = id + keptCount * idBytes;
    const data = offset + (keptCount + 1) * width;
    let end = data;
    for (let i: u32 = 0; i < count; i++) {
      if (idBytes) {
        const key = this.keyAt(metadata, loadUnsigned(fromIds + i * fromIdBytes, fromIdBytes));
        if (shredded && load<usize>(shredded + (fieldNumber(key) << 2))) continue;
        id = storeUnsigned(id, key.id, idBytes);
      }
      offset = storeUnsigned(offset, <u32>(end - data), width);
      const entry = fromData + loadUnsigned(fromOffsets + i * fromWidth, fromWidth);
      end = isContainer(entry) ? this.rewrite(entry, metadata, 0, entryCount(entry), u32.MAX_VALUE, end) : copyScalar(end, entry);
    }
    storeUnsigned(offset, <u32>(end - data), width);
    return end;
  }

  private translate(known: usize, metadata: usize, id: u32): void {
    store<Key>(known, this.keys.internAt(id, keyStart(metadata, id), keyLength(metadata, id)), 8);
    store<u64>(known, (<u64>id << 32) | metadata);
  }

  private collectKeys(container: usize, metadata: usize): void {
    const count = entryCount(container);
    const idBytes = idWidth(container);
    const width = offsetWidth(container);
    const ids = idsStart(container);
    const offsets = ids + count * idBytes;
    const data = offsets + (count + 1) * width;
    for (let at = ids; at < offsets; at += idBytes) {
      const key = this.keyAt(metadata, loadUnsigned(at, idBytes));
      if (key.mark & IN_RUN) continue;
      key.mark |= IN_RUN;
      changetype<Entry>(this.used.extend(offsetof<Entry>())).key = changetype<usize>(key);
      this.usedBytes += key.length + 2;
    }
    for (let at = offsets; at < data - width; at += width) {
      const entry = data + loadUnsigned(at, width);
      if (isContainer(entry)) this.collectKeys(entry, metadata);
    }
  }
}
