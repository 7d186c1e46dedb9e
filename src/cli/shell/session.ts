// Reads statements from a terminal or a pipe, and runs them one after another.
import { createInterface, type Interface } from "node:readline";
import { Readable } from "node:stream";
import { type Database, VarietalError } from "../../node/index.js";
import { asInterruption } from "../database.js";
import type { Results } from "../formats/format.js";
import { pipedText } from "../piped.js";
import { formFor, printResults, type Streams } from "../print.js";
import { errorText } from "../terminal.js";
import { Completer } from "./completion.js";
import { HISTORY_SIZE, type History } from "./history.js";
import { finishedStatements, isBlank } from "./statements.js";

export const SHELL_FORMATS = ["table", "jsonl", "csv"] as const;
export type ShellFormat = (typeof SHELL_FORMATS)[number];

export interface ShellStreams extends Streams {
  readonly stdin: Readable & { readonly isTTY?: boolean };
}

const PROMPT = "varietal> ";
const CONTINUATION = "     ...> ";
const HELP = `A statement ends with a semicolon, and may take several lines.
Tab completes tables, columns, paths and functions. Ctrl-C cancels a query or clears the input.
.format ${SHELL_FORMATS.join("|")}   how to print rows
.timing on|off            whether to show how long each statement took
.quit                     leave, as Ctrl-D does
`;

export class Shell {
  readonly #isTerminal: boolean;
  readonly #completer: Completer;
  readonly #input: Interface;
  /** Lines that came while a statement ran. */
  readonly #waiting: string[] = [];
  #wake = (): void => {};
  #isClosed = false;
  #inputFailure: unknown;
  /** The earlier lines of the statement that is being typed. */
  #unfinished = "";
  #running: AbortController | undefined;
  #showsTiming: boolean;
  /** The editor's own list, to which it adds each line. */
  #recalled: string[];

  constructor(
    private readonly database: Database,
    private readonly streams: ShellStreams,
    private readonly history: History,
    private format: ShellFormat,
  ) {
    const { stdin, stdout, stderr } = streams;
    this.#isTerminal = this.#showsTiming = stdin.isTTY === true;
    this.#completer = new Completer(database);
    this.#recalled = [...history.entries];
    this.#input = createInterface({
      input: this.#isTerminal ? stdin : Readable.from(pipedText(stdin)),
      // Results may be redirected while the typing is still seen.
      output: this.#isTerminal ? (stdout.isTTY ? stdout : stderr) : undefined,
      terminal: this.#isTerminal,
      crlfDelay: Number.POSITIVE_INFINITY,
      history: this.#recalled,
      historySize: HISTORY_SIZE,
      completer: (before: string, done: (error: Error | null, found?: [string[], string]) => void) => {
        const after = this.#input.line.slice(before.length);
        this.#completer.complete(this.#unfinished + before, after).then((found) => done(null, found), done);
      },
    });
    this.#input
      .on("history", (lines) => {
        this.#recalled = lines;
        this.#recallStatements();
      })
      .on("line", (line) => {
        this.#waiting.push(line);
        this.#wake();
      })
      .on("error", (error) => {
        this.#inputFailure = error;
        this.#input.close();
      })
      .on("SIGINT", () => this.#interrupt())
      .on("close", () => {
        this.#isClosed = true;
        this.#wake();
      });
  }

  /** On a terminal it shows a failure and goes on. From a pipe, the first one ends it. */
  async run(signal?: AbortSignal): Promise<void> {
    const stop = (): void => {
      this.#waiting.length = 0;
      this.#running?.abort();
      this.#input.close();
    };
    signal?.addEventListener("abort", stop);
    if (this.#isTerminal) this.streams.stderr.write("End a statement with a semicolon. .help tells more.\n");
    try {
      for (let line = await this.#nextLine(); line !== undefined; line = await this.#nextLine()) {
        await this.#take(line).catch((error: unknown) => {
          if (!this.#isTerminal) throw error;
          // What was pasted after it may count on it.
          this.#waiting.length = 0;
          this.streams.stderr.write(errorText(error));
        });
      }
      signal?.throwIfAborted();
      if (this.#inputFailure) throw this.#inputFailure;
      if (this.#isTerminal) this.streams.stderr.write("\n");
      else if (this.#unfinished) await this.#execute(this.#unfinished);
    } finally {
      signal?.removeEventListener("abort", stop);
      this.#input.close();
      // A pipe that is still open would keep the process alive.
      this.streams.stdin.destroy();
    }
  }

  async #nextLine(): Promise<string | undefined> {
    if (this.#waiting.length === 0 && !this.#isClosed) {
      this.#prompt();
      await new Promise<void>((resolve) => (this.#wake = resolve));
    }
    return this.#waiting.shift();
  }

  #prompt(): void {
    this.#input.setPrompt(this.#unfinished ? CONTINUATION : PROMPT);
    if (this.#isTerminal) this.#input.prompt(true);
  }

  #interrupt(): void {
    this.#waiting.length = 0;
    this.#unfinished = "";
    this.#input.write(null, { ctrl: true, name: "e" });
    this.#input.write(null, { ctrl: true, name: "u" });
    if (this.#running) this.#running.abort();
    else this.#prompt();
  }

  async #take(line: string): Promise<void> {
    if (!this.#unfinished && /^\s*\.[a-z]/i.test(line)) return this.#obey(line.trim().replace(/;$/, "").split(/\s+/));
    const text = this.#unfinished + line;
    const statements = line.includes(";") || line.includes("*/") ? finishedStatements(text) : undefined;
    this.#unfinished = statements || (!this.#unfinished && isBlank(text)) ? "" : `${text}\n`;
    if (!statements) return;
    this.history.add(text);
    this.#recallStatements();
    for (const sql of statements) await this.#execute(sql);
  }

  #recallStatements(): void {
    this.#recalled.splice(0, this.#recalled.length, ...this.history.entries);
  }

  #obey([command, value]: readonly string[]): void {
    const format = SHELL_FORMATS.find((each) => each === value);
    if (command === ".format" && format) this.format = format;
    else if (command === ".timing" && (value === "on" || value === "off")) this.#showsTiming = value === "on";
    else if (command === ".help") this.streams.stdout.write(HELP);
    else if (command === ".quit" || command === ".exit") {
      this.#waiting.length = 0;
      this.#input.close();
    } else throw new VarietalError("INVALID_ARGUMENT", "The shell has no such command", { hint: ".help lists them." });
  }

  async #execute(sql: string): Promise<void> {
    if (isBlank(sql)) return;
    this.#running = new AbortController();
    const { signal } = this.#running;
    const results = this.database.streamAs(formFor(this.format), sql, [], { signal });
    let elapsedMs = 0;
    async function* timed(): Results {
      for await (const result of results) {
        elapsedMs = result.stats.elapsedMs;
        yield result;
      }
    }
    // Otherwise a key that is pressed meanwhile would draw a prompt among the rows.
    this.#input.setPrompt("");
    try {
      await printResults(timed(), this.format, this.streams, signal);
    } catch (error) {
      throw asInterruption(error, signal);
    } finally {
      this.#running = undefined;
    }
    this.#completer.noteStatement(sql);
    if (this.#showsTiming) this.streams.stderr.write(`Time: ${elapsedMs.toFixed(1)} ms\n`);
  }
}
