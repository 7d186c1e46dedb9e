// What the wrappers of the column kernels have in common.
import { Layout } from "../../core/abi.js";
import type { Arena } from "../../core/arena.js";
import { VarietalError } from "../../core/errors.js";
import { layoutOf, MIXED_NUMBER, type SqlType, sameType, slotBytes, typeName } from "../../core/types.js";
import { type Address, type Flat, flat } from "../../core/vector.js";
import { ScalarKind } from "./abi.js";

const KINDS: Partial<Record<SqlType["kind"], ScalarKind>> = {
  NULL: ScalarKind.Boolean,
  BOOLEAN: ScalarKind.Boolean,
  TINYINT: ScalarKind.TinyInt,
  SMALLINT: ScalarKind.SmallInt,
  INT: ScalarKind.Int,
  BIGINT: ScalarKind.BigInt,
  LARGEINT: ScalarKind.LargeInt,
  FLOAT: ScalarKind.Float,
  DOUBLE: ScalarKind.Double,
  DATE: ScalarKind.Date,
  TIME: ScalarKind.Time,
  VARCHAR: ScalarKind.Varchar,
  VARBINARY: ScalarKind.Varbinary,
};

/** A scalar type as the kernels take it. */
export function scalarArguments(type: SqlType): [kind: ScalarKind, precision: number, scale: number] {
  const isWide = layoutOf(type) === Layout.Int128;
  if (type.kind === "DECIMAL")
    return [isWide ? ScalarKind.WideDecimal : ScalarKind.Decimal, type.precision, type.scale];
  if (type.kind === "DATETIME") return [isWide ? ScalarKind.DateTimeNanos : ScalarKind.DateTime, 0, 0];
  if (sameType(type, MIXED_NUMBER)) return [ScalarKind.Double, 0, 1];
  const kind = KINDS[type.kind];
  if (kind === undefined) throw new VarietalError("UNSUPPORTED", `A value cannot be converted to ${typeName(type)}`);
  return [kind, 0, 0];
}

/** A vector whose slots start zeroed. `fill` writes the rest, and all of the validity, and returns the number of NULLs. */
export function fillFlat(
  arena: Arena,
  type: SqlType,
  length: number,
  fill: (data: Address, valid: Address) => number,
): Flat {
  const data = arena.allocateZeroed(length * slotBytes(type));
  const valid = arena.allocate(length);
  return flat(type, length, data, fill(data, valid) > 0 ? valid : 0);
}
