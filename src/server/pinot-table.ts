// A result as Pinot's broker lays it out.
import type { QueryResult } from "../api/public.js";
import { Header } from "../output/header.js";
import { hexText, isNumber, jsonText } from "../output/value-text.js";

const SCALARS: Readonly<Record<string, string>> = {
  BOOLEAN: "BOOLEAN",
  TINYINT: "INT",
  SMALLINT: "INT",
  INT: "INT",
  BIGINT: "LONG",
  LARGEINT: "BIG_DECIMAL",
  DECIMAL: "BIG_DECIMAL",
  FLOAT: "FLOAT",
  DOUBLE: "DOUBLE",
  DATE: "STRING",
  TIME: "STRING",
  DATETIME: "TIMESTAMP",
  VARCHAR: "STRING",
  VARBINARY: "BYTES",
  NULL: "UNKNOWN",
};

const ROWS_A_PART = 1000;
const [ROW_BYTES, CELL_BYTES] = [32, 8];

type Convert = (value: never) => unknown;

/** The values of the other types go out as they are. */
const CONVERSIONS: Readonly<Record<string, Convert>> = {
  BIG_DECIMAL: String,
  BYTES: hexText,
  JSON: jsonText,
  TIMESTAMP: (iso: string) => `${iso.replace("T", " ")}${iso.includes(".") ? "" : ".0"}`.replace(/(\.\d+?)0+$/, "$1"),
};

/** Pinot has no VARIANT, so such a column takes the type that all its values have. */
function typeOfValues(values: readonly unknown[]): string {
  const all = (test: (value: unknown) => boolean) => values.every((value) => value === null || test(value));
  if (all((value) => typeof value === "string")) return "STRING";
  if (all((value) => typeof value === "boolean")) return "BOOLEAN";
  if (all((value) => Number.isSafeInteger(value) || (typeof value === "bigint" && BigInt.asIntN(64, value) === value)))
    return "LONG";
  if (all((value) => typeof value === "number")) return "DOUBLE";
  return all(isNumber) ? "BIG_DECIMAL" : "JSON";
}

function pinotType(type: string, values: () => unknown[]): string {
  const [, isArray, name] = /^(ARRAY<)?(\w+)/.exec(type) as RegExpExecArray;
  if (!isArray) return name === "VARIANT" ? typeOfValues(values()) : (SCALARS[name] ?? "JSON");
  return SCALARS[name] && name !== "NULL" ? `${SCALARS[name]}_ARRAY` : "JSON";
}

function conversionOf(type: string): Convert | undefined {
  const convert = CONVERSIONS[type.replace(/_ARRAY$/, "")];
  if (!convert || !type.endsWith("_ARRAY")) return convert;
  return (values: never[]) => values.map((value) => (value === null ? null : convert(value)));
}

/** Takes a result a batch at a time. The keys of spread records become columns. */
export class PinotTable {
  readonly rows: unknown[][] = [];
  #header: Header | undefined;
  #valueBytes = 0;
  #width = 0;

  /** About what the rows take in memory, which for small or absent values is far more than their columns did. */
  get byteLength(): number {
    return this.#valueBytes + this.rows.length * (ROW_BYTES + this.#width * CELL_BYTES);
  }

  add(result: QueryResult): void {
    this.#header ??= new Header(result);
    this.#valueBytes += result.byteLength;
    for (const row of result.rows) {
      const cells = this.#header.cells(row, (value) => value);
      this.#width = Math.max(this.#width, cells.length);
      this.rows.push(cells);
    }
  }

  /** The JSON of `resultTable`, a part at a time. */
  *text(): Generator<string> {
    const { rows } = this;
    const headings = this.#header?.headings() ?? [];
    const columnDataTypes = headings.map(({ type, index }) =>
      pinotType(type, () => rows.map((row) => row[index] ?? null)),
    );
    const conversions = columnDataTypes.map(conversionOf);
    const cellsOf = (row: unknown[]): unknown[] =>
      headings.map(({ index }, at) => {
        const [value = null, convert] = [row[index], conversions[at]];
        return convert && value !== null ? convert(value as never) : value;
      });
    yield `{"dataSchema":${JSON.stringify({ columnNames: headings.map(({ name }) => name), columnDataTypes })},"rows":[`;
    for (let start = 0; start < rows.length; start += ROWS_A_PART) {
      yield (start > 0 ? "," : "") + jsonText(rows.slice(start, start + ROWS_A_PART).map(cellsOf)).slice(1, -1);
    }
    yield "]}";
  }
}
