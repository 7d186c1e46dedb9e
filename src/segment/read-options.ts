// How to read files, as `files(…)` and `db.load` are told.
import { VarietalError } from "../core/errors.js";
import { didYouMean } from "../core/nearest.js";
import type { CsvOptions } from "../formats/csv/options.js";

export type { CsvOptions };

export const FILE_FORMATS = ["json", "csv", "parquet", "avro", "arrow", "text"] as const;
export type FileFormat = (typeof FILE_FORMATS)[number];

export interface ReadOptions {
  /** Without it, each file's name or first bytes tell. */
  readonly format?: FileFormat;
  readonly badRecords?: "fail" | "skip";
  /** Of JSON, CSV or text that is not UTF-8: any label that `TextDecoder` knows. */
  readonly encoding?: string;
  readonly csv?: CsvOptions;
}

interface Rule {
  readonly expected: string;
  accepts(value: unknown): boolean;
  /** From the text of a property. */
  parse?(text: string): unknown;
}

const matching = (pattern: RegExp, expected: string): Rule => ({
  expected,
  accepts: (value) => typeof value === "string" && pattern.test(value),
  parse: (text) => (text === "\\t" ? "\t" : text),
});
const oneOf = (...choices: readonly string[]): Rule => ({
  expected: `one of ${choices.map((choice) => `'${choice}'`).join(", ")}`,
  accepts: (value) => choices.includes(value as string),
  parse: (text) => text.toLowerCase(),
});
const FLAG: Rule = {
  expected: "true or false",
  accepts: (value) => typeof value === "boolean",
  parse: (text) => (/^(true|false)$/i.test(text) ? text.length === 4 : text),
};
const TEXT: Rule = { expected: "text", accepts: (value) => typeof value === "string" };
const CHARACTER = matching(/^[^\n\r\x80-\uffff]$/, "one ASCII character");
const MARK = matching(/^[!-~]?$/, "one ASCII character, or none");

const RULES: Readonly<Record<Exclude<keyof ReadOptions, "csv">, Rule>> = {
  format: oneOf(...FILE_FORMATS),
  badRecords: oneOf("fail", "skip"),
  encoding: { expected: "an encoding such as 'windows-1252' or 'utf-16le'", accepts: isEncoding },
};

const CSV_RULES: Readonly<Record<keyof CsvOptions, Rule>> = {
  delimiter: CHARACTER,
  quote: MARK,
  escape: MARK,
  header: FLAG,
  names: {
    expected: "a list of names",
    accepts: (value) => Array.isArray(value) && value.length > 0 && value.every((name) => typeof name === "string"),
    parse: (text) => text.split(","),
  },
  skipLines: { expected: "a count", accepts: (value) => Number.isInteger(value) && Number(value) >= 0, parse: Number },
  skipPrefix: TEXT,
  nullText: TEXT,
  decimal: oneOf(".", ","),
  dateOrder: oneOf("dmy", "mdy", "ymd"),
  trimSpaces: FLAG,
  allText: FLAG,
  padRows: FLAG,
  keepBlankRows: FLAG,
  keepRepeatedHeaders: FLAG,
  multiValueDelimiter: CHARACTER,
};

function isEncoding(label: unknown): boolean {
  try {
    return typeof label === "string" && new TextDecoder(label).encoding !== "";
  } catch {
    return false;
  }
}

const propertyOf = (option: string): string => option.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);

/** What `files(…)` takes besides the path. */
export const READ_PROPERTIES = Object.keys({ ...RULES, ...CSV_RULES }).map(propertyOf);

function checked(name: string, value: unknown, { expected, accepts }: Rule): unknown {
  if (value === undefined || accepts(value)) return value;
  throw new VarietalError(name === "format" ? "UNSUPPORTED" : "INVALID_ARGUMENT", `${name} must be ${expected}`);
}

export function readOptionsOf(properties: ReadonlyMap<string, string>): ReadOptions {
  const parse = (rules: Readonly<Record<string, Rule>>) =>
    Object.fromEntries(
      Object.entries(rules).flatMap(([option, rule]) => {
        const text = properties.get(propertyOf(option));
        return text === undefined ? [] : [[option, checked(propertyOf(option), rule.parse?.(text) ?? text, rule)]];
      }),
    );
  return { ...parse(RULES), csv: parse(CSV_RULES) };
}

export function checkReadOptions(options: ReadOptions): void {
  for (const [name, rule] of Object.entries(RULES)) checked(name, options[name as keyof typeof RULES], rule);
  for (const [name, value] of Object.entries(options.csv ?? {})) {
    if (!Object.hasOwn(CSV_RULES, name)) {
      const hint = didYouMean(name, Object.keys(CSV_RULES));
      throw new VarietalError("INVALID_ARGUMENT", `There is no option csv.${name}`, { hint });
    }
    checked(`csv.${name}`, value, CSV_RULES[name as keyof CsvOptions]);
  }
}
