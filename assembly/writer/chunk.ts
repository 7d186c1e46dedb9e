// Encodes a column chunk: version 1 pages, compressed, each with its header and checksum. Every page starts a row.
import { Coding, PageWord, Stored } from "../../src/formats/parquet-writer/abi";
import { arenaAllocateZeroed, bytesFor } from "../core/arena";
import { Buffer } from "../core/buffer";
import { crc32Of } from "../parquet/crc32";
import { countLevelsAtLeast, findRowStart } from "../parquet/levels";
import { Bounds } from "./bounds";
import { appendZstd } from "./compress/zstd";
import { ChunkDictionary } from "./dictionary";
import { bitWidthFor, encodeHybrid, packBits, pushVarint } from "./hybrid";
import { plainSize } from "./leaf";
import { Span, SPAN_BYTES, Stretch } from "./stretch";

// From parquet.thrift.
const DATA_PAGE: i32 = 0;
const DICTIONARY_PAGE: i32 = 2;
const PLAIN: i32 = 0;
const RLE: i32 = 3;
const RLE_DICTIONARY: i32 = 8;

/** An `i32` field of Thrift's compact protocol, whose id follows the last one's. */
function pushField(out: Buffer, value: i32): void {
  out.push<u8>(0x15);
  pushVarint(out, (value << 1) ^ (value >> 31));
}

/** Followed by the words of `PageWord`. */
@unmanaged
class ChunkEncoder {
  stretch: Stretch;
  dictionary: ChunkDictionary | null;
  /** For each dictionary entry, the number of the last page that used it. */
  lastUse: usize;
  pageNumber: u32;
  body: Buffer;
  compressed: Buffer;
  out: Buffer;
  uncompressedBytes: u32;
  pageBounds: Bounds;
  chunkBounds: Bounds;
  rowsLeft: u32;
  lastRowCount: u32;
  nextLevel: u32;
  /** The span that has the next value, or the next code. */
  next: usize;

  @inline report(word: PageWord, value: usize): void {
    store<u32>(changetype<usize>(this) + (<usize>word << 2), value, offsetof<ChunkEncoder>());
  }

  nextPage(maxRows: u32, maxBytes: u32): void {
    const stretch = this.stretch;
    const leaf = stretch.leaf;
    const dictionary = this.dictionary;
    const definitions = stretch.definitions.start + this.nextLevel;
    const repetitions = stretch.repetitions.start + this.nextLevel;
    // Starting near the last page's length keeps the search short where rows are large.
    let rowCount = min(this.rowsLeft, this.lastRowCount ? min(maxRows, this.lastRowCount << 1) : maxRows);
    let levelCount: u32, valueCount: u32;
    do {
      levelCount = leaf.maxRepetition ? findRowStart(repetitions, <u32>stretch.repetitions.length - this.nextLevel, rowCount) : rowCount;
      valueCount = countLevelsAtLeast(definitions, levelCount, leaf.maxDefinition);
      if (rowCount == 1 || this.fit(valueCount, maxBytes)) break;
      rowCount >>= 1;
    } while (true);

    const body = this.body;
    body.length = 0;
    if (leaf.maxRepetition) this.pushLevels(repetitions, levelCount, leaf.maxRepetition);
    if (leaf.maxDefinition) this.pushLevels(definitions, levelCount, leaf.maxDefinition);
    this.pageBounds.clear();
    if (dictionary) this.pushCodes(dictionary, valueCount);
    else this.pushPlain(valueCount);
    this.chunkBounds.includeBounds(leaf.stored, this.pageBounds);
    this.nextLevel += levelCount;
    this.rowsLeft -= this.lastRowCount = rowCount;

    this.report(PageWord.Offset, this.out.length);
    this.pushPage(DATA_PAGE, body, levelCount);
    this.report(PageWord.LevelCount, levelCount);
    this.report(PageWord.NullCount, levelCount - valueCount);
    this.report(PageWord.RowCount, rowCount);
    this.report(PageWord.Least, this.pageBounds.least);
    this.report(PageWord.Greatest, this.pageBounds.greatest);
    this.report(PageWord.ChunkLeast, this.chunkBounds.least);
    this.report(PageWord.ChunkGreatest, this.chunkBounds.greatest);
    this.report(PageWord.ChunkStart, this.out.start);
    this.report(PageWord.ChunkBytes, this.out.length);
    this.report(PageWord.UncompressedBytes, this.uncompressedBytes);
  }

  pushPage(type: i32, body: Buffer, count: u32): void {
    const out = this.out;
    const compressed = this.compressed;
    const start = out.length;
    compressed.length = 0;
    appendZstd(out.arena, body.start, <u32>body.length, compressed);
    pushField(out, type);
    pushField(out, <i32>body.length);
    pushField(out, <i32>compressed.length);
    pushField(out, crc32Of(out.arena, compressed.start, compressed.length));
    // The struct of field 5 or 7.
    out.push<u8>(type == DATA_PAGE ? 0x1c : 0x3c);
    pushField(out, count);
    pushField(out, type == DATA_PAGE && this.dictionary ? RLE_DICTIONARY : PLAIN);
    for (let levels = 0; type == DATA_PAGE && levels < 2; levels++) pushField(out, RLE);
    out.push<u16>(0);
    this.uncompressedBytes += <u32>(out.length - start + body.length);
    out.append(compressed.start, compressed.length);
  }

  private fit(count: u32, maxBytes: u32): bool {
    const width = this.dictionary ? 4 : this.stretch.width;
    if (width) return <u64>count * width <= <u64>maxBytes;
    let bytes: u64 = 0;
    for (let span = this.next; count && bytes <= <u64>maxBytes; span += SPAN_BYTES) {
      let at = changetype<Span>(span).start;
      for (const end = changetype<Span>(span).end; count && at < end; count--) at += plainSize(0, at);
      bytes += at - changetype<Span>(span).start;
    }
    return bytes <= <u64>maxBytes;
  }

  private pushLevels(levels: usize, count: u32, greatest: u32): void {
    const body = this.body;
    const start = body.length;
    body.extend(4);
    encodeHybrid<u8>(body, levels, count, bitWidthFor(greatest));
    store<u32>(body.start + start, <u32>(body.length - start - 4));
  }

  private pushCodes(dictionary: ChunkDictionary, count: u32): void {
    const codes = this.next;
    this.next += <usize>count << 2;
    this.body.push<u8>(<u8>dictionary.bitWidth);
    encodeHybrid<u32>(this.body, codes, count, dictionary.bitWidth);
    const page = ++this.pageNumber;
    const lastUse = this.lastUse;
    const stored = this.stretch.leaf.stored;
    for (let at = codes, end = this.next, unseen = dictionary.size; at < end && unseen; at += 4) {
      const code = load<u32>(at);
      if (load<u32>(lastUse + (<usize>code << 2)) == page) continue;
      store<u32>(lastUse + (<usize>code << 2), page);
      unseen--;
      this.pageBounds.include(stored, dictionary.entry(code));
    }
  }

  private pushPlain(count: u32): void {
    const stored = this.stretch.leaf.stored;
    const width = this.stretch.width;
    const bounds = this.pageBounds;
    const plain = stored == Stored.Boolean ? this.compressed : this.body;
    this.compressed.length = 0;
    while (count) {
      const span = changetype<Span>(this.next);
      let at = span.start;
      if (stored == Stored.Double || stored == Stored.Int64) {
        const taken = min(count, <u32>(span.end - at) >> 3);
        count -= taken;
        bounds.includeWords(stored, span.start, (at += taken << 3));
      } else for (const end = span.end; count && at < end; count--, at += plainSize(width, at)) bounds.include(stored, at);
      plain.append(span.start, at - span.start);
      span.start = at;
      if (at == span.end) this.next += SPAN_BYTES;
    }
    if (stored == Stored.Boolean) packBits<u8>(this.body, plain.start, <u32>plain.length, 1);
  }
}

/** `runs` are as in stretch.ts. The dictionary page, if there is one, is written at once. May return 0 for `Coding.DictionaryOnly`. */
export function chunkEncoderCreate(arena: usize, runs: usize, runCount: u32, coding: Coding): usize {
  const stretch = Stretch.create(arena, runs, runCount);
  const dictionary = coding != Coding.Plain ? ChunkDictionary.build(arena, stretch) : null;
  if (!dictionary && coding == Coding.DictionaryOnly) return 0;
  const encoder = changetype<ChunkEncoder>(arenaAllocateZeroed(arena, offsetof<ChunkEncoder>() + (<usize>PageWord.Count << 2)));
  encoder.stretch = stretch;
  encoder.dictionary = dictionary;
  encoder.body = Buffer.create(arena);
  encoder.compressed = Buffer.create(arena);
  encoder.out = Buffer.create(arena, dictionary ? 256 : <usize>(stretch.valueBytes >> 1) + 256);
  encoder.pageBounds = changetype<Bounds>(arenaAllocateZeroed(arena, offsetof<Bounds>()));
  encoder.chunkBounds = changetype<Bounds>(arenaAllocateZeroed(arena, offsetof<Bounds>()));
  encoder.rowsLeft = stretch.rowCount;
  encoder.next = dictionary ? dictionary.codes : stretch.spans.start;
  if (dictionary) {
    encoder.lastUse = arenaAllocateZeroed(arena, bytesFor(dictionary.size, 4));
    encoder.pushPage(DICTIONARY_PAGE, dictionary.entries, dictionary.size);
  }
  return changetype<usize>(encoder);
}

/** Returns the words of `PageWord`, which hold until the next call. Rows must be left. One row may exceed `maxBytes`. */
export function chunkEncoderNextPage(address: usize, maxRows: u32, maxBytes: u32): usize {
  changetype<ChunkEncoder>(address).nextPage(maxRows, maxBytes);
  return address + offsetof<ChunkEncoder>();
}
