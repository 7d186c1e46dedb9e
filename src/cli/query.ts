import { text } from "node:stream/consumers";
import { type Command, Option } from "commander";
import { VarietalError } from "../core/errors.js";
import { addDatabaseOptions, type DatabaseOptions, withDatabase } from "./database.js";
import { pipedText } from "./piped.js";
import { FORMAT_NAMES, type FormatName, formFor, printResults } from "./print.js";

interface QueryOptions extends DatabaseOptions {
  readonly format: FormatName;
}

export function addQueryCommand(program: Command): void {
  const command = program
    .command("query")
    .description("run SQL and print the result")
    .argument("[sql]", "the SQL; read from standard input when it is - or absent")
    .addOption(new Option("--format <format>", "how to print rows").choices(FORMAT_NAMES).default("table"));
  addDatabaseOptions(command).action(runQuery);
}

/** The argument, or standard input if it is - or absent. */
export async function givenOrPiped(argument: string | undefined, what: string): Promise<string> {
  if (argument === undefined && process.stdin.isTTY) {
    throw new VarietalError("INVALID_ARGUMENT", `No ${what} was given`, {
      hint: "Write it as an argument, or pipe it in.",
    });
  }
  return argument === undefined || argument === "-" ? text(pipedText(process.stdin)) : argument;
}

async function runQuery(argument: string | undefined, options: QueryOptions): Promise<void> {
  const sql = await givenOrPiped(argument, "SQL");
  await withDatabase(options, (database, signal) =>
    printResults(database.streamAs(formFor(options.format), sql, [], { signal }), options.format, process, signal),
  );
}
