// Turns a problem that the parser found into an error that names its likely cause.

import { VarietalError } from "../../core/errors.js";
import type { Runtime } from "../../core/runtime.js";
import { ENCODING_HINT } from "../records.js";
import { MAX_DEPTH } from "../variant/encoding.js";
import { isBlank, NEWLINE, rawText } from "./bytes.js";
import type { JsonText, Progress } from "./parser.js";
import { Problem } from "./states.js";

export interface Diagnosis {
  /** Lacks the file, line and column. */
  readonly error: VarietalError;
  /** The byte to blame, from the start of the text. */
  readonly offset: number;
}

interface Cause {
  readonly reason: string;
  readonly hint: string;
}

const EXCERPT_SIDE_BYTES = 40;
const FIX_RECORD = "Correct or remove this record.";

const EXPECTED: Readonly<Record<Problem, string>> = {
  [Problem.None]: "nothing",
  [Problem.ExpectedValue]: "a value",
  [Problem.ExpectedKey]: "a key in double quotes",
  [Problem.ExpectedColon]: "':' after the key",
  [Problem.ExpectedFieldEnd]: "',' or '}'",
  [Problem.ExpectedElementEnd]: "',' or ']'",
  [Problem.ExpectedLineEnd]: "the end of the line after a record",
  [Problem.ExpectedFileEnd]: "the end of the file after the array",
  [Problem.ControlInString]: "the string's closing quote",
  [Problem.BadEscape]: "an escape",
  [Problem.BadUtf8]: "UTF-8",
  [Problem.BadNumber]: "a number",
  [Problem.NumberTooLarge]: "a smaller number",
  [Problem.TooDeep]: "less nesting",
};

const FIXED_CAUSES: Readonly<Partial<Record<Problem, Cause>>> = {
  [Problem.ControlInString]: {
    reason: "A JSON string holds a control character",
    hint: "Write it as an escape, such as \\t or \\u0001.",
  },
  [Problem.BadEscape]: {
    reason: "A JSON string has an invalid escape",
    hint: 'The escapes are \\" \\\\ \\/ \\b \\f \\n \\r \\t and \\u with four hex digits.',
  },
  [Problem.BadUtf8]: { reason: "The JSON text is not UTF-8; it may be Latin-1 or Windows-1252", hint: ENCODING_HINT },
  [Problem.BadNumber]: {
    reason: "A JSON number is malformed",
    hint: "A number has no leading zero, and has digits after its sign, its point and its e.",
  },
  [Problem.NumberTooLarge]: { reason: "A JSON number is too large for a double", hint: "Write it as a string." },
  [Problem.TooDeep]: { reason: `The JSON is nested more than ${MAX_DEPTH} levels deep`, hint: FIX_RECORD },
};

/** Tried in order on the offending bytes, outside strings. */
const FOREIGN_SYNTAX: readonly (Cause & { readonly pattern: RegExp })[] = [
  {
    pattern: /^(\xff\xfe|\xfe\xff|\0[^\0]\0|\0\0\0[^\0]|\0\0\xfe)/,
    reason: "The file is UTF-16 or UTF-32, not UTF-8",
    hint: ENCODING_HINT,
  },
  { pattern: /^(\/[/*]|#)/, reason: "JSON has no comments", hint: "Remove the comment." },
  { pattern: /^'/, reason: "JSON has no single quotes", hint: "Put keys and strings in double quotes." },
  {
    pattern: /^[-+]?(nan|inf|infinity)\b/i,
    reason: "JSON has no NaN or Infinity",
    hint: "Write null or a string instead.",
  },
  {
    pattern: /^(None|True|False|NULL|undefined)\b/,
    reason: "JSON has no such word",
    hint: "Write true, false or null.",
  },
];

export function diagnose(runtime: Runtime, text: JsonText, progress: Progress): Diagnosis {
  const bytes = runtime.u8.subarray(text.address, text.address + text.length);
  const cutAt = findCut(bytes, progress);
  const offset = cutAt ?? progress.problemAt;
  const { reason, hint } = cutAt === undefined ? findCause(bytes, progress) : cutShort(progress, cutAt);
  return { error: new VarietalError("BAD_JSON", reason, { hint, excerpt: excerptAround(bytes, offset) }), offset };
}

function cutShort({ problem, problemAt }: Progress, cutAt: number): Cause {
  const expected = problemAt >= cutAt ? `: expected ${EXPECTED[problem]}` : "";
  return { reason: `The JSON record is cut short${expected}`, hint: "Complete or remove it." };
}

function findCause(bytes: Uint8Array, { problem, problemAt }: Progress): Cause {
  const ahead = rawText(bytes.subarray(problemAt, problemAt + 12));
  const isInString = problem === Problem.BadUtf8 || problem === Problem.BadEscape;
  const known = (!isInString && FOREIGN_SYNTAX.find(({ pattern }) => pattern.test(ahead))) || FIXED_CAUSES[problem];
  if (known) return known;
  if (/^[\]}]/.test(ahead) && rawText(bytes.subarray(0, trimmedEnd(bytes, problemAt)).subarray(-1)) === ",") {
    return { reason: `JSON allows no trailing comma before '${ahead[0]}'`, hint: "Remove the comma." };
  }
  const [found] = new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes.slice(problemAt, problemAt + 4));
  if (found === "\ufffd") return FIXED_CAUSES[Problem.BadUtf8] as Cause;
  const code = `U+${found.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
  const reason = `Invalid JSON: expected ${EXPECTED[problem]} but found ${/[!-~]/.test(found) ? `'${found}'` : code}`;
  if (problem === Problem.ExpectedFileEnd) {
    return {
      reason,
      hint: "A file that starts with so large an array is read as that one array. Give each its own file.",
    };
  }
  if (problemAt === 0) return { reason, hint: `${FIX_RECORD} If this is a file of another kind, set its "format".` };
  const isListed = problem === Problem.ExpectedLineEnd && found === ",";
  return { reason, hint: isListed ? "Remove the commas between records, or put them all in [ ]." : FIX_RECORD };
}

/** Where the record was cut off, if that is what went wrong. */
function findCut(bytes: Uint8Array, { consumed, problem, problemAt }: Progress): number | undefined {
  const endsLine = problemAt === bytes.length || /^\r?\n/.test(rawText(bytes.subarray(problemAt, problemAt + 2)));
  if (problem === Problem.ControlInString && endsLine) return problemAt;
  const lineEnd = truncatedLineEnd(bytes, consumed, problemAt);
  if (lineEnd !== undefined) return lineEnd;
  return problemAt === bytes.length ? trimmedEnd(bytes, problemAt) : undefined;
}

/**
 * The parser runs on past a truncated line of JSON Lines, may take the next line for a value, and fails at the start of
 * a later record. Returns the end of the record's first line if the text looks like that.
 */
function truncatedLineEnd(bytes: Uint8Array, recordAt: number, problemAt: number): number | undefined {
  const opener = bytes[recordAt];
  const startsRecord = (at: number): boolean => at === bytes.length || bytes[at] === opener || bytes[at] === 0xef;
  const firstBreak = bytes.indexOf(NEWLINE, recordAt);
  const parsedEnd = trimmedEnd(bytes, problemAt);
  if (firstBreak < 0 || firstBreak >= problemAt || !startsRecord(problemAt)) return undefined;
  if (problemAt < bytes.length && !bytes.subarray(parsedEnd, problemAt).includes(NEWLINE)) return undefined;
  if (parsedEnd <= firstBreak) return parsedEnd;
  const lastLine = bytes.lastIndexOf(NEWLINE, parsedEnd - 1) + 1;
  const firstEnd = trimmedEnd(bytes, firstBreak);
  const isNextLine = trimmedEnd(bytes, lastLine) === firstEnd;
  return isNextLine && startsRecord(lastLine) ? firstEnd : undefined;
}

function trimmedEnd(bytes: Uint8Array, end: number): number {
  return bytes.subarray(0, end).findLastIndex((byte) => !isBlank(byte)) + 1;
}

/** The line around `offset`, and a caret under that byte. */
function excerptAround(bytes: Uint8Array, offset: number): string {
  const decode = (start: number, end: number): string[] =>
    new TextDecoder()
      .decode(bytes.slice(Math.max(start, 0), end))
      .split(/\r?\n/)
      .map((line) => line.replace(/\s/g, " ").replace(/\p{Cc}/gu, "\ufffd"));
  const before = decode(offset - EXCERPT_SIDE_BYTES, offset);
  const after = decode(offset, offset + EXCERPT_SIDE_BYTES);
  const isClippedLeft = before.length === 1 && offset > EXCERPT_SIDE_BYTES;
  const isClippedRight = after.length === 1 && offset + EXCERPT_SIDE_BYTES < bytes.length;
  const left = isClippedLeft ? before[0].replace(/^\ufffd*/, "…") : before[before.length - 1];
  const right = isClippedRight ? after[0].replace(/\ufffd?$/, "…") : after[0];
  return `  ${left}${right}\n  ${" ".repeat([...left].length)}^`;
}
