// What the expression and operator kernels are asked to do. Both tsc and asc compile this file.

/** A comparison is the set of outcomes that make it true. */
export const enum Outcome {
  Less = 1,
  Equal = 2,
  Greater = 4,
}

export const enum Arithmetic {
  Add,
  Subtract,
  Multiply,
  Divide,
  Remainder,
}

export const enum TimeUnit {
  Microsecond,
  Millisecond,
  Second,
  Minute,
  Hour,
  Day,
  Week,
  Month,
  Quarter,
  Year,
}

export const enum TimeField {
  Year,
  Quarter,
  Month,
  Day,
  /** Sunday is 1. */
  DayOfWeek,
  DayOfYear,
  Hour,
  Minute,
  Second,
}

/** A sort key is four `u32`: data, validity, layout and these flags. */
export const enum SortFlag {
  Descending = 1,
  NullsFirst = 2,
}

/** Working space that a caller lends to the dictionary kernels. */
export const INTERN_SCRATCH_BYTES = 8192;

/** How many days' calendar fields `extractTimeField` keeps. */
export const REMEMBERED_DAYS = 4096;

/** See `findWords`. */
export const WORD_MEMO_BITS = 14;
/** See `buildWordSet`. */
export const WORD_SET_BITS = 12;
