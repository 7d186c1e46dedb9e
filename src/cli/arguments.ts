// Numbers and sizes in the command's options.
import { InvalidArgumentError } from "commander";
import { parseSize } from "../core/size.js";

const DIGITS = /^\d+$/;

export function parseCount(text: string): number {
  if (!DIGITS.test(text)) throw new InvalidArgumentError("Give a whole number.");
  return Number(text);
}

export function parseBytes(text: string): number {
  const bytes = DIGITS.test(text) ? Number(text) : parseSize(text);
  if (!bytes) throw new InvalidArgumentError("Give bytes, or a size such as 64MB.");
  return bytes;
}
