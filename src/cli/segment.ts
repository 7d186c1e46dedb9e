// The four steps by which another system spreads a load or a read over many machines.
import { type Command, Option } from "commander";
import type { Split } from "../api/splits.js";
import { buildSegments, type LoadOptions, planSplits, pushSegments, scanSplit, VarietalError } from "../node/index.js";
import { parseBytes } from "./arguments.js";
import { addDatabaseOptions, checkHasDatabase, type DatabaseOptions, withDatabase } from "./database.js";
import { addReadingArguments, counted, modeOption, type ReadingOptions, readFiles } from "./load.js";
import { FORMAT_NAMES, type FormatName, formFor, printResults } from "./print.js";
import { givenOrPiped } from "./query.js";
import { escapeControls } from "./terminal.js";

export function addSegmentCommand(program: Command): void {
  const segment = program.command("segment").description("load or read a table in parts, on many machines");
  const add = (name: string, description: string): Command => segment.command(name).description(description);
  addReadingArguments(add("build", "write segments without committing them, and print the build's id")).action(build);
  addDatabaseOptions(add("push", "commit builds at once; one that was pushed before adds nothing"))
    .argument("<table>", "the table")
    .argument("[ids...]", "what build printed; read from standard input when it is - or absent")
    .addOption(modeOption())
    .action(push);
  addDatabaseOptions(add("splits", "cut a query of one table into splits, and print each as a line"))
    .argument("[sql]", "a SELECT that computes and filters; read from standard input when it is - or absent")
    .addOption(
      new Option("--split-size <size>", "segments share a split up to this size")
        .argParser(parseBytes)
        .default(parseBytes("64MB"), "64MB"),
    )
    .option("--sealed-only", "leave out the rows that are not sealed, in place of sealing them")
    .action(splits);
  addDatabaseOptions(add("scan", "print the rows of one split"))
    .argument("[split]", "a line that splits printed; read from standard input when it is - or absent")
    .addOption(new Option("--format <format>", "how to print rows").choices(FORMAT_NAMES).default("arrow"))
    .action(scan);
}

function build(table: string, files: readonly string[], options: ReadingOptions): Promise<void> {
  return readFiles(
    files,
    options,
    (database, source, reading) => buildSegments(database, table, source, reading),
    ({ id }) => id,
  );
}

async function push(table: string, given: string[], options: DatabaseOptions & Pick<LoadOptions, "mode">) {
  checkHasDatabase(options);
  const ids = (await givenOrPiped(given.join(" ") || undefined, "build")).match(/\S+/g) ?? [];
  await withDatabase(options, async (database, signal) => {
    const { rowCount, repeatedCount } = await pushSegments(database, table, ids, { mode: options.mode, signal });
    const repeated = repeatedCount > 0 ? `, which already had ${counted(repeatedCount, "build")}` : "";
    process.stdout.write(`Pushed ${counted(rowCount, "row")} into ${escapeControls(table)}${repeated}\n`);
  });
}

async function splits(given: string | undefined, options: DatabaseOptions & { splitSize: number; sealedOnly?: true }) {
  const { splitSize: splitBytes, sealedOnly } = options;
  checkHasDatabase(options);
  const sql = await givenOrPiped(given, "SQL");
  await withDatabase(options, async (database, signal) => {
    const planned = await planSplits(database, sql, { splitBytes, sealedOnly, signal });
    process.stdout.write(planned.map((split) => `${escapeControls(JSON.stringify(split))}\n`).join(""));
  });
}

async function scan(given: string | undefined, options: DatabaseOptions & { format: FormatName }) {
  checkHasDatabase(options);
  const split = parseSplit(await givenOrPiped(given, "split"));
  await withDatabase({ ...options, timeZone: split.timeZone }, (database, signal) =>
    scanSplit(
      database,
      split,
      formFor(options.format),
      (batches) => printResults(batches, options.format, process, signal),
      signal,
    ),
  );
}

function parseSplit(line: string): Split {
  const refusal = new VarietalError("INVALID_ARGUMENT", "That is not a split", {
    hint: "Give one whole line of what varietal segment splits printed.",
  });
  try {
    const split: Split = JSON.parse(line);
    const { sql, table, tableId, timeZone, segments, absentKeys, schemaId, nowMs, snapshotId = 0 } = split;
    const texts = [sql, table.database, table.table, tableId, timeZone, ...segments, ...absentKeys];
    if (texts.every((each) => typeof each === "string") && [schemaId, nowMs, snapshotId].every(Number.isInteger))
      return split;
  } catch {
    throw refusal;
  }
  throw refusal;
}
