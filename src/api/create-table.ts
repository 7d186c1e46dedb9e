// db.createTable, from Pinot's JSON.
import { checkDefinition } from "../catalog/check-definition.js";
import { type PinotTable, readPinotTable } from "../catalog/pinot/index.js";
import { VarietalError } from "../core/errors.js";
import { checkIngestion } from "../ingest/conform.js";
import { createTable } from "../ingest/create-table.js";
import { checkNames } from "./options.js";
import type { Request } from "./planning.js";

export interface CreatedTable {
  readonly name: string;
  /** Of settings that were ignored although they matter, and of secrets that were not stored. */
  readonly warnings: readonly string[];
}

export async function createPinotTable(request: Request, table: PinotTable): Promise<CreatedTable> {
  const { execution, catalogs, resolver } = request;
  checkNames(table, ["schema", "config"]);
  const { name, definition, warnings } = readPinotTable(table);
  if (definition.streams) resolver.externalStores("the stream config");
  checkDefinition(definition);
  checkIngestion(execution.arena, definition);
  if (await createTable(execution, catalogs.warehouse, catalogs.ownName([name]), definition)) return { name, warnings };
  throw new VarietalError("ALREADY_EXISTS", `The table ${name} already exists`);
}
