// CSV files, and text files as their lines. A CSV column's type must hold for every cell of every file, so each file is
// read once for a census before its rows can be.
import { Layout } from "../core/abi.js";
import { VarietalError } from "../core/errors.js";
import { RecentMap } from "../core/recent-map.js";
import { type Field, layoutOf, type SqlType, VARCHAR } from "../core/types.js";
import { CensusWord } from "../formats/csv/abi.js";
import { addCensuses, addTallies, type Census, NO_CELLS, NO_ROWS, type Tally } from "../formats/csv/census.js";
import type { CsvColumn } from "../formats/csv/decode.js";
import { type CsvLayout, findLayout, textStart } from "../formats/csv/layout.js";
import { cutCsvPieces, type Start } from "../formats/csv/pieces.js";
import { type Dialect, LINES } from "../formats/csv/reader.js";
import { chooseReadings } from "../formats/csv/readings.js";
import { columnWarning, fileWarnings } from "../formats/csv/warnings.js";
import { NEWLINE } from "../formats/json/bytes.js";
import type { StoredFile } from "../storage/stored-file.js";
import { extensionOf } from "./file-formats.js";
import type { TableContext, TableOptions } from "./file-table.js";
import type { RecordFile } from "./record-file.js";
import { type RecordFormat, RecordSegment } from "./record-segment.js";
import type { SegmentContext } from "./segment.js";

const HEAD_BYTES = 64 << 10;
const MAX_HEAD_BYTES = 16 << 20;
/** Files that are read together with others may take other types. */
const REMEMBERED_READINGS = 4;
const MAX_COLUMN_WARNINGS = 10;
/** Each column of a piece has a fixed cost, so wide files get larger pieces. */
const COLUMN_PIECE_BYTES = 2 << 10;

function cutter(file: RecordFile, dialect: Dialect, start: Start): RecordFormat["cut"] {
  const wideBytes = Math.floor(Math.min(file.chunkBytes / 2, dialect.width * COLUMN_PIECE_BYTES));
  return ({ arena }, source) => cutCsvPieces(arena, source, dialect, start, Math.max(file.pieceBytes, wideBytes));
}

async function textHead(context: SegmentContext, file: RecordFile, length: number): Promise<Uint8Array> {
  const head = await file.head(context, length);
  if (file.endsLinesWithReturn || head.includes(NEWLINE) || !head.subarray(0, -1).includes(0x0d)) return head;
  file.endsLinesWithReturn = true;
  return file.head(context, length);
}

export async function textFormat(context: SegmentContext, file: RecordFile, skips: boolean): Promise<RecordFormat> {
  const start = { offset: textStart(await textHead(context, file, HEAD_BYTES)), line: 1 };
  const columns = [{ name: "line", type: VARCHAR, index: 0 }];
  return { columns, skips, decoding: { kind: "text", dialect: LINES, columns }, cut: cutter(file, LINES, start) };
}

export function needsCensus({ csv, columnTypes = [] }: TableOptions): boolean {
  return !csv?.allText || columnTypes.some(({ type }) => type.kind !== "VARCHAR");
}

export class CsvFile {
  census: Census | undefined;
  /** None is empty, and no two differ only in case. */
  readonly names: readonly string[];
  readonly #segments = new RecentMap<string, RecordSegment>(REMEMBERED_READINGS);

  static async open(context: SegmentContext, file: RecordFile, { csv = {} }: TableOptions): Promise<CsvFile> {
    const likely = { tsv: "\t", tab: "\t", psv: "|" }[extensionOf(file.spec.name) as "tsv"];
    for (let length = HEAD_BYTES; ; length *= 16) {
      const head = await textHead(context, file, length);
      const isWhole = head.length < length;
      const layout = context.arena.withScratch((scratch) =>
        findLayout(scratch, head, isWhole || length >= MAX_HEAD_BYTES, csv, typeof likely === "string" ? likely : ","),
      );
      if (layout && (isWhole || layout.start.offset < length)) return new CsvFile(file, layout);
      if (length >= MAX_HEAD_BYTES)
        throw new VarietalError("BAD_CSV", `The header does not end within ${length} bytes`);
    }
  }

  private constructor(
    readonly file: RecordFile,
    readonly layout: CsvLayout,
  ) {
    const written = new Set(layout.names.map(fold));
    const taken = new Set<string>();
    this.names = layout.names.map((given, index) => {
      const stem = given.replaceAll("\0", "") || `column${index + 1}`;
      let name = stem;
      for (let copy = 2; taken.has(fold(name)) || (name !== given && written.has(fold(name))); copy++)
        name = `${stem}_${copy}`;
      taken.add(fold(name));
      return name;
    });
  }

  follow(stored: StoredFile): void {
    this.file.stored = stored;
  }

  /** Scanning it gives `add` the census of each piece, in order. */
  censusSegment(
    context: SegmentContext,
    add: (census: Census) => void,
    lenient: readonly number[],
    skips: boolean,
  ): RecordSegment {
    const { file } = this;
    const { dialect, start } = this.layout;
    return new RecordSegment(context, file, {
      columns: [],
      skips,
      decoding: { kind: "census", dialect, lenient },
      cut: cutter(file, dialect, start),
      onReport: ({ census }) => census && add(census),
    });
  }

  segmentFor(
    context: SegmentContext,
    columns: readonly CsvColumn[],
    skips: boolean,
    checksAll: boolean,
  ): RecordSegment {
    const { dialect, start } = this.layout;
    const key = JSON.stringify(columns);
    const decoding = { kind: "csv", dialect, columns, checksAll } as const;
    const format = {
      columns: columns.map(({ name, type }) => ({ name, type })),
      skips,
      decoding,
      cut: cutter(this.file, dialect, start),
    };
    return this.#segments.get(key) ?? this.#segments.set(key, new RecordSegment(context, this.file, format));
  }
}

const fold = (name: string): string => name.toLowerCase();

async function countCells(
  context: TableContext,
  files: readonly CsvFile[],
  declarations: ReadonlyMap<string, Field>,
  skips: boolean,
): Promise<void> {
  const uncounted = files.filter(({ census }) => !census);
  const counts = uncounted.map(() => NO_ROWS);
  const segments = uncounted.map((file, index) => {
    const lenient = file.names.flatMap((name, column) => (declarations.has(fold(name)) ? column : []));
    const add = (census: Census): void => {
      counts[index] = addCensuses(counts[index], census);
    };
    return file.censusSegment(context.reading, add, lenient, skips);
  });
  if (segments.length > 0) await context.drain(segments);
  for (const [index, file] of uncounted.entries()) file.census = counts[index];
}

/** A segment for each file. Their columns are matched by name, in any case. */
export async function csvSegments(
  context: TableContext,
  files: readonly CsvFile[],
  options: TableOptions,
): Promise<RecordSegment[]> {
  const { reading } = context;
  const { csv = {}, columnTypes = [] } = options;
  const skips = options.badRecords === "skip";
  const declarations = new Map(columnTypes.map((field) => [fold(field.name), field]));
  if (needsCensus(options)) await countCells(context, files, declarations, skips);

  const merged = new Map<string, { name: string; tally: Tally }>();
  for (const { names, census, layout, file } of files) {
    for (const warning of fileWarnings(file.spec.name, layout, census)) context.warn(warning);
    names.forEach((name, index) => {
      const tally = census?.tallies[index] ?? NO_CELLS;
      // As a delimiter at the end of each line makes.
      if (census && layout.names[index] === "" && !tally.words[CensusWord.Seen] && layout.start.line > 1) return;
      const earlier = merged.get(fold(name)) ?? { name: declarations.get(fold(name))?.name ?? name, tally: NO_CELLS };
      merged.set(fold(name), { ...earlier, tally: addTallies(earlier.tally, tally) });
    });
  }
  const { multiValueDelimiter } = csv;
  const entries = [...merged];
  const declared = entries.map(([key]) => cellType(declarations.get(key), multiValueDelimiter !== undefined));
  const tallies = entries.map(([, { tally }]) => tally);
  const readings = chooseReadings(tallies, declared, files[0].layout.dialect.delimiter, csv);
  const bare = (name: string): string => fold(name).replace(/[\s_.-]/g, "");
  const unfilled = new Map(columnTypes.flatMap(({ name }) => (merged.has(fold(name)) ? [] : [[bare(name), name]])));
  const warnings = entries.flatMap(([, { name, tally }], index) => {
    if (declared[index]) return [];
    const near = unfilled.get(bare(name));
    if (near) return `Column ${name} does not fill the table's ${near}. Set "names", and "header" = 'true'`;
    return (!csv.allText && columnWarning(name, tally, readings[index])) || [];
  });
  for (const warning of warnings.slice(0, MAX_COLUMN_WARNINGS)) context.warn(warning);
  const byName = new Map(
    entries.map(([key, { name }], index) => [key, { ...readings[index], name, multiValueDelimiter }]),
  );
  // Only a declared type or order can fail to fit, and then the same rows must be left out whichever columns are read.
  const checksAll = skips && (columnTypes.length > 0 || csv.dateOrder !== undefined);
  return files.map((file) => {
    const columns = file.names.flatMap((name, index) => {
      const column = byName.get(fold(name));
      return column ? { ...column, index } : [];
    });
    return file.segmentFor(reading, columns, skips, checksAll);
  });
}

/** What a cell cannot spell comes as text. */
function cellType(field: Field | undefined, splits: boolean): SqlType | undefined {
  if (!field) return undefined;
  const { type } = field;
  return layoutOf(type.kind === "ARRAY" && splits ? type.element : type) === Layout.Variant ? VARCHAR : type;
}
