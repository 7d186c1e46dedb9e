// What a filter asks of a table's indexes, and what one file's sidecars answer.
import type { Arena } from "../../core/arena.js";
import type { Address } from "../../core/vector.js";
import type { WordTest } from "../../functions/text-match/query.js";
import type { TableIndex } from "./definition.js";
import { asStored, mayBeCut, type Term, type TermRange } from "./terms.js";

export interface Lookup {
  readonly kind: "terms";
  readonly index: TableIndex;
  /** Rows with these terms pass for certain. */
  readonly sure: readonly TermRange[];
  /** Rows with these may. No other row does. */
  readonly unsure: readonly TermRange[];
  /** What a term among the sure ones must pass too. */
  readonly test?: WordTest;
}

/** Each range is asked for once, and one that may meet a cut term proves nothing. */
export function lookupOf(index: TableIndex, sure: readonly TermRange[], unsure: readonly TermRange[]): Lookup {
  const distinct = (ranges: readonly TermRange[]): TermRange[] => [
    ...new Map(ranges.map((range) => [`${range[0].length} ${range}`, asStored(range)])).values(),
  ];
  return {
    kind: "terms",
    index,
    sure: distinct(sure.filter((range) => !mayBeCut(range))),
    unsure: distinct([...unsure, ...sure.filter(mayBeCut)]),
  };
}

/** "not" occurs only within an "and". "some" holds for some of the rows of its parts' "and". */
export type Search = Lookup | { readonly kind: "and" | "or" | "not" | "some"; readonly parts: readonly Search[] };

/** One of the conditions that a filter joins by AND. */
export interface Clause {
  readonly search: Search;
  /** The `summarize` key of the condition, or of both ends of a range. */
  readonly keys: readonly string[];
  /** Whether a scan would do real work for each row, and not just compare codes or numbers. */
  readonly isCostly: boolean;
}

export function indexNamesOf(clauses: readonly Clause[]): string[] {
  const namesIn = (search: Search): string[] =>
    search.kind === "terms" ? [search.index.name] : search.parts.flatMap(namesIn);
  return [...new Set(clauses.flatMap(({ search }) => namesIn(search)))];
}

export type BlockSummary = readonly [first: Term, last: Term, rowCount: number];

/** The `meta` of a sidecar of terms. */
export interface TermDirectory {
  /** Each covers some of the rows, and has its blocks in order. */
  readonly parts: readonly (readonly BlockSummary[])[];
  /** About how many values a scan would test: for a column of codes, only those of its dictionary. */
  readonly distinctCount: number;
}

/** The `meta` of a Bloom filter: how many blocks each part has. */
export interface BloomDirectory {
  readonly probes: number;
  readonly blockCounts: readonly number[];
}

/** A superset of the rows that pass a filter. */
export interface FoundRows {
  /** A kernel's `RowSet`. */
  readonly bits: Address;
  /** No more bits than this are set. */
  readonly count: number;
  /** The keys of the conditions that all these rows pass. */
  readonly proven: readonly string[];
  /** Counts its indexes among those that the statement has used. */
  noteUse(): void;
}

/** Given how many rows a scan would read, finds rows only if that costs less. They lie in `arena`. */
export type RowFinder = (arena: Arena, scanRows: number) => Promise<FoundRows | undefined>;

/** Finding so few rows costs next to nothing. */
export const FEW_ROWS = 1024;
