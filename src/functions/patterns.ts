import { invalid, VarietalError } from "../core/errors.js";
import { BOOLEAN, VARBINARY, VARCHAR } from "../core/types.js";
import { toBigint, toText } from "../expr/coerce.js";
import { call, type Expr } from "../expr/expression.js";
import { binaryLiteral, isNullLiteral, literal, textOf } from "../expr/literals.js";
import { arrayType } from "../expr/nested.js";
import type { Family } from "./definition.js";
import { bigint, building, byKernel, computing } from "./kernel-call.js";
import { compileRegex } from "./regex-program.js";
import { scalar } from "./scalar.js";

const NO_ESCAPE = -1;

function like(text: Expr, pattern: Expr, escaper?: Expr): Expr {
  const character = escaper ? textOf(escaper) : "\\";
  if (character === undefined || !/^[ -~]?$/.test(character)) {
    throw invalid("ESCAPE takes one ASCII character, or an empty string");
  }
  return call("like", BOOLEAN, [text, pattern, bigint(character.codePointAt(0) ?? NO_ESCAPE)]);
}

function foldCase(input: Expr): Expr {
  return call("fold_case", VARCHAR, [toText(input)]);
}

function toRegex(pattern: Expr, marksGroups = true): Expr {
  if (isNullLiteral(pattern)) return literal(VARBINARY, null);
  const text = textOf(pattern);
  if (text === undefined)
    throw new VarietalError("UNSUPPORTED", "A regular expression must be constant text or a parameter");
  return binaryLiteral(compileRegex(text, marksGroups));
}

/** As `regexp_extract`, but NULL without a match. */
export function groupOrNull(text: Expr, pattern: Expr, group: Expr): Expr {
  return call("regexp_group", VARCHAR, [toText(text), toRegex(pattern), toBigint(group)]);
}

export const patterns: Family = {
  title: "Patterns",
  notes:
    "A regular expression is a constant or a parameter in RE2's syntax, and takes time in proportion to the length of " +
    "the text. `.` matches a newline too, and of two alternatives the first is preferred. In SQL text, write each " +
    "backslash twice. Classes such as `\\p{Han}` follow the runtime's version of Unicode.",
  functions: [
    {
      names: ["like"],
      syntax: "a [NOT] LIKE pattern [ESCAPE 'c']",
      summary: "`%` matches any text and `_` one character; a backslash escapes them. Case matters.",
      examples: [
        { sql: "'größe' LIKE 'gr_ß%'", result: true },
        { sql: "'100' LIKE '100\\%'", result: false },
      ],
      arity: [2, 3],
      bind: ([input, pattern, escaper]) => like(toText(input), toText(pattern), escaper),
    },
    {
      names: ["ilike"],
      syntax: "a [NOT] ILIKE pattern [ESCAPE 'c']",
      summary: "As `LIKE`, whatever the case.",
      examples: [{ sql: "'ÉCOLE' ILIKE 'éc%'", result: true }],
      arity: [2, 3],
      bind([input, pattern, escaper]) {
        if (escaper && /[a-z]/i.test(textOf(escaper) ?? "")) throw invalid("ILIKE cannot ESCAPE with a letter");
        return like(foldCase(input), foldCase(pattern), escaper);
      },
    },
    {
      names: ["regexp", "regexp_like"],
      syntax: "a [NOT] REGEXP pattern",
      summary: "Whether any part of the text matches. Also `RLIKE`.",
      examples: [{ sql: "'Error 503' REGEXP '(?i)^error 5[0-9]{2}$'", result: true }],
      arity: [2, 2],
      bind: ([text, pattern]) => call("regexp", BOOLEAN, [toText(text), toRegex(pattern, false)]),
    },
    scalar(
      "regexp_extract(text, pattern, group)",
      "A group of the first match, where 0 is all of it; empty text if there is none.",
      ["regexp_extract('took 35ms', '(\\\\d+)ms', 1)", "35"],
      ([text, pattern, group]) => call("regexp_extract", VARCHAR, [toText(text), toRegex(pattern), toBigint(group)]),
    ),
    scalar(
      "regexp_extract_all(text, pattern, group)",
      "An ARRAY of that group of every match.",
      ["regexp_extract_all('a=1 b=2', '=(.)', 1)", ["1", "2"]],
      ([text, pattern, group]) =>
        call("regexp_extract_all", arrayType(VARCHAR), [toText(text), toRegex(pattern), toBigint(group)]),
    ),
    scalar(
      "regexp_split(text, pattern)",
      "An ARRAY of the texts around the matches that are not empty.",
      ["regexp_split('a, b;', '[,;] *')", ["a", "b", ""]],
      ([text, pattern]) => call("regexp_split", arrayType(VARCHAR), [toText(text), toRegex(pattern), bigint(0)]),
    ),
    scalar(
      "regexp_replace(text, pattern, new)",
      "With every match replaced. In `new`, `\\0` to `\\9` stand for groups.",
      ["regexp_replace('a=1 b=2', '(.)=(.)', '\\\\2\\\\1')", "1a 2b"],
      ([text, pattern, fresh]) => call("regexp_replace", VARCHAR, [toText(text), toRegex(pattern), toText(fresh)]),
    ),
  ],
  implementations: {
    like: byKernel("matchLike"),
    regexp: byKernel("regexTest"),
    regexp_extract: computing(({ kernels }, address) => kernels.regexExtract(address, false)),
    regexp_group: computing(({ kernels }, address) => kernels.regexExtract(address, true)),
    regexp_extract_all: building((kernels, address, builder) => kernels.regexLists(address, builder, false)),
    regexp_split: building((kernels, address, builder) => kernels.regexLists(address, builder, true)),
    regexp_replace: byKernel("regexReplace"),
  },
};
