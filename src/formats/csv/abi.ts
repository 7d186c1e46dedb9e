// Constants that the CSV kernels share with their wrappers. Both tsc and asc compile this file.

export const enum CsvFlag {
  TrimsSpaces = 1,
  PadsRows = 2,
  KeepsBlankRows = 4,
  /** Each line is one cell, as it stands. */
  WholeLines = 8,
  /** Keeps the blank rows that have a cell for each column. */
  KeepsEmptyCells = 16,
  KeepsRepeatedHeaders = 32,
}

export const enum CsvProblem {
  None,
  UnclosedQuote,
  TextAfterQuote,
  CellCount,
  BadUtf8,
}

/** The first words of a reader, which tell of the latest record. */
export const enum ReaderWord {
  Problem,
  ProblemAt,
  /** Where the next record starts. */
  Next,
  CellCount,
  Cells,
  RowCount,
  /** The rows that have no value, though they have a cell for each column. */
  BlankCount,
  RepeatedHeaderCount,
  /** Where the last row starts. */
  LastRow,
}

/** The ways in which a cell can be read. A bit each. */
export const enum Spelling {
  Boolean = 1,
  /** A number with a decimal point, and perhaps commas between thousands. */
  Point = 2,
  Comma = 4,
  DayFirst = 8,
  MonthFirst = 16,
  YearFirst = 32,
  Time = 64,
  Number = 6,
  Date = 56,
  Any = 127,
}

/** What some cell of a column has. A bit each. */
export const enum Seen {
  Value = 1,
  Digits = 2,
  Point = 4,
  Comma = 8,
  /** A space or apostrophe between thousands. */
  Gap = 16,
  /** An exponent, NaN or an infinity. */
  Floating = 32,
  /** More digits than a double keeps. */
  LongInteger = 64,
  LongFraction = 128,
  Past64Bits = 256,
  /** A date that is not as ISO 8601 has it. */
  OtherDate = 512,
  /** A date whose meaning depends on the order of its parts. */
  OrderedDate = 1024,
  Clock = 2048,
  Nanos = 4096,
  /** Set beforehand for a column whose type is declared: cells that are only text then rule nothing out. */
  Lenient = 8192,
  DottedDate = 16384,
  /** A negative number that does not start with a hyphen. */
  OtherSign = 32768,
}

/** The words of a column's census. */
export const enum CensusWord {
  /** The spellings that some value does not have. All of them, once the column is plainly text. */
  RuledOut,
  Seen,
  /** The most digits before the mark, and after it: for the spelling Point, and then for Comma. */
  Whole,
  Scale,
  CommaWhole,
  CommaScale,
  /** How many cells have a spelling that is still open, and how many have none, apart from repeats of the first. */
  Values,
  Misfits,
  /** The first cell that has a mark or an ordered date. */
  Example,
  ExampleLength,
  /** The first misfit. */
  Misfit,
  MisfitLength,
  Count,
}
