// A file that is read from front to back, as the bytes that its format sees: expanded, and in UTF-8.
import type { ByteReader } from "../core/byte-reader.js";
import { VarietalError } from "../core/errors.js";
import { decompressStream, type StreamCodec, sniffCompression } from "../formats/compression/index.js";
import type { Piece } from "../formats/records.js";
import type { WindowSource } from "../formats/stream-window.js";
import { concatenate, type StoredFile } from "../storage/stored-file.js";
import { describeFile, FileBytes } from "./file-bytes.js";
import type { FileSpec, SegmentContext } from "./segment.js";

/** Pieces are small enough that the next is expanded while the others are parsed. */
const PIECE_SHARE = 1 / 8;
/** Whole records as Variants, with their working copies, take up to this many times their text. */
export const EXPANSION = 4;

export class RecordFile {
  readonly spec: FileSpec;
  /** The most bytes that a chunk should have. */
  readonly chunkBytes: number;
  readonly pieceBytes: number;
  /** Where it was cut, once that is known and if tasks can read there themselves. */
  pieces: readonly Piece[] | undefined;
  /** For text whose lines end in CR alone. */
  endsLinesWithReturn = false;
  readonly #codec: StreamCodec | undefined;

  /** `storedHead` is the file's first bytes. */
  constructor(
    context: SegmentContext,
    public stored: StoredFile,
    storedHead: Uint8Array,
    private readonly encoding?: string,
  ) {
    const { ids, tuning, batchBytes, host } = context;
    this.spec = describeFile(ids.next(), stored, host);
    this.chunkBytes = Math.min(tuning.chunkBytes, batchBytes / EXPANSION);
    this.pieceBytes = Math.ceil(Math.min(this.chunkBytes, tuning.chunkBytes * PIECE_SHARE));
    this.#codec = sniffCompression(storedHead);
  }

  /** Whether its format sees the bytes as they are stored. */
  get isPlain(): boolean {
    return !this.#codec && !this.encoding && !this.endsLinesWithReturn;
  }

  /** Whether any thread can read any part of it. */
  get isSeekable(): boolean {
    return this.isPlain && this.spec.local !== undefined;
  }

  /** The first `length` bytes, or all if it has fewer. */
  async head(context: SegmentContext, length: number): Promise<Uint8Array> {
    if (this.isPlain) return readHead(context, this.stored, length);
    const parts: Uint8Array[] = [];
    let total = 0;
    try {
      for await (const part of this.#stream(context)) {
        parts.push(part);
        total += part.length;
        if (total >= length) break;
      }
    } catch (error) {
      throw this.named(error);
    }
    return concatenate(parts).subarray(0, length);
  }

  /** `onRead` is told of the stored bytes that are taken in. */
  source(context: SegmentContext, onRead?: (bytes: number) => void): WindowSource {
    if (!this.isSeekable) return this.#stream(context, onRead);
    const { name, size } = this.spec;
    const bytes = new FileBytes(context.arena.runtime, context.host, this.spec, context.countBytesRead);
    const readInto: ByteReader["readInto"] = (...range) => {
      try {
        bytes.verified(() => bytes.readInto(...range));
      } finally {
        bytes.close();
      }
    };
    return { name, size, readInto };
  }

  named(error: unknown): unknown {
    return error instanceof VarietalError ? error.within({ file: this.spec.name }) : error;
  }

  #stream(context: SegmentContext, onRead?: (bytes: number) => void): AsyncIterable<Uint8Array> {
    let bytes = counted(this.stored, context, onRead);
    if (this.#codec) bytes = decompressStream(context.arena, this.#codec, bytes);
    if (this.encoding) bytes = asUtf8(bytes, this.encoding);
    return this.endsLinesWithReturn ? withNewlines(bytes) : bytes;
  }
}

export async function readHead(context: SegmentContext, file: StoredFile, length: number): Promise<Uint8Array> {
  const head = await file.read(0, Math.min(length, file.size), context.signal);
  context.countBytesRead(head.length);
  return head;
}

async function* counted(
  file: StoredFile,
  { signal, countBytesRead }: SegmentContext,
  onRead?: (bytes: number) => void,
): AsyncIterable<Uint8Array> {
  for await (const bytes of file.stream(signal)) {
    countBytesRead(bytes.length);
    onRead?.(bytes.length);
    yield bytes;
  }
}

async function* asUtf8(source: AsyncIterable<Uint8Array>, encoding: string): AsyncIterable<Uint8Array> {
  const [decoder, encoder] = [new TextDecoder(encoding, { fatal: true }), new TextEncoder()];
  const convert = (bytes?: Uint8Array): Uint8Array => {
    try {
      return encoder.encode(decoder.decode(bytes, { stream: bytes !== undefined }));
    } catch (cause) {
      throw new VarietalError("BAD_TEXT", `The text is not ${encoding}`, { cause, hint: "Name another encoding." });
    }
  };
  for await (const bytes of source) yield convert(bytes);
  yield convert();
}

async function* withNewlines(source: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
  for await (const bytes of source) yield bytes.map((byte) => (byte === 0x0d ? 0x0a : byte));
}
