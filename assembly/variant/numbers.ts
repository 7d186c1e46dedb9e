// Trusted Variants where a number is wanted.
import { arenaAllocate } from "../core/arena";
import { compare128, fitsInt64, remainderHigh, remainderLow, resultHigh, resultLow, scaleDown128 } from "../number/int128";
import { scannedDouble, scannedExact, scannedIsInteger, scannedLosesDigits } from "../number/parse";
import { floatingAsDecimal } from "../number/shortest";
import { bytesLength, bytesStart, isNumberType, Primitive, typeOf, variantSlot } from "./layout";
import { scanWholeNumber } from "./number-text";
import { packedCopy } from "./rows";
import { encodeDecimal, encodePrimitive, MAX_FIXED_BYTES, narrowestDecimal, narrowestInt } from "./scalars";
import { EXACT_LIMIT, isFloatingType, numberAsDecimal, numberAsDouble } from "./values";

/** Encodes the number that a boolean or string stands for, typed as JSON's numbers are. Returns 0 if there is none. */
function encodeAsNumber(arena: usize, to: usize, value: usize, type: Primitive): u32 {
  if (type == Primitive.True || type == Primitive.False) return encodePrimitive(to, Primitive.Int8, <u64>(type == Primitive.True));
  if (type != Primitive.String || !scanWholeNumber(bytesStart(value), bytesLength(value))) return 0;
  const number = scannedDouble(arena);
  const scale = scannedIsInteger || scannedLosesDigits(number) ? scannedExact(to) : -1;
  if (scale < 0) return isFinite(number) ? encodePrimitive(to, Primitive.Double, reinterpret<u64>(number)) : 0;
  const low = load<u64>(to);
  const high = load<i64>(to, 8);
  if (scale == 0 && fitsInt64(low, high)) return encodePrimitive(to, narrowestInt(low), low);
  return encodeDecimal(to, narrowestDecimal(low, high, scale), low, high, scale);
}

/** `out` starts zeroed. Returns the number of NULLs. */
export function variantNumberRows(arena: usize, slots: usize, count: u32, out: usize, valid: usize): u32 {
  const parsed = arenaAllocate(arena, MAX_FIXED_BYTES);
  let nulls: u32 = 0;
  for (let row: u32 = 0; row < count; row++) {
    const slot = variantSlot(slots, row);
    const result = variantSlot(out, row);
    const type = slot.value ? typeOf(slot.value) : Primitive.Null;
    if (isNumberType(type)) result.copyFrom(slot);
    else {
      const size = encodeAsNumber(arena, parsed, slot.value, type);
      if (size) result.setScalar(packedCopy(arena, parsed, size), size);
      else nulls++;
    }
    store<u8>(valid + row, <u8>(result.value != 0));
  }
  return nulls;
}

/** Whether an int or decimal is whole and yet differs from `nearest`. */
function losesDigits(value: usize, type: Primitive, nearest: f64): bool {
  const scale = numberAsDecimal(value, type);
  scaleDown128(resultLow, resultHigh, scale, false);
  if (remainderLow | remainderHigh) return false;
  const low = resultLow;
  const high = resultHigh;
  return floatingAsDecimal(nearest, false) < 0 || compare128(low, high, resultLow, resultHigh) != 0;
}

/** Rows that are numbers or NULL, to doubles. Stops at an integer that no double equals, and returns its row; else `count`. */
export function variantDoubleRows(slots: usize, count: u32, out: usize): u32 {
  for (let row: u32 = 0; row < count; row++, out += 8) {
    const value = variantSlot(slots, row).value;
    let number: f64 = 0;
    if (value) {
      const type = typeOf(value);
      number = numberAsDouble(value, type);
      if (abs(number) >= EXACT_LIMIT && !isFloatingType(type) && losesDigits(value, type, number)) return row;
    }
    store<f64>(out, number);
  }
  return count;
}

export function variantHasNumber(slots: usize, count: u32): bool {
  for (let row: u32 = 0; row < count; row++) {
    const value = variantSlot(slots, row).value;
    if (value && isNumberType(typeOf(value))) return true;
  }
  return false;
}
