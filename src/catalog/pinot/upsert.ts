// Reads what Pinot's configs say of a table's primary key: upsertConfig, dedupConfig and isDimTable.
import { invalid, notSupported } from "../../core/errors.js";
import { MERGE_STRATEGIES } from "../key-rules.js";
import type { MergeStrategy, Upsert } from "../table-definition.js";
import type { Section } from "./lenient.js";

/** Undefined if the configs give the table no key. With no config, a schema's key is that of an upsert table. */
export function readUpsert(
  configs: readonly Section[],
  primaryKeyColumns: readonly string[],
  warn: (warning: string) => void,
): Upsert | undefined {
  if (configs.length === 0) return primaryKeyColumns.length > 0 ? {} : undefined;
  const sectionOf = (key: string) => configs.find((each) => each.has(key))?.section(key);
  const [upsert, dedup] = [sectionOf("upsertConfig"), sectionOf("dedupConfig")];
  const mode = upsert ? (upsert.word("mode") ?? "FULL") : "NONE";
  if (!["FULL", "PARTIAL", "NONE"].includes(mode)) throw invalid("upsertConfig.mode must be FULL, PARTIAL or NONE");
  const isDedup = dedup !== undefined && dedup.flag("dedupEnabled") !== false;
  if (isDedup && mode !== "NONE") throw invalid("A table cannot have both upsertConfig and dedupConfig");
  const section = isDedup ? dedup : mode === "NONE" ? undefined : upsert;
  if (!section && !configs.some((each) => each.flag("isDimTable"))) return undefined;
  if (primaryKeyColumns.length === 0)
    throw invalid(`${section?.name.split(".").pop() ?? "isDimTable"} needs primaryKeyColumns in the schema`);
  if (!section) return {};
  for (const key of ["metadataTTL", "deletedKeysTTL"]) {
    if (Number(section.text(key)) > 0) warn(`${key} is ignored. A key is remembered until retention removes it.`);
  }
  if (isDedup) return { mode: "dedup" };

  if (section.sections("postPartialUpsertTransformConfigs").length > 0)
    throw notSupported("postPartialUpsertTransformConfigs", "Use ADD COLUMN … AS, which is computed after the merge.");
  if (section.text("partialUpsertMergerClass")) throw notSupported("partialUpsertMergerClass");
  const compared = section.texts(section.has("comparisonColumns") ? "comparisonColumns" : "comparisonColumn");
  const deletes = section.text("deleteRecordColumn");
  const rules = {
    comparisons: compared.length > 0 ? compared.map((column) => ({ column })) : undefined,
    deletes: deletes ? { column: deletes } : undefined,
  };
  if (mode === "FULL") return rules;
  const listed = section.section("partialUpsertStrategies");
  return {
    ...rules,
    mode: "partial",
    strategies: Object.keys(listed.json).map((column) => ({ column, strategy: strategyIn(listed, column) })),
    defaultStrategy: section.has("defaultPartialUpsertStrategy")
      ? strategyIn(section, "defaultPartialUpsertStrategy")
      : undefined,
  };
}

function strategyIn(section: Section, key: string): MergeStrategy {
  const word = section.word(key)?.toLowerCase() ?? "";
  if (Object.hasOwn(MERGE_STRATEGIES, word)) return word as MergeStrategy;
  throw invalid(`${section.name}.${key} must be one of ${Object.keys(MERGE_STRATEGIES).join(", ").toUpperCase()}`);
}
