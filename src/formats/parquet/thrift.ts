// Checked access to Thrift structs, whose fields a damaged file may fill with anything.
import { deserializeTCompactProtocol } from "hyparquet/src/thrift.js";
import { badParquet } from "./damage.js";

export type Struct = { readonly [field: `field_${number}`]: unknown };

export const MALFORMED = "The Parquet metadata is malformed";

/** The struct at the start of `bytes`, and its length. Binary fields are views of `bytes`. */
export function decodeStruct(bytes: Uint8Array): { fields: Struct; length: number } {
  const reader = { view: new DataView(bytes.buffer, bytes.byteOffset, bytes.length), offset: 0 };
  try {
    return { fields: deserializeTCompactProtocol(reader), length: reader.offset };
  } catch (error) {
    throw badParquet(MALFORMED, error);
  }
}

/** A count, size, offset or enum member: never negative. */
export function natural(field: unknown): number {
  const value = optionalNatural(field);
  if (value === undefined) throw badParquet(MALFORMED);
  return value;
}

/** For fields that a reader can do without, which some writers fill with -1. */
export function optionalNatural(field: unknown): number | undefined {
  const value = typeof field === "bigint" ? Number(field) : field;
  return typeof value === "number" && Number.isSafeInteger(value) && value >= 0 ? value : undefined;
}

export function struct(field: unknown): Struct {
  if (typeof field !== "object" || field === null) throw badParquet(MALFORMED);
  return field as Struct;
}

export function list(field: unknown): readonly unknown[] {
  if (!Array.isArray(field)) throw badParquet(MALFORMED);
  return field;
}

export function binary(field: unknown): Uint8Array {
  if (!(field instanceof Uint8Array)) throw badParquet(MALFORMED);
  return field;
}

const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

export function text(field: unknown): string {
  return decoder.decode(binary(field));
}
