import { Layout } from "../../core/abi.js";
import type { Arena } from "../../core/arena.js";
import type { Path } from "../../core/path.js";
import {
  BIGINT,
  BOOLEAN,
  DOUBLE,
  decimal,
  layoutOf,
  MAX_DECIMAL_DIGITS,
  MIXED_NUMBER,
  type SqlType,
  slotBytes,
  VARCHAR,
  VARIANT,
} from "../../core/types.js";
import { type Address, allNull, type Flat, flat, type Patched, type Vector } from "../../core/vector.js";
import { FAMILY_COUNT, Family } from "./abi.js";
import { buildVariants } from "./builder.js";
import { fillFlat, scalarArguments } from "./columns.js";
import { buildPathTrie } from "./path-trie.js";
import { dropVariantNulls } from "./query.js";

/** Below this share of rows with a value, listing them beats a slot for every row. */
const SPARSE_SHARE = 1 / 8;
/** JSON writes 3.0 as `3`, so most columns of fractions hold integers too. With this many doubles, they share a vector. */
const MIXED_SHARE = 1 / 64;
const NARROW_DECIMAL_DIGITS = 18;

/** `CAST(… AS VARIANT)`. Text is not parsed, a TIME keeps microseconds, and a MAP becomes an object. */
export function boxVariants(arena: Arena, vector: Flat): Flat {
  const { kernels } = arena.runtime;
  const { type, length, data, valid } = vector;
  if (layoutOf(type) !== Layout.Variant) {
    const slots = arena.allocate(length * slotBytes(VARIANT));
    kernels.variantBoxRows(arena.address, data, valid, length, ...scalarArguments(type), slots);
    return flat(VARIANT, length, slots, valid);
  }
  const maps = mapsWithin(type);
  if (maps.length === 0) return type.kind === "VARIANT" ? vector : { ...vector, type: VARIANT };
  return buildVariants(arena, VARIANT, (builder, scratch) => {
    kernels.variantBoxMaps(scratch.address, builder, buildPathTrie(scratch, maps).root, data, length);
  });
}

/** The paths to a type's MAPs, in which index 0 stands for every element or map value. */
function mapsWithin(type: SqlType): Path[] {
  const under = (step: string | number, inner: SqlType): Path[] => mapsWithin(inner).map((path) => [step, ...path]);
  if (type.kind === "MAP") return [[], ...under(0, type.value)];
  if (type.kind === "ARRAY") return under(0, type.element);
  return type.kind === "STRUCT" ? type.fields.flatMap((field) => under(field.name, field.type)) : [];
}

/**
 * The same values, with Variant nulls as SQL NULL, in the form that is cheapest to work on: unboxed if they are of one
 * family, patched if most are or if few rows have one, and otherwise boxed. Strings and patches point into the input.
 */
export function unboxVariants(arena: Arena, boxed: Flat): Vector {
  const { runtime } = arena;
  const { kernels } = runtime;
  const { data, length } = boxed;
  return arena.withScratch((scratch) => {
    const families = scratch.allocate(length);
    const countsAt = scratch.allocateZeroed(FAMILY_COUNT * 4);
    const hasWideDecimal = kernels.variantFamilies(data, length, families, countsAt) !== 0;
    const counts = Array.from(runtime.u32.subarray(countsAt >>> 2, (countsAt >>> 2) + FAMILY_COUNT));
    const present = length - counts[Family.Null];
    if (present === 0) return allNull(arena, VARIANT, length);
    if (present < length * SPARSE_SHARE) {
      return patch(arena, boxed, families, Family.Null, present, allNull(arena, BOOLEAN, length));
    }

    const isMixed =
      counts[Family.Int] > 0 &&
      counts[Family.Double] > counts[Family.Int] * MIXED_SHARE &&
      kernels.variantMixNumbers(data, families, length) !== 0;
    if (isMixed) [counts[Family.Double], counts[Family.Int]] = [counts[Family.Double] + counts[Family.Int], 0];
    const most = Math.max(...counts.slice(Family.Boolean));
    if (most * 2 < present) return dropVariantNulls(arena, boxed);
    const family: Family = counts.indexOf(most, Family.Boolean);
    const type = isMixed && family === Family.Double ? MIXED_NUMBER : unboxedType(family, hasWideDecimal);
    const base = fillFlat(arena, type, length, (out, valid) => {
      kernels.variantUnboxFamily(data, families, length, family, out, slotBytes(type), valid);
      return length - most;
    });
    return most === present ? base : patch(arena, boxed, families, family, present - most, base);
  });
}

function unboxedType(family: Family, hasWideDecimal: boolean): SqlType {
  if (family < Family.Decimal) return [BOOLEAN, BIGINT, DOUBLE, VARCHAR][family - Family.Boolean];
  const scale = family - Family.Decimal;
  return decimal(hasWideDecimal || scale > NARROW_DECIMAL_DIGITS ? MAX_DECIMAL_DIGITS : NARROW_DECIMAL_DIGITS, scale);
}

function patch(
  arena: Arena,
  { data, length }: Flat,
  families: Address,
  baseFamily: Family,
  count: number,
  base: Patched["base"],
): Patched {
  const rows = arena.allocate(count * 4);
  const patches = flat(VARIANT, count, arena.allocate(count * slotBytes(VARIANT)));
  arena.runtime.kernels.variantPatchesBeside(data, families, length, baseFamily, rows, patches.data);
  return { form: "patched", length, base, rows, patches };
}
