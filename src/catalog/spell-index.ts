// The SQL that would make an index again.

import { type IndexDefinition, spellMeasure } from "../segment/indexes/definition.js";
import { quoteName, quoteText, spellSteps } from "../sql/quote.js";
import { stepsOf } from "./column-paths.js";
import { propertiesOfSettings, UNSTARRED } from "./index-settings.js";
import type { ColumnPath, TableDefinition } from "./table-definition.js";

export function spellTargets(
  definition: TableDefinition,
  { targets }: Pick<IndexDefinition, "targets">,
  quote = quoteName,
): string {
  return targets.map((target: ColumnPath) => spellSteps(stepsOf(definition, target), quote)).join(", ");
}

export function spellSettings(definition: TableDefinition, { settings, targets }: IndexDefinition): string {
  const unstarred = spellTargets(definition, { targets: settings.unstarred?.map((place) => targets[place]) ?? [] });
  const pairs = [...propertiesOfSettings(settings), ...(unstarred ? [[UNSTARRED, unstarred]] : [])];
  return pairs.map((pair) => pair.map(quoteText).join(" = ")).join(", ");
}

/** A star-tree's AGGREGATE clause, with a space before it. */
export function spellMeasures(
  definition: TableDefinition,
  { measures = [] }: IndexDefinition,
  quote = quoteName,
): string {
  const spell = (target: ColumnPath): string => spellTargets(definition, { targets: [target] }, quote);
  return measures.length > 0 ? ` AGGREGATE (${measures.map((each) => spellMeasure(each, spell)).join(", ")})` : "";
}

/** As it stands among the columns of CREATE TABLE. */
export function spellIndex(definition: TableDefinition, index: IndexDefinition): string {
  const settings = spellSettings(definition, index);
  const head = `  INDEX ${quoteName(index.name)} (${spellTargets(definition, index)}) USING ${index.kind.toUpperCase()}${spellMeasures(definition, index)}`;
  return settings ? `${head} (${settings})` : head;
}
