// Nested values out of the columns of their parts.
import { Layout } from "../../core/abi.js";
import type { Arena } from "../../core/arena.js";
import { layoutOf } from "../../core/types.js";
import type { Address, Flat } from "../../core/vector.js";
import { boxVariants } from "./box.js";
import { buildVariants } from "./builder.js";

/** The rows of a vector that is being put together. */
export type Outline = Pick<Flat, "type" | "length" | "valid">;

/** Unlike `boxVariants`, it leaves a MAP a list of pairs. */
function slotsOf(arena: Arena, part: Flat): Address {
  return (layoutOf(part.type) === Layout.Variant ? part : boxVariants(arena, part)).data;
}

/** `ranges` holds two `u32`s a row: its first element, and their number. */
export function nestLists(arena: Arena, { type, length, valid }: Outline, ranges: Address, elements: Flat): Flat {
  return buildVariants(arena, type, (builder, scratch) =>
    arena.runtime.kernels.variantNestLists(builder, ranges, valid, length, slotsOf(scratch, elements)),
  );
}

/** Objects; or without `names`, arrays, such as a MAP's pairs. */
export function nestFields(
  arena: Arena,
  { type, length, valid }: Outline,
  parts: readonly Flat[],
  names?: readonly string[],
): Flat {
  return buildVariants(arena, type, (builder, scratch) => {
    const words = parts.flatMap((part, index) => {
      const name = scratch.copyInText(names?.[index] ?? "");
      return [slotsOf(scratch, part), name.address, name.length];
    });
    const fields = scratch.copyInWords(words);
    arena.runtime.kernels.variantNestFields(builder, fields, parts.length, !names, valid, length);
  });
}
