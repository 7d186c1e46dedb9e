// Both tsc and asc compile this file.

/** The `u32` words that tell a kernel of a column. */
export const enum ColumnWord {
  /** Its boxed Variants. */
  Slots,
  NameText,
  NameLength,
  /** Whether the keys of its objects stand in its place. */
  IsSpread,
  Count,
}
