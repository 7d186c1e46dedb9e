import { invalid } from "../core/errors.js";

const MAX_ALTERNATIVES = 10_000;

/** `*`, `?`, or a set such as `[a-c]` or `[!x]`. A `]` that comes first is a member. */
const WILDCARD = /\*+|\?|\[[!^]?.[^\]]*\]/gsu;

/** Matches one name of a path. */
export interface NamePattern {
  /** What every matching name starts with. */
  readonly prefix: string;
  matches(name: string): boolean;
}

export function isGlob(path: string): boolean {
  return /[*?[{]/.test(path);
}

/** Markers, checksums and unfinished work of Hadoop-style writers, such as `_SUCCESS` and `.part-0.crc`. */
export function isHidden(name: string): boolean {
  return name.startsWith(".") || name.startsWith("_");
}

/** Spells out every `{a,b}`. Braces with no comma in them stand for themselves. */
export function expandBraces(glob: string): string[] {
  const done = new Set<string>();
  const pending = [glob];
  for (let next = pending.pop(), steps = 0; next !== undefined; next = pending.pop()) {
    if (++steps > 2 * MAX_ALTERNATIVES) {
      throw invalid(
        `The glob has more than ${MAX_ALTERNATIVES} alternatives`,
        "Use * or [0-9] in place of some of the braces.",
      );
    }
    const group = /\{([^{},]*,[^{}]*)\}/.exec(next);
    if (!group) done.add(next);
    else {
      const [before, after] = [next.slice(0, group.index), next.slice(group.index + group[0].length)];
      for (const choice of group[1].split(",")) pending.push(before + choice + after);
    }
  }
  return [...done];
}

/** Undefined if `glob` has no wildcard. A hidden name matches only a pattern that spells its first character. */
export function compileName(glob: string): NamePattern | undefined {
  const wildcards = glob.match(WILDCARD);
  if (!wildcards) return undefined;
  const literals = glob.split(WILDCARD);
  const runs = [escapeText(literals[0])];
  for (const [index, wildcard] of wildcards.entries()) {
    if (wildcard.startsWith("*")) runs.push("");
    else runs[runs.length - 1] += wildcard === "?" ? "." : setSource(wildcard);
    runs[runs.length - 1] += escapeText(literals[index + 1]);
  }
  // The earliest place for a run between two stars is always right, so each is atomic and matching stays linear.
  const middle = runs.slice(1, -1).map((run, index) => `(?=(.*?${run}))(?:\\${index + 1})`);
  const source = runs.length === 1 ? runs[0] : `${runs[0]}${middle.join("")}.*${runs.at(-1)}`;
  const expression = compile(`^${source}$`, glob);
  const [prefix] = literals;
  return { prefix, matches: (name) => (prefix !== "" || !isHidden(name)) && expression.test(name) };
}

function compile(source: string, glob: string): RegExp {
  try {
    return new RegExp(source, "su");
  } catch {
    throw invalid(
      `The glob '${glob}' has a character range that runs backwards`,
      "Write the lower end first, as in [0-9].",
    );
  }
}

function setSource(set: string): string {
  const negated = /^\[[!^].+\]$/s.test(set);
  return `[${negated ? "^" : ""}${escapeText(set.slice(negated ? 2 : 1, -1))}]`;
}

function escapeText(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}
