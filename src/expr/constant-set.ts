import type { Arena } from "../core/arena.js";
import { WORD_SET_BITS } from "../core/operations.js";
import type { SqlType } from "../core/types.js";
import type { Address, Flat } from "../core/vector.js";
import { Dictionary, isWord } from "./dictionary.js";

/** More words than this can seldom be kept apart. See `assembly/expr/word-set.ts`. */
const MAX_WORD_SET = 160;

/** Marks the `keys` that are among some constants. */
export interface ConstantSet {
  readonly type: SqlType;
  mark(arena: Arena, keys: Flat, out: Address): void;
}

export function constantSet(own: Arena, scratch: Arena, constants: Flat): ConstantSet {
  const { kernels } = own.runtime;
  const { type, data, length } = constants;
  const words = isWord(type) && length <= MAX_WORD_SET ? own.allocate(8 + (8 << WORD_SET_BITS)) : 0;
  if (words && !constants.valid && kernels.buildWordSet(data, length, words)) {
    return {
      type,
      mark(_, keys, out) {
        kernels.maskInWordSet(words, keys.data, keys.length, out);
        if (keys.valid) kernels.andMasks(out, keys.valid, keys.length, out);
      },
    };
  }
  const dictionary = Dictionary.create(own.child(), type);
  dictionary.intern(scratch, constants);
  return { type, mark: (arena, keys, out) => kernels.maskKnownIds(dictionary.find(arena, keys), keys.length, out) };
}
