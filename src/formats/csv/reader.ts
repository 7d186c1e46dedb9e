// Splits CSV text, or plain lines, into records and cells.
import type { Arena } from "../../core/arena.js";
import { VarietalError } from "../../core/errors.js";
import type { Address } from "../../core/vector.js";
import { advance, type TextPosition } from "../json/position.js";
import { ENCODING_HINT, type Piece, type Reject } from "../records.js";
import { CsvFlag, CsvProblem, ReaderWord } from "./abi.js";

/** Plain data. */
export interface Dialect {
  readonly delimiter: string;
  readonly quote: string;
  readonly escape?: string;
  readonly nullText?: string;
  readonly skipPrefix?: string;
  /** As the file has it, without its line end. */
  readonly header?: string;
  readonly flags: number;
  /** The number of columns. */
  readonly width: number;
}

export const LINES: Dialect = {
  delimiter: "\n",
  quote: "",
  flags: CsvFlag.WholeLines | CsvFlag.KeepsBlankRows,
  width: 1,
};

export type Text = Omit<Piece, "offset">;

/** A bad record, which starts at `start`, and the byte to blame. */
export interface Flaw {
  readonly start: Address;
  readonly at: Address;
  readonly reason: string;
  readonly hint: string;
  /** Whether it leaves the records after it in doubt. */
  readonly isFatal?: boolean;
}

export const UNCLOSED = {
  reason: "A quoted cell is never closed",
  hint: `Close it, or if quotes are plain text in this file, set "quote" = ''.`,
};

export class CsvReader {
  readonly address: Address;

  constructor(
    readonly arena: Arena,
    readonly dialect: Dialect,
  ) {
    const codeOf = (character: string): number => (character ? character.charCodeAt(0) : -1);
    const { delimiter, quote, escape: mark, nullText = "", skipPrefix = "", header = "", flags } = dialect;
    const [none, prefix, top] = [nullText, skipPrefix, header].map((text) => arena.copyInText(text));
    const texts = [none.address, none.length, prefix.address, prefix.length, top.address, top.length] as const;
    const codes = [codeOf(delimiter), codeOf(quote), codeOf(mark || quote)] as const;
    this.address = arena.runtime.kernels.csvReaderCreate(arena.address, ...codes, flags, ...texts) >>> 0;
  }

  word(word: ReaderWord): number {
    return this.arena.runtime.u32[(this.address >>> 2) + word];
  }

  /** The address and length of each cell of the record at `at`. The address of a NULL is 0. */
  cellsAt(at: Address, end: Address): Uint32Array {
    this.arena.runtime.kernels.csvReadRecord(this.address, at, end);
    const first = this.word(ReaderWord.Cells) >>> 2;
    return this.arena.runtime.u32.slice(first, first + 2 * this.word(ReaderWord.CellCount));
  }

  /** See the kernel `csvSplit`. Returns the bad records: all of them, or only the first. */
  split(text: Text, findsAll: boolean, outputs: readonly number[], starts: Address, census: Address = 0): Flaw[] {
    const { kernels } = this.arena.runtime;
    const end = text.address + text.length;
    const isUtf8 = kernels.csvIsUtf8(text.address, text.length) !== 0;
    const pairs = this.arena.copyInWords(outputs);
    const flaws: Flaw[] = [];
    for (let at = text.address; findsAll || flaws.length === 0; at = this.word(ReaderWord.Next)) {
      const { width } = this.dialect;
      const start =
        kernels.csvSplit(this.address, at, end, width, isUtf8, pairs, outputs.length / 2, starts, census) >>> 0;
      if (start === end) break;
      flaws.push({ start, at: this.word(ReaderWord.ProblemAt), ...this.#cause() });
    }
    return flaws;
  }

  /** Throws the earliest flaw, unless `reject` can take them. */
  report(text: Text, flaws: readonly Flaw[], reject: Reject | undefined): void {
    const { runtime } = this.arena;
    const code = this.dialect.flags & CsvFlag.WholeLines ? "BAD_TEXT" : "BAD_CSV";
    let position: TextPosition = { line: text.line, column: 1 };
    let counted = text.address;
    for (const { start, at, reason, hint, isFatal } of flaws.toSorted((a, b) => a.start - b.start)) {
      position = advance(runtime, position, counted, at - counted);
      counted = at;
      const error = new VarietalError(code, reason, { ...position, hint });
      if (!reject || isFatal) throw error;
      runtime.kernels.csvReadRecord(this.address, start, text.address + text.length);
      reject(error, start, this.word(ReaderWord.Next) - start);
    }
  }

  #cause(): Omit<Flaw, "start" | "at"> {
    const [count, { width }] = [this.word(ReaderWord.CellCount), this.dialect];
    switch (this.word(ReaderWord.Problem)) {
      case CsvProblem.UnclosedQuote:
        return { ...UNCLOSED, isFatal: true };
      case CsvProblem.TextAfterQuote:
        return {
          reason: "Text follows a cell's closing quote",
          hint: `Write a quote within quotes twice. For \\" set "escape"; if quotes are plain text in this file, set "quote" = ''.`,
        };
      case CsvProblem.BadUtf8:
        return { reason: "The text is not UTF-8", hint: ENCODING_HINT };
      default:
        return {
          reason: `The row has ${count} ${count === 1 ? "cell" : "cells"}, and not ${width}`,
          hint: `${count < width ? `Fill such rows with NULLs by "pad_rows" = 'true'` : `Quote the cells that hold the delimiter, or set "delimiter" or "skip_lines"`}; or leave them out by "bad_records" = 'skip'.`,
        };
    }
  }
}
