// What trusted Variant scalars stand for, whatever their width.
import { decimalToDouble, setResult } from "../number/int128";
import { floatingAsDecimal } from "../number/shortest";
import { SECONDS_PER_DAY } from "../time/civil";
import { momentFromMicros, momentFromNanos, setMoment } from "../time/moment";
import { decimalHigh, decimalLow, decimalScale, intValue, isDecimalType, isIntType, Primitive } from "./layout";

// @ts-ignore: decorator
@inline
export function isFloatingType(type: Primitive): bool {
  return type == Primitive.Double || type == Primitive.Float;
}

// @ts-ignore: decorator
@inline
export function isUtcType(type: Primitive): bool {
  return type == Primitive.TimestampUtc || type == Primitive.TimestampUtcNanos;
}

/** The double nearest to any number. */
export function numberAsDouble(value: usize, type: Primitive): f64 {
  if (type == Primitive.Double) return load<f64>(value, 1);
  if (isIntType(type)) return <f64>intValue(value);
  return type == Primitive.Float ? <f64>load<f32>(value, 1) : decimalToDouble(decimalLow(value), decimalHigh(value), decimalScale(value));
}

/** Every integer of smaller magnitude is a double. */
export const EXACT_LIMIT: f64 = 9007199254740992;

/** In a vector of the type MIXED_NUMBER. Even -0 would, since `min` and `max` give it back as 0. */
export function standsForInt(number: f64): bool {
  return abs(number) < EXACT_LIMIT && trunc(number) == number;
}

/** Leaves any number, unscaled, as the int128 result and returns its scale. See `floatingAsDecimal`. */
export function numberAsDecimal(value: usize, type: Primitive): i32 {
  if (isIntType(type)) {
    const integer = intValue(value);
    setResult(integer, integer >> 63);
    return 0;
  }
  if (!isDecimalType(type)) return floatingAsDecimal(numberAsDouble(value, type), type == Primitive.Float);
  setResult(decimalLow(value), decimalHigh(value));
  return decimalScale(value);
}

/** Sets the moment from a date, time or timestamp, as it is stored: a UTC one stays UTC. False for other types. */
export function loadMoment(value: usize, type: Primitive): bool {
  const count = load<i64>(value, 1);
  if (type == Primitive.Date) setMoment(<i64>(<i32>count) * SECONDS_PER_DAY, 0);
  else if (type == Primitive.Timestamp || type == Primitive.TimestampUtc || type == Primitive.Time) momentFromMicros(count);
  else if (type == Primitive.TimestampNanos || type == Primitive.TimestampUtcNanos) momentFromNanos(count, count >> 63);
  else return false;
  return true;
}
