import { type Command, Option } from "commander";
import {
  type Database,
  type LoadOptions,
  type LoadProgress,
  type LoadResult,
  type LoadSource,
  VarietalError,
} from "../node/index.js";
import { FILE_FORMATS, READ_PROPERTIES, readOptionsOf } from "../segment/read-options.js";
import { addDatabaseOptions, checkHasDatabase, type DatabaseOptions, withDatabase } from "./database.js";
import { progressLine } from "./progress.js";
import { escapeControls } from "./terminal.js";

export interface ReadingOptions extends DatabaseOptions, Pick<LoadOptions, "format" | "badRecords"> {
  readonly option?: readonly string[];
}

type CommandOptions = ReadingOptions & Pick<LoadOptions, "mode" | "replaceWhere">;

const REDRAW_MS = 100;
const CLEAR_LINE = "\r\x1b[K";

export function addLoadCommand(program: Command): void {
  const command = program
    .command("load")
    .description("load files into a table, all or nothing; a new table is created")
    .addOption(modeOption())
    .option("--replace-where <condition>", "overwrite only the rows that meet this SQL condition");
  addReadingArguments(command).action(runLoad);
}

export function modeOption(): Option {
  return new Option("--mode <mode>", "what becomes of the table's rows").choices(["append", "overwrite"]);
}

export function addReadingArguments(command: Command): Command {
  command
    .argument("<table>", "the table")
    .argument("[files...]", "paths, globs or URLs; standard input when it is - or absent")
    .addOption(
      new Option("--format <format>", "by default, each file's name or first bytes tell").choices(FILE_FORMATS),
    )
    .addOption(new Option("--bad-records <action>", "what a bad record does (default: fail)").choices(["fail", "skip"]))
    .option("-o, --option <name=value>", "a property of files(), such as delimiter=;", (each, all: string[] = []) => [
      ...all,
      each,
    ]);
  return addDatabaseOptions(command);
}

function runLoad(table: string, files: readonly string[], options: CommandOptions): Promise<void> {
  const { mode, replaceWhere } = options;
  return readFiles(
    files,
    options,
    (database, source, reading) => database.load(table, source, { ...reading, mode, replaceWhere }),
    ({ rowCount, rejected, moreRejected = 0 }) => {
      const skipped = rejected.length > 0 ? `, and skipped ${counted(rejected.length + moreRejected, "record")}` : "";
      return `Loaded ${counted(rowCount, "row")} into ${escapeControls(table)}${skipped}`;
    },
  );
}

/** Shows the progress of `load` and what it skipped on standard error, and then prints `summaryOf` its result. */
export async function readFiles<Result extends LoadResult>(
  files: readonly string[],
  options: ReadingOptions,
  load: (database: Database, source: LoadSource, options: LoadOptions) => Promise<Result>,
  summaryOf: (result: Result) => string,
): Promise<void> {
  const { option = [] } = options;
  checkHasDatabase(options);
  if (files.length === 0 && process.stdin.isTTY)
    throw invalid("No files were given", "Name them, or pipe the records in.");
  if (files.length > 1 && files.includes("-")) throw invalid("Standard input cannot be loaded together with files");
  const reading = readOptionsOf(new Map(option.map(propertyOf)));
  const { format = reading.format, badRecords = reading.badRecords } = options;
  const source = files.length === 0 || files[0] === "-" ? process.stdin : files;
  const { stderr } = process;
  await withDatabase(options, async (database, signal) => {
    let drawnAtMs = 0;
    const draw = (progress: LoadProgress): void => {
      if (performance.now() - drawnAtMs < REDRAW_MS) return;
      drawnAtMs = performance.now();
      stderr.write(CLEAR_LINE + progressLine(progress).slice(0, (stderr.columns || 80) - 1));
    };
    const onProgress = stderr.isTTY ? draw : undefined;
    const result = await load(database, source, { ...reading, format, badRecords, signal, onProgress }).finally(
      () => drawnAtMs && stderr.write(CLEAR_LINE),
    );
    const { rejected, warnings = [] } = result;
    for (const warning of warnings) stderr.write(`Warning: ${escapeControls(warning)}\n`);
    for (const { reason, text, ...place } of rejected)
      stderr.write(`Skipped: ${escapeControls(new VarietalError("BAD_RECORD", reason, place).message)}\n`);
    process.stdout.write(`${summaryOf(result)}\n`);
  });
}

function invalid(reason: string, hint?: string): VarietalError {
  return new VarietalError("INVALID_ARGUMENT", reason, { hint });
}

function propertyOf(written: string): [string, string] {
  const [, name, value] = /^([^=]*)=(.*)$/s.exec(written) ?? [];
  if (!READ_PROPERTIES.includes(name))
    throw invalid(
      `There is no option ${name ?? written}`,
      `Write name=value, with one of ${READ_PROPERTIES.join(", ")}.`,
    );
  return [name, value];
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
