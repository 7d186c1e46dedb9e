// Makes one vector of the arms of a CASE: codes if every arm is coded or constant, and otherwise slots.
import { Layout } from "../core/abi.js";
import type { Arena } from "../core/arena.js";
import {
  BIGINT,
  isDynamic,
  isInteger,
  layoutOf,
  MIXED_NUMBER,
  type SqlType,
  sameType,
  slotBytes,
} from "../core/types.js";
import {
  type Address,
  allNull,
  allocateFlat,
  type Coded,
  codeBytesFor,
  type Flat,
  type Vector,
} from "../core/vector.js";
import type { Batch } from "./batch.js";
import { smallIntegersAs } from "./cast.js";
import type { DictionaryMemo } from "./dictionary-memo.js";
import { filledMask, isNullAtStart, type Rows, rowsOf } from "./masks.js";
import { concatenate, flatten, scatterInto, take, withoutIdleValidity } from "./vectors.js";

/** Each row is in the `mask` of one arm. */
export interface Arm {
  readonly mask: Address;
  readonly values: Vector;
  /** The rows of `mask`, if `values` are of those alone and not of the whole batch. */
  readonly rows?: Rows;
}

export class Blender {
  /** The latest arms' entries, and an object that stands for them all in `memo`. */
  #latest: { readonly parts: readonly Flat[]; readonly key: Flat } | undefined;

  constructor(
    private readonly type: SqlType,
    private readonly memo: DictionaryMemo<Flat>,
  ) {}

  blend(batch: Batch, arms: readonly Arm[]): Vector {
    return this.#blendCodes(batch, arms) ?? blendSlots(batch, this.type, arms);
  }

  #blendCodes({ arena, length }: Batch, arms: readonly Arm[]): Coded | undefined {
    if (!arms.every(({ values }) => values.form === "constant" || values.form === "coded")) return undefined;
    const parts = arms.map(({ values }) => entriesOf(values));
    const entryCount = parts.reduce((total, part) => total + part.length, 0);
    const codeBytes = codeBytesFor(entryCount);
    if (codeBytes === 4 || arms.some(({ values }) => values.form === "coded" && values.codeBytes > codeBytes))
      return undefined;
    // The same dictionaries give the same one, so that what is worked out from its entries is worked out once.
    if (this.#latest?.parts.length !== parts.length || this.#latest.parts.some((part, at) => part !== parts[at]))
      this.#latest = { parts, key: { ...parts[0], length: entryCount } };
    const codes = arena.allocate(length * codeBytes);
    const coded: Coded = { form: "coded", length, codes, codeBytes, dictionary: this.#latest.key };
    const dictionary = this.memo.get(coded, (own) => {
      const held = heldType(own, this.type, arms);
      const entries = parts.map((part) => inForm(own, part, held));
      return concatenate(own, entries, held);
    });
    if (!dictionary) return undefined;

    const { kernels } = arena.runtime;
    const blend = codeBytes === 1 ? kernels.blendBytes : kernels.blendShorts;
    let first = 0;
    for (const [index, { mask, values, rows }] of arms.entries()) {
      const step = values.form === "coded" ? values.codeBytes : 0;
      const from = values.form === "coded" && !rows ? values.codes : arena.allocateZeroed(length * step || 1);
      if (values.form === "coded" && rows) kernels.scatter(step, values.codes, step, rows.address, rows.count, from);
      blend(mask, from, step, first, length, codes);
      first += parts[index].length;
    }
    return { ...coded, dictionary };
  }
}

/** What holds a vector's values. For a patched one, that is boxed. */
function entriesOf(values: Vector): Flat {
  if (values.form === "constant") return values.value;
  return values.form === "flat" ? values : values.form === "coded" ? values.dictionary : values.patches;
}

function blendSlots({ arena, length }: Batch, type: SqlType, given: readonly Arm[]): Flat {
  const { kernels } = arena.runtime;
  const arms = amongMixedNumbers(arena, given);
  const out = allocateFlat(arena, heldType(arena, type, arms), length);
  const width = slotBytes(out.type);
  const one = filledMask(arena, 1, 1);
  const blended = arms.filter(({ rows }) => !rows && width <= 8);
  /** What the rows of the arms so far hold. The first arm's words need no pass of their own. */
  let earlier: [data: Address, step: number] | undefined;
  for (const { mask, values } of blended) {
    const step = values.form === "constant" ? 0 : width;
    const { data, valid } = inForm(arena, step ? values : entriesOf(values), out.type);
    kernels.blendBytes(mask, valid || one, valid && step && 1, 0, length, out.valid);
    if (width === 1) {
      kernels.blendBytes(mask, data, step, 0, length, out.data);
    } else if (earlier || blended.length === 1) {
      kernels.blendWords(mask, data, step, ...(earlier ?? ([data, step] as const)), length, out.data);
      earlier = [out.data, width];
    } else {
      earlier = [data, step];
    }
  }
  for (const { mask, values, rows } of arms) {
    if (!rows && width <= 8) continue;
    const own = rows ?? rowsOf(arena, mask, length);
    const taken = rows ? values : take(arena, values, own);
    scatterInto(arena, out, own, isNull(arena, taken) ? allNull(arena, out.type, own.count) : taken);
  }
  return withoutIdleValidity(arena, out);
}

/** Beside an arm that holds integers as doubles, the others can too. */
function amongMixedNumbers(arena: Arena, arms: readonly Arm[]): readonly Arm[] {
  if (!arms.some(({ values }) => sameType(entriesOf(values).type, MIXED_NUMBER))) return arms;
  return arms.map(({ values, ...arm }) => {
    const mixed = values.form === "constant" ? values.value : values;
    if (mixed.form !== "flat") return { ...arm, values };
    const value = smallIntegersAs(arena, mixed, MIXED_NUMBER);
    return { ...arm, values: values.form === "constant" ? { ...values, value } : value };
  });
}

/** A constant NULL may come in any form, and has no say in how the others are held. */
function isNull(arena: Arena, values: Vector): boolean {
  return values.form === "constant" && isNullAtStart(arena, values.value);
}

function inForm(arena: Arena, values: Vector, held: SqlType): Flat {
  const isLoneNull = values.form === "flat" && values.length === 1 && isNullAtStart(arena, values);
  return isLoneNull ? allNull(arena, held, 1).value : flatten(arena, values, held);
}

/** Variants that are unboxed alike, or as integers, stay so. */
function heldType(arena: Arena, type: SqlType, arms: readonly Arm[]): SqlType {
  const held = arms.flatMap(({ values }) => (isNull(arena, values) ? [] : entriesOf(values).type));
  if (!isDynamic(type) || held.length === 0 || layoutOf(held[0]) === Layout.Variant) return type;
  if (held.every((each) => sameType(each, held[0]))) return held[0];
  return held.every((each) => isInteger(each) && layoutOf(each) === Layout.Int64) ? BIGINT : type;
}
