// Kafka's record batches (format 2). Values stay where they lie: reading a batch makes nothing for each record but its span.
import { gunzipSync } from "node:zlib";
import { VarietalError } from "../../api/public.js";
import type { ReaderContext, Run } from "../../ingest/streams/source.js";
import { crc32c } from "./crc32c.js";
import type { FetchedPartition } from "./fetch-response.js";

/** Where a batch's header has its fields. The checksum covers all from the attributes on. */
const AT = {
  length: 8,
  magic: 16,
  crc: 17,
  attributes: 21,
  lastDelta: 23,
  firstTime: 27,
  maxTime: 35,
  producer: 43,
  count: 57,
  records: 61,
};
const CODEC_BITS = 7;
const LOG_APPEND_TIME = 8;
const TRANSACTIONAL = 16;
const CONTROL = 32;
const ABORT_MARKER = 0;
/** Java's producer cuts snappy into blocks, after a header that starts so. */
const XERIAL_MAGIC = "\x82SNAPPY\0";
const XERIAL_HEADER_BYTES = 16;

export interface RecordBatch {
  readonly bytes: Buffer;
  /** Records before this offset have been read. */
  readonly from: number;
  readonly lastOffset: number;
  /** It belongs to an aborted transaction, or marks one's end. */
  readonly isHidden: boolean;
}

function damaged(partition: string): VarietalError {
  return new VarietalError("IO_ERROR", `A batch of messages of ${partition} is damaged`);
}

/** The whole batches that reach `from`. */
export function splitBatches(name: string, { batches, aborted }: FetchedPartition, from: number): RecordBatch[] {
  const found: RecordBatch[] = [];
  const coming = aborted.toSorted((a, b) => a.firstOffset - b.firstOffset);
  const aborting = new Set<bigint>();
  for (let at = 0; at + AT.magic < batches.length; ) {
    const end = at + AT.length + 4 + batches.readUInt32BE(at + AT.length);
    if (end > batches.length) break;
    const bytes = batches.subarray(at, end);
    at = end;
    if (bytes[AT.magic] < 2)
      throw new VarietalError("UNSUPPORTED", `${name} holds messages in the format of Kafka before 0.11`);
    if (bytes.length < AT.records || crc32c(bytes.subarray(AT.attributes)) !== bytes.readUInt32BE(AT.crc))
      throw damaged(name);
    const attributes = bytes.readInt16BE(AT.attributes);
    const producer = bytes.readBigInt64BE(AT.producer);
    const lastOffset = Number(bytes.readBigInt64BE(0)) + bytes.readInt32BE(AT.lastDelta);
    while (coming[0]?.firstOffset <= lastOffset) aborting.add(coming.shift()?.producerId as bigint);
    const isHidden = (attributes & CONTROL) !== 0 || ((attributes & TRANSACTIONAL) !== 0 && aborting.has(producer));
    // A marker's key is a version and then its type.
    if (
      attributes & CONTROL &&
      bytes.length > AT.records &&
      new RecordCursor(bytes, AT.records).record().key?.[3] === ABORT_MARKER
    )
      aborting.delete(producer);
    if (lastOffset >= from) found.push({ bytes, from, lastOffset, isHidden });
  }
  return found;
}

/** A record without a value is a tombstone, and gives no message. */
export async function readBatch(partition: string, batch: RecordBatch, context: ReaderContext): Promise<Run> {
  const { bytes: header, from, lastOffset, isHidden } = batch;
  const attributes = header.readInt16BE(AT.attributes);
  const count = isHidden ? 0 : header.readInt32BE(AT.count);
  const bytes =
    count > 0 ? await expand(attributes & CODEC_BITS, header.subarray(AT.records), context) : new Uint8Array();
  const firstOffset = Number(header.readBigInt64BE(0));
  const [spans, starts]: number[][] = [[], []];
  const cursor = new RecordCursor(bytes, 0);
  for (let index = 0; index < count; index++) {
    const start = cursor.at;
    const end = cursor.varint() + cursor.at++;
    cursor.varint();
    const offset = firstOffset + cursor.varint();
    const keyLength = Math.max(cursor.varint(), 0);
    cursor.at += keyLength;
    const length = cursor.varint();
    if (!(cursor.at + Math.max(length, 0) <= end && end <= bytes.length)) throw damaged(partition);
    if (length >= 0 && offset >= from) {
      spans.push(cursor.at, length);
      starts.push(start);
    }
    cursor.at = end;
  }
  const details: Run["details"] = (index) => {
    const { timeDelta, offsetDelta, key, headers } = new RecordCursor(bytes, starts[index]).record();
    const isAppendTime = attributes & LOG_APPEND_TIME;
    const timestampMs =
      Number(header.readBigInt64BE(isAppendTime ? AT.maxTime : AT.firstTime)) + (isAppendTime ? 0 : timeDelta);
    return { position: `${firstOffset + offsetDelta}`, key, headers, timestampMs };
  };
  return { partition, position: `${lastOffset}`, bytes, spans, details };
}

async function expand(codec: number, packed: Buffer, context: ReaderContext): Promise<Uint8Array> {
  switch (codec) {
    case 0:
      return packed;
    case 1:
      return gunzipSync(packed, { maxOutputLength: context.maxBytes, chunkSize: 256 << 10 });
    case 2: {
      if (packed.toString("latin1", 0, XERIAL_MAGIC.length) !== XERIAL_MAGIC) return context.expand("snappy", packed);
      const blocks: Uint8Array[] = [];
      for (let at = XERIAL_HEADER_BYTES; at < packed.length; at += 4 + packed.readUInt32BE(at))
        blocks.push(await context.expand("snappy", packed.subarray(at + 4, at + 4 + packed.readUInt32BE(at))));
      return Buffer.concat(blocks);
    }
    case 3:
      return context.expand("lz4-frame", packed);
    case 4:
      return context.expand("zstd", packed);
    default:
      throw new VarietalError("UNSUPPORTED", `Kafka's codec ${codec} is not supported`);
  }
}

class RecordCursor {
  constructor(
    private readonly bytes: Uint8Array,
    public at: number,
  ) {}

  /** Zigzag. Past the end, bytes read as zero. */
  varint(): number {
    let byte = this.bytes[this.at++];
    const isNegative = byte & 1;
    let value = (byte & 0x7f) >> 1;
    for (let scale = 0x40; byte > 0x7f; scale *= 0x80) {
      byte = this.bytes[this.at++];
      value += (byte & 0x7f) * scale;
    }
    return isNegative ? -1 - value : value;
  }

  record() {
    const end = this.varint() + this.at++;
    const [timeDelta, offsetDelta, key] = [this.varint(), this.varint(), this.#field(), this.#field()];
    const headers: Record<string, Uint8Array | null> = Object.create(null);
    for (let count = this.varint(); count > 0 && this.at < end; count--)
      headers[Buffer.from(this.#field() ?? []).toString()] = this.#field();
    return { timeDelta, offsetDelta, key, headers };
  }

  #field(): Uint8Array | null {
    const length = this.varint();
    if (length < 0) return null;
    this.at += length;
    return this.bytes.subarray(this.at - length, this.at);
  }
}
