// The rarer functions of text. Most are written in SQL.

import { invalid } from "../core/errors.js";
import { decimal, MAX_DECIMAL_DIGITS, VARCHAR } from "../core/types.js";
import { cast, toBigint, toText } from "../expr/coerce.js";
import { call } from "../expr/expression.js";
import { integerOf } from "../expr/literals.js";
import type { Family } from "./definition.js";
import { byKernel } from "./kernel-call.js";
import { macro, scalar } from "./scalar.js";
import { onText } from "./text.js";

export const derivedTexts: Family = {
  title: "More text, and numbers as text",
  functions: [
    macro("space(count)", "That many spaces.", ["space(2)", "  "], "repeat(' ', count)"),
    macro(
      "null_or_empty(text)",
      "Whether it is NULL or empty.",
      ["null_or_empty(NULL)", true],
      "coalesce(length(text), 0) = 0",
    ),
    macro(
      "strcmp(a, b)",
      "-1, 0 or 1, as `a` sorts before, with or after `b`.",
      ["strcmp('a', 'b')", -1],
      "(concat(a) > concat(b)) - (concat(a) < concat(b))",
    ),
    macro(
      "strpos(text, part)",
      "As `instr`. Also `position(part IN text)`.",
      ["position('b' IN 'ab')", 2],
      "instr(text, part)",
    ),
    macro(
      "initcap(text)",
      "Each run of letters and digits in lower case, but for its first character.",
      ["initcap('éTÉ à-paris')", "Été À-Paris"],
      "array_join(array_map(w -> upper(left(w, 1)) || lower(substr(w, 2)), regexp_extract_all(text, '[\\\\pL\\\\pN]+|[^\\\\pL\\\\pN]+', 0)), '')",
    ),
    scalar(
      "translate(text, old, new)",
      "With each character of `old` replaced by the one at its place in `new`, or dropped if there is none.",
      ["translate('abca', 'ab', 'x')", "xcx"],
      onText("translate"),
    ),
    macro(
      "substring_index(text, delimiter, n)",
      "The first n parts, or the last if `n` is negative. NULL if it is 0.",
      ["substring_index('a.b.c', '.', -2)", "b.c"],
      "array_join(array_slice(split(text, delimiter), if(n > 0, 1, greatest(nullif(n, 0), -array_length(split(text, delimiter)))), abs(n)), delimiter)",
    ),
    macro(
      "find_in_set(text, list)",
      "Its place in a list with commas, or 0.",
      ["find_in_set('b', 'a,b')", 2],
      "if(text IS NOT NULL, array_position(split(list, ','), concat(text)), NULL)",
    ),
    macro(
      "str_to_map(text [, delimiter [, equals]])",
      "A MAP of pairs, by default as in `a:1,b:2`. A key without a value has NULL.",
      ["str_to_map('a:1:2,b')", { a: "1:2", b: null }],
      "map_from_arrays(array_map(p -> split_part(p, equals, 1), split(text, delimiter)), array_map(p -> substr(p, nullif(instr(p, equals), 0) + char_length(equals)), split(text, delimiter)))",
      { defaults: [",", ":"] },
    ),
    scalar(
      "unhex(digits)",
      "The text whose bytes these hexadecimal digits spell; NULL if there is none.",
      ["unhex('C3A9')", "é"],
      onText("unhex"),
      ["hex_decode_string"],
    ),
    macro(
      "char(code)",
      "The ASCII character; NULL outside 0 to 127.",
      ["char(77)", "M"],
      "if(code BETWEEN 0 AND 127, unhex(lpad(hex(CAST(code AS INT)), 2, '0')), NULL)",
    ),
    macro(
      "bin(a)",
      "A BIGINT's bits, without leading zeros.",
      ["bin(5)", "101"],
      "conv(hex(CAST(a AS BIGINT)), 16, 2)",
    ),
    macro(
      "regexp_count(text, pattern)",
      "The number of matches.",
      ["regexp_count('a1b22', '[0-9]+')", 2],
      "array_length(regexp_extract_all(text, pattern, 0))",
    ),
    scalar(
      "format(a, decimals)",
      "With a constant number of decimals, and commas between thousands.",
      ["format(1234567.89126, 4)", "1,234,567.8913"],
      ([a, decimals], { expand }) => {
        const scale = Number(integerOf(decimals));
        if (!(scale >= 0 && scale <= 30)) throw invalid("The number of decimals is a constant from 0 to 30");
        return expand(
          "replace(trim(reverse(regexp_replace(reverse(split_part(text, '.', 1)), '[0-9]{3}', '\\\\0,')), ','), '-,', '-') || regexp_extract(text, '[.].*', 0)",
          { text: toText(cast(a, decimal(MAX_DECIMAL_DIGITS, scale))) },
        );
      },
    ),
    macro("money_format(a)", "`format(a, 2)`.", ["money_format(-123456.789)", "-123,456.79"], "format(a, 2)"),
    scalar(
      "conv(digits, from, to)",
      "A whole number from 0 to 2^64 - 1, from one base to another, each from 2 to 36. NULL for anything else.",
      ["conv('ff', 16, 10)", "255"],
      ([digits, ...bases]) => call("conv", VARCHAR, [toText(digits), ...bases.map(toBigint)]),
    ),
  ],
  implementations: {
    conv: byKernel("convertBases"),
    unhex: byKernel("hexDecode"),
    translate: byKernel("textTranslate"),
  },
};
