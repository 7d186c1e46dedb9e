// Runs the statements that define, choose and list catalogs.

import { type Catalogs, DEFAULT_CATALOG } from "../catalog/index.js";
import { spellCatalog } from "../catalog/spell-table.js";
import type { Execution } from "../exec/execution.js";
import { bindProperties } from "../plan/bind-constants.js";
import type { StatementContext } from "../plan/statement-context.js";
import type { CatalogStatement } from "../sql/syntax.js";
import { type Answer, listAnswer, NO_ANSWER } from "./answer.js";

export async function runCatalogStatement(
  { arena, signal }: Execution,
  catalogs: Catalogs,
  context: StatementContext,
  statement: CatalogStatement,
): Promise<Answer> {
  switch (statement.kind) {
    case "createCatalog": {
      const definition = { ...statement, properties: bindProperties(context, statement.properties) };
      return { ...NO_ANSWER, warnings: await catalogs.create(definition, statement.ifNotExists, signal) };
    }
    case "dropCatalog":
      await catalogs.drop(statement.name, statement.ifExists, signal);
      return NO_ANSWER;
    case "setCatalog":
      await catalogs.setCatalog(statement.name, signal);
      return NO_ANSWER;
    case "use":
      await catalogs.use(statement.parts, signal);
      return NO_ANSWER;
    case "showCatalogs": {
      const external = [...(await catalogs.list(signal))].sort((a, b) => (a.name < b.name ? -1 : 1));
      const shown = [{ name: DEFAULT_CATALOG, comment: undefined }, ...external].filter(({ name }) =>
        isLike(name, statement.like),
      );
      return listAnswer(arena, {
        Catalog: shown.map(({ name }) => name),
        Type: shown.map(({ name }) => (name === DEFAULT_CATALOG ? "Internal" : "Paimon")),
        Comment: shown.map(({ comment }) => comment),
      });
    }
    case "showDatabases": {
      const catalog = await catalogs.get(statement.catalog ?? catalogs.currentCatalog, signal);
      const names = await catalog.listDatabases(signal);
      return listAnswer(arena, { Database: names.filter((name) => isLike(name, statement.like)) });
    }
    case "showTables": {
      const { catalog, database } = catalogs.databaseNamed(statement.parts);
      const names = await (await catalogs.get(catalog, signal)).listTables(database, signal);
      return listAnswer(arena, { [`Tables_in_${database}`]: names.filter((name) => isLike(name, statement.like)) });
    }
    case "showCreateCatalog": {
      const definition = await catalogs.definitionOf(statement.name, signal);
      return listAnswer(arena, { Catalog: [definition.name], "Create Catalog": [spellCatalog(definition)] });
    }
  }
}

/** Each part between two `%` is matched at its first chance, so no pattern can take long. */
function isLike(name: string, pattern = "%"): boolean {
  const parts = [""];
  for (const [token] of pattern.matchAll(/\\?./gsu)) {
    const character = [...token].at(-1) as string;
    if (token === "%") parts.push("");
    else parts[parts.length - 1] += token === "_" ? "." : `\\u{${character.codePointAt(0)?.toString(16)}}`;
  }
  let from = 0;
  return parts.every((part, index) => {
    const search = new RegExp(index === parts.length - 1 ? `${part}$` : part, index === 0 ? "suy" : "sug");
    search.lastIndex = from;
    const isFound = search.test(name);
    from = search.lastIndex;
    return isFound;
  });
}
