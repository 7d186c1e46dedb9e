// Splits trusted Variants into the values of one family, unboxed, and the rest.
import { Family } from "../../src/formats/variant/abi";
import { hasAtMostDigits, MAX_DIGITS } from "../number/int128";
import { bytesLength, bytesStart, decimalHigh, decimalLow, decimalScale, intValue, isDecimalType, isIntType, Primitive, typeOf, variantSlot } from "./layout";
import { setBytesSlot } from "./rows";
import { numberAsDouble, standsForInt } from "./values";

const MAX_NARROW_DIGITS: u32 = 18;

/** Writes each row's family as a byte, and counts them in `u32`s that start at 0. Returns whether a decimal needs 128 bits. */
export function variantFamilies(slots: usize, count: u32, families: usize, counts: usize): bool {
  let hasWide = false;
  for (let row: u32 = 0; row < count; row++) {
    const value = variantSlot(slots, row).value;
    const type = value ? typeOf(value) : Primitive.Null;
    let family = Family.Other;
    if (type == Primitive.String) family = Family.String;
    else if (isIntType(type)) family = Family.Int;
    else if (type == Primitive.Double) family = Family.Double;
    else if (type <= Primitive.False) family = type == Primitive.Null ? Family.Null : Family.Boolean;
    else if (isDecimalType(type)) {
      const isNarrow = hasAtMostDigits(decimalLow(value), decimalHigh(value), MAX_NARROW_DIGITS);
      if (isNarrow || hasAtMostDigits(decimalLow(value), decimalHigh(value), MAX_DIGITS)) family = Family.Decimal + <i32>decimalScale(value);
      if (!isNarrow) hasWide = true;
    }
    store<u8>(families + row, family);
    const counter = counts + (<usize>family << 2);
    store<u32>(counter, load<u32>(counter) + 1);
  }
  return hasWide;
}

/** Moves the ints into the family of the doubles, unless MIXED_NUMBER could not tell some of them apart again. */
export function variantMixNumbers(slots: usize, families: usize, count: u32): bool {
  for (let row: u32 = 0; row < count; row++) {
    const family = <i32>load<u8>(families + row);
    if (family != Family.Int && family != Family.Double) continue;
    const value = variantSlot(slots, row).value;
    if (standsForInt(numberAsDouble(value, typeOf(value))) != (family == Family.Int)) return false;
  }
  for (let at = families; at < families + count; at++) if (load<u8>(at) == Family.Int) store<u8>(at, Family.Double);
  return true;
}

/** Unboxes the rows of one family. `out` starts zeroed. */
export function variantUnboxFamily(slots: usize, families: usize, count: u32, family: Family, out: usize, slotBytes: u32, valid: usize): void {
  for (let row: u32 = 0; row < count; row++, out += slotBytes) {
    const belongs = load<u8>(families + row) == family;
    store<u8>(valid + row, <u8>belongs);
    if (!belongs) continue;
    const value = variantSlot(slots, row).value;
    if (family == Family.String) setBytesSlot(out, bytesStart(value), bytesLength(value));
    else if (family == Family.Int) store<i64>(out, intValue(value));
    else if (family == Family.Double) store<f64>(out, numberAsDouble(value, typeOf(value)));
    else if (family == Family.Boolean) store<u8>(out, <u8>(typeOf(value) == Primitive.True));
    else {
      store<u64>(out, decimalLow(value));
      if (slotBytes == 16) store<i64>(out, decimalHigh(value), 8);
    }
  }
}

/** Lists the rows that have a value and are not of this family, with their slots. */
export function variantPatchesBeside(slots: usize, families: usize, count: u32, family: Family, rows: usize, patches: usize): void {
  for (let row: u32 = 0; row < count; row++) {
    const own = <i32>load<u8>(families + row);
    if (own == Family.Null || own == family) continue;
    store<u32>(rows, row);
    variantSlot(patches).copyFrom(variantSlot(slots, row));
    rows += 4;
    patches += 16;
  }
}

/** A byte a row: its `Primitive`, or `nullCode`. */
export function variantTypeCodes(slots: usize, count: u32, nullCode: u32, codes: usize): void {
  for (let row: u32 = 0; row < count; row++) {
    const value = variantSlot(slots, row).value;
    store<u8>(codes + row, value ? <u32>typeOf(value) : nullCode);
  }
}
