// COPY … TO: writes the rows of a query as one file of Parquet, JSON Lines or CSV.
import { invalid, VarietalError } from "../core/errors.js";
import { didYouMean } from "../core/nearest.js";
import type { Execution } from "../exec/execution.js";
import { flowOf } from "../exec/operators.js";
import { FileOutput } from "../exec/write/file-output.js";
import { writeLimits } from "../exec/write/limits.js";
import { ParquetWriter } from "../exec/write/parquet-writer.js";
import { type TextFormat, writeText } from "../exec/write/text-writer.js";
import { FALSE, TRUE, textOf } from "../expr/literals.js";
import { ExpressionBinder } from "../plan/bind-expression.js";
import type { Plan } from "../plan/plan.js";
import { Scope } from "../plan/scope.js";
import type { StatementContext } from "../plan/statement-context.js";
import type { Copy } from "../sql/syntax.js";
import type { FileResolver } from "../storage/file-resolver.js";
import { describeLocation, type Location } from "../storage/storage.js";

export interface CopyTarget {
  readonly location: Location;
  readonly shred: boolean;
  readonly overwrite: boolean;
  /** Absent for Parquet. */
  readonly text?: TextFormat;
}

const SWITCH = ["true", "false"];
const TEXT_FORMATS: Readonly<Record<string, TextFormat>> = {
  json: {},
  jsonl: {},
  ndjson: {},
  csv: { delimiter: "," },
  tsv: { delimiter: "\t" },
};
const CHOICES = { shred: SWITCH, overwrite: SWITCH, format: ["parquet", ...Object.keys(TEXT_FORMATS)] };
const EXTENSIONS = /(?:\.(parquet|jsonl?|ndjson|[ct]sv|avro|arrows?))?(?:\.(gz|zstd?))?$/;

/** Checks all that can be checked before the query runs. */
export async function findCopyTarget(
  context: StatementContext,
  { target, properties }: Copy,
  resolver: FileResolver,
  signal: AbortSignal,
): Promise<CopyTarget> {
  const binder = new ExpressionBinder(context, { name: "COPY", scope: new Scope([]) });
  const settings: Partial<Record<keyof typeof CHOICES, string>> = {};
  for (const [written, node] of properties) {
    const key = written.toLowerCase() as keyof typeof CHOICES;
    if (!Object.hasOwn(CHOICES, key)) {
      throw invalid(`COPY has no property ${written}`, didYouMean(key, Object.keys(CHOICES)));
    }
    const bound = binder.bind(node);
    const value = bound === TRUE ? "true" : bound === FALSE ? "false" : textOf(bound)?.toLowerCase();
    if (!value || !CHOICES[key].includes(value)) {
      throw invalid(`The property ${key} must be "${CHOICES[key].join('" or "')}"`);
    }
    settings[key] = value;
  }

  const path = textOf(binder.bind(target));
  if (!path || path.endsWith("/")) throw invalid("COPY needs the path of a file to write");
  const text = textFormatOf(path, settings.format);
  if (text && settings.shred) throw invalid("The property shred is only for Parquet");
  const overwrite = settings.overwrite === "true";
  const location = resolver.resolve(path);
  const { storage } = location;
  if (!storage.write && !storage.create) {
    throw new VarietalError("READ_ONLY", "This storage cannot be written to", { file: describeLocation(location) });
  }
  const isTaken = (await storage.stat(location.path, { signal })) !== undefined;
  if (isTaken && !(overwrite && storage.write)) throw alreadyExists(location);
  return { location, shred: settings.shred !== "false", overwrite, text };
}

function textFormatOf(path: string, named: string | undefined): TextFormat | undefined {
  const [, extension = "parquet", compression] = EXTENSIONS.exec(path.toLowerCase()) ?? [];
  const format = named ?? extension;
  if (format === "parquet") {
    if (!compression) return undefined;
    throw invalid(
      `Parquet is compressed within, so its name cannot end in .${compression}`,
      'Name a .parquet file, or give the property "format".',
    );
  }
  if (!Object.hasOwn(TEXT_FORMATS, format)) {
    throw new VarietalError("UNSUPPORTED", `COPY cannot write .${format} files`, {
      hint: "Name a .parquet, .jsonl or .csv file.",
    });
  }
  return { ...TEXT_FORMATS[format], ...(compression && { codec: compression === "gz" ? "gzip" : "zstd" }) };
}

/** Returns the number of rows. */
export async function copyRows(execution: Execution, plan: Plan, target: CopyTarget): Promise<number> {
  const { location, shred, overwrite, text } = target;
  const output = new FileOutput(execution, location, overwrite);
  let rowCount: number;
  try {
    rowCount = await (text ? writeText(execution, plan, text, output) : writeParquet(execution, plan, shred, output));
  } catch (error) {
    await output.abort(error);
    throw error;
  }
  if (!(await output.finish())) throw alreadyExists(location);
  return rowCount;
}

async function writeParquet(
  execution: Execution,
  { root, outputs }: Plan,
  shreds: boolean,
  output: FileOutput,
): Promise<number> {
  let rowCount = 0;
  const writer = new ParquetWriter(execution, {
    columns: outputs.map(({ name, expr }) => ({ name, type: expr.type })),
    shreds,
    forPaimon: false,
    limits: writeLimits(execution, true),
    openFile: () => output,
    async closeFile(_, summary) {
      rowCount = summary.rowCount;
    },
  });
  const exprs = outputs.map(({ expr }) => expr);
  await writer.addFlow(await flowOf(execution, root), exprs);
  await writer.finish();
  return rowCount;
}

function alreadyExists(location: Location): VarietalError {
  return new VarietalError("ALREADY_EXISTS", "The file already exists", {
    file: describeLocation(location),
    // Deleting it first would lose it if the upload then failed.
    hint: location.storage.write
      ? 'To replace it, add PROPERTIES ("overwrite" = "true").'
      : "On this storage a file cannot be replaced. Write to a new name.",
  });
}
