import { BIGINT } from "../core/types.js";
import { toBigint } from "../expr/coerce.js";
import { call } from "../expr/expression.js";
import { BitOperation } from "./abi.js";
import type { Family, FunctionDefinition } from "./definition.js";
import { computing } from "./kernel-call.js";
import { macro, type ShortExample, scalar } from "./scalar.js";

const OPERATIONS = {
  bitand: BitOperation.And,
  bitor: BitOperation.Or,
  bitxor: BitOperation.Xor,
  bit_shift_left: BitOperation.ShiftLeft,
  bit_shift_right: BitOperation.ShiftRight,
};

function operation(name: keyof typeof OPERATIONS, summary: string, example: ShortExample): FunctionDefinition {
  return scalar(`${name}(a, b)`, summary, example, (args) => call(name, BIGINT, args.map(toBigint)));
}

export const bits: Family = {
  title: "Bits",
  notes: "They work on the 64 bits of a BIGINT.",
  functions: [
    operation("bitand", "The bits of both. Also `a & b`.", ["6 & 3", 2]),
    operation("bitor", "The bits of either. Also `a | b`.", ["6 | 3", 7]),
    operation("bitxor", "The bits of just one. Also `a ^ b`.", ["6 ^ 3", 5]),
    operation("bit_shift_left", "`a` moved up by `b` bits.", ["bit_shift_left(3, 2)", 12]),
    operation("bit_shift_right", "`a` moved down, with its sign.", ["bit_shift_right(-8, 1)", -4]),
    macro("bitnot(a)", "The other bits. Also `~a`.", ["~5", -6], "a ^ -1"),
  ],
  implementations: Object.fromEntries(
    Object.entries(OPERATIONS).map(([name, which]) => [
      name,
      computing(({ kernels }, address) => kernels.computeBits(address, which)),
    ]),
  ),
};
