// The object keys that a builder has met, and the metadata dictionary that it is filling.
import { Fault } from "../../src/core/abi";
import { arenaAllocatePacked, arenaAllocateZeroed, bytesFor } from "../core/arena";
import { Buffer } from "../core/buffer";
import { compareBytes, copyBytes, equalBytes, hashBytes } from "../core/bytes";
import { fail } from "../core/fault";
import { isUtf8 } from "../core/utf8";
import { METADATA_SORTED, METADATA_VERSION, widthFor } from "./layout";

const FIRST_BUCKET_COUNT: u32 = 64;
const GUESS_COUNT: u32 = 256;
const NO_ID: u32 = u32.MAX_VALUE;

/** One distinct key, followed by its text. Its address is a multiple of 4. */
@unmanaged
export class Key {
  /** The first eight bytes as a big-endian number, which settles most comparisons. */
  prefix: u64;
  length: u32;
  hash: u32;
  /** Its place in the open dictionary, or NO_ID. */
  id: u32;
  nextInBucket: usize;
  /** Starts at 0, and is the table's owner's to use. */
  mark: u32;
  /** The key that came after this one last time. Records repeat their order, so this saves most hashing. */
  successor: Key;

  @inline get text(): usize {
    return changetype<usize>(this) + offsetof<Key>();
  }

  @inline spells(text: usize, length: u32): bool {
    return this.length == length && equalBytes(this.text, text, length);
  }

  @inline isBefore(other: Key): bool {
    if (this.prefix != other.prefix) return this.prefix < other.prefix;
    return compareBytes(this.text, this.length, other.text, other.length) < 0;
  }
}

/** The first eight bytes of a string, padded with zeros, as a number that sorts as the string does. */
// @ts-ignore: decorator
@inline
export function bytesPrefix(text: usize, length: u32): u64 {
  const word = load<u64>(text);
  return bswap<u64>(length < 8 ? word & ((<u64>1 << (<u64>length << 3)) - 1) : word);
}

// @ts-ignore: decorator
@inline
export function hashOf(text: usize, length: u32): u32 {
  return <u32>(hashBytes(text, length) >> 32);
}

/** Followed by the guesses of `internAt`. */
@unmanaged
export class KeyTable {
  private arena: usize;
  private buckets: usize;
  private bucketCount: u32;
  private count: u32;
  private latest: Key;
  /** The keys of the open dictionary, by id. */
  private dictionary: Buffer;
  private dictionaryTextBytes: u32;

  static create(arena: usize): KeyTable {
    const table = changetype<KeyTable>(arenaAllocateZeroed(arena, offsetof<KeyTable>() + GUESS_COUNT * 4));
    table.arena = arena;
    table.dictionary = Buffer.create(arena);
    table.rehash(FIRST_BUCKET_COUNT);
    table.latest = table.intern(0, 0);
    return table;
  }

  /** `intern` for keys that come in the order of a record. */
  @inline internNext(text: usize, length: u32): Key {
    let key = this.latest.successor;
    if (!key.spells(text, length)) {
      key = this.intern(text, length);
      this.latest.successor = key;
    }
    this.latest = key;
    return key;
  }

  /**
   * `intern` for the key that other metadata holds under `id`. It tries the key that the id last stood for. Comparing one
   * key's text is cheaper than comparing whole metadata, and also serves rows whose metadata only starts alike.
   */
  @inline internAt(id: u32, text: usize, length: u32): Key {
    const guess = changetype<usize>(this) + offsetof<KeyTable>() + (<usize>(id & (GUESS_COUNT - 1)) << 2);
    if (!load<usize>(guess) || !load<Key>(guess).spells(text, length)) store<Key>(guess, this.intern(text, length));
    return load<Key>(guess);
  }

  @inline find(text: usize, length: u32, hash: u32): Key | null {
    let at = load<usize>(this.bucketFor(hash));
    while (at && !(changetype<Key>(at).hash == hash && changetype<Key>(at).spells(text, length))) at = changetype<Key>(at).nextInBucket;
    return changetype<Key | null>(at);
  }

  /** Fails if the text is not UTF-8. */
  intern(text: usize, length: u32): Key {
    const hash = hashOf(text, length);
    const known = this.find(text, length, hash);
    if (known) return known;
    if (!isUtf8(text, length)) fail(Fault.BadVariant, "A Variant's object key is not valid UTF-8", text);
    const key = changetype<Key>((arenaAllocatePacked(this.arena, offsetof<Key>() + length + 3) + 3) & ~3);
    key.prefix = bytesPrefix(text, length);
    key.length = length;
    key.hash = hash;
    key.id = NO_ID;
    key.mark = 0;
    key.successor = key;
    copyBytes(key.text, text, length);
    this.link(key);
    if (++this.count > this.bucketCount >> 1) this.rehash(this.bucketCount << 2);
    return key;
  }

  @inline get dictionarySize(): u32 {
    return <u32>(this.dictionary.length >> 2);
  }

  /** The key's id in the open dictionary, which gains the key if it lacks it. */
  idOf(key: Key): u32 {
    if (key.id == NO_ID) {
      key.id = this.dictionarySize;
      this.dictionary.push<usize>(changetype<usize>(key));
      this.dictionaryTextBytes += key.length;
    }
    return key.id;
  }

  /** The size of the open dictionary as metadata. */
  get metadataBytes(): u32 {
    return 1 + this.metadataWidth * (this.dictionarySize + 2) + this.dictionaryTextBytes;
  }

  /** Writes the open dictionary as metadata, and starts an empty one. */
  closeDictionary(metadata: usize): void {
    const count = this.dictionarySize;
    const width = this.metadataWidth;
    const keys = this.dictionary.start;
    store<u32>(metadata + 1, count);
    let at = metadata + 1 + width;
    store<u32>(at, 0);
    for (let id: u32 = 0, offset: u32 = 0; id < count; id++) {
      offset += load<Key>(keys + (id << 2)).length;
      store<u32>((at += width), offset);
    }
    at += width;
    let sorted = count > 0;
    for (let id: u32 = 0; id < count; id++) {
      const key = load<Key>(keys + (id << 2));
      if (sorted && id) sorted = load<Key>(keys + (id << 2) - 4).isBefore(key);
      copyBytes(at, key.text, key.length);
      at += key.length;
      key.id = NO_ID;
    }
    store<u8>(metadata, METADATA_VERSION | (sorted ? METADATA_SORTED : 0) | ((width - 1) << 6));
    this.dictionary.length = 0;
    this.dictionaryTextBytes = 0;
  }

  @inline private get metadataWidth(): u32 {
    return widthFor(max(this.dictionarySize, this.dictionaryTextBytes));
  }

  @inline private bucketFor(hash: u32): usize {
    return this.buckets + (<usize>(hash & (this.bucketCount - 1)) << 2);
  }

  private link(key: Key): void {
    const bucket = this.bucketFor(key.hash);
    key.nextInBucket = load<usize>(bucket);
    store<usize>(bucket, changetype<usize>(key));
  }

  private rehash(bucketCount: u32): void {
    const former = this.buckets;
    const formerCount = this.bucketCount;
    this.buckets = arenaAllocateZeroed(this.arena, bytesFor(bucketCount, 4));
    this.bucketCount = bucketCount;
    for (let i: u32 = 0; i < formerCount; i++) {
      for (let at = load<usize>(former + (<usize>i << 2)); at; ) {
        const key = changetype<Key>(at);
        at = key.nextInBucket;
        this.link(key);
      }
    }
  }
}
