// Compiles assembly/ and writes the WASM binary, with the kernels' types, as TypeScript under src/core/generated.
// `--names` keeps function names in the binary, for profiles. `--quick` leaves the kernels unoptimised.
import { mkdirSync, writeFileSync } from "node:fs";
import asc from "assemblyscript/asc";
import { embedBinary } from "./embed-binary.js";
import { orderFunctions } from "./order-kernels.js";

const OUTPUT = "src/core/generated";

const compiled = new Map();
const flags = ["--outFile", "kernels.wasm"];
if (process.argv.includes("--names")) flags.push("--debug");
if (process.argv.includes("--quick")) flags.push("--optimizeLevel", "0");
const { error } = await asc.main(flags, {
  stderr: process.stderr,
  writeFile: (name, contents) => void compiled.set(name, contents),
});
if (error) process.exit(1);

const signatures = [...compiled.get("kernels.d.ts").matchAll(/^export declare function (.*);$/gm)].map(
  // Raw exports return 0 or 1 where the declarations promise a boolean.
  ([, signature]) => `  ${signature.replace(/\): boolean$/, "): number")};\n`,
);
const isForRelease = !process.argv.includes("--names") && !process.argv.includes("--quick");
const binary = isForRelease ? orderFunctions(compiled.get("kernels.wasm")) : compiled.get("kernels.wasm");

mkdirSync(OUTPUT, { recursive: true });
writeFileSync(`${OUTPUT}/kernels.ts`, `export interface Kernels {\n${signatures.join("")}}\n`);
writeFileSync(`${OUTPUT}/kernels.wasm`, binary);
writeFileSync(
  `${OUTPUT}/binaries.ts`,
  `export const KERNELS: { words: string[]; text: string } = ${embedBinary(binary)};\n`,
);
