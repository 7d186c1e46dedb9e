// Rows as JSON Lines or CSV. It is synchronous, and any thread can do it.
import type { Arena } from "../../core/arena.js";
import { VarietalError } from "../../core/errors.js";
import type { Address, Flat } from "../../core/vector.js";
import { boxVariants } from "../variant/box.js";
import { formatValues } from "../variant/convert.js";

export interface TextColumn {
  readonly name: string;
  /** The keys of its objects stand in its place. */
  readonly spread: boolean;
}

export interface CsvLayout {
  readonly header: readonly string[];
  /** A character code. */
  readonly delimiter: number;
}

export interface Text {
  readonly address: Address;
  readonly length: number;
}

function fieldsOf(arena: Arena, columns: readonly TextColumn[], vectors: readonly Flat[]): Address {
  const words = columns.flatMap(({ name, spread }, index) => {
    const vector = vectors[index];
    // A Variant would keep only its microseconds.
    const { data } = boxVariants(arena, vector.type.kind === "TIME" ? formatValues(arena, vector) : vector);
    const { address, length } = arena.copyInText(name);
    return [data, address, length, Number(spread)];
  });
  const described = arena.copyInWords(words);
  return arena.runtime.kernels.rowFieldsCreate(arena.address, described, columns.length);
}

function contentsOf({ runtime }: Arena, buffer: Address): Text {
  return { address: runtime.u32[buffer >>> 2], length: runtime.u32[(buffer >>> 2) + 1] };
}

/** The names that the spread columns give these rows' fields, as they are first met. */
export function spreadNames(arena: Arena, columns: readonly TextColumn[], vectors: readonly Flat[]): string[] {
  const { runtime } = arena;
  const listed = runtime.kernels.listSpreadNames(fieldsOf(arena, columns, vectors), vectors[0].length);
  const { address, length } = contentsOf(arena, listed);
  const at = address >>> 2;
  return Array.from({ length: length / 8 }, (_, index) =>
    runtime.readText(runtime.u32[at + 2 * index], runtime.u32[at + 2 * index + 1]),
  );
}

export function jsonLines(arena: Arena, columns: readonly TextColumn[], vectors: readonly Flat[]): Text {
  return contentsOf(arena, arena.runtime.kernels.printJsonLines(fieldsOf(arena, columns, vectors), vectors[0].length));
}

export function csvLines(arena: Arena, columns: readonly TextColumn[], vectors: readonly Flat[], csv: CsvLayout): Text {
  const { kernels } = arena.runtime;
  const fields = fieldsOf(arena, columns, vectors);
  const lines = kernels.printCsvLines(fields, vectors[0].length, ...headerArguments(arena, csv));
  if (lines) return contentsOf(arena, lines);
  throw new VarietalError("INVALID_ARGUMENT", "The query gave other keys than it did when the CSV's header was made", {
    hint: "Name the columns, or write JSON Lines.",
  });
}

export function csvHeader(arena: Arena, csv: CsvLayout): Text {
  return contentsOf(arena, arena.runtime.kernels.printCsvHeader(arena.address, ...headerArguments(arena, csv)));
}

function headerArguments(arena: Arena, { header, delimiter }: CsvLayout): [Address, number, number] {
  const slots = header.map((name) => arena.copyInText(name)).flatMap(({ address, length }) => [address, length]);
  return [arena.copyInWords(slots), header.length, delimiter];
}
