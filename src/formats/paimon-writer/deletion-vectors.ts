// Encodes an index file of 32-bit deletion vectors: portable Roaring bitmaps, each with its size and checksum.

import type { Arena } from "../../core/arena.js";
import { concatenate } from "../../storage/stored-file.js";
import { crcOf } from "../checksum.js";
import {
  CONTAINER_ROWS,
  COOKIE_PLAIN,
  type DeletedRows,
  FRAMING_BYTES,
  MAGIC_32,
  MAX_ARRAY_CARDINALITY,
} from "../paimon/deletion-vector.js";
import type { VectorRange } from "../paimon/manifest.js";

const FILE_VERSION = 1;
const CONTAINER_BYTES = CONTAINER_ROWS / 8;

function countBits(bits: Uint8Array): number {
  let count = 0;
  for (let index = 0; index < bits.length; index++) {
    const pairs = bits[index] - ((bits[index] >> 1) & 0x55);
    const nibbles = (pairs & 0x33) + ((pairs >> 2) & 0x33);
    count += (nibbles + (nibbles >> 4)) & 0x0f;
  }
  return count;
}

/** The rows, of `rowCount`, that either has a bit for. */
export function unionOfRows(rowCount: number, added: Uint8Array, earlier: Uint8Array | undefined): DeletedRows {
  const bits = new Uint8Array(Math.ceil(rowCount / 8));
  bits.set(added.subarray(0, bits.length));
  for (let index = 0; earlier && index < bits.length; index++) bits[index] |= earlier[index];
  if (rowCount % 8) bits[bits.length - 1] &= (1 << (rowCount % 8)) - 1;
  return { bits, count: countBits(bits) };
}

/** `deleted` is by the name of the data file. */
export function encodeVectorFile(
  arena: Arena,
  deleted: ReadonlyMap<string, DeletedRows>,
): { bytes: Uint8Array; vectors: VectorRange[] } {
  const parts: Uint8Array[] = [Uint8Array.of(FILE_VERSION)];
  let offset = 1;
  const vectors = Array.from(deleted, ([dataFile, { bits, count }]) => {
    const framed = encodeVector(arena, bits);
    parts.push(framed);
    offset += framed.length;
    return { dataFile, offset: offset - framed.length, length: framed.length - FRAMING_BYTES, cardinality: count };
  });
  return { bytes: concatenate(parts), vectors };
}

function encodeVector(arena: Arena, bits: Uint8Array): Uint8Array {
  const containers = Array.from({ length: Math.ceil(bits.length / CONTAINER_BYTES) }, (_, key) => {
    const own = bits.subarray(key * CONTAINER_BYTES, (key + 1) * CONTAINER_BYTES);
    return { key, own, count: countBits(own) };
  }).filter(({ count }) => count > 0);
  // The size and the magic come first; a bitmap counts its offsets from its own start.
  const start = 8;
  const framed = new Uint8Array(start + 8 + containers.length * (8 + CONTAINER_BYTES) + 4);
  const view = new DataView(framed.buffer);
  view.setUint32(4, MAGIC_32);
  view.setUint32(start, COOKIE_PLAIN, true);
  view.setUint32(start + 4, containers.length, true);
  let at = start + 8 + 8 * containers.length;
  for (const [index, { key, own, count }] of containers.entries()) {
    view.setUint32(start + 8 + 4 * index, key | ((count - 1) << 16), true);
    view.setUint32(start + 8 + 4 * (containers.length + index), at - start, true);
    if (count > MAX_ARRAY_CARDINALITY) {
      framed.set(own, at);
      at += CONTAINER_BYTES;
      continue;
    }
    for (let byte = 0; byte < own.length; byte++) {
      for (let rest = own[byte]; rest !== 0; rest &= rest - 1, at += 2) {
        view.setUint16(at, byte * 8 + 31 - Math.clz32(rest & -rest), true);
      }
    }
  }
  const checked = framed.subarray(4, at);
  view.setUint32(0, checked.length);
  view.setUint32(at, crcOf(arena, checked));
  return framed.subarray(0, at + 4);
}
