// The getters and CAST: trusted Variants, or text, to a scalar SQL type. What does not convert or fit is NULL.
import { ScalarKind } from "../../src/formats/variant/abi";
import { arenaAllocate, arenaCreate, arenaFree } from "../core/arena";
import { Buffer } from "../core/buffer";
import { isUtf8 } from "../core/utf8";
import { decimalToFloat, fitsInt64, hasAtMostDigits, powerOfTen, rescale128, resultHigh, resultLow, scaleDown128, storeResult } from "../number/int128";
import { putShortNumber, scannedAtScale, scannedDigitCount, scannedDouble, scannedIsInteger, scannedIsNegative, scannedWord } from "../number/parse";
import { floatingAsDecimal } from "../number/shortest";
import { NANOS_PER_SECOND } from "../time/civil";
import { momentDays, momentFitsMicros, momentMicros, momentNanos, momentSecondOfDay, momentSeconds, momentToLocal, momentToNanos } from "../time/moment";
import { parseDateTime, parseTime } from "../time/parse";
import { bytesLength, bytesStart, intValue, isIntType, isNumberType, Primitive, typeOf, variantSlot } from "./layout";
import { parseBooleanWord, scanWholeNumber } from "./number-text";
import { appendBare, keepText } from "./print";
import { isValidRow, setBytesSlot, slotBytesOf } from "./rows";
import { isFloatingType, isUtcType, loadMoment, numberAsDecimal, numberAsDouble } from "./values";

/** No two decimals of so many digits are the same double, so one that reads back as a double is its shortest form. */
const UNIQUE_DIGITS: u32 = 15;
/** Any integer of so many digits is a BIGINT. */
const INT64_DIGITS: i64 = 18;

/** Each `from*` and `put*` writes the slot `out` and returns true, or leaves it alone and returns false. */
@unmanaged
export class Converter {
  kind: ScalarKind;
  precision: u32;
  scale: u32;
  isJson: bool;
  arena: usize;
  /** Lies in an arena of its own. */
  text: Buffer;

  static create(arena: usize, kind: ScalarKind, precision: u32, scale: u32, isJson: bool): Converter {
    const scratch = arenaCreate(arena);
    const converter = changetype<Converter>(arenaAllocate(scratch, offsetof<Converter>()));
    converter.kind = kind;
    converter.precision = precision;
    converter.scale = scale;
    converter.isJson = isJson;
    converter.arena = arena;
    converter.text = Buffer.create(scratch);
    return converter;
  }

  fromVariant(value: usize, metadata: usize, out: usize): bool {
    const type = typeOf(value);
    const kind = this.kind;
    if (type == Primitive.String) return this.fromText(bytesStart(value), bytesLength(value), out);
    if (type == Primitive.Null) return false;
    if (kind == ScalarKind.Varchar) {
      // JSON has no text for these but `null`.
      if (isFloatingType(type) && !isFinite(numberAsDouble(value, type))) return false;
      appendBare(this.text, value, metadata, this.isJson);
      keepText(this.arena, this.text, out);
      return true;
    }
    if (isNumberType(type)) return this.fromNumber(value, type, out);
    if (type <= Primitive.False) return this.fromBoolean(type == Primitive.True, out);
    if (kind == ScalarKind.Varbinary) {
      if (type == Primitive.Uuid) return putBytes(value + 1, 16, out);
      return type == Primitive.Binary && putBytes(bytesStart(value), bytesLength(value), out);
    }
    if (!loadMoment(value, type)) return false;
    if (type == Primitive.Time) return kind == ScalarKind.Time && putTimeOfDay(momentSeconds, out);
    if (isUtcType(type)) momentToLocal();
    return !(type == Primitive.Date && kind == ScalarKind.Time) && this.putMoment(out);
  }

  fromText(text: usize, length: u32, out: usize): bool {
    const kind = this.kind;
    if (kind >= ScalarKind.Varchar) return putBytes(text, length, out);
    if (kind >= ScalarKind.Date) return (kind == ScalarKind.Time ? parseTime(text, length) : parseDateTime(text, length)) && this.putMoment(out);
    const word = kind == ScalarKind.Boolean ? parseBooleanWord(text, length) : -1;
    if (word >= 0) return putBoolean(word == 1, out);
    if (!scanWholeNumber(text, length)) return false;
    if (kind == ScalarKind.BigInt && scannedIsInteger && scannedDigitCount <= INT64_DIGITS) {
      store<i64>(out, scannedIsNegative ? -scannedWord : scannedWord);
      return true;
    }
    if (kind == ScalarKind.Float || kind == ScalarKind.Double) {
      const number = scannedDouble(this.arena);
      return isFinite(number) && this.putFloating(number, out);
    }
    if (kind >= ScalarKind.Decimal) return scannedAtScale(this.scale, this.text.start) && this.putScanned(out);
    return scannedIsInteger && scannedAtScale(0, this.text.start) && this.putScanned(out);
  }

  private fromBoolean(value: bool, out: usize): bool {
    if (this.kind == ScalarKind.Boolean) return putBoolean(value, out);
    if (this.kind <= ScalarKind.LargeInt) return this.putExact(<u64>value, 0, out);
    return this.kind <= ScalarKind.Double && this.putFloating(<f64>value, out);
  }

  private fromNumber(value: usize, type: Primitive, out: usize): bool {
    const kind = this.kind;
    if (kind == ScalarKind.Boolean) return this.isJson && putBoolean(numberAsDouble(value, type) != 0, out);
    if (kind > ScalarKind.WideDecimal) return false;
    const isFloating = isFloatingType(type);
    if (kind == ScalarKind.Double || (kind == ScalarKind.Float && isFloating)) return this.putFloating(numberAsDouble(value, type), out);
    const isWhole = kind <= ScalarKind.LargeInt;
    if (!isWhole && type == Primitive.Double && this.scale <= UNIQUE_DIGITS) {
      const number = load<f64>(value, 1);
      const unit = <f64>powerOfTen(this.scale);
      const unscaled = nearest(number * unit);
      if (abs(unscaled) < <f64>powerOfTen(UNIQUE_DIGITS) && unscaled / unit == number) return this.putExact(<i64>unscaled, <i64>unscaled >> 63, out);
    }
    const scale = isWhole && isFloating ? floatingAsDecimal(trunc(numberAsDouble(value, type)), false) : numberAsDecimal(value, type);
    if (scale < 0) return false;
    if (kind == ScalarKind.Float) return this.putFloating(decimalToFloat(resultLow, resultHigh, scale), out);
    if (!isWhole && !rescale128(resultLow, resultHigh, scale, this.scale)) return false;
    if (isWhole && scale) scaleDown128(resultLow, resultHigh, scale, false);
    return this.putExact(resultLow, resultHigh, out);
  }

  private putScanned(out: usize): bool {
    const low = load<u64>(this.text.start);
    const high = load<i64>(this.text.start, 8);
    if (this.kind != ScalarKind.Boolean) return this.putExact(low, high, out);
    return fitsInt64(low, high) && <i64>low == <i32>low && putBoolean(low != 0, out);
  }

  /** An integer, or a decimal that already has the target's scale. */
  putExact(low: u64, high: i64, out: usize): bool {
    const kind = this.kind;
    if (kind <= ScalarKind.BigInt) {
      const unused = 64 - (<i64>8 << <i64>(kind - ScalarKind.TinyInt));
      if (!fitsInt64(low, high) || (<i64>low << unused) >> unused != <i64>low) return false;
    } else if (kind != ScalarKind.LargeInt && !hasAtMostDigits(low, high, this.precision)) return false;
    store<u64>(out, low);
    if (slotBytesOf(kind) == 16) store<i64>(out, high, 8);
    return true;
  }

  private putFloating(value: f64, out: usize): bool {
    const rounded = this.kind == ScalarKind.Float ? <f64>(<f32>value) : value;
    if (isFinite(value) && !isFinite(rounded)) return false;
    store<f64>(out, rounded);
    return true;
  }

  putMoment(out: usize): bool {
    const kind = this.kind;
    if (kind == ScalarKind.Time) return putTimeOfDay(momentSecondOfDay(), out);
    if (kind == ScalarKind.Date && momentDays() == <i32>momentDays()) store<i64>(out, momentDays());
    else if (kind == ScalarKind.DateTime && momentFitsMicros()) store<i64>(out, momentMicros());
    else if (kind == ScalarKind.DateTimeNanos && momentFitsMicros()) {
      momentToNanos();
      storeResult(out);
    } else return false;
    return true;
  }
}

function putBoolean(value: bool, out: usize): bool {
  store<u8>(out, <u8>value);
  return true;
}

function putBytes(start: usize, length: u32, out: usize): bool {
  setBytesSlot(out, start, length);
  return true;
}

function putTimeOfDay(second: i64, out: usize): bool {
  store<i64>(out, second * NANOS_PER_SECOND + <i64>momentNanos);
  return true;
}

/** `out` starts zeroed. Returns the number of NULLs. */
export function variantConvertRows(
  arena: usize,
  slots: usize,
  count: u32,
  kind: ScalarKind,
  precision: u32,
  scale: u32,
  isJson: bool,
  out: usize,
  valid: usize,
): u32 {
  const converter = Converter.create(arena, kind, precision, scale, isJson);
  const stride = slotBytesOf(kind);
  let nulls: u32 = 0;
  for (let row: u32 = 0; row < count; row++, out += stride) {
    const slot = variantSlot(slots, row);
    const value = slot.value;
    let converts = value != 0;
    if (converts) {
      const type = typeOf(value);
      if (kind == ScalarKind.Varchar && type == Primitive.String) setBytesSlot(out, bytesStart(value), bytesLength(value));
      else if (kind == ScalarKind.BigInt && isIntType(type)) store<i64>(out, intValue(value));
      else if (kind == ScalarKind.Double && type == Primitive.Double) store<u64>(out, load<u64>(value, 1));
      else converts = converter.fromVariant(value, slot.metadata, out);
    }
    store<u8>(valid + row, <u8>converts);
    nulls += <u32>!converts;
  }
  arenaFree(converter.text.arena);
  return nulls;
}

/** As `variantConvertRows`, from the slots of text or binary. Only bytes that are UTF-8 convert to VARCHAR. */
export function textConvertRows(
  arena: usize,
  slots: usize,
  slotsValid: usize,
  count: u32,
  kind: ScalarKind,
  precision: u32,
  scale: u32,
  out: usize,
  valid: usize,
): u32 {
  const converter = Converter.create(arena, kind, precision, scale, false);
  const stride = slotBytesOf(kind);
  const isDouble = kind == ScalarKind.Double;
  const mayBeShort = isDouble || kind == ScalarKind.BigInt || kind == ScalarKind.Int;
  let nulls: u32 = 0;
  for (let row: u32 = 0; row < count; row++, slots += 8, out += stride) {
    const text = load<usize>(slots);
    const length = load<u32>(slots, 4);
    let converts = isValidRow(slotsValid, row);
    if (converts && !(mayBeShort && putShortNumber(text, length, isDouble, out)))
      converts = (kind != ScalarKind.Varchar || isUtf8(text, length)) && converter.fromText(text, length, out);
    store<u8>(valid + row, <u8>converts);
    nulls += <u32>!converts;
  }
  arenaFree(converter.text.arena);
  return nulls;
}
