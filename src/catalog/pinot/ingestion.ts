// Reads the parts of Pinot's table config that say how records become rows.
import { invalid, notSupported } from "../../core/errors.js";
import type { Ingestion } from "../table-definition.js";
import type { Section } from "./lenient.js";
import type { PinotSchema, Transform } from "./schema.js";

const MERGES = new Map([
  ["SUM", "sum"],
  ["SUMPRECISION", "sum"],
  ["COUNT", "sum"],
  ["MIN", "min"],
  ["MAX", "max"],
]);

export function readIngestion(config: Section, schema: PinotSchema, warn: (warning: string) => void): Ingestion {
  const ingestion = config.section("ingestionConfig");
  for (const key of ["enrichmentConfigs", "sourceFieldConfigs", "schemaConformingTransformerConfig"]) {
    if (ingestion.sections(key).length > 0) throw notSupported(key);
  }
  if (ingestion.flag("continueOnError"))
    warn('continueOnError is ignored: a value that does not fit is never made NULL. Load with badRecords: "skip".');
  if (ingestion.flag("rowTimeValueCheck")) warn("rowTimeValueCheck is ignored: times outside 1971 to 2071 are kept.");
  const transforms = new Map<string, Transform>(schema.transforms.map((each) => [each.column, each]));
  for (const each of ingestion.sections("transformConfigs")) {
    const column = each.required("columnName");
    transforms.set(column, { column, expression: each.required("transformFunction") });
  }
  // A record that is out of order is not stored.
  const lateFlag = config.section("upsertConfig").text("outOfOrderRecordColumn");
  if (lateFlag) transforms.set(lateFlag, { column: lateFlag, expression: "false", always: true });

  const sumsMetrics = config.section("tableIndexConfig").flag("aggregateMetrics");
  const metrics = sumsMetrics ? schema.columns.filter(({ role }) => role === "metric") : [];
  const rollUp = metrics.map(({ name }) => ({ column: name, aggregate: "sum" }));
  for (const each of ingestion.sections("aggregationConfigs")) {
    const [column, written] = [each.required("columnName"), each.required("aggregationFunction")];
    const [, name = "", argument] = /^\s*(\w+)\s*\((.*?)(?:,\s*\d+\s*)*\)\s*$/s.exec(written) ?? [];
    const aggregate = MERGES.get(name.toUpperCase());
    if (!aggregate) throw notSupported(`The aggregationFunction ${written}`, "There are SUM, COUNT, MIN and MAX.");
    if (!schema.columns.some(({ name }) => name === column))
      throw invalid(`The schema has no column ${column} to aggregate`);
    const counted = argument.trim() === "*" ? "1" : `CASE WHEN ${argument} IS NULL THEN 0 ELSE 1 END`;
    transforms.set(column, { column, expression: /^count$/i.test(name) ? counted : argument, always: true });
    rollUp.push({ column, aggregate });
  }

  const dropWhen = ingestion.section("filterConfig").text("filterFunction") || undefined;
  const expressions = [dropWhen ?? "", ...Array.from(transforms.values(), ({ expression }) => expression)];
  if (expressions.some((sql) => /^\s*groovy\s*\(/i.test(sql)))
    throw notSupported("A Groovy script", "Write the transform or filter as a SQL expression.");
  const nonEmpty = <T>(items: readonly T[]) => (items.length > 0 ? items : undefined);
  return {
    fromPinot: true,
    flatten: ingestion.has("complexTypeConfig") ? readComplexTypes(ingestion.section("complexTypeConfig")) : undefined,
    transforms: nonEmpty([...transforms.values()]),
    dropWhen,
    columns: nonEmpty(schema.settings),
    rollUp: nonEmpty(rollUp),
  };
}

function readComplexTypes(complex: Section): Ingestion["flatten"] {
  const prefixes = complex.section("prefixesToRename");
  return {
    delimiter: complex.text("delimiter") || ".",
    unnest: complex.texts("fieldsToUnnest"),
    renamedPrefixes: Object.fromEntries(Object.keys(prefixes.json).map((key) => [key, prefixes.text(key) ?? ""])),
  };
}
