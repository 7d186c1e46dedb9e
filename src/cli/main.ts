import { Command } from "commander";
import { addInspectCommand } from "./inspect.js";
import { addLoadCommand } from "./load.js";
import { addQueryCommand } from "./query.js";
import { addSegmentCommand } from "./segment.js";
import { addServeCommand } from "./serve.js";
import { addShellCommand } from "./shell.js";
import { errorText } from "./terminal.js";

/** What shells report for a process that SIGINT ended. */
const INTERRUPTED = 130;

const program = new Command("varietal")
  .description("SQL on JSON-like event data and Parquet Variant")
  .configureOutput({ outputError: (text, write) => write(text.replace(/^error: /, "INVALID_ARGUMENT: ")) });
addQueryCommand(program);
addLoadCommand(program);
addShellCommand(program);
addInspectCommand(program);
addSegmentCommand(program);
addServeCommand(program);

try {
  await program.parseAsync();
} catch (error) {
  process.stderr.write(errorText(error));
  // Output that a stalled reader has not taken must not keep a cancelled command alive.
  if ((error as { code?: string }).code === "CANCELLED") process.exit(INTERRUPTED);
  process.exitCode = 1;
}
