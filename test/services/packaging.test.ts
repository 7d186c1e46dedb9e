// The package as users get it, outside the checkout. Installing needs the npm registry.
import { execFile } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import * as esbuild from "esbuild";
import * as vite from "vite";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { launchChromium } from "../../scripts/chromium.js";
import { COUNT_STARTED_WORKERS, ISOLATED, site, tab } from "./browser.js";

const INSTALL_MS = 900_000;
const manifest = JSON.parse(readFileSync("package.json", "utf8"));
const entries = Object.keys(manifest.exports)
  .filter((subpath) => !/\.(json|wasm)$/.test(subpath))
  .map((subpath) => `varietal${subpath.slice(1)}`);
const [, program] = /```js\n(.*?)```/s.exec(readFileSync("README.md", "utf8"));
const [, promised] = /console\.log\(.*\); \/\/ (.*)/.exec(program);
const squeezed = (text: string) => text.replace(/\s+/g, "").replaceAll("'", '"');

const root = mkdtempSync(join(tmpdir(), "varietal-apps-"));
afterAll(() => rmSync(root, { recursive: true, force: true }));

async function run(cwd: string, command: string, ...args: string[]) {
  const failed = (error: Error & { stdout: string }) => Promise.reject(new Error(error.message + error.stdout));
  return (await promisify(execFile)(command, args, { cwd }).catch(failed)).stdout;
}

async function install(app: string, spec: string) {
  mkdirSync(app);
  writeFileSync(join(app, "package.json"), '{ "private": true, "type": "module" }');
  writeFileSync(join(app, "readme.js"), program);
  cpSync("examples", join(app, "examples"), { recursive: true });
  await run(app, "npm", "install", "--prefer-offline", "--no-audit", "--no-fund", spec, "@types/node@20");
}

function runsInNode(app: string) {
  it("runs the README's example", async () => {
    expect(squeezed(await run(app, "node", "readme.js"))).toBe(squeezed(promised));
  });

  it("runs the command", async () => {
    const command = join(app, "node_modules/.bin/varietal");
    expect(await run(app, command, "query", "SELECT 1 + 1 AS n", "--format", "jsonl")).toBe('{"n":2}\n');
  });
}

describe("from a git URL", () => {
  const app = join(root, "git");
  beforeAll(async () => {
    const commit = (await run(".", "git", "rev-parse", "HEAD")).trim();
    await install(app, `git+${pathToFileURL(".")}#${commit}`);
  }, INSTALL_MS);
  runsInNode(app);
});

describe("from npm pack", () => {
  const app = join(root, "packed");
  beforeAll(async () => {
    // Other tests are reading dist/, which `npm run test:services` has just built.
    const [{ filename }] = JSON.parse(
      await run(".", "npm", "pack", "--json", "--ignore-scripts", "--pack-destination", root),
    );
    await install(app, join(root, filename));
  }, INSTALL_MS);
  runsInNode(app);

  it.runIf(process.features.require_module)("can be required, and is then the module that is imported", async () => {
    const script = `const { open } = require("varietal");
      import("varietal").then(async (imported) => console.log(imported.open === open, (await (await open()).query("SELECT 1 AS n")).rows))`;
    expect(await run(app, "node", "--input-type=commonjs", "--eval", script)).toBe("true [ { n: 1 } ]\n");
  });

  it.each([
    ["nodenext", "nodenext"],
    ["preserve", "bundler"],
  ])("has types for every entry point, under module %s", async (module, moduleResolution) => {
    const source = `${entries.map((entry, at) => `export * as entry${at} from "${entry}";`).join("\n")}
      import { open } from "varietal";
      const { rows } = await (await open()).query<{ n: number }>("SELECT 1 AS n");
      export const n: number = rows[0].n;
      // @ts-expect-error
      await open(undefined, { threads: "many" });`;
    writeFileSync(join(app, "typed.ts"), source);
    const flags = [
      "--noEmit",
      "--strict",
      "--types",
      "node",
      "--target",
      "es2022",
      "--module",
      module,
      "--moduleResolution",
      moduleResolution,
    ];
    expect(await run(app, resolve("node_modules/.bin/tsc"), ...flags, "typed.ts")).toBe("");
  });

  it("runs in Node when bundled by esbuild, away from node_modules", async () => {
    const outfile = join(root, "bundled.mjs");
    await esbuild.build({
      entryPoints: [join(app, "readme.js")],
      bundle: true,
      platform: "node",
      format: "esm",
      outfile,
    });
    expect(squeezed(await run(app, "node", outfile))).toBe(squeezed(promised));
  });

  const PAGE = `import { open } from "varietal";
    open(undefined, { threads: 2 }).then(async (db) => {
      await db.load("events", new Blob(['{"page":{"ms":2}}\\n'.repeat(1e6)]));
      globalThis.db = db;
      globalThis.rows = (await db.query("SELECT sum(page.ms) AS ms, geo_to_h3(0, 0, 0) > 0 AS h3 FROM events")).rows;
    });`;
  const bundlers = {
    Vite: (outDir: string) => vite.build({ root: app, logLevel: "error", build: { outDir } }),
    async esbuild(outdir: string) {
      await esbuild.build({ entryPoints: [join(app, "page.js")], bundle: true, minify: true, outdir });
      cpSync(join(app, "index.html"), join(outdir, "index.html"));
    },
  };

  it.each(Object.entries(bundlers))("runs in a page, with threads, when bundled by %s", async (name, bundle) => {
    writeFileSync(join(app, "page.js"), PAGE);
    writeFileSync(join(app, "index.html"), '<!doctype html><script type="module" src="./page.js"></script>');
    await bundle(join(app, name));
    const browser = await launchChromium();
    onTestFinished(() => browser.close());
    const context = await browser.newContext();
    await context.addInitScript(COUNT_STARTED_WORKERS);
    const page = await tab(context, `${(await site(ISOLATED, join(app, name))).url}/index.html`);
    expect(await (await page.waitForFunction("globalThis.rows")).jsonValue()).toEqual([{ ms: 2e6, h3: true }]);
    await expect.poll(() => page.evaluate("startedWorkers"), { timeout: 60_000 }).toBe(1);
  });
});
