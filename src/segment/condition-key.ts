import type { Condition } from "../core/scan-request.js";

/** Every segment asks for the same one, and so does each run of a plan that is reused. */
const conditionKeys = new WeakMap<Condition, string>();

/** Equal only for the same condition. */
export function conditionKey(condition: Condition | undefined): string {
  if (!condition) return "";
  const spell = (_: string, value: unknown): unknown =>
    typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value)) ? String(value) : value;
  const key = conditionKeys.get(condition) ?? JSON.stringify(condition, spell);
  conditionKeys.set(condition, key);
  return key;
}
