// The manual's programs, statements and commands run, and print what their comments say.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { PAGES } from "./pages.js";
import { projectFor } from "./project.js";

/** Signs that an example needs a broker, a browser, workerd, an object store, a fixed port or another engine. */
const NEEDS_MORE = /varietal\/(kafka|pulsar)|input\.files|r2Storage|accessKeyId|varietal serve|Not run\./;

/** For a fragment, which takes these for granted. */
const PRELUDE = `import { readFile } from "node:fs/promises";
  const db = await (await import("varietal")).open("./warehouse");`;

const COMMANDS = {
  js: (code: string) => [
    process.execPath,
    "--input-type=module",
    "--eval",
    /\bopen\(/.test(code) ? code : PRELUDE + code,
  ],
  sql: (code: string) => ["varietal", "query", "--db", "warehouse", "--", code],
  sh: (code: string) => ["bash", "-e", "-o", "pipefail", "-c", code],
};

const examples = PAGES.flatMap((page) =>
  Array.from(readFileSync(page, "utf8").matchAll(/^```(js|sql|sh)\n(.*?)^```/gms), ([, language, code]) => ({
    page,
    language,
    // The lake is a directory here, and the package is built already.
    code: code
      .replaceAll("s3://bucket/warehouse", "./warehouse")
      .replace(/^npm .*\n/gm, "")
      .replace("node dist/cli.js", "varietal"),
    start: code.slice(0, 60).replace(/\s+/g, " "),
  })),
).filter(({ code }) => !NEEDS_MORE.test(code));

const squeezed = (text: string) => text.replace(/\s+/g, "").replaceAll("'", '"');

test("the examples are found", () => expect(examples.length).toBeGreaterThan(25));

test.each(examples)("$page: $start", async ({ language, code }) => {
  const cwd = await projectFor(code);
  const PATH = `${join(cwd, "node_modules/.bin")}${delimiter}${process.env.PATH}`;
  const [program, ...args] = COMMANDS[language](code);
  // It throws unless the exit code is 0.
  const printed = execFileSync(program, args, { cwd, env: { PATH }, encoding: "utf8", input: "", stdio: "pipe" });
  const promised = Array.from(code.matchAll(/console\.log\(.*\); \/\/ (.*)/g), ([, text]) => text).join("");
  if (language === "js") expect(squeezed(printed)).toBe(squeezed(promised));
});

test("the order-events example", () => {
  const printed = execFileSync(process.execPath, ["examples/order-events.js"], { encoding: "utf8" });
  expect(printed).toMatch(/'app' +│ 3 +│ 2 +│ '584.48'/);
});
