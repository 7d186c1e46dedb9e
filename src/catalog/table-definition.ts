// What a user has declared about one of the database's own tables. Plain data; expressions are kept as SQL text.
import type { Path } from "../core/path.js";
import { type Field, type SqlType, sameType } from "../core/types.js";
import type { IndexDefinition } from "../segment/indexes/definition.js";

/** A column, or a path inside one. A bare key is a path inside `_doc`. */
export interface ColumnPath {
  readonly column: string;
  readonly path: Path;
}

export interface ColumnDefinition extends Field {
  /** Paimon's field id, which outlasts a change of name. */
  readonly id: number;
  readonly isNullable: boolean;
  readonly role?: "dimension" | "metric" | "time";
  readonly comment?: string;
  /** SQL over the other columns, of which this column always holds the value. */
  readonly generatedFrom?: string;
}

export interface TimeColumn extends ColumnPath {
  /** What a number counts, in nanoseconds. Without it and `pattern`, values are times or ISO 8601 text. */
  readonly unitNanos?: number;
  /** The Joda pattern in which values are spelled. */
  readonly pattern?: string;
  readonly timeZone?: string;
}

export interface ShreddingPin extends ColumnPath {
  /** By default, the kind that most values have. */
  readonly type?: SqlType;
}

/** How a record becomes rows, besides matching its keys to columns. Expressions are in Pinot's dialect. */
export interface Ingestion {
  /** Values may be spelled as Pinot takes them: a time as epoch milliseconds, bytes as hex, a list of one as its value. */
  readonly fromPinot?: boolean;
  readonly flatten?: {
    readonly delimiter: string;
    readonly unnest: readonly string[];
    readonly renamedPrefixes: Readonly<Record<string, string>>;
  };
  /** A record's own value under the name wins, unless the transform applies `always`. */
  readonly transforms?: readonly { readonly column: string; readonly expression: string; readonly always?: boolean }[];
  /** A record is dropped if this is true. */
  readonly dropWhen?: string;
  readonly columns?: readonly {
    readonly column: string;
    readonly nullValue?: string;
    readonly maxLength?: number;
    readonly whenTooLong?: "cut" | "fail" | "nullValue";
  }[];
  /** Rows that agree in all other columns become one, by `sum`, `min` or `max`. */
  readonly rollUp?: readonly { readonly column: string; readonly aggregate: string }[];
}

export type MergeStrategy =
  "overwrite" | "force_overwrite" | "ignore" | "increment" | "max" | "min" | "append" | "union" | "merge";

/** What a record does to the row that its primary key has. */
export interface Upsert {
  /** By default it replaces the row whole. */
  readonly mode?: "partial" | "dedup";
  /** By default the time column, and without one the order of arrival. */
  readonly comparisons?: readonly { readonly column: string }[];
  readonly deletes?: { readonly column: string };
  readonly strategies?: readonly { readonly column: string; readonly strategy: MergeStrategy }[];
  readonly defaultStrategy?: MergeStrategy;
}

export interface TableDefinition {
  readonly columns: readonly ColumnDefinition[];
  readonly tableType: "realtime" | "offline" | "hybrid";
  readonly comment?: string;
  readonly primaryKey: readonly string[];
  readonly upsert?: Upsert;
  readonly orderBy: readonly (ColumnPath & { readonly descending?: boolean })[];
  readonly time?: TimeColumn;
  /** No segment has rows on both sides of a border of this unit of time. */
  readonly segmentGranularity?: "hour" | "day" | "month";
  readonly retentionMs?: number;
  /** For one half of a hybrid table, in place of `retentionMs`. */
  readonly offlineRetentionMs?: number;
  readonly realtimeRetentionMs?: number;
  /** How long a snapshot, and the files that only it needs, outlive its replacement. */
  readonly graceMs?: number;
  /** The mutable segment is sealed once it has so many rows, bytes or entries in the log, or is so old. */
  readonly sealRows?: number;
  readonly sealBytes?: number;
  readonly sealEntries?: number;
  readonly sealAgeMs?: number;
  /** What becomes of a key that matches no column. */
  readonly unknownKeys: "keep" | "drop" | "fail";
  readonly pins: readonly ShreddingPin[];
  readonly indexes?: readonly IndexDefinition[];
  readonly ingestion: Ingestion;
  /** Under Pinot's keys, with no secret written out. */
  readonly streams?: Readonly<Record<string, string>>;
}

/** Columns are nullable unless they say otherwise, and are numbered from 0. */
export function newDefinition(
  columns: readonly (Field & Partial<ColumnDefinition>)[],
  overrides: Partial<Omit<TableDefinition, "columns">> = {},
): TableDefinition {
  return {
    columns: columns.map((column, id) => ({ ...column, id, isNullable: column.isNullable ?? true })),
    tableType: "realtime",
    primaryKey: [],
    orderBy: [],
    unknownKeys: "keep",
    pins: [],
    ingestion: {},
    ...overrides,
  };
}

/** Whether a file that was written for one fits the other as it is. */
export function haveSameColumns(a: Pick<TableDefinition, "columns">, b: Pick<TableDefinition, "columns">): boolean {
  const isSame = ({ id, name, type, isNullable }: ColumnDefinition, index: number): boolean => {
    const other = b.columns[index];
    return id === other.id && name === other.name && sameType(type, other.type) && isNullable === other.isNullable;
  };
  return a.columns.length === b.columns.length && a.columns.every(isSame);
}

/** Equal only where the same rows have the same times, whatever the column is named. Undefined with no time column. */
export function timeKeyOf({ time, columns }: TableDefinition): string | undefined {
  const id = columns.find(({ name }) => name === time?.column)?.id;
  return time && JSON.stringify([id, time.path, time.unitNanos, time.pattern, time.timeZone]);
}
