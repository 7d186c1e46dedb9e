/** Stable: programs may branch on these. Each is described in docs/api.md. */
export type ErrorCode =
  | "SYNTAX_ERROR"
  | "UNKNOWN_CATALOG"
  | "UNKNOWN_COLUMN"
  | "UNKNOWN_DATABASE"
  | "UNKNOWN_TABLE"
  | "UNKNOWN_VERSION"
  | "UNKNOWN_FUNCTION"
  | "AMBIGUOUS_NAME"
  | "ALREADY_EXISTS"
  | "TYPE_MISMATCH"
  | "INVALID_QUERY"
  | "INVALID_ARGUMENT"
  | "INVALID_PATH"
  | "OVERFLOW"
  | "BAD_RECORD"
  | "BAD_JSON"
  | "BAD_VARIANT"
  | "BAD_PARQUET"
  | "BAD_AVRO"
  | "BAD_ARROW"
  | "BAD_CSV"
  | "BAD_TEXT"
  | "AMBIGUOUS_INPUT"
  | "BAD_TABLE"
  | "BAD_COMPRESSION"
  | "UNSUPPORTED"
  | "FILE_NOT_FOUND"
  | "FILE_CHANGED"
  | "ACCESS_DENIED"
  | "READ_ONLY"
  | "IO_ERROR"
  | "TABLE_CHANGED"
  | "COMMIT_UNKNOWN"
  | "OFFSET_LOST"
  | "MEMORY_LIMIT"
  | "CANCELLED"
  | "CLOSED"
  | "INTERNAL";

/** Where a failure lies. `line` and `column` count from 1, in `file` if there is one and otherwise in the SQL. */
export interface Place {
  readonly file?: string;
  readonly line?: number;
  readonly column?: number;
  /** Offset into the SQL text, from 0. */
  readonly position?: number;
  readonly row?: number;
}

export interface ErrorDetails extends Place {
  /** What to do next. */
  readonly hint?: string;
  /** The offending text, with a marker line under it. */
  readonly excerpt?: string;
  readonly cause?: unknown;
}

export class VarietalError extends Error implements Place {
  override readonly name = "VarietalError";
  declare readonly file?: string;
  declare readonly line?: number;
  declare readonly column?: number;
  declare readonly position?: number;
  declare readonly row?: number;
  declare readonly hint?: string;
  readonly #details: ErrorDetails;

  /** `reason` says what is wrong; `message` adds the place and the hint to it. */
  constructor(
    readonly code: ErrorCode,
    readonly reason: string,
    details: ErrorDetails = {},
  ) {
    const { cause, excerpt, ...fields } = details;
    super(compose(reason, details), cause === undefined ? undefined : { cause });
    Object.assign(this, fields);
    this.#details = details;
  }

  get details(): ErrorDetails {
    return this.#details;
  }

  /** The same failure with what an outer layer knows of it. Details that are already set win. */
  within(details: ErrorDetails): VarietalError {
    const known = Object.entries(this.#details).filter(([, value]) => value !== undefined);
    return new VarietalError(this.code, this.reason, { ...this.#details, ...details, ...Object.fromEntries(known) });
  }
}

export function hasCode(error: unknown, ...codes: ErrorCode[]): boolean {
  return error instanceof VarietalError && codes.includes(error.code);
}

export function invalid(reason: string, hint?: string): VarietalError {
  return new VarietalError("INVALID_ARGUMENT", reason, { hint });
}

/** `feature` is the subject of a sentence. */
export function notSupported(feature: string, hint?: string, file?: string): VarietalError {
  return new VarietalError("UNSUPPORTED", `${feature} is not supported`, { file, hint });
}

function compose(reason: string, { file, line, column, row, excerpt, hint }: ErrorDetails): string {
  const place = [file, line && `line ${line}`, column && `column ${column}`, row && `row ${row}`].filter(Boolean);
  const headline = place.length > 0 ? `${reason} (${place.join(", ")})` : reason;
  return [headline, excerpt, hint && `Hint: ${hint}`].filter(Boolean).join("\n");
}
