// db.insert: JavaScript objects into a table's log.
import { invalid, VarietalError } from "../core/errors.js";
import { Tape } from "../formats/variant/tape.js";
import type { Appended, Batch } from "../ingest/realtime/table-writer.js";
import { checkNames } from "./options.js";
import { jsonRows } from "./source-records.js";

/** An item of an iterable is a record, or an array of them. Bytes are JSON: records one after another, or an array. */
export type InsertRows = Uint8Array | object | readonly object[] | Iterable<object> | AsyncIterable<object>;

export interface InsertOptions {
  /** The call adds nothing if the table has seen this key among its last 10,000. */
  readonly idempotencyKey?: string;
}

export interface InsertResult {
  /** The rows that this call added. */
  readonly rowCount: number;
}

type Append = (batch: Batch) => Promise<Appended>;

const MAX_KEY_LENGTH = 256;
/** An iterable is not asked for more while this much of it waits behind a batch that is being written. */
const WAITING_BYTES = 1 << 20;

/** An object or an array is read, and has its place in the log, by the time that this returns its promise. */
export async function insert(append: Append, rows: InsertRows, options: InsertOptions): Promise<InsertResult> {
  checkNames(options, ["idempotencyKey"]);
  const { idempotencyKey: key } = options;
  if (key !== undefined && !(typeof key === "string" && key.length > 0 && key.length <= MAX_KEY_LENGTH)) {
    throw invalid(`idempotencyKey must be a string of 1 to ${MAX_KEY_LENGTH} characters`);
  }
  if (rows instanceof Uint8Array) {
    return { rowCount: (await append({ rows: jsonRows(new Uint8Array(rows)), key })).rowCount };
  }
  if (typeof rows !== "object" || rows === null || ArrayBuffer.isView(rows)) {
    throw invalid("The rows must be an object, an array or an async iterable", "Give JSON text as a Uint8Array.");
  }
  const tape = new Tape();
  if (Array.isArray(rows) || !(Symbol.asyncIterator in rows || Symbol.iterator in rows)) addItem(tape, rows, 0);
  else if (key === undefined) return insertEach(append, rows as AsyncIterable<object>);
  // Where batches would be cut depends on timing, so a key can only stand for the whole.
  else for await (const item of rows as AsyncIterable<object>) addItem(tape, item, 0);
  return { rowCount: (await appendTape(append, tape, key)).rowCount };
}

function appendTape(append: Append, tape: Tape, key?: string): Promise<Appended> {
  return append({ rows: tape.finish(), key }).finally(() => tape.release());
}

function addItem(tape: Tape, item: unknown, rowsBefore: number): void {
  try {
    for (const record of Array.isArray(item) ? item : [item]) {
      if (Object.prototype.toString.call(record) !== "[object Object]") {
        throw new VarietalError("BAD_RECORD", "The record is not an object");
      }
      tape.add(record);
    }
  } catch (cause) {
    const row = rowsBefore + tape.rowCount + 1;
    if (cause instanceof VarietalError) throw cause.within({ row });
    throw new VarietalError("BAD_RECORD", `The record cannot be read: ${cause}`, { row, cause });
  }
}

/** What arrives while one batch is being written is the next, so a slow source's rows never wait for more. */
async function insertEach(append: Append, items: AsyncIterable<object>): Promise<InsertResult> {
  let tape = new Tape();
  let [taken, done, rowCount] = [0, 0, 0];
  let writing: Promise<void> | undefined;
  let failure: { error: unknown } | undefined;
  const writeNext = (): void => {
    const [full, count] = [tape, tape.rowCount];
    tape = new Tape();
    taken += count;
    writing = appendTape(append, full).then(
      (appended) => {
        done += count;
        rowCount += appended.rowCount;
        writing = undefined;
        if (tape.rowCount > 0) writeNext();
      },
      (error: unknown) => {
        const row = error instanceof VarietalError && error.row;
        failure = { error: row ? new VarietalError(error.code, error.reason, { row: done + row }) : error };
        writing = undefined;
      },
    );
  };
  let stop: { error: unknown } | undefined;
  try {
    for await (const item of items) {
      if (failure) break;
      addItem(tape, item, taken);
      if (!writing) writeNext();
      else if (tape.byteCount >= WAITING_BYTES) await writing;
    }
  } catch (error) {
    stop = { error };
  }
  if (!writing && !failure && tape.rowCount > 0) writeNext();
  while (writing) await writing;
  const { error } = failure ?? stop ?? {};
  if (!failure && !stop) return { rowCount };
  const hint = `The first ${done} records of the iterable were inserted.`;
  if (!(error instanceof VarietalError)) {
    throw new VarietalError("IO_ERROR", `The iterable failed: ${error}`, { hint, cause: error });
  }
  throw new VarietalError(error.code, error.reason, { ...error.details, hint: `${hint} ${error.hint ?? ""}`.trim() });
}
