// Pinot's files quote numbers and booleans, leave sections out and hold unknown keys.
import { invalid } from "../../core/errors.js";

type Json = Readonly<Record<string, unknown>>;

/** One object of a schema or a config. A key that is null is as one left out. */
export class Section {
  readonly json: Json;

  /** `name` says where it is, for errors. */
  constructor(
    value: unknown,
    readonly name: string,
  ) {
    if (value != null && (typeof value !== "object" || Array.isArray(value)))
      throw invalid(`${name} must be an object`);
    this.json = (value ?? {}) as Json;
  }

  /** From an object or its JSON text. */
  static parse(value: unknown, name: string): Section {
    try {
      return new Section(typeof value === "string" ? JSON.parse(value.replace(/^\uFEFF/, "")) : value, name);
    } catch (cause) {
      if (!(cause instanceof SyntaxError)) throw cause;
      // The parser's message quotes the text, which may hold a secret.
      const at = /at position (\d+)/.exec(cause.message)?.[1];
      const place = at ? `, from line ${String(value).slice(0, Number(at)).split("\n").length}` : "";
      const hint = "Give the file's text, with no comments or trailing commas, or what it parses to.";
      throw invalid(`${name} is not JSON${place}`, hint);
    }
  }

  has(key: string): boolean {
    return this.json[key] != null;
  }

  section(key: string): Section {
    return new Section(this.json[key], `${this.name}.${key}`);
  }

  sections(key: string): Section[] {
    return this.#items(key).map((item, index) => new Section(item, `${this.name}.${key}[${index}]`));
  }

  texts(key: string): string[] {
    return this.#items(key).map(String);
  }

  text(key: string): string | undefined {
    const value = this.json[key] ?? undefined;
    if (typeof value === "object") throw invalid(`${this.name}.${key} must be text`);
    return value?.toString();
  }

  required(key: string): string {
    const text = this.text(key);
    if (!text) throw invalid(`${this.name} has no ${key}`);
    return text;
  }

  /** One of Java's enums, in upper case. */
  word(key: string): string | undefined {
    return this.text(key)?.trim().toUpperCase() || undefined;
  }

  flag(key: string): boolean | undefined {
    const word = this.word(key);
    if (word && word !== "TRUE" && word !== "FALSE") throw invalid(`${this.name}.${key} must be true or false`);
    return word ? word === "TRUE" : undefined;
  }

  count(key: string): number | undefined {
    const word = this.word(key);
    if (word && !/^\d+$/.test(word)) throw invalid(`${this.name}.${key} must be a whole number`);
    return word ? Number(word) : undefined;
  }

  #items(key: string): readonly unknown[] {
    return [this.json[key] ?? []].flat();
  }
}
