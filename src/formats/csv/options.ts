/** What is left out is found from the file, or refused as ambiguous. */
export interface CsvOptions {
  readonly delimiter?: string;
  /** `"` by default. Empty for none. */
  readonly quote?: string;
  /** Within quotes, makes the next character plain. A doubled quote is always one quote. */
  readonly escape?: string;
  /** Whether the first row names the columns. With `names`, false by default. */
  readonly header?: boolean;
  /** Of the columns, in order. */
  readonly names?: readonly string[];
  /** Above the header. */
  readonly skipLines?: number;
  /** Rows that start with this text are left out, such as comments or totals. */
  readonly skipPrefix?: string;
  /** An unquoted cell with this text is NULL, as an empty one is. */
  readonly nullText?: string;
  /** Drops the spaces around unquoted text. By default only if the header has one after each delimiter. */
  readonly trimSpaces?: boolean;
  readonly decimal?: "." | ",";
  readonly dateOrder?: "dmy" | "mdy" | "ymd";
  /** Makes every column VARCHAR. */
  readonly allText?: boolean;
  /** Fills a row that has too few cells with NULLs. */
  readonly padRows?: boolean;
  /** Whether a row with no values is a row of NULLs, or is left out. By default it is kept below a header such as COPY writes. */
  readonly keepBlankRows?: boolean;
  /** Whether a row that is the header again is data. By default only in a file of one column. */
  readonly keepRepeatedHeaders?: boolean;
  /** Splits the cells of columns that are declared as arrays. */
  readonly multiValueDelimiter?: string;
}
