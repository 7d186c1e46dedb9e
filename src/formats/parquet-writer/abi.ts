// Constants that the writer's kernels share with their callers. Both tsc and asc compile this file.

/** How a leaf holds its values, which also fixes their order. */
export const enum Stored {
  Boolean,
  Int32,
  Int64,
  Float,
  Double,
  /** Nine to sixteen bytes of big-endian two's complement. */
  WideDecimal,
  Bytes,
  /** The nanoseconds of a day, and its Julian number. It has no order. */
  Int96,
}

/** A census leaves out the paths beyond these. */
export const enum CensusLimit {
  Paths = 16384,
  /** An object that is used as a map must leave room for the other paths. */
  Children = 2048,
  Depth = 12,
}

/** The `u32` words of a path in a census. */
export const enum CensusWord {
  /** The index of the path that holds it. */
  Parent,
  /** The address of its key's text; 0 for the elements of an array. */
  KeyText,
  KeyLength,
  /** How many values were found at it. */
  Count,
  /** The scale of its first decimal. Decimals of other scales count as unshreddable. */
  Scale,
  /** From here on, the number of values of each `Primitive` that `shreddedKind` gives; `Decimal16` for other decimals. */
  Kinds,
}

/** The `u32` words that tell of an encoded page. */
export const enum PageWord {
  /** Where it lies in the chunk, with its header. */
  Offset,
  LevelCount,
  NullCount,
  RowCount,
  /** The addresses of its least and greatest PLAIN values; 0 for none. */
  Least,
  Greatest,
  // The rest are of the chunk so far.
  ChunkLeast,
  ChunkGreatest,
  ChunkStart,
  ChunkBytes,
  UncompressedBytes,
  Count,
}

export const CENSUS_PATH_WORDS = 28;

/** The most digits of a decimal that is shredded. */
export const SHREDDED_DECIMAL_DIGITS = 18;

/** How a column chunk's values may be written. */
export const enum Coding {
  Either,
  DictionaryOnly,
  Plain,
}
