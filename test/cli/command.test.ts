// Runs the built command, so `npm run build` comes first.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { tableFromIPC } from "apache-arrow";
import { afterAll, describe, expect, it } from "vitest";

const COMMAND = [resolve("dist/cli.js"), "query"];
const MANY = 50_000;
const EVENTS = [
  '{"id":1639054811930692679,"kind":"click","page":{"ms":12}}',
  '{"id":2,"kind":"北京","note":"=1+1"}',
].join("\n");

const cwd = mkdtempSync(join(tmpdir(), "varietal-command-"));
writeFileSync(join(cwd, "events.jsonl"), EVENTS);
writeFileSync(
  join(cwd, "many.jsonl"),
  Array.from({ length: MANY }, (_, n) => `{"n":${n},"pad":"${"x".repeat(40)}"}\n`).join(""),
);
afterAll(() => rmSync(cwd, { recursive: true }));

function run(args: string[], input = "") {
  const { status, stdout, stderr } = spawnSync(process.execPath, [...COMMAND, ...args], {
    cwd,
    input,
    maxBuffer: 1 << 26,
  });
  return { status, bytes: stdout, stdout: String(stdout), stderr: String(stderr) };
}

/** Resolves once the command has printed something, and is held up by a reader that takes no more. */
async function startStalled() {
  const child = spawn(process.execPath, [...COMMAND, "SELECT * FROM 'many.jsonl'", "--format", "jsonl"], { cwd });
  const ended = Promise.all([once(child, "exit").then(([code]) => code), text(child.stderr)]);
  await once(child.stdout, "readable");
  return { child, ended };
}

describe("varietal query", () => {
  it("prints a table by default", () => {
    const { status, stdout, stderr } = run(["SELECT kind, page.ms FROM 'events.jsonl' ORDER BY id"]);
    expect([status, stderr]).toEqual([0, ""]);
    expect(stdout).toContain("│ kind  │   ms │\n├───────┼──────┤\n│ 北京  │ NULL │\n│ click │   12 │\n");
  });

  it.each(["query", "shell"])("%s takes a piped script with a byte order mark, and none that is not UTF-8", (verb) => {
    const piped = (input: Buffer) => spawnSync(process.execPath, [COMMAND[0], verb], { input, encoding: "utf8" });
    expect(piped(Buffer.from("\ufeff-- a\rSELECT 'é' AS a;\r\n")).stdout).toContain("│ é");
    const refusal = { status: 1, stdout: "", stderr: expect.stringMatching(/^BAD_TEXT/) };
    expect(piped(Buffer.from("SELECT 'é' AS a;\n", "latin1"))).toMatchObject(refusal);
  });

  it("gives records back under *", () => {
    const star = "SELECT * FROM 'events.jsonl' ORDER BY id DESC";
    expect(run([star, "--format", "jsonl"]).stdout).toBe(`${EVENTS}\n`);
    expect(run([star, "--format", "csv"]).stdout).toBe(
      `"id","kind","page","note"\r\n1639054811930692679,click,"{""ms"":12}",\r\n2,北京,,'=1+1\r\n`,
    );
  });

  it("streams Arrow", () => {
    const table = tableFromIPC(run(["SELECT CAST(n AS INT) AS n FROM 'many.jsonl'", "--format", "arrow"]).bytes);
    expect(table.getChild("n").toArray().sort()).toEqual(Int32Array.from({ length: MANY }, (_, n) => n));
  });

  it("keeps the header and schema of an empty result", () => {
    const none = "SELECT kind FROM 'events.jsonl' WHERE id = 0";
    expect(run([none, "--format", "csv"]).stdout).toBe('"kind"\r\n');
    expect(tableFromIPC(run([none, "--format", "arrow"]).bytes).schema.names).toEqual(["kind"]);
  });

  it("indents a plan", () => {
    const { stdout } = run(["EXPLAIN SELECT kind, count(*) FROM 'events.jsonl' GROUP BY kind"]);
    expect(stdout).toMatch(/^│ plan +│\n.*\n│ \S.*\n│ {3,}\S/m);
  });

  it.each([[[]], [["-"]]])("reads SQL from standard input, given %j", (args) => {
    expect(run([...args, "--format", "jsonl"], "-- one\nSELECT 1 AS x;\n").stdout).toBe('{"x":1}\n');
  });

  it("passes its options to the database", () => {
    const sql = "SELECT get_variant_datetime(parse_json('\"2024-01-01T00:00:00Z\"'), '$') AS t";
    const options = ["--time-zone", "Asia/Tokyo", "--threads", "1", "--memory-limit", "64MB", "--format", "jsonl"];
    expect(run([sql, ...options]).stdout).toBe('{"t":"2024-01-01T09:00:00"}\n');
  });

  it.each([
    [["SELEC 1"], "SYNTAX_ERROR"],
    [["SELECT * FROM 'absent.jsonl'"], "FILE_NOT_FOUND"],
    [["SELECT 1", "--format", "xml"], "INVALID_ARGUMENT"],
    [["SELECT 1", "--threads", "many"], "INVALID_ARGUMENT"],
    [["SELECT 1", "--memory-limit", "lots"], "INVALID_ARGUMENT"],
    [["SELECT 1", "--time-zone", "Mars/Olympus"], "INVALID_ARGUMENT"],
  ])("fails on %j with %s", (args, code) => {
    const { status, stdout, stderr } = run(args);
    expect([status, stdout, stderr.split(": ")[0]]).toEqual([1, "", code]);
  });

  it("ends quietly when its reader leaves", async () => {
    const { child, ended } = await startStalled();
    child.stdout.destroy();
    expect(await ended).toEqual([0, ""]);
  });

  it("is cancelled by Ctrl-C", async () => {
    const { child, ended } = await startStalled();
    child.kill("SIGINT");
    expect(await ended).toEqual([130, "CANCELLED: Interrupted\n"]);
  });
});
