// Arrow's arrays to vectors.
import type { Arena } from "../../core/arena.js";
import { VarietalError } from "../../core/errors.js";
import { type SqlType, slotBytes } from "../../core/types.js";
import { type Address, type Flat, flat } from "../../core/vector.js";
import { Conversion } from "../parquet/abi.js";
import { checkVariants } from "../variant/builder.js";
import { nestFields, nestLists, type Outline } from "../variant/nest.js";
import { type ArrowArray, readArrays } from "./body.js";
import { badArrow } from "./flatbuffer.js";
import type { ArrowPiece, Dictionaries } from "./pieces.js";
import type { ArrowField } from "./schema.js";

const NANOS_PER_DAY = 86_400_000_000_000n;
const MAX_INT64 = 2n ** 63n - 1n;
const MAX_ITEMS = 2 ** 31;

/** The columns that have these names, batch by batch. Their text points into the piece. */
export function decodeArrow(
  arena: Arena,
  fields: readonly ArrowField[],
  piece: ArrowPiece,
  names: ReadonlySet<string>,
): { rowCount: number; parts: ReadonlyMap<string, readonly Flat[]> } {
  const read = new Map<string, Flat[]>();
  let importer: Importer | undefined;
  let rowCount = 0;
  for (const [index, part] of piece.parts.entries()) {
    if (importer?.dictionaries !== part.dictionaries) importer = new Importer(arena, part.dictionaries);
    for (const array of readArrays(arena, part, fields)) {
      const { name } = array.field;
      if (!names.has(name)) continue;
      const vectors = read.get(name) ?? [];
      read.set(name, vectors);
      try {
        vectors[index] = importer.read(array, part.start, part.count, 0);
      } catch (error) {
        if (!(error instanceof VarietalError) || !/^BAD_(ARROW|PARQUET|VARIANT)/.test(error.code)) throw error;
        const problem = error.reason.replace(/^.*damaged: /, "").replace(/^A/, "a");
        throw badArrow(`${problem}, in the column ${name} from row ${piece.line + rowCount} on`);
      }
    }
    rowCount += part.count;
  }
  return { rowCount, parts: read };
}

type Dictionary = NonNullable<ArrowField["dictionary"]>;

/** A dictionary's values, and after them a NULL. */
interface Entries {
  readonly count: number;
  readonly slots: Address;
  readonly present: Address;
}

class Importer {
  readonly #entries = new Map<ArrowField, Entries>();

  constructor(
    private readonly arena: Arena,
    readonly dictionaries: Dictionaries,
  ) {}

  /** Rows that `outer` has as NULL are NULL, whatever they hold. A MAP's entries become pairs. */
  read(array: ArrowArray, start: number, length: number, outer: Address, isPair = false): Flat {
    const { arena } = this;
    const { kernels } = arena.runtime;
    const { field, children } = array;
    const { type, layout, width } = field;
    if (start + length > Math.min(array.length, MAX_ITEMS)) throw badArrow("an array is too short for its parent");
    if (layout === "null" || length === 0) {
      const zeros = arena.allocateZeroed(length);
      return flat(type, length, zeros, zeros);
    }
    const unpack = (index: number, mask: Address): Address => {
      const { address } = array.buffer(index, (start + length) / 8);
      const out = arena.allocate(length);
      kernels.arrowUnpackBits(address, start, length, mask, out);
      return out;
    };
    const valid = array.hasNulls ? unpack(0, outer) : outer;
    const outline = { type, length, valid };
    if (layout === "bits") return flat(type, length, unpack(1, valid), valid);
    if (layout === "struct") {
      const parts = children.map((child) => this.read(child, start, length, valid));
      const names = children.map(({ field }) => field.name);
      if (type.kind !== "VARIANT") return nestFields(arena, outline, parts, isPair ? undefined : names);
      const slots = arena.allocate(length * slotBytes(type));
      kernels.arrowVariantSlots(
        parts[names.indexOf("value")].data,
        parts[names.indexOf("metadata")].data,
        length,
        slots,
      );
      return checkVariants(arena, flat(type, length, slots));
    }
    if (layout === "fixedList") {
      const ranges = arena.allocate(length * 8);
      kernels.sliceFixedBytes(0, width, length, ranges);
      return nestLists(arena, outline, ranges, this.read(children[0], start * width, length * width, 0));
    }
    const hasOffsets = layout === "list" || layout === "bytes";
    const values = array.buffer(1, (start + length + Number(hasOffsets)) * width).address + start * width;
    if (layout === "list") {
      const [first, end] = [0, length].map((row) => arena.runtime.view.getUint32(values + row * width, true));
      const ranges = arena.allocate(length * 8);
      kernels.arrowRanges(values, width, length, valid, end, -first, ranges);
      return nestLists(arena, outline, ranges, this.read(children[0], first, end - first, 0, type.kind === "MAP"));
    }
    if (field.dictionary) return this.#lookUp(field, field.dictionary, outline, values);
    const data = arena.allocate(length * slotBytes(type));
    if (layout === "integer") this.#readIntegers(field, outline, values, data);
    else this.#readOthers(array, outline, values, data);
    this.#clearNulls(outline, data, slotBytes(type));
    return flat(type, length, data, valid);
  }

  #clearNulls({ valid, length }: Outline, data: Address, width: number): void {
    if (valid) this.arena.runtime.kernels.arrowClearNulls(data, width, valid, length);
  }

  #readIntegers(field: ArrowField, outline: Outline, values: Address, data: Address): void {
    const { arena } = this;
    const { kernels } = arena.runtime;
    const { type, width, isUnsigned, multiplier = 1, divisor = 1 } = field;
    const { length } = outline;
    const isWide = slotBytes(type) === 16;
    const range = rangeOf(type, BigInt(multiplier));
    if (width === 16 && range) {
      const wide = isWide ? data : arena.allocate(length * width);
      kernels.copyMemory(wide, values, length * width);
      this.#clearNulls(outline, wide, width);
      kernels.checkDecimal128s(wide, length, range[1], range[1] >> 64n);
      if (isWide) return;
    }
    if (isWide) {
      const conversion = isUnsigned ? Conversion.UnsignedInt64 : Conversion.SignedInt64;
      kernels.convertStoredValues(arena.address, conversion, values, length, data, 16);
    } else kernels.arrowReadIntegers(values, width, !isUnsigned, divisor, length, data);
    if (range || field.isZoned) this.#clearNulls(outline, data, slotBytes(type));
    if (range) kernels.checkAndScaleInt64s(data, length, ...range, BigInt(multiplier));
    if (field.isZoned) kernels.localizeInstants(data, length, slotBytes(type));
  }

  #readOthers(array: ArrowArray, { type, length, valid }: Outline, values: Address, data: Address): void {
    const { arena } = this;
    const { kernels } = arena.runtime;
    const { layout, width } = array.field;
    const isText = type.kind === "VARCHAR";
    const convert = (conversion: Conversion, from: Address) =>
      kernels.convertStoredValues(arena.address, conversion, from, length, data, 8);
    if (layout === "bytes") {
      const bytes = array.buffer(2, 0);
      kernels.arrowRanges(values, width, length, valid, bytes.length, bytes.address, data);
      if (isText) kernels.checkTextSlots(data, length);
    } else if (layout === "views") {
      const spans = Array.from({ length: array.bufferCount - 2 }, (_, index) => array.buffer(index + 2, 0));
      const buffers = arena.copyInWords(spans.flatMap((span) => [span.address, span.length]));
      kernels.arrowViews(values, length, valid, buffers, spans.length, isText, data);
    } else if (layout === "float" && width > 2) convert(width === 4 ? Conversion.Float32 : Conversion.Copy, values);
    else {
      const slots = arena.allocate(length * 8);
      kernels.sliceFixedBytes(values, width, length, slots);
      convert(layout === "float" ? Conversion.Float16 : isText ? Conversion.Uuid : Conversion.Copy, slots);
    }
  }

  #lookUp(field: ArrowField, dictionary: Dictionary, { type, length, valid }: Outline, at: Address): Flat {
    const { arena } = this;
    const { kernels } = arena.runtime;
    const width = slotBytes(type);
    const entries = this.#entries.get(field) ?? this.#readEntries(dictionary, width);
    this.#entries.set(field, entries);
    const [indexes, codes, data, outValid] = [8, 4, width, 1].map((bytes) => arena.allocate(length * bytes));
    kernels.arrowReadIntegers(at, field.width, !field.isUnsigned, 1, length, indexes);
    kernels.arrowCodes(indexes, length, valid, entries.count, codes);
    kernels.arrowGather(entries.slots, width, codes, 4, length, data);
    kernels.arrowGather(entries.present, 1, codes, 4, length, outValid);
    return flat(type, length, data, outValid);
  }

  #readEntries({ id, values }: Dictionary, width: number): Entries {
    const { arena } = this;
    const { kernels } = arena.runtime;
    const parts = this.dictionaries.flatMap((message) =>
      message.id === id ? readArrays(arena, message, [values]) : [],
    );
    const count = parts.reduce((total, part) => total + part.length, 0);
    const [slots, present] = [width, 1].map((bytes) => arena.allocateZeroed((count + 1) * bytes));
    let row = 0;
    for (const part of parts) {
      const vector = this.read(part, 0, part.length, 0);
      kernels.copyMemory(slots + row * width, vector.data, part.length * width);
      if (vector.valid) kernels.copyMemory(present + row, vector.valid, part.length);
      else arena.runtime.u8.fill(1, present + row, present + row + part.length);
      row += part.length;
    }
    return { count, slots, present };
  }
}

/** Of the stored values, where those can hold more than the type does. */
function rangeOf(type: SqlType, multiplier: bigint): readonly [bigint, bigint] | undefined {
  if (type.kind === "TIME") return [0n, NANOS_PER_DAY / multiplier];
  const greatest =
    type.kind === "DECIMAL"
      ? 10n ** BigInt(type.precision) - 1n
      : type.kind === "DATE"
        ? 2n ** 31n - 1n
        : multiplier > 1n && MAX_INT64 / multiplier;
  return greatest ? [-greatest, greatest] : undefined;
}
