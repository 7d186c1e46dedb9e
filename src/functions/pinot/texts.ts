import { invalid } from "../../core/errors.js";
import { INT } from "../../core/types.js";
import { cast, toBigint, toText } from "../../expr/coerce.js";
import type { Expr } from "../../expr/expression.js";
import { NULL_LITERAL, ONE, textLiteral, textOf, ZERO } from "../../expr/literals.js";
import { constantText } from "../arguments.js";
import { arithmetic } from "../arithmetic.js";
import type { Bind, BindContext, Family } from "../definition.js";
import { bigint } from "../kernel-call.js";
import { sameAs, scalar } from "../scalar.js";

/** `whenTrue` or `otherwise`, and NULL if the condition is. A constant condition leaves no CASE behind. */
function branch(condition: Expr, whenTrue: Expr, otherwise: Expr, { apply, fold }: BindContext): Expr {
  const known = fold(condition);
  if (known.kind === "literal" && known.value !== null) return known.value === "1" ? whenTrue : otherwise;
  return apply("case", [known, whenTrue, apply("not", [known]), otherwise, NULL_LITERAL]);
}

/** Negative places count from the end, as in Apache Commons. */
function substr([input, begin, end = bigint(-1)]: readonly Expr[], context: BindContext): Expr {
  const { apply } = context;
  const length = apply("char_length", [input]);
  const place = (index: Expr): Expr =>
    branch(apply("<", [index, ZERO]), apply("greatest", [arithmetic("+", length, index), ZERO]), index, context);
  const [from, to] = [begin, end].map((index) => place(toBigint(index)));
  const first = arithmetic("+", from, ONE);
  const part = apply("substr", [input, first, arithmetic("-", to, from)]);
  return branch(apply("=", [end, bigint(-1)]), apply("substr", [input, first]), part, context);
}

function splitPart([input, separator, written]: readonly Expr[], context: BindContext): Expr {
  const { apply } = context;
  const index = toBigint(written);
  const place = branch(apply("<", [index, ZERO]), index, arithmetic("+", index, ONE), context);
  const part = apply("split_part", [input, separator, place]);
  const length = (of: Expr): Expr => apply("length", [of]);
  const separators = arithmetic(
    "div",
    arithmetic("-", length(input), length(apply("replace", [input, separator, textLiteral("")]))),
    length(separator),
  );
  const isBeyond = apply(">", [apply("abs", [place]), arithmetic("+", separators, ONE)]);
  return branch(
    apply("=", [part, textLiteral("")]),
    branch(isBeyond, textLiteral("null"), part, context),
    part,
    context,
  );
}

function padding(name: string): Bind {
  return (args, context) =>
    branch(
      context.apply("<", [context.apply("char_length", [args[0]]), args[1]]),
      context.apply(name, args),
      toText(args[0]),
      context,
    );
}

/** In Java a dot does not match a newline. */
function javaRegex(pattern: Expr, flags: Expr = textLiteral("")): Expr {
  const written = constantText(flags, "The flags").toLowerCase();
  if (!/^[ic]?$/.test(written)) throw invalid("The flag of a regular expression is 'i' or 'c'");
  const source = textOf(pattern);
  return source === undefined ? pattern : textLiteral(`(?${written === "i" ? "i" : ""}-s)${source}`);
}

/** From Java's `$1` and `\$` to RE2's `\1` and `$`. */
function javaReplacement(replacement: Expr): Expr {
  const written = constantText(replacement, "A replacement");
  return textLiteral(
    written.replace(/\$(\d)|\\([^\\])|\\\\/gs, (all, group?: string, plain?: string) =>
      group ? `\\${group}` : (plain ?? all),
    ),
  );
}

export const pinotTexts: Family = {
  title: "Pinot: text",
  functions: [
    {
      names: ["like"],
      syntax: "a [NOT] LIKE pattern [ESCAPE 'c']",
      summary: "As `ILIKE`.",
      examples: [{ sql: "'A_b' LIKE 'a\\_%' ESCAPE '\\'", result: true }],
      arity: [2, 3],
      bind: sameAs("ilike"),
    },
    scalar(
      "length(text)",
      "The number of characters, or of bytes in VARBINARY.",
      ["length('né')", 2],
      (args, { apply }) => apply(args[0].type.kind === "VARBINARY" ? "length" : "char_length", args),
    ),
    scalar(
      "substr(text, begin [, end])",
      "Counts from 0, and leaves `end` out. An `end` of -1 is the end of the text. `substring` counts from 1.",
      ["substr('größe', 1, 3)", "rö"],
      substr,
    ),
    scalar(
      "concat(a, …)",
      "Of exactly three arguments, the third stands between the others. But `concat('%', a, '%')` and `concat('', a, '%')` build a pattern, in order.",
      ["concat('a', 'b', '-') || concat('%', 'c', '%')", "a-b%c%"],
      (args, { apply }) => {
        const [first, second, third] = args;
        const isInOrder = args.length !== 3 || (textOf(third) === "%" && /^%?$/.test(textOf(first) ?? "-"));
        return apply("concat", isInOrder ? args : [first, third, second]);
      },
    ),
    scalar(
      "strpos(text, part)",
      "The place of the first `part` from 0, or -1.",
      ["strpos('größe', 'e')", 4],
      (args, { apply }) => cast(arithmetic("-", apply("instr", args), ONE), INT, "strict"),
    ),
    scalar(
      "splitPart(text, separator, index)",
      "Counts from 0, or if negative from the end. Beyond the parts it is the text `null`.",
      ["splitPart('a/b', '/', 1) || splitPart('a/b', '/', 2)", "bnull"],
      splitPart,
    ),
    scalar("lpad(text, width [, padding])", "Never cuts the text.", ["lpad('abc', 2, '.')", "abc"], padding("lpad")),
    scalar("rpad(text, width [, padding])", "Never cuts the text.", ["rpad('a', 2, '.')", "a."], padding("rpad")),
    scalar("leftSubStr(text, count)", "As `left`.", ["leftSubStr('abc', 2)", "ab"], sameAs("left")),
    scalar("rightSubStr(text, count)", "As `right`.", ["rightSubStr('abc', 2)", "bc"], sameAs("right")),
    scalar(
      "contains(text, part)",
      "Whether the part is in it. For an ARRAY, `array_contains`.",
      ["contains('abc', 'bc')", true],
      (args, { apply }) =>
        args[0].type.kind === "ARRAY" ? apply("array_contains", args) : apply(">", [apply("instr", args), ZERO]),
    ),
    scalar("remove(text, part)", "Without any `part`.", ["remove('a-b-', '-')", "ab"], (args, { apply }) =>
      apply("replace", [...args, textLiteral("")]),
    ),
    scalar("strcmp(a, b)", "-1, 0 or 1.", ["strcmp('a', 'b')", -1], (args, { apply }) =>
      cast(arithmetic("-", apply(">", args.map(toText)), apply("<", args.map(toText))), INT, "strict"),
    ),
    scalar(
      "regexpLike(text, pattern [, flag])",
      "As `REGEXP`. The flag `'i'` ignores case.",
      ["regexp_like('Error 503', '^error \\d+', 'i')", true],
      ([input, pattern, flag], { apply }) => apply("regexp", [input, javaRegex(pattern, flag)]),
    ),
    scalar(
      "regexpExtract(text, pattern [, group [, default]])",
      "A group of the first match, by default all of it. Without a match, the default or empty text.",
      ["regexpExtract('took 35ms', '(\\d+)s', 1, 'none')", "none"],
      ([input, pattern, group = ZERO, otherwise], context) => {
        const found = context.apply("regexp_extract", [input, javaRegex(pattern), group]);
        return otherwise
          ? branch(context.apply("regexp", [input, javaRegex(pattern)]), found, toText(otherwise), context)
          : found;
      },
    ),
    scalar(
      "regexpReplace(text, pattern, new)",
      "With every match replaced. In `new`, which is constant, `$0` to `$9` stand for groups.",
      ["regexpReplace('a=1', '(.)=(.)', '$2\\$$1')", "1$a"],
      ([input, pattern, fresh], { apply }) =>
        apply("regexp_replace", [input, javaRegex(pattern), javaReplacement(fresh)]),
    ),
  ],
};
