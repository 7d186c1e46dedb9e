import { notSupported, VarietalError } from "../../core/errors.js";

export function badTable(problem: string, file?: string): VarietalError {
  return new VarietalError("BAD_TABLE", `The Paimon table is damaged: ${problem}`, {
    file,
    hint: "Restore the file, or read an earlier snapshot.",
  });
}

export function unsupported(
  feature: string,
  file?: string,
  hint = "Read it with Spark, Flink or StarRocks.",
): VarietalError {
  return notSupported(feature, hint, file);
}

/** Runs `work`, naming `file` in any error that has no place of its own. */
export async function inFile<T>(file: string, work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw error instanceof VarietalError ? error.within({ file }) : error;
  }
}
