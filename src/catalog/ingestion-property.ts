// Lets SHOW CREATE TABLE make a table from Pinot's config again, with its transforms.
import { invalid } from "../core/errors.js";
import type { Property } from "./property-text.js";
import type { Ingestion } from "./table-definition.js";

const isText = (value: unknown): boolean => typeof value === "string";

/** It may throw for what is far from one. */
function isIngestion({ flatten, transforms = [], dropWhen = "", columns = [], rollUp = [] }: Ingestion): boolean {
  const texts = [
    dropWhen,
    ...(flatten ? [flatten.delimiter, ...flatten.unnest.values(), ...Object.values(flatten.renamedPrefixes)] : []),
    ...transforms.flatMap(({ column, expression }) => [column, expression]),
    ...columns.flatMap(({ column, nullValue = "" }) => [column, nullValue]),
    ...rollUp.map(({ column }) => column),
  ];
  return texts.every(isText) && rollUp.every(({ aggregate }) => ["sum", "min", "max"].includes(aggregate));
}

export const INGESTION_PROPERTY: Property = {
  set(text) {
    try {
      const ingestion = JSON.parse(text || "{}");
      if (ingestion.constructor === Object && isIngestion(ingestion)) return { ingestion };
    } catch {
      // Reported below.
    }
    throw invalid("It must be a JSON object, as SHOW CREATE TABLE prints it");
  },
  show: ({ ingestion }) => JSON.stringify(ingestion).replace(/^\{\}$/, "") || undefined,
};
