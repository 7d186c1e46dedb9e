// An aligned table. Widths depend on every row, so nothing is printed until the result is complete.

import { Header } from "../../output/header.js";
import { cellText, isNumber } from "../../output/value-text.js";
import { escapeControls } from "../terminal.js";
import { isPlain, loadMeasure } from "./display-width.js";
import type { Destination, Results } from "./format.js";

interface Cell {
  readonly text: string;
  width: number;
  readonly isNumber: boolean;
}

interface Column {
  readonly index: number;
  readonly title: Cell;
  readonly width: number;
  readonly isNumeric: boolean;
}

type Cells = readonly (Cell | undefined)[];

const NUMERIC_TYPE = /^(TINYINT|SMALLINT|INT|BIGINT|LARGEINT|FLOAT|DOUBLE|DECIMAL)\b/;
/** A longer cell overflows its column, so that one huge value does not pad every other row. */
const MAX_COLUMN_WIDTH = 1000;
const CHUNK_CHARACTERS = 1 << 16;

export async function* formatTable(results: Results, { hasColours }: Destination): AsyncIterable<string> {
  const unmeasured: Cell[] = [];
  const nullCell: Cell = { text: hasColours ? "\x1b[2mNULL\x1b[22m" : "NULL", width: 4, isNumber: false };
  const toCell = (value: unknown): Cell => {
    if (value === null) return nullCell;
    const text = value === "NULL" ? '"NULL"' : cellText(value);
    if (isPlain(text)) return { text, width: text.length, isNumber: isNumber(value) };
    const cell = { text: escapeControls(text), width: 0, isNumber: false };
    unmeasured.push(cell);
    return cell;
  };

  let header: Header | undefined;
  const rows: Cells[] = [];
  for await (const result of results) {
    header ??= new Header(result);
    for (const row of result.rows) rows.push(header.cells(row, toCell));
  }
  const headings = header?.headings() ?? [];
  const titles = headings.map(({ name }) => toCell(name));
  if (unmeasured.length > 0) {
    const measure = await loadMeasure();
    for (const cell of unmeasured) cell.width = measure(cell.text);
  }
  const columns = headings.map(({ type, index }, place) =>
    fitColumn(index, titles[place], NUMERIC_TYPE.test(type), rows, nullCell),
  );
  if (columns.length === 0) return;

  let text = rule(columns, "┌┬┐") + line(columns, (column) => column.title) + rule(columns, "├┼┤");
  for (const row of rows) {
    text += line(columns, (column) => row[column.index] ?? nullCell);
    if (text.length < CHUNK_CHARACTERS) continue;
    yield text;
    text = "";
  }
  yield `${text}${rule(columns, "└┴┘")}${rows.length} ${rows.length === 1 ? "row" : "rows"}\n`;
}

/** A VARIANT column that holds only numbers counts as numeric, so that its title and NULLs line up with them. */
function fitColumn(
  index: number,
  title: Cell,
  hasNumericType: boolean,
  rows: readonly Cells[],
  nullCell: Cell,
): Column {
  let width = title.width;
  let numbers = 0;
  let values = 0;
  for (const row of rows) {
    const cell = row[index] ?? nullCell;
    if (cell.width > width && cell.width <= MAX_COLUMN_WIDTH) width = cell.width;
    if (cell.isNumber) numbers++;
    if (cell !== nullCell) values++;
  }
  return { index, title, width, isNumeric: hasNumericType || (numbers > 0 && numbers === values) };
}

function rule(columns: readonly Column[], [left, middle, right]: string): string {
  return `${left}${columns.map(({ width }) => "─".repeat(width + 2)).join(middle)}${right}\n`;
}

function line(columns: readonly Column[], cellOf: (column: Column) => Cell): string {
  let text = "│";
  for (const column of columns) {
    const cell = cellOf(column);
    const padding = " ".repeat(Math.max(0, column.width - cell.width));
    text += column.isNumeric || cell.isNumber ? ` ${padding}${cell.text} │` : ` ${cell.text}${padding} │`;
  }
  return `${text}\n`;
}
