// gzip looks back only 32 kB, so a module packs 5% smaller when functions that resemble each other are neighbours.
import binaryen from "assemblyscript/binaryen";
import { joined, number, Section, sectionOf, sized, vector } from "./wasm-sections.js";

const RUN_BYTES = 8;
/** A run that more functions have is within gzip's reach wherever they are. */
const MAX_HOLDERS = 30;
/** Over this distance, a run loses most of its worth. */
const FADE_BYTES = 30_000;
const FUNCTION_NAMES = 1;
const FEATURES = ["SIMD128", "Atomics", "BulkMemory", "BulkMemoryOpt", "SignExt", "NontrappingFPToInt"];

/** For each body, the runs of bytes that it has in common with a few others. */
function sharedRuns(bodies) {
  const runs = new Map();
  const runsOf = (body, index) => {
    const text = Buffer.from(body).toString("latin1");
    const own = new Set(Array.from(text.slice(RUN_BYTES - 1), (_, at) => text.slice(at, at + RUN_BYTES)));
    return Array.from(own, (key) => {
      if (!runs.has(key)) runs.set(key, { holders: [], worth: 0 });
      runs.get(key).holders.push(index);
      return runs.get(key);
    });
  };
  return bodies
    .map(runsOf)
    .map((own) => own.filter(({ holders }) => holders.length > 1 && holders.length <= MAX_HOLDERS));
}

/** The place of each body. The next is always the one with the greatest share of runs that were seen lately. */
function placesOf(bodies) {
  const runs = sharedRuns(bodies);
  const worth = bodies.map(() => 0);
  const share = (index) => worth[index] / (runs[index].length + 5);
  const left = new Set(bodies.keys());
  const places = [];
  for (let written = 0; left.size > 0; ) {
    const next = [...left].reduce((best, index) => (share(index) > share(best) ? index : best));
    places[next] = bodies.length - left.size;
    left.delete(next);
    written += bodies[next].length;
    const fresh = Math.exp(written / FADE_BYTES);
    for (const run of runs[next]) {
      for (const holder of run.holders) worth[holder] += fresh - run.worth;
      run.worth = fresh;
    }
  }
  return places;
}

/** Binaryen does the moving, by names that are made of the places. */
export function orderFunctions(binary) {
  const { contents } = sectionOf(binary, Section.Code);
  const places = placesOf(contents.vector(() => contents.sized()));
  const imported = WebAssembly.Module.imports(new WebAssembly.Module(binary)).filter(({ kind }) => kind === "function");
  const names = places.map((place, index) => joined(number(imported.length + index), sized(`f${1e5 + place}`)));
  const section = joined(sized("name"), [FUNCTION_NAMES], sized(vector(names)));
  const module = binaryen.readBinary(joined(binary, [Section.Custom], sized(section)));
  module.setFeatures(FEATURES.reduce((all, name) => all | binaryen.Features[name], 0));
  binaryen.setOptimizeLevel(3);
  binaryen.setDebugInfo(false);
  module.runPasses(["code-folding", "coalesce-locals-learning", "reorder-locals", "reorder-functions-by-name"]);
  return module.emitBinary();
}
