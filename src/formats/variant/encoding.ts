// Constants of the Parquet Variant binary encoding. Both tsc and asc compile this file.

/** The low two bits of a value's first byte. */
export const enum Basic {
  Primitive,
  ShortString,
  Object,
  Array,
}

/** The high six bits of a primitive's first byte. */
export const enum Primitive {
  Null,
  True,
  False,
  Int8,
  Int16,
  Int32,
  Int64,
  Double,
  Decimal4,
  Decimal8,
  Decimal16,
  Date,
  TimestampUtc,
  Timestamp,
  Float,
  Binary,
  String,
  Time,
  TimestampUtcNanos,
  TimestampNanos,
  Uuid,
  /** Not in the encoding: these two let one number name the type of any value. */
  Object,
  Array,
}

/** Containers may nest this deep, which bounds every recursion over a value. */
export const MAX_DEPTH = 1000;

/** What starts each item on a tape of JavaScript values. The first three are those of `Primitive`. */
export const enum TapeMark {
  Null,
  True,
  False,
  /** Each with a double; an instant's counts milliseconds. */
  Number,
  Instant,
  /** With 128 bits. */
  Wide,
  /** Each with a `u32` length, and the bytes. */
  Text,
  Binary,
  NewKey,
  /** With the `u32` number of an earlier `NewKey`. */
  Key,
  Object,
  EndObject,
  Array,
  EndArray,
}
