// Paimon's row layout: a header of null bits, an 8-byte slot for each field, then the values too long for a slot.
import { badTable, unsupported } from "./failures.js";
import type { PaimonType } from "./types.js";

/**
 * A value in a row. Integers, DECIMAL (unscaled), DATE (days), TIME and timestamps (nanoseconds; UTC for TIMESTAMP_LTZ)
 * are bigints. Text is left as its UTF-8 bytes, which is the order that files are sorted in.
 */
export type Datum = null | boolean | number | bigint | Uint8Array;

const COUNT_BYTES = 4;
const SLOT_BYTES = 8;
/** A DECIMAL of more digits, or a timestamp with more in its fraction, does not fit its slot. */
export const MAX_COMPACT_DIGITS = 18;
const MAX_COMPACT_FRACTION = 3;
const WIDE_DECIMAL_BYTES = 16;
export const NANOS_PER_MS = 1_000_000n;

const headerBytes = (fieldCount: number) => Math.floor((fieldCount + 71) / 64) * 8;

/** A row as manifests hold it, after a big-endian count of its fields. */
export class BinaryRow {
  readonly fieldCount: number;
  readonly #bytes: Uint8Array;
  readonly #view: DataView;
  readonly #slots: number;

  constructor(serialized: Uint8Array) {
    this.#bytes = serialized;
    this.#view = new DataView(serialized.buffer, serialized.byteOffset, serialized.length);
    this.#check(0, COUNT_BYTES);
    this.fieldCount = this.#view.getUint32(0);
    this.#slots = COUNT_BYTES + headerBytes(this.fieldCount);
    if (this.fieldCount > 0) this.#check(this.#slots, this.fieldCount * SLOT_BYTES);
  }

  /** All the fields, which must be as many as `types`. */
  values(types: readonly PaimonType[]): Datum[] {
    if (types.length !== this.fieldCount) throw badTable("a key or partition does not fit the schema");
    return types.map((type, index) => this.get(index, type));
  }

  get(index: number, { root, sql, precision }: PaimonType): Datum {
    const view = this.#view;
    if ((this.#bytes[COUNT_BYTES + 1 + (index >> 3)] >> (index & 7)) & 1) return null;
    const slot = this.#slots + index * SLOT_BYTES;
    switch (sql.kind) {
      case "BOOLEAN":
        return view.getUint8(slot) !== 0;
      case "TINYINT":
        return BigInt(view.getInt8(slot));
      case "SMALLINT":
        return BigInt(view.getInt16(slot, true));
      case "INT":
      case "DATE":
        return BigInt(view.getInt32(slot, true));
      case "TIME":
        return BigInt(view.getInt32(slot, true)) * NANOS_PER_MS;
      case "BIGINT":
        return view.getBigInt64(slot, true);
      case "FLOAT":
        return view.getFloat32(slot, true);
      case "DOUBLE":
        return view.getFloat64(slot, true);
      case "VARCHAR":
      case "VARBINARY":
        return this.#variable(slot);
      case "DECIMAL": {
        if (precision <= MAX_COMPACT_DIGITS) return view.getBigInt64(slot, true);
        const bytes = this.#variable(slot).subarray(0, WIDE_DECIMAL_BYTES);
        const unsigned = bytes.reduce((sum, byte) => (sum << 8n) | BigInt(byte), 0n);
        return BigInt.asIntN(bytes.length * 8, unsigned);
      }
      case "DATETIME": {
        if (precision <= MAX_COMPACT_FRACTION) return view.getBigInt64(slot, true) * NANOS_PER_MS;
        const milliseconds = view.getBigInt64(this.#outside(slot, 8), true);
        return milliseconds * NANOS_PER_MS + BigInt(view.getInt32(slot, true));
      }
      default:
        throw unsupported(`A key or partition of type ${root}`);
    }
  }

  #variable(slot: number): Uint8Array {
    const mark = this.#bytes[slot + 7];
    if (mark & 0x80) return this.#bytes.subarray(slot, slot + (mark & 7));
    const length = this.#view.getUint32(slot, true);
    const start = this.#outside(slot, length);
    return this.#bytes.subarray(start, start + length);
  }

  /** Where the value lies whose offset is in the high half of the slot. */
  #outside(slot: number, length: number): number {
    return this.#check(COUNT_BYTES + this.#view.getUint32(slot + 4, true), length);
  }

  #check(start: number, length: number): number {
    if (start + length > this.#bytes.length) throw badTable("a row in a manifest is cut short");
    return start;
  }
}

/** A row with no count before it. Unless a value is NULL or floating, these are the bytes that Java hashes. */
export function encodeRow(types: readonly PaimonType[], values: readonly Datum[]): Uint8Array {
  const slots = headerBytes(types.length);
  let end = slots + types.length * SLOT_BYTES;
  const room = values.reduce<number>((sum, value) => sum + (value instanceof Uint8Array ? value.length : 0) + 16, end);
  const row = new Uint8Array(room);
  const view = new DataView(row.buffer);
  for (const [index, value] of values.entries()) {
    const { sql, precision } = types[index];
    const slot = slots + index * SLOT_BYTES;
    const append = (low: number, area: number): number => {
      view.setUint32(slot, low, true);
      view.setUint32(slot + 4, end, true);
      end += area;
      return end - area;
    };
    if (value === null) row[1 + (index >> 3)] |= 1 << (index & 7);
    else if (typeof value === "boolean") row[slot] = Number(value);
    else if (typeof value === "number") view[sql.kind === "FLOAT" ? "setFloat32" : "setFloat64"](slot, value, true);
    else if (typeof value !== "bigint") {
      if (value.length < SLOT_BYTES) row[slot + 7] = 0x80 | value.length;
      row.set(value, value.length < SLOT_BYTES ? slot : append(value.length, Math.ceil(value.length / 8) * 8));
    } else if (sql.kind === "DECIMAL" && precision > MAX_COMPACT_DIGITS) {
      const bytes = shortestBigEndian(value);
      row.set(bytes, append(bytes.length, WIDE_DECIMAL_BYTES));
    } else if (sql.kind === "DATETIME" || sql.kind === "TIME") {
      const [milliseconds, nanos] = floorDivide(value, NANOS_PER_MS);
      const isWide = sql.kind === "DATETIME" && precision > MAX_COMPACT_FRACTION;
      view.setBigInt64(isWide ? append(Number(nanos), 8) : slot, milliseconds, true);
    } else view.setBigUint64(slot, BigInt.asUintN(NARROW_BITS[sql.kind] ?? 64, value), true);
  }
  return row.subarray(0, end);
}

const NARROW_BITS: Readonly<Record<string, number>> = { TINYINT: 8, SMALLINT: 16, INT: 32, DATE: 32 };

function shortestBigEndian(value: bigint): number[] {
  let length = 1;
  while (length < WIDE_DECIMAL_BYTES && BigInt.asIntN(length * 8, value) !== value) length++;
  return Array.from({ length }, (_, index) => Number((value >> BigInt(8 * (length - 1 - index))) & 0xffn));
}

/** The quotient rounded down, and a remainder that is not negative. */
export function floorDivide(value: bigint, divisor: bigint): [bigint, bigint] {
  const remainder = ((value % divisor) + divisor) % divisor;
  return [(value - remainder) / divisor, remainder];
}

/** The order of two keys of the same types, NULL first. Floating values are not ordered here. */
export function compareKeys(a: readonly Datum[], b: readonly Datum[]): number {
  for (let index = 0; index < a.length; index++) {
    const order = compareDatums(a[index], b[index]);
    if (order !== 0) return order;
  }
  return 0;
}

function compareDatums(a: Datum, b: Datum): number {
  if (a === null || b === null) return Number(a !== null) - Number(b !== null);
  if (typeof a !== "object" || typeof b !== "object") return a < b ? -1 : Number(a > b);
  const shared = Math.min(a.length, b.length);
  for (let index = 0; index < shared; index++) if (a[index] !== b[index]) return a[index] - b[index];
  return a.length - b.length;
}
