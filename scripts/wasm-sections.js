// Just enough of WebAssembly's binary format to read and replace the vectors in a module's sections.

const HEADER_BYTES = 8;
export const Section = { Custom: 0, Export: 7, Code: 10 };

export class Reader {
  at = 0;

  constructor(bytes) {
    this.bytes = bytes;
  }

  /** Unsigned LEB128. */
  number() {
    const byte = this.bytes[this.at++];
    return byte < 128 ? byte : byte - 128 + 128 * this.number();
  }

  sized() {
    const length = this.number();
    this.at += length;
    return this.bytes.subarray(this.at - length, this.at);
  }

  vector(readItem) {
    return Array.from({ length: this.number() }, readItem);
  }
}

export const number = (value) => (value < 128 ? [value] : [128 + (value % 128), ...number(value >>> 7)]);
export const joined = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));
export const sized = (bytes) => joined(number(bytes.length), bytes);
export const vector = (items) => joined(number(items.length), ...items);

/** The contents of the first section with this id, and a function that gives the module with others in their place. */
export function sectionOf(binary, id) {
  const reader = new Reader(binary);
  reader.at = HEADER_BYTES;
  while (binary[reader.at++] !== id) reader.sized();
  const before = binary.subarray(0, reader.at);
  const contents = new Reader(reader.sized());
  return { contents, replace: (bytes) => joined(before, sized(bytes), binary.subarray(reader.at)) };
}

/** `namesOf` gives the names under which each export is to go. */
export function renameExports(binary, namesOf) {
  const { contents, replace } = sectionOf(binary, Section.Export);
  const entries = contents.vector(() => {
    const names = namesOf(Buffer.from(contents.sized()).toString());
    const target = joined([contents.number()], number(contents.number()));
    return names.map((name) => joined(sized(name), target));
  });
  return replace(vector(entries.flat()));
}
