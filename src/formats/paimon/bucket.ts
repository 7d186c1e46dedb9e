import type { Bound, Condition } from "../../core/scan-request.js";
import { isInteger } from "../../core/types.js";
import { encodeRow, floorDivide, MAX_COMPACT_DIGITS } from "./binary-row.js";
import { listedFields, type TableSchema } from "./schema.js";
import { mayLoseNanos } from "./statistics.js";
import type { PaimonField, PaimonType } from "./types.js";

const HASH_SEED = 42;
/** More keys than this would reach nearly every bucket anyway. */
const MAX_KEYS = 1000;

type KeyValue = boolean | bigint | Uint8Array;

/** MurmurHash3 (x86, 32 bits) of a row, whose length is a multiple of 8. */
export function hashRow(row: Uint8Array): number {
  const rotate = (word: number, bits: number) => (word << bits) | (word >>> (32 - bits));
  const view = new DataView(row.buffer, row.byteOffset, row.length);
  let hash = HASH_SEED;
  for (let at = 0; at < row.length; at += 4) {
    hash ^= Math.imul(rotate(Math.imul(view.getInt32(at, true), 0xcc9e2d51), 15), 0x1b873593);
    hash = (Math.imul(rotate(hash, 13), 5) + 0xe6546b64) | 0;
  }
  hash ^= row.length;
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return hash ^ (hash >>> 16);
}

/** The columns that choose a row's bucket; none if the table's buckets do not follow from its values. */
export function bucketKeyOf(schema: TableSchema): readonly PaimonField[] {
  if (!(Number(schema.options.get("bucket")) > 0)) return [];
  const listed = listedFields(schema, schema.options.get("bucket-key"));
  return listed.length > 0 ? listed : schema.trimmedKeys;
}

/** Tells whether a bucket, of so many, may hold wanted rows. Undefined unless the condition fixes the whole bucket key. */
export function bucketTest(
  schema: TableSchema,
  condition: Condition,
): ((bucket: number, totalBuckets: number) => boolean) | undefined {
  const fields = bucketKeyOf(schema);
  const functionName = schema.options.get("bucket-function.type")?.toLowerCase() ?? "default";
  const isModulo = functionName === "mod" && fields.length === 1 && isInteger(fields[0].type);
  if (fields.length === 0 || !(isModulo || functionName === "default")) return undefined;
  if (fields.some(({ declared }) => hashesByWriter(declared))) return undefined;

  let keys: KeyValue[][] = [[]];
  for (const field of fields) {
    const values = possibleValues(condition, field);
    if (!values || keys.length * values.length > MAX_KEYS) return undefined;
    keys = keys.flatMap((key) => values.map((value) => [...key, value]));
  }
  const types = fields.map((field) => field.declared);
  const bucketOf = (key: KeyValue[], total: number) =>
    isModulo
      ? Number(floorDivide(key[0] as bigint, BigInt(total))[1])
      : Math.abs(hashRow(encodeRow(types, key)) % total);
  const byTotal = new Map<number, Set<number>>();
  return (bucket, total) => {
    if (total <= 0) return true;
    const buckets = byTotal.get(total) ?? new Set(keys.map((key) => bucketOf(key, total)));
    byTotal.set(total, buckets);
    return buckets.has(bucket);
  };
}

/** PyPaimon drops nanoseconds, and gives some wide decimals, such as -128, a byte more than Java does. */
function hashesByWriter(type: PaimonType): boolean {
  return mayLoseNanos(type) || (type.root === "DECIMAL" && type.precision > MAX_COMPACT_DIGITS);
}

/** Values among which the column's must be, or undefined if the condition does not list them. */
function possibleValues(condition: Condition, field: PaimonField): KeyValue[] | undefined {
  if ("parts" in condition) {
    const lists = condition.parts.map((part) => possibleValues(part, field));
    const known = lists.filter((list) => list !== undefined);
    if (condition.kind === "and") return known.sort((a, b) => a.length - b.length)[0];
    return known.length === lists.length ? known.flat() : undefined;
  }
  if (condition.kind !== "compare" || condition.comparison !== "=" || condition.through !== "none") return undefined;
  if (condition.target.column !== field.name || condition.target.path.length > 0) return undefined;
  const value = storedForm(condition.bound, field.declared);
  return value === undefined ? undefined : [value];
}

/** The only value of the type that can equal the bound. */
function storedForm(bound: Bound, { root, sql }: PaimonType): KeyValue | undefined {
  switch (bound.kind) {
    case "boolean":
      return root === "BOOLEAN" ? bound.value : undefined;
    case "text":
      return sql.kind === "VARCHAR" ? new TextEncoder().encode(bound.value) : undefined;
    case "date":
      return root === "DATE" ? bound.days : undefined;
    case "datetime":
      return root === "TIMESTAMP" ? bound.nanos : undefined;
    case "exact": {
      if (sql.kind !== "DECIMAL" && !isInteger(sql)) return undefined;
      const scale = sql.kind === "DECIMAL" ? sql.scale : 0;
      return (bound.unscaled * 10n ** BigInt(scale)) / 10n ** BigInt(bound.scale);
    }
    default:
      return undefined;
  }
}
