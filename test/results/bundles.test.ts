// Checks the built bundles in processes of their own, so `npm run build` comes first.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { buildSync } from "esbuild";
import { describe, expect, it } from "vitest";

const IMPORT_ARROW = `const arrow = await import("apache-arrow");`;
const REQUIRE_ARROW = `const arrow = (await import("node:module")).createRequire(import.meta.url)("apache-arrow");`;

/** What `script` logs as JSON, once `result` holds a row. */
function evaluate(bundle: string, script: string) {
  const source = `const db = await (await import("./dist/${bundle}")).open();
    const result = await db.query("SELECT 7 AS x");
    await db.close();
    ${script}`;
  return JSON.parse(execFileSync(process.execPath, ["--input-type=module", "-e", source], { encoding: "utf8" }));
}

describe("the core bundle", () => {
  const source = readFileSync("dist/varietal.js", "utf8");

  it("is one small file that generates no code", () => {
    const { metafile } = buildSync({
      entryPoints: ["dist/varietal.js"],
      bundle: true,
      format: "esm",
      metafile: true,
      write: false,
    });
    expect(metafile.inputs["dist/varietal.js"].imports).toMatchObject([{ path: "dist/h3.js", kind: "dynamic-import" }]);
    expect(source.match(/["`]node:|\bnew Function\b|(?<![.}])\beval\(/g)).toBeNull();
    expect(gzipSync(source, { level: 9 }).length).toBeLessThan(500_000);
  });

  it("gives a Table that another copy of apache-arrow recognises, and IPC that it reads", () => {
    const script = `${IMPORT_ARROW}
      console.log(JSON.stringify([result.toArrow() instanceof arrow.Table, String(arrow.tableFromIPC(result.toIpc()).get(0).x)]));`;
    expect(evaluate("varietal.js", script)).toEqual([true, "7"]);
  });
});

it.each(["varietal.js", "node.js"])("%s initialises apache-arrow only when Arrow is asked for", (bundle) => {
  // apache-arrow registers symbols as it loads.
  const script = `const registered = [];
    const register = Symbol.for;
    Symbol.for = (name) => (registered.push(name), register(name));
    result.toIpc();
    console.log(registered.includes("apache-arrow/Table"));`;
  expect(evaluate(bundle, script)).toBe(true);
});

describe.runIf(process.features.require_module)("Node's bundle", () => {
  const check = `console.log(JSON.stringify([
    table.schema.fields[0].type instanceof arrow.DataType,
    String(arrow.tableFromIPC(arrow.tableToIPC(table)).get(0).x),
  ]));`;
  const build = "const table = result.toArrow();";

  it.each([
    ["imported", IMPORT_ARROW + build],
    ["imported later", build + IMPORT_ARROW],
    ["required", REQUIRE_ARROW + build],
  ])("builds Tables from the application's apache-arrow, %s", (_, script) => {
    expect(evaluate("node.js", script + check)).toEqual([true, "7"]);
  });
});

it.each(["varietal.js", "node.js"])("%s runs on the package's kernels.wasm", (bundle) => {
  const script = `const kernels = new WebAssembly.Module((await import("node:fs")).readFileSync("dist/kernels.wasm"));
    const other = await (await import("./dist/${bundle}")).open(undefined, { wasm: { kernels } });
    console.log(JSON.stringify((await other.query("SELECT upper('a') AS x")).rows));`;
  expect(evaluate(bundle, script)).toEqual([{ x: "A" }]);
});
