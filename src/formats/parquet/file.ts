// The footer. Only the schema and the row counts are interpreted at once; a column chunk is when first asked for.
import { VarietalError } from "../../core/errors.js";
import type { SqlType } from "../../core/types.js";
import { type ChunkContext, type ColumnChunk, readChunk } from "./chunk.js";
import { badParquet, located } from "./damage.js";
import { type Element, readElements } from "./elements.js";
import { decodeFooter } from "./footer.js";
import { fieldNode, type SchemaNode } from "./schema.js";
import { decodeStruct, list, natural, struct, text } from "./thrift.js";

/** The footer's length and the closing magic. */
export const TRAILER_BYTES = 8;
const MAGIC = 0x31524150;
const ENCRYPTED_MAGIC = 0x45524150;
/** parquet-mr before 1.2.9 left the dictionary page's header out of a chunk's size (PARQUET-816). */
const OLD_PARQUET_MR = /^parquet-mr($| version 1\.([01]\.|2\.[0-8]\b))/;
const MAX_DICTIONARY_HEADER_BYTES = 100;

export interface ParquetColumn {
  readonly name: string;
  readonly type: SqlType;
  readonly fieldId?: number;
  readonly node: SchemaNode;
}

export interface RowGroup {
  readonly rowCount: number;
}

function encrypted(file?: string): VarietalError {
  const hint = "Write a copy without Parquet's modular encryption.";
  return new VarietalError("UNSUPPORTED", "Encrypted Parquet files are not supported", { file, hint });
}

export class ParquetFile implements ChunkContext {
  readonly columns: readonly ParquetColumn[];
  readonly rowGroups: readonly RowGroup[];
  readonly createdBy: string;
  readonly uncountedBytes: number;
  /** A ColumnOrder union for each leaf, if the writer gave them. */
  readonly columnOrders?: readonly unknown[];
  readonly #footer: Uint8Array;
  /** Where each row group's column chunks lie in it. */
  readonly #chunkStarts: readonly (readonly number[])[];
  readonly #chunks: ColumnChunk[][];

  constructor(
    readonly name: string,
    bytes: Uint8Array,
    readonly dataEnd: number,
  ) {
    const { fields: footer, chunkStarts } = decodeFooter(bytes);
    if (footer.field_8 !== undefined) throw encrypted();
    const { columns, leaves } = readElements(list(footer.field_2));
    this.columns = columns.map((element) => {
      const node = fieldNode(element);
      return { name: element.name, type: node.type, fieldId: element.fieldId, node };
    });
    this.createdBy = footer.field_6 === undefined ? "" : text(footer.field_6);
    this.uncountedBytes = OLD_PARQUET_MR.test(this.createdBy) ? MAX_DICTIONARY_HEADER_BYTES : 0;
    this.columnOrders = footer.field_7 === undefined ? undefined : list(footer.field_7);

    const groups = list(footer.field_4).map(struct);
    this.rowGroups = groups.map((group) => ({ rowCount: natural(group.field_3) }));
    this.#footer = bytes;
    this.#chunkStarts = chunkStarts;
    this.#chunks = groups.map(() => []);
    if (groups.some((_, group) => chunkStarts[group]?.length !== leaves.length)) {
      throw badParquet("A row group's columns differ from the schema's");
    }
    this.#checkRowCounts(natural(footer.field_3), leaves);
  }

  chunk(rowGroup: number, leaf: Element): ColumnChunk {
    const chunks = this.#chunks[rowGroup];
    if (!chunks[leaf.leafIndex]) {
      const { fields } = decodeStruct(this.#footer.subarray(this.#chunkStarts[rowGroup][leaf.leafIndex]));
      chunks[leaf.leafIndex] = readChunk(fields, leaf, this.rowGroups[rowGroup].rowCount, this);
    }
    return chunks[leaf.leafIndex];
  }

  /** `count(*)` reads no page, so these counts must stand by themselves. */
  #checkRowCounts(declared: number, leaves: readonly Element[]): void {
    const counted = this.rowGroups.reduce((sum, { rowCount }) => sum + rowCount, 0);
    if (declared === counted) return;
    if (declared !== 0) throw badParquet(`The file declares ${declared} rows, but its row groups hold ${counted}`);
    // Early parquet-rs wrote 0 for the file, so ask a column.
    const witness = leaves.find((leaf) => leaf.repetition === 0) ?? leaves[0];
    for (let rowGroup = 0; witness && rowGroup < this.rowGroups.length; rowGroup++) this.chunk(rowGroup, witness);
  }
}

/**
 * How many bytes from the end of a file `parseFooter` needs. `tail` ends where the file ends, and holds at least
 * TRAILER_BYTES unless the file is shorter.
 */
export function footerLength(tail: Uint8Array, name: string, size: number): number {
  const view = new DataView(tail.buffer, tail.byteOffset, tail.length);
  const magic = size > TRAILER_BYTES && tail.length >= TRAILER_BYTES ? view.getUint32(tail.length - 4, true) : 0;
  if (magic === ENCRYPTED_MAGIC) throw encrypted(name);
  if (magic !== MAGIC) {
    throw new VarietalError("BAD_PARQUET", "The file does not end as a Parquet file does", {
      file: name,
      hint: "It may be cut short, still being written, or in another format.",
    });
  }
  const length = view.getUint32(tail.length - TRAILER_BYTES, true) + TRAILER_BYTES;
  if (length + 4 > size) throw located(badParquet("The footer is longer than the file"), name);
  return length;
}

/** `bytes` ends where the file ends and holds at least `footerLength` bytes. It is not kept, and may be shared memory. */
export function parseFooter(bytes: Uint8Array, name: string, size: number): ParquetFile {
  const length = footerLength(bytes, name, size);
  try {
    return new ParquetFile(name, new Uint8Array(bytes.subarray(-length, -TRAILER_BYTES)), size - length);
  } catch (error) {
    throw located(error, name);
  }
}
