import { hexText } from "../../core/byte-text.js";
import { VarietalError } from "../../core/errors.js";
import { Basic, Primitive } from "./encoding.js";
import {
  decimalText,
  isoDate,
  isoDateTime,
  isoTime,
  narrowInteger,
  readInt64,
  readInt128,
  readUtf8,
  shortestFloat,
} from "./value-text.js";

export type VariantValue =
  null | boolean | number | bigint | string | Uint8Array | VariantValue[] | { [key: string]: VariantValue };

const KEY_CACHE_BITS = 12;
const KEY_CACHE_SIZE = 1 << KEY_CACHE_BITS;
const HASHED_END_BYTES = 4;

/** Keys met before, by a hash of their text, with where that text lies in the metadata. */
class KeyCache {
  readonly texts = new Array<string>(KEY_CACHE_SIZE).fill("");
  readonly starts = new Uint32Array(KEY_CACHE_SIZE);
  readonly lengths = new Uint32Array(KEY_CACHE_SIZE);
}

/** Turns trusted Variants, whose bytes lie outside the shared memory, into plain values. */
export class VariantDecoder {
  readonly #values: Uint8Array;
  readonly #view: DataView;
  readonly #metadata: Uint8Array;
  /** Made at the first object, since most results have only scalars. */
  #keys: KeyCache | undefined;
  #offsetsAt = 0;
  #offsetWidth = 1;
  #textAt = 0;

  /** Each holds the bytes of any number of rows. They may be one array. */
  constructor(values: Uint8Array, metadata: Uint8Array) {
    this.#values = values;
    this.#view = new DataView(values.buffer, values.byteOffset, values.length);
    this.#metadata = metadata;
  }

  decode(valueAt: number, metadataAt: number): VariantValue {
    const width = (this.#metadata[metadataAt] >> 6) + 1;
    this.#offsetWidth = width;
    this.#offsetsAt = metadataAt + 1 + width;
    this.#textAt = this.#offsetsAt + width * (readUnsigned(this.#metadata, metadataAt + 1, width) + 1);
    return this.#value(valueAt);
  }

  #value(at: number): VariantValue {
    const header = this.#values[at];
    switch (header & 3) {
      case Basic.ShortString:
        return readUtf8(this.#values, at + 1, header >> 2);
      case Basic.Object:
        return this.#object(at, header);
      case Basic.Array:
        return this.#array(at, header);
      default:
        return this.#primitive(at + 1, header >> 2);
    }
  }

  #object(at: number, header: number): VariantValue {
    const bytes = this.#values;
    const countWidth = header & 0x40 ? 4 : 1;
    const count = readUnsigned(bytes, at + 1, countWidth);
    const idWidth = ((header >> 4) & 3) + 1;
    const width = ((header >> 2) & 3) + 1;
    const ids = at + 1 + countWidth;
    const offsets = ids + count * idWidth;
    const data = offsets + (count + 1) * width;
    const object: Record<string, VariantValue> = {};
    for (let i = 0; i < count; i++) {
      const key = this.#key(readUnsigned(bytes, ids + i * idWidth, idWidth));
      setOwn(object, key, this.#value(data + readUnsigned(bytes, offsets + i * width, width)));
    }
    return object;
  }

  #array(at: number, header: number): VariantValue {
    const countWidth = header & 0x10 ? 4 : 1;
    const count = readUnsigned(this.#values, at + 1, countWidth);
    const width = ((header >> 2) & 3) + 1;
    const offsets = at + 1 + countWidth;
    const data = offsets + (count + 1) * width;
    const elements: VariantValue[] = [];
    for (let i = 0; i < count; i++) {
      elements.push(this.#value(data + readUnsigned(this.#values, offsets + i * width, width)));
    }
    return elements;
  }

  /** The same string object for the same text, whichever row's metadata holds it, so that V8 interns it once. */
  #key(id: number): string {
    this.#keys ??= new KeyCache();
    const keys = this.#keys;
    const bytes = this.#metadata;
    const at = this.#offsetsAt + id * this.#offsetWidth;
    const offset = readUnsigned(bytes, at, this.#offsetWidth);
    const length = readUnsigned(bytes, at + this.#offsetWidth, this.#offsetWidth) - offset;
    if (length === 0) return "";
    const start = this.#textAt + offset;
    // Keys of one family differ at their ends.
    let hash = length ^ (bytes[start] << 8) ^ (bytes[start + (length >> 1)] << 16);
    for (let i = Math.max(0, length - HASHED_END_BYTES); i < length; i++) hash = Math.imul(hash, 31) + bytes[start + i];
    const slot = Math.imul(hash, 0x9e3779b1) >>> (32 - KEY_CACHE_BITS);
    if (keys.lengths[slot] === length) {
      const known = keys.starts[slot];
      let same = known === start ? length : 0;
      while (same < length && bytes[known + same] === bytes[start + same]) same++;
      if (same === length) return keys.texts[slot];
    }
    keys.starts[slot] = start;
    keys.lengths[slot] = length;
    keys.texts[slot] = readUtf8(bytes, start, length);
    return keys.texts[slot];
  }

  #primitive(at: number, type: Primitive): VariantValue {
    const view = this.#view;
    switch (type) {
      case Primitive.Null:
        return null;
      case Primitive.True:
      case Primitive.False:
        return type === Primitive.True;
      case Primitive.Int8:
        return view.getInt8(at);
      case Primitive.Int16:
        return view.getInt16(at, true);
      case Primitive.Int32:
        return view.getInt32(at, true);
      case Primitive.Int64:
        return readInt64(view, at);
      case Primitive.Double:
        return view.getFloat64(at, true);
      case Primitive.Float:
        return shortestFloat(view.getFloat32(at, true));
      case Primitive.Decimal4:
        return decimalValue(view.getInt32(at + 1, true), view.getUint8(at));
      case Primitive.Decimal8:
        return decimalValue(readInt64(view, at + 1), view.getUint8(at));
      case Primitive.Decimal16:
        return decimalValue(readInt128(view, at + 1), view.getUint8(at));
      case Primitive.Date:
        return isoDate(view.getInt32(at, true));
      case Primitive.Time:
        return isoTime(Number(readInt64(view, at)), 6);
      case Primitive.Timestamp:
      case Primitive.TimestampNanos:
        return isoDateTime(readInt64(view, at), type === Primitive.Timestamp ? 6 : 9);
      case Primitive.TimestampUtc:
      case Primitive.TimestampUtcNanos:
        return `${isoDateTime(readInt64(view, at), type === Primitive.TimestampUtc ? 6 : 9)}Z`;
      case Primitive.String:
        return readUtf8(this.#values, at + 4, view.getUint32(at, true));
      case Primitive.Binary:
        return new Uint8Array(this.#values.subarray(at + 4, at + 4 + view.getUint32(at, true)));
      case Primitive.Uuid:
        return hexText(this.#values.subarray(at, at + 16)).replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
      default:
        throw new VarietalError("INTERNAL", `A Variant of the unknown type ${type} was never validated`);
    }
  }
}

/** Assigns a property, even one named `__proto__`. */
export function setOwn<Value>(object: Record<string, Value>, key: string, value: Value): void {
  if (key !== "__proto__") object[key] = value;
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}

function readUnsigned(bytes: Uint8Array, at: number, width: number): number {
  let value = bytes[at];
  for (let i = 1; i < width; i++) value |= bytes[at + i] << (8 * i);
  return value >>> 0;
}

const EXACT_POWERS_OF_TEN = Array.from({ length: 23 }, (_, exponent) => Number(`1e${exponent}`));

/** A number if that prints as the same decimal; otherwise a bigint if it is whole, and text if not. */
function decimalValue(unscaled: number | bigint, scale: number): number | bigint | string {
  if (scale === 0) return unscaled;
  if (typeof unscaled === "number" && Math.abs(unscaled) < 1e15 && scale < EXACT_POWERS_OF_TEN.length) {
    return unscaled / EXACT_POWERS_OF_TEN[scale];
  }
  const text = decimalText(unscaled, scale);
  const [whole, fraction] = text.split(".");
  if (!/[1-9]/.test(fraction)) return narrowInteger(BigInt(whole));
  const near = Number(text);
  return near.toExponential().replace(/[-.]|e.*/g, "") === String(unscaled).replace(/^-|0+$/g, "") ? near : text;
}
