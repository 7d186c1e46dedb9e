// Runs the statements of one call in turn, and makes results of what the last one gives.
import { hasCode, VarietalError } from "../core/errors.js";
import type { ExportedBatch } from "../formats/arrow/batch.js";
import { checkParameters, type Parameters } from "../plan/parameters.js";
import { withoutQuotedSql } from "../sql/parse-catalog.js";
import type { Statement } from "../sql/syntax.js";
import type { Calls, Shared } from "./calls.js";
import type { Cancellation } from "./cancellation.js";
import { checkQueryOptions, type QueryOptions, withWrittenOptions } from "./options.js";
import type { Request } from "./planning.js";
import { type BatchForm, batchesIn } from "./printing.js";
import { asVarietalError, throwUnlessRetrying } from "./recovery.js";
import { QueryResult, statsOf } from "./result.js";
import { runStatement } from "./statements.js";
import { tableNameParts } from "./table-name.js";

/** One result with all the batches, or a result for each. */
type ResultForm = "whole" | BatchForm;

interface Call {
  newRequest(): Request;
  readonly startMs: number;
  /** Of all its statements so far. */
  readonly warnings: string[];
}

export async function* runScript<T>(
  calls: Calls,
  shared: Shared,
  sql: string,
  parameters: Parameters | undefined,
  options: QueryOptions,
  form: ResultForm,
): AsyncGenerator<QueryResult<T>, void> {
  calls.checkOpen();
  const startMs = performance.now();
  if (typeof sql !== "string") throw new VarietalError("INVALID_ARGUMENT", "The SQL must be a string");
  checkQueryOptions(options);
  let cancellation: Cancellation | undefined;
  try {
    const { statements, positionalCount, options: written } = shared.plans.parse(sql, options.dialect);
    const begun = calls.begin(withWrittenOptions(options, written));
    cancellation = begun;
    checkParameters(parameters ?? undefined, positionalCount);
    const reach = reachOf(shared, options);
    const newRequest = () => calls.request(reach, begun, options, sql, parameters ?? undefined);
    const call = { newRequest, startMs, warnings: [] };
    for (const statement of statements) {
      const isLast = statement === statements.at(-1);
      for await (const result of attempt<T>(call, statement, isLast ? form : "columns", true)) if (isLast) yield result;
      // Statements too short to pause would otherwise keep out the timeout, and all other work, until the script ends.
      if (!isLast) await calls.host.pause();
    }
  } catch (error) {
    throw withoutQuotedSql(asVarietalError(error), sql);
  } finally {
    if (cancellation) calls.end(cancellation);
  }
}

/** If the memory is lost before any row has been handed out or any table changed, the statement runs once more in a new one. */
async function* attempt<T>(
  call: Call,
  statement: Statement,
  form: ResultForm,
  mayRetry: boolean,
): AsyncGenerator<QueryResult<T>> {
  const { startMs } = call;
  const request = call.newRequest();
  const { execution } = request;
  let hasYielded = false;
  try {
    execution.check();
    const answer = await runStatement(request, statement);
    const { columns, warnings = [] } = answer;
    const batches = form === "whole" ? answer.batches : batchesIn(execution, answer, form);
    call.warnings.push(...warnings, ...request.maintenance.takeWarnings());
    const resultOf = (held: ExportedBatch[]): QueryResult<T> => {
      // A change that has been made is reported as made, however the statement was stopped afterwards.
      if (!execution.hasWritten) execution.check();
      const stats = statsOf(execution, startMs);
      return new QueryResult({ columns, batches: held, stats, warnings: [...call.warnings, ...execution.warnings] });
    };
    const held: ExportedBatch[] = [];
    for await (const batch of batches) {
      if (form !== "whole") {
        const result = resultOf([batch]);
        hasYielded = true;
        yield result;
      } else {
        held.push(batch);
      }
    }
    if (!execution.hasWritten) {
      execution.check();
      execution.reportProgress();
    }
    if (!hasYielded) yield resultOf(held);
    call.warnings.push(...execution.warnings);
    return;
  } catch (error) {
    const mayRepeat = mayRetry && !hasYielded;
    // A query whose log has expired under it takes the newer snapshot.
    const isOvertaken = statement.kind === "query" && hasCode(error, "TABLE_CHANGED");
    if (!(isOvertaken && mayRepeat)) await throwUnlessRetrying(error, execution, mayRepeat);
  } finally {
    execution.close();
  }
  yield* attempt(call, statement, form, false);
}

/** What one call has in place of the database's. */
function reachOf(shared: Shared, { database, externalAccess = true }: QueryOptions): Shared {
  if (database === undefined && externalAccess) return shared;
  const resolver = externalAccess ? shared.resolver : shared.resolver.restricted();
  const catalogs = shared.catalogs.forCall(resolver, database ? tableNameParts(database) : undefined);
  return { ...shared, resolver, catalogs };
}
