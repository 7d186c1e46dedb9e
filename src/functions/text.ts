import { BOOLEAN, INT, isNumeric, typeName, VARCHAR } from "../core/types.js";
import { mismatch, toBigint, toText } from "../expr/coerce.js";
import { call, type Expr } from "../expr/expression.js";
import { textLiteral } from "../expr/literals.js";
import { isNested } from "../expr/type-rules.js";
import { TextEnd } from "./abi.js";
import { toBytes } from "./arguments.js";
import { reversedArray } from "./arrays.js";
import type { Bind, BindContext, Family } from "./definition.js";
import { bigint, byKernel, withKernelCall } from "./kernel-call.js";
import { scalar } from "./scalar.js";
import { CASE_CHANGES } from "./text-case.js";

const SPACE = textLiteral(" ");
const FIRST = bigint(1);
const TO_THE_END = bigint(2n ** 32n);

/** A call whose arguments are all text. */
export function onText(name: string, type = VARCHAR): Bind {
  return (args) => call(name, type, args.map(toText));
}

/** Other engines count an array's elements under these names, so the length of its text would mislead. */
function measurable(input: Expr): Expr {
  if (!isNested(input.type)) return input;
  throw mismatch(`Expected text, and this is ${typeName(input.type)}`, "cardinality counts elements.");
}

function joinTexts([separator, ...parts]: readonly Expr[], { expand }: BindContext): Expr {
  const textOfPart = (part: Expr): Expr =>
    part.type.kind === "ARRAY"
      ? expand("if(any_match(x -> x IS NOT NULL, part), array_join(part, separator), NULL)", { part, separator })
      : toText(part);
  return call("concat_ws", VARCHAR, [toText(separator), ...parts.map(textOfPart)]);
}

function substring([text, position, count = TO_THE_END]: readonly Expr[]): Expr {
  return call("substr", VARCHAR, [toText(text), toBigint(position), toBigint(count)]);
}

function locate([needle, text, first = FIRST]: readonly Expr[]): Expr {
  return call("locate", INT, [toText(text), toText(needle), toBigint(first)]);
}

function trimming(ends: number): Bind {
  return ([text, characters = SPACE]) => call("trim", VARCHAR, [toText(text), toText(characters), bigint(ends)]);
}

function padding(end: TextEnd): Bind {
  return ([text, width, pad = SPACE]) =>
    call("pad", VARCHAR, [toText(text), toBigint(width), toText(pad), bigint(end)]);
}

function testingAffix(end: TextEnd): Bind {
  return ([text, affix]) => call("has_affix", BOOLEAN, [toText(text), toText(affix), bigint(end)]);
}

export const texts: Family = {
  title: "Text",
  notes:
    "A character is a Unicode code point, and positions count from 1. Other types convert to text as CAST does. " +
    "Only `memoryLimit` bounds the length of a result.",
  functions: [
    scalar(
      "length(text)",
      "The number of bytes.",
      ["length('né')", 3],
      ([text]) => call("length", INT, [toBytes(measurable(text))]),
      ["octet_length"],
    ),
    scalar(
      "char_length(text)",
      "The number of characters.",
      ["char_length('né')", 2],
      ([text]) => call("char_length", INT, [toText(measurable(text))]),
      ["character_length"],
    ),
    scalar("lower(text)", "In lower case, by Unicode's rules.", ["lower('ÉTÉ')", "été"], onText("lower"), ["lcase"]),
    scalar("upper(text)", "In upper case, by Unicode's rules.", ["upper('größe')", "GRÖSSE"], onText("upper"), [
      "ucase",
    ]),
    scalar(
      "concat(text, …)",
      "One after another. `a || b` is the same.",
      ["concat('a', 1) || 'b'", "a1b"],
      (args) => call("concat", VARCHAR, [textLiteral(""), ...args.map(toText)]),
      ["||"],
    ),
    scalar(
      "concat_ws(separator, text, …)",
      "The texts that are not NULL, with the separator between them. An ARRAY stands for its elements.",
      ["concat_ws('-', 'a', NULL, 'b')", "a-b"],
      joinTexts,
    ),
    scalar(
      "substr(text, position [, count])",
      "A negative position counts from the end. One outside the text, such as 0, gives empty text.",
      ["substr('größe', -3, 2)", "öß"],
      substring,
      ["substring"],
    ),
    scalar(
      "left(text, count)",
      "The first characters.",
      ["left('größe', 3)", "grö"],
      ([text, count]) => substring([text, FIRST, count]),
      ["strleft"],
    ),
    scalar(
      "right(text, count)",
      "The last characters.",
      ["right('größe', 2)", "ße"],
      ([text, count]) => call("right", VARCHAR, [toText(text), toBigint(count)]),
      ["strright"],
    ),
    scalar(
      "trim(text [, characters])",
      "Without spaces, or any of the given characters, at either end.",
      ["trim('-=a-b=', '=-')", "a-b"],
      trimming(TextEnd.Left | TextEnd.Right),
    ),
    scalar("ltrim(text [, characters])", "As `trim`, at the start.", ["ltrim(' a ')", "a "], trimming(TextEnd.Left)),
    scalar("rtrim(text [, characters])", "As `trim`, at the end.", ["rtrim(' a ')", " a"], trimming(TextEnd.Right)),
    scalar(
      "replace(text, old, new)",
      "With every `old` replaced. An empty `old` changes nothing.",
      ["replace('a.b.c', '.', '::')", "a::b::c"],
      onText("replace"),
    ),
    scalar("instr(text, part)", "The position of the first `part`, or 0.", ["instr('größe', 'e')", 5], ([text, part]) =>
      locate([part, text]),
    ),
    scalar(
      "locate(part, text [, position])",
      "As `instr`, looking from a position on.",
      ["locate('a', 'banana', 3)", 4],
      locate,
    ),
    scalar(
      "starts_with(text, prefix)",
      "Whether it starts so.",
      ["starts_with('banana', 'ba')", true],
      testingAffix(TextEnd.Left),
    ),
    scalar(
      "ends_with(text, suffix)",
      "Whether it ends so.",
      ["ends_with('banana', 'an')", false],
      testingAffix(TextEnd.Right),
    ),
    scalar(
      "lpad(text, width [, padding])",
      "Padded at the start, by default with spaces, or cut to `width` characters. A negative width gives NULL.",
      ["lpad('7', 4, 'ab')", "aba7"],
      padding(TextEnd.Left),
    ),
    scalar(
      "rpad(text, width [, padding])",
      "As `lpad`, padded at the end.",
      ["rpad('7', 3, '.')", "7.."],
      padding(TextEnd.Right),
    ),
    scalar("repeat(text, count)", "That many copies.", ["repeat('ab', 2)", "abab"], ([text, count]) =>
      call("repeat", VARCHAR, [toText(text), toBigint(count)]),
    ),
    scalar(
      "reverse(text)",
      "The characters, or an ARRAY's elements, last first.",
      ["reverse('größe')", "eßörg"],
      ([input]) => (input.type.kind === "ARRAY" ? reversedArray(input) : call("reverse", VARCHAR, [toText(input)])),
    ),
    scalar(
      "split_part(text, delimiter, n)",
      "The nth part, counted from the end if `n` is negative; empty text if there is none. An empty delimiter splits into characters.",
      ["split_part('a/b/c', '/', -1)", "c"],
      ([text, delimiter, part]) => call("split_part", VARCHAR, [toText(text), toText(delimiter), toBigint(part)]),
    ),
    scalar("ascii(text)", "The first byte, or 0 for empty text.", ["ascii('Az')", 65], onText("ascii", INT)),
    scalar(
      "hex(value)",
      "A BIGINT, or the bytes of text or binary, in hexadecimal.",
      ["hex(255) || hex('é')", "FFC3A9"],
      ([input]) =>
        isNumeric(input.type)
          ? call("hex_of_integer", VARCHAR, [toBigint(input)])
          : call("hex", VARCHAR, [toBytes(input)]),
    ),
  ],
  implementations: {
    ...CASE_CHANGES,
    length: byKernel("textByteLengths"),
    char_length: byKernel("textCharacterLengths"),
    concat: byKernel("textJoin"),
    concat_ws: {
      handlesNulls: true,
      run: (call) => withKernelCall(call, call.kernels.textJoin, call.args[0].valid && call.full(0).valid),
    },
    substr: byKernel("textSubstrings"),
    right: byKernel("textSuffixes"),
    trim: byKernel("textTrim"),
    replace: byKernel("textReplace"),
    locate: byKernel("textLocate"),
    has_affix: byKernel("textHasAffix"),
    pad: byKernel("textPad"),
    repeat: byKernel("textRepeat"),
    reverse: byKernel("textReverse"),
    split_part: byKernel("textSplitPart"),
    ascii: byKernel("textFirstBytes"),
    hex: byKernel("hexOfBytes"),
    hex_of_integer: byKernel("hexOfIntegers"),
  },
};
