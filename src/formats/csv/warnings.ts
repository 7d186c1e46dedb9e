// What a reader should know of a CSV file that was read as it stands, but may mean something else.
import { CensusWord, CsvFlag, Spelling } from "./abi.js";
import type { Census, Tally } from "./census.js";
import type { CsvLayout } from "./layout.js";
import type { Reading } from "./readings.js";

const TOTAL = /^[\s",;|]*(grand )?(totals?|totale|totaal|sum|summe|gesamt|итого|合計|合计)[ :"]*[\t,;|]/i;
const WITH_UNIT = /^[-(]?(\p{Sc} ?-?\d[\d.,]*|\d[\d.,]* ?[\p{Sc}%]|\d[\d.,]* [\p{Ll}°][\p{L}/]{0,3})\)?$/u;
/** Digits that are text for their leading zero, their plus or their length. */
const CODE = /^\+?\d+$/;
const DATE_NAME = /(^|[^a-z])(date|day|datum|datetime|timestamp|at)$/i;
/** Of the days from 1927 to 2173, as spreadsheets number them. */
const SERIAL_DIGITS = 5;

export function fileWarnings(file: string, { titleLines, dialect }: CsvLayout, census?: Census): string[] {
  const warnings: string[] = [];
  if (titleLines > 0)
    warnings.push(`Took line ${titleLines + 1} of ${file} for the header, and skipped the title above it`);
  const { blankRows = 0, repeatedHeaders = 0, lastRow = "" } = census ?? {};
  const tellOf = (count: number, kind: string, keeps: CsvFlag, property: string): void => {
    if (count === 0) return;
    const rows = `${count} ${count === 1 ? "row" : "rows"} ${kind} in ${file}. "${property}"`;
    warnings.push(
      dialect.flags & keeps ? `Kept ${rows} = 'false' leaves them out` : `Left out ${rows} = 'true' keeps them`,
    );
  };
  tellOf(blankRows, "with no value", CsvFlag.KeepsEmptyCells, "keep_blank_rows");
  tellOf(repeatedHeaders, "repeating the header", CsvFlag.KeepsRepeatedHeaders, "keep_repeated_headers");
  const total = TOTAL.exec(lastRow)?.[0];
  if (total)
    warnings.push(`Kept the last row of ${file}, which may be a total. "skip_prefix" = '${total}' leaves it out`);
  return warnings;
}

/** For a column whose type is not declared. */
export function columnWarning(name: string, { words, misfit }: Tally, { type }: Reading): string | undefined {
  if (!misfit) {
    const isSerial =
      /BIGINT|DOUBLE/.test(type.kind) && words[CensusWord.Whole] === SERIAL_DIGITS && DATE_NAME.test(name);
    if (!isSerial) return undefined;
    return `Column ${name} has numbers. If they are a spreadsheet's dates, they count days from 1899-12-30`;
  }
  const { text, file, line } = misfit;
  const cause = `Column ${name} is VARCHAR because of '${text}' (${file}, line ${line})`;
  if (WITH_UNIT.test(text)) return `${cause}. To compute with it, take the unit off with replace() and CAST`;
  const isOdd = words[CensusWord.RuledOut] !== Spelling.Any && words[CensusWord.Values] >= words[CensusWord.Misfits];
  if (!isOdd || CODE.test(text)) return undefined;
  return `${cause}. If that is no value, name it in "null_text", or leave its row out by "skip_prefix"`;
}
