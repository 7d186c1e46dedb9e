// Nearly all of a wide file's footer describes column chunks, and a query needs few of them. Passing over one costs a
// twentieth of decoding it, so they are cut out before the rest is decoded.
import { concatenate } from "../../storage/stored-file.js";
import { badParquet } from "./damage.js";
import { decodeStruct, MALFORMED, type Struct } from "./thrift.js";

/** Of Thrift's compact protocol. A boolean field has its value in its type, and a boolean in a list takes a byte. */
const enum Type {
  Stop,
  Byte = 3,
  I64 = 6,
  Double,
  Binary,
  List,
  Struct = 12,
}

/** The field ids from FileMetaData down: `row_groups`, and their `columns`. */
const WAY_TO_CHUNKS = [4, 1];
const OFF_THE_WAY = -1;
const LONG_LIST = 15;
const MAX_NESTING = 64;
const EMPTY_LIST = Uint8Array.of(Type.Struct);

/** FileMetaData with no chunks in its row groups, and for each of those the offsets of its ColumnChunk structs. */
export function decodeFooter(bytes: Uint8Array): { fields: Struct; chunkStarts: number[][] } {
  const kept: Uint8Array[] = [];
  const chunkStarts: number[][] = [];
  let [at, keptFrom] = [0, 0];

  function readVarint(): number {
    let value = 0;
    for (let shift = 0; ; shift += 7) {
      const byte = bytes[at++];
      value |= (byte & 0x7f) << shift;
      if (!(byte & 0x80)) return value >>> 0;
    }
  }

  /** `steps` counts those taken of the way to the chunks. */
  function skip(type: number, steps: number, depth: number): void {
    if (at > bytes.length || depth > MAX_NESTING) throw badParquet(MALFORMED);
    if (type <= Type.Byte) at += Number(type === Type.Byte);
    else if (type <= Type.I64) readVarint();
    else if (type === Type.Double) at += 8;
    else if (type === Type.Binary) at = readVarint() + at;
    else if (type === Type.List) skipList(steps, depth + 1);
    else if (type !== Type.Struct) throw badParquet(MALFORMED);
    else {
      for (let id = 0, header = bytes[at++]; (header & 15) !== Type.Stop; header = bytes[at++]) {
        id = header >> 4 ? id + (header >> 4) : readVarint() / 2;
        const isOnTheWay = steps >= 0 && steps < WAY_TO_CHUNKS.length && id === WAY_TO_CHUNKS[steps];
        skip(header & 15, isOnTheWay ? steps + 1 : OFF_THE_WAY, depth + 1);
      }
    }
  }

  function skipList(steps: number, depth: number): void {
    const start = at;
    const header = bytes[at++];
    const starts = steps === WAY_TO_CHUNKS.length ? ([] as number[]) : undefined;
    for (let left = header >> 4 === LONG_LIST ? readVarint() : header >> 4; left > 0; left--) {
      starts?.push(at);
      skip(Math.max(header & 15, Type.Byte), steps, depth);
    }
    if (!starts) return;
    chunkStarts.push(starts);
    kept.push(bytes.subarray(keptFrom, start), EMPTY_LIST);
    keptFrom = at;
  }

  skip(Type.Struct, 0, 0);
  return { fields: decodeStruct(concatenate([...kept, bytes.subarray(keptFrom)])).fields, chunkStarts };
}
