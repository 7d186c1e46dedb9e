// Puts a text query in memory, as `assembly/search/match.ts` reads it.
import type { Arena } from "../../core/arena.js";
import { VARBINARY } from "../../core/types.js";
import type { Address } from "../../core/vector.js";
import { literal, literalVector } from "../../expr/literals.js";
import { TextNode } from "./abi.js";
import type { TextQuery } from "./query.js";

const GROUPS = { and: TextNode.And, or: TextNode.Or, not: TextNode.Not };
const PHRASE_WORD_BYTES = 16;

/** Kernels write to it, so it is for one thread. */
export function layOutQuery(arena: Arena, query: TextQuery): Address {
  const node = (words: readonly number[]): Address => arena.copyInWords(words);
  const text = (value = ""): number[] => Object.values(arena.copyInText(value));
  if (query.kind === "phrase") {
    const words = query.words.flatMap((word, index) => {
      const earlier = index > 0 ? query.words.lastIndexOf(word, index - 1) : -1;
      return [...text(word), earlier < 0 ? 0 : (index - earlier) * PHRASE_WORD_BYTES, 0];
    });
    return node([TextNode.Phrase, query.words.length, query.slop, ...words]);
  }
  if (query.kind !== "words")
    return node([GROUPS[query.kind], query.parts.length, 0, ...query.parts.map((part) => layOutQuery(arena, part))]);
  const { from, to, needle, near, edits = 0, program } = query;
  const slot = program && literalVector(arena, literal(VARBINARY, program)).data;
  const regex = slot ? arena.runtime.kernels.regexSearchCreate(arena.address, arena.runtime.u32[slot >>> 2]) : 0;
  return node([TextNode.Words, ...[from, to, needle, near].flatMap((value) => text(value)), edits, regex]);
}
