import { Readable } from "node:stream";
import { type Command, Option } from "commander";
import { type Database, type QueryResult, VarietalError } from "../node/index.js";
import { addDatabaseOptions, type DatabaseOptions, withDatabase } from "./database.js";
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
  const { format } = options;
  return withDatabase(options, async (database, signal) => {
    const [from, parameters] = await sourceOf(database, target, options.db !== undefined, signal);
    // All are asked before any is printed, so that a failure leaves no part of an answer.
    const sections = new Map<string, QueryResult[]>();
    for (const [title, words] of Object.entries(SECTIONS)) {
      const results: QueryResult[] = [];
      for await (const result of database.streamAs(formFor(format), `${words} ${from}`, parameters, { signal }))
        results.push(result);
      sections.set(`${sections.size > 0 ? "\n" : ""}${title}\n`, results);
    }
    for (const [heading, results] of sections) {
      if (format === "table") process.stdout.write(heading);
      await printResults(Readable.from(results), format, process, signal);
    }
  });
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
