import { hexText } from "../core/byte-text.js";

/** Random hexadecimal digits, by default as many as a UUID has. Pages served over plain HTTP lack `randomUUID`. */
export function randomId(bytes = 16): string {
  return hexText(crypto.getRandomValues(new Uint8Array(bytes)));
}
