import { badTable } from "./failures.js";

/** A JSON object or Avro record from outside, whose fields are checked as they are read. Null and missing are alike. */
export class Fields {
  readonly #values: Readonly<Record<string, unknown>>;

  constructor(value: unknown) {
    if (typeof value !== "object" || value === null) throw badTable("a record is missing");
    this.#values = value as Record<string, unknown>;
  }

  has(name: string): boolean {
    return this.any(name) !== undefined;
  }

  any(name: string): unknown {
    return this.#values[name] ?? undefined;
  }

  integer(name: string): number {
    const value = this.#values[name];
    return Number.isSafeInteger(value) ? (value as number) : badField(name);
  }

  /** An integer that cannot be negative. */
  count(name: string): number {
    const value = this.integer(name);
    return value >= 0 ? value : badField(name);
  }

  /** An integer of up to 64 bits, which `parseExactJson` may have left as text. */
  long(name: string): bigint {
    const value = this.#values[name];
    return typeof value === "bigint" || /^-?\d+$/.test(`${value}`) ? BigInt(value as string) : badField(name);
  }

  text(name: string): string {
    const value = this.#values[name];
    return typeof value === "string" ? value : badField(name);
  }

  /** Text that names a file within its directory, and so cannot lead out of the table. */
  fileName(name: string): string {
    const value = this.text(name);
    return isPlainName(value) ? value : badField(name);
  }

  bytes(name: string): Uint8Array {
    const value = this.#values[name];
    return value instanceof Uint8Array ? value : badField(name);
  }

  record(name: string): Fields {
    return typeof this.any(name) === "object" ? new Fields(this.#values[name]) : badField(name);
  }

  list(name: string): readonly unknown[] {
    const value = this.#values[name];
    return Array.isArray(value) ? value : badField(name);
  }

  texts(name: string): readonly string[] {
    const value = this.list(name);
    return value.every((item) => typeof item === "string") ? value : badField(name);
  }

  /** What the method `kind` gives, or undefined for a field that is not there. */
  optional<Kind extends "count" | "long" | "text" | "fileName" | "bytes" | "list" | "texts">(
    kind: Kind,
    name: string,
  ): ReturnType<Fields[Kind]> | undefined {
    return this.has(name) ? (this[kind](name) as ReturnType<Fields[Kind]>) : undefined;
  }
}

function badField(name: string): never {
  throw badTable(`${name} is missing or invalid`);
}

export function isPlainName(name: string): boolean {
  return !/^\.{0,2}$|[/\\\0]/.test(name);
}

/** `JSON.parse`, except that an integer it might round, such as a snapshot's `watermark`, stays as text. */
export function parseExactJson(text: string): unknown {
  const quoteLong = (token: string) => (/^-?\d{16,}$/.test(token) ? `"${token}"` : token);
  try {
    return JSON.parse(text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"?|-?\d[\d.eE+-]*/gs, quoteLong));
  } catch {
    throw badTable("a file is not valid JSON");
  }
}
