import { type Command, Option } from "commander";
import { type Database, VarietalError } from "../node/index.js";
import { addDatabaseOptions, type DatabaseOptions, withDatabase } from "./database.js";
import type { Results } from "./formats/format.js";
import { formFor, printResults } from "./print.js";

interface InspectOptions extends DatabaseOptions {
  readonly format: "table" | "jsonl";
}

const SECTIONS = { Columns: "DESC", Files: "SHOW SEGMENTS FROM", "Variant paths": "SHOW SHREDDING FROM" };

export function addInspectCommand(program: Command): void {
  const command = program
    .command("inspect")
    .description("show the columns, files and shredded paths of Parquet files or a Paimon table")
    .argument("<target>", "a file, glob or URL; a table's directory; or, with --db, catalog.database.table")
    .addOption(new Option("--format <format>", "how to print rows").choices(["table", "jsonl"]).default("table"));
  addDatabaseOptions(command).action(runInspect);
}

function runInspect(target: string, options: InspectOptions): Promise<void> {
  return withDatabase(options, async (database, signal) => {
    const [from, parameters] = await sourceOf(database, target, options.db !== undefined, signal);
    for (const [index, [title, words]] of Object.entries(SECTIONS).entries()) {
      const results = database.streamAs(formFor(options.format), `${words} ${from}`, parameters, { signal });
      const heading = options.format === "table" ? `${index > 0 ? "\n" : ""}${title}\n` : "";
      await printResults(headed(heading, results), options.format, process, signal);
    }
  });
}

/** A statement that fails leaves no heading. */
async function* headed(heading: string, results: Results): Results {
  for await (const result of results) {
    process.stdout.write(heading);
    heading = "";
    yield result;
  }
}

/** What to write after FROM, and its parameters. */
async function sourceOf(
  database: Database,
  target: string,
  hasCatalogs: boolean,
  signal: AbortSignal,
): Promise<[string, string[]]> {
  if (/\.parq(uet)?($|\?)/i.test(target)) return ["?", [target]];
  if (hasCatalogs && /^[^./\\`]+(\.[^./\\`]+){2}$/.test(target)) return [target.replace(/[^.]+/g, "`$&`"), []];
  const directory = 'files("path" = ?, "format" = "paimon")';
  try {
    await database.query(`DESC ${directory}`, [target], { signal });
    return [directory, [target]];
  } catch (error) {
    if (error instanceof VarietalError && error.code === "UNKNOWN_TABLE") return ["?", [target]];
    throw error;
  }
}
