// Splits trusted Variants over the leaves of a layout, a node at a time.
//
// A node is given the levels that its parent reached in every slot, and a list of the slots where it has a value. Its
// leaves copy those levels and raise the listed ones, so a path that most rows lack costs them next to nothing.
import { arenaAllocateZeroed, bytesFor } from "../core/arena";
import { Buffer } from "../core/buffer";
import { copyBytes } from "../core/bytes";
import {
  bytesLength,
  bytesStart,
  dataStart,
  decimalLow,
  entryCount,
  idsStart,
  idWidth,
  intValue,
  isIntType,
  loadUnsigned,
  offsetWidth,
  Primitive,
  typeOf,
  valueSize,
  variantSlot,
} from "../variant/layout";
import { shreddedKind } from "./kinds";
import { Leaf } from "./leaf";
import { fieldNumber, SharedMetadata } from "./metadata";

/** A value that waits at a node. */
@unmanaged
class Item {
  slot: u32;
  value: usize;
  metadata: usize;

  @inline set(slot: u32, value: usize, metadata: usize): void {
    this.slot = slot;
    this.value = value;
    this.metadata = metadata;
  }
}

/** A `value` and `typed_value` pair. */
@unmanaged
class Node {
  /** What `typed_value` takes, as `shreddedKind` names it; `Null` if there is none. */
  kind: Primitive;
  scale: u32;
  value: Leaf;
  typed: Leaf;
  /** The fields of an object, or the one element of an array. */
  firstChild: Node;
  nextSibling: Node;
  /** For an object, the child for each field number, or 0. */
  fields: usize;
  /** In the order of their slots. */
  items: Buffer;
  /** The levels that it hands to its children. */
  definitions: Buffer;
  repetitions: Buffer;

  @inline addItem(slot: u32, value: usize, metadata: usize): void {
    changetype<Item>(this.items.extend(offsetof<Item>())).set(slot, value, metadata);
  }
}

@unmanaged
class Shredder {
  arena: usize;
  nodeCount: u32;
  root: Node;
  metadata: Leaf;
  shared: SharedMetadata;
  runCount: u32;

  addRun(definitions: usize, repetitions: usize, count: u32, slots: usize): void {
    const runCount = this.runCount;
    const picks = this.metadata.picks;
    for (let row: u32 = 0; row < count; row++) {
      const slot = variantSlot(slots, row);
      if (!slot.value) continue;
      this.root.addItem(row, slot.value, slot.metadata);
      picks.push<u32>(runCount);
    }
    const hasValues = this.root.items.length != 0;
    this.metadata.appendLevels(definitions, repetitions, count);
    this.shred(this.root, definitions, repetitions, count);
    if (!hasValues) return;
    this.shared.closeRun(this.metadata);
    this.runCount++;
  }

  private shred(node: Node, definitions: usize, repetitions: usize, count: u32): void {
    const valueLevels = node.value.appendLevels(definitions, repetitions, count);
    if (node.kind == Primitive.Object) this.shredObjects(node, valueLevels, definitions, repetitions, count);
    else if (node.kind == Primitive.Array) this.shredArrays(node, valueLevels, definitions, repetitions, count);
    else this.shredScalars(node, valueLevels, node.kind == Primitive.Null ? 0 : node.typed.appendLevels(definitions, repetitions, count));
    node.items.length = 0;
  }

  private keepWhole(node: Node, valueLevels: usize, item: Item): void {
    store<u8>(valueLevels + item.slot, node.value.maxDefinition);
    this.shared.pushValue(node.value, item.value, item.metadata);
  }

  private shredScalars(node: Node, valueLevels: usize, typedLevels: usize): void {
    const kind = node.kind;
    const typed = node.typed;
    const isNumeric = kind == Primitive.Double || kind == Primitive.Int64;
    for (let at = node.items.start, end = at + node.items.length; at < end; at += offsetof<Item>()) {
      if (isNumeric && (at = takeNumbers(typed, kind, typedLevels, at, end)) == end) break;
      const item = changetype<Item>(at);
      const value = item.value;
      if (!typedLevels || shreddedKind(value, node.scale) != kind) {
        this.keepWhole(node, valueLevels, item);
        continue;
      }
      store<u8>(typedLevels + item.slot, typed.maxDefinition);
      if (!typed.width) typed.pushBytes(bytesStart(value), bytesLength(value));
      else {
        let bits = load<u64>(value, 1);
        if (kind == Primitive.Int64) bits = intValue(value);
        else if (kind == Primitive.True) bits = <u64>(typeOf(value) == Primitive.True);
        else if (kind == Primitive.Decimal8) bits = decimalLow(value);
        store<u64>(typed.values.extend(typed.width), bits);
      }
    }
  }

  private shredObjects(node: Node, valueLevels: usize, definitions: usize, repetitions: usize, count: u32): void {
    const present = node.value.maxDefinition;
    const levels = node.definitions.reserve(count);
    copyBytes(levels, definitions, count);
    const shared = this.shared;
    const fields = node.fields;
    for (let at = node.items.start, end = at + node.items.length; at < end; at += offsetof<Item>()) {
      const item = changetype<Item>(at);
      const object = item.value;
      if (typeOf(object) != Primitive.Object) {
        this.keepWhole(node, valueLevels, item);
        continue;
      }
      const slot = item.slot;
      const metadata = item.metadata;
      store<u8>(levels + slot, present);
      const fieldCount = entryCount(object);
      const idBytes = idWidth(object);
      const width = offsetWidth(object);
      const ids = idsStart(object);
      const offsets = ids + fieldCount * idBytes;
      const data = offsets + (fieldCount + 1) * width;
      let keptCount: u32 = 0;
      let keptBytes: u32 = 0;
      for (let id = ids, offset = offsets; id < offsets; id += idBytes, offset += width) {
        const child = load<usize>(fields + (fieldNumber(shared.keyAt(metadata, loadUnsigned(id, idBytes))) << 2));
        const field = data + loadUnsigned(offset, width);
        if (child) changetype<Node>(child).addItem(slot, field, metadata);
        else {
          keptCount++;
          keptBytes += valueSize(field);
        }
      }
      if (!keptCount) continue;
      store<u8>(valueLevels + slot, present);
      shared.pushContainer(node.value, object, metadata, fields, keptCount, keptBytes);
    }
    for (let child = node.firstChild; changetype<usize>(child); child = child.nextSibling) this.shred(child, levels, repetitions, count);
  }

  private shredArrays(node: Node, valueLevels: usize, definitions: usize, repetitions: usize, count: u32): void {
    const element = node.firstChild;
    const present = node.value.maxDefinition;
    const ownDefinitions = node.definitions;
    const ownRepetitions = node.repetitions;
    ownDefinitions.length = ownRepetitions.length = 0;
    let at = node.items.start;
    const end = at + node.items.length;
    for (let slot: u32 = 0; slot < count; slot++) {
      const first = <u32>ownDefinitions.length;
      let definition = <u32>load<u8>(definitions + slot);
      let length: u32 = 0;
      const item = changetype<Item>(at);
      if (at < end && item.slot == slot) {
        at += offsetof<Item>();
        if (typeOf(item.value) != Primitive.Array) this.keepWhole(node, valueLevels, item);
        else {
          length = entryCount(item.value);
          definition = length ? element.value.maxDefinition - 1 : present;
          const width = offsetWidth(item.value);
          const offsets = idsStart(item.value);
          const data = dataStart(item.value);
          const metadata = item.metadata;
          let to = element.items.extend(bytesFor(length, offsetof<Item>()));
          for (let i: u32 = 0; i < length; i++, to += offsetof<Item>()) {
            changetype<Item>(to).set(first + i, data + loadUnsigned(offsets + i * width, width), metadata);
          }
        }
      }
      pushLevels(ownDefinitions, definition, max<u32>(length, 1));
      pushLevels(ownRepetitions, element.value.maxRepetition, max<u32>(length, 1));
      store<u8>(ownRepetitions.start + first, load<u8>(repetitions + slot));
    }
    this.shred(element, ownDefinitions.start, ownRepetitions.start, <u32>ownDefinitions.length);
  }
}

/** Moves items to a leaf of doubles or of ints, while they are of its kind and it has room. Returns the next. */
function takeNumbers(typed: Leaf, kind: Primitive, levels: usize, at: usize, end: usize): usize {
  const values = typed.values;
  const present = typed.maxDefinition;
  let to = values.start + values.length;
  const toEnd = values.start + (values.capacity & ~7);
  for (; at < end && to < toEnd; at += offsetof<Item>(), to += 8) {
    const value = changetype<Item>(at).value;
    if (kind == Primitive.Double ? load<u8>(value) != Primitive.Double << 2 : !isIntType(typeOf(value))) break;
    store<i64>(to, kind == Primitive.Double ? load<i64>(value, 1) : intValue(value));
    store<u8>(levels + changetype<Item>(at).slot, present);
  }
  values.length = to - values.start;
  return at;
}

// @ts-ignore: decorator
@inline
function pushLevels(levels: Buffer, level: u32, count: u32): void {
  for (let at = levels.extend(count), end = at + count; at < end; at += 16) v128.store(at, i8x16.splat(<i8>level));
}

/** For one column, whose layout has `nodeCount` nodes. */
export function shredderCreate(arena: usize, metadataLeaf: usize, nodeCount: u32): usize {
  const shredder = changetype<Shredder>(arenaAllocateZeroed(arena, offsetof<Shredder>()));
  shredder.arena = arena;
  shredder.nodeCount = nodeCount;
  shredder.metadata = changetype<Leaf>(metadataLeaf);
  shredder.shared = SharedMetadata.create(arena);
  return changetype<usize>(shredder);
}

/** `parent` is 0 for the root, and the key matters only below an object. Returns the node. */
export function shredderAddNode(
  address: usize,
  parent: usize,
  keyText: usize,
  keyLength: u32,
  kind: Primitive,
  scale: u32,
  valueLeaf: usize,
  typedLeaf: usize,
): usize {
  const shredder = changetype<Shredder>(address);
  const arena = shredder.arena;
  const node = changetype<Node>(arenaAllocateZeroed(arena, offsetof<Node>()));
  node.kind = kind;
  node.scale = scale;
  node.value = changetype<Leaf>(valueLeaf);
  node.typed = changetype<Leaf>(typedLeaf);
  node.items = Buffer.create(arena);
  if (kind >= Primitive.Object) node.definitions = Buffer.create(arena);
  if (kind == Primitive.Array) node.repetitions = Buffer.create(arena);
  if (kind == Primitive.Object) node.fields = arenaAllocateZeroed(arena, bytesFor(shredder.nodeCount, 4));
  if (!parent) shredder.root = node;
  else {
    const holder = changetype<Node>(parent);
    node.nextSibling = holder.firstChild;
    holder.firstChild = node;
    if (holder.fields) store<Node>(holder.fields + (shredder.shared.numberField(keyText, keyLength) << 2), node);
  }
  return changetype<usize>(node);
}

/**
 * The levels are those of the Variant's group. Metadata is remembered by its address, so it must stay in place for the
 * shredder's life. Rows are walked twice, so few enough to stay in the cache are best.
 */
export function shredderAddRows(address: usize, definitions: usize, repetitions: usize, count: u32, slots: usize): void {
  const shredder = changetype<Shredder>(address);
  while (count) {
    const rowCount = shredder.shared.openRun(slots, count);
    shredder.addRun(definitions, repetitions, rowCount, slots);
    definitions += rowCount;
    repetitions += rowCount;
    slots += <usize>rowCount << 4;
    count -= rowCount;
  }
}
