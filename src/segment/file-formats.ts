// Tells a file's format.
import { VarietalError } from "../core/errors.js";
import { rawText } from "../formats/json/bytes.js";
import type { FileFormat } from "./read-options.js";

const EXTENSIONS: readonly (readonly [FileFormat, RegExp])[] = [
  ["parquet", /^parq(uet)?$/],
  ["csv", /^(csv|tsv|psv|tab)$/],
  ["avro", /^avro$/],
  ["arrow", /^(arrows?|feather|ipc)$/],
];
const MAGIC: readonly (readonly [FileFormat, RegExp])[] = [
  ["parquet", /^PAR[1E]/],
  ["avro", /^Obj[^ -~]/],
  ["arrow", /^(ARROW1|\xff{4})/],
];
export const MAGIC_BYTES = 8;

/** In lower case, and looking past that of a compressed file and a URL's query. */
export function extensionOf(file: string): string {
  return /\.(\w+?)(\.(gz|gzip|zstd?))?(\?.*)?$/.exec(file.slice(file.lastIndexOf("/") + 1).toLowerCase())?.[1] ?? "";
}

export function formatByName(file: string): FileFormat | undefined {
  const extension = extensionOf(file);
  if (/^(orc|xlsx?|ods|zip|bz2|xz|lz4|7z|tar|tgz)$/.test(extension)) {
    const hint = "JSON, CSV, Parquet, Avro, Arrow and text can be read, as they are or in gzip or zstd.";
    throw new VarietalError("UNSUPPORTED", `${extension.toUpperCase()} files are not supported`, { file, hint });
  }
  return EXTENSIONS.find(([, pattern]) => pattern.test(extension))?.[0];
}

export function formatByContent(head: Uint8Array): FileFormat {
  const start = rawText(head.subarray(0, MAGIC_BYTES));
  return MAGIC.find(([, pattern]) => pattern.test(start))?.[0] ?? "json";
}
