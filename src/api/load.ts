// db.load: the records of files, bytes or a stream into a table, all or nothing.

import { findByType, type Half } from "../catalog/hybrid.js";
import type { TableName } from "../catalog/own-table.js";
import { newDefinition, type TableDefinition } from "../catalog/table-definition.js";
import type { TableState } from "../catalog/table-state.js";
import { invalid, VarietalError } from "../core/errors.js";
import { DOUBLE, type Field, VARCHAR } from "../core/types.js";
import { openSource } from "../exec/open-files.js";
import { type Added, columnsFor, type Destination, everyRow } from "../ingest/add-rows.js";
import { takeRows } from "../ingest/take-rows.js";
import type { ReadOptions } from "../segment/read-options.js";
import { MAX_REJECTED, type RejectedRecord, type Rejects } from "../segment/rejects.js";
import type { LoadSource, SourceTable } from "../segment/source-table.js";
import { parseExpressionText } from "../sql/parse.js";
import { matchRows } from "./delete.js";
import { checkNames } from "./options.js";
import type { Request } from "./planning.js";
import { recordsOf } from "./source-records.js";
import { tableNameParts } from "./table-name.js";

export interface LoadProgress {
  /** Of the input as it is stored, the bytes whose records have been dealt with. */
  readonly bytesRead: number;
  /** Undefined for a stream. */
  readonly totalBytes: number | undefined;
}

export interface LoadOptions extends ReadOptions {
  readonly mode?: "append" | "overwrite";
  /** A SQL condition. Only the rows that meet it are replaced, and every new row must meet it. */
  readonly replaceWhere?: string;
  readonly onProgress?: (progress: LoadProgress) => void;
  readonly signal?: AbortSignal;
}

export interface LoadResult {
  readonly rowCount: number;
  readonly segmentCount: number;
  /** The first 1,000 of the records that `badRecords: "skip"` left out. */
  readonly rejected: readonly RejectedRecord[];
  /** How many more there were, if there were more. */
  readonly moreRejected?: number;
  /** Present only if there are any. */
  readonly warnings?: readonly string[];
}

const LOAD_OPTIONS = ["mode", "replaceWhere", "format", "badRecords", "encoding", "csv", "onProgress", "signal"];
const OUTSIDE_RANGE = "The record does not meet replaceWhere";
const MAX_ATTEMPTS = 3;

function checkLoadOptions(options: LoadOptions): void {
  checkNames(options, LOAD_OPTIONS);
  const { mode, replaceWhere } = options;
  if (mode !== undefined && mode !== "append" && mode !== "overwrite")
    throw invalid("mode must be 'append' or 'overwrite'");
  if (replaceWhere === undefined) return;
  if (typeof replaceWhere !== "string") throw invalid("replaceWhere must be a SQL condition, as text");
  if (mode === "append") throw invalid("replaceWhere overwrites rows, so mode cannot be 'append'");
}

/** One load. It outlasts an attempt, after which it can tell whether another is possible. */
export class Load {
  #table: SourceTable | undefined;

  constructor(
    private readonly name: string,
    private readonly source: LoadSource,
    private readonly options: LoadOptions,
    private readonly take = takeRows,
  ) {
    checkLoadOptions(options);
  }

  get canRepeat(): boolean {
    return this.#table?.isOneShot === false;
  }

  readonly reportProgress = (): void => {
    if (this.#table)
      this.options.onProgress?.({ bytesRead: this.#table.doneBytes, totalBytes: this.#table.totalBytes });
  };

  readonly run = async (request: Request): Promise<LoadResult> => {
    const name = request.catalogs.ownName(tableNameParts(this.name));
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.#attempt(request, name);
      } catch (error) {
        if (!request.execution.hasWritten) checkNotTransferred(this.source);
        if (!(error instanceof VarietalError)) throw error;
        if (error.code === "TABLE_CHANGED" && this.canRepeat && attempt < MAX_ATTEMPTS) continue;
        const isSkippable =
          error.code === "BAD_RECORD" && error.reason !== OUTSIDE_RANGE && this.options.badRecords !== "skip";
        throw isSkippable ? error.within({ hint: 'To leave such records out, load with badRecords: "skip".' }) : error;
      }
    }
  };

  async #attempt(request: Request, given: TableName): Promise<LoadResult> {
    const { execution, resolver } = request;
    const { warehouse } = request.catalogs;
    const { mode, replaceWhere, onProgress, signal, ...reading } = this.options;
    warehouse.checkWritable();
    const { name, state, half: named } = await findByType(execution, warehouse, given);
    const half = state?.definition.tableType === "hybrid" ? (named ?? "offline") : undefined;
    const everything = mode === "overwrite" ? everyRow(execution, half) : undefined;
    const replaced = replaceWhere === undefined ? everything : await rowsMeeting(request, replaceWhere, state, half);
    const table = await openSource(execution, resolver, this.source, {
      ...reading,
      columnTypes: state && cellTypes(state.definition),
      positions: true,
      spool: warehouse.dataDirectory(name),
    });
    this.#table = table;
    try {
      const definition = state?.definition ?? newDefinition(columnsFor(table.columns.slice(0, -1)));
      const added = await this.take(
        execution,
        { warehouse, name, state, definition, half, replaced },
        {
          ...recordsOf(table),
          isText: table.format === "csv",
          separator: reading.csv?.multiValueDelimiter,
          requirement: replaceWhere === undefined ? undefined : { sql: replaceWhere, reason: OUTSIDE_RANGE },
          skips: (reason) => reading.badRecords === "skip" && reason !== OUTSIDE_RANGE,
          check: async (hasRows, rejects) => {
            checkNotTransferred(this.source);
            if (!replaced || hasRows) return;
            const [first] = [...(await table.rejected()).records, ...(rejects?.records ?? [])];
            if (first) throw nothingToReplaceWith(first);
          },
        },
      );
      try {
        execution.reportProgress();
      } catch {
        // The rows are in the table, and must be reported so.
      }
      return resultOf(added, await table.rejected(), execution.warnings);
    } finally {
      await table.close();
    }
  }
}

/** Bytes are read where they lie, and once their buffer has gone to another thread they would seem to end early. */
function checkNotTransferred(source: LoadSource): void {
  const buffer = ArrayBuffer.isView(source) ? source.buffer : source;
  try {
    if (buffer instanceof ArrayBuffer) buffer.slice(0, 0);
  } catch (cause) {
    const hint = "Wait for the load to end, or give it a copy.";
    throw new VarietalError("FILE_CHANGED", "The buffer to load has been transferred", { hint, cause });
  }
}

/** The input is more likely to be the wrong file than a wish for no rows. */
function nothingToReplaceWith({ reason, text, ...place }: RejectedRecord): VarietalError {
  return new VarietalError("BAD_RECORD", `No record is good, so no row was replaced. ${reason}`, {
    ...place,
    hint: "Check the source and its format. To remove the rows, use DELETE.",
  });
}

/** A table that is there already is searched before anything is written, so a mistake in the condition shows at once. */
async function rowsMeeting(
  request: Request,
  sql: string,
  state?: TableState,
  half?: Half,
): Promise<Destination["replaced"]> {
  const filter = { where: parseExpressionText(sql, "starrocks") };
  const match = (table: TableState) => matchRows({ ...request, sql }, table, filter, half);
  let matchIn = state && (await match(state));
  return async (parent) => {
    matchIn ??= await match(parent);
    return matchIn(parent);
  };
}

/** How a CSV's cells are read for the table's columns. Those that may be spelled in Pinot's ways are left as text. */
function cellTypes({ columns, ingestion }: TableDefinition): Field[] {
  return columns
    .filter(({ generatedFrom }) => !generatedFrom)
    .map(({ name, type }) => {
      const isLeft = type.kind === "ARRAY" || (ingestion.fromPinot && ["DATETIME", "VARBINARY"].includes(type.kind));
      // A transform sees all of a number's digits.
      return { name, type: isLeft ? VARCHAR : type.kind === "FLOAT" ? DOUBLE : type };
    });
}

function resultOf(
  { rowCount, segmentCount, rejects }: Added,
  unread: Rejects,
  warnings: readonly string[],
): LoadResult {
  const all = [...unread.records, ...rejects.records];
  const files = all.map(({ file }) => file);
  const placeOf = ({ line, row }: RejectedRecord): number => line ?? row ?? 0;
  const rejected = all
    .sort((a, b) => files.indexOf(a.file) - files.indexOf(b.file) || placeOf(a) - placeOf(b))
    .slice(0, MAX_REJECTED);
  const moreRejected = unread.count + rejects.count - rejected.length;
  return {
    rowCount,
    segmentCount,
    rejected,
    ...(moreRejected > 0 && { moreRejected }),
    ...(warnings.length > 0 && { warnings }),
  };
}
