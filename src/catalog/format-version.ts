import { VarietalError } from "../core/errors.js";

/** Of everything that docs/storage-format.md describes. */
export const FORMAT_VERSION = 1;

export function unknownFormat(subject: "table" | "database", version: string | number, file: string): VarietalError {
  const reason = `The ${subject} is in format ${version}, and this version of Varietal reads ${FORMAT_VERSION}`;
  return new VarietalError("UNSUPPORTED", reason, { file, hint: "Upgrade Varietal." });
}
