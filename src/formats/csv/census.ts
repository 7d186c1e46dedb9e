// Counts what the cells of each column could be.
import type { Arena } from "../../core/arena.js";
import type { Reject } from "../records.js";
import { CensusWord, ReaderWord, Seen } from "./abi.js";
import { CsvReader, type Dialect, type Text } from "./reader.js";

interface Cell {
  readonly text: string;
  readonly line: number;
  readonly file: string;
}

/** One column's part of a census. */
export interface Tally {
  /** By `CensusWord`, up to the example. */
  readonly words: readonly number[];
  readonly example?: Cell;
  readonly misfit?: Cell;
}

/** Plain data. */
export interface Census {
  readonly tallies: readonly Tally[];
  readonly blankRows: number;
  readonly repeatedHeaders: number;
  /** Its start. */
  readonly lastRow?: string;
}

export const NO_CELLS: Tally = { words: new Array(CensusWord.Example).fill(0) };
export const NO_ROWS: Census = { tallies: [], blankRows: 0, repeatedHeaders: 0 };
export const MAX_QUOTED_BYTES = 60;

/** `lenient` lists the columns whose types are declared. */
export function takeCensus(
  arena: Arena,
  { dialect, lenient }: { readonly dialect: Dialect; readonly lenient: readonly number[] },
  text: Text,
  file: string,
  reject: Reject | undefined,
): Census {
  const { runtime } = arena;
  const reader = new CsvReader(arena, dialect);
  const census = arena.allocateZeroed(dialect.width * CensusWord.Count * 4);
  for (const column of lenient)
    runtime.u32[(census >>> 2) + column * CensusWord.Count + CensusWord.Seen] = Seen.Lenient;
  runtime.kernels.csvBeginCensus(arena.address);
  reader.report(text, reader.split(text, reject !== undefined, [], 0, census), reject);
  const end = text.address + text.length;
  const quoted = (address: number, length: number) => runtime.readText(address, Math.min(length, MAX_QUOTED_BYTES));
  const cellAt = (address: number, length: number): Cell | undefined => {
    if (!address) return undefined;
    // A cell that had escapes lies outside the text.
    const isInText = address >= text.address && address < end;
    const line = text.line + (isInText ? runtime.kernels.countNewlines(text.address, address) : 0);
    return { text: quoted(address, length), line, file };
  };
  const tallies = Array.from({ length: dialect.width }, (_, column) => {
    const first = (census >>> 2) + column * CensusWord.Count;
    const words = Array.from(runtime.u32.subarray(first, first + CensusWord.Count));
    const [example, exampleLength, misfit, misfitLength] = words.splice(CensusWord.Example);
    return { words, example: cellAt(example, exampleLength), misfit: cellAt(misfit, misfitLength) };
  });
  const last = reader.word(ReaderWord.LastRow);
  const lastRow = last ? quoted(last, end - last) : undefined;
  const repeatedHeaders = reader.word(ReaderWord.RepeatedHeaderCount);
  return { tallies, blankRows: reader.word(ReaderWord.BlankCount), repeatedHeaders, lastRow };
}

export function addTallies(a: Tally, b: Tally): Tally {
  const words = a.words.map((word, index) => {
    const other = b.words[index];
    return index < CensusWord.Whole ? word | other : index < CensusWord.Values ? Math.max(word, other) : word + other;
  });
  return { words, example: a.example ?? b.example, misfit: a.misfit ?? b.misfit };
}

export function addCensuses(earlier: Census, later: Census): Census {
  return {
    tallies: later.tallies.map((tally, index) => addTallies(earlier.tallies[index] ?? NO_CELLS, tally)),
    blankRows: earlier.blankRows + later.blankRows,
    repeatedHeaders: earlier.repeatedHeaders + later.repeatedHeaders,
    lastRow: later.lastRow ?? earlier.lastRow,
  };
}
