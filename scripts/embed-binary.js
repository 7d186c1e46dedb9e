// Writes bytes as the printable ASCII that `decodeBinary` in src/core/modules.ts reads. gzip packs it as well as the bytes
// themselves, whereas base64 hides their repeats and comes out 30% larger.

/** None needs an escape in any kind of string, or can end a script element. */
const SYMBOLS = Array.from({ length: 95 }, (_, index) => String.fromCharCode(32 + index)).filter(
  (symbol) => !"\"'`$\\<".includes(symbol),
);
const SHIFTS = 2;

/** An object literal, whose `words` spells each byte value: the commonest in one character, and the others with a space or `!` before it. */
export function embedBinary(bytes) {
  const counts = new Uint32Array(256);
  for (const byte of bytes) counts[byte]++;
  const singles = SYMBOLS.slice(SHIFTS);
  const words = ["", ...SYMBOLS.slice(0, SHIFTS)].flatMap((shift) => singles.map((symbol) => shift + symbol));
  const wordOf = [];
  for (const [rank, byte] of [...counts.keys()].sort((a, b) => counts[b] - counts[a]).entries())
    wordOf[byte] = words[rank];
  return JSON.stringify({ words: wordOf, text: Array.from(bytes, (byte) => wordOf[byte]).join("") });
}
