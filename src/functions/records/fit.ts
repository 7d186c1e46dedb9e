// The conversion that a value undergoes on its way into a column. It gives NULL where CAST would round or cut.

import type { Arena } from "../../core/arena.js";
import { type Field, isDynamic, type SqlType, VARIANT } from "../../core/types.js";
import type { Address, Flat } from "../../core/vector.js";
import { cast } from "../../expr/coerce.js";
import { call, type Expr } from "../../expr/expression.js";
import type { Invocation } from "../../expr/implementation.js";
import { textLiteral } from "../../expr/literals.js";
import { isNested } from "../../expr/type-rules.js";
import { scalarArguments } from "../../formats/variant/columns.js";
import { bigint, build, withKernelCall } from "../kernel-call.js";
import { FitRule, NestedKind } from "./abi.js";

export interface FitRules {
  /** See `FitRule.Pinot`. */
  readonly isPinot?: boolean;
  /** In characters, or bytes for binary. */
  readonly maxLength?: number;
  readonly cutsText?: boolean;
  /** What parts the values of an ARRAY that is given as text. */
  readonly separator?: string;
}

const NESTED_KINDS = { ARRAY: NestedKind.Array, MAP: NestedKind.Map, STRUCT: NestedKind.Struct };

/** `type` is neither VARIANT nor JSON. */
export function fit(value: Expr, type: SqlType, { isPinot, maxLength = 0, cutsText, separator = "" }: FitRules): Expr {
  const flags = (isPinot ? FitRule.Pinot : 0) | (cutsText ? FitRule.CutsText : 0);
  return call("fit", type, [cast(value, VARIANT), bigint(flags), bigint(maxLength), textLiteral(separator)]);
}

function partsOf(type: SqlType): readonly Field[] {
  if (type.kind === "STRUCT") return type.fields;
  const types = type.kind === "MAP" ? [type.key, type.value] : type.kind === "ARRAY" ? [type.element] : [];
  return types.map((part) => ({ name: "", type: part }));
}

/** One `Target` of `assembly/records/fit.ts` after another. */
function writeTargets(arena: Arena, fields: readonly Field[]): Address {
  const words = fields.flatMap(({ name, type }) => {
    const nested = isDynamic(type) ? NestedKind.Any : NESTED_KINDS[type.kind as keyof typeof NESTED_KINDS];
    const { address, length } = arena.copyInText(name);
    const parts = partsOf(type);
    return [
      ...(nested ? [nested, 0, 0] : scalarArguments(type)),
      address,
      length,
      parts.length,
      writeTargets(arena, parts),
    ];
  });
  return arena.copyInWords(words);
}

export function runFit(call: Invocation): Flat {
  const { kernels, type } = call;
  const target = call.once((arena) => writeTargets(arena, [{ name: "", type }]));
  return isNested(type)
    ? build(call, (_, address, builder) => kernels.fitNestedRows(address, target, builder), 0)
    : withKernelCall(call, (address) => kernels.fitScalarRows(address, target));
}
