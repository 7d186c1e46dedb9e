// What a CSV file's first lines tell: its delimiter, its header, and where its rows start.
import type { Arena } from "../../core/arena.js";
import { VarietalError } from "../../core/errors.js";
import { NEWLINE, rawText } from "../json/bytes.js";
import { ENCODING_HINT } from "../records.js";
import { CsvFlag, type CsvProblem, ReaderWord } from "./abi.js";
import type { CsvOptions } from "./options.js";
import type { Start } from "./pieces.js";
import { CsvReader, type Dialect } from "./reader.js";

export interface CsvLayout {
  readonly dialect: Dialect;
  readonly start: Start;
  /** Empty where the header has none. */
  readonly names: readonly string[];
  /** The lines above the header that were taken for a title. */
  readonly titleLines: number;
}

/** Of two that fit as well, the earlier is the less likely to be part of a cell. */
const DELIMITERS = ["\t", ";", ",", "|"];
const MAX_COLUMNS = 100_000;
const SAMPLED_RECORDS = 64;
const VALUE = /^[-+]?[.,]?\d[\d.,:/ TZ+-]*$/;
const YEAR = /^(19|20)\d\d$/;

interface Sampled {
  readonly at: number;
  readonly next: number;
  readonly cells: Uint32Array;
  /** The number of cells, and of those up to the last that has text. */
  readonly count: number;
  readonly filled: number;
  readonly problem: CsvProblem;
}

/** Where text starts, after any byte order mark. Refuses UTF-16, and a workbook that was only renamed. */
export function textStart(head: Uint8Array): number {
  const start = rawText(head.subarray(0, 4));
  if (/^(\xff\xfe|\xfe\xff|[^\0]\0[^\0]\0|\0[^\0]\0)/.test(start))
    throw new VarietalError("BAD_TEXT", "The file is UTF-16, not UTF-8", { line: 1, hint: ENCODING_HINT });
  if (start === "PK\x03\x04")
    throw new VarietalError("UNSUPPORTED", "The file is a workbook or a ZIP archive", { hint: "Save it as CSV." });
  return start.startsWith("\xef\xbb\xbf") ? 3 : 0;
}

/** Undefined if `head`, the file's first bytes, is too short to tell and is not the whole. */
export function findLayout(
  arena: Arena,
  head: Uint8Array,
  isWhole: boolean,
  options: CsvOptions,
  likely: string,
): CsvLayout | undefined {
  const { runtime } = arena;
  const base = arena.copyIn(head);
  const lineAt = (at: number): number => 1 + (runtime.kernels.countNewlines(base, at) >>> 0);
  let offset = textStart(head);
  // Excel's way to name the delimiter.
  const stated = /^sep=(.)\r?\n/i.exec(rawText(head.subarray(offset, offset + 7)));
  for (let lines = options.skipLines ?? (stated ? 1 : 0); lines > 0 && offset < head.length; lines--)
    offset = head.indexOf(NEWLINE, offset) + 1 || head.length;

  const { quote = '"', escape: mark, nullText, skipPrefix, names: given, header = given ? false : undefined } = options;
  const delimiter = options.delimiter ?? stated?.[1];
  const samples = (delimiter ? [delimiter] : [...new Set([likely, ...DELIMITERS])]).map((candidate) => {
    const dialect = { delimiter: candidate, quote, escape: mark, skipPrefix, flags: 0, width: 0 };
    const records = sample(new CsvReader(arena, dialect), base + offset, base + head.length, isWhole);
    const agreeing = (width: number) => records.filter(({ count, problem }) => count === width && !problem).length;
    const width = records.reduce(
      (best, { count }) => (count > 1 && agreeing(count) > agreeing(best) ? count : best),
      0,
    );
    const textsOf = ({ cells, count }: Sampled): string[] =>
      Array.from({ length: count }, (_, index) => runtime.readText(cells[2 * index], cells[2 * index + 1]));
    const finds = header !== false && options.skipLines === undefined;
    let first = finds ? countTitles(records, width, textsOf) : 0;
    if (finds && namesGroups(records.slice(first, first + 10).map(textsOf))) first++;
    // A delimiter that the header lacks is none.
    const score = records[first]?.count > 1 ? agreeing(width) + Number(records[first].count === width) : 0;
    return { dialect, records, first, score, textsOf };
  });
  // Decimal commas can make as even a table as the semicolons between them do.
  const rank = ({ score, dialect }: (typeof samples)[number]) =>
    score + (score && /[\t;]/.test(dialect.delimiter) && likely === "," ? 0.5 : 0);
  const { dialect, records, first, textsOf } = samples.reduce((best, each) => (rank(each) > rank(best) ? each : best));
  if (!isWhole && records.length < first + 2) return undefined;

  const top: Sampled | undefined = records[first];
  const cells = top ? textsOf(top) : [];
  const hasHeader = header !== false && top !== undefined;
  if (hasHeader) {
    const line = lineAt(top.at);
    const text = { address: top.at, length: top.next - top.at, line };
    const reader = new CsvReader(arena, { ...dialect, width: top.count });
    reader.report(text, reader.split(text, false, [], 0), undefined);
    const value = header ? undefined : valueAmongNames(cells, records.slice(first + 1, first + 9).map(textsOf));
    if (value !== undefined) {
      throw new VarietalError("AMBIGUOUS_INPUT", `The first row holds '${value}', so it may be data and not a header`, {
        line,
        hint: `Set "header" = 'true' or 'false', or give the columns' "names".`,
      });
    }
  }
  const names = given ?? cells.map((cell) => (hasHeader ? cell.trim() : ""));
  const isSpaced =
    cells.length > 1 && cells.slice(1).every((_, index) => runtime.u8[(top as Sampled).cells[2 * index + 2]] === 0x20);
  const headerLine = hasHeader ? runtime.readText(top.at, top.next - top.at) : "";
  // Spreadsheets pad a table with empty rows, but quote a name only where they must. COPY quotes them all.
  const isExport = hasHeader && top.at === base && quotesEveryCell(headerLine, dialect);
  const flags =
    ((options.trimSpaces ?? isSpaced) ? CsvFlag.TrimsSpaces : 0) |
    (options.padRows ? CsvFlag.PadsRows : 0) |
    (options.keepBlankRows ? CsvFlag.KeepsBlankRows : 0) |
    // One word may well be both a name and a value.
    ((options.keepRepeatedHeaders ?? names.length === 1) ? CsvFlag.KeepsRepeatedHeaders : 0) |
    (isExport && options.keepBlankRows === undefined ? CsvFlag.KeepsEmptyCells : 0);
  const rowsAt = hasHeader ? top.next : base + offset;
  return {
    dialect: { ...dialect, nullText, header: headerLine.replace(/\r?\n$/, ""), flags, width: names.length },
    start: { offset: rowsAt - base, line: lineAt(rowsAt) },
    names,
    titleLines: first > 0 ? lineAt(records[first].at) - 1 : 0,
  };
}

/** And ends in CRLF. */
function quotesEveryCell(record: string, { delimiter }: Pick<Dialect, "delimiter">): boolean {
  const cells = record.replace(/("[^"]*")+/g, '"');
  return (
    cells.endsWith("\r\n") &&
    cells
      .slice(0, -2)
      .split(delimiter)
      .every((cell) => cell === '"')
  );
}

/** The first whole records that have any text. */
function sample(reader: CsvReader, start: number, end: number, isWhole: boolean): Sampled[] {
  const records: Sampled[] = [];
  for (let at = start; at < end && records.length < SAMPLED_RECORDS; at = reader.word(ReaderWord.Next)) {
    const cells = reader.cellsAt(at, end);
    if (cells.length / 2 > MAX_COLUMNS && records.length === 0)
      throw new VarietalError("BAD_CSV", `The first row has more than ${MAX_COLUMNS} cells`, {
        hint: `Check "delimiter".`,
      });
    const next = reader.word(ReaderWord.Next);
    const filled = (cells.findLastIndex((word, index) => index % 2 === 1 && word > 0) + 1) / 2;
    const problem = reader.word(ReaderWord.Problem);
    if ((filled > 0 || problem) && (isWhole || next < end))
      records.push({ at, next, cells, count: cells.length / 2, filled, problem });
  }
  return records;
}

/** How many records lie above the header: each is much narrower than the table, and the one after them is all names. */
function countTitles(records: readonly Sampled[], width: number, textsOf: (record: Sampled) => string[]): number {
  const first = records.findIndex(({ count, filled }) => filled > Math.max(1, width / 2) && count >= width - 1);
  if (first <= 0 || records.length - first < Math.min(first, 2) || records[first].count !== width) return 0;
  const [title, names] = [textsOf(records[0]), textsOf(records[first])];
  if (names.some((name) => VALUE.test(name.trim()) && !YEAR.test(name))) return 0;
  // One word above rows of text may as well be the header of one column.
  const isSetApart = records[first].at > records[first - 1].next || title.length > 1;
  const hasValues = records
    .slice(first + 1, first + 3)
    .some((record) => textsOf(record).some((cell) => VALUE.test(cell)));
  return isSetApart || hasValues || title[0].includes(" ") ? first : 0;
}

const isValue = (cell = ""): boolean => VALUE.test(cell.trim());

/** Whether some column has a name above values. */
function namesValues(cells: readonly string[], rows: readonly string[][]): boolean {
  return cells.some(
    (cell, index) => cell !== "" && !isValue(cell) && rows.length > 0 && rows.every((row) => isValue(row[index])),
  );
}

/** Whether the first row has the gaps of merged cells, and the second is a whole header. */
function namesGroups([groups = [], names = [], ...rows]: readonly string[][]): boolean {
  const isWhole = new Set(names).size === groups.length && names.every((name) => name !== "" && !isValue(name));
  return isWhole && groups.includes("", 1) && namesValues(names, rows);
}

/** A cell of the first row that looks like a value, unless some column has a name above values. */
function valueAmongNames(cells: readonly string[], rows: readonly string[][]): string | undefined {
  if (namesValues(cells, rows)) return undefined;
  return cells.find((cell, index) => isValue(cell) && !(YEAR.test(cell) && rows.some((row) => !YEAR.test(row[index]))));
}
