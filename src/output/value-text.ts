// The values of `rows` as text.

/** Like JSON.stringify, but with every digit of a bigint, binary as base64, and NaN and the infinities as strings. */
export function jsonText(value: unknown): string {
  return isOrdinaryJson(value) ? JSON.stringify(value) : exactJson(value);
}

function isOrdinaryJson(value: unknown): boolean {
  if (typeof value === "number") return Number.isFinite(value);
  if (typeof value !== "object" || value === null) return typeof value !== "bigint";
  if (Array.isArray(value)) return value.every(isOrdinaryJson);
  if (value instanceof Uint8Array) return false;
  for (const key in value) if (!isOrdinaryJson((value as Record<string, unknown>)[key])) return false;
  return true;
}

function exactJson(value: unknown): string {
  if (typeof value === "bigint") return String(value);
  if (typeof value === "number" && !Number.isFinite(value)) return `"${value}"`;
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  if (value instanceof Uint8Array) return `"${btoa(Array.from(value, (byte) => String.fromCharCode(byte)).join(""))}"`;
  if (Array.isArray(value)) return `[${value.map(exactJson).join()}]`;
  const members = Object.entries(value).map(([key, member]) => `${JSON.stringify(key)}:${exactJson(member)}`);
  return `{${members.join()}}`;
}

/** A value other than NULL, for a cell of a table. */
export function cellText(value: unknown): string {
  if (typeof value !== "object") return String(value);
  return value instanceof Uint8Array ? `0x${hexText(value)}` : jsonText(value);
}

const HEX_PAIRS = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, "0"));

export function hexText(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => HEX_PAIRS[byte]).join("");
}

export function isNumber(value: unknown): boolean {
  return typeof value === "number" || typeof value === "bigint";
}
