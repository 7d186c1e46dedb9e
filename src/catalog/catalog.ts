import { hasCode, VarietalError } from "../core/errors.js";
import { didYouMean } from "../core/nearest.js";
import { unsupported } from "../formats/paimon/failures.js";
import type { PaimonTable } from "../formats/paimon/index.js";
import { MAIN_BRANCH } from "../formats/paimon/table.js";

/** A source of Paimon tables. Names keep their case. Nothing is remembered that another writer could change. */
export interface Catalog {
  /** Sorted. */
  listDatabases(signal?: AbortSignal): Promise<string[]>;
  /** Sorted. Fails with UNKNOWN_DATABASE. */
  listTables(database: string, signal?: AbortSignal): Promise<string[]>;
  /** `name` may end in `$branch_<branch>`. Fails with UNKNOWN_DATABASE, UNKNOWN_TABLE or UNKNOWN_VERSION. */
  openTable(database: string, name: string, signal?: AbortSignal): Promise<PaimonTable>;
}

export function parseTableName(name: string): { table: string; branch: string } {
  const [table, ...suffixes] = name.split("$");
  const branch = suffixes[0]?.startsWith("branch_") ? suffixes.shift()?.slice("branch_".length) : undefined;
  if (suffixes.length > 0) throw unsupported(`The Paimon system table $${suffixes.join("$")}`);
  return { table, branch: branch ?? MAIN_BRANCH };
}

export async function unknownDatabase(
  catalog: Catalog,
  database: string,
  signal?: AbortSignal,
): Promise<VarietalError> {
  const names = await namesIfListed(catalog.listDatabases(signal));
  const none = names?.length === 0 ? "The catalog has no databases: check paimon.catalog.warehouse." : undefined;
  const hint = didYouMean(database, names ?? []) ?? none ?? "SHOW DATABASES lists them.";
  return new VarietalError("UNKNOWN_DATABASE", `The catalog has no database ${database}`, { hint });
}

/** The error for a table that could not be opened, which blames the database or the branch if that is what is missing. */
export async function unknownTable(
  catalog: Catalog,
  database: string,
  name: string,
  signal?: AbortSignal,
): Promise<VarietalError> {
  const { table, branch } = parseTableName(name);
  const names = (await namesIfListed(catalog.listTables(database, signal))) ?? [];
  if (branch !== MAIN_BRANCH && names.includes(table)) {
    return new VarietalError("UNKNOWN_VERSION", `The table ${database}.${table} has no branch ${branch}`);
  }
  const hint = didYouMean(table, names) ?? "SHOW TABLES lists them.";
  return new VarietalError("UNKNOWN_TABLE", `The database ${database} has no table ${name}`, { hint });
}

/** Undefined from a store that cannot list, or for a user who may not. */
export async function namesIfListed(listing: Promise<string[]>): Promise<string[] | undefined> {
  try {
    return await listing;
  } catch (error) {
    if (hasCode(error, "UNSUPPORTED", "ACCESS_DENIED")) return undefined;
    throw error;
  }
}
