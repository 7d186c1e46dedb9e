// Types into the built command, so `npm run build` comes first.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { temporaryDirectory } from "../support/temporary.js";

const SHELL = [resolve("dist/cli.js"), "shell", "--format", "jsonl", "--threads", "1", "--history", "history"];
/** Makes the pipes pass for a terminal, with one stream of output. */
const AS_TERMINAL = `data:text/javascript,process.stdin.isTTY = process.stdout.isTTY = true;
  Object.defineProperty(process, "stderr", { value: process.stdout });`;
const [UP, LEFT, CTRL_C, CTRL_D] = ["\x1b[A", "\x1b[D", "\x03", "\x04"];

function startShell(cwd = temporaryDirectory()) {
  const child = spawn(process.execPath, ["--import", AS_TERMINAL, ...SHELL], { cwd, env: { TERM: "xterm" } });
  const exited = once(child, "exit");
  onTestFinished(() => void child.kill("SIGKILL"));
  let screen = "";
  child.stdout.on("data", (bytes) => (screen += bytes));
  /** Returns what was shown in answer. */
  async function type(keys: string, awaited: string | RegExp) {
    screen = "";
    child.stdin.write(keys);
    await vi.waitFor(() => expect(stripVTControlCharacters(screen)).toMatch(awaited), { timeout: 25_000, interval: 5 });
    return stripVTControlCharacters(screen);
  }
  const run = (sql: string) => type(`${sql}\r`, /(Time: [\d.]+ ms|[A-Z_]{6,}: .*)\n.*varietal> $/s);
  async function leave() {
    child.stdin.write(CTRL_D);
    return (await exited)[0];
  }
  return { cwd, type, run, leave };
}

describe("varietal shell", { timeout: 60_000 }, () => {
  it("runs statements of several lines, goes on after an error, and recalls them whole in a later session", async () => {
    const first = startShell();
    await first.type("SELECT 'a;\r", "...> ");
    await first.type("b' AS text, -- no end;\r", "...> ");
    expect(await first.run("2 AS n;")).toContain('{"text":"a;\\nb","n":2}');
    expect(await first.run("SELEC 1;")).toContain("SYNTAX_ERROR");
    expect(await first.run("SELECT #;")).toContain("SYNTAX_ERROR");
    expect(await first.run(UP + UP + UP)).toContain('{"text":"a;\\nb","n":2}');
    expect(await first.leave()).toBe(0);
    expect(await startShell(first.cwd).run(UP)).toContain('{"text":"a;\\nb","n":2}');
  });

  it("writes no secret to the history, even from a statement that is wrong", async () => {
    const { cwd, run } = startShell();
    for (const sql of [
      'CREATE EXTERNAL CATALOG c\rPROPERTIES ("type" = "none", "x" = "hunter2");',
      'CREAT CATALOG c PROPERTIS ("aws.s3.secret_key" = "hunter2");',
      'ALTER TABLE t SET ("stream.kafka.sasl.password" = "hunter2");',
      "SELECT 's3://id:hunter2@bucket/a', 'kept';",
      "SELECT 'https://localhost/a?signature=hunter2';",
      "SELECT 'hunter2' #;",
      "CREATE SECRET (TYPE s3, SECRET 'hunter2');",
      "CREATE USER u IDENTIFIED BY 'hunter2';",
      "SELECT {'password': 'hunter2'};",
      "SELECT 1 /* hunter2 */ AS n;",
    ])
      await run(sql);
    expect(readFileSync(join(cwd, "history"), "utf8")).toBe("SELECT 1 AS n;\n");
    expect(statSync(join(cwd, "history")).mode & 0o777).toBe(0o600);
  });

  it("completes tables, functions, columns and paths", async () => {
    const { cwd, type, run } = startShell();
    const rare = { page: { rare: { "odd key": 1, "odd\x1b[2J": 2 } }, items: [{ sku: "a" }] };
    const records = [...Array.from({ length: 3000 }, () => ({ page: { millis: 1 } })), rare];
    writeFileSync(join(cwd, "e.jsonl"), records.map((each) => JSON.stringify(each)).join("\n"));
    await run("CREATE TABLE events AS SELECT * FROM 'e.jsonl';");
    async function completes(before: string, added: string, after = "") {
      await type(before + after + LEFT.repeat(after.length), before);
      await type("\t", added);
      await type(CTRL_C, /varietal> $/);
    }
    await completes("SELECT * FROM ev", "ents");
    await completes("SELECT get_variant_str", "ing(");
    await completes("SELECT pag", "e");
    await completes("SELECT e.page.mi", "llis", " FROM events AS e");
    await completes("SELECT * FROM 'e.jsonl' WHERE items[0].s", "ku");
    await completes("SELECT * FROM events WHERE page.rare.`od", "d key`");
  });

  it("cancels a query at Ctrl-C, with what was typed after it, and stays usable", async () => {
    const { cwd, type, run } = startShell();
    writeFileSync(join(cwd, "n.jsonl"), Array.from({ length: 20_000 }, (_, n) => `{"n":${n}}\n`).join(""));
    const endless = "SELECT sum(a.n * b.n + c.n) FROM 'n.jsonl' a, 'n.jsonl' b, 'n.jsonl' c";
    await type(`SELECT 1 AS started; ${endless};\rCREATE TABLE later (n INT);\r`, "Time: ");
    await type(CTRL_C, /CANCELLED: Interrupted\n.*varietal> $/s);
    await type("SELECT 'never closed\r", "...> ");
    await type(CTRL_C, /varietal> $/);
    expect(await run("SELECT * FROM later;")).toContain("UNKNOWN_TABLE");
  });

  it("runs a script from a pipe, up to the first failure", () => {
    const cwd = temporaryDirectory();
    const piped = (input: string) => spawnSync(process.execPath, SHELL, { cwd, input, encoding: "utf8" });
    expect(piped("\ufeffSELECT 1 AS a; SELECT\r\n2 AS b;\n-- note\n.format csv\nSELECT 3 AS c")).toMatchObject({
      status: 0,
      stdout: '{"a":1}\n{"b":2}\n"c"\r\n3\r\n',
      stderr: "",
    });
    expect(piped("SELECT 1 AS a;\nSELECT nope();\nSELECT 2;")).toMatchObject({ status: 1, stdout: '{"a":1}\n' });
    expect(existsSync(join(cwd, "history"))).toBe(false);
  });
});
