// Keeps the definitions of a database's catalogs, or of its views. Each change creates the next of a run of numbered
// files, each of which holds every definition. A writer that loses a number reads the winner's file and tries the next.

import { VarietalError } from "../core/errors.js";
import { lastNumber, readText } from "../storage/small-files.js";
import { childOf, describeLocation, type Location } from "../storage/storage.js";
import { FORMAT_VERSION, unknownFormat } from "./format-version.js";
import type { CatalogProperties } from "./secrets.js";

export interface CatalogDefinition {
  /** Tells it from any other that has had its name. */
  readonly id: string;
  readonly name: string;
  readonly comment?: string;
  readonly properties: CatalogProperties;
}

export type Definitions = readonly CatalogDefinition[];

export interface DefinitionKind<T> {
  /** Of its directory, and of the list in each file. */
  readonly name: string;
  isValid(value: Partial<T> | null): boolean;
}

export const CATALOGS: DefinitionKind<CatalogDefinition> = {
  name: "catalogs",
  isValid(value) {
    const { id, name, comment = "", properties } = value ?? {};
    return !!properties && [id, name, comment, ...Object.values(properties)].every((text) => typeof text === "string");
  },
};

interface Revision<T> {
  /** 0 before anything is stored. */
  readonly number: number;
  readonly definitions: readonly T[];
}

export class DefinitionLog<T> {
  readonly #directory: Location | undefined;
  #known: Revision<T> = { number: 0, definitions: [] };

  /** Without a location, definitions last as long as the object. */
  constructor(
    database: Location | undefined,
    private readonly kind: DefinitionKind<T>,
  ) {
    this.#directory = database && childOf(database, `_varietal/${kind.name}/`);
  }

  get isStored(): boolean {
    return this.#directory !== undefined;
  }

  async read(signal?: AbortSignal): Promise<readonly T[]> {
    return (await this.#latest(signal)).definitions;
  }

  /** `change` may be called again after a lost race. It gives undefined to store nothing, and the result is then false. */
  async update(
    change: (definitions: readonly T[]) => readonly T[] | undefined | Promise<readonly T[] | undefined>,
    signal?: AbortSignal,
  ): Promise<boolean> {
    for (let lostNumber = 0; ; ) {
      const base = await this.#latest(signal);
      if (base.number < lostNumber)
        throw this.#failure("IO_ERROR", "The storage hides a file whose name it says is taken");
      const definitions = await change(base.definitions);
      if (!definitions) return false;
      const next = { number: base.number + 1, definitions };
      if (this.#directory ? await this.#create(this.#directory, next, signal) : base === this.#known) {
        this.#learn(next);
        return true;
      }
      lostNumber = next.number;
    }
  }

  async #create(directory: Location, { number, definitions }: Revision<T>, signal?: AbortSignal): Promise<boolean> {
    const { storage, path } = fileOf(directory, number);
    if (!storage.create) throw this.#failure("READ_ONLY", "The database's storage cannot be written to");
    const text = JSON.stringify({ formatVersion: FORMAT_VERSION, [this.kind.name]: definitions }, undefined, 2);
    return storage.create(path, new TextEncoder().encode(`${text}\n`), { signal });
  }

  /** While nothing changes, this is one look-up. */
  async #latest(signal?: AbortSignal): Promise<Revision<T>> {
    const directory = this.#directory;
    if (!directory) return this.#known;
    const number = await lastNumber(this.#known.number, (each) => fileOf(directory, each), signal);
    if (number > this.#known.number) {
      const file = fileOf(directory, number);
      const definitions = parseDefinitions(this.kind, await readText(file, signal), describeLocation(file));
      this.#learn({ number, definitions });
    }
    return this.#known;
  }

  #learn(revision: Revision<T>): void {
    if (revision.number > this.#known.number) this.#known = revision;
  }

  #failure(code: "IO_ERROR" | "READ_ONLY", reason: string): VarietalError {
    return new VarietalError(code, reason, { file: this.#directory && describeLocation(this.#directory) });
  }
}

function fileOf(directory: Location, number: number): Location {
  return childOf(directory, `${number}.json`);
}

function parseDefinitions<T>(kind: DefinitionKind<T>, text: string, file: string): readonly T[] {
  let content: Record<string, unknown> | undefined;
  try {
    content = JSON.parse(text);
  } catch {
    // Reported below, with no text of the file.
  }
  const { formatVersion, [kind.name]: list } = content ?? {};
  if (typeof formatVersion === "number" && formatVersion > FORMAT_VERSION)
    throw unknownFormat("database", formatVersion, file);
  if (formatVersion === FORMAT_VERSION && Array.isArray(list) && list.every(kind.isValid)) return list;
  throw new VarietalError("IO_ERROR", `The database's list of ${kind.name} is damaged`, {
    file,
    hint: "Delete this file to return to the definitions before it.",
  });
}
