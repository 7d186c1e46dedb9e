// Builds dist/: the core bundle, Node's bundle, the command, the console, the type declarations and the licences of what is bundled.
// `--size` prints the size of each bundle. `--quick` leaves the declarations out.
import { execFile } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, resolve } from "node:path";
import { promisify } from "node:util";
import { gzipSync } from "node:zlib";
import { build, transform } from "esbuild";
import { minify } from "rolldown/utils";
import { bundleConsole } from "./bundle-console.js";
import { embedBinary } from "./embed-binary.js";
import { privateMembers } from "./private-members.js";
import { stripDocumentation } from "./strip-documentation.js";
import { trimArrow } from "./trim-arrow.js";
import { trimRe2js } from "./trim-re2js.js";
import { renameExports } from "./wasm-sections.js";

const BINARIES = "src/core/generated/binaries.ts";
const OUTPUTS = { core: "dist/varietal.js", h3: "dist/h3.js", node: "dist/node.js", command: "dist/command.js" };

const shared = { bundle: true, format: "esm", target: "es2022", logLevel: "warning", metafile: true };
// Node's bundles keep their names and lines, for stack traces and for the line that an uncaught error prints.
const forNode = { ...shared, platform: "node", target: "node20", minifySyntax: true };

/** Bundles `contents` in place of the source file at `path`. */
function replacing(path, contents) {
  const target = resolve(path);
  const filter = new RegExp(`${path.split("/").at(-1)}$`);
  return {
    name: `replace ${path}`,
    setup: (bundler) =>
      bundler.onLoad({ filter }, (file) => (file.path === target ? { contents, resolveDir: dirname(target) } : null)),
  };
}

// esbuild runs the top level of a module that is only ever `require`d when it first is, and not at start-up.
const lazyArrow = replacing(
  "src/formats/arrow/bundled.ts",
  `export const bundledArrow = () => require("./classes.js")`,
);
const installedArrow = replacing("src/formats/arrow/installed.ts", `export * from "../../node/installed-arrow.js"`);

/** They hold no state, so each bundle that needs one has its own copy, and the engine need not export it. */
const COPIED = ["src/output", "src/core/nearest.js", "src/core/size.js", "src/segment/read-options.js"];

/** Whatever else a bundle imports from outside its own folder of src/ comes from `engine`. */
function engineFrom(engine, entry) {
  const own = [entry.split("/").slice(0, 2).join("/"), ...COPIED].map((path) => resolve(path));
  return {
    name: `engine from ${engine}`,
    setup: (bundler) =>
      bundler.onResolve({ filter: /^\.\.\// }, ({ path, resolveDir }) =>
        own.some((start) => resolve(resolveDir, path).startsWith(start))
          ? null
          : { path: path === "../server/index.js" ? "./server.js" : engine, external: true },
      ),
  };
}

/** A script for `new Worker(source, { eval: true })`. Workers are sent compiled modules, so it holds no WASM. */
async function workerSource() {
  const { outputFiles, metafile } = await build({
    ...forNode,
    entryPoints: ["src/node/worker.ts"],
    format: "cjs",
    // Patterns are compiled while a statement is bound, which no worker does.
    external: ["re2js"],
    minify: true,
    write: false,
    plugins: [lazyArrow, stripDocumentation],
  });
  const [{ inputs }] = Object.values(metafile.outputs);
  if (inputs[BINARIES]?.bytesInOutput > 0) throw new Error(`src/node/worker.ts must not reach ${BINARIES}`);
  return outputFiles[0].text;
}

/** Engines keep a source that is all ASCII in half the memory, and scan it sooner. */
function writeAscii(path, code) {
  const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  writeFileSync(path, code.replace(/[\u0080-\uffff]/g, escaped));
}

/** Leaves the imports that match `filter` to the file at `path`, beside the bundle. */
function beside(filter, path) {
  return {
    name: `${path} beside`,
    setup: (bundler) => bundler.onResolve({ filter }, () => ({ path, external: true })),
  };
}

/** All its code is in one function, `BUNDLE`, whose text src/browser/workers.ts gives to workers. */
async function bundleCore() {
  const bundle = await build({
    ...shared,
    entryPoints: ["src/index.ts"],
    minify: true,
    write: false,
    plugins: [
      lazyArrow,
      stripDocumentation,
      trimArrow,
      trimRe2js,
      beside(/browser\/h3\.js$/, "./h3.js"),
      replacing(BINARIES, "export const KERNELS = KERNELS_TO_EMBED"),
    ],
  });
  const [{ text }] = bundle.outputFiles;
  const mangleProps = new RegExp(`^(${privateMembers(text, Object.keys(bundle.metafile.inputs)).join("|")})$`);
  const mangled = await transform(text, { minify: true, mangleProps, mangleCache: {} });
  const kernels = readFileSync("src/core/generated/kernels.wasm");
  const shortName = (name) => mangled.mangleCache[name] ?? name;
  const embedded = embedBinary(renameExports(kernels, (name) => [shortName(name)]));
  // For the `wasm` option of either bundle.
  writeFileSync(
    "dist/kernels.wasm",
    renameExports(kernels, (name) => [...new Set([name, shortName(name)])]),
  );
  // A second minifier, Oxc, takes off another 4%.
  const { code, errors } = await minify("core.js", mangled.code, {
    module: true,
    compress: { target: "es2022" },
  });
  if (errors.length > 0) throw new Error(errors[0].message);
  const [, body, list] = /^(.*)export\{([^}]*)\};?\s*$/s.exec(code.replace("KERNELS_TO_EMBED", () => embedded));
  const exported = list.split(",").map((item) => item.split(" as "));
  const members = exported.map((names) => `${names.at(-1)}:${names[0]}`);
  const names = exported.map((each) => each.at(-1)).filter((name) => name !== "serveWorker");
  // The parentheses have engines compile the function at once, and not skim it first.
  const wrapped = `const BUNDLE=(function(){${body};return{${members}}});export const{${names}}=BUNDLE();\n`;
  writeAscii(OUTPUTS.core, wrapped);
  return bundle;
}

function bundleH3() {
  return build({ ...shared, entryPoints: ["src/browser/h3.ts"], outfile: OUTPUTS.h3, minify: true });
}

async function bundleNode() {
  const define = { NODE_WORKER_SOURCE: JSON.stringify(await workerSource()) };
  const plugins = [lazyArrow, stripDocumentation, trimArrow, trimRe2js, installedArrow];
  const bundle = await build({ ...forNode, entryPoints: ["src/node/index.ts"], write: false, define, plugins });
  writeAscii(OUTPUTS.node, bundle.outputFiles[0].text);
  return bundle;
}

function bundleShell(entry, outfile, engine) {
  const plugins = [engineFrom(engine, entry)];
  return build({ ...forNode, entryPoints: [entry], outfile, packages: "external", plugins });
}

/** Each further entry in package.json's `exports` is built from the source that its types come from. */
function bundleEntries() {
  const { name, exports } = JSON.parse(readFileSync("package.json", "utf8"));
  return Object.entries(exports)
    .filter(([subpath, { types }]) => subpath !== "." && types)
    .map(([, entry]) => bundleShell(entry.types.replace(/^.*types(.*)\.d\.ts$/, "src$1.ts"), entry.default, name));
}

/** Checking the types is left to `npm run typecheck`. */
function emitDeclarations() {
  const tsc = createRequire(import.meta.url).resolve("typescript/bin/tsc");
  const flags = ["--noCheck", "--declaration", "--emitDeclarationOnly", "--stripInternal", "--outDir", "dist/types"];
  return promisify(execFile)(process.execPath, [tsc, ...flags]);
}

function writeLicences(bundles) {
  const inputs = bundles.flatMap(({ metafile }) => Object.keys(metafile.inputs));
  const packages = new Set(inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
  const sections = [...packages].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
    const notices = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
    return [
      `${name} ${version} (${license})`,
      ...notices.map((file) => readFileSync(`${folder}/${file}`, "utf8")),
    ].join("\n\n");
  });
  writeFileSync("dist/LICENSES.txt", sections.join(`\n${"=".repeat(80)}\n`));
}

rmSync("dist", { recursive: true, force: true });
mkdirSync("dist");
const declarations = process.argv.includes("--quick") ? undefined : emitDeclarations();
const launcher = build({
  ...forNode,
  entryPoints: ["src/cli/launch.ts"],
  outfile: "dist/cli.js",
  plugins: [beside(/main\.js$/, "./command.js")],
});
const command = bundleShell("src/cli/main.ts", OUTPUTS.command, "./node.js");
const [, ...bundles] = await Promise.all([
  declarations,
  bundleCore(),
  bundleH3(),
  bundleNode(),
  launcher,
  command,
  ...bundleEntries(),
]);
writeLicences([...bundles, await bundleConsole(OUTPUTS.core)]);

if (process.argv.includes("--size")) {
  const kilobytes = (bytes) => `${(bytes.length / 1000).toFixed(1)} kB`;
  for (const path of Object.values(OUTPUTS)) {
    const bytes = readFileSync(path);
    console.log(`${path}: ${kilobytes(bytes)}, ${kilobytes(gzipSync(bytes, { level: 9 }))} gzipped`);
  }
}
