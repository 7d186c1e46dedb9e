// re2js parses and compiles a regular expression, and this lays its program out for `assembly/functions/regex-search.ts`.

import type * as Re2 from "re2js";
import { invalid } from "../core/errors.js";
import { RegexPlace, RegexStep, RegexTable } from "./abi.js";

/** The instructions of re2js are not public, so its version is pinned. */
interface Source {
  readonly op: number;
  readonly out: number;
  readonly arg: number;
  readonly runes: ArrayLike<number>;
}

const enum Op {
  Alternate = 1,
  AlternateMatch,
  Capture,
  EmptyWidth,
  Fail,
  Match,
  Nothing,
  /** The instructions after `Nothing` all take one character. */
  AnyCharacter = 10,
}

const FOLDS_CASE = 1;
const MAX_CODE_POINT = 0x10ffff;
const MAX_INSTRUCTIONS = 20_000;
const HEADER_WORDS = 7;
const INSTRUCTION_WORDS = 5;

/** A bit for each entry of a table. */
type Entries = bigint;
const ALL_ENTRIES: Entries = (1n << BigInt(RegexTable.EndOfText + 1)) - 1n;

function parse(pattern: string): ReturnType<Re2.RE2JS["re2"]> {
  // The bundler runs a module that is only `require`d when it first is, which keeps this one out of start-up.
  const { RE2JS, RE2JSException }: typeof Re2 = require("re2js");
  try {
    return RE2JS.compile(pattern, RE2JS.DOTALL).re2();
  } catch (error) {
    if (!(error instanceof RE2JSException)) throw error;
    const reason = error.message.replace("error parsing regexp: ", "");
    throw invalid(
      `The regular expression is invalid: ${reason}`,
      "The syntax is RE2's. In SQL text, write each backslash twice.",
    );
  }
}

/** The first and last code point of each range that an instruction takes. */
function rangesOf({ runes, arg }: Source): number[] {
  if (runes.length !== 1) return Array.from(runes);
  if (!(arg & FOLDS_CASE)) return [runes[0], runes[0]];
  // In a class with some other character, the letter's cases are spelt out.
  const { prog } = parse(`(?i)[${String.fromCodePoint(runes[0], MAX_CODE_POINT)}]`);
  return rangesOf(prog.inst[prog.start]).slice(0, -2);
}

function entriesIn(ranges: readonly number[]): Entries {
  const bit = (code: number): Entries => 1n << BigInt(Math.min(code, RegexTable.BeyondAscii));
  let entries = 0n;
  for (let i = 0; i < ranges.length; i += 2) entries |= 2n * bit(ranges[i + 1]) - bit(ranges[i]);
  return entries;
}

function isBranch({ op }: Source): boolean {
  return op === Op.Alternate || op === Op.AlternateMatch;
}

/** For each instruction, what may come next in the text if a match is to go through it. */
function openingsOf(sources: readonly Source[], ranges: readonly number[][]): Entries[] {
  const openings = sources.map(({ op }, index) => (op === Op.Match ? ALL_ENTRIES : entriesIn(ranges[index])));
  const leadingTo = sources.map((): number[] => []);
  sources.forEach((source, index) => {
    if (source.op < Op.Fail || source.op === Op.Nothing) leadingTo[source.out].push(index);
    if (isBranch(source)) leadingTo[source.arg].push(index);
  });
  const changed = [...sources.keys()];
  for (let index = changed.pop(); index !== undefined; index = changed.pop()) {
    for (const earlier of leadingTo[index]) {
      if (openings[index] & ~openings[earlier]) changed.push(earlier);
      openings[earlier] |= openings[index];
    }
  }
  return openings;
}

/** The words of a program. Equal tables are written once. */
class Layout {
  readonly words: number[];
  readonly #tables = new Map<string, number>();

  constructor(instructionCount: number) {
    this.words = Array(HEADER_WORDS + instructionCount * INSTRUCTION_WORDS).fill(0);
  }

  addBytes(bytes: Uint8Array): number {
    const offset = this.words.length * 4;
    const words = new Uint32Array(Math.ceil(bytes.length / 4));
    new Uint8Array(words.buffer).set(bytes);
    for (const word of words) this.words.push(word);
    return offset;
  }

  addTable(first: Entries, second: Entries = 0n, ranges: readonly number[] = []): number {
    const key = `${first} ${second} ${ranges}`;
    let offset = this.#tables.get(key);
    if (offset === undefined) {
      const has = (entries: Entries, index: number): number => Number((entries >> BigInt(index)) & 1n);
      offset = this.addBytes(
        Uint8Array.from({ length: RegexTable.Bytes }, (_, i) => has(first, i) + 2 * has(second, i)),
      );
      this.words.push(ranges.length / 2, ...ranges);
      this.#tables.set(key, offset);
    }
    return offset;
  }
}

/** Without `marksGroups`, the program tells only whether there is a match. */
export function compileRegex(pattern: string, marksGroups: boolean): Uint8Array {
  const { prog, cond, prefix, numSubexp } = parse(pattern);
  const sources: readonly Source[] = prog.inst;
  if (sources.length > MAX_INSTRUCTIONS) throw invalid("The regular expression is too large");
  const ranges = sources.map((source) => (source.op > Op.Nothing ? rangesOf(source) : []));
  const openings = openingsOf(sources, ranges);
  const layout = new Layout(sources.length);
  let branchCount = 0;

  function offsetOf(target: number): number {
    let index = target;
    while (sources[index].op === Op.Nothing || (sources[index].op === Op.Capture && !marksGroups))
      index = sources[index].out;
    return (HEADER_WORDS + index * INSTRUCTION_WORDS) * 4;
  }

  function isLoop(index: number): boolean {
    const body = sources[sources[index].out];
    return isBranch(sources[index]) && body.op > Op.Nothing && body.out === index;
  }

  function encode(source: Source, index: number): number[] {
    const { op, out, arg } = source;
    if (isBranch(source))
      return [
        isLoop(index) ? RegexStep.Loop : RegexStep.Branch,
        offsetOf(out),
        offsetOf(arg),
        layout.addTable(openings[out], openings[arg]),
        branchCount++,
      ];
    if (op > Op.Nothing)
      return [RegexStep.Character, offsetOf(out), 0, layout.addTable(openings[index], 0n, ranges[index])];
    if (op === Op.Capture) return [RegexStep.Mark, offsetOf(out), arg];
    if (op === Op.EmptyWidth) return [RegexStep.Assert, offsetOf(out), arg];
    return [op === Op.Match ? RegexStep.Match : RegexStep.Fail];
  }

  const put = (at: number, words: number[]): unknown => layout.words.splice(at, words.length, ...words);
  for (const [index, source] of sources.entries()) put(HEADER_WORDS + index * INSTRUCTION_WORDS, encode(source, index));
  const prefixBytes = new TextEncoder().encode(prefix);
  // A leading `.*` does not change whether there is a match.
  const { out, arg } = sources[prog.start];
  const first = !marksGroups && isLoop(prog.start) && sources[out].op === Op.AnyCharacter ? arg : prog.start;
  const startTable = layout.addTable(openings[first]);
  put(0, [
    offsetOf(first),
    startTable,
    layout.addBytes(prefixBytes),
    prefixBytes.length,
    cond & RegexPlace.TextStart,
    numSubexp + 1,
    branchCount,
  ]);
  return new Uint8Array(Uint32Array.from(layout.words).buffer);
}
