import type { QueryResult, ResultColumn } from "../api/result.js";

export interface Heading extends ResultColumn {
  /** Where `Header.cells` puts this column's value. */
  readonly index: number;
}

/** The columns of tabular output: the result's, with the keys of its spread records in the place of their column. */
export class Header {
  readonly #spread: readonly ResultColumn[];
  readonly #fixed: readonly Heading[];
  readonly #spreadAt: number;
  readonly #indexes: Map<string, number>;

  constructor({ columns, spreadColumns }: QueryResult) {
    const isSpread = (column: ResultColumn) => spreadColumns.includes(column.name);
    this.#spread = columns.filter(isSpread);
    this.#fixed = columns.filter((column) => !isSpread(column)).map((column, index) => ({ ...column, index }));
    this.#spreadAt = columns.findIndex(isSpread);
    this.#indexes = new Map(this.#fixed.map(({ name, index }) => [name, index]));
  }

  /** A row's values, each through `convert`. The array has holes where a record lacks a key. */
  cells<Cell>(row: Record<string, unknown>, convert: (value: unknown) => Cell): (Cell | undefined)[] {
    if (this.#spread.length === 0) return this.#fixed.map(({ name }) => convert(row[name]));
    const cells: Cell[] = [];
    for (const key of Object.keys(row)) {
      if (!this.#indexes.has(key)) this.#indexes.set(key, this.#indexes.size);
      cells[this.#indexes.get(key) as number] = convert(row[key]);
    }
    return cells;
  }

  /** From left to right, for the rows seen so far. Spread columns show their own names only if nothing else would. */
  headings(): readonly Heading[] {
    if (this.#spread.length === 0) return this.#fixed;
    if (this.#indexes.size === 0) return this.#spread.map((column, index) => ({ ...column, index }));
    const keys = [...this.#indexes]
      .slice(this.#fixed.length)
      .map(([name, index]) => ({ name, type: "VARIANT", index }));
    return [...this.#fixed.slice(0, this.#spreadAt), ...keys, ...this.#fixed.slice(this.#spreadAt)];
  }
}
