// Cuts large record batches into pieces and gathers small ones, each with the dictionaries that hold for it.
import type { Arena } from "../../core/arena.js";
import type { Address } from "../../core/vector.js";
import type { Span } from "../parquet/stored-values.js";
import type { Piece } from "../records.js";
import { badArrow } from "./flatbuffer.js";
import { MessageKind, type MessageRun, messageAt } from "./messages.js";

/** Messages, each in a block of its own. A dictionary's later ones add to its first. */
export type Dictionaries = readonly (Span & { readonly id: number })[];

/** Some rows of the batch that the span holds. */
interface BatchRows extends Span {
  readonly start: number;
  readonly count: number;
  readonly dictionaries: Dictionaries;
}

export interface ArrowPiece extends Piece {
  readonly parts: readonly BatchRows[];
}

const MAX_BATCH_ROWS = 2 ** 31;

export async function* cutArrowPieces(
  arena: Arena,
  runs: AsyncIterable<MessageRun>,
  pieceBytes: number,
  pieceRows: number,
): AsyncGenerator<ArrowPiece & { release(): void; heldBytes: number }> {
  const users = new Map<Address, number>();
  const use = (blocks: Iterable<Span>, change: number): void => {
    for (const { address } of blocks) {
      const count = (users.get(address) ?? 0) + change;
      if (count > 0) users.set(address, count);
      else if (users.delete(address)) arena.releaseBlock(address);
    }
  };
  let dictionaries: Dictionaries = [];
  let line = 1;
  for await (const { lengths, ...run } of runs) {
    const taken: Span[] = [run];
    const pieces: { line: number; parts: BatchRows[]; heldBytes: number }[] = [];
    let roomRows = 0;
    const earlier = dictionaries;
    use(taken, 1);
    let { address } = run;
    for (const length of lengths) {
      const { kind, header } = messageAt(arena, { address, length });
      if (kind === MessageKind.Dictionary) {
        const [id, isDelta] = [header.integer(0, 8), header.integer(2, 1)];
        const own = { id, length, address: length === run.length ? address : arena.allocateBlock(length) };
        if (own.address !== address) arena.runtime.kernels.copyMemory(own.address, address, length);
        use([own], 1);
        taken.push(own);
        dictionaries = [...dictionaries.filter((each) => each.id !== id || isDelta), own];
      } else if (kind === MessageKind.Batch) {
        const rowCount = header.integer(0, 8);
        if (rowCount >= MAX_BATCH_ROWS || rowCount !== (header.structs(1, 8, 8)[0]?.[0] ?? 0))
          throw badArrow("a batch differs in length from its columns").within({ row: line });
        // Each piece of a compressed batch would expand all of it, to a size that is not known yet.
        const isCompressed = header.table(3) !== undefined;
        const step = isCompressed ? rowCount : Math.min(pieceRows, Math.ceil((rowCount * pieceBytes) / length));
        for (let start = 0; start < rowCount; start += step) {
          const count = Math.min(step, rowCount - start);
          const bytes = Math.ceil((length * count) / rowCount);
          if (count > roomRows || start > 0 || pieces[pieces.length - 1].heldBytes + bytes > pieceBytes) {
            pieces.push({ line: line + start, parts: [], heldBytes: 0 });
            roomRows = isCompressed ? 0 : pieceRows;
          }
          const piece = pieces[pieces.length - 1];
          piece.parts.push({ address, length, start, count, dictionaries });
          piece.heldBytes += bytes;
          roomRows -= count;
        }
        line += rowCount;
      } else if (run.offset > 0 || address > run.address) throw badArrow("a message is no batch of rows");
      address += length;
    }
    const used = [...earlier, ...taken];
    for (const piece of pieces) {
      use(used, 1);
      yield { ...run, ...piece, release: () => use(used, -1) };
    }
    use(dictionaries, 1);
    use(used, -1);
  }
  use(dictionaries, -1);
}
