// The kernels that build arrays and objects and reach into them, for the families of arrays and maps alike.

import { BOOLEAN, INT, type SqlType, VARIANT } from "../core/types.js";
import { type Flat, flat } from "../core/vector.js";
import { toBigint } from "../expr/coerce.js";
import { call, type Expr, path } from "../expr/expression.js";
import { type Implementation, Invocation } from "../expr/implementation.js";
import { maskOfContainers } from "../expr/lists.js";
import { arrayType } from "../expr/nested.js";
import { elementType } from "../expr/type-rules.js";
import { asType } from "../expr/vectors.js";
import { Basic } from "../formats/variant/encoding.js";
import type { Family } from "./definition.js";
import { build, building, byKernel, computing } from "./kernel-call.js";

export function arrayLength(array: Expr): Expr {
  return call("array_length", INT, [array]);
}

/** `first` is the index of the first element. */
export function elementAt(array: Expr, index: Expr, first: 0 | 1, type = elementType(array.type)): Expr {
  return path(call(`element_from_${first}`, VARIANT, [array, toBigint(index)]), [], false, type);
}

/** The type of an array of some of these elements. */
export function sameElements({ type }: Expr): SqlType {
  return arrayType(elementType(type));
}

/** Puts values of any type into an array, or after their keys into an object. A NULL key makes that NULL. */
function gathering(isObject: boolean): Implementation {
  const isKey = (index: number): boolean => isObject && index % 2 === 0;
  return {
    handlesNulls: true,
    run({ expr, arena, length, args, once }) {
      const withArgs = (given: readonly Flat[]): Invocation => new Invocation(expr, arena, length, given, once);
      const boxed = withArgs(args.map((arg, index) => (isKey(index) ? arg : asType(arena, arg, VARIANT))));
      const valid = withArgs(args.filter((_, index) => isKey(index))).validity();
      return build(boxed, (kernels, address, builder) => kernels.gatherOperands(address, builder, isObject), valid);
    },
  };
}

export const containers: Pick<Family, "implementations"> = {
  implementations: {
    array: gathering(false),
    object: gathering(true),
    entries: building((kernels, address, builder) => kernels.listFields(address, builder, true)),
    split: building((kernels, address, builder) => kernels.splitTexts(address, builder)),
    array_concat: building((kernels, address, builder) => kernels.chainArrays(address, builder, 0)),
    array_flatten: building((kernels, address, builder) => kernels.chainArrays(address, builder, 1)),
    array_join: byKernel("joinArrays"),
    array_length: byKernel("arrayLengths"),
    element_from_0: computing(({ kernels }, address) => kernels.pickEntries(address, false, 0)),
    element_from_1: computing(({ kernels }, address) => kernels.pickEntries(address, false, 1)),
    field: computing(({ kernels }, address) => kernels.pickEntries(address, true, 0)),
    is_object: {
      run: ({ arena, args, length }) => flat(BOOLEAN, length, maskOfContainers(arena, args[0], Basic.Object)),
    },
  },
};
