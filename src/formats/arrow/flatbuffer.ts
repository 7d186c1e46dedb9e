// As much of FlatBuffers as Arrow's metadata needs, from bytes that are not trusted.
import { VarietalError } from "../../core/errors.js";

export function badArrow(problem: string): VarietalError {
  return new VarietalError("BAD_ARROW", `The Arrow data is damaged: ${problem}`, {
    hint: "Copy or write the file again.",
  });
}

/** A table. Its fields go by their number in the schema. */
export class FlatTable {
  static root(bytes: Uint8Array): FlatTable {
    return new FlatTable(bytes, 0).#follow(0);
  }

  private constructor(
    private readonly bytes: Uint8Array,
    private readonly at: number,
  ) {}

  /** Signed, of `width` bytes. */
  integer(field: number, width: number, otherwise = 0): number {
    const at = this.#place(field);
    return at ? this.#read(at, width) : otherwise;
  }

  table(field: number): FlatTable | undefined {
    const at = this.#place(field);
    return at ? this.#follow(at) : undefined;
  }

  tables(field: number): FlatTable[] {
    const [at, count] = this.#vector(field, 4);
    return Array.from({ length: count }, (_, index) => this.#follow(at + 4 * index));
  }

  /** A vector of structs whose members each start 8 bytes after the last. They are sizes, so none is negative. */
  structs(field: number, ...widths: number[]): number[][] {
    const [at, count] = this.#vector(field, 8 * widths.length);
    const structs: number[][] = [];
    for (let index = 0; index < count; index++)
      structs.push(widths.map((width, member) => this.#size(at + 8 * (index * widths.length + member), width)));
    return structs;
  }

  text(field: number): string {
    const [at, length] = this.#vector(field, 1);
    return new TextDecoder().decode(this.bytes.slice(at, at + length));
  }

  #vector(field: number, itemBytes: number): [at: number, count: number] {
    const at = this.table(field)?.at ?? 0;
    const count = at && this.#read(at, 4);
    this.#check(at + 4, count * itemBytes);
    return [at + 4, count];
  }

  #follow(at: number): FlatTable {
    return new FlatTable(this.bytes, at + (this.#read(at, 4) >>> 0));
  }

  #place(field: number): number {
    const places = this.at - this.#read(this.at, 4);
    const offset = 4 + 2 * field < this.#read(places, 2) ? this.#read(places + 4 + 2 * field, 2) & 0xffff : 0;
    return offset && this.at + offset;
  }

  #size(at: number, width: number): number {
    const size = this.#read(at, width);
    if (size < 0) throw badArrow("a size is negative");
    return size;
  }

  #read(at: number, width: number): number {
    this.#check(at, width);
    let value = (this.bytes[at + width - 1] << 24) >> 24;
    for (let index = width - 2; index >= 0; index--) value = value * 256 + this.bytes[at + index];
    return value;
  }

  #check(at: number, length: number): void {
    if (at < 0 || length < 0 || at + length > this.bytes.length) throw badArrow("its metadata points outside itself");
  }
}
