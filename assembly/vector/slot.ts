// One value of any layout: its order, its hash and its copy.
import { Layout } from "../../src/core/abi";
import { arenaAllocatePacked } from "../core/arena";
import { compareBytes, copyBytes, hashBytes, hashWord } from "../core/bytes";
import { compare128, resultLow } from "../number/int128";
import { copyVariantStandalone } from "../variant/copy";
import { isNumberType, Primitive, typeOf, variantSlot } from "../variant/layout";
import { isWholeNumber, variantCompare, variantHash } from "../variant/order";
import { encodePrimitive } from "../variant/scalars";

export const SIGN_BIT: u64 = <u64>1 << 63;

// @ts-ignore: decorator
@inline
export function slotBytesOf(layout: Layout): u32 {
  if (layout == Layout.Bool) return 1;
  return layout == Layout.Int128 || layout == Layout.Variant ? 16 : 8;
}

/** The bits of a double with one zero and one NaN. */
// @ts-ignore: decorator
@inline
export function canonicalBits(value: f64): u64 {
  return value != value ? 0x7ff8000000000000 : reinterpret<u64>(value + 0.0);
}

/** `canonicalBits` of two doubles. */
// @ts-ignore: decorator
@inline
function canonicalPair(pair: v128): v128 {
  return v128.bitselect(f64x2.add(pair, f64x2.splat(0)), i64x2.splat(canonicalBits(NaN)), f64x2.eq(pair, pair));
}

/** For Bool, Int64 and Float64: an unsigned word in the order of the values. NaN is greatest. */
// @ts-ignore: decorator
@inline
export function orderedWord(layout: Layout, slot: usize): u64 {
  if (layout == Layout.Int64) return load<u64>(slot) ^ SIGN_BIT;
  if (layout == Layout.Bool) return load<u8>(slot);
  const bits = canonicalBits(load<f64>(slot));
  return bits ^ (<u64>(<i64>bits >> 63) | SIGN_BIT);
}

/** `orderedWord` of two doubles. */
// @ts-ignore: decorator
@inline
export function orderedPair(pair: v128): v128 {
  const bits = canonicalPair(pair);
  return v128.xor(bits, v128.or(i32x4.shr_s(v128.shuffle<i32>(bits, bits, 1, 1, 3, 3), 31), i64x2.splat(SIGN_BIT)));
}

// @ts-ignore: decorator
@inline
export function storeOrderedWord(layout: Layout, word: u64, slot: usize): void {
  if (layout == Layout.Bool) store<u8>(slot, <u8>word);
  else store<u64>(slot, layout == Layout.Int64 || word & SIGN_BIT ? word ^ SIGN_BIT : ~word);
}

/** Returns -1, 0 or 1. */
export function compareSlots(layout: Layout, a: usize, b: usize): i32 {
  if (layout == Layout.Bytes) return compareBytes(load<u32>(a), load<u32>(a, 4), load<u32>(b), load<u32>(b, 4));
  if (layout == Layout.Int128) return compare128(load<u64>(a), load<i64>(a, 8), load<u64>(b), load<i64>(b, 8));
  if (layout == Layout.Variant) {
    const order = variantCompare(a, b);
    return <i32>(order > 0) - <i32>(order < 0);
  }
  const left = orderedWord(layout, a);
  const right = orderedWord(layout, b);
  return <i32>(left > right) - <i32>(left < right);
}

/** Whether a text is sure to lose to `best`, going by their first 16 bytes. */
// @ts-ignore: decorator
@inline
export function isTextBehind(isMax: bool, slot: usize, best: usize): bool {
  const text = load<u32>(slot), other = load<u32>(best);
  const at = <u32>ctz(~i8x16.bitmask(i8x16.eq(v128.load(text), v128.load(other))));
  const lead = <i32>load<u8>(text + at) - <i32>load<u8>(other + at);
  return at < min(load<u32>(slot, 4), load<u32>(best, 4)) && (isMax ? lead < 0 : lead > 0);
}

/** Doubles hash by their bits. */
// @ts-ignore: decorator
@inline
export function hashSlot(layout: Layout, slot: usize): u32 {
  let hash: u64;
  if (layout == Layout.Bytes) hash = hashBytes(load<u32>(slot), load<u32>(slot, 4));
  else if (layout == Layout.Variant) hash = variantHash(slot);
  else if (layout == Layout.Int128) hash = hashWord(load<u64>(slot) ^ hashWord(load<u64>(slot, 8)));
  else hash = hashWord(layout == Layout.Bool ? <u64>load<u8>(slot) : load<u64>(slot));
  return <u32>(hash >> 32);
}

/** Copies a slot, and into `arena` whatever it points at. `from` may be `to`. */
export function ownSlot(arena: usize, layout: Layout, from: usize, to: usize): void {
  if (layout == Layout.Variant) {
    copyVariantStandalone(arena, from, to);
  } else if (layout == Layout.Bytes) {
    const length = load<u32>(from, 4);
    const copy = arenaAllocatePacked(arena, length);
    copyBytes(copy, load<u32>(from), length);
    store<u32>(to, copy);
    store<u32>(to, length, 4);
  } else if (layout == Layout.Bool) {
    store<u8>(to, load<u8>(from));
  } else if (layout == Layout.Int128) {
    v128.store(to, v128.load(from));
  } else {
    store<u64>(to, load<u64>(from));
  }
}

/** As `ownSlot`, for a Variant that stands for all that equal it: a whole number becomes an int64, whichever form came first. */
export function ownVariantKey(arena: usize, from: usize, to: usize): void {
  const value = variantSlot(from).value;
  const type = typeOf(value);
  if (type == Primitive.Int64 || !isNumberType(type) || !isWholeNumber(value, type)) return copyVariantStandalone(arena, from, to);
  const whole = resultLow;
  const copy = arenaAllocatePacked(arena, 9);
  variantSlot(to).setScalar(copy, encodePrimitive(copy, Primitive.Int64, whole));
}

/** Rewrites doubles so that equal ones have equal bits. */
export function canonicalizeDoubles(data: usize, count: u32, out: usize): void {
  for (let at: usize = 0; at < count << 3; at += 16) v128.store(out + at, canonicalPair(v128.load(data + at)));
}
