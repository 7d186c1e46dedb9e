// The names of a partition's directories, which no manifest records: each writer spells them from the values.
import { decimalText, shortestFloat } from "../variant/value-text.js";
import { type Datum, floorDivide, NANOS_PER_MS } from "./binary-row.js";
import { badTable, unsupported } from "./failures.js";
import { isEnabled, type TableSchema } from "./schema.js";
import type { PaimonType } from "./types.js";

const MS_PER_DAY = 86_400_000;
const NANOS_PER_SECOND = 1000n * NANOS_PER_MS;

const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

/** The directory of a partition's buckets, from the table's root: empty, or ending in a slash. */
export function partitionDirectory(schema: TableSchema, values: readonly Datum[]): string {
  const isLegacy = isEnabled(schema, "partition.legacy-name", true);
  const segments = segmentsOf(schema, values, (value, type) => spell(value, type, isLegacy), escapeName);
  const base = schema.options.get("data-file.path-directory")?.replace(/\/+$/, "");
  if (base !== undefined && /^\/|:|(^|\/)\.\.(\/|$)/.test(base)) {
    throw unsupported("A data-file.path-directory outside the table");
  }
  return (base ? `${base}/` : "") + segments;
}

/**
 * Where PyPaimon puts the same partition: it prints values as Python does, escapes nothing, and ignores
 * `data-file.path-directory`. Undefined if such a path could lead out of the table.
 */
export function pythonPartitionDirectory(schema: TableSchema, values: readonly Datum[]): string | undefined {
  const directory = segmentsOf(schema, values, spellAsPython, (text) => text);
  return /(^|[/\\])\.\.?[/\\]|\0/.test(directory) ? undefined : directory;
}

function segmentsOf(
  { options, partitionKeys }: TableSchema,
  values: readonly Datum[],
  print: (value: Exclude<Datum, null>, type: PaimonType) => string,
  encode: (text: string) => string,
): string {
  const blank = options.get("partition.default-name") ?? "__DEFAULT_PARTITION__";
  const segments = partitionKeys.map(({ name, declared }, index) => {
    const value = values[index];
    const text = value === null ? "" : print(value, declared);
    return `${encode(name)}=${encode(isBlank(text) ? blank : text)}/`;
  });
  return segments.join("");
}

/** As Java's `Character.isWhitespace` has it, which leaves out the spaces that do not break. */
function isBlank(text: string): boolean {
  const isSeparator = (character: string) => character >= "\x1c" && character <= "\x1f";
  return (
    !/[\u00a0\u2007\u202f]/.test(text) && [...text].every((each) => /[\t-\r\p{Z}]/u.test(each) || isSeparator(each))
  );
}

function escapeName(text: string): string {
  return text.replace(/[^ -~\x80-\uffff]|["#%'*/:=?\\{}[\]^]/g, (character) => {
    return `%${character.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`;
  });
}

/** A value as Java prints it: through `toString` for legacy names, and otherwise through a cast. */
function spell(value: Exclude<Datum, null>, { root, sql, precision }: PaimonType, isLegacy: boolean): string {
  if (typeof value === "number") return spellFloating(value, sql.kind === "FLOAT");
  if (typeof value === "object") {
    if (sql.kind === "VARBINARY" && isLegacy) throw unsupported(`A partition of type ${root}`);
    return decoder.decode(value);
  }
  if (typeof value === "boolean") return `${value}`;
  switch (sql.kind) {
    case "DECIMAL":
      return decimalText(value, sql.scale);
    case "DATE":
      return isLegacy ? `${value}` : isoText(Number(value) * MS_PER_DAY).slice(0, -14);
    case "TIME": {
      const milliseconds = Number(value / NANOS_PER_MS);
      const fraction = `${milliseconds % 1000}`.padStart(3, "0").replace(/0{1,2}$/, "");
      const clock = isoText(milliseconds).slice(11, 19) + (precision > 0 ? `.${fraction.slice(0, precision)}` : "");
      return isLegacy ? `${milliseconds}` : clock;
    }
    case "DATETIME":
      return spellTimestamp(value, precision, isLegacy);
    default:
      return `${value}`;
  }
}

/** Numbers that Python would give an exponent, and binary values, are not covered. */
function spellAsPython(value: Exclude<Datum, null>, type: PaimonType): string {
  if (typeof value === "boolean") return value ? "True" : "False";
  if (typeof value === "number" && Number.isInteger(value)) return value.toFixed(1);
  if (typeof value === "number") return `${value}`;
  if (typeof value !== "bigint" || !type.root.startsWith("TIME")) return spell(value, type, false);
  const digits = value % NANOS_PER_SECOND === 0n ? 0 : value % 1000n === 0n ? 6 : 9;
  const text = spellTimestamp(value, digits, false);
  return type.root === "TIME" ? text.slice("1970-01-01 ".length) : type.root === "TIMESTAMP" ? text : `${text}+00:00`;
}

function spellTimestamp(nanos: bigint, precision: number, isLegacy: boolean): string {
  const [seconds, rest] = floorDivide(nanos, NANOS_PER_SECOND);
  const whole = isoText(Number(seconds) * 1000).slice(0, -5);
  const digits = `${rest}`.padStart(9, "0");
  if (isLegacy) return rest === 0n ? whole.replace(/:00$/, "") : `${whole}.${digits.replace(/(000)+$/, "")}`;
  const fraction = digits.replace(/0+$/, "").padEnd(precision, "0");
  return whole.replace("T", " ") + (fraction && `.${fraction}`);
}

function isoText(milliseconds: number): string {
  const date = new Date(milliseconds);
  if (Number.isNaN(date.getTime())) throw badTable("a partition's time is out of range");
  return date.toISOString();
}

function spellFloating(value: number, isSingle: boolean): string {
  if (!Number.isFinite(value)) return `${value}`;
  if (value === 0) return Object.is(value, -0) ? "-0.0" : "0.0";
  const shortest = isSingle ? shortestFloat(value) : value;
  const isPlain = Math.abs(shortest) >= 1e-3 && Math.abs(shortest) < 1e7;
  const [mantissa, exponent] = isPlain ? [`${shortest}`] : shortest.toExponential().split(/e\+?/);
  return (mantissa.includes(".") ? mantissa : `${mantissa}.0`) + (exponent ? `E${exponent}` : "");
}
