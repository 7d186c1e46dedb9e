// Finds each column's type from the census of all its cells, in all files.
import * as types from "../../core/types.js";
import { MAX_DECIMAL_DIGITS, type SqlType } from "../../core/types.js";
import { CensusWord, Seen, Spelling } from "./abi.js";
import type { Tally } from "./census.js";
import type { CsvOptions } from "./options.js";

/** How to read a column's cells. Plain data. */
export interface Reading {
  readonly type: SqlType;
  /** If it is not SQL's. */
  readonly spelling?: Spelling;
  /** The cells are values of another type, and come as text in SQL's spelling. */
  readonly isUnconverted?: boolean;
  /** Set if the cells could be read in two ways: reading the column then fails. */
  readonly doubt?: { readonly reason: string; readonly hint: string; readonly line?: number; readonly file?: string };
}

const MARKS = Seen.Point | Seen.Comma;
/** A column that is declared with one of these is left to its table, which refuses what CAST would round. */
const CAST_MAY_ROUND = ["DECIMAL", "DATE", "DATETIME", "BOOLEAN"];
const ORDERS = { dmy: Spelling.DayFirst, mdy: Spelling.MonthFirst, ymd: Spelling.YearFirst };

const isOneBit = (bits: number): boolean => bits !== 0 && (bits & (bits - 1)) === 0;
const openOf = ({ words }: Tally): number =>
  words[CensusWord.Seen] & Seen.Value && !words[CensusWord.Misfits] ? Spelling.Any & ~words[CensusWord.RuledOut] : 0;

/**
 * A spelling that a column leaves open is settled by the options, or else by the other columns. A column that is
 * `declared` takes only its spelling from its cells.
 */
export function chooseReadings(
  tallies: readonly Tally[],
  declared: readonly (SqlType | undefined)[],
  delimiter: string,
  options: CsvOptions,
): Reading[] {
  let shown = 0;
  for (const tally of tallies) {
    const [open, seen] = [openOf(tally), tally.words[CensusWord.Seen]];
    const hasOwnMark =
      seen & (open === Spelling.Point ? Seen.Point : open === Spelling.Comma ? Seen.Comma : Seen.OrderedDate);
    if (isOneBit(open) && hasOwnMark) shown |= open;
  }
  return tallies.map((tally, index) => {
    const type = declared[index];
    const element = type?.kind === "ARRAY" ? type.element : type;
    if (element?.kind === "VARCHAR" || (!type && options.allText)) return { type: type ?? types.VARCHAR };
    const open = openOf(tally);
    let reading: Reading = {
      type: open === Spelling.Boolean ? types.BOOLEAN : open === Spelling.Time ? types.TIME : types.VARCHAR,
    };
    if (open & Spelling.Number)
      reading = readNumbers(tally, shown & Spelling.Number, delimiter, options, type !== undefined);
    if (open & Spelling.Date) reading = readDates(tally, shown & Spelling.Date, options);
    if (type && CAST_MAY_ROUND.includes(type.kind)) return { ...reading, type: types.VARCHAR, isUnconverted: true };
    return type ? { ...reading, type } : reading;
  });
}

function readNumbers(
  tally: Tally,
  shown: number,
  delimiter: string,
  { decimal }: CsvOptions,
  isDeclared: boolean,
): Reading {
  const { words, example } = tally;
  const seen = words[CensusWord.Seen];
  let open = openOf(tally) & (decimal ? (decimal === "." ? Spelling.Point : Spelling.Comma) : Spelling.Number);
  if (open === Spelling.Number && seen & MARKS) {
    if (isOneBit(shown)) open = shown;
    else if (delimiter !== ";" && !(seen & Seen.Comma)) open = Spelling.Point;
    else {
      const reason = `'${example?.text}' may have a decimal mark or one between thousands`;
      return { type: types.DOUBLE, doubt: { ...example, reason, hint: `Set "decimal" = '.' or ','.` } };
    }
  }
  const isComma = open === Spelling.Comma;
  const [whole, scale] = words.slice(isComma ? CensusWord.CommaWhole : CensusWord.Whole);
  const expectsCommas = isDeclared || decimal === "," || delimiter === ";" || shown === Spelling.Comma;
  // 10.100.200.123 and 555 123 456 are no numbers unless something else says so.
  const isCode = scale === 0 && !expectsCommas && (seen & Seen.Gap || (isComma && seen & Seen.Point));
  if (!open || !(seen & Seen.Digits) || isCode) return { type: types.VARCHAR };
  const isRespelled = seen & (Seen.Gap | Seen.Comma | Seen.OtherSign) || (isComma && seen & Seen.Point);
  const spelling = isComma ? Spelling.Comma : Spelling.Point;
  return { type: numberType(seen, whole, scale), spelling: isRespelled ? spelling : undefined };
}

/** One that keeps every digit, or VARCHAR. */
function numberType(seen: number, whole: number, scale: number): SqlType {
  const fits = whole + scale <= MAX_DECIMAL_DIGITS;
  if (seen & Seen.Floating) return seen & Seen.LongInteger ? types.VARCHAR : types.DOUBLE;
  if (scale === 0) return !(seen & Seen.Past64Bits) ? types.BIGINT : fits ? types.LARGEINT : types.VARCHAR;
  if (!(seen & (Seen.LongInteger | Seen.LongFraction))) return types.DOUBLE;
  return fits ? types.decimal(MAX_DECIMAL_DIGITS, scale) : types.VARCHAR;
}

function readDates(tally: Tally, shown: number, { dateOrder }: CsvOptions): Reading {
  const seen = tally.words[CensusWord.Seen];
  const type = seen & Seen.Nanos ? types.DATETIME_NANOS : seen & Seen.Clock ? types.DATETIME : types.DATE;
  if (!(seen & Seen.OrderedDate)) return { type, spelling: seen & Seen.OtherDate ? Spelling.DayFirst : undefined };
  // Dates that are not in the order that was asked for are bad records.
  const open = dateOrder ? ORDERS[dateOrder] : openOf(tally);
  // Those who write points put the day first.
  const spelling = isOneBit(open) ? open : (seen & Seen.DottedDate && open & Spelling.DayFirst) || open & shown;
  if (isOneBit(spelling)) return { type, spelling };
  const orders = Object.entries(ORDERS).flatMap(([name, order]) => (open & order ? `'${name}'` : []));
  const reason = `Nothing shows the order of day, month and year in '${tally.example?.text}'`;
  const hint = `Set "date_order" = ${orders.join(" or ")}, or "all_text" = 'true'.`;
  return { type, doubt: { ...tally.example, reason, hint } };
}
