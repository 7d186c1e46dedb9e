// CSV records to typed columns.
import type { Arena } from "../../core/arena.js";
import { VarietalError } from "../../core/errors.js";
import { BIGINT, isFloating, isInteger, type SqlType, typeName, VARCHAR } from "../../core/types.js";
import { type Address, type Flat, flat } from "../../core/vector.js";
import type { Reject } from "../records.js";
import { convertVariants } from "../variant/convert.js";
import { nestLists } from "../variant/nest.js";
import { CsvFlag, ReaderWord } from "./abi.js";
import { MAX_QUOTED_BYTES } from "./census.js";
import { CsvReader, type Dialect, type Flaw, type Text } from "./reader.js";
import type { Reading } from "./readings.js";

/** Plain data. */
export interface CsvColumn extends Reading {
  readonly name: string;
  /** Its place in a record. */
  readonly index: number;
  /** For an ARRAY. */
  readonly multiValueDelimiter?: string;
}

export interface CsvRows {
  readonly rowCount: number;
  /** Text points into the input. */
  readonly vectors: Flat[];
  /** Each row's line. */
  readonly lines: Flat;
  /** The rows that have a cell which does not fit its column's type. They have been rejected, and must be left out. */
  readonly misfits: readonly number[];
}

export function decodeCsv(
  arena: Arena,
  dialect: Dialect,
  text: Text,
  columns: readonly CsvColumn[],
  reject?: Reject,
): CsvRows {
  const { runtime } = arena;
  const { address, length } = text;
  const lineCount = (runtime.kernels.countNewlines(address, address + length) >>> 0) + 1;
  const mayBeShort = dialect.flags & (CsvFlag.PadsRows | CsvFlag.KeepsBlankRows);
  const room = 8 * Math.min(lineCount, mayBeShort ? lineCount : Math.ceil(length / dialect.width) + 1);
  const [starts, ...slots] = [0, ...columns].map(() => arena.allocate(room));
  const reader = new CsvReader(arena, dialect);
  const outputs = columns.flatMap(({ index }, place) => [index, slots[place]]);
  const flaws = reader.split(text, reject !== undefined, outputs, starts);
  const rowCount = reader.word(ReaderWord.RowCount);

  const misfits = new Map<number, Flaw>();
  const vectors = columns.map((column, place) =>
    convertColumn(arena, column, slots[place], rowCount, (row) => {
      if (!misfits.has(row)) misfits.set(row, misfit(reader, text, runtime.u32[(starts >>> 2) + 2 * row], column));
      return reject !== undefined;
    }),
  );
  reader.report(text, [...flaws, ...misfits.values()], reject);
  runtime.kernels.addressesToLines(starts, rowCount, address, text.line);
  return { rowCount, vectors, lines: flat(BIGINT, rowCount, starts), misfits: [...misfits.keys()] };
}

/** Returns whether it wants to hear of more rows. */
type OnMisfit = (row: number) => boolean;

function convertColumn(arena: Arena, column: CsvColumn, slots: Address, count: number, onMisfit: OnMisfit): Flat {
  const { runtime } = arena;
  const { type, doubt, name, multiValueDelimiter = ";" } = column;
  if (doubt) {
    const { reason, hint, file, line } = doubt;
    throw new VarietalError("AMBIGUOUS_INPUT", `${reason}, in the column ${name}`, { hint, file, line });
  }
  if (type.kind !== "ARRAY") return convertCells(arena, column, type, slots, count, onMisfit);
  const ranges = arena.allocate(count * 8);
  const parts = runtime.kernels.csvSplitValues(arena.address, slots, count, multiValueDelimiter.charCodeAt(0), ranges);
  const endOf = (row: number): number =>
    runtime.u32[(ranges >>> 2) + 2 * row] + runtime.u32[(ranges >>> 2) + 2 * row + 1];
  let row = 0;
  const elements = convertCells(arena, column, type.element, parts >>> 0, count && endOf(count - 1), (part) => {
    while (endOf(row) <= part) row++;
    return onMisfit(row);
  });
  return nestLists(arena, { ...textOf(arena, slots, count, false), type }, ranges, elements);
}

function textOf(arena: Arena, slots: Address, count: number, dropsBlanks: boolean): Flat {
  const valid = arena.allocate(count);
  return flat(VARCHAR, count, slots, arena.runtime.kernels.csvValidity(slots, count, dropsBlanks, valid) ? valid : 0);
}

function convertCells(
  arena: Arena,
  { spelling, isUnconverted }: Reading,
  type: SqlType,
  slots: Address,
  count: number,
  onMisfit: OnMisfit,
): Flat {
  const { runtime } = arena;
  const isText = !isUnconverted && (type.kind === "VARCHAR" || type.kind === "VARBINARY");
  const text = textOf(arena, slots, count, !isText);
  if (isText) return { ...text, type };
  if (spelling) runtime.kernels.csvRespell(arena.address, slots, count, spelling);
  if (isUnconverted) return text;
  let values = convertVariants(arena, text, type);
  if (!values.valid || runtime.kernels.csvFindMisfit(text.valid, values.valid, 0, count) === count) return values;
  if (isInteger(type)) {
    runtime.kernels.csvDropZeroFractions(slots, count);
    values = convertVariants(arena, text, type);
    if (!values.valid) return values;
  }
  if (isFloating(type)) runtime.kernels.csvNonFinite(slots, count, values.data, values.valid);
  let row = -1;
  do row = runtime.kernels.csvFindMisfit(text.valid, values.valid, row + 1, count);
  while (row < count && onMisfit(row));
  return values;
}

function misfit(reader: CsvReader, { address, length }: Text, start: Address, { index, name, type }: CsvColumn): Flaw {
  const [cell, cellLength] = reader.cellsAt(start, address + length).subarray(2 * index);
  const shown = reader.arena.runtime.readText(cell, Math.min(cellLength, MAX_QUOTED_BYTES));
  return {
    start,
    at: cell >= start && cell < address + length ? cell : start,
    reason: `The column ${name} is ${typeName(type)}, which '${shown}' is not`,
    hint: `Correct the cell, name the text for NULL with "null_text", or leave such rows out by "bad_records" = 'skip'.`,
  };
}
